#include <inttypes.h>
#include <limits.h>
#include <math.h>

#include "base/dtype.h"
#include "format/box_list.h"
#include "format/metadata.h"
#include "format/value.h"

static kiln_status check_checksum(const cJSON *root)
{
    const char *format = cJSON_GetStringValue(json_member(root, "format"));
    bool is_ours = format && strcmp(format, FORMAT_NAME) == 0;
    if (!is_ours && json_has(root, "accepted_increment"))
        return FAIL(KILN_ERR_FOREIGN, "it describes an OpenPFC bundle; `kiln import` turns that "
                                      "into a checkpoint");
    if (!is_ours && !(json_has(root, "checksum") && json_has(root, "rank_maps")))
        return FAIL(KILN_ERR_FOREIGN, "it does not describe a Kiln checkpoint");

    kiln_status status = KILN_OK;
    uint64_t expected = json_get_hex(&status, root, "checksum"), found = 0;
    THEN(status, json_checksum(root, "checksum", &found));
    TRY(status);
    if (found != expected)
        return FAIL(KILN_ERR_DAMAGED,
                    "its content was altered: expected the checksum %016" PRIx64
                    ", found %016" PRIx64,
                    expected, found);
    return is_ours ? KILN_OK : FAIL(KILN_ERR_FOREIGN, "its format is not \"" FORMAT_NAME "\"");
}

static kiln_status check_version(const cJSON *root, kiln_info *info)
{
    kiln_status status = KILN_OK;
    int64_t version = json_get_integer(&status, root, "version", 1, MAX_EXACT);
    if (version > FORMAT_VERSION)
        return FAIL(KILN_ERR_VERSION,
                    "it has format version %" PRId64 ", and this Kiln reads up to %d; a newer "
                    "Kiln is needed",
                    version, FORMAT_VERSION);
    const cJSON *features = json_get(&status, root, "features", cJSON_Array), *feature;
    cJSON_ArrayForEach(feature, features)
    {
        const char *name = json_get_text(&status, feature, NULL);
        TRY(status);
        const char *const *word = feature_words;
        while (*word && strcmp(*word, name) != 0)
            word++;
        if (!*word)
            return FAIL(KILN_ERR_VERSION,
                        "it requires the feature \"%.200s\"; a newer Kiln is needed", name);
        info->compressed |= strcmp(name, "zstd") == 0;
    }
    return status;
}

static void get_uuid(kiln_status *status, const cJSON *root, const char *key, char *uuid)
{
    const char *text = json_get_text(status, root, key);
    if (text_is_uuid(text))
        memcpy(uuid, text, UUID_SIZE);
    else
        THEN(*status, FAIL(KILN_ERR_DAMAGED, "\"%s\" must be a UUID", key));
}

static kiln_status decode_identity(const cJSON *root, struct metadata *metadata)
{
    kiln_status status = KILN_OK;
    kiln_info *info = &metadata->info;
    get_uuid(&status, root, "uuid", info->uuid);
    get_uuid(&status, root, "run", info->run);
    if (json_has(root, "parent"))
        get_uuid(&status, root, "parent", info->parent);
    info->sequence = json_get_integer(&status, root, "sequence", 0, MAX_EXACT);
    info->step = json_get_integer(&status, root, "step", 0, MAX_EXACT);
    info->time = json_get_real(&status, root, "time");
    info->created = json_get_integer(&status, root, "created", 0, MAX_EXACT);
    text_printable(info->host, sizeof info->host, json_get_text(&status, root, "host"));
    text_printable(info->job, sizeof info->job, json_get_text(&status, root, "job"));
    info->ranks = json_get_integer(&status, root, "ranks", 1, INT_MAX);
    info->non_finite = json_get_integer(&status, root, "non_finite", 0, MAX_EXACT);
    info->layout = (kiln_layout)json_get_word(&status, root, "layout", layout_words);

    metadata->info.block_size =
        json_get_integer(&status, root, "block_size", MIN_BLOCK_SIZE, MAX_BLOCK_SIZE);
    const cJSON *index = json_get(&status, root, "index", cJSON_Object);
    metadata->index.name = INDEX_NAME;
    metadata->index.size =
        json_get_integer(&status, index, "size", 0, MAX_BLOCKS * INDEX_ENTRY_BYTES);
    metadata->index_hash = json_get_hex(&status, index, "hash");
    if (!is_power_of_two(metadata->info.block_size))
        THEN(status, FAIL(KILN_ERR_DAMAGED, "\"block_size\" must be a power of two"));
    return status;
}

