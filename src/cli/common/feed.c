#include "cli/common/feed.h"

#include "cli/common/buffer.h"
#include "cli/common/command.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { BATCHES = 2, BATCH_BYTES = 8 << 20, BATCH_TILES = 256, TILE_ALIGNMENT = 64 };

/* The tiles of one read call. */
typedef struct batch {
    cli_buffer buffer;
    kiln_field tiles[BATCH_TILES];
    size_t count;
    char *error;
} batch;

struct cli_feed {
    batch batches[BATCHES];
    sem_t empty, full;
    atomic_bool stopping;
    pthread_t reader;

    /* The reader's: */
    kiln_checkpoint *checkpoint;
    const cli_course *course, *end;
    cli_box tile; /* the next to read, unless the courses have ended */

    /* The taker's: */
    batch *current;
    size_t batches_taken, tiles_taken;
};

static void find_next_tile(cli_feed *feed)
{
    while (feed->course < feed->end && !cli_next_tile(&feed->course->tiling, &feed->tile)) {
        feed->course++;
        feed->tile = (cli_box){0};
    }
}

static kiln_field describe_tile(const cli_course *course, const cli_box *tile)
{
    const kiln_field_info *field = course->field;
    kiln_field wanted = {
        .name = field->name,
        .dtype = field->dtype,
        .order = course->tiling.order,
        .ndim = field->ndim,
        .record_size = field->dtype == KILN_RECORD ? field->element_size : 0,
    };
    memcpy(wanted.start, tile->start, sizeof wanted.start);
    memcpy(wanted.count, tile->count, sizeof wanted.count);
    return wanted;
}

static void fill(cli_feed *feed, batch *into)
{
    size_t offsets[BATCH_TILES];
    size_t used = 0, count = 0;
    for (; feed->course < feed->end && count < BATCH_TILES; find_next_tile(feed)) {
        const kiln_field_info *field = feed->course->field;
        size_t bytes = (size_t)cli_box_cells(&feed->tile) * field->element_size;
        if (count > 0 && used + bytes > BATCH_BYTES)
            break;
        offsets[count] = used;
        into->tiles[count++] = describe_tile(feed->course, &feed->tile);
        used += roundup(bytes, TILE_ALIGNMENT);
    }
    into->count = count;
    if (!cli_buffer_reserve(&into->buffer, used)) {
        into->error = cli_format("out of memory for %s of cells", cli_size((int64_t)used).text);
        return;
    }
    for (size_t i = 0; i < count; i++)
        into->tiles[i].data = into->buffer.bytes + offsets[i];
    if (kiln_checkpoint_read(feed->checkpoint, into->tiles, count) < 0)
        into->error = cli_format("%s", kiln_last_error());
}

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0 && errno == EINTR)
        continue;
}

static void *read_ahead(void *context)
{
    cli_feed *feed = context;
    find_next_tile(feed);
    for (size_t i = 0; feed->course < feed->end; i++) {
        await(&feed->empty);
        if (feed->stopping)
            break;
        fill(feed, &feed->batches[i % BATCHES]);
        sem_post(&feed->full);
    }
    return NULL;
}

cli_feed *cli_feed_start(kiln_checkpoint *checkpoint, const cli_course *courses, size_t count)
{
    cli_feed *feed = cli_allocate(1, sizeof *feed);
    feed->checkpoint = checkpoint;
    feed->course = courses;
    feed->end = courses + count;
    sem_init(&feed->empty, 0, BATCHES);
    sem_init(&feed->full, 0, 0);
    int error = pthread_create(&feed->reader, NULL, read_ahead, feed);
    if (error) {
        feed->stopping = true;
        feed->current = feed->batches;
        feed->current->error = cli_format("cannot start a thread: %s", strerror(error));
    }
    return feed;
}

void *cli_feed_take(cli_feed *feed)
{
    if (!feed->current || (!feed->current->error && feed->tiles_taken == feed->current->count)) {
        if (feed->current)
            sem_post(&feed->empty);
        await(&feed->full);
        feed->current = &feed->batches[feed->batches_taken++ % BATCHES];
        feed->tiles_taken = 0;
    }
    return feed->current->error ? NULL : feed->current->tiles[feed->tiles_taken++].data;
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
        sem_post(&feed->empty);
        pthread_join(feed->reader, NULL);
    }
    for (int i = 0; i < BATCHES; i++) {
        cli_buffer_free(&feed->batches[i].buffer);
        free(feed->batches[i].error);
    }
    sem_destroy(&feed->empty);
    sem_destroy(&feed->full);
    free(feed);
}
