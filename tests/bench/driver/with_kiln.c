/* Kiln, in the driver's language: a save or restore, a loop of steps, and a background save. */
#include "language.h"

#include <mpi.h>
#include <stdlib.h>

static void open_store(const struct transfer *transfer)
{
    const struct state *state = transfer->state;
    language_open(transfer->file, transfer->task->options,
                  &(struct arrays){.ndim = state->layout.ndim,
                                   .element = state->layout.element,
                                   .fields = state->layout.fields,
                                   .box_count = state->box_count,
                                   .shape = state->layout.shape,
                                   .boxes = state->boxes,
                                   .memory = state->memory,
                                   .transfer = transfer});
    double began = MPI_Wtime();
    language_bind();
    answer_figure("bind", MPI_Wtime() - began);
}

static void save_or_restore(const struct transfer *transfer)
{
    if (transfer->task->rebind)
        language_bind();
    if (transfer->saving)
        language_save(1);
    else
        language_restore();
}

static void close_store(const struct transfer *transfer)
{
    (void)transfer;
    language_close();
}

const struct library kiln_library = {
    .name = "kiln", .prepare = open_store, .move = save_or_restore, .finish = close_store};

static void take_steps(const struct transfer *transfer)
{
    for (int64_t step = 1; step <= transfer->task->steps; step++)
        language_step(step);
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
        language_step(1);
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
    language_save_async(0);
    answer_figure("first_stall", MPI_Wtime() - began);
    language_wait();
    if (transfer->task->compute > 0)
        time_computation(transfer->task->compute);
}

static void save_again(const struct transfer *transfer)
{
    save_began = MPI_Wtime();
    if (transfer->task->rebind)
        language_bind();
    if (transfer->saving)
        language_save_async(1);
    else
        language_restore();
}

static void await_save(const struct transfer *transfer)
{
    if (transfer->saving && transfer->task->compute > 0) {
        answer_figure("compute_beside", compute(sweeps));
        answer_figure("compute_alone", undisturbed);
        free(cubes);
    } else if (transfer->saving) {
        language_wait();
        answer_figure("until_durable", MPI_Wtime() - save_began);
    }
    close_store(transfer);
}

const struct library kiln_async_library = {
    .name = "kiln-async", .prepare = save_once, .move = save_again, .finish = await_save};
