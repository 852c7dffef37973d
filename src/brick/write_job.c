#include <stdatomic.h>

#include "base/hash.h"
#include "brick/pipeline.h"

static bool is_in_shard(const struct transfer *transfer, const struct batch *batch)
{
    return field_of_span(transfer, batch->first_span)->pieces != NULL;
}

void write_announce(struct transfer *transfer)
{
    const struct transfer_request *request = &transfer->request;
    struct batch *batches = transfer->plan.batches.items;
    size_t count = transfer->plan.batches.count;
    int64_t end = 0;
    if (request->shard_end && !transfer->encodes) { /* one extent, so it can be preallocated */
        for (size_t i = 0; i < count; i++)
            end += (int64_t)batch_room(&batches[i]);
        end = atomic_fetch_add(request->shard_end, end);
    }
    for (size_t i = 0; i < count; i++) {
        struct batch *batch = &batches[i];
        if (!is_in_shard(transfer, batch)) {
            const struct block_entry *first =
                &transfer->plan.blocks.items[batch->first_block].entry;
            batch->file_offset = first->offset;
            file_set_announce(transfer->files, first->file, first->offset, batch->bytes);
            continue;
        }
        batch->file_offset = transfer->encodes ? UNPLACED : end;
        file_set_announce(transfer->files, request->shard, batch->file_offset,
                          (int64_t)batch_room(batch));
        end += (int64_t)batch_room(batch);
    }
}

static void account(struct transfer *transfer, struct block *block, const char *data)
{
    struct span *span = &transfer->plan.spans.items[block->span];
    stats_add(&span->stats, field_of_span(transfer, block->span)->info->dtype, data, block->bytes);
    block->entry.hash = XXH3_64bits(data, block->bytes);
}

/* Lays the blocks out in `out`, which for blocks that are not encoded is where they already are.
 * Their entries get offsets from its start. */
static kiln_status lay_out(struct transfer *transfer, const struct batch *batch,
                           struct coder *coder, char *out, size_t *length)
{
    for (size_t i = batch->first_block; i < batch->block_end; i++) {
        struct block *block = &transfer->plan.blocks.items[i];
        const kiln_field_info *info = field_of_span(transfer, block->span)->info;
        char *data = batch->data + block->at;
        if (!transfer->encodes) {
            memset(out + *length, 0, block->at - *length);
            *length = block->at;
        } else if (info->lossy || transfer->request.options->compress) {
            TRY(coder_encode(coder, info, data, block->bytes, out + *length, &block->entry));
        } else {
            memcpy(out + *length, data, block->bytes);
        }
        account(transfer, block, data);
        block->entry.offset = (int64_t)*length;
        *length += block->entry.length;
    }
    size_t padded = (size_t)round_up((int64_t)*length, IO_ALIGNMENT);
    memset(out + *length, 0, padded - *length);
    *length = padded;
    return KILN_OK;
}

static kiln_status write_to_shard(struct transfer *transfer, const struct batch *batch,
                                  struct workbench *bench)
{
    const struct transfer_request *request = &transfer->request;
    if (transfer->encodes)
        TRY(arena_reserve(&bench->scratch, (size_t)transfer->sizes.span));
    char *out = transfer->encodes ? bench->scratch.base : batch->data;
    size_t length = 0;
    TRY(lay_out(transfer, batch, &bench->coder, out, &length));
    int64_t offset = transfer->encodes ? atomic_fetch_add(request->shard_end, (int64_t)length)
                                       : batch->file_offset;
    for (size_t i = batch->first_block; i < batch->block_end; i++) {
        transfer->plan.blocks.items[i].entry.file = (uint32_t)request->shard;
        transfer->plan.blocks.items[i].entry.offset += offset;
    }
    return file_set_write(transfer->files, request->shard, out, length, offset);
}

static kiln_status write_to_array(struct transfer *transfer, const struct batch *batch)
{
    struct block *blocks = transfer->plan.blocks.items;
    for (size_t i = batch->first_block; transfer->request.index && i < batch->block_end; i++)
        account(transfer, &blocks[i], batch->data + blocks[i].at);
    return file_set_write(transfer->files, blocks[batch->first_block].entry.file, batch->data,
                          (size_t)batch->bytes, batch->file_offset);
}

kiln_status write_job(void *context, size_t job, int worker)
{
    struct transfer *transfer = context;
    const struct batch *batch = &transfer->plan.batches.items[job];
    TRY(is_in_shard(transfer, batch) ? write_to_shard(transfer, batch, &transfer->benches[worker])
                                     : write_to_array(transfer, batch));
    /* The call that publishes a background save should find its data synced. */
    bool is_last = ++transfer->written == transfer->plan.batches.count;
    return is_last && transfer->request.background_bytes > 0 ? unsynced_sync(&transfer->unsynced)
                                                             : KILN_OK;
}
