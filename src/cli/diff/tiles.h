/* Cutting a field into tiles that are cheap to fetch from both sides, whatever their orders. */
#ifndef KILN_CLI_DIFF_TILES_H
#define KILN_CLI_DIFF_TILES_H

#include "cli/diff/diff.h"

/* Tiles of the whole field, to read from the checkpoints. */
cli_tiling diff_tiles_to_read(const diff_job *job, const diff_pair *pair);

/* Patches of such a tile that fit the processor's cache. */
cli_tiling diff_patches(const diff_pair *pair, const cli_box *tile);

/* Copies a patch out of one side's tile, and makes it dense in the order of A. */
void diff_gather(const diff_pair *pair, int side, const cli_box *tile, const char *cells,
                 const cli_box *patch, char *dense);

#endif
