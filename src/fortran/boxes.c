/* Making a type(kiln_box) of an array whose address Kiln will keep. */
#include "fortran/descriptor.h"

#define EXPORT_FOR_EACH_TYPE(function, suffix)                                                     \
    EXPORT_AS(function##_int8##suffix, function);                                                  \
    EXPORT_AS(function##_int16##suffix, function);                                                 \
    EXPORT_AS(function##_int32##suffix, function);                                                 \
    EXPORT_AS(function##_int64##suffix, function);                                                 \
    EXPORT_AS(function##_float32##suffix, function);                                               \
    EXPORT_AS(function##_float64##suffix, function);                                               \
    EXPORT_AS(function##_complex64##suffix, function);                                             \
    EXPORT_AS(function##_complex128##suffix, function);                                            \
    EXPORT_AS(function##_bool##suffix, function)

/* The start of gfortran's own descriptor since version 8, as in libgfortran.h. */
struct gfortran_array {
    void *base;
    size_t offset, element_size;
    int version;
    signed char rank, type;
    short attribute;
    size_t span;
};

/* The size of what holds each element, or 0 if that does not matter. The standard descriptor lacks
 * it, and so cannot tell cells%t from a section with a step. */
static size_t span(const struct gfortran_array *array)
{
#ifdef CFI_type_kind_shift /* only gfortran has this, and the fault */
    return array->base && array->rank > 0 ? array->span : 0;
#else
    return (void)array, 0;
#endif
}
EXPORT_FOR_EACH_TYPE(span, _);

static part box(descriptor array, size_t holder_size, descriptor start, descriptor halo,
                descriptor shared)
{
    part cells = kiln_fortran_part(array, start, halo, shared);
    require(holder_size == 0 || holder_size == array->elem_len, &cells.problem,
            "gfortran loses the address of a member array such as cells%t: set a pointer "
            "t => cells%t, and pass kiln_member(t, start) in its place");
    return cells;
}
EXPORT_FOR_EACH_TYPE(box, );

static part records(const void *address, descriptor array, descriptor start, descriptor halo,
                    descriptor shared)
{
    part cells = kiln_fortran_part(array, start, halo, shared);
    require(address == array->base_addr, &cells.problem,
            "kiln_records needs c_loc(array) and that same array, not a copy or a member array");
    return cells;
}
EXPORT_AS(records, records);
