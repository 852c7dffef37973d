/* A file that should be there, with the size that it should have. */
#ifndef KILN_IO_SPEC_H
#define KILN_IO_SPEC_H

#include <kiln.h>

struct file_spec {
    const char *name; /* below the directory */
    int64_t size;
};

/* KILN_ERR_DAMAGED if the file is missing or has another size. */
kiln_status file_spec_check(const char *directory, const struct file_spec *spec);
/* Opens it for reading, with the same check. */
kiln_status file_spec_open(int *fd, const char *path, const struct file_spec *spec, int flags,
                           double patience);

#endif
