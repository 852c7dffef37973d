/* Reading boxes of a checkpoint's fields. */
#include "store/checkpoint.h"

void checkpoint_place_field(const kiln_checkpoint *checkpoint, const kiln_field_info *stored,
                            struct transfer_field *field)
{
    const struct metadata *metadata = &checkpoint->metadata;
    size_t number = (size_t)(stored - metadata->fields);
    field->info = stored;
    field->pieces = metadata_pieces(metadata, number);
    field->file = number;
    field->first_block = metadata->first_blocks[number];
}

/* Gathers the boxes of these fields, and makes the request to read them. */
static kiln_status checkpoint_request(const kiln_checkpoint *checkpoint, struct engine *engine,
                                      struct transfer_field *fields, size_t count,
                                      struct transfer_request *request)
{
    *request = (struct transfer_request){
        .team = &engine->team,
        .options = &engine->options,
        .arena = &engine->arena,
        .fields = fields,
        .field_count = count,
        .block_size = checkpoint->metadata.info.block_size,
        .directory = checkpoint->path,
        .files = checkpoint->metadata.files,
        .file_count = checkpoint->metadata.file_count,
        .index = &checkpoint->metadata.index,
    };
    return maps_gather(&engine->team, &engine->maps, fields, count, false);
}

kiln_status checkpoint_transfer(const kiln_checkpoint *checkpoint, struct engine *engine,
                                struct transfer_field *fields, size_t count,
                                const kiln_verify_hooks *verify)
{
    struct transfer_request request;
    TRY(checkpoint_request(checkpoint, engine, fields, count, &request));
    request.verify = verify;
    kiln_status status = transfer_run(&request);
    THEN(status, checkpoint_check_unreplaced(checkpoint, &engine->team));
    if (status != KILN_ERR_DAMAGED)
        return status;
    return team_follow(&engine->team,
                       engine->team.rank == 0 ? unless_deleted(status, checkpoint->path) : status);
}

void transfer_fields_free(struct transfer_field *fields, size_t count)
{
    for (size_t i = 0; fields && i < count; i++)
        holding_free(&fields[i].holding);
    free(fields);
}

static kiln_status prepare_field(const kiln_checkpoint *checkpoint, kiln_field wanted,
                                 struct transfer_field *field)
{
    const kiln_field_info *stored = kiln_checkpoint_find_field(checkpoint, wanted.name);
    if (!stored)
        return checkpoint_lacks_field(checkpoint, KILN_ERR_NOT_FOUND);
    if (memory_is_zero(wanted.shape, sizeof wanted.shape) &&
        (wanted.ndim == 0 || wanted.ndim == stored->ndim)) {
        wanted.ndim = stored->ndim;
        memcpy(wanted.shape, stored->shape, sizeof wanted.shape);
    }
    kiln_field_info info;
    TRY(field_describe(&wanted, &info));
    TRY(field_check_match(&info, stored));
    checkpoint_place_field(checkpoint, stored, field);

    struct holding holding = {0};
    kiln_status status = holding_from_field(&holding, &wanted, &info);
    THEN(status, holding_for_transfer(&field->holding, &holding, &info, false));
    holding_free(&holding);
    return status;
}

static kiln_status match_names(const struct team *team, const kiln_field *fields, size_t count)
{
    struct lines lines;
    FILE *stream = lines_open(&lines);
    for (size_t i = 0; stream && i < count; i++)
        fprintf(stream, "field '%s'\n", fields[i].name);
    return lines_match(&lines, team);
}

kiln_status kiln_checkpoint_read(kiln_checkpoint *checkpoint, const kiln_field *fields,
                                 size_t count)
{
    TRY(error_log(CHECK_GIVEN(checkpoint)));
    struct engine *engine = &checkpoint->engine;
    struct transfer_field *moving;
    kiln_status status = ALLOCATE(moving, count);
    if (count > 0)
        THEN(status, CHECK_GIVEN(fields));
    for (size_t i = 0; status >= 0 && i < count; i++)
        status = ERROR_IN(prepare_field(checkpoint, fields[i], &moving[i]), "field '%s'",
                          fields[i].name ? fields[i].name : "");
    status = team_agree(&engine->team, status);
    THEN(status, match_names(&engine->team, fields, count));
    THEN(status, checkpoint_transfer(checkpoint, engine, moving, count, NULL));
    transfer_fields_free(moving, count);
    return team_report(&engine->team, ERROR_IN(status, "%s", checkpoint->path));
}

static kiln_status find_files(const kiln_checkpoint *checkpoint, const char *name,
                              const int64_t *start, const int64_t *count, bool *needed)
{
    const kiln_field_info *stored = kiln_checkpoint_find_field(checkpoint, name);
    if (!stored)
        return checkpoint_lacks_field(checkpoint, KILN_ERR_NOT_FOUND);
    struct view view = {.box = box_make(stored->ndim, start, count)};
    TRY(box_check_bounds(stored->ndim, &view.box, stored->shape));
    struct transfer_field field = {
        .holding.views = {.items = &view, .count = box_cells(stored->ndim, &view.box) > 0}};
    checkpoint_place_field(checkpoint, stored, &field);

    struct engine alone;
    struct transfer_request request;
    kiln_status status = engine_open(&alone, MPI_COMM_NULL, NULL);
    THEN(status, checkpoint_request(checkpoint, &alone, &field, 1, &request));
    THEN(status, transfer_find_files(&request, needed));
    engine_close(&alone);
    return status;
}

kiln_status kiln_checkpoint_files(kiln_checkpoint *checkpoint, const char *field,
                                  const int64_t *start, const int64_t *count, kiln_file_fn visit,
                                  void *context)
{
    if (!checkpoint || !field || !start || !count || !visit)
        return error_log(FAIL(KILN_ERR_INVALID, "kiln_checkpoint_files: an argument is NULL"));
    const struct metadata *metadata = &checkpoint->metadata;
    bool *needed;
    kiln_status status = ALLOCATE(needed, metadata->file_count);
    THEN(status, find_files(checkpoint, field, start, count, needed));
    for (size_t i = 0; status >= 0 && i < metadata->file_count; i++)
        if (needed[i])
            visit(context, metadata->files[i].name, metadata->files[i].size);
    free(needed);
    return error_log(ERROR_IN(status, "%s: field '%s'", checkpoint->path, field));
}
