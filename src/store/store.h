/* An open store. The calls are collective and their statuses agreed, unless they say otherwise.
 * None logs its error. */
#ifndef KILN_STORE_STORE_H
#define KILN_STORE_STORE_H

#include "store/bindings.h"
#include "store/checkpoint.h"
#include "store/prune.h"
#include "store/schedule.h"
#include "store/writer.h"

enum readiness { READY_TO_SAVE, NOT_RESTORED, RESTORE_FAILED };

struct kiln_store {
    struct engine engine;
    pid_t opener;
    char path[PATH_MAX]; /* absolute, so that the program may change its directory */
    char *options_text;
    char from[PATH_MAX]; /* the option, made absolute */
    struct bindings bindings;
    struct schedule schedule;

    enum readiness readiness;
    struct failure unwritable;
    int64_t newest_sequence; /* of the checkpoints that this job has seen in the store */
    int64_t last_sequence;   /* the highest that is taken */
    int64_t last_at_open;    /* any later one is this job's */
    bool resumes_own_work;   /* despite start=fresh, as the job was restarted after it had saved */
    char run[UUID_SIZE];     /* "" until a new run first saves; only rank 0's is ever written */
    char parent[UUID_SIZE];

    struct save *pending;    /* in the background */
    struct failure deferred; /* of a background save, for kiln_close */

    /* Rank 0 only. */
    struct writer writer;
    struct retention retention;
};

/* Local: how a collective call begins. It logs its error. */
kiln_status store_enter(const kiln_store *store, const char *call);

/* Local: why no save can work now, if so. */
kiln_status store_check_ready(const kiln_store *store);

/* restore.c. The ranks have agreed on the bindings and the checkpoint. */
kiln_status restore_bindings(kiln_store *store, const kiln_checkpoint *checkpoint);

/* save.c. The first leaves the save in `pending`, and needs that to be empty. */
kiln_status save_begin(kiln_store *store, int64_t step, double time, bool in_background);
kiln_status save_finish(kiln_store *store);    /* if one is pending */
bool save_is_written(const kiln_store *store); /* local */

#endif
