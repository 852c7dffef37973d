/* Boxes, the rank map's search tree and the tiling check, against counting cells. */
#include "unit.h"

START_TEST(intersections_hold_the_common_cells)
{
    EACH_SEED (random) {
        kiln_field_info array = random_array(&random, 500, 1);
        struct box whole = box_whole(array.ndim, array.shape);
        struct box a = some_box(&random, &array), b = some_box(&random, &array), common;
        bool meet = box_intersect(array.ndim, &a, &b, &common);
        int64_t cells = 0, index[KILN_MAX_DIMS] = {0};
        for (int64_t cell = 0; cell < array.raw_bytes; cell++) {
            nth_cell(&array, &whole, cell, index);
            bool in_both = holds_cell(array.ndim, &a, index) && holds_cell(array.ndim, &b, index);
            REQUIRE(in_both == (meet && holds_cell(array.ndim, &common, index)));
            cells += in_both;
        }
        int64_t packed[2 * KILN_MAX_DIMS];
        box_pack(array.ndim, &b, packed);
        REQUIRE(meet == (cells > 0) && meet == box_meets_packed(array.ndim, &a, packed));
    }
}

START_TEST(bounds_and_sizes_do_not_wrap)
{
    const int64_t shape[] = {10};
    ck_assert_int_eq(box_check_bounds(1, &(struct box){{10}, {0}}, shape), KILN_OK);
    ASSERT_FAILS(box_check_bounds(1, &(struct box){{10}, {1}}, shape), KILN_ERR_INVALID, "(10)");
    ASSERT_FAILS(box_check_bounds(1, &(struct box){{INT64_MAX}, {INT64_MAX}}, shape),
                 KILN_ERR_INVALID, "bounds");
    ck_assert(size_multiply(&(int64_t){MAX_EXACT}, 1) && size_add(&(int64_t){MAX_EXACT}, 0));
    ck_assert(!size_multiply(&(int64_t){INT64_C(1) << 32}, INT64_C(1) << 32));
    ck_assert(!size_add(&(int64_t){MAX_EXACT}, 1) && !size_add(&(int64_t){1}, INT64_MAX));
}

START_TEST(the_lesser_and_the_greater_read_each_argument_once)
{
    size_t counter = 4;
    ck_assert_uint_eq(MIN(4U, counter++), 4);
    ck_assert_uint_eq(MAX(counter++, 0U), 5);
    ck_assert_uint_eq(counter, 6);
}

START_TEST(the_tree_finds_what_a_scan_finds)
{
    EACH_SEED (random) {
        kiln_field_info array = random_array(&random, 1000000, 1);
        struct rank_map *map = random_map(&random, &array, 9, 1 + 3 * unit_seed, unit_seed % 2);
        struct box wanted = some_box(&random, &array);
        index_vector found = {0};
        REQUIRE(rank_map_search(map, &wanted, &found) == KILN_OK);
        size_t listed = found.count, next = 0;
        indices_settle(&found);
        for (size_t i = 0; i < map->count; i++) {
            if (rank_map_meets(map, i, &wanted))
                REQUIRE(next < found.count && found.items[next++] == i);
            if (i == 0 || map->ranks[i] != map->ranks[i - 1])
                REQUIRE(rank_map_first_of(map, map->ranks[i]) == i);
        }
        REQUIRE(next == listed && rank_map_first_of(map, 9) == map->count);
        free(found.items);
        rank_map_free(map);
    }
}

static int holders_of(const struct rank_map *map, const int64_t *index)
{
    int holders = 0;
    for (size_t i = 0; i < map->count; i++) {
        struct box box = rank_map_box(map, i);
        holders += holds_cell(map->ndim, &box, index);
    }
    return holders;
}

/* The box that the last message names, as in "[0:4, 8:16]". */
static struct box named_box(int ndim)
{
    struct box box = {0};
    char *at = strchr(kiln_last_error(), '[');
    REQUIRE(at);
    for (int d = 0; d < ndim; d++) {
        box.start[d] = strtoll(at + 1, &at, 10);
        box.count[d] = strtoll(at + 1, &at, 10) - box.start[d];
    }
    return box;
}

static struct rank_map *with_one_box_changed(rng *random, const kiln_field_info *array)
{
    struct rank_map *map = random_map(random, array, 5, 30, true);
    size_t number = (size_t)random_between(random, 0, (int64_t)map->count - 1);
    struct box box = rank_map_box(map, number);
    int64_t d = random_between(random, 0, array->ndim - 1);
    if (one_in(random, 2))
        box.count[d] = random_between(random, 1, box.count[d]);
    else
        box.start[d] = random_between(random, 0, array->shape[d] - box.count[d]);
    rank_map_put(map, number, map->ranks[number], &box);
    return map;
}

START_TEST(the_tiling_check_names_cells_that_are_truly_wrong)
{
    int outcomes[3] = {0};
    EACH_SEED (random) {
        kiln_field_info array = random_array(&random, 2000, 1);
        struct box whole = box_whole(array.ndim, array.shape);
        struct rank_map *map = with_one_box_changed(&random, &array);
        int64_t wrong = 0, index[KILN_MAX_DIMS] = {0};
        for (int64_t cell = 0; cell < array.raw_bytes; cell++) {
            nth_cell(&array, &whole, cell, index);
            wrong += holders_of(map, index) != 1;
        }
        REQUIRE(rank_map_check_tiling(map, array.shape) == (wrong ? KILN_ERR_INVALID : KILN_OK));
        bool gap = wrong && strstr(kiln_last_error(), "gap");
        struct box named = wrong ? named_box(array.ndim) : (struct box){0};
        REQUIRE(!wrong || box_cells(array.ndim, &named) > 0);
        for (int64_t cell = 0; cell < box_cells(array.ndim, &named); cell++) {
            nth_cell(&array, &named, cell, index);
            REQUIRE(gap ? holders_of(map, index) == 0 : holders_of(map, index) > 1);
        }
        outcomes[wrong ? 1 + gap : 0]++;
        rank_map_free(map);
    }
    ck_assert(outcomes[0] > 10 && outcomes[1] > 10 && outcomes[2] > 10);
}

START_TEST(an_overlap_among_a_quarter_million_ranks_is_found)
{
    enum { SIDE = 64, COUNT = SIDE * SIDE * SIDE };
    struct rank_map *map;
    REQUIRE(rank_map_create(&map, 3, COUNT) == KILN_OK);
    for (int i = 0; i < COUNT; i++)
        rank_map_put(map, (size_t)i, i,
                     &(struct box){{i / SIDE / SIDE, i / SIDE % SIDE, i % SIDE},
                                   {1, 1, i == COUNT - 2 ? 2 : 1}});
    const int64_t shape[] = {SIDE, SIDE, SIDE};
    ASSERT_FAILS(rank_map_check_tiling(map, shape), KILN_ERR_INVALID,
                 "rank 262142 and rank 262143");
    rank_map_free(map);
}

void add_box_tests(TCase *tests)
{
    tcase_add_test(tests, intersections_hold_the_common_cells);
    tcase_add_test(tests, bounds_and_sizes_do_not_wrap);
    tcase_add_test(tests, the_lesser_and_the_greater_read_each_argument_once);
    tcase_add_test(tests, the_tree_finds_what_a_scan_finds);
    tcase_add_test(tests, the_tiling_check_names_cells_that_are_truly_wrong);
    tcase_add_test(tests, an_overlap_among_a_quarter_million_ranks_is_found);
}
