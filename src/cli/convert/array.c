#include "cli/convert/array.h"

#include <inttypes.h>
#include <string.h>

#include "cli/convert/pool.h"
#include "cli/convert/report.h"

array *array_new(const char *name, kiln_dtype dtype, size_t element_size)
{
    array *made = pool_alloc(1, sizeof *made);
    made->name = pool_printf("%s", name);
    made->dtype = dtype;
    made->element_size = element_size;
    made->order = KILN_ORDER_C;
    return made;
}

int array_axis(const array *self, int position)
{
    return self->order == KILN_ORDER_F ? self->ndim - 1 - position : position;
}

const char *array_order_name(const array *self)
{
    return self->order == KILN_ORDER_F ? "F" : "C";
}

int64_t array_count_cells(const array *self, const int64_t *count)
{
    cli_box box = cli_box_whole(self->ndim, count);
    return cli_box_cells(&box);
}

int64_t array_cells(const array *self)
{
    return array_count_cells(self, self->shape);
}

double array_spacing(const array *self, int axis)
{
    return self->spacing[axis] == 0 ? 1 : self->spacing[axis];
}

double array_coordinate(const array *self, int axis, int64_t index)
{
    return self->origin[axis] + (double)index * array_spacing(self, axis);
}

const char *array_axis_name(const array *self, int axis)
{
    static const char *const fastest_first[] = {"x", "y", "z"};
    if (self->is_list)
        return axis == 0 ? "record" : "component";
    if (self->ndim > 3)
        return pool_printf("axis%d", axis);
    return fastest_first[self->ndim - 1 - array_axis(self, axis)];
}

const char *array_kept_axis_name(const array *self, int axis)
{
    int whole_axis = 0;
    for (int kept = 0; self->box.single[whole_axis] || kept < axis; whole_axis++)
        kept += !self->box.single[whole_axis];
    return array_axis_name(self->whole ? self->whole : self, whole_axis);
}

void array_reverse(array *self)
{
    const array before = *self;
    self->order = before.order == KILN_ORDER_F ? KILN_ORDER_C : KILN_ORDER_F;
    for (int axis = 0, other = self->ndim - 1; other >= 0; axis++, other--) {
        self->shape[axis] = before.shape[other];
        self->origin[axis] = before.origin[other];
        self->spacing[axis] = before.spacing[other];
        self->chunk[axis] = before.chunk[other];
        self->axes[axis] = before.axes[other];
    }
}

bool array_check_size(const array *self, const char *path)
{
    int64_t bytes = (int64_t)self->element_size;
    for (int axis = 0; axis < self->ndim; axis++) {
        int64_t length = self->shape[axis];
        if (length < 0 || __builtin_mul_overflow(bytes, length ? length : 1, &bytes))
            return fail("%s: the shape of '%s' is absurd: it needs 2^63 bytes or more", path,
                        self->name);
    }
    return true;
}

cli_box array_all(const array *self)
{
    return cli_box_whole(self->ndim, self->shape);
}

static bool read_selection(const array *self, const int64_t *start, const int64_t *count,
                           void *cells)
{
    cli_box part = self->box;
    for (int axis = 0, kept = 0; axis < self->whole->ndim; axis++) {
        if (part.single[axis])
            continue;
        part.start[axis] += start[kept];
        part.count[axis] = count[kept++];
    }
    return self->whole->read(self->whole, part.start, part.count, cells);
}

array *array_select(const array *whole, const cli_box *box)
{
    array *part = pool_alloc(1, sizeof *part);
    *part = (array){.name = whole->name,
                    .dtype = whole->dtype,
                    .element_size = whole->element_size,
                    .record_type = whole->record_type,
                    .order = whole->order,
                    .is_list = whole->is_list,
                    .is_axis = whole->is_axis,
                    .read = read_selection,
                    .whole = whole,
                    .box = *box};
    for (int axis = 0; axis < whole->ndim; axis++) {
        if (box->single[axis])
            continue;
        int kept = part->ndim++;
        part->shape[kept] = box->count[axis];
        part->origin[kept] = array_coordinate(whole, axis, box->start[axis]);
        part->spacing[kept] = whole->spacing[axis];
        part->chunk[kept] = whole->chunk[axis];
        if (box->count[axis] == whole->shape[axis])
            part->axes[kept] = whole->axes[axis];
    }
    return part;
}

const char *array_box_text(const array *self)
{
    const cli_box *box = &self->box;
    const char *text = "";
    for (int axis = 0; axis < self->whole->ndim; axis++) {
        const char *before = pool_printf("%s%s", text, axis ? "," : "");
        if (box->single[axis])
            text = pool_printf("%s%" PRId64, before, box->start[axis]);
        else if (box->count[axis] == self->whole->shape[axis])
            text = pool_printf("%s:", before);
        else
            text = pool_printf("%s%" PRId64 ":%" PRId64, before, box->start[axis],
                               box->start[axis] + box->count[axis]);
    }
    return text;
}

kiln_field array_as_field(const array *self, const int64_t *start, const int64_t *count,
                          void *cells)
{
    kiln_field field = {.name = self->name,
                        .data = cells,
                        .dtype = self->dtype,
                        .order = self->order,
                        .ndim = self->ndim};
    if (self->dtype == KILN_RECORD) {
        field.record_size = self->element_size;
        field.record_type = self->record_type;
    }
    for (int axis = 0; axis < self->ndim; axis++) {
        field.shape[axis] = self->shape[axis];
        field.origin[axis] = self->origin[axis];
        field.spacing[axis] = self->spacing[axis];
        field.start[axis] = start[axis];
        field.count[axis] = count[axis];
    }
    return field;
}

double cell_number(const void *cells, kiln_dtype dtype, int64_t index)
{
    cli_number number =
        cli_element(dtype, (const char *)cells + (size_t)index * kiln_dtype_size(dtype));
    return number.is_complex ? cli_modulus(number.real, number.imaginary) : number.real;
}
