#include "io/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/number.h"
#include "io/driver.h"
#include "io/fs.h"
#include "io/machine.h"

/* Below this, asking for the space first and writing directly take more requests than they save. */
#define LEAST_LARGE_WRITE (256 * KIB)
#define MOST_OPENED_AHEAD 8

struct slot {
    pthread_mutex_t mutex;
    struct open_file file;
    bool is_open;
    int users;
    size_t writes_left;
    int64_t announced_bytes, reserve_from, reserve_to;
};

struct file_set {
    struct file_set_request request;
    const struct driver *driver;
    struct slot *slots;
    sem_t free_requests;
    atomic_bool device_fills_buffers; /* for the file opened last */
    bool can_evict, is_in_memory;
    _Atomic(struct slot *) idle; /* the one file that stays open with no reader */
};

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

kiln_status file_set_create(struct file_set **set, const struct file_set_request *request)
{
    TRY(ALLOCATE(*set, 1));
    (*set)->driver = request->driver == DRIVER_MPIIO ? &mpiio_driver : &posix_driver;
    sem_init(&(*set)->free_requests, 0, (unsigned)request->depth);
    TRY(ALLOCATE((*set)->slots, request->count));
    (*set)->request = *request;
    (*set)->can_evict = request->recycles && machine_can_evict();
    for (size_t i = 0; i < request->count; i++)
        pthread_mutex_init(&(*set)->slots[i].mutex, NULL);
    return KILN_OK;
}

bool file_set_is_threaded(const struct file_set *set)
{
    return set->driver->threaded;
}

kiln_status file_set_apply_hints(const struct file_set *set)
{
    const struct file_set_request *request = &set->request;
    if (request->driver != DRIVER_MPIIO || request->options->hints.count == 0)
        return KILN_OK;
    char path[PATH_MAX];
    for (size_t i = 0; i < request->count; i++) {
        TRY(fs_path(path, "%s/%s", request->directory, request->specs[i].name));
        TRY(mpiio_create(path, request->options));
    }
    return KILN_OK;
}

void file_set_announce(struct file_set *set, size_t file, int64_t offset, int64_t bytes)
{
    struct slot *slot = &set->slots[file];
    slot->announced_bytes += bytes;
    slot->reserve_from = slot->writes_left++ ? MIN(slot->reserve_from, offset) : offset;
    slot->reserve_to = offset == UNPLACED ? UNPLACED : MAX(slot->reserve_to, offset + bytes);
}

static bool goes_direct(const struct file_set *set, const struct slot *slot)
{
    return set->driver->direct && set->request.direct &&
           (!set->request.writing || slot->announced_bytes >= LEAST_LARGE_WRITE);
}

/* Only tmpfs has seals. Unlike statfs, this question never goes to a server. */
static bool is_in_memory(int fd)
{
    return fcntl(fd, F_GET_SEALS) >= 0;
}

/* Not posix_fallocate, which writes zeros over other ranks' data where this is missing. */
static kiln_status preallocate(const struct slot *slot)
{
    int64_t bytes = slot->reserve_to - slot->reserve_from;
    if (bytes < LEAST_LARGE_WRITE || is_in_memory(slot->file.fd) ||
        TEMP_FAILURE_RETRY(fallocate(slot->file.fd, 0, slot->reserve_from, bytes)) == 0 ||
        errno == EOPNOTSUPP || errno == ENOSYS || errno == EINVAL)
        return KILN_OK;
    return error_system(errno, "cannot allocate space for %s", slot->file.path);
}

/* cachestat(2) came with Linux 6.5. Where it fails, nothing counts as cached. */
static bool is_cached(int fd, int64_t bytes)
{
    enum { CACHESTAT_CALL = 451 };
    const uint64_t whole_file[2] = {0, 0};
    uint64_t pages[5] = {0}; /* cached, dirty, in writeback, evicted, recently evicted */
    return syscall(CACHESTAT_CALL, fd, whole_file, pages, 0) == 0 &&
           (int64_t)pages[0] * sysconf(_SC_PAGESIZE) >= bytes - bytes / 8;
}

