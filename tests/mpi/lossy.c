/* What lossy storage guarantees for each cell, on the data that is hardest for it. */
#include "support/job.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CELLS = 70001 };

typedef enum data_kind {
    SMOOTH,
    CLOUDS,
    CONSTANT,
    FAR_FROM_ZERO,
    DENORMAL,
    WHOLE_RANGE,
    ANY_BITS,
    NOTHING_FINITE,
    DATA_KINDS
} data_kind;

static double number_of(data_kind kind, bool wide, int64_t i, rng *random)
{
    static const double specials[] = {0.0, -0.0, NAN, -NAN, INFINITY, -INFINITY};
    double unit = (double)random_between(random, -1000000, 1000000) / 1e6;
    if (kind == NOTHING_FINITE)
        return specials[random_between(random, 2, 5)];
    if (one_in(random, 50))
        return RANDOM_ITEM(random, specials);
    switch (kind) {
    case SMOOTH:
        return 300 * sin((double)i / 900) + unit;
    case CLOUDS:
        return fmax(0, sin((double)i / 300) - 0.8) * 1e-3;
    case CONSTANT:
        return 0.1;
    case FAR_FROM_ZERO:
        return (wide ? 1e15 : 1e6) + 3 * unit;
    case DENORMAL:
        return unit * 100000 * (wide ? DBL_TRUE_MIN : FLT_TRUE_MIN);
    default:
        return (one_in(random, 9) ? copysign(1, unit) : unit) * (wide ? DBL_MAX : FLT_MAX);
    }
}

static void *make_cells(data_kind kind, bool wide)
{
    rng random = {(uint64_t)(100 * rank) + kind};
    void *cells = allocate(CELLS * sizeof(double));
    for (int64_t i = 0; i < CELLS; i++) {
        if (kind == ANY_BITS)
            ((uint64_t *)cells)[i] = random_bits(&random);
        else if (wide)
            ((double *)cells)[i] = number_of(kind, wide, i, &random);
        else
            ((float *)cells)[i] = (float)number_of(kind, wide, i, &random);
    }
    return cells;
}

static long double cell_at(const void *cells, bool wide, int64_t i)
{
    return wide ? ((const double *)cells)[i] : ((const float *)cells)[i];
}

/* One 16-bit step of this rank's range: half of it for rounding to a step, and the rest for
 * reserved codes and for rounding to the dtype. */
static long double one_step(const void *cells, bool wide)
{
    long double least = INFINITY, most = -INFINITY;
    for (int64_t i = 0; i < CELLS; i++) {
        long double cell = cell_at(cells, wide, i);
        if (isfinite(cell)) {
            least = fminl(least, cell);
            most = fmaxl(most, cell);
        }
    }
    return (most - least) / 65000;
}

static void check_cells(const char *saved, const char *restored, bool wide, long double bound)
{
    size_t size = wide ? sizeof(double) : sizeof(float);
    for (int64_t i = 0; i < CELLS; i++) {
        long double before = cell_at(saved, wide, i), after = cell_at(restored, wide, i);
        bool exact = memcmp(saved + (size_t)i * size, restored + (size_t)i * size, size) == 0;
        if (!exact && (before == 0 || !isfinite(before) || !(fabsl(after - before) <= bound)))
            FAIL("cell %d went from %La to %La; the bound is %La", (int)i, before, after, bound);
    }
}

static kiln_field own_part(void *cells, bool wide, double bound)
{
    return (kiln_field){"q",
                        cells,
                        wide ? KILN_FLOAT64 : KILN_FLOAT32,
                        .ndim = 1,
                        .shape = {CELLS * ranks},
                        .start = {CELLS * rank},
                        .count = {CELLS},
                        .lossy = bound > 0 ? KILN_LOSSY_BOUND : KILN_LOSSY_16BIT,
                        .error_bound = bound};
}

static void every_cell_keeps_its_guarantee(void)
{
    static const double bounds[] = {0, 1e-3, 0.3, 1e-44, 1e-320, 1e30, DBL_MAX};
    kiln_store *store = open_store(STORE, "keep=1");
    void *restored = allocate(CELLS * sizeof(double));
    for (int round = 0; round < 2 * DATA_KINDS; round++) {
        bool wide = round % 2;
        void *saved = make_cells(round / 2, wide);
        for (size_t i = 0; i < LENGTH(bounds); i++) {
            trying("data %d, wide %d, bound %g", round / 2, wide, bounds[i]);
            kiln_field field = own_part(saved, wide, bounds[i]);
            OK_LOCAL(kiln_bind(store, &field));
            OK(kiln_save(store, round, 0));
            field.data = restored;
            field.allow_lossy = true;
            OK_LOCAL(kiln_bind(store, &field));
            OK(kiln_restore(store, KILN_LATEST, NULL));
            check_cells(saved, restored, wide, i ? bounds[i] : one_step(saved, wide));
        }
        free(saved);
    }
    OK(kiln_close(store));
    free(restored);
}

static void a_lossy_field_says_so_and_restores_only_when_allowed(void)
{
    void *cells = make_cells(SMOOTH, true);
    kiln_field field = own_part(cells, true, 0.25);
    job run = job_start(NULL);
    kiln_bind(run.store, &field);
    job_save(&run, 1);
    EXPECT(kiln_restore(run.store, KILN_LATEST, NULL), KILN_ERR_MISMATCH, "q|allow_lossy");
    kiln_unbind(run.store, "q");
    kiln_info at = job_restore(&run, KILN_LATEST, 1);
    CHECK(at.lossy && at.layout == KILN_LAYOUT_SHARDED);
    job_end(&run);

    kiln_checkpoint *checkpoint = open_checkpoint(STORE, 1);
    const kiln_field_info *q = kiln_checkpoint_find_field(checkpoint, "q");
    CHECK(q->lossy == KILN_LOSSY_BOUND && q->error_bound == 0.25);
    CHECK(q->stored_bytes < q->raw_bytes / 4);
    CHECK(kiln_checkpoint_find_field(checkpoint, "u")->lossy == KILN_LOSSY_NONE);
    field = own_part(allocate(CELLS * sizeof(double)), true, 0);
    field.lossy = KILN_LOSSY_NONE;
    OK(kiln_checkpoint_read(checkpoint, &field, 1));
    check_cells(cells, field.data, true, 0.25);
    kiln_checkpoint_close(checkpoint);
    OK_LOCAL(kiln_verify(STORE, 1, NULL));
    flip_bit(only_match(STORE "/*/shards/000000.bin"), 40);
    EXPECT_LOCAL(kiln_verify(STORE, 1, NULL), KILN_ERR_DAMAGED, "");
    free(field.data);
    free(cells);
}

TEST_MAIN(CASE(every_cell_keeps_its_guarantee),
          CASE(a_lossy_field_says_so_and_restores_only_when_allowed))
