#include "cli/diff/tiles.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

/* A large tile, two usual ones and the library's buffers come to less than 128 MiB. */
enum { USUAL_BYTES = 12 << 20, LARGE_BYTES = 62 << 20 };
enum { LEAST_USUAL_BLOCKS = 6, LEAST_TILE_BYTES = 8 << 10 };
/* A large tile is not read while the last is compared, so it must save this much reading. */
static const double WORTHWHILE_SAVING = 1.15;

typedef struct stored {
    const kiln_field_info *field;
    const int64_t *piece;
    double block;
    bool aligned[KILN_MAX_DIMS]; /* tiles end where its pieces do */
} stored;

typedef struct cutter {
    stored sides[SIDES];
    const cli_edges *edges; /* which the tiles follow, */
    const int64_t *piece;   /* and how far apart they are */
    size_t cell_bytes;
    kiln_order order;
    int passing; /* the side that is read in slabs, or SIDES */
    int64_t slab_cells;
} cutter;

/* The bytes that a side fetches for each byte of a tile. */
static double fetched(const stored *side, const int64_t *extents)
{
    const kiln_field_info *field = side->field;
    const int64_t *piece = side->piece;
    double stride = (double)field->element_size;
    double wanted = stride, run = stride, runs = 1;
    for (int n = 0; n < field->ndim; n++) {
        int d = cli_nth_fastest(n, field->ndim, field->order);
        double count = (double)MIN(extents[d], piece[d]);
        if (!side->aligned[d] && MAX(extents[d], piece[d]) < field->shape[d])
            count = (double)extents[d] / ((double)(extents[d] - 1) / (double)piece[d] + 1);
        if (runs == 1 && stride - run < side->block)
            run += (count - 1) * stride;
        else
            runs *= count;
        wanted *= count;
        stride *= (double)piece[d];
    }
    return MIN(runs * (run + side->block), stride) / wanted;
}

static double cost(const cutter *self, const cli_box *tile)
{
    cli_box slab = cli_largest_tile(cli_slabs(tile, self->order, self->slab_cells));
    double sum = 0;
    for (int side = 0; side < SIDES; side++)
        sum += fetched(&self->sides[side], side == self->passing ? slab.count : tile->count);
    return sum;
}

static double tile_bytes(const cutter *self, const cli_box *tile)
{
    return (double)cli_box_cells(tile) * (double)self->cell_bytes;
}

/* The most up to `extent` that is some whole pieces, or an even part of one. */
static int64_t fit_to_piece(int64_t extent, int64_t piece)
{
    return extent >= piece ? extent / piece * piece : howmany(piece, howmany(piece, extent));
}

/* Cuts up to half off the tile again and again, each time along the axis where that costs least. */
static cli_box shrink(const cutter *self, cli_box tile, double most_bytes)
{
    for (double bytes; (bytes = tile_bytes(self, &tile)) > most_bytes;) {
        cli_box best = tile;
        double best_cost = INFINITY;
        for (int n = tile.ndim - 1; n >= 0; n--) {
            int d = cli_nth_fastest(n, tile.ndim, self->order);
            int64_t fitting = (int64_t)((double)tile.count[d] * most_bytes / bytes);
            cli_box part = tile;
            part.count[d] = fit_to_piece(MAX(fitting, howmany(tile.count[d], 2)), self->piece[d]);
            if (part.count[d] < tile.count[d] && cost(self, &part) < best_cost) {
                best = part;
                best_cost = cost(self, &part);
            }
        }
        if (isinf(best_cost))
            break;
        tile = best;
    }
    return tile;
}

static bool same_edges(const cli_edges *a, const cli_edges *b)
{
    return a->count > 0 && a->count == b->count &&
           memcmp(a->at, b->at, a->count * sizeof *a->at) == 0;
}

static size_t pieces_in_grid(const diff_pieces *pieces)
{
    return pieces->edges[0].count > 0 ? pieces->count : 0;
}

