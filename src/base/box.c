#include "base/box.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/error.h"

struct box box_whole(int ndim, const int64_t *shape)
{
    return box_make(ndim, (const int64_t[KILN_MAX_DIMS]){0}, shape);
}

kiln_status box_check_bounds(int ndim, const struct box *box, const int64_t *shape)
{
    for (int d = 0; d < ndim; d++)
        if (box->start[d] < 0 || box->count[d] < 0 || box->start[d] > shape[d] - box->count[d])
            return FAIL(KILN_ERR_INVALID,
                        "the box with start %s and count %s is out of bounds of the shape %s in "
                        "dimension %d",
                        phrase_tuple(ndim, box->start).text, phrase_tuple(ndim, box->count).text,
                        phrase_tuple(ndim, shape).text, d);
    return KILN_OK;
}

struct phrase box_phrase(int ndim, const struct box *box)
{
    struct phrase phrase = {"["};
    char *end = phrase.text + 1;
    for (int d = 0; d < ndim; d++)
        end +=
            sprintf(end, "%s%" PRId64 ":%" PRId64, d ? ", " : "", box->start[d], box_end(box, d));
    sprintf(end, "]");
    return phrase;
}

void order_strides(kiln_order order, int ndim, const int64_t *extents, int64_t element_size,
                   int64_t *strides)
{
    for (int level = ndim - 1; level >= 0; level--) {
        int d = order_axis(order, ndim, level);
        strides[d] = element_size;
        element_size *= extents[d];
    }
}
