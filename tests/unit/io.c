/* Files, the lock and the workers. */
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "io/fs.h"
#include "io/lock.h"
#include "io/workers.h"
#include "unit.h"

static char directory[] = "unit-XXXXXX";

static void enter_scratch(void)
{
    ck_assert(mkdtemp(directory) && chdir(directory) == 0);
}

static void leave_scratch(void)
{
    ck_assert(chdir("..") == 0 && rmdir(directory) == 0);
}

START_TEST(a_rename_never_replaces_a_checkpoint)
{
    bool there;
    ck_assert_int_eq(fs_make_directories("old/fields"), KILN_OK);
    ck_assert_int_eq(fs_make_directory("new"), KILN_OK);
    ck_assert_int_lt(fs_rename("new", "old"), 0);
    ck_assert(fs_exists("old/fields", &there) == KILN_OK && there);
    ck_assert(fs_remove("old/fields") == KILN_OK && fs_remove("old") == KILN_OK);
    ck_assert(fs_remove("new") == KILN_OK && fs_remove("new") == KILN_OK);
}

START_TEST(reading_stops_at_the_end_the_limit_or_a_pipe)
{
    char *data = NULL, bytes[8];
    size_t size;
    int fd;
    ck_assert_int_eq(fs_append_file("file", "12345", 5), KILN_OK);
    ASSERT_FAILS(fs_read_file("file", 4, &data, &size), KILN_ERR_DAMAGED, "file");
    ck_assert_int_eq(fs_read_file("file", 5, &data, &size), KILN_OK);
    ck_assert_str_eq(data, "12345");
    free(data);
    ck_assert_int_eq(fs_open(&fd, "file", O_RDONLY, 0), KILN_OK);
    ck_assert(fcntl(fd, F_GETFD) & FD_CLOEXEC);
    ck_assert_int_eq(fs_read_at(fd, "file", bytes, 3, 8, 2), KILN_OK);
    ASSERT_FAILS(fs_read_at(fd, "file", bytes, 4, 8, 2), KILN_ERR_DAMAGED, "file");
    fs_close(fd);
    ck_assert(unlink("file") == 0 && mkfifo("file", 0600) == 0);
    ck_assert_int_lt(fs_read_file("file", 5, &data, &size), 0);
    ck_assert_int_eq(unlink("file"), 0);
}

START_TEST(a_refused_direct_write_goes_through_the_page_cache)
{
    char bytes[4] = "";
    int fd;
    ck_assert_int_eq(fs_open(&fd, "file", O_RDWR | O_CREAT | O_DIRECT, 0), KILN_OK);
    ck_assert_int_eq(fs_write_at(fd, "file", "odd", 3, 1), KILN_OK);
    ck_assert_int_eq(fs_read_at(fd, "file", bytes, 3, 3, 1), KILN_OK);
    ck_assert_str_eq(bytes, "odd");
    ck_assert(fs_sync_and_close(fd, "file", KILN_OK) == KILN_OK && unlink("file") == 0);
}

START_TEST(the_lock_dies_with_its_process_but_not_with_a_look_at_it)
{
    int ready[2];
    struct lock lock;
    char record[3];
    enum lock_state state;
    ck_assert_int_eq(pipe(ready), 0);
    pid_t holder = fork();
    ck_assert_int_ge(holder, 0);
    if (holder == 0) {
        if (lock_take(&lock, "lock", 0) == KILN_OK &&
            lock_write(lock.fd, "lock", "me", 3) == KILN_OK &&
            lock_inspect("lock", &state, record, 3) == KILN_OK && write(ready[1], "", 1) == 1)
            pause();
        _exit(1);
    }
    ck_assert(close(ready[1]) == 0 && read(ready[0], record, 1) == 1);
    ck_assert(lock_inspect("lock", &state, record, 3) == KILN_OK && state == LOCK_HELD);
    ck_assert_str_eq(record, "me");
    ck_assert(lock_take(&lock, "lock", 0) == KILN_ERR_BUSY && lock.fd == -1);
    ck_assert(kill(holder, SIGKILL) == 0 && waitpid(holder, NULL, 0) == holder);
    ck_assert(lock_inspect("lock", &state, record, 3) == KILN_OK && state == LOCK_FREE);
    ck_assert_int_eq(lock_take(&lock, "lock", 0), KILN_OK);
    lock_release(&lock);
    ck_assert_int_eq(unlink("lock"), 0);
}

enum { JOBS = 500 };

struct tally {
    atomic_int runs[JOBS], busy[MAX_WORKERS], clashes, open_to_signals;
    size_t failing;
};

static kiln_status count_job(void *context, size_t job, int worker)
{
    struct tally *tally = context;
    sigset_t blocked;
    tally->clashes += tally->busy[worker]++;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    tally->open_to_signals += !sigismember(&blocked, SIGUSR1) || !sigismember(&blocked, SIGTERM);
    tally->runs[job]++;
    tally->busy[worker]--;
    return job == tally->failing ? FAIL(KILN_ERR_NO_SPACE, "job %zu", job) : KILN_OK;
}

static kiln_status run_jobs(struct tally *tally, int threads)
{
    struct workers *workers;
    REQUIRE(workers_create(&workers, JOBS, threads, count_job, tally) == KILN_OK);
    for (size_t released = 50; released <= JOBS; released += 50) {
        REQUIRE(tally->runs[released - 50] == 0);
        workers_release(workers, released);
        for (size_t done; (done = workers_finished(workers)) < released;)
            workers_wait(workers, done, false);
    }
    return workers_finish(workers);
}

/* The loop's number is that of the threads. */
START_TEST(workers_run_each_released_job_once_with_signals_blocked)
{
    struct tally tally = {.failing = JOBS};
    ck_assert_int_eq(run_jobs(&tally, _i), KILN_OK);
    for (int job = 0; job < JOBS; job++)
        REQUIRE(tally.runs[job] == 1);
    ck_assert(tally.clashes == 0 && tally.open_to_signals == (_i ? 0 : JOBS));
}

START_TEST(a_failed_job_skips_the_rest_and_brings_its_message)
{
    struct tally tally = {.failing = 77};
    ASSERT_FAILS(run_jobs(&tally, _i), KILN_ERR_NO_SPACE, "job 77");
    ck_assert_int_eq(tally.runs[100], 0);
}

void add_io_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, enter_scratch, leave_scratch);
    tcase_add_test(tests, a_rename_never_replaces_a_checkpoint);
    tcase_add_test(tests, reading_stops_at_the_end_the_limit_or_a_pipe);
    tcase_add_test(tests, a_refused_direct_write_goes_through_the_page_cache);
    tcase_add_test(tests, the_lock_dies_with_its_process_but_not_with_a_look_at_it);
    tcase_add_loop_test(tests, workers_run_each_released_job_once_with_signals_blocked, 0, 5);
    tcase_add_loop_test(tests, a_failed_job_skips_the_rest_and_brings_its_message, 0, 5);
}