/* The first element of an array that has one for each dimension. */
static const cJSON *get_row(kiln_status *status, const cJSON *parent, const char *key, int ndim)
{
    const cJSON *array = json_get(status, parent, key, cJSON_Array);
    if (array && cJSON_GetArraySize(array) == ndim)
        return array->child;
    THEN(*status, FAIL(KILN_ERR_DAMAGED, "\"%s\" must have %d numbers", key, ndim));
    return NULL;
}

static void get_optional_row(kiln_status *status, const cJSON *object, const char *key, int ndim,
                             double absent, double *values)
{
    const cJSON *item = json_has(object, key) ? get_row(status, object, key, ndim) : NULL;
    for (int d = 0; d < ndim; d++, item = item ? item->next : NULL)
        values[d] = item ? json_get_real(status, item, NULL) : absent;
}

static void decode_geometry(kiln_status *status, const cJSON *object, kiln_field_info *field)
{
    const cJSON *extent = get_row(status, object, "shape", field->ndim);
    for (int d = 0; extent; d++, extent = extent->next)
        field->shape[d] = json_get_integer(status, extent, NULL, 0, MAX_EXACT);
    get_optional_row(status, object, "origin", field->ndim, 0, field->origin);
    get_optional_row(status, object, "spacing", field->ndim, 1, field->spacing);
}

static int64_t get_optional_count(kiln_status *status, const cJSON *object, const char *key,
                                  int64_t absent)
{
    return json_has(object, key) ? json_get_integer(status, object, key, 0, MAX_EXACT) : absent;
}

static double get_optional_real(kiln_status *status, const cJSON *object, const char *key,
                                double absent)
{
    return json_has(object, key) ? json_get_real(status, object, key) : absent;
}

static kiln_status decode_field(const cJSON *object, const struct metadata *metadata,
                                kiln_field_info *field)
{
    kiln_status status = KILN_OK;
    field->name = json_get_text(&status, object, "name");
    THEN(status, text_check_name(field->name));
    field->rank_map =
        (size_t)json_get_integer(&status, object, "rank_map", 0, (int64_t)metadata->map_count - 1);
    TRY(status);
    field->ndim = metadata->maps[field->rank_map]->ndim;
    field->box_count = metadata->maps[field->rank_map]->count;
    field->is_list = json_has(object, "kind") && json_get_word(&status, object, "kind", kind_words);
    field->dtype = kiln_dtype_from_name(json_get_text(&status, object, "dtype"));
    field->element_size = kiln_dtype_size(field->dtype);
    if (field->dtype == KILN_RECORD)
        field->element_size = (size_t)json_get_integer(&status, object, "record_size", 1, GIB);
    if (json_has(object, "record_type"))
        field->record_type = json_get_text(&status, object, "record_type");
    field->big_endian = json_get_word(&status, object, "byte_order", byte_order_words);
    field->order =
        json_get_word(&status, object, "order", order_words) ? KILN_ORDER_F : KILN_ORDER_C;
    decode_geometry(&status, object, field);
    field->minimum = get_optional_real(&status, object, "minimum", NAN);
    field->maximum = get_optional_real(&status, object, "maximum", NAN);
    field->non_finite = get_optional_count(&status, object, "non_finite", 0);
    if (json_has(object, "lossy"))
        field->lossy = (kiln_lossy)json_get_word(&status, object, "lossy", lossy_words);
    field->error_bound = get_optional_real(&status, object, "error_bound", 0);
    THEN(status, field_info_check(field));
    field->stored_bytes = get_optional_count(&status, object, "stored_bytes", field->raw_bytes);
    TRY(status);
    if (field->is_list && field->ndim > 2)
        return FAIL(KILN_ERR_DAMAGED, "a list has at most 2 dimensions");
    return KILN_OK;
}

