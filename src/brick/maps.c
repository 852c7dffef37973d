#include "brick/maps.h"

#include "base/hash.h"

/* This rank's share of the key. Combined by XOR, the shares name the whole decomposition. */
static void local_key(const struct transfer_field *field, int rank, uint64_t *key)
{
    int64_t header[2 + KILN_MAX_DIMS] = {rank, field->info->ndim};
    memcpy(header + 2, field->info->shape, sizeof field->info->shape);
    XXH3_state_t state;
    XXH3_INITSTATE(&state);
    XXH3_128bits_reset(&state);
    XXH3_128bits_update(&state, header, sizeof header);
    for (size_t i = 0; i < field->holding.views.count; i++)
        XXH3_128bits_update(&state, &field->holding.views.items[i].box, sizeof(struct box));
    XXH128_hash_t hash = XXH3_128bits_digest(&state);
    key[0] = hash.low64;
    key[1] = hash.high64;
}

static kiln_status adopt(const struct team *team, struct gathering *all, int ndim,
                         struct rank_map **made)
{
    TRY(ALLOCATE(*made, 1));
    struct rank_map *map = *made;
    *map = (struct rank_map){.ndim = ndim, .count = all->total, .packed = all->items};
    all->items = NULL;
    TRY(ALLOCATE(map->ranks, map->count));
    for (int rank = 0, at = 0; rank < team->size; rank++)
        for (int i = 0; i < all->counts[rank]; i++)
            map->ranks[at++] = rank;
    return rank_map_index(map);
}

static kiln_status gather_map(const struct team *team, const struct transfer_field *field,
                              struct rank_map **map)
{
    size_t count = field->holding.views.count;
    size_t numbers = 2 * (size_t)field->info->ndim;
    int64_t *boxes;
    kiln_status status = team_agree(team, ALLOCATE(boxes, count * numbers));
    for (size_t i = 0; status >= 0 && i < count; i++)
        box_pack(field->info->ndim, &field->holding.views.items[i].box, boxes + i * numbers);
    struct gathering all = {0};
    THEN(status, team_gather(team, boxes, count, numbers * sizeof *boxes, &all));
    THEN(status, team_agree(team, adopt(team, &all, field->info->ndim, map)));
    free(boxes);
    free(all.items);
    free(all.counts);
    if (status < 0) {
        rank_map_free(*map);
        *map = NULL;
    }
    return status;
}

static struct cached_map *find(const map_cache *cache, const uint64_t *key)
{
    for (size_t i = cache->count; i-- > 0;)
        if (memcmp(cache->items[i].key, key, sizeof cache->items[i].key) == 0)
            return &cache->items[i];
    return NULL;
}

/* `fresh` has room for one more. */
static kiln_status assign(const struct team *team, map_cache *old, map_cache *fresh,
                          struct transfer_field *field, const uint64_t *key, bool must_tile)
{
    struct cached_map *entry = find(fresh, key);
    if (!entry) {
        struct cached_map *known = find(old, key), made = {.key = {key[0], key[1]}};
        if (known) {
            made = *known;
            known->map = NULL;
        } else {
            TRY(gather_map(team, field, &made.map));
        }
        entry = &fresh->items[fresh->count++];
        *entry = made;
    }
    field->boxes = entry->map;
    field->map_number = (size_t)(entry - fresh->items);
    if (must_tile && !entry->tiles) {
        TRY(team_agree(team, rank_map_check_tiling(entry->map, field->info->shape)));
        entry->tiles = true;
    }
    return KILN_OK;
}

kiln_status maps_gather(const struct team *team, map_cache *cache, struct transfer_field *fields,
                        size_t count, bool must_tile)
{
    uint64_t *keys;
    map_cache fresh = {.capacity = count};
    kiln_status status = ALLOCATE(keys, 2 * count);
    THEN(status, ALLOCATE(fresh.items, count));
    status = team_agree(team, status);
    for (size_t i = 0; status >= 0 && i < count; i++)
        local_key(&fields[i], team->rank, &keys[2 * i]);
    THEN(status, team_reduce(team, keys, 2 * count, REDUCE_XOR));
    for (size_t i = 0; status >= 0 && i < count; i++) {
        status = assign(team, cache, &fresh, &fields[i], &keys[2 * i], must_tile);
        if (status < 0 && fields[i].info->name)
            error_prefix("field '%s'", fields[i].info->name);
    }
    free(keys);
    maps_free(cache);
    *cache = fresh;
    return status;
}

void maps_free(map_cache *cache)
{
    for (size_t i = 0; i < cache->count; i++)
        rank_map_free(cache->items[i].map);
    free(cache->items);
    *cache = (map_cache){0};
}
