/* kiln-convert: the commands whose libraries take too long to load for the rest of `kiln`. */
#include "cli/commands.h"
#include "cli/convert/interrupt.h"

int main(int argc, char **argv)
{
    static const cli_command *const commands[] = {&import_command, &export_command, &plot_command,
                                                  NULL};

    int status = cli_main(commands, argc, argv);
    if (status != CLI_CLEAN)
        interrupt_deliver();
    return status;
}
