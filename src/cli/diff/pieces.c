#include "cli/diff/pieces.h"

#include "cli/common/command.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static int ascending(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

static cli_edges find_edges(const kiln_checkpoint *checkpoint, const kiln_field_info *field, int d,
                            int64_t *largest)
{
    cli_edges edges = {.at = cli_allocate(field->box_count, sizeof *edges.at)};
    kiln_box_info box;
    for (size_t i = 0; kiln_checkpoint_box(checkpoint, field->name, i, &box); i++) {
        edges.at[i] = box.start[d];
        *largest = MAX(*largest, box.count[d]);
    }
    qsort(edges.at, field->box_count, sizeof *edges.at, ascending);
    for (size_t i = 0; i < field->box_count; i++)
        if (i == 0 || edges.at[i] != edges.at[edges.count - 1])
            edges.at[edges.count++] = edges.at[i];
    edges.at = cli_resize(edges.at, edges.count, sizeof *edges.at);
    return edges;
}

static void forget_edges(diff_pieces *pieces)
{
    for (int d = 0; d < KILN_MAX_DIMS; d++) {
        free(pieces->edges[d].at);
        pieces->edges[d] = (cli_edges){0};
    }
}

static diff_pieces pieces_of(const kiln_checkpoint *checkpoint, const kiln_field_info *field)
{
    diff_pieces pieces = {.count = 1};
    kiln_box_info first;
    if (field->file || !kiln_checkpoint_box(checkpoint, field->name, 0, &first)) {
        memcpy(pieces.extents, field->shape, sizeof pieces.extents);
        return pieces;
    }
    pieces.count = field->box_count;
    double crossings = 1;
    for (int d = 0; d < field->ndim; d++) {
        pieces.edges[d] = find_edges(checkpoint, field, d, &pieces.extents[d]);
        crossings *= (double)pieces.edges[d].count;
    }
    /* Pieces tile the field, so they form a grid if one starts wherever the edges cross. */
    if (crossings > (double)pieces.count) {
        forget_edges(&pieces);
        memcpy(pieces.extents, first.count, sizeof pieces.extents);
    }
    return pieces;
}

diff_pieces *diff_pieces_find(const kiln_checkpoint *checkpoint, size_t *count)
{
    const kiln_field_info *field;
    *count = 0;
    for (size_t i = 0; (field = kiln_checkpoint_field(checkpoint, i)); i++)
        *count = MAX(*count, field->rank_map + 1);
    diff_pieces *all = cli_allocate(*count, sizeof *all);
    for (size_t i = 0; (field = kiln_checkpoint_field(checkpoint, i)); i++)
        if (all[field->rank_map].count == 0)
            all[field->rank_map] = pieces_of(checkpoint, field);
    return all;
}

void diff_pieces_free(diff_pieces *all, size_t count)
{
    for (size_t i = 0; i < count; i++)
        forget_edges(&all[i]);
    free(all);
}
