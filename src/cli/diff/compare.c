#include "cli/common/box.h"
#include "cli/common/command.h"
#include "cli/common/progress.h"
#include "cli/describe.h"
#include "cli/diff/diff.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SLAB_BYTES = 32 << 20 };

typedef struct stream {
    diff_job *job;
    char *slabs[SIDES];
    size_t slab_bytes;
    int64_t done_bytes;
    int64_t total_bytes;
} stream;

static bool types_compare(const diff_job *job, const diff_pair *pair)
{
    kiln_dtype a = pair->dtype[SIDE_A];
    kiln_dtype b = pair->dtype[SIDE_B];
    if (a == b)
        return pair->size[SIDE_A] == pair->size[SIDE_B];
    return job->tolerance.given && a <= KILN_BOOL && b <= KILN_BOOL;
}

/* Compares cells that are `box` in `order`, and notes where the largest difference is. */
static void compare_box(const diff_job *job, diff_pair *pair, const cli_box *box, kiln_order order,
                        const char *a, const char *b)
{
    diff_run runs[SIDES] = {{pair->dtype[SIDE_A], pair->size[SIDE_A], a},
                            {pair->dtype[SIDE_B], pair->size[SIDE_B], b}};
    int64_t count = cli_box_cells(box);
    int64_t worst = diff_cells(&pair->tally, &job->tolerance, runs[SIDE_A], runs[SIDE_B], count);
    pair->cells += count;
    if (pair->tally.changed)
        pair->verdict = pair->tally.beyond ? DIFF_DIFFERENT : DIFF_WITHIN;
    if (worst < 0)
        return;

    for (int side = 0; side < SIDES; side++) {
        size_t size = runs[side].size;
        size_t room = sizeof pair->element[side];
        memcpy(pair->element[side], runs[side].cells + (size_t)worst * size,
               size < room ? size : room);
    }
    pair->ndim = box->ndim;
    for (int n = 0; n < box->ndim; n++) {
        int d = order == KILN_ORDER_F ? n : box->ndim - 1 - n;
        pair->cell[d] = box->start[d] + worst % box->count[d];
        worst /= box->count[d];
    }
}

static void compare_values(const diff_job *job, diff_pair *pair)
{
    const kiln_value_info *a = pair->value[SIDE_A];
    const kiln_value_info *b = pair->value[SIDE_B];
    if (a->dtype == KILN_TEXT && b->dtype == KILN_TEXT)
        pair->verdict = strcmp(a->data, b->data) == 0 ? DIFF_IDENTICAL : DIFF_DIFFERENT;
    else if (a->count != b->count || !types_compare(job, pair))
        pair->verdict = DIFF_INCOMPARABLE;
    else
        compare_box(job, pair, &(cli_box){.ndim = 1, .count = {(int64_t)a->count}}, KILN_ORDER_C,
                    a->data, b->data);
}

static bool compare_strip(stream *state, diff_pair *pair, const cli_box *strip, int64_t slab_cells)
{
    kiln_order order = pair->field[SIDE_A]->order;
    for (cli_box slab = {0}; cli_box_next_slab(strip, order, slab_cells, &slab);) {
        for (int side = 0; side < SIDES; side++) {
            if (cli_box_read(state->job->checkpoint[side], pair->field[side], &slab, order,
                             state->slabs[side]) < 0) {
                cli_library_error();
                return false;
            }
        }
        compare_box(state->job, pair, &slab, order, state->slabs[SIDE_A], state->slabs[SIDE_B]);
        state->done_bytes += cli_box_cells(&slab) * (int64_t)pair->size[SIDE_A];
        cli_progress(state->done_bytes, state->total_bytes);
    }
    return true;
}

/* When the orders differ, each of A's N slabs crosses all of B's blocks, and B would be read N
 * times. Cutting the field into sqrt(N) strips along B's slowest axis first reads each side
 * sqrt(N) times. */
static bool compare_fields(stream *state, diff_pair *pair)
{
    const kiln_field_info *a = pair->field[SIDE_A];
    const kiln_field_info *b = pair->field[SIDE_B];
    if (a->ndim != b->ndim || memcmp(a->shape, b->shape, (size_t)a->ndim * sizeof *a->shape) != 0 ||
        !types_compare(state->job, pair)) {
        pair->verdict = DIFF_INCOMPARABLE;
        return true;
    }
    cli_box whole;
    cli_box_parse(&whole, NULL, a);
    size_t size = a->element_size > b->element_size ? a->element_size : b->element_size;
    int64_t slab_cells = (int64_t)(state->slab_bytes / size);
    int64_t strip_cells = cli_box_cells(&whole);
    if (a->order != b->order && a->ndim > 1 && strip_cells > slab_cells)
        strip_cells = (int64_t)sqrt((double)strip_cells * (double)slab_cells);

    for (cli_box strip = {0}; cli_box_next_slab(&whole, b->order, strip_cells, &strip);)
        if (!compare_strip(state, pair, &strip, slab_cells))
            return false;
    return true;
}

static bool compare_pair(stream *state, diff_pair *pair)
{
    if (pair->field[SIDE_A] && pair->field[SIDE_B])
        return compare_fields(state, pair);
    if (pair->value[SIDE_A] && pair->value[SIDE_B])
        compare_values(state->job, pair);
    else if (pair->dtype[SIDE_A] && pair->dtype[SIDE_B])
        pair->verdict = DIFF_INCOMPARABLE;
    else
        pair->verdict = pair->dtype[SIDE_A] ? DIFF_ONLY_A : DIFF_ONLY_B;
    return true;
}

bool diff_compare(diff_job *job)
{
    stream state = {.job = job, .slab_bytes = SLAB_BYTES};
    for (const diff_pair *pair = job->pairs; pair < job->pairs + job->pair_count; pair++) {
        if (pair->field[SIDE_A] && pair->field[SIDE_B]) {
            state.total_bytes = add_bytes(state.total_bytes, pair->field[SIDE_A]->raw_bytes);
            if (pair->size[SIDE_A] > state.slab_bytes)
                state.slab_bytes = pair->size[SIDE_A];
        }
    }
    for (int side = 0; side < SIDES; side++)
        state.slabs[side] = cli_allocate(state.slab_bytes, 1);

    bool read = true;
    for (size_t i = 0; read && i < job->pair_count; i++)
        read = compare_pair(&state, &job->pairs[i]);
    cli_progress_clear();
    for (int side = 0; side < SIDES; side++)
        free(state.slabs[side]);
    return read;
}
