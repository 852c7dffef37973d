/* Memory for descriptions: names, attributes and lists of arrays. It lasts until the program
 * ends, and running out of it ends the program. Cells never live here: see slab.h. */
#ifndef KILN_CONVERT_POOL_H
#define KILN_CONVERT_POOL_H

#include <stddef.h>

/* Zeroed memory. */
__attribute__((returns_nonnull)) void *pool_alloc(size_t count, size_t size);
__attribute__((returns_nonnull, format(printf, 1, 2))) char *pool_printf(const char *format, ...);
/* Adds an item to a tree for tfind, unless an equal one is there. Returns the one in the tree. */
void *pool_index(void *item, void **tree, int (*compare)(const void *, const void *));

#endif
