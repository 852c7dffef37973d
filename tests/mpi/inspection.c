/* What a checkpoint and a catalog say about themselves. */
#include "support/job.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static void a_checkpoint_describes_its_save(void)
{
    char host[72] = {0};
    gethostname(host, sizeof host - 1);
    MPI_Bcast(host, sizeof host, MPI_CHAR, 0, comm);
    time_t before = time(NULL);
    setenv("SLURM_JOB_ID", "4711", 1);
    job run = job_start(NULL);
    double dt[2] = {0.5, NAN};
    kiln_bind_value(run.store, "dt", dt, KILN_FLOAT64, 2);
    kiln_bind_value(run.store, "by", (char[9]){"rk4"}, KILN_TEXT, 9);
    job_save(&run, 1200);
    job_end(&run);
    unsetenv("SLURM_JOB_ID");

    kiln_checkpoint *checkpoint = open_checkpoint(STORE, KILN_LATEST);
    const kiln_info *info = kiln_checkpoint_info(checkpoint);
    CHECK_TEXT(info->name, "000001-step-1200");
    CHECK(info->step == 1200 && info->time == 300 && info->sequence == 1 && info->ranks == ranks);
    CHECK(info->created >= before - 1 && info->created <= time(NULL) + 1);
    CHECK(info->bytes == 13 * 11 * 9 * 4 && info->raw_bytes == info->bytes);
    CHECK_INT(info->block_size, 128 << 10);
    CHECK(info->field_count == 1 && info->value_count == 2 && info->non_finite == 1);
    CHECK(info->layout == KILN_LAYOUT_GLOBAL && !info->compressed && !info->lossy);
    CHECK(strlen(info->uuid) == 36 && strlen(info->run) == 36 && !*info->parent);
    CHECK_TEXT(info->host, host);
    CHECK_TEXT(info->job, "4711");
    char *absolute = realpath(STORE "/000001-step-1200", NULL);
    CHECK_TEXT(kiln_checkpoint_path(checkpoint), absolute);
    free(absolute);

    const kiln_value_info *by = kiln_checkpoint_value(checkpoint, 0);
    CHECK_TEXT(by->name, "by");
    CHECK_TEXT(by->data, "rk4");
    CHECK(by->dtype == KILN_TEXT && by->count == 4);
    const kiln_value_info *stored = kiln_checkpoint_find_value(checkpoint, "dt");
    CHECK(stored->count == 2 && stored->dtype == KILN_FLOAT64);
    CHECK(((const double *)stored->data)[0] == 0.5);
    CHECK(!kiln_checkpoint_value(checkpoint, 2) && !kiln_checkpoint_find_value(checkpoint, "DT"));
    CHECK(!kiln_checkpoint_field(checkpoint, 1) && !kiln_checkpoint_find_field(checkpoint, "U"));
    kiln_checkpoint_close(checkpoint);
}

static void fields_keep_their_description_and_rank_map(void)
{
    job run = job_start(NULL);
    kiln_field twin = run.u->field;
    twin.name = "a";
    twin.origin[1] = -0.1;
    twin.spacing[2] = 1e-3;
    kiln_bind(run.store, &twin);
    char records[2][3] = {"ab", "cd"};
    kiln_bind(run.store,
              &(kiln_field){"z", records, KILN_RECORD, .ndim = 1, .shape = {2}, .record_size = 3,
                            .count = {rank == ranks - 1 ? 2 : 0}, .record_type = "'|S3'"});
    job_save(&run, 1);

    kiln_checkpoint *checkpoint = open_checkpoint(STORE, 1);
    const kiln_field_info *a = kiln_checkpoint_field(checkpoint, 0);
    const kiln_field_info *u = kiln_checkpoint_field(checkpoint, 1);
    const kiln_field_info *z = kiln_checkpoint_field(checkpoint, 2);
    CHECK_TEXT(a->file, "fields/a.bin");
    CHECK(a->dtype == KILN_INT32 && a->order == KILN_ORDER_F && a->ndim == 3 && a->shape[1] == 11);
    CHECK(a->origin[1] == -0.1 && a->spacing[2] == 1e-3 && a->spacing[0] == 1);
    CHECK(a->element_size == 4 && a->raw_bytes == 5148 && a->stored_bytes == 5148);
    CHECK(!a->is_list && !a->record_type && a->lossy == KILN_LOSSY_NONE);
    CHECK(a->rank_map == u->rank_map && a->rank_map != z->rank_map);
    CHECK_TEXT(z->record_type, "'|S3'");
    CHECK(z->element_size == 3 && isnan(z->minimum) && z->box_count == 1);

    kiln_box_info box;
    CHECK_INT(u->box_count, ranks);
    CHECK(kiln_checkpoint_box(checkpoint, "u", (size_t)rank, &box) && box.rank == rank);
    for (int d = 0; d < 3; d++)
        CHECK(box.start[d] == run.u->field.start[d] && box.count[d] == run.u->field.count[d]);
    CHECK(kiln_checkpoint_box(checkpoint, "z", 0, &box) && box.rank == ranks - 1);
    CHECK(!kiln_checkpoint_box(checkpoint, "z", 1, &box));
    CHECK(!kiln_checkpoint_box(checkpoint, "missing", 0, &box));
    kiln_checkpoint_close(checkpoint);
    job_end(&run);
}

