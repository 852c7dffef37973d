/* Opening a store: paths, options, the lock, debris, the log and the communicator. */
#include "support/job.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define UUID "0f8fad5b-d9cb-469f-a165-70867728950e"

#define OPEN_FAILS(path, options, status, words)                                                   \
    do {                                                                                           \
        kiln_store *refused = (kiln_store *)&rank;                                                 \
        EXPECT(kiln_open(&refused, comm, path, options), status, words);                           \
        CHECK(!refused);                                                                           \
    } while (0)

static void bad_options_list_the_choices(void)
{
    static const char *const bad[][2] = {
        {"kep=3", "kep|keep|every|layout"},
        {"driver=hdf5", "hdf5|posix|mpiio"},
        {"layout=flat", "flat|global|sharded"},
        {"compress=gzip", "gzip|zstd|off"},
        {"start=over", "over|fresh|resume"},
        {"async=maybe", "maybe|on|off"},
        {"keep", "keep"},
        {"keep=-1", "keep|-1"},
        {"keep=3x", "keep|3x"},
        {"keep=99999999999999999999", "keep"},
        {"every=10", "every|10"},
        {"every=nans", "every"},
        {"buffer=1K", "buffer|1K|MiB"},
        {"buffer=2G", "buffer|2G|GiB"},
        {"stripe=3M", "stripe"},
        {"files_per_node=0", "files_per_node"},
        {"from=\"open", "from"},
        {"layout=global,compress=zstd", "layout|compress"},
        {"\x1b[31m=1", "keep"},
    };
    for (size_t i = 0; i < LENGTH(bad); i++) {
        trying("%s", bad[i][0]);
        OPEN_FAILS(STORE, bad[i][0], KILN_ERR_INVALID, bad[i][1]);
    }
    CHECK(!exists(STORE));
}

static void options_as_people_type_them(void)
{
    save_steps(" Keep = 2 ,\tLAYOUT=Sharded, buffer=2m,\r\n", 3);
    CHECK_STEPS("2 3");
    CHECK(!exists(path_of(3, "/fields/u.bin")));
}

static void the_environment_overrides_key_by_key(void)
{
    if (rank == 0) /* launchers do not pass the environment to every node */
        setenv("KILN_OPTIONS", "keep=1", 1);
    save_steps("keep=2,layout=sharded", 3);
    CHECK_STEPS("3");
    CHECK(!exists(path_of(3, "/fields/u.bin")));
    setenv("KILN_OPTIONS", "kept=1", 1);
    OPEN_FAILS(STORE, NULL, KILN_ERR_INVALID, "KILN_OPTIONS|kept");
    unsetenv("KILN_OPTIONS");
}

static void ranks_must_open_the_same_store_the_same_way(void)
{
    if (ranks == 1)
        return;
    OPEN_FAILS(STORE, rank ? "keep=2" : "keep=3", KILN_ERR_INVALID, "option");
    OPEN_FAILS(rank ? "one" : "other", NULL, KILN_ERR_INVALID, "one|other");
    OPEN_FAILS(rank ? NULL : STORE, NULL, KILN_ERR_INVALID, "path");
    OPEN_FAILS(rank ? "one" : "other", "kep=1", KILN_ERR_INVALID, "kep");
    OK(kiln_close(open_store(STORE, rank ? NULL : "")));
}

static void unusable_paths(void)
{
    char endless[6000] = {0};
    memset(endless, 'x', sizeof endless - 1);
    write_file("notes.txt", "mine");
    OPEN_FAILS("", NULL, KILN_ERR_INVALID, "path");
    OPEN_FAILS("notes.txt", NULL, KILN_ERR_FOREIGN, "notes.txt");
    kiln_store *store;
    CHECK(kiln_open(&store, comm, endless, NULL) < 0 && !store);
    CHECK(kiln_open(&store, comm, "notes.txt/below", NULL) < 0 && !store);
    OPEN_FAILS("absent", "mode=read", KILN_ERR_NOT_FOUND, "absent");
    CHECK(file_size("notes.txt") == 4 && count_matches("*") == 1);
    OK(kiln_close(NULL));
}

