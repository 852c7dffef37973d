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
