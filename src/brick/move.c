#include "brick/copy.h"
#include "brick/pipeline.h"

/* These fill `side` in place: copying it just after would wait for all earlier stores. */
static void dense(struct strided *side, const struct stream *stream, const struct box *cells,
                  int64_t width, char *first)
{
    side->first = first;
    order_strides(stream->order, stream->ndim, cells->count, width, side->strides);
}

static char *in_span(const struct stream *stream, const struct range *range,
                     const struct fragment *cells, char *span)
{
    return span + (stream_offset(stream, cells->box.start) + cells->skip - range->offset);
}

static void in_view(struct strided *side, const struct view *view, int ndim,
                    const struct fragment *cells)
{
    int64_t offset = cells->skip;
    for (int d = 0; d < ndim; d++)
        offset += (cells->box.start[d] - view->box.start[d]) * view->strides[d];
    side->first = view->first + offset;
    memcpy(side->strides, view->strides, sizeof side->strides);
}

static kiln_status draw_from_source(struct transfer *transfer, const struct transfer_field *field,
                                    const struct stream *stream, const struct fragment *cells,
                                    const struct strided *to)
{
    struct strided from = {0};
    dense(&from, stream, &cells->box, stream->element_size, transfer->bounce);
    bool in_place = cells->width == stream->element_size;
    for (int d = 0; d < stream->ndim; d++)
        in_place &= cells->box.count[d] == 1 || from.strides[d] == to->strides[d];

    error_format("%s", "");
    kiln_status status = field->holding.source(field->holding.source_context, cells->box.start,
                                               cells->box.count, in_place ? to->first : from.first);
    if (status < 0)
        return FAIL(status, "the source of the cells %s failed%s%s",
                    box_phrase(stream->ndim, &cells->box).text, *kiln_last_error() ? ": " : "",
                    kiln_last_error());
    from.first += cells->skip;
    if (!in_place)
        copy_cells(stream->ndim, cells->box.count, cells->width, to, &from);
    return KILN_OK;
}

kiln_status move_range(struct transfer *transfer, const struct range *range, char *span, char *wire)
{
    if (range->part_count == 0 || workers_failed(transfer->workers))
        return KILN_OK;
    const struct transfer_field *field = &transfer->request.fields[range->field];
    struct stream stream = plan_stream(field, range->piece);
    struct cut cut;
    stream_cut(&stream, range->offset, range->bytes, &cut);
    size_t first_box = rank_map_first_of(field->boxes, transfer->request.team->rank);
    bool writing = transfer->request.writing, uses_views = !span || !wire;

    struct strided in_memory = {.is_far = true, .is_cold = transfer->fills_cold_memory};
    struct strided in_storage = {.is_cold = transfer->fills_cold_memory}, message = {0};
    memcpy(in_storage.strides, stream.strides, sizeof stream.strides);
    struct strided *held = uses_views ? &in_memory : &message;
    struct strided *stored = span ? &in_storage : &message;

    for (uint32_t part = 0; part < range->part_count; part++) {
        uint32_t box = transfer->plan.parts.items[range->first_part + part];
        struct box whole = rank_map_box(field->boxes, box);
        const struct view *view = uses_views ? &field->holding.views.items[box - first_box] : NULL;
        for (int i = 0; i < cut.count; i++) {
            struct fragment cells = cut.fragments[i];
            if (!box_intersect(stream.ndim, &cut.fragments[i].box, &whole, &cells.box))
                continue;
            if (span)
                in_storage.first = in_span(&stream, range, &cells, span);
            if (wire) {
                dense(&message, &stream, &cells.box, cells.width, wire);
                wire += box_cells(stream.ndim, &cells.box) * cells.width;
            }
            if (view && view->first)
                in_view(&in_memory, view, stream.ndim, &cells);
            if (!view || view->first)
                copy_cells(stream.ndim, cells.box.count, cells.width, writing ? stored : held,
                           writing ? held : stored);
            else if (writing)
                TRY(draw_from_source(transfer, field, &stream, &cells, stored));
        }
    }
    return KILN_OK;
}
