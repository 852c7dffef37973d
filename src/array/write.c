/* Writing one array file: into a hidden draft beside it, which is synced and then renamed. */
#include <fcntl.h>

#include "array/access.h"
#include "format/npy.h"
#include "format/npy_type.h"
#include "io/fs.h"

/* Only rank 0 has the paths. */
struct draft {
    char header[NPY_MAX_WRITTEN_HEADER];
    size_t header_size;
    char directory[PATH_MAX];
    char target[PATH_MAX];
    char path[PATH_MAX];
    struct stat replaced; /* zero if the file is new */
};

static kiln_status make_header(const struct array_access *access, struct draft *draft)
{
    const kiln_field_info *field = &access->info;
    kiln_array_info info = {.order = field->order,
                            .ndim = access->is_scalar ? 0 : field->ndim,
                            .element_size = field->element_size};
    struct phrase plain = npy_type_phrase(field->dtype, field->element_size);
    const char *description = field->record_type ? field->record_type : plain.text;
    COPY_TEXT(info.record_type, description);
    memcpy(info.shape, field->shape, sizeof info.shape);
    return npy_encode(&info, draft->header, &draft->header_size);
}

/* A symbolic link stays, and the file behind it is replaced. */
static kiln_status find_target(struct draft *draft, const char *path)
{
    char parent[PATH_MAX];
    const char *name = fs_parent(parent, path);
    if (fs_stat(path, &draft->replaced) < 0) {
        if (fs_stat_link(path, &draft->replaced) == KILN_OK && S_ISLNK(draft->replaced.st_mode))
            return FAIL(KILN_ERR_NOT_FOUND, "it is a symbolic link that leads to no file");
        draft->replaced = (struct stat){0};
        if (!*name)
            return FAIL(KILN_ERR_INVALID, "the path names a directory");
        TRY(fs_make_directories(parent));
        TRY(fs_resolve(draft->directory, parent));
        return fs_path(draft->target, "%s/%s", draft->directory, name);
    }
    if (!S_ISREG(draft->replaced.st_mode))
        return FAIL(KILN_ERR_INVALID, "it exists and is not a regular file");
    TRY(fs_resolve(draft->target, path));
    fs_parent(draft->directory, draft->target);
    return fs_check_writable(draft->target);
}

static kiln_status place_draft(struct draft *draft, const char *path)
{
    char uuid[UUID_SIZE];
    TRY(text_new_uuid(uuid));
    TRY(find_target(draft, path));
    TRY(fs_check_writable(draft->directory));
    return fs_path(draft->path, "%s/.kiln-%s.part", draft->directory, uuid);
}

/* The header comes last, since striping hints count only for a file that does not exist yet. */
static kiln_status publish(const struct draft *draft)
{
    int fd;
    TRY(fs_open(&fd, draft->path, O_WRONLY | O_CREAT, 0));
    kiln_status status = fs_write_at(fd, draft->path, draft->header, draft->header_size, 0);
    if (draft->replaced.st_mode)
        fs_copy_permissions(fd, &draft->replaced);
    TRY(fs_sync_and_close(fd, draft->path, status));
    TRY(fs_rename(draft->path, draft->target));
    return fs_sync_directory(draft->directory);
}

static void discard(const struct draft *draft, kiln_status status)
{
    struct failure failure;
    failure_keep(&failure, status);
    if (fs_remove(draft->path) < 0)
        warning_log("%s", kiln_last_error());
    failure_raise(&failure);
}

static kiln_status write_file(struct array_access *access, struct draft *draft)
{
    const struct team *team = &access->engine.team;
    bool leads = team->rank == 0;
    TRY(team_agree(team, access->is_npy ? make_header(access, draft) : KILN_OK));
    TRY(team_follow(team, leads ? place_draft(draft, access->path) : KILN_OK));
    kiln_status status =
        access_transfer(access, draft->path, &access->info, (int64_t)draft->header_size);
    THEN(status, team_follow(team, leads ? publish(draft) : KILN_OK));
    if (status < 0 && leads)
        discard(draft, status);
    return status;
}

kiln_status kiln_array_write(MPI_Comm comm, const char *path, const kiln_field *field,
                             const char *options)
{
    struct array_access access;
    struct draft *draft = NULL;
    kiln_status status = access_begin(&access, comm, path, field, options, true);
    THEN(status, team_agree(&access.engine.team, ALLOCATE(draft, 1)));
    THEN(status, write_file(&access, draft));
    free(draft);
    return access_end(&access, comm, status);
}
