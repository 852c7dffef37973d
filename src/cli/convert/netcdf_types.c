#include "cli/convert/netcdf_types.h"

#include <errno.h>
#include <string.h>

#include "cli/convert/pool.h"
#include "cli/convert/record.h"
#include "cli/convert/report.h"

static const nc_type plain_types[] = {
    [KILN_INT8] = NC_BYTE,     [KILN_INT16] = NC_SHORT,    [KILN_INT32] = NC_INT,
    [KILN_INT64] = NC_INT64,   [KILN_UINT8] = NC_UBYTE,    [KILN_UINT16] = NC_USHORT,
    [KILN_UINT32] = NC_UINT,   [KILN_UINT64] = NC_UINT64,  [KILN_FLOAT16] = NC_FLOAT,
    [KILN_FLOAT32] = NC_FLOAT, [KILN_FLOAT64] = NC_DOUBLE,
};

bool netcdf_ok(int result, const char *verb, const char *path)
{
    if (result == NC_NOERR)
        return true;
    /* netCDF does not pass on why HDF5 failed. */
    bool is_full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    const char *reason = is_full ? strerror(errno) : nc_strerror(result);
    bool is_damaged = result == NC_EHDFERR && strncmp(verb, "read", strlen("read")) == 0;
    return fail("cannot %s %s: %s%s", verb, path, reason,
                is_damaged ? "; the file may be cut short or damaged" : "");
}

netcdf_box netcdf_box_of(const array *described, const int64_t *start, const int64_t *count)
{
    netcdf_box box = {0};
    for (int axis = 0; axis < described->ndim; axis++) {
        box.start[array_axis(described, axis)] = (size_t)start[axis];
        box.count[array_axis(described, axis)] = (size_t)count[axis];
    }
    return box;
}

/* Setting the cache makes netCDF open the dataset anew. It does so by the variable's name, and
 * would get the wrong one where a dimension has that name too. */
int netcdf_release(int group, int variable)
{
    char name[NC_MAX_NAME + 1];
    int result = nc_inq_varname(group, variable, name);
    if (result != NC_NOERR || nc_inq_dimid(group, name, &(int){0}) == NC_NOERR)
        return result;
    result = nc_set_var_chunk_cache(group, variable, 0, 1, 1);
    return result == NC_ENOTNC4 ? NC_NOERR : result;
}

/* Types share their names' space with variables. */
static const char *type_name(const char *what)
{
    return pool_printf("kiln_%s_t", what);
}

static int define_bool(int file, const char *name, nc_type *type)
{
    int result = nc_def_enum(file, NC_BYTE, name, type);
    if (result == NC_NOERR)
        result = nc_insert_enum(file, *type, "FALSE", &(int8_t){0});
    return result == NC_NOERR ? nc_insert_enum(file, *type, "TRUE", &(int8_t){1}) : result;
}

static int define_compound(int file, const char *name, size_t size, const member *members,
                           size_t count, nc_type *type)
{
    nc_type *inner = pool_alloc(count, sizeof *inner);
    int result = NC_NOERR;
    for (size_t i = 0; i < count && result == NC_NOERR; i++) {
        inner[i] = NC_CHAR;
        if (members[i].dtype != KILN_TEXT)
            result = netcdf_number_type(file, members[i].dtype, &inner[i]);
    }
    if (result == NC_NOERR)
        result = nc_def_compound(file, size, name, type);
    for (size_t i = 0; i < count && result == NC_NOERR; i++) {
        int shape[KILN_MAX_DIMS + 1];
        int ndim = 0;
        for (; ndim < members[i].ndim; ndim++)
            shape[ndim] = (int)members[i].shape[ndim];
        if (members[i].dtype == KILN_TEXT)
            shape[ndim++] = (int)members[i].element_size;
        result = nc_insert_array_compound(file, *type, members[i].name, members[i].offset, inner[i],
                                          ndim, shape);
    }
    return result;
}

int netcdf_number_type(int file, kiln_dtype dtype, nc_type *type)
{
    if (dtype <= KILN_FLOAT64) {
        *type = plain_types[dtype];
        return NC_NOERR;
    }
    const char *name = type_name(kiln_dtype_name(dtype));
    if (nc_inq_typeid(file, name, type) == NC_NOERR)
        return NC_NOERR;
    if (dtype == KILN_BOOL)
        return define_bool(file, name, type);
    kiln_dtype part = dtype == KILN_COMPLEX64 ? KILN_FLOAT32 : KILN_FLOAT64;
    const member parts[] = {{.name = "r", .dtype = part},
                            {.name = "i", .dtype = part, .offset = kiln_dtype_size(part)}};
    return define_compound(file, name, kiln_dtype_size(dtype), parts, 2, type);
}

/* netCDF reads a compound back as a C compiler would lay it out, whatever offsets it was written
 * with. Any other layout would return with its bytes moved. */
