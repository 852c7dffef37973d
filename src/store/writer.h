/* The store's lock, and the record in it that tells others who writes and how it ended. */
#ifndef KILN_STORE_WRITER_H
#define KILN_STORE_WRITER_H

#include "io/lock.h"
#include "store/listing.h"

struct writer {
    kiln_writer identity;
    struct lock lock;
    char path[PATH_MAX];
};

kiln_status writer_open(struct writer *writer, const char *store, double wait);
/* `state` is KILN_WRITER_DIED, KILN_WRITER_STOPPED or KILN_WRITER_CLOSED. */
void writer_close(struct writer *writer, kiln_writer_state state);

kiln_status writer_inspect(kiln_writer *writer, const char *store);

/* Whether Slurm or `kiln run` has started this job, under the same id, before. */
bool job_was_restarted(void);

static inline bool writer_may_live(const kiln_writer *writer)
{
    return writer->state == KILN_WRITER_LIVE || writer->state == KILN_WRITER_UNSEEN;
}

#endif
