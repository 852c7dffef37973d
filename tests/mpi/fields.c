/* The shapes of state that real codes have, each written out as a program would. */
#include "support/job.h"

#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static const char *const layouts[] = {"layout=global", "layout=sharded", "compress=zstd"};

static void every_dtype_equals_a_subarray_write(void)
{
    for (kiln_dtype dtype = KILN_INT8; dtype <= KILN_RECORD; dtype++) {
        trying("%s", kiln_dtype_name(dtype));
        kiln_field field = {.name = "u", .dtype = dtype, .ndim = 3, .shape = {37, 50, 43}};
        field.order = dtype % 2 ? KILN_ORDER_C : KILN_ORDER_F;
        field.record_size = dtype == KILN_RECORD ? 21 : 0;
        sample *u = sample_split(&field, 2);
        write_with_mpi_io("plain.bin", &u->field);
        for (int step = 0; step < 2; step++) {
            kiln_store *store = open_store(
                STORE, step ? "driver=mpiio,hint.striping_factor=2,start=fresh" : "driver=posix");
            OK_LOCAL(kiln_bind(store, &u->field));
            OK(kiln_save(store, step, 0));
            OK(kiln_close(store));
            check_same_bytes(path_of(step, "/fields/u.bin"), "plain.bin");
        }
        CHECK_SAMPLE(u, 2);
        sample_free(u);
        remove_tree(STORE);
        remove_tree("plain.bin");
    }
}

/* Saves the fields, wipes and restores them, and frees them. Field i holds seed i. */
static void round_trip(sample **states, int count, const char *options)
{
    trying("%s", options);
    kiln_store *store = open_store(STORE, options);
    for (int i = 0; i < count; i++)
        OK_LOCAL(kiln_bind(store, &states[i]->field));
    OK(kiln_save(store, 1, 0));
    for (int i = 0; i < count; i++)
        sample_wipe(states[i]);
    OK(kiln_restore(store, KILN_LATEST, NULL));
    OK(kiln_close(store));
    for (int i = 0; i < count; i++) {
        CHECK_SAMPLE(states[i], (uint64_t)i);
        sample_free(states[i]);
    }
    remove_tree(STORE);
}

static void more_fields_than_descriptors(void)
{
    enum { COUNT = 300 };
    static const char *const options[] = {"aggregators=1", "layout=sharded"};
    static char names[COUNT][8];
    struct rlimit before;
    CHECK(getrlimit(RLIMIT_NOFILE, &before) == 0);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){256, before.rlim_max}) == 0);
    for (size_t option = 0; option < LENGTH(options); option++) {
        sample *states[COUNT];
        for (int i = 0; i < COUNT; i++) {
            kiln_field field = job_field;
            field.name = memcpy(names[i], text("f%03d", i), 5);
            states[i] = sample_split(&field, (uint64_t)i);
        }
        round_trip(states, COUNT, options[option]);
    }
    CHECK(setrlimit(RLIMIT_NOFILE, &before) == 0);
}

/* The program has run up to its limit, and then closed the first files that it opened. */
static void the_few_free_descriptors_have_low_numbers(void)
{
    enum { LIMIT = 256, SPARE = 12, COUNT = 150 };
    static char names[COUNT][8];
    sample *states[COUNT];
    for (int i = 0; i < COUNT; i++) {
        kiln_field field = job_field;
        field.name = memcpy(names[i], text("f%03d", i), 5);
        states[i] = sample_split(&field, (uint64_t)i);
    }
    struct rlimit before;
    CHECK(getrlimit(RLIMIT_NOFILE, &before) == 0);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){LIMIT, before.rlim_max}) == 0);
    int held[LIMIT], count = 0;
    while ((held[count] = dup(STDERR_FILENO)) >= 0)
        count++;
    for (int i = 0; i < SPARE && i < count; i++)
        close(held[i]);
    round_trip(states, COUNT, "layout=global");
    for (int i = SPARE; i < count; i++)
        close(held[i]);
    CHECK(setrlimit(RLIMIT_NOFILE, &before) == 0);
}

/* As an AMR code has: far more boxes than ranks, dealt out like cards. */
static void thousands_of_small_boxes(void)
{
    enum { SIDE = 120, EDGE = 4, CELLS = EDGE * EDGE };
    static kiln_box boxes[SIDE * SIDE];
    static int32_t cells[SIDE * SIDE][CELLS], saved[SIDE * SIDE][CELLS];
    for (int i = 0; i < SIDE * SIDE * CELLS; i++)
        saved[i / CELLS][i % CELLS] = i;
    for (size_t layout = 0; layout < LENGTH(layouts); layout++) {
        kiln_store *store = open_store(STORE, layouts[layout]);
        memset(cells, 0, sizeof cells);
        for (int restoring = 0; restoring < 2; restoring++) {
            size_t count = 0;
            for (int i = (rank + restoring) % ranks; i < SIDE * SIDE; i += ranks)
                boxes[count++] = (kiln_box){restoring ? cells[i] : saved[i],
                                            {i / SIDE * EDGE, i % SIDE * EDGE},
                                            .count = {EDGE, EDGE}};
            kiln_bind(store, &(kiln_field){"u",
                                           NULL,
                                           KILN_INT32,
                                           KILN_ORDER_C,
                                           2,
                                           {SIDE * EDGE, SIDE * EDGE},
                                           .boxes = boxes,
                                           .box_count = count});
            OK(restoring ? kiln_restore(store, 1, NULL) : kiln_save(store, 1, 0));
        }
        OK(kiln_close(store));
        for (int i = (rank + 1) % ranks; i < SIDE * SIDE; i += ranks)
            CHECK(memcmp(cells[i], saved[i], sizeof *cells) == 0);
        remove_tree(STORE);
    }
}

