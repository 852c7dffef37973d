/* How large blocks and buffers are, and how many threads work on them. */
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
#define RING_PER_WORKER (2 * MIB) /* more threads, with small spans, only contend for locks */
#define DESCRIPTORS_PER_WORKER 16 /* it holds one, and the rest are the program's */

int64_t transfer_block_size(int64_t total_bytes)
{
    int64_t size = LEAST_BLOCK_SIZE;
    while (size < MAX_BLOCK_SIZE && total_bytes / size > BLOCKS_BEFORE_GROWTH)
        size *= 2;
    return size;
}

struct sizes choose_sizes(const struct transfer_request *request)
{
    double total = 0;
    for (size_t i = 0; i < request->field_count; i++)
        total += (double)request->fields[i].info->raw_bytes;
    int64_t buffer = request->options->buffer;
    int64_t most = MIN(buffer / (2 * LEAST_RING_SPANS), MAX_SPAN_BLOCKS * request->block_size);
    double enough = MAX(total / request->team->size / LEAST_SPANS_PER_RANK, LEAST_SPAN);

    struct sizes sizes = {.span = request->block_size};
    while (2 * sizes.span <= most && (double)sizes.span < enough)
        sizes.span *= 2;
    /* The other half is for the lanes, which a lone process does not have. */
    sizes.ring = MAX(request->team->size == 1 ? buffer : buffer / 2, LEAST_RING_SPANS * sizes.span);
    return sizes;
}

void choose_workers(struct sizes *sizes, const struct transfer_request *request, size_t batches)
{
    /* Half of the ring is hashed while half is in flight, so the next request is always ready. */
    sizes->depth = (int)(sizes->ring / sizes->span / 2);

    int64_t threads = MIN(divide_up((int64_t)batches, BATCHES_PER_WORKER),
                          MAX(sizes->ring / RING_PER_WORKER, LEAST_RING_SPANS));
    if (batches < LEAST_THREADED_BATCHES && request->background_bytes == 0)
        threads = 0;
    sizes->ring = MIN(sizes->ring, MAX(threads + 2, LEAST_RING_SPANS) * sizes->span);

    threads = MIN(threads, MIN(sizes->ring / sizes->span, MAX_WORKERS));
    threads = MIN(threads, MAX(machine_descriptor_limit() / DESCRIPTORS_PER_WORKER, 1));
    if (request->writing && request->options->compress) /* each needs its own tables and trials */
        threads = MIN(threads, MOST_COMPRESSORS);
    sizes->threads = (int)threads;
}
