#include "cli/common/json.h"

#include "cli/common/element.h"
#include "cli/describe.h"
#include "cli/show/show.h"

#include <math.h>

static void print_field(const kiln_field_info *field)
{
    static const char *const lossy_names[] = {
        [KILN_LOSSY_NONE] = NULL, [KILN_LOSSY_16BIT] = "16bit", [KILN_LOSSY_BOUND] = "bound"};
    cli_json_object(NULL);
    cli_json_text("name", field->name);
    cli_json_text("kind", field->is_list ? "list" : "field");
    cli_json_text("dtype", kiln_dtype_name(field->dtype));
    cli_json_unsigned("element_size", field->element_size);
    cli_json_text("record_type", field->record_type);
    cli_json_text("byte_order", field->big_endian ? "big" : "little");
    cli_json_text("order", field->order == KILN_ORDER_F ? "F" : "C");
    cli_json_integers("shape", field->ndim, field->shape);
    cli_json_reals("origin", field->ndim, field->origin);
    cli_json_reals("spacing", field->ndim, field->spacing);
    cli_json_text("file", field->file);
    cli_json_integer("stored_bytes", field->stored_bytes);
    cli_json_integer("raw_bytes", field->raw_bytes);
    cli_json_known("minimum", field->minimum);
    cli_json_known("maximum", field->maximum);
    cli_json_integer("non_finite", field->non_finite);
    cli_json_text("lossy", lossy_names[field->lossy]);
    cli_json_known("error_bound", field->lossy == KILN_LOSSY_BOUND ? field->error_bound : NAN);
    cli_json_end();
}

static void print_value(const kiln_value_info *value)
{
    size_t size = kiln_dtype_size(value->dtype);
    cli_json_object(NULL);
    cli_json_text("name", value->name);
    cli_json_text("dtype", kiln_dtype_name(value->dtype));
    if (value->dtype == KILN_TEXT) {
        cli_json_text("data", value->data);
    } else {
        cli_json_row("data");
        for (size_t i = 0; i < value->count; i++)
            cli_element_json(NULL, value->dtype, size, (const char *)value->data + i * size);
        cli_json_end();
    }
    cli_json_end();
}

static void print_map(const show_subject *subject, const kiln_field_info *const *fields,
                      size_t count)
{
    const kiln_field_info *field = fields[0];
    cli_json_object(NULL);
    cli_json_row("fields");
    for (size_t i = 0; i < count; i++)
        cli_json_text(NULL, fields[i]->name);
    cli_json_end();
    cli_json_array("boxes");
    kiln_box_info box;
    for (size_t i = 0; kiln_checkpoint_box(subject->checkpoint, field->name, i, &box); i++) {
        cli_json_object(NULL);
        cli_json_integer("rank", box.rank);
        cli_json_integers("start", field->ndim, box.start);
        cli_json_integers("count", field->ndim, box.count);
        cli_json_end();
    }
    cli_json_end();
    cli_json_end();
}

void show_json(const show_subject *subject)
{
    const kiln_info *info = kiln_checkpoint_info(subject->checkpoint);
    cli_json_object(NULL);
    cli_json_text("name", info->name);
    cli_json_text("path", kiln_checkpoint_path(subject->checkpoint));
    info_members(info);

    cli_json_array("fields");
    for (size_t i = 0; i < subject->field_count; i++)
        print_field(subject->fields[i]);
    cli_json_end();

    cli_json_array("values");
    for (size_t i = 0; i < subject->value_count; i++)
        print_value(kiln_checkpoint_value(subject->checkpoint, i));
    cli_json_end();

    cli_json_array("rank_maps");
    show_each_map(subject, print_map);
    cli_json_end();
    cli_json_end();
}
