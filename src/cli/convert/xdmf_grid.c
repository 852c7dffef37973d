#include "cli/convert/xdmf_grid.h"

#include <inttypes.h>
#include <string.h>

#include "cli/convert/pool.h"
#include "cli/convert/stored.h"

enum { AXES = 3, MOST_COMPONENTS = 9 };

/* Always three axes, slowest first. */
typedef struct mesh {
    int64_t shape[AXES];
    double origin[AXES];
    double spacing[AXES];
} mesh;

typedef struct placement {
    mesh mesh;
    int64_t components; /* that lie side by side in a cell */
    int64_t layers;     /* components that are whole arrays, one after the other */
} placement;

/* Of four dimensions, the shorter of the fastest and the slowest holds the components. */
static placement place(const kiln_field_info *field)
{
    const array *stored = stored_array(NULL, field);
    placement found = {{{1, 1, 1}, {0, 0, 0}, {1, 1, 1}}, (int64_t)cli_parts(field->dtype), 1};
    int fastest = stored->ndim - 1;
    if (stored->ndim > AXES) {
        int64_t inner = stored->shape[array_axis(stored, fastest)];
        int64_t outer = stored->shape[array_axis(stored, 0)];
        if (inner <= outer) {
            found.components *= inner;
            fastest--;
        } else {
            found.layers = outer;
        }
    }
    for (int to = AXES - 1, position = fastest; to >= 0 && position >= 0; to--, position--) {
        int axis = array_axis(stored, position);
        found.mesh.shape[to] = stored->shape[axis];
        found.mesh.origin[to] = stored->origin[axis];
        found.mesh.spacing[to] = array_spacing(stored, axis);
    }
    return found;
}

const char *xdmf_obstacle(const kiln_field_info *field)
{
    if (!field->file)
        return "it is stored in shards, not as a plain array; export it as .h5 or .nc";
    if (field->is_list)
        return "it is a list, not a grid";
    if (field->dtype == KILN_RECORD || field->dtype == KILN_FLOAT16)
        return pool_printf("XDMF has no %s type", kiln_dtype_name(field->dtype));
    if (field->dtype == KILN_UINT64 && field->maximum >= 0x1p63)
        return "XDMF has no integers from 2^63 up";
    if (strchr(field->file, '|'))
        return "XDMF takes a '|' for the end of a file's name";
    if (field->raw_bytes == 0)
        return "it is empty";
    placement found = place(field);
    if (field->ndim > AXES + 1 || found.layers > MOST_COMPONENTS ||
        found.components > 2 * MOST_COMPONENTS)
        return "it is not a grid of up to three dimensions with up to 9 components";
    return NULL;
}

static const char *escaped(const char *text)
{
    char *copy = pool_alloc(strlen(text) + 1, sizeof "&#00;");
    for (char *end = copy; *text; text++) {
        if (strchr("&<>\"'", *text))
            end += sprintf(end, "&#%d;", *text);
        else
            *end++ = *text;
    }
    return copy;
}

/* The spellings that both of ParaView's readers get right. Neither has uint64. */
static const char *number_type(const kiln_field_info *field)
{
    static const char *const names[] = {
        [KILN_INT8] = "Char",     [KILN_INT16] = "Short",     [KILN_INT32] = "Int",
        [KILN_INT64] = "Int",     [KILN_UINT8] = "UChar",     [KILN_UINT16] = "UShort",
        [KILN_UINT32] = "UInt",   [KILN_UINT64] = "Int",      [KILN_FLOAT32] = "Float",
        [KILN_FLOAT64] = "Float", [KILN_COMPLEX64] = "Float", [KILN_COMPLEX128] = "Float",
        [KILN_BOOL] = "UChar",
    };
    return pool_printf("NumberType=\"%s\" Precision=\"%zu\"", names[field->dtype],
                       field->element_size / cli_parts(field->dtype));
}

