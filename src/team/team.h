/* The ranks that work together: a duplicate of the program's communicator, or one process that
 * makes no MPI call. Everything here is collective unless it says otherwise.
 *
 * No rank may skip a collective call because of a local failure. So local work collects its
 * outcome in a status, and team_agree turns that into everyone's before the ranks part ways. */
#ifndef KILN_TEAM_TEAM_H
#define KILN_TEAM_TEAM_H

#include <stdio.h>

#include "base/error.h"
#include "base/options.h"

struct team {
    MPI_Comm comm; /* MPI_COMM_NULL when alone */
    int rank;
    int size;
    struct node *node; /* see node.h */
};

#define TEAM_ALONE ((struct team){.comm = MPI_COMM_NULL, .size = 1})

enum reduction { REDUCE_MAX, REDUCE_SUM, REDUCE_OR, REDUCE_XOR, REDUCE_MIN_DOUBLE };

bool mpi_is_running(void); /* local */

/* After an error the team is TEAM_ALONE. */
kiln_status team_open(struct team *team, MPI_Comm comm);
void team_close(struct team *team);

/* Local. While a hook is set, MPI_Finalize calls it before it takes anything away, such as memory
 * that threads use. It starts zeroed, and must not move. */
struct finalize_hook {
    void (*run)(void *context);
    void *context;
    int key;
    bool is_set;
};
kiln_status finalize_hook_set(struct finalize_hook *hook, void (*run)(void *), void *context);
void finalize_hook_clear(struct finalize_hook *hook);

/* Local: the status and message for an MPI error code. */
kiln_status team_check(int code, const char *action);

/* Local. MPI aborts a program that calls it too late, so the first exchange of any call asks. */
kiln_status team_check_running(const struct team *team);

kiln_status team_settle(const struct team *team, kiln_status local);

/* If any rank failed, gives all the status and message of the lowest that did, naming that rank
 * unless all failed alike. Otherwise gives KILN_OK. */
static inline kiln_status team_agree(const struct team *team, kiln_status local)
{
    kiln_status agreed = team_settle(team, local);
    return agreed >= 0 && local < 0 ? local : agreed; /* says to analyzers what always holds */
}

/* Waits for ranks that may be waiting for a device. MPI's own waits spin, which can keep the
 * kernel thread that completes their I/O off this core for a whole time slice. */
kiln_status team_await(const struct team *team);

/* Gives all ranks the outcome of work that rank 0 did on behalf of all. */
kiln_status team_follow(const struct team *team, kiln_status on_rank_zero);

/* Local: logs an agreed error on rank 0. Returns `status`. */
kiln_status team_report(const struct team *team, kiln_status status);
/* The same where the team is closed, or could not be opened. */
kiln_status team_report_on(MPI_Comm comm, kiln_status status);

/* Fails unless all ranks pass the same lines, and quotes the first line that differs. */
kiln_status team_match(const struct team *team, const char *lines);

/* The same for lines of any length: print to the stream unless it is NULL, then match. */
struct lines {
    FILE *stream;
    char *text;
    size_t size;
};
FILE *lines_open(struct lines *lines);
kiln_status lines_match(struct lines *lines, const struct team *team);

/* Parses the program's options, which must match, under rank 0's KILN_OPTIONS: launchers do not
 * pass the environment to every node. Call options_free whatever the outcome. */
kiln_status team_options(const struct team *team, const char *text, struct options *options);

kiln_status team_broadcast(const struct team *team, void *data, size_t bytes);

/* Gives every other rank a NUL-terminated copy of rank 0's `*size` bytes, to free. */
kiln_status team_share(const struct team *team, char **data, size_t *size);

/* In place, over 8-byte elements. */
kiln_status team_reduce(const struct team *team, void *values, size_t count, enum reduction how);

/* Joins the ranks' items in rank order, on all ranks. `items` and `counts`, which has each rank's
 * number of items, are to free. */
struct gathering {
    void *items;
    int *counts;
    size_t total;
};
kiln_status team_gather(const struct team *team, const void *items, size_t count, size_t item_size,
                        struct gathering *all);

/* Sends each parcel, which is not empty, and fills `inbox` with those sent here, in any order.
 * They must make exactly `bytes`. The status is local, and must be agreed. */
struct parcel {
    int rank;
    const void *data;
    size_t bytes;
    MPI_Request request; /* for the call's own use */
};
kiln_status team_exchange(const struct team *team, struct parcel *parcels, size_t count,
                          void *inbox, size_t bytes);

/* Sums each value over all ranks, in place, and in `through` over this rank and the lower ones. */
kiln_status team_prefix(const struct team *team, int64_t *values, int64_t *through, size_t count);

/* Local: messages between two ranks, matched in order. A send completes only once its receive
 * has started, so a fast rank cannot flood a slow one's memory. */
kiln_status team_send(const struct team *team, int peer, const void *data, size_t bytes,
                      MPI_Request *request);
kiln_status team_receive(const struct team *team, int peer, void *data, size_t bytes,
                         MPI_Request *request);
kiln_status team_test(MPI_Request *request, bool *done);

#endif
