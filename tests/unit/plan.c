/* The plans of all ranks side by side, for more ranks than a test could start. */
#include "brick/plan.h"
#include "sending.h"
#include "unit.h"

enum { MAX_RANKS = 100, FIELDS = 3, BLOCK = 64 };

struct job {
    int ranks;
    int proxies[MAX_RANKS];
    kiln_field_info arrays[FIELDS];
    struct transfer_field fields[FIELDS];
    struct plan_request request;
    struct plan plans[MAX_RANKS];
    int64_t blocks;
};

static void build_plans(struct job *job)
{
    job->request.fields = job->fields;
    for (int rank = 0; rank < job->ranks; rank++) {
        job->request.rank = rank;
        REQUIRE(plan_build(&job->plans[rank], &job->request) == KILN_OK);
    }
}

static struct job *random_job(rng *random)
{
    struct job *job = zeroed(sizeof *job);
    job->ranks = (int)random_between(random, 1, one_in(random, 2) ? 8 : MAX_RANKS);
    int group = one_in(random, 2) ? 1 : (int)random_between(random, 2, 8);
    for (int rank = 0; rank < job->ranks; rank++)
        job->proxies[rank] = rank - rank % group;
    bool sharded = one_in(random, 2);
    for (int i = 0; i < FIELDS; i++) {
        kiln_field_info *array = &job->arrays[i];
        struct transfer_field *field = &job->fields[i];
        *array = random_array(random, 1500,
                              one_in(random, 9) ? 70 : (size_t)random_between(random, 1, 9));
        size_t boxes = (size_t)random_between(random, 1, 2 * job->ranks);
        *field = (struct transfer_field){.info = array, .first_block = job->blocks};
        field->boxes = random_map(random, array, job->ranks, boxes, one_in(random, 2));
        field->pieces = sharded ? random_map(random, array, 3, 12, true) : NULL;
        job->blocks += index_block_count(array, field->pieces, BLOCK);
    }
    job->request = (struct plan_request){
        .field_count = FIELDS,
        .proxies = group > 1 ? job->proxies : NULL,
        .block_size = BLOCK,
        .span_bytes = BLOCK << random_between(random, 0, 6),
        .stripe = 16 << random_between(random, 0, 6),
    };
    build_plans(job);
    return job;
}

static void free_job(struct job *job)
{
    for (int rank = 0; rank < job->ranks; rank++)
        plan_free(&job->plans[rank]);
    for (int i = 0; i < FIELDS; i++) {
        rank_map_free((struct rank_map *)job->fields[i].boxes);
        rank_map_free((struct rank_map *)job->fields[i].pieces);
    }
    free(job);
}

static int64_t bytes_of_box(const struct job *job, const struct range *range, size_t box)
{
    const struct transfer_field *field = &job->fields[range->field];
    struct stream stream = plan_stream(field, range->piece);
    struct cut cut;
    stream_cut(&stream, range->offset, range->bytes, &cut);
    struct box held = rank_map_box(field->boxes, box);
    return cut_bytes_in(&cut, stream.ndim, &held);
}

START_TEST(each_wanted_block_has_one_owner_and_no_other_is_touched)
{
    EACH_SEED (random) {
        struct job *job = random_job(&random);
        int *owners = zeroed((size_t)job->blocks * sizeof *owners);
        for (int rank = 0; rank < job->ranks; rank++)
            for (size_t i = 0; i < job->plans[rank].blocks.count; i++) {
                owners[job->plans[rank].blocks.items[i].number]++;
                REQUIRE(job->fields->pieces || job->proxies[rank] == rank);
            }
        int64_t number = 0;
        for (uint32_t i = 0; i < FIELDS; i++) {
            const struct transfer_field *field = &job->fields[i];
            for (uint32_t piece = 0; piece < (field->pieces ? field->pieces->count : 1); piece++)
                for (int64_t at = 0, end = plan_stream(field, piece).bytes; at < end; at += BLOCK) {
                    struct range block = {i, piece, at, .bytes = MIN(BLOCK, end - at)};
                    bool wanted = false;
                    for (size_t box = 0; !wanted && box < field->boxes->count; box++)
                        wanted = bytes_of_box(job, &block, box) > 0;
                    REQUIRE(owners[number++] == wanted);
                }
        }
        REQUIRE(number == job->blocks);
        free(owners);
        free_job(job);
    }
}

