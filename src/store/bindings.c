/* What saving and restoring ask of the bindings. */
#include "store/bindings.h"

#include <inttypes.h>

#include "base/dtype.h"
#include "base/hash.h"

const char *binding_kind_name(const struct binding *binding)
{
    static const char *const names[] = {"field", "list", "value"};
    return names[binding->kind];
}

kiln_status bindings_check(const struct bindings *bindings)
{
    if (bindings->lost_count > 0)
        return FAIL(KILN_ERR_NO_MEMORY, "a binding was lost for lack of memory; bind it again");
    for (size_t i = 0; bindings->bad_count > 0 && i < bindings->all.count; i++) {
        const struct binding *binding = bindings->all.items[i];
        if (binding->status < 0)
            return FAIL(binding->status, "%s", binding->problem ? binding->problem : "bad binding");
    }
    return KILN_OK;
}

static kiln_status list_part(const kiln_list *list, struct records records, kiln_field_info *info,
                             struct holding *holding)
{
    int64_t components = MAX(list->components, 1);
    kiln_field field = {
        .name = info->name,
        .data = list->data,
        .dtype = list->dtype,
        .order = KILN_ORDER_C,
        .ndim = components > 1 ? 2 : 1,
        .shape = {records.total, components},
        .start = {records.start},
        .count = {records.count, components},
        .record_size = list->record_size,
        .record_type = list->record_type,
    };
    TRY(field_describe(&field, info));
    info->is_list = true;
    int64_t size = (int64_t)info->element_size;
    field.strides[0] = list->stride ? list->stride : size * components;
    field.strides[1] = list->component_stride ? list->component_stride : size;
    if (components > 1 && !list->stride && field.strides[1] != size)
        return FAIL(KILN_ERR_INVALID, "component_stride needs a stride too");
    return holding_from_field(holding, &field, info);
}

kiln_status binding_part(const struct binding *binding, struct records records, bool writing,
                         kiln_field_info *info, struct holding *holding)
{
    *info = binding->info;
    if (binding->kind == BOUND_FIELD)
        return holding_for_transfer(holding, &binding->holding, info, writing);
    struct holding whole = {0};
    kiln_status status = list_part(&binding->list, records, info, &whole);
    THEN(status, holding_for_transfer(holding, &whole, info, writing));
    holding_free(&whole);
    return status;
}

/* Of text, without its padding or its NUL. */
static size_t value_bytes(const struct binding *binding)
{
    const char *text = binding->value;
    size_t bytes = (size_t)binding->info.raw_bytes;
    if (bytes > 0 && dtype_is_text(binding->info.dtype))
        bytes = strnlen(text, bytes);
    while (binding->info.dtype == KILN_PADDED_TEXT && bytes > 0 && text[bytes - 1] == ' ')
        bytes--;
    return bytes;
}

kiln_status binding_copy_value(const struct binding *binding, kiln_value_info *value)
{
    size_t bytes = value_bytes(binding);
    bool is_text = dtype_is_text(binding->info.dtype);
    char *data;
    TRY(DUPLICATE(value->name, binding->name));
    TRY(ALLOCATE(data, bytes + 1));
    if (bytes > 0)
        memcpy(data, binding->value, bytes);
    value->data = data;
    value->dtype = is_text ? KILN_TEXT : binding->info.dtype;
    value->count = is_text ? bytes + 1 : (size_t)binding->info.shape[0];
    if (binding->info.dtype == KILN_TEXT && bytes == (size_t)binding->info.raw_bytes)
        return FAIL(KILN_ERR_INVALID, "the text has no terminating NUL within its %zu bytes",
                    bytes);
    if (is_text && !text_is_utf8(data))
        return FAIL(KILN_ERR_INVALID, "the text is not UTF-8; bind such bytes as KILN_UINT8");
    return KILN_OK;
}

kiln_status binding_check_value(const struct binding *binding, const kiln_value_info *stored)
{
    kiln_dtype dtype = binding->info.dtype;
    size_t count = (size_t)binding->info.shape[0];
    if ((dtype_is_text(dtype) ? KILN_TEXT : dtype) != stored->dtype)
        return FAIL(KILN_ERR_MISMATCH, "expected the dtype %s, found %s", kiln_dtype_name(dtype),
                    kiln_dtype_name(stored->dtype));
    size_t needed = stored->count - (dtype == KILN_PADDED_TEXT);
    if (dtype_is_text(dtype) && needed > count)
        return FAIL(KILN_ERR_MISMATCH, "the stored text needs %zu bytes, and the buffer has %zu",
                    needed, count);
    if (!dtype_is_text(dtype) && stored->count != count)
        return FAIL(KILN_ERR_MISMATCH, "expected %zu elements, found %zu", count, stored->count);
    return KILN_OK;
}

void binding_set_value(const struct binding *binding, const kiln_value_info *stored)
{
    size_t room = (size_t)binding->info.raw_bytes;
    size_t bytes = stored->dtype == KILN_TEXT ? stored->count - 1 : room;
    if (room > 0)
        memset(mempcpy(binding->value, stored->data, bytes),
               binding->info.dtype == KILN_PADDED_TEXT ? ' ' : '\0', room - bytes);
}

static void print_value(FILE *stream, const struct binding *binding, bool with_content)
{
    kiln_dtype dtype = binding->info.dtype;
    fprintf(stream, "value '%s' as %s", binding->name, kiln_dtype_name(dtype));
    if (!dtype_is_text(dtype))
        fprintf(stream, "[%" PRId64 "]", binding->info.shape[0]);
    if (!with_content)
        return;
    if (binding->info.shape[0] == 1 && dtype_part(dtype) == dtype) {
        uint64_t aligned = 0;
        struct stats range = NO_STATS;
        memcpy(&aligned, binding->value, kiln_dtype_size(dtype));
        stats_add(&range, dtype, &aligned, kiln_dtype_size(dtype));
        if (range.minimum == range.maximum)
            fprintf(stream, " = %.17g", range.minimum);
    }
    fprintf(stream, " with content #%016" PRIx64,
            (uint64_t)XXH3_64bits(binding->value, value_bytes(binding)));
}

kiln_status bindings_agree(const struct bindings *bindings, const struct team *team,
                           const char *heading, bool saving)
{
    TRY(team_agree(team, bindings_check(bindings)));
    if (team->size == 1)
        return KILN_OK;
    struct conventions previous = conventions_enter();
    struct lines lines;
    FILE *stream = lines_open(&lines);
    if (stream)
        fprintf(stream, "%s\n", heading);
    for (size_t i = 0; stream && i < bindings->all.count; i++) {
        const struct binding *binding = bindings->all.items[i];
        if (binding->kind == BOUND_VALUE)
            print_value(stream, binding, saving);
        else
            field_print(stream, &binding->info);
        fputs(binding->optional ? ", optional\n" : "\n", stream);
    }
    conventions_leave(&previous);
    return lines_match(&lines, team);
}
