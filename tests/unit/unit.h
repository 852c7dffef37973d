/* The tests of the library's internals. Each file adds its tests to one case of the suite. */
#ifndef TESTS_UNIT_H
#define TESTS_UNIT_H

#include <check.h>

#include "base/rank_map.h"
#include "support/random.h"

#define SEEDS 300

/* For a check in a hot loop: each ck_assert that passes costs a system call. */
#define REQUIRE(condition) ((condition) ? (void)0 : fail_with_seed(__FILE__, __LINE__, #condition))
#define EACH_SEED(random)                                                                          \
    for (rng random = seeded(0); unit_seed < SEEDS; random = seeded(unit_seed + 1))
#define ASSERT_FAILS(call, status, part)                                                           \
    do {                                                                                           \
        ck_assert_int_eq(call, status);                                                            \
        ck_assert_msg(strstr(kiln_last_error(), part), "no \"%s\" in: %s", part,                   \
                      kiln_last_error());                                                          \
    } while (0)

extern uint64_t unit_seed;
rng seeded(uint64_t seed);
_Noreturn void fail_with_seed(const char *file, int line, const char *condition);

void *zeroed(size_t bytes) __attribute__((returns_nonnull));
void random_bytes(rng *random, void *bytes, size_t count);
kiln_field_info random_array(rng *random, int64_t cells, size_t element_size);
struct box some_box(rng *random, const kiln_field_info *array);
/* An indexed map of up to `count` boxes, which tile the array or else lie anywhere in it. */
struct rank_map *random_map(rng *random, const kiln_field_info *array, int owners, size_t count,
                            bool tiles);
/* The boxes of kiln_split on a grid of three dimensions, not yet indexed. */
struct rank_map *grid_map(const kiln_field_info *array, int *grid);

/* The naive model of a piece: the index of its cell number `cell`, in that order. */
void nth_cell(const kiln_field_info *array, const struct box *piece, int64_t cell, int64_t *index);
bool holds_cell(int ndim, const struct box *box, const int64_t *index);

void add_box_tests(TCase *tests);
void add_codec_tests(TCase *tests);
void add_copy_tests(TCase *tests);
void add_io_tests(TCase *tests);
void add_json_tests(TCase *tests);
void add_option_tests(TCase *tests);
void add_plan_tests(TCase *tests);
void add_schedule_tests(TCase *tests);
void add_survey_tests(TCase *tests);
void add_text_tests(TCase *tests);

#endif
