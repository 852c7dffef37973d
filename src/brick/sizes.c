/* How large blocks and buffers are. Buffers that stay in the processor's cache are faster than
 * deeper ones, so a transfer that also needs lanes for messages takes smaller spans. */
#include "brick/pipeline.h"
#include "io/machine.h"

#define LEAST_BLOCK_SIZE (128 * KIB)
#define BLOCKS_BEFORE_GROWTH (256 * KIB)
#define LEAST_SPAN (512 * KIB)
#define LEAST_SPANS_PER_RANK 16 /* so that a small transfer's copying and I/O still overlap */
#define LEAST_RING_SPANS 4
#define MOST_COMPRESSORS 3
/* With fewer batches, a thread and its buffer cost more than they gain. */
#define BATCHES_PER_WORKER 4
#define LEAST_THREADED_BATCHES 3
#define DESCRIPTORS_PER_WORKER 16 /* it holds one, and the rest are the program's */

int64_t transfer_block_size(int64_t total_bytes)
{
    int64_t size = LEAST_BLOCK_SIZE;
    while (size < MAX_BLOCK_SIZE && total_bytes / size > BLOCKS_BEFORE_GROWTH)
        size *= 2;
    return size;
}

/* A guess from the first box: if it is one stretch of its piece, its holder will own it. */
static bool stays_local(const struct transfer_field *field)
{
    if (field->boxes->count == 0 || field->boxes == field->pieces ||
        field->boxes->ranks[0] == field->boxes->ranks[field->boxes->count - 1])
        return true;
    struct stream stream = plan_stream(field, 0);
    struct box first = rank_map_box(field->boxes, 0), common;
    return box_intersect(stream.ndim, &first, &stream.piece, &common) &&
           stream_end_of(&stream, &common) - stream_offset(&stream, common.start) ==
               piece_bytes(field->info, &common);
}

/* A quarter of the ring is not in flight, so that a worker finds its next batch ready. */
static int choose_workers(int64_t ring_spans)
{
    int64_t threads = MIN(ring_spans * 3 / 4, MAX_WORKERS);
    threads = MIN(threads, machine_descriptor_limit() / DESCRIPTORS_PER_WORKER);
    return (int)MAX(threads, 1);
}

struct sizes choose_sizes(const struct transfer_request *request)
{
    double total = 0, local = 0;
    for (size_t i = 0; i < request->field_count; i++) {
        double bytes = (double)request->fields[i].info->raw_bytes;
        total += bytes;
        local += stays_local(&request->fields[i]) ? bytes : 0;
    }
    bool exchanges = local < total / 2;
    int64_t buffer = request->options->buffer;
    int64_t most = MIN(buffer / (exchanges ? 16 : 8), MAX_SPAN_BLOCKS * request->block_size);
    double enough = MAX(total / request->team->size / LEAST_SPANS_PER_RANK, LEAST_SPAN);

    struct sizes sizes = {.span = request->block_size};
    while (2 * sizes.span <= most && (double)sizes.span < enough)
        sizes.span *= 2;
    /* A lone reader has no lanes, and no neighbour to keep the device busy while it hashes. */
    bool reads_alone = request->team->size == 1 && !request->writing;
    int64_t ring = reads_alone ? buffer : exchanges ? buffer * 3 / 8 : buffer / 2;
    sizes.ring = MAX(ring, LEAST_RING_SPANS * sizes.span);
    sizes.threads = choose_workers(sizes.ring / sizes.span);
    if (request->writing && request->options->compress) /* each needs its own tables and trials */
        sizes.threads = MIN(sizes.threads, MOST_COMPRESSORS);
    return sizes;
}

void fit_sizes_to_plan(struct transfer *transfer)
{
    struct sizes *sizes = &transfer->sizes;
    int64_t batches = (int64_t)transfer->plan.batches.count;
    int64_t useful = divide_up(batches, BATCHES_PER_WORKER);
    if (batches < LEAST_THREADED_BATCHES && transfer->request.background_bytes == 0)
        useful = 0;
    if (useful >= sizes->threads)
        return;
    sizes->threads = (int)useful;
    sizes->ring = MIN(sizes->ring, MAX(sizes->threads + 2, LEAST_RING_SPANS) * sizes->span);
}