static int64_t bytes_of_parts(const struct job *job, int rank, const struct range *range,
                              int holder)
{
    int64_t bytes = 0;
    for (uint32_t i = 0; i < range->part_count; i++) {
        uint32_t box = job->plans[rank].parts.items[range->first_part + i];
        REQUIRE(job->fields[range->field].boxes->ranks[box] == holder);
        bytes += bytes_of_box(job, range, box);
    }
    return bytes;
}

/* Delivers the owner's next message if it is also next at its holder, and returns its bytes. */
static int64_t deliver(const struct job *job, int owner, size_t *as_owner, size_t *as_holder)
{
    if (as_owner[owner] == job->plans[owner].as_owner.count)
        return 0;
    const struct message *here = &job->plans[owner].as_owner.items[as_owner[owner]];
    int holder = here->peer;
    REQUIRE(holder != owner && as_holder[holder] < job->plans[holder].as_holder.count);
    const struct message *there = &job->plans[holder].as_holder.items[as_holder[holder]];
    if (there->peer != owner)
        return 0;
    REQUIRE(here->range.field == there->range.field && here->range.piece == there->range.piece);
    REQUIRE(here->range.offset == there->range.offset && here->bytes == there->bytes);
    REQUIRE(here->bytes > 0 && here->bytes <= job->request.span_bytes);
    REQUIRE(here->bytes == bytes_of_parts(job, owner, &here->range, holder));
    REQUIRE(here->bytes == bytes_of_parts(job, holder, &there->range, holder));
    as_owner[owner]++;
    as_holder[holder]++;
    return here->bytes;
}

START_TEST(every_cell_arrives_even_with_room_for_one_message)
{
    EACH_SEED (random) {
        struct job *job = random_job(&random);
        size_t as_owner[MAX_RANKS] = {0}, as_holder[MAX_RANKS] = {0};
        int64_t moved = 0, held = 0;
        for (int64_t before = -1; moved > before;) {
            before = moved;
            for (int rank = 0; rank < job->ranks; rank++)
                moved += deliver(job, rank, as_owner, as_holder);
        }
        for (int rank = 0; rank < job->ranks; rank++) {
            const struct plan *plan = &job->plans[rank];
            REQUIRE(as_owner[rank] == plan->as_owner.count);
            REQUIRE(as_holder[rank] == plan->as_holder.count);
            for (size_t i = 0; i < plan->spans.count; i++)
                moved += bytes_of_parts(job, rank, &plan->spans.items[i].range, rank);
            for (size_t i = 0; i < plan->batches.count; i++)
                REQUIRE(plan->batches.items[i].bytes <= job->request.span_bytes);
        }
        for (int i = 0; i < FIELDS; i++)
            for (size_t box = 0; box < job->fields[i].boxes->count; box++)
                held += rank_map_cells(job->fields[i].boxes, box) *
                        (int64_t)job->arrays[i].element_size;
        REQUIRE(moved == held);
        free_job(job);
    }
}

/* Uneven slabs of a field of 2 GB, the last rank's first. */
static struct job *slab_job(bool sharded)
{
    struct job *job = zeroed(sizeof *job);
    struct rank_map *map;
    job->ranks = MAX_RANKS;
    job->arrays[0] = (kiln_field_info){.order = KILN_ORDER_C, .ndim = 2, .element_size = 8};
    REQUIRE(rank_map_create(&map, 2, MAX_RANKS) == KILN_OK);
    int64_t *shape = job->arrays[0].shape;
    shape[1] = 100003;
    for (int rank = MAX_RANKS - 1; rank >= 0; rank--) {
        struct box slab = {{shape[0]}, {10 + rank % 7 * 5, shape[1]}};
        rank_map_put(map, (size_t)rank, rank, &slab);
        shape[0] += slab.count[0];
    }
    REQUIRE(rank_map_index(map) == KILN_OK);
    job->fields[0] = (struct transfer_field){job->arrays, .boxes = map};
    job->fields[0].pieces = sharded ? map : NULL;
    job->request = (struct plan_request){
        .field_count = 1, .block_size = 64 * KIB, .span_bytes = 2 * MIB, .stripe = MIB};
    build_plans(job);
    job->fields[0].pieces = NULL; /* or it would be freed twice */
    return job;
}

