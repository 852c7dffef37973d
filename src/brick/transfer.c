/* Setting a transfer up and winding it down. */
#include "base/text.h"
#include "brick/pipeline.h"
#include "team/node.h"

#define LEAST_COLD_BYTES (16 * MIB)
#define LANE_SPANS 2

static kiln_status create(struct transfer **made, const struct transfer_request *request)
{
    *made = NULL;
    int *proxies = NULL;
    kiln_status status = KILN_OK;
    if (request->options->aggregators > 0)
        status = node_groups(request->team, request->options->aggregators, &proxies);
    THEN(status, ALLOCATE(*made, 1));
    if (status >= 0) {
        struct transfer *transfer = *made;
        transfer->request = *request;
        transfer->unsynced = NONE_UNSYNCED;
        struct conventions previous = conventions_enter(); /* all ranks must round alike */
        transfer->sizes = choose_sizes(request);
        status = plan_build(&transfer->plan,
                            &(struct plan_request){
                                .fields = request->fields,
                                .field_count = request->field_count,
                                .rank = request->team->rank,
                                .proxies = proxies,
                                .block_size = request->block_size,
                                .span_bytes = transfer->sizes.span,
                                .stripe = request->writing ? request->options->stripe : 1,
                            });
        conventions_leave(&previous);
    }
    free(proxies);
    if (!request->writing)
        THEN(status, table_load(*made));
    return status;
}

static size_t lane_capacity(const struct transfer *transfer, const message_vector *messages)
{
    int64_t total = 0;
    for (size_t i = 0; i < messages->count; i++)
        total += round_up(messages->items[i].bytes, MESSAGE_ALIGNMENT);
    return (size_t)round_up(MIN(total, LANE_SPANS * transfer->sizes.span), IO_ALIGNMENT);
}

static size_t bounce_bytes(const struct transfer *transfer)
{
    size_t bytes = 0;
    for (size_t i = 0; i < transfer->request.field_count; i++) {
        const struct transfer_field *field = &transfer->request.fields[i];
        if (field->holding.source)
            bytes = MAX(bytes, MAX((size_t)transfer->sizes.span, field->info->element_size));
    }
    return bytes;
}

static kiln_status divide_arena(struct transfer *transfer)
{
    const struct transfer_request *request = &transfer->request;
    int64_t total = 0;
    for (size_t i = 0; i < transfer->plan.batches.count; i++)
        total += (int64_t)batch_room(&transfer->plan.batches.items[i]);
    int64_t most = MAX(transfer->sizes.ring, request->background_bytes);
    transfer->ring.capacity = (size_t)round_up(MIN(total, most), IO_ALIGNMENT);
    transfer->fills_cold_memory =
        (!request->writing || request->background_bytes > 0) && total >= LEAST_COLD_BYTES;
    transfer->as_owner.messages = &transfer->plan.as_owner;
    transfer->as_holder.messages = &transfer->plan.as_holder;
    transfer->as_owner.ring.capacity = lane_capacity(transfer, &transfer->plan.as_owner);
    transfer->as_holder.ring.capacity = lane_capacity(transfer, &transfer->plan.as_holder);

    struct ring *rings[] = {&transfer->as_owner.ring, &transfer->as_holder.ring, &transfer->ring};
    size_t size = bounce_bytes(transfer);
    for (size_t i = 0; i < COUNT_OF(rings); i++)
        size += rings[i]->capacity;
    TRY(arena_reserve(request->arena, MAX(size, 1U)));
    char *next = request->arena->base;
    for (size_t i = 0; i < COUNT_OF(rings); i++) {
        rings[i]->base = next;
        next += rings[i]->capacity;
    }
    transfer->bounce = next;
    return KILN_OK;
}

static int choose_threads(const struct transfer *transfer)
{
    /* Writers to one file in memory take turns, and threads would only spin for theirs. */
    bool only_copies = file_set_is_in_memory(transfer->files) && !transfer->encodes;
    return file_set_is_threaded(transfer->files) && !only_copies ? transfer->sizes.threads : 0;
}

