#include "cli/commands.h"
#include "cli/common/json.h"
#include "cli/common/progress.h"
#include "cli/describe.h"

#include <stdlib.h>
#include <string.h>

typedef struct verification {
    bool json;
    const kiln_entry *entry; /* the one being read */
    int64_t done_bytes;      /* of those before it */
    int64_t total_bytes;
    int64_t damaged_files; /* in it */
    int64_t checked;
    int64_t damaged;
    int64_t unreadable;
    int64_t stored_bytes;
} verification;

/* Consecutive entries of one catalog. */
typedef struct selection {
    kiln_catalog *catalog;
    const kiln_entry *entries;
    size_t count;
} selection;

static void show_progress(void *context, int64_t done_bytes, int64_t total_bytes)
{
    const verification *state = context;
    (void)total_bytes;
    cli_progress(add_bytes(state->done_bytes, done_bytes), state->total_bytes);
}

static void report_damage(void *context, const char *file, const char *field, const char *problem)
{
    verification *state = context;
    cli_progress_clear();
    if (state->json) {
        cli_json_object(NULL);
        cli_json_text("file", file);
        cli_json_text("field", field);
        cli_json_text("problem", problem);
        cli_json_end();
    } else {
        if (state->damaged_files == 0)
            cli_line("%s: damaged", state->entry->path);
        bool names_file = strstr(problem, file) != NULL;
        cli_line("  %s%s%s%s%s%s", field ? "field '" : "", field ? field : "", field ? "': " : "",
                 names_file ? "" : file, names_file ? "" : ": ", problem);
    }
    state->damaged_files++;
}

static void verify_entry(verification *state, const kiln_entry *entry)
{
    state->entry = entry;
    state->damaged_files = 0;
    if (state->json) {
        cli_progress_clear();
        cli_json_object(NULL);
        cli_json_text("name", entry->name);
        cli_json_text("path", entry->path);
        cli_json_integer("step", entry->info.step);
        cli_json_array("damage");
    }
    kiln_verify_hooks hooks = {
        .damage = report_damage, .progress = show_progress, .context = state};
    kiln_status status = kiln_verify(entry->path, KILN_LATEST, &hooks);
    cli_progress_clear();

    const char *verdict = describe_status(status);
    if (status == KILN_ERR_DAMAGED) {
        state->damaged++;
    } else if (status != KILN_OK && status != KILN_ERR_NOT_FOUND) {
        state->unreadable++;
        cli_library_error();
    }
    /* That a job's retention deleted it meanwhile is no fault. */
    if (status != KILN_ERR_NOT_FOUND) {
        state->checked++;
        state->stored_bytes = add_bytes(state->stored_bytes, entry->info.bytes);
    }
    state->done_bytes = add_bytes(state->done_bytes, entry->info.raw_bytes);

    if (state->json) {
        cli_json_end();
        cli_json_text("status", verdict);
        cli_json_end();
    } else if (status != KILN_ERR_DAMAGED || state->damaged_files == 0) {
        cli_line("%s: %s", entry->path, verdict);
    }
}

static bool select_entries(selection *chosen, const char *path, int64_t step, bool latest)
{
    if (kiln_catalog_read(&chosen->catalog, path) < 0) {
        cli_library_error();
        return false;
    }
    const kiln_entry *newest = pick_entry(chosen->catalog, path, step);
    if (!newest)
        return false;
    bool all = step == KILN_LATEST && !latest;
    chosen->entries = all ? chosen->catalog->entries : newest;
    chosen->count = all ? chosen->catalog->count : 1;
    return true;
}

static void print_summary(const verification *state, double seconds)
{
    cli_phrase findings = {""};
    if (state->damaged)
        add_note(&findings, cli_say("%lld damaged", (long long)state->damaged).text);
    if (state->unreadable)
        add_note(&findings, cli_say("%lld unreadable", (long long)state->unreadable).text);
    cli_line("Verified %s, %s, in %s: %s", cli_count(state->checked, "checkpoint").text,
             cli_size(state->stored_bytes).text, cli_duration(seconds).text,
             findings.text[0] ? findings.text : "no damage");
}

static int verify(int argc, char **argv)
{
    verification state = {0};
    int64_t step = KILN_LATEST;
    bool latest = false;
    const cli_option options[] = {
        {"latest", NULL, "in a store, take only the newest", .flag = &latest},
        CLI_STEP_OPTION(&step),
        CLI_JSON_OPTION(&state.json),
        {0},
    };
    cli_words paths = cli_parse(options, argc, argv);
    if (latest && step != KILN_LATEST)
        return cli_usage_error("--latest and --step exclude each other");

    double began = cli_clock();
    bool all_found = true;
    selection *chosen = cli_allocate((size_t)paths.count, sizeof *chosen);
    for (int p = 0; p < paths.count; p++) {
        all_found &= select_entries(&chosen[p], paths.items[p], step, latest);
        for (size_t i = 0; i < chosen[p].count; i++)
            state.total_bytes = add_bytes(state.total_bytes, chosen[p].entries[i].info.raw_bytes);
    }

    if (state.json)
        cli_json_array(NULL);
    for (int p = 0; p < paths.count; p++) {
        for (size_t i = 0; i < chosen[p].count; i++)
            verify_entry(&state, &chosen[p].entries[i]);
        kiln_catalog_free(chosen[p].catalog);
    }
    free(chosen);
    if (state.json)
        cli_json_end();
    else if (state.checked)
        print_summary(&state, cli_clock() - began);

    if (!all_found || state.unreadable)
        return CLI_ERROR;
    if (!state.checked)
        return cli_error("every checkpoint was deleted before it could be read");
    return state.damaged ? CLI_FINDING : CLI_CLEAN;
}

const cli_command verify_command = {
    .name = "verify",
    .summary = "read every block and check it against its checksum",
    .operands = "PATH...",
    .description = "Reads every block of a checkpoint, or of all the checkpoints of a store, and\n"
                   "names each damaged file and field. The exit status is 1 if there is damage.\n",
    .examples = "  kiln verify run.ckpt\n"
                "  kiln verify run.ckpt --step 1200\n",
    .min_operands = 1,
    .max_operands = CLI_ANY_NUMBER,
    .run = verify,
};
