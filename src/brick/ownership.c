#include "brick/ownership.h"

#include <math.h>

/* Owners whose first cells lie in the same plane, or at the next level in the same row, and so on.
 * On a process grid they are the ranks whose cells interleave there. */
struct group {
    size_t first, count;
};

static int compare_ranks(const void *a, const void *b)
{
    return ORDER_OF(((const struct owner *)a)->rank, ((const struct owner *)b)->rank);
}

static int compare_first_cells(const void *a, const void *b)
{
    int order =
        ORDER_OF(((const struct owner *)a)->first_cell, ((const struct owner *)b)->first_cell);
    return order ? order : compare_ranks(a, b);
}

static void merge_ranks(struct ownership *ownership)
{
    struct owner *owners = ownership->owners.items;
    size_t kept = 0;
    for (size_t i = 0; i < ownership->owners.count; i++) {
        if (kept > 0 && owners[kept - 1].rank == owners[i].rank) {
            owners[kept - 1].first_cell = MIN(owners[kept - 1].first_cell, owners[i].first_cell);
            owners[kept - 1].cells += owners[i].cells;
        } else {
            owners[kept++] = owners[i];
        }
    }
    ownership->owners.count = kept;
}

static size_t first_owner_from(const struct ownership *ownership, int64_t cell)
{
    size_t low = 0, high = ownership->owners.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (ownership->owners.items[middle].first_cell < cell)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct group group_of(const struct ownership *ownership, size_t owner, int level)
{
    int64_t stride = ownership->strides[level];
    int64_t start = ownership->owners.items[owner].first_cell / stride * stride;
    size_t first = first_owner_from(ownership, start);
    return (struct group){first, first_owner_from(ownership, start + stride) - first};
}

/* Ranks whose cells interleave exchange most of them whoever owns what. So where they hold about
 * the same, they own exactly the same, which stagger_of needs. `cells` is still each one's own. */
static void even_out(struct ownership *ownership, struct group within, int level)
{
    struct owner *owners = ownership->owners.items;
    if (within.count < 2 || level == ownership->levels)
        return;
    for (size_t first = within.first, end; first < within.first + within.count; first = end) {
        int64_t stride = ownership->strides[level],
                start = owners[first].first_cell / stride * stride;
        double all = 0, least = INFINITY, most = 0;
        for (end = first; end < ownership->owners.count && owners[end].first_cell < start + stride;
             end++) {
            all += owners[end].cells;
            least = MIN(least, owners[end].cells);
            most = MAX(most, owners[end].cells);
        }
        if (all <= (double)stride)
            even_out(ownership, (struct group){first, end - first}, level + 1);
        else if (most < 2 * least)
            for (size_t i = first; i < end; i++)
                owners[i].cells = all / (double)(end - first);
    }
}

kiln_status ownership_survey(struct ownership *ownership, const struct stream *stream,
                             const struct rank_map *boxes, const index_vector *meeting,
                             const int *proxies, int rank)
{
    ownership->owners.count = 0;
    int64_t end = 0;
    for (size_t i = 0; i < (meeting ? meeting->count : boxes->count); i++) {
        size_t number = meeting ? meeting->items[i] : i;
        struct box box = rank_map_box(boxes, number), held;
        box_intersect(stream->ndim, &box, &stream->piece, &held);
        struct owner owner = {
            .rank = proxies ? proxies[boxes->ranks[number]] : boxes->ranks[number],
            .first_cell = stream_offset(stream, held.start) / stream->element_size,
            .cells = (double)box_cells(stream->ndim, &held),
        };
        TRY(PUSH(ownership->owners, owner));
        end = MAX(end, stream_end_of(stream, &held));
    }
    ownership->end_cell = end / stream->element_size;
    ownership->levels = ownership->owners.count > 1 ? stream->ndim - 1 : 0;
    for (int level = 0; level < ownership->levels; level++)
        ownership->strides[level] =
            stream->strides[order_axis(stream->order, stream->ndim, level)] / stream->element_size;
    SORT(ownership->owners, compare_ranks);
    merge_ranks(ownership);
    SORT(ownership->owners, compare_first_cells);
    even_out(ownership, (struct group){0, ownership->owners.count}, 0);

    ownership->cells = 0;
    ownership->mine = ownership->owners.count;
    for (size_t i = 0; i < ownership->owners.count; i++) {
        struct owner *owner = &ownership->owners.items[i];
        double held = owner->cells;
        owner->cells = ownership->cells;
        ownership->cells += held;
        if (owner->rank == rank)
            ownership->mine = i;
    }
    return KILN_OK;
}

/* 0, 1/2, 1/4, 3/4, 1/8 and so on, which fills the unit interval evenly at every length. */
static double radical_inverse(uint32_t turn)
{
    double fraction = 0, weight = 1;
    for (; turn; turn /= 2)
        fraction += (weight /= 2) * (turn % 2);
    return fraction;
}

void ownership_scale(struct ownership *ownership, const struct stream *stream, int64_t unit,
                     int64_t span_bytes, uint32_t turn)
{
    ownership->stream_bytes = stream->bytes;
    ownership->element_size = stream->element_size;
    ownership->unit = unit;
    ownership->span_bytes = span_bytes;
    ownership->first_unit = ownership->owners.items[0].first_cell * stream->element_size / unit;
    ownership->units =
        divide_up(ownership->end_cell * stream->element_size, unit) - ownership->first_unit;
    ownership->phase = radical_inverse(turn);
}

/* Where a run would start, in units from the first, if it need not start at a whole one. */
static double exact_start(const struct ownership *ownership, size_t owner)
{
    double share = owner < ownership->owners.count
                       ? ownership->owners.items[owner].cells / ownership->cells
                       : 1;
    return share * (double)ownership->units + ownership->phase;
}

int64_t ownership_run_start(const struct ownership *ownership, size_t owner)
{
    int64_t units = MIN(ownership->units, (int64_t)exact_start(ownership, owner));
    return MIN((ownership->first_unit + units) * ownership->unit, ownership->stream_bytes);
}

static size_t greatest_divisor(size_t a, size_t b)
{
    return b ? greatest_divisor(b, a % b) : a;
}

/* How many bytes into its run an owner starts, so that all holders send in every round.
 *
 * Where a cell lies in its plane decides who holds it. A group of G owners shares P planes, so the
 * run of its owner j starts at place jP mod G of G even places in a plane. Each place is taken by
 * gcd(P, G) owners or by none, and those move ahead by 0, 1, 2... places. Then the owners stay
 * evenly spread as they advance and wrap. A place may in turn span rows, where the same holds. */
static double stagger_of(const struct ownership *ownership, size_t owner)
{
    double stagger = 0, place = 0;
    for (int level = 0; level < ownership->levels; level++) {
        struct group group = group_of(ownership, owner, level);
        double stride = (double)(ownership->strides[level] * ownership->element_size);
        double bytes = level > 0 ? place * (double)group.count
                                 : (exact_start(ownership, group.first + group.count) -
                                    exact_start(ownership, group.first)) *
                                       (double)ownership->unit;
        size_t planes = (size_t)llround(bytes / stride), j = owner - group.first;
        if (group.count < 2 || planes == 0)
            break;
        size_t ahead = j * greatest_divisor(planes, group.count) / group.count;
        place = stride / (double)group.count;
        stagger += (double)ahead * place;
        owner = group.first + (j * (planes % group.count) + ahead) % group.count;
    }
    return stagger;
}

static int64_t first_slice(const struct ownership *ownership, size_t owner)
{
    double rounded_off = fmod(exact_start(ownership, owner), 1) * (double)ownership->unit;
    return (int64_t)(rounded_off + stagger_of(ownership, owner)) / ownership->span_bytes;
}

struct run ownership_run_at(const struct ownership *ownership, int64_t offset)
{
    size_t owner = 0;
    for (size_t after = ownership->owners.count; after - owner > 1;) {
        size_t middle = (owner + after) / 2;
        if (ownership_run_start(ownership, middle) <= offset)
            owner = middle;
        else
            after = middle;
    }
    struct run run = {
        .rank = ownership->owners.items[owner].rank,
        .start = ownership_run_start(ownership, owner),
        .end = ownership_run_start(ownership, owner + 1),
        .span_bytes = ownership->span_bytes,
    };
    run.slices = divide_up(run.end - run.start, run.span_bytes);
    run.first = run.slices > 1 ? first_slice(ownership, owner) % run.slices : 0;
    return run;
}
