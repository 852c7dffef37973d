/* Random inputs and naive models that several unit tests use. */
#include "unit.h"

uint64_t unit_seed;

rng seeded(uint64_t seed)
{
    unit_seed = seed;
    return (rng){seed};
}

void fail_with_seed(const char *file, int line, const char *condition)
{
    ck_abort_msg("%s:%d, seed %d: not true: %s (last error: %s)", file, line, (int)unit_seed,
                 condition, kiln_last_error());
    abort();
}

void *zeroed(size_t bytes)
{
    char *memory;
    REQUIRE(ALLOCATE(memory, bytes) == KILN_OK);
    return memory;
}

void random_bytes(rng *random, void *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ((unsigned char *)bytes)[i] = (unsigned char)random_bits(random);
}

kiln_field_info random_array(rng *random, int64_t cells, size_t element_size)
{
    kiln_field_info array = {.name = "u", .dtype = KILN_RECORD, .element_size = element_size};
    array.order = one_in(random, 2) ? KILN_ORDER_C : KILN_ORDER_F;
    array.ndim = (int)random_between(random, 1, one_in(random, 2) ? 3 : KILN_MAX_DIMS);
    random_shape(random, array.ndim, random_between(random, 1, cells), array.shape);
    struct box whole = box_whole(array.ndim, array.shape);
    array.raw_bytes = box_cells(array.ndim, &whole) * (int64_t)element_size;
    return array;
}

struct box some_box(rng *random, const kiln_field_info *array)
{
    kiln_box_info box = random_box(random, array->ndim, array->shape);
    return box_make(array->ndim, box.start, box.count);
}

struct rank_map *random_map(rng *random, const kiln_field_info *array, int owners, size_t count,
                            bool tiles)
{
    kiln_box_info *boxes = zeroed(count * sizeof *boxes);
    random_tiling(random, array->ndim, array->shape, owners, count, boxes);
    struct rank_map *map;
    REQUIRE(rank_map_create(&map, array->ndim, count) == KILN_OK);
    map->count = 0;
    for (int owner = 0; owner < owners; owner++)
        for (size_t i = 0; i < count; i++) {
            struct box box = box_make(array->ndim, boxes[i].start, boxes[i].count);
            if (boxes[i].rank != owner || box_cells(array->ndim, &box) == 0)
                continue;
            box = tiles ? box : some_box(random, array);
            rank_map_put(map, map->count++, owner, &box);
        }
    free(boxes);
    REQUIRE(rank_map_index(map) == KILN_OK);
    return map;
}

struct rank_map *grid_map(const kiln_field_info *array, int *grid)
{
    int ranks = grid[0] * grid[1] * grid[2];
    struct rank_map *map;
    REQUIRE(rank_map_create(&map, 3, (size_t)ranks) == KILN_OK);
    for (int rank = 0; rank < ranks; rank++) {
        struct box box = {0};
        REQUIRE(kiln_split(3, array->shape, ranks, rank, grid, box.start, box.count) == KILN_OK);
        rank_map_put(map, (size_t)rank, rank, &box);
    }
    return map;
}

void nth_cell(const kiln_field_info *array, const struct box *piece, int64_t cell, int64_t *index)
{
    for (int i = 0; i < array->ndim; i++) {
        int d = array->order == KILN_ORDER_F ? i : array->ndim - 1 - i;
        index[d] = piece->start[d] + cell % piece->count[d];
        cell /= piece->count[d];
    }
}

bool holds_cell(int ndim, const struct box *box, const int64_t *index)
{
    for (int d = 0; d < ndim; d++)
        if (index[d] < box->start[d] || index[d] >= box->start[d] + box->count[d])
            return false;
    return true;
}
