/* A small simulation state that depends only on its step: a field whose boxes force an exchange, a
 * list, a list with no records, and a value. */
#ifndef TESTS_FAULTS_STATE_H
#define TESTS_FAULTS_STATE_H

#include <kiln.h>

/* Nine blocks and a ragged end. With FINE_GRAIN, two ranks each preallocate, write directly and use
 * threads. */
#define STATE_ROWS 381
#define FINE_GRAIN "buffer=1M,stripe=128K"

enum { STATE_MOST_RECORDS = 128 };

struct state {
    int rank, ranks;
    int64_t rows, first_column, columns;
    uint64_t *cells;
    uint64_t records[STATE_MOST_RECORDS];
    int64_t record_count, no_records, stamp;
};

/* `among` may be MPI_COMM_NULL. */
void state_create(struct state *state, MPI_Comm among, int64_t rows);
void state_free(struct state *state);

kiln_field state_field(const struct state *state);
void state_bind(struct state *state, kiln_store *store);

void state_fill(struct state *state, int64_t step);
int64_t state_step_of_field(const struct state *state); /* by its first cell */
/* These end the job unless every bit is that of `step`. */
void state_check_field(const struct state *state, int64_t step);
void state_check(const struct state *state, int64_t step);

/* Collective. Fills the state and saves it. In the background it is overwritten meanwhile. */
kiln_status state_save(struct state *state, kiln_store *store, int64_t step, bool in_background);
/* Collective. Overwrites the state, restores the latest and checks it. `*step` is 0 if none. */
kiln_status state_restore(struct state *state, kiln_store *store, int64_t *step);

#endif
