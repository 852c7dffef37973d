/* Copies whose sides are dense along different loops. They go tile by tile, in the order of the
 * far side, because its cache lines and page translations are what the copy waits for.
 *
 * Loop 0 is dense on the near side and gives a tile's rows. Loop 1 is dense on the far side and
 * gives its columns. Loop 2 is the next there, and gives layers of tiles. */
#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "brick/nest.h"

#define LEAST_TILE_ROWS 16
#define TILE_ROW_BYTES 256
#define ROWS_AHEAD 96

struct tile {
    int64_t row, column, layer;
};

/* Of the loops from `level` on, moves the one that is densest on that side to `level`. */
static void bring_densest(struct nest *nest, int level, bool in_source)
{
    struct loop *best = &nest->loops[level];
    for (struct loop *other = best + 1; other < nest->loops + nest->depth; other++)
        if (other->count > 1 &&
            llabs(stride_on(other, in_source)) < llabs(stride_on(best, in_source))) {
            struct loop swapped = *best;
            *best = *other;
            *other = swapped;
        }
}

bool transpose_arrange(struct nest *nest)
{
    bool transposes = false;
    for (const struct loop *loop = nest->loops; loop < nest->loops + nest->depth; loop++)
        transposes |= loop->count > 1 && llabs(loop->from) < llabs(nest->loops[0].from);
    if (!transposes || nest->run >= CACHE_LINE)
        return false;
    for (int level = 0; level < nest->depth; level++)
        bring_densest(nest, level, (level > 0) == nest->source_is_far);
    return true;
}

static inline struct loop shortened(const struct loop *loop, int64_t count)
{
    return (struct loop){count, loop->to, loop->from};
}

#ifdef __SSE2__
#define VECTOR_BYTES 16
#define INTERLEAVE(half, a, b, run)                                                                \
    ((run) == 1   ? _mm_unpack##half##_epi8(a, b)                                                  \
     : (run) == 2 ? _mm_unpack##half##_epi16(a, b)                                                 \
     : (run) == 4 ? _mm_unpack##half##_epi32(a, b)                                                 \
                  : _mm_unpack##half##_epi64(a, b))

/* Interleaving the upper rows of a square with the lower, once for each halving of its side,
 * transposes it. With a constant `run`, all of this unrolls and stays in registers. */
INLINED void transpose_square(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                              int64_t run)
{
    const int64_t side = VECTOR_BYTES / run;
    __m128i rows[VECTOR_BYTES], mixed[VECTOR_BYTES];
#pragma GCC unroll 16
    for (int64_t i = 0; i < side; i++)
        rows[i] = _mm_loadu_si128((const __m128i *)(from + i * from_stride));
#pragma GCC unroll 4
    for (int64_t round = 1; round < side; round *= 2) {
#pragma GCC unroll 8
        for (int64_t i = 0; i < side / 2; i++) {
            mixed[2 * i] = INTERLEAVE(lo, rows[i], rows[i + side / 2], run);
            mixed[2 * i + 1] = INTERLEAVE(hi, rows[i], rows[i + side / 2], run);
        }
#pragma GCC unroll 16
        for (int64_t i = 0; i < side; i++)
            rows[i] = mixed[i];
    }
#pragma GCC unroll 16
    for (int64_t i = 0; i < side; i++)
        _mm_storeu_si128((__m128i *)(to + i * to_stride), rows[i]);
}

INLINED void transpose_squares(char *to, const char *from, struct loop across, struct loop down,
                               int64_t run)
{
    for (int64_t j = 0; j < down.count; j += VECTOR_BYTES / run)
        for (int64_t i = 0; i < across.count; i += VECTOR_BYTES / run)
            transpose_square(to + j * down.to + i * run, down.to, from + i * across.from + j * run,
                             across.from, run);
}

/* Copies the corner of a tile that whole squares fill, and cuts the two loops down to it. */
static void copy_squares(char *to, const char *from, struct loop *across, struct loop *down,
                         int64_t run)
{
    bool fits = across->to == run && down->from == run && is_power_of_two(run) && run <= 8;
    int64_t whole = fits ? -(VECTOR_BYTES >> __builtin_ctzll((uint64_t)run)) : 0;
    across->count &= whole;
    down->count &= whole;
    if (run == 1)
        transpose_squares(to, from, *across, *down, 1);
    else if (run == 2)
        transpose_squares(to, from, *across, *down, 2);
    else if (run == 4)
        transpose_squares(to, from, *across, *down, 4);
    else
        transpose_squares(to, from, *across, *down, 8);
}
#else
static void copy_squares(char *to, const char *from, struct loop *across, struct loop *down,
                         int64_t run)
{
    (void)to, (void)from, (void)run;
    across->count = down->count = 0;
}
#endif

/* `across` is dense in the destination, and `down` in the source. */
INLINED void copy_tile(char *to, const char *from, struct loop across, struct loop down,
                       int64_t run)
{
    struct loop wide = shortened(&across, across.count), high = shortened(&down, down.count);
    copy_squares(to, from, &wide, &high, run);
    struct loop right = shortened(&across, across.count - wide.count);
    struct loop below = shortened(&down, down.count - high.count);
    if (right.count > 0 && high.count > 0)
        copy_plane(to + wide.count * across.to, from + wide.count * across.from, &high, &right,
                   run);
    if (below.count > 0)
        copy_plane(to + high.count * down.to, from + high.count * down.from, &across, &below, run);
}

static void step(struct tile *tile, const struct nest *nest, int64_t rows, int64_t columns)
{
    if ((tile->column += columns) < nest->loops[1].count)
        return;
    tile->column = 0;
    if (++tile->layer < nest->loops[2].count)
        return;
    tile->layer = 0;
    tile->row += rows;
}

static int64_t offset_of(const struct tile *tile, const struct nest *nest, bool in_source)
{
    return tile->row * stride_on(&nest->loops[0], in_source) +
           tile->column * stride_on(&nest->loops[1], in_source) +
           tile->layer * stride_on(&nest->loops[2], in_source);
}

void transpose_tiles(const struct nest *nest, char *to, const char *from)
{
    const struct loop *loops = nest->loops;
    bool far = nest->source_is_far;
    int64_t rows = MAX(CACHE_LINE / nest->run, LEAST_TILE_ROWS);
    int64_t columns = TILE_ROW_BYTES / nest->run;
    struct tile tile = {0}, ahead = {0};
    for (int64_t lead = 0; tile.row < loops[0].count; lead -= rows) {
        /* The processor cannot foresee rows that lie far apart. */
        for (; lead < ROWS_AHEAD + rows && ahead.row < loops[0].count; lead += rows) {
            const char *first = (far ? from : to) + offset_of(&ahead, nest, far);
            int64_t bytes = MIN(columns, loops[1].count - ahead.column) * nest->run;
            for (int64_t row = 0; row < MIN(rows, loops[0].count - ahead.row); row++)
                prefetch(first + row * stride_on(&loops[0], far), bytes);
            step(&ahead, nest, rows, columns);
        }
        int64_t counts[] = {MIN(rows, loops[0].count - tile.row),
                            MIN(columns, loops[1].count - tile.column)};
        copy_tile(to + offset_of(&tile, nest, false), from + offset_of(&tile, nest, true),
                  shortened(&loops[!far], counts[!far]), shortened(&loops[far], counts[far]),
                  nest->run);
        step(&tile, nest, rows, columns);
    }
}
