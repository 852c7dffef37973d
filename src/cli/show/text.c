#include "cli/common/box.h"
#include "cli/common/element.h"
#include "cli/common/table.h"
#include "cli/describe.h"
#include "cli/show/show.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BOXES_SHOWN = 16, ELEMENTS_SHOWN = 8, TEXT_SHOWN = 200, NAMES_SHOWN = 6 };

static void print_header(const kiln_checkpoint *checkpoint)
{
    const kiln_info *info = kiln_checkpoint_info(checkpoint);
    cli_phrase storage = {""};
    add_note(&storage, cli_size(info->bytes).text);
    add_note(&storage, info->layout == KILN_LAYOUT_GLOBAL ? "one plain file per field" : "");
    add_note(&storage, describe_traits(info).text);

    cli_line("Checkpoint  %s", kiln_checkpoint_path(checkpoint));
    cli_line("Step        %" PRId64, info->step);
    cli_line("Time        %s", cli_exact(info->time).text);
    cli_line("Created     %s (%s ago)", cli_date(info->created).text,
             describe_age(info->created).text);
    cli_line("Written by  %s on %s%s%s", cli_count(info->ranks, "rank").text, info->host,
             info->job[0] ? ", job " : "", info->job);
    cli_line("Data        %s", storage.text);
    if (info->compressed || info->lossy)
        cli_line("In memory   %s", cli_size(info->raw_bytes).text);
    cli_line("UUID        %s", info->uuid);
    cli_line("Run         %s", info->run);
    cli_line("Parent      %s", info->parent[0] ? info->parent : "none");
}

static cli_phrase field_notes(const kiln_field_info *field)
{
    cli_phrase notes = {""};
    add_note(&notes, field->is_list ? "list" : "");
    if (field->lossy == KILN_LOSSY_16BIT)
        add_note(&notes, "lossy: 16-bit");
    if (field->lossy == KILN_LOSSY_BOUND)
        add_note(&notes, cli_say("lossy: within %g", field->error_bound).text);
    if (field->stored_bytes != field->raw_bytes)
        add_note(&notes, cli_say("stored in %s", cli_size(field->stored_bytes).text).text);
    add_note(&notes, field->big_endian ? "big-endian" : "");
    return notes;
}

static cli_phrase statistic(double number)
{
    if (isnan(number))
        return cli_say("-");
    return cli_say(number == trunc(number) && fabs(number) < 1e15 ? "%.0f" : "%.6g", number);
}

static void print_fields(const show_subject *subject)
{
    cli_table table = {.alignment = "llllrrrrl"};
    cli_table_head(&table, "FIELD DTYPE SHAPE ORDER SIZE MINIMUM MAXIMUM NON-FINITE NOTES");
    for (size_t i = 0; i < subject->field_count; i++) {
        const kiln_field_info *field = subject->fields[i];
        cli_table_add(&table, "%s", field->name);
        cli_table_add(&table, "%s", describe_field_type(field).text);
        cli_table_add(&table, "%s", cli_shape(field->ndim, field->shape).text);
        cli_table_add(&table, "%s", field->order == KILN_ORDER_F ? "F" : "C");
        cli_table_add(&table, "%s", cli_size(field->raw_bytes).text);
        cli_table_add(&table, "%s", statistic(field->minimum).text);
        cli_table_add(&table, "%s", statistic(field->maximum).text);
        cli_table_add(&table, "%" PRId64, field->non_finite);
        cli_table_add(&table, "%s", field_notes(field).text);
    }
    putchar('\n');
    cli_table_print(&table);
}

static cli_phrase coordinates(int ndim, const double *numbers)
{
    cli_phrase list = {""};
    for (int d = 0; d < ndim; d++)
        add_note(&list, cli_say("%g", numbers[d]).text);
    return list;
}

static bool has_geometry(const kiln_field_info *field)
{
    for (int d = 0; d < field->ndim; d++)
        if (field->origin[d] != 0 || (field->spacing[d] != 1 && field->spacing[d] != 0))
            return true;
    return false;
}

