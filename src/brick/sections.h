/* Writing and checking the index. Its sections are dealt out evenly to the ranks, so that none
 * handles all of a large one. Rank 0 has the first, which is all of a small one.
 *
 * These are the local parts of transfer_write_index and transfer_check_index. Each gives its
 * sections' part of the index's hash. */
#ifndef KILN_BRICK_SECTIONS_H
#define KILN_BRICK_SECTIONS_H

#include "brick/pipeline.h"

struct numbered_entry {
    int64_t number;
    unsigned char bytes[INDEX_ENTRY_BYTES];
};

/* The bytes of the index that fall to one rank. */
struct share {
    int64_t from, to;
};

struct share share_of(const struct team *team, const struct file_spec *index);

/* `entries` are those of this rank's share, in any order. The file joins the unsynced ones. */
kiln_status share_write(struct transfer *transfer, const struct numbered_entry *entries,
                        uint64_t *hash);
kiln_status share_hash(const struct team *team, const char *directory,
                       const struct file_spec *index, double patience, uint64_t *hash);

#endif
