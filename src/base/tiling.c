/* Whether boxes tile an array, and where they fail to.
 *
 * Give each cell a random weight, the product of one random number for each of its indices. Boxes
 * that tile a region weigh as much as it does, and any others do with odds below 10^-12. A box's
 * weight follows from its faces alone, so this takes one pass, however the boxes are woven. */
#include <inttypes.h>
#include <stdio.h>

#include "base/rank_map.h"

/* The sum of the random numbers of the indices below `face`. The mixing is SplitMix64's. */
static uint64_t weight_below(uint64_t seed, int d, int64_t face)
{
    uint64_t bits = seed + ((uint64_t)face * KILN_MAX_DIMS + (uint64_t)d) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

static uint64_t weight_within(uint64_t seed, int ndim, const struct box *box,
                              const struct box *region)
{
    uint64_t weight = 1;
    for (int d = 0; d < ndim; d++) {
        int64_t start = MAX(box->start[d], region->start[d]);
        int64_t end = MIN(box_end(box, d), box_end(region, d));
        if (start >= end)
            return 0;
        weight *= weight_below(seed, d, end) - weight_below(seed, d, start);
    }
    return weight;
}

static bool is_tiled(const struct rank_map *map, const struct box *region, uint64_t seed)
{
    uint64_t weight = 0;
    for (size_t i = 0; i < map->count; i++) {
        struct box box = rank_map_box(map, i);
        weight += weight_within(seed, map->ndim, &box, region);
    }
    return weight == weight_within(seed, map->ndim, region, region);
}

/* Halves a region that is not tiled down to its first cell that is held twice or not at all. */
static struct box first_wrong_cell(const struct rank_map *map, struct box region, uint64_t seed)
{
    for (int d = 0; d < map->ndim; d++)
        while (region.count[d] > 1) {
            struct box half = region;
            half.count[d] /= 2;
            if (!is_tiled(map, &half, seed)) {
                region = half;
            } else {
                region.start[d] += half.count[d];
                region.count[d] -= half.count[d];
            }
        }
    return region;
}

/* The first box from number `from` on that meets the region, or `map->count`. */
static size_t next_meeting(const struct rank_map *map, const struct box *region, size_t from)
{
    while (from < map->count && !rank_map_meets(map, from, region))
        from++;
    return from;
}

static struct box widen_gap(const struct rank_map *map, struct box gap, const int64_t *shape)
{
    for (int d = 0; d < map->ndim; d++) {
        gap.count[d] = shape[d] - gap.start[d];
        for (size_t i = 0; (i = next_meeting(map, &gap, i)) < map->count; i++)
            gap.count[d] = rank_map_box(map, i).start[d] - gap.start[d];
    }
    return gap;
}

static struct phrase neighbours_phrase(const struct rank_map *map, struct box gap)
{
    for (int d = 0; d < map->ndim; d++) {
        gap.start[d] -= 1;
        gap.count[d] += 2;
    }
    struct phrase phrase = {""};
    char *end = phrase.text;
    int named = 0, last = -1;
    for (size_t i = 0; named < 4 && (i = next_meeting(map, &gap, i)) < map->count; i++)
        if (map->ranks[i] != last) {
            last = map->ranks[i];
            end += sprintf(end, "%s rank %d", named++ ? " and" : ", next to", last);
        }
    return phrase;
}

static kiln_status refuse_gap(const struct rank_map *map, struct box cell, const struct box *whole)
{
    double held = 0;
    for (size_t i = 0; i < map->count; i++)
        held += (double)rank_map_cells(map, i);
    struct box gap = widen_gap(map, cell, whole->count);
    return FAIL(KILN_ERR_INVALID,
                "the boxes leave a gap: no rank holds the cells %s%s (the boxes have %.0f cells "
                "and the shape %" PRId64 ")",
                box_phrase(map->ndim, &gap).text, neighbours_phrase(map, gap).text, held,
                box_cells(map->ndim, whole));
}

kiln_status rank_map_check_tiling(const struct rank_map *map, const int64_t *shape)
{
    /* No file can be made to suit a seed that is not known beforehand. */
    uint64_t seed = (uint64_t)(steady_seconds() * 1e9);
    struct box whole = box_whole(map->ndim, shape);
    if (is_tiled(map, &whole, seed))
        return KILN_OK;

    struct box cell = first_wrong_cell(map, whole, seed);
    size_t one = next_meeting(map, &cell, 0), other = next_meeting(map, &cell, one + 1);
    if (other >= map->count)
        return refuse_gap(map, cell, &whole);
    struct box a = rank_map_box(map, one), b = rank_map_box(map, other), common;
    box_intersect(map->ndim, &a, &b, &common);
    return FAIL(KILN_ERR_INVALID, "the boxes of rank %d and rank %d overlap in the cells %s",
                map->ranks[one], map->ranks[other], box_phrase(map->ndim, &common).text);
}
