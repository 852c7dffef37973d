#include "task.h"

#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char task_usage[] =
    "usage: mpirun -n RANKS driver path=DIR shape=AxBxC [KEY=VALUE...]\n"
    "  path=DIR            where the files go; a save needs it empty or absent\n"
    "  library=kiln        or kiln-async, kiln-step, kiln-npy, kiln-bin, memcpy, device, mpiio,\n"
    "                      hdf5, pnetcdf; adios2, Fortran and Python have drivers of their own\n"
    "  options=TEXT        kiln, adios2: their own; hdf5: chunked or gzip; mpiio: per-field\n"
    "  do=save,restore,remove   any of these; they happen in this order\n"
    "  runs=1              how often\n"
    "  shape=AxBxC         each field; the last axis is the fastest\n"
    "  element=8           bytes: 1 (uint8), 4, 8 (floats) or 16 (complex)\n"
    "  fields=1\n"
    "  grid=AxBxC          boxes, dealt to the ranks in turn; the default is a slab each\n"
    "  restore_grid=AxBxC  the default is the grid\n"
    "  start=AxBxC count=AxBxC   restore only this window\n"
    "  ghosts=0            cells around each box\n"
    "  memory=dense        or transposed, or strided (every other element)\n"
    "  data=FILE           the fields' values, one after another; the default is random\n"
    "  warm=0              1 leaves the files in the page cache for the restore\n"
    "  wake=1610612736     the most bytes that a rank touches and frees before the clock starts\n"
    "  limit=SECONDS       give up on a save or restore after so long\n"
    "  rebind=0            kiln: 1 binds all fields again inside the clock\n"
    "  lists=0             kiln: 1 binds one-dimensional fields as lists\n"
    "  tolerance=0         kiln: above 0 stores float32 in 16 bits and allows this error\n"
    "  compute=0           kiln-async: seconds of computation beside the save\n"
    "  steps=1             kiln-step: calls of kiln_step\n"
    "  depth=4 request=4194304   device: requests in flight on a rank, and their size\n"
    "or: mpirun -n RANKS driver --serve DIR\n"
    "  rank N reads such words, between tabs, a task a line, from the FIFO DIR/N\n";

int world_rank(void)
{
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

int world_size(void)
{
    int size = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    return size;
}

void die(const char *format, ...)
{
    char message[2 * MAX_PATH];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "driver: %s\n", message);
    _Exit(EXIT_FAILURE); /* mpirun ends the other ranks */
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    REQUIRE(memory, "no memory for %zu times %zu bytes", count, size);
    return memory;
}

static bool answer_begun;

void answer_figure(const char *name, double value)
{
    double largest = 0;
    MPI_Reduce(&value, &largest, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
    if (world_rank() == 0)
        printf("%s\"%s\": %.12g", answer_begun ? ", " : "{", name, largest);
    answer_begun = true;
}

void answer_end(void)
{
    if (world_rank() == 0) {
        puts(answer_begun ? "}" : "{}");
        fflush(stdout);
    }
    answer_begun = false;
}

struct setting {
    const char *key;
    const char **text;
    double *real;
    int64_t *integer;
    int64_t *extents;
};

static int parse_integers(const char *word, const char *text, int64_t *integers, int most)
{
    for (int count = 0; count < most; count++) {
        char *end = NULL;
        integers[count] = strtoll(text, &end, 10);
        if (end == text || integers[count] < 0 || (*end && *end != 'x'))
            break;
        if (!*end)
            return count + 1;
        text = end + 1;
    }
    die("%s: expected %s", word, most > 1 ? "extents such as 4x5x6" : "a whole number");
}

static void parse_word(const struct setting *settings, const char *word, int64_t *ndim)
{
    size_t length = strcspn(word, "=");
    const struct setting *found = settings;
    while (found->key && (strlen(found->key) != length || memcmp(found->key, word, length) != 0))
        found++;
    REQUIRE(found->key && word[length], "%s: unknown setting\n%s", word, task_usage);

    const char *value = word + length + 1;
    if (found->text) {
        *found->text = value;
    } else if (found->real) {
        char *end = NULL;
        *found->real = strtod(value, &end);
        REQUIRE(end != value && !*end, "%s: expected a number", word);
    } else if (found->integer) {
        parse_integers(word, value, found->integer, 1);
    } else {
        int axes = parse_integers(word, value, found->extents, MAX_DIMS);
        REQUIRE(*ndim == 0 || *ndim == axes, "%s: another number of axes than before", word);
        *ndim = axes;
    }
}

static memory_kind parse_memory(const char *name)
{
    if (strcmp(name, "transposed") == 0)
        return MEMORY_TRANSPOSED;
    if (strcmp(name, "strided") == 0)
        return MEMORY_STRIDED;
    REQUIRE(strcmp(name, "dense") == 0, "memory=%s: expected dense, transposed or strided", name);
    return MEMORY_DENSE;
}

static void fill_defaults(struct task *task)
{
    struct layout *layout = &task->layout;
    for (int axis = 0; axis < layout->ndim; axis++) {
        if (!layout->count[axis])
            layout->count[axis] = layout->shape[axis] - layout->start[axis];
        if (!layout->grid[axis])
            layout->grid[axis] = axis == 0 ? world_size() : 1;
        if (!task->restore_grid[axis])
            task->restore_grid[axis] = layout->grid[axis];
    }
}

void task_parse(struct task *out, int count, char **words)
{
    *out = (struct task){.layout = {.element = 8, .fields = 1},
                         .library = "kiln",
                         .options = "",
                         .actions = "save,restore,remove",
                         .runs = 1,
                         .wake = 3 << 29,
                         .steps = 1,
                         .depth = 4,
                         .request = 4 << 20};
    struct layout *layout = &out->layout;
    const char *memory = "dense";
    const char *data = "";
    const struct setting settings[] = {{"path", .text = &out->path},
                                       {"library", .text = &out->library},
                                       {"options", .text = &out->options},
                                       {"do", .text = &out->actions},
                                       {"memory", .text = &memory},
                                       {"data", .text = &data},
                                       {"shape", .extents = layout->shape},
                                       {"start", .extents = layout->start},
                                       {"count", .extents = layout->count},
                                       {"grid", .extents = layout->grid},
                                       {"restore_grid", .extents = out->restore_grid},
                                       {"element", .integer = &layout->element},
                                       {"fields", .integer = &layout->fields},
                                       {"ghosts", .integer = &layout->ghosts},
                                       {"runs", .integer = &out->runs},
                                       {"warm", .integer = &out->warm},
                                       {"wake", .integer = &out->wake},
                                       {"rebind", .integer = &out->rebind},
                                       {"lists", .integer = &out->lists},
                                       {"steps", .integer = &out->steps},
                                       {"depth", .integer = &out->depth},
                                       {"request", .integer = &out->request},
                                       {"tolerance", .real = &out->tolerance},
                                       {"compute", .real = &out->compute},
                                       {"limit", .real = &out->limit},
                                       {0}};
    for (int i = 0; i < count; i++)
        parse_word(settings, words[i], &layout->ndim);

    REQUIRE(out->path && layout->shape[0], "path and shape are needed\n%s", task_usage);
    int64_t element = layout->element;
    REQUIRE(element == 1 || element == 4 || element == 8 || element == 16,
            "element must be 1, 4, 8 or 16");
    REQUIRE(out->tolerance == 0 || element == 4, "tolerance needs element=4");
    REQUIRE(layout->fields > 0, "fields must be 1 or more");
    layout->memory = parse_memory(memory);
    snprintf(layout->data, sizeof layout->data, "%s", data);
    fill_defaults(out);
}
