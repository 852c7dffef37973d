#include "format/decimal.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Writes digits / 10^places. */
static char *fixed_point(char *out, bool is_negative, uint64_t digits, int places)
{
    for (; places > 0 && digits % 10 == 0; places--)
        digits /= 10;
    char text[DECIMAL_SIZE], *end = text + sizeof text, *at = end;
    for (; digits > 0 || places >= 0; digits /= 10) {
        *--at = (char)('0' + digits % 10);
        if (--places == 0)
            *--at = '.';
    }
    if (is_negative)
        *--at = '-';
    out = mempcpy(out, at, (size_t)(end - at));
    *out = '\0';
    return out;
}

char *decimal_integer(char *out, int64_t value)
{
    return fixed_point(out, value < 0, value < 0 ? -(uint64_t)value : (uint64_t)value, 0);
}

/* For sizes from 1e-5 to 1e14, where every power of ten that this needs is an exact double. */
static char *moderate_real(char *out, double value)
{
    double size = fabs(value), scale = 1;
    int places = 0;
    for (; size * scale < 1e14; places++)
        scale *= 10;
    double digits = rint(size * scale);
    if (digits / scale == size) /* rounded once, as a reader rounds it */
        return fixed_point(out, value < 0, (uint64_t)digits, places);

    scale *= 100;
    digits = size * scale; /* above 2^53, so an integer; fma gives what its rounding lost */
    int64_t lost = llrint(fma(size, scale, -digits));
    return fixed_point(out, value < 0, (uint64_t)((int64_t)digits + lost), places + 2);
}

char *decimal_real(char *out, double value)
{
    if (value == 0) /* some readers take "-0" for an integer, and drop the sign */
        return stpcpy(out, signbit(value) ? "-0.0" : "0");
    if (fabs(value) >= 1e-5 && fabs(value) < 1e14)
        return moderate_real(out, value);
    int length = snprintf(out, DECIMAL_SIZE, "%.15g", value);
    if (strtod(out, NULL) != value)
        length = snprintf(out, DECIMAL_SIZE, "%.17g", value);
    return out + length;
}
