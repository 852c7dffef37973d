#include <math.h>

#include "format/box_list.h"
#include "format/metadata.h"
#include "format/value.h"

static void add_unless_all(struct draft *draft, cJSON *object, const char *key, int count,
                           const double *values, double usual)
{
    bool all = true;
    for (int i = 0; i < count; i++)
        all &= values[i] == usual && !signbit(values[i]);
    cJSON *array = all ? NULL : draft_array(draft, object, key);
    for (int i = 0; array && i < count; i++)
        draft_real(draft, array, NULL, values[i]);
}

/* What has its usual value is left out: with many small fields, parsing is most of a restore. */
static void add_field(struct draft *draft, cJSON *object, const kiln_field_info *field)
{
    draft_text(draft, object, "name", field->name);
    if (field->is_list)
        draft_text(draft, object, "kind", kind_words[field->is_list]);
    draft_text(draft, object, "dtype", kiln_dtype_name(field->dtype));
    if (field->dtype == KILN_RECORD)
        draft_integer(draft, object, "record_size", (int64_t)field->element_size);
    if (field->record_type)
        draft_text(draft, object, "record_type", field->record_type);
    draft_text(draft, object, "byte_order", byte_order_words[field->big_endian]);
    draft_text(draft, object, "order", order_words[field->order == KILN_ORDER_F]);
    cJSON *shape = draft_array(draft, object, "shape");
    for (int d = 0; d < field->ndim; d++)
        draft_integer(draft, shape, NULL, field->shape[d]);
    add_unless_all(draft, object, "origin", field->ndim, field->origin, 0);
    add_unless_all(draft, object, "spacing", field->ndim, field->spacing, 1);
    draft_real(draft, object, "minimum", field->minimum);
    draft_real(draft, object, "maximum", field->maximum);
    if (field->non_finite)
        draft_integer(draft, object, "non_finite", field->non_finite);
    if (field->lossy)
        draft_text(draft, object, "lossy", lossy_words[field->lossy]);
    if (field->lossy == KILN_LOSSY_BOUND)
        draft_real(draft, object, "error_bound", field->error_bound);
    if (field->stored_bytes != field->raw_bytes)
        draft_integer(draft, object, "stored_bytes", field->stored_bytes);
    draft_integer(draft, object, "rank_map", (int64_t)field->rank_map);
}

static void add_identity(struct draft *draft, cJSON *root, const kiln_info *info)
{
    draft_text(draft, root, "format", FORMAT_NAME);
    draft_integer(draft, root, "version", FORMAT_VERSION);
    cJSON *features = draft_array(draft, root, "features");
    const bool used[] = {info->layout == KILN_LAYOUT_SHARDED, info->compressed, info->lossy};
    for (size_t i = 0; i < COUNT_OF(used); i++)
        if (used[i])
            draft_text(draft, features, NULL, feature_words[i]);
    draft_text(draft, root, "uuid", info->uuid);
    draft_text(draft, root, "run", info->run);
    draft_text(draft, root, "parent", *info->parent ? info->parent : NULL);
    draft_integer(draft, root, "sequence", info->sequence);
    draft_integer(draft, root, "step", info->step);
    draft_real(draft, root, "time", info->time);
    draft_integer(draft, root, "created", info->created);
    draft_text(draft, root, "host", info->host);
    draft_text(draft, root, "job", info->job);
    draft_integer(draft, root, "ranks", info->ranks);
    draft_integer(draft, root, "non_finite", info->non_finite);
    draft_text(draft, root, "layout", layout_words[info->layout]);
}

static void add_contents(struct draft *draft, cJSON *root, const struct metadata *metadata)
{
    draft_integer(draft, root, "block_size", metadata->info.block_size);
    cJSON *index = draft_object(draft, root, "index");
    draft_integer(draft, index, "size", metadata->index.size);
    draft_hex(draft, index, "hash", metadata->index_hash);

    cJSON *array = draft_array(draft, root, "fields");
    for (size_t i = 0; i < metadata->info.field_count; i++)
        add_field(draft, draft_object(draft, array, NULL), &metadata->fields[i]);
    array = draft_array(draft, root, "values");
    for (size_t i = 0; i < metadata->info.value_count; i++)
        value_encode(draft, draft_object(draft, array, NULL), &metadata->values[i]);
    array = draft_array(draft, root, "files");
    for (size_t i = 0; i < metadata->file_count; i++) {
        cJSON *file = draft_object(draft, array, NULL);
        draft_text(draft, file, "name", metadata->files[i].name);
        draft_integer(draft, file, "size", metadata->files[i].size);
    }
    array = draft_array(draft, root, "rank_maps");
    for (size_t i = 0; i < metadata->map_count; i++)
        box_list_encode(draft, draft_object(draft, array, NULL), metadata->maps[i]);
}

kiln_status metadata_encode(const struct metadata *metadata, char **text, size_t *size)
{
    struct conventions previous = conventions_enter();
    struct draft draft = {0};
    uint64_t checksum = 0;
    cJSON *root = draft_object(&draft, NULL, NULL);
    add_identity(&draft, root, &metadata->info);
    add_contents(&draft, root, metadata);
    THEN(draft.status, json_checksum(root, "checksum", &checksum));
    draft_hex(&draft, root, "checksum", checksum);
    kiln_status status = draft_print(&draft, root, text, size);
    draft_free(&draft);
    conventions_leave(&previous);
    TRY(status);
    if (*size > METADATA_LIMIT)
        return FAIL(KILN_ERR_INVALID,
                    METADATA_NAME " would have %s, past the limit of %s: there are too many "
                                  "boxes, fields or values",
                    phrase_bytes((int64_t)*size).text, phrase_bytes(METADATA_LIMIT).text);
    return KILN_OK;
}
