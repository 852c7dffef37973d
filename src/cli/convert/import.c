#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/statvfs.h>

#include "cli/commands.h"
#include "cli/common/json.h"
#include "cli/convert/conventions.h"
#include "cli/convert/import_options.h"
#include "cli/convert/interrupt.h"
#include "cli/convert/pool.h"
#include "cli/convert/report.h"
#include "cli/convert/slab.h"

/* The checkpoint, as it is gathered from the sources. */
typedef struct gathering {
    import_options asked;
    collection taken;
    collection passed_over;
    int64_t step;
    double time;
    const char *step_source;
    const char *time_source;
} gathering;

static const assignment *use(assignment *list, const char *name)
{
    const assignment *found = NULL;
    for (; list->name; list++) {
        if (strcmp(list->name, name) == 0) {
            list->used = true;
            found = list;
        }
    }
    return found;
}

static const char *new_name(gathering *self, const char *name)
{
    const assignment *rename = use(self->asked.renames, name);
    return rename ? rename->text : name;
}

static void warn_of_omission(const char *name, const char *why)
{
    cli_note("warning: leaving out '%s': %s", name, why);
}

static bool take_clock(gathering *self, const char *path, value **values)
{
    int64_t step = 0;
    double time = 0;
    if (clock_take_step(values, &step) && self->asked.step < 0) {
        if (self->step_source && step != self->step)
            return fail("%s is at step %" PRId64 " and %s at step %" PRId64 "; choose with --step",
                        self->step_source, self->step, path, step);
        self->step = step;
        self->step_source = path;
    }
    if (clock_take_time(values, &time) && isnan(self->asked.time)) {
        if (self->time_source && time != self->time)
            return fail("%s is at time %s and %s at time %s; choose with --time", self->time_source,
                        cli_exact(self->time).text, path, cli_exact(time).text);
        self->time = time;
        self->time_source = path;
    }
    return true;
}

static void take_values(gathering *self, value *each)
{
    for (; each; each = each->next) {
        use(self->asked.fields, each->name);
        each->name = new_name(self, each->name);
        const value *earlier = value_find(self->taken.values, each->name);
        if (each->unusable)
            warn_of_omission(each->name, each->unusable);
        else if (each->dtype == KILN_TEXT && !cli_is_utf8(each->data))
            warn_of_omission(each->name, "its text is not UTF-8");
        else if (!earlier)
            value_add(&self->taken.values, each->name, each->dtype, each->count, each->data);
        else if (!value_equal(earlier, each))
            cli_note("warning: the sources differ in '%s'; keeping the first", each->name);
    }
}

static bool place(const char *option, const per_axis *given, const array *field, double *numbers)
{
    if (given->count && given->count != field->ndim)
        return fail("%s has %s, but '%s' has %s", option, cli_count(given->count, "number").text,
                    field->name, cli_count(field->ndim, "dimension").text);
    memcpy(numbers, given->numbers, (size_t)given->count * sizeof *numbers);
    return true;
}

static bool take_array(gathering *self, const char *path, array *field)
{
    bool is_named = use(self->asked.fields, field->name);
    if (!is_named && (self->asked.fields->name || field->is_axis)) {
        collection_add(&self->passed_over, field);
        return true;
    }
    if (field->unusable) {
        if (is_named)
            return fail("cannot import '%s' of %s: %s", field->name, path, field->unusable);
        warn_of_omission(field->name, field->unusable);
        return true;
    }
    field->is_axis = false;
    field->name = new_name(self, field->name);
    if (collection_find(&self->taken, field->name))
        return fail("%s holds a second array named '%s'; import them apart, or rename one file",
                    path, field->name);
    collection_add(&self->taken, field);
    return place("--origin", &self->asked.origin, field, field->origin) &&
           place("--spacing", &self->asked.spacing, field, field->spacing);
}

static bool take_source(gathering *self, const char *path, collection contents)
{
    for (assignment *pick = self->asked.picks; pick->name; pick++)
        if (!source_pick(&contents, pick->name, pick->index, &pick->used))
            return false;
    if (!source_settle_scalars(&contents) || !take_clock(self, path, &contents.values))
        return false;
    take_values(self, contents.values);
    for (array *each = contents.arrays, *next; each; each = next) {
        next = each->next;
        if (!take_array(self, path, each))
            return false;
    }
    return true;
}

static const assignment *first_unused(const assignment *list)
{
    while (list->name && list->used)
        list++;
    return list->name ? list : NULL;
}

/* An option that had no effect is a mistake, and the result would not be what was meant. */
static bool check_options_used(const gathering *self)
{
    const import_options *asked = &self->asked;
    const assignment *unused = NULL;
    if ((unused = first_unused(asked->fields)))
        return fail("no source has an array '%s'; the others are %s", unused->name,
                    collection_names(&self->passed_over));
    if ((unused = first_unused(asked->renames)))
        return fail("there is no '%s' to rename; the arrays are %s", unused->name,
                    collection_names(&self->taken));
    if ((unused = first_unused(asked->picks)))
        return fail("no source has a dimension '%s'", unused->name);
    if (asked->describes_layout && !asked->hints.used_layout)
        return fail("--shape, --dtype and --byte-order are for files with no header, and every "
                    "source has one");
    if (asked->hints.layout.order && !asked->hints.used_order)
        return fail("--order has no effect on .npy files and bundles, which state their own");
    return self->taken.arrays || self->taken.values || fail("the sources hold nothing to import");
}

