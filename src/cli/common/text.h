/* Text for people: names that cannot drive a terminal, and numbers that are easy to read. */
#ifndef KILN_CLI_TEXT_H
#define KILN_CLI_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CLI_BLANKS " \t\r\n"

/* Returned by value, so `cli_size(n).text` lasts until the end of the statement. */
typedef struct cli_phrase {
    char text[384];
} cli_phrase;

/* Decodes one UTF-8 character and returns its length, or 0 if the bytes are not UTF-8. */
size_t cli_decode(const char *text, uint32_t *character);
bool cli_is_utf8(const char *text);
/* Control characters, and those that reorder or break a line. */
bool cli_is_control(uint32_t character);

/* To be freed. It is made safe: controls and stray bytes are written as \xNN. */
__attribute__((format(printf, 1, 0))) char *cli_format_safe(const char *format, va_list list);
/* Prints one line to stdout, made safe. The format has no newline. */
__attribute__((format(printf, 1, 2))) void cli_line(const char *format, ...);
/* The columns that safe text takes on a terminal. */
size_t cli_width(const char *text);

/* Cut short if it does not fit. */
__attribute__((format(printf, 1, 2))) cli_phrase cli_say(const char *format, ...);
cli_phrase cli_size(int64_t bytes);                    /* "512 B", "1.50 GiB" */
cli_phrase cli_duration(double seconds);               /* "45s", "3h05m" */
cli_phrase cli_date(int64_t seconds);                  /* "2026-03-01T12:00:00Z" */
cli_phrase cli_exact(double number);                   /* reads back as the same double */
cli_phrase cli_count(int64_t count, const char *noun); /* "1 field", "2 fields" */
cli_phrase cli_shape(int ndim, const int64_t *shape);  /* "64x64x32" */
cli_phrase cli_cell(int ndim, const int64_t *index);   /* "3,0,12" */

/* These allow blanks around the number. A real one must be finite. */
bool cli_parse_real(const char *text, double *number);
bool cli_parse_integer(const char *text, int64_t *number);

#endif
