#include "base/number.h"
#include "io/driver.h"
#include "io/files.h"
#include "io/fs.h"

static kiln_status posix_attach(struct open_file *file, bool writing, const struct options *options)
{
    (void)file, (void)writing, (void)options;
    return KILN_OK;
}

static kiln_status posix_write(struct open_file *file, const char *data, size_t bytes,
                               int64_t offset)
{
    size_t tail_bytes = file->is_direct ? bytes % IO_ALIGNMENT : 0, body = bytes - tail_bytes;
    if (tail_bytes > 0) {
        TRY(ALLOCATE(file->tail, tail_bytes));
        memcpy(file->tail, data + body, tail_bytes);
        file->tail_bytes = tail_bytes;
        file->tail_offset = offset + (int64_t)body;
    }
    return fs_write_at(file->fd, file->path, data, body, offset);
}

static kiln_status posix_read(struct open_file *file, char *data, size_t bytes, int64_t offset)
{
    return fs_read_at(file->fd, file->path, data, bytes,
                      (size_t)round_up((int64_t)bytes, IO_ALIGNMENT), offset);
}

static kiln_status posix_detach(struct open_file *file, bool flush)
{
    kiln_status status = KILN_OK;
    if (flush && file->tail) {
        fs_use_page_cache(file->fd);
        status = fs_write_at(file->fd, file->path, file->tail, file->tail_bytes, file->tail_offset);
    }
    free(file->tail);
    file->tail = NULL;
    return status;
}

const struct driver posix_driver = {
    .direct = true,
    .threaded = true,
    .attach = posix_attach,
    .write = posix_write,
    .read = posix_read,
    .detach = posix_detach,
};
