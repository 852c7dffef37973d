/* Every variable of the file is an array, named by its groups and its name, joined by dots. */
#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/convert/formats.h"
#include "cli/convert/netcdf_types.h"
#include "cli/convert/pool.h"
#include "cli/convert/report.h"

typedef struct dimension {
    int id;
    array *axis;
    const struct dimension *outer;
} dimension;

typedef struct group {
    const char *path;
    int id;
    const char *prefix;
    const dimension *dimensions; /* its own, then those of the groups around it */
} group;

typedef struct variable {
    const char *path;
    int group;
    int id;
} variable;

static bool read_cells(const array *self, const int64_t *start, const int64_t *count, void *cells)
{
    const variable *source = self->context;
    netcdf_box box = netcdf_box_of(self, start, count);
    int result = nc_get_vara(source->group, source->id, box.start, box.count, cells);
    return netcdf_ok(result ? result : netcdf_release(source->group, source->id), "read",
                     pool_printf("'%s' in %s", self->name, source->path));
}

/* Integers that stand for real numbers, by the attributes of the CF conventions. */
typedef struct packing {
    variable source; /* first, for read_cells */
    kiln_dtype stored;
    double scale, offset, fill, missing;
} packing;

static bool read_unpacked(const array *self, const int64_t *start, const int64_t *count,
                          void *cells)
{
    const packing *packed = self->context;
    if (!read_cells(self, start, count, cells))
        return false;
    /* Back to front, since the real numbers are no narrower than the integers. */
    for (int64_t i = array_count_cells(self, count); i-- > 0;) {
        double stored = cell_number(cells, packed->stored, i);
        bool absent = stored == packed->fill || stored == packed->missing;
        double real = absent ? NAN : stored * packed->scale + packed->offset;
        memcpy((char *)cells + (size_t)i * self->element_size,
               self->dtype == KILN_FLOAT32 ? (void *)&(float){(float)real} : &real,
               self->element_size);
    }
    return true;
}

static double marker(const array *field, const char *name)
{
    double number = NAN;
    value_number(value_find(field->attributes, name), &number);
    bool is_unsigned = field->dtype >= KILN_UINT8;
    return number < 0 && is_unsigned ? number + ldexp(1, 8 * (int)field->element_size) : number;
}

static void unpack(array *field)
{
    const char *is_unsigned = value_text(field->attributes, "_Unsigned");
    if (field->dtype <= KILN_INT64 && is_unsigned && strcasecmp(is_unsigned, "true") == 0)
        field->dtype += KILN_UINT8 - KILN_INT8;

    const value *scale = value_find(field->attributes, "scale_factor");
    const value *offset = value_find(field->attributes, "add_offset");
    if (!scale && !offset)
        return;
    packing *packed = pool_alloc(1, sizeof *packed);
    *packed = (packing){.source = *(const variable *)field->context,
                        .stored = field->dtype,
                        .scale = 1,
                        .fill = marker(field, "_FillValue"),
                        .missing = marker(field, "missing_value")};
    value_number(scale, &packed->scale);
    value_number(offset, &packed->offset);
    bool is_single = (scale ? scale : offset)->dtype == KILN_FLOAT32 &&
                     (field->element_size <= 2 || field->dtype == KILN_FLOAT32);
    field->dtype = is_single ? KILN_FLOAT32 : KILN_FLOAT64;
    field->element_size = kiln_dtype_size(field->dtype);
    field->read = read_unpacked;
    field->context = packed;
}

static int read_attribute(int file, int owner, const char *name, value **values)
{
    nc_type type = NC_NAT;
    size_t count = 0;
    int result = nc_inq_att(file, owner, name, &type, &count);
    kiln_dtype dtype = netcdf_dtype(file, type);
    if (type == NC_STRING && count == 1) {
        char *text = NULL;
        result = nc_get_att_string(file, owner, name, &text);
        value_add_text(values, name, text ? text : "");
        nc_free_string(1, &text);
    } else if (type == NC_CHAR) {
        char *text = pool_alloc(count + 1, 1);
        result = nc_get_att_text(file, owner, name, text);
        value_add_text(values, name, text);
    } else if (dtype && dtype != KILN_RECORD && count > 0) {
        void *numbers = pool_alloc(count, kiln_dtype_size(dtype));
        result = nc_get_att(file, owner, name, numbers);
        value_add(values, name, dtype, count, numbers);
    } else {
        value_add_unusable(values, name, "it is neither numbers nor one text");
    }
    return result;
}

static bool read_attributes(const group *self, int owner, value **values)
{
    int count = 0;
    int result = nc_inq_varnatts(self->id, owner, &count);
    for (int i = 0; i < count && result == NC_NOERR; i++) {
        char name[NC_MAX_NAME + 1];
        result = nc_inq_attname(self->id, owner, i, name);
        if (result == NC_NOERR)
            result = read_attribute(self->id, owner, name, values);
    }
    return netcdf_ok(result, "read", self->path);
}