static const diff_pieces *pieces_of(const diff_tiler *self, const diff_pair *pair, int side)
{
    return &self->pieces[side][pair->field[side]->rank_map];
}

/* Returns the tile to start from. Where both sides have the same pieces it is one of them, which
 * is then copied in one go, and not row by row. */
static cli_box prepare(cutter *cut, const diff_tiler *self, const diff_pair *pair)
{
    const kiln_field_info *field = pair->field[SIDE_A];
    const diff_pieces *a = pieces_of(self, pair, SIDE_A), *b = pieces_of(self, pair, SIDE_B);
    const diff_pieces *finer = pieces_in_grid(b) > pieces_in_grid(a) ? b : a;
    *cut = (cutter){.edges = finer->edges,
                    .piece = pieces_in_grid(finer) ? finer->extents : field->shape,
                    .cell_bytes = MAX(pair->size[SIDE_A], pair->size[SIDE_B]),
                    .order = field->order,
                    .passing = SIDES};
    cut->slab_cells = (int64_t)MAX(self->usual_bytes / cut->cell_bytes, 1);
    bool alike = true;
    for (int side = 0; side < SIDES; side++) {
        const diff_pieces *pieces = pieces_of(self, pair, side);
        stored *each = &cut->sides[side];
        *each = (stored){pair->field[side], pieces->extents, self->block_bytes[side], {0}};
        for (int d = 0; d < field->ndim; d++)
            alike &= each->aligned[d] = same_edges(&pieces->edges[d], &finer->edges[d]);
    }
    cli_box piece = cli_box_whole(field->ndim, cut->piece);
    return alike && tile_bytes(cut, &piece) >= LEAST_TILE_BYTES
               ? piece
               : cli_box_whole(field->ndim, field->shape);
}

void diff_tiler_cut(diff_tiler *self, const diff_pair *pair, cli_course *a, cli_course *b)
{
    cutter best;
    cli_box whole = prepare(&best, self, pair);
    cli_box tile = shrink(&best, whole, (double)self->usual_bytes);
    double to_beat = cost(&best, &tile) / WORTHWHILE_SAVING;
    for (int side = 0; side < SIDES; side++) {
        cutter trial = best;
        trial.passing = side;
        trial.order = pair->field[side]->order;
        cli_box large = shrink(&trial, whole, LARGE_BYTES);
        if (self->may_hold[!side] && cost(&trial, &large) < to_beat) {
            to_beat = cost(&trial, &large);
            best = trial;
            tile = large;
        }
    }
    if (best.passing != SIDES)
        self->may_hold[best.passing] = false;

    cli_tiling tiling = {.box = cli_box_whole(tile.ndim, pair->field[SIDE_A]->shape),
                         .order = best.order,
                         .edges = best.edges};
    memcpy(tiling.extents, tile.count, sizeof tiling.extents);
    *a = (cli_course){pair->field[SIDE_A], tiling, best.passing == SIDE_A ? best.slab_cells : 0};
    *b = (cli_course){pair->field[SIDE_B], tiling, best.passing == SIDE_B ? best.slab_cells : 0};
}

diff_tiler diff_tiler_start(const diff_job *job)
{
    diff_tiler self = {.usual_bytes = USUAL_BYTES, .may_hold = {true, true}};
    for (int side = 0; side < SIDES; side++) {
        size_t block = (size_t)kiln_checkpoint_info(job->checkpoint[side])->block_size;
        self.block_bytes[side] = (double)block;
        self.usual_bytes = MAX(self.usual_bytes, LEAST_USUAL_BLOCKS * block);
        self.pieces[side] = diff_pieces_find(job->checkpoint[side], &self.map_count[side]);
    }
    return self;
}

void diff_tiler_free(diff_tiler *self)
{
    for (int side = 0; side < SIDES; side++)
        diff_pieces_free(self->pieces[side], self->map_count[side]);
}
