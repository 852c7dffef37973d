/* Files that are written and await their sync. Syncing them together is cheaper than one by one,
 * as they share the writes of their directory, their inodes or the journal. Threads may share a
 * list. */
#ifndef KILN_IO_UNSYNCED_H
#define KILN_IO_UNSYNCED_H

#include <pthread.h>

#include "base/error.h"

#define MOST_UNSYNCED 256

struct unsynced {
    pthread_mutex_t mutex;
    struct written_files {
        size_t count;
        int fds[MOST_UNSYNCED];
        char *paths[MOST_UNSYNCED];
    } files;
};

#define NONE_UNSYNCED ((struct unsynced){.mutex = PTHREAD_MUTEX_INITIALIZER})

/* Takes the descriptor over, and only closes it if `status`, the outcome of writing, is an error.
 * It syncs the list if that is full or descriptors are scarce. Returns the first failure. */
kiln_status unsynced_add(struct unsynced *list, int fd, const char *path, kiln_status status);

/* Adds a new file that holds `data`. */
kiln_status unsynced_create(struct unsynced *list, const char *path, const void *data, size_t size);

/* Both empty the list and close its files. */
kiln_status unsynced_sync(struct unsynced *list);
void unsynced_drop(struct unsynced *list);

#endif
