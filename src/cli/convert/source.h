/* One source of an import, whatever its format. */
#ifndef KILN_CONVERT_SOURCE_H
#define KILN_CONVERT_SOURCE_H

#include "cli/common/command.h"
#include "cli/convert/collection.h"

/* What the user said of the sources. Reading notes which of it was of use. */
typedef struct source_hints {
    array layout; /* of files with no header; its order, if not 0, also of HDF5 and netCDF */
    bool big_endian;
    bool used_layout;
    bool used_order;
} source_hints;

/* Starts to fetch a small file, so that many need not wait for the device in turn. */
void source_prefetch(const char *path);
bool source_read(const char *path, source_hints *hints, collection *contents);

/* Cuts every array that has the axis to one index of it, and sets `*used` if there is one. */
bool source_pick(collection *contents, const char *axis, int64_t index, bool *used);

/* A checkpoint has no arrays of no dimension. One number becomes a value, and one record an
 * array of one. */
bool source_settle_scalars(collection *contents);

#endif
