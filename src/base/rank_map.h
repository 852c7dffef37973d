/* Which rank holds which boxes of an array, with a search tree so that nothing ever compares
 * all pairs. Put in the boxes, then call rank_map_index before any search. */
#ifndef KILN_BASE_RANK_MAP_H
#define KILN_BASE_RANK_MAP_H

#include "base/box.h"
#include "base/memory.h"

struct rank_map {
    int ndim;
    size_t count;
    int64_t *packed;  /* the boxes, of which none is empty */
    int *ranks;       /* ascending */
    uint32_t *leaves; /* box numbers, in the tree's order */
    int64_t *bounds;  /* a packed box for node n, whose children are 2n + 1 and 2n + 2 */
};

typedef VECTOR(uint32_t) index_vector;

kiln_status rank_map_create(struct rank_map **map, int ndim, size_t count);
kiln_status rank_map_index(struct rank_map *map);
void rank_map_free(struct rank_map *map);

static inline int64_t *rank_map_packed(const struct rank_map *map, size_t number)
{
    return map->packed + number * 2 * (size_t)map->ndim;
}

static inline void rank_map_put(struct rank_map *map, size_t number, int rank,
                                const struct box *box)
{
    map->ranks[number] = rank;
    box_pack(map->ndim, box, rank_map_packed(map, number));
}

static inline struct box rank_map_box(const struct rank_map *map, size_t number)
{
    const int64_t *packed = rank_map_packed(map, number);
    return box_make(map->ndim, packed, packed + map->ndim);
}

static inline int64_t rank_map_cells(const struct rank_map *map, size_t number)
{
    int64_t cells = 1;
    for (int d = 0; d < map->ndim; d++)
        cells *= rank_map_packed(map, number)[map->ndim + d];
    return cells;
}

static inline bool rank_map_meets(const struct rank_map *map, size_t number, const struct box *box)
{
    return box_meets_packed(map->ndim, box, rank_map_packed(map, number));
}

/* The number of the first box whose rank is not below `rank`. */
size_t rank_map_first_of(const struct rank_map *map, int rank);

/* Appends the numbers of the boxes that meet `box`, in no particular order. */
kiln_status rank_map_search(const struct rank_map *map, const struct box *box, index_vector *found);

/* Sorts, and drops repeats. */
void indices_settle(index_vector *indices);

/* Whether the boxes, which are in bounds, cover each cell exactly once. The message names the
 * ranks and cells of an overlap, or the cells and neighbours of a gap. It needs no tree. */
kiln_status rank_map_check_tiling(const struct rank_map *map, const int64_t *shape);

#endif
