/* Every reason for kiln_step to save or stop. Nothing here asserts that something is fast. */
#include "support/job.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void check_writer(kiln_writer_state state)
{
    kiln_writer writer;
    OK_LOCAL(kiln_writer_read(&writer, STORE));
    CHECK_INT(writer.state, state);
    MPI_Barrier(comm);
}

/* Steps slowly from `step` until a save is due, and returns that step. */
static int64_t step_until_due(job *run, int64_t step)
{
    for (bool due = false;; step++) {
        OK(kiln_due(run->store, step, &due));
        if (due)
            return step;
        CHECK(step < 10000);
        sleep_seconds(0.005);
    }
}

static void nothing_is_due_by_default(void)
{
    job run = job_start(NULL);
    for (int64_t step = 0; step < 300; step++)
        OK(kiln_step(run.store, step, 0));
    CHECK(!kiln_stopping(run.store));
    job_end(&run);
    CHECK_STEPS("");
    check_writer(KILN_WRITER_CLOSED);
}

static void every_so_many_steps_across_a_restart(void)
{
    job run = job_start("every=4steps");
    for (int64_t step = 1; step <= 10; step++)
        OK(job_step(&run, step));
    job_end(&run);
    run = job_resume("every=4steps", 8);
    for (int64_t step = 8; step <= 12; step++)
        OK(job_step(&run, step));
    job_end(&run);
    CHECK_STEPS("4 8 12");
}

static void due_decides_without_saving(void)
{
    job run = job_start("every=2steps");
    for (int64_t step = 1; step <= 4; step++) {
        bool due;
        OK(kiln_due(run.store, step, &due));
        CHECK_INT(due, step % 2 == 0);
        CHECK_STEPS(step <= 2 ? "" : "2");
        if (step == 2)
            job_save(&run, step);
        else
            OK(job_step(&run, step));
    }
    job_end(&run);
    CHECK_STEPS("2 4");
}

static void every_so_long(void)
{
    job run = job_start("every=1h");
    OK(job_step(&run, 1));
    job_end(&run);
    CHECK_STEPS("");

    double before = MPI_Wtime();
    run = job_start("every=100ms");
    int64_t step = 0;
    for (int saves = 1; saves <= 2; saves++) {
        step = step_until_due(&run, step + 1);
        CHECK(rank > 0 || MPI_Wtime() - before >= 0.09);
        before = MPI_Wtime();
        OK(job_step(&run, step));
        CHECK_INT(count_matches(STORE "/*-step-*"), saves);
    }
    job_end(&run);
    check_latest(step);
}

static void mtbf_measures_a_save_and_then_paces_itself(void)
{
    job run = job_start("mtbf=10000d");
    for (int64_t step = 1; step <= 20; step++)
        OK(job_step(&run, step));
    job_end(&run);
    CHECK_STEPS("1");
    run = job_resume("mtbf=100ms", 1);
    OK(job_step(&run, 2));
    int64_t step = step_until_due(&run, 3);
    OK(job_step(&run, step));
    job_end(&run);
    CHECK_STEPS(text("1 2 %" PRId64, step));
}

static void a_signal_to_any_ranks_saves_and_stops(void)
{
    for (int round = 0; round < 4; round++) {
        trying("round %d", round);
        job run = job_start(round == 3 ? "async=on" : NULL);
        OK(job_step(&run, 1));
        if (round == 2 || rank == (round ? ranks - 1 : 0))
            raise(round % 2 ? SIGTERM : SIGUSR1);
        EXPECT(job_step(&run, 2), KILN_STOP, "");
        CHECK(kiln_stopping(run.store));
        CHECK_STEPS("2");
        job_end(&run);
        check_writer(KILN_WRITER_STOPPED);

        run = job_resume(NULL, 2);
        OK(job_step(&run, 3)); /* the signal was for the last job */
        job_end(&run);
        remove_tree(STORE);
    }
}

static kiln_status signal_and_supply(void *context, const int64_t *start, const int64_t *count,
                                     void *cells)
{
    (void)context, (void)start;
    raise(SIGUSR1);
    memset(cells, 0, (size_t)count[0]);
    return KILN_OK;
}

static void a_signal_during_a_save_spoils_nothing_and_is_not_lost(void)
{
    job run = job_start("every=2steps");
    kiln_bind(run.store,
              &(kiln_field){"trap", NULL, KILN_INT8, .ndim = 1, .shape = {8},
                            .count = {rank == ranks - 1 ? 8 : 0}, .source = signal_and_supply});
    int64_t step = 2;
    kiln_status status = job_step(&run, step);
    if (status == KILN_OK)
        status = job_step(&run, ++step);
    EXPECT(status, KILN_STOP, "");
    kiln_unbind(run.store, "trap");
    job_restore(&run, 2, 2);
    job_end(&run);
    check_latest(step);
}

