/* What needs HDF5, netCDF or libpng is left to kiln-convert, so that nothing else waits for them
 * to load. */
#include "cli/commands.h"
#include "cli/convert/formats.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The makefile defines these. The relative one keeps a moved or staged installation working; the
 * absolute one serves where bindir is a symbolic link. */
extern const char pkglibexecdir_from_bindir[], pkglibexecdir[];

static char *find_converter(void)
{
    char *self = realpath("/proc/self/exe", NULL);
    const char *here = self ? dirname(self) : pkglibexecdir;
    /* In a build tree, libtool runs the real program from .libs. */
    bool uninstalled = strcmp(strrchr(here, '/'), "/.libs") == 0;
    char *path =
        cli_format("%s/%s/kiln-convert", here, uninstalled ? ".." : pkglibexecdir_from_bindir);
    free(self);
    if (uninstalled || access(path, F_OK) == 0)
        return path;
    free(path);
    return cli_format("%s/kiln-convert", pkglibexecdir);
}

static _Noreturn void hand_over(void)
{
    char **words = cli_command_line();
    words[0] = find_converter();
    execv(words[0], words);
    exit(cli_error("cannot run %s: %s", words[0], strerror(errno)));
}

const rich_formats *load_rich_formats(void)
{
    hand_over();
}

static int plot(int argc, char **argv)
{
    (void)argc, (void)argv;
    hand_over();
}

const cli_command plot_command = {
    .name = "plot",
    .summary = "draw a slice of a field as a PNG",
    .run = plot,
};
