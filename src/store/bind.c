/* The public calls that bind and unbind. */
#include "base/dtype.h"
#include "base/hash.h"
#include "store/store.h"

static size_t position_of(const struct bindings *bindings, const char *name)
{
    size_t low = 0, high = bindings->all.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (strcmp(bindings->all.items[middle]->name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct binding *bindings_find(const struct bindings *bindings, const char *name)
{
    size_t at = position_of(bindings, name);
    bool found = at < bindings->all.count && strcmp(bindings->all.items[at]->name, name) == 0;
    return found ? bindings->all.items[at] : NULL;
}

/* All but its name. */
static void release(struct bindings *bindings, struct binding *binding)
{
    bindings->bad_count -= binding->status < 0;
    free(binding->problem);
    free(binding->record_type);
    holding_free(&binding->holding);
}

static void destroy(struct bindings *bindings, struct binding *binding)
{
    release(bindings, binding);
    free(binding->name);
    free(binding);
}

void bindings_free(struct bindings *bindings)
{
    for (size_t i = 0; i < bindings->all.count; i++)
        destroy(bindings, bindings->all.items[i]);
    free(bindings->all.items);
}

static kiln_status insert(struct bindings *bindings, const char *name, struct binding **made)
{
    size_t at = position_of(bindings, name);
    TRY(ALLOCATE(*made, 1));
    kiln_status status = DUPLICATE((*made)->name, name);
    THEN(status, PUSH(bindings->all, *made));
    if (status < 0) {
        destroy(bindings, *made);
        return status;
    }
    struct binding **all = bindings->all.items;
    memmove(&all[at + 1], &all[at], (bindings->all.count - 1 - at) * sizeof *all);
    all[at] = *made;
    return KILN_OK;
}

/* Records whether the name is lost, and returns whether it was. */
static bool note_lost(struct bindings *bindings, const char *name, bool is_lost)
{
    size_t count = bindings->lost_count, at = 0;
    if (count > COUNT_OF(bindings->lost))
        return false;
    uint64_t hash = XXH3_64bits(name, strlen(name));
    while (at < count && bindings->lost[at] != hash)
        at++;
    if (at < count && !is_lost)
        bindings->lost[at] = bindings->lost[--bindings->lost_count];
    if (at == count && is_lost && bindings->lost_count++ < COUNT_OF(bindings->lost))
        bindings->lost[at] = hash;
    return at < count;
}

/* Gives an empty binding of that name, in place of any earlier one. */
static kiln_status begin(kiln_store *store, const char *name, enum binding_kind kind,
                         struct binding **binding)
{
    TRY(CHECK_GIVEN(store));
    name = name ? name : "";
    *binding = bindings_find(&store->bindings, name);
    kiln_status status = *binding ? KILN_OK : insert(&store->bindings, name, binding);
    note_lost(&store->bindings, name, status < 0);
    TRY(status);
    release(&store->bindings, *binding);
    **binding =
        (struct binding){.name = (*binding)->name, .kind = kind, .restored = (*binding)->restored};
    return KILN_OK;
}

static kiln_status end(kiln_store *store, struct binding *binding, kiln_status status)
{
    THEN(status, text_check_name(binding->name));
    if (status >= 0 && binding->info.record_type)
        status = DUPLICATE(binding->record_type, binding->info.record_type);
    binding->info.name = binding->name;
    binding->info.record_type = binding->list.record_type = binding->record_type;
    binding->status = ERROR_IN(status, "%s '%.200s'", binding_kind_name(binding), binding->name);
    if (status < 0) {
        binding->problem = strdup(kiln_last_error());
        store->bindings.bad_count++;
    }
    return status;
}

kiln_status kiln_bind(kiln_store *store, const kiln_field *field)
{
    struct binding *binding;
    TRY(begin(store, field ? field->name : NULL, BOUND_FIELD, &binding));
    if (!field)
        return end(store, binding, CHECK_GIVEN(field));
    binding->optional = field->optional;
    binding->allow_lossy = field->allow_lossy;
    kiln_status status = field_describe(field, &binding->info);
    THEN(status, holding_from_field(&binding->holding, field, &binding->info));
    return end(store, binding, status);
}

static kiln_status describe_list(struct binding *binding, const kiln_list *list)
{
    TRY(CHECK_GIVEN(list));
    TRY(CHECK_RESERVED(list));
    if (!list->count)
        return FAIL(KILN_ERR_INVALID, "`count` is NULL");
    if ((unsigned)list->share > KILN_SHARE_RANGE)
        return FAIL(KILN_ERR_INVALID, "%d is not a kiln_share", (int)list->share);
    if (list->capacity < 0 || list->components < 0 || list->range_start < 0 ||
        list->range_count < 0)
        return FAIL(KILN_ERR_INVALID, "the capacity, components or range are negative");
    binding->optional = list->optional;
    binding->list = *list;

    struct holding full = {0};
    kiln_status status = binding_part(binding, (struct records){0, list->capacity, list->capacity},
                                      true, &binding->info, &full);
    holding_free(&full);
    binding->info.shape[0] = 0;
    return status;
}

kiln_status kiln_bind_list(kiln_store *store, const kiln_list *list)
{
    struct binding *binding;
    TRY(begin(store, list ? list->name : NULL, BOUND_LIST, &binding));
    return end(store, binding, describe_list(binding, list));
}

static kiln_status describe_value(struct binding *binding, void *data, kiln_dtype dtype,
                                  size_t count)
{
    size_t size = kiln_dtype_size(dtype);
    if (size == 0)
        return FAIL(KILN_ERR_INVALID, "dtype %d is not one for a value", (int)dtype);
    if (count > KILN_MAX_VALUE / size)
        return FAIL(KILN_ERR_INVALID, "a value holds at most %d bytes; bind a field instead",
                    KILN_MAX_VALUE);
    if (!data && count > 0)
        return FAIL(KILN_ERR_INVALID, "its data is NULL");
    binding->value = data;
    binding->info = (kiln_field_info){
        .dtype = dtype, .shape = {(int64_t)count}, .raw_bytes = (int64_t)(count * size)};
    return KILN_OK;
}

static kiln_status bind_value(kiln_store *store, const char *name, void *data, kiln_dtype dtype,
                              size_t count, bool optional)
{
    struct binding *binding;
    TRY(begin(store, name, BOUND_VALUE, &binding));
    binding->optional = optional;
    return end(store, binding, describe_value(binding, data, dtype, count));
}

kiln_status kiln_bind_value(kiln_store *store, const char *name, void *data, kiln_dtype dtype,
                            size_t count)
{
    return bind_value(store, name, data, dtype, count, false);
}

kiln_status kiln_bind_optional_value(kiln_store *store, const char *name, void *data,
                                     kiln_dtype dtype, size_t count)
{
    return bind_value(store, name, data, dtype, count, true);
}

kiln_status kiln_unbind(kiln_store *store, const char *name)
{
    TRY(CHECK_GIVEN(store));
    name = name ? name : "";
    struct bindings *bindings = &store->bindings;
    if (note_lost(bindings, name, false))
        return KILN_OK;
    if (!bindings_find(bindings, name))
        return FAIL(KILN_ERR_NOT_FOUND, "nothing is bound as '%.200s'", name);
    size_t at = position_of(bindings, name);
    struct binding **all = bindings->all.items;
    destroy(bindings, all[at]);
    memmove(&all[at], &all[at + 1], (--bindings->all.count - at) * sizeof *all);
    return KILN_OK;
}

bool kiln_restored(const kiln_store *store, const char *name)
{
    const struct binding *binding = store && name ? bindings_find(&store->bindings, name) : NULL;
    return binding && binding->restored;
}
