#include "cli/convert/panel.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/convert/font.h"
#include "cli/convert/pool.h"

enum {
    PADDING = 16,
    LEFT_MARGIN = 96,
    TOP_MARGIN = PADDING + 3 * FONT_LINE,
    BOTTOM_MARGIN = 4 * FONT_LINE + PADDING / 2,
    LONGEST_SIDE = 420,
    SHORTEST_SIDE = 105,
    BAR_WIDTH = 18,
    SMALLEST_MARK = 3,
    CURVE_WIDTH = 540,
    CURVE_HEIGHT = 280,
    LONGEST_TITLE = (PANEL_WIDTH - 2 * PADDING) / FONT_ADVANCE,
};

/* The colour map has neither. */
#define NAN_COLOUR ((colour){230, 25, 25})
#define INFINITY_COLOUR ((colour){255, 150, 240})

static int across_axis(const array *slice)
{
    return array_axis(slice, slice->ndim - 1);
}

/* Cells are centred on their coordinates. */
static scale axis_scale(const array *slice, int axis)
{
    double half = array_spacing(slice, axis) / 2;
    return (scale){slice->origin[axis] - half,
                   array_coordinate(slice, axis, slice->shape[axis]) - half};
}

static double axis_length(const array *slice, int axis)
{
    return fabs(array_spacing(slice, axis)) * (double)slice->shape[axis];
}

/* True to scale, unless that would leave a sliver. */
static rectangle cells_area(const array *slice)
{
    if (slice->ndim == 1)
        return (rectangle){LEFT_MARGIN, TOP_MARGIN, CURVE_WIDTH, CURVE_HEIGHT};
    double aspect =
        axis_length(slice, across_axis(slice)) / axis_length(slice, array_axis(slice, 0));
    return (rectangle){LEFT_MARGIN, TOP_MARGIN,
                       (int)fmax(LONGEST_SIDE * fmin(aspect, 1), SHORTEST_SIDE),
                       (int)fmax(LONGEST_SIDE / fmax(aspect, 1), SHORTEST_SIDE)};
}

int panel_height(const panel *self)
{
    return TOP_MARGIN + cells_area(self->slice).height + BOTTOM_MARGIN;
}

static double bin_mean(const bin *self)
{
    return (double)(self->sum / self->finite);
}

/* The pixels of bin `index` start here, in an edge of `length`. */
static int bin_start(int64_t index, int64_t bins, int length)
{
    return (int)(index * length / bins);
}

static rectangle bin_area(const panel *self, int64_t index)
{
    const raster *cells = &self->cells;
    rectangle area = self->area;
    int64_t row = index / cells->columns, column = index % cells->columns;
    int bottom = area.height - bin_start(row, cells->rows, area.height);
    int top = area.height - bin_start(row + 1, cells->rows, area.height);
    int left = bin_start(column, cells->columns, area.width);
    int right = bin_start(column + 1, cells->columns, area.width);
    return (rectangle){area.left + left, area.top + top, right - left, bottom - top};
}

/* One bad cell marks its whole bin, and a little more if that is tiny, so that it cannot hide. */
static void draw_marks(const panel *self, const canvas *on)
{
    for (int64_t i = 0; i < self->cells.rows * self->cells.columns; i++) {
        const bin *here = &self->cells.bins[i];
        rectangle area = bin_area(self, i);
        int more = area.width < SMALLEST_MARK || area.height < SMALLEST_MARK ? 2 : 0;
        if (here->has_nan || here->has_infinity)
            canvas_fill(on,
                        (rectangle){area.left - more, area.top - more, area.width + 2 * more,
                                    area.height + 2 * more},
                        here->has_nan ? NAN_COLOUR : INFINITY_COLOUR);
    }
}

static void draw_image(const panel *self, const canvas *on, scale range)
{
    rectangle area = self->area;
    for (int64_t i = 0; i < self->cells.rows * self->cells.columns; i++)
        if (self->cells.bins[i].finite)
            canvas_fill(on, bin_area(self, i),
                        colour_of(scale_fraction(range, bin_mean(&self->cells.bins[i]))));
    int up = array_axis(self->slice, 0);
    scale_draw(on, area, EDGE_LEFT, axis_scale(self->slice, up));
    font_draw(on, area.left, area.top - FONT_HEIGHT - 2, ANCHOR_CENTRE, INK,
              array_kept_axis_name(self->slice, up));
}

static void draw_colour_bar(const canvas *on, rectangle beside, scale range, const char *name)
{
    rectangle bar = {beside.left + beside.width + PADDING, beside.top, BAR_WIDTH, beside.height};
    for (int y = 0; y < bar.height; y++)
        canvas_fill(on, (rectangle){bar.left, bar.top + y, bar.width, 1},
                    colour_of(1 - (double)y / (bar.height - 1)));
    canvas_frame(on, bar, INK);
    scale_draw(on, bar, EDGE_RIGHT, range);
    font_draw(on, bar.left, bar.top - FONT_HEIGHT - 2, ANCHOR_LEFT, INK, name);
}

