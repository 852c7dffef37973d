#include "sending.h"

#include "brick/ownership.h"

/* Returns the number of messages. */
static size_t tally(const struct stream *stream, const struct ownership *ownership,
                    const struct box *box, int rank, double *sent)
{
    size_t messages = 0;
    for (int64_t at = 0; (at = stream_next(stream, box, at)) < stream->bytes; messages++) {
        struct run run = ownership_run_at(ownership, at);
        struct slice slice = run_slice_at(&run, at);
        struct cut cut;
        stream_cut(stream, slice.offset, slice.bytes, &cut);
        if (slice.rank != rank)
            sent[slice.round] +=
                (double)cut_bytes_in(&cut, stream->ndim, box) / (double)ownership->span_bytes;
        at = slice.offset + slice.bytes;
    }
    return messages;
}

static void add_rank(struct sending *sending, const double *sent, int64_t rounds)
{
    double window = 0;
    for (int64_t round = 0; round < rounds; round++) {
        window += sent[round] - (round < BUFFERED_ROUNDS ? 0 : sent[round - BUFFERED_ROUNDS]);
        sending->mean += sent[round];
        sending->busiest = MAX(sending->busiest, sent[round]);
        sending->busiest_buffered = MAX(sending->busiest_buffered, window / BUFFERED_ROUNDS);
    }
    sending->ranks++;
}

kiln_status sending_measure(struct sending *sending, const kiln_field_info *field,
                            const struct rank_map *map, int64_t unit, int64_t span, size_t messages)
{
    struct box whole = box_whole(field->ndim, field->shape);
    struct stream stream = stream_of(field, &whole);
    struct ownership ownership = {0};
    TRY(ownership_survey(&ownership, &stream, map, NULL, NULL, 0));
    ownership_scale(&ownership, &stream, unit, span, 0);
    int64_t rounds = 1;
    for (size_t i = 0; i < ownership.owners.count; i++) {
        int64_t run = ownership_run_start(&ownership, i + 1) - ownership_run_start(&ownership, i);
        rounds = MAX(rounds, divide_up(run, span));
    }

    *sending = (struct sending){0};
    double *sent;
    kiln_status status = ALLOCATE(sent, rounds);
    for (size_t seen = 0; status >= 0 && seen < messages && sending->ranks < map->count;) {
        size_t number = sending->ranks * PRIME_STEP % map->count;
        struct box box = rank_map_box(map, number);
        memset(sent, 0, (size_t)rounds * sizeof *sent);
        seen += tally(&stream, &ownership, &box, map->ranks[number], sent);
        add_rank(sending, sent, rounds);
    }
    double mean_rounds = (double)stream.bytes / (double)map->count / (double)span;
    sending->mean /= (double)sending->ranks * mean_rounds;
    free(sent);
    free(ownership.owners.items);
    return status;
}
