/* What a survey remembers from one piece must be what it would find for the next. */
#include "brick/survey.h"
#include "unit.h"

static bool same_indices(const index_vector *a, const index_vector *b)
{
    return a->count == b->count &&
           (a->count == 0 || memcmp(a->items, b->items, a->count * sizeof *a->items) == 0);
}

static void require_same(const struct holders *a, const struct holders *b)
{
    const struct ownership *x = &a->ownership, *y = &b->ownership;
    REQUIRE(same_indices(&a->meeting, &b->meeting) && same_indices(&a->own, &b->own));
    REQUIRE(x->owners.count == y->owners.count && x->mine == y->mine && x->levels == y->levels);
    REQUIRE(x->cells == y->cells && x->end_cell == y->end_cell);
    for (int level = 0; level < x->levels; level++)
        REQUIRE(x->strides[level] == y->strides[level]);
    for (size_t i = 0; i < x->owners.count; i++)
        REQUIRE(x->owners.items[i].rank == y->owners.items[i].rank &&
                x->owners.items[i].first_cell == y->owners.items[i].first_cell &&
                x->owners.items[i].cells == y->owners.items[i].cells);
}

/* Frees both maps, and returns how many pieces took no survey of their own. */
static size_t survey_each_piece(const kiln_field_info *array, struct rank_map *boxes,
                                struct rank_map *pieces)
{
    struct transfer_field field = {array, .boxes = boxes, .pieces = pieces};
    struct plan_request request = {.rank = boxes->ranks[boxes->count / 2]};
    struct survey survey = {.request = &request};
    for (uint32_t piece = 0; piece < pieces->count; piece++) {
        struct survey fresh = {.request = &request};
        struct stream stream = plan_stream(&field, piece);
        struct holders *remembered, *found;
        REQUIRE(survey_holders(&survey, &field, piece, &stream, &remembered) == KILN_OK);
        REQUIRE(survey_holders(&fresh, &field, piece, &stream, &found) == KILN_OK);
        require_same(remembered, found);
        survey_free(&fresh);
    }
    size_t spared = pieces->count - survey.surveyed;
    survey_free(&survey);
    rank_map_free(boxes);
    rank_map_free(pieces);
    return spared;
}

START_TEST(pieces_that_share_a_survey_would_each_get_the_same)
{
    size_t spared = 0;
    EACH_SEED (random) {
        kiln_field_info array = {.order = one_in(&random, 2) ? KILN_ORDER_C : KILN_ORDER_F,
                                 .ndim = 3,
                                 .element_size = 4};
        int grids[2][3];
        for (int d = 0; d < 3; d++) {
            array.shape[d] = random_between(&random, 24, 60);
            int finer = d < 2 ? d : one_in(&random, 2);
            grids[finer][d] = (int)random_between(&random, 1, d < 2 ? 24 : 6);
            grids[!finer][d] = (int)random_between(&random, 1, 2);
        }
        struct rank_map *boxes = grid_map(&array, grids[0]);
        /* A restore's boxes may also overlap, and leave gaps. */
        for (int64_t strays = random_between(&random, -3, 3); strays > 0; strays--) {
            size_t number = (size_t)random_between(&random, 0, (int64_t)boxes->count - 1);
            struct box stray = some_box(&random, &array);
            rank_map_put(boxes, number, boxes->ranks[number], &stray);
        }
        struct rank_map *pieces = grid_map(&array, grids[1]);
        REQUIRE(rank_map_index(boxes) == KILN_OK && rank_map_index(pieces) == KILN_OK);
        spared += survey_each_piece(&array, boxes, pieces);
    }
    REQUIRE(spared > SEEDS);
}

START_TEST(slabs_that_cross_all_others_take_a_survey_for_each_thickness)
{
    kiln_field_info array = {
        .order = KILN_ORDER_C, .ndim = 3, .shape = {1000, 1000, 5}, .element_size = 8};
    struct rank_map *boxes = grid_map(&array, (int[]){1, 300, 1});
    struct rank_map *pieces = grid_map(&array, (int[]){300, 1, 1});
    REQUIRE(rank_map_index(boxes) == KILN_OK && rank_map_index(pieces) == KILN_OK);
    ck_assert_uint_eq(survey_each_piece(&array, boxes, pieces), 300 - 2);
}

void add_survey_tests(TCase *tests)
{
    tcase_add_test(tests, pieces_that_share_a_survey_would_each_get_the_same);
    tcase_add_test(tests, slabs_that_cross_all_others_take_a_survey_for_each_thickness);
}
