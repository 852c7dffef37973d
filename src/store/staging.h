/* Rank 0's part of the commit protocol. doc/commit.md gives what it assumes of storage.
 *
 * 1. A save writes only inside its own staging directory, whose name is never used twice.
 * 2. The writer lists the store after creating that directory, and removes every other one. So of
 *    two writers that no lock keeps apart, at least one loses its directory or sees the other's
 *    checkpoint, and fails.
 * 3. Every file and directory in it is synced before the rename.
 * 4. The rename, to a name that is not in use, is the commit. The store is synced before the save
 *    reports success.
 * 5. Only then may anything older be deleted. */
#ifndef KILN_STORE_STAGING_H
#define KILN_STORE_STAGING_H

#include "format/metadata.h"
#include "io/unsynced.h"
#include "store/listing.h"

struct staging {
    char name[CHECKPOINT_NAME_SIZE];
    char path[PATH_MAX];
    bool is_made; /* and not yet published */
};

/* For any rank. */
kiln_status staging_locate(struct staging *staging, const char *store, const char *uuid);

/* This and staging_publish refuse if the store has a checkpoint past `last_sequence`. */
kiln_status staging_create(struct staging *staging, const char *store, kiln_layout layout,
                           int64_t last_sequence);
/* Once all ranks have written: adds the metadata, and syncs it, `unsynced` and the directories. */
kiln_status staging_complete(const struct staging *staging, const struct metadata *metadata,
                             struct unsynced *unsynced);
/* Once all ranks have synced. Raises `*last_sequence` to the checkpoint's when its name is used. */
kiln_status staging_publish(struct staging *staging, const char *store, const kiln_info *info,
                            int64_t *last_sequence);

/* Removes the directory after the failure `cause`. Returns that with its message, or
 * KILN_ERR_BUSY if the true cause is that another job has removed it. */
kiln_status staging_abandon(const struct staging *staging, const char *store, kiln_status cause);

#endif
