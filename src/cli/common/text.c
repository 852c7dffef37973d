#include "cli/common/text.h"

#include "cli/common/command.h"

#include <errno.h>
#include <float.h>
#include <iconv.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <wchar.h>

size_t cli_decode(const char *text, uint32_t *character)
{
    *character = (unsigned char)*text;
    if (*character < 0x80)
        return 1;
    /* Unlike mbrtowc, this needs no locale to be installed. */
    static _Thread_local iconv_t decoder;
    if (!decoder)
        decoder = iconv_open("WCHAR_T", "UTF-8");
    char *in = (char *)text, *out = (char *)character;
    iconv(decoder, &in, &(size_t){strnlen(text, 4)}, &out, &(size_t){sizeof *character});
    return *character <= 0x10ffff ? (size_t)(in - text) : 0;
}

bool cli_is_utf8(const char *text)
{
    for (size_t length; *text; text += length)
        if (!(length = cli_decode(text, &(uint32_t){0})))
            return false;
    return true;
}

bool cli_is_control(uint32_t character)
{
    return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

char *cli_format_safe(const char *format, va_list list)
{
    char *formatted = cli_format_list(format, list);
    const char *text = formatted;
    char *safe = cli_allocate(strlen(text) + 1, strlen("\\xNN"));
    for (char *end = safe; *text;) {
        uint32_t character = 0;
        size_t length = cli_decode(text, &character);
        if (length == 0 || cli_is_control(character)) {
            end += snprintf(end, sizeof "\\xNN", "\\x%02x", (unsigned char)*text++);
        } else {
            end = mempcpy(end, text, length);
            text += length;
        }
    }
    free(formatted);
    return safe;
}

void cli_line(const char *format, ...)
{
    va_list list;
    va_start(list, format);
    char *line = cli_format_safe(format, list);
    va_end(list);
    puts(line);
    free(line);
}

size_t cli_width(const char *text)
{
    size_t columns = 0;
    while (*text) {
        uint32_t character = 0;
        size_t length = cli_decode(text, &character);
        int width = length > 1 ? wcwidth((wchar_t)character) : 1;
        columns += width < 0 ? 1 : (size_t)width;
        text += length ? length : 1;
    }
    return columns;
}

cli_phrase cli_say(const char *format, ...)
{
    cli_phrase result;
    va_list list;
    va_start(list, format);
    vsnprintf(result.text, sizeof result.text, format, list);
    va_end(list);
    return result;
}

cli_phrase cli_size(int64_t bytes)
{
    if (bytes < 1024)
        return cli_say("%" PRId64 " B", bytes);
    const char *prefix = "KMGTPE";
    double size = (double)bytes / 1024;
    for (; size >= 1023.5; prefix++)
        size /= 1024;
    return cli_say("%.*f %ciB", (size < 9.995) + (size < 99.95), size, *prefix);
}

cli_phrase cli_duration(double seconds)
{
    enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };
    if (seconds > 0 && seconds < 1)
        return cli_say("%.0fms", seconds * 1000);
    long long whole = (long long)fmin(fmax(seconds, 0), 1e18);
    if (whole < MINUTE)
        return cli_say("%llds", whole);
    if (whole < HOUR)
        return cli_say("%lldm%02llds", whole / MINUTE, whole % MINUTE);
    if (whole < DAY)
        return cli_say("%lldh%02lldm", whole / HOUR, whole % HOUR / MINUTE);
    return cli_say("%lldd%02lldh", whole / DAY, whole % DAY / HOUR);
}

cli_phrase cli_date(int64_t seconds)
{
    struct tm date;
    if (!gmtime_r(&(time_t){seconds}, &date))
        return cli_say("@%" PRId64, seconds);
    cli_phrase result;
    strftime(result.text, sizeof result.text, "%Y-%m-%dT%H:%M:%SZ", &date);
    return result;
}

cli_phrase cli_exact(double number)
{
    if (isnan(number))
        return cli_say("nan");
    for (int digits = DBL_DIG;; digits++) {
        cli_phrase result = cli_say("%.*g", digits, number);
        if (digits == DBL_DECIMAL_DIG || strtod(result.text, NULL) == number)
            return result;
    }
}

cli_phrase cli_count(int64_t count, const char *noun)
{
    return cli_say("%" PRId64 " %s%s", count, noun, count == 1 ? "" : "s");
}

static cli_phrase join(int count, const int64_t *numbers, const char *separator)
{
    cli_phrase result = {""};
    for (int i = 0; i < count; i++)
        result = cli_say("%s%s%" PRId64, result.text, i ? separator : "", numbers[i]);
    return result;
}

cli_phrase cli_shape(int ndim, const int64_t *shape)
{
    return ndim ? join(ndim, shape, "x") : cli_say("scalar");
}

cli_phrase cli_cell(int ndim, const int64_t *index)
{
    return join(ndim, index, ",");
}

bool cli_parse_real(const char *text, double *number)
{
    char *end = NULL;
    *number = strtod(text, &end);
    return end != text && end[strspn(end, CLI_BLANKS)] == '\0' && isfinite(*number);
}

bool cli_parse_integer(const char *text, int64_t *number)
{
    char *end = NULL;
    errno = 0;
    *number = strtoll(text, &end, 10);
    return errno == 0 && end != text && end[strspn(end, CLI_BLANKS)] == '\0';
}
