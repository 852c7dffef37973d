#include "cli/common/checkpoint.h"

#include "cli/common/command.h"

#include <stdlib.h>

enum { CHOICES_SHOWN = 12 };

kiln_checkpoint *cli_open(const char *path, int64_t step)
{
    kiln_checkpoint *checkpoint = NULL;
    /* Enough requests in flight for many small files, and little memory beside the tiles. */
    kiln_status status = kiln_checkpoint_open(&checkpoint, MPI_COMM_NULL, path, step, "buffer=12M");
    if (status == KILN_EMPTY)
        cli_error("%s holds no checkpoint", path);
    else if (status != KILN_OK)
        cli_library_error();
    return checkpoint;
}

const kiln_field_info *cli_find_field(const kiln_checkpoint *checkpoint, const char *name)
{
    const kiln_field_info *field = kiln_checkpoint_find_field(checkpoint, name);
    if (field)
        return field;

    char *choices = cli_format("%s", kiln_checkpoint_field(checkpoint, 0) ? "" : "none");
    for (size_t i = 0; i <= CHOICES_SHOWN && (field = kiln_checkpoint_field(checkpoint, i)); i++) {
        char *longer =
            cli_format("%s%s%s", choices, i ? ", " : "", i < CHOICES_SHOWN ? field->name : "...");
        free(choices);
        choices = longer;
    }
    cli_error("%s has no field '%s'; it has %s", kiln_checkpoint_path(checkpoint), name, choices);
    free(choices);
    return NULL;
}
