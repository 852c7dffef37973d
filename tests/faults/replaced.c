/* An array file that another program replaces while the ranks read it. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "preload/faults.h"
#include "state.h"
#include "support/testing.h"

enum { VERSIONS = 6 };

static atomic_int present, last;

/* Rank 1 holds its open back, so that rank 0 has the file from before. */
static struct verdict replace_before_opening(const struct call *call)
{
    if (rank == 1 && call->kind == CALL_OPEN && call->path && strstr(call->path, "/u.npy") &&
        present < last) {
        char next[32];
        snprintf(next, sizeof next, "%d.npy", ++present);
        sleep_seconds(0.05);
        CHECK(rename(next, call->path) == 0);
    }
    return (struct verdict){0};
}

static void read_beside_writes(int writes, kiln_status status, const char *words)
{
    struct state state;
    state_create(&state, comm, STATE_ROWS * 8);
    kiln_field field = state_field(&state);
    for (int version = 0; version <= writes; version++) {
        state_fill(&state, version);
        OK(kiln_array_write(comm, version ? text("%d.npy", version) : "u.npy", &field, NULL));
    }
    present = 0;
    last = writes;
    faults_judge_by(replace_before_opening);
    EXPECT(kiln_array_read(comm, "u.npy", &field, NULL), status, words);
    faults_judge_by(NULL);
    if (status == KILN_OK)
        state_check_field(&state, writes);
    state_free(&state);
}

static void a_read_gives_one_version(void)
{
    read_beside_writes(2, KILN_OK, "");
}

static void a_read_gives_up_on_a_file_that_never_rests(void)
{
    read_beside_writes(VERSIONS, KILN_ERR_BUSY, "u.npy|keeps changing");
}

TEST_MAIN(CASE(a_read_gives_one_version), CASE(a_read_gives_up_on_a_file_that_never_rests))
