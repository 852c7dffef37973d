/* The two ways to move data to and from an open file. Only files.c uses them. */
#ifndef KILN_IO_DRIVER_H
#define KILN_IO_DRIVER_H

#include "base/options.h"

struct open_file {
    char *path;
    int fd; /* both drivers have one */
    bool is_direct;
    MPI_File mpi;
    /* posix: the end of the file that is too short for direct I/O, held back until the close */
    char *tail;
    size_t tail_bytes;
    int64_t tail_offset;
};

struct driver {
    bool direct;   /* takes descriptors opened with O_DIRECT */
    bool threaded; /* worker threads may call it */
    kiln_status (*attach)(struct open_file *file, bool writing, const struct options *options);
    /* `data` and `offset` are aligned, and so is `bytes` unless the file ends there. */
    kiln_status (*write)(struct open_file *file, const char *data, size_t bytes, int64_t offset);
    /* `data` and `offset` are aligned, and `data` has room up to the next alignment. */
    kiln_status (*read)(struct open_file *file, char *data, size_t bytes, int64_t offset);
    /* Hands the kernel all that was written, if `flush`. The descriptor stays open. */
    kiln_status (*detach)(struct open_file *file, bool flush);
};

extern const struct driver posix_driver;
extern const struct driver mpiio_driver;

/* Creates a file through MPI-IO, the only moment at which striping hints count. */
kiln_status mpiio_create(const char *path, const struct options *options);

#endif
