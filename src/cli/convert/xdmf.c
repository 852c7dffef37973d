/* A store as an XDMF time series that points at the field files. */
#include <inttypes.h>
#include <string.h>

#include "cli/convert/formats.h"
#include "cli/convert/pool.h"
#include "cli/convert/report.h"
#include "cli/convert/xdmf_grid.h"

enum { MOST_WARNINGS = 12 };

typedef struct series {
    FILE *stream;
    const output *out;
    cli_words wanted;
    bool *found; /* for each wanted name */
    bool timed_by_step;
    value *omitted; /* the names that were warned of */
    int warnings;
    int64_t steps;
} series;

/* Picks the store's present history, oldest first. Going back from the newest checkpoint, one
 * whose step is not earlier was saved again, or left behind by a restart. */
static size_t choose_entries(const kiln_catalog *catalog, int64_t step, const kiln_entry ***chosen)
{
    const kiln_entry **end =
        (const kiln_entry **)pool_alloc(catalog->count, sizeof *end) + catalog->count;
    *chosen = end;
    for (size_t i = catalog->count; i-- > 0;) {
        const kiln_entry *entry = &catalog->entries[i];
        bool is_passed_over =
            step == KILN_LATEST ? entry->rejected && catalog->count > 1 : entry->info.step != step;
        if (is_passed_over || (*chosen < end && entry->info.step >= (**chosen)->info.step))
            continue;
        if (entry->problem)
            cli_note("warning: leaving out %s: %s", entry->name, entry->problem);
        else
            *--*chosen = entry;
    }
    return (size_t)(end - *chosen);
}

static bool is_wanted(series *self, const char *name)
{
    bool named = false;
    for (int i = 0; i < self->wanted.count; i++)
        if (strcmp(self->wanted.items[i], name) == 0)
            named = self->found[i] = true;
    return named || self->wanted.count == 0;
}

static bool can_be_in_xdmf(const char *text)
{
    uint32_t character = 0;
    for (size_t length; *text; text += length)
        if (!(length = cli_decode(text, &character)) || character < ' ' || character == '|')
            return false;
    return true;
}

static bool add_step(series *self, kiln_checkpoint *checkpoint)
{
    const kiln_info *info = kiln_checkpoint_info(checkpoint);
    const char *directory = path_relative(self->out->directory, kiln_checkpoint_path(checkpoint));
    if (!can_be_in_xdmf(directory))
        return fail(
            "XDMF cannot hold the path %s: it has a '|', a control character or a byte that "
            "is not UTF-8",
            directory);

    const kiln_field_info **fields = pool_alloc(info->field_count, sizeof *fields);
    size_t count = 0;
    for (size_t i = 0; i < info->field_count; i++) {
        const kiln_field_info *field = kiln_checkpoint_field(checkpoint, i);
        if (!is_wanted(self, field->name))
            continue;
        const char *obstacle = xdmf_obstacle(field);
        if (!obstacle) {
            fields[count++] = field;
        } else if (self->warnings <= MOST_WARNINGS && !value_find(self->omitted, field->name)) {
            if (self->warnings++ == MOST_WARNINGS)
                cli_note("warning: leaving out more fields");
            else
                cli_note("warning: leaving out '%s' of step %" PRId64 ": %s", field->name,
                         info->step, obstacle);
            value_add_unusable(&self->omitted, field->name, obstacle);
        }
    }
    if (count > 0) {
        xdmf_print_step(self->stream, fields, count, directory, info->step,
                        self->timed_by_step ? (double)info->step : info->time);
        self->steps++;
    }
    return true;
}

static bool add_steps(series *self, const kiln_entry **entries, size_t count)
{
    for (size_t i = 1; i < count; i++)
        self->timed_by_step |= entries[i]->info.time <= entries[i - 1]->info.time;
    if (self->timed_by_step)
        cli_note("the times do not rise from step to step, so the steps stand in for them");

    bool added = true;
    for (size_t i = 0; i < count && added; i++) {
        kiln_checkpoint *checkpoint = NULL;
        kiln_status status =
            kiln_checkpoint_open(&checkpoint, MPI_COMM_NULL, entries[i]->path, KILN_LATEST, NULL);
        /* A running job's retention may have deleted it since it was listed. */
        added = status == KILN_ERR_NOT_FOUND || (library_ok(status) && add_step(self, checkpoint));
        kiln_checkpoint_close(checkpoint);
    }
    return added;
}

static bool write_series(series *self, const char *path, const kiln_catalog *catalog, int64_t step)
{
    const kiln_entry **entries = NULL;
    size_t count = choose_entries(catalog, step, &entries);
    if (count == 0)
        return fail("%s holds no usable checkpoint%s", path,
                    step == KILN_LATEST ? "" : pool_printf(" of step %" PRId64, step));
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
          "<Xdmf Version=\"3.0\">\n"
          "  <Domain>\n"
          "    <Grid Name=\"kiln\" GridType=\"Collection\" CollectionType=\"Temporal\">\n",
          self->stream);
    if (!add_steps(self, entries, count))
        return false;
    fputs("    </Grid>\n  </Domain>\n</Xdmf>\n", self->stream);

    for (int i = 0; i < self->wanted.count; i++)
        if (!self->found[i])
            return fail("%s has no field '%s'", path, self->wanted.items[i]);
    return self->steps > 0 || fail("%s has no field that XDMF can point at", path);
}

bool xdmf_write(const char *path, int64_t step, cli_words fields, const output *out, int64_t *steps)
{
    series self = {
        .out = out, .wanted = fields, .found = pool_alloc((size_t)fields.count, sizeof(bool))};
    kiln_catalog *catalog = NULL;
    bool written =
        library_ok(kiln_catalog_read(&catalog, path)) && (self.stream = output_open(out));
    if (written) {
        written = write_series(&self, path, catalog, step);
        written = output_close(out, self.stream) && written;
    }
    kiln_catalog_free(catalog);
    *steps = self.steps;
    return written;
}
