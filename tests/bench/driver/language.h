/* Kiln's calls as one language makes them. in_c.c, in_fortran.f90 and in_python.py each make a
 * driver of their own, with the same arrays, clock and checks. A call that fails ends the job. */
#ifndef BENCH_LANGUAGE_H
#define BENCH_LANGUAGE_H

#include "library.h"

/* What the program holds until the store is closed. Fortran and Python repeat this struct and
 * struct box. */
struct arrays {
    int64_t ndim;
    int64_t element;
    int64_t fields;
    int64_t box_count;
    const int64_t *shape;
    const struct box *boxes;
    char *const *memory;
    const struct transfer *transfer; /* for the settings that only C takes */
};

void language_open(const char *path, const char *options, const struct arrays *arrays);
void language_bind(void);
void language_save(int64_t step);
void language_save_async(int64_t step);
void language_step(int64_t step);
void language_wait(void);
void language_restore(void);
void language_close(void);

#endif
