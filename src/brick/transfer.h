/* The one write pipeline and the one read pipeline, which mirror each other.
 *
 * Every block that some rank holds or wants has one owner, which checks it and does its I/O.
 * Cells travel between holders and owners point to point, by a schedule that both compute.
 *
 *     holding_for_transfer, for each field      what this rank holds
 *     maps_gather                               what all ranks hold
 *     transfer_run                              or transfer_start, _finish and _sync
 *
 * The calls are collective and their statuses agreed, unless they say otherwise. */
#ifndef KILN_BRICK_TRANSFER_H
#define KILN_BRICK_TRANSFER_H

#include "base/rank_map.h"
#include "brick/stats.h"
#include "brick/view.h"
#include "io/arena.h"
#include "io/files.h"
#include "team/team.h"

struct transfer_field {
    const kiln_field_info *info;  /* as stored: reading swaps bytes if `big_endian` says so */
    struct holding holding;       /* views without memory are read and checked, then dropped */
    const struct rank_map *boxes; /* of all ranks; this rank's are its views, in order */
    size_t map_number;            /* of `boxes` in the map cache */

    const struct rank_map *pieces; /* in shards; NULL if the whole array is one piece in `file` */
    size_t file;
    int64_t data_offset; /* in `file`; writing is fastest at a multiple of IO_ALIGNMENT */
    int64_t first_block; /* in the index */

    /* Results of writing with an index, over all ranks. */
    struct stats stats;
    int64_t stored_bytes;
};

struct transfer_request {
    struct team *team;
    const struct options *options;
    struct arena *arena;
    bool writing; /* files are created as needed */

    struct transfer_field *fields;
    size_t field_count;
    int64_t block_size;

    const char *directory;
    const struct file_spec *files; /* reading first checks the sizes of those it needs */
    size_t file_count;
    const struct file_spec *index; /* NULL for plain arrays: no checksums and no statistics */

    size_t shard;               /* the file that this rank's pieces are written to */
    _Atomic int64_t *shard_end; /* how much of it is taken */

    int64_t background_bytes;        /* above zero: copy up to this much, and write it later */
    const kiln_verify_hooks *verify; /* one process only: report damage and go on */
};

struct transfer;

/* Local: the block size for so many bytes in all. */
int64_t transfer_block_size(int64_t total_bytes);

/* What it writes is durable when it returns. */
kiln_status transfer_run(const struct transfer_request *request);

/* Returns when the program's memory is no longer needed. The rest of what the request points at
 * must live until transfer_free, which is due whatever the outcome. A failure to move the data
 * shows only in transfer_finish. */
kiln_status transfer_start(struct transfer **transfer, const struct transfer_request *request);
bool transfer_is_done(const struct transfer *transfer); /* local: finishing would not wait */
kiln_status transfer_finish(struct transfer *transfer);
void transfer_free(struct transfer *transfer); /* local; NULL is allowed */

/* After a finished write: writes the index, whose size the request gives, and learns its hash.
 * It sets the size in `files` of each file to the end of its blocks. */
kiln_status transfer_write_index(struct transfer *transfer, struct file_spec *files,
                                 uint64_t *hash);

/* Local: the files that a finished write has yet to sync. The caller may add its own. */
struct unsynced *transfer_unsynced(struct transfer *transfer);
/* Makes them durable, unless `status`, of this rank's work since the write, is an error. */
kiln_status transfer_sync(struct transfer *transfer, kiln_status status);

/* Reads a whole index to check its size and hash. Only rank 0 is sure to learn the outcome. The
 * others wait up to `patience` seconds for its name. */
kiln_status transfer_check_index(const struct team *team, const char *directory,
                                 const struct file_spec *index, double patience, uint64_t hash);

/* Sets `needed` for each file that reading would open. */
kiln_status transfer_find_files(const struct transfer_request *request, bool *needed);

#endif