/* Open MPI aborts on a long path, and ROMIO takes a colon for a file system's name. */
static void long_and_odd_paths_work_with_both_drivers(void)
{
    const char *paths[] = {"new/parents/a b/é%s.ckpt/", "nfs:run", "-x"};
    for (size_t i = 0; i < 2 * (LENGTH(paths) + 1); i++) {
        const char *path = i / 2 < LENGTH(paths) ? paths[i / 2] : text("%0200d/%0200d", 1, 2);
        trying("%s, driver %zu", path, i % 2);
        job run = {open_store(path, i % 2 ? "driver=mpiio,start=fresh" : NULL),
                   sample_split(&job_field, 0)};
        kiln_bind(run.store, &run.u->field);
        job_save(&run, (int64_t)i);
        job_restore(&run, (int64_t)i, (int64_t)i);
        job_end(&run);
    }
}

static void the_store_stays_put_when_the_program_changes_directory(void)
{
    make_directory("elsewhere");
    job run = job_start(NULL);
    CHECK(chdir("elsewhere") == 0);
    job_save(&run, 1);
    job_restore(&run, 1, 1);
    job_end(&run);
    CHECK(chdir("..") == 0);
    CHECK_STEPS("1");
}

static void one_writer_at_a_time(void)
{
    job first = job_start(NULL);
    job_save(&first, 1);
    kiln_writer writer;
    OK_LOCAL(kiln_writer_read(&writer, STORE));
    CHECK(writer.state == KILN_WRITER_LIVE && (rank > 0 || writer.pid == getpid()));
    OPEN_FAILS(STORE, "lock_wait=50ms", KILN_ERR_BUSY, text(STORE "|%d", (int)writer.pid));

    job reader = job_resume("mode=read", 1);
    EXPECT(kiln_save(reader.store, 2, 0), KILN_ERR_STATE, "read");
    job_end(&reader);
    OPEN_FAILS(STORE, "lock_wait=0s", KILN_ERR_BUSY, STORE);
    job_save(&first, 2);
    job_end(&first);
    check_latest(2);
}

static void only_a_store_has_a_writer(void)
{
    kiln_writer writer;
    EXPECT_LOCAL(kiln_writer_read(&writer, "absent"), KILN_ERR_NOT_FOUND, "absent");
    make_directory("unused");
    OK_LOCAL(kiln_writer_read(&writer, "unused"));
    CHECK_INT(writer.state, KILN_WRITER_NONE);
    save_steps(NULL, 1);
    EXPECT_LOCAL(kiln_writer_read(&writer, path_of(1, "")), KILN_ERR_FOREIGN, "step-1");
}

static void opening_waits_for_the_lock(void)
{
    if (ranks == 1)
        return;
    kiln_store *store = NULL;
    if (rank == 0)
        OK_LOCAL(kiln_open(&store, MPI_COMM_SELF, STORE, NULL));
    MPI_Barrier(comm);
    if (rank == 0)
        sleep_seconds(0.1);
    if (rank == 1)
        OK_LOCAL(kiln_open(&store, MPI_COMM_SELF, STORE, NULL));
    OK_LOCAL(kiln_close(store));
}

/* As where locks do not reach across nodes. */
static void a_writer_that_was_overtaken_does_not_publish(void)
{
    save_steps(NULL, 2);
    move_path(path_of(2, ""), "aside");
    job run = job_resume(NULL, 1);
    move_path("aside", STORE "/000002-step-2");
    EXPECT(kiln_save(run.store, 3, 0), KILN_ERR_BUSY, "000002-step-2");
    job_end(&run);
    CHECK_STEPS("1 2");
    CHECK_NO_DEBRIS();
}

