#include "cli/common/element.h"

#include "cli/common/json.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RECORD_BYTES_SHOWN = 16 };

static cli_number from_unsigned(uint64_t number)
{
    return (cli_number){.real = (double)number, .magnitude = number, .is_integer = true};
}

static cli_number from_signed(int64_t number)
{
    uint64_t magnitude = number < 0 ? -(uint64_t)number : (uint64_t)number;
    return (cli_number){.real = (double)number, .magnitude = magnitude, .is_integer = true};
}

/* Moves the exponent and fraction to those of a float, and then corrects the bias. */
static inline float from_half(uint16_t bits)
{
    uint32_t moved = (uint32_t)(bits & 0x8000) << 16 | (uint32_t)(bits & 0x7fff) << 13;
    moved |= (bits & 0x7c00) == 0x7c00 ? 0x7f800000 : 0;
    return CLI_LOAD(float, &moved) * 0x1p112F;
}

cli_number cli_element(kiln_dtype dtype, const void *element)
{
    const char *bytes = element;
    switch (dtype) {
    case KILN_INT8:
        return from_signed(CLI_LOAD(int8_t, bytes));
    case KILN_INT16:
        return from_signed(CLI_LOAD(int16_t, bytes));
    case KILN_INT32:
        return from_signed(CLI_LOAD(int32_t, bytes));
    case KILN_INT64:
        return from_signed(CLI_LOAD(int64_t, bytes));
    case KILN_UINT8:
        return from_unsigned(CLI_LOAD(uint8_t, bytes));
    case KILN_UINT16:
        return from_unsigned(CLI_LOAD(uint16_t, bytes));
    case KILN_UINT32:
        return from_unsigned(CLI_LOAD(uint32_t, bytes));
    case KILN_UINT64:
        return from_unsigned(CLI_LOAD(uint64_t, bytes));
    case KILN_BOOL:
        return from_unsigned(*bytes != 0);
    case KILN_FLOAT16:
        return (cli_number){.real = from_half(CLI_LOAD(uint16_t, bytes))};
    case KILN_FLOAT32:
        return (cli_number){.real = CLI_LOAD(float, bytes)};
    case KILN_FLOAT64:
        return (cli_number){.real = CLI_LOAD(double, bytes)};
    case KILN_COMPLEX64:
        return (cli_number){.real = CLI_LOAD(float, bytes),
                            .imaginary = CLI_LOAD(float, bytes + sizeof(float)),
                            .is_complex = true};
    case KILN_COMPLEX128:
        return (cli_number){.real = CLI_LOAD(double, bytes),
                            .imaginary = CLI_LOAD(double, bytes + sizeof(double)),
                            .is_complex = true};
    default:
        return (cli_number){0};
    }
}

CLI_VECTORIZED static void convert(kiln_dtype dtype, const char *restrict bytes, size_t count,
                                   double *restrict reals)
{
#define EACH(type, conversion)                                                                     \
    for (size_t i = 0; i < count; i++)                                                             \
        reals[i] = conversion(CLI_LOAD(type, bytes + i * sizeof(type)));                           \
    return
    switch (dtype) {
    case KILN_INT8:
        EACH(int8_t, (double));
    case KILN_INT16:
        EACH(int16_t, (double));
    case KILN_INT32:
        EACH(int32_t, (double));
    case KILN_INT64:
        EACH(int64_t, (double));
    case KILN_UINT8:
        EACH(uint8_t, (double));
    case KILN_UINT16:
        EACH(uint16_t, (double));
    case KILN_UINT32:
        EACH(uint32_t, (double));
    case KILN_UINT64:
        EACH(uint64_t, (double));
    case KILN_BOOL:
        EACH(uint8_t, 0 !=);
    case KILN_FLOAT16:
        EACH(uint16_t, from_half);
    case KILN_FLOAT32:
    case KILN_COMPLEX64:
        EACH(float, (double));
    default:
        EACH(double, (double));
    }
#undef EACH
}

void cli_reals(kiln_dtype dtype, const void *elements, size_t count, double *reals)
{
    convert(dtype, elements, count * cli_parts(dtype), reals);
}

cli_phrase cli_real_text(kiln_dtype dtype, double number)
{
    if (isnan(number) ||
        (dtype != KILN_FLOAT16 && dtype != KILN_FLOAT32 && dtype != KILN_COMPLEX64))
        return cli_exact(number);
    for (int digits = FLT_DIG;; digits++) {
        cli_phrase result = cli_say("%.*g", digits, number);
        if (digits == FLT_DECIMAL_DIG || strtof(result.text, NULL) == number)
            return result;
    }
}

static cli_phrase record_text(size_t size, const unsigned char *bytes)
{
    cli_phrase result = {"0x"};
    size_t shown = size < RECORD_BYTES_SHOWN ? size : RECORD_BYTES_SHOWN;
    for (size_t i = 0; i < shown; i++)
        snprintf(result.text + 2 + 2 * i, sizeof "ff...", "%02x%s", bytes[i],
                 shown < size ? "..." : "");
    return result;
}

cli_phrase cli_element_text(kiln_dtype dtype, size_t size, const void *element)
{
    if (dtype == KILN_RECORD)
        return record_text(size, element);
    cli_number number = cli_element(dtype, element);
    if (dtype == KILN_BOOL)
        return cli_say("%s", number.magnitude ? "true" : "false");
    if (number.is_integer)
        return cli_say("%s%" PRIu64, number.real < 0 ? "-" : "", number.magnitude);
    if (number.is_complex)
        return cli_say("%s%c%si", cli_real_text(dtype, number.real).text,
                       signbit(number.imaginary) ? '-' : '+',
                       cli_real_text(dtype, fabs(number.imaginary)).text);
    return cli_real_text(dtype, number.real);
}

void cli_element_json(const char *key, kiln_dtype dtype, size_t size, const void *element)
{
    cli_number number = cli_element(dtype, element);
    if (dtype == KILN_RECORD)
        cli_json_text(key, record_text(size, element).text);
    else if (dtype == KILN_BOOL)
        cli_json_bool(key, number.magnitude != 0);
    else if (number.is_integer && number.real < 0)
        cli_json_integer(key, (int64_t)-number.magnitude);
    else if (number.is_integer)
        cli_json_unsigned(key, number.magnitude);
    else if (number.is_complex)
        cli_json_reals(key, 2, (double[]){number.real, number.imaginary});
    else
        cli_json_real(key, number.real);
}
