#include "cli/diff/tiles.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

/* Tiles shrink to the least size, unless that wastes reads. Smaller ones read more slowly. */
static const double LEAST_BYTES = 32 << 20, MOST_BYTES = 64 << 20;
static const double BLOCK_BYTES = 128 << 10; /* which are read together */
static const double TOLERABLE_WASTE = 1.25;

/* The bytes fetched for each byte of a tile, from an array that is stored in such pieces. */
static double fetched(const kiln_field_info *field, const cli_box *box, const int64_t *piece,
                      const int64_t *extents)
{
    double stride = (double)field->element_size;
    double wanted = stride, run = stride, runs = 1;
    for (int n = 0; n < field->ndim; n++) {
        int d = cli_nth_fastest(n, field->ndim, field->order);
        double count = (double)MIN(extents[d], piece[d]);
        if (MAX(extents[d], piece[d]) < box->count[d]) /* its edges fall anywhere in the pieces */
            count = (double)extents[d] / ((double)(extents[d] - 1) / (double)piece[d] + 1);
        if (runs == 1 && stride - run < BLOCK_BYTES)
            run += (count - 1) * stride;
        else
            runs *= count;
        wanted *= count;
        stride *= (double)piece[d];
    }
    return MIN(runs * (run + BLOCK_BYTES), stride) / wanted;
}

/* Halves the tile again and again, each time along the axis where that costs least. */
static cli_tiling cut(const diff_pair *pair, const cli_box *box, const int64_t *const *pieces)
{
    cli_tiling tiling = {.box = *box, .order = pair->field[SIDE_A]->order};
    double size = (double)MAX(pair->size[SIDE_A], pair->size[SIDE_B]);
    cli_box tile = *box;
    for (double bytes; (bytes = (double)cli_box_cells(&tile) * size) > LEAST_BYTES;) {
        cli_box best = tile;
        double best_cost = INFINITY;
        for (int n = box->ndim - 1; n >= 0; n--) {
            int d = cli_nth_fastest(n, box->ndim, tiling.order);
            cli_box half = tile;
            half.count[d] -= half.count[d] / 2;
            double cost = 0;
            for (int side = 0; side < SIDES; side++)
                cost += fetched(pair->field[side], box, pieces[side], half.count) / SIDES;
            if (tile.count[d] > 1 && cost < best_cost) {
                best = half;
                best_cost = cost;
            }
        }
        if (isinf(best_cost) || (bytes <= MOST_BYTES && best_cost > TOLERABLE_WASTE))
            break;
        tile = best;
    }
    memcpy(tiling.extents, tile.count, sizeof tiling.extents);
    return tiling;
}

cli_tiling diff_tiles_to_read(const diff_job *job, const diff_pair *pair)
{
    kiln_box_info first[SIDES];
    const int64_t *pieces[SIDES];
    for (int side = 0; side < SIDES; side++) {
        const kiln_field_info *field = pair->field[side];
        bool sharded =
            !field->file && kiln_checkpoint_box(job->checkpoint[side], pair->name, 0, &first[side]);
        pieces[side] = sharded ? first[side].count : field->shape;
    }
    cli_box whole = cli_box_whole(pair->field[SIDE_A]->ndim, pair->field[SIDE_A]->shape);
    return cut(pair, &whole, pieces);
}
