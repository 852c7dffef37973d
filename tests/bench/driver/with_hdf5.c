/* Parallel HDF5 with collective data and metadata, aligned, and with no fill values. Datasets
 * are contiguous, "chunked" with a chunk a box, or "gzip": shuffled and deflated at level 4. */
#include "library.h"

#include <hdf5.h>
#include <string.h>

#define CHECK(call) REQUIRE((call) >= 0, "%s failed", #call)

enum { ALIGN_FROM = 1 << 16, ALIGNMENT = 4096, GZIP_CHUNK = 1 << 20, LARGEST_CHUNK = 1 << 30 };

static hid_t access_list;
static hid_t creation_list;
static hid_t transfer_list;
static hid_t cell_type;

struct extents {
    hsize_t along[MAX_DIMS];
};

static struct extents extents_of(const int64_t *values)
{
    struct extents result;
    for (int axis = 0; axis < MAX_DIMS; axis++)
        result.along[axis] = values[axis];
    return result;
}

static hid_t new_cell_type(int64_t element)
{
    if (element == 16)
        return H5Tarray_create2(H5T_NATIVE_DOUBLE, 1, (hsize_t[]){2});
    if (element == 1)
        return H5Tcopy(H5T_NATIVE_UINT8);
    return H5Tcopy(element == 4 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE);
}

/* The largest box, halved along its slowest axes until it fits. */
static void set_chunk(const struct layout *layout, int64_t most_bytes)
{
    int64_t chunk[MAX_DIMS] = {0};
    largest_box(layout, chunk);
    for (int axis = 0; axis < layout->ndim; axis++)
        while (chunk[axis] > 1 && product(chunk, layout->ndim) * layout->element > most_bytes)
            chunk[axis] = (chunk[axis] + 1) / 2;
    CHECK(H5Pset_chunk(creation_list, (int)layout->ndim, extents_of(chunk).along));
}

static void prepare(const struct transfer *transfer)
{
    const struct layout *layout = &transfer->state->layout;
    CHECK(access_list = H5Pcreate(H5P_FILE_ACCESS));
    CHECK(H5Pset_fapl_mpio(access_list, MPI_COMM_WORLD, MPI_INFO_NULL));
    CHECK(H5Pset_libver_bounds(access_list, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST));
    CHECK(H5Pset_alignment(access_list, ALIGN_FROM, ALIGNMENT));
    CHECK(H5Pset_all_coll_metadata_ops(access_list, true));
    CHECK(H5Pset_coll_metadata_write(access_list, true));
    CHECK(transfer_list = H5Pcreate(H5P_DATASET_XFER));
    CHECK(H5Pset_dxpl_mpio(transfer_list, H5FD_MPIO_COLLECTIVE));
    CHECK(cell_type = new_cell_type(layout->element));
    CHECK(creation_list = H5Pcreate(H5P_DATASET_CREATE));
    CHECK(H5Pset_fill_time(creation_list, H5D_FILL_TIME_NEVER));
    if (strcmp(transfer->task->options, "chunked") == 0)
        set_chunk(layout, LARGEST_CHUNK);
    if (strcmp(transfer->task->options, "gzip") == 0) {
        set_chunk(layout, GZIP_CHUNK);
        CHECK(H5Pset_shuffle(creation_list));
        CHECK(H5Pset_deflate(creation_list, 4));
    }
}

static hid_t new_selection(const struct layout *layout, const int64_t *shape, const int64_t *start,
                           const int64_t *count)
{
    hid_t space = H5Screate_simple((int)layout->ndim, extents_of(shape).along, NULL);
    CHECK(H5Sselect_hyperslab(space, H5S_SELECT_SET, extents_of(start).along, NULL,
                              extents_of(count).along, NULL));
    return space;
}

static void move_box(const struct transfer *transfer, hid_t dataset, const struct box *box,
                     char *memory)
{
    const struct layout *layout = &transfer->state->layout;
    hid_t in_file = new_selection(layout, layout->shape, box->start, box->count);
    hid_t in_memory = new_selection(layout, box->alloc, box->inset, box->count);
    if (transfer->saving)
        CHECK(H5Dwrite(dataset, cell_type, in_memory, in_file, transfer_list, memory));
    else
        CHECK(H5Dread(dataset, cell_type, in_memory, in_file, transfer_list, memory));
    H5Sclose(in_file);
    H5Sclose(in_memory);
}

static void move(const struct transfer *transfer)
{
    const struct state *state = transfer->state;
    hid_t file = transfer->saving
                     ? H5Fcreate(transfer->file, H5F_ACC_TRUNC, H5P_DEFAULT, access_list)
                     : H5Fopen(transfer->file, H5F_ACC_RDONLY, access_list);
    CHECK(file);
    int64_t slices = slice_count(&state->layout, LARGEST_CHUNK); /* MPI-IO counts in int */
    hid_t space =
        H5Screate_simple((int)state->layout.ndim, extents_of(state->layout.shape).along, NULL);
    for (int64_t field = 0; field < state->layout.fields; field++) {
        struct field_name name = name_of_field(field);
        hid_t dataset = transfer->saving ? H5Dcreate2(file, name.text, cell_type, space,
                                                      H5P_DEFAULT, creation_list, H5P_DEFAULT)
                                         : H5Dopen2(file, name.text, H5P_DEFAULT);
        CHECK(dataset);
        for (const struct box *box = state->boxes; box < state->boxes + state->box_count; box++)
            for (int64_t i = 0; i < slices; i++) {
                struct box slice = box_slice(&state->layout, box, LARGEST_CHUNK, i);
                move_box(transfer, dataset, &slice, state->memory[field] + slice.offset);
            }
        CHECK(H5Dclose(dataset));
    }
    H5Sclose(space);
    CHECK(H5Fclose(file));
}

static void finish(const struct transfer *transfer)
{
    (void)transfer;
    H5Tclose(cell_type);
    H5Pclose(creation_list);
    H5Pclose(transfer_list);
    H5Pclose(access_list);
}

const struct library hdf5_library = {
    .name = "hdf5", .prepare = prepare, .move = move, .finish = finish, .peer = true};
