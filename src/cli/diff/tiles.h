/* Cutting fields into tiles that are cheap to fetch from both sides, whatever their orders and
 * pieces. Where only large tiles are cheap, one side holds each while the other passes in slabs. */
#ifndef KILN_CLI_DIFF_TILES_H
#define KILN_CLI_DIFF_TILES_H

#include "cli/common/feed.h"
#include "cli/diff/diff.h"
#include "cli/diff/pieces.h"

typedef struct diff_tiler {
    size_t usual_bytes; /* of a tile that is not large, and of a slab */
    double block_bytes[SIDES];
    diff_pieces *pieces[SIDES]; /* of each rank map */
    size_t map_count[SIDES];
    bool may_hold[SIDES]; /* to bound the memory, only one side ever does */
} diff_tiler;

diff_tiler diff_tiler_start(const diff_job *job);
/* Gives both sides the same tiling, which lasts as long as the tiler. */
void diff_tiler_cut(diff_tiler *self, const diff_pair *pair, cli_course *a, cli_course *b);
void diff_tiler_free(diff_tiler *self);

#endif
