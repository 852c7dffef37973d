/* Readers, operators and other threads at work beside a job. */
#include "support/job.h"

#include <pthread.h>
#include <string.h>

enum { LAST_STEP = 120 };

/* Rank 0 saves and keeps only the newest, while each other rank repeats `look` by itself. */
static void beside_a_job(void (*look)(void))
{
    save_steps(NULL, 1);
    bool is_the_job = rank == 0;
    use_ranks(MPI_COMM_SELF);
    if (is_the_job) {
        job run = job_resume("keep=1", 1);
        for (int64_t step = 2; step <= LAST_STEP; step++)
            job_save(&run, step);
        job_end(&run);
        CHECK_TEXT(logged(KILN_WARNING), "");
        write_file("finished", "");
    } else {
        do
            look();
        while (!exists("finished"));
    }
    use_ranks(MPI_COMM_WORLD);
    CHECK_STEPS(text("%d", LAST_STEP));
    CHECK_NO_DEBRIS();
}

static void restore_the_latest(void)
{
    kiln_info at = {0};
    job run = job_start("mode=read");
    OK(kiln_restore(run.store, KILN_LATEST, &at));
    CHECK_SAMPLE(run.u, (uint64_t)at.step);
    job_end(&run);
    CHECK_TEXT(logged(KILN_WARNING), "");
}

static void list_and_verify(void)
{
    kiln_catalog *catalog;
    OK_LOCAL(kiln_catalog_read(&catalog, STORE));
    CHECK(catalog->count > 0);
    for (size_t i = 0; i < catalog->count; i++)
        EXPECT_LOCAL(catalog->entries[i].status, KILN_OK, "");
    CHECK(catalog->writer.state != KILN_WRITER_DIED);
    kiln_catalog_free(catalog);
    kiln_status status = kiln_verify(STORE, KILN_LATEST, NULL);
    if (status != KILN_ERR_NOT_FOUND)
        OK_LOCAL(status);
}

static void prune_to_one(void)
{
    OK_LOCAL(kiln_prune(STORE, &(kiln_policy){.keep = 1}, NULL));
}

static void a_reader_always_finds_a_whole_checkpoint(void)
{
    beside_a_job(restore_the_latest);
}

static void a_deletion_never_looks_like_damage(void)
{
    beside_a_job(list_and_verify);
}

static void pruning_never_disturbs_the_job(void)
{
    beside_a_job(prune_to_one);
}

static void *use_own_store(void *path)
{
    int64_t cells[500];
    kiln_store *store;
    OK_LOCAL(kiln_open(&store, MPI_COMM_NULL, path, "keep=2,every=1steps,compress=zstd"));
    kiln_bind(store, &(kiln_field){path, cells, KILN_INT64, 0, 1, {500}, .count = {500}});
    for (int64_t step = 1; step <= 10; step++) {
        for (int i = 0; i < 500; i++)
            cells[i] = step * i;
        OK_LOCAL(kiln_step(store, step, 0));
        EXPECT_LOCAL(kiln_unbind(store, "unknown"), KILN_ERR_NOT_FOUND, "unknown");
        memset(cells, 0, sizeof cells);
        OK_LOCAL(kiln_restore(store, step, NULL));
        CHECK_INT(cells[499], step * 499);
    }
    OK_LOCAL(kiln_close(store));
    return NULL;
}

static void threads_have_their_own_handles_and_errors(void)
{
    static char paths[][2] = {"a", "b", "c"};
    pthread_t threads[LENGTH(paths)];
    ON_ROOT () {
        CHECK(kiln_duration_parse("soon", &(double){0}) < 0);
        for (size_t i = 0; i < LENGTH(paths); i++)
            CHECK(pthread_create(&threads[i], NULL, use_own_store, paths[i]) == 0);
        for (size_t i = 0; i < LENGTH(paths); i++)
            CHECK(pthread_join(threads[i], NULL) == 0);
        CHECK_WORDS(kiln_last_error(), "soon");
    }
}

static void two_stores_save_in_the_background_at_once(void)
{
    job restart = job_start("layout=sharded");
    job history = {open_store("history", "compress=zstd"), restart.u};
    kiln_bind(history.store, &history.u->field);
    for (int64_t step = 1; step <= 4; step++) {
        sample_fill(restart.u, (uint64_t)step);
        OK(kiln_save_async((step % 2 ? restart : history).store, step, (double)step / 4));
    }
    job_restore(&history, KILN_LATEST, 4);
    job_restore(&restart, KILN_LATEST, 3);
    OK(kiln_close(history.store));
    job_end(&restart);
}

TEST_MAIN(CASE(a_reader_always_finds_a_whole_checkpoint), CASE(a_deletion_never_looks_like_damage),
          CASE(pruning_never_disturbs_the_job), CASE(threads_have_their_own_handles_and_errors),
          CASE(two_stores_save_in_the_background_at_once))
