/* Aligned memory for I/O, on huge pages where the system has them. It is kept from one transfer
 * to the next, because touching fresh pages costs more than copying into them. */
#ifndef KILN_IO_ARENA_H
#define KILN_IO_ARENA_H

#include <kiln.h>

struct arena {
    char *base;
    size_t size;
    void *mapping;
    size_t mapped;
};

/* Makes the arena at least this large. If it grows, its content is lost. */
kiln_status arena_reserve(struct arena *arena, size_t size);
void arena_free(struct arena *arena);

#endif
