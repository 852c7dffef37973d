#include "cli/convert/pool.h"

#include <search.h>

#include "cli/common/command.h"

typedef struct allocation {
    struct allocation *previous;
    void *memory;
} allocation;

/* Keeps all of it reachable, so that a leak checker reports only real leaks. */
static allocation *volatile newest;

static void *keep(void *memory)
{
    allocation *entry = cli_allocate(1, sizeof *entry);
    *entry = (allocation){newest, memory};
    newest = entry;
    return memory;
}

void *pool_alloc(size_t count, size_t size)
{
    return keep(cli_allocate(count, size));
}

void *pool_index(void *item, void **tree, int (*compare)(const void *, const void *))
{
    void **node = tsearch(item, tree, compare);
    if (!node)
        cli_out_of_memory();
    keep(*tree);
    return *node;
}

char *pool_printf(const char *format, ...)
{
    va_list list;
    va_start(list, format);
    char *text = cli_format_list(format, list);
    va_end(list);
    return keep(text);
}