static kiln_status open_slot(struct file_set *set, struct slot *slot)
{
    const struct file_set_request *request = &set->request;
    const struct file_spec *spec = &request->specs[slot - set->slots];
    struct open_file *file = &slot->file;
    char path[PATH_MAX];
    TRY(fs_path(path, "%s/%s", request->directory, spec->name));
    if (!file->path)
        TRY(DUPLICATE(file->path, path));

    int direct = goes_direct(set, slot) ? O_DIRECT : 0;
    TRY(request->writing ? fs_open(&file->fd, path, O_WRONLY | O_CREAT | direct, request->patience)
                         : file_spec_open(&file->fd, path, spec, direct, request->patience));
    bool uses_cache = direct && request->reads_cache && is_cached(file->fd, spec->size);
    if (uses_cache)
        fs_use_page_cache(file->fd);
    set->device_fills_buffers = file->is_direct = direct && !uses_cache;
    kiln_status status = preallocate(slot);
    THEN(status, set->driver->attach(file, request->writing, request->options));
    slot->is_open = status >= 0;
    if (!slot->is_open)
        fs_close(file->fd);
    return status;
}

static kiln_status close_slot(const struct file_set *set, struct slot *slot, bool durably)
{
    if (!slot->is_open)
        return KILN_OK;
    slot->is_open = false;
    kiln_status status = set->driver->detach(&slot->file, durably);
    if (durably)
        return unsynced_add(set->request.unsynced, slot->file.fd, slot->file.path, status);
    fs_close(slot->file.fd);
    return KILN_OK;
}

kiln_status file_set_open_ahead(struct file_set *set)
{
    int opened = 0;
    for (size_t i = 0; i < set->request.count && opened < MOST_OPENED_AHEAD; i++) {
        struct slot *slot = &set->slots[i];
        if (!goes_direct(set, slot))
            continue;
        TRY(open_slot(set, slot));
        set->is_in_memory = is_in_memory(slot->file.fd);
        opened = machine_descriptors_are_scarce(slot->file.fd) ? MOST_OPENED_AHEAD : opened + 1;
    }
    return KILN_OK;
}

bool file_set_is_in_memory(const struct file_set *set)
{
    return set->is_in_memory;
}

static kiln_status acquire(struct file_set *set, struct slot *slot)
{
    pthread_mutex_lock(&slot->mutex);
    kiln_status status = slot->is_open ? KILN_OK : open_slot(set, slot);
    slot->users += status >= 0;
    pthread_mutex_unlock(&slot->mutex);
    return status;
}

static void begin_request(struct file_set *set)
{
    TEMP_FAILURE_RETRY(sem_wait(&set->free_requests));
}

/* A worker that waits for its turn goes first, or the device would idle while this one hashes. */
static kiln_status end_request(struct file_set *set, kiln_status status)
{
    int free_requests;
    sem_getvalue(&set->free_requests, &free_requests);
    sem_post(&set->free_requests);
    if (free_requests == 0)
        sched_yield();
    return status;
}

kiln_status file_set_write(struct file_set *set, size_t file, const char *data, size_t bytes,
                           int64_t offset)
{
    struct slot *slot = &set->slots[file];
    TRY(acquire(set, slot));
    begin_request(set);
    TRY(end_request(set, set->driver->write(&slot->file, data, bytes, offset)));
    fs_start_writeback(slot->file.fd, offset, (int64_t)bytes);
    pthread_mutex_lock(&slot->mutex);
    kiln_status status = --slot->writes_left == 0 ? close_slot(set, slot, true) : KILN_OK;
    pthread_mutex_unlock(&slot->mutex);
    return status;
}

kiln_status file_set_read(struct file_set *set, size_t file, char *data, size_t bytes,
                          int64_t offset)
{
    struct slot *slot = &set->slots[file];
    TRY(acquire(set, slot));
    begin_request(set);
    kiln_status status = end_request(set, set->driver->read(&slot->file, data, bytes, offset));
    pthread_mutex_lock(&slot->mutex);
    bool unused = --slot->users == 0;
    pthread_mutex_unlock(&slot->mutex);

    struct slot *earlier = unused ? atomic_exchange(&set->idle, slot) : NULL;
    if (earlier && earlier != slot) {
        pthread_mutex_lock(&earlier->mutex);
        if (earlier->users == 0)
            close_slot(set, earlier, false);
        pthread_mutex_unlock(&earlier->mutex);
    }
    return status;
}

void file_set_recycle(const struct file_set *set, char *data, size_t bytes)
{
    if (set->can_evict && set->device_fills_buffers)
        machine_evict(data, bytes);
}

void file_set_free(struct file_set *set)
{
    if (!set)
        return;
    for (size_t i = 0; i < set->request.count; i++) {
        close_slot(set, &set->slots[i], false);
        free(set->slots[i].file.path);
        pthread_mutex_destroy(&set->slots[i].mutex);
    }
    sem_destroy(&set->free_requests);
    free(set->slots);
    free(set);
}