static void a_stop_that_due_decided_comes_from_the_save(void)
{
    bool due;
    job run = job_start(NULL);
    OK(kiln_due(run.store, 1, &due));
    if (rank == ranks - 1)
        raise(SIGTERM);
    OK(kiln_due(run.store, 2, &due));
    CHECK(due && kiln_stopping(run.store));
    EXPECT(kiln_save(run.store, 2, 0), KILN_STOP, "");
    job_end(&run);
    CHECK_STEPS("2");
}

static void a_failed_last_save_still_says_to_stop(void)
{
    job run = job_start(NULL);
    OK(job_step(&run, 1));
    raise(SIGUSR1);
    EXPECT(kiln_step(run.store, 2, NAN), KILN_ERR_INVALID, "time");
    CHECK(kiln_stopping(run.store));
    EXPECT(job_step(&run, 3), KILN_STOP, "");
    job_end(&run);
    CHECK_STEPS("3");
}

static void a_job_that_stops_without_its_save_has_not_finished(void)
{
    job run = job_start(NULL);
    OK(job_step(&run, 1));
    raise(SIGUSR1);
    EXPECT(kiln_step(run.store, 2, NAN), KILN_ERR_INVALID, "time");
    job_end(&run);
    check_writer(KILN_WRITER_DIED);
}

static void a_job_that_saves_again_after_a_stop_has_still_stopped(void)
{
    job run = job_start(NULL);
    OK(job_step(&run, 1));
    raise(SIGUSR1);
    EXPECT(job_step(&run, 2), KILN_STOP, "");
    job_save(&run, 2);
    job_end(&run);
    check_writer(KILN_WRITER_STOPPED);
}

static volatile sig_atomic_t handled;

static void plain_handler(int number)
{
    handled += number == SIGUSR1;
}

static void handler_with_info(int number, siginfo_t *info, void *context)
{
    handled += number == SIGTERM && info->si_signo == SIGTERM && context;
}

static void handlers_chain_from_the_first_step_until_the_last_close(void)
{
    struct sigaction now, before[2];
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = plain_handler}, &before[0]);
    sigaction(SIGTERM,
              &(struct sigaction){.sa_sigaction = handler_with_info, .sa_flags = SA_SIGINFO},
              &before[1]);
    job run = job_start(NULL);
    kiln_store *history = open_store("history", NULL);
    job_save(&run, 1);
    sigaction(SIGUSR1, NULL, &now);
    CHECK(now.sa_handler == plain_handler);

    OK(kiln_step(history, 2, 0));
    OK(job_step(&run, 2));
    OK(kiln_close(history));
    raise(SIGUSR1);
    raise(SIGTERM);
    CHECK_INT(handled, 2);
    EXPECT(job_step(&run, 3), KILN_STOP, "");
    job_end(&run);

    sigaction(SIGUSR1, &before[0], &now);
    CHECK(now.sa_handler == plain_handler);
    sigaction(SIGTERM, &before[1], &now);
    CHECK(now.sa_sigaction == handler_with_info);
}

static void check_first_step(const char *options, kiln_status status)
{
    trying("%s", options);
    job run = job_start(options);
    EXPECT(job_step(&run, 1), status, "");
    job_end(&run);
    CHECK_STEPS(status == KILN_STOP ? "1" : "");
    remove_tree(STORE);
}

static void deadlines_from_options_and_slurm(void)
{
    int64_t now = time(NULL);
    MPI_Bcast(&now, 1, MPI_INT64_T, 0, comm);
    check_first_step("deadline=1h", KILN_OK);
    check_first_step("deadline=20s", KILN_STOP);
    CHECK_WARNED("20 s|margin of 30 s");
    check_first_step("deadline=1h,margin=2h", KILN_STOP);
    check_first_step(text("deadline=@%" PRId64, now + 3600), KILN_OK);
    check_first_step(text("deadline=@%" PRId64, now - 5), KILN_STOP);
    setenv("SLURM_JOB_END_TIME", text("%" PRId64, now + 10), 1);
    check_first_step("", KILN_STOP);
    check_first_step("deadline=off", KILN_OK);
    check_first_step("deadline=1h", KILN_OK);
    setenv("SLURM_JOB_END_TIME", text("%" PRId64, now + 3600), 1);
    check_first_step("", KILN_OK);
    unsetenv("SLURM_JOB_END_TIME");
}

