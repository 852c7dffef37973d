#include "format/box_list.h"

#include <inttypes.h>

#include "format/decimal.h"
#include "format/json.h"

#define BOX_TEXT_SIZE ((1 + 2 * KILN_MAX_DIMS) * DECIMAL_SIZE)

static char *print_box(char *out, const struct rank_map *map, size_t number)
{
    out = decimal_integer(number > 0 ? stpcpy(out, ", ") : out, map->ranks[number]);
    for (int k = 0; k < 2 * map->ndim; k++) {
        *out++ = ' ';
        out = decimal_integer(out, rank_map_packed(map, number)[k]);
    }
    return out;
}

void box_list_encode(struct draft *draft, cJSON *object, const struct rank_map *map)
{
    size_t size = 1;
    char trial[BOX_TEXT_SIZE];
    for (size_t i = 0; i < map->count; i++)
        size += (size_t)(print_box(trial, map, i) - trial);
    char *text = draft_reserve(draft, size), *end = text;
    if (!text)
        return;
    *end = '\0';
    for (size_t i = 0; i < map->count; i++)
        end = print_box(end, map, i);
    draft_integer(draft, object, "ndim", map->ndim);
    draft_text(draft, object, "boxes", text);
}

/* Moves `*at` past a number and the blanks around it. */
static bool scan_number(const char **at, int64_t least, int64_t most, int64_t *number)
{
    while (**at == ' ')
        ++*at;
    const char *first = *at;
    for (*number = 0; **at >= '0' && **at <= '9' && *number <= most; ++*at)
        *number = 10 * *number + (**at - '0');
    bool has_digits = *at > first;
    while (**at == ' ')
        ++*at;
    return has_digits && *number >= least && *number <= most;
}

static kiln_status scan_box(const char **at, int64_t ranks, struct rank_map *map, size_t number)
{
    int64_t rank, least = number > 0 ? map->ranks[number - 1] : 0;
    if (!scan_number(at, least, ranks - 1, &rank))
        return FAIL(KILN_ERR_DAMAGED, "its rank must be an integer from %" PRId64 " to %" PRId64,
                    least, ranks - 1);
    struct box box = {0};
    bool fits = true;
    for (int d = 0; fits && d < map->ndim; d++)
        fits = scan_number(at, 0, MAX_EXACT, &box.start[d]);
    for (int d = 0; fits && d < map->ndim; d++)
        fits = scan_number(at, 1, MAX_EXACT, &box.count[d]);
    rank_map_put(map, number, (int)rank, &box);
    if (!fits || *(*at)++ != (number + 1 < map->count ? ',' : '\0'))
        return FAIL(KILN_ERR_DAMAGED,
                    "it must have a rank, %d starts from 0 and %d counts from 1, up to %" PRId64,
                    map->ndim, map->ndim, MAX_EXACT);
    return KILN_OK;
}

kiln_status box_list_decode(const cJSON *object, int64_t ranks, struct rank_map **map)
{
    kiln_status status = KILN_OK;
    int ndim = (int)json_get_integer(&status, object, "ndim", 1, KILN_MAX_DIMS);
    const char *text = json_get_text(&status, object, "boxes");
    TRY(status);
    size_t count = *text != '\0';
    for (const char *comma = text; (comma = strchr(comma, ',')); comma++)
        count++;
    /* A number takes two bytes, which bounds what a short text allocates. */
    if (count * (size_t)(2 + 4 * ndim) > strlen(text) + 1)
        return FAIL(KILN_ERR_DAMAGED, "each box must have %d numbers", 1 + 2 * ndim);
    TRY(rank_map_create(map, ndim, count));
    for (size_t i = 0; i < count; i++)
        TRY(ERROR_IN(scan_box(&text, ranks, *map, i), "box %zu", i));
    return KILN_OK;
}
