/* Files that hold one array, which the library reads and writes itself: .npy and .bin. */
#include <string.h>

#include "cli/convert/formats.h"
#include "cli/convert/pool.h"
#include "cli/convert/record.h"
#include "cli/convert/report.h"
#include "cli/convert/slab.h"

typedef struct plain_file {
    const char *path;
    bool swapped; /* of the other byte order, with no header to say so */
} plain_file;

CLI_VECTORIZED static void swap_bytes(char *bytes, size_t size, size_t word)
{
#define OF_BITS(bits)                                                                              \
    for (size_t at = 0; 8 * word == (bits) && at < size; at += (bits) / 8) {                       \
        uint##bits##_t swapped = __builtin_bswap##bits(CLI_LOAD(uint##bits##_t, bytes + at));      \
        memcpy(bytes + at, &swapped, sizeof swapped);                                              \
    }
    OF_BITS(16)
    OF_BITS(32)
    OF_BITS(64)
#undef OF_BITS
}

static bool read_cells(const array *self, const int64_t *start, const int64_t *count, void *cells)
{
    const plain_file *file = self->context;
    kiln_field field = array_as_field(self, start, count, cells);
    if (!library_ok(kiln_array_read(MPI_COMM_NULL, file->path, &field, NULL)))
        return false;
    if (file->swapped) {
        swap_bytes(cells, (size_t)array_count_cells(self, count) * self->element_size,
                   self->element_size / cli_parts(self->dtype));
    }
    return true;
}

static array *add_file(const char *path, const array *layout, bool swapped, collection *contents)
{
    plain_file *file = pool_alloc(1, sizeof *file);
    *file = (plain_file){path, swapped};
    const char *name = path_name(path);
    array *added = pool_alloc(1, sizeof *added);
    *added = *layout;
    added->name = pool_printf("%.*s", (int)(path_extension(name) - name), name);
    added->read = read_cells;
    added->context = file;
    collection_add(contents, added);
    return added;
}

bool npy_read(const char *path, collection *contents)
{
    kiln_array_info info = {0};
    if (!library_ok(kiln_array_inspect(MPI_COMM_NULL, path, &info)))
        return false;
    array layout = {.dtype = info.dtype,
                    .element_size = info.element_size,
                    .record_type = pool_printf("%s", info.record_type),
                    .order = info.order,
                    .ndim = info.ndim};
    memcpy(layout.shape, info.shape, sizeof layout.shape);
    add_file(path, &layout, false, contents);
    return true;
}

bool bin_read(const char *path, const array *layout, bool big_endian, collection *contents)
{
    const array *added = add_file(path, layout, big_endian != NATIVE_BIG_ENDIAN, contents);
    /* Reading no cell checks the file's size before the store is touched. */
    const int64_t nothing[KILN_MAX_DIMS] = {0};
    return array_check_size(added, path) && read_cells(added, nothing, nothing, &(char){0});
}

bool plain_write(const collection *contents, const output *out)
{
    kiln_field field = slab_field(contents->arrays);
    if (kiln_array_write(MPI_COMM_NULL, out->draft, &field, NULL) == KILN_OK)
        return true;
    /* The names of the drafts, ours and the library's, mean nothing to the user. */
    const char *reason = kiln_last_error();
    for (const char *end; (end = strstr(reason, ".part: "));)
        reason = end + strlen(".part: ");
    return fail("cannot write %s: %s", out->path, reason);
}