static void records_larger_than_the_buffer(void)
{
    kiln_field field = {
        .name = "u", .dtype = KILN_RECORD, .record_size = 1500001, .ndim = 1, .shape = {5}};
    for (size_t i = 0; i < LENGTH(layouts); i++) {
        sample *u = sample_split(&field, 0);
        round_trip(&u, 1, text("%s,buffer=1M", layouts[i]));
    }
}

static void fields_without_cells(void)
{
    kiln_field field = job_field;
    field.name = "none";
    field.shape[1] = 0;
    for (size_t i = 0; i < LENGTH(layouts); i++) {
        round_trip((sample *[]){sample_new(&field)}, 1, layouts[i]);
        round_trip((sample *[]){sample_new(&field), sample_split(&job_field, 1)}, 2, layouts[i]);
    }
}

static void unusual_names(void)
{
    char longest[KILN_MAX_NAME + 1] = {0};
    memset(longest, 'n', KILN_MAX_NAME);
    const char *names[] = {"u",  "U",   "u.bin",       "a b",           "ufs:x", "%s%n", "\"q\\",
                           "-r", "a..", "température", "metadata.json", "*",     longest};
    static const char *const options[] = {"driver=posix", "driver=mpiio", "layout=sharded"};
    for (size_t option = 0; option < LENGTH(options); option++) {
        sample *states[LENGTH(names)];
        for (size_t i = 0; i < LENGTH(names); i++) {
            kiln_field field = job_field;
            field.name = names[i];
            states[i] = sample_split(&field, i);
        }
        round_trip(states, (int)LENGTH(names), options[option]);
    }
}

static void struct_members(void)
{
    struct cell {
        char flag;
        double density;
        float velocity[3];
    } cells[5];
    memset(cells, 0, sizeof cells);
    for (int i = 0; i < 5; i++)
        cells[i] = (struct cell){'a', 5 * rank + i, {1, 2, (float)(5 * rank + i)}};
    kiln_store *store = open_store(STORE, NULL);
    kiln_bind(store, &(kiln_field){"density", &cells[0].density, KILN_FLOAT64, .ndim = 1,
                                   .shape = {5 * ranks}, .start = {5 * rank}, .count = {5},
                                   .strides = {sizeof *cells}});
    kiln_bind(store, &(kiln_field){"velocity", cells[0].velocity, KILN_FLOAT32, KILN_ORDER_F, 2,
                                   .shape = {5 * ranks, 3}, .start = {5 * rank}, .count = {5, 3},
                                   .strides = {sizeof *cells, sizeof(float)}});
    OK(kiln_save(store, 1, 0));
    for (int i = 0; i < 5; i++)
        cells[i] = (struct cell){.flag = 'b'};
    OK(kiln_restore(store, 1, NULL));
    OK(kiln_close(store));

    float *stored = (float *)read_file(path_of(1, "/fields/velocity.bin"), NULL);
    for (int i = 0, cell = 5 * rank; i < 5; i++, cell++) {
        CHECK(cells[i].flag == 'b' && cells[i].density == cell);
        CHECK(cells[i].velocity[1] == 2 && cells[i].velocity[2] == (float)cell);
        CHECK(stored[cell] == 1 && stored[2 * 5 * ranks + cell] == (float)cell);
    }
    free(stored);
}

static void staggered_faces_come_from_the_upper_rank(void)
{
    int32_t faces[4] = {3 * rank, 3 * rank + 1, 3 * rank + 2, rank == ranks - 1 ? 3 * ranks : -1};
    kiln_store *store = open_store(STORE, NULL);
    kiln_bind(store, &(kiln_field){"faces", faces, KILN_INT32, .ndim = 1, .shape = {3 * ranks + 1},
                                   .start = {3 * rank}, .count = {4}, .shared = {1}});
    OK(kiln_save(store, 1, 0));
    memset(faces, 0, sizeof faces);
    OK(kiln_restore(store, 1, NULL));
    OK(kiln_close(store));
    for (int i = 0; i < 4; i++)
        CHECK_INT(faces[i], 3 * rank + i);
}

static void rebinding_follows_swapped_arrays_and_new_boxes(void)
{
    job run = job_start(NULL);
    job_save(&run, 1);
    sample_free(run.u);
    run.u = sample_new(&job_field);
    if (rank == ranks - 1)
        sample_add(run.u, &(kiln_box_info){.count = {13, 11, 9}}, NULL, NULL);
    kiln_field description = run.u->field;
    char name[] = "u";
    description.name = name;
    OK_LOCAL(kiln_bind(run.store, &description));
    name[0] = 'x';
    memset(&description, 0xFF, sizeof description);
    job_save(&run, 2);
    job_restore(&run, 1, 1);
    job_restore(&run, 2, 2);
    job_end(&run);
}

TEST_MAIN(CASE(every_dtype_equals_a_subarray_write), CASE(more_fields_than_descriptors),
          CASE(the_few_free_descriptors_have_low_numbers), CASE(thousands_of_small_boxes),
          CASE(records_larger_than_the_buffer), CASE(fields_without_cells), CASE(unusual_names),
          CASE(struct_members), CASE(staggered_faces_come_from_the_upper_rank),
          CASE(rebinding_follows_swapped_arrays_and_new_boxes))
