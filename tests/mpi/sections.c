/* An index of several sections, which the ranks share. In shards each box takes a block, so tiny
 * boxes make one. tests/faults/test_write_order.py also runs the first case. */
#include "support/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SECTION = 1 << 20, ENTRY = 32, UNUSED_BYTE = 28, FIELDS = 16 };
enum { CELLS_PER_SECTION = SECTION / ENTRY / FIELDS, CELLS = 7 * CELLS_PER_SECTION / 2 };

static int32_t data[FIELDS][CELLS];

static kiln_field field_of(int number, int64_t cells)
{
    return (kiln_field){text("f%02d", number), .dtype = KILN_INT32, .ndim = 1, .shape = {cells}};
}

static int32_t value_of(int field, int64_t cell, int64_t step)
{
    return (int32_t)((cell * FIELDS + field) * 3 + step);
}

/* A box for each cell, dealt in turn, so that every rank has entries in every section. */
static void save(int64_t cells, int64_t step)
{
    kiln_store *store = open_store(STORE, "start=fresh,layout=sharded");
    kiln_box *boxes = allocate(CELLS * sizeof *boxes);
    for (int i = 0; i < FIELDS; i++) {
        kiln_field field = field_of(i, cells);
        field.boxes = boxes;
        for (int64_t cell = rank; cell < cells; cell += ranks) {
            data[i][cell] = value_of(i, cell, step);
            boxes[field.box_count++] = (kiln_box){&data[i][cell], .start = {cell}, .count = {1}};
        }
        OK_LOCAL(kiln_bind(store, &field));
    }
    OK(kiln_save(store, step, 0));
    OK(kiln_close(store));
    free(boxes);
    CHECK_INT(file_size(path_of(step, "/blocks.idx")), cells * FIELDS * ENTRY);
}

static void restore(int64_t cells, int64_t step)
{
    kiln_store *store = open_store(STORE, NULL);
    kiln_field field;
    memset(data, 0, sizeof data);
    for (int i = 0; i < FIELDS; i++) {
        field = field_of(i, cells);
        field.data = data[i];
        OK_LOCAL(kiln_split(1, field.shape, ranks, rank, (int[1]){0}, field.start, field.count));
        OK_LOCAL(kiln_bind(store, &field));
    }
    OK(kiln_restore(store, KILN_LATEST, NULL));
    OK(kiln_close(store));
    for (int i = 0; i < FIELDS; i++)
        for (int64_t at = 0; at < field.count[0]; at++)
            CHECK_INT(data[i][at], value_of(i, field.start[0] + at, step));
}

static void any_ranks_read_what_any_wrote(void)
{
    const int64_t sizes[] = {CELLS_PER_SECTION, CELLS_PER_SECTION + 1, CELLS};
    for (int64_t step = 0; step < (int64_t)LENGTH(sizes); step++) {
        save(sizes[step], step);
        restore(sizes[step], step);
    }
    ON_RANKS (2)
        restore(CELLS, 2);
}

static void check_refused(const char *words)
{
    kiln_checkpoint *checkpoint;
    /* A rank that waited for a missing name would outlast the test. */
    EXPECT(kiln_checkpoint_open(&checkpoint, comm, STORE, 2, "name_wait=1h"), KILN_ERR_DAMAGED,
           words);
}

static void swap_first_sections(const char *path)
{
    ON_ROOT () {
        char *index = read_file(path, NULL);
        FILE *file = fopen(path, "r+b");
        CHECK(file && fwrite(index + SECTION, SECTION, 1, file) && fwrite(index, SECTION, 1, file));
        CHECK(fclose(file) == 0);
        free(index);
    }
}

static void damage_to_any_section_shows_on_opening(void)
{
    save(3, 1);
    save(CELLS, 2);
    char *path = strdup(path_of(2, "/blocks.idx"));
    int64_t size = file_size(path);
    for (int64_t start = 0; start < size; start += SECTION) {
        int64_t last_entry = (start + SECTION < size ? start + SECTION : size) - ENTRY;
        flip_bit(path, last_entry + UNUSED_BYTE);
        check_refused("blocks.idx is altered");
        flip_bit(path, last_entry + UNUSED_BYTE);
    }
    kiln_checkpoint_close(open_checkpoint(STORE, 2));
    swap_first_sections(path);
    check_refused("blocks.idx is altered");
    restore(3, 1);
    cut_file(path, SECTION);
    check_refused("blocks.idx is truncated");
    remove_tree(path);
    check_refused("blocks.idx is missing");
    free(path);
}

TEST_MAIN(CASE(any_ranks_read_what_any_wrote), CASE(damage_to_any_section_shows_on_opening))
