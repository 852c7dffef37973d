/* Opening and closing a store. */
#include "store/store.h"

#include <unistd.h>

#include "store/request.h"

struct opening {
    char path[PATH_MAX], from[PATH_MAX];
    int64_t newest_sequence, last_sequence;
    bool resumes_own_work;
    struct failure unwritable;
};

/* It need not exist: it matters only while the store is empty. */
static kiln_status anchor(char *absolute, const char *path)
{
    char here[PATH_MAX] = "";
    if (path[0] != '/')
        TRY(fs_resolve(here, "."));
    return fs_path(absolute, "%s%s%s", here, *here ? "/" : "", path);
}

static kiln_status become_writer(kiln_store *store, struct opening *opening)
{
    kiln_status status = fs_check_writable(opening->path);
    THEN(status, writer_open(&store->writer, opening->path, store->engine.options.lock_wait));
    if (status != KILN_ERR_PERMISSION)
        return status;
    failure_keep(&opening->unwritable, ERROR_IN(status, "the store is read-only"));
    warning_log("%s; it can be restored from, but no save will work", kiln_last_error());
    return KILN_OK;
}

/* Whether this job wrote the newest checkpoint. One too damaged to tell may be its own, and then
 * the job must not start over in silence. */
static kiln_status find_own_work(const struct listing *listing, const char *job, bool *found)
{
    if (listing->checkpoints.count == 0 || !*job)
        return KILN_OK;
    const struct published *place = &listing->checkpoints.items[listing->checkpoints.count - 1];
    char path[PATH_MAX];
    TRY(fs_path(path, "%s/%s", listing->store, place->name));
    struct metadata metadata;
    kiln_status status = checkpoint_describe(&metadata, path, place);
    *found = status == KILN_ERR_DAMAGED || (status >= 0 && strcmp(metadata.info.job, job) == 0);
    metadata_free(&metadata);
    return status == KILN_ERR_DAMAGED || status == KILN_ERR_VERSION ? KILN_OK : status;
}

static kiln_status open_on_rank_zero(kiln_store *store, const char *path, struct opening *opening)
{
    const struct options *options = &store->engine.options;
    if (options->from)
        TRY(anchor(opening->from, options->from));
    if (options->deadline.kind == DEADLINE_AFTER && options->deadline.seconds <= options->margin)
        warning_log("the deadline of %g s is within the margin of %g s, so the first kiln_step "
                    "will stop the job",
                    options->deadline.seconds, options->margin);
    if (options->read_only)
        failure_keep(&opening->unwritable,
                     FAIL(KILN_ERR_STATE, "the store is read-only: it was opened with mode=read"));
    else
        TRY(fs_make_directories(path));
    TRY(fs_resolve(opening->path, path));

    /* Once to keep the lock file out of a foreign directory, and again under the lock. */
    struct listing listing;
    kiln_status status = listing_read_store(&listing, opening->path);
    if (status >= 0 && !options->read_only) {
        listing_free(&listing);
        TRY(become_writer(store, opening));
        status = listing_read_store(&listing, opening->path);
    }
    if (status >= 0 && store->writer.lock.fd >= 0)
        requests_sweep(&listing, store->writer.identity.id);
    /* A script or a killed job may have made the directory, and left its name only in memory. */
    if (status >= 0 && store->writer.lock.fd >= 0 && listing.checkpoints.count == 0 &&
        fs_sync_ancestors(opening->path) < 0)
        warning_log("the new store may not outlive a power cut: %s", kiln_last_error());
    if (options->start_fresh && job_was_restarted())
        THEN(status,
             find_own_work(&listing, store->writer.identity.job, &opening->resumes_own_work));
    opening->newest_sequence = listing_newest_sequence(&listing);
    opening->last_sequence = listing.last_sequence;
    listing_free(&listing);
    return status;
}

