/* One checkpoint, open for reading. The calls are collective and their statuses agreed, unless
 * they say otherwise. None logs its error. */
#ifndef KILN_STORE_CHECKPOINT_H
#define KILN_STORE_CHECKPOINT_H

#include "brick/engine.h"
#include "format/metadata.h"
#include "store/listing.h"

/* Retention beside a reader can delete the newest checkpoint it saw, but not for ever. */
#define DELETIONS_TO_OUTLAST 100

struct kiln_checkpoint {
    struct engine engine;
    char path[PATH_MAX];
    struct metadata metadata;
    struct file_version index_version; /* on rank 0, from just before the index was checked */

    /* Where checkpoint_search stands. */
    struct published place;                 /* zero unless found in a store */
    int64_t newest_sequence, last_sequence; /* of that store */
    size_t passed_over;
    struct failure damage; /* of the newest that was damaged */
};

/* With nothing loaded. */
kiln_status checkpoint_create(kiln_checkpoint **checkpoint, MPI_Comm comm, const char *options);

/* Local: reads and validates the metadata. `place`, unless NULL, is its name in a store. Call
 * metadata_free whatever the outcome. */
kiln_status checkpoint_describe(struct metadata *metadata, const char *path,
                                const struct published *place);

/* Loads the metadata at the checkpoint's `path`, and checks the index. */
kiln_status checkpoint_load(kiln_checkpoint *checkpoint);

/* After a read. Files are opened by their paths, where another checkpoint may lie by now. */
kiln_status checkpoint_check_unreplaced(const kiln_checkpoint *checkpoint, const struct team *team);

/* Local: damage in a checkpoint that was deleted meanwhile is KILN_ERR_NOT_FOUND. */
kiln_status unless_deleted(kiln_status status, const char *path);

/* Loads the checkpoint that rank 0's `path` and `step` name. For KILN_LATEST that is the newest
 * usable one older than any loaded before, or KILN_EMPTY if the store never had one. */
kiln_status checkpoint_search(kiln_checkpoint *checkpoint, const char *path, int64_t step,
                              int64_t max_restarts);
/* Local: for a checkpoint that was named by its path. */
kiln_status checkpoint_check_step(const char *path, int64_t found, int64_t step);
/* Local: warns of the damage that the last error describes, before the search goes on. */
void checkpoint_pass_over(kiln_checkpoint *checkpoint);
/* Local: makes the next search start from the newest. */
void checkpoint_rewind(kiln_checkpoint *checkpoint);

/* Local: sets where a stored field is. The holding is left alone. */
void checkpoint_place_field(const kiln_checkpoint *checkpoint, const kiln_field_info *stored,
                            struct transfer_field *field);

kiln_status checkpoint_transfer(const kiln_checkpoint *checkpoint, struct engine *engine,
                                struct transfer_field *fields, size_t count,
                                const kiln_verify_hooks *verify);

void transfer_fields_free(struct transfer_field *fields, size_t count);

/* Local: fails with `status`, listing the fields that there are. */
kiln_status checkpoint_lacks_field(const kiln_checkpoint *checkpoint, kiln_status status);

#endif
