/* The canonical form of a JSON tree that doc/format.md defines, hashed as it is written. */
#include <endian.h>

#include "base/hash.h"
#include "base/memory.h"
#include "format/json.h"

#define FEW_MEMBERS 32

struct walk {
    XXH3_state_t hash;
    VECTOR(const cJSON *) members; /* of each object that is open, outermost first */
    size_t waiting;
    char bytes[4096]; /* most items have 9 bytes, too few for a call of the hash each */
};

static void flush(struct walk *walk)
{
    XXH3_64bits_update(&walk->hash, walk->bytes, walk->waiting);
    walk->waiting = 0;
}

static inline void feed_bytes(struct walk *walk, const void *bytes, size_t size)
{
    if (size > sizeof walk->bytes - walk->waiting) {
        flush(walk);
        XXH3_64bits_update(&walk->hash, bytes, size);
        return;
    }
    memcpy(walk->bytes + walk->waiting, bytes, size);
    walk->waiting += size;
}

static void feed(struct walk *walk, char tag, uint64_t number)
{
    number = htole64(number);
    feed_bytes(walk, &tag, 1);
    feed_bytes(walk, &number, sizeof number);
}

static void feed_text(struct walk *walk, const char *text)
{
    size_t length = strlen(text);
    feed(walk, 's', length);
    feed_bytes(walk, text, length);
}

static int compare_keys(const void *a, const void *b)
{
    return json_key_order((*(const cJSON *const *)a)->string, (*(const cJSON *const *)b)->string);
}

/* For the few members of a field, qsort would cost more than all the rest. */
static void sort_members(const cJSON **members, size_t count)
{
    if (count > FEW_MEMBERS) {
        qsort((void *)members, count, sizeof(const cJSON *), compare_keys);
        return;
    }
    for (size_t sorted = 1; sorted < count; sorted++) {
        const cJSON *member = members[sorted];
        size_t place = sorted;
        for (; place > 0 && json_key_order(member->string, members[place - 1]->string) < 0; place--)
            members[place] = members[place - 1];
        members[place] = member;
    }
}

static kiln_status feed_item(struct walk *walk, const cJSON *item, const cJSON *skipped);

static kiln_status feed_object(struct walk *walk, const cJSON *object, const cJSON *skipped)
{
    size_t first = walk->members.count;
    for (const cJSON *member = object->child; member; member = member->next)
        TRY(PUSH(walk->members, member));
    size_t end = walk->members.count;
    if (end > first)
        sort_members(walk->members.items + first, end - first);
    feed(walk, 'o', end - first - (skipped != NULL));
    for (size_t i = first; i < end; i++) {
        const cJSON *member = walk->members.items[i];
        if (i > first && json_key_order(member->string, walk->members.items[i - 1]->string) == 0)
            return FAIL(KILN_ERR_DAMAGED, "the key \"%.200s\" appears twice", member->string);
        if (member == skipped)
            continue;
        feed_text(walk, member->string);
        TRY(feed_item(walk, member, NULL));
    }
    walk->members.count = first;
    return KILN_OK;
}

static kiln_status feed_item(struct walk *walk, const cJSON *item, const cJSON *skipped)
{
    if (item->type & cJSON_Object)
        return feed_object(walk, item, skipped);
    if (item->type & cJSON_Array) {
        feed(walk, 'a', (uint64_t)cJSON_GetArraySize(item));
        for (const cJSON *element = item->child; element; element = element->next)
            TRY(feed_item(walk, element, NULL));
    } else if (item->type & cJSON_String) {
        feed_text(walk, item->valuestring);
    } else if (item->type & (cJSON_Number | cJSON_Raw)) {
        uint64_t bits;
        memcpy(&bits, &item->valuedouble, sizeof bits);
        feed(walk, 'n', bits);
    } else {
        feed(walk, 'l', cJSON_IsNull(item) ? 2 : cJSON_IsTrue(item) != 0);
    }
    return KILN_OK;
}

kiln_status json_checksum(const cJSON *root, const char *skipped, uint64_t *checksum)
{
    struct walk walk = {0};
    XXH3_64bits_reset(&walk.hash);
    kiln_status status = feed_item(&walk, root, json_member(root, skipped));
    free((void *)walk.members.items);
    flush(&walk);
    *checksum = XXH3_64bits_digest(&walk.hash);
    return status;
}
