#include "state.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { RUN_CELLS = 2048, TILE_ROWS = 16, TILE_CELLS = 64, SPOILED = 0x7b };

static int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

struct field_name name_of_field(int64_t field)
{
    struct field_name name;
    snprintf(name.text, sizeof name.text, "f%" PRId64, field);
    return name;
}

int64_t product(const int64_t *extents, int64_t ndim)
{
    int64_t result = 1;
    for (int axis = 0; axis < ndim; axis++)
        result *= extents[axis];
    return result;
}

/* Describes box `number` of the grid and returns the bytes of its allocation. */
static int64_t place_box(const struct layout *layout, int64_t number, struct box *box)
{
    for (int64_t axis = layout->ndim - 1; axis >= 0; axis--) {
        int64_t parts = layout->grid[axis];
        int64_t place = number % parts;
        int64_t each = layout->count[axis] / parts;
        int64_t spare = layout->count[axis] % parts;
        REQUIRE(each > 0, "the grid has more boxes than cells along axis %" PRId64, axis);
        box->start[axis] = layout->start[axis] + place * each + smaller(place, spare);
        box->count[axis] = each + (place < spare);
        box->alloc[axis] = box->count[axis] + 2 * layout->ghosts;
        box->inset[axis] = layout->ghosts;
        number /= parts;
    }
    int64_t stride = layout->element * (layout->memory == MEMORY_STRIDED ? 2 : 1);
    for (int64_t i = 0; i < layout->ndim; i++) {
        int64_t axis = layout->memory == MEMORY_TRANSPOSED ? i : layout->ndim - 1 - i;
        box->strides[axis] = stride;
        stride *= box->alloc[axis];
    }
    return stride;
}

struct state *state_new(const struct layout *layout)
{
    int64_t boxes = product(layout->grid, layout->ndim);
    REQUIRE(boxes % world_size() == 0, "%d ranks cannot share a grid of %" PRId64 " boxes evenly",
            world_size(), boxes);
    struct state *made = allocate(1, sizeof *made);
    made->layout = *layout;
    made->box_count = boxes / world_size();
    made->boxes = allocate(made->box_count, sizeof *made->boxes);
    for (int64_t i = 0; i < made->box_count; i++) {
        struct box *box = &made->boxes[i];
        box->offset = made->field_bytes;
        made->field_bytes += place_box(layout, i * world_size() + world_rank(), box);
        made->own_bytes += product(box->count, layout->ndim) * layout->element * layout->fields;
    }
    made->memory = allocate(layout->fields, sizeof *made->memory);
    for (int64_t field = 0; field < layout->fields; field++)
        made->memory[field] = allocate(made->field_bytes, 1);
    state_spoil(made);
    return made;
}

void state_free(struct state *state)
{
    if (!state)
        return;
    for (int64_t field = 0; field < state->layout.fields; field++)
        free(state->memory[field]);
    free(state->memory);
    free(state->boxes);
    free(state);
}

void state_spoil(struct state *state)
{
    for (int64_t field = 0; field < state->layout.fields; field++)
        memset(state->memory[field], SPOILED, state->field_bytes);
    state->filled = false;
}

void largest_box(const struct layout *layout, int64_t *count)
{
    for (int axis = 0; axis < layout->ndim; axis++)
        count[axis] = (layout->count[axis] + layout->grid[axis] - 1) / layout->grid[axis];
}

static int64_t slice_planes(const struct layout *layout, int64_t bytes)
{
    int64_t count[MAX_DIMS] = {0};
    largest_box(layout, count);
    while (count[0] > 1 && product(count, layout->ndim) * layout->element > bytes)
        count[0] = (count[0] + 1) / 2;
    return count[0];
}

int64_t slice_count(const struct layout *layout, int64_t bytes)
{
    int64_t count[MAX_DIMS] = {0};
    largest_box(layout, count);
    int64_t planes = slice_planes(layout, bytes);
    return planes ? (count[0] + planes - 1) / planes : 0;
}

struct box box_slice(const struct layout *layout, const struct box *box, int64_t bytes,
                     int64_t number)
{
    int64_t planes = slice_planes(layout, bytes);
    int64_t before = smaller(number * planes, box->count[0]);
    struct box slice = *box;
    slice.start[0] += before;
    slice.count[0] = smaller(planes, box->count[0] - before);
    slice.alloc[0] = slice.count[0] + 2 * layout->ghosts;
    slice.offset += before * box->strides[0];
    return slice;
}

bool box_next_row(const struct layout *layout, const struct box *box, int64_t *index)
{
    for (int64_t axis = layout->ndim - 2; axis >= 0; axis--) {
        if (++index[axis] < box->count[axis])
            return true;
        index[axis] = 0;
    }
    return false;
}

int64_t box_memory_offset(const struct layout *layout, const struct box *box, const int64_t *index)
{
    int64_t offset = box->offset;
    for (int axis = 0; axis < layout->ndim; axis++)
        offset += (box->inset[axis] + index[axis]) * box->strides[axis];
    return offset;
}

int64_t box_field_offset(const struct layout *layout, const struct box *box, const int64_t *index)
{
    int64_t offset = 0;
    for (int axis = 0; axis < layout->ndim; axis++)
        offset = offset * layout->shape[axis] + box->start[axis] + index[axis];
    return offset;
}

static void copy_run(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                     int64_t cells, int64_t element)
{
    if (to_stride == element && from_stride == element)
        memcpy(to, from, cells * element);
    else if (element == 8) /* a constant size makes each copy one instruction */
        for (int64_t i = 0; i < cells; i++)
            memcpy(to + i * to_stride, from + i * from_stride, 8);
    else
        for (int64_t i = 0; i < cells; i++)
            memcpy(to + i * to_stride, from + i * from_stride, element);
}

