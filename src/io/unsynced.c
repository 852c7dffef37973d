#include "io/unsynced.h"

#include <fcntl.h>

#include "io/fs.h"
#include "io/machine.h"
#include "io/workers.h"

/* The kernel merges syncs that wait at the same time into one flush of the device. */
#define LEAST_THREADED_FILES 4
#define FILES_PER_THREAD 2

static kiln_status sync_one(void *context, size_t job, int worker)
{
    (void)worker;
    struct written_files *files = context;
    int fd = files->fds[job];
    files->fds[job] = -1;
    return fs_sync_and_close(fd, files->paths[job], KILN_OK);
}

static void close_all(struct written_files *files)
{
    for (size_t i = 0; i < files->count; i++) {
        fs_close(files->fds[i]);
        free(files->paths[i]);
    }
    files->count = 0;
}

static kiln_status sync_all(struct written_files *files)
{
    if (files->count == 0)
        return KILN_OK;
    struct workers *workers = NULL;
    int threads = files->count < LEAST_THREADED_FILES ? 0 : (int)files->count / FILES_PER_THREAD;
    kiln_status status = workers_create(&workers, files->count, threads, sync_one, files);
    if (status >= 0) {
        workers_release(workers, files->count);
        status = workers_finish(workers);
    }
    close_all(files);
    return status;
}

kiln_status unsynced_add(struct unsynced *list, int fd, const char *path, kiln_status status)
{
    char *copy = NULL;
    if (status < 0 || !(copy = strdup(path)))
        return fs_sync_and_close(fd, path, status);
    fs_start_writeback(fd, 0, 0);

    /* Other threads wait for the sync, since their new files would dirty the directory again. */
    pthread_mutex_lock(&list->mutex);
    list->files.fds[list->files.count] = fd;
    list->files.paths[list->files.count++] = copy;
    if (list->files.count == MOST_UNSYNCED || machine_descriptors_are_scarce(fd))
        status = sync_all(&list->files);
    pthread_mutex_unlock(&list->mutex);
    return status;
}

kiln_status unsynced_create(struct unsynced *list, const char *path, const void *data, size_t size)
{
    int fd;
    TRY(fs_open(&fd, path, O_WRONLY | O_CREAT | O_NOFOLLOW, 0));
    return unsynced_add(list, fd, path, fs_write_at(fd, path, data, size, 0));
}

kiln_status unsynced_sync(struct unsynced *list)
{
    return sync_all(&list->files);
}

void unsynced_drop(struct unsynced *list)
{
    close_all(&list->files);
}
