#include "store/staging.h"

#include <stdio.h>

#include "store/trash.h"

kiln_status staging_locate(struct staging *staging, const char *store, const char *uuid)
{
    snprintf(staging->name, sizeof staging->name, STAGING_PREFIX "%s", uuid);
    return fs_path(staging->path, "%s/%s", store, staging->name);
}

static kiln_status list_as_sole_writer(struct listing *listing, const char *store,
                                       int64_t last_sequence)
{
    TRY(listing_read_store(listing, store));
    if (listing_newest_sequence(listing) <= last_sequence)
        return KILN_OK;
    return FAIL(KILN_ERR_BUSY,
                "another job has published %s since this one last looked; two jobs are writing "
                "to one store, and its lock does not reach both",
                listing->checkpoints.items[listing->checkpoints.count - 1].name);
}

static kiln_status sweep(const struct staging *staging, const char *store, int64_t last_sequence)
{
    struct listing listing;
    kiln_status status = list_as_sole_writer(&listing, store, last_sequence);
    name_vector *others = &listing.staging;
    for (size_t i = 0; i < others->count; i++)
        if (strcmp(others->items[i], staging->name) == 0)
            others->items[i] = others->items[--others->count];
    if (status >= 0 && debris_sweep(&listing, 0) < 0)
        warning_log("debris stays in %s: %s", store, kiln_last_error());
    listing_free(&listing);
    return status;
}

kiln_status staging_create(struct staging *staging, const char *store, kiln_layout layout,
                           int64_t last_sequence)
{
    kiln_status status = fs_make_directory(staging->path);
    if (status == KILN_ERR_NO_SPACE) {
        TRY(sweep(staging, store, last_sequence));
        status = fs_make_directory(staging->path);
    }
    TRY(status);
    staging->is_made = true;
    TRY(sweep(staging, store, last_sequence));
    char data[PATH_MAX];
    TRY(fs_path(data, "%s/%s", staging->path, metadata_data_directory(layout)));
    return fs_make_directory(data);
}

/* It is read back first, so that nothing is published that a restore would refuse. */
static kiln_status write_metadata(const struct staging *staging, const struct metadata *metadata,
                                  struct unsynced *unsynced)
{
    char path[PATH_MAX], *text;
    size_t size;
    struct metadata read_back = {0};
    kiln_status status = metadata_encode(metadata, &text, &size);
    THEN(status, metadata_decode(&read_back, text, size));
    metadata_free(&read_back);
    THEN(status, fs_path(path, "%s/" METADATA_NAME, staging->path));
    THEN(status, unsynced_create(unsynced, path, text, size));
    free(text);
    return status;
}

kiln_status staging_complete(const struct staging *staging, const struct metadata *metadata,
                             struct unsynced *unsynced)
{
    char path[PATH_MAX];
    for (size_t i = 0; i < metadata->file_count; i++) {
        if (metadata->files[i].size > 0)
            continue;
        TRY(fs_path(path, "%s/%s", staging->path, metadata->files[i].name));
        TRY(unsynced_create(unsynced, path, "", 0));
    }
    TRY(write_metadata(staging, metadata, unsynced));
    TRY(unsynced_sync(unsynced));
    TRY(fs_path(path, "%s/%s", staging->path, metadata_data_directory(metadata->info.layout)));
    TRY(fs_sync_directory(path));
    return fs_sync_directory(staging->path);
}

/* A save that reports failure has published nothing. But a prune may have seen the checkpoint, and
 * deleted the one before. It looks for this one after its move, so one of the two notices. */
static kiln_status take_back(const char *store, const char *name, const char *previous)
{
    char trash[PATH_MAX], path[PATH_MAX];
    bool has_previous = !*previous;
    TRY(trash_move(trash, store, name));
    if (!has_previous && fs_path(path, "%s/%s", store, previous) == KILN_OK &&
        fs_exists(path, &has_previous) == KILN_OK && !has_previous) {
        TRY(fs_path(path, "%s/%s", store, name));
        TRY(fs_rename(trash, path));
        return FAIL(KILN_ERR_STATE, "%s was pruned meanwhile", previous);
    }
    if (fs_sync_directory(store) < 0 || trash_empty(trash) < 0)
        warning_log("the failed save leaves debris: %s", kiln_last_error());
    return KILN_OK;
}

kiln_status staging_publish(struct staging *staging, const char *store, const kiln_info *info,
                            int64_t *last_sequence)
{
    struct listing listing;
    kiln_status status = list_as_sole_writer(&listing, store, *last_sequence);
    char target[PATH_MAX], previous[CHECKPOINT_NAME_SIZE] = "";
    if (listing.checkpoints.count > 0)
        COPY_TEXT(previous, listing.checkpoints.items[listing.checkpoints.count - 1].name);
    listing_free(&listing);
    THEN(status, fs_path(target, "%s/%s", store, info->name));
    THEN(status, fs_rename(staging->path, target));
    TRY(status);

    staging->is_made = false;
    *last_sequence = info->sequence;
    struct failure outcome;
    failure_keep(&outcome, fs_sync_directory(store));
    if (outcome.status < 0 && take_back(store, info->name, previous) < 0)
        warning_log("%s stays, complete but perhaps not durable: %s", target, kiln_last_error());
    return failure_raise(&outcome);
}

static bool was_taken(const struct staging *staging, const char *store)
{
    bool has_store, has_staging;
    return staging->is_made && fs_exists(staging->path, &has_staging) == KILN_OK && !has_staging &&
           fs_exists(store, &has_store) == KILN_OK && has_store;
}

kiln_status staging_abandon(const struct staging *staging, const char *store, kiln_status cause)
{
    struct failure failure;
    failure_keep(&failure, cause);
    if (cause != KILN_ERR_BUSY && was_taken(staging, store))
        return FAIL(KILN_ERR_BUSY,
                    "%s was removed during the save; most likely another job is writing to this "
                    "store, and its lock does not reach both",
                    staging->name);
    if (trash_discard(store, staging->name) < 0)
        warning_log("the failed save leaves debris: %s", kiln_last_error());
    return failure_raise(&failure);
}