/* Random but for two bits in 32, which keep floats of either width finite and normal. */
static uint64_t random_word(uint64_t number)
{
    uint64_t word = (number + 1) * 0x9e3779b97f4a7c15U;
    word = (word ^ (word >> 32)) * 0xd6e8feb86659fd93U;
    word ^= word >> 32;
    return (word & ~0x4000000040000000U) | 0x2000000020000000U;
}

/* The right values of `bytes` at `offset` in all fields laid end to end; `source` is the data
 * file or -1. The result lasts until the next call. */
static const char *right_values(int source, int64_t offset, int64_t bytes)
{
    static uint64_t words[2 * RUN_CELLS + 2];
    if (source >= 0) {
        REQUIRE(pread(source, words, bytes, offset) == bytes, "the data file is too short");
        return (const char *)words;
    }
    int64_t skipped = offset % 8;
    for (int64_t i = 0; i * 8 < skipped + bytes; i++)
        words[i] = random_word(offset / 8 + i);
    return (const char *)words + skipped;
}

static bool close_enough(const char *found, const char *right, int64_t cells, double tolerance)
{
    for (int64_t i = 0; i < cells; i++) {
        float ours = 0;
        float theirs = 0;
        memcpy(&ours, right + i * sizeof ours, sizeof ours);
        memcpy(&theirs, found + i * sizeof theirs, sizeof theirs);
        if (!(fabs((double)ours - theirs) <= (ours == 0 ? 0 : tolerance)))
            return false;
    }
    return true;
}

struct visit {
    bool check; /* or else fill */
    double tolerance;
    int source;
};

static void visit_box(const struct state *state, int64_t field, const struct box *box,
                      const struct visit *visit)
{
    static char gathered[16 * RUN_CELLS];
    const struct layout *layout = &state->layout;
    int64_t element = layout->element;
    int64_t length = box->count[layout->ndim - 1];
    int64_t stride = box->strides[layout->ndim - 1];
    int64_t before = field * product(layout->shape, layout->ndim);
    int64_t index[MAX_DIMS] = {0};
    do {
        char *row = state->memory[field] + box_memory_offset(layout, box, index);
        int64_t first = box_field_offset(layout, box, index);
        for (int64_t done = 0; done < length; done += RUN_CELLS) {
            int64_t cells = smaller(RUN_CELLS, length - done);
            const char *right =
                right_values(visit->source, (before + first + done) * element, cells * element);
            if (!visit->check) {
                copy_run(row + done * stride, stride, right, element, cells, element);
                continue;
            }
            copy_run(gathered, element, row + done * stride, stride, cells, element);
            REQUIRE(visit->tolerance > 0 ? close_enough(gathered, right, cells, visit->tolerance)
                                         : memcmp(gathered, right, cells * element) == 0,
                    "wrong values restored in field %" PRId64 ", in the run from cell %" PRId64,
                    field, first + done);
        }
    } while (box_next_row(layout, box, index));
}

static void visit_all(struct state *state, struct visit visit)
{
    const char *data = state->layout.data;
    visit.source = *data ? open(data, O_RDONLY) : -1;
    REQUIRE(!*data || visit.source >= 0, "cannot open %s", data);
    for (int64_t field = 0; field < state->layout.fields; field++)
        for (int64_t i = 0; i < state->box_count; i++)
            visit_box(state, field, &state->boxes[i], &visit);
    if (visit.source >= 0)
        close(visit.source);
    state->filled = visit.tolerance == 0;
}

void state_fill(struct state *state)
{
    if (!state->filled)
        visit_all(state, (struct visit){.check = false});
}

void state_check(struct state *state, double tolerance)
{
    visit_all(state, (struct visit){.check = true, .tolerance = tolerance});
}

/* In tiles over the first and last axes, so that a transposition stays in the cache. */
static void copy_box(const struct layout *layout, char *to, const struct box *to_box,
                     const char *from, const struct box *from_box)
{
    int64_t last = layout->ndim - 1;
    int64_t length = to_box->count[last];
    int64_t to_stride = to_box->strides[last];
    int64_t from_stride = from_box->strides[last];
    bool tiled = last > 0 && (to_stride > to_box->strides[0] || from_stride > from_box->strides[0]);
    int64_t tile_rows = tiled ? TILE_ROWS : 1;
    int64_t tile_cells = tiled ? TILE_CELLS : length;
    int64_t index[MAX_DIMS] = {0};
    do {
        if (index[0] % tile_rows != 0)
            continue;
        int64_t rows = smaller(tile_rows, to_box->count[0] - index[0]);
        char *to_row = to + box_memory_offset(layout, to_box, index);
        const char *from_row = from + box_memory_offset(layout, from_box, index);
        for (int64_t done = 0; done < length; done += tile_cells)
            for (int64_t row = 0; row < rows; row++)
                copy_run(to_row + row * to_box->strides[0] + done * to_stride, to_stride,
                         from_row + row * from_box->strides[0] + done * from_stride, from_stride,
                         smaller(tile_cells, length - done), layout->element);
    } while (box_next_row(layout, to_box, index));
}

void state_copy(struct state *to, const struct state *from)
{
    for (int64_t field = 0; field < to->layout.fields; field++)
        for (int64_t i = 0; i < to->box_count; i++)
            copy_box(&to->layout, to->memory[field], &to->boxes[i], from->memory[field],
                     &from->boxes[i]);
}
