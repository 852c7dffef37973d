/* What the netCDF reader and writer share. */
#ifndef KILN_CONVERT_NETCDF_TYPES_H
#define KILN_CONVERT_NETCDF_TYPES_H

#include <netcdf.h>

#include "cli/convert/array.h"

/* Fails with "cannot VERB PATH" and netCDF's reason unless `result` is NC_NOERR. */
bool netcdf_ok(int result, const char *verb, const char *path);

/* A box in netCDF's order of axes. */
typedef struct netcdf_box {
    size_t start[KILN_MAX_DIMS];
    size_t count[KILN_MAX_DIMS];
} netcdf_box;

netcdf_box netcdf_box_of(const array *described, const int64_t *start, const int64_t *count);

/* Frees the buffer of up to 64 KiB that HDF5 keeps for each variable that was read or written. */
int netcdf_release(int group, int variable);

/* Finds or defines the type of a number. Complex numbers are a compound of "r" and "i", and bool
 * is an enum. netCDF has no float16: that gives NC_FLOAT, and the caller widens the cells. */
int netcdf_number_type(int file, kiln_dtype dtype, nc_type *type);
/* Likewise for any element. A record is a compound if it can be, and opaque otherwise. */
int netcdf_element_type(int file, const array *described, nc_type *type);

/* KILN_RECORD for any other type of a fixed size, and 0 for one that holds pointers. */
kiln_dtype netcdf_dtype(int file, nc_type type);
/* NumPy's description of the type's bytes, or NULL if it has none. */
const char *netcdf_describe(int file, nc_type type);

/* Refuses a file of a classic format that is cut short, which netCDF would read as zeros. */
bool netcdf_check_classic(int file, const char *path);

#endif