/* `tiled` remembers a shape that each map is known to tile. */
static kiln_status check_map(const struct metadata *metadata, const kiln_field_info *field,
                             const int64_t **tiled)
{
    const struct rank_map *map = metadata->maps[field->rank_map];
    const int64_t **known = &tiled[field->rank_map];
    if (*known && memcmp(*known, field->shape, sizeof field->shape) == 0)
        return KILN_OK;
    for (size_t i = 0; i < map->count; i++) {
        struct box box = rank_map_box(map, i);
        TRY(box_check_bounds(map->ndim, &box, field->shape));
    }
    *known = field->shape;
    return rank_map_check_tiling(map, field->shape);
}

static kiln_status check_sorted(size_t position, const char *earlier, const char *name)
{
    if (position > 0 && strcmp(earlier, name) >= 0)
        return FAIL(KILN_ERR_DAMAGED, "the name '%s' is repeated or out of order", name);
    return KILN_OK;
}

/* Counting takes a step for each piece, so what cannot fit is refused without it. */
static kiln_status place_fields(struct metadata *metadata)
{
    int64_t least = 0, blocks = 0, listed = metadata->index.size / INDEX_ENTRY_BYTES;
    for (size_t i = 0; i < metadata->info.field_count; i++) {
        const struct rank_map *pieces = metadata_pieces(metadata, i);
        least += MAX(pieces ? (int64_t)pieces->count : 0,
                     metadata->fields[i].raw_bytes / metadata->info.block_size);
    }
    if (least <= listed)
        TRY(metadata_place_fields(metadata, &blocks));
    if (least > listed || blocks * INDEX_ENTRY_BYTES != metadata->index.size)
        return FAIL(KILN_ERR_DAMAGED, "the size of the index does not fit the fields");
    return KILN_OK;
}

static kiln_status decode_fields(const cJSON *array, struct metadata *metadata,
                                 const int64_t **tiled)
{
    kiln_info *info = &metadata->info;
    const char *earlier = "";
    for (const cJSON *object = array->child; object; object = object->next) {
        size_t i = info->field_count++;
        kiln_field_info *field = &metadata->fields[i];
        TRY(ERROR_IN(decode_field(object, metadata, field), "field '%.200s'", field->name));
        TRY(ERROR_IN(check_map(metadata, field, tiled), "the rank map of field '%s'", field->name));
        TRY(check_sorted(i, earlier, field->name));
        earlier = field->name;
        info->lossy |= field->lossy != KILN_LOSSY_NONE;
        if (!size_add(&info->raw_bytes, field->raw_bytes))
            return FAIL(KILN_ERR_DAMAGED, "the sizes of the fields overflow");
    }
    return place_fields(metadata);
}

static kiln_status decode_files(const cJSON *array, struct metadata *metadata)
{
    kiln_status status = KILN_OK;
    bool is_global = metadata->info.layout == KILN_LAYOUT_GLOBAL;
    if (is_global && (size_t)cJSON_GetArraySize(array) != metadata->info.field_count)
        return FAIL(KILN_ERR_DAMAGED, "there must be one file for each field");
    for (const cJSON *object = array->child; object; object = object->next) {
        size_t i = metadata->file_count++;
        struct file_spec *file = &metadata->files[i];
        file->name = json_get_text(&status, object, "name");
        file->size = json_get_integer(&status, object, "size", 0, MAX_EXACT);
        TRY(status);
        /* Only the expected name will do, so that none leads out of the checkpoint. */
        char expected[DATA_FILE_NAME_SIZE];
        metadata_file_name(expected, metadata, i);
        if (strcmp(file->name, expected) != 0)
            return FAIL(KILN_ERR_DAMAGED, "file %zu must be named %s", i, expected);
        if ((is_global && file->size != metadata->fields[i].raw_bytes) ||
            !size_add(&metadata->info.bytes, file->size))
            return FAIL(KILN_ERR_DAMAGED, "the size of %s does not fit the fields", expected);
        if (is_global)
            metadata->fields[i].file = file->name;
    }
    return KILN_OK;
}

