/* Between a plan's blocks and the index file. It moves in windows, so no rank holds all of it. */
#include <fcntl.h>
#include <inttypes.h>

#include "base/hash.h"
#include "brick/pipeline.h"
#include "io/fs.h"

#define READ_WINDOW (64 * KIB)
#define WRITE_WINDOW_ENTRIES (256 * KIB)

struct index_reader {
    char path[PATH_MAX];
    int fd;
    int64_t size;
    int64_t from, to; /* what the window holds */
    unsigned char *window;
};

struct numbered_entry {
    int64_t number;
    unsigned char bytes[INDEX_ENTRY_BYTES];
};

static kiln_status reader_open(struct index_reader *reader, const char *directory,
                               const struct file_spec *index, double patience)
{
    *reader = (struct index_reader){.fd = -1, .size = index->size};
    TRY(fs_path(reader->path, "%s/%s", directory, index->name));
    TRY(ALLOCATE(reader->window, MIN(READ_WINDOW, index->size)));
    return file_spec_open(&reader->fd, reader->path, index, 0, patience);
}

static kiln_status reader_seek(struct index_reader *reader, int64_t offset)
{
    if (offset >= reader->from && offset < reader->to)
        return KILN_OK;
    reader->from = offset - offset % READ_WINDOW;
    reader->to = MIN(reader->from + READ_WINDOW, reader->size);
    size_t bytes = (size_t)(reader->to - reader->from);
    return fs_read_at(reader->fd, reader->path, reader->window, bytes, bytes, reader->from);
}

static void reader_close(struct index_reader *reader)
{
    fs_close(reader->fd);
    free(reader->window);
}

kiln_status transfer_check_index(const char *directory, const struct file_spec *index,
                                 uint64_t hash)
{
    XXH3_state_t state;
    XXH3_INITSTATE(&state);
    XXH3_64bits_reset(&state);
    struct index_reader reader;
    kiln_status status = reader_open(&reader, directory, index, 0);
    while (status >= 0 && reader.to < index->size) {
        status = reader_seek(&reader, reader.to);
        XXH3_64bits_update(&state, reader.window, (size_t)(reader.to - reader.from));
    }
    reader_close(&reader);
    TRY(status);
    uint64_t found = XXH3_64bits_digest(&state);
    if (found != hash)
        return FAIL(KILN_ERR_DAMAGED,
                    "%s is altered: expected the checksum %016" PRIx64 ", found %016" PRIx64,
                    index->name, hash, found);
    return KILN_OK;
}

static bool entry_fits(const struct transfer *transfer, const struct block *block,
                       const struct block_entry *entry)
{
    const struct transfer_field *field = field_of_span(transfer, block->span);
    if (!field->pieces && (entry->file != block->entry.file || entry->codec != CODEC_RAW ||
                           entry->offset != block->entry.offset))
        return false;
    if (entry->codec >= CODEC_COUNT || (entry->codec == CODEC_QUANTIZED && !field->info->lossy))
        return false;
    if (entry->codec == CODEC_RAW ? entry->length != block->bytes
                                  : entry->length == 0 || entry->length >= block->bytes)
        return false;
    return entry->file < transfer->request.file_count && entry->offset >= 0 &&
           entry->offset <= transfer->request.files[entry->file].size - entry->length;
}

static kiln_status load_entry(struct transfer *transfer, struct index_reader *reader,
                              struct block *block)
{
    int64_t offset = block->number * INDEX_ENTRY_BYTES;
    TRY(reader_seek(reader, offset));
    struct block_entry entry = index_decode(reader->window + (offset - reader->from));
    if (!entry_fits(transfer, block, &entry))
        return FAIL(KILN_ERR_DAMAGED, "%s: entry %" PRId64 " does not fit field '%s'",
                    transfer->request.index->name, block->number,
                    field_of_span(transfer, block->span)->info->name);
    block->entry = entry;
    return KILN_OK;
}