static bool read_dimensions(group *self)
{
    int count = 0;
    int result = nc_inq_dimids(self->id, &count, NULL, 0);
    int *ids = pool_alloc((size_t)count, sizeof *ids);
    if (result == NC_NOERR)
        result = nc_inq_dimids(self->id, NULL, ids, 0);
    for (int i = 0; i < count && result == NC_NOERR; i++) {
        char name[NC_MAX_NAME + 1] = "";
        size_t length = 0;
        result = nc_inq_dim(self->id, ids[i], name, &length);
        dimension *added = pool_alloc(1, sizeof *added);
        *added = (dimension){ids[i], array_new(pool_printf("%s%s", self->prefix, name), 0, 0),
                             self->dimensions};
        added->axis->shape[0] = (int64_t)length;
        self->dimensions = added;
    }
    return netcdf_ok(result, "read", self->path);
}

static bool read_extents(const group *self, int id, array *field)
{
    int ids[KILN_MAX_DIMS];
    size_t chunk[KILN_MAX_DIMS] = {0};
    if (!netcdf_ok(nc_inq_vardimid(self->id, id, ids), "read", self->path))
        return false;
    nc_inq_var_chunking(self->id, id, &(int){0}, chunk);
    for (int axis = 0; axis < field->ndim; axis++) {
        const dimension *found = self->dimensions;
        while (found && found->id != ids[axis])
            found = found->outer;
        if (!found)
            return fail("%s: '%s' has a dimension of another group", self->path, field->name);
        field->axes[axis] = found->axis;
        field->shape[axis] = found->axis->shape[0];
        field->chunk[axis] = (int64_t)chunk[axis];
    }
    return array_check_size(field, self->path);
}

static bool read_variable(const group *self, int id, collection *contents)
{
    char name[NC_MAX_NAME + 1];
    nc_type type = NC_NAT;
    int ndim = 0;
    size_t size = 0;
    if (!netcdf_ok(nc_inq_var(self->id, id, name, &type, &ndim, NULL, NULL), "read", self->path) ||
        !netcdf_ok(nc_inq_type(self->id, type, NULL, &size), "read", self->path))
        return false;
    variable *source = pool_alloc(1, sizeof *source);
    *source = (variable){self->path, self->id, id};
    array *field =
        array_new(pool_printf("%s%s", self->prefix, name), netcdf_dtype(self->id, type), size);
    field->record_type = netcdf_describe(self->id, type);
    field->read = read_cells;
    field->context = source;
    if (!field->dtype || ndim > KILN_MAX_DIMS) {
        field->unusable =
            field->dtype ? "it has more than 8 dimensions" : "its elements vary in length";
        collection_add(contents, field);
        return true;
    }
    field->ndim = ndim;
    if (!read_extents(self, id, field) || !read_attributes(self, id, &field->attributes))
        return false;
    if (field->dtype <= KILN_FLOAT64)
        unpack(field);
    /* A coordinate variable takes the place of its dimension, at which other arrays point. */
    if (ndim == 1 && strcmp(field->name, field->axes[0]->name) == 0) {
        field = memcpy(field->axes[0], field, sizeof *field);
        field->is_axis = true;
    }
    collection_add(contents, field);
    return true;
}

static bool read_group(group self, collection *contents)
{
    int variables = 0;
    int groups = 0;
    if (!read_dimensions(&self) ||
        !netcdf_ok(nc_inq_nvars(self.id, &variables), "read", self.path) ||
        !netcdf_ok(nc_inq_grps(self.id, &groups, NULL), "read", self.path))
        return false;
    for (int id = 0; id < variables; id++)
        if (!read_variable(&self, id, contents))
            return false;

    int *ids = pool_alloc((size_t)groups, sizeof *ids);
    nc_inq_grps(self.id, NULL, ids);
    for (int i = 0; i < groups; i++) {
        char name[NC_MAX_NAME + 1] = "";
        nc_inq_grpname(ids[i], name);
        const char *prefix = pool_printf("%s%s.", self.prefix, name);
        if (!read_group((group){self.path, ids[i], prefix, self.dimensions}, contents))
            return false;
    }
    return true;
}

bool netcdf_read(const char *path, collection *contents)
{
    /* netCDF would take some relative paths for URLs. */
    char absolute[PATH_MAX];
    if (!realpath(path, absolute))
        return fail("cannot read %s: %s", path, strerror(errno));
    /* Otherwise every variable that was read keeps a cache of 16 MiB. */
    nc_set_chunk_cache(0, 1, 1);
    group root = {.path = path, .prefix = ""};
    return netcdf_ok(nc_open(absolute, NC_NOWRITE, &root.id), "read the netCDF file", path) &&
           netcdf_check_classic(root.id, path) &&
           read_attributes(&root, NC_GLOBAL, &contents->values) && read_group(root, contents);
}
