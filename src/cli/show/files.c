#include "cli/common/box.h"
#include "cli/common/json.h"
#include "cli/common/table.h"
#include "cli/describe.h"
#include "cli/show/show.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct needed_file {
    char *name;
    int64_t bytes;
    bool present;
} needed_file;

typedef struct file_set {
    const char *directory;
    needed_file *files;
    size_t count;
    size_t capacity;
} file_set;

/* The size of the file here, or -1. */
static int64_t size_found(const file_set *set, const char *name)
{
    char *path = cli_format("%s/%s", set->directory, name);
    struct stat found;
    int64_t bytes = stat(path, &found) == 0 ? found.st_size : -1;
    free(path);
    return bytes;
}

static void add_file(void *context, const char *name, int64_t bytes)
{
    file_set *set = context;
    if (set->count == set->capacity) {
        set->capacity = 2 * set->capacity + 1;
        set->files = cli_resize(set->files, set->capacity, sizeof *set->files);
    }
    set->files[set->count++] = (needed_file){.name = cli_format("%s", name), .bytes = bytes};
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const needed_file *)a)->name, ((const needed_file *)b)->name);
}

/* Fields share shard files. Returns how many are left. */
static size_t drop_repeats(file_set *set)
{
    qsort(set->files, set->count, sizeof *set->files, by_name);
    size_t kept = 1;
    for (size_t i = 1; i < set->count; i++) {
        if (by_name(&set->files[kept - 1], &set->files[i]) == 0)
            free(set->files[i].name);
        else
            set->files[kept++] = set->files[i];
    }
    return set->count = kept;
}

static int collect(file_set *set, const show_subject *subject, const char *box_text)
{
    add_file(set, "metadata.json", size_found(set, "metadata.json"));
    add_file(set, "blocks.idx", size_found(set, "blocks.idx"));
    for (size_t i = 0, distinct = 0; i < subject->field_count; i++) {
        cli_box box;
        if (!cli_box_parse(&box, box_text, subject->fields[i]))
            return CLI_ERROR;
        if (kiln_checkpoint_files(subject->checkpoint, subject->fields[i]->name, box.start,
                                  box.count, add_file, set) < 0)
            return cli_library_error();
        if (set->count > 2 * distinct)
            distinct = drop_repeats(set);
    }
    drop_repeats(set);
    /* A copy that was cut short must be fetched again. */
    for (size_t i = 0; i < set->count; i++)
        set->files[i].present = size_found(set, set->files[i].name) == set->files[i].bytes;
    return CLI_CLEAN;
}

static void print_table(const file_set *set)
{
    cli_table table = {.alignment = "lrl"};
    cli_table_head(&table, "FILE SIZE HERE");
    int64_t bytes = 0;
    for (const needed_file *file = set->files; file < set->files + set->count; file++) {
        cli_table_add(&table, "%s", file->name);
        cli_table_add(&table, "%s", cli_size(file->bytes).text);
        cli_table_add(&table, "%s", file->present ? "yes" : "no");
        bytes = add_bytes(bytes, file->bytes);
    }
    cli_table_print(&table);
    cli_line("%s, %s, below %s", cli_count((int64_t)set->count, "file").text, cli_size(bytes).text,
             set->directory);
}

static void print_json(const file_set *set)
{
    cli_json_object(NULL);
    cli_json_text("path", set->directory);
    cli_json_array("files");
    for (const needed_file *file = set->files; file < set->files + set->count; file++) {
        cli_json_object(NULL);
        cli_json_text("file", file->name);
        cli_json_integer("bytes", file->bytes);
        cli_json_bool("present", file->present);
        cli_json_end();
    }
    cli_json_end();
    cli_json_end();
}

int show_files(const show_subject *subject, const char *box, show_files_form form)
{
    file_set set = {.directory = kiln_checkpoint_path(subject->checkpoint)};
    int status = collect(&set, subject, box);
    if (status == CLI_CLEAN && form == FILES_JSON)
        print_json(&set);
    if (status == CLI_CLEAN && form == FILES_TABLE)
        print_table(&set);
    for (size_t i = 0; i < set.count; i++) {
        if (status == CLI_CLEAN && form == FILES_PATHS)
            cli_line("%s", set.files[i].name);
        free(set.files[i].name);
    }
    free(set.files);
    return status;
}
