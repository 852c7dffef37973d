/* Which checkpoint is the latest, and which run a save belongs to. */
#include "support/job.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static kiln_info info_of(int64_t step)
{
    kiln_checkpoint *checkpoint = open_checkpoint(STORE, step);
    kiln_info info = *kiln_checkpoint_info(checkpoint);
    kiln_checkpoint_close(checkpoint);
    return info;
}

static void check_descent(const kiln_info *parent, int64_t step, bool same_run)
{
    kiln_info child = info_of(step);
    CHECK_TEXT(child.parent, parent->uuid);
    CHECK(strcmp(child.uuid, parent->uuid) != 0);
    CHECK_INT(strcmp(child.run, parent->run) == 0, same_run);
}

static void the_latest_is_the_last_published(void)
{
    job run = job_start(NULL);
    job_save(&run, 900);
    job_save(&run, 5);
    job_end(&run);
    struct timespec long_ago[2] = {{.tv_sec = 1}, {.tv_sec = 1}};
    CHECK(utimensat(AT_FDCWD, path_of(5, ""), long_ago, 0) == 0);
    CHECK(utimensat(AT_FDCWD, path_of(5, "/metadata.json"), long_ago, 0) == 0);
    check_latest(5);
}

static void saving_a_step_twice_keeps_both_and_restores_the_newer(void)
{
    job run = job_start(NULL);
    OK(kiln_save(run.store, 7, 0));
    job_save(&run, 7);
    CHECK_INT(job_restore(&run, 7, 7).sequence, 2);
    job_end(&run);
    CHECK(exists(STORE "/000001-step-7") && exists(STORE "/000002-step-7"));
}

static void restoring_the_latest_continues_its_run_and_any_other_branches(void)
{
    save_steps(NULL, 2);
    job run = job_start(NULL);
    kiln_info second = job_restore(&run, 2, 2);
    job_save(&run, 3);
    check_descent(&second, 3, true);
    kiln_info first = job_restore(&run, 1, 1);
    check_descent(&first, 2, true);
    job_save(&run, 4);
    check_descent(&first, 4, false);
    job_save(&run, 5);
    kiln_info branch = info_of(4);
    check_descent(&branch, 5, true);
    job_end(&run);
}

static void falling_back_starts_a_new_run(void)
{
    save_steps(NULL, 2);
    spoil_data(2);
    job run = job_start(NULL);
    kiln_info first = job_restore(&run, KILN_LATEST, 1);
    job_save(&run, 3);
    check_descent(&first, 3, false);
    job_end(&run);
}

static void a_used_store_needs_a_restore_or_a_fresh_start(void)
{
    save_steps(NULL, 2);
    job run = job_start("every=1steps");
    EXPECT(kiln_save(run.store, 3, 0), KILN_ERR_STATE, "start=fresh");
    EXPECT(kiln_save_async(run.store, 3, 0), KILN_ERR_STATE, "start=fresh");
    EXPECT(kiln_step(run.store, 3, 0), KILN_ERR_STATE, "start=fresh");
    job_end(&run);

    run = job_start("start=fresh,keep=1");
    sample_wipe(run.u);
    EXPECT(kiln_restore(run.store, KILN_LATEST, NULL), KILN_EMPTY, "");
    CHECK(sample_is_blank(run.u));
    CHECK_WARNED("fresh");
    job_save(&run, 10);
    CHECK(strcmp(info_of(10).run, info_of(2).run) != 0 && !*info_of(10).parent);
    job_save(&run, 11);
    job_end(&run);
    CHECK_STEPS("1 2 11");
    check_latest(11);
}

static void the_environment_makes_a_fresh_job_resume_and_leaves_it_free_to_save(void)
{
    save_steps(NULL, 2);
    setenv("KILN_OPTIONS", "start=resume", 1);
    job run = job_resume("start=fresh", 2);
    job_end(&run);
    run = job_start("start=fresh"); /* as a store for history output is opened */
    job_save(&run, 3);
    job_end(&run);
    unsetenv("KILN_OPTIONS");
}

