/* The files below a directory, and what Linux counts for this process. */
#ifndef BENCH_SYSTEM_H
#define BENCH_SYSTEM_H

#include <stdint.h>

/* Collective. The ranks share the files out, so they must all be on one machine. */
void tree_sync(const char *path);
void tree_evict(const char *path);

int64_t tree_bytes(const char *path);
/* Creates the directory, or requires that it is empty. */
void tree_create(const char *path);
/* Also waits for the file system to settle, so that the next run does not pay for it. */
void tree_remove(const char *path);

/* Collective. A virtual machine may hand idle memory back to its host, and the next use of it is
 * then many times slower. This touches and frees some for the page cache and new buffers. */
void memory_wake(int64_t bytes);

/* Restarts the count of peak memory, and returns the resident bytes. */
int64_t process_reset_peak(void);
int64_t process_peak(void);
/* Bytes that read calls returned, and bytes fetched from the device, read-ahead included. */
int64_t process_bytes_read(void);
int64_t process_bytes_fetched(void);

#endif