/* Or reading many fields one by one would take quadratic time. */
static void narrow_to_files_read(const struct plan *plan, struct file_set_request *files)
{
    files->first = plan->blocks.count > 0 ? files->end : 0;
    files->end = 0;
    for (size_t i = 0; i < plan->blocks.count; i++) {
        files->first = MIN(files->first, plan->blocks.items[i].entry.file);
        files->end = MAX(files->end, (size_t)plan->blocks.items[i].entry.file + 1);
    }
}

static kiln_status create_files(struct transfer *transfer)
{
    const struct transfer_request *request = &transfer->request;
    bool has_mpi = request->team->comm != MPI_COMM_NULL;
    bool delivers = !request->writing && !request->verify;
    struct file_set_request files = {
        .directory = request->directory,
        .specs = request->files,
        .end = request->file_count,
        .writing = request->writing,
        /* With no worker, only the page cache lets the device write while this thread packs. */
        .direct = request->options->direct && (!request->writing || transfer->sizes.threads > 0),
        .depth = transfer->sizes.depth,
        .unsynced = &transfer->unsynced,
        .recycles = delivers && transfer->fills_cold_memory,
        .reads_cache = delivers,
        .driver = has_mpi ? request->options->driver : DRIVER_POSIX,
        .patience = name_patience(request),
        .options = request->options,
    };
    if (!request->writing)
        narrow_to_files_read(&transfer->plan, &files);
    return file_set_create(&transfer->files, &files);
}

static kiln_status prepare_writes(struct transfer *transfer)
{
    if (transfer->request.team->rank == 0)
        TRY(file_set_apply_hints(transfer->files));
    write_announce(transfer);
    return transfer->request.background_bytes > 0 ? KILN_OK : file_set_open_ahead(transfer->files);
}

static kiln_status equip(struct transfer *transfer)
{
    const struct transfer_request *request = &transfer->request;
    choose_workers(&transfer->sizes, request, transfer->plan.batches.count);
    TRY(divide_arena(transfer));
    TRY(create_files(transfer));
    for (int i = 0; i < MAX_WORKERS; i++)
        transfer->benches[i].coder.block_size = (size_t)request->block_size;
    for (size_t i = 0; i < request->field_count; i++) {
        transfer->encodes |= request->options->compress || request->fields[i].info->lossy;
        transfer->verdict.total_bytes += request->fields[i].info->raw_bytes;
    }
    if (request->verify)
        TRY(ALLOCATE(transfer->verdict.reported, request->file_count));
    if (request->writing)
        TRY(prepare_writes(transfer));
    return workers_create(&transfer->workers, transfer->plan.batches.count,
                          choose_threads(transfer), request->writing ? write_job : read_job,
                          transfer);
}

/* `needed` has a byte for each file. */
static void mark_needed(const struct transfer *transfer, bool *needed)
{
    for (size_t i = 0; i < transfer->plan.blocks.count; i++)
        needed[transfer->plan.blocks.items[i].entry.file] = true;
}

/* Rank 0 decides what is missing. For other ranks, a name may only be late. */
static kiln_status check_needed_files(const struct transfer *transfer)
{
    const struct transfer_request *request = &transfer->request;
    size_t words = (size_t)divide_up((int64_t)request->file_count, sizeof(int64_t));
    bool *needed;
    kiln_status status = team_agree(request->team, ALLOCATE(needed, words * sizeof(int64_t)));
    if (status >= 0)
        mark_needed(transfer, needed);
    THEN(status, team_reduce(request->team, needed, words, REDUCE_OR));
    for (size_t i = 0; status >= 0 && request->team->rank == 0 && i < request->file_count; i++)
        if (needed[i])
            status = file_spec_check(request->directory, &request->files[i]);
    free(needed);
    return team_agree(request->team, status);
}

