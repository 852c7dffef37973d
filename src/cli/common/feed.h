/* Reads boxes of a checkpoint ahead of their use, on a thread of its own. Small ones share a read
 * call, so that many files are in flight at once. */
#ifndef KILN_CLI_FEED_H
#define KILN_CLI_FEED_H

#include "cli/common/box.h"

/* A box of a field, to be read tile after tile. Each arrives dense in the tiling's order. */
typedef struct cli_course {
    const kiln_field_info *field;
    cli_tiling tiling;
    int64_t slab_cells; /* if not zero, each tile arrives in slabs of up to this many cells */
} cli_course;

/* The parts in which a tile arrives. */
cli_tiling cli_course_slabs(const cli_course *course, const cli_box *tile);

typedef struct cli_feed cli_feed;

/* Until the feed stops, the courses must last and nothing else may use the checkpoint. It holds
 * two tiles of up to `usual_bytes`, or one that is larger. */
cli_feed *cli_feed_start(kiln_checkpoint *checkpoint, const cli_course *courses, size_t count,
                         size_t usual_bytes);
/* The cells of the next tile or slab, which last until the next call. NULL if they cannot be read.
 */
void *cli_feed_take(cli_feed *feed);
/* Why not. */
const char *cli_feed_error(const cli_feed *feed);
/* NULL is allowed. */
void cli_feed_stop(cli_feed *feed);

#endif
