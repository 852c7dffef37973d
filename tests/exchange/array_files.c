/* One array file, written and read in parallel. */
#include "support/files.h"
#include "support/sample.h"
#include "support/testing.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static const kiln_field grid = {
    .dtype = KILN_FLOAT64, .order = KILN_ORDER_F, .ndim = 3, .shape = {61, 50, 43}};

static void write_sample(const char *path, const kiln_field *field, uint64_t seed)
{
    sample *state = sample_split(field, seed);
    OK(kiln_array_write(comm, path, &state->field, NULL));
    sample_free(state);
}

static void check_file(const char *path, const kiln_field *field, uint64_t seed)
{
    sample *state = sample_split(field, seed);
    sample_wipe(state);
    OK(kiln_array_read(comm, path, &state->field, NULL));
    CHECK_SAMPLE(state, seed);
    sample_free(state);
}

static void bin_equals_a_subarray_write(void)
{
    for (int kind = 0; kind < 8; kind++) {
        kiln_field field = grid;
        field.order = kind & 1 ? KILN_ORDER_C : KILN_ORDER_F;
        field.dtype = kind & 2 ? KILN_COMPLEX128 : KILN_FLOAT64;
        sample *state = sample_split(&field, 2);
        write_with_mpi_io(text("%d.mpi", kind), &state->field);
        OK(kiln_array_write(comm, "u.bin", &state->field, kind & 4 ? "driver=mpiio" : NULL));
        check_same_bytes("u.bin", text("%d.mpi", kind));
        check_file(text("%d.mpi", kind), &field, 2);
        sample_free(state);
    }
}

static void any_boxes_return(void)
{
    static const char *const options[] = {NULL, "driver=mpiio", "buffer=1M", "aggregators=1"};
    for (uint64_t seed = 1; seed <= 60; seed++) {
        trying("seed %d", (int)seed);
        rng random = {seed}, own = {seed * 100 + (uint64_t)rank};
        kiln_field field = {.dtype = (kiln_dtype)random_between(&random, KILN_INT8, KILN_RECORD),
                            .order = (kiln_order)random_between(&random, 1, 2),
                            .ndim = (int)random_between(&random, 1, KILN_MAX_DIMS)};
        field.record_size = field.dtype == KILN_RECORD ? 13 : 0;
        random_shape(&random, field.ndim, one_in(&random, 4) ? 100000 : 500, field.shape);
        kiln_box_info tiles[8];
        random_tiling(&random, field.ndim, field.shape, ranks, LENGTH(tiles), tiles);
        sample *written = sample_new(&field);
        for (size_t i = 0; i < LENGTH(tiles); i++)
            if (tiles[i].rank == rank)
                sample_add(written, &tiles[i], NULL, &own);
        sample_fill(written, seed);
        bool is_npy = one_in(&random, 2);
        const char *path = is_npy ? "a.NPY" : "a.bin";
        OK(kiln_array_write(comm, path, &written->field, RANDOM_ITEM(&random, options)));

        if (is_npy) /* its header tells the order, so the reader's may differ */
            field.order = (kiln_order)random_between(&random, 1, 2);
        sample *read = sample_new(&field);
        for (int64_t left = random_between(&own, 0, 3); left > 0; left--) {
            kiln_box_info box = random_box(&own, field.ndim, field.shape);
            sample_add(read, &box, NULL, &own);
        }
        OK(kiln_array_read(comm, path, &read->field, RANDOM_ITEM(&random, options)));
        CHECK_SAMPLE(read, seed);
        sample_free(written);
        sample_free(read);
    }
    CHECK_INT(count_matches(".kiln*"), 0);
}

static void one_element_and_none(void)
{
    double number = rank + 0.5;
    kiln_field scalar = {.data = &number, .dtype = KILN_FLOAT64};
    kiln_array_info info;
    OK(kiln_array_write(comm, "scalar.npy", &scalar, NULL));
    OK(kiln_array_read(comm, "scalar.npy", &scalar, NULL));
    CHECK(number == 0.5);
    OK(kiln_array_inspect(comm, "scalar.npy", &info));
    CHECK_INT(info.ndim, 0);
    CHECK_INT(info.data_offset + 8, file_size("scalar.npy"));
    scalar.ndim = scalar.shape[0] = scalar.count[0] = 1;
    EXPECT(kiln_array_read(comm, "scalar.npy", &scalar, NULL), KILN_ERR_MISMATCH, "(1|()");

    kiln_field empty = {.dtype = KILN_INT32, .order = KILN_ORDER_C, .ndim = 2, .shape = {3, 0}};
    OK(kiln_array_write(comm, "empty.bin", &empty, NULL));
    CHECK_INT(file_size("empty.bin"), 0);
    OK(kiln_array_read(comm, "empty.bin", &empty, NULL));
}

static void another_array_is_refused(void)
{
    write_sample("u.bin", &grid, 1);
    write_sample("u.npy", &grid, 1);
    kiln_field other = grid;
    other.shape[2] = 44;
    EXPECT(kiln_array_read(comm, "u.bin", &other, NULL), KILN_ERR_MISMATCH,
           "u.bin|1073600|1049200");
    EXPECT(kiln_array_read(comm, "u.npy", &other, NULL), KILN_ERR_MISMATCH, "50, 44|50, 43");
    other = grid;
    other.dtype = KILN_INT64;
    EXPECT(kiln_array_read(comm, "u.npy", &other, NULL), KILN_ERR_MISMATCH, "int64|float64");
    other.dtype = KILN_RECORD;
    other.record_size = 8;
    check_file("u.npy", &other, 1);
    EXPECT(kiln_array_read(comm, "gone.npy", &grid, NULL), KILN_ERR_NOT_FOUND, "gone.npy");
    cut_file("u.npy", 5000);
    EXPECT(kiln_array_read(comm, "u.npy", &grid, NULL), KILN_ERR_DAMAGED, "truncated|5000");
}

