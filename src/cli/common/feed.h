/* Reads boxes of a checkpoint ahead of their use, on a thread of its own. Small ones share a read
 * call, so that many files are in flight at once. It holds two large tiles at a time. */
#ifndef KILN_CLI_FEED_H
#define KILN_CLI_FEED_H

#include "cli/common/box.h"

/* A box of a field, to be read tile after tile. Each arrives dense in the tiling's order. */
typedef struct cli_course {
    const kiln_field_info *field;
    cli_tiling tiling;
} cli_course;

typedef struct cli_feed cli_feed;

/* Until the feed stops, the courses must last and nothing else may use the checkpoint. */
cli_feed *cli_feed_start(kiln_checkpoint *checkpoint, const cli_course *courses, size_t count);
/* The cells of the next tile, which last until the next call. NULL if they cannot be read. */
void *cli_feed_take(cli_feed *feed);
/* Why not. */
const char *cli_feed_error(const cli_feed *feed);
/* NULL is allowed. */
void cli_feed_stop(cli_feed *feed);

#endif
