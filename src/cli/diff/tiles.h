/* Cutting a field into tiles that are cheap to fetch from both sides, whatever their orders. */
#ifndef KILN_CLI_DIFF_TILES_H
#define KILN_CLI_DIFF_TILES_H

#include "cli/diff/diff.h"

/* Both sides are read in the order of A. */
cli_tiling diff_tiles_to_read(const diff_job *job, const diff_pair *pair);

#endif
