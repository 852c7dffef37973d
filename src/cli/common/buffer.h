/* Memory for cells, on huge pages where the system has them. */
#ifndef KILN_CLI_BUFFER_H
#define KILN_CLI_BUFFER_H

#include <stdbool.h>
#include <stddef.h>

typedef struct cli_buffer {
    char *bytes;
    size_t size;
} cli_buffer;

/* Makes the buffer at least this large. If it grows, its content is lost. */
bool cli_buffer_reserve(cli_buffer *buffer, size_t size);
void cli_buffer_free(cli_buffer *buffer);

#endif
