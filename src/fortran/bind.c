/* Binding Fortran's fields, lists and values. */
#include "fortran/descriptor.h"

#include <stdlib.h>

static void report(int *status, kiln_status result)
{
    if (status)
        *status = result;
}

static kiln_status refuse(kiln_store *store, const char *name, const char *problem)
{
    return kiln_bind(store, &(kiln_field){.name = name, .problem = problem});
}

/* Compilers differ on the bits of .true., and agree that .false. has none. */
static bool is_on(descriptor logical)
{
    for (size_t i = 0; logical && i < logical->elem_len; i++)
        if (((const char *)logical->base_addr)[i])
            return true;
    return false;
}

static bool read_reals(descriptor list, int count, double *numbers)
{
    if (list && list->dim[0].extent != count)
        return false;
    for (int i = 0; list && i < count; i++)
        numbers[i] = *(const double *)element_at(list, i);
    return true;
}

static void bind_boxes(kiln_store **store, descriptor name, descriptor parts, descriptor shape,
                       descriptor origin, descriptor spacing, descriptor optional, const int *lossy,
                       const double *error_bound, descriptor allow_lossy, int *status)
{
    int count = parts->rank ? (int)parts->dim[0].extent : 1;
    if (parts->rank > 1 || count < 1) {
        report(status, refuse(*store, C_STRING(name),
                              "give a list of at least one box; a box may be of an empty array"));
        return;
    }
    kiln_field field = kiln_fortran_field(parts->base_addr, shape);
    kiln_box *boxes = calloc((size_t)count, sizeof *boxes);
    require(boxes != NULL, &field.problem, "out of memory for the list of boxes");
    for (int i = 0; boxes && i < count; i++) {
        kiln_field next = kiln_fortran_field(element_at(parts, i), shape);
        require(!next.problem, &field.problem, next.problem);
        require(next.dtype == field.dtype && next.record_size == field.record_size &&
                    next.ndim == field.ndim,
                &field.problem, "the boxes differ in type or in their number of dimensions");
        boxes[i] = *next.boxes;
    }
    field.boxes = boxes;
    field.box_count = (size_t)count;
    field.name = C_STRING(name);
    require(read_reals(origin, field.ndim, field.origin) &&
                read_reals(spacing, field.ndim, field.spacing),
            &field.problem, "origin and spacing must hold one number for each dimension");
    field.optional = is_on(optional);
    field.lossy = lossy ? (kiln_lossy)*lossy : KILN_LOSSY_NONE;
    field.error_bound = error_bound ? *error_bound : 0;
    field.allow_lossy = is_on(allow_lossy);
    report(status, kiln_bind(*store, &field));
    free(boxes);
}
EXPORT_AS(bind_boxes, bind_boxes);

static void bind_record_list(kiln_store **store, descriptor name, const part *cells,
                             descriptor count, const int *share, descriptor range_start,
                             descriptor range_count, descriptor optional, int *status)
{
    const kiln_box *memory = &cells->box;
    const char *problem = cells->problem;
    int last = cells->ndim == 2;
    int64_t first = 1;
    kiln_list list = {.name = C_STRING(name),
                      .data = memory->data,
                      .dtype = cells->dtype,
                      .count = count->base_addr,
                      .capacity = memory->count[last],
                      .share = range_start || range_count ? KILN_SHARE_RANGE : 0,
                      .components = last ? memory->count[0] : 1,
                      .stride = memory->strides[last],
                      .component_stride = last ? memory->strides[0] : 0,
                      .record_size = cells->dtype == KILN_RECORD ? cells->element_size : 0,
                      .optional = is_on(optional)};

    require(cells->ndim == last + 1 && list.components > 0, &problem,
            "a list is an array of (records), or of (components, records)");
    require(kiln_fortran_integers(range_start, 1, &first) && first >= 1 &&
                kiln_fortran_integers(range_count, 1, &list.range_count),
            &problem, "range_start and range_count must be integers, and records count from 1");
    if (share)
        list.share = (kiln_share)*share;
    list.range_start = problem ? 0 : first - 1;
    report(status, problem ? refuse(*store, list.name, problem) : kiln_bind_list(*store, &list));
}
EXPORT_AS(bind_record_list, bind_record_list);

static void bind_memory(kiln_store **store, descriptor name, void *data, int dtype, size_t count,
                        bool optional, int *status)
{
    report(status, (optional ? kiln_bind_optional_value : kiln_bind_value)(
                       *store, C_STRING(name), data, (kiln_dtype)dtype, count));
}
EXPORT_AS(bind_memory, bind_memory);

static void bind_value(kiln_store **store, descriptor name, const part *cells, descriptor optional,
                       int *status)
{
    const char *problem = cells->problem;
    int64_t count = 1;
    for (int d = 0; d < cells->ndim; d++) {
        require(cells->box.count[d] < 2 ||
                    cells->box.strides[d] == count * (int64_t)cells->element_size,
                &problem, "the elements of a value must be contiguous");
        count *= cells->box.count[d];
    }
    if (problem)
        report(status, refuse(*store, C_STRING(name), problem));
    else
        bind_memory(store, name, cells->box.data, cells->dtype, (size_t)count, is_on(optional),
                    status);
}
EXPORT_AS(bind_value, bind_value);

static void unbind(kiln_store **store, descriptor name, int *status)
{
    report(status, kiln_unbind(*store, C_STRING(name)));
}
EXPORT_AS(unbind, unbind);
