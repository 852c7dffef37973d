#include "cli/common/box.h"

#include "cli/common/command.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static bool parse_index(const char *text, int64_t extent, int64_t *index)
{
    if (!cli_parse_integer(text, index))
        return false;
    if (*index < 0)
        *index += extent;
    return true;
}

static bool is_blank(const char *text)
{
    return text[strspn(text, CLI_BLANKS)] == '\0';
}

/* Narrows dimension `d` of a whole box. Returns what is wrong, or NULL. */
static const char *parse_range(cli_box *box, int d, char *text)
{
    const char *first = strsep(&text, ":");
    int64_t extent = box->count[d];
    int64_t start = 0;
    int64_t end = extent;
    box->single[d] = !text;
    if ((!text || !is_blank(first)) && !parse_index(first, extent, &start))
        return "is not an index or START:END";
    if (text && !is_blank(text) && !parse_index(text, extent, &end))
        return "is not an index or START:END";
    if (start < 0 || start > extent - box->single[d] || end < 0 || end > extent)
        return "leaves the field";
    if (box->single[d])
        end = start + 1;
    if (end <= start && extent > 0)
        return "is empty";
    box->start[d] = start;
    box->count[d] = end - start;
    return NULL;
}

cli_box cli_box_whole(int ndim, const int64_t *shape)
{
    cli_box box = {.ndim = ndim};
    memcpy(box.count, shape, (size_t)ndim * sizeof *shape);
    return box;
}

bool cli_box_parse(cli_box *box, const char *text, const kiln_field_info *field)
{
    *box = cli_box_whole(field->ndim, field->shape);
    if (!text)
        return true;

    char *copy = cli_format("%s", text);
    char *rest = copy + strspn(copy, CLI_BLANKS);
    char *closer = strrchr(rest, ']');
    if (*rest == '[' && closer && is_blank(closer + 1)) {
        rest++;
        *closer = '\0';
    }
    const char *problem = NULL;
    int parts = 0;
    for (; rest && !problem; parts++) {
        char *part = strsep(&rest, ",");
        if (parts < field->ndim)
            problem = parse_range(box, parts, part);
    }
    free(copy);

    cli_phrase shape = cli_shape(field->ndim, field->shape);
    if (problem)
        cli_error("part %d of the box '%s' %s; '%s' has the shape %s", parts, text, problem,
                  field->name, shape.text);
    else if (parts != field->ndim)
        cli_error("the box '%s' has %s, but '%s' has the shape %s", text,
                  cli_count(parts, "dimension").text, field->name, shape.text);
    return !problem && parts == field->ndim;
}

cli_phrase cli_box_text(int ndim, const int64_t *start, const int64_t *count)
{
    cli_phrase result = {""};
    size_t used = 0;
    for (int d = 0; d < ndim; d++)
        used +=
            (size_t)snprintf(result.text + used, sizeof result.text - used,
                             "%s%" PRId64 ":%" PRId64, d ? "," : "", start[d], start[d] + count[d]);
    return result;
}

int64_t cli_box_cells(const cli_box *box)
{
    uint64_t cells = 1; /* the extents before a zero may overflow */
    for (int d = 0; d < box->ndim; d++)
        cells *= (uint64_t)box->count[d];
    return (int64_t)cells;
}

cli_tiling cli_slabs(const cli_box *box, kiln_order order, int64_t max_cells)
{
    cli_tiling tiling = {.box = *box, .order = order};
    int64_t room = max_cells;
    for (int n = 0; n < box->ndim; n++) {
        int d = cli_nth_fastest(n, box->ndim, order);
        tiling.extents[d] = MAX(room, 1);
        room /= MAX(box->count[d], 1);
    }
    return tiling;
}

cli_box cli_largest_tile(cli_tiling tiling)
{
    for (int d = 0; d < tiling.box.ndim; d++)
        tiling.box.count[d] = MIN(tiling.box.count[d], tiling.extents[d]);
    return tiling.box;
}

/* Moves the tile's start past its last cell. False at the end of the box. */
static bool advance(const cli_box *box, kiln_order order, cli_box *tile)
{
    for (int n = 0; n < box->ndim; n++) {
        int d = cli_nth_fastest(n, box->ndim, order);
        tile->start[d] += tile->count[d];
        if (tile->start[d] < box->start[d] + box->count[d])
            return true;
        tile->start[d] = box->start[d];
    }
    return false;
}

/* The last edge after `start` and up to `end`, or else `end`. */
static int64_t last_edge(const cli_edges *edges, int64_t start, int64_t end)
{
    size_t reached = 0;
    for (size_t beyond = edges->count; reached < beyond;) {
        size_t middle = (reached + beyond) / 2;
        if (edges->at[middle] <= end)
            reached = middle + 1;
        else
            beyond = middle;
    }
    return reached > 0 && edges->at[reached - 1] > start ? edges->at[reached - 1] : end;
}

bool cli_next_tile(const cli_tiling *tiling, cli_box *tile)
{
    const cli_box *box = &tiling->box;
    if (tile->ndim == 0)
        *tile = *box;
    else if (!advance(box, tiling->order, tile))
        return false;
    for (int d = 0; d < box->ndim; d++) {
        int64_t start = tile->start[d], left = box->start[d] + box->count[d] - start;
        tile->count[d] = MIN(tiling->extents[d], left);
        if (tiling->edges && tile->count[d] < left)
            tile->count[d] = last_edge(&tiling->edges[d], start, start + tile->count[d]) - start;
    }
    return cli_box_cells(tile) > 0;
}
