#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "cli/commands.h"
#include "cli/common/checkpoint.h"
#include "cli/common/json.h"
#include "cli/convert/list.h"
#include "cli/convert/panel.h"
#include "cli/convert/report.h"
#include "cli/convert/stored.h"

enum { MOST_PANELS = 12, MOST_COMPONENTS = 3 };

typedef struct figure {
    kiln_checkpoint *checkpoint;
    const char *box;
    const scale *range;
    panel panels[MOST_PANELS];
    int count;
} figure;

/* The axis that a picture can best do without: one of a single cell, then one so short that it
 * holds components, then the slowest. -1 when the box can be drawn. */
static int spare_axis(const array *whole, const cli_box *box)
{
    int kept = 0, slowest = -1, shortest = -1;
    for (int position = 0; position < whole->ndim; position++) {
        int axis = array_axis(whole, position);
        if (box->single[axis])
            continue;
        if (kept++ == 0)
            slowest = shortest = axis;
        if (box->count[axis] < box->count[shortest])
            shortest = axis;
    }
    if (kept > 1 && box->count[shortest] <= (kept > 2 ? MOST_COMPONENTS : 1))
        return shortest;
    return kept > 2 ? slowest : -1;
}

static bool add_panel(figure *self, const kiln_field_info *field)
{
    cli_box box;
    if (!field || !cli_box_parse(&box, self->box, field))
        return false;
    if (field->dtype == KILN_RECORD || field->raw_bytes == 0)
        return fail("'%s' holds no numbers to draw", field->name);
    if (self->count == MOST_PANELS)
        return fail("a picture holds at most %d fields", MOST_PANELS);

    const array *whole = stored_array(self->checkpoint, field);
    for (int axis; (axis = spare_axis(whole, &box)) >= 0; box.single[axis] = true) {
        box.start[axis] += box.count[axis] / 2;
        box.count[axis] = 1;
    }
    const array *slice = array_select(whole, &box);
    if (slice->ndim == 0)
        return fail("the box '%s' is one cell; give a range, such as ':', in one or two dimensions",
                    self->box);
    self->panels[self->count++] = (panel){.slice = slice,
                                          .field = field,
                                          .checkpoint = kiln_checkpoint_info(self->checkpoint),
                                          .range = self->range};
    return true;
}

/* Fields with NaN or infinities come first, since there may not be room for all. */
static bool add_default_panels(figure *self)
{
    int drawable = 0;
    for (int healthy = 0; healthy < 2; healthy++) {
        const kiln_field_info *field;
        for (size_t i = 0; (field = kiln_checkpoint_field(self->checkpoint, i)); i++)
            if (field->dtype != KILN_RECORD && field->raw_bytes > 0 &&
                (field->non_finite == 0) == healthy && drawable++ < MOST_PANELS &&
                !add_panel(self, field))
                return false;
    }
    if (drawable > MOST_PANELS)
        cli_note("drawing %d of %d fields; choose others with --field", MOST_PANELS, drawable);
    return drawable > 0 ||
           fail("%s holds no numbers to draw", kiln_checkpoint_path(self->checkpoint));
}

static bool draw(figure *self, const output *out)
{
    int columns = (int)ceil(sqrt(self->count));
    int heights[MOST_PANELS] = {0};
    int height = 0;
    for (int i = 0; i < self->count; i++) {
        int *row = &heights[i / columns];
        height += MAX(panel_height(&self->panels[i]) - *row, 0);
        *row = MAX(*row, panel_height(&self->panels[i]));
    }
    canvas picture = canvas_white(columns * PANEL_WIDTH, height);
    for (int i = 0, top = 0; i < self->count; i++) {
        if (i > 0 && i % columns == 0)
            top += heights[i / columns - 1];
        if (!panel_draw(&self->panels[i], &picture, i % columns * PANEL_WIDTH, top))
            return false;
    }
    return canvas_write_png(&picture, out);
}