static kiln_status open_directory(kiln_store *store, const char *path, const char *options)
{
    const struct team *team = &store->engine.team;
    kiln_status status = *path ? KILN_OK : FAIL(KILN_ERR_INVALID, "the path is empty");
    THEN(status, DUPLICATE(store->options_text, options ? options : ""));
    TRY(team_agree(team, status));

    struct opening opening = {0};
    TRY(team_follow(team, team->rank == 0 ? open_on_rank_zero(store, path, &opening) : KILN_OK));
    TRY(team_broadcast(team, &opening, sizeof opening));
    COPY_TEXT(store->path, opening.path);
    COPY_TEXT(store->from, opening.from);
    store->newest_sequence = opening.newest_sequence;
    store->last_at_open = store->last_sequence = opening.last_sequence;
    store->resumes_own_work = opening.resumes_own_work;
    store->unwritable = opening.unwritable;
    if (store->newest_sequence > 0 && !store->engine.options.needs_no_restore)
        store->readiness = NOT_RESTORED;
    schedule_start(&store->schedule, &store->engine.options);
    return KILN_OK;
}

/* A job whose last save failed as it stopped must not pass for one that has finished. */
static kiln_writer_state ending(const struct schedule *schedule)
{
    if (schedule->must_stop)
        return KILN_WRITER_DIED;
    return schedule->has_stopped ? KILN_WRITER_STOPPED : KILN_WRITER_CLOSED;
}

static void destroy(kiln_store *store)
{
    retention_finish(&store->retention);
    writer_close(&store->writer, ending(&store->schedule));
    /* No rank goes on, to open the store again perhaps, before rank 0 has let go of it. */
    if (store->engine.team.size > 1 && mpi_is_running())
        team_settle(&store->engine.team, KILN_OK);
    schedule_end(&store->schedule);
    bindings_free(&store->bindings);
    engine_close(&store->engine);
    free(store->options_text);
    free(store);
}

kiln_status kiln_open(kiln_store **store, MPI_Comm comm, const char *path, const char *options)
{
    TRY(error_log(CHECK_GIVEN(store)));
    *store = NULL;
    path = path ? path : "";
    kiln_store *made = NULL;
    struct engine engine;
    kiln_status status = engine_open(&engine, comm, options);
    THEN(status, team_agree(&engine.team, ALLOCATE(made, 1)));
    if (status < 0) {
        free(made);
        engine_close(&engine);
        return team_report_on(comm, ERROR_IN(status, "opening a store"));
    }

    made->engine = engine;
    made->opener = getpid();
    made->writer.lock.fd = -1;
    struct failure outcome;
    status = ERROR_IN(team_match(&engine.team, path), "the path of the store");
    THEN(status, ERROR_IN(open_directory(made, path, options), "opening %.1100s", path));
    failure_keep(&outcome, status);
    if (outcome.status < 0)
        destroy(made);
    else
        *store = made;
    return team_report_on(comm, failure_raise(&outcome));
}

kiln_status kiln_close(kiln_store *store)
{
    if (!store || store->opener != getpid())
        return KILN_OK;
    const struct team *team = &store->engine.team;
    if (team->comm != MPI_COMM_NULL && !mpi_is_running())
        return team_report(team, FAIL(KILN_ERR_STATE, "kiln_close must come before MPI_Finalize%s",
                                      store->pending ? "; the background save is lost" : ""));
    struct failure outcome;
    failure_keep(&outcome, team_report(team, save_finish(store)));
    if (outcome.status >= 0)
        outcome = store->deferred;
    destroy(store);
    return failure_raise(&outcome);
}

/* A forked child lacks the threads of a save, and would publish half of one. */
kiln_status store_enter(const kiln_store *store, const char *call)
{
    if (!store)
        return error_log(FAIL(KILN_ERR_INVALID, "%s: `store` is NULL", call));
    if (store->opener != getpid())
        return error_log(FAIL(KILN_ERR_STATE, "%s: a forked child cannot use its parent's store %s",
                              call, store->path));
    return KILN_OK;
}

kiln_status store_check_ready(const kiln_store *store)
{
    TRY(failure_raise(&store->unwritable));
    if (store->readiness == NOT_RESTORED)
        return FAIL(KILN_ERR_STATE,
                    "the store holds checkpoints and none was restored; call kiln_restore first, "
                    "or open it with start=fresh to begin a new run beside them");
    if (store->readiness == RESTORE_FAILED)
        return FAIL(KILN_ERR_STATE, "the last restore failed, so the bound memory is undefined; "
                                    "nothing is saved until a restore succeeds");
    return KILN_OK;
}
