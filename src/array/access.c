#include "array/access.h"

#include "io/fs.h"

static bool is_npy_name(const char *path)
{
    const char *dot = strrchr(path, '.');
    struct conventions previous = conventions_enter();
    bool is_npy = dot && strcasecmp(dot, ".npy") == 0;
    conventions_leave(&previous);
    return is_npy;
}

static kiln_field as_one_cell(kiln_field field, bool takes_part)
{
    if (field.boxes && field.box_count == 1 && !field.data) {
        field.data = field.boxes->data;
        field.boxes = NULL;
        field.box_count = 0;
    }
    field.ndim = 1;
    field.shape[0] = 1;
    field.start[0] = 0;
    field.count[0] = takes_part;
    return field;
}

static kiln_status describe(struct array_access *access, const char *path, const kiln_field *given)
{
    if (!path || !*path || !given)
        return FAIL(KILN_ERR_INVALID, "an array file needs a path and a field");
    access->is_npy = is_npy_name(path);
    access->is_scalar = given->ndim == 0;
    if (access->is_scalar && !memory_is_zero(given->shape, sizeof given->shape))
        return FAIL(KILN_ERR_INVALID, "ndim is 0, but the shape is not empty");
    kiln_field field = access->is_scalar
                           ? as_one_cell(*given, !access->writing || access->engine.team.rank == 0)
                           : *given;
    field.name = "array";
    TRY(field_describe(&field, &access->info));
    if (access->writing && field.lossy)
        return FAIL(KILN_ERR_INVALID, "an array file cannot be lossy");

    struct holding holding = {0};
    kiln_status status = holding_from_field(&holding, &field, &access->info);
    THEN(status, holding_for_transfer(&access->holding, &holding, &access->info, access->writing));
    holding_free(&holding);
    return status;
}

kiln_status access_match(const struct team *team, const char *path, const kiln_field_info *info)
{
    struct lines lines;
    FILE *stream = lines_open(&lines);
    if (stream)
        fprintf(stream, "the path '%s'\n", path);
    if (stream && info)
        field_print(stream, info);
    return lines_match(&lines, team);
}

kiln_status access_begin(struct array_access *access, MPI_Comm comm, const char *path,
                         const kiln_field *field, const char *options, bool writing)
{
    *access = (struct array_access){.writing = writing};
    TRY(engine_open(&access->engine, comm, options));
    const struct team *team = &access->engine.team;
    /* The path joins the messages only once it is known to be the same on all ranks. */
    TRY(access_match(team, path ? path : "", NULL));
    access->path = path;
    TRY(team_agree(team, describe(access, path, field)));
    kiln_field_info compared = access->info;
    compared.ndim -= access->is_scalar;
    return access_match(team, path, &compared);
}

kiln_status access_transfer(struct array_access *access, const char *file,
                            const kiln_field_info *stored, int64_t data_offset)
{
    struct engine *engine = &access->engine;
    char path[PATH_MAX] = "", directory[PATH_MAX];
    if (engine->team.rank == 0)
        COPY_TEXT(path, file);
    TRY(team_broadcast(&engine->team, path, sizeof path));

    struct transfer_field field = {
        .info = stored, .holding = access->holding, .data_offset = data_offset};
    TRY(maps_gather(&engine->team, &engine->maps, &field, 1, access->writing));
    const struct file_spec spec = {fs_parent(directory, path), data_offset + stored->raw_bytes};
    return transfer_run(&(struct transfer_request){
        .team = &engine->team,
        .options = &engine->options,
        .arena = &engine->arena,
        .writing = access->writing,
        .fields = &field,
        .field_count = 1,
        .block_size = transfer_block_size(stored->raw_bytes),
        .directory = directory,
        .files = &spec,
        .file_count = 1,
    });
}

kiln_status access_end(struct array_access *access, MPI_Comm comm, kiln_status status)
{
    holding_free(&access->holding);
    engine_close(&access->engine);
    if (access->path && *access->path)
        status = ERROR_IN(status, "%s", access->path);
    return team_report_on(comm, status);
}
