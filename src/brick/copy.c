#include "brick/copy.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "brick/nest.h"

#define LEAST_STREAMED_RUN 512
#define RUNS_AHEAD 4
#define MOST_PREFETCHED (16 * KIB)

static void insert_by_destination(struct nest *nest, struct loop loop)
{
    int at = nest->depth++;
    for (; at > 0 && llabs(nest->loops[at - 1].to) > llabs(loop.to); at--)
        nest->loops[at] = nest->loops[at - 1];
    nest->loops[at] = loop;
}

/* Folds each loop that merely continues the one inside it. */
static void merge_loops(struct nest *nest)
{
    int kept = 0;
    for (int i = 0; i < nest->depth; i++) {
        struct loop loop = nest->loops[i], *inner = &nest->loops[MAX(kept - 1, 0)];
        if (kept == 0 && loop.to == nest->run && loop.from == nest->run)
            nest->run *= loop.count;
        else if (kept > 0 && loop.to == inner->to * inner->count &&
                 loop.from == inner->from * inner->count)
            inner->count *= loop.count;
        else
            nest->loops[kept++] = loop;
    }
    for (nest->depth = kept; nest->depth < 3; nest->depth++)
        nest->loops[nest->depth] = (struct loop){.count = 1};
}

/* Inlined for each small constant `run`, which turns the memcpy into one move. */
INLINED void copy_runs(char *to, const char *from, struct loop inner, struct loop outer, size_t run)
{
    for (int64_t j = 0; j < outer.count; j++)
        for (int64_t i = 0; i < inner.count; i++)
            memcpy(to + j * outer.to + i * inner.to, from + j * outer.from + i * inner.from, run);
}

void copy_plane(char *to, const char *from, const struct loop *inner, const struct loop *outer,
                int64_t run)
{
    switch (run) {
#define CASE(bytes)                                                                                \
    case bytes:                                                                                    \
        copy_runs(to, from, *inner, *outer, bytes);                                                \
        return
        CASE(1);
        CASE(2);
        CASE(4);
        CASE(8);
        CASE(12);
        CASE(16);
        CASE(24);
        CASE(32);
#undef CASE
    default:
        copy_runs(to, from, *inner, *outer, (size_t)run);
    }
}

#ifdef __SSE2__
/* Whole cache lines are stored without being fetched first. memcpy does that only for runs far
 * longer than a span. */
static void stream_run(char *to, const char *from, size_t run)
{
    size_t done = -(uintptr_t)to % CACHE_LINE;
    memcpy(to, from, done);
    for (; done + CACHE_LINE <= run; done += CACHE_LINE)
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++)
            _mm_stream_si128((__m128i *)(to + done) + i,
                             _mm_loadu_si128((const __m128i *)(from + done) + i));
    memcpy(to + done, from + done, run - done);
}

static void stream_plane(char *to, const char *from, const struct loop *inner,
                         const struct loop *outer, int64_t run)
{
    for (int64_t j = 0; j < outer->count; j++)
        for (int64_t i = 0; i < inner->count; i++) {
            char *row = to + j * outer->to + i * inner->to;
            if (i + RUNS_AHEAD < inner->count) { /* the partial lines at its ends */
                __builtin_prefetch(row + RUNS_AHEAD * inner->to, 1);
                __builtin_prefetch(row + RUNS_AHEAD * inner->to + run - 1, 1);
            }
            stream_run(row, from + j * outer->from + i * inner->from, (size_t)run);
        }
    _mm_sfence();
}
#else
#define stream_plane copy_plane
#endif

/* Runs the innermost three loops. */
typedef void kernel_fn(const struct nest *nest, char *to, const char *from);

static void stream_rows(const struct nest *nest, char *to, const char *from)
{
    const struct loop *loops = nest->loops;
    for (int64_t i = 0; i < loops[2].count; i++)
        stream_plane(to + i * loops[2].to, from + i * loops[2].from, loops, loops + 1, nest->run);
}

/* A small box is over before the processor has noticed the pattern. */
INLINED void prefetch_small_box(const struct nest *nest, const char *first)
{
    const struct loop *loops = nest->loops;
    int64_t stride = stride_on(&loops[0], nest->source_is_far);
    int64_t plane = (loops[0].count - 1) * stride + nest->run;
    if (stride >= 0 && stride <= 2 * nest->run && plane <= MOST_PREFETCHED / loops[1].count)
        for (int64_t i = 0; i < loops[1].count; i++)
            prefetch(first + i * stride_on(&loops[1], nest->source_is_far), plane);
}

static void copy_rows(const struct nest *nest, char *to, const char *from)
{
    const struct loop *loops = nest->loops;
    for (int64_t i = 0; i < loops[2].count; i++)
        copy_plane(to + i * loops[2].to, from + i * loops[2].from, loops, loops + 1, nest->run);
}

static void copy_level(const struct nest *nest, int level, kernel_fn *kernel, char *to,
                       const char *from)
{
    const struct loop *loop = &nest->loops[level];
    if (level == 2)
        kernel(nest, to, from);
    for (int64_t i = 0; level > 2 && i < loop->count; i++)
        copy_level(nest, level - 1, kernel, to + i * loop->to, from + i * loop->from);
}

void copy_cells(int ndim, const int64_t *count, int64_t width, const struct strided *to,
                const struct strided *from)
{
    struct nest nest; /* clearing all its loops would cost as much as copying a small box */
    nest.depth = 0;
    nest.run = width;
    nest.source_is_far = from->is_far;
    for (int d = 0; d < ndim; d++)
        if (count[d] > 1)
            insert_by_destination(&nest, (struct loop){count[d], to->strides[d], from->strides[d]});
    merge_loops(&nest);

    kernel_fn *kernel = copy_rows;
    if (transpose_arrange(&nest))
        kernel = transpose_tiles;
    else if (to->is_cold && nest.run >= LEAST_STREAMED_RUN)
        kernel = stream_rows;
    else if (from->is_far || to->is_far)
        prefetch_small_box(&nest, from->is_far ? from->first : to->first);
    copy_level(&nest, nest.depth - 1, kernel, to->first, from->first);
}
