/* Boxes of cells. Dimensions past `ndim` are zero, so equal boxes are equal bytes. */
#ifndef KILN_BASE_BOX_H
#define KILN_BASE_BOX_H

#include "base/number.h"
#include "base/text.h"

struct box {
    int64_t start[KILN_MAX_DIMS];
    int64_t count[KILN_MAX_DIMS];
};

struct box box_whole(int ndim, const int64_t *shape);
kiln_status box_check_bounds(int ndim, const struct box *box, const int64_t *shape);
struct phrase box_phrase(int ndim, const struct box *box); /* "[0:4, 8:16]" */

/* The dimension at `level`, where level 0 varies slowest. */
static inline int order_axis(kiln_order order, int ndim, int level)
{
    return order == KILN_ORDER_F ? ndim - 1 - level : level;
}

void order_strides(kiln_order order, int ndim, const int64_t *extents, int64_t element_size,
                   int64_t *strides);

static inline struct box box_make(int ndim, const int64_t *start, const int64_t *count)
{
    struct box box = {0};
    for (int d = 0; d < KILN_MAX_DIMS; d++) { /* a fixed length unrolls, and calls no memcpy */
        box.start[d] = d < ndim ? start[d] : 0;
        box.count[d] = d < ndim ? count[d] : 0;
    }
    return box;
}

/* A packed box is its `ndim` starts and then its counts, for where there are many. */
static inline void box_pack(int ndim, const struct box *box, int64_t *packed)
{
    for (int d = 0; d < ndim; d++) {
        packed[d] = box->start[d];
        packed[ndim + d] = box->count[d];
    }
}

static inline int64_t box_end(const struct box *box, int d)
{
    return box->start[d] + box->count[d];
}

static inline int64_t box_cells(int ndim, const struct box *box)
{
    int64_t cells = 1;
    for (int d = 0; d < ndim; d++)
        cells *= box->count[d];
    return cells;
}

/* For boxes that are not empty. */
static inline bool box_meets_packed(int ndim, const struct box *box, const int64_t *packed)
{
    for (int d = 0; d < ndim; d++)
        if (packed[d] >= box_end(box, d) || box->start[d] >= packed[d] + packed[ndim + d])
            return false;
    return true;
}

/* False if the two have no cell in common. `common` is a third box. */
static inline bool box_intersect(int ndim, const struct box *a, const struct box *b,
                                 struct box *common)
{
    *common = *a; /* for the zeros past `ndim`: clearing it is several times slower */
    for (int d = 0; d < ndim; d++) {
        common->start[d] = MAX(a->start[d], b->start[d]);
        common->count[d] = MIN(box_end(a, d), box_end(b, d)) - common->start[d];
        if (common->count[d] <= 0)
            return false;
    }
    return true;
}

#endif
