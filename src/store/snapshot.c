#include "store/snapshot.h"

#include <inttypes.h>

#include "team/node.h"

#define MAX_RANK_BYTES (65536 * GIB) /* whose plan takes some GiB */

static kiln_status check_list_count(const struct binding *binding)
{
    const kiln_list *list = &binding->list;
    if (binding->kind != BOUND_LIST || (*list->count >= 0 && *list->count <= list->capacity))
        return KILN_OK;
    return FAIL(KILN_ERR_INVALID, "list '%s' has the count %" PRId64 " and the capacity %" PRId64,
                binding->name, *list->count, list->capacity);
}

static kiln_status add_array(struct snapshot *snapshot, const struct binding *binding,
                             struct records records)
{
    kiln_info *summary = &snapshot->metadata.info;
    size_t number = summary->field_count++;
    kiln_field_info *info = &snapshot->metadata.fields[number];
    snapshot->fields[number].info = info;
    kiln_status status =
        binding_part(binding, records, true, info, &snapshot->fields[number].holding);
    info->name = info->record_type = NULL;
    TRY(status);
    TRY(DUPLICATE(info->name, binding->name));
    if (binding->record_type)
        TRY(DUPLICATE(info->record_type, binding->record_type));
    summary->lossy |= info->lossy != KILN_LOSSY_NONE;
    if (!size_add(&summary->raw_bytes, info->raw_bytes))
        return FAIL(KILN_ERR_INVALID, "the size of all fields overflows the limit of 2^53 bytes");
    return KILN_OK;
}

static kiln_status check_share(const struct snapshot *snapshot)
{
    double bytes = 0;
    for (size_t i = 0; i < snapshot->metadata.info.field_count; i++) {
        const struct transfer_field *field = &snapshot->fields[i];
        for (size_t k = 0; k < field->holding.views.count; k++)
            bytes += (double)piece_bytes(field->info, &field->holding.views.items[k].box);
    }
    if (bytes <= (double)MAX_RANK_BYTES)
        return KILN_OK;
    return FAIL(KILN_ERR_INVALID, "one rank can save at most %s; use more ranks",
                phrase_bytes(MAX_RANK_BYTES).text);
}

/* `totals` and `ends` have room for each list. */
static kiln_status measure_lists(const struct team *team, const struct bindings *bindings,
                                 int64_t *totals, int64_t *ends)
{
    size_t lists = 0;
    for (size_t i = 0; i < bindings->all.count; i++)
        if (bindings->all.items[i]->kind == BOUND_LIST)
            totals[lists++] = *bindings->all.items[i]->list.count;
    return team_prefix(team, totals, ends, lists);
}

static kiln_status add_bindings(struct snapshot *snapshot, const struct bindings *bindings,
                                const int64_t *totals, const int64_t *ends)
{
    struct metadata *metadata = &snapshot->metadata;
    for (size_t i = 0; i < bindings->all.count; i++) {
        const struct binding *binding = bindings->all.items[i];
        struct records records = {0};
        if (binding->kind == BOUND_LIST) {
            records.count = *binding->list.count;
            records.start = *ends++ - records.count;
            records.total = *totals++;
        }
        kiln_status status =
            binding->kind == BOUND_VALUE
                ? binding_copy_value(binding, &metadata->values[metadata->info.value_count++])
                : add_array(snapshot, binding, records);
        TRY(ERROR_IN(status, "%s '%s'", binding_kind_name(binding), binding->name));
    }
    return check_share(snapshot);
}

static kiln_status copy_bindings(struct snapshot *snapshot, const struct team *team,
                                 const struct bindings *bindings)
{
    size_t count = bindings->all.count;
    int64_t *sums;
    kiln_status status = ALLOCATE(sums, 2 * count);
    THEN(status, ALLOCATE(snapshot->metadata.fields, count));
    THEN(status, ALLOCATE(snapshot->metadata.values, count));
    THEN(status, ALLOCATE(snapshot->fields, count));
    for (size_t i = 0; i < count; i++)
        THEN(status, check_list_count(bindings->all.items[i]));
    status = team_agree(team, status);
    THEN(status, measure_lists(team, bindings, sums, sums + count));
    THEN(status, team_agree(team, add_bindings(snapshot, bindings, sums, sums + count)));
    free(sums);
    return status;
}

static kiln_status assign_shards(struct snapshot *snapshot, struct engine *engine)
{
    int *leaders;
    kiln_status status = node_groups(&engine->team, engine->options.files_per_node, &leaders);
    for (int rank = 0; status >= 0 && rank < engine->team.size; rank++) {
        if (rank == leaders[engine->team.rank])
            snapshot->shard = snapshot->metadata.file_count;
        snapshot->metadata.file_count += leaders[rank] == rank;
    }
    free(leaders);
    TRY(status);
    return node_counter(&engine->team, engine->options.files_per_node, &snapshot->shard_end);
}

