#include "io/arena.h"

#include <sys/mman.h>

#include "base/error.h"
#include "base/number.h"
#include "base/text.h"

#define HUGE_PAGE (2 * MIB)

kiln_status arena_reserve(struct arena *arena, size_t size)
{
    if (size <= arena->size)
        return KILN_OK;
    arena_free(arena);
    bool huge = size >= HUGE_PAGE / 4; /* clearing one huge page beats this many faults */
    if (huge)
        size = (size_t)round_up((int64_t)size, HUGE_PAGE);
    size_t mapped = huge ? size + HUGE_PAGE : size;
    void *mapping = mmap(NULL, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return FAIL(KILN_ERR_NO_MEMORY, "out of memory for %s of buffers",
                    phrase_bytes((int64_t)size).text);

    size_t lead = huge ? -(uintptr_t)mapping % HUGE_PAGE : 0;
    *arena = (struct arena){(char *)mapping + lead, size, mapping, mapped};
    if (huge)
        madvise(arena->base, size, MADV_HUGEPAGE);
    /* Direct I/O into memory that a fork has made copy-on-write can land in the child's copy.
     * So a child gets fresh pages, and can still read through a handle that it inherits. */
    madvise(mapping, mapped, MADV_WIPEONFORK);
    return KILN_OK;
}

void arena_free(struct arena *arena)
{
    if (arena->mapping)
        munmap(arena->mapping, arena->mapped);
    *arena = (struct arena){0};
}
