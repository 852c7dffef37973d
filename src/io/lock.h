/* A lock on a file that belongs to one open of it, so it dies with its process and keeps apart
 * two stores within one. Others can see it without taking it. */
#ifndef KILN_IO_LOCK_H
#define KILN_IO_LOCK_H

#include <kiln.h>

enum lock_state { LOCK_FREE, LOCK_HELD, LOCK_UNSUPPORTED };

/* Creates the file if need be. KILN_ERR_BUSY after `wait` seconds. On a file system without
 * locks it succeeds. `*fd` is -1 after an error. */
kiln_status lock_take(int *fd, const char *path, double wait);

/* Closing alone would leave the lock to the children that this process has forked. */
void lock_release(int fd);

/* Replaces the file's content by a record of fixed size. */
kiln_status lock_write(int fd, const char *path, const void *record, size_t size);

/* Reads the record, or zeros if there is none. */
kiln_status lock_inspect(const char *path, enum lock_state *state, void *record, size_t size);

#endif