static void check_fresh_start(const char *id, const char *restarts, int64_t step_to_save)
{
    setenv("SLURM_JOB_ID", id, 1);
    setenv("SLURM_RESTART_COUNT", restarts, 1);
    job run = job_start("start=fresh");
    EXPECT(kiln_restore(run.store, KILN_LATEST, NULL), KILN_EMPTY, "");
    job_save(&run, step_to_save);
    job_end(&run);
}

static void a_requeued_job_resumes_its_own_work_despite_a_fresh_start(void)
{
    check_fresh_start("6", "0", 1);
    check_fresh_start("6", "0", 2); /* a second program of one job */
    check_fresh_start("7", "1", 3); /* requeued before it had saved */
    job run = job_resume("start=fresh,from=absent", 3);
    CHECK_WARNED("restarted");
    job_save(&run, 4);
    job_end(&run);
    remove_tree(path_of(4, "/metadata.json"));
    run = job_resume("start=fresh", 3);
    job_end(&run);
    unsetenv("SLURM_JOB_ID");
    unsetenv("SLURM_RESTART_COUNT");
}

static void a_requeued_job_does_not_fall_back_to_what_it_was_told_to_leave(void)
{
    check_fresh_start("6", "0", 1);
    check_fresh_start("7", "0", 2);
    check_fresh_start("7", "0", 3);
    setenv("SLURM_RESTART_COUNT", "1", 1);
    spoil_data(3);
    job run = job_resume("start=fresh", 2);
    job_end(&run);
    mark_step(2, KILN_MARK_REJECT);
    run = job_start("start=fresh");
    EXPECT(kiln_restore(run.store, KILN_LATEST, NULL), KILN_ERR_STATE, "start=fresh|step-1");
    job_restore(&run, 1, 1);
    job_end(&run);
    unsetenv("SLURM_JOB_ID");
    unsetenv("SLURM_RESTART_COUNT");
}

static void a_fresh_job_rolls_back_to_its_seed_or_its_own_work_only(void)
{
    save_steps(NULL, 1);
    move_path(STORE, "seed");
    save_steps(NULL, 3);
    job run = job_start("start=fresh,from=seed,keep=1");
    job_restore(&run, KILN_LATEST, 1);
    job_restore(&run, KILN_LATEST, 1);
    job_save(&run, 7);
    job_restore(&run, KILN_LATEST, 7);
    CHECK_STEPS("1 2 3 7");
    spoil_data(7);
    EXPECT(kiln_restore(run.store, KILN_LATEST, NULL), KILN_ERR_STATE, "start=fresh|step-3");
    job_end(&run);
}

static void from_seeds_an_empty_store_only(void)
{
    save_steps(NULL, 2);
    move_path(STORE, "spin, up");
    job run = job_start("from=\"spin, up\",keep=1");
    kiln_info seed = job_restore(&run, KILN_LATEST, 2);
    job_save(&run, 3);
    check_descent(&seed, 3, false);
    job_save(&run, 4);
    job_end(&run);
    CHECK_INT(count_matches("spin, up/*-step-*"), 2);

    run = job_resume("from=\"spin, up\"", 4);
    job_end(&run);
    spoil_data(4);
    run = job_start("from=\"spin, up\"");
    EXPECT(kiln_restore(run.store, KILN_LATEST, NULL), KILN_ERR_DAMAGED, "");
    job_end(&run);
}

static void a_checkpoint_opens_under_any_name(void)
{
    save_steps("compress=zstd", 2);
    move_path(path_of(1, ""), "Golden");
    remove_tree(STORE);
    job run = job_resume("from=Golden", 1);
    kiln_checkpoint *checkpoint = open_checkpoint("Golden/", KILN_LATEST);
    CHECK_TEXT(kiln_checkpoint_info(checkpoint)->name, "000001-step-1");
    sample_wipe(run.u);
    OK(kiln_restore_from(run.store, checkpoint, NULL));
    CHECK_SAMPLE(run.u, 1);
    kiln_checkpoint_close(checkpoint);
    EXPECT(kiln_checkpoint_open(&checkpoint, comm, "Golden", 2, NULL), KILN_ERR_NOT_FOUND, "2");
    job_end(&run);
}

static void a_seed_that_is_missing_or_empty_is_not_a_fresh_start(void)
{
    make_directory("empty");
    for (int i = 0; i < 2; i++) {
        const char *seed = i ? "empty" : "absent";
        job run = job_start(text("from=%s", seed));
        EXPECT(kiln_restore(run.store, KILN_LATEST, NULL), KILN_ERR_NOT_FOUND, seed);
        job_end(&run);
    }
}

