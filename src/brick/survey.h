/* Which pieces of a field concern this rank, and who owns them. Either takes a step for each box of
 * any rank, so fields that are alike share the answers. */
#ifndef KILN_BRICK_SURVEY_H
#define KILN_BRICK_SURVEY_H

#include "brick/ownership.h"
#include "brick/plan.h"

#define REMEMBERED_ARRAYS 4 /* a staggered grid has as many decompositions */

struct wanted_piece {
    uint32_t number;
    int64_t blocks_before; /* among those of the field */
};

/* It starts zeroed but for the request, and ends with survey_free. */
struct survey {
    const struct plan_request *request;

    VECTOR(struct wanted_piece) pieces; /* from survey_pieces, ascending */

    /* From survey_owners. In shards the boxes are all that meet the piece; else this rank's. */
    struct ownership *ownership;
    index_vector boxes;

    const struct transfer_field *listed; /* the field that `pieces` was made for */
    struct ownership of_shard;
    struct remembered_array {
        const struct transfer_field *field;
        struct ownership ownership;
    } arrays[REMEMBERED_ARRAYS];
    size_t arrays_seen;
};

kiln_status survey_pieces(struct survey *survey, const struct transfer_field *field);
kiln_status survey_owners(struct survey *survey, const struct transfer_field *field, uint32_t piece,
                          const struct stream *stream);
void survey_free(struct survey *survey);

#endif
