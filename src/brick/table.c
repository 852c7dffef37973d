/* Fills a plan's blocks from the index. It reads in windows, so no rank holds all of it. */
#include <inttypes.h>

#include "brick/pipeline.h"
#include "io/fs.h"

#define READ_WINDOW (64 * KIB)

struct index_reader {
    char path[PATH_MAX];
    int fd;
    int64_t size;
    int64_t from, to; /* what the window holds */
    unsigned char *window;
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
