#include "cli/diff/cells.h"

#include "cli/common/element.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

/* Equal stretches of this many cells cost one memcmp. */
enum { STRETCH = 512 };

typedef struct comparison {
    diff_tolerance tolerance;
    diff_tally tally;
    int64_t worst;
} comparison;

static void note_distance(comparison *state, int64_t cell, double distance)
{
    if (distance > state->tally.largest || state->tally.changed == 0) {
        state->tally.largest = distance;
        state->worst = cell;
    }
}

/* Of a distance above zero. `scale` is the larger magnitude. */
static inline bool is_within(diff_tolerance tolerance, double distance, double scale)
{
    return (distance < INFINITY) & (distance <= tolerance.absolute + tolerance.relative * scale);
}

static inline double real_distance(double a, double b)
{
    double distance = fabs(a - b);
    if (!isnan(distance))
        return distance;
    return a == b || (isnan(a) && isnan(b)) ? 0 : INFINITY;
}

/* Doubles cannot tell neighbouring 64-bit integers apart. */
static double integer_distance(cli_number a, cli_number b)
{
    if ((a.real < 0) != (b.real < 0))
        return (double)a.magnitude + (double)b.magnitude;
    return (double)(a.magnitude > b.magnitude ? a.magnitude - b.magnitude
                                              : b.magnitude - a.magnitude);
}

static void compare_each(comparison *state, diff_run a, diff_run b, int64_t first, int64_t end)
{
    for (int64_t i = first; i < end; i++) {
        const char *in_a = a.cells + (size_t)i * a.size;
        const char *in_b = b.cells + (size_t)i * b.size;
        if (a.dtype == b.dtype && memcmp(in_a, in_b, a.size) == 0)
            continue;
        cli_number x = cli_element(a.dtype, in_a);
        cli_number y = cli_element(b.dtype, in_b);
        double distance = x.is_integer && y.is_integer
                              ? integer_distance(x, y)
                              : cli_modulus(real_distance(x.real, y.real),
                                            real_distance(x.imaginary, y.imaginary));
        if (a.dtype != b.dtype && distance == 0)
            continue;
        double scale = fmax(cli_modulus(x.real, x.imaginary), cli_modulus(y.real, y.imaginary));
        note_distance(state, i, distance);
        state->tally.changed++;
        state->tally.beyond += !state->tolerance.given || a.dtype == KILN_RECORD ||
                               (distance > 0 && !is_within(state->tolerance, distance, scale));
    }
}

CLI_VECTORIZED static size_t count_unequal(const char *a, const char *b, size_t count, size_t size)
{
#define OF_TYPE(type)                                                                              \
    case sizeof(type):                                                                             \
        for (size_t i = 0; i < count; i++)                                                         \
            unequal +=                                                                             \
                CLI_LOAD(type, a + i * sizeof(type)) != CLI_LOAD(type, b + i * sizeof(type));      \
        break
    uint32_t unequal = 0;
    switch (size) {
        OF_TYPE(uint8_t);
        OF_TYPE(uint16_t);
        OF_TYPE(uint32_t);
        OF_TYPE(uint64_t);
    default:
        for (size_t i = 0; i < count; i++)
            unequal += memcmp(a + i * 16, b + i * 16, 16) != 0;
    }
#undef OF_TYPE
    return unequal;
}

typedef struct survey {
    size_t changed, beyond, undefined; /* the last have a distance of NaN */
    double largest, largest_scale;
    double distances[STRETCH];
} survey;

/* Doubles without a sign are ordered as their bits are, and only those vectorize in a maximum. */
CLI_VECTORIZED static void take_survey(survey *restrict found, diff_tolerance tolerance,
                                       const double *x, const double *y, size_t count, size_t parts)
{
    double scales[STRETCH];
    if (parts == 1) {
        for (size_t i = 0; i < count; i++) {
            found->distances[i] = fabs(x[i] - y[i]);
            scales[i] = MAX(fabs(x[i]), fabs(y[i]));
        }
    } else {
        for (size_t i = 0; i < count; i++, x += 2, y += 2) {
            found->distances[i] = cli_modulus(x[0] - y[0], x[1] - y[1]);
            scales[i] = MAX(cli_modulus(x[0], x[1]), cli_modulus(y[0], y[1]));
        }
    }
    size_t changed = 0, beyond = 0, undefined = 0;
    int64_t largest = 0, largest_scale = 0;
    for (size_t i = 0; i < count; i++) {
        double distance = found->distances[i];
        changed += distance > 0;
        beyond += (size_t)((distance > 0) & !is_within(tolerance, distance, scales[i]));
        undefined += distance != distance;
        int64_t bits = CLI_LOAD(int64_t, &distance) & -(int64_t)(distance > 0);
        int64_t scale_bits = CLI_LOAD(int64_t, &scales[i]);
        largest = MAX(largest, bits);
        largest_scale = MAX(largest_scale, scale_bits);
    }
    found->changed = changed;
    found->beyond = beyond;
    found->undefined = undefined;
    found->largest = CLI_LOAD(double, &largest);
    found->largest_scale = CLI_LOAD(double, &largest_scale);
}

static bool is_long_integer(kiln_dtype dtype)
{
    return dtype == KILN_INT64 || dtype == KILN_UINT64;
}

/* What compare_each does, ten times faster. It does nothing and returns false where arithmetic on
 * doubles would miss something: a zero's sign, a NaN, or an integer's last digits. */
static bool compare_as_doubles(comparison *state, diff_run a, diff_run b, int64_t first,
                               int64_t end)
{
    if (a.dtype == KILN_RECORD || cli_parts(a.dtype) != cli_parts(b.dtype))
        return false;
    size_t count = (size_t)(end - first);
    const char *in_a = a.cells + (size_t)first * a.size;
    const char *in_b = b.cells + (size_t)first * b.size;
    double x[2 * STRETCH], y[2 * STRETCH];
    cli_reals(a.dtype, in_a, count, x);
    cli_reals(b.dtype, in_b, count, y);
    survey found;
    take_survey(&found, state->tolerance, x, y, count, cli_parts(a.dtype));
    if (a.dtype == b.dtype ? found.changed != count_unequal(in_a, in_b, count, a.size)
                           : found.undefined > 0)
        return false;
    if ((is_long_integer(a.dtype) || is_long_integer(b.dtype)) && !(found.largest_scale < 0x1p52))
        return false;

    if (found.changed > 0 && (found.largest > state->tally.largest || state->tally.changed == 0)) {
        int64_t cell = 0;
        while (found.distances[cell] != found.largest)
            cell++;
        note_distance(state, first + cell, found.largest);
    }
    state->tally.changed += (int64_t)found.changed;
    state->tally.beyond += (int64_t)found.beyond;
    return true;
}

int64_t diff_cells(diff_tally *tally, const diff_tolerance *tolerance, diff_run a, diff_run b,
                   int64_t count)
{
    comparison state = {.tolerance = *tolerance, .tally = *tally, .worst = -1};
    bool alike = a.dtype == b.dtype;
    for (int64_t first = 0; first < count; first += STRETCH) {
        int64_t end = count - first < STRETCH ? count : first + STRETCH;
        size_t at = (size_t)first * a.size;
        if (alike && memcmp(a.cells + at, b.cells + at, (size_t)(end - first) * a.size) == 0)
            continue;
        if (!compare_as_doubles(&state, a, b, first, end))
            compare_each(&state, a, b, first, end);
    }
    *tally = state.tally;
    return state.worst;
}
