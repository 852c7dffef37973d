/* What the parts of a transfer share. Only this folder includes it. */
#ifndef KILN_BRICK_PIPELINE_H
#define KILN_BRICK_PIPELINE_H

#include "brick/codec.h"
#include "brick/plan.h"
#include "brick/ring.h"
#include "io/workers.h"

#define LANE_MESSAGES 256
#define MESSAGE_ALIGNMENT 64

/* One direction of traffic. Each counter trails the one before it. */
struct lane {
    const message_vector *messages;
    struct ring ring;
    size_t posted, arrived, finished;
    struct flight {
        MPI_Request request;
        char *data;
        size_t ring_end;
    } flights[LANE_MESSAGES];
};

struct workbench {
    struct coder coder;
    struct arena scratch;
};

struct sizes {
    int64_t span, ring; /* bytes */
    int threads, depth; /* of these, how many use the device at once */
};

struct transfer {
    struct transfer_request request;
    struct plan plan;
    struct sizes sizes;
    bool encodes;           /* the sizes in the shard are not known beforehand */
    bool fills_cold_memory; /* the views, or a ring that holds a background save */
    struct file_set *files;
    struct unsynced unsynced;
    _Atomic size_t written; /* batches */
    struct workers *workers;
    struct workbench benches[MAX_WORKERS];
    char *bounce; /* for cells from a source */

    struct lane as_owner, as_holder;
    struct ring ring;
    /* Batches that have a buffer, have their local cells moved, have all their cells moved, and
     * have given their buffer back. */
    size_t opened, localized, exchanged, retired;

    struct verdict {
        int64_t done_bytes, total_bytes;
        uint32_t *reported; /* by file: one more than the last field reported there */
    } verdict;
};

static inline size_t batch_room(const struct batch *batch)
{
    return (size_t)round_up(batch->bytes, IO_ALIGNMENT);
}

static inline const struct transfer_field *field_of_span(const struct transfer *transfer,
                                                         size_t span)
{
    return &transfer->request.fields[transfer->plan.spans.items[span].range.field];
}

/* sizes.c: the span is the same on all ranks. */
struct sizes choose_sizes(const struct transfer_request *request);
void choose_workers(struct sizes *sizes, const struct transfer_request *request, size_t batches);

/* pump.c: moves all cells, and releases all jobs. */
void pump(struct transfer *transfer);

/* move.c: moves a range's parts between the program's side and the storage's side. Those are the
 * views and the span's bytes, except that a message on the `wire` stands in for the other rank's
 * side: for the views if there is a `span`, and for the span if it is NULL. */
kiln_status move_range(struct transfer *transfer, const struct range *range, char *span,
                       char *wire);

/* write_job.c and read_job.c: what a worker does with a batch. */
void write_announce(struct transfer *transfer);
kiln_status write_job(void *context, size_t job, int worker);
kiln_status read_job(void *context, size_t job, int worker);
void read_report(struct transfer *transfer, const struct batch *batch);

/* table.c: fills the plan's entries from the index. */
kiln_status table_load(struct transfer *transfer);

/* Seconds that this rank waits for a name which rank 0 has seen or made. */
static inline double name_patience(const struct transfer_request *request)
{
    return request->team->rank == 0 ? 0 : request->options->name_wait;
}

#endif
