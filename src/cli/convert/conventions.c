#include "cli/convert/conventions.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "cli/convert/pool.h"
#include "cli/convert/slab.h"

/* Coordinates that only count 0, 1, 2 would double the size of a long one-dimensional field. */
enum { LONGEST_PLAIN_AXIS = 1 << 20 };

static bool compute_coordinates(const array *self, const int64_t *start, const int64_t *count,
                                void *cells)
{
    for (int64_t i = 0; i < count[0]; i++)
        ((double *)cells)[i] = array_coordinate(self, 0, start[0] + i);
    return true;
}

/* Fields share an axis if they agree on all of its key. */
typedef struct shared_axis {
    struct {
        char base[16];
        int64_t length;
        double origin, spacing;
    } key;
    array *axis;
    int number; /* in the entry whose key holds only the base: the last that was given out */
} shared_axis;

static int by_key(const void *a, const void *b)
{
    const shared_axis *left = a, *right = b;
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): any total order will do */
    return memcmp(&left->key, &right->key, sizeof left->key);
}

static shared_axis *find_or_add_entry(void **tree, shared_axis wanted)
{
    return pool_index(memcpy(pool_alloc(1, sizeof wanted), &wanted, sizeof wanted), tree, by_key);
}

static array *add_axis(collection *contents, const char *name, const array *field, int axis)
{
    array *added = array_new(name, KILN_FLOAT64, sizeof(double));
    added->is_axis = true;
    added->is_list = field->is_list;
    added->ndim = 1;
    added->axes[0] = added;
    added->shape[0] = field->shape[axis];
    added->origin[0] = field->origin[axis];
    added->spacing[0] = array_spacing(field, axis);
    bool only_counts = added->origin[0] == 0 && added->spacing[0] == 1;
    if (!only_counts || (!field->is_list && added->shape[0] <= LONGEST_PLAIN_AXIS))
        added->read = compute_coordinates;
    value_add(&added->attributes, "spacing", KILN_FLOAT64, 1, added->spacing);
    collection_add(contents, added);
    return added;
}

/* Where fields disagree, "x" is followed by "x_2". */
static array *find_or_add_axis(collection *contents, void **tree, const array *field, int axis)
{
    const char *base = array_kept_axis_name(field, axis);
    shared_axis wanted = {0};
    snprintf(wanted.key.base, sizeof wanted.key.base, "%s", base);
    shared_axis *counter = find_or_add_entry(tree, wanted);
    wanted.key.length = field->shape[axis];
    wanted.key.origin = field->origin[axis];
    wanted.key.spacing = array_spacing(field, axis);
    shared_axis *entry = find_or_add_entry(tree, wanted);
    while (!entry->axis) {
        const char *name =
            ++counter->number == 1 ? base : pool_printf("%s_%d", base, counter->number);
        if (!collection_find(contents, name))
            entry->axis = add_axis(contents, name, field, axis);
    }
    return entry->axis;
}

static void describe_selection(array *field)
{
    const array *whole = field->whole;
    value_add_text(&field->attributes, "box", array_box_text(field));
    for (int axis = 0; axis < whole->ndim; axis++)
        if (field->box.single[axis])
            value_add(&field->attributes, array_axis_name(whole, axis), KILN_FLOAT64, 1,
                      &(double){array_coordinate(whole, axis, field->box.start[axis])});
}

void conventions_describe(collection *contents)
{
    void *axes = NULL;
    for (array *field = contents->arrays; field && !field->is_axis; field = field->next) {
        value_add_text(&field->attributes, "order", array_order_name(field));
        if (field->record_type)
            value_add_text(&field->attributes, "record_type", field->record_type);
        if (field->whole)
            describe_selection(field);
        for (int position = 0; position < field->ndim; position++) {
            int axis = array_axis(field, position);
            field->axes[axis] = find_or_add_axis(contents, &axes, field, axis);
        }
    }
}

typedef struct evenness {
    double tolerance;
    bool holds;
} evenness;

static bool compare_coordinates(void *context, const slab *part)
{
    evenness *even = context;
    for (int64_t i = 0; i < part->length && even->holds; i++) {
        double expected = array_coordinate(part->array, 0, part->first + i);
        even->holds =
            fabs(cell_number(part->cells, part->array->dtype, i) - expected) <= even->tolerance;
    }
    return true;
}