static void a_save_sweeps_debris_and_nothing_else(void)
{
    save_steps(NULL, 3);
    move_path(path_of(2, ""), STORE "/.staging-" UUID);
    move_path(path_of(3, ""), STORE "/.trash-" UUID);
    make_directory(STORE "/.staging-notes");
    make_directory("precious");
    write_file("precious/metadata.json", "mine");
    write_file(STORE "/README", "mine");
    ON_ROOT () {
        CHECK(symlink("../precious", STORE "/.trash-1f8fad5b-d9cb-469f-a165-70867728950e") == 0);
    }
    job run = job_resume(NULL, 1);
    job_save(&run, 4);
    job_end(&run);
    CHECK(!exists(STORE "/.staging-" UUID) && !exists(STORE "/.trash-" UUID));
    CHECK(exists(STORE "/.staging-notes") && exists(STORE "/README"));
    CHECK(exists("precious/metadata.json"));
}

static void errors_are_logged_once_by_rank_0(void)
{
    OPEN_FAILS(STORE, "kep=3", KILN_ERR_INVALID, "kep");
    CHECK_TEXT(logged(KILN_ERROR), rank == 0 ? text("%s\n", kiln_last_error()) : "");

    int terminal = dup(STDERR_FILENO);
    int file = open("stderr", O_WRONLY | O_CREAT | O_APPEND, 0666);
    CHECK(terminal >= 0 && file >= 0 && dup2(file, STDERR_FILENO) >= 0);
    kiln_set_log(NULL, NULL);
    kiln_store *store;
    kiln_status status = kiln_open(&store, comm, STORE, "kep=3");
    CHECK(dup2(terminal, STDERR_FILENO) >= 0 && close(file) == 0 && close(terminal) == 0);
    MPI_Barrier(comm);
    char *printed = read_file("stderr", NULL);
    CHECK(status < 0 && strstr(printed, kiln_last_error()));
    CHECK(strchr(printed, '\n') == printed + strlen(printed) - 1);
    free(printed);
}

static void the_programs_own_messages_are_left_alone(void)
{
    int received = 0, arrived;
    MPI_Request pending;
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &pending);
    save_steps(NULL, 1);
    check_latest(1);
    MPI_Test(&pending, &arrived, MPI_STATUS_IGNORE);
    CHECK(!arrived);
    MPI_Send(&(int){7}, 1, MPI_INT, rank, 0, comm);
    MPI_Wait(&pending, MPI_STATUS_IGNORE);
    CHECK_INT(received, 7);
}

static void closing_gives_back_descriptors_and_threads(void)
{
    save_steps("keep=1", 2); /* MPI opens some things at first use */
    size_t descriptors = count_matches("/proc/self/fd/*");
    size_t threads = count_matches("/proc/self/task/*");
    static const char *const options[] = {"keep=1", "keep=1,compress=zstd,async=on"};
    for (size_t i = 0; i < LENGTH(options); i++) {
        job run = job_resume(text("every=1steps,%s", options[i]), 2 + (int64_t)i);
        OK(job_step(&run, 3 + (int64_t)i));
        job_end(&run);
    }
    CHECK_INT(count_matches("/proc/self/fd/*"), descriptors);
    for (int polls = 0; count_matches("/proc/self/task/*") != threads; polls++) {
        CHECK(polls < 1000); /* a joined thread stays listed for a moment */
        sleep_seconds(0.01);
    }
}

TEST_MAIN(CASE(bad_options_list_the_choices), CASE(options_as_people_type_them),
          CASE(the_environment_overrides_key_by_key),
          CASE(ranks_must_open_the_same_store_the_same_way), CASE(unusable_paths),
          CASE(long_and_odd_paths_work_with_both_drivers),
          CASE(the_store_stays_put_when_the_program_changes_directory), CASE(one_writer_at_a_time),
          CASE(only_a_store_has_a_writer), CASE(opening_waits_for_the_lock),
          CASE(a_writer_that_was_overtaken_does_not_publish),
          CASE(a_save_sweeps_debris_and_nothing_else), CASE(errors_are_logged_once_by_rank_0),
          CASE(the_programs_own_messages_are_left_alone),
          CASE(closing_gives_back_descriptors_and_threads))
