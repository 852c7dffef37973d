#include "store/trash.h"

#include "format/metadata.h"

struct tally {
    int64_t bytes;
    double last_change;
};

static bool is_own_name(const char *name, bool is_directory, int depth)
{
    if (depth > 0) /* Open MPI names its lock files after the data file */
        return !is_directory && strstr(name, ".bin");
    if (is_directory)
        return strcmp(name, FIELDS_DIRECTORY) == 0 || strcmp(name, SHARDS_DIRECTORY) == 0;
    return strcmp(name, METADATA_NAME) == 0 || strcmp(name, INDEX_NAME) == 0;
}

static kiln_status visit(const char *path, const char *name, int depth, struct tally *tally);

static kiln_status visit_children(const char *directory, int depth, struct tally *tally)
{
    name_vector names;
    char path[PATH_MAX];
    kiln_status status = fs_list(directory, &names);
    for (size_t i = 0; status >= 0 && i < names.count; i++) {
        status = fs_path(path, "%s/%s", directory, names.items[i]);
        THEN(status, visit(path, names.items[i], depth, tally));
    }
    fs_free_names(&names);
    return status;
}

/* Measures what Kiln wrote at `path`, or with no `tally` removes it. The top has depth -1. */
static kiln_status visit(const char *path, const char *name, int depth, struct tally *tally)
{
    struct stat facts;
    kiln_status status = fs_stat_link(path, &facts);
    if (status >= 0 &&
        (depth < 0 ? S_ISDIR(facts.st_mode) : is_own_name(name, S_ISDIR(facts.st_mode), depth))) {
        if (S_ISDIR(facts.st_mode))
            status = visit_children(path, depth + 1, tally);
        if (tally) {
            tally->bytes += S_ISREG(facts.st_mode) ? facts.st_size : 0;
            tally->last_change = MAX(tally->last_change, (double)facts.st_mtime);
        } else {
            THEN(status, fs_remove(path));
        }
    }
    return status == KILN_ERR_NOT_FOUND ? KILN_OK : status; /* another process deletes it too */
}

kiln_status trash_move(char *trash, const char *store, const char *name)
{
    char path[PATH_MAX], uuid[UUID_SIZE];
    TRY(text_new_uuid(uuid));
    TRY(fs_path(path, "%s/%s", store, name));
    TRY(fs_path(trash, "%s/" TRASH_PREFIX "%s", store, uuid));
    return fs_rename(path, trash);
}

kiln_status trash_empty(const char *trash)
{
    return visit(trash, "", -1, NULL);
}

kiln_status trash_discard(const char *store, const char *name)
{
    char trash[PATH_MAX];
    kiln_status status = trash_move(trash, store, name);
    THEN(status, trash_empty(trash));
    return status == KILN_ERR_NOT_FOUND ? KILN_OK : status;
}

/* False if it is no debris, or not yet. */
static bool measure(const struct listing *listing, const char *name, double quiet_for,
                    struct tally *tally)
{
    char path[PATH_MAX];
    *tally = (struct tally){0};
    if (fs_path(path, "%s/%s", listing->store, name) < 0 || visit(path, "", -1, tally) < 0)
        return quiet_for == 0;
    return tally->last_change > 0 &&
           (quiet_for == 0 || calendar_seconds() - tally->last_change > quiet_for);
}

void debris_measure(const struct listing *listing, double quiet_for, struct debris *debris)
{
    *debris = (struct debris){0};
    const name_vector *kinds[] = {&listing->staging, &listing->trash};
    struct tally tally;
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
        for (size_t i = 0; i < kinds[kind]->count; i++)
            if (measure(listing, kinds[kind]->items[i], kind == 0 ? quiet_for : 0, &tally)) {
                debris->count++;
                debris->bytes += tally.bytes;
            }
}

kiln_status debris_sweep(const struct listing *listing, double quiet_for)
{
    struct failure first = {0};
    char path[PATH_MAX];
    struct tally tally;
    /* Whoever made the trash may have died before the checkpoint's old name was gone for good. */
    if (listing->trash.count > 0)
        failure_keep(&first, fs_sync_directory(listing->store));
    for (size_t i = 0, count = first.status < 0 ? 0 : listing->trash.count; i < count; i++) {
        kiln_status status = fs_path(path, "%s/%s", listing->store, listing->trash.items[i]);
        THEN(status, trash_empty(path));
        if (first.status >= 0)
            failure_keep(&first, status);
    }
    for (size_t i = 0; i < listing->staging.count; i++) {
        if (!measure(listing, listing->staging.items[i], quiet_for, &tally))
            continue;
        kiln_status status = trash_discard(listing->store, listing->staging.items[i]);
        if (first.status >= 0)
            failure_keep(&first, status);
    }
    return failure_raise(&first);
}
