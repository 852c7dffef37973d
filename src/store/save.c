/* One save, from the bindings to a published checkpoint. staging.h has the commit protocol. */
#include <inttypes.h>

#include "io/machine.h"
#include "store/request.h"
#include "store/snapshot.h"
#include "store/staging.h"
#include "store/store.h"
#include "team/node.h"

#define HUGE_SAVE (1024 * GIB)

struct save {
    struct snapshot snapshot;
    struct staging staging;
    struct transfer *transfer;
    struct finalize_hook finalize_hook;
    bool answers_request;
};

static kiln_status agree_to_save(kiln_store *store, int64_t step, double time)
{
    const struct team *team = &store->engine.team;
    kiln_status status = store_check_ready(store);
    if (step < 0 || step > MAX_EXACT)
        THEN(status,
             FAIL(KILN_ERR_INVALID, "the step must be from 0 to 2^53 - 1, not %" PRId64, step));
    if (!isfinite(time))
        THEN(status, FAIL(KILN_ERR_INVALID, "the time must be finite"));
    THEN(status, ALLOCATE(store->pending, 1));
    THEN(status, text_new_uuid(store->pending->snapshot.metadata.info.uuid));
    if (!*store->run)
        THEN(status, text_new_uuid(store->run));
    TRY(team_agree(team, status));

    char heading[96];
    struct conventions previous = conventions_enter();
    snprintf(heading, sizeof heading, "step %" PRId64 " at time %.17g", step, time);
    conventions_leave(&previous);
    return bindings_agree(&store->bindings, team, heading, true);
}

/* A plan takes memory for each block, so a huge save must not find out by trying that it has no
 * room. Smaller ones do try, as some file systems misreport their space. */
static kiln_status check_room(const char *path, const kiln_info *info)
{
    int64_t free_bytes = info->raw_bytes < HUGE_SAVE || info->compressed ? -1 : fs_free_bytes(path);
    if (free_bytes > 0 && free_bytes < info->raw_bytes)
        return FAIL(KILN_ERR_NO_SPACE, "there is no room for the fields");
    return KILN_OK;
}

static kiln_status stage(kiln_store *store, struct save *save)
{
    const struct team *team = &store->engine.team;
    kiln_info *info = &save->snapshot.metadata.info;
    TRY(team_broadcast(team, info->uuid, sizeof info->uuid));
    TRY(staging_locate(&save->staging, store->path, info->uuid));
    if (team->rank != 0)
        return team_follow(team, KILN_OK);
    retention_finish(&store->retention); /* its space may be needed */
    kiln_status status =
        staging_create(&save->staging, store->path, info->layout, store->last_sequence);
    THEN(status, check_room(store->path, info));
    return team_follow(team, status);
}

static kiln_status background_limit(struct engine *engine, int64_t *bytes)
{
    int neighbours = 1;
    if (engine->options.async_buffer == 0)
        TRY(node_size(&engine->team, &neighbours));
    *bytes = engine->options.async_buffer ? engine->options.async_buffer
                                          : machine_memory() / 4 / neighbours;
    return KILN_OK;
}

/* The threads use MPI's shared memory. Publishing is collective, so it could hang here. */
static void outlast_threads(void *context)
{
    const kiln_store *store = context;
    while (!save_is_written(store))
        nap_until(INFINITY);
    if (store->engine.team.rank == 0)
        warning_log("MPI_Finalize came before kiln_close, so the background save of step %" PRId64
                    " to %s is not published",
                    store->pending->snapshot.metadata.info.step, store->path);
}

static kiln_status start_writing(kiln_store *store, struct save *save, bool in_background)
{
    struct engine *engine = &store->engine;
    const struct metadata *metadata = &save->snapshot.metadata;
    struct transfer_request request = {
        .team = &engine->team,
        .options = &engine->options,
        .arena = &engine->arena,
        .writing = true,
        .fields = save->snapshot.fields,
        .field_count = metadata->info.field_count,
        .block_size = metadata->info.block_size,
        .directory = save->staging.path,
        .files = metadata->files,
        .file_count = metadata->file_count,
        .index = &metadata->index,
        .shard = save->snapshot.shard,
        .shard_end = save->snapshot.shard_end,
    };
    if (in_background)
        TRY(background_limit(engine, &request.background_bytes));
    TRY(transfer_start(&save->transfer, &request));
    if (!in_background || engine->team.comm == MPI_COMM_NULL)
        return KILN_OK;
    return team_agree(&engine->team,
                      finalize_hook_set(&save->finalize_hook, outlast_threads, store));
}

static void add_remedy(const kiln_store *store, int64_t needed)
{
    int64_t free_bytes = store->engine.team.rank == 0 ? fs_free_bytes(store->path) : 0;
    team_broadcast(&store->engine.team, &free_bytes, sizeof free_bytes);
    error_format("%s; the checkpoint needs %" PRId64 " bytes (%s) and the file system has %s free",
                 kiln_last_error(), needed, phrase_bytes(needed).text,
                 free_bytes < 0 ? "an unknown amount" : phrase_bytes(free_bytes).text);
    if (store->newest_sequence == 0)
        return;
    char quoted[PATH_MAX];
    text_shell_word(quoted, sizeof quoted, store->path);
    error_format("%s; `kiln prune %s --keep 1` removes older checkpoints", kiln_last_error(),
                 quoted);
}

