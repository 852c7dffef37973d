#include "cli/diff/tiles.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

/* Tiles are no larger than `most` bytes. They shrink to `least` unless that wastes fetches. */
typedef struct budget {
    double least, most;
    double grain; /* the bytes that are fetched together */
} budget;

static const budget STORAGE = {.least = 32 << 20, .most = 64 << 20, .grain = 128 << 10};
static const budget CACHE = {.least = 64 << 10, .most = 64 << 10, .grain = 256};
static const double TOLERABLE_WASTE = 1.25;

/* The bytes fetched for each byte of a tile, from an array that is stored in such pieces. */
static double fetched(const kiln_field_info *field, const cli_box *box, const int64_t *piece,
                      const int64_t *extents, double grain)
{
    double stride = (double)field->element_size;
    double wanted = stride, run = stride, runs = 1;
    for (int n = 0; n < field->ndim; n++) {
        int d = cli_nth_fastest(n, field->ndim, field->order);
        double count = (double)MIN(extents[d], piece[d]);
        if (MAX(extents[d], piece[d]) < box->count[d]) /* its edges fall anywhere in the pieces */
            count = (double)extents[d] / ((double)(extents[d] - 1) / (double)piece[d] + 1);
        if (runs == 1 && stride - run < grain)
            run += (count - 1) * stride;
        else
            runs *= count;
        wanted *= count;
        stride *= (double)piece[d];
    }
    return MIN(runs * (run + grain), stride) / wanted;
}

/* Halves the tile again and again, each time along the axis where that costs least. */
static cli_tiling cut(const diff_pair *pair, const cli_box *box, const int64_t *const *pieces,
                      budget limits)
{
    cli_tiling tiling = {.box = *box, .order = pair->field[SIDE_A]->order};
    double size = (double)MAX(pair->size[SIDE_A], pair->size[SIDE_B]);
    cli_box tile = *box;
    for (double bytes; (bytes = (double)cli_box_cells(&tile) * size) > limits.least;) {
        cli_box best = tile;
        double best_cost = INFINITY;
        for (int n = box->ndim - 1; n >= 0; n--) {
            int d = cli_nth_fastest(n, box->ndim, tiling.order);
            cli_box half = tile;
            half.count[d] -= half.count[d] / 2;
            double cost = 0;
            for (int side = 0; side < SIDES; side++)
                cost +=
                    fetched(pair->field[side], box, pieces[side], half.count, limits.grain) / SIDES;
            if (tile.count[d] > 1 && cost < best_cost) {
                best = half;
                best_cost = cost;
            }
        }
        if (isinf(best_cost) || (bytes <= limits.most && best_cost > TOLERABLE_WASTE))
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
    return cut(pair, &whole, pieces, STORAGE);
}

cli_tiling diff_patches(const diff_pair *pair, const cli_box *tile)
{
    return cut(pair, tile, (const int64_t *[]){tile->count, tile->count}, CACHE);
}

typedef struct loop {
    int64_t count, to, from; /* the strides are in bytes */
} loop;

/* Inlined for each constant `size`, which turns the memcpy into one move. */
__attribute__((always_inline)) static inline void copy_plane(char *to, const char *from, loop inner,
                                                             loop outer, size_t size)
{
    for (int64_t j = 0; j < outer.count; j++, to += outer.to, from += outer.from)
        for (int64_t i = 0; i < inner.count; i++)
            memcpy(to + i * inner.to, from + (size_t)i * size, size);
}

static void copy_nest(char *to, const char *from, const loop *loops, int level, size_t size)
{
    const loop *outer = &loops[level];
    if (level > 1)
        for (int64_t i = 0; i < outer->count; i++)
            copy_nest(to + i * outer->to, from + i * outer->from, loops, level - 1, size);
    else if (loops->to == (int64_t)size)
        copy_plane(to, from, (loop){.count = 1}, *outer, size * (size_t)loops->count);
    else if (size == 1)
        copy_plane(to, from, *loops, *outer, 1);
    else if (size == 2)
        copy_plane(to, from, *loops, *outer, 2);
    else if (size == 4)
        copy_plane(to, from, *loops, *outer, 4);
    else if (size == 8)
        copy_plane(to, from, *loops, *outer, 8);
    else
        copy_plane(to, from, *loops, *outer, size);
}

void diff_gather(const diff_pair *pair, int side, const cli_box *tile, const char *cells,
                 const cli_box *patch, char *dense)
{
    int64_t size = (int64_t)pair->size[side];
    int64_t to[KILN_MAX_DIMS];
    int64_t stride = size;
    for (int n = 0; n < tile->ndim; n++) {
        int d = cli_nth_fastest(n, tile->ndim, pair->field[SIDE_A]->order);
        to[d] = stride;
        stride *= patch->count[d];
    }
    loop loops[KILN_MAX_DIMS] = {0};
    stride = size;
    for (int n = 0; n < tile->ndim; n++) {
        int d = cli_nth_fastest(n, tile->ndim, pair->field[side]->order);
        loops[n] = (loop){patch->count[d], to[d], stride};
        cells += (patch->start[d] - tile->start[d]) * stride;
        stride *= tile->count[d];
    }
    copy_nest(dense, cells, loops, tile->ndim - 1, pair->size[side]);
}