static kiln_status decode_values(const cJSON *array, struct metadata *metadata)
{
    kiln_status status = KILN_OK;
    const char *earlier = "";
    for (const cJSON *object = array->child; object; object = object->next) {
        size_t i = metadata->info.value_count++;
        kiln_value_info *value = &metadata->values[i];
        value_decode(&status, object, value);
        TRY(ERROR_IN(status, "value '%.200s'", value->name));
        TRY(check_sorted(i, earlier, value->name));
        earlier = value->name;
    }
    return KILN_OK;
}

/* An array of objects with at least `members` each, which bounds what a short text allocates. */
static const cJSON *get_table(kiln_status *status, const cJSON *root, const char *key, int members)
{
    const cJSON *array = json_get(status, root, key, cJSON_Array), *object;
    cJSON_ArrayForEach(object, array) if (cJSON_GetArraySize(object) < members)
        THEN(*status, FAIL(KILN_ERR_DAMAGED, "an entry of \"%s\" lacks members", key));
    return array;
}

static kiln_status decode_contents(const cJSON *root, struct metadata *metadata)
{
    kiln_status status = KILN_OK;
    const cJSON *maps = get_table(&status, root, "rank_maps", 2);
    const cJSON *fields = get_table(&status, root, "fields", 6);
    const cJSON *files = get_table(&status, root, "files", 2);
    const cJSON *values = get_table(&status, root, "values", 3);
    if (status < 0 || !maps || !fields || !files || !values)
        return KILN_ERR_DAMAGED;
    TRY(ALLOCATE(metadata->maps, cJSON_GetArraySize(maps)));
    TRY(ALLOCATE(metadata->fields, cJSON_GetArraySize(fields)));
    TRY(ALLOCATE(metadata->files, cJSON_GetArraySize(files)));
    TRY(ALLOCATE(metadata->values, cJSON_GetArraySize(values)));

    for (const cJSON *map = maps->child; map; map = map->next)
        TRY(ERROR_IN(
            box_list_decode(map, metadata->info.ranks, &metadata->maps[metadata->map_count++]),
            "rank map %zu", metadata->map_count - 1));
    const int64_t **tiled;
    TRY(ALLOCATE(tiled, metadata->map_count));
    status = decode_fields(fields, metadata, tiled);
    free(tiled);
    for (size_t i = 0; metadata->info.layout == KILN_LAYOUT_SHARDED && i < metadata->map_count; i++)
        THEN(status, rank_map_index(metadata->maps[i]));
    THEN(status, decode_files(files, metadata));
    THEN(status, decode_values(values, metadata));
    return status;
}

kiln_status metadata_decode(struct metadata *metadata, const char *text, size_t size)
{
    *metadata = (struct metadata){0};
    struct conventions previous = conventions_enter();
    cJSON *root;
    kiln_status status = json_parse(&root, text, size);
    metadata->tree = root;
    THEN(status, check_checksum(root));
    THEN(status, check_version(root, &metadata->info));
    THEN(status, decode_identity(root, metadata));
    THEN(status, decode_contents(root, metadata));
    conventions_leave(&previous);
    /* The rank maps are most of a large tree, and no string points into them. */
    if (status >= 0)
        cJSON_DeleteItemFromObjectCaseSensitive(root, "rank_maps");
    return ERROR_IN(status == KILN_ERR_INVALID ? KILN_ERR_DAMAGED : status, METADATA_NAME);
}
