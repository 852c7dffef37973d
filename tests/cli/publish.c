/* Publishes the content of raw files, from one process, so that tests choose every bit.
 *
 *     publish STORE OPTIONS TIME FIRST_STEP LAST_STEP [KIND NAME DTYPE SIZE SHAPE FILE]...
 *
 * KIND is value, list, C or F; after C or F, "16" or "~BOUND" makes the field lossy. SIZE is an
 * element's, and SHAPE is such as 4x3. FILE holds the cells, and then any boxes to write them in:
 * the starts and counts of each, as 64-bit integers.
 */
#include <kiln.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIXED_WORDS = 6, ITEM_WORDS = 6, MAX_ITEMS = 1024, MAX_BOXES = 8192 };

static kiln_field items[MAX_ITEMS];

static void load_boxes(kiln_field *field, FILE *file)
{
    static kiln_box boxes[MAX_BOXES], *next = boxes;
    const kiln_box *first = next;
    size_t ndim = (size_t)field->ndim;
    for (; next < boxes + MAX_BOXES && fread(next->start, sizeof(int64_t), ndim, file) == ndim &&
           fread(next->count, sizeof(int64_t), ndim, file) == ndim;
         next++) {
        next->data = field->data;
        memcpy(next->alloc, field->shape, sizeof next->alloc);
        memcpy(next->inset, next->start, sizeof next->inset);
    }
    if (next == first)
        return;
    field->boxes = first;
    field->box_count = (size_t)(next - first);
    field->data = NULL;
    memset(field->count, 0, sizeof field->count);
}

static void load(kiln_field *field, char **words)
{
    size_t size = strtoul(words[3], NULL, 10);
    size_t bytes = size;
    field->name = words[1];
    field->dtype = kiln_dtype_from_name(words[2]);
    field->record_size = field->dtype == KILN_RECORD ? size : 0;
    for (char *rest = words[4]; rest; field->ndim++) {
        int d = field->ndim;
        field->count[d] = field->shape[d] = strtoll(strsep(&rest, "x"), NULL, 10);
        bytes *= (size_t)field->shape[d];
    }
    field->data = malloc(bytes + 1);
    FILE *file = fopen(words[5], "rb");
    if (!file || !field->data || fread(field->data, 1, bytes, file) != bytes) {
        perror(words[5]);
        exit(2);
    }
    load_boxes(field, file);
    fclose(file);
}

static void bind_item(kiln_store *store, kiln_field *field, const char *kind)
{
    if (strcmp(kind, "value") == 0) {
        kiln_bind_value(store, field->name, field->data, field->dtype, (size_t)field->shape[0]);
    } else if (strcmp(kind, "list") == 0) {
        kiln_bind_list(store, &(kiln_list){.name = field->name,
                                           .data = field->data,
                                           .dtype = field->dtype,
                                           .count = &field->count[0],
                                           .capacity = field->shape[0],
                                           .components = field->shape[1],
                                           .record_size = field->record_size});
    } else {
        field->order = kind[0] == 'F' ? KILN_ORDER_F : KILN_ORDER_C;
        if (kind[1])
            field->lossy = kind[1] == '~' ? KILN_LOSSY_BOUND : KILN_LOSSY_16BIT;
        if (kind[1] == '~')
            field->error_bound = strtod(kind + 2, NULL);
        kiln_bind(store, field);
    }
}

int main(int argc, char **argv)
{
    int count = (argc - FIXED_WORDS) / ITEM_WORDS;
    kiln_store *store = NULL;
    if (argc < FIXED_WORDS || count > MAX_ITEMS ||
        kiln_open(&store, MPI_COMM_NULL, argv[1], argv[2]) < 0)
        return 2;
    for (int i = 0; i < count; i++) {
        char **words = argv + FIXED_WORDS + i * ITEM_WORDS;
        load(&items[i], words);
        bind_item(store, &items[i], words[0]);
    }
    kiln_status status = KILN_OK;
    int64_t last = strtoll(argv[5], NULL, 10);
    for (int64_t step = strtoll(argv[4], NULL, 10); step <= last && status == KILN_OK; step++)
        status = kiln_save(store, step, strtod(argv[3], NULL));
    return kiln_close(store) < 0 || status < 0;
}
