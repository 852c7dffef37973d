/* The data files of one transfer. Each is opened for its first use and let go after its last, so
 * few descriptors are open however many files there are. Threads may share a set. */
#ifndef KILN_IO_FILES_H
#define KILN_IO_FILES_H

#include "base/options.h"
#include "io/spec.h"
#include "io/unsynced.h"

#define IO_ALIGNMENT 4096
#define UNPLACED (-1)

struct file_set_request {
    const char *directory;
    const struct file_spec *specs;
    size_t first, end; /* no file outside these numbers is used */
    bool writing;
    int depth;                 /* reads or writes in flight; further threads wait */
    bool direct;               /* where the driver can, and it pays */
    struct unsynced *unsynced; /* takes each file after its last write */
    bool recycles;             /* the buffers are read into again and again: see file_set_recycle */
    bool reads_cache;          /* a file that is already in the page cache is read from there */
    enum driver_kind driver;
    double patience; /* for names that another node has made */
    const struct options *options;
};

struct file_set;

/* What the request points at must outlive the set. */
kiln_status file_set_create(struct file_set **set, const struct file_set_request *request);
/* Closes what is still open, without syncing it. */
void file_set_free(struct file_set *set);

bool file_set_is_threaded(const struct file_set *set);

/* On one rank, before any writes: creates the files now if the driver has hints for that. */
kiln_status file_set_apply_hints(const struct file_set *set);

/* Announces each write beforehand. A file's space is preallocated, unless the offsets of its
 * writes are UNPLACED. */
void file_set_announce(struct file_set *set, size_t file, int64_t offset, int64_t bytes);

/* Preallocating waits for all direct writes to the file, also those of other ranks. So this does it
 * for the first files, before any rank writes. */
kiln_status file_set_open_ahead(struct file_set *set);
/* Whether the files opened ahead are on tmpfs. */
bool file_set_is_in_memory(const struct file_set *set);

/* Buffers and offsets follow the rules in driver.h. */
kiln_status file_set_write(struct file_set *set, size_t file, const char *data, size_t bytes,
                           int64_t offset);
kiln_status file_set_read(struct file_set *set, size_t file, char *data, size_t bytes,
                          int64_t offset);

/* For a buffer of a long read that will be read into again. A device can fall to half its rate
 * while a distant core's cache still holds the lines, so this drops them. */
void file_set_recycle(const struct file_set *set, char *data, size_t bytes);

#endif
