#include "state.h"

#include <inttypes.h>
#include <stdlib.h>

#include "support/testing.h"

#define COLUMNS 400
#define GARBAGE_STEP 999999

/* The upper bytes compress and the lower ones do not. */
static uint64_t content(int64_t step, int64_t index)
{
    return (uint64_t)step << 32 | ((uint64_t)(index + step) * 0x9e3779b97f4a7c15U) >> 44;
}

static void split(const struct state *state, int64_t total, int64_t *first, int64_t *count)
{
    OK_LOCAL(kiln_split(1, &total, state->ranks, state->rank, NULL, first, count));
}

static int64_t total_records(int64_t step)
{
    return STATE_MOST_RECORDS - step % 7;
}

void state_create(struct state *state, MPI_Comm among, int64_t rows)
{
    *state = (struct state){.ranks = 1, .rows = rows};
    if (among != MPI_COMM_NULL) {
        MPI_Comm_rank(among, &state->rank);
        MPI_Comm_size(among, &state->ranks);
    }
    split(state, COLUMNS, &state->first_column, &state->columns);
    state->cells = allocate((size_t)(rows * state->columns) * sizeof *state->cells);
}

void state_free(struct state *state)
{
    free(state->cells);
}

kiln_field state_field(const struct state *state)
{
    return (kiln_field){.name = "u",
                        .data = state->cells,
                        .dtype = KILN_UINT64,
                        .order = KILN_ORDER_C,
                        .ndim = 2,
                        .shape = {state->rows, COLUMNS},
                        .start = {0, state->first_column},
                        .count = {state->rows, state->columns}};
}

void state_bind(struct state *state, kiln_store *store)
{
    kiln_field field = state_field(state);
    kiln_bind(store, &field);
    kiln_list list = {.name = "records",
                      .data = state->records,
                      .dtype = KILN_UINT64,
                      .count = &state->record_count,
                      .capacity = STATE_MOST_RECORDS,
                      .share = KILN_SHARE_EVENLY};
    kiln_bind_list(store, &list);
    list.name = "none";
    list.count = &state->no_records;
    kiln_bind_list(store, &list);
    kiln_bind_value(store, "stamp", &state->stamp, KILN_INT64, 1);
}

void state_fill(struct state *state, int64_t step)
{
    uint64_t *cell = state->cells;
    for (int64_t row = 0, columns = state->columns; row < state->rows; row++)
        for (int64_t i = 0, first = row * COLUMNS + state->first_column; i < columns; i++)
            *cell++ = content(step, first + i);
    int64_t first;
    split(state, total_records(step), &first, &state->record_count);
    for (int64_t i = 0; i < state->record_count; i++)
        state->records[i] = ~content(step, first + i);
    state->stamp = step;
}

int64_t state_step_of_field(const struct state *state)
{
    return (int64_t)(state->cells[0] >> 32);
}

void state_check_field(const struct state *state, int64_t step)
{
    const uint64_t *cell = state->cells;
    for (int64_t row = 0; row < state->rows; row++)
        for (int64_t i = 0, first = row * COLUMNS + state->first_column; i < state->columns; i++)
            if (*cell++ != content(step, first + i))
                FAIL("cell %" PRId64 " holds %#" PRIx64 ", not that of step %" PRId64, first + i,
                     cell[-1], step);
}

void state_check(const struct state *state, int64_t step)
{
    state_check_field(state, step);
    int64_t first, count;
    split(state, total_records(step), &first, &count);
    CHECK_INT(state->record_count, count);
    for (int64_t i = 0; i < count; i++)
        CHECK(state->records[i] == ~content(step, first + i));
    CHECK_INT(state->no_records, 0);
    CHECK_INT(state->stamp, step);
}

kiln_status state_save(struct state *state, kiln_store *store, int64_t step, bool in_background)
{
    state_fill(state, step);
    if (!in_background)
        return kiln_save(store, step, (double)step);
    kiln_status status = kiln_save_async(store, step, (double)step);
    state_fill(state, GARBAGE_STEP);
    return status < 0 ? status : kiln_wait(store);
}

kiln_status state_restore(struct state *state, kiln_store *store, int64_t *step)
{
    state_fill(state, GARBAGE_STEP);
    kiln_info at = {0};
    kiln_status status = kiln_restore(store, KILN_LATEST, &at);
    if (status >= 0)
        state_check(state, status == KILN_EMPTY ? GARBAGE_STEP : at.step);
    *step = at.step;
    return status;
}
