/* What a job and kiln_prune delete, and above all what they do not. */
#include "support/job.h"

#include <math.h>
#include <unistd.h>

static void prune(kiln_policy policy)
{
    ON_ROOT () {
        OK_LOCAL(kiln_prune(STORE, &policy, NULL));
    }
}

static void save_range(job *run, int64_t first, int64_t last)
{
    for (int64_t step = first; step <= last; step++)
        job_save(run, step);
}

static void keep_rules_in_a_job(void)
{
    static const char *const cases[][2] = {{"", "1 2 3 4 5 6 7"},
                                           {"keep=1", "7"},
                                           {"keep=3,compress=zstd", "5 6 7"},
                                           {"keep_every=3", "3 6 7"},
                                           {"keep=3,keep_every=2", "2 4 5 6 7"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        save_steps(cases[i][0], 7);
        CHECK_STEPS(cases[i][1]);
        CHECK_NO_DEBRIS();
        remove_tree(STORE);
    }
}

static void keep_counts_distinct_steps(void)
{
    job run = job_start("keep=2");
    save_range(&run, 1, 2);
    job_save(&run, 2);
    job_save(&run, 2);
    job_restore(&run, 1, 1);
    job_end(&run);
    check_latest(2);
}

static void a_job_deletes_only_from_its_own_run(void)
{
    save_steps(NULL, 3);
    job run = job_resume("keep=2", 3);
    job_save(&run, 4);
    job_end(&run);
    CHECK_STEPS("3 4");
    run = job_start("keep=1");
    job_restore(&run, 3, 3);
    save_range(&run, 11, 13);
    job_end(&run);
    CHECK_STEPS("3 4 13");
    prune((kiln_policy){.keep = 1});
    CHECK_STEPS("4 13");
}

static void a_failed_save_deletes_nothing(void)
{
    save_steps(NULL, 3);
    job run = job_resume("keep=1", 3);
    EXPECT(kiln_save(run.store, 4, NAN), KILN_ERR_INVALID, "time");
    job_end(&run);
    CHECK_STEPS("1 2 3");
}

static void pins_hold_even_when_set_while_the_job_runs(void)
{
    job run = job_start("keep=2");
    save_range(&run, 1, 2);
    mark_step(1, KILN_MARK_PIN);
    save_range(&run, 3, 5);
    job_end(&run);
    CHECK_STEPS("1 4 5");
    prune((kiln_policy){.keep = 1});
    CHECK_STEPS("1 5");
    mark_step(1, KILN_MARK_CLEAR);
    prune((kiln_policy){.keep = 1});
    CHECK_STEPS("5");
}

static void damaged_and_rejected_checkpoints_do_not_count(void)
{
    job run = job_start("keep=3");
    save_range(&run, 1, 3);
    mark_step(3, KILN_MARK_REJECT);
    cut_file(path_of(2, "/fields/u.bin"), 1);
    save_range(&run, 4, 5);
    job_end(&run);
    CHECK(exists(STORE "/000001-step-1"));
}

static void the_last_finite_state_outlives_a_blow_up(void)
{
    for (int round = 0; round < 4; round++) {
        trying("round %d", round);
        double number = 1;
        job run = job_start(round / 2 ? "keep=1" : NULL);
        if (round % 2)
            kiln_bind_value(run.store, "energy", &number, KILN_FLOAT64, 1);
        else
            kiln_bind(run.store, &(kiln_field){"energy", &number, KILN_FLOAT64, .ndim = 1,
                                               .shape = {ranks}, .start = {rank}, .count = {1}});
        save_range(&run, 1, 2);
        number = round % 2 ? INFINITY : rank == ranks - 1 ? NAN : 1;
        save_range(&run, 3, 5);
        job_end(&run);
        if (round / 2 == 0)
            prune((kiln_policy){.keep = 1});
        CHECK_STEPS("2 5");
        remove_tree(STORE);
    }
}

static void the_last_exact_state_outlives_lossy_ones(void)
{
    float cell = 1;
    kiln_field field = {"q", &cell, KILN_FLOAT32, 0, 1, {ranks}, {rank}, .count = {1}};
    job run = job_start("keep=1");
    for (int64_t step = 1; step <= 4; step++) {
        field.lossy = step > 2 ? KILN_LOSSY_16BIT : KILN_LOSSY_NONE;
        kiln_bind(run.store, &field);
        job_save(&run, step);
    }
    job_end(&run);
    prune((kiln_policy){.keep = 1});
    CHECK_STEPS("2 4");
}

static void prune_reads_the_newest_before_it_trusts_it(void)
{
    save_steps(NULL, 4);
    spoil_data(4);
    spoil_data(3);
    prune((kiln_policy){.keep = 1});
    CHECK(!exists(STORE "/000001-step-1"));
    check_latest(2);
}

static void files_of_others_are_never_deleted(void)
{
    save_steps(NULL, 5);
    write_file(path_of(1, "/notes.txt"), "mine");
    write_file(path_of(2, "/fields/mine.bin"), "mine");
    move_path(path_of(3, ""), "archived");
    move_path(path_of(4, "/fields"), "fields");
    ON_ROOT () {
        CHECK(symlink("../archived", STORE "/000003-step-3") == 0);
        CHECK(symlink("../../fields", STORE "/000004-step-4/fields") == 0);
    }
    make_directory(STORE "/000001-step-1.bak");
    job run = job_resume("keep=1", 5);
    job_save(&run, 6);
    job_end(&run);
    prune((kiln_policy){.keep = 1});
    CHECK(exists(STORE "/000001-step-1/notes.txt") && exists(STORE "/000001-step-1.bak"));
    CHECK(exists(STORE "/000002-step-2/fields/mine.bin") && exists("fields/u.bin"));
    OK_LOCAL(kiln_verify("archived", KILN_LATEST, NULL));
    CHECK(!exists(STORE "/000005-step-5"));
}

static void prune_keeps_what_any_rule_keeps_and_says_why(void)
{
    save_steps(NULL, 7);
    prune((kiln_policy){0});
    prune((kiln_policy){.keep = 1, .keep_within = 3600});
    kiln_catalog *outcome;
    OK_LOCAL(kiln_prune(STORE, &(kiln_policy){2, 3, .dry_run = true}, &outcome));
    CHECK_INT(outcome->count, 7);
    for (size_t i = 0; i < outcome->count; i++) {
        const kiln_entry *entry = &outcome->entries[i];
        CHECK_INT(entry->removed, entry->info.step != 3 && entry->info.step < 6);
        CHECK(entry->reason && *entry->reason);
    }
    kiln_catalog_free(outcome);
    EXPECT_LOCAL(kiln_prune(STORE, &(kiln_policy){.keep = -1}, NULL), KILN_ERR_INVALID, "");
    EXPECT_LOCAL(kiln_prune(STORE, &(kiln_policy){.keep_within = NAN}, NULL), KILN_ERR_INVALID, "");
    CHECK_STEPS("1 2 3 4 5 6 7");
    prune((kiln_policy){.keep = 2, .keep_every = 3});
    CHECK_STEPS("3 6 7");
}

static void prune_spares_the_save_of_a_live_job(void)
{
    job run = job_start("keep=2");
    save_range(&run, 1, 2);
    sample_fill(run.u, 3);
    OK(kiln_save_async(run.store, 3, 0.75));
    prune((kiln_policy){.keep = 1});
    OK(kiln_wait(run.store));
    job_end(&run);
    CHECK_STEPS("2 3");
    CHECK_TEXT(logged(KILN_WARNING), "");
    check_latest(3);
}

TEST_MAIN(CASE(keep_rules_in_a_job), CASE(keep_counts_distinct_steps),
          CASE(a_job_deletes_only_from_its_own_run), CASE(a_failed_save_deletes_nothing),
          CASE(pins_hold_even_when_set_while_the_job_runs),
          CASE(damaged_and_rejected_checkpoints_do_not_count),
          CASE(the_last_finite_state_outlives_a_blow_up),
          CASE(the_last_exact_state_outlives_lossy_ones),
          CASE(prune_reads_the_newest_before_it_trusts_it), CASE(files_of_others_are_never_deleted),
          CASE(prune_keeps_what_any_rule_keeps_and_says_why),
          CASE(prune_spares_the_save_of_a_live_job))
