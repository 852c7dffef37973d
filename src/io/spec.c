#include "io/spec.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "io/fs.h"

static kiln_status check_facts(const struct file_spec *spec, kiln_status found,
                               const struct stat *facts)
{
    if (found == KILN_ERR_NOT_FOUND)
        return FAIL(KILN_ERR_DAMAGED, "%s is missing", spec->name);
    TRY(found);
    if (!S_ISREG(facts->st_mode))
        return FAIL(KILN_ERR_DAMAGED, "%s is not a regular file", spec->name);
    if (facts->st_size != spec->size)
        return FAIL(KILN_ERR_DAMAGED, "%s is %s: expected %" PRId64 " bytes, found %" PRId64,
                    spec->name, facts->st_size < spec->size ? "truncated" : "too long", spec->size,
                    (int64_t)facts->st_size);
    return KILN_OK;
}

kiln_status file_spec_check(const char *directory, const struct file_spec *spec)
{
    char path[PATH_MAX];
    struct stat facts;
    TRY(fs_path(path, "%s/%s", directory, spec->name));
    return check_facts(spec, fs_stat(path, &facts), &facts);
}

kiln_status file_spec_open(int *fd, const char *path, const struct file_spec *spec, int flags,
                           double patience)
{
    struct stat facts = {0};
    kiln_status status = fs_open(fd, path, O_RDONLY | O_NONBLOCK | flags, patience);
    if (status >= 0 && TEMP_FAILURE_RETRY(fstat(*fd, &facts)) < 0)
        status = error_system(errno, "cannot read %s", path);
    status = check_facts(spec, status, &facts);
    if (status < 0) {
        fs_close(*fd);
        *fd = -1;
    }
    return status;
}