/* Only a stop is tried again, so whoever waits for a plain save must learn that it failed. */
static void drop_request(kiln_store *store)
{
    if (!store->schedule.has_request || store->schedule.must_stop)
        return;
    store->schedule.has_request = false;
    struct failure cause;
    failure_keep(&cause, KILN_ERR_STATE);
    request_acknowledge(store->path, store->writer.identity.id);
    failure_raise(&cause);
}

/* All ranks close their files first. One that is deleted while open keeps its space, and on NFS its
 * directory too. */
static kiln_status abandon(const kiln_store *store, const struct save *save, kiln_status cause)
{
    const struct team *team = &store->engine.team;
    team_await(team);
    return team_follow(team, team->rank == 0 ? staging_abandon(&save->staging, store->path, cause)
                                             : cause);
}

/* Ends the pending save. `step` is negative until the ranks have agreed on it, as their messages
 * must be the same. */
static kiln_status conclude(kiln_store *store, int64_t step, kiln_status status)
{
    struct save *save = store->pending;
    store->pending = NULL;
    if (save) {
        finalize_hook_clear(&save->finalize_hook);
        transfer_free(save->transfer);
        if (status < 0 && *save->staging.name)
            status = abandon(store, save, status);
        const struct metadata *metadata = &save->snapshot.metadata;
        if (status == KILN_ERR_NO_SPACE)
            add_remedy(store, metadata->info.raw_bytes + metadata->index.size);
        snapshot_free(&save->snapshot);
        free(save);
    }
    if (status < 0)
        drop_request(store);
    if (step < 0)
        return ERROR_IN(status, "saving to %s", store->path);
    return ERROR_IN(status, "saving step %" PRId64 " to %s", step, store->path);
}

kiln_status save_begin(kiln_store *store, int64_t step, double time, bool in_background)
{
    kiln_status status = agree_to_save(store, step, time);
    if (status < 0)
        return conclude(store, -1, status);
    struct save *save = store->pending;
    THEN(status, snapshot_take(&save->snapshot, &store->engine, &store->bindings));
    THEN(status, stage(store, save));
    THEN(status, start_writing(store, save, in_background));
    if (status < 0)
        return conclude(store, step, status);

    kiln_info *info = &save->snapshot.metadata.info;
    info->step = step;
    info->time = time;
    save->answers_request = store->schedule.has_request;
    return KILN_OK;
}

static kiln_status describe(const kiln_store *store, struct save *save)
{
    kiln_info *info = &save->snapshot.metadata.info;
    info->sequence = store->last_sequence + 1;
    published_name(info->name, info->sequence, info->step);
    info->created = (int64_t)calendar_seconds();
    info->ranks = store->engine.team.size;
    COPY_TEXT(info->run, store->run);
    COPY_TEXT(info->parent, store->parent);
    COPY_TEXT(info->host, store->writer.identity.host);
    COPY_TEXT(info->job, store->writer.identity.job);
    snapshot_add_results(&save->snapshot);
    return staging_complete(&save->staging, &save->snapshot.metadata,
                            transfer_unsynced(save->transfer));
}

static kiln_status publish(kiln_store *store, struct save *save)
{
    TRY(staging_publish(&save->staging, store->path, &save->snapshot.metadata.info,
                        &store->last_sequence));

    if (save->answers_request)
        request_acknowledge(store->path, store->writer.identity.id);
    const struct options *options = &store->engine.options;
    retention_start(&store->retention, store->path,
                    &(kiln_policy){.keep = options->keep, .keep_every = options->keep_every},
                    store->run);
    return KILN_OK;
}

kiln_status save_finish(kiln_store *store)
{
    struct save *save = store->pending;
    if (!save)
        return KILN_OK;
    const struct team *team = &store->engine.team;
    struct metadata *metadata = &save->snapshot.metadata;
    kiln_status status = transfer_finish(save->transfer);
    THEN(status, transfer_write_index(save->transfer, metadata->files, &metadata->index_hash));
    THEN(status, transfer_sync(save->transfer, team->rank == 0 ? describe(store, save) : KILN_OK));
    THEN(status, team_follow(team, team->rank == 0 ? publish(store, save) : KILN_OK));
    team_broadcast(team, &store->last_sequence, sizeof store->last_sequence);
    if (status >= 0) {
        store->newest_sequence = store->last_sequence;
        COPY_TEXT(store->parent, metadata->info.uuid);
    }
    schedule_note_published(&store->schedule, status >= 0 && save->answers_request);
    return conclude(store, metadata->info.step, status);
}

bool save_is_written(const kiln_store *store)
{
    return transfer_is_done(store->pending->transfer);
}
