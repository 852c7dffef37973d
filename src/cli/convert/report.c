#include "cli/convert/report.h"

#include <kiln.h>

#include "cli/convert/interrupt.h"

static char *first_failure;

bool fail(const char *format, ...)
{
    va_list list;
    va_start(list, format);
    if (!first_failure)
        first_failure = cli_format_list(format, list);
    va_end(list);
    return false;
}

bool library_ok(int status)
{
    return status >= 0 || fail("%s", kiln_last_error());
}

bool fail_without(const char *library, const char *path)
{
    return fail("%s needs %s, and this Kiln was built without it", path, library);
}

int conclude(bool succeeded)
{
    if (succeeded)
        return CLI_CLEAN;
    /* The shared parts of the command show their errors themselves. */
    if (first_failure)
        cli_error("%s", first_failure);
    interrupt_deliver();
    return CLI_ERROR;
}
