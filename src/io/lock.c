#include "io/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "base/number.h"
#include "io/fs.h"

static LIST_HEAD(, lock) held = LIST_HEAD_INITIALIZER(held);
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void enter(void)
{
    pthread_mutex_lock(&mutex);
}

static void leave(void)
{
    pthread_mutex_unlock(&mutex);
}

/* Or a child that outlived a killed job would keep the next one out. */
static void in_child(void)
{
    for (struct lock *lock = LIST_FIRST(&held); lock; lock = LIST_NEXT(lock, link)) {
        fs_close(lock->fd);
        lock->fd = -1;
    }
    LIST_INIT(&held);
    leave();
}

static void watch_forks(void)
{
    pthread_atfork(enter, leave, in_child);
}

static bool means_no_locks(int code)
{
    return code == ENOSYS || code == ENOLCK || code == EOPNOTSUPP || code == EINVAL;
}

static kiln_status acquire(int fd, const char *path, double wait)
{
    double deadline = steady_seconds() + wait;
    struct flock whole = {.l_type = F_WRLCK};
    while (TEMP_FAILURE_RETRY(fcntl(fd, F_OFD_SETLK, &whole)) < 0 && !means_no_locks(errno)) {
        if (errno != EAGAIN && errno != EACCES)
            return error_system(errno, "cannot lock %s", path);
        if (!nap_until(deadline))
            return FAIL(KILN_ERR_BUSY, "another job holds the lock %s", path);
    }
    return KILN_OK;
}

kiln_status lock_take(struct lock *lock, const char *path, double wait)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    TRY(fs_open(&lock->fd, path, O_RDWR | O_CREAT | O_NOFOLLOW, 0));
    enter();
    LIST_INSERT_HEAD(&held, lock, link);
    leave();
    kiln_status status = acquire(lock->fd, path, wait);
    if (status < 0)
        lock_release(lock);
    return status;
}

void lock_release(struct lock *lock)
{
    /* A child that has only just been made may still have the file open. */
    TEMP_FAILURE_RETRY(fcntl(lock->fd, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK}));
    enter();
    LIST_REMOVE(lock, link);
    fs_close(lock->fd);
    lock->fd = -1;
    leave();
}

kiln_status lock_write(int fd, const char *path, const void *record, size_t size)
{
    TRY(fs_write_at(fd, path, record, size, 0));
    /* The descriptor stays open, so NFS would not show the record to other nodes otherwise. */
    if (TEMP_FAILURE_RETRY(fdatasync(fd)) < 0)
        return error_system(errno, "cannot sync %s", path);
    return KILN_OK;
}

kiln_status lock_inspect(const char *path, enum lock_state *state, void *record, size_t size)
{
    *state = LOCK_FREE;
    memset(record, 0, size);
    int fd;
    kiln_status status = fs_open(&fd, path, O_RDONLY | O_NONBLOCK, 0);
    if (status < 0)
        return status == KILN_ERR_NOT_FOUND ? KILN_OK : status;

    /* The lock first: a writer that closes updates its record before it lets go. */
    struct flock whole = {.l_type = F_RDLCK};
    if (TEMP_FAILURE_RETRY(fcntl(fd, F_OFD_GETLK, &whole)) < 0)
        *state = LOCK_UNSUPPORTED;
    else if (whole.l_type != F_UNLCK)
        *state = LOCK_HELD;
    status = fs_read_at(fd, path, record, size, size, 0);
    fs_close(fd);
    return status == KILN_ERR_DAMAGED ? KILN_OK : status;
}
