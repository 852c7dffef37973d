/* Builds a cJSON tree with exact numbers, and prints it. Call these inside conventions_enter.
 *
 * The draft owns all nodes, in a few large allocations, so cJSON_Delete must never see one. It
 * keeps its first failure, and later calls then do nothing harmful, so a run of them needs one
 * check. */
#ifndef KILN_FORMAT_JSON_DRAFT_H
#define KILN_FORMAT_JSON_DRAFT_H

#include <cjson/cJSON.h>
#include <kiln.h>

/* It starts zeroed and ends with draft_free. */
struct draft {
    kiln_status status;
    struct draft_chunk *chunk;
};

/* Each adds to an object, or with no key to an array, or with no parent to nothing. Keys and texts
 * are borrowed. */
cJSON *draft_object(struct draft *draft, cJSON *parent, const char *key);
cJSON *draft_array(struct draft *draft, cJSON *parent, const char *key);
void draft_text(struct draft *draft, cJSON *parent, const char *key,
                const char *text); /* or null */
void draft_integer(struct draft *draft, cJSON *parent, const char *key, int64_t value);
void draft_real(struct draft *draft, cJSON *parent, const char *key, double value); /* or null */
void draft_hex(struct draft *draft, cJSON *parent, const char *key, uint64_t bits);

/* Memory that lives as long as the draft, or NULL. */
void *draft_reserve(struct draft *draft, size_t bytes);

/* `*text` is to free, and ends with a newline. */
kiln_status draft_print(const struct draft *draft, const cJSON *root, char **text, size_t *size);
void draft_free(struct draft *draft);

#endif
