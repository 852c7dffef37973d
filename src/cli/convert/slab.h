/* Bounded memory. An array passes through a slab at a time. A slab is a box that is
 * also one run of the array's cells: some planes, or some rows of a plane that is too large, or
 * a part of a row. A slab lasts until the next is read. */
#ifndef KILN_CONVERT_SLAB_H
#define KILN_CONVERT_SLAB_H

#include "cli/common/command.h"
#include "cli/convert/collection.h"

typedef struct slab {
    const array *array;
    cli_box box;
    int64_t first; /* the place of its first cell in the array's order */
    int64_t length;
    void *cells;
} slab;

static inline size_t slab_bytes(const slab *part)
{
    return (size_t)part->length * part->array->element_size;
}

/* The --slab option, which sets their size. */
cli_option slab_option(void);

/* Shows a progress bar, which is full when this many bytes have passed. */
void slab_expect(int64_t bytes);

/* Reads the fields of a collection from their checkpoint ahead of slab_each, which must then be
 * called once for each, in order. The caller stops the feed. */
cli_feed *slab_read_ahead(kiln_checkpoint *checkpoint, const collection *contents);

/* Visits the slabs in order, until a read or a visit fails. */
bool slab_each(const array *source, bool (*visit)(void *context, const slab *part), void *context);

/* The whole array as a field to write, which takes its cells from slabs. */
kiln_field slab_field(const array *source);

#endif