static void print_json(const figure *self, const char *path)
{
    cli_json_object(NULL);
    cli_json_text("path", path);
    cli_json_integer("step", kiln_checkpoint_info(self->checkpoint)->step);
    cli_json_array("panels");
    for (const panel *each = self->panels; each < self->panels + self->count; each++) {
        cli_json_object(NULL);
        cli_json_text("field", each->slice->name);
        cli_json_text("box", array_box_text(each->slice));
        cli_json_known("minimum", each->cells.low);
        cli_json_known("maximum", each->cells.high);
        cli_json_integer("nan", each->cells.nans);
        cli_json_integer("infinite", each->cells.infinities);
        cli_json_integers(
            "pixels", 4,
            (int64_t[]){each->area.left, each->area.top, each->area.width, each->area.height});
        cli_json_end();
    }
    cli_json_end();
    cli_json_end();
}

static void print_text(const figure *self, const char *path)
{
    cli_line("Wrote %s from step %" PRId64, path, kiln_checkpoint_info(self->checkpoint)->step);
    for (const panel *each = self->panels; each < self->panels + self->count; each++)
        cli_line("  %s[%s]: %s; not finite: %" PRId64 " here, %" PRId64 " in the field",
                 each->slice->name, array_box_text(each->slice),
                 scale_text((scale){each->cells.low, each->cells.high}),
                 each->cells.nans + each->cells.infinities, each->field->non_finite);
}

static int run(int argc, char **argv)
{
    figure self = {0};
    const char *target = NULL, *range_text = NULL;
    cli_words fields = {0};
    int64_t step = KILN_LATEST;
    bool force = false, json = false;
    const cli_option options[] = {
        {"output", "OUT.png", "the picture to write", 'o', .text = &target},
        {"field", "NAME", "draw this field; may be repeated (default: all)", 'f', .texts = &fields},
        {"box", "BOX", "draw this slice, such as :,:,10 (default: the middle)", .text = &self.box},
        {"range", "LOW:HIGH", "the ends of the colour bar (default: the slice's)",
         .text = &range_text},
        CLI_STEP_OPTION(&step),
        {"force", NULL, "replace OUT.png if it exists", .flag = &force},
        CLI_JSON_OPTION(&json),
        {0},
    };
    const char *source = cli_parse(options, argc, argv).items[0];
    if (!target || strcasecmp(path_extension(target), ".png") != 0)
        return cli_usage_error("name the picture with -o, ending in .png");
    double ends[KILN_MAX_DIMS] = {0};
    if (range_text && (list_of_reals(range_text, ":,", ends) != 2 || ends[0] >= ends[1]))
        return cli_usage_error("--range needs LOW:HIGH, such as -1:1, not '%s'", range_text);
    const scale range = {ends[0], ends[1]};
    self.range = range_text ? &range : NULL;

    bool going = (self.checkpoint = cli_open(source, step)) &&
                 (fields.count > 0 || add_default_panels(&self));
    for (int i = 0; going && i < fields.count; i++)
        going = add_panel(&self, cli_find_field(self.checkpoint, fields.items[i]));
    output out;
    going = going && output_begin(&out, target, force) && output_finish(&out, draw(&self, &out));
    if (going)
        (json ? print_json : print_text)(&self, target);
    kiln_checkpoint_close(self.checkpoint);
    return conclude(going);
}

const cli_command plot_command = {
    .name = "plot",
    .operands = "CHECKPOINT -o OUT.png",
    .description = "Draws slices with a colour bar, and captions that say whether the whole field\n"
                   "is finite. NaN is red and an infinity pink. A slice of one dimension is a\n"
                   "curve, and complex numbers show their magnitude. A store means its latest\n"
                   "checkpoint.\n",
    .examples = "  kiln plot run.ckpt -o health.png\n"
                "  kiln plot run.ckpt --field u --box :,32,: --range 0:1 -o u.png\n",
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
