/* Reading JSON through cJSON, strictly. Call these inside conventions_enter.
 *
 * The json_get calls keep their first failure in a status, and later calls then do nothing harmful,
 * so a run of them needs one check at its end. */
#ifndef KILN_FORMAT_JSON_H
#define KILN_FORMAT_JSON_H

#include <cjson/cJSON.h>
#include <kiln.h>

/* `text` is NUL-terminated after `size` bytes. Anything but JSON is KILN_ERR_DAMAGED. */
kiln_status json_parse(cJSON **root, const char *text, size_t size);

/* A hash of the content, whatever its spacing and key order, leaving out the root's `skipped`. */
kiln_status json_checksum(const cJSON *root, const char *skipped, uint64_t *checksum);

/* As strcmp, whose call would cost more than comparing the few bytes in which keys agree. */
static inline int json_key_order(const char *a, const char *b)
{
    for (; *a && *a == *b; a++)
        b++;
    return (unsigned char)*a - (unsigned char)*b;
}

const cJSON *json_member(const cJSON *parent, const char *key); /* or NULL */

/* The member `key`, or with no key `parent` itself. A missing or unfit one is KILN_ERR_DAMAGED. */
const cJSON *json_get(kiln_status *status, const cJSON *parent, const char *key, int type);
int64_t json_get_integer(kiln_status *status, const cJSON *parent, const char *key, int64_t least,
                         int64_t most);
double json_get_real(kiln_status *status, const cJSON *parent, const char *key);
uint64_t json_get_hex(kiln_status *status, const cJSON *parent, const char *key);
const char *json_get_text(kiln_status *status, const cJSON *parent, const char *key);
/* The position of the member's text among `words`, which end with NULL. */
int json_get_word(kiln_status *status, const cJSON *parent, const char *key,
                  const char *const *words);
bool json_has(const cJSON *parent, const char *key); /* and it is not null */

#endif
