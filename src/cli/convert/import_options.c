#include "cli/convert/import_options.h"

#include <math.h>
#include <string.h>

#include "cli/convert/list.h"
#include "cli/convert/path.h"
#include "cli/convert/pool.h"
#include "cli/convert/record.h"
#include "cli/convert/slab.h"

#define refuse(...) (cli_usage_error(__VA_ARGS__), false)

static bool parse_shape(const char *text, array *layout)
{
    layout->ndim = list_of_sizes(text, ",xX", layout->shape);
    return layout->ndim || refuse("--shape needs 1 to 8 sizes, such as 64,64,32, not '%s'", text);
}

static bool parse_per_axis(const char *option, const char *text, per_axis *parsed)
{
    parsed->count = list_of_reals(text, ",", parsed->numbers);
    return parsed->count ||
           refuse("%s needs a number for each axis, such as 0.5,0.5,2, not '%s'", option, text);
}

static bool parse_dtype(const char *text, array *layout)
{
    layout->dtype = kiln_dtype_from_name(text);
    layout->element_size = kiln_dtype_size(layout->dtype);
    if (layout->dtype && layout->dtype < KILN_RECORD)
        return true;
    const char *choices = kiln_dtype_name(KILN_INT8);
    for (kiln_dtype dtype = KILN_INT16; dtype < KILN_RECORD; dtype++)
        choices = pool_printf("%s, %s", choices, kiln_dtype_name(dtype));
    return refuse("--dtype needs one of %s, not '%s'", choices, text);
}

static bool parse_order(const char *text, array *layout)
{
    if (strcasecmp(text, "C") == 0)
        layout->order = KILN_ORDER_C;
    else if (strcasecmp(text, "F") == 0 || strcasecmp(text, "Fortran") == 0)
        layout->order = KILN_ORDER_F;
    return layout->order || refuse("--order needs C or F, not '%s'", text);
}

static bool parse_byte_order(const char *text, bool *big_endian)
{
    *big_endian = strcasecmp(text, "big") == 0;
    return *big_endian || strcasecmp(text, "little") == 0 ||
           refuse("--byte-order needs little or big, not '%s'", text);
}

/* A dataset may be named by its path, as in "/group/u". */
static assignment *parse_assignments(cli_words words, bool has_text)
{
    assignment *list = pool_alloc((size_t)words.count + 1, sizeof *list);
    for (int i = 0; i < words.count; i++) {
        char *name = pool_printf("%s", words.items[i]);
        char *equals = has_text ? strrchr(name, '=') : NULL;
        if (equals) {
            *equals = '\0';
            list[i].text = equals + 1;
        }
        list[i].name = path_as_name(name);
    }
    return list;
}

static bool check_assignments(const import_options *options)
{
    for (const assignment *each = options->renames; each->name; each++)
        if (!each->text)
            return refuse("--rename needs OLD=NEW, not '%s'", each->name);
    for (assignment *each = options->picks; each->name; each++)
        if (!each->text || !cli_parse_integer(each->text, &each->index))
            return refuse("--at needs a dimension and an index, such as time=-1");
    return true;
}

bool import_options_parse(import_options *options, int argc, char **argv)
{
    *options = (import_options){.step = -1, .time = NAN, .hints.big_endian = NATIVE_BIG_ENDIAN};
    const char *shape = NULL, *dtype = NULL, *order = NULL, *byte_order = NULL;
    const char *origin = NULL, *spacing = NULL;
    cli_words fields = {0}, renames = {0}, picks = {0};
    const cli_option table[] = {
        {"output", "STORE", "the store to publish in; created if need be", 'o',
         .text = &options->store},
        {"step", "N", "the checkpoint's step (default: the source's, or 0)",
         .whole = &options->step},
        {"time", "T", "its time (default: the source's, or 0)", .real = &options->time},
        {"field", "NAME", "take only this array; may be repeated", 'f', .texts = &fields},
        {"rename", "OLD=NEW", "give an array another name; may be repeated", .texts = &renames},
        {"at", "DIM=INDEX", "take one index of a named dimension, as in time=-1", .texts = &picks},
        {"shape", "N,N,...", "of files with no header", .text = &shape},
        {"dtype", "TYPE", "of files with no header, such as float64", .text = &dtype},
        {"order", "C|F", "of those too; F reverses the axes of HDF5 and netCDF", .text = &order},
        {"byte-order", "ORDER", "of files with no header: little or big", .text = &byte_order},
        {"origin", "X,Y,...", "the coordinates of cell 0", .text = &origin},
        {"spacing", "D,D,...", "the distance between cells", .text = &spacing},
        slab_option(),
        CLI_JSON_OPTION(&options->json),
        {0},
    };
    options->sources = cli_parse(table, argc, argv);
    options->fields = parse_assignments(fields, false);
    options->renames = parse_assignments(renames, true);
    options->picks = parse_assignments(picks, true);
    options->describes_layout = shape || dtype || byte_order;

    array *layout = &options->hints.layout;
    return (options->store || refuse("name the store to publish in with -o")) &&
           check_assignments(options) && (!shape || parse_shape(shape, layout)) &&
           (!dtype || parse_dtype(dtype, layout)) && (!order || parse_order(order, layout)) &&
           (!byte_order || parse_byte_order(byte_order, &options->hints.big_endian)) &&
           (!origin || parse_per_axis("--origin", origin, &options->origin)) &&
           (!spacing || parse_per_axis("--spacing", spacing, &options->spacing));
}
