/* What host programs do to their process: traps, rounding modes, locales, umasks. */
#include "support/job.h"

#include <fenv.h>
#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define TRAPS (FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW)

enum { CELLS = 3000 };

static kiln_field own_cells(const char *name, double *cells, kiln_lossy lossy)
{
    return (kiln_field){
        name,    cells,          KILN_FLOAT64,       0, 1, {CELLS * ranks}, {CELLS * rank},
        {CELLS}, .lossy = lossy, .allow_lossy = true};
}

/* As gfortran's -ffpe-trap does. A simulation that has blown up must still be saved. */
static void traps_do_not_fire_inside_the_library(void)
{
    static const char *const options[] = {"keep=1,mtbf=1h", "compress=zstd,every=1ms,async=on"};
    static double cells[CELLS] = {NAN, INFINITY, DBL_MAX, -DBL_MAX, __builtin_nans("")};
    static double nothing_finite[CELLS];
    float narrow[] = {NAN, __builtin_nansf(""), -INFINITY, 1};
    for (int i = 0; i < CELLS; i++)
        nothing_finite[i] = NAN;
    feenableexcept(TRAPS);
    for (size_t i = 0; i < LENGTH(options); i++) {
        job run = job_start(options[i]);
        kiln_field fields[] = {own_cells("a", cells, i ? KILN_LOSSY_16BIT : KILN_LOSSY_NONE),
                               own_cells("b", nothing_finite, KILN_LOSSY_NONE)};
        kiln_bind(run.store, &fields[0]);
        kiln_bind(run.store, &fields[1]);
        kiln_bind_value(run.store, "wide", cells, KILN_FLOAT64, 5);
        kiln_bind_value(run.store, "narrow", narrow, KILN_FLOAT32, LENGTH(narrow));
        OK(job_step(&run, 1));
        job_save(&run, 2);
        OK(job_step(&run, 3));
        job_restore(&run, 2, 2);
        job_end(&run);
        OK_LOCAL(kiln_verify(STORE, KILN_LATEST, NULL));
        OK_LOCAL(kiln_prune(STORE, &(kiln_policy){.keep = 1, .dry_run = true}, NULL));
        remove_tree(STORE);
    }
    fedisableexcept(TRAPS);
}

static void a_checkpoint_does_not_depend_on_the_rounding_mode(void)
{
    static const int modes[] = {FE_UPWARD, FE_TONEAREST, FE_DOWNWARD};
    static double cells[CELLS], saved[CELLS], bound[CELLS];
    for (int i = 0; i < CELLS; i++)
        saved[i] = cells[i] = (i + 1) / 10.0;
    for (size_t i = 0; i < LENGTH(modes); i++) {
        trying("mode %zu", i);
        kiln_field field = own_cells("q", cells, KILN_LOSSY_16BIT);
        job run = job_start(NULL);
        kiln_bind(run.store, &field);
        kiln_bind_value(run.store, "v", memcpy(bound, saved, sizeof saved), KILN_FLOAT64, CELLS);
        fesetround(modes[i]);
        job_save(&run, 1);
        fesetround(modes[(i + 1) % LENGTH(modes)]);
        job_restore(&run, 1, 1);
        CHECK_INT(fegetround(), modes[(i + 1) % LENGTH(modes)]);
        fesetround(FE_TONEAREST);
        for (int cell = 0; cell < CELLS; cell++)
            CHECK(bound[cell] == saved[cell] && fabs(cells[cell] - saved[cell]) < 0.02);
        job_end(&run);
        remove_tree(STORE);
    }
}

/* Rank 0 holds a third, whose end falls before or on a block's edge as the division is rounded. */
static void ranks_may_round_differently(void)
{
    const int64_t third = 1 << 20;
    kiln_field field = {.name = "u", .dtype = KILN_UINT8, .ndim = 1, .shape = {3 * third}};
    sample *u = sample_new(&field);
    if (rank < 2)
        sample_add(u, &(kiln_box_info){.start = {rank * third}, .count = {(1 + rank) * third}},
                   NULL, NULL);
    sample_fill(u, 0);
    kiln_store *store = open_store(STORE, NULL);
    OK_LOCAL(kiln_bind(store, &u->field));
    for (int odd_rank = 0; odd_rank < 2; odd_rank++) {
        fesetround(rank == odd_rank ? FE_DOWNWARD : FE_TONEAREST);
        OK(kiln_save(store, odd_rank, 0));
        sample_wipe(u);
        OK(kiln_restore(store, KILN_LATEST, NULL));
        CHECK_SAMPLE(u, 0);
    }
    fesetround(FE_TONEAREST);
    OK(kiln_close(store));
    sample_free(u);
}

/* A Monte Carlo run must give the same result however often it saves. */
static void the_random_numbers_of_the_program_go_on_undisturbed(void)
{
    srandom(7);
    long first = random(), second = random();
    srandom(7);
    CHECK_INT(random(), first);
    save_steps("keep=1", 3);
    check_latest(3);
    CHECK_INT(random(), second);
}

/* test_library.py builds this locale. */
static void a_decimal_comma_changes_nothing(void)
{
    CHECK(setlocale(LC_NUMERIC, "comma"));
    save_steps("every=1.5h,buffer=1.5M", 1);
    check_latest(1);
    CHECK_TEXT(text("%.1f", 0.5), "0,5");
    setlocale(LC_NUMERIC, "C");
    check_latest(1);
    char *metadata = read_file(path_of(1, "/metadata.json"), NULL);
    CHECK_WORDS(metadata, "0.25");
    free(metadata);
}

static void the_umask_decides_who_may_read(void)
{
    static const char *const parts[] = {
        "/..", "", "/fields", "/fields/u.bin", "/metadata.json", "/blocks.idx"};
    mode_t before = umask(007);
    for (int driver = 0; driver < 2; driver++) {
        save_steps(driver ? "driver=mpiio" : NULL, 1);
        for (size_t i = 0; i < LENGTH(parts); i++) {
            struct stat facts;
            trying("%s, driver %d", parts[i], driver);
            CHECK(stat(path_of(1, parts[i]), &facts) == 0);
            CHECK_INT(facts.st_mode & 0777, S_ISDIR(facts.st_mode) ? 0770 : 0660);
        }
        remove_tree(STORE);
    }
    umask(before);
}

TEST_MAIN(CASE(traps_do_not_fire_inside_the_library),
          CASE(a_checkpoint_does_not_depend_on_the_rounding_mode),
          CASE(ranks_may_round_differently),
          CASE(the_random_numbers_of_the_program_go_on_undisturbed),
          CASE(a_decimal_comma_changes_nothing), CASE(the_umask_decides_who_may_read))
