/* Calls at the wrong time or with NULL give an error, and never end the program. */
#include "support/job.h"

#include <stdio.h>

#define REFUSED(call) EXPECT_LOCAL(call, KILN_ERR_INVALID, "")

static void null_arguments(void)
{
    kiln_checkpoint *checkpoint = NULL;
    kiln_catalog *catalog;
    bool due;
    REFUSED(kiln_open(NULL, MPI_COMM_NULL, STORE, NULL));
    REFUSED(kiln_bind(NULL, &job_field));
    REFUSED(kiln_unbind(NULL, "u"));
    REFUSED(kiln_save(NULL, 1, 0));
    REFUSED(kiln_save_async(NULL, 1, 0));
    REFUSED(kiln_wait(NULL));
    REFUSED(kiln_step(NULL, 1, 0));
    REFUSED(kiln_due(NULL, 1, &due));
    REFUSED(kiln_restore(NULL, 1, NULL));
    REFUSED(kiln_next_candidate(NULL, &checkpoint));
    REFUSED(kiln_checkpoint_open(&checkpoint, MPI_COMM_NULL, NULL, 1, NULL));
    REFUSED(kiln_checkpoint_read(NULL, &job_field, 1));
    REFUSED(kiln_catalog_read(&catalog, NULL));
    REFUSED(kiln_writer_read(NULL, STORE));
    REFUSED(kiln_verify(NULL, 1, NULL));
    REFUSED(kiln_prune(STORE, NULL, NULL));
    REFUSED(kiln_mark(NULL, 1, KILN_MARK_PIN));
    REFUSED(kiln_request(NULL, KILN_REQUEST_SAVE, 0, NULL));
    REFUSED(kiln_duration_parse(NULL, NULL));
    CHECK(!kiln_stopping(NULL) && !kiln_restored(NULL, "u"));
    CHECK(!kiln_checkpoint_info(NULL) && !kiln_checkpoint_find_field(NULL, "u"));
    kiln_checkpoint_close(NULL);
    kiln_catalog_free(NULL);
}

static void mistakes_of_one_rank(void)
{
    bool odd = rank == ranks - 1, due;
    job run = job_start(NULL);
    job_save(&run, 1);
    job_save(&run, 2);
    EXPECT(kiln_step(run.store, odd ? 33 : 22, 0), KILN_ERR_INVALID, "22|33");
    EXPECT(kiln_due(run.store, odd ? -1 : 22, &due), KILN_ERR_INVALID, "step");

    kiln_checkpoint *first = open_checkpoint(STORE, 1), *second = open_checkpoint(STORE, 2), *none;
    EXPECT(kiln_restore_from(run.store, odd ? NULL : first, NULL), KILN_ERR_INVALID, "NULL");
    EXPECT(kiln_restore_from(run.store, odd ? second : first, NULL), KILN_ERR_INVALID, "disagree");
    EXPECT(kiln_checkpoint_read(first, odd ? NULL : &run.u->field, 1), KILN_ERR_INVALID, "NULL");
    EXPECT(kiln_checkpoint_open(&none, comm, STORE, odd ? 1 : 2, NULL), KILN_ERR_INVALID, "step");
    kiln_checkpoint_close(first);
    kiln_checkpoint_close(second);

    job_restore(&run, 2, 2);
    if (odd)
        REFUSED(kiln_bind_list(run.store, NULL));
    EXPECT(kiln_save(run.store, 3, 0), KILN_ERR_INVALID, "NULL");
    job_end(&run);
}

static void an_intercommunicator(void)
{
    MPI_Comm half, across;
    kiln_store *store;
    MPI_Comm_split(comm, rank == 0, rank, &half);
    MPI_Intercomm_create(half, 0, comm, rank == 0, 0, &across);
    EXPECT(kiln_open(&store, across, STORE, NULL), KILN_ERR_INVALID, "communicator");
    MPI_Comm_free(&across);
    MPI_Comm_free(&half);
}

int main(int argc, char **argv)
{
    kiln_store *store;
    kiln_checkpoint *checkpoint;
    capture_log();
    null_arguments();
    CHECK(kiln_open(&store, MPI_COMM_WORLD, STORE, NULL) < 0);
    CHECK_WORDS(kiln_last_error(), "MPI_Init");

    MPI_Init(&argc, &argv);
    use_ranks(MPI_COMM_WORLD);
    mistakes_of_one_rank();
    an_intercommunicator();
    job run = job_resume("compress=zstd", 2);
    kiln_field slow = {.name = "slow", .dtype = KILN_FLOAT64, .ndim = 1, .shape = {12 << 20}};
    sample *ballast = sample_split(&slow, 1); /* threads still compress it in MPI_Finalize */
    OK_LOCAL(kiln_bind(run.store, &ballast->field));
    checkpoint = open_checkpoint(STORE, 2);
    OK(kiln_save_async(run.store, 3, 0));
    MPI_Finalize();
    sleep_seconds(0.3);
    CHECK_WARNED("MPI_Finalize|step 3|not published");
    sample_free(ballast);

    CHECK(kiln_wait(run.store) < 0 && kiln_step(run.store, 4, 0) < 0);
    CHECK(kiln_save(run.store, 4, 0) < 0 && kiln_restore(run.store, 2, NULL) < 0);
    CHECK(kiln_checkpoint_read(checkpoint, &run.u->field, 1) < 0);
    kiln_checkpoint_close(checkpoint);
    EXPECT_LOCAL(kiln_close(run.store), KILN_ERR_STATE, "MPI_Finalize");
    puts("survived");
    return 0;
}
