#include "store/verify.h"

#include "store/checkpoint.h"

struct audit {
    kiln_verify_hooks hooks; /* the caller's */
    const char *path;
    size_t findings;
    struct failure first;
};

static void note_damage(void *context, const char *file, const char *field, const char *problem)
{
    struct audit *audit = context;
    struct failure finding;
    failure_keep(&finding, FAIL(KILN_ERR_DAMAGED, "%s", problem));
    if (audit->findings++ == 0)
        failure_keep(&audit->first,
                     field ? ERROR_IN(KILN_ERR_DAMAGED, "field '%s'", field) : KILN_ERR_DAMAGED);
    if (audit->hooks.damage && unless_deleted(KILN_ERR_DAMAGED, audit->path) == KILN_ERR_DAMAGED)
        audit->hooks.damage(audit->hooks.context, file, field, finding.message);
}

static void note_progress(void *context, int64_t done_bytes, int64_t total_bytes)
{
    const struct audit *audit = context;
    if (audit->hooks.progress)
        audit->hooks.progress(audit->hooks.context, done_bytes, total_bytes);
}

static kiln_status read_every_block(kiln_checkpoint *checkpoint, struct audit *audit)
{
    const struct metadata *metadata = &checkpoint->metadata;
    size_t count = metadata->info.field_count;
    struct transfer_field *fields;
    kiln_status status = ALLOCATE(fields, count);
    for (size_t i = 0; status >= 0 && i < count; i++) {
        const kiln_field_info *stored = &metadata->fields[i];
        checkpoint_place_field(checkpoint, stored, &fields[i]);
        struct view nowhere = {.box = box_whole(stored->ndim, stored->shape)};
        if (stored->raw_bytes > 0)
            status = PUSH(fields[i].holding.views, nowhere);
    }
    kiln_verify_hooks hooks = {.damage = note_damage, .progress = note_progress, .context = audit};
    THEN(status, checkpoint_transfer(checkpoint, &checkpoint->engine, fields, count, &hooks));
    transfer_fields_free(fields, count);
    return status;
}

/* No block leads to them. */
static kiln_status check_empty_files(const kiln_checkpoint *checkpoint, struct audit *audit)
{
    const struct metadata *metadata = &checkpoint->metadata;
    bool is_global = metadata->info.layout == KILN_LAYOUT_GLOBAL;
    for (size_t i = 0; i < metadata->file_count; i++) {
        const struct file_spec *file = &metadata->files[i];
        kiln_status status = file->size == 0 ? file_spec_check(checkpoint->path, file) : KILN_OK;
        if (status == KILN_ERR_DAMAGED)
            note_damage(audit, file->name, is_global ? metadata->fields[i].name : NULL,
                        kiln_last_error());
        else
            TRY(status);
    }
    return KILN_OK;
}

static kiln_status audit_checkpoint(kiln_checkpoint *checkpoint, struct audit *audit)
{
    kiln_status status = checkpoint_load(checkpoint);
    THEN(status, read_every_block(checkpoint, audit));
    THEN(status, check_empty_files(checkpoint, audit));
    /* Damage that stops the reading is in the metadata, unless that was accepted. */
    if (status == KILN_ERR_DAMAGED)
        note_damage(audit, *checkpoint->metadata.info.name ? INDEX_NAME : METADATA_NAME, NULL,
                    kiln_last_error());
    else
        TRY(status);
    status = failure_raise(&audit->first);
    if (audit->findings > 1)
        error_format("%s, and %zu more findings", kiln_last_error(), audit->findings - 1);
    return unless_deleted(status, checkpoint->path);
}

kiln_status verify_checkpoint(const char *path, const struct published *place,
                              const kiln_verify_hooks *hooks)
{
    struct audit audit = {.hooks = hooks ? *hooks : (kiln_verify_hooks){0}, .path = path};
    TRY(CHECK_RESERVED(&audit.hooks));
    kiln_checkpoint *checkpoint;
    TRY(checkpoint_create(&checkpoint, MPI_COMM_NULL, NULL));
    COPY_TEXT(checkpoint->path, path);
    if (place)
        checkpoint->place = *place;
    kiln_status status = audit_checkpoint(checkpoint, &audit);
    kiln_checkpoint_close(checkpoint);
    return status;
}

/* Metadata that cannot be read is left for the audit to report. */
static kiln_status check_step(const char *path, int64_t step)
{
    if (step == KILN_LATEST)
        return KILN_OK;
    struct metadata metadata;
    int64_t found =
        checkpoint_describe(&metadata, path, NULL) == KILN_OK ? metadata.info.step : step;
    metadata_free(&metadata);
    return checkpoint_check_step(path, found, step);
}

static kiln_status verify_listed(const struct listing *listing, int64_t step,
                                 const kiln_verify_hooks *hooks)
{
    char path[PATH_MAX];
    struct published named;
    const struct published *place = NULL;
    if (listing->is_checkpoint) {
        TRY(check_step(listing->store, step));
        place = published_parse(&named, fs_parent(path, listing->store)) ? &named : NULL;
        COPY_TEXT(path, listing->store);
    } else {
        TRY(listing_find(listing, step, &place));
        TRY(fs_path(path, "%s/%s", listing->store, place->name));
    }
    return ERROR_IN(verify_checkpoint(path, place, hooks), "%s", path);
}

kiln_status kiln_verify(const char *path, int64_t step, const kiln_verify_hooks *hooks)
{
    TRY(error_log(CHECK_GIVEN(path)));
    struct listing listing;
    kiln_status status = listing_read(&listing, path);
    THEN(status, verify_listed(&listing, step, hooks));
    listing_free(&listing);
    return error_log(status);
}