static double half_to_double(uint16_t bits)
{
    int exponent = bits >> 10 & 31;
    int fraction = bits & 1023;
    double size = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    return exponent == 31 ? NAN : bits >> 15 ? -size : size;
}

static double number_at(const void *cells, kiln_dtype dtype, int64_t i)
{
    switch (dtype) {
    case KILN_INT8:
        return ((const int8_t *)cells)[i];
    case KILN_INT16:
        return ((const int16_t *)cells)[i];
    case KILN_INT32:
        return ((const int32_t *)cells)[i];
    case KILN_INT64:
        return (double)((const int64_t *)cells)[i];
    case KILN_UINT16:
        return ((const uint16_t *)cells)[i];
    case KILN_UINT32:
        return ((const uint32_t *)cells)[i];
    case KILN_UINT64:
        return (double)((const uint64_t *)cells)[i];
    case KILN_FLOAT16:
        return half_to_double(((const uint16_t *)cells)[i]);
    case KILN_FLOAT32:
    case KILN_COMPLEX64:
        return ((const float *)cells)[i];
    case KILN_FLOAT64:
    case KILN_COMPLEX128:
        return ((const double *)cells)[i];
    default:
        return ((const uint8_t *)cells)[i];
    }
}

static void check_statistics(const kiln_field_info *stored, const kiln_field *own)
{
    int parts = own->dtype == KILN_COMPLEX64 || own->dtype == KILN_COMPLEX128 ? 2 : 1;
    double least = INFINITY, most = -INFINITY;
    int64_t non_finite = 0;
    for (int64_t i = 0; i < parts * cell_count(own->ndim, own->count); i++) {
        double number = number_at(own->data, own->dtype, i);
        non_finite += !isfinite(number);
        least = isfinite(number) ? fmin(least, number) : least;
        most = isfinite(number) ? fmax(most, number) : most;
    }
    MPI_Allreduce(MPI_IN_PLACE, &least, 1, MPI_DOUBLE, MPI_MIN, comm);
    MPI_Allreduce(MPI_IN_PLACE, &most, 1, MPI_DOUBLE, MPI_MAX, comm);
    MPI_Allreduce(MPI_IN_PLACE, &non_finite, 1, MPI_INT64_T, MPI_SUM, comm);
    if (stored->minimum != least || stored->maximum != most)
        FAIL("the range is %a to %a, not %a to %a", stored->minimum, stored->maximum, least, most);
    CHECK_INT(stored->non_finite, non_finite);
}

static void statistics_match_a_plain_loop(void)
{
    static const char *const options[] = {"buffer=1M", "compress=zstd", "aggregators=1"};
    static const int64_t rows[] = {401, 37, 1};
    for (size_t round = 0; round < LENGTH(options); round++) {
        sample *states[KILN_BOOL + 1];
        kiln_store *store = open_store(STORE, options[round]);
        for (kiln_dtype dtype = KILN_INT8; dtype <= KILN_BOOL; dtype++) {
            kiln_field field = {
                kiln_dtype_name(dtype), NULL, dtype,
                KILN_ORDER_C,           2,    .shape = {rows[round], round == 2 ? 5 : 331}};
            states[dtype] = sample_split(&field, 2 * round);
            kiln_bind(store, &states[dtype]->field);
        }
        OK(kiln_save(store, 1, 0));
        OK(kiln_close(store));
        kiln_checkpoint *checkpoint = open_checkpoint(STORE, 1);
        for (kiln_dtype dtype = KILN_INT8; dtype <= KILN_BOOL; dtype++) {
            const kiln_field *own = &states[dtype]->field;
            trying("%s with %s", own->name, options[round]);
            check_statistics(kiln_checkpoint_find_field(checkpoint, own->name), own);
            sample_free(states[dtype]);
        }
        kiln_checkpoint_close(checkpoint);
        remove_tree(STORE);
    }
}

