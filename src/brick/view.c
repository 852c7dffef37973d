#include "brick/view.h"

#include <inttypes.h>
#include <math.h>

#include "base/dtype.h"
#include "base/hash.h"

kiln_status field_describe(const kiln_field *field, kiln_field_info *info)
{
    TRY(CHECK_RESERVED(field));
    if (field->problem)
        return FAIL(KILN_ERR_INVALID, "%.1000s", field->problem);
    bool is_record = field->dtype == KILN_RECORD;
    *info = (kiln_field_info){
        .name = field->name,
        .dtype = field->dtype,
        .order = field->ndim == 1 && !field->order ? KILN_ORDER_C : field->order,
        .ndim = field->ndim,
        .element_size = is_record ? field->record_size : kiln_dtype_size(field->dtype),
        .record_type = is_record ? field->record_type : NULL,
        .minimum = NAN,
        .maximum = NAN,
        .lossy = field->lossy,
        .error_bound = field->error_bound,
        .big_endian = HOST_IS_BIG_ENDIAN,
    };
    for (int d = 0; d < MIN(field->ndim, KILN_MAX_DIMS); d++) {
        info->shape[d] = field->shape[d];
        info->origin[d] = field->origin[d];
        info->spacing[d] = field->spacing[d] == 0 ? 1 : field->spacing[d];
    }
    TRY(field_info_check(info));
    if (field->record_size && field->record_size != info->element_size)
        return FAIL(KILN_ERR_INVALID, "record_size is %zu, but the dtype is %s, not KILN_RECORD",
                    field->record_size, kiln_dtype_name(field->dtype));
    for (int d = field->ndim; d < KILN_MAX_DIMS; d++)
        if (field->shape[d] > 1)
            return FAIL(KILN_ERR_INVALID, "the shape has more extents than ndim, which is %d",
                        field->ndim);
    return KILN_OK;
}

static kiln_status find_strides(const kiln_box *given, const kiln_field_info *info,
                                struct view *view)
{
    size_t used = (size_t)info->ndim * sizeof(int64_t);
    bool has_strides = !memory_is_zero(given->strides, used);
    bool has_alloc = !memory_is_zero(given->alloc, used);
    const int64_t *alloc = has_alloc ? given->alloc : given->count;
    int64_t bytes = (int64_t)info->element_size;
    for (int d = 0; d < info->ndim; d++) {
        int64_t room = has_alloc || !has_strides ? alloc[d] : MAX_EXACT;
        if (given->inset[d] < 0 || room < given->count[d] ||
            given->inset[d] > room - given->count[d])
            return FAIL(
                KILN_ERR_INVALID, "a box of count %s at inset %s does not fit its allocation of %s",
                phrase_tuple(info->ndim, given->count).text,
                phrase_tuple(info->ndim, given->inset).text, phrase_tuple(info->ndim, alloc).text);
        if (!has_strides && !size_multiply(&bytes, alloc[d]))
            return FAIL(KILN_ERR_INVALID, "the size of the allocation %s overflows",
                        phrase_tuple(info->ndim, alloc).text);
    }
    if (has_strides)
        memcpy(view->strides, given->strides, used);
    else
        order_strides(info->order, info->ndim, alloc, (int64_t)info->element_size, view->strides);
    return KILN_OK;
}

static kiln_status find_first_cell(const kiln_box *given, int ndim, struct view *view)
{
    int64_t offset = 0;
    for (int d = 0; d < ndim; d++) {
        int64_t reach = given->inset[d] + given->count[d];
        if (view->strides[d] < -MAX_EXACT || !size_multiply(&reach, llabs(view->strides[d])))
            return FAIL(KILN_ERR_INVALID, "the strides %s overflow",
                        phrase_tuple(ndim, view->strides).text);
        offset += given->inset[d] * view->strides[d];
    }
    view->first = (char *)given->data + offset;
    return KILN_OK;
}

static kiln_status add_box(struct holding *holding, const kiln_box *given,
                           const kiln_field_info *info)
{
    TRY(CHECK_RESERVED(given));
    int ndim = info->ndim;
    struct view view = {.box = box_make(ndim, given->start, given->count)};
    bool is_empty = false, is_negative = false;
    for (int d = 0; d < ndim; d++) {
        is_empty |= given->count[d] == 0;
        is_negative |= given->count[d] < 0;
    }
    if (is_empty && !is_negative)
        return KILN_OK;
    TRY(box_check_bounds(ndim, &view.box, info->shape));
    for (int d = 0; d < ndim; d++) {
        if (given->shared[d] < 0 || given->shared[d] > given->count[d])
            return FAIL(KILN_ERR_INVALID, "a box of count %s cannot share %s planes",
                        phrase_tuple(ndim, given->count).text,
                        phrase_tuple(ndim, given->shared).text);
        view.shared[d] = box_end(&view.box, d) < info->shape[d] ? given->shared[d] : 0;
    }
    if (!given->data == !holding->source)
        return FAIL(KILN_ERR_INVALID, "the box %s %s", box_phrase(ndim, &view.box).text,
                    given->data ? "has both data and a source" : "has NULL data");
    if (given->data) {
        TRY(find_strides(given, info, &view));
        TRY(find_first_cell(given, ndim, &view));
    }
    return PUSH(holding->views, view);
}