static point curve_point(const panel *self, int64_t column, scale range, double number)
{
    rectangle area = self->area;
    return (point){area.left + ((double)column + 0.5) * area.width / (double)self->cells.columns -
                       0.5,
                   area.top + (1 - scale_fraction(range, number)) * (area.height - 1)};
}

static void draw_curve(const panel *self, const canvas *on, scale range)
{
    const raster *cells = &self->cells;
    rectangle area = self->area;
    const colour paint = colour_of(0.3);
    for (int64_t column = 0; column < cells->columns; column++) {
        const bin *here = &cells->bins[column];
        if (!here->finite)
            continue;
        canvas_line(on, curve_point(self, column, range, here->low),
                    curve_point(self, column, range, here->high), 2, paint);
        if (column > 0 && here[-1].finite)
            canvas_line(on, curve_point(self, column - 1, range, bin_mean(here - 1)),
                        curve_point(self, column, range, bin_mean(here)), 2, paint);
    }
    scale_draw(on, area, EDGE_LEFT, range);
}

/* Returns where the next key goes. */
static int draw_key(const canvas *on, int x, int y, colour paint, int64_t count, const char *what)
{
    if (count == 0)
        return x;
    const char *text = pool_printf("%" PRId64 " %s", count, what);
    canvas_fill(on, (rectangle){x, y - FONT_HEIGHT / 2, FONT_HEIGHT, FONT_HEIGHT}, paint);
    font_draw(on, x + 2 * FONT_ADVANCE, y, ANCHOR_LEFT, INK, text);
    return x + ((int)strlen(text) + 4) * FONT_ADVANCE;
}

static const char *range_text(const char *of_what, double low, double high)
{
    return isnan(low) ? pool_printf("%s: nothing finite", of_what)
                      : pool_printf("%s: %s", of_what, scale_text((scale){low, high}));
}

/* The field's own figures show trouble that the slice misses. */
static void draw_health(const panel *self, const canvas *on, int x, bool is_complex)
{
    int y = self->area.top + self->area.height + 2 * FONT_LINE + PADDING / 2 + 4;
    const char *slice = range_text("slice", self->cells.low, self->cells.high);
    font_draw(on, x, y, ANCHOR_LEFT, INK, slice);
    int key = x + ((int)strlen(slice) + 2) * FONT_ADVANCE;
    key = draw_key(on, key, y, NAN_COLOUR, self->cells.nans, "NaN");
    draw_key(on, key, y, INFINITY_COLOUR, self->cells.infinities, "infinite");

    const kiln_field_info *field = self->field;
    const char *whole =
        range_text(is_complex ? "field's parts" : "field", field->minimum, field->maximum);
    font_draw(on, x, y + FONT_LINE, ANCHOR_LEFT, field->non_finite ? NAN_COLOUR : INK,
              field->non_finite
                  ? pool_printf("%s, %" PRId64 " not finite", whole, field->non_finite)
                  : pool_printf("%s, all finite", whole));
}

static const char *shortened(const char *text, int longest)
{
    return (int)strlen(text) <= longest ? text : pool_printf("%.*s...", longest - 3, text);
}

static void draw_title(const panel *self, const canvas *on, int x, int y, const char *name)
{
    const char *when =
        pool_printf("step %" PRId64 ", time %.6g", self->checkpoint->step, self->checkpoint->time);
    const char *what = pool_printf("%s[%s]", name, array_box_text(self->slice));
    font_draw(on, x, y, ANCHOR_LEFT, INK,
              pool_printf("%s   %s", shortened(what, LONGEST_TITLE - 3 - (int)strlen(when)), when));
}

bool panel_draw(panel *self, const canvas *on, int left, int top)
{
    const array *slice = self->slice;
    self->area = cells_area(slice);
    self->area.left += left;
    self->area.top += top;
    rectangle area = self->area;
    bool filled = raster_fill(&self->cells, slice, area.width, area.height);
    if (filled) {
        bool is_complex = cli_parts(slice->dtype) == 2;
        const char *name = is_complex ? pool_printf("|%s|", slice->name) : slice->name;
        scale range = self->range ? *self->range : (scale){self->cells.low, self->cells.high};
        if (slice->ndim == 1) {
            draw_curve(self, on, range);
        } else {
            draw_image(self, on, range);
            draw_colour_bar(on, area, range, shortened(name, 15));
        }
        draw_marks(self, on);
        canvas_frame(on, area, INK);
        scale_draw(on, area, EDGE_BOTTOM, axis_scale(slice, across_axis(slice)));
        font_draw(on, area.left + area.width / 2, area.top + area.height + FONT_LINE + 12,
                  ANCHOR_CENTRE, INK, array_kept_axis_name(slice, across_axis(slice)));
        draw_title(self, on, left + PADDING, top + PADDING + FONT_HEIGHT / 2, shortened(name, 32));
        draw_health(self, on, left + PADDING, is_complex);
    }
    free(self->cells.bins);
    self->cells.bins = NULL;
    return filled;
}
