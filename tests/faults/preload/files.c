/* The C library's calls on files, as Kiln and MPI-IO make them. */
#include <dirent.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "interpose.h"

#define DIRECT_ALIGNMENT 4096

#define CALL(what, function, ...)                                                                  \
    ((struct call){.kind = what, .name = #function, .by_kiln = CALLER == KILN_ITSELF, __VA_ARGS__})
#define ON_PATH(named) .path = watched_path(named), .fd = -1
#define ON_DESCRIPTOR(number) .path = watched_descriptor(number), .fd = (number)

/* Evaluates `real`, which fails with -1 and may use `verdict`, unless the verdict forbids it. */
#define JUDGED(described, real)                                                                    \
    __extension__({                                                                                \
        const struct call judged = described;                                                      \
        struct verdict verdict = call_begin(&judged);                                              \
        conclude(&judged, verdict, verdict.error && !verdict.happens ? -1 : (int64_t)(real));      \
    })

static int64_t conclude(const struct call *call, struct verdict verdict, int64_t result)
{
    call_end(call, result);
    if (!verdict.error || (verdict.happens && result < 0))
        return result;
    errno = verdict.error;
    return -1;
}

static int my_open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    bool has_mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    mode_t mode = has_mode ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    struct call call =
        CALL(flags & O_CREAT ? CALL_CREATE : CALL_OPEN, open, ON_PATH(path), .flags = flags);
    int fd = (int)JUDGED(call, REAL(open)(path, flags, mode));
    watch_descriptor(fd, call.path, flags);
    return fd;
}

/* On Linux the descriptor is gone even if this fails. */
static int my_close(int fd)
{
    char path[WATCHED_PATH_BYTES];
    int flags;
    if (!unwatch_descriptor(fd, path, &flags))
        return REAL(close)(fd);
    struct call call = CALL((flags & O_ACCMODE) == O_RDONLY ? CALL_CLOSE : CALL_CLOSE_WRITTEN,
                            close, .path = path, .fd = fd);
    struct verdict verdict = call_begin(&call);
    return (int)conclude(&call, verdict, REAL(close)(fd));
}

/* A direct transfer comes up short by whole pages. */
static size_t shortened(int fd, size_t bytes, size_t at_most)
{
    if (at_most && (REAL(fcntl)(fd, F_GETFL) & O_DIRECT))
        at_most += -at_most % DIRECT_ALIGNMENT;
    return at_most && at_most < bytes ? at_most : bytes;
}

static ssize_t my_pread(int fd, void *data, size_t bytes, off_t offset)
{
    return JUDGED(CALL(CALL_READ, pread, ON_DESCRIPTOR(fd), .offset = offset, .bytes = bytes),
                  REAL(pread)(fd, data, shortened(fd, bytes, verdict.at_most), offset));
}

static ssize_t my_pwrite(int fd, const void *data, size_t bytes, off_t offset)
{
    return JUDGED(CALL(CALL_WRITE, pwrite, ON_DESCRIPTOR(fd), .offset = offset, .bytes = bytes),
                  REAL(pwrite)(fd, data, shortened(fd, bytes, verdict.at_most), offset));
}

static int my_fsync(int fd)
{
    return (int)JUDGED(CALL(CALL_SYNC, fsync, ON_DESCRIPTOR(fd)), REAL(fsync)(fd));
}

static int my_fdatasync(int fd)
{
    return (int)JUDGED(CALL(CALL_SYNC, fsync, ON_DESCRIPTOR(fd)), REAL(fdatasync)(fd));
}

static int my_fallocate(int fd, int mode, off_t offset, off_t bytes)
{
    return (int)JUDGED(CALL(CALL_RESERVE, fallocate, ON_DESCRIPTOR(fd), .offset = offset),
                       REAL(fallocate)(fd, mode, offset, bytes));
}

static int my_ftruncate(int fd, off_t size)
{
    return (int)JUDGED(CALL(CALL_WRITE, ftruncate, ON_DESCRIPTOR(fd), .offset = size),
                       REAL(ftruncate)(fd, size));
}

static off_t my_lseek(int fd, off_t offset, int whence)
{
    return JUDGED(CALL(CALL_LOOK, lseek, ON_DESCRIPTOR(fd)), REAL(lseek)(fd, offset, whence));
}

/* A lock that `happens` without an error is one that no other node sees. */
static int lock_unseen(int command, struct flock *lock)
{
    if (command == F_OFD_GETLK)
        lock->l_type = F_UNLCK;
    return 0;
}

static int my_fcntl(int fd, int command, ...)
{
    va_list arguments;
    va_start(arguments, command);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (command == F_GET_SEALS) { /* so that tmpfs passes for a disk */
        errno = EINVAL;
        return -1;
    }
    if (command != F_OFD_SETLK && command != F_OFD_GETLK && command != F_SETLK &&
        command != F_SETLKW)
        return REAL(fcntl)(fd, command, argument);
    return (int)JUDGED(CALL(CALL_LOCK, fcntl, ON_DESCRIPTOR(fd), .flags = command),
                       verdict.happens ? lock_unseen(command, argument)
                                       : REAL(fcntl)(fd, command, argument));
}

static int my_stat(const char *path, struct stat *facts)
{
    return (int)JUDGED(CALL(CALL_LOOK, stat, ON_PATH(path)), REAL(stat)(path, facts));
}

static int my_lstat(const char *path, struct stat *facts)
{
    return (int)JUDGED(CALL(CALL_LOOK, lstat, ON_PATH(path)), REAL(lstat)(path, facts));
}

static int my_fstat(int fd, struct stat *facts)
{
    return (int)JUDGED(CALL(CALL_LOOK, fstat, ON_DESCRIPTOR(fd)), REAL(fstat)(fd, facts));
}

static int my_statvfs(const char *path, struct statvfs *facts)
{
    return (int)JUDGED(CALL(CALL_LOOK, statvfs, ON_PATH(path)), REAL(statvfs)(path, facts));
}

static int my_faccessat(int directory, const char *path, int mode, int flags)
{
    return (int)JUDGED(CALL(CALL_LOOK, faccessat, ON_PATH(path)),
                       REAL(faccessat)(directory, path, mode, flags));
}

static char *my_realpath(const char *path, char *absolute)
{
    char *found = NULL;
    JUDGED(CALL(CALL_LOOK, realpath, ON_PATH(path)),
           (found = REAL(realpath)(path, absolute)) ? 0 : -1);
    return found;
}

static DIR *my_opendir(const char *path)
{
    DIR *stream = NULL;
    int fd = (int)JUDGED(CALL(CALL_OPEN, opendir, ON_PATH(path)),
                         (stream = REAL(opendir)(path)) ? dirfd(stream) : -1);
    watch_descriptor(fd, watched_path(path), O_RDONLY);
    return stream;
}

static struct dirent *my_readdir(DIR *stream)
{
    struct dirent *entry = NULL;
    JUDGED(CALL(CALL_LOOK, readdir, ON_DESCRIPTOR(dirfd(stream))),
           (entry = REAL(readdir)(stream)) ? 0 : -1);
    return entry;
}

static int my_closedir(DIR *stream)
{
    char path[WATCHED_PATH_BYTES];
    int flags;
    unwatch_descriptor(dirfd(stream), path, &flags);
    return REAL(closedir)(stream);
}

static int my_mkdir(const char *path, mode_t mode)
{
    return (int)JUDGED(CALL(CALL_MKDIR, mkdir, ON_PATH(path)), REAL(mkdir)(path, mode));
}

static int my_rename(const char *from, const char *to)
{
    return (int)JUDGED(CALL(CALL_RENAME, rename, ON_PATH(from), .target = to),
                       REAL(rename)(from, to));
}

static int my_unlink(const char *path)
{
    return (int)JUDGED(CALL(CALL_REMOVE, unlink, ON_PATH(path)), REAL(unlink)(path));
}

static int my_rmdir(const char *path)
{
    return (int)JUDGED(CALL(CALL_REMOVE, rmdir, ON_PATH(path)), REAL(rmdir)(path));
}

/* With 64-bit offsets everywhere, the two names mean one function. */
#define INTERPOSE_BOTH(name)                                                                       \
    INTERPOSE(name, my_##name);                                                                    \
    INTERPOSE(name##64, my_##name)

INTERPOSE_BOTH(open);
INTERPOSE_BOTH(pread);
INTERPOSE_BOTH(pwrite);
INTERPOSE_BOTH(fallocate);
INTERPOSE_BOTH(ftruncate);
INTERPOSE_BOTH(lseek);
INTERPOSE_BOTH(fcntl);
INTERPOSE_BOTH(stat);
INTERPOSE_BOTH(lstat);
INTERPOSE_BOTH(fstat);
INTERPOSE_BOTH(statvfs);
INTERPOSE_BOTH(readdir);
INTERPOSE(close, my_close);
INTERPOSE(fsync, my_fsync);
INTERPOSE(fdatasync, my_fdatasync);
INTERPOSE(faccessat, my_faccessat);
INTERPOSE(realpath, my_realpath);
INTERPOSE(opendir, my_opendir);
INTERPOSE(closedir, my_closedir);
INTERPOSE(mkdir, my_mkdir);
INTERPOSE(rename, my_rename);
INTERPOSE(unlink, my_unlink);
INTERPOSE(rmdir, my_rmdir);
