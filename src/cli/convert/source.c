#include "cli/convert/source.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/convert/conventions.h"
#include "cli/convert/formats.h"
#include "cli/convert/pool.h"
#include "cli/convert/report.h"

typedef enum format { UNKNOWN, NPY, BIN, HDF5, NETCDF, ZIP } format;

static format format_by_name(const char *path)
{
    static const struct {
        const char *extension;
        format kind;
    } known[] = {{".npy", NPY},   {".bin", BIN},    {".h5", HDF5},    {".hdf5", HDF5},
                 {".nc", NETCDF}, {".nc4", NETCDF}, {".cdf", NETCDF}, {".npz", ZIP}};
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (strcasecmp(path_extension(path), known[i].extension) == 0)
            return known[i].kind;
    return UNKNOWN;
}

/* Models often write netCDF files with no extension. */
static format format_by_magic(const char *path)
{
    char magic[5] = "";
    FILE *stream = fopen(path, "re");
    if (!stream)
        return UNKNOWN;
    size_t size = fread(magic, 1, sizeof magic - 1, stream);
    fclose(stream);
    if (strcmp(magic, "\x89HDF") == 0)
        return HDF5;
    return size == 4 && strncmp(magic, "CDF", 3) == 0 && magic[3] <= 5 ? NETCDF : UNKNOWN;
}

static bool read_headerless(const char *path, source_hints *hints, collection *contents)
{
    array layout = hints->layout;
    if (!layout.ndim || !layout.dtype || (!layout.order && layout.ndim > 1))
        return fail("%s has no header, so it needs --shape, --dtype and --order", path);
    layout.order = layout.order ? layout.order : KILN_ORDER_C;
    hints->used_layout = hints->used_order = true;
    return bin_read(path, &layout, hints->big_endian, contents);
}

void source_prefetch(const char *path)
{
    enum { SMALL_BYTES = 256 << 10 };
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > SMALL_BYTES)
        return;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0) {
        posix_fadvise(descriptor, 0, 0, POSIX_FADV_WILLNEED);
        close(descriptor);
    }
}

bool source_read(const char *path, source_hints *hints, collection *contents)
{
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return fail("cannot read %s: %s", path, strerror(errno));
    if (S_ISDIR(status.st_mode))
        return openpfc_read(path, contents);
    if (!S_ISREG(status.st_mode))
        return fail("%s is neither a regular file nor a directory", path);

    format kind = format_by_name(path);
    if (kind == UNKNOWN)
        kind = hints->layout.ndim ? BIN : format_by_magic(path);
    switch (kind) {
    case NPY:
        return npy_read(path, contents);
    case BIN:
        return read_headerless(path, hints, contents);
    case HDF5:
    case NETCDF:
        hints->used_order = true;
        return (kind == HDF5 ? load_rich_formats()->hdf5_read
                             : load_rich_formats()->netcdf_read)(path, contents) &&
               conventions_interpret(contents, hints->layout.order);
    case ZIP:
        return fail("%s is an archive; unzip it and import the .npy files", path);
    default:
        return fail("%s is not named .npy, and is not HDF5 or netCDF; a file with no header needs "
                    "--shape, --dtype and --order",
                    path);
    }
}

bool source_pick(collection *contents, const char *axis, int64_t index, bool *used)
{
    collection picked = {.values = contents->values};
    for (array *each = contents->arrays, *next; each; each = next) {
        next = each->next;
        cli_box box = array_all(each);
        bool has_axis = false;
        for (int i = 0; i < each->ndim; i++) {
            if (!each->axes[i] || strcmp(each->axes[i]->name, axis) != 0)
                continue;
            if (index >= each->shape[i] || index < -each->shape[i])
                return fail("--at %s=%" PRId64
                            " is outside that dimension, whose length is %" PRId64,
                            axis, index, each->shape[i]);
            box.start[i] = index < 0 ? index + each->shape[i] : index;
            box.count[i] = 1;
            box.single[i] = has_axis = *used = true;
        }
        collection_add(&picked, has_axis && !each->unusable ? array_select(each, &box) : each);
    }
    *contents = picked;
    return true;
}

static bool copy_element(const array *self, const int64_t *start, const int64_t *count, void *cells)
{
    (void)start;
    (void)count;
    memcpy(cells, self->context, self->element_size);
    return true;
}

bool source_settle_scalars(collection *contents)
{
    collection settled = {.values = contents->values};
    for (array *each = contents->arrays, *next; each; each = next) {
        next = each->next;
        if (each->ndim == 0 && !each->unusable) {
            void *element = pool_alloc(1, each->element_size);
            if (!each->read(each, each->shape, each->shape, element))
                return false;
            if (each->dtype != KILN_RECORD) {
                /* A netCDF file may give the time both as an attribute and as a variable. */
                const value *earlier = value_find(settled.values, each->name);
                const value scalar = {.dtype = each->dtype, .count = 1, .data = element};
                if (!earlier || !value_equal(earlier, &scalar))
                    value_add(&settled.values, each->name, each->dtype, 1, element);
                continue;
            }
            each->ndim = 1;
            each->shape[0] = 1;
            each->read = copy_element;
            each->context = element;
        }
        collection_add(&settled, each);
    }
    *contents = settled;
    return true;
}
