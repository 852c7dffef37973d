#include <inttypes.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/common/checkpoint.h"
#include "cli/common/json.h"
#include "cli/convert/conventions.h"
#include "cli/convert/formats.h"
#include "cli/convert/report.h"
#include "cli/convert/slab.h"
#include "cli/convert/stored.h"

typedef struct format {
    const char *extension;
    enum { PLAIN, HDF5, NETCDF, XDMF } family;
} format;

static const format formats[] = {
    {".npy", PLAIN}, {".bin", PLAIN},  {".h5", HDF5},   {".hdf5", HDF5},
    {".nc", NETCDF}, {".nc4", NETCDF}, {".xdmf", XDMF}, {".xmf", XDMF},
};

typedef struct request {
    const char *source;
    int64_t step;
    cli_words fields;
    const char *box;
    const char *target;
    bool force;
    bool json;
} request;

static const format *find_format(const char *path)
{
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (strcasecmp(path_extension(path), formats[i].extension) == 0)
            return &formats[i];
    return NULL;
}

static void describe(kiln_checkpoint *checkpoint, collection *contents)
{
    const kiln_value_info *each = NULL;
    for (size_t i = 0; (each = kiln_checkpoint_value(checkpoint, i)); i++)
        value_add(&contents->values, each->name, each->dtype, each->count, each->data);
    const kiln_info *info = kiln_checkpoint_info(checkpoint);
    clock_add(&contents->values, info->step, info->time);
    conventions_describe(contents);
}

static void print_result(const request *asked, const kiln_info *info, const collection *contents)
{
    if (!asked->json) {
        cli_line("Wrote %s from step %" PRId64, asked->target, info->step);
        collection_print(contents);
        return;
    }
    cli_json_object(NULL);
    cli_json_text("path", asked->target);
    cli_json_integer("step", info->step);
    cli_json_real("time", info->time);
    collection_print_json(contents);
    cli_json_end();
}

static bool export_fields(const request *asked, const format *kind, format_writer *write,
                          kiln_checkpoint *checkpoint)
{
    collection contents = {0};
    if (!stored_collect(checkpoint, asked->fields, asked->box, &contents))
        return false;
    if (kind->family != PLAIN)
        describe(checkpoint, &contents);
    else if (!contents.arrays || contents.arrays->next)
        return fail("a %s file holds one field; name one with --field: %s", kind->extension,
                    collection_names(&contents));

    output out;
    slab_expect(collection_bytes(&contents));
    if (!output_begin(&out, asked->target, asked->force))
        return false;
    /* The library's own writer already works beside the reading. */
    cli_feed *feed = kind->family == PLAIN ? NULL : slab_read_ahead(checkpoint, &contents);
    bool written = write(&contents, &out);
    cli_feed_stop(feed);
    if (!output_finish(&out, written))
        return false;
    print_result(asked, kiln_checkpoint_info(checkpoint), &contents);
    return true;
}

static bool export_series(const request *asked)
{
    output out;
    int64_t steps = 0;
    if (!output_begin(&out, asked->target, asked->force) ||
        !output_finish(&out, xdmf_write(asked->source, asked->step, asked->fields, &out, &steps)))
        return false;
    if (asked->json) {
        cli_json_object(NULL);
        cli_json_text("path", asked->target);
        cli_json_integer("step_count", steps);
        cli_json_end();
    } else {
        cli_line("Wrote %s, which describes %s", asked->target, cli_count(steps, "step").text);
    }
    return true;
}

static int run(int argc, char **argv)
{
    request asked = {.step = KILN_LATEST};
    const cli_option options[] = {
        {"output", "OUT", "the file to write", 'o', .text = &asked.target},
        {"field", "NAME", "take only this field; may be repeated", 'f', .texts = &asked.fields},
        {"box", "BOX", "take only this box, such as 0:64,:,10", .text = &asked.box},
        CLI_STEP_OPTION(&asked.step),
        {"force", NULL, "replace OUT if it exists", .flag = &asked.force},
        slab_option(),
        CLI_JSON_OPTION(&asked.json),
        {0},
    };
    asked.source = cli_parse(options, argc, argv).items[0];
    if (!asked.target)
        return cli_usage_error("name the file to write with -o");
    const format *kind = find_format(asked.target);
    if (!kind)
        return cli_usage_error("'%s' must end in .npy, .bin, .h5, .nc or .xdmf", asked.target);
    if (kind->family == XDMF && asked.box)
        return cli_usage_error("XDMF points at whole fields, so it takes no --box");
    if (kind->family == XDMF)
        return conclude(export_series(&asked));

    format_writer *write = kind->family == PLAIN  ? plain_write
                           : kind->family == HDF5 ? load_rich_formats()->hdf5_write
                                                  : load_rich_formats()->netcdf_write;
    kiln_checkpoint *checkpoint = cli_open(asked.source, asked.step);
    bool exported = checkpoint && export_fields(&asked, kind, write, checkpoint);
    kiln_checkpoint_close(checkpoint);
    return conclude(exported);
}

const cli_command export_command = {
    .name = "export",
    .summary = "write fields as NumPy, raw, HDF5, netCDF or XDMF files",
    .operands = "CHECKPOINT -o OUT",
    .description = "Writes a checkpoint in the format that the extension of OUT names. A store\n"
                   "means its latest checkpoint.\n"
                   "\n"
                   "  .npy .bin  one field; .bin has no header\n"
                   "  .h5 .nc    fields with their coordinates, the step, the time and the values\n"
                   "  .xdmf      a whole store as a time series for ParaView; copies no field\n",
    .examples = "  kiln export run.ckpt --field u --box 0:64,:,10 -o slice.npy\n"
                "  kiln export run.ckpt --step 1200 -o state.nc\n"
                "  kiln export run.ckpt -o run.xdmf\n",
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
