/* Fields that a callback supplies. */
#include "support/job.h"

#include <pthread.h>
#include <string.h>
#include <sys/statvfs.h>

typedef struct supplier {
    kiln_field field;
    pthread_t thread;
    int64_t cells_given, next_cell;
    int64_t fail_after; /* cells; zero: never */
} supplier;

static kiln_status supply(void *context, const int64_t *start, const int64_t *count, void *cells)
{
    supplier *from = context;
    const kiln_field *field = &from->field;
    CHECK(pthread_equal(from->thread, pthread_self()));
    kiln_box_info box = {0};
    int64_t position = 0;
    for (int i = 0; i < field->ndim; i++) {
        int d = field->order == KILN_ORDER_C ? i : field->ndim - 1 - i;
        CHECK(start[d] >= field->start[d]);
        CHECK(start[d] + count[d] <= field->start[d] + field->count[d]);
        box.start[d] = start[d];
        box.count[d] = count[d];
        position = position * field->shape[d] + start[d];
    }
    /* A record that straddles two transfers is asked for by both. */
    bool may_repeat = (field->record_size & (field->record_size - 1)) != 0;
    if (ranks == 1)
        CHECK(position == from->next_cell || (may_repeat && position == from->next_cell - 1));
    from->next_cell = position + cell_count(field->ndim, count);
    from->cells_given += cell_count(field->ndim, count);
    if (from->fail_after && from->cells_given > from->fail_after)
        return KILN_ERR_IO;

    sample *part = sample_new(field);
    sample_add(part, &box, NULL, NULL);
    sample_fill(part, 4);
    memcpy(cells, part->field.data,
           (size_t)cell_count(field->ndim, count) * field_element_size(field));
    sample_free(part);
    return KILN_OK;
}

static sample *bind_supplier(kiln_store *store, supplier *from, kiln_order order, size_t size)
{
    kiln_field field = {"u", NULL, KILN_RECORD, order, 3, {67, 71, 73}, .record_size = size};
    sample *u = sample_split(&field, 0);
    *from = (supplier){.field = u->field, .thread = pthread_self()};
    from->field.data = NULL;
    from->field.source = supply;
    from->field.source_context = from;
    OK_LOCAL(kiln_bind(store, &from->field));
    return u;
}

static void a_source_is_asked_for_each_cell_once(void)
{
    static const char *const options[] = {"layout=global", "aggregators=1", "layout=sharded",
                                          "compress=zstd", "driver=mpiio"};
    for (size_t i = 0; i < 2 * LENGTH(options); i++) {
        trying("%s, round %zu", options[i / 2], i);
        supplier from;
        kiln_store *store = open_store(STORE, text("buffer=1M,%s", options[i / 2]));
        sample *u = bind_supplier(store, &from, i % 2 ? KILN_ORDER_C : KILN_ORDER_F, 8 + i % 3);
        OK(i % 4 ? kiln_save(store, 1, 0) : kiln_save_async(store, 1, 0));
        int64_t repeats = from.cells_given - cell_count(3, u->field.count);
        CHECK(repeats == 0 || (i % 3 > 0 && repeats > 0 && repeats < 100));
        OK_LOCAL(kiln_bind(store, &u->field));
        OK(kiln_restore(store, KILN_LATEST, NULL));
        OK(kiln_close(store));
        CHECK_SAMPLE(u, 4);
        sample_free(u);
        remove_tree(STORE);
    }
}

static void a_failing_source_fails_the_save_everywhere(void)
{
    for (int sharded = 0; sharded < 2; sharded++) {
        supplier from;
        kiln_store *store = open_store(STORE, sharded ? "buffer=1M,compress=zstd" : "buffer=1M");
        sample_free(bind_supplier(store, &from, KILN_ORDER_C, 16));
        from.fail_after = rank == ranks - 1 ? cell_count(3, from.field.count) / 2 : 0;
        EXPECT(kiln_save(store, 1, 0), KILN_ERR_IO, "u");
        OK(kiln_close(store));
        CHECK_STEPS("");
        CHECK_NO_DEBRIS();
    }
}

static kiln_status never_asked(void *context, const int64_t *start, const int64_t *count,
                               void *cells)
{
    CHECK(!context && !start && !count && !cells);
    return KILN_ERR_IO;
}

static void check_refusal(const char *options, int64_t bytes, kiln_status status, const char *words)
{
    kiln_store *store = open_store(STORE, options);
    OK_LOCAL(
        kiln_bind(store, &(kiln_field){"u", NULL, KILN_UINT8, .ndim = 1, .shape = {bytes},
                                       .count = {rank == 0 ? bytes : 0}, .source = never_asked}));
    EXPECT(kiln_save(store, 1, 0), status, words);
    OK(kiln_close(store));
    CHECK_NO_DEBRIS();
}

static void an_absurd_shape_is_refused_before_it_is_planned(void)
{
    const int64_t most = INT64_C(1) << 46;
    check_refusal("compress=zstd", most + 1, KILN_ERR_INVALID, "64.0 TiB|more ranks");
    struct statvfs disk;
    CHECK(statvfs(".", &disk) == 0);
    if (disk.f_blocks * disk.f_frsize < (uint64_t)most)
        check_refusal(NULL, most, KILN_ERR_NO_SPACE, "no room|64.0 TiB|free");
}

static void a_source_cannot_be_restored_into(void)
{
    supplier from;
    kiln_store *store = open_store(STORE, NULL);
    sample_free(bind_supplier(store, &from, KILN_ORDER_C, 1));
    OK(kiln_save(store, 1, 0));
    EXPECT(kiln_restore(store, 1, NULL), KILN_ERR_INVALID, "source");
    OK(kiln_close(store));
}

TEST_MAIN(CASE(a_source_is_asked_for_each_cell_once),
          CASE(a_failing_source_fails_the_save_everywhere),
          CASE(an_absurd_shape_is_refused_before_it_is_planned),
          CASE(a_source_cannot_be_restored_into))
