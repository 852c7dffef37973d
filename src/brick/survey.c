#include "brick/survey.h"

static kiln_status list_own_boxes(struct survey *survey, const struct rank_map *map)
{
    int rank = survey->request->rank;
    survey->boxes.count = 0;
    for (size_t i = rank_map_first_of(map, rank); i < map->count && map->ranks[i] == rank; i++)
        TRY(PUSH(survey->boxes, (uint32_t)i));
    return KILN_OK;
}

/* Leaves their numbers in `boxes`. A save's pieces are its boxes, and need no search. */
static kiln_status find_pieces(struct survey *survey, const struct transfer_field *field)
{
    const struct rank_map *map = field->boxes;
    if (map == field->pieces)
        return list_own_boxes(survey, map);
    int rank = survey->request->rank;
    survey->boxes.count = 0;
    for (size_t i = rank_map_first_of(map, rank); i < map->count && map->ranks[i] == rank; i++) {
        struct box box = rank_map_box(map, i);
        TRY(rank_map_search(field->pieces, &box, &survey->boxes));
    }
    indices_settle(&survey->boxes);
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
    for (size_t i = 0; i < survey->boxes.count; i++) {
        for (; piece.number < survey->boxes.items[i]; piece.number++)
            piece.blocks_before +=
                piece_blocks(field->info, field->pieces, piece.number, survey->request->block_size);
        TRY(PUSH(survey->pieces, piece));
    }
    return KILN_OK;
}

static bool same_array(const struct transfer_field *a, const struct transfer_field *b)
{
    return a->boxes == b->boxes && a->info->order == b->info->order &&
           memcmp(a->info->shape, b->info->shape, sizeof a->info->shape) == 0;
}

static kiln_status survey_array(struct survey *survey, const struct transfer_field *field,
                                const struct stream *stream)
{
    TRY(list_own_boxes(survey, field->boxes));
    for (size_t i = 0; i < MIN(survey->arrays_seen, REMEMBERED_ARRAYS); i++)
        if (same_array(survey->arrays[i].field, field)) {
            survey->ownership = &survey->arrays[i].ownership;
            return KILN_OK;
        }
    struct remembered_array *array = &survey->arrays[survey->arrays_seen++ % REMEMBERED_ARRAYS];
    array->field = field;
    survey->ownership = &array->ownership;
    return ownership_survey(survey->ownership, stream, field->boxes, NULL, survey->request->proxies,
                            survey->request->rank);
}

kiln_status survey_owners(struct survey *survey, const struct transfer_field *field, uint32_t piece,
                          const struct stream *stream)
{
    if (!field->pieces)
        return survey_array(survey, field, stream);
    survey->boxes.count = 0;
    TRY(field->boxes == field->pieces
            ? PUSH(survey->boxes, piece)
            : rank_map_search(field->boxes, &stream->piece, &survey->boxes));
    survey->ownership = &survey->of_shard;
    return ownership_survey(survey->ownership, stream, field->boxes, &survey->boxes, NULL,
                            survey->request->rank);
}

void survey_free(struct survey *survey)
{
    for (size_t i = 0; i < REMEMBERED_ARRAYS; i++)
        free(survey->arrays[i].ownership.owners.items);
    free(survey->of_shard.owners.items);
    free(survey->pieces.items);
    free(survey->boxes.items);
}