static kiln_status choose_layout(struct snapshot *snapshot, struct engine *engine)
{
    const struct options *options = &engine->options;
    kiln_info *info = &snapshot->metadata.info;
    if (info->lossy && options->layout == KILN_LAYOUT_GLOBAL)
        return FAIL(KILN_ERR_INVALID, "a lossy field needs layout=sharded, not layout=global");
    info->compressed = options->compress || info->lossy;
    if (!info->compressed && options->layout != KILN_LAYOUT_SHARDED) {
        snapshot->metadata.file_count = info->field_count;
        return KILN_OK;
    }
    info->layout = KILN_LAYOUT_SHARDED;
    return assign_shards(snapshot, engine);
}

static kiln_status place_fields(struct snapshot *snapshot, const map_cache *maps)
{
    struct metadata *metadata = &snapshot->metadata;
    TRY(ALLOCATE(metadata->maps, maps->count));
    for (; metadata->map_count < maps->count; metadata->map_count++)
        metadata->maps[metadata->map_count] = maps->items[metadata->map_count].map;

    metadata->info.block_size = transfer_block_size(metadata->info.raw_bytes);
    for (size_t i = 0; i < metadata->info.field_count; i++)
        metadata->fields[i].rank_map = snapshot->fields[i].map_number;
    int64_t blocks;
    TRY(metadata_place_fields(metadata, &blocks));
    for (size_t i = 0; i < metadata->info.field_count; i++) {
        snapshot->fields[i].pieces = metadata_pieces(metadata, i);
        snapshot->fields[i].file = i;
        snapshot->fields[i].first_block = metadata->first_blocks[i];
    }
    if (blocks > MAX_BLOCKS)
        return FAIL(KILN_ERR_INVALID, "the fields make %" PRId64 " blocks; the limit is %" PRId64,
                    blocks, MAX_BLOCKS);
    metadata->index = (struct file_spec){INDEX_NAME, blocks * INDEX_ENTRY_BYTES};
    return KILN_OK;
}

static kiln_status name_files(struct metadata *metadata)
{
    TRY(ALLOCATE(metadata->files, metadata->file_count));
    for (size_t i = 0; i < metadata->file_count; i++) {
        char name[DATA_FILE_NAME_SIZE];
        metadata_file_name(name, metadata, i);
        TRY(DUPLICATE(metadata->files[i].name, name));
    }
    return KILN_OK;
}

kiln_status snapshot_take(struct snapshot *snapshot, struct engine *engine,
                          const struct bindings *bindings)
{
    TRY(copy_bindings(snapshot, &engine->team, bindings));
    TRY(maps_gather(&engine->team, &engine->maps, snapshot->fields,
                    snapshot->metadata.info.field_count, true));
    TRY(choose_layout(snapshot, engine));
    kiln_status status = place_fields(snapshot, &engine->maps);
    THEN(status, name_files(&snapshot->metadata));
    return team_agree(&engine->team, status);
}

void snapshot_add_results(struct snapshot *snapshot)
{
    struct metadata *metadata = &snapshot->metadata;
    struct stats all = NO_STATS;
    for (size_t i = 0; i < metadata->info.field_count; i++) {
        const struct transfer_field *field = &snapshot->fields[i];
        metadata->fields[i].minimum = field->stats.minimum;
        metadata->fields[i].maximum = field->stats.maximum;
        metadata->fields[i].non_finite = field->stats.non_finite;
        metadata->fields[i].stored_bytes = field->stored_bytes;
        stats_merge(&all, &field->stats);
    }
    for (size_t i = 0; i < metadata->info.value_count; i++) {
        const kiln_value_info *value = &metadata->values[i];
        stats_add(&all, value->dtype, value->data, value->count * kiln_dtype_size(value->dtype));
    }
    metadata->info.non_finite = all.non_finite;
    for (size_t i = 0; snapshot->shard_end && i < metadata->file_count; i++)
        metadata->files[i].size = round_up(metadata->files[i].size, IO_ALIGNMENT);
}

void snapshot_free(struct snapshot *snapshot)
{
    struct metadata *metadata = &snapshot->metadata;
    transfer_fields_free(snapshot->fields, metadata->info.field_count);
    for (size_t i = 0; i < metadata->info.field_count; i++) {
        free((char *)metadata->fields[i].name);
        free((char *)metadata->fields[i].record_type);
    }
    for (size_t i = 0; i < metadata->info.value_count; i++)
        free((char *)metadata->values[i].name);
    for (size_t i = 0; metadata->files && i < metadata->file_count; i++)
        free((char *)metadata->files[i].name);
    metadata->map_count = 0; /* they are the engine's */
    metadata_free(metadata);
}
