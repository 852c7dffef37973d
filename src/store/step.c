/* The public calls that save, at once or when the ranks decide that it is due. */
#include <inttypes.h>

#include "store/request.h"
#include "store/store.h"

#define POLL_SECONDS 0.1

/* Each rank's vote. The highest of each item wins. */
enum { VOTE_URGE, VOTE_WRITING, VOTE_TROUBLE, VOTE_STEP, VOTE_MINUS_STEP, VOTE_ITEMS };

static enum urge poll_requests(kiln_store *store, double now)
{
    struct schedule *schedule = &store->schedule;
    /* While a save answers one request, taking the next would have it acknowledged too early. */
    if (store->writer.lock.fd < 0 || now < schedule->next_poll ||
        (store->pending && schedule->has_request))
        return URGE_NONE;
    schedule->next_poll = now + POLL_SECONDS;
    kiln_request_kind kind = request_take(store->path, store->writer.identity.id);
    schedule->has_request |= kind != 0;
    return kind == KILN_REQUEST_STOP   ? URGE_STOP
           : kind == KILN_REQUEST_SAVE ? URGE_SAVE
                                       : URGE_NONE;
}

static void note_stop(struct schedule *schedule)
{
    schedule->must_stop = schedule->is_stopping = true;
}

/* A job that has to stop must still try its own save, so an earlier failure waits for the close. */
static kiln_status finish_earlier_save(kiln_store *store)
{
    kiln_status status = save_finish(store);
    if (status >= 0 || !store->schedule.must_stop)
        return status;
    failure_keep(&store->deferred, team_report(&store->engine.team, status));
    return KILN_OK;
}

static kiln_status check_step(const kiln_store *store, int64_t step)
{
    if (step < 0)
        return FAIL(KILN_ERR_INVALID, "the step must be from 0 to 2^53 - 1");
    TRY(store_check_ready(store));
    return bindings_check(&store->bindings);
}

static kiln_status vote(kiln_store *store, int64_t step, int64_t *votes)
{
    struct schedule *schedule = &store->schedule;
    const struct team *team = &store->engine.team;
    double now = steady_seconds();
    enum urge timed = schedule_urge(schedule, &store->engine.options, step, now);
    enum urge asked = poll_requests(store, now);
    kiln_status status = check_step(store, step);
    votes[VOTE_URGE] = MAX(timed, asked);
    votes[VOTE_WRITING] = store->pending && !save_is_written(store);
    votes[VOTE_TROUBLE] = status < 0;
    votes[VOTE_STEP] = step;
    votes[VOTE_MINUS_STEP] = -MAX(step, 0);
    TRY(team_reduce(team, votes, VOTE_ITEMS, REDUCE_MAX));

    schedule->is_due |= votes[VOTE_URGE] != URGE_NONE;
    if (votes[VOTE_URGE] == URGE_STOP)
        note_stop(schedule);
    if (votes[VOTE_TROUBLE])
        return team_agree(team, status);
    if (votes[VOTE_STEP] != -votes[VOTE_MINUS_STEP])
        return FAIL(KILN_ERR_INVALID,
                    "ranks disagree: some are at step %" PRId64 " and some at step %" PRId64,
                    -votes[VOTE_MINUS_STEP], votes[VOTE_STEP]);
    return KILN_OK;
}

static kiln_status decide(kiln_store *store, int64_t step)
{
    int64_t votes[VOTE_ITEMS];
    TRY(ERROR_IN(vote(store, step, votes), "%s", store->path));
    return votes[VOTE_WRITING] ? KILN_OK : finish_earlier_save(store);
}

/* A signal that came during a save needs no second one. */
static kiln_status heed_late_signal(kiln_store *store)
{
    int64_t signalled = schedule_take_signal(&store->schedule);
    TRY(team_reduce(&store->engine.team, &signalled, 1, REDUCE_MAX));
    if (signalled)
        note_stop(&store->schedule);
    return KILN_OK;
}

static kiln_status save(kiln_store *store, int64_t step, double time, bool in_background)
{
    struct schedule *schedule = &store->schedule;
    bool was_due = schedule->is_due;
    schedule->is_due = false;
    double began = steady_seconds();
    kiln_status status = finish_earlier_save(store);
    schedule->save_began = steady_seconds();
    THEN(status, save_begin(store, step, time, in_background && !schedule->must_stop));
    if (was_due && in_background)
        THEN(status, heed_late_signal(store));
    if (!in_background || schedule->must_stop)
        THEN(status, save_finish(store));
    if (was_due && !store->pending)
        THEN(status, heed_late_signal(store));
    schedule_note_saved(schedule, step, began); /* a failed one too, or every step would retry */
    if (status < 0 || !schedule->must_stop)
        return status;
    schedule->must_stop = false;
    schedule->has_stopped = true;
    return KILN_STOP;
}

kiln_status kiln_save(kiln_store *store, int64_t step, double time)
{
    TRY(store_enter(store, __func__));
    return team_report(&store->engine.team, save(store, step, time, false));
}

kiln_status kiln_save_async(kiln_store *store, int64_t step, double time)
{
    TRY(store_enter(store, __func__));
    return team_report(&store->engine.team, save(store, step, time, true));
}

kiln_status kiln_wait(kiln_store *store)
{
    TRY(store_enter(store, __func__));
    return team_report(&store->engine.team, save_finish(store));
}

kiln_status kiln_due(kiln_store *store, int64_t step, bool *due)
{
    TRY(store_enter(store, __func__));
    kiln_status status = decide(store, step);
    store->schedule.decided_step = status >= 0 ? step : -1;
    if (due)
        *due = status >= 0 && store->schedule.is_due;
    return team_report(&store->engine.team, status);
}

/* After kiln_due has said "not due", the state is not prepared, so no trigger may save it now. */
static kiln_status follows_due(kiln_store *store, int64_t step, bool *follows)
{
    int64_t is_other_step = step != store->schedule.decided_step;
    if (store->schedule.decided_step >= 0)
        TRY(team_reduce(&store->engine.team, &is_other_step, 1, REDUCE_MAX));
    *follows = store->schedule.decided_step >= 0 && !is_other_step;
    store->schedule.decided_step = -1;
    return KILN_OK;
}

kiln_status kiln_step(kiln_store *store, int64_t step, double time)
{
    TRY(store_enter(store, __func__));
    bool is_decided = false;
    kiln_status status = follows_due(store, step, &is_decided);
    if (!is_decided)
        THEN(status, decide(store, step));
    if (store->schedule.is_due)
        THEN(status, save(store, step, time, store->engine.options.async));
    return team_report(&store->engine.team, status);
}

bool kiln_stopping(const kiln_store *store)
{
    return store && store->schedule.is_stopping;
}
