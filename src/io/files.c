#include "io/files.h"

#include <errno.h>
#include <fcntl.h>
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
#define LEAST_HUGE_WRITE (256 * MIB)
#define WRITES_BETWEEN_DROPS 16
#define CACHE_SAMPLE (4 * MIB) /* asking about all of a file takes time in proportion */

struct slot {
    const struct file_spec *spec;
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
    struct slot *slots, *slots_end;
    sem_t free_requests;
    atomic_bool device_fills_buffers; /* for the file opened last */
    bool can_evict, is_in_memory;
    _Atomic(struct slot *) idle; /* the one file that stays open with no reader */
};

kiln_status file_set_create(struct file_set **set, const struct file_set_request *request)
{
    TRY(ALLOCATE(*set, 1));
    (*set)->driver = request->driver == DRIVER_MPIIO ? &mpiio_driver : &posix_driver;
    sem_init(&(*set)->free_requests, 0, (unsigned)request->depth);
    TRY(ALLOCATE((*set)->slots, request->end - request->first));
    (*set)->request = *request;
    (*set)->can_evict = request->recycles && machine_can_evict();
    (*set)->slots_end = (*set)->slots;
    for (size_t file = request->first; file < request->end; file++) {
        struct slot *slot = (*set)->slots_end++;
        slot->spec = &request->specs[file];
        pthread_mutex_init(&slot->mutex, NULL);
    }
    return KILN_OK;
}

static struct slot *slot_of(const struct file_set *set, size_t file)
{
    return &set->slots[file - set->request.first];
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
    for (const struct slot *slot = set->slots; slot < set->slots_end; slot++) {
        TRY(fs_path(path, "%s/%s", request->directory, slot->spec->name));
        TRY(mpiio_create(path, request->options));
    }
    return KILN_OK;
}

void file_set_announce(struct file_set *set, size_t file, int64_t offset, int64_t bytes)
{
    struct slot *slot = slot_of(set, file);
    slot->announced_bytes += bytes;
    slot->reserve_from = slot->writes_left++ ? MIN(slot->reserve_from, offset) : offset;
    slot->reserve_to = offset == UNPLACED ? UNPLACED : MAX(slot->reserve_to, offset + bytes);
}

static bool goes_direct(const struct file_set *set, const struct slot *slot)
{
    return set->driver->direct && set->request.direct &&
           (!set->request.writing || slot->announced_bytes >= LEAST_LARGE_WRITE);
}

/* Not posix_fallocate, which writes zeros over other ranks' data where this is missing. */
static kiln_status preallocate(const struct slot *slot)
{
    int64_t bytes = slot->reserve_to - slot->reserve_from;
    if (bytes < LEAST_LARGE_WRITE || fs_is_in_memory(slot->file.fd) ||
        TEMP_FAILURE_RETRY(fallocate(slot->file.fd, 0, slot->reserve_from, bytes)) == 0 ||
        errno == EOPNOTSUPP || errno == ENOSYS || errno == EINVAL)
        return KILN_OK;
    return error_system(errno, "cannot allocate space for %s", slot->file.path);
}

/* `offset` is that of the first read. */
static kiln_status open_slot(struct file_set *set, struct slot *slot, int64_t offset)
{
    const struct file_set_request *request = &set->request;
    const struct file_spec *spec = slot->spec;
    struct open_file *file = &slot->file;
    char path[PATH_MAX];
    TRY(fs_path(path, "%s/%s", request->directory, spec->name));
    if (!file->path)
        TRY(DUPLICATE(file->path, path));

    int direct = goes_direct(set, slot) ? O_DIRECT : 0;
    TRY(request->writing ? fs_open(&file->fd, path, O_WRONLY | O_CREAT | direct, request->patience)
                         : file_spec_open(&file->fd, path, spec, direct, request->patience));
    bool uses_cache = direct && request->reads_cache &&
                      fs_is_cached(file->fd, offset, MIN(spec->size - offset, CACHE_SAMPLE));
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
    for (struct slot *slot = set->slots; slot < set->slots_end; slot++) {
        if (!goes_direct(set, slot))
            continue;
        TRY(open_slot(set, slot, 0));
        set->is_in_memory = fs_is_in_memory(slot->file.fd);
        if (++opened == MOST_OPENED_AHEAD || machine_descriptors_are_scarce(slot->file.fd))
            break;
    }
    return KILN_OK;
}

bool file_set_is_in_memory(const struct file_set *set)
{
    return set->is_in_memory;
}

static kiln_status acquire(struct file_set *set, struct slot *slot, int64_t offset)
{
    pthread_mutex_lock(&slot->mutex);
    kiln_status status = slot->is_open ? KILN_OK : open_slot(set, slot, offset);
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

/* A huge write reuses the pages that are on the device by now. Filling ever new ones is slower, and
 * pushes everything else out of the cache. */
static void drop_written_pages(const struct slot *slot)
{
    int64_t bytes = slot->reserve_to - slot->reserve_from;
    if (!slot->file.is_direct && bytes >= LEAST_HUGE_WRITE &&
        slot->writes_left % WRITES_BETWEEN_DROPS == 0)
        posix_fadvise(slot->file.fd, slot->reserve_from, bytes, POSIX_FADV_DONTNEED);
}

kiln_status file_set_write(struct file_set *set, size_t file, const char *data, size_t bytes,
                           int64_t offset)
{
    struct slot *slot = slot_of(set, file);
    TRY(acquire(set, slot, offset));
    begin_request(set);
    TRY(end_request(set, set->driver->write(&slot->file, data, bytes, offset)));
    fs_start_writeback(slot->file.fd, offset, (int64_t)bytes);
    pthread_mutex_lock(&slot->mutex);
    drop_written_pages(slot);
    kiln_status status = --slot->writes_left == 0 ? close_slot(set, slot, true) : KILN_OK;
    pthread_mutex_unlock(&slot->mutex);
    return status;
}

kiln_status file_set_read(struct file_set *set, size_t file, char *data, size_t bytes,
                          int64_t offset)
{
    struct slot *slot = slot_of(set, file);
    TRY(acquire(set, slot, offset));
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
    for (struct slot *slot = set->slots; slot < set->slots_end; slot++) {
        close_slot(set, slot, false);
        free(slot->file.path);
        pthread_mutex_destroy(&slot->mutex);
    }
    sem_destroy(&set->free_requests);
    free(set->slots);
    free(set);
}
