/* The calls of fs.h that open a file. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/number.h"
#include "base/text.h"
#include "io/fs.h"

/* In a program that has closed a standard stream, what it prints would land in the file. */
static int above_standard_streams(int fd)
{
    if (fd > STDERR_FILENO)
        return fd;
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), code = errno;
    close(fd);
    errno = code;
    return moved;
}

/* Returns -1 and sets errno on failure. */
static int open_patiently(const char *path, int flags, double patience)
{
    double deadline = steady_seconds() + patience;
    for (;;) {
        int fd = open(path, flags | O_CLOEXEC, 0666);
        int code = errno;
        if (fd >= 0)
            return above_standard_streams(fd);
        if (code == EINVAL && (flags & O_DIRECT)) {
            flags &= ~O_DIRECT;
        } else if (code != EINTR && !((code == ENOENT || code == ESTALE) && nap_until(deadline))) {
            errno = code;
            return -1;
        }
    }
}

kiln_status fs_open(int *fd, const char *path, int flags, double patience)
{
    *fd = open_patiently(path, flags, patience);
    if (*fd >= 0)
        return KILN_OK;
    int code = errno;
    struct stat facts;
    /* This is how a socket refuses to open, but also how a device that has gone away does. */
    if (code == ENXIO && fs_stat(path, &facts) == KILN_OK && S_ISSOCK(facts.st_mode))
        return FAIL(KILN_ERR_DAMAGED, "%s is not a regular file", path);
    return error_system(code, "cannot %s %s", flags & O_CREAT ? "create" : "open", path);
}

void fs_copy_permissions(int fd, const struct stat *from)
{
    TEMP_FAILURE_RETRY(fchmod(fd, from->st_mode & ACCESSPERMS));
}

void fs_use_page_cache(int fd)
{
    fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) & ~O_DIRECT);
}

/* cachestat(2) came with Linux 6.5. Where it fails, nothing counts as cached. */
bool fs_is_cached(int fd, int64_t offset, int64_t bytes)
{
    enum { CACHESTAT_CALL = 451 };
    const int64_t range[2] = {offset, bytes};
    uint64_t pages[5] = {0}; /* cached, dirty, in writeback, evicted, recently evicted */
    return syscall(CACHESTAT_CALL, fd, range, pages, 0) == 0 &&
           (int64_t)pages[0] * sysconf(_SC_PAGESIZE) >= bytes - bytes / 8;
}

/* Only tmpfs has seals. Unlike statfs, this question never goes to a server. */
bool fs_is_in_memory(int fd)
{
    return fcntl(fd, F_GET_SEALS) >= 0;
}

void fs_start_writeback(int fd, int64_t offset, int64_t bytes)
{
    sync_file_range(fd, offset, bytes, SYNC_FILE_RANGE_WRITE);
}

/* Whether to repeat a failed transfer. */
static bool recover(int fd, bool *dropped_direct)
{
    if (errno != EINVAL || *dropped_direct)
        return errno == EINTR;
    fs_use_page_cache(fd);
    *dropped_direct = true;
    return true;
}

kiln_status fs_read_at(int fd, const char *path, void *data, size_t least, size_t most,
                       int64_t offset)
{
    bool dropped_direct = false;
    for (size_t done = 0; done < least;) {
        ssize_t moved = pread(fd, (char *)data + done, most - done, offset + (int64_t)done);
        if (moved > 0)
            done += (size_t)moved;
        else if (moved == 0)
            return FAIL(KILN_ERR_DAMAGED, "%s is cut short: it ends before byte %" PRId64, path,
                        offset + (int64_t)least);
        else if (!recover(fd, &dropped_direct))
            return error_system(errno, "cannot read %s", path);
    }
    return KILN_OK;
}

kiln_status fs_write_at(int fd, const char *path, const void *data, size_t bytes, int64_t offset)
{
    bool dropped_direct = false;
    for (size_t done = 0; done < bytes;) {
        ssize_t moved = pwrite(fd, (const char *)data + done, bytes - done, offset + (int64_t)done);
        if (moved > 0)
            done += (size_t)moved;
        else if (moved == 0 || !recover(fd, &dropped_direct))
            return error_system(moved == 0 ? ENOSPC : errno, "cannot write %s", path);
    }
    return KILN_OK;
}

kiln_status fs_sync_and_close(int fd, const char *path, kiln_status status)
{
    /* Only an interruption is repeated: after a real failure, fsync succeeds with the data gone. */
    if (status >= 0 && TEMP_FAILURE_RETRY(fsync(fd)) < 0)
        status = error_system(errno, "cannot sync %s", path);
    if (close(fd) < 0 && errno != EINTR && status >= 0)
        status = error_system(errno, "cannot close %s", path);
    return status;
}

void fs_close(int fd)
{
    if (fd >= 0)
        close(fd);
}

static kiln_status read_whole(int fd, const char *path, int64_t limit, char **data, size_t *size)
{
    struct stat facts;
    if (TEMP_FAILURE_RETRY(fstat(fd, &facts)) < 0)
        return error_system(errno, "cannot read %s", path);
    if (!S_ISREG(facts.st_mode))
        return FAIL(KILN_ERR_DAMAGED, "%s is not a regular file", path);
    if (facts.st_size > limit)
        return FAIL(KILN_ERR_DAMAGED, "%s has %s, past the limit of %s", path,
                    phrase_bytes(facts.st_size).text, phrase_bytes(limit).text);
    *size = (size_t)facts.st_size;
    TRY(ALLOCATE(*data, *size + 1));
    return fs_read_at(fd, path, *data, *size, *size, 0);
}

kiln_status fs_read_file(const char *path, int64_t limit, char **data, size_t *size)
{
    int fd;
    *data = NULL;
    TRY(fs_open(&fd, path, O_RDONLY | O_NONBLOCK, 0)); /* a FIFO in its place must not hang */
    kiln_status status = read_whole(fd, path, limit, data, size);
    fs_close(fd);
    if (status < 0) {
        free(*data);
        *data = NULL;
    }
    return status;
}

kiln_status fs_append_file(const char *path, const void *data, size_t size)
{
    int fd;
    TRY(fs_open(&fd, path, O_WRONLY | O_CREAT | O_NOFOLLOW, 0));
    off_t end = TEMP_FAILURE_RETRY(lseek(fd, 0, SEEK_END));
    return fs_sync_and_close(fd, path,
                             end < 0 ? error_system(errno, "cannot write %s", path)
                                     : fs_write_at(fd, path, data, size, end));
}
