/* blocks.idx: one entry for each block, field after field and piece after piece. */
#ifndef KILN_FORMAT_INDEX_H
#define KILN_FORMAT_INDEX_H

#include "base/rank_map.h"

#define INDEX_NAME "blocks.idx"
#define INDEX_ENTRY_BYTES 32
#define INDEX_SECTION_BYTES MIB
#define MAX_BLOCKS (INT64_C(1) << 31)
#define MIN_BLOCK_SIZE (4 * KIB)
#define MAX_BLOCK_SIZE (4 * MIB)

enum codec { CODEC_RAW, CODEC_ZSTD, CODEC_SHUFFLED_ZSTD, CODEC_QUANTIZED, CODEC_COUNT };

struct block_entry {
    int64_t offset;
    uint64_t hash; /* of the decoded bytes */
    uint32_t length;
    uint32_t file;
    uint32_t codec;
};

void index_encode(const struct block_entry *entry, unsigned char *bytes);
struct block_entry index_decode(const unsigned char *bytes);

/* Of the whole sections that lie from `offset` on. Those of all parts combine by XOR. */
uint64_t index_hash(const void *bytes, size_t size, int64_t offset);

/* The blocks of a field. With no `pieces`, the whole array is one. */
int64_t index_block_count(const kiln_field_info *field, const struct rank_map *pieces,
                          int64_t block_size);

static inline int64_t piece_bytes(const kiln_field_info *field, const struct box *piece)
{
    return box_cells(field->ndim, piece) * (int64_t)field->element_size;
}

/* `block_size` is a power of two, and a division would be most of the cost. */
static inline int64_t piece_blocks(const kiln_field_info *field, const struct rank_map *pieces,
                                   size_t piece, int64_t block_size)
{
    int64_t bytes = rank_map_cells(pieces, piece) * (int64_t)field->element_size;
    return (bytes + block_size - 1) >> __builtin_ctzll((uint64_t)block_size);
}

#endif
