#include "brick/survey.h"

#define FEW_BOXES 16 /* surveying them again costs less than finding the reach */

static kiln_status list_own_boxes(const struct survey *survey, const struct rank_map *map,
                                  index_vector *own)
{
    int rank = survey->request->rank;
    own->count = 0;
    for (size_t i = rank_map_first_of(map, rank); i < map->count && map->ranks[i] == rank; i++)
        TRY(PUSH(*own, (uint32_t)i));
    return KILN_OK;
}

/* Leaves their numbers in `found`. A save's pieces are its boxes, and need no search. */
static kiln_status find_pieces(struct survey *survey, const struct transfer_field *field)
{
    if (field->boxes == field->pieces)
        return list_own_boxes(survey, field->boxes, &survey->found);
    TRY(list_own_boxes(survey, field->boxes, &survey->own));
    survey->found.count = 0;
    for (size_t i = 0; i < survey->own.count; i++) {
        struct box box = rank_map_box(field->boxes, survey->own.items[i]);
        TRY(rank_map_search(field->pieces, &box, &survey->found));
    }
    indices_settle(&survey->found);
    return KILN_OK;
}

kiln_status survey_pieces(struct survey *survey, const struct transfer_field *field)
{
    const struct transfer_field *listed = survey->listed;
    if (listed && listed->boxes == field->boxes && listed->pieces == field->pieces &&
        listed->info->element_size == field->info->element_size)
        return KILN_OK;
    survey->listed = field;
    survey->pieces.count = 0;
    struct wanted_piece piece = {0};
    if (!field->pieces)
        return field->boxes->count > 0 ? PUSH(survey->pieces, piece) : KILN_OK;

    TRY(find_pieces(survey, field));
    for (size_t i = 0; i < survey->found.count; i++) {
        for (; piece.number < survey->found.items[i]; piece.number++)
            piece.blocks_before +=
                piece_blocks(field->info, field->pieces, piece.number, survey->request->block_size);
        TRY(PUSH(survey->pieces, piece));
    }
    return KILN_OK;
}

static bool serves(const struct holders *holders, const struct transfer_field *field,
                   const struct box *piece)
{
    if (!holders->field || holders->field->boxes != field->boxes ||
        holders->field->info->order != field->info->order)
        return false;
    for (int d = 0; d < field->info->ndim; d++)
        if (piece->start[d] < holders->reach.start[d] ||
            box_end(piece, d) > box_end(&holders->reach, d) ||
            piece->count[d] != holders->extents[d])
            return false;
    return true;
}

/* Along a dimension in which each of its boxes covers it, a piece can slide as far as they all go,
 * and is cut by them in the same way. That serves only if it meets no other box there. */
static kiln_status widen_reach(struct survey *survey, struct holders *holders)
{
    const struct rank_map *map = holders->field->boxes;
    struct box wide = holders->reach;
    for (int d = 0; d < map->ndim; d++) {
        int64_t start = 0, end = INT64_MAX;
        for (size_t i = 0; i < holders->meeting.count; i++) {
            const int64_t *packed = rank_map_packed(map, holders->meeting.items[i]);
            start = MAX(start, packed[d]);
            end = MIN(end, packed[d] + packed[map->ndim + d]);
        }
        if (start <= wide.start[d] && end >= box_end(&wide, d)) {
            wide.start[d] = start;
            wide.count[d] = end - start;
        }
    }
    survey->found.count = 0;
    TRY(rank_map_search(map, &wide, &survey->found));
    if (survey->found.count == holders->meeting.count)
        holders->reach = wide;
    return KILN_OK;
}

static kiln_status survey_shard(struct survey *survey, struct holders *holders, uint32_t piece,
                                const struct stream *stream)
{
    const struct rank_map *map = holders->field->boxes;
    int rank = survey->request->rank;
    holders->meeting.count = holders->own.count = 0;
    TRY(map == holders->field->pieces ? PUSH(holders->meeting, piece)
                                      : rank_map_search(map, &stream->piece, &holders->meeting));
    for (size_t i = 0; i < holders->meeting.count; i++)
        if (map->ranks[holders->meeting.items[i]] == rank)
            TRY(PUSH(holders->own, holders->meeting.items[i]));
    if (holders->meeting.count > FEW_BOXES)
        TRY(widen_reach(survey, holders));
    return ownership_survey(&holders->ownership, stream, map, &holders->meeting, NULL, rank);
}

kiln_status survey_holders(struct survey *survey, const struct transfer_field *field,
                           uint32_t piece, const struct stream *stream, struct holders **found)
{
    for (*found = survey->known; *found < survey->known + REMEMBERED_PIECES; ++*found)
        if (serves(*found, field, &stream->piece))
            return KILN_OK;
    struct holders *holders = *found = &survey->known[survey->surveyed++ % REMEMBERED_PIECES];
    holders->field = field;
    holders->reach = stream->piece;
    memcpy(holders->extents, stream->piece.count, sizeof holders->extents);
    if (field->pieces)
        return survey_shard(survey, holders, piece, stream);
    TRY(list_own_boxes(survey, field->boxes, &holders->own));
    return ownership_survey(&holders->ownership, stream, field->boxes, NULL,
                            survey->request->proxies, survey->request->rank);
}

void survey_free(struct survey *survey)
{
    for (size_t i = 0; i < REMEMBERED_PIECES; i++) {
        free(survey->known[i].ownership.owners.items);
        free(survey->known[i].meeting.items);
        free(survey->known[i].own.items);
    }
    free(survey->pieces.items);
    free(survey->own.items);
    free(survey->found.items);
}
