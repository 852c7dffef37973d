#include "cli/common/table.h"

#include "cli/common/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GAP = 2 };

void cli_table_add(cli_table *table, const char *format, ...)
{
    va_list list;
    va_start(list, format);
    char *cell = cli_format_safe(format, list);
    va_end(list);

    size_t *widest = &table->widths[table->count % strlen(table->alignment)];
    size_t width = cli_width(cell);
    if (width > *widest)
        *widest = width;
    if (table->count == table->capacity) {
        table->capacity = 2 * table->capacity + CLI_MAX_COLUMNS;
        table->cells = cli_resize(table->cells, table->capacity, sizeof(char *));
    }
    table->cells[table->count++] = cell;
}

void cli_table_head(cli_table *table, const char *words)
{
    while (*words) {
        size_t length = strcspn(words, " ");
        cli_table_add(table, "%.*s", (int)length, words);
        words += length + strspn(words + length, " ");
    }
}

void cli_table_print(cli_table *table)
{
    size_t columns = strlen(table->alignment);
    size_t owed = 0; /* blanks, printed only before more text so that no line ends in them */
    for (size_t i = 0; i < table->count; i++) {
        size_t column = i % columns;
        char *cell = table->cells[i];
        size_t slack = table->widths[column] - cli_width(cell);
        size_t before = table->alignment[column] == 'r' ? slack : 0;
        owed += before;
        if (*cell) {
            printf("%*s%s", (int)owed, "", cell);
            owed = 0;
        }
        owed += slack - before + GAP;
        if (column == columns - 1) {
            putchar('\n');
            owed = 0;
        }
        free(cell);
    }
    free(table->cells);
    *table = (cli_table){.alignment = table->alignment};
}
