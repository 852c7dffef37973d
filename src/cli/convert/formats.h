/* The formats. A reader describes a file's contents and keeps the file open for the slabs that
 * follow. A writer fills the draft of an output. */
#ifndef KILN_CONVERT_FORMATS_H
#define KILN_CONVERT_FORMATS_H

#include "cli/common/command.h"
#include "cli/convert/collection.h"
#include "cli/convert/output.h"

typedef bool format_reader(const char *path, collection *contents);
typedef bool format_writer(const collection *contents, const output *out);

/* Adds one array, named after the file. */
bool npy_read(const char *path, collection *contents);
/* Likewise. `layout` gives the dtype, order and shape, and any origin and spacing. */
bool bin_read(const char *path, const array *layout, bool big_endian, collection *contents);
/* Writes the first array as .npy or with no header, by the extension. */
bool plain_write(const collection *contents, const output *out);

bool openpfc_read(const char *directory, collection *contents);

/* These know nothing of the meaning of attributes: see conventions.h. */
bool hdf5_read(const char *path, collection *contents);
bool hdf5_write(const collection *contents, const output *out);
bool netcdf_read(const char *path, collection *contents);
bool netcdf_write(const collection *contents, const output *out);

/* Only kiln-convert has those four, and `kiln` reaches them through this. There it does not return,
 * but starts the command anew in kiln-convert. So call it before anything is printed or written. */
typedef struct rich_formats {
    format_reader *hdf5_read, *netcdf_read;
    format_writer *hdf5_write, *netcdf_write;
} rich_formats;
const rich_formats *load_rich_formats(void);

/* Describes a store, or one checkpoint, and counts the time steps. `step` may be KILN_LATEST
 * for all of them. With no `fields` it takes all that XDMF can describe. */
bool xdmf_write(const char *path, int64_t step, cli_words fields, const output *out,
                int64_t *steps);

#endif
