#include "cli/common/command.h"
#include "cli/common/feed.h"
#include "cli/common/progress.h"
#include "cli/describe.h"
#include "cli/diff/diff.h"
#include "cli/diff/tiles.h"

#include <stdlib.h>
#include <string.h>

/* The pairs of fields whose cells are compared, each with a course on both sides. */
typedef struct stream {
    diff_pair **pairs;
    cli_course *courses[SIDES];
    size_t count;
    diff_tiler tiler;
    cli_feed *feeds[SIDES];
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
        int d = cli_nth_fastest(n, box->ndim, order);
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

static bool compare_tile(const diff_job *job, stream *state, size_t number, const cli_box *tile)
{
    diff_pair *pair = state->pairs[number];
    const cli_course *courses[SIDES] = {&state->courses[SIDE_A][number],
                                        &state->courses[SIDE_B][number]};
    cli_tiling slabs =
        cli_course_slabs(courses[courses[SIDE_A]->slab_cells ? SIDE_A : SIDE_B], tile);
    const char *cells[SIDES] = {NULL, NULL};
    for (cli_box slab = {0}; cli_next_tile(&slabs, &slab);) {
        for (int side = 0; side < SIDES; side++) {
            if (!cells[side] || courses[side]->slab_cells)
                cells[side] = cli_feed_take(state->feeds[side]);
            if (!cells[side]) {
                cli_error("%s", cli_feed_error(state->feeds[side]));
                return false;
            }
        }
        compare_box(job, pair, &slab, slabs.order, cells[SIDE_A], cells[SIDE_B]);
        for (int side = 0; side < SIDES; side++)
            cells[side] += (size_t)cli_box_cells(&slab) * pair->size[side];
        state->done_bytes += cli_box_cells(&slab) * (int64_t)pair->size[SIDE_A];
        cli_progress(state->done_bytes, state->total_bytes);
    }
    return true;
}

static bool fields_compare(const diff_job *job, const diff_pair *pair)
{
    const kiln_field_info *a = pair->field[SIDE_A];
    const kiln_field_info *b = pair->field[SIDE_B];
    return a && b && a->ndim == b->ndim &&
           memcmp(a->shape, b->shape, (size_t)a->ndim * sizeof *a->shape) == 0 &&
           types_compare(job, pair);
}

static void settle_or_queue(const diff_job *job, stream *state, diff_pair *pair)
{
    if (fields_compare(job, pair)) {
        diff_tiler_cut(&state->tiler, pair, &state->courses[SIDE_A][state->count],
                       &state->courses[SIDE_B][state->count]);
        state->pairs[state->count++] = pair;
        state->total_bytes = add_bytes(state->total_bytes, pair->field[SIDE_A]->raw_bytes);
    } else if (pair->value[SIDE_A] && pair->value[SIDE_B]) {
        compare_values(job, pair);
    } else if (pair->dtype[SIDE_A] && pair->dtype[SIDE_B]) {
        pair->verdict = DIFF_INCOMPARABLE;
    } else {
        pair->verdict = pair->dtype[SIDE_A] ? DIFF_ONLY_A : DIFF_ONLY_B;
    }
}

bool diff_compare(diff_job *job)
{
    stream state = {.pairs = cli_allocate(job->pair_count, sizeof(diff_pair *)),
                    .tiler = diff_tiler_start(job)};
    for (int side = 0; side < SIDES; side++)
        state.courses[side] = cli_allocate(job->pair_count, sizeof(cli_course));
    for (size_t i = 0; i < job->pair_count; i++)
        settle_or_queue(job, &state, &job->pairs[i]);
    for (int side = 0; side < SIDES; side++)
        state.feeds[side] = cli_feed_start(job->checkpoint[side], state.courses[side], state.count,
                                           state.tiler.usual_bytes);

    bool read = true;
    for (size_t i = 0; read && i < state.count; i++)
        for (cli_box tile = {0}; read && cli_next_tile(&state.courses[SIDE_A][i].tiling, &tile);)
            read = compare_tile(job, &state, i, &tile);
    cli_progress_clear();
    for (int side = 0; side < SIDES; side++) {
        cli_feed_stop(state.feeds[side]);
        free(state.courses[side]);
    }
    diff_tiler_free(&state.tiler);
    free(state.pairs);
    return read;
}
