/* The pieces that a field is stored in: the whole array, or the boxes that were written to shards.
 * A read is cheapest if it takes whole ones. */
#ifndef KILN_CLI_DIFF_PIECES_H
#define KILN_CLI_DIFF_PIECES_H

#include "cli/common/box.h"

typedef struct diff_pieces {
    int64_t extents[KILN_MAX_DIMS]; /* the largest in a grid; otherwise those of the first piece */
    cli_edges edges[KILN_MAX_DIMS]; /* none unless the pieces form a grid */
    size_t count;
} diff_pieces;

/* Those of each of the checkpoint's `*count` rank maps. */
diff_pieces *diff_pieces_find(const kiln_checkpoint *checkpoint, size_t *count);
void diff_pieces_free(diff_pieces *all, size_t count);

#endif
