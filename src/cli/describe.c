#include "cli/describe.h"

#include "cli/common/command.h"
#include "cli/common/json.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

void add_note(cli_phrase *notes, const char *note)
{
    size_t used = strlen(notes->text);
    if (*note)
        snprintf(notes->text + used, sizeof notes->text - used, "%s%s", used ? ", " : "", note);
}

cli_phrase describe_traits(const kiln_info *info)
{
    cli_phrase notes = {""};
    if (info->layout == KILN_LAYOUT_SHARDED)
        add_note(&notes, "sharded");
    if (info->compressed)
        add_note(&notes, "compressed");
    if (info->lossy)
        add_note(&notes, "lossy");
    if (info->non_finite)
        add_note(&notes, cli_say("%" PRId64 " non-finite", info->non_finite).text);
    return notes;
}

cli_phrase describe_writer(const kiln_writer *writer)
{
    return cli_say("pid %" PRId64 " on %s%s%s", writer->pid, writer->host,
                   writer->job[0] ? ", job " : "", writer->job);
}

cli_phrase describe_age(int64_t since)
{
    return cli_duration((double)time(NULL) - (double)since);
}

const char *describe_status(kiln_status status)
{
    switch (status) {
    case KILN_OK:
        return "ok";
    case KILN_ERR_DAMAGED:
        return "damaged";
    case KILN_ERR_NOT_FOUND:
        return "deleted";
    default:
        return "unreadable";
    }
}

cli_phrase describe_field_type(const kiln_field_info *field)
{
    if (field->dtype == KILN_RECORD)
        return cli_say("record(%zu)", field->element_size);
    return cli_say("%s", kiln_dtype_name(field->dtype));
}

cli_phrase describe_value_type(const kiln_value_info *value)
{
    if (value->dtype == KILN_TEXT || value->count == 1)
        return cli_say("%s", kiln_dtype_name(value->dtype));
    return cli_say("%s[%zu]", kiln_dtype_name(value->dtype), value->count);
}

int64_t add_bytes(int64_t total, int64_t bytes)
{
    return __builtin_add_overflow(total, bytes, &total) ? INT64_MAX : total;
}

static const char *unless_empty(const char *text)
{
    return *text ? text : NULL;
}

void info_members(const kiln_info *info)
{
    cli_json_integer("sequence", info->sequence);
    cli_json_integer("step", info->step);
    cli_json_real("time", info->time);
    cli_json_integer("created", info->created);
    cli_json_integer("ranks", info->ranks);
    cli_json_integer("bytes", info->bytes);
    cli_json_integer("raw_bytes", info->raw_bytes);
    cli_json_integer("block_size", info->block_size);
    cli_json_unsigned("field_count", info->field_count);
    cli_json_unsigned("value_count", info->value_count);
    cli_json_integer("non_finite", info->non_finite);
    cli_json_text("layout", info->layout == KILN_LAYOUT_SHARDED ? "sharded" : "global");
    cli_json_bool("compressed", info->compressed);
    cli_json_bool("lossy", info->lossy);
    cli_json_text("uuid", info->uuid);
    cli_json_text("run", info->run);
    cli_json_text("parent", unless_empty(info->parent));
    cli_json_text("host", info->host);
    cli_json_text("job", unless_empty(info->job));
}

/* The same members, so that a script need not look for each before it reads it. */
static void unknown_members(const kiln_info *info)
{
    static const char *const keys[] = {
        "time",        "created",     "ranks",      "bytes",  "raw_bytes",  "block_size",
        "field_count", "value_count", "non_finite", "layout", "compressed", "lossy",
        "uuid",        "run",         "parent",     "host",   "job",
    };
    cli_json_integer("sequence", info->sequence);
    cli_json_integer("step", info->step);
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        cli_json_text(keys[i], NULL);
}

void entry_members(const kiln_entry *entry)
{
    cli_json_text("name", entry->name);
    cli_json_text("path", entry->path);
    cli_json_text("status", describe_status(entry->status));
    cli_json_text("problem", entry->problem);
    cli_json_bool("pinned", entry->pinned);
    cli_json_bool("rejected", entry->rejected);
    if (entry->described)
        info_members(&entry->info);
    else
        unknown_members(&entry->info);
}

const kiln_entry *newest_usable(const kiln_catalog *catalog)
{
    for (size_t i = catalog->count; i-- > 0;)
        if (catalog->entries[i].status == KILN_OK && !catalog->entries[i].rejected)
            return &catalog->entries[i];
    return NULL;
}

const kiln_entry *pick_entry(const kiln_catalog *catalog, const char *path, int64_t step)
{
    for (size_t i = catalog->count; i-- > 0;)
        if (step == KILN_LATEST || catalog->entries[i].info.step == step)
            return &catalog->entries[i];
    if (step == KILN_LATEST)
        cli_error("%s holds no checkpoint", path);
    else
        cli_error("%s holds no checkpoint of step %" PRId64, path, step);
    return NULL;
}
