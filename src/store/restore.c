/* Filling the bindings from a checkpoint. All that can be checked is, before any field is read. */
#include <inttypes.h>

#include "base/split.h"
#include "store/store.h"

struct restoring {
    kiln_store *store;
    const kiln_checkpoint *checkpoint;
    struct transfer_field *fields, *optional_fields;
    size_t field_count, optional_count;
    int64_t *list_counts; /* by binding */
    int64_t *taken;       /* by binding: a list's records, or a field's boxes */
};

static kiln_status share_as_written(const struct restoring *restoring,
                                    const kiln_field_info *stored, struct records *records)
{
    const struct team *team = &restoring->store->engine.team;
    const struct metadata *metadata = &restoring->checkpoint->metadata;
    if (metadata->info.ranks != team->size || !stored->is_list)
        return FAIL(KILN_ERR_MISMATCH,
                    "it was written as a %s by %" PRId64 " ranks, so %d cannot restore it as "
                    "written; bind it with KILN_SHARE_EVENLY or KILN_SHARE_RANGE",
                    stored->is_list ? "list" : "field", metadata->info.ranks, team->size);
    const struct rank_map *map = metadata->maps[stored->rank_map];
    size_t mine = rank_map_first_of(map, team->rank);
    if (mine < rank_map_first_of(map, team->rank + 1)) {
        records->start = rank_map_box(map, mine).start[0];
        records->count = rank_map_box(map, mine).count[0];
    }
    return KILN_OK;
}

static kiln_status share_list(const struct restoring *restoring, const kiln_list *list,
                              const kiln_field_info *stored, struct records *records)
{
    const struct team *team = &restoring->store->engine.team;
    *records = (struct records){.total = stored->shape[0]};
    if (list->share == KILN_SHARE_AS_WRITTEN) {
        TRY(share_as_written(restoring, stored, records));
    } else if (list->share == KILN_SHARE_EVENLY) {
        split_evenly(records->total, team->size, team->rank, &records->start, &records->count);
    } else {
        records->start = list->range_start;
        records->count = list->range_count;
        if (records->start > records->total - records->count)
            return FAIL(KILN_ERR_MISMATCH,
                        "the range of %" PRId64 " records from %" PRId64 " passes the %" PRId64
                        " that are stored",
                        records->count, records->start, records->total);
    }
    if (records->count > list->capacity)
        return FAIL(KILN_ERR_MISMATCH,
                    "this rank's share is %" PRId64 " records, and its capacity is %" PRId64,
                    records->count, list->capacity);
    return KILN_OK;
}

static kiln_status check_shared_count(const struct restoring *restoring, size_t number)
{
    struct binding *const *all = restoring->store->bindings.all.items;
    for (size_t i = 0; i < number; i++)
        if (all[i]->list.count == all[number]->list.count && restoring->list_counts[i] >= 0 &&
            restoring->list_counts[i] != restoring->list_counts[number])
            return FAIL(KILN_ERR_MISMATCH,
                        "it shares its count with '%s', but they get %" PRId64 " and %" PRId64
                        " records",
                        all[i]->name, restoring->list_counts[number], restoring->list_counts[i]);
    return KILN_OK;
}

/* An optional array is only checked with the others, and filled once all have proved intact. Or a
 * damaged checkpoint would spoil it, and the fallback might have nothing to put in its place. */
static kiln_status defer(struct restoring *restoring, struct transfer_field *field)
{
    struct transfer_field *later = &restoring->optional_fields[restoring->optional_count++];
    *later = *field;
    field->holding = (struct holding){0};
    for (size_t i = 0; i < later->holding.views.count; i++)
        TRY(PUSH(field->holding.views, (struct view){.box = later->holding.views.items[i].box}));
    return KILN_OK;
}

static kiln_status prepare_array(struct restoring *restoring, size_t number)
{
    const struct binding *binding = restoring->store->bindings.all.items[number];
    const kiln_field_info *stored =
        kiln_checkpoint_find_field(restoring->checkpoint, binding->name);
    if (!stored)
        return checkpoint_lacks_field(restoring->checkpoint, KILN_ERR_MISMATCH);
    struct records records = {0};
    if (binding->kind == BOUND_LIST) {
        TRY(share_list(restoring, &binding->list, stored, &records));
        restoring->list_counts[number] = records.count;
        TRY(check_shared_count(restoring, number));
    }
    struct transfer_field *field = &restoring->fields[restoring->field_count++];
    kiln_field_info wanted;
    TRY(binding_part(binding, records, false, &wanted, &field->holding));
    TRY(field_check_match(&wanted, stored));
    if (stored->lossy && !binding->allow_lossy)
        return FAIL(KILN_ERR_MISMATCH,
                    "it was stored lossy, so it is not the state that was saved; bind it with "
                    "allow_lossy to restore it all the same");
    checkpoint_place_field(restoring->checkpoint, stored, field);
    restoring->taken[number] =
        binding->kind == BOUND_LIST ? records.count : (int64_t)field->holding.views.count;
    return binding->optional ? defer(restoring, field) : KILN_OK;
}

static bool is_stored(const kiln_checkpoint *checkpoint, const char *name)
{
    return kiln_checkpoint_find_field(checkpoint, name) ||
           kiln_checkpoint_find_value(checkpoint, name);
}

