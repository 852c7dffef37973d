/* How evenly the ranks send while they save one field in the global layout. */
#ifndef TESTS_SENDING_H
#define TESTS_SENDING_H

#include "base/rank_map.h"

#define PRIME_STEP 2654435761U /* above any count, so it visits each item once */

/* An owner's ring has room for at least so many spans, so it need not wait within them. */
#define BUFFERED_ROUNDS 4

/* What a rank sends to other ranks, in spans a round. An owner takes in one span a round. */
struct sending {
    double mean;
    double busiest;          /* of any rank in any one round */
    double busiest_buffered; /* of any rank over any BUFFERED_ROUNDS rounds in a row */
    size_t ranks;            /* that were looked at */
};

/* For one box a rank. It looks at ranks from all over the map until they have sent `messages`. */
kiln_status sending_measure(struct sending *sending, const kiln_field_info *field,
                            const struct rank_map *map, int64_t unit, int64_t span,
                            size_t messages);

#endif
