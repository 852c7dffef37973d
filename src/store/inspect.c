/* What an open checkpoint says of itself. */
#include "store/checkpoint.h"

const kiln_info *kiln_checkpoint_info(const kiln_checkpoint *checkpoint)
{
    return checkpoint ? &checkpoint->metadata.info : NULL;
}

const char *kiln_checkpoint_path(const kiln_checkpoint *checkpoint)
{
    return checkpoint ? checkpoint->path : NULL;
}

const kiln_field_info *kiln_checkpoint_field(const kiln_checkpoint *checkpoint, size_t index)
{
    bool exists = checkpoint && index < checkpoint->metadata.info.field_count;
    return exists ? &checkpoint->metadata.fields[index] : NULL;
}

const kiln_value_info *kiln_checkpoint_value(const kiln_checkpoint *checkpoint, size_t index)
{
    bool exists = checkpoint && index < checkpoint->metadata.info.value_count;
    return exists ? &checkpoint->metadata.values[index] : NULL;
}

/* For structs that start with their name. */
static int compare_with_name(const void *name, const void *named)
{
    return strcmp(name, *(const char *const *)named);
}

const kiln_field_info *kiln_checkpoint_find_field(const kiln_checkpoint *checkpoint,
                                                  const char *name)
{
    if (!checkpoint || !name)
        return NULL;
    return bsearch(name, checkpoint->metadata.fields, checkpoint->metadata.info.field_count,
                   sizeof(kiln_field_info), compare_with_name);
}

const kiln_value_info *kiln_checkpoint_find_value(const kiln_checkpoint *checkpoint,
                                                  const char *name)
{
    if (!checkpoint || !name)
        return NULL;
    return bsearch(name, checkpoint->metadata.values, checkpoint->metadata.info.value_count,
                   sizeof(kiln_value_info), compare_with_name);
}

bool kiln_checkpoint_box(const kiln_checkpoint *checkpoint, const char *field, size_t index,
                         kiln_box_info *box)
{
    const kiln_field_info *stored = kiln_checkpoint_find_field(checkpoint, field);
    if (!stored || !box || index >= stored->box_count)
        return false;
    const struct rank_map *map = checkpoint->metadata.maps[stored->rank_map];
    struct box found = rank_map_box(map, index);
    *box = (kiln_box_info){.rank = map->ranks[index]};
    memcpy(box->start, found.start, sizeof box->start);
    memcpy(box->count, found.count, sizeof box->count);
    return true;
}

kiln_status checkpoint_lacks_field(const kiln_checkpoint *checkpoint, kiln_status status)
{
    const size_t most_named = 12, count = checkpoint->metadata.info.field_count;
    error_format("the checkpoint has no such field; it has%s", count ? "" : " none");
    for (size_t i = 0; i < MIN(count, most_named); i++)
        error_format("%s%s '%s'", kiln_last_error(), i ? "," : "",
                     checkpoint->metadata.fields[i].name);
    if (count > most_named)
        error_format("%s and %zu more", kiln_last_error(), count - most_named);
    return status;
}
