#include "fortran/descriptor.h"

_Static_assert(sizeof(part) == sizeof(((part *)0)->opaque), "type(kiln_box) must hold a part");

size_t kiln_fortran_trimmed(descriptor text)
{
    const char *characters = text->base_addr;
    size_t length = text->elem_len;
    while (length > 0 && characters[length - 1] == ' ')
        length--;
    return length;
}

static kiln_dtype dtype_of(descriptor array)
{
    static const struct {
        CFI_type_t type;
        kiln_dtype dtype;
    } known[] = {
        {CFI_type_int8_t, KILN_INT8},
        {CFI_type_int16_t, KILN_INT16},
        {CFI_type_int32_t, KILN_INT32},
        {CFI_type_int64_t, KILN_INT64},
        {CFI_type_float, KILN_FLOAT32},
        {CFI_type_double, KILN_FLOAT64},
        {CFI_type_float_Complex, KILN_COMPLEX64},
        {CFI_type_double_Complex, KILN_COMPLEX128},
        {CFI_type_Bool, KILN_BOOL},
    };
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (known[i].type == array->type)
            return known[i].dtype;
    return KILN_RECORD;
}

bool kiln_fortran_integers(descriptor list, int count, int64_t *numbers)
{
    if (!list)
        return true;
    if (list->rank > 1 || (list->rank ? list->dim[0].extent : 1) != count)
        return false;
    for (int i = 0; i < count; i++) {
        const void *element = element_at(list, i);
        switch (dtype_of(list)) {
        case KILN_INT32:
            numbers[i] = *(const int32_t *)element;
            break;
        case KILN_INT64:
            numbers[i] = *(const int64_t *)element;
            break;
        default:
            return false;
        }
    }
    return true;
}

/* Takes the halo off both ends of one dimension. */
static void describe_dimension(part *cells, descriptor array, int d, int64_t halo)
{
    const CFI_dim_t *dim = &array->dim[d];
    bool is_pointer = array->attribute == CFI_attribute_pointer;
    int64_t extent = dim->extent > 0 ? dim->extent : 0;

    require(is_pointer || dim->extent != -1, &cells->problem,
            "an assumed-size array has no last extent: pass a section of it");
    require(halo >= 0 && (extent == 0 || halo <= extent / 2), &cells->problem,
            "halo must be from zero to half of the array's extent");
    cells->box.strides[d] = dim->sm;
    if (cells->problem || extent == 0)
        return;
    cells->box.count[d] = extent - 2 * halo;
    cells->box.start[d] = is_pointer ? dim->lower_bound + halo - 1 : 0;
    cells->box.data = (char *)cells->box.data + halo * dim->sm;
}

static const char part_mark;

static bool holds_parts(descriptor array)
{
    for (int d = 0; d < array->rank; d++)
        if (array->dim[d].extent <= 0)
            return false;
    const void *mark = &part_mark;
    return array->base_addr && array->elem_len == sizeof(part) &&
           memcmp(array->base_addr, &mark, sizeof mark) == 0;
}

part kiln_fortran_part(descriptor array, descriptor start, descriptor halo, descriptor shared)
{
    part cells = {.mark = &part_mark,
                  .box.data = array->base_addr,
                  .dtype = dtype_of(array),
                  .element_size = array->elem_len};
    const char **problem = &cells.problem;

    require(array->base_addr != NULL, problem, "the array is not allocated or associated");
    require(array->rank <= KILN_MAX_DIMS, problem, "the array has more than 8 dimensions");
    require(!holds_parts(array), problem,
            "pass the array itself here; kiln_box, kiln_member and kiln_records are for binding");
    if (*problem)
        return cells;
    cells.ndim = (unsigned char)array->rank;

    int64_t first[KILN_MAX_DIMS] = {0};
    int64_t widths[KILN_MAX_DIMS] = {0};
    require(kiln_fortran_integers(start, cells.ndim, first), problem,
            "start must hold one integer for each dimension of the array");
    require(kiln_fortran_integers(halo, cells.ndim, widths), problem,
            "halo must hold one integer for each dimension of the array");
    require(kiln_fortran_integers(shared, cells.ndim, cells.box.shared), problem,
            "shared must hold one integer for each dimension of the array");
    for (int d = 0; d < cells.ndim; d++) {
        describe_dimension(&cells, array, d, widths[d]);
        if (start)
            cells.box.start[d] = first[d] > 0 ? first[d] - 1 : -1;
    }
    return cells;
}

kiln_field kiln_fortran_field(const part *cells, descriptor shape)
{
    const kiln_box *box = &cells->box;
    kiln_field field = {.dtype = cells->dtype,
                        .order = KILN_ORDER_F,
                        .ndim = cells->ndim,
                        .boxes = box,
                        .box_count = 1,
                        .record_size = cells->dtype == KILN_RECORD ? cells->element_size : 0,
                        .problem = cells->problem};

    memcpy(field.shape, box->count, sizeof field.shape);
    require(kiln_fortran_integers(shape, field.ndim, field.shape), &field.problem,
            "shape must hold one integer for each dimension of the array");
    for (int d = 0; d < field.ndim; d++)
        require(box->start[d] >= 0, &field.problem,
                "the owned cells begin below index 1: give halo, or their global start");
    return field;
}