static const char *dimensions(const mesh *grid)
{
    return pool_printf("%" PRId64 " %" PRId64 " %" PRId64, grid->shape[0], grid->shape[1],
                       grid->shape[2]);
}

static void print_attributes(FILE *out, const kiln_field_info *field, const char *directory)
{
    placement found = place(field);
    const char *kind = found.components == 1   ? "Scalar"
                       : found.components == 3 ? "Vector"
                                               : "Matrix";
    const char *inner = found.components == 1 ? "" : pool_printf(" %" PRId64, found.components);
    for (int64_t layer = 0; layer < found.layers; layer++) {
        fprintf(out, "        <Attribute Name=\"%s%s\" AttributeType=\"%s\" Center=\"Node\">\n",
                escaped(field->name), found.layers > 1 ? pool_printf("[%" PRId64 "]", layer) : "",
                kind);
        fprintf(out,
                "          <DataItem Format=\"Binary\" Dimensions=\"%s%s\" %s Endian=\"%s\" "
                "Seek=\"%" PRId64 "\">%s/%s</DataItem>\n",
                dimensions(&found.mesh), inner, number_type(field),
                field->big_endian ? "Big" : "Little", field->raw_bytes / found.layers * layer,
                escaped(directory), escaped(field->file));
        fputs("        </Attribute>\n", out);
    }
}

static void print_triple(FILE *out, const double *numbers)
{
    fprintf(out,
            "          <DataItem Format=\"XML\" Dimensions=\"3\" NumberType=\"Float\" "
            "Precision=\"8\">%s %s %s</DataItem>\n",
            cli_exact(numbers[0]).text, cli_exact(numbers[1]).text, cli_exact(numbers[2]).text);
}

static void print_mesh(FILE *out, const mesh *grid)
{
    fprintf(out, "        <Topology TopologyType=\"3DCoRectMesh\" Dimensions=\"%s\"/>\n",
            dimensions(grid));
    fputs("        <Geometry GeometryType=\"ORIGIN_DXDYDZ\">\n", out);
    print_triple(out, grid->origin);
    print_triple(out, grid->spacing);
    fputs("        </Geometry>\n", out);
}

static bool same_mesh(const mesh *a, const mesh *b)
{
    for (int i = 0; i < AXES; i++)
        if (a->shape[i] != b->shape[i] || a->origin[i] != b->origin[i] ||
            a->spacing[i] != b->spacing[i])
            return false;
    return true;
}

void xdmf_print_step(FILE *out, const kiln_field_info **fields, size_t count, const char *directory,
                     int64_t step, double time)
{
    /* Each field's leader is the first that has its mesh. */
    mesh *meshes = pool_alloc(count, sizeof *meshes);
    size_t *leaders = pool_alloc(count, sizeof *leaders);
    bool has_several = false;
    for (size_t i = 0; i < count; i++) {
        meshes[i] = place(fields[i]).mesh;
        while (!same_mesh(&meshes[leaders[i]], &meshes[i]))
            leaders[i]++;
        has_several |= leaders[i] > 0;
    }

    fprintf(out, "      <Grid Name=\"step %" PRId64 "\" GridType=\"%s\">\n", step,
            has_several ? "Collection\" CollectionType=\"Spatial" : "Uniform");
    fprintf(out, "        <Time Value=\"%s\"/>\n", cli_exact(time).text);
    for (size_t leader = 0; leader < count; leader++) {
        if (leaders[leader] != leader)
            continue;
        if (has_several)
            fprintf(out, "       <Grid Name=\"%s\" GridType=\"Uniform\">\n",
                    escaped(fields[leader]->name));
        print_mesh(out, &meshes[leader]);
        for (size_t i = leader; i < count; i++)
            if (leaders[i] == leader)
                print_attributes(out, fields[i], directory);
        if (has_several)
            fputs("       </Grid>\n", out);
    }
    fputs("      </Grid>\n", out);
}
