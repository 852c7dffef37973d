/* A copy as nested loops. Only copy.c and transpose.c include this. */
#ifndef KILN_BRICK_NEST_H
#define KILN_BRICK_NEST_H

#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "brick/copy.h"

#define CACHE_LINE 64
#define INLINED static inline __attribute__((always_inline))

struct loop {
    int64_t count, to, from;
};

/* The innermost loop comes first, and copies runs of `run` bytes. At least three are set. */
struct nest {
    int depth;
    int64_t run;
    bool source_is_far;
    struct loop loops[KILN_MAX_DIMS];
};

static inline int64_t stride_on(const struct loop *loop, bool in_source)
{
    return in_source ? loop->from : loop->to;
}

/* GCC drops the calls of a function that only prefetches, unless it is inlined first. */
INLINED void prefetch(const char *first, int64_t bytes)
{
    for (int64_t at = -(int64_t)((uintptr_t)first % CACHE_LINE); at < bytes; at += CACHE_LINE)
        __builtin_prefetch(first + at, 0, 2);
}

/* copy.c */
void copy_plane(char *to, const char *from, const struct loop *inner, const struct loop *outer,
                int64_t run);

/* transpose.c. If the two sides are dense along different loops, the first reorders the loops so
 * that the second can run the innermost three, and returns true. */
bool transpose_arrange(struct nest *nest);
void transpose_tiles(const struct nest *nest, char *to, const char *from);

#endif
