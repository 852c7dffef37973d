#include "cli/convert/collection.h"

#include <search.h>
#include <string.h>

#include "cli/common/json.h"
#include "cli/common/table.h"
#include "cli/convert/pool.h"

enum { NAMES_LISTED = 12 };

static int by_name(const void *a, const void *b)
{
    return strcmp(((const array *)a)->name, ((const array *)b)->name);
}

void collection_add(collection *self, array *added)
{
    added->next = NULL;
    *(self->last ? &self->last->next : &self->arrays) = added;
    self->last = added;
    self->count++;
    pool_index(added, &self->by_name, by_name);
}

array *collection_find(const collection *self, const char *name)
{
    array *const *found = tfind(&(array){.name = name}, &self->by_name, by_name);
    return found ? *found : NULL;
}

int64_t collection_bytes(const collection *self)
{
    uint64_t bytes = 0;
    for (const array *each = self->arrays; each; each = each->next)
        bytes += (uint64_t)array_cells(each) * each->element_size;
    return (int64_t)bytes;
}

const char *collection_names(const collection *self)
{
    const char *names = NULL;
    int listed = 0;
    for (const array *each = self->arrays; each; each = each->next) {
        if (listed++ == NAMES_LISTED)
            return pool_printf("%s, ...", names);
        names = names ? pool_printf("%s, %s", names, each->name) : each->name;
    }
    return names ? names : "none";
}

void collection_print(const collection *self)
{
    cli_table table = {.alignment = "llll"};
    for (const array *each = self->arrays; each; each = each->next) {
        if (each->is_axis)
            continue;
        cli_table_add(&table, "  %s", each->name);
        cli_table_add(&table, "%s", kiln_dtype_name(each->dtype));
        cli_table_add(&table, "%s", each->ndim ? cli_shape(each->ndim, each->shape).text : "-");
        cli_table_add(&table, "order %s", array_order_name(each));
    }
    cli_table_print(&table);
}

void collection_print_json(const collection *self)
{
    cli_json_array("fields");
    for (const array *each = self->arrays; each; each = each->next) {
        if (each->is_axis)
            continue;
        cli_json_object(NULL);
        cli_json_text("name", each->name);
        cli_json_text("dtype", kiln_dtype_name(each->dtype));
        cli_json_integers("shape", each->ndim, each->shape);
        cli_json_text("order", array_order_name(each));
        cli_json_end();
    }
    cli_json_end();
}
