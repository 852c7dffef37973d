/* kiln-convert: the commands that can need libraries which take too long to load for `kiln`. */
#include "cli/commands.h"
#include "cli/convert/formats.h"

const rich_formats *load_rich_formats(void)
{
    static const rich_formats formats = {hdf5_read, netcdf_read, hdf5_write, netcdf_write};
    return &formats;
}

int main(int argc, char **argv)
{
    static const cli_command *const commands[] = {&import_command, &export_command, &plot_command,
                                                  NULL};
    return cli_main(commands, argc, argv);
}
