#include "brick/plan.h"

#include "brick/survey.h"

#define CELL_ALIGNMENT 16

/* A box has cells in a slice. */
struct touch {
    struct slice slice;
    uint32_t box;
};

struct planner {
    struct plan *plan;
    const struct plan_request *request;
    struct survey survey;
    const struct transfer_field *field;
    struct range piece;  /* only `field` and `piece` are set */
    int64_t first_block; /* of the piece */
    struct stream stream;
    struct holders *holders;
    int64_t from, to; /* this rank's run */
    struct run run;   /* the last that was looked up */
    VECTOR(struct touch) touches;
    index_vector in_run;
};

struct stream plan_stream(const struct transfer_field *field, uint32_t piece)
{
    struct box box = field->pieces ? rank_map_box(field->pieces, piece)
                                   : box_whole(field->info->ndim, field->info->shape);
    return stream_of(field->info, &box);
}

static bool clip(const struct planner *planner, uint32_t box, struct box *clipped)
{
    struct box whole = rank_map_box(planner->field->boxes, box);
    return box_intersect(planner->stream.ndim, &whole, &planner->stream.piece, clipped);
}

static kiln_status find_touches(struct planner *planner, uint32_t box, int64_t from, int64_t to)
{
    struct box clipped;
    if (from == to || !clip(planner, box, &clipped))
        return KILN_OK;
    while ((from = stream_next(&planner->stream, &clipped, from)) < to) {
        if (from < planner->run.start || from >= planner->run.end)
            planner->run = ownership_run_at(&planner->holders->ownership, from);
        struct touch touch = {run_slice_at(&planner->run, from), box};
        TRY(PUSH(planner->touches, touch));
        from = touch.slice.offset + touch.slice.bytes;
    }
    return KILN_OK;
}

static int compare_touches(const void *left, const void *right)
{
    const struct touch *a = left, *b = right;
    if (a->slice.round != b->slice.round)
        return ORDER_OF(a->slice.round, b->slice.round);
    if (a->slice.rank != b->slice.rank)
        return ORDER_OF(a->slice.rank, b->slice.rank);
    return ORDER_OF(a->box, b->box);
}

static struct range range_of(const struct planner *planner, const struct slice *slice)
{
    struct range range = planner->piece;
    range.offset = slice->offset;
    range.bytes = slice->bytes;
    range.first_part = (uint32_t)planner->plan->parts.count;
    return range;
}

/* Both ends call this with the same boxes in the same order, so they split messages alike. */
static kiln_status add_to_message(struct planner *planner, message_vector *messages, int peer,
                                  const struct touch *touch, const struct cut *cut)
{
    struct plan *plan = planner->plan;
    struct message message = {
        .range = range_of(planner, &touch->slice),
        .peer = peer,
        .span = (uint32_t)plan->spans.count,
    };
    struct box box = rank_map_box(planner->field->boxes, touch->box);
    int64_t bytes = cut_bytes_in(cut, planner->stream.ndim, &box);
    struct message *last = messages->count ? &messages->items[messages->count - 1] : NULL;
    if (!last || last->peer != peer || last->range.field != message.range.field ||
        last->range.piece != message.range.piece || last->range.offset != message.range.offset ||
        last->bytes + bytes > planner->request->span_bytes) {
        TRY(PUSH(*messages, message));
        last = &messages->items[messages->count - 1];
    }
    last->bytes += bytes;
    last->range.part_count++;
    return PUSH(plan->parts, touch->box);
}

static uint64_t wanted_blocks(const struct planner *planner, const struct touch *touch)
{
    struct box clipped;
    clip(planner, touch->box, &clipped);
    uint64_t wanted = 0;
    int64_t size = planner->request->block_size, start = touch->slice.offset;
    for (int64_t at = start;
         (at = stream_next(&planner->stream, &clipped, at)) < start + touch->slice.bytes;) {
        wanted |= UINT64_C(1) << (at - start) / size;
        at = round_up(at + 1, size);
    }
    return wanted;
}

/* Spans in shards share a batch, so that many small pieces make one large transfer. */
static kiln_status add_span(struct planner *planner, struct span span, uint64_t wanted)
{
    struct plan *plan = planner->plan;
    struct batch *batch = plan->batches.count ? &plan->batches.items[plan->batches.count - 1] : 0;
    if (!batch || !planner->field->pieces ||
        round_up(batch->bytes, CELL_ALIGNMENT) + span.range.bytes > planner->request->span_bytes) {
        struct batch fresh = {.first_span = plan->spans.count, .first_block = plan->blocks.count};
        TRY(PUSH(plan->batches, fresh));
        batch = &plan->batches.items[plan->batches.count - 1];
    }
    span.batch = (uint32_t)plan->batches.count - 1;
    span.at = (uint32_t)round_up(batch->bytes, CELL_ALIGNMENT);

    int64_t size = planner->request->block_size;
    for (; wanted; wanted &= wanted - 1) {
        int64_t within = __builtin_ctzll(wanted) * size;
        struct block block = {
            .number = planner->first_block + (span.range.offset + within) / size,
            .span = (uint32_t)plan->spans.count,
            .at = span.at + (uint32_t)within,
            .bytes = (uint32_t)MIN(size, span.range.bytes - within),
        };
        /* Where the block lies in a plain array. Shards replace this. */
        block.entry.file = (uint32_t)planner->field->file;
        block.entry.offset = planner->field->data_offset + span.range.offset + within;
        block.entry.length = block.bytes;
        TRY(PUSH(plan->blocks, block));
    }
    TRY(PUSH(plan->spans, span));
    batch->bytes = span.at + span.range.bytes;
    batch->span_end = plan->spans.count;
    batch->block_end = plan->blocks.count;
    batch->message_end = plan->as_owner.count;
    return KILN_OK;
}