static void record_types_are_checked(void)
{
    kiln_field dates = {.dtype = KILN_RECORD, .ndim = 1, .shape = {9}, .record_size = 8};
    dates.record_type = "'<M8[s]'";
    write_sample("dates.npy", &dates, 1);
    dates.record_type = " \"<M8[s]\"";
    check_file("dates.npy", &dates, 1);
    dates.record_type = "'<M8[ns]'";
    EXPECT(kiln_array_read(comm, "dates.npy", &dates, NULL), KILN_ERR_MISMATCH, "[ns]|[s]");

    dates.shape[0] = 0;
    dates.record_type = "'<U3'";
    EXPECT(kiln_array_write(comm, "a.npy", &dates, NULL), KILN_ERR_INVALID, "12 bytes|is 8");
    dates.record_type = "'<f8', 'shape': (1,)";
    EXPECT(kiln_array_write(comm, "a.npy", &dates, NULL), KILN_ERR_INVALID, "after its end");
    dates.record_type = "'|O'";
    EXPECT(kiln_array_write(comm, "a.npy", &dates, NULL), KILN_ERR_INVALID, "pickled");
}

static void a_failed_write_leaves_the_old_file(void)
{
    write_sample("u.npy", &grid, 1);
    sample *state = sample_split(&grid, 2);
    bool is_last = rank == ranks - 1;
    kiln_field odd = is_last ? grid : state->field;
    EXPECT(kiln_array_write(comm, "u.npy", &odd, NULL), KILN_ERR_INVALID, "u.npy");
    odd = state->field;
    odd.dtype = is_last ? KILN_INT64 : KILN_FLOAT64;
    EXPECT(kiln_array_write(comm, "u.npy", &odd, NULL), KILN_ERR_INVALID, "int64|float64");
    EXPECT(kiln_array_write(comm, is_last ? "v.npy" : "u.npy", &state->field, NULL),
           KILN_ERR_INVALID, "u.npy|v.npy");
    EXPECT(kiln_array_write(comm, "u.npy", is_last ? NULL : &state->field, NULL), KILN_ERR_INVALID,
           "needs a path and a field");

    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){900000, before.rlim_max});
    kiln_status status = kiln_array_write(comm, "u.npy", &state->field, NULL);
    setrlimit(RLIMIT_FSIZE, &before);
    CHECK(status < 0);
    CHECK_WORDS(kiln_last_error(), "u.npy|too large");

    MPI_Barrier(comm);
    CHECK_INT(count_matches(".kiln*"), 0);
    check_file("u.npy", &grid, 1);
    sample_free(state);
}

static void replacing_keeps_links_and_permissions(void)
{
    write_sample("deep/er/u.bin", &grid, 1);
    ON_ROOT () {
        CHECK(symlink("deep/er/u.bin", "link.bin") == 0 && chmod("deep/er/u.bin", 0600) == 0);
        CHECK(mkfifo("pipe.npy", 0600) == 0 && symlink("absent.npy", "dangling.npy") == 0);
    }
    write_sample("link.bin", &grid, 2);
    check_file("deep/er/u.bin", &grid, 2);
    struct stat facts;
    CHECK(stat("deep/er/u.bin", &facts) == 0 && (facts.st_mode & 0777) == 0600);
    EXPECT(kiln_array_write(comm, "dangling.npy", &grid, NULL), KILN_ERR_NOT_FOUND, "link");
    EXPECT(kiln_array_write(comm, "pipe.npy", &grid, NULL), KILN_ERR_INVALID, "not a regular file");
    EXPECT(kiln_array_read(comm, "pipe.npy", &grid, NULL), KILN_ERR_FOREIGN, "not a regular file");
}

static void templates_expand(void)
{
    static const char *const good[][2] = {
        {"out/u_%04d.bin", "out/u_0042.bin"}, {"%i", "42"}, {"100%%_%3d", "100%_ 42"}, {"u", "u"}};
    static const char *const bad[] = {"%s",  "%n",   "%d%d",          "%",
                                      "%ld", "%-3d", "%99999999999d", "%.2d"};
    char path[16];
    for (size_t i = 0; i < LENGTH(good); i++) {
        OK_LOCAL(kiln_array_path(path, sizeof path, good[i][0], 42));
        CHECK_TEXT(path, good[i][1]);
    }
    for (size_t i = 0; i < LENGTH(bad); i++)
        EXPECT_LOCAL(kiln_array_path(path, sizeof path, bad[i], 42), KILN_ERR_INVALID, bad[i]);
    OK_LOCAL(kiln_array_path(path, sizeof path, "%015d", INT64_C(1) << 40));
    CHECK_TEXT(path, "001099511627776");
    EXPECT_LOCAL(kiln_array_path(path, sizeof path, "%016d", 1), KILN_ERR_INVALID, "16 bytes");
    CHECK_TEXT(path, "");
}

TEST_MAIN(CASE(bin_equals_a_subarray_write), CASE(any_boxes_return), CASE(one_element_and_none),
          CASE(another_array_is_refused), CASE(record_types_are_checked),
          CASE(a_failed_write_leaves_the_old_file), CASE(replacing_keeps_links_and_permissions),
          CASE(templates_expand))