static bool bind_all(const gathering *self, kiln_store *store)
{
    for (const value *each = self->taken.values; each; each = each->next) {
        if (collection_find(&self->taken, each->name)) {
            warn_of_omission(each->name, "it is an attribute with the name of an array");
        } else if (kiln_bind_value(store, each->name, (void *)each->data, each->dtype,
                                   each->count) < 0) {
            warn_of_omission(each->name, kiln_last_error());
            kiln_unbind(store, each->name);
        }
    }
    for (const array *each = self->taken.arrays; each; each = each->next) {
        kiln_field field = slab_field(each);
        if (!library_ok(kiln_bind(store, &field)))
            return false;
    }
    return true;
}

/* Called while the store is locked, so its newest checkpoint is the new one. */
static bool print_result(const gathering *self)
{
    kiln_catalog *catalog = NULL;
    if (!library_ok(kiln_catalog_read(&catalog, self->asked.store)))
        return false;
    const char *path = catalog->count ? catalog->entries[catalog->count - 1].path : "";
    if (self->asked.json) {
        cli_json_object(NULL);
        cli_json_text("path", path);
        cli_json_integer("step", self->step);
        cli_json_real("time", self->time);
        collection_print_json(&self->taken);
        cli_json_end();
    } else {
        cli_line("Published %s at step %" PRId64 ", time %s", path, self->step,
                 cli_exact(self->time).text);
        collection_print(&self->taken);
    }
    kiln_catalog_free(catalog);
    return true;
}

/* A tiny HDF5 file can declare petabytes, and planning that save would exhaust the memory before
 * it found the disk full. What might fit when compressed is left to the save. */
static bool check_room(const gathering *self)
{
    enum { GENEROUS_COMPRESSION = 100 };
    struct statvfs disk;
    double bytes = 0;
    for (const array *each = self->taken.arrays; each; each = each->next)
        bytes += (double)array_cells(each) * (double)each->element_size;
    if (statvfs(self->asked.store, &disk) != 0 || disk.f_blocks == 0 ||
        bytes / GENEROUS_COMPRESSION <= (double)disk.f_blocks * (double)disk.f_frsize)
        return true;
    return fail("the sources hold %.3g bytes, far more than the whole disk of %s", bytes,
                self->asked.store);
}

static bool publish(const gathering *self)
{
    kiln_store *store = NULL;
    slab_expect(collection_bytes(&self->taken));
    if (!library_ok(kiln_open(&store, MPI_COMM_NULL, self->asked.store, "start=fresh")))
        return false;
    interrupt_catch();
    bool published = check_room(self) && bind_all(self, store) &&
                     library_ok(kiln_save(store, self->step, self->time)) && print_result(self);
    return library_ok(kiln_close(store)) && published;
}

static int run(int argc, char **argv)
{
    gathering self = {0};
    bool going = import_options_parse(&self.asked, argc, argv);
    self.step = self.asked.step < 0 ? 0 : self.asked.step;
    self.time = isnan(self.asked.time) ? 0 : self.asked.time;
    cli_words sources = self.asked.sources;
    for (int i = 0; going && i < sources.count; i++)
        source_prefetch(sources.items[i]);
    /* All are read before any warning is printed, as reading can start the command anew. */
    collection *contents = pool_alloc((size_t)sources.count, sizeof *contents);
    for (int i = 0; going && i < sources.count; i++)
        going = source_read(sources.items[i], &self.asked.hints, &contents[i]);
    for (int i = 0; going && i < sources.count; i++)
        going = take_source(&self, sources.items[i], contents[i]);
    return conclude(going && check_options_used(&self) && publish(&self));
}

const cli_command import_command = {
    .name = "import",
    .summary = "publish NumPy, raw, HDF5, netCDF or OpenPFC data as a checkpoint",
    .operands = "SOURCE... -o STORE",
    .description = "Publishes one checkpoint that holds all the sources. It becomes the store's\n"
                   "latest and begins a new run. A source is one of these:\n"
                   "\n"
                   "  .npy         a field, named after the file\n"
                   "  .bin         the same with no header; needs --shape, --dtype and --order\n"
                   "  .h5 .nc      a field for each array, and a value for each attribute\n"
                   "  a directory  an OpenPFC bundle\n",
    .examples = "  kiln import u.npy v.npy -o run.ckpt --step 1200\n"
                "  kiln import psi.bin --shape 64,64,32 --dtype float64 --order F -o run.ckpt\n"
                "  kiln import history.nc --field temp --at time=-1 -o run.ckpt\n",
    .min_operands = 1,
    .max_operands = CLI_ANY_NUMBER,
    .run = run,
};
