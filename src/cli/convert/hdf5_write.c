/* A dataset for each array, dimension scales for the axes, and attributes of the root for the
 * values. */
#include <hdf5_hl.h>

#include "cli/convert/formats.h"
#include "cli/convert/hdf5_scales.h"
#include "cli/convert/slab.h"

typedef struct writer {
    const output *out;
    hid_t file;
    hid_t dataset;
    hid_t type;
} writer;

static bool wrote(const writer *self, int64_t result)
{
    return hdf5_ok(result, "write", self->out->path);
}

/* h5py gives a string of variable length back as str, and a fixed one as bytes. */
static hid_t text_type(void)
{
    hid_t type = H5Tcreate(H5T_STRING, H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    return type;
}

static bool write_attributes(const writer *self, hid_t owner, const value *each)
{
    bool written = true;
    for (; each && written; each = each->next) {
        bool is_text = each->dtype == KILN_TEXT;
        hid_t type = is_text ? text_type() : hdf5_number_type(each->dtype);
        hid_t space = H5Screate_simple(!is_text && each->count != 1, &(hsize_t){each->count}, NULL);
        hid_t attribute = H5Acreate2(owner, each->name, type, space, H5P_DEFAULT, H5P_DEFAULT);
        written = wrote(self, attribute) &&
                  wrote(self, H5Awrite(attribute, type, is_text ? &each->data : each->data));
        H5Aclose(attribute);
        H5Sclose(space);
        H5Tclose(type);
    }
    return written;
}

static bool write_slab(void *context, const slab *part)
{
    const writer *self = context;
    if (!hdf5_transfer(self->dataset, self->type, part->array, part->box.start, part->box.count,
                       part->cells, true, self->out->path))
        return false;
    output_hurry(self->out, slab_bytes(part));
    return true;
}

static bool label_axes(const writer *self, const array *field)
{
    if (field->is_axis)
        return wrote(self, H5DSset_scale(self->dataset, field->name));
    bool written = true;
    for (int position = 0; position < field->ndim && written; position++) {
        const array *axis = field->axes[array_axis(field, position)];
        written = wrote(self, H5DSset_label(self->dataset, (unsigned)position, axis->name));
    }
    return written;
}

static bool write_array(writer *self, const array *field)
{
    hsize_t shape[KILN_MAX_DIMS];
    for (int position = 0; position < field->ndim; position++)
        shape[position] = (hsize_t)field->shape[array_axis(field, position)];
    hid_t space = H5Screate_simple(field->ndim, shape, NULL);
    self->type = hdf5_element_type(field);
    self->dataset = H5Dcreate2(self->file, field->name, self->type, space, H5P_DEFAULT, H5P_DEFAULT,
                               H5P_DEFAULT);
    bool written = wrote(self, self->dataset) &&
                   write_attributes(self, self->dataset, field->attributes) &&
                   label_axes(self, field) && slab_each(field, write_slab, self);
    written = wrote(self, H5Dclose(self->dataset)) && written;
    H5Tclose(self->type);
    H5Sclose(space);
    return written;
}

static bool write_arrays(writer *self, const collection *contents)
{
    for (const array *each = contents->arrays; each; each = each->next)
        if (each->read && !write_array(self, each))
            return false;
    return true;
}

bool hdf5_write(const collection *contents, const output *out)
{
    hdf5_start();
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    /* Before the format of 1.8 an attribute had to be smaller than the largest value. */
    H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
    writer self = {.out = out, .file = H5Fcreate(out->draft, H5F_ACC_TRUNC, H5P_DEFAULT, access)};
    bool written =
        wrote(&self, self.file) && write_attributes(&self, self.file, contents->values) &&
        write_arrays(&self, contents) && hdf5_attach_scales(self.file, contents, out->path);
    H5Pclose(access);
    return wrote(&self, H5Fclose(self.file)) && written;
}
