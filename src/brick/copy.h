/* The one routine that touches the program's memory. */
#ifndef KILN_BRICK_COPY_H
#define KILN_BRICK_COPY_H

#include <kiln.h>

struct strided {
    char *first;
    int64_t strides[KILN_MAX_DIMS];
    bool is_far;  /* the program's memory, which unlike a buffer is not in the cache */
    bool is_cold; /* as a destination: too large for the cache, so stores go past it */
};

/* Copies `width` bytes of each of `count` cells, none of which is zero. */
void copy_cells(int ndim, const int64_t *count, int64_t width, const struct strided *to,
                const struct strided *from);

#endif