static bool read_coordinate(const array *axis, int64_t index, double *coordinate)
{
    double cell = 0;
    if (!axis->read(axis, &index, &(int64_t){1}, &cell))
        return false;
    *coordinate = cell_number(&cell, axis->dtype, 0);
    return true;
}

/* Sets the axis's own origin and spacing, and leaves it an axis only if they describe it. */
static bool measure_axis(array *axis)
{
    int64_t length = axis->shape[0];
    double last = 0;
    axis->is_axis = axis->dtype <= KILN_FLOAT64;
    if (!axis->is_axis || length == 0)
        return true;
    if (!read_coordinate(axis, 0, axis->origin) || !read_coordinate(axis, length - 1, &last))
        return false;

    double precision = axis->dtype == KILN_FLOAT32 ? FLT_EPSILON : DBL_EPSILON;
    evenness even = {.tolerance = 4 * precision * fmax(fabs(axis->origin[0]), fabs(last))};
    /* The attribute is exact, where the division is off by rounding. */
    if (!value_number(value_find(axis->attributes, "spacing"), axis->spacing) ||
        !(fabs(array_coordinate(axis, 0, length - 1) - last) <= even.tolerance))
        axis->spacing[0] = length > 1 ? (last - axis->origin[0]) / (double)(length - 1) : 1;
    even.holds = isfinite(even.tolerance) && isfinite(axis->spacing[0]) && axis->spacing[0] != 0;
    if (even.holds && !slab_each(axis, compare_coordinates, &even))
        return false;
    axis->is_axis = even.holds;
    if (!even.holds)
        axis->origin[0] = axis->spacing[0] = 0;
    return true;
}

static void note_labels(const array *field)
{
    for (int i = 0; i < field->ndim; i++)
        if (field->axes[i] && field->axes[i] != field)
            field->axes[i]->labels_a_field = true;
}

static void interpret_field(array *field, kiln_order order)
{
    for (int axis = 0; axis < field->ndim; axis++) {
        if (field->axes[axis]) {
            field->origin[axis] = field->axes[axis]->origin[0];
            field->spacing[axis] = field->axes[axis]->spacing[0];
        }
    }
    const char *record_type = value_text(field->attributes, "record_type");
    if (record_type && field->dtype == KILN_RECORD)
        field->record_type = record_type;
    const char *stated = value_text(field->attributes, "order");
    if (order ? order == KILN_ORDER_F : stated && strcmp(stated, "F") == 0)
        array_reverse(field);
}

bool conventions_interpret(collection *contents, kiln_order order)
{
    for (const array *each = contents->arrays; each; each = each->next)
        note_labels(each);
    for (array *each = contents->arrays; each; each = each->next) {
        each->is_axis = each->is_axis && !each->unusable && each->labels_a_field;
        if (each->is_axis && !measure_axis(each))
            return false;
    }
    for (array *each = contents->arrays; each; each = each->next)
        interpret_field(each, order);
    return true;
}

/* The link that points at the value of that name in any letter case, or at NULL. */
static value **find_link(value **values, const char *name)
{
    while (*values && strcasecmp((*values)->name, name) != 0)
        values = &(*values)->next;
    return values;
}

static const char *escaped(const char *name)
{
    return pool_printf("kiln_%s", name);
}

void clock_add(value **values, int64_t step, double time)
{
    value_add(values, *find_link(values, "step") ? escaped("step") : "step", KILN_INT64, 1, &step);
    value_add(values, *find_link(values, "time") ? escaped("time") : "time", KILN_FLOAT64, 1,
              &time);
}

static bool take(value **values, const char *name, bool (*is_valid)(double), double *number)
{
    value **link = find_link(values, escaped(name));
    if (!*link)
        link = find_link(values, name);
    if (!*link || !value_number(*link, number) || !is_valid(*number))
        return false;
    *link = (*link)->next;
    return true;
}

static bool is_step(double number)
{
    return number >= 0 && number < 0x1p53 && number == floor(number);
}

static bool is_time(double number)
{
    return isfinite(number);
}

bool clock_take_step(value **values, int64_t *step)
{
    double number = 0;
    if (!take(values, "step", is_step, &number))
        return false;
    *step = (int64_t)number;
    return true;
}

bool clock_take_time(value **values, double *time)
{
    return take(values, "time", is_time, time);
}
