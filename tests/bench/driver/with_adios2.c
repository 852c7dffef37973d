/* ADIOS2's BP5 engine with an aggregator a rank, no statistics, and deferred puts and gets.
 * The task's options are further engine parameters. */
#include "library.h"

#if __has_include(<adios2_c.h>) /* the lint also runs where it is absent */

#include <adios2_c.h>
#include <stdio.h>
#include <string.h>

#define CHECK(call) REQUIRE((call) == adios2_error_none, "%s failed", #call)

/* BP5's buffer chunk. With DirectIO it fails to write a larger block of an unaligned size. */
enum { LARGEST_BLOCK = 128 << 20 };

static adios2_adios *adios;
static adios2_io *io;

struct sizes {
    size_t along[MAX_DIMS];
};

static struct sizes sizes_of(const int64_t *values)
{
    struct sizes result;
    for (int axis = 0; axis < MAX_DIMS; axis++)
        result.along[axis] = values[axis];
    return result;
}

static adios2_type type_of(const struct layout *layout)
{
    switch (layout->element) {
    case 1:
        return adios2_type_uint8_t;
    case 4:
        return adios2_type_float;
    case 8:
        return adios2_type_double;
    default:
        return adios2_type_double_complex;
    }
}

static void prepare(const struct transfer *transfer)
{
    const struct layout *layout = &transfer->state->layout;
    const struct box *box = transfer->state->boxes;
    adios = adios2_init_mpi(MPI_COMM_WORLD);
    io = adios ? adios2_declare_io(adios, "checkpoint") : NULL;
    REQUIRE(io, "ADIOS2 did not start");
    CHECK(adios2_set_engine(io, "BP5"));
    if (!transfer->saving)
        return;

    char ranks[16];
    snprintf(ranks, sizeof ranks, "%d", world_size());
    if (*transfer->task->options)
        CHECK(adios2_set_parameters(io, transfer->task->options));
    CHECK(adios2_set_parameter(io, "NumAggregators", ranks));
    CHECK(adios2_set_parameter(io, "StatsLevel", "0"));
    for (int64_t field = 0; field < layout->fields; field++)
        REQUIRE(adios2_define_variable(io, name_of_field(field).text, type_of(layout), layout->ndim,
                                       sizes_of(layout->shape).along, sizes_of(box->start).along,
                                       sizes_of(box->count).along, adios2_constant_dims_false),
                "ADIOS2 refused a variable");
}

static void move_box(const struct transfer *transfer, adios2_engine *engine,
                     adios2_variable *variable, const struct box *box, char *memory)
{
    const struct layout *layout = &transfer->state->layout;
    CHECK(adios2_set_selection(variable, layout->ndim, sizes_of(box->start).along,
                               sizes_of(box->count).along));
    if (layout->ghosts > 0)
        CHECK(adios2_set_memory_selection(variable, layout->ndim, sizes_of(box->inset).along,
                                          sizes_of(box->alloc).along));
    if (transfer->saving)
        CHECK(adios2_put(engine, variable, memory + box->offset, adios2_mode_deferred));
    else
        CHECK(adios2_get(engine, variable, memory + box->offset, adios2_mode_deferred));
}

static void move_field(const struct transfer *transfer, adios2_engine *engine, int64_t field)
{
    const struct state *state = transfer->state;
    int64_t slices = slice_count(&state->layout, LARGEST_BLOCK);
    adios2_variable *variable = adios2_inquire_variable(io, name_of_field(field).text);
    REQUIRE(variable, "ADIOS2 lacks a variable");
    for (const struct box *box = state->boxes; box < state->boxes + state->box_count; box++) {
        /* Deferred gets share their variable's memory selection. */
        if (!transfer->saving && state->layout.ghosts > 0 && box > state->boxes &&
            memcmp(box->alloc, box[-1].alloc, sizeof box->alloc) != 0)
            CHECK(adios2_perform_gets(engine));
        for (int64_t i = 0; i < slices; i++) {
            struct box slice = box_slice(&state->layout, box, LARGEST_BLOCK, i);
            move_box(transfer, engine, variable, &slice, state->memory[field]);
            if (slices > 1) /* or it would hold a second copy of the box */
                CHECK((transfer->saving ? adios2_perform_data_write : adios2_perform_gets)(engine));
        }
    }
}

static void move(const struct transfer *transfer)
{
    adios2_engine *engine =
        adios2_open(io, transfer->file, transfer->saving ? adios2_mode_write : adios2_mode_read);
    REQUIRE(engine, "ADIOS2 cannot open %s", transfer->file);
    adios2_step_status status = adios2_step_status_ok;
    CHECK(adios2_begin_step(
        engine, transfer->saving ? adios2_step_mode_append : adios2_step_mode_read, -1, &status));
    for (int64_t field = 0; field < transfer->state->layout.fields; field++)
        move_field(transfer, engine, field);
    CHECK(adios2_end_step(engine));
    CHECK(adios2_close(engine));
}

static void finish(const struct transfer *transfer)
{
    (void)transfer;
    CHECK(adios2_finalize(adios));
}

static const struct library adios2_library = {
    .name = "adios2", .prepare = prepare, .move = move, .finish = finish, .peer = true};

const struct library *const libraries[] = {&adios2_library, NULL};

#endif
