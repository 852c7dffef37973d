/* Moving cells: strided copies, streams and rings, against one cell or byte at a time. */
#include "brick/copy.h"
#include "brick/ring.h"
#include "brick/stream.h"
#include "unit.h"

/* Random strides under which no two cells overlap. Returns the bytes that they span. */
static size_t random_strides(rng *random, const kiln_field_info *array, int64_t *strides,
                             int64_t *first)
{
    int order[KILN_MAX_DIMS] = {0, 1, 2, 3, 4, 5, 6, 7};
    if (one_in(random, 2))
        random_permutation(random, array->ndim, order);
    bool is_dense = one_in(random, 2); /* as the vector kernels need */
    int64_t span = (int64_t)array->element_size;
    *first = 0;
    for (int i = 0; i < array->ndim; i++) {
        int d = order[i];
        span += !is_dense && one_in(random, 4) ? random_between(random, 1, 8) : 0;
        strides[d] = !is_dense && one_in(random, 4) ? -span : span;
        *first += strides[d] < 0 ? span * (array->shape[d] - 1) : 0;
        span *= array->shape[d];
    }
    return (size_t)span;
}

START_TEST(a_strided_copy_moves_each_cell_and_nothing_else)
{
    static const size_t widths[] = {1, 2, 3, 4, 8, 12, 16, 24, 32, 33, 64, 100};
    EACH_SEED (random) {
        kiln_field_info array = random_array(&random, 6000, RANDOM_ITEM(&random, widths));
        struct box whole = box_whole(array.ndim, array.shape);
        struct strided from = {.is_far = one_in(&random, 2)};
        struct strided to = {.is_far = one_in(&random, 2), .is_cold = one_in(&random, 2)};
        int64_t to_first, from_first;
        size_t to_bytes = random_strides(&random, &array, to.strides, &to_first);
        size_t from_bytes = random_strides(&random, &array, from.strides, &from_first);
        if (one_in(&random, 10))
            from.strides[0] = 0; /* a broadcast view */
        char *source = zeroed(from_bytes), *found = zeroed(to_bytes), *wanted = zeroed(to_bytes);
        random_bytes(&random, source, from_bytes);
        to.first = found + to_first;
        from.first = source + from_first;
        copy_cells(array.ndim, array.shape, (int64_t)array.element_size, &to, &from);

        for (int64_t cell = 0; cell < box_cells(array.ndim, &whole); cell++) {
            int64_t index[KILN_MAX_DIMS] = {0}, to_at = to_first, from_at = from_first;
            nth_cell(&array, &whole, cell, index);
            for (int d = 0; d < array.ndim; d++) {
                to_at += index[d] * to.strides[d];
                from_at += index[d] * from.strides[d];
            }
            memcpy(wanted + to_at, source + from_at, array.element_size);
        }
        REQUIRE(memcmp(found, wanted, to_bytes) == 0);
        free(source);
        free(found);
        free(wanted);
    }
}

START_TEST(a_stream_finds_the_next_byte_of_a_box)
{
    EACH_SEED (random) {
        int64_t size = random_between(&random, 1, 5);
        kiln_field_info array = random_array(&random, 3000, (size_t)size);
        struct box piece = some_box(&random, &array), other = some_box(&random, &array), box;
        if (!box_intersect(array.ndim, &piece, &other, &box))
            continue;
        struct stream stream = stream_of(&array, &piece);
        int64_t next = stream.bytes, end = 0, index[KILN_MAX_DIMS] = {0};
        for (int64_t at = stream.bytes - 1; at >= 0; at--) {
            nth_cell(&array, &piece, at / size, index);
            REQUIRE(stream_offset(&stream, index) == at - at % size);
            next = holds_cell(array.ndim, &box, index) ? at : next;
            end = next == at ? MAX(end, at + 1) : end;
            REQUIRE(stream_next(&stream, &box, at) == next);
        }
        REQUIRE(stream_end_of(&stream, &box) == end);
    }
}

START_TEST(a_cut_lists_the_bytes_of_its_range_in_order)
{
    EACH_SEED (random) {
        int64_t size = random_between(&random, 1, 9);
        kiln_field_info array = random_array(&random, 20000, (size_t)size);
        struct box piece = some_box(&random, &array), box = some_box(&random, &array);
        struct stream stream = stream_of(&array, &piece);
        int64_t at = random_between(&random, 0, stream.bytes - 1);
        int64_t end = random_between(&random, at + 1, stream.bytes), in_box = 0;
        struct cut cut;
        stream_cut(&stream, at, end - at, &cut);
        REQUIRE(cut.count <= (int)COUNT_OF(cut.fragments));
        for (const struct fragment *part = cut.fragments; part < cut.fragments + cut.count; part++)
            for (int64_t cell = 0; cell < box_cells(array.ndim, &part->box); cell++) {
                int64_t index[KILN_MAX_DIMS] = {0};
                nth_cell(&array, &part->box, cell, index);
                REQUIRE(stream_offset(&stream, index) + part->skip == at);
                REQUIRE(holds_cell(array.ndim, &piece, index) && part->skip + part->width <= size);
                at += part->width;
                in_box += holds_cell(array.ndim, &box, index) ? part->width : 0;
            }
        REQUIRE(at == end && cut_bytes_in(&cut, array.ndim, &box) == in_box);
    }
}

START_TEST(a_ring_never_lends_a_byte_twice)
{
    enum { CAPACITY = 100, TURNS = 400 };
    EACH_SEED (random) {
        char bytes[CAPACITY] = {0};
        struct ring ring = {.base = bytes, .capacity = CAPACITY};
        struct {
            char *data;
            size_t size, end;
        } loans[TURNS];
        for (int turn = 0, taken = 0, returned = 0; turn < TURNS; turn++) {
            size_t size = (size_t)random_between(&random, 1, unit_seed % CAPACITY + 1);
            char *data = ring_take(&ring, size, &loans[taken].end);
            REQUIRE(data || taken > returned);
            if (data) {
                REQUIRE(data + size <= bytes + CAPACITY && memory_is_zero(data, size));
                loans[taken].data = memset(data, 1, size);
                loans[taken++].size = size;
            }
            for (; returned < taken && one_in(&random, 2); returned++) {
                memset(loans[returned].data, 0, loans[returned].size);
                ring_give_back(&ring, loans[returned].end);
            }
        }
    }
}

void add_copy_tests(TCase *tests)
{
    tcase_add_test(tests, a_strided_copy_moves_each_cell_and_nothing_else);
    tcase_add_test(tests, a_stream_finds_the_next_byte_of_a_box);
    tcase_add_test(tests, a_cut_lists_the_bytes_of_its_range_in_order);
    tcase_add_test(tests, a_ring_never_lends_a_byte_twice);
}
