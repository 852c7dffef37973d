#include "base/rank_map.h"

#define LEAF_BOXES 16

struct keyed {
    int64_t key;
    uint32_t box;
};

kiln_status rank_map_create(struct rank_map **map, int ndim, size_t count)
{
    TRY(ALLOCATE(*map, 1));
    (*map)->ndim = ndim;
    (*map)->count = count;
    kiln_status status = ALLOCATE((*map)->packed, count * 2 * (size_t)ndim);
    THEN(status, ALLOCATE((*map)->ranks, count));
    if (status < 0) {
        rank_map_free(*map);
        *map = NULL;
    }
    return status;
}

void rank_map_free(struct rank_map *map)
{
    if (!map)
        return;
    free(map->packed);
    free(map->ranks);
    free(map->leaves);
    free(map->bounds);
    free(map);
}

size_t rank_map_first_of(const struct rank_map *map, int rank)
{
    size_t low = 0, high = map->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (map->ranks[middle] < rank)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void swap(struct keyed *a, struct keyed *b)
{
    struct keyed was = *a;
    *a = *b;
    *b = was;
}

/* Quickselect: afterwards no key before `nth` is above any key from there on. */
static void partition_at(struct keyed *items, ptrdiff_t count, ptrdiff_t nth)
{
    uint64_t random = (uint64_t)count;
    for (ptrdiff_t low = 0, high = count - 1; low < high;) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        int64_t pivot = items[low + (ptrdiff_t)(random >> 33) % (high - low + 1)].key;
        ptrdiff_t left = low, right = high;
        while (left <= right) {
            while (items[left].key < pivot)
                left++;
            while (items[right].key > pivot)
                right--;
            if (left <= right)
                swap(&items[left++], &items[right--]);
        }
        if (nth > right && nth < left)
            return;
        if (nth <= right)
            high = right;
        else
            low = left;
    }
}

/* A box's faces are its starts, then its ends. */
static int64_t face_of(const struct rank_map *map, uint32_t box, int face)
{
    const int64_t *packed = rank_map_packed(map, box);
    return packed[face] + (face < map->ndim ? 0 : packed[face - map->ndim]);
}

static int64_t *bounds_of(const struct rank_map *map, size_t node)
{
    return map->bounds + node * 2 * (size_t)map->ndim;
}

/* Sets the bounds of some boxes, and returns the face that is spread over the most boxes' widths.
 * Ends count as well as starts, so that long boxes part from short ones that start beside them. */
static int survey(const struct rank_map *map, const struct keyed *items, size_t count,
                  int64_t *bounds)
{
    int best = 0;
    double widest = 0;
    for (int d = 0; d < map->ndim; d++) {
        int64_t first_start = INT64_MAX, last_start = 0, first_end = INT64_MAX, last_end = 0;
        double extents = 0;
        for (size_t i = 0; i < count; i++) {
            int64_t start = face_of(map, items[i].box, d);
            int64_t end = face_of(map, items[i].box, map->ndim + d);
            first_start = MIN(first_start, start);
            last_start = MAX(last_start, start);
            first_end = MIN(first_end, end);
            last_end = MAX(last_end, end);
            extents += (double)(end - start);
        }
        bounds[d] = first_start;
        bounds[map->ndim + d] = last_end - first_start;
        int64_t starts = last_start - first_start, ends = last_end - first_end;
        double spread = (double)MAX(starts, ends) / extents;
        if (spread > widest) {
            widest = spread;
            best = ends > starts ? map->ndim + d : d;
        }
    }
    return best;
}

static void build(struct rank_map *map, size_t node, struct keyed *items, size_t count)
{
    int face = survey(map, items, count, bounds_of(map, node));
    if (count <= LEAF_BOXES) {
        /* So slabs are found in order, and those who sort them have nothing to do. */
        for (size_t i = 1; i < count; i++)
            for (size_t k = i; k > 0 && items[k].box < items[k - 1].box; k--)
                swap(&items[k], &items[k - 1]);
        return;
    }
    for (size_t i = 0; i < count; i++)
        items[i].key = face_of(map, items[i].box, face);
    partition_at(items, (ptrdiff_t)count, (ptrdiff_t)(count / 2));
    build(map, 2 * node + 1, items, count / 2);
    build(map, 2 * node + 2, items + count / 2, count - count / 2);
}

kiln_status rank_map_index(struct rank_map *map)
{
    size_t nodes = 1;
    for (size_t widest = map->count; widest > LEAF_BOXES; widest -= widest / 2)
        nodes = 2 * nodes + 1;
    struct keyed *items;
    TRY(ALLOCATE(map->bounds, nodes * 2 * (size_t)map->ndim));
    TRY(ALLOCATE(map->leaves, map->count));
    TRY(ALLOCATE(items, map->count));
    for (size_t i = 0; i < map->count; i++)
        items[i].box = (uint32_t)i;
    if (map->count > 0)
        build(map, 0, items, map->count);
    for (size_t i = 0; i < map->count; i++)
        map->leaves[i] = items[i].box;
    free(items);
    return KILN_OK;
}

static kiln_status search(const struct rank_map *map, size_t node, const uint32_t *leaves,
                          size_t count, const struct box *box, index_vector *found)
{
    if (count == 0 || !box_meets_packed(map->ndim, box, bounds_of(map, node)))
        return KILN_OK;
    if (count > LEAF_BOXES) {
        TRY(search(map, 2 * node + 1, leaves, count / 2, box, found));
        return search(map, 2 * node + 2, leaves + count / 2, count - count / 2, box, found);
    }
    for (size_t i = 0; i < count; i++)
        if (rank_map_meets(map, leaves[i], box))
            TRY(PUSH(*found, leaves[i]));
    return KILN_OK;
}

kiln_status rank_map_search(const struct rank_map *map, const struct box *box, index_vector *found)
{
    return search(map, 0, map->leaves, map->count, box, found);
}

static int compare_indices(const void *a, const void *b)
{
    return ORDER_OF(*(const uint32_t *)a, *(const uint32_t *)b);
}

void indices_settle(index_vector *indices)
{
    SORT(*indices, compare_indices);
    size_t kept = 0;
    for (size_t i = 0; i < indices->count; i++)
        if (kept == 0 || indices->items[i] != indices->items[kept - 1])
            indices->items[kept++] = indices->items[i];
    indices->count = kept;
}