static void print_details(const show_subject *subject)
{
    cli_table table = {.alignment = "ll"};
    for (size_t i = 0; i < subject->field_count; i++) {
        const kiln_field_info *field = subject->fields[i];
        if (has_geometry(field)) {
            cli_table_add(&table, "%s", field->name);
            cli_table_add(&table, "origin (%s), spacing (%s)",
                          coordinates(field->ndim, field->origin).text,
                          coordinates(field->ndim, field->spacing).text);
        }
        if (field->record_type) {
            cli_table_add(&table, "%s", field->name);
            cli_table_add(&table, "records of %s", field->record_type);
        }
    }
    if (table.count)
        putchar('\n');
    cli_table_print(&table);
}

static void add_text(cli_table *table, const char *text, bool in_full)
{
    int length = (int)strlen(text);
    int shown = in_full || length < TEXT_SHOWN ? length : TEXT_SHOWN;
    while (shown > 0 && (text[shown] & 0xc0) == 0x80) /* inside a character */
        shown--;
    cli_table_add(table, "\"%.*s\"%s", shown, text, shown < length ? "..." : "");
}

static void add_numbers(cli_table *table, const kiln_value_info *value, bool in_full)
{
    enum { LONGEST_ELEMENT = 64 };
    size_t size = kiln_dtype_size(value->dtype);
    size_t shown = in_full || value->count < ELEMENTS_SHOWN ? value->count : ELEMENTS_SHOWN;
    char *text = cli_allocate(shown + 1, LONGEST_ELEMENT);
    char *end = text;
    for (size_t i = 0; i < shown; i++) {
        const char *element = (const char *)value->data + i * size;
        end =
            stpcpy(stpcpy(end, i ? ", " : ""), cli_element_text(value->dtype, size, element).text);
    }
    cli_table_add(table, "%s%s", text, shown < value->count ? ", ..." : "");
    free(text);
}

static void print_values(const show_subject *subject)
{
    cli_table table = {.alignment = "lll"};
    cli_table_head(&table, "VALUE DTYPE CONTENT");
    for (size_t i = 0; i < subject->value_count; i++) {
        const kiln_value_info *value = kiln_checkpoint_value(subject->checkpoint, i);
        cli_table_add(&table, "%s", value->name);
        cli_table_add(&table, "%s", describe_value_type(value).text);
        if (value->dtype == KILN_TEXT)
            add_text(&table, value->data, subject->in_full);
        else
            add_numbers(&table, value, subject->in_full);
    }
    putchar('\n');
    cli_table_print(&table);
}

static void print_map_heading(const kiln_field_info *const *fields, size_t count)
{
    char names[NAMES_SHOWN * (KILN_MAX_NAME + sizeof ", ")];
    char *end = names;
    for (size_t i = 0; i < count && i < NAMES_SHOWN; i++)
        end = stpcpy(stpcpy(end, i ? ", " : ""), fields[i]->name);
    putchar('\n');
    cli_line("Rank map of %s%s:", names,
             count > NAMES_SHOWN ? cli_say(" and %zu more", count - NAMES_SHOWN).text : "");
}

static void print_map(const show_subject *subject, const kiln_field_info *const *fields,
                      size_t count)
{
    const kiln_field_info *field = fields[0];
    if (field->box_count == 0)
        return;
    print_map_heading(fields, count);
    cli_table table = {.alignment = "rll"};
    cli_table_head(&table, "RANK BOX SHAPE");
    size_t shown = 0;
    kiln_box_info box;
    for (; (subject->in_full || shown < BOXES_SHOWN) &&
           kiln_checkpoint_box(subject->checkpoint, field->name, shown, &box);
         shown++) {
        cli_table_add(&table, "%" PRId64, box.rank);
        cli_table_add(&table, "%s", cli_box_text(field->ndim, box.start, box.count).text);
        cli_table_add(&table, "%s", cli_shape(field->ndim, box.count).text);
    }
    cli_table_print(&table);
    if (shown < field->box_count)
        cli_line("and %zu more, which --full shows", field->box_count - shown);
}

void show_text(const show_subject *subject)
{
    print_header(subject->checkpoint);
    if (subject->field_count)
        print_fields(subject);
    print_details(subject);
    if (subject->value_count)
        print_values(subject);
    show_each_map(subject, print_map);
}
