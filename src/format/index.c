#include "format/index.h"

#include <endian.h>

#include "base/hash.h"

struct stored_entry {
    uint64_t offset, hash;
    uint32_t length, file, codec, zero;
};
_Static_assert(sizeof(struct stored_entry) == INDEX_ENTRY_BYTES, "an entry has no padding");

void index_encode(const struct block_entry *entry, unsigned char *bytes)
{
    struct stored_entry stored = {
        .offset = htole64((uint64_t)entry->offset),
        .hash = htole64(entry->hash),
        .length = htole32(entry->length),
        .file = htole32(entry->file),
        .codec = htole32(entry->codec),
    };
    memcpy(bytes, &stored, sizeof stored);
}

struct block_entry index_decode(const unsigned char *bytes)
{
    struct stored_entry stored;
    memcpy(&stored, bytes, sizeof stored);
    return (struct block_entry){
        .offset = (int64_t)le64toh(stored.offset),
        .hash = le64toh(stored.hash),
        .length = le32toh(stored.length),
        .file = le32toh(stored.file),
        .codec = le32toh(stored.codec),
    };
}

uint64_t index_hash(const void *bytes, size_t size, int64_t offset)
{
    uint64_t hash = 0, section = (uint64_t)(offset / INDEX_SECTION_BYTES);
    for (size_t at = 0; at == 0 || at < size; at += INDEX_SECTION_BYTES)
        hash ^= XXH3_64bits_withSeed((const char *)bytes + at,
                                     MIN(size - at, (size_t)INDEX_SECTION_BYTES), section++);
    return hash;
}

int64_t index_block_count(const kiln_field_info *field, const struct rank_map *pieces,
                          int64_t block_size)
{
    if (!pieces)
        return divide_up(field->raw_bytes, block_size);
    int64_t blocks = 0;
    for (size_t i = 0; i < pieces->count; i++)
        blocks += piece_blocks(field, pieces, i, block_size);
    return blocks;
}