kiln_status transfer_start(struct transfer **transfer, const struct transfer_request *request)
{
    kiln_status status = create(transfer, request);
    THEN(status, equip(*transfer));
    TRY(team_agree(request->team, status));
    if (!request->writing && !request->verify)
        TRY(check_needed_files(*transfer));
    pump(*transfer);
    return KILN_OK;
}

bool transfer_is_done(const struct transfer *transfer)
{
    return workers_finished(transfer->workers) == transfer->plan.batches.count;
}

/* `lows` and `sums` have two numbers for each field. */
static kiln_status reduce_results(struct transfer *transfer, double *lows, int64_t *sums)
{
    const struct transfer_request *request = &transfer->request;
    for (size_t i = 0; i < 2 * request->field_count; i++)
        lows[i] = INFINITY;
    for (size_t i = 0; i < transfer->plan.spans.count; i++) {
        const struct span *span = &transfer->plan.spans.items[i];
        size_t at = 2 * (size_t)span->range.field;
        lows[at] = MIN(lows[at], span->stats.minimum);
        lows[at + 1] = MIN(lows[at + 1], -span->stats.maximum);
        sums[at] += span->stats.non_finite;
    }
    for (size_t i = 0; i < transfer->plan.blocks.count; i++) {
        const struct block *block = &transfer->plan.blocks.items[i];
        sums[2 * (size_t)transfer->plan.spans.items[block->span].range.field + 1] +=
            block->entry.length;
    }
    TRY(team_reduce(request->team, lows, 2 * request->field_count, REDUCE_MIN_DOUBLE));
    TRY(team_reduce(request->team, sums, 2 * request->field_count, REDUCE_SUM));
    for (size_t i = 0; i < request->field_count; i++) {
        request->fields[i].stats = (struct stats){lows[2 * i], -lows[2 * i + 1], sums[2 * i]};
        request->fields[i].stored_bytes = sums[2 * i + 1];
    }
    return KILN_OK;
}

kiln_status transfer_finish(struct transfer *transfer)
{
    const struct transfer_request *request = &transfer->request;
    kiln_status status = workers_finish(transfer->workers);
    transfer->workers = NULL;
    file_set_free(transfer->files);
    transfer->files = NULL;
    TRY(team_await(request->team));
    if (!request->writing || !request->index)
        return team_agree(request->team, status);

    double *lows = NULL;
    int64_t *sums = NULL;
    THEN(status, ALLOCATE(lows, 2 * request->field_count));
    THEN(status, ALLOCATE(sums, 2 * request->field_count));
    status = team_agree(request->team, status);
    THEN(status, reduce_results(transfer, lows, sums));
    free(lows);
    free(sums);
    return status;
}

struct unsynced *transfer_unsynced(struct transfer *transfer)
{
    return &transfer->unsynced;
}

kiln_status transfer_sync(struct transfer *transfer, kiln_status status)
{
    THEN(status, unsynced_sync(&transfer->unsynced));
    TRY(team_await(transfer->request.team));
    return team_agree(transfer->request.team, status);
}

void transfer_free(struct transfer *transfer)
{
    if (!transfer)
        return;
    workers_finish(transfer->workers);
    file_set_free(transfer->files);
    unsynced_drop(&transfer->unsynced);
    for (int i = 0; i < MAX_WORKERS; i++) {
        coder_free(&transfer->benches[i].coder);
        arena_free(&transfer->benches[i].scratch);
    }
    plan_free(&transfer->plan);
    free(transfer->verdict.reported);
    free(transfer);
}

kiln_status transfer_run(const struct transfer_request *request)
{
    struct transfer *transfer;
    kiln_status status = transfer_start(&transfer, request);
    THEN(status, transfer_finish(transfer));
    if (request->writing)
        THEN(status, transfer_sync(transfer, KILN_OK));
    transfer_free(transfer);
    return status;
}

kiln_status transfer_find_files(const struct transfer_request *request, bool *needed)
{
    struct transfer *transfer;
    kiln_status status = create(&transfer, request);
    if (status >= 0)
        mark_needed(transfer, needed);
    transfer_free(transfer);
    return status;
}
