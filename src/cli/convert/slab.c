#include "cli/convert/slab.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/common/progress.h"
#include "cli/convert/interrupt.h"
#include "cli/convert/pool.h"
#include "cli/convert/report.h"

enum { LARGEST_MIB = 1 << 30 };

static int64_t slab_mib = 32;
static void *buffer;
static size_t buffer_bytes;
static slab current;
static int64_t passed_bytes, expected_bytes;

cli_option slab_option(void)
{
    return (cli_option){.name = "slab",
                        .argument = "MIB",
                        .help = "read this many MiB of cells at a time (default 32)",
                        .whole = &slab_mib,
                        .least = 1};
}

void slab_expect(int64_t bytes)
{
    passed_bytes = 0;
    expected_bytes = bytes;
}

static int64_t usual_bytes(void)
{
    return MIN(slab_mib, LARGEST_MIB) << 20;
}

/* Whole layers of the source's chunks, even if one takes twice the room. */
static int64_t fit_to_chunks(int64_t thickness, int64_t chunk)
{
    return chunk > 0 && chunk <= 2 * thickness ? MAX(thickness / chunk, 1) * chunk : thickness;
}

static int64_t cells_per_slab(const array *source)
{
    int64_t room = usual_bytes() / (int64_t)source->element_size;
    int64_t stride = 1;
    for (int position = source->ndim - 1; position >= 0 && stride > 0; position--) {
        int axis = array_axis(source, position);
        int64_t thickness = room / stride;
        if (thickness < source->shape[axis])
            return stride * fit_to_chunks(thickness, source->chunk[axis]);
        stride *= source->shape[axis];
    }
    return room;
}

cli_feed *slab_read_ahead(kiln_checkpoint *checkpoint, const collection *contents)
{
    cli_course *courses = pool_alloc(contents->count, sizeof *courses);
    size_t count = 0;
    for (const array *each = contents->arrays; each && !each->is_axis; each = each->next) {
        cli_box box = each->whole ? each->box : array_all(each);
        courses[count++] =
            (cli_course){.field = (each->whole ? each->whole : each)->field,
                         .tiling = cli_slabs(&box, each->order, cells_per_slab(each))};
    }
    cli_feed *feed = cli_feed_start(checkpoint, courses, count, (size_t)usual_bytes());
    for (array *each = contents->arrays; each && !each->is_axis; each = each->next)
        each->feed = feed;
    return feed;
}

static bool read_current(const array *source, size_t bytes)
{
    if (source->feed)
        return (current.cells = cli_feed_take(source->feed)) ||
               fail("%s", cli_feed_error(source->feed));
    if (bytes > buffer_bytes) {
        free(buffer);
        buffer = cli_allocate_cells(bytes);
        buffer_bytes = buffer ? bytes : 0;
    }
    if (!(current.cells = buffer))
        return fail("out of memory for %s of cells", cli_size((int64_t)bytes).text);
    return source->read(source, current.box.start, current.box.count, current.cells);
}

/* Makes `current` the slab that holds the cell. */
static bool load(const array *source, int64_t cell)
{
    if (current.array != source || cell < current.first)
        current = (slab){0};
    if (cell < current.first + current.length)
        return true;
    current.array = NULL;
    if (interrupted())
        return fail("interrupted");

    cli_box all = array_all(source);
    cli_tiling slabs = cli_slabs(&all, source->order, cells_per_slab(source));
    do {
        cli_next_tile(&slabs, &current.box);
        current.first += current.length;
        current.length = cli_box_cells(&current.box);
    } while (cell >= current.first + current.length);

    size_t bytes = (size_t)current.length * source->element_size;
    if (!read_current(source, bytes))
        return false;
    current.array = source;
    passed_bytes += (int64_t)bytes;
    if (passed_bytes < expected_bytes)
        cli_progress(passed_bytes, expected_bytes);
    return true;
}

bool slab_each(const array *source, bool (*visit)(void *context, const slab *part), void *context)
{
    int64_t cells = array_cells(source);
    for (int64_t cell = 0; cell < cells; cell += current.length)
        if (!load(source, cell) || !visit(context, &current))
            return false;
    return true;
}

static bool copy_run(const array *source, int64_t cell, int64_t length, char *to)
{
    size_t size = source->element_size;
    while (length > 0) {
        if (!load(source, cell))
            return false;
        int64_t skipped = cell - current.first;
        int64_t taken = current.length - skipped < length ? current.length - skipped : length;
        memcpy(to, (const char *)current.cells + (size_t)skipped * size, (size_t)taken * size);
        to += (size_t)taken * size;
        cell += taken;
        length -= taken;
    }
    return true;
}

/* Where cell `place` of the box comes in the array's order. */
static int64_t locate(const array *source, const int64_t *start, const int64_t *count,
                      int64_t place_in_box)
{
    int64_t cell = 0;
    int64_t stride = 1;
    for (int position = source->ndim - 1; position >= 0; position--) {
        int axis = array_axis(source, position);
        cell += (start[axis] + place_in_box % count[axis]) * stride;
        place_in_box /= count[axis];
        stride *= source->shape[axis];
    }
    return cell;
}

static kiln_status serve(void *context, const int64_t *start, const int64_t *count, void *cells)
{
    const array *source = context;
    int64_t total = 1;
    int64_t run = 1;
    bool unbroken = true;
    for (int position = source->ndim - 1; position >= 0; position--) {
        int axis = array_axis(source, position);
        total *= count[axis];
        if (unbroken)
            run = total;
        unbroken = unbroken && count[axis] == source->shape[axis];
    }
    for (int64_t done = 0; done < total; done += run) {
        char *to = (char *)cells + (size_t)done * source->element_size;
        if (!copy_run(source, locate(source, start, count, done), run, to))
            return KILN_ERR_IO;
    }
    return KILN_OK;
}

kiln_field slab_field(const array *source)
{
    cli_box all = array_all(source);
    kiln_field field = array_as_field(source, all.start, all.count, NULL);
    field.source = serve;
    field.source_context = (void *)source;
    return field;
}
