/* A rank map in metadata.json. Its boxes are one string, since a JSON tree of their numbers would
 * take twenty times the memory on every rank. */
#ifndef KILN_FORMAT_BOX_LIST_H
#define KILN_FORMAT_BOX_LIST_H

#include "base/rank_map.h"
#include "format/json_draft.h"

void box_list_encode(struct draft *draft, cJSON *object, const struct rank_map *map);

/* For a job of so many `ranks`, and with no search tree. Call rank_map_free whatever the outcome.
 */
kiln_status box_list_decode(const cJSON *object, int64_t ranks, struct rank_map **map);

#endif
