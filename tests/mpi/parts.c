/* Shard files, and reading a part of a checkpoint that is only partly there. */
#include "support/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each rank owns a slab of 16 planes, 4 MiB. */
static kiln_field slab_field(void)
{
    return (kiln_field){"u", NULL, KILN_INT32, KILN_ORDER_C, 3, .shape = {16 * ranks, 256, 256}};
}

static void save_slabs(const char *options, uint64_t seed)
{
    kiln_field field = slab_field();
    job run = {open_store(STORE, options), sample_new(&field)};
    sample_add(run.u, &(kiln_box_info){.start = {16 * rank}, .count = {16, 256, 256}}, NULL, NULL);
    sample_fill(run.u, seed);
    kiln_bind(run.store, &run.u->field);
    OK(kiln_save(run.store, 1, 0));
    job_end(&run);
}

typedef struct file_list {
    char names[8][200];
    int count;
    int64_t bytes;
} file_list;

static void add_file(void *context, const char *file, int64_t bytes)
{
    file_list *list = context;
    CHECK(list->count < 8 && strlen(file) < sizeof *list->names);
    CHECK_INT(file_size(text(STORE "/000001-step-1/%s", file)), bytes);
    memcpy(list->names[list->count++], file, strlen(file) + 1);
    list->bytes += bytes;
}

static file_list files_of(const int64_t *start, const int64_t *count)
{
    file_list list = {0};
    kiln_checkpoint *checkpoint = open_checkpoint(STORE, 1);
    OK_LOCAL(kiln_checkpoint_files(checkpoint, "u", start, count, add_file, &list));
    kiln_checkpoint_close(checkpoint);
    return list;
}

/* Reads the box on `readers`, which may be MPI_COMM_NULL, and checks it if that works. */
static kiln_status read_box(MPI_Comm readers, const char *path, kiln_box_info box, uint64_t seed)
{
    kiln_field field = slab_field();
    sample *part = sample_new(&field);
    sample_add(part, &box, NULL, NULL);
    kiln_checkpoint *checkpoint;
    OK_LOCAL(kiln_checkpoint_open(&checkpoint, readers, path, KILN_LATEST, NULL));
    kiln_status status = kiln_checkpoint_read(checkpoint, &part->field, 1);
    kiln_checkpoint_close(checkpoint);
    if (status == KILN_OK)
        CHECK_SAMPLE(part, seed);
    sample_free(part);
    return status;
}

static void a_node_writes_files_per_node_shards(void)
{
    MPI_Comm node;
    int on_node;
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &on_node);
    MPI_Comm_free(&node);
    for (int wanted = 1; wanted <= 9; wanted += wanted < 2 ? 1 : 7) {
        save_slabs(text("layout=sharded,files_per_node=%d", wanted), 2);
        file_list all = files_of((int64_t[3]){0}, slab_field().shape);
        int shards = on_node < wanted;
        MPI_Allreduce(MPI_IN_PLACE, &shards, 1, MPI_INT, MPI_SUM, comm);
        CHECK_INT(all.count, shards);
        CHECK_INT(count_matches(STORE "/*/*/*"), all.count);
        CHECK_INT(files_of((int64_t[3]){0}, (int64_t[3]){1, 0, 1}).count, 0);
        remove_tree(STORE);
    }
}

static void a_partial_copy_serves_the_boxes_it_holds(void)
{
    if (ranks == 1)
        return;
    kiln_box_info storm = {.start = {16 * ranks - 9, 100, 50}, .count = {8, 30, 31}};
    kiln_box_info calm = {.count = {1, 1, 1}};
    save_slabs("compress=zstd,files_per_node=8", 3);
    file_list needed = files_of(storm.start, storm.count);
    file_list other = files_of(calm.start, calm.count);
    CHECK(needed.count == 1 && other.count == 1);

    const char *file = needed.names[0];
    make_directory("copy");
    make_directory(text("copy/%.*s", (int)strcspn(file, "/"), file));
    move_path(path_of(1, text("/%s", file)), text("copy/%s", file));
    move_path(path_of(1, "/blocks.idx"), "copy/blocks.idx");
    move_path(path_of(1, "/metadata.json"), "copy/metadata.json");
    OK(read_box(comm, "copy", storm, 3));
    OK_LOCAL(read_box(MPI_COMM_NULL, "copy", storm, 3));
    EXPECT_LOCAL(read_box(MPI_COMM_NULL, "copy", calm, 3), KILN_ERR_DAMAGED, other.names[0]);
    EXPECT(read_box(comm, "copy", rank == 1 ? calm : storm, 3), KILN_ERR_DAMAGED, other.names[0]);
}

static int64_t bytes_read_so_far(void)
{
    char *counters = allocate(512);
    FILE *file = fopen("/proc/self/io", "r");
    CHECK(file && fread(counters, 1, 511, file) > 0 && fclose(file) == 0);
    int64_t bytes = strtoll(counters + strlen("rchar:"), NULL, 10);
    free(counters);
    return bytes;
}