static void a_deadline_leaves_room_for_two_long_steps(void)
{
    job run = job_start("deadline=3600.8s,margin=1h");
    kiln_status status = job_step(&run, 1);
    sleep_seconds(0.3); /* only 0.3 s of the 0.8 s have passed, but two more steps do not fit */
    EXPECT(status == KILN_OK ? job_step(&run, 2) : status, KILN_STOP, "");
    job_end(&run);
}

static void request(kiln_request_kind kind, double wait_seconds, kiln_status status)
{
    ON_ROOT () {
        EXPECT_LOCAL(kiln_request(STORE, kind, wait_seconds, NULL), status, "");
    }
}

static void an_operator_asks_for_a_save_and_then_a_stop(void)
{
    job run = job_start(NULL);
    request(KILN_REQUEST_SAVE, 0, KILN_OK);
    int64_t saved = step_until_due(&run, 1);
    OK(job_step(&run, saved));
    OK(job_step(&run, saved + 1));
    request(KILN_REQUEST_STOP, 0.02, KILN_ERR_BUSY);
    request(KILN_REQUEST_SAVE, 0, KILN_OK); /* must not cancel the stop */
    int64_t stopped = step_until_due(&run, saved + 2);
    EXPECT(job_step(&run, stopped), KILN_STOP, "");
    job_end(&run);
    CHECK_STEPS(text("%" PRId64 " %" PRId64, saved, stopped));
}

static void a_stale_request_never_stops_the_next_job(void)
{
    job run = job_start(NULL);
    request(KILN_REQUEST_STOP, 0, KILN_OK);
    job_end(&run);
    request(KILN_REQUEST_STOP, 0, KILN_ERR_NOT_FOUND);
    run = job_start(NULL);
    OK(job_step(&run, 1));
    request(KILN_REQUEST_SAVE, 0, KILN_OK); /* once this is seen, the stale one would have been */
    OK(job_step(&run, step_until_due(&run, 2)));
    CHECK(!kiln_stopping(run.store));
    job_end(&run);
}

static void *request_and_wait(void *info)
{
    OK_LOCAL(kiln_request(STORE, KILN_REQUEST_SAVE, INFINITY, info));
    return NULL;
}

static void a_waiting_operator_learns_the_checkpoint(void)
{
    pthread_t waiter = {0};
    kiln_info info = {0};
    job run = job_start(NULL);
    job_save(&run, 0);
    if (rank == 0)
        CHECK(pthread_create(&waiter, NULL, request_and_wait, &info) == 0);
    int64_t step = step_until_due(&run, 1);
    OK(job_step(&run, step));
    if (rank == 0)
        CHECK(pthread_join(waiter, NULL) == 0 && info.step == step && info.sequence == 2);
    job_end(&run);
}

static void *request_in_vain(void *unused)
{
    EXPECT_LOCAL(kiln_request(STORE, KILN_REQUEST_SAVE, 20, NULL), KILN_ERR_STATE, "published no");
    return unused;
}

static void a_waiting_operator_learns_that_the_save_failed(void)
{
    pthread_t waiter = {0};
    job run = job_start(NULL);
    job_save(&run, 0);
    if (rank == 0)
        CHECK(pthread_create(&waiter, NULL, request_in_vain, NULL) == 0);
    EXPECT(kiln_step(run.store, step_until_due(&run, 1), NAN), KILN_ERR_INVALID, "time");
    ON_ROOT () {
        CHECK(pthread_join(waiter, NULL) == 0);
    }
    job_end(&run);
}

TEST_MAIN(CASE(nothing_is_due_by_default), CASE(every_so_many_steps_across_a_restart),
          CASE(due_decides_without_saving), CASE(every_so_long),
          CASE(mtbf_measures_a_save_and_then_paces_itself),
          CASE(a_signal_to_any_ranks_saves_and_stops),
          CASE(a_signal_during_a_save_spoils_nothing_and_is_not_lost),
          CASE(a_stop_that_due_decided_comes_from_the_save),
          CASE(a_failed_last_save_still_says_to_stop),
          CASE(a_job_that_stops_without_its_save_has_not_finished),
          CASE(a_job_that_saves_again_after_a_stop_has_still_stopped),
          CASE(handlers_chain_from_the_first_step_until_the_last_close),
          CASE(deadlines_from_options_and_slurm), CASE(a_deadline_leaves_room_for_two_long_steps),
          CASE(an_operator_asks_for_a_save_and_then_a_stop),
          CASE(a_stale_request_never_stops_the_next_job),
          CASE(a_waiting_operator_learns_the_checkpoint),
          CASE(a_waiting_operator_learns_that_the_save_failed))
