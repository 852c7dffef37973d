#include "cli/common/feed.h"

#include "cli/common/command.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { HALVES = 2, BATCH_BYTES = 8 << 20, BATCH_TILES = 1024, TILE_ALIGNMENT = 64 };

/* The tiles of one read call. A batch is the reader's until it posts `full`, and then the taker's
 * until that posts `empty` for each of its halves. */
typedef struct batch {
    void *tiles[BATCH_TILES];
    size_t count;
    int halves; /* of the memory: both for a large tile */
    char *error;
} batch;

struct cli_feed {
    batch batches[HALVES];
    char *memory;
    size_t half_bytes;
    sem_t empty, full;
    atomic_bool stopping;
    pthread_t reader;

    /* The reader's: */
    kiln_checkpoint *checkpoint;
    const cli_course *course, *end;
    cli_box whole_tile;
    cli_tiling slabs; /* of that */
    cli_box tile;     /* of those, the next to read, unless the courses have ended */
    kiln_field fields[BATCH_TILES];
    kiln_box boxes[BATCH_TILES];

    /* The taker's: */
    batch *current;
    size_t batches_taken, tiles_taken;
};

cli_tiling cli_course_slabs(const cli_course *course, const cli_box *tile)
{
    int64_t cells = course->slab_cells ? course->slab_cells : cli_box_cells(tile);
    return cli_slabs(tile, course->tiling.order, cells);
}

static void find_next_tile(cli_feed *feed)
{
    if (feed->tile.ndim > 0 && cli_next_tile(&feed->slabs, &feed->tile))
        return;
    while (feed->course < feed->end && !cli_next_tile(&feed->course->tiling, &feed->whole_tile)) {
        feed->course++;
        feed->whole_tile = (cli_box){0};
    }
    if (feed->course < feed->end) {
        feed->slabs = cli_course_slabs(feed->course, &feed->whole_tile);
        feed->tile = cli_largest_tile(feed->slabs);
    }
}

static size_t room_for(const cli_course *course, const cli_box *tile)
{
    return roundup((size_t)cli_box_cells(tile) * course->field->element_size, TILE_ALIGNMENT);
}

static kiln_field describe(const cli_course *course, const kiln_box *boxes)
{
    const kiln_field_info *field = course->field;
    return (kiln_field){
        .name = field->name,
        .dtype = field->dtype,
        .order = course->tiling.order,
        .ndim = field->ndim,
        .record_size = field->dtype == KILN_RECORD ? field->element_size : 0,
        .boxes = boxes,
    };
}

static bool fill(cli_feed *feed, batch *into, char *memory)
{
    const cli_course *described = NULL;
    size_t used = 0, fields = 0;
    for (into->count = 0; feed->course < feed->end && into->count < BATCH_TILES;
         find_next_tile(feed)) {
        size_t bytes = room_for(feed->course, &feed->tile);
        if (used > 0 && used + bytes > BATCH_BYTES)
            break;
        kiln_box *box = &feed->boxes[into->count];
        box->data = into->tiles[into->count++] = memory + used;
        memcpy(box->start, feed->tile.start, sizeof box->start);
        memcpy(box->count, feed->tile.count, sizeof box->count);
        if (described != feed->course) {
            described = feed->course;
            feed->fields[fields++] = describe(described, box);
        }
        feed->fields[fields - 1].box_count++;
        used += bytes;
    }
    bool read = kiln_checkpoint_read(feed->checkpoint, feed->fields, fields) >= 0;
    if (!read)
        into->error = cli_format("%s", kiln_last_error());
    return read;
}

static void *read_ahead(void *context)
{
    cli_feed *feed = context;
    find_next_tile(feed);
    bool read = true;
    for (size_t turn = 0; read && feed->course < feed->end; turn = (turn + 1) % HALVES) {
        int halves = room_for(feed->course, &feed->tile) > feed->half_bytes ? HALVES : 1;
        for (int i = 0; i < halves; i++)
            TEMP_FAILURE_RETRY(sem_wait(&feed->empty));
        if (feed->stopping)
            break;
        batch *into = &feed->batches[turn];
        into->halves = halves;
        read = fill(feed, into, feed->memory + (halves == 1 ? turn * feed->half_bytes : 0));
        sem_post(&feed->full);
    }
    return NULL;
}

static size_t largest_room(const cli_course *courses, size_t count)
{
    size_t largest = 0;
    for (const cli_course *each = courses; each < courses + count; each++) {
        cli_box tile = cli_largest_tile(each->tiling);
        if (each->slab_cells) /* thinner tiles can have larger slabs than this one */
            tile = (cli_box){.ndim = 1, .count = {MIN(each->slab_cells, cli_box_cells(&tile))}};
        largest = MAX(largest, room_for(each, &tile));
    }
    return largest;
}

cli_feed *cli_feed_start(kiln_checkpoint *checkpoint, const cli_course *courses, size_t count,
                         size_t usual_bytes)
{
    cli_feed *feed = cli_allocate(1, sizeof *feed);
    feed->checkpoint = checkpoint;
    feed->course = courses;
    feed->end = courses + count;
    sem_init(&feed->empty, 0, HALVES);
    sem_init(&feed->full, 0, 0);
    size_t largest = largest_room(courses, count);
    feed->half_bytes = MAX(MIN(largest, usual_bytes), BATCH_BYTES);
    size_t bytes = MAX(largest, HALVES * feed->half_bytes);
    feed->memory = cli_allocate_cells(bytes);

    int error = 0;
    if (feed->memory && !(error = pthread_create(&feed->reader, NULL, read_ahead, feed)))
        return feed;
    feed->stopping = true;
    feed->current = feed->batches;
    feed->current->error =
        error ? cli_format("cannot start a thread: %s", strerror(error))
              : cli_format("out of memory for %s of cells", cli_size((int64_t)bytes).text);
    return feed;
}

void *cli_feed_take(cli_feed *feed)
{
    const batch *held = feed->current;
    if (!held || (!held->error && feed->tiles_taken == held->count)) {
        for (int halves = held ? held->halves : 0; halves > 0; halves--)
            sem_post(&feed->empty);
        TEMP_FAILURE_RETRY(sem_wait(&feed->full));
        feed->current = &feed->batches[feed->batches_taken++ % HALVES];
        feed->tiles_taken = 0;
    }
    return feed->current->error ? NULL : feed->current->tiles[feed->tiles_taken++];
}

const char *cli_feed_error(const cli_feed *feed)
{
    return feed->current->error;
}

void cli_feed_stop(cli_feed *feed)
{
    if (!feed)
        return;
    if (!atomic_exchange(&feed->stopping, true)) {
        for (int i = 0; i < HALVES; i++)
            sem_post(&feed->empty);
        pthread_join(feed->reader, NULL);
    }
    for (int i = 0; i < HALVES; i++)
        free(feed->batches[i].error);
    sem_destroy(&feed->empty);
    sem_destroy(&feed->full);
    free(feed->memory);
    free(feed);
}
