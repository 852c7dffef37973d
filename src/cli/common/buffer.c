#include "cli/common/buffer.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>

enum { HUGE_PAGE = 2 << 20 };

bool cli_buffer_reserve(cli_buffer *buffer, size_t size)
{
    if (size <= buffer->size)
        return true;
    cli_buffer_free(buffer);
    size = roundup(size, HUGE_PAGE);
    buffer->bytes = aligned_alloc(HUGE_PAGE, size);
    if (!buffer->bytes)
        return false;
    buffer->size = size;
    madvise(buffer->bytes, size, MADV_HUGEPAGE);
    return true;
}

void cli_buffer_free(cli_buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (cli_buffer){0};
}
