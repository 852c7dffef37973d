/* Attaches dimension scales to datasets, all at once. H5DSattach_scale rewrites a scale's list of
 * users at every call, so its time grows with the square of the fields. */
#ifndef KILN_CONVERT_HDF5_SCALES_H
#define KILN_CONVERT_HDF5_SCALES_H

#include "cli/convert/collection.h"
#include "cli/convert/hdf5_types.h"

/* Each field must have its dataset in the file. An axis that has none is left out. */
bool hdf5_attach_scales(hid_t file, const collection *contents, const char *path);

#endif
