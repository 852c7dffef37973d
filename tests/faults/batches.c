/* Saves of so many files that they are synced in batches, by several threads. */
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "preload/faults.h"
#include "support/job.h"

enum { FIELDS = 600 };

static struct {
    enum call_kind kind;
    atomic_int calls_left; /* before rank 0's that fails */
    atomic_bool has_lagged, has_lost_file;
} plan;

static struct verdict judge(const struct call *call)
{
    if (!call->path || !strstr(call->path, "/.staging-") || !strstr(call->path, ".bin"))
        return (struct verdict){0};
    if (rank == 0 && call->kind == plan.kind && plan.calls_left-- == 0)
        return (struct verdict){.error = EIO, .happens = call->kind == CALL_CLOSE_WRITTEN};
    if (rank == 1 && call->kind == CALL_CLOSE_WRITTEN && plan.kind == CALL_WRITE) {
        if (!atomic_exchange(&plan.has_lagged, true))
            sleep_seconds(0.3);
        plan.has_lost_file |= access(call->path, F_OK) != 0;
    }
    return (struct verdict){0};
}

static void fail_a_save(int fields, enum call_kind kind, int number, bool in_background)
{
    static int64_t cells[FIELDS];
    trying("call %d of kind %d, background %d", number, kind, in_background);
    kiln_store *store = open_store(STORE, NULL);
    for (int i = 0; i < fields; i++)
        OK_LOCAL(kiln_bind(store, &(kiln_field){text("f%d", i), &cells[i], KILN_INT64, .ndim = 1,
                                                .shape = {2}, .start = {rank}, .count = {1}}));
    int descriptors = faults_open_descriptors();
    plan.kind = kind;
    plan.calls_left = number;
    faults_judge_by(judge);
    if (in_background)
        OK(kiln_save_async(store, 1, 0));
    EXPECT(in_background ? kiln_wait(store) : kiln_save(store, 1, 0), KILN_ERR_IO, ".bin");
    faults_judge_by(NULL);
    CHECK_INT(faults_open_descriptors(), descriptors);
    OK(kiln_close(store));
    CHECK_STEPS("");
    CHECK_NO_DEBRIS();
}

static void one_failure_in_a_batch_fails_the_save(void)
{
    static const int numbers[] = {0, 255, 256, 295}; /* rank 0 owns half of the files */
    for (size_t i = 0; i < LENGTH(numbers); i++) {
        fail_a_save(FIELDS, CALL_SYNC, numbers[i], i % 2);
        fail_a_save(FIELDS, CALL_CLOSE_WRITTEN, numbers[i], !(i % 2));
    }
}

/* A file that is deleted while open keeps its space, and on NFS its directory too. */
static void a_failed_save_is_removed_once_all_ranks_have_closed_it(void)
{
    fail_a_save(8, CALL_WRITE, 0, false);
    CHECK_INT(plan.has_lagged, rank == 1);
    CHECK(!plan.has_lost_file);
}

TEST_MAIN(CASE(one_failure_in_a_batch_fails_the_save),
          CASE(a_failed_save_is_removed_once_all_ranks_have_closed_it))
