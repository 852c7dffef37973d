#include "cli/convert/list.h"

#include <string.h>

#include "cli/common/text.h"
#include "cli/convert/pool.h"

static int split(const char *text, const char *separators, char **parts)
{
    char *rest = pool_printf("%s", text + strspn(text, "([" CLI_BLANKS));
    for (char *end = rest + strlen(rest); end > rest && strchr(",)]" CLI_BLANKS, end[-1]);)
        *--end = '\0';
    int count = 0;
    while (rest && count < KILN_MAX_DIMS)
        parts[count++] = strsep(&rest, separators);
    return rest ? 0 : count;
}

int list_of_sizes(const char *text, const char *separators, int64_t *sizes)
{
    char *parts[KILN_MAX_DIMS];
    int count = split(text, separators, parts);
    for (int i = 0; i < count; i++)
        if (!cli_parse_integer(parts[i], &sizes[i]) || sizes[i] < 0)
            return 0;
    return count;
}

int list_of_reals(const char *text, const char *separators, double *reals)
{
    char *parts[KILN_MAX_DIMS];
    int count = split(text, separators, parts);
    for (int i = 0; i < count; i++)
        if (!cli_parse_real(parts[i], &reals[i]))
            return 0;
    return count;
}
