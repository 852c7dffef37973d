/* The contents of one file or checkpoint. */
#ifndef KILN_CONVERT_COLLECTION_H
#define KILN_CONVERT_COLLECTION_H

#include "cli/convert/array.h"

typedef struct collection {
    array *arrays;
    array *last;
    size_t count;
    void *by_name; /* a search tree */
    value *values;
} collection;

void collection_add(collection *self, array *added);
array *collection_find(const collection *self, const char *name);
int64_t collection_bytes(const collection *self);

/* The arrays' names, for a message that lists the choices. */
const char *collection_names(const collection *self);

/* Describes the arrays to the user, a line or a JSON object for each. Axes are left out. */
void collection_print(const collection *self);
void collection_print_json(const collection *self);

#endif
