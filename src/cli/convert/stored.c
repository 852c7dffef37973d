#include "cli/convert/stored.h"

#include <string.h>

#include "cli/common/checkpoint.h"
#include "cli/convert/report.h"

static bool read_cells(const array *self, const int64_t *start, const int64_t *count, void *cells)
{
    kiln_field wanted = array_as_field(self, start, count, cells);
    return library_ok(kiln_checkpoint_read(self->context, &wanted, 1));
}

/* A slab that cuts through a piece of few blocks reads much of it twice. */
static void note_small_pieces(const kiln_checkpoint *checkpoint, const kiln_field_info *field,
                              array *stored)
{
    enum { FEW_BLOCKS = 16 };
    kiln_box_info piece;
    if (!field->file && kiln_checkpoint_box(checkpoint, field->name, 0, &piece) &&
        array_count_cells(stored, piece.count) * (int64_t)field->element_size <=
            FEW_BLOCKS * kiln_checkpoint_info(checkpoint)->block_size)
        memcpy(stored->chunk, piece.count, sizeof stored->chunk);
}

array *stored_array(kiln_checkpoint *checkpoint, const kiln_field_info *field)
{
    array *stored = array_new(field->name, field->dtype, field->element_size);
    stored->record_type = field->record_type;
    stored->order = field->order;
    stored->ndim = field->ndim;
    stored->is_list = field->is_list;
    memcpy(stored->shape, field->shape, sizeof stored->shape);
    memcpy(stored->origin, field->origin, sizeof stored->origin);
    memcpy(stored->spacing, field->spacing, sizeof stored->spacing);
    note_small_pieces(checkpoint, field, stored);
    stored->read = read_cells;
    stored->context = checkpoint;
    stored->field = field;
    return stored;
}

bool stored_collect(kiln_checkpoint *checkpoint, cli_words names, const char *box,
                    collection *contents)
{
    size_t count =
        names.count ? (size_t)names.count : kiln_checkpoint_info(checkpoint)->field_count;
    for (size_t i = 0; i < count; i++) {
        const kiln_field_info *field = names.count ? cli_find_field(checkpoint, names.items[i])
                                                   : kiln_checkpoint_field(checkpoint, i);
        cli_box part;
        if (!field || !cli_box_parse(&part, box, field))
            return false;
        if (names.count && collection_find(contents, field->name))
            continue;
        array *whole = stored_array(checkpoint, field);
        collection_add(contents, box ? array_select(whole, &part) : whole);
    }
    return true;
}
