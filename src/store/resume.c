/* The public calls that restore: which checkpoint, the fallback, and the run that follows. */
#include <inttypes.h>

#include "store/marks.h"
#include "store/store.h"

/* Waits until the store holds still. The next save needs a restore that works. */
static kiln_status settle(kiln_store *store)
{
    TRY(save_finish(store));
    retention_finish(&store->retention);
    store->readiness = RESTORE_FAILED;
    for (size_t i = 0; i < store->bindings.all.count; i++)
        store->bindings.all.items[i]->restored = false;
    return KILN_OK;
}

static bool starts_fresh(const kiln_store *store)
{
    return store->engine.options.start_fresh && !store->resumes_own_work &&
           store->newest_sequence <= store->last_at_open;
}

/* A job must not fall back to a checkpoint that its fresh start left behind. */
static kiln_status check_own_work(const kiln_store *store, const kiln_checkpoint *candidate)
{
    const kiln_info *info = &candidate->metadata.info;
    if (store->engine.team.rank != 0 || info->sequence > store->last_at_open ||
        (store->resumes_own_work && strcmp(info->job, store->writer.identity.job) == 0))
        return KILN_OK;
    return FAIL(KILN_ERR_STATE,
                "no checkpoint that this job saved is usable, and start=fresh rules out %s",
                candidate->path);
}

static kiln_status search(kiln_store *store, kiln_checkpoint *candidate, int64_t step)
{
    bool is_seeded = *store->from && (store->newest_sequence == 0 || starts_fresh(store));
    if (is_seeded) {
        kiln_status status = checkpoint_search(candidate, store->from, step, 0);
        if (status == KILN_EMPTY)
            status = FAIL(KILN_ERR_NOT_FOUND, "%s holds no checkpoint", store->from);
        return ERROR_IN(status, "option from");
    }
    if (step == KILN_LATEST && starts_fresh(store)) {
        if (store->newest_sequence > 0 && store->engine.team.rank == 0)
            warning_log("start=fresh: not resuming from the checkpoints in %s", store->path);
        return KILN_EMPTY;
    }
    if (store->resumes_own_work && !*store->parent && !*candidate->path &&
        store->engine.team.rank == 0)
        warning_log("start=fresh: this job was restarted, so it resumes from what it saved in %s",
                    store->path);
    kiln_status status =
        checkpoint_search(candidate, store->path, step, store->engine.options.max_restarts);
    store->newest_sequence = MAX(store->newest_sequence, candidate->newest_sequence);
    store->last_sequence = MAX(store->last_sequence, candidate->last_sequence);
    if (status == KILN_OK && step == KILN_LATEST && store->engine.options.start_fresh)
        return team_follow(&store->engine.team, check_own_work(store, candidate));
    return status;
}

static kiln_status next_candidate(kiln_store *store, kiln_checkpoint **candidate, int64_t step)
{
    const struct team *team = &store->engine.team;
    kiln_status status = settle(store);
    if (!*candidate)
        THEN(status, checkpoint_create(candidate, team->comm, store->options_text));
    THEN(status, search(store, *candidate, step));
    if (status == KILN_EMPTY)
        store->readiness = READY_TO_SAVE;
    if (status != KILN_OK) {
        kiln_checkpoint_close(*candidate);
        *candidate = NULL;
    }
    return status;
}

static void join_run(kiln_store *store, const kiln_checkpoint *checkpoint)
{
    const kiln_info *info = &checkpoint->metadata.info;
    char above[PATH_MAX];
    struct published place;
    bool is_own = published_parse(&place, fs_parent(above, checkpoint->path)) &&
                  strcmp(above, store->path) == 0;
    if (is_own && place.sequence == store->newest_sequence)
        COPY_TEXT(store->run, info->run);
    else
        *store->run = '\0';
    COPY_TEXT(store->parent, info->uuid);
    store->readiness = READY_TO_SAVE;

    if (is_own && store->engine.options.max_restarts > 0 && store->writer.lock.fd >= 0 &&
        mark_set(store->path, place.name, MARK_RESTARTS) < 0)
        warning_log("this restart does not count for max_restarts: %s", kiln_last_error());
}

/* `heading` says what the ranks are to restore. */
static kiln_status agree_to_restore(kiln_store *store, const char *heading)
{
    kiln_status status = bindings_agree(&store->bindings, &store->engine.team, heading, false);
    if (status < 0)
        store->readiness = RESTORE_FAILED;
    return ERROR_IN(status, "%s", store->path);
}

static kiln_status restore_from(kiln_store *store, const kiln_checkpoint *checkpoint,
                                kiln_info *info)
{
    double began = steady_seconds();
    TRY(restore_bindings(store, checkpoint));
    join_run(store, checkpoint);
    schedule_note_restored(&store->schedule, checkpoint->metadata.info.step, began);
    if (info)
        *info = checkpoint->metadata.info;
    return KILN_OK;
}

static kiln_status restore(kiln_store *store, int64_t step, kiln_info *info)
{
    char heading[48];
    snprintf(heading, sizeof heading, "step %" PRId64 " to restore", step);
    TRY(agree_to_restore(store, heading));

    kiln_status status;
    kiln_checkpoint *candidate = NULL;
    for (int deletions = 0; (status = next_candidate(store, &candidate, step)) == KILN_OK;) {
        status = restore_from(store, candidate, info);
        if (step != KILN_LATEST || !candidate->place.sequence)
            break;
        if (status == KILN_ERR_DAMAGED)
            checkpoint_pass_over(candidate);
        else if (status == KILN_ERR_NOT_FOUND && deletions++ < DELETIONS_TO_OUTLAST)
            checkpoint_rewind(candidate);
        else
            break;
    }
    kiln_checkpoint_close(candidate);
    return status;
}

static kiln_status restore_chosen(kiln_store *store, const kiln_checkpoint *checkpoint,
                                  kiln_info *info)
{
    TRY(settle(store));
    TRY(team_agree(&store->engine.team, CHECK_GIVEN(checkpoint)));
    char heading[64];
    snprintf(heading, sizeof heading, "checkpoint %s", checkpoint->metadata.info.uuid);
    TRY(agree_to_restore(store, heading));
    return restore_from(store, checkpoint, info);
}

kiln_status kiln_restore(kiln_store *store, int64_t step, kiln_info *info)
{
    TRY(store_enter(store, __func__));
    return team_report(&store->engine.team, restore(store, step, info));
}

kiln_status kiln_next_candidate(kiln_store *store, kiln_checkpoint **candidate)
{
    TRY(store_enter(store, __func__));
    TRY(error_log(CHECK_GIVEN(candidate)));
    return team_report(&store->engine.team, next_candidate(store, candidate, KILN_LATEST));
}

kiln_status kiln_restore_from(kiln_store *store, kiln_checkpoint *checkpoint, kiln_info *info)
{
    TRY(store_enter(store, __func__));
    kiln_status status = restore_chosen(store, checkpoint, info);
    if (status == KILN_ERR_DAMAGED && checkpoint->damage.status >= 0)
        failure_keep(&checkpoint->damage, status);
    return team_report(&store->engine.team, status);
}
