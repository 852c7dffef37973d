/* Kiln called from C: see language.h. Also array files. */
#include "language.h"

#include <kiln.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(call) REQUIRE((call) == KILN_OK, "%s: %s", #call, kiln_last_error())

static kiln_store *store;
static const struct transfer *held;
static int64_t records; /* of each list */

static kiln_dtype dtype_of(const struct layout *layout)
{
    switch (layout->element) {
    case 1:
        return KILN_UINT8;
    case 4:
        return KILN_FLOAT32;
    case 8:
        return KILN_FLOAT64;
    default:
        return KILN_COMPLEX128;
    }
}

/* The caller frees its boxes. */
static kiln_field describe_field(const struct transfer *transfer, int64_t number)
{
    const struct state *state = transfer->state;
    kiln_box *boxes = allocate(state->box_count, sizeof *boxes);
    for (int64_t i = 0; i < state->box_count; i++) {
        const struct box *box = &state->boxes[i];
        boxes[i].data = state->memory[number] + box->offset;
        memcpy(boxes[i].start, box->start, sizeof box->start);
        memcpy(boxes[i].count, box->count, sizeof box->count);
        memcpy(boxes[i].alloc, box->alloc, sizeof box->alloc);
        memcpy(boxes[i].inset, box->inset, sizeof box->inset);
        if (state->layout.memory != MEMORY_DENSE)
            memcpy(boxes[i].strides, box->strides, sizeof box->strides);
    }
    bool lossy = transfer->task->tolerance > 0;
    kiln_field field = {.dtype = dtype_of(&state->layout),
                        .order = KILN_ORDER_C,
                        .ndim = (int)state->layout.ndim,
                        .boxes = boxes,
                        .box_count = state->box_count,
                        .lossy = lossy ? KILN_LOSSY_16BIT : KILN_LOSSY_NONE,
                        .allow_lossy = lossy};
    memcpy(field.shape, state->layout.shape, sizeof field.shape);
    return field;
}

static void bind_field(const struct transfer *transfer, int64_t number)
{
    struct field_name name = name_of_field(number);
    kiln_field field = describe_field(transfer, number);
    field.name = name.text;
    CHECK(kiln_bind(store, &field));
    free((void *)field.boxes);
}

static void bind_list(const struct state *state, int64_t number)
{
    const struct layout *layout = &state->layout;
    REQUIRE(layout->ndim == 1 && state->box_count == 1 && layout->ghosts == 0,
            "a list needs one axis, one box a rank and no ghosts");
    struct field_name name = name_of_field(number);
    records = state->boxes->count[0];
    CHECK(kiln_bind_list(store, &(kiln_list){.name = name.text,
                                             .data = state->memory[number],
                                             .dtype = dtype_of(layout),
                                             .count = &records,
                                             .capacity = records,
                                             .stride = state->boxes->strides[0],
                                             .share = KILN_SHARE_EVENLY}));
}

void language_open(const char *path, const char *options, const struct arrays *arrays)
{
    held = arrays->transfer;
    CHECK(kiln_open(&store, MPI_COMM_WORLD, path, options));
}

void language_bind(void)
{
    for (int64_t field = 0; field < held->state->layout.fields; field++) {
        if (held->task->lists)
            bind_list(held->state, field);
        else
            bind_field(held, field);
    }
}

void language_save(int64_t step)
{
    CHECK(kiln_save(store, step, (double)step));
}

void language_save_async(int64_t step)
{
    CHECK(kiln_save_async(store, step, (double)step));
}

void language_step(int64_t step)
{
    CHECK(kiln_step(store, step, (double)step));
}

void language_wait(void)
{
    CHECK(kiln_wait(store));
}

void language_restore(void)
{
    CHECK(kiln_restore(store, KILN_LATEST, NULL));
}

void language_close(void)
{
    CHECK(kiln_close(store));
}

static void move_array_files(const struct transfer *transfer, const char *extension)
{
    for (int64_t number = 0; number < transfer->state->layout.fields; number++) {
        char path[2 * MAX_PATH];
        snprintf(path, sizeof path, "%s.%s.%s", transfer->file, name_of_field(number).text,
                 extension);
        kiln_field field = describe_field(transfer, number);
        CHECK((transfer->saving ? kiln_array_write : kiln_array_read)(MPI_COMM_WORLD, path, &field,
                                                                      transfer->task->options));
        free((void *)field.boxes);
    }
}

/* Array files need nothing opened or closed. */
static void do_nothing(const struct transfer *transfer)
{
    (void)transfer;
}

static void move_npy(const struct transfer *transfer)
{
    move_array_files(transfer, "npy");
}

static void move_bin(const struct transfer *transfer)
{
    move_array_files(transfer, "bin");
}

const struct library kiln_npy_library = {
    .name = "kiln-npy", .prepare = do_nothing, .move = move_npy, .finish = do_nothing};
const struct library kiln_bin_library = {
    .name = "kiln-bin", .prepare = do_nothing, .move = move_bin, .finish = do_nothing};
