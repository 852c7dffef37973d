/* metadata.json, to a struct and back. doc/format.md defines it. */
#ifndef KILN_FORMAT_METADATA_H
#define KILN_FORMAT_METADATA_H

#include "format/index.h"
#include "io/spec.h"

#define METADATA_NAME "metadata.json"
#define METADATA_LIMIT (64 * MIB)
#define FORMAT_NAME "kiln"
#define FORMAT_VERSION 1

#define FIELDS_DIRECTORY "fields"
#define SHARDS_DIRECTORY "shards"
#define DATA_FILE_NAME_SIZE (KILN_MAX_NAME + 16)

/* In the global layout, file i is the array of field i. */
struct metadata {
    kiln_info info;
    struct file_spec index;
    uint64_t index_hash;
    kiln_field_info *fields; /* info.field_count of them, sorted by name */
    kiln_value_info *values; /* likewise */
    struct rank_map **maps;  /* decoded with search trees only where they are pieces */
    size_t map_count;
    struct file_spec *files;
    size_t file_count;
    int64_t *first_blocks; /* of each field in the index */
    void *tree;            /* owns the strings, once decoded */
};

/* The words for the format's choices, each ending with NULL. */
extern const char *const layout_words[];
extern const char *const order_words[];
extern const char *const byte_order_words[];
extern const char *const kind_words[];
extern const char *const lossy_words[];
extern const char *const feature_words[];

const char *metadata_data_directory(kiln_layout layout);
void metadata_file_name(char *name, const struct metadata *metadata, size_t file);

/* The boxes that are a field's pieces, or NULL where the whole array is one. */
const struct rank_map *metadata_pieces(const struct metadata *metadata, size_t field);

/* Sets `first_blocks`, and counts the blocks of all fields, which their maps must tile. */
kiln_status metadata_place_fields(struct metadata *metadata, int64_t *blocks);

/* `*text` is to free. */
kiln_status metadata_encode(const struct metadata *metadata, char **text, size_t *size);

/* Checks the checksum, then the version, then everything else. `text` is NUL-terminated after
 * `size` bytes. Call metadata_free whatever the outcome. */
kiln_status metadata_decode(struct metadata *metadata, const char *text, size_t size);
void metadata_free(struct metadata *metadata);

#endif
