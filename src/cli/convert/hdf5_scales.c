/* The two attributes are those of HDF5's "Dimension Scale Specification". */
#include "cli/convert/hdf5_scales.h"

#include <stdlib.h>
#include <string.h>

#include "cli/convert/pool.h"

/* The first two members are an entry of a scale's REFERENCE_LIST. */
typedef struct attachment {
    hobj_ref_t dataset;
    int dimension;
    const char *scale;
} attachment;

typedef struct attacher {
    hid_t file;
    const char *path;
    attachment *attachments;
    size_t count;
} attacher;

/* Closes `type`. */
static bool write_list(const attacher *self, const char *dataset, const char *name, hid_t type,
                       size_t count, const void *entries)
{
    hid_t space = H5Screate_simple(1, &(hsize_t){count}, NULL);
    hid_t stored = H5Tcopy(type);
    if (H5Tget_class(stored) == H5T_COMPOUND)
        H5Tpack(stored);
    hid_t owner = H5Dopen2(self->file, dataset, H5P_DEFAULT);
    hid_t attribute = H5Acreate2(owner, name, stored, space, H5P_DEFAULT, H5P_DEFAULT);
    bool written = hdf5_ok(attribute, "write", self->path) &&
                   hdf5_ok(H5Awrite(attribute, type, entries), "write", self->path);
    H5Aclose(attribute);
    H5Dclose(owner);
    H5Tclose(stored);
    H5Tclose(type);
    H5Sclose(space);
    return written;
}

static bool refer_to(const attacher *self, const char *dataset, hobj_ref_t *reference)
{
    return hdf5_ok(H5Rcreate(reference, self->file, dataset, H5R_OBJECT, -1), "write", self->path);
}

static bool list_scales(attacher *self, const array *field)
{
    hobj_ref_t dataset, scales[KILN_MAX_DIMS];
    hvl_t lists[KILN_MAX_DIMS] = {0};
    size_t before = self->count;
    if (!refer_to(self, field->name, &dataset))
        return false;
    for (int position = 0; position < field->ndim; position++) {
        const array *axis = field->axes[array_axis(field, position)];
        if (!axis->read && H5Lexists(self->file, axis->name, H5P_DEFAULT) == 0)
            continue;
        if (!refer_to(self, axis->name, &scales[position]))
            return false;
        lists[position] = (hvl_t){1, &scales[position]};
        self->attachments[self->count++] = (attachment){dataset, position, axis->name};
    }
    return self->count == before ||
           write_list(self, field->name, "DIMENSION_LIST", H5Tvlen_create(H5T_STD_REF_OBJ),
                      (size_t)field->ndim, lists);
}

static bool list_users(const attacher *self, const attachment *first, size_t count)
{
    hid_t type = H5Tcreate(H5T_COMPOUND, sizeof(attachment));
    H5Tinsert(type, "dataset", offsetof(attachment, dataset), H5T_STD_REF_OBJ);
    H5Tinsert(type, "dimension", offsetof(attachment, dimension), H5T_NATIVE_INT);
    return write_list(self, first->scale, "REFERENCE_LIST", type, count, first);
}

static int by_scale(const void *a, const void *b)
{
    return strcmp(((const attachment *)a)->scale, ((const attachment *)b)->scale);
}

bool hdf5_attach_scales(hid_t file, const collection *contents, const char *path)
{
    attachment *all = pool_alloc(contents->count * KILN_MAX_DIMS, sizeof *all);
    attacher self = {.file = file, .path = path, .attachments = all};
    for (const array *each = contents->arrays; each; each = each->next)
        if (!each->is_axis && !list_scales(&self, each))
            return false;
    qsort(all, self.count, sizeof *all, by_scale);
    for (size_t first = 0, end = 0; first < self.count; first = end) {
        while (end < self.count && all[end].scale == all[first].scale)
            end++;
        if (!list_users(&self, all + first, end - first))
            return false;
    }
    return true;
}
