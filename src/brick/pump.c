/* The calling thread's loop: it keeps both lanes and the workers busy, and never blocks while
 * another rank may need it. A rank that has failed still finishes its messages. */
#include <sched.h>

#include "brick/pipeline.h"

#define YIELDS_BEFORE_SLEEP 16

/* Batches whose buffers can be filled, or hold what was read. */
static size_t accessible_batches(const struct transfer *transfer)
{
    return transfer->request.writing ? transfer->opened : workers_finished(transfer->workers);
}

static char *span_data(const struct transfer *transfer, size_t number)
{
    const struct span *span = &transfer->plan.spans.items[number];
    return transfer->plan.batches.items[span->batch].data + span->at;
}

static bool can_move(const struct transfer *transfer, const struct lane *lane, size_t message)
{
    return lane == &transfer->as_holder ||
           transfer->plan.spans.items[lane->messages->items[message].span].batch <
               accessible_batches(transfer);
}

static void move_message(struct transfer *transfer, struct lane *lane, size_t number)
{
    const struct message *message = &lane->messages->items[number];
    char *span = lane == &transfer->as_owner ? span_data(transfer, message->span) : NULL;
    workers_fail(transfer->workers, move_range(transfer, &message->range, span,
                                               lane->flights[number % LANE_MESSAGES].data));
}

static bool lane_sends(const struct transfer *transfer, const struct lane *lane)
{
    return (lane == &transfer->as_holder) == transfer->request.writing;
}

static bool post(struct transfer *transfer, struct lane *lane)
{
    bool sends = lane_sends(transfer, lane);
    if (lane->posted == lane->messages->count || lane->posted - lane->finished == LANE_MESSAGES ||
        (sends && !can_move(transfer, lane, lane->posted)))
        return false;
    const struct message *message = &lane->messages->items[lane->posted];
    struct flight *flight = &lane->flights[lane->posted % LANE_MESSAGES];
    flight->data = ring_take(&lane->ring, (size_t)round_up(message->bytes, MESSAGE_ALIGNMENT),
                             &flight->ring_end);
    if (!flight->data)
        return false;

    const struct team *team = transfer->request.team;
    size_t bytes = (size_t)message->bytes;
    flight->request = MPI_REQUEST_NULL;
    if (sends)
        move_message(transfer, lane, lane->posted);
    workers_fail(transfer->workers,
                 sends ? team_send(team, message->peer, flight->data, bytes, &flight->request)
                       : team_receive(team, message->peer, flight->data, bytes, &flight->request));
    lane->posted++;
    return true;
}

static bool advance_lane(struct transfer *transfer, struct lane *lane)
{
    size_t before = lane->posted + lane->arrived + lane->finished;
    while (post(transfer, lane))
        continue;
    while (lane->arrived < lane->posted) {
        bool done;
        kiln_status status =
            team_test(&lane->flights[lane->arrived % LANE_MESSAGES].request, &done);
        workers_fail(transfer->workers, status);
        if (!done && status >= 0)
            break;
        lane->arrived++;
    }
    for (; lane->finished < lane->arrived; lane->finished++) {
        if (!lane_sends(transfer, lane)) {
            if (!can_move(transfer, lane, lane->finished))
                break;
            move_message(transfer, lane, lane->finished);
        }
        ring_give_back(&lane->ring, lane->flights[lane->finished % LANE_MESSAGES].ring_end);
    }
    return lane->posted + lane->arrived + lane->finished != before;
}

static void retire_batches(struct transfer *transfer)
{
    size_t done = MIN(transfer->exchanged, workers_finished(transfer->workers));
    for (; transfer->retired < done; transfer->retired++) {
        const struct batch *batch = &transfer->plan.batches.items[transfer->retired];
        const struct block *blocks = transfer->plan.blocks.items;
        if (transfer->opened < transfer->plan.batches.count)
            for (size_t i = batch->first_block; i < batch->block_end; i++) /* the rest is unread */
                file_set_recycle(transfer->files, batch->data + blocks[i].at, blocks[i].bytes);
        ring_give_back(&transfer->ring, batch->ring_end);
        if (transfer->request.verify)
            read_report(transfer, batch);
    }
}

/* False if the ring is full. */
static bool open_batches(struct transfer *transfer)
{
    for (; transfer->opened < transfer->plan.batches.count; transfer->opened++) {
        struct batch *batch = &transfer->plan.batches.items[transfer->opened];
        batch->data = ring_take(&transfer->ring, batch_room(batch), &batch->ring_end);
        if (!batch->data)
            return false;
    }
    return true;
}

/* One batch at a time, so that the lanes and the device start early and the cache stays warm. */
static void localize_batch(struct transfer *transfer)
{
    if (transfer->localized == accessible_batches(transfer))
        return;
    const struct batch *batch = &transfer->plan.batches.items[transfer->localized++];
    for (size_t span = batch->first_span; span < batch->span_end; span++)
        workers_fail(transfer->workers,
                     move_range(transfer, &transfer->plan.spans.items[span].range,
                                span_data(transfer, span), NULL));
}

static void release_jobs(struct transfer *transfer, size_t count)
{
    /* On a rank that is bound to one core, a new thread would wait for this one to block. */
    if (workers_release(transfer->workers, count))
        sched_yield();
}

static size_t batch_progress(const struct transfer *transfer)
{
    return transfer->opened + transfer->localized + transfer->exchanged + transfer->retired;
}

static bool advance_batches(struct transfer *transfer)
{
    size_t before = batch_progress(transfer);
    bool writing = transfer->request.writing;
    retire_batches(transfer);
    bool all_fit = open_batches(transfer);
    if (!writing)
        release_jobs(transfer, transfer->opened);
    localize_batch(transfer);

    size_t moved = writing ? transfer->as_owner.finished : transfer->as_owner.posted;
    while (transfer->exchanged < transfer->localized &&
           transfer->plan.batches.items[transfer->exchanged].message_end <= moved)
        transfer->exchanged++;
    /* In the background, workers that started now would only slow the copy down. */
    if (writing && !(transfer->request.background_bytes > 0 && all_fit))
        release_jobs(transfer, transfer->exchanged);
    return batch_progress(transfer) != before;
}

static bool lane_is_done(const struct lane *lane)
{
    return lane->finished == lane->messages->count;
}

static bool lane_is_waiting(const struct lane *lane)
{
    return lane->arrived < lane->posted;
}

void pump(struct transfer *transfer)
{
    size_t batches = transfer->plan.batches.count;
    for (int idle_turns = 0; transfer->exchanged < batches || !lane_is_done(&transfer->as_owner) ||
                             !lane_is_done(&transfer->as_holder);) {
        size_t finished = workers_finished(transfer->workers);
        bool moved = advance_lane(transfer, &transfer->as_holder);
        moved |= advance_lane(transfer, &transfer->as_owner);
        moved |= advance_batches(transfer);
        idle_turns = moved ? 0 : MIN(idle_turns + 1, YIELDS_BEFORE_SLEEP);
        if (moved)
            continue;
        bool polls = lane_is_waiting(&transfer->as_owner) || lane_is_waiting(&transfer->as_holder);
        if (polls && idle_turns < YIELDS_BEFORE_SLEEP)
            sched_yield();
        else
            workers_wait(transfer->workers, finished, polls);
    }
    workers_release(transfer->workers, batches);
    retire_batches(transfer);
}