static void statistics_leave_out_ghosts_and_non_finite_cells(void)
{
    double cells[] = {1e9, -2.0 - rank, INFINITY, -1, NAN, -INFINITY, NAN};
    kiln_store *store = open_store(STORE, NULL);
    kiln_bind(store, &(kiln_field){"mixed", cells, KILN_FLOAT64, .ndim = 1, .shape = {3 * ranks},
                                   .start = {3 * rank}, .count = {3}, .alloc = {5}, .inset = {1}});
    kiln_bind(store, &(kiln_field){"none", cells + 4, KILN_FLOAT64, .ndim = 1, .shape = {3 * ranks},
                                   .start = {3 * rank}, .count = {3}});
    OK(kiln_save(store, 1, 0));
    OK(kiln_close(store));
    kiln_checkpoint *checkpoint = open_checkpoint(STORE, 1);
    const kiln_field_info *mixed = kiln_checkpoint_field(checkpoint, 0);
    const kiln_field_info *none = kiln_checkpoint_field(checkpoint, 1);
    CHECK(mixed->minimum == -1 - ranks && mixed->maximum == -1 && mixed->non_finite == ranks);
    CHECK(isnan(none->minimum) && isnan(none->maximum) && none->non_finite == 3 * ranks);
    CHECK_INT(kiln_checkpoint_info(checkpoint)->non_finite, 4 * ranks);
    kiln_checkpoint_close(checkpoint);
}

static void a_broken_checkpoint_does_not_hide_the_others(void)
{
    save_steps(NULL, 4);
    write_file(path_of(2, "/metadata.json"), "{");
    cut_file(path_of(3, "/fields/u.bin"), 10);
    mark_step(1, KILN_MARK_PIN);
    mark_step(4, KILN_MARK_REJECT);
    kiln_catalog *catalog;
    OK_LOCAL(kiln_catalog_read(&catalog, STORE));
    CHECK_INT(catalog->count, 4);
    const kiln_entry *entry = catalog->entries;
    CHECK_TEXT(entry[0].path, STORE "/000001-step-1");
    CHECK(entry[0].status == KILN_OK && !entry[0].problem && entry[0].pinned);
    CHECK(entry[1].status == KILN_ERR_DAMAGED && !entry[1].described);
    CHECK(entry[1].info.step == 2 && entry[1].info.sequence == 2);
    CHECK_WORDS(entry[1].problem, "metadata.json");
    CHECK(entry[2].status == KILN_ERR_DAMAGED && entry[2].described);
    CHECK_WORDS(entry[2].problem, "u.bin|10|5148");
    CHECK(entry[3].status == KILN_OK && entry[3].rejected && !entry[3].pinned);
    CHECK(catalog->writer.state == KILN_WRITER_CLOSED && !catalog->saving);
    kiln_catalog_free(catalog);

    OK_LOCAL(kiln_catalog_read(&catalog, path_of(4, "")));
    CHECK(catalog->count == 1 && catalog->entries->info.step == 4);
    kiln_catalog_free(catalog);
    EXPECT_LOCAL(kiln_catalog_read(&catalog, "nowhere"), KILN_ERR_NOT_FOUND, "nowhere");
}

static void an_open_checkpoint_never_gives_the_cells_of_its_replacement(void)
{
    save_steps(NULL, 1);
    kiln_checkpoint *checkpoint = open_checkpoint(STORE, 1);
    sample *u = sample_split(&job_field, 0);
    const char *index = path_of(1, "/blocks.idx");
    ON_ROOT () {
        CHECK(utimes(index, NULL) == 0); /* as against the purge of a scratch file system */
    }
    OK(kiln_checkpoint_read(checkpoint, &u->field, 1));
    CHECK_SAMPLE(u, 1);

    remove_tree(STORE);
    job run = job_start(NULL);
    sample_fill(run.u, 2);
    OK(kiln_save(run.store, 1, 0));
    job_end(&run);
    EXPECT(kiln_checkpoint_read(checkpoint, &u->field, 1), KILN_ERR_DAMAGED, "since it was opened");
    kiln_checkpoint_close(checkpoint);
    sample_free(u);
}

TEST_MAIN(CASE(an_open_checkpoint_never_gives_the_cells_of_its_replacement),
          CASE(a_checkpoint_describes_its_save), CASE(fields_keep_their_description_and_rank_map),
          CASE(statistics_match_a_plain_loop),
          CASE(statistics_leave_out_ghosts_and_non_finite_cells),
          CASE(a_broken_checkpoint_does_not_hide_the_others))
