/* Streams one JSON document to stdout. cJSON cannot do this job: it rounds doubles and 64-bit
 * integers, and passes on bytes that are not UTF-8.
 *
 * `key` names a member inside an object, and is NULL elsewhere.
 */
#ifndef KILN_CLI_JSON_H
#define KILN_CLI_JSON_H

#include <stdbool.h>
#include <stdint.h>

void cli_json_object(const char *key);
void cli_json_array(const char *key);
/* An array that stays on one line, with all that it holds. */
void cli_json_row(const char *key);
/* Ends the innermost object, array or row. */
void cli_json_end(void);

/* NULL gives null. A byte that is not UTF-8 becomes U+FFFD. */
void cli_json_text(const char *key, const char *text);
void cli_json_bool(const char *key, bool truth);
void cli_json_integer(const char *key, int64_t number);
void cli_json_unsigned(const char *key, uint64_t number);
/* Exact. What JSON has no number for is the string "NaN", "Infinity" or "-Infinity". */
void cli_json_real(const char *key, double number);
/* The same, but NaN stands for "unknown" and gives null. */
void cli_json_known(const char *key, double number);

void cli_json_integers(const char *key, int count, const int64_t *numbers);
void cli_json_reals(const char *key, int count, const double *numbers);

#endif
