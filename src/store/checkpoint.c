/* Opening, validating and closing a checkpoint. */
#include "store/checkpoint.h"

#include <inttypes.h>

kiln_status checkpoint_create(kiln_checkpoint **checkpoint, MPI_Comm comm, const char *options)
{
    kiln_checkpoint *made = NULL;
    struct engine engine;
    kiln_status status = engine_open(&engine, comm, options);
    THEN(status, team_agree(&engine.team, ALLOCATE(made, 1)));
    *checkpoint = status >= 0 ? made : NULL;
    if (status >= 0) {
        made->engine = engine;
        return KILN_OK;
    }
    free(made);
    engine_close(&engine);
    return status;
}

void kiln_checkpoint_close(kiln_checkpoint *checkpoint)
{
    if (!checkpoint)
        return;
    metadata_free(&checkpoint->metadata);
    engine_close(&checkpoint->engine);
    free(checkpoint);
}

kiln_status unless_deleted(kiln_status status, const char *path)
{
    if (status != KILN_ERR_DAMAGED)
        return status;
    struct failure damage;
    failure_keep(&damage, status);
    bool exists;
    if (fs_exists(path, &exists) == KILN_OK && !exists)
        return FAIL(KILN_ERR_NOT_FOUND, "it was deleted while it was being read");
    return failure_raise(&damage);
}

static kiln_status read_text(const char *path, char **text, size_t *size)
{
    char file[PATH_MAX];
    TRY(fs_path(file, "%s/" METADATA_NAME, path));
    kiln_status status = fs_read_file(file, METADATA_LIMIT, text, size);
    return status == KILN_ERR_NOT_FOUND ? FAIL(KILN_ERR_DAMAGED, METADATA_NAME " is missing")
                                        : status;
}

static kiln_status decode(struct metadata *metadata, const char *text, size_t size,
                          const struct published *place)
{
    kiln_status status = metadata_decode(metadata, text, size);
    TRY(place && status == KILN_ERR_FOREIGN ? KILN_ERR_DAMAGED : status);
    kiln_info *info = &metadata->info;
    if (place && place->step != info->step)
        return FAIL(KILN_ERR_DAMAGED,
                    METADATA_NAME " belongs to another checkpoint: expected step %" PRId64
                                  ", found step %" PRId64,
                    place->step, info->step);
    if (place)
        info->sequence = place->sequence;
    published_name(info->name, info->sequence, info->step);
    return KILN_OK;
}

kiln_status checkpoint_describe(struct metadata *metadata, const char *path,
                                const struct published *place)
{
    *metadata = (struct metadata){0};
    char *text = NULL;
    size_t size;
    kiln_status status = read_text(path, &text, &size);
    THEN(status, decode(metadata, text, size, place));
    free(text);
    return status;
}

static kiln_status check_index(const kiln_checkpoint *checkpoint, const struct team *team)
{
    const struct metadata *metadata = &checkpoint->metadata;
    kiln_status status =
        transfer_check_index(team, checkpoint->path, &metadata->index,
                             checkpoint->engine.options.name_wait, metadata->index_hash);
    return team_follow(team, team->rank == 0 ? unless_deleted(status, checkpoint->path) : status);
}

kiln_status checkpoint_check_unreplaced(const kiln_checkpoint *checkpoint, const struct team *team)
{
    char index[PATH_MAX];
    TRY(fs_path(index, "%s/" INDEX_NAME, checkpoint->path));
    bool is_doubtful = team->rank == 0 && fs_has_changed(index, checkpoint->index_version);
    TRY(team_broadcast(team, &is_doubtful, sizeof is_doubtful));
    return is_doubtful
               ? ERROR_IN(check_index(checkpoint, team), "it has changed since it was opened")
               : KILN_OK;
}

kiln_status checkpoint_load(kiln_checkpoint *checkpoint)
{
    const struct team *team = &checkpoint->engine.team;
    struct metadata *metadata = &checkpoint->metadata;
    const char *path = checkpoint->path;
    metadata_free(metadata);
    char *text = NULL;
    size_t size = 0;
    kiln_status status = team_follow(
        team, team->rank == 0 ? unless_deleted(read_text(path, &text, &size), path) : 0);
    THEN(status, team_share(team, &text, &size));
    THEN(status, team_agree(team, decode(metadata, text, size,
                                         checkpoint->place.sequence ? &checkpoint->place : NULL)));
    free(text);
    TRY(status);
    char index[PATH_MAX];
    TRY(fs_path(index, "%s/" INDEX_NAME, path));
    if (team->rank == 0)
        checkpoint->index_version = fs_version(index);
    return check_index(checkpoint, team);
}

static kiln_status search_for_caller(kiln_checkpoint *checkpoint, const char *path, int64_t step)
{
    const struct team *team = &checkpoint->engine.team;
    char line[PATH_MAX];
    kiln_status status = CHECK_GIVEN(path);
    THEN(status, fs_path(line, "step %" PRId64 " of %s", step, path));
    TRY(team_agree(team, status));
    TRY(team_match(team, line));
    status = checkpoint_search(checkpoint, path, step, 0);
    return status == KILN_EMPTY ? FAIL(KILN_ERR_NOT_FOUND, "%s holds no checkpoint", path) : status;
}

kiln_status kiln_checkpoint_open(kiln_checkpoint **checkpoint, MPI_Comm comm, const char *path,
                                 int64_t step, const char *options)
{
    TRY(error_log(CHECK_GIVEN(checkpoint)));
    kiln_status status = checkpoint_create(checkpoint, comm, options);
    THEN(status, search_for_caller(*checkpoint, path, step));
    if (status < 0) {
        kiln_checkpoint_close(*checkpoint);
        *checkpoint = NULL;
    }
    return team_report_on(comm, status);
}
