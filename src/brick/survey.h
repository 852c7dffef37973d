/* Which pieces of a field concern this rank, and who holds and owns them. Either can take a step
 * for each box of any rank, so fields and pieces that are alike share the answers. */
#ifndef KILN_BRICK_SURVEY_H
#define KILN_BRICK_SURVEY_H

#include "brick/ownership.h"
#include "brick/plan.h"

/* A staggered grid has as many decompositions, and a layer of an even split as many sizes. */
#define REMEMBERED_PIECES 4

struct wanted_piece {
    uint32_t number;
    int64_t blocks_before; /* among those of the field */
};

struct holders {
    struct ownership ownership;
    index_vector meeting; /* in shards only: all boxes that meet the piece */
    index_vector own;     /* this rank's boxes that do */

    /* All that holds for each piece of these extents that lies within the reach. */
    const struct transfer_field *field;
    int64_t extents[KILN_MAX_DIMS];
    struct box reach;
};

/* It starts zeroed but for the request, and ends with survey_free. */
struct survey {
    const struct plan_request *request;

    VECTOR(struct wanted_piece) pieces;  /* from survey_pieces, ascending */
    const struct transfer_field *listed; /* the field that they were listed for */

    struct holders known[REMEMBERED_PIECES];
    size_t surveyed;
    index_vector own, found; /* scratch */
};

kiln_status survey_pieces(struct survey *survey, const struct transfer_field *field);
/* `*found` lasts until the next call. */
kiln_status survey_holders(struct survey *survey, const struct transfer_field *field,
                           uint32_t piece, const struct stream *stream, struct holders **found);
void survey_free(struct survey *survey);

#endif
