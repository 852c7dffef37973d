#include "cli/convert/raster.h"

#include <math.h>
#include <sys/param.h>

#include "cli/convert/pool.h"
#include "cli/convert/slab.h"

enum { STRETCH = 512 };

/* Where the next cell of the slice goes. */
typedef struct cursor {
    raster *into;
    int64_t across, down; /* the slice's cells */
    int64_t x, y, column;
    bin *row;
    int64_t *ends; /* the x at which each column ends */
} cursor;

static void add_numbers(raster *self, bin *into, const double *numbers, int64_t count)
{
    double low = INFINITY, high = -INFINITY, sum = 0;
    for (int64_t i = 0; i < count; i++) {
        low = MIN(low, numbers[i]);
        high = MAX(high, numbers[i]);
        sum += numbers[i];
    }
    if (isfinite(sum)) {
        into->low = into->finite ? MIN(into->low, low) : low;
        into->high = into->finite ? MAX(into->high, high) : high;
        into->sum += sum;
        into->finite += count;
    } else if (count > 1) {
        for (int64_t i = 0; i < count; i++)
            add_numbers(self, into, numbers + i, 1);
    } else if (isnan(sum)) {
        into->has_nan = true;
        self->nans++;
    } else {
        into->has_infinity = true;
        self->infinities++;
    }
}

/* A bin's share of a row at a time. */
static void add_stretch(cursor *at, const double *numbers, int64_t count)
{
    raster *self = at->into;
    for (int64_t taken; count > 0; count -= taken, numbers += taken) {
        taken = MIN(at->ends[at->column] - at->x, count);
        add_numbers(self, at->row + at->column, numbers, taken);
        at->x += taken;
        at->column += at->x == at->ends[at->column];
        if (at->x == at->across) {
            at->x = at->column = 0;
            at->row = self->bins + ++at->y * self->rows / at->down * self->columns;
        }
    }
}

static bool add_slab(void *context, const slab *part)
{
    const array *slice = part->array;
    double numbers[2 * STRETCH];
    for (int64_t done = 0; done < part->length; done += STRETCH) {
        int64_t count = MIN(part->length - done, STRETCH);
        cli_reals(slice->dtype, (const char *)part->cells + (size_t)done * slice->element_size,
                  (size_t)count, numbers);
        for (int64_t i = 0; cli_parts(slice->dtype) == 2 && i < count; i++)
            numbers[i] = cli_modulus(numbers[2 * i], numbers[2 * i + 1]);
        add_stretch(context, numbers, count);
    }
    return true;
}

/* A field has fewer than 2^53 cells and a picture fewer than 2^10 columns, so nothing overflows. */
bool raster_fill(raster *self, const array *slice, int width, int height)
{
    int64_t across = slice->shape[array_axis(slice, slice->ndim - 1)];
    *self = (raster){.columns = MIN(across, width),
                     .rows = MIN(array_cells(slice) / across, height),
                     .low = NAN,
                     .high = NAN};
    self->bins = cli_allocate((size_t)(self->columns * self->rows), sizeof *self->bins);
    cursor at = {.into = self,
                 .across = across,
                 .down = array_cells(slice) / across,
                 .row = self->bins,
                 .ends = pool_alloc((size_t)self->columns, sizeof *at.ends)};
    for (int64_t column = 0; column < self->columns; column++)
        at.ends[column] = howmany((column + 1) * across, self->columns);
    if (!slab_each(slice, add_slab, &at))
        return false;
    for (const bin *each = self->bins; each < self->bins + self->columns * self->rows; each++) {
        if (each->finite) {
            self->low = fmin(self->low, each->low);
            self->high = fmax(self->high, each->high);
        }
    }
    return true;
}
