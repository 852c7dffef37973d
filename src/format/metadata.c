#include "format/metadata.h"

#include <cjson/cJSON.h>
#include <stdio.h>

const char *const layout_words[] = {"global", "sharded", NULL};
const char *const order_words[] = {"C", "F", NULL};
const char *const byte_order_words[] = {"little", "big", NULL};
const char *const kind_words[] = {"field", "list", NULL};
const char *const lossy_words[] = {"exact", "16bit", "bound", NULL};
const char *const feature_words[] = {"shards", "zstd", "lossy", NULL};

const char *metadata_data_directory(kiln_layout layout)
{
    return layout == KILN_LAYOUT_SHARDED ? SHARDS_DIRECTORY : FIELDS_DIRECTORY;
}

void metadata_file_name(char *name, const struct metadata *metadata, size_t file)
{
    if (metadata->info.layout == KILN_LAYOUT_SHARDED)
        snprintf(name, DATA_FILE_NAME_SIZE, SHARDS_DIRECTORY "/%06zu.bin", file);
    else
        snprintf(name, DATA_FILE_NAME_SIZE, FIELDS_DIRECTORY "/%s.bin",
                 metadata->fields[file].name);
}

const struct rank_map *metadata_pieces(const struct metadata *metadata, size_t field)
{
    if (metadata->info.layout == KILN_LAYOUT_GLOBAL)
        return NULL;
    return metadata->maps[metadata->fields[field].rank_map];
}

kiln_status metadata_place_fields(struct metadata *metadata, int64_t *blocks)
{
    TRY(ALLOCATE(metadata->first_blocks, metadata->info.field_count));
    *blocks = 0;
    int64_t own = 0;
    for (size_t i = 0; i < metadata->info.field_count; i++) {
        const kiln_field_info *field = &metadata->fields[i];
        /* Counting takes a step for each piece, so fields that are alike share it. */
        if (i == 0 || field->rank_map != field[-1].rank_map ||
            field->element_size != field[-1].element_size)
            own = index_block_count(field, metadata_pieces(metadata, i), metadata->info.block_size);
        metadata->first_blocks[i] = *blocks;
        *blocks += own;
    }
    return KILN_OK;
}

void metadata_free(struct metadata *metadata)
{
    for (size_t i = 0; i < metadata->map_count; i++)
        rank_map_free(metadata->maps[i]);
    for (size_t i = 0; i < metadata->info.value_count; i++)
        free((void *)metadata->values[i].data);
    free(metadata->maps);
    free(metadata->fields);
    free(metadata->first_blocks);
    free(metadata->files);
    free(metadata->values);
    cJSON_Delete(metadata->tree);
    *metadata = (struct metadata){0};
}