kiln_status table_load(struct transfer *transfer)
{
    const struct transfer_request *request = &transfer->request;
    if (!request->index || transfer->plan.blocks.count == 0)
        return KILN_OK;
    struct index_reader reader;
    kiln_status status =
        reader_open(&reader, request->directory, request->index, name_patience(request));
    for (size_t i = 0; status >= 0 && i < transfer->plan.blocks.count; i++)
        status = load_entry(transfer, &reader, &transfer->plan.blocks.items[i]);
    reader_close(&reader);
    return status;
}

struct index_writer {
    char path[PATH_MAX];
    int fd;
    XXH3_state_t hash;
    struct file_spec *files;
};

static kiln_status write_window(struct index_writer *writer, const struct gathering *all,
                                int64_t first, int64_t count)
{
    if (all->total != (size_t)count)
        return FAIL(KILN_ERR_STATE, "the ranks wrote %zu blocks where %" PRId64 " were planned",
                    all->total, count);
    unsigned char *window;
    size_t bytes = (size_t)count * INDEX_ENTRY_BYTES;
    TRY(ALLOCATE(window, bytes));
    const struct numbered_entry *entries = all->items;
    for (size_t i = 0; i < all->total; i++) {
        memcpy(window + (entries[i].number - first) * INDEX_ENTRY_BYTES, entries[i].bytes,
               INDEX_ENTRY_BYTES);
        struct block_entry entry = index_decode(entries[i].bytes);
        int64_t *size = &writer->files[entry.file].size;
        *size = MAX(*size, entry.offset + entry.length);
    }
    XXH3_64bits_update(&writer->hash, window, bytes);
    kiln_status status =
        fs_write_at(writer->fd, writer->path, window, bytes, first * INDEX_ENTRY_BYTES);
    free(window);
    return status;
}

static int compare_numbers(const void *a, const void *b)
{
    return ORDER_OF(((const struct numbered_entry *)a)->number,
                    ((const struct numbered_entry *)b)->number);
}

static kiln_status gather_windows(const struct transfer *transfer, struct index_writer *writer,
                                  struct numbered_entry *mine)
{
    const struct team *team = transfer->request.team;
    size_t count = transfer->plan.blocks.count, end = 0;
    for (size_t i = 0; i < count; i++) {
        mine[i].number = transfer->plan.blocks.items[i].number;
        index_encode(&transfer->plan.blocks.items[i].entry, mine[i].bytes);
    }
    qsort(mine, count, sizeof *mine, compare_numbers);

    int64_t total = transfer->request.index->size / INDEX_ENTRY_BYTES;
    for (int64_t first = 0; first < total; first += WRITE_WINDOW_ENTRIES) {
        int64_t entries = MIN(WRITE_WINDOW_ENTRIES, total - first);
        size_t start = end;
        while (end < count && mine[end].number < first + entries)
            end++;
        struct gathering all;
        TRY(team_gather(team, mine + start, end - start, sizeof *mine, false, &all));
        kiln_status status = team->rank == 0 ? write_window(writer, &all, first, entries) : KILN_OK;
        free(all.items);
        free(all.counts);
        TRY(team_agree(team, status));
    }
    return KILN_OK;
}

kiln_status transfer_write_index(struct transfer *transfer, struct file_spec *files, uint64_t *hash)
{
    const struct transfer_request *request = &transfer->request;
    struct index_writer writer = {.fd = -1, .files = files};
    XXH3_64bits_reset(&writer.hash);
    struct numbered_entry *mine;
    kiln_status status = ALLOCATE(mine, transfer->plan.blocks.count);
    THEN(status, fs_path(writer.path, "%s/%s", request->directory, request->index->name));
    if (request->team->rank == 0)
        THEN(status, fs_open(&writer.fd, writer.path, O_WRONLY | O_CREAT, 0));
    status = team_agree(request->team, status);
    THEN(status, gather_windows(transfer, &writer, mine));
    free(mine);
    *hash = XXH3_64bits_digest(&writer.hash);
    if (writer.fd >= 0)
        status = unsynced_add(&transfer->unsynced, writer.fd, writer.path, status);
    return team_agree(request->team, status);
}
