/* MPI-IO, by independent and contiguous transfers on files that each rank opens by itself.
 * Open MPI's collective writes report success on a full disk, and its collective open hangs when
 * one rank fails. The pipeline has already gathered the data, so neither would gain anything. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/number.h"
#include "io/driver.h"
#include "io/fs.h"
#include "team/team.h"

#define LONGEST_SAFE_PATH 200 /* Open MPI aborts from 245 */
#define OPEN_ATTEMPTS 3

/* Open MPI does not tell a full disk from other failures, but it leaves the cause in errno. */
static kiln_status check(int code, const char *action, const char *path)
{
    if (code == MPI_SUCCESS)
        return KILN_OK;
    if (errno == ENOSPC || errno == EDQUOT)
        return error_system(errno, "cannot %s %s", action, path);
    int class = MPI_ERR_IO;
    MPI_Error_class(code, &class);
    team_check(code, path);
    error_format("cannot %s %s", action, kiln_last_error());
    if (class == MPI_ERR_NO_SPACE || class == MPI_ERR_QUOTA)
        return KILN_ERR_NO_SPACE;
    return class == MPI_ERR_ACCESS || class == MPI_ERR_READ_ONLY ? KILN_ERR_PERMISSION
                                                                 : KILN_ERR_IO;
}

static int open_with_hints(const char *name, int mode, const struct options *options,
                           MPI_File *file)
{
    MPI_Info hints;
    int code = MPI_Info_create(&hints);
    if (code != MPI_SUCCESS)
        return code;
    for (size_t i = 0; i < options->hints.count; i++)
        MPI_Info_set(hints, options->hints.items[i].key, options->hints.items[i].value);
    /* An interruption looks like any other failure here, and opening again does no harm. */
    int attempts = OPEN_ATTEMPTS;
    do
        errno = 0;
    while ((code = MPI_File_open(MPI_COMM_SELF, name, mode, hints, file)) != MPI_SUCCESS &&
           --attempts > 0);
    MPI_Info_free(&hints);
    if (code == MPI_SUCCESS)
        MPI_File_set_errhandler(*file, MPI_ERRORS_RETURN);
    return code;
}

kiln_status mpiio_create(const char *path, const struct options *options)
{
    if (strlen(path) > LONGEST_SAFE_PATH || strchr(path, ':'))
        return FAIL(KILN_ERR_INVALID,
                    "MPI-IO cannot apply hints to %s: the path must be at most %d bytes, with no "
                    "colon",
                    path, LONGEST_SAFE_PATH);
    MPI_File file;
    TRY(check(open_with_hints(path, MPI_MODE_WRONLY | MPI_MODE_CREATE, options, &file), "create",
              path));
    return check(MPI_File_close(&file), "close", path);
}

/* MPI gets the descriptor's name in /proc. It is short and has no colon, which ROMIO takes for a
 * prefix, and Open MPI cannot leave its lock files beside it. */
static kiln_status mpiio_attach(struct open_file *file, bool writing, const struct options *options)
{
    char alias[64];
    snprintf(alias, sizeof alias, "/proc/%ld/fd/%d", (long)getpid(), file->fd);
    return check(
        open_with_hints(alias, writing ? MPI_MODE_WRONLY : MPI_MODE_RDONLY, options, &file->mpi),
        "open", file->path);
}

/* Open MPI shows a failed transfer only as a short count, with the cause left in errno. */
static kiln_status move(struct open_file *file, bool writing, char *data, size_t bytes,
                        int64_t offset)
{
    const char *action = writing ? "write" : "read";
    for (size_t done = 0; done < bytes;) {
        MPI_Status outcome;
        MPI_Offset at = offset + (int64_t)done;
        int wanted = (int)(bytes - done), moved = 0;
        errno = 0;
        int code = writing
                       ? MPI_File_write_at(file->mpi, at, data + done, wanted, MPI_BYTE, &outcome)
                       : MPI_File_read_at(file->mpi, at, data + done, wanted, MPI_BYTE, &outcome);
        int cause = errno;
        if (code == MPI_SUCCESS)
            MPI_Get_count(&outcome, MPI_BYTE, &moved);
        if (moved > 0 && moved <= wanted)
            done += (size_t)moved;
        else if (cause == 0 && code != MPI_SUCCESS)
            return check(code, action, file->path);
        else if (cause != EINTR)
            return error_system(cause ? cause : EIO, "cannot %s %s", action, file->path);
    }
    return KILN_OK;
}

static kiln_status mpiio_write(struct open_file *file, const char *data, size_t bytes,
                               int64_t offset)
{
    return move(file, true, (char *)data, bytes, offset);
}

static kiln_status mpiio_read(struct open_file *file, char *data, size_t bytes, int64_t offset)
{
    return move(file, false, data, bytes, offset);
}

static kiln_status sync_file(const struct open_file *file)
{
    int code;
    do
        errno = 0;
    while ((code = MPI_File_sync(file->mpi)) != MPI_SUCCESS && errno == EINTR);
    return check(code, "sync", file->path);
}

static kiln_status mpiio_detach(struct open_file *file, bool flush)
{
    kiln_status status = flush ? sync_file(file) : KILN_OK;
    errno = 0;
    int closed = MPI_File_close(&file->mpi);
    TRY(status);
    return flush ? check(closed, "close", file->path) : KILN_OK;
}

const struct driver mpiio_driver = {
    .attach = mpiio_attach,
    .write = mpiio_write,
    .read = mpiio_read,
    .detach = mpiio_detach,
};
