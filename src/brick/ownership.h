/* Who owns which run of a piece. Ranks, in the order of their first cell, own runs in proportion
 * to what they hold, so slabs exchange only their edges. Every rank computes the same answer,
 * provided that it does so inside conventions_enter. */
#ifndef KILN_BRICK_OWNERSHIP_H
#define KILN_BRICK_OWNERSHIP_H

#include "base/rank_map.h"
#include "brick/stream.h"

struct owner {
    int rank;
    int64_t first_cell;
    double cells; /* held by the owners before it */
};

struct ownership {
    /* From ownership_survey, in cells, so that it serves any element size. */
    VECTOR(struct owner) owners;
    double cells;
    int64_t end_cell;
    int levels;
    int64_t strides[KILN_MAX_DIMS]; /* of a plane, a row and so on */
    size_t mine;                    /* owners.count if this rank is none */

    /* From ownership_scale, in bytes. */
    int64_t stream_bytes, element_size, unit, first_unit, units, span_bytes;
    double phase;
};

/* The bytes that one rank owns. It goes through them from slice `first` on, and wraps once. */
struct run {
    int rank;
    int64_t start, end;
    int64_t span_bytes, slices, first;
};

/* A part of one run that moves as a whole. */
struct slice {
    int64_t round; /* its turn among the slices of its run */
    int64_t offset;
    int32_t bytes;
    int rank;
};

/* `meeting` numbers the boxes that meet the piece, or is NULL if all do. `proxies`, unless NULL,
 * gives the rank that owns on behalf of each. */
kiln_status ownership_survey(struct ownership *ownership, const struct stream *stream,
                             const struct rank_map *boxes, const index_vector *meeting,
                             const int *proxies, int rank);

/* Runs start at multiples of `unit`. Successive `turn`s give a short piece to different ranks. */
void ownership_scale(struct ownership *ownership, const struct stream *stream, int64_t unit,
                     int64_t span_bytes, uint32_t turn);

/* Where the run of that owner starts, and so where the one before it ends. */
int64_t ownership_run_start(const struct ownership *ownership, size_t owner);

/* For a byte that some box holds. */
struct run ownership_run_at(const struct ownership *ownership, int64_t offset);

static inline struct slice run_slice_at(const struct run *run, int64_t offset)
{
    int64_t number = (offset - run->start) / run->span_bytes;
    int64_t start = run->start + number * run->span_bytes;
    return (struct slice){
        .round = number - run->first + (number < run->first ? run->slices : 0),
        .offset = start,
        .bytes = (int32_t)MIN(run->span_bytes, run->end - start),
        .rank = run->rank,
    };
}

#endif