/* `touches` are all those of one slice that this rank owns. */
static kiln_status plan_span(struct planner *planner, const struct touch *touches, size_t count)
{
    struct cut cut;
    cut.count = 0;
    struct span span = {.range = range_of(planner, &touches->slice), .stats = NO_STATS};
    int64_t blocks = divide_up(touches->slice.bytes, planner->request->block_size);
    uint64_t wanted = 0, all = UINT64_MAX >> (MAX_SPAN_BLOCKS - blocks);
    for (const struct touch *touch = touches; touch < touches + count; touch++) {
        int holder = planner->field->boxes->ranks[touch->box];
        if (wanted != all)
            wanted |= wanted_blocks(planner, touch);
        if (holder != planner->request->rank) {
            if (cut.count == 0)
                stream_cut(&planner->stream, touch->slice.offset, touch->slice.bytes, &cut);
            TRY(add_to_message(planner, &planner->plan->as_owner, holder, touch, &cut));
            continue;
        }
        if (span.range.part_count++ == 0)
            span.range.first_part = (uint32_t)planner->plan->parts.count;
        TRY(PUSH(planner->plan->parts, touch->box));
    }
    return add_span(planner, span, wanted);
}

/* A piece may meet every box, so only those that meet the run are taken. */
static kiln_status find_boxes(struct planner *planner, int64_t from, int64_t to)
{
    struct cut run;
    stream_cut(&planner->stream, from, to - from, &run);
    planner->in_run.count = 0;
    for (int i = 0; i < run.count; i++)
        TRY(rank_map_search(planner->field->boxes, &run.fragments[i].box, &planner->in_run));
    indices_settle(&planner->in_run);
    return KILN_OK;
}

static kiln_status plan_as_owner(struct planner *planner)
{
    int64_t from = planner->from, to = planner->to;
    if (from == to)
        return KILN_OK;
    const index_vector *boxes = &planner->holders->meeting;
    if (!planner->field->pieces || to - from < planner->stream.bytes) {
        TRY(find_boxes(planner, from, to));
        boxes = &planner->in_run;
    }
    planner->touches.count = 0;
    for (size_t i = 0; i < boxes->count; i++)
        TRY(find_touches(planner, boxes->items[i], from, to));
    SORT(planner->touches, compare_touches);

    const struct touch *touches = planner->touches.items;
    for (size_t first = 0, end = 0; first < planner->touches.count; first = end) {
        while (end < planner->touches.count &&
               touches[end].slice.round == touches[first].slice.round)
            end++;
        TRY(plan_span(planner, touches + first, end - first));
    }
    return KILN_OK;
}

static kiln_status plan_as_holder(struct planner *planner)
{
    planner->touches.count = 0;
    for (size_t i = 0; i < planner->holders->own.count; i++) {
        uint32_t box = planner->holders->own.items[i];
        TRY(find_touches(planner, box, 0, planner->from));
        TRY(find_touches(planner, box, planner->to, planner->stream.bytes));
    }
    SORT(planner->touches, compare_touches);

    struct cut cut;
    for (size_t i = 0; i < planner->touches.count; i++) {
        const struct touch *touch = &planner->touches.items[i];
        if (i == 0 || touch[-1].slice.offset != touch->slice.offset)
            stream_cut(&planner->stream, touch->slice.offset, touch->slice.bytes, &cut);
        TRY(add_to_message(planner, &planner->plan->as_holder, touch->slice.rank, touch, &cut));
    }
    return KILN_OK;
}

static kiln_status plan_piece(struct planner *planner, struct wanted_piece piece)
{
    const struct plan_request *request = planner->request;
    const struct transfer_field *field = planner->field;
    planner->piece.piece = piece.number;
    planner->first_block = field->first_block + piece.blocks_before;
    planner->stream = plan_stream(field, piece.number);
    TRY(survey_holders(&planner->survey, field, piece.number, &planner->stream, &planner->holders));
    struct ownership *ownership = &planner->holders->ownership;
    int64_t unit = MAX(request->block_size, field->pieces ? 0 : request->stripe);
    ownership_scale(ownership, &planner->stream, unit, request->span_bytes,
                    planner->piece.field + piece.number);
    planner->run = (struct run){0};
    planner->from = ownership_run_start(ownership, ownership->mine);
    planner->to = ownership_run_start(ownership, ownership->mine + 1);
    TRY(plan_as_holder(planner));
    return plan_as_owner(planner);
}

static kiln_status plan_field(struct planner *planner, uint32_t number)
{
    planner->field = &planner->request->fields[number];
    planner->piece.field = number;
    TRY(survey_pieces(&planner->survey, planner->field));
    for (size_t i = 0; i < planner->survey.pieces.count; i++)
        TRY(plan_piece(planner, planner->survey.pieces.items[i]));
    return KILN_OK;
}

kiln_status plan_build(struct plan *plan, const struct plan_request *request)
{
    *plan = (struct plan){0};
    struct planner planner = {.plan = plan, .request = request, .survey.request = request};
    kiln_status status = KILN_OK;
    for (uint32_t i = 0; status >= 0 && i < request->field_count; i++)
        status = plan_field(&planner, i);
    survey_free(&planner.survey);
    free(planner.touches.items);
    free(planner.in_run.items);
    return status;
}

void plan_free(struct plan *plan)
{
    for (size_t i = 0; i < plan->spans.count; i++)
        free(plan->spans.items[i].damage);
    free(plan->spans.items);
    free(plan->blocks.items);
    free(plan->batches.items);
    free(plan->as_owner.items);
    free(plan->as_holder.items);
    free(plan->parts.items);
    *plan = (struct plan){0};
}
