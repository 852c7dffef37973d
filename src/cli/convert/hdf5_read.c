/* Every dataset of the file is an array, named by its path with dots for slashes. */
#include <hdf5_hl.h>
#include <search.h>
#include <string.h>

#include "cli/convert/formats.h"
#include "cli/convert/hdf5_types.h"
#include "cli/convert/pool.h"
#include "cli/convert/report.h"

#define NETCDF_DIMENSION "This is a netCDF dimension but not a netCDF variable"

typedef struct reader {
    const char *path;
    hid_t file;
    collection *contents;
    void *scales; /* a search tree of known_scale */
} reader;

/* Scales are found by reference, since H5Iget_name would search the whole file for each. */
typedef struct known_scale {
    hobj_ref_t reference;
    array *axis;
} known_scale;

typedef struct dataset_place {
    const reader *file;
    const char *link;
} dataset_place;

/* Numbers arrive in this machine's form, and records as they are stored. Closes `stored`. */
static hid_t memory_type(hid_t stored)
{
    kiln_dtype dtype = hdf5_dtype(stored);
    hid_t type = H5Tget_class(stored) == H5T_ENUM ? H5Tget_native_type(stored, H5T_DIR_DEFAULT)
                 : dtype && dtype != KILN_RECORD  ? hdf5_number_type(dtype)
                                                  : H5Tcopy(stored);
    H5Tclose(stored);
    return type;
}

/* Opens the dataset anew, since each open one would keep a cache of its own. */
static bool read_cells(const array *self, const int64_t *start, const int64_t *count, void *cells)
{
    const dataset_place *place = self->context;
    hid_t dataset = H5Dopen2(place->file->file, place->link, H5P_DEFAULT);
    if (!hdf5_ok(dataset, "read", place->file->path))
        return false;
    hid_t type = memory_type(H5Dget_type(dataset));
    bool read = hdf5_transfer(dataset, type, self, start, count, cells, false, place->file->path);
    H5Tclose(type);
    H5Dclose(dataset);
    return read;
}

/* Reads a small attribute or dataset as a value. */
static herr_t read_value(hid_t source, const char *name, value **values)
{
    bool is_attribute = H5Iget_type(source) == H5I_ATTR;
    hid_t space = is_attribute ? H5Aget_space(source) : H5Dget_space(source);
    hid_t type = memory_type(is_attribute ? H5Aget_type(source) : H5Dget_type(source));
    hssize_t count = H5Sget_simple_extent_npoints(space);
    size_t size = H5Tget_size(type);
    kiln_dtype dtype = H5Tget_class(type) == H5T_STRING ? KILN_TEXT : hdf5_dtype(type);
    herr_t result = 0;
    if (count < 1 || !dtype || dtype == KILN_RECORD || (dtype == KILN_TEXT && count > 1)) {
        value_add_unusable(values, name, "it is neither numbers nor one text");
    } else if (size == 0 || (size_t)count > KILN_MAX_VALUE / size) {
        value_add_unusable(values, name, "it is larger than 64 KiB");
    } else {
        void *data = pool_alloc((size_t)count * size + 1, 1);
        result = is_attribute ? H5Aread(source, type, data)
                              : H5Dread(source, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data);
        if (dtype != KILN_TEXT) {
            value_add(values, name, dtype, (size_t)count, data);
        } else if (H5Tis_variable_str(type) > 0) {
            value_add_text(values, name, *(char **)data ? *(char **)data : "");
            H5free_memory(*(char **)data);
        } else {
            for (char *text = data;
                 H5Tget_strpad(type) == H5T_STR_SPACEPAD && size > 0 && text[size - 1] == ' ';)
                text[--size] = '\0';
            value_add_text(values, name, data);
        }
    }
    H5Tclose(type);
    H5Sclose(space);
    return result;
}

static herr_t visit_attribute(hid_t owner, const char *name, const H5A_info_t *info, void *values)
{
    (void)info;
    if (strcmp(name, "_NCProperties") == 0)
        return 0;
    hid_t attribute = H5Aopen(owner, name, H5P_DEFAULT);
    herr_t result = attribute < 0 ? -1 : read_value(attribute, name, values);
    H5Aclose(attribute);
    return result;
}

static herr_t read_attributes(hid_t owner, value **values)
{
    return H5Aiterate2(owner, H5_INDEX_NAME, H5_ITER_INC, NULL, visit_attribute, values);
}

static void read_extents(hid_t dataset, array *described)
{
    hid_t space = H5Dget_space(dataset);
    hid_t creation = H5Dget_create_plist(dataset);
    hsize_t shape[H5S_MAX_RANK] = {0};
    hsize_t chunk[H5S_MAX_RANK] = {0};
    int ndim = H5Sget_simple_extent_dims(space, shape, NULL);
    if (H5Pget_layout(creation) == H5D_CHUNKED)
        H5Pget_chunk(creation, H5S_MAX_RANK, chunk);
    if (ndim < 0 || H5Sget_simple_extent_type(space) == H5S_NULL)
        described->unusable = "it has no shape";
    else if (ndim > KILN_MAX_DIMS)
        described->unusable = "it has more than 8 dimensions";
    else
        described->ndim = ndim;
    for (int axis = 0; axis < described->ndim; axis++) {
        described->shape[axis] = (int64_t)shape[axis];
        described->chunk[axis] = (int64_t)chunk[axis];
    }
    H5Pclose(creation);
    H5Sclose(space);
}

