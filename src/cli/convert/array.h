/* What every converter reads and writes: arrays whose cells stay in their files until a part of
 * them is asked for. */
#ifndef KILN_CONVERT_ARRAY_H
#define KILN_CONVERT_ARRAY_H

#include "cli/common/element.h"
#include "cli/common/feed.h"
#include "cli/convert/value.h"

typedef struct array array;

/* Fills `cells` with a box, dense in the array's order. Reports its own failure. */
typedef bool (*array_read_fn)(const array *self, const int64_t *start, const int64_t *count,
                              void *cells);

struct array {
    const char *name;
    kiln_dtype dtype;
    size_t element_size;
    const char *record_type; /* or NULL */
    kiln_order order;
    int ndim; /* 0: one element */
    int64_t shape[KILN_MAX_DIMS];
    double origin[KILN_MAX_DIMS];
    double spacing[KILN_MAX_DIMS]; /* zero means 1 */
    int64_t chunk[KILN_MAX_DIMS];  /* reads are cheapest in multiples of this; zero: any */
    bool is_list;
    value *attributes;
    const char *unusable; /* NULL, or why Kiln cannot hold it */

    array *axes[KILN_MAX_DIMS]; /* the one-dimensional array that labels each axis, or NULL */
    bool is_axis;
    bool labels_a_field;

    array_read_fn read; /* NULL for an axis that has a name and a length but no coordinates */
    void *context;
    const kiln_field_info *field; /* if its cells are in a checkpoint */
    cli_feed *feed;               /* if its slabs are being read ahead */

    const array *whole; /* if this is a selection: of what, and which */
    cli_box box;

    array *next; /* in its collection */
};

/* A C-ordered array of one element, for the caller to fill in. */
array *array_new(const char *name, kiln_dtype dtype, size_t element_size);

/* The axis that comes at `position` when axes are listed from the slowest to the fastest, as
 * HDF5, netCDF and XDMF list them. It also maps an axis back to its position. */
int array_axis(const array *self, int position);

const char *array_order_name(const array *self);
int64_t array_cells(const array *self);
int64_t array_count_cells(const array *self, const int64_t *count); /* in a box of it */
double array_spacing(const array *self, int axis);
double array_coordinate(const array *self, int axis, int64_t index);

/* "x" for the fastest axis, then "y" and "z". With more axes, "axis0" and so on. */
const char *array_axis_name(const array *self, int axis);
/* The name that an axis of a selection has in the whole array. */
const char *array_kept_axis_name(const array *self, int axis);

/* The same bytes as an array of the other order, so with the axes reversed. */
void array_reverse(array *self);

/* Refuses a shape whose bytes cannot be counted in 63 bits. */
bool array_check_size(const array *self, const char *path);

cli_box array_all(const array *self);
/* An axis that the box picks by an index, not by a range, is dropped. */
array *array_select(const array *whole, const cli_box *box);
/* A selection in the notation of --box, such as "0:64,:,10". */
const char *array_box_text(const array *self);

/* The array as the library sees it, with one box. */
kiln_field array_as_field(const array *self, const int64_t *start, const int64_t *count,
                          void *cells);

/* Element `index` of cells of any dtype but a record. Complex numbers give their magnitude. */
double cell_number(const void *cells, kiln_dtype dtype, int64_t index);

#endif