START_TEST(slabs_exchange_only_their_edges_and_start_on_stripes)
{
    struct job *job = slab_job(false);
    for (const struct plan *plan = job->plans; plan < job->plans + job->ranks; plan++) {
        int64_t sent = 0;
        for (size_t i = 0; i < plan->as_holder.count; i++)
            sent += plan->as_holder.items[i].bytes;
        REQUIRE(sent <= 3 * MIB && plan->spans.count > 0);
        for (size_t i = 0; i < plan->spans.count; i++)
            REQUIRE(plan->spans.items[i].range.offset % MIB == 0);
    }
    free_job(job);
}

/* Extents of 16 to 48 cells a rank, which half the time divide evenly. */
static struct rank_map *random_grid(rng *random, kiln_field_info *array)
{
    *array = (kiln_field_info){
        .order = one_in(random, 2) ? KILN_ORDER_C : KILN_ORDER_F, .ndim = 3, .element_size = 8};
    int grid[3], ranks = 1;
    bool is_even = one_in(random, 2);
    for (int d = 0; d < 3; d++) {
        ranks *= grid[d] =
            one_in(random, 3) ? 1 : (int)random_between(random, 2, MIN(32, MAX(300 / ranks, 2)));
        array->shape[d] = grid[d] * random_between(random, 16, 48) +
                          (is_even ? 0 : random_between(random, 0, grid[d] - 1));
    }
    return grid_map(array, grid);
}

START_TEST(an_owner_goes_through_its_run_with_one_jump_at_most)
{
    EACH_SEED (random) {
        kiln_field_info array;
        struct rank_map *map = random_grid(&random, &array);
        REQUIRE(rank_map_index(map) == KILN_OK);
        struct transfer_field field = {&array, .boxes = map};
        struct plan plan;
        REQUIRE(plan_build(&plan, &(struct plan_request){.fields = &field,
                                                         .field_count = 1,
                                                         .rank = (int)random_between(
                                                             &random, 0, (int64_t)map->count - 1),
                                                         .block_size = 4 * KIB,
                                                         .span_bytes = 8 * KIB}) == KILN_OK);
        int jumps = 0;
        for (const struct span *span = plan.spans.items + 1;
             span < plan.spans.items + plan.spans.count; span++)
            jumps += span->range.offset != span[-1].range.offset + span[-1].range.bytes;
        REQUIRE(plan.spans.count > 1 && jumps <= 1);
        plan_free(&plan);
        rank_map_free(map);
    }
}

START_TEST(writing_shards_exchanges_nothing)
{
    struct job *job = slab_job(true);
    for (const struct plan *plan = job->plans; plan < job->plans + job->ranks; plan++)
        REQUIRE(plan->spans.count > 0 && !plan->as_holder.count && !plan->as_owner.count);
    free_job(job);
}

START_TEST(no_rank_of_a_grid_sends_much_more_than_an_owner_takes)
{
    EACH_SEED (random) {
        kiln_field_info array;
        struct rank_map *map = random_grid(&random, &array);
        int64_t span = 2048 << random_between(&random, 0, 2);
        struct sending sending;
        REQUIRE(sending_measure(&sending, &array, map, span >> random_between(&random, 0, 2), span,
                                10000) == KILN_OK);
        /* Whole spans move, so a rank may meet a part of one more at either end of a round. */
        REQUIRE(sending.busiest < 3 && sending.busiest_buffered < 1.5);
        rank_map_free(map);
    }
}

START_TEST(blocks_grow_so_that_the_index_stays_small)
{
    ck_assert_int_eq(transfer_block_size(0), 128 * KIB);
    ck_assert_int_eq(transfer_block_size(32 * GIB), 128 * KIB);
    ck_assert_int_eq(transfer_block_size(33 * GIB), 256 * KIB);
    ck_assert_int_eq(transfer_block_size(MAX_EXACT), MAX_BLOCK_SIZE);
}

void add_plan_tests(TCase *tests)
{
    tcase_add_test(tests, each_wanted_block_has_one_owner_and_no_other_is_touched);
    tcase_add_test(tests, every_cell_arrives_even_with_room_for_one_message);
    tcase_add_test(tests, slabs_exchange_only_their_edges_and_start_on_stripes);
    tcase_add_test(tests, an_owner_goes_through_its_run_with_one_jump_at_most);
    tcase_add_test(tests, writing_shards_exchanges_nothing);
    tcase_add_test(tests, no_rank_of_a_grid_sends_much_more_than_an_owner_takes);
    tcase_add_test(tests, blocks_grow_so_that_the_index_stays_small);
}
