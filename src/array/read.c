/* Inspecting and reading one array file. Rank 0 looks at it on behalf of all. */
#include <fcntl.h>
#include <inttypes.h>

#include "array/access.h"
#include "base/dtype.h"
#include "format/npy.h"
#include "format/npy_type.h"
#include "io/fs.h"

#define READ_ATTEMPTS 5

static kiln_status find_size(const char *path, int64_t *size)
{
    struct stat facts;
    TRY(fs_stat(path, &facts));
    *size = facts.st_size;
    return S_ISREG(facts.st_mode) ? KILN_OK : FAIL(KILN_ERR_FOREIGN, "it is not a regular file");
}

static kiln_status read_header(const char *path, kiln_array_info *info)
{
    int64_t size, data_bytes = 0;
    TRY(find_size(path, &size));
    size_t length = (size_t)MIN(size, NPY_MAX_HEADER);
    char *bytes;
    int fd = -1;
    kiln_status status = ALLOCATE(bytes, length);
    THEN(status, fs_open(&fd, path, O_RDONLY, 0));
    THEN(status, fs_read_at(fd, path, bytes, length, length, 0));
    THEN(status, npy_decode(bytes, length, info, &data_bytes));
    fs_close(fd);
    free(bytes);
    TRY(status);

    int64_t expected = info->data_offset + data_bytes;
    if (size != expected)
        return FAIL(KILN_ERR_DAMAGED,
                    "the file is %s: the shape %s needs %" PRId64 " bytes, found %" PRId64,
                    size < expected ? "truncated" : "too long, as if it held several arrays",
                    phrase_tuple(info->ndim, info->shape).text, expected, size);
    return KILN_OK;
}

static kiln_status share_header(const struct team *team, const char *path, kiln_array_info *info)
{
    TRY(team_follow(team, team->rank == 0 ? read_header(path, info) : KILN_OK));
    return team_broadcast(team, info, sizeof *info);
}

kiln_status kiln_array_inspect(MPI_Comm comm, const char *path, kiln_array_info *info)
{
    struct team team;
    kiln_status status = team_open(&team, comm);
    THEN(status, team_agree(&team, path ? CHECK_GIVEN(info) : CHECK_GIVEN(path)));
    THEN(status, access_match(&team, path, NULL));
    THEN(status, ERROR_IN(share_header(&team, path, info), "%s", path));
    team_close(&team);
    return team_report_on(comm, status);
}

static kiln_status check_headerless_size(const char *path, const kiln_field_info *wanted)
{
    int64_t size;
    TRY(find_size(path, &size));
    if (size != wanted->raw_bytes)
        return FAIL(KILN_ERR_MISMATCH,
                    "the shape %s of %s needs %" PRId64 " bytes, but the file has %" PRId64,
                    phrase_tuple(wanted->ndim, wanted->shape).text,
                    dtype_phrase(wanted->dtype, wanted->element_size).text, wanted->raw_bytes,
                    size);
    return KILN_OK;
}

static kiln_status match_header(const struct array_access *access, const kiln_array_info *header,
                                kiln_field_info *stored)
{
    *stored = npy_field_info(header);
    TRY(field_info_check(stored));
    kiln_field_info wanted = access->info, found = *stored;
    if (wanted.dtype == KILN_RECORD && wanted.element_size == stored->element_size)
        found.dtype = stored->dtype = KILN_RECORD;
    if (wanted.record_type && found.record_type &&
        npy_types_equal(wanted.record_type, found.record_type))
        found.record_type = NULL;
    wanted.ndim -= access->is_scalar;
    found.ndim = header->ndim;
    return field_check_match(&wanted, &found);
}

static kiln_status read_file(struct array_access *access)
{
    const struct team *team = &access->engine.team;
    kiln_array_info header = {0};
    kiln_field_info stored = access->info;
    if (access->is_npy) {
        TRY(share_header(team, access->path, &header));
        TRY(team_agree(team, match_header(access, &header, &stored)));
    } else {
        TRY(team_follow(team,
                        team->rank == 0 ? check_headerless_size(access->path, &stored) : KILN_OK));
    }
    char absolute[PATH_MAX] = "";
    TRY(team_follow(team, team->rank == 0 ? fs_resolve(absolute, access->path) : KILN_OK));
    return access_transfer(access, absolute, &stored, header.data_offset);
}

/* The header and each rank's cells come through separate opens, and a write may replace the file
 * between them. */
static kiln_status read_one_version(struct array_access *access)
{
    const struct team *team = &access->engine.team;
    for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
        struct file_version version = {0};
        if (team->rank == 0)
            version = fs_version(access->path);
        kiln_status status = read_file(access);
        bool has_changed = team->rank == 0 && fs_has_changed(access->path, version);
        TRY(team_broadcast(team, &has_changed, sizeof has_changed));
        if (!has_changed)
            return status;
    }
    return FAIL(KILN_ERR_BUSY, "it keeps changing while it is read");
}

kiln_status kiln_array_read(MPI_Comm comm, const char *path, const kiln_field *field,
                            const char *options)
{
    struct array_access access;
    kiln_status status = access_begin(&access, comm, path, field, options, false);
    THEN(status, read_one_version(&access));
    return access_end(&access, comm, status);
}
