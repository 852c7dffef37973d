/* What one save writes. It owns its copy of every description, so the program may bind anew while
 * the save goes on in the background. */
#ifndef KILN_STORE_SNAPSHOT_H
#define KILN_STORE_SNAPSHOT_H

#include "store/bindings.h"
#include "store/checkpoint.h"

struct snapshot {
    struct metadata metadata;
    struct transfer_field *fields;
    size_t shard;
    _Atomic int64_t *shard_end; /* NULL in the global layout */
};

/* Collective and agreed. `snapshot` starts empty; call snapshot_free whatever the outcome. It
 * borrows the engine's maps, until their next use. */
kiln_status snapshot_take(struct snapshot *snapshot, struct engine *engine,
                          const struct bindings *bindings);

/* Local: takes over the statistics and sizes that writing found. */
void snapshot_add_results(struct snapshot *snapshot);

void snapshot_free(struct snapshot *snapshot);

#endif
