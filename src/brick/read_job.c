#include <inttypes.h>

#include "base/dtype.h"
#include "base/hash.h"
#include "brick/pipeline.h"

/* Blocks that one read fetches. */
struct run {
    const struct block *end;
    int64_t from, to; /* in the file */
    bool in_place;    /* straight into the batch's buffer */
};

static int compare_places(const void *left, const void *right)
{
    const struct block *a = left, *b = right;
    return a->entry.file != b->entry.file ? ORDER_OF(a->entry.file, b->entry.file)
                                          : ORDER_OF(a->entry.offset, b->entry.offset);
}

/* A read in place runs on to the end of a page, so it needs the blocks `in_order` of the buffer. */
static struct run find_run(const struct transfer *transfer, const struct block *first,
                           const struct block *limit, bool in_order)
{
    int64_t offset = first->entry.offset;
    struct run run = {
        .end = first + 1,
        .from = offset - offset % IO_ALIGNMENT,
        .to = offset + first->entry.length,
        .in_place = in_order && first->entry.codec == CODEC_RAW && offset % IO_ALIGNMENT == 0 &&
                    first->at % IO_ALIGNMENT == 0,
    };
    for (; run.end < limit; run.end++) {
        const struct block_entry *next = &run.end->entry;
        if (next->file != first->entry.file || next->offset < run.to ||
            next->offset - run.to >= IO_ALIGNMENT ||
            next->offset + next->length - offset > transfer->sizes.span)
            break;
        if (run.in_place &&
            (next->codec != CODEC_RAW || next->offset - offset != run.end->at - first->at))
            break;
        run.to = next->offset + next->length;
    }
    return run;
}

static kiln_status check_hash(const struct block *block, const char *data)
{
    uint64_t found = XXH3_64bits(data, block->bytes);
    if (found == block->entry.hash)
        return KILN_OK;
    return FAIL(KILN_ERR_DAMAGED, "expected the checksum %016" PRIx64 ", found %016" PRIx64,
                block->entry.hash, found);
}

static kiln_status unpack_block(const struct transfer *transfer, const struct block *block,
                                struct coder *coder, const char *stored, char *data)
{
    const kiln_field_info *info = field_of_span(transfer, block->span)->info;
    kiln_status status = KILN_OK;
    if (stored != data)
        status = coder_decode(coder, info, &block->entry, stored, data, block->bytes);
    if (transfer->request.index)
        THEN(status, check_hash(block, data));
    if (status >= 0 && info->big_endian != HOST_IS_BIG_ENDIAN)
        dtype_swap(info->dtype, data, block->bytes);
    if (status == KILN_ERR_DAMAGED)
        error_prefix("%s is altered in the %" PRIu32 " bytes from offset %" PRId64,
                     transfer->request.files[block->entry.file].name, block->entry.length,
                     block->entry.offset);
    return status;
}

/* Verifying notes the damage and goes on. */
static kiln_status settle(struct transfer *transfer, const struct block *block, kiln_status status)
{
    const char *name = field_of_span(transfer, block->span)->info->name;
    if (status != KILN_ERR_DAMAGED || !transfer->request.verify)
        return name ? ERROR_IN(status, "field '%s'", name) : status;
    struct span *span = &transfer->plan.spans.items[block->span];
    if (span->damage)
        return KILN_OK;
    span->damaged_file = block->entry.file;
    return DUPLICATE(span->damage, kiln_last_error());
}

kiln_status read_job(void *context, size_t job, int worker)
{
    struct transfer *transfer = context;
    struct workbench *bench = &transfer->benches[worker];
    const struct batch *batch = &transfer->plan.batches.items[job];
    struct block *blocks = transfer->plan.blocks.items, *limit = blocks + batch->block_end;
    /* Small pieces from several writers alternate in a batch, while each writer's lie together in
     * its shard. */
    bool in_order =
        sort_unless_ordered(blocks + batch->first_block, batch->block_end - batch->first_block,
                            sizeof *blocks, compare_places);

    for (const struct block *block = blocks + batch->first_block; block < limit;) {
        struct run run = find_run(transfer, block, limit, in_order);
        size_t bytes = (size_t)(run.to - run.from);
        if (!run.in_place)
            TRY(arena_reserve(&bench->scratch, (size_t)round_up((int64_t)bytes, IO_ALIGNMENT)));
        char *stored = run.in_place ? batch->data + block->at : bench->scratch.base;
        kiln_status read =
            file_set_read(transfer->files, block->entry.file, stored, bytes, run.from);
        for (; block < run.end; block++) {
            kiln_status status = read;
            THEN(status,
                 unpack_block(transfer, block, &bench->coder,
                              stored + (block->entry.offset - run.from), batch->data + block->at));
            TRY(settle(transfer, block, status));
        }
    }
    return KILN_OK;
}

void read_report(struct transfer *transfer, const struct batch *batch)
{
    const kiln_verify_hooks *hooks = transfer->request.verify;
    struct verdict *verdict = &transfer->verdict;
    for (size_t i = batch->first_span; i < batch->span_end; i++) {
        const struct span *span = &transfer->plan.spans.items[i];
        verdict->done_bytes += span->range.bytes;
        if (!span->damage || verdict->reported[span->damaged_file] == span->range.field + 1)
            continue;
        verdict->reported[span->damaged_file] = span->range.field + 1;
        if (hooks->damage)
            hooks->damage(hooks->context, transfer->request.files[span->damaged_file].name,
                          field_of_span(transfer, i)->info->name, span->damage);
    }
    if (hooks->progress)
        hooks->progress(hooks->context, verdict->done_bytes, verdict->total_bytes);
}
