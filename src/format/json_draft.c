#include "format/json_draft.h"

#include <inttypes.h>
#include <math.h>
#include <stdalign.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/number.h"
#include "format/decimal.h"

#define CHUNK_BYTES ((size_t)(32 * KIB))

struct draft_chunk {
    struct draft_chunk *earlier;
    size_t used, size;
    alignas(cJSON) char bytes[];
};

void *draft_reserve(struct draft *draft, size_t bytes)
{
    bytes = (size_t)round_up((int64_t)bytes, alignof(cJSON));
    struct draft_chunk *chunk = draft->chunk;
    if (!chunk || chunk->size - chunk->used < bytes) {
        size_t size = MAX(bytes, CHUNK_BYTES);
        chunk = draft->status >= 0 ? malloc(sizeof *chunk + size) : NULL;
        if (!chunk) {
            THEN(draft->status, FAIL_NO_MEMORY());
            return NULL;
        }
        *chunk = (struct draft_chunk){.earlier = draft->chunk, .size = size};
        draft->chunk = chunk;
    }
    chunk->used += bytes;
    return chunk->bytes + chunk->used - bytes;
}

void draft_free(struct draft *draft)
{
    while (draft->chunk) {
        struct draft_chunk *earlier = draft->chunk->earlier;
        free(draft->chunk);
        draft->chunk = earlier;
    }
}

/* Its `valuestring` has `room` bytes. */
static cJSON *add(struct draft *draft, cJSON *parent, const char *key, int type, size_t room)
{
    cJSON *item = draft_reserve(draft, sizeof *item + room);
    if (!item)
        return NULL;
    *item = (cJSON){.type = type, .valuestring = room ? (char *)(item + 1) : NULL};
    if (parent && key)
        cJSON_AddItemToObjectCS(parent, key, item);
    else if (parent)
        cJSON_AddItemToArray(parent, item);
    return item;
}

cJSON *draft_object(struct draft *draft, cJSON *parent, const char *key)
{
    return add(draft, parent, key, cJSON_Object, 0);
}

cJSON *draft_array(struct draft *draft, cJSON *parent, const char *key)
{
    return add(draft, parent, key, cJSON_Array, 0);
}

void draft_text(struct draft *draft, cJSON *parent, const char *key, const char *text)
{
    cJSON *item = add(draft, parent, key, text ? cJSON_String : cJSON_NULL, 0);
    if (item)
        item->valuestring = (char *)text;
}

/* cJSON's own printing loses digits, so numbers go in as finished tokens. */
void draft_integer(struct draft *draft, cJSON *parent, const char *key, int64_t value)
{
    cJSON *item = add(draft, parent, key, cJSON_Raw, DECIMAL_SIZE);
    if (!item)
        return;
    item->valuedouble = (double)value;
    decimal_integer(item->valuestring, value);
}

void draft_real(struct draft *draft, cJSON *parent, const char *key, double value)
{
    cJSON *item = add(draft, parent, key, isfinite(value) ? cJSON_Raw : cJSON_NULL, DECIMAL_SIZE);
    if (!item || !isfinite(value))
        return;
    item->valuedouble = value;
    decimal_real(item->valuestring, value);
}

void draft_hex(struct draft *draft, cJSON *parent, const char *key, uint64_t bits)
{
    const size_t size = 2 * sizeof bits + 1;
    cJSON *item = add(draft, parent, key, cJSON_String, size);
    if (item)
        snprintf(item->valuestring, size, "%016" PRIx64, bits);
}

kiln_status draft_print(const struct draft *draft, const cJSON *root, char **text, size_t *size)
{
    *text = NULL;
    TRY(draft->status);
    char *printed = cJSON_Print(root);
    if (!printed)
        return FAIL_NO_MEMORY();
    *size = strlen(printed) + 1;
    *text = malloc(*size + 1); /* the program may have given cJSON another allocator */
    if (*text)
        memcpy(mempcpy(*text, printed, *size - 1), "\n", sizeof "\n");
    cJSON_free(printed);
    return *text ? KILN_OK : FAIL_NO_MEMORY();
}
