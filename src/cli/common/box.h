/* Boxes of a field: as users type them, and cut into tiles that fit in memory. */
#ifndef KILN_CLI_BOX_H
#define KILN_CLI_BOX_H

#include "cli/common/text.h"

#include <kiln.h>

typedef struct cli_box {
    int ndim;
    int64_t start[KILN_MAX_DIMS];
    int64_t count[KILN_MAX_DIMS];
    bool single[KILN_MAX_DIMS]; /* typed as one index, so NumPy would drop the dimension */
} cli_box;

cli_box cli_box_whole(int ndim, const int64_t *shape);

/* Reads a box such as "0:64,:,10" as NumPy would: ends are excluded, and negative indices count
 * from the end. NULL is the whole field. Prints the error and returns false if the text is no
 * box, or the box is empty or leaves the field. */
bool cli_box_parse(cli_box *box, const char *text, const kiln_field_info *field);

cli_phrase cli_box_text(int ndim, const int64_t *start, const int64_t *count); /* "0:64,10:11" */
int64_t cli_box_cells(const cli_box *box);

/* The dimension that is `n` places from the fastest. */
static inline int cli_nth_fastest(int n, int ndim, kiln_order order)
{
    return order == KILN_ORDER_F ? n : ndim - 1 - n;
}

/* Places along one axis, ascending. */
typedef struct cli_edges {
    int64_t *at;
    size_t count;
} cli_edges;

/* A box cut into tiles, which follow each other as cells do in `order`. */
typedef struct cli_tiling {
    cli_box box;
    int64_t extents[KILN_MAX_DIMS]; /* of the largest tile */
    kiln_order order;
    const cli_edges *edges; /* NULL, or for each axis: a tile ends at the last that it reaches */
} cli_tiling;

/* Slabs of at most `max_cells`, or of one. Laid end to end they are the box in `order`. */
cli_tiling cli_slabs(const cli_box *box, kiln_order order, int64_t max_cells);
/* The first tile, if edges do not cut it short. */
cli_box cli_largest_tile(cli_tiling tiling);
/* Steps through the tiles. Start with a zeroed `tile`. */
bool cli_next_tile(const cli_tiling *tiling, cli_box *tile);

#endif