static void rejected_checkpoints_are_passed_over(void)
{
    save_steps(NULL, 2);
    mark_step(KILN_LATEST, KILN_MARK_REJECT);
    job run = job_resume(NULL, 1);
    CHECK_WARNED("step-2|reject");
    job_restore(&run, 2, 2);
    mark_step(1, KILN_MARK_REJECT);
    CHECK(kiln_restore(run.store, KILN_LATEST, NULL) < 0);
    mark_step(2, KILN_MARK_CLEAR);
    job_restore(&run, KILN_LATEST, 2);
    job_end(&run);
    EXPECT_LOCAL(kiln_mark(STORE, 9, KILN_MARK_PIN), KILN_ERR_NOT_FOUND, "9");
    EXPECT_LOCAL(kiln_mark(STORE, 1, 9), KILN_ERR_INVALID, "mark");
}

static void restart(const char *options, int64_t step)
{
    job run = job_resume(options, step);
    job_end(&run);
}

static void max_restarts_breaks_a_crash_loop(void)
{
    save_steps(NULL, 2);
    for (int i = 0; i < 3; i++) {
        restart(NULL, 2);
        restart("max_restarts=2,mode=read", 2);
    }
    restart("max_restarts=2", 2);
    restart("max_restarts=2", 2);
    CHECK_TEXT(logged(KILN_WARNING), "");
    restart("max_restarts=2", 1);
    CHECK_WARNED("step-2|max_restarts");
    restart("max_restarts=2", 1);
    job run = job_start("max_restarts=2");
    CHECK(kiln_restore(run.store, KILN_LATEST, NULL) < 0);
    job_end(&run);
    mark_step(2, KILN_MARK_CLEAR);
    restart("max_restarts=2", 2);
}

static void a_job_that_makes_progress_never_meets_max_restarts(void)
{
    save_steps(NULL, 1);
    for (int64_t step = 1; step < 4; step++) {
        job run = job_resume("max_restarts=1", step);
        job_save(&run, step + 1);
        job_end(&run);
    }
}

static void a_checkpoint_is_marked_and_verified_by_its_path(void)
{
    save_steps(NULL, 2);
    const char *second = STORE "/000002-step-2/";
    OK_LOCAL(kiln_verify(second, 2, NULL));
    EXPECT_LOCAL(kiln_verify(second, 1, NULL), KILN_ERR_NOT_FOUND, "step 1");
    EXPECT_LOCAL(kiln_mark(second, 1, KILN_MARK_REJECT), KILN_ERR_NOT_FOUND, "step 1");
    ON_ROOT () {
        OK_LOCAL(kiln_mark(second, KILN_LATEST, KILN_MARK_REJECT));
    }
    check_latest(1);
    move_path(second, "copy");
    EXPECT_LOCAL(kiln_mark("copy", KILN_LATEST, KILN_MARK_PIN), KILN_ERR_FOREIGN, "copy");
}

TEST_MAIN(CASE(the_latest_is_the_last_published),
          CASE(saving_a_step_twice_keeps_both_and_restores_the_newer),
          CASE(restoring_the_latest_continues_its_run_and_any_other_branches),
          CASE(falling_back_starts_a_new_run), CASE(a_used_store_needs_a_restore_or_a_fresh_start),
          CASE(the_environment_makes_a_fresh_job_resume_and_leaves_it_free_to_save),
          CASE(a_requeued_job_resumes_its_own_work_despite_a_fresh_start),
          CASE(a_requeued_job_does_not_fall_back_to_what_it_was_told_to_leave),
          CASE(a_fresh_job_rolls_back_to_its_seed_or_its_own_work_only),
          CASE(from_seeds_an_empty_store_only), CASE(a_checkpoint_opens_under_any_name),
          CASE(a_seed_that_is_missing_or_empty_is_not_a_fresh_start),
          CASE(rejected_checkpoints_are_passed_over), CASE(max_restarts_breaks_a_crash_loop),
          CASE(a_job_that_makes_progress_never_meets_max_restarts),
          CASE(a_checkpoint_is_marked_and_verified_by_its_path))