static void only_the_blocks_of_a_box_are_read(void)
{
    kiln_box_info plane = {.start = {16 * ranks - 1}, .count = {1, 256, 256}};
    for (int sharded = 0; sharded < 2; sharded++) {
        save_slabs(sharded ? "layout=sharded" : "layout=global", 2);
        if (!sharded)
            flip_bit(path_of(1, "/fields/u.bin"), 0);
        bool counted = exists("/proc/self/io");
        int64_t before = counted ? bytes_read_so_far() : 0;
        OK_LOCAL(read_box(MPI_COMM_NULL, STORE, plane, 2));
        CHECK(!counted || bytes_read_so_far() - before < 1200000);
        OK(read_box(comm, STORE, plane, 2));
        remove_tree(STORE);
    }
}

/* Every piece meets the same boxes, which are enough for the pieces to share a survey. */
static void slabs_read_shards_that_they_all_cross(void)
{
    save_slabs("layout=sharded", 2);
    kiln_checkpoint *checkpoint = open_checkpoint(STORE, 1);
    for (int axis = 1; axis < 3; axis++) {
        kiln_field field = slab_field();
        sample *part = sample_new(&field);
        for (int64_t i = 0; i < SAMPLE_MAX_BOXES; i++) {
            kiln_box_info slab = {.count = {16 * ranks, 256, 256}};
            slab.start[axis] = (i * ranks + rank) * 2 % 256;
            slab.count[axis] = 2;
            sample_add(part, &slab, NULL, NULL);
        }
        OK(kiln_checkpoint_read(checkpoint, &part->field, 1));
        CHECK_SAMPLE(part, 2);
        sample_free(part);
    }
    kiln_checkpoint_close(checkpoint);
}

static void compression_shrinks_what_it_can_and_grows_nothing(void)
{
    for (uint64_t seed = 1; seed <= 2; seed++) {
        save_slabs("compress=zstd", seed);
        kiln_checkpoint *checkpoint = open_checkpoint(STORE, 1);
        const kiln_info *info = kiln_checkpoint_info(checkpoint);
        const kiln_field_info *u = kiln_checkpoint_field(checkpoint, 0);
        CHECK(info->layout == KILN_LAYOUT_SHARDED && !info->lossy && !u->file);
        CHECK_INT(info->bytes, files_of((int64_t[3]){0}, u->shape).bytes);
        if (seed == 1) /* ten random bits in each 32, which only shuffling brings this close */
            CHECK(info->compressed && u->stored_bytes < u->raw_bytes * 12 / 32);
        else
            CHECK_INT(u->stored_bytes, u->raw_bytes);
        kiln_checkpoint_close(checkpoint);
        remove_tree(STORE);
    }
}

static void reads_that_ask_for_the_impossible(void)
{
    save_steps(NULL, 1);
    kiln_checkpoint *checkpoint = open_checkpoint(STORE, 1);
    sample *u = sample_split(&job_field, 0);
    kiln_field field = u->field;
    field.name = "rho";
    EXPECT(kiln_checkpoint_read(checkpoint, &field, 1), KILN_ERR_NOT_FOUND, "rho");
    field = u->field;
    field.dtype = KILN_UINT32;
    EXPECT(kiln_checkpoint_read(checkpoint, &field, 1), KILN_ERR_MISMATCH, "uint32");
    field = u->field;
    memset(field.shape, 0, sizeof field.shape);
    field.start[2] += rank == ranks - 1;
    EXPECT(kiln_checkpoint_read(checkpoint, &field, 1), KILN_ERR_INVALID, "u");
    if (ranks > 1)
        EXPECT(kiln_checkpoint_read(checkpoint, &u->field, rank > 0), KILN_ERR_INVALID, "");
    OK(kiln_checkpoint_read(checkpoint, NULL, 0));
    OK(kiln_checkpoint_read(checkpoint, &u->field, 1));
    CHECK_SAMPLE(u, 1);

    int64_t start[3] = {1};
    EXPECT_LOCAL(kiln_checkpoint_files(checkpoint, "u", start, job_field.shape, add_file, NULL),
                 KILN_ERR_INVALID, "u");
    EXPECT_LOCAL(kiln_checkpoint_files(checkpoint, "rho", start, start, add_file, NULL),
                 KILN_ERR_NOT_FOUND, "rho");
    kiln_checkpoint_close(checkpoint);
    sample_free(u);
}

TEST_MAIN(CASE(a_node_writes_files_per_node_shards), CASE(a_partial_copy_serves_the_boxes_it_holds),
          CASE(only_the_blocks_of_a_box_are_read), CASE(slabs_read_shards_that_they_all_cross),
          CASE(compression_shrinks_what_it_can_and_grows_nothing),
          CASE(reads_that_ask_for_the_impossible))