kiln_status holding_from_field(struct holding *holding, const kiln_field *field,
                               const kiln_field_info *info)
{
    holding->source = field->source;
    holding->source_context = field->source_context;
    if (field->boxes || field->box_count) {
        if (!field->boxes || field->data || !memory_is_zero(field->count, sizeof field->count))
            return FAIL(KILN_ERR_INVALID, "give either data and count, or boxes and box_count");
        for (size_t i = 0; i < field->box_count; i++)
            TRY(ERROR_IN(add_box(holding, &field->boxes[i], info), "box %zu", i));
        return KILN_OK;
    }
    kiln_box box = {.data = field->data};
    memcpy(box.start, field->start, sizeof box.start);
    memcpy(box.count, field->count, sizeof box.count);
    memcpy(box.alloc, field->alloc, sizeof box.alloc);
    memcpy(box.inset, field->inset, sizeof box.inset);
    memcpy(box.strides, field->strides, sizeof box.strides);
    memcpy(box.shared, field->shared, sizeof box.shared);
    return add_box(holding, &box, info);
}

static kiln_status check_destination(const struct view *view, const kiln_field_info *info)
{
    if (!view->first)
        return FAIL(KILN_ERR_INVALID, "a field with a source has no memory to read into");
    for (int d = 0; d < info->ndim; d++)
        if (view->box.count[d] > 1 && llabs(view->strides[d]) < (int64_t)info->element_size)
            return FAIL(
                KILN_ERR_INVALID,
                "with the byte strides %s, elements of %zu bytes would overwrite each other",
                phrase_tuple(info->ndim, view->strides).text, info->element_size);
    return KILN_OK;
}

kiln_status holding_for_transfer(struct holding *copy, const struct holding *holding,
                                 const kiln_field_info *info, bool writing)
{
    *copy = (struct holding){.source = holding->source, .source_context = holding->source_context};
    for (size_t i = 0; i < holding->views.count; i++) {
        struct view view = holding->views.items[i];
        if (!writing)
            TRY(check_destination(&view, info));
        for (int d = 0; writing && d < info->ndim; d++)
            view.box.count[d] -= view.shared[d];
        if (box_cells(info->ndim, &view.box) > 0)
            TRY(PUSH(copy->views, view));
    }
    return KILN_OK;
}

void holding_free(struct holding *holding)
{
    free(holding->views.items);
    *holding = (struct holding){0};
}

kiln_status field_check_match(const kiln_field_info *wanted, const kiln_field_info *stored)
{
    if (wanted->dtype != stored->dtype || wanted->element_size != stored->element_size)
        return FAIL(KILN_ERR_MISMATCH, "expected the dtype %s, found %s",
                    dtype_phrase(wanted->dtype, wanted->element_size).text,
                    dtype_phrase(stored->dtype, stored->element_size).text);
    if (wanted->record_type && stored->record_type &&
        strcmp(wanted->record_type, stored->record_type) != 0)
        return FAIL(KILN_ERR_MISMATCH, "expected records of type %.1000s, found %.1000s",
                    wanted->record_type, stored->record_type);
    if (wanted->ndim != stored->ndim ||
        memcmp(wanted->shape, stored->shape, sizeof wanted->shape) != 0)
        return FAIL(KILN_ERR_MISMATCH, "expected the shape %s, found %s",
                    phrase_tuple(wanted->ndim, wanted->shape).text,
                    phrase_tuple(stored->ndim, stored->shape).text);
    return KILN_OK;
}

void field_print(FILE *stream, const kiln_field_info *info)
{
    fprintf(stream, "%s '%s' as %s with shape %s in %s order", info->is_list ? "list" : "field",
            info->name ? info->name : "", dtype_phrase(info->dtype, info->element_size).text,
            phrase_tuple(info->ndim, info->shape).text, info->order == KILN_ORDER_F ? "F" : "C");
    for (int d = 0; d < info->ndim; d++)
        if (info->origin[d] != 0 || info->spacing[d] != 1)
            fprintf(stream, ", origin %.17g and spacing %.17g in dimension %d", info->origin[d],
                    info->spacing[d], d);
    if (info->record_type)
        fprintf(stream, ", record type #%016" PRIx64,
                (uint64_t)XXH3_64bits(info->record_type, strlen(info->record_type)));
    if (info->lossy)
        fprintf(stream, ", lossy with error bound %.17g", info->error_bound);
}
