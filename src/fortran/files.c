/* Opening stores and checkpoints from Fortran, box reads and array files. */
#include "fortran/descriptor.h"

#define NO_STEP (-2) /* which the library refuses */

extern int kiln_fortran_comm_null;

static MPI_Comm c_comm(const int *comm)
{
    return *comm == kiln_fortran_comm_null ? MPI_COMM_NULL : MPI_Comm_f2c(*comm);
}

static int open_store(kiln_store **store, const int *comm, descriptor path, descriptor options)
{
    const char *settings = C_STRING(options);
    return kiln_open(store, c_comm(comm), C_STRING(path), settings);
}
EXPORT_AS(open, open_store);

static int checkpoint_open(kiln_checkpoint **checkpoint, const int *comm, descriptor path,
                           descriptor step, descriptor options)
{
    const char *settings = C_STRING(options);
    int64_t wanted = KILN_LATEST;
    if (!kiln_fortran_integers(step, 1, &wanted))
        wanted = NO_STEP;
    return kiln_checkpoint_open(checkpoint, c_comm(comm), C_STRING(path), wanted, settings);
}
EXPORT_AS(checkpoint_open, checkpoint_open);

static int checkpoint_read(kiln_checkpoint **checkpoint, descriptor name, descriptor array,
                           descriptor start, descriptor halo)
{
    part cells = kiln_fortran_part(array, start, halo, NULL);
    kiln_field field = kiln_fortran_field(&cells, NULL);
    field.name = C_STRING(name);
    if (start)
        memset(field.shape, 0, sizeof field.shape);
    return kiln_checkpoint_read(*checkpoint, &field, 1);
}
EXPORT_AS(checkpoint_read, checkpoint_read);

/* `value` is contiguous. */
static bool copy_value(kiln_checkpoint **checkpoint, descriptor name, descriptor value)
{
    const kiln_value_info *stored = kiln_checkpoint_find_value(*checkpoint, C_STRING(name));
    part cells = kiln_fortran_part(value, NULL, NULL, NULL);
    if (!stored || cells.problem)
        return false;
    size_t count = 1;
    for (int d = 0; d < cells.ndim; d++)
        count *= (size_t)cells.box.count[d];
    bool is_default_logical = cells.dtype == KILN_RECORD && value->elem_len == sizeof(int32_t) &&
                              value->type != CFI_type_struct && value->type != CFI_type_char;
    if (stored->dtype != (is_default_logical ? KILN_INT32 : cells.dtype) || stored->count != count)
        return false;
    memcpy(value->base_addr, stored->data, count * value->elem_len);
    return true;
}
EXPORT_AS(copy_value, copy_value);

static const char *find_text(kiln_checkpoint **checkpoint, descriptor name)
{
    const kiln_value_info *stored = kiln_checkpoint_find_value(*checkpoint, C_STRING(name));
    return stored && stored->dtype == KILN_TEXT ? stored->data : NULL;
}
EXPORT_AS(find_text, find_text);

static int transfer(__typeof__(kiln_array_read) *call, const int *comm, descriptor path,
                    descriptor array, descriptor shape, descriptor start, descriptor halo,
                    descriptor options)
{
    const char *settings = C_STRING(options);
    part cells = kiln_fortran_part(array, start, halo, NULL);
    require(!shape == !start, &cells.problem, "give shape and start, or neither for a whole array");
    kiln_field field = kiln_fortran_field(&cells, shape);
    return call(c_comm(comm), C_STRING(path), &field, settings);
}

static int array_write(const int *comm, descriptor path, descriptor array, descriptor shape,
                       descriptor start, descriptor halo, descriptor options)
{
    return transfer(kiln_array_write, comm, path, array, shape, start, halo, options);
}
EXPORT_AS(array_write, array_write);

static int array_read(const int *comm, descriptor path, descriptor array, descriptor shape,
                      descriptor start, descriptor halo, descriptor options)
{
    return transfer(kiln_array_read, comm, path, array, shape, start, halo, options);
}
EXPORT_AS(array_read, array_read);

static int array_inspect(const int *comm, descriptor path, kiln_array_info *info)
{
    return kiln_array_inspect(c_comm(comm), C_STRING(path), info);
}
EXPORT_AS(array_inspect, array_inspect);

static int locate(const int *comm, descriptor coords, descriptor count, descriptor start,
                  descriptor shape)
{
    int64_t place[KILN_MAX_DIMS] = {0}, extents[KILN_MAX_DIMS] = {0};
    int64_t first[KILN_MAX_DIMS] = {0}, whole[KILN_MAX_DIMS] = {0};
    int narrow_place[KILN_MAX_DIMS] = {0};
    int ndim = (int)start->dim[0].extent;

    if (ndim > KILN_MAX_DIMS || shape->dim[0].extent != ndim ||
        !kiln_fortran_integers(coords, ndim, place) || !kiln_fortran_integers(count, ndim, extents))
        ndim = 0; /* which the library refuses */
    for (int d = 0; d < ndim; d++)
        narrow_place[d] = place[d] == (int)place[d] ? (int)place[d] : -1;
    kiln_status status = kiln_locate(c_comm(comm), ndim, narrow_place, extents, first, whole);
    for (int d = 0; d < ndim; d++) {
        *(int64_t *)element_at(start, d) = first[d] + 1;
        *(int64_t *)element_at(shape, d) = whole[d];
    }
    return status;
}
EXPORT_AS(locate, locate);