static kiln_status prepare_binding(struct restoring *restoring, size_t number)
{
    const struct binding *binding = restoring->store->bindings.all.items[number];
    restoring->list_counts[number] = -1;
    if (binding->optional && !is_stored(restoring->checkpoint, binding->name))
        return KILN_OK;
    if (binding->kind != BOUND_VALUE)
        return prepare_array(restoring, number);
    const kiln_value_info *stored =
        kiln_checkpoint_find_value(restoring->checkpoint, binding->name);
    return stored ? binding_check_value(binding, stored)
                  : FAIL(KILN_ERR_MISMATCH, "the checkpoint has no such value");
}

static kiln_status prepare(struct restoring *restoring)
{
    const struct bindings *bindings = &restoring->store->bindings;
    TRY(ALLOCATE(restoring->fields, bindings->all.count));
    TRY(ALLOCATE(restoring->optional_fields, bindings->all.count));
    TRY(ALLOCATE(restoring->list_counts, bindings->all.count));
    TRY(ALLOCATE(restoring->taken, bindings->all.count));
    for (size_t i = 0; i < bindings->all.count; i++)
        TRY(ERROR_IN(prepare_binding(restoring, i), "%s '%s'",
                     binding_kind_name(bindings->all.items[i]), bindings->all.items[i]->name));
    return KILN_OK;
}

/* A restore may take a part, but a forgotten `count` or range must not pass for one in silence. */
static kiln_status check_taken(const struct restoring *restoring)
{
    const kiln_store *store = restoring->store;
    size_t count = store->bindings.all.count;
    TRY(team_reduce(&store->engine.team, restoring->taken, count, REDUCE_SUM));
    for (size_t i = 0; i < count; i++) {
        const struct binding *binding = store->bindings.all.items[i];
        const kiln_field_info *stored =
            kiln_checkpoint_find_field(restoring->checkpoint, binding->name);
        if (!stored || stored->raw_bytes == 0)
            continue;
        if (binding->kind == BOUND_FIELD && restoring->taken[i] == 0)
            return FAIL(KILN_ERR_INVALID,
                        "field '%s': no rank holds any of its cells, so nothing would be "
                        "restored; give it a count or boxes, or unbind it",
                        binding->name);
        if (binding->kind == BOUND_LIST && restoring->taken[i] < stored->shape[0] &&
            store->engine.team.rank == 0 && store->unwritable.status >= 0)
            warning_log("list '%s': the ranges take only %" PRId64 " of its %" PRId64
                        " records, and later saves will lack the others",
                        binding->name, restoring->taken[i], stored->shape[0]);
    }
    return KILN_OK;
}

static void deliver(const struct restoring *restoring)
{
    const struct bindings *bindings = &restoring->store->bindings;
    for (size_t i = 0; i < bindings->all.count; i++) {
        struct binding *binding = bindings->all.items[i];
        binding->restored = is_stored(restoring->checkpoint, binding->name);
        if (binding->restored && binding->kind == BOUND_LIST)
            *binding->list.count = restoring->list_counts[i];
        if (binding->restored && binding->kind == BOUND_VALUE)
            binding_set_value(binding,
                              kiln_checkpoint_find_value(restoring->checkpoint, binding->name));
    }
}

static void warn_of_unbound(const struct bindings *bindings, const kiln_checkpoint *checkpoint)
{
    enum { MOST_NAMED = 8 };
    const struct metadata *metadata = &checkpoint->metadata;
    char names[MOST_NAMED * (KILN_MAX_NAME + 8)], *end = names;
    size_t unbound = 0, fields = metadata->info.field_count;
    for (size_t i = 0; i < fields + metadata->info.value_count; i++) {
        const char *name =
            i < fields ? metadata->fields[i].name : metadata->values[i - fields].name;
        if (!bindings_find(bindings, name) && unbound++ < MOST_NAMED)
            end += sprintf(end, "%s'%s'", unbound > 1 ? ", " : "", name);
    }
    if (unbound > 0)
        warning_log("%s holds state that nothing binds, and later saves will lack it: %s%s",
                    checkpoint->path, names, unbound > MOST_NAMED ? " and more" : "");
}

kiln_status restore_bindings(kiln_store *store, const kiln_checkpoint *checkpoint)
{
    const struct team *team = &store->engine.team;
    struct restoring restoring = {.store = store, .checkpoint = checkpoint};
    kiln_status status = team_agree(team, prepare(&restoring));
    THEN(status, check_taken(&restoring));
    THEN(status, checkpoint_transfer(checkpoint, &store->engine, restoring.fields,
                                     restoring.field_count, NULL));
    if (restoring.optional_count > 0)
        THEN(status, checkpoint_transfer(checkpoint, &store->engine, restoring.optional_fields,
                                         restoring.optional_count, NULL));
    if (status >= 0)
        deliver(&restoring);
    if (status >= 0 && team->rank == 0)
        warn_of_unbound(&store->bindings, checkpoint);
    transfer_fields_free(restoring.fields, restoring.field_count);
    transfer_fields_free(restoring.optional_fields, restoring.optional_count);
    free(restoring.list_counts);
    free(restoring.taken);
    return ERROR_IN(status, "%s", checkpoint->path);
}
