/* Kiln: a save or restore, array files, a background save, and a loop of kiln_step. */
#include "library.h"

#include <kiln.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(call) REQUIRE((call) == KILN_OK, "%s: %s", #call, kiln_last_error())

static kiln_store *store;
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

static void open_store(const struct transfer *transfer)
{
    CHECK(kiln_open(&store, MPI_COMM_WORLD, transfer->file, transfer->task->options));
    for (int64_t field = 0; field < transfer->state->layout.fields; field++) {
        if (transfer->task->lists)
            bind_list(transfer->state, field);
        else
            bind_field(transfer, field);
    }
}

static void save_or_restore(const struct transfer *transfer)
{
    if (transfer->saving)
        CHECK(kiln_save(store, 1, 1));
    else
        CHECK(kiln_restore(store, KILN_LATEST, NULL));
}

static void close_store(const struct transfer *transfer)
{
    (void)transfer;
    CHECK(kiln_close(store));
}

const struct library kiln_library = {
    .name = "kiln", .prepare = open_store, .move = save_or_restore, .finish = close_store};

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

static void take_steps(const struct transfer *transfer)
{
    for (int64_t step = 1; step <= transfer->task->steps; step++)
        CHECK(kiln_step(store, step, (double)step));
}

const struct library kiln_step_library = {
    .name = "kiln-step", .prepare = open_store, .move = take_steps, .finish = close_store};

/* The computation beside a background save: a 7-point stencil on each rank's own cube. */
enum { EDGE = 128, PLANE = EDGE * EDGE, CUBE = PLANE * EDGE };
static double *cubes;
static int64_t sweeps;
static double undisturbed; /* seconds for that many sweeps */
static double save_began;

static double compute(int64_t count)
{
    double began = MPI_Wtime();
    for (int64_t sweep = 0; sweep < count; sweep++) {
        const double *from = cubes + (sweep % 2) * CUBE;
        double *to = cubes + (1 - sweep % 2) * CUBE;
        for (int i = PLANE; i < CUBE - PLANE; i++)
            to[i] = 0.4 * from[i] + 0.1 * (from[i - 1] + from[i + 1] + from[i - EDGE] +
                                           from[i + EDGE] + from[i - PLANE] + from[i + PLANE]);
        CHECK(kiln_step(store, 1, 1));
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime() - began;
}

static void time_computation(double seconds)
{
    enum { PROBE = 10 };
    cubes = allocate((size_t)2 * CUBE, sizeof *cubes);
    for (int i = 0; i < 2 * CUBE; i++)
        cubes[i] = 1 + i % 7;
    sweeps = 1 + (int64_t)(seconds * PROBE / compute(PROBE));
    MPI_Bcast(&sweeps, 1, MPI_INT64_T, 0, MPI_COMM_WORLD);
    undisturbed = compute(sweeps);
}

/* The first background save also maps its memory; the repeated one is what a job lives with. */
static void save_once(const struct transfer *transfer)
{
    open_store(transfer);
    if (!transfer->saving)
        return;
    MPI_Barrier(MPI_COMM_WORLD);
    double began = MPI_Wtime();
    CHECK(kiln_save_async(store, 0, 0));
    answer_figure("first_stall", MPI_Wtime() - began);
    CHECK(kiln_wait(store));
    if (transfer->task->compute > 0)
        time_computation(transfer->task->compute);
}

static void save_again(const struct transfer *transfer)
{
    save_began = MPI_Wtime();
    if (transfer->saving)
        CHECK(kiln_save_async(store, 1, 1));
    else
        CHECK(kiln_restore(store, 1, NULL));
}

static void await_save(const struct transfer *transfer)
{
    if (transfer->saving && transfer->task->compute > 0) {
        answer_figure("compute_beside", compute(sweeps));
        answer_figure("compute_alone", undisturbed);
        free(cubes);
    } else if (transfer->saving) {
        CHECK(kiln_wait(store));
        answer_figure("until_durable", MPI_Wtime() - save_began);
    }
    close_store(transfer);
}

const struct library kiln_async_library = {
    .name = "kiln-async", .prepare = save_once, .move = save_again, .finish = await_save};
