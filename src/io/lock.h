/* A lock on a file that belongs to one open of it, so it dies with its process and keeps apart
 * two stores within one. A forked child has no part in it. Others can see it without taking it. */
#ifndef KILN_IO_LOCK_H
#define KILN_IO_LOCK_H

#include <kiln.h>
#include <sys/queue.h>

/* It must stay in place while it is held. */
struct lock {
    int fd; /* -1 unless held */
    LIST_ENTRY(lock) link;
};

enum lock_state { LOCK_FREE, LOCK_HELD, LOCK_UNSUPPORTED };

/* Creates the file if need be. KILN_ERR_BUSY after `wait` seconds. On a file system without
 * locks it succeeds. */
kiln_status lock_take(struct lock *lock, const char *path, double wait);
void lock_release(struct lock *lock);

/* Replaces the file's content by a record of fixed size. */
kiln_status lock_write(int fd, const char *path, const void *record, size_t size);

/* Reads the record, or zeros if there is none. */
kiln_status lock_inspect(const char *path, enum lock_state *state, void *record, size_t size);

#endif