static int by_reference(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(hobj_ref_t));
}

static herr_t add_dataset(reader *self, hid_t dataset, const char *link)
{
    hid_t type = memory_type(H5Dget_type(dataset));
    array *added = array_new(path_as_name(link), hdf5_dtype(type), H5Tget_size(type));
    bool is_text = H5Tget_class(type) == H5T_STRING;
    if (added->dtype == KILN_RECORD)
        added->record_type = hdf5_describe(type);
    if (!added->dtype)
        added->unusable = "its elements vary in length, or are references";
    H5Tclose(type);
    read_extents(dataset, added);
    if (read_attributes(dataset, &added->attributes) < 0)
        return -1;
    if (is_text && added->ndim == 0 && !value_find(added->attributes, "record_type"))
        return read_value(dataset, added->name, &self->contents->values);

    const char *scale_name = value_text(added->attributes, "NAME");
    if (scale_name && strncmp(scale_name, NETCDF_DIMENSION, strlen(NETCDF_DIMENSION)) == 0)
        return 0;
    dataset_place *place = pool_alloc(1, sizeof *place);
    *place = (dataset_place){self, pool_printf("%s", link)};
    added->read = read_cells;
    added->context = place;
    added->is_axis = added->ndim == 1 && H5DSis_scale(dataset) > 0;
    if (added->is_axis) {
        added->axes[0] = added;
        known_scale *scale = pool_alloc(1, sizeof *scale);
        scale->axis = added;
        H5Rcreate(&scale->reference, dataset, ".", H5R_OBJECT, -1);
        pool_index(scale, &self->scales, by_reference);
    }
    collection_add(self->contents, added);
    return array_check_size(added, self->path) ? 0 : -1;
}

static herr_t visit_link(hid_t root, const char *link, const H5L_info_t *info, void *context)
{
    reader *self = context;
    if (info->type == H5L_TYPE_SOFT)
        return 0; /* its target is visited under its own name */
    if (info->type != H5L_TYPE_HARD) {
        array *elsewhere = array_new(path_as_name(link), KILN_UINT8, 1);
        elsewhere->unusable = "it is a link to another file; import that file";
        collection_add(self->contents, elsewhere);
        return 0;
    }
    hid_t object = H5Oopen(root, link, H5P_DEFAULT);
    if (!hdf5_ok(object, "read", self->path))
        return -1;
    herr_t result = H5Iget_type(object) == H5I_DATASET ? add_dataset(self, object, link) : 0;
    H5Oclose(object);
    return result;
}

static array *first_fitting_scale(const reader *self, const hvl_t *references, int64_t length)
{
    for (size_t i = 0; i < references->len; i++) {
        known_scale *const *found =
            tfind((const hobj_ref_t *)references->p + i, &self->scales, by_reference);
        if (found && (*found)->axis->shape[0] == length)
            return (*found)->axis;
    }
    return NULL;
}

/* H5DSiterate_scales would open each scale once for every dataset that uses it. */
static void attach_axes(const reader *self, array *field)
{
    const dataset_place *place = field->context;
    hid_t attribute =
        H5Aopen_by_name(self->file, place->link, "DIMENSION_LIST", H5P_DEFAULT, H5P_DEFAULT);
    hid_t space = H5Aget_space(attribute);
    hid_t type = H5Tvlen_create(H5T_STD_REF_OBJ);
    hvl_t lists[KILN_MAX_DIMS] = {0};
    if (H5Sget_simple_extent_npoints(space) == field->ndim && H5Aread(attribute, type, lists) >= 0)
        for (int axis = 0; axis < field->ndim; axis++) {
            array *scale = first_fitting_scale(self, &lists[axis], field->shape[axis]);
            field->axes[axis] = scale ? scale : field->axes[axis];
            H5free_memory(lists[axis].p);
        }
    H5Tclose(type);
    H5Sclose(space);
    H5Aclose(attribute);
}

bool hdf5_read(const char *path, collection *contents)
{
    hdf5_start();
    reader *self = pool_alloc(1, sizeof *self);
    *self = (reader){path, H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT), contents, NULL};
    if (!hdf5_ok(self->file, "read the HDF5 file", path) ||
        !hdf5_ok(read_attributes(self->file, &contents->values), "read", path) ||
        !hdf5_ok(H5Lvisit(self->file, H5_INDEX_NAME, H5_ITER_INC, visit_link, self), "read", path))
        return false;
    for (array *each = contents->arrays; each; each = each->next)
        if (!each->unusable && value_find(each->attributes, "DIMENSION_LIST"))
            attach_axes(self, each);
    return true;
}