static bool is_c_struct(const member *members, size_t count, size_t size)
{
    size_t end = 0;
    size_t widest = 1;
    for (const member *each = members; each < members + count; each++) {
        size_t alignment =
            each->dtype == KILN_TEXT ? 1 : each->element_size / cli_parts(each->dtype);
        if (each->dtype == KILN_FLOAT16 ||
            each->offset != (end + alignment - 1) / alignment * alignment)
            return false;
        end = each->offset + member_bytes(each);
        widest = alignment > widest ? alignment : widest;
    }
    return count > 0 && size == (end + widest - 1) / widest * widest;
}

int netcdf_element_type(int file, const array *described, nc_type *type)
{
    size_t size = described->element_size;
    if (described->dtype != KILN_RECORD)
        return netcdf_number_type(file, described->dtype, type);
    if (size == 1 && record_text_size(described->record_type) == 1) {
        *type = NC_CHAR;
        return NC_NOERR;
    }
    const char *name = type_name(pool_printf("%s_record", described->name));
    member *members = NULL;
    size_t count = record_members(described->record_type, size, &members);
    return is_c_struct(members, count, size)
               ? define_compound(file, name, size, members, count, type)
               : nc_def_opaque(file, size, name, type);
}

typedef struct user_type {
    size_t size;
    nc_type base;
    size_t count;
    int class;
} user_type;

static user_type inquire(int file, nc_type type)
{
    user_type found = {0};
    if (type > NC_MAX_ATOMIC_TYPE)
        nc_inq_user_type(file, type, NULL, &found.size, &found.base, &found.count, &found.class);
    else
        nc_inq_type(file, type, NULL, &found.size);
    return found;
}

static member inquire_member(int file, nc_type compound, size_t index, nc_type *type)
{
    char name[NC_MAX_NAME + 1] = "";
    int shape[NC_MAX_VAR_DIMS];
    member found = {0};
    *type = NC_NAT;
    nc_inq_compound_field(file, compound, (int)index, name, &found.offset, type, &found.ndim,
                          shape);
    found.name = pool_printf("%s", name);
    found.element_size = inquire(file, *type).size;
    if (found.ndim <= KILN_MAX_DIMS)
        found.type = netcdf_describe(file, *type);
    for (int axis = 0; found.type && axis < found.ndim; axis++)
        found.shape[axis] = shape[axis];
    return found;
}

static kiln_dtype compound_dtype(int file, nc_type type, size_t count)
{
    nc_type first = NC_NAT;
    bool is_complex = count == 2;
    for (size_t i = 0; i < count; i++) {
        nc_type inner = NC_NAT;
        member found = inquire_member(file, type, i, &inner);
        if (!netcdf_dtype(file, inner))
            return 0;
        first = i == 0 ? inner : first;
        is_complex =
            is_complex && inner == first && found.ndim == 0 && !strcmp(found.name, i ? "i" : "r");
    }
    if (is_complex && (first == NC_FLOAT || first == NC_DOUBLE))
        return first == NC_FLOAT ? KILN_COMPLEX64 : KILN_COMPLEX128;
    return KILN_RECORD;
}

static bool is_bool(int file, nc_type type, const user_type *found)
{
    char name[NC_MAX_NAME + 1] = "";
    return found->size == 1 && found->count == 2 &&
           nc_inq_enum_ident(file, type, 1, name) == NC_NOERR && strcmp(name, "TRUE") == 0 &&
           nc_inq_enum_ident(file, type, 0, name) == NC_NOERR;
}

kiln_dtype netcdf_dtype(int file, nc_type type)
{
    for (kiln_dtype dtype = KILN_FLOAT64; dtype >= KILN_INT8; dtype--)
        if (plain_types[dtype] == type)
            return dtype;
    user_type found = inquire(file, type);
    if (found.class == NC_ENUM)
        return is_bool(file, type, &found) ? KILN_BOOL : netcdf_dtype(file, found.base);
    if (found.class == NC_COMPOUND)
        return compound_dtype(file, type, found.count);
    return type == NC_CHAR || found.class == NC_OPAQUE ? KILN_RECORD : 0;
}

const char *netcdf_describe(int file, nc_type type)
{
    kiln_dtype dtype = netcdf_dtype(file, type);
    if (dtype != KILN_RECORD)
        return dtype ? record_number_type(dtype, NATIVE_BIG_ENDIAN) : NULL;
    user_type found = inquire(file, type);
    if (found.class != NC_COMPOUND)
        return pool_printf("'|%c%zu'", type == NC_CHAR ? 'S' : 'V', found.size);
    member *members = pool_alloc(found.count, sizeof *members);
    for (size_t i = 0; i < found.count; i++)
        members[i] = inquire_member(file, type, i, &(nc_type){0});
    return record_describe(members, found.count, found.size);
}
