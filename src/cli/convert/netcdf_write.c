/* A netCDF-4 file: a variable for each array, a dimension with its coordinate variable for each
 * axis, and global attributes for the values. */
#include "cli/convert/formats.h"
#include "cli/convert/hdf5_scales.h"
#include "cli/convert/netcdf_types.h"
#include "cli/convert/pool.h"
#include "cli/convert/slab.h"

/* Before 4.9, netCDF always attaches the scales itself, one at a time. */
#ifndef NC_NODIMSCALE_ATTACH
#define NC_NODIMSCALE_ATTACH 0
#endif

typedef struct writer {
    const output *out;
    int file;
    int variable;
} writer;

static bool wrote(const writer *self, int result, const char *name)
{
    return netcdf_ok(result, "write", pool_printf("'%s' in %s", name, self->out->path));
}

static float *widen_halves(const void *halves, float *singles, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        singles[i] = (float)cell_number(halves, KILN_FLOAT16, i);
    return singles;
}

static int put_attribute(const writer *self, int variable, const value *each)
{
    if (each->dtype == KILN_TEXT)
        return nc_put_att_text(self->file, variable, each->name, each->count - 1, each->data);
    const void *data = each->data;
    if (each->dtype == KILN_FLOAT16)
        data = widen_halves(data, pool_alloc(each->count, sizeof(float)), (int64_t)each->count);
    nc_type type = NC_NAT;
    int result = netcdf_number_type(self->file, each->dtype, &type);
    return result ? result : nc_put_att(self->file, variable, each->name, type, each->count, data);
}

static bool put_attributes(const writer *self, int variable, const value *each)
{
    while (each && wrote(self, put_attribute(self, variable, each), each->name))
        each = each->next;
    return !each;
}

static bool define_variable(writer *self, const array *field)
{
    int dimensions[KILN_MAX_DIMS];
    for (int position = 0; position < field->ndim; position++)
        nc_inq_dimid(self->file, field->axes[array_axis(field, position)]->name,
                     &dimensions[position]);
    nc_type type = NC_NAT;
    return wrote(self, netcdf_element_type(self->file, field, &type), field->name) &&
           wrote(
               self,
               nc_def_var(self->file, field->name, type, field->ndim, dimensions, &self->variable),
               field->name) &&
           put_attributes(self, self->variable, field->attributes);
}

static bool write_box(const writer *self, const array *field, const cli_box *box, const void *cells)
{
    netcdf_box where = netcdf_box_of(field, box->start, box->count);
    return wrote(self, nc_put_vara(self->file, self->variable, where.start, where.count, cells),
                 field->name);
}

static bool write_halves(const writer *self, const slab *part)
{
    static float singles[1 << 18];
    const uint16_t *halves = part->cells;
    cli_tiling runs = cli_slabs(&part->box, part->array->order, sizeof singles / sizeof *singles);
    for (cli_box run = {0}; cli_next_tile(&runs, &run); halves += cli_box_cells(&run)) {
        if (!write_box(self, part->array, &run, widen_halves(halves, singles, cli_box_cells(&run))))
            return false;
        if (run.ndim == 0) /* one cell, where a zeroed box is also the last */
            break;
    }
    return true;
}

static bool write_slab(void *context, const slab *part)
{
    const writer *self = context;
    bool written = part->array->dtype == KILN_FLOAT16
                       ? write_halves(self, part)
                       : write_box(self, part->array, &part->box, part->cells);
    output_hurry(self->out, slab_bytes(part));
    return written;
}

/* netCDF normalizes Unicode, so the name in the file may differ. The array takes it. */
static bool write_variable(writer *self, array *field)
{
    char name[NC_MAX_NAME + 1];
    if (!wrote(self, nc_inq_varid(self->file, field->name, &self->variable), field->name) ||
        !wrote(self, nc_inq_varname(self->file, self->variable, name), field->name))
        return false;
    field->name = pool_printf("%s", name);
    return slab_each(field, write_slab, self) &&
           wrote(self, netcdf_release(self->file, self->variable), field->name);
}

/* A scalar coordinate lets tools join the files of several steps along it. NULL if a field or a
 * value of the user's has its name. */
static const value *time_coordinate(const collection *contents)
{
    bool taken = value_find(contents->values, "kiln_time") || collection_find(contents, "time");
    return taken ? NULL : value_find(contents->values, "time");
}

static bool define_time(const writer *self, const collection *contents, int *variable)
{
    for (array *field = contents->arrays; field && !field->is_axis; field = field->next)
        value_add_text(&field->attributes, "coordinates", "time");
    return wrote(self, nc_def_var(self->file, "time", NC_DOUBLE, 0, NULL, variable), "time");
}

/* All is defined before the first write. Otherwise netCDF stores a stand-in for each dimension,
 * and searches the whole file to replace it by the coordinate variable. */
static bool write_contents(writer *self, const collection *contents)
{
    for (const array *each = contents->arrays; each; each = each->next)
        if (each->is_axis &&
            !wrote(self, nc_def_dim(self->file, each->name, (size_t)each->shape[0], &(int){0}),
                   each->name))
            return false;
    const value *time = time_coordinate(contents);
    int time_variable = 0;
    if (!put_attributes(self, NC_GLOBAL, contents->values) ||
        (time && !define_time(self, contents, &time_variable)))
        return false;
    for (const array *each = contents->arrays; each; each = each->next)
        if (each->read && !define_variable(self, each))
            return false;

    for (array *each = contents->arrays; each; each = each->next)
        if (each->read && !write_variable(self, each))
            return false;
    return !time || wrote(self, nc_put_var(self->file, time_variable, time->data), "time");
}

/* Readers that use HDF5 directly find a variable's dimensions by these. */
static bool attach_scales(const collection *contents, const output *out)
{
    hid_t file = H5Fopen(out->draft, H5F_ACC_RDWR, H5P_DEFAULT);
    if (!hdf5_ok(file, "write", out->path))
        return false;
    bool attached = hdf5_attach_scales(file, contents, out->path);
    return hdf5_ok(H5Fclose(file), "write", out->path) && attached;
}

bool netcdf_write(const collection *contents, const output *out)
{
    hdf5_start();
    writer self = {.out = out};
    int mode = NC_NETCDF4 | NC_CLOBBER | NC_NODIMSCALE_ATTACH;
    if (!netcdf_ok(nc_create(out->draft, mode, &self.file), "write", out->path))
        return false;
    nc_set_fill(self.file, NC_NOFILL, &(int){0});
    bool written = write_contents(&self, contents);
    return netcdf_ok(nc_close(self.file), "write", out->path) && written &&
           (!NC_NODIMSCALE_ATTACH || attach_scales(contents, out));
}
