/* metadata.json, with its checksum put right so that everything behind it is reached. */
#include "format/metadata.h"

#include <inttypes.h>

#include "format/json.h"
#include "fuzz.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

/* Most changes of bytes only break the JSON, so three in four replace a whole token. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    static const char *const tokens[] = {
        "0",
        "1",
        "2",
        "3",
        "8",
        "9",
        "-1",
        "0.5",
        "1e308",
        "1e999",
        "4096",
        "4194304",
        "1073741824",
        "2147483647",
        "2147483648",
        "4294967296",
        "9007199254740991",
        "9007199254740992",
        "null",
        "true",
        "[]",
        "{}",
        "\"\"",
        "\"..\"",
        "\"0 0 1, 1 1 9007199254740991\"",
        "\"text\"",
        "\"record\"",
        "\"float16\"",
        "\"complex128\"",
        "\"int8\"",
        "\"bool\"",
        "\"list\"",
        "\"big\"",
        "\"global\"",
        "\"sharded\"",
        "\"16bit\"",
        "\"bound\"",
        "\"7ff0000000000000\"",
    };
    if (size == 0 || rand_r(&seed) % 4 == 0)
        return LLVMFuzzerMutate(data, size, most);
    char *text = as_text(data, size);
    size_t from = (size_t)rand_r(&seed) % size;
    from += strcspn(text + from, ":[,");
    from += strspn(text + from, ":[, \t");
    size_t to = from + strcspn(text + from, ",]}\n");
    const char *token = tokens[(size_t)rand_r(&seed) % COUNT_OF(tokens)];
    size_t changed = size - (to - from) + strlen(token);
    if (changed <= most)
        memcpy(mempcpy(data + from, token, strlen(token)), text + to, size - to);
    free(text);
    return changed <= most ? changed : size;
}

static void seal(char *text, size_t size)
{
    cJSON *root;
    uint64_t checksum;
    if (json_parse(&root, text, size) == KILN_OK &&
        json_checksum(root, "checksum", &checksum) == KILN_OK) {
        const char *old = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(root, "checksum"));
        char digits[17], *place = old && strlen(old) == 16 ? strstr(text, old) : NULL;
        snprintf(digits, sizeof digits, "%016" PRIx64, checksum);
        if (place)
            memcpy(place, digits, 16);
    }
    cJSON_Delete(root);
}

/* What the readers take for granted. */
static void require_sound(const struct metadata *metadata)
{
    int64_t blocks = 0;
    for (size_t i = 0; i < metadata->info.field_count; i++) {
        const kiln_field_info *field = &metadata->fields[i];
        const struct rank_map *map = metadata->maps[field->rank_map];
        REQUIRE(field->name[0] != '.' && !strchr(field->name, '/'));
        REQUIRE(!field->lossy || field->dtype == KILN_FLOAT32 || field->dtype == KILN_FLOAT64);
        int64_t bytes = 0;
        for (size_t k = 0; k < map->count; k++) {
            struct box box = rank_map_box(map, k);
            REQUIRE(map->ranks[k] < metadata->info.ranks);
            for (int d = 0; d < field->ndim; d++)
                REQUIRE(box.count[d] > 0 && box_end(&box, d) <= field->shape[d]);
            bytes += piece_bytes(field, &box);
        }
        REQUIRE(bytes == field->raw_bytes && metadata->first_blocks[i] == blocks);
        blocks += index_block_count(field, metadata_pieces(metadata, i), metadata->info.block_size);
    }
    REQUIRE(blocks * INDEX_ENTRY_BYTES == metadata->index.size);
    for (size_t i = 0; i < metadata->file_count; i++) {
        const char *slash = strchr(metadata->files[i].name, '/');
        REQUIRE(slash && slash[1] != '.' && !strchr(slash + 1, '/'));
    }
}

static void require_round_trip(const struct metadata *metadata)
{
    char *text;
    size_t size;
    struct metadata again;
    REQUIRE(metadata_encode(metadata, &text, &size) == KILN_OK);
    REQUIRE(metadata_decode(&again, text, size) == KILN_OK);
    REQUIRE(again.info.raw_bytes == metadata->info.raw_bytes);
    for (size_t i = 0; i < metadata->info.value_count; i++) {
        const kiln_value_info *value = &metadata->values[i];
        REQUIRE(again.values[i].count == value->count);
        REQUIRE(!memcmp(again.values[i].data, value->data,
                        value->count * kiln_dtype_size(value->dtype)));
    }
    metadata_free(&again);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = as_text(data, size);
    seal(text, size);
    struct metadata metadata;
    kiln_status status = metadata_decode(&metadata, text, size);
    if (status == KILN_OK) {
        require_sound(&metadata);
        require_round_trip(&metadata);
    } else {
        REQUIRE(status == KILN_ERR_DAMAGED || status == KILN_ERR_FOREIGN ||
                status == KILN_ERR_VERSION);
        require_message();
    }
    metadata_free(&metadata);
    free(text);
    return 0;
}
