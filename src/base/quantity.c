#include "base/quantity.h"

#include <strings.h>

#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"

#define DIGITS "0123456789"
#define BLANKS " \t"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

struct unit {
    const char *spellings; /* each between blanks */
    double factor;
};

static const struct unit size_units[] = {
    {"  b ", 1},
    {" k kb kib ", 0x1p10},
    {" m mb mib ", 0x1p20},
    {" g gb gib ", 0x1p30},
    {" t tb tib ", 0x1p40},
    {NULL, 0},
};

static const struct unit time_units[] = {
    {" ms ", 1e-3},
    {" s sec second seconds ", 1},
    {" m min minute minutes ", 60},
    {" h hr hour hours ", 3600},
    {" d day days ", 86400},
    {" w week weeks ", 604800},
    {NULL, 0},
};

/* Reads one decimal number with its unit, and moves `*text` past them. */
static bool take_term(const char **text, const struct unit *units, double *value)
{
    const char *number = *text + strspn(*text, BLANKS);
    size_t length = strspn(number, DIGITS ".");
    const char *word = number + length + strspn(number + length, BLANKS);
    size_t word_length = strspn(word, LETTERS);
    char spelling[16] = " ";
    if (length == 0 || word_length + 3 > sizeof spelling)
        return false;
    *(char *)mempcpy(spelling + 1, word, word_length) = ' ';

    char *end;
    struct conventions previous = conventions_enter();
    *value = strtod(number, &end);
    while (units->spellings && !strcasestr(units->spellings, spelling))
        units++;
    conventions_leave(&previous);
    *value *= units->factor;
    *text = word + word_length + strspn(word + word_length, BLANKS);
    return units->spellings && end == number + length && *value <= (double)MAX_EXACT;
}

bool quantity_count(const char *text, const char *unit, int64_t *count)
{
    size_t length = strspn(text, DIGITS);
    if (length == 0 || strcasecmp(text + length + strspn(text + length, BLANKS), unit) != 0)
        return false;
    *count = strtoll(text, NULL, 10);
    return *count <= MAX_EXACT;
}

bool quantity_size(const char *text, int64_t *bytes)
{
    double value;
    if (!take_term(&text, size_units, &value) || *text)
        return false;
    *bytes = (int64_t)value;
    return true;
}

kiln_status quantity_duration(const char *text, double *seconds)
{
    double total = 0, term;
    for (const char *rest = strcmp(text, "0") == 0 ? "0s" : text;
         take_term(&rest, time_units, &term);) {
        total += term;
        if (!*rest) {
            *seconds = total;
            return KILN_OK;
        }
    }
    return FAIL(KILN_ERR_INVALID,
                "'%s' is not a duration; expected a number with ms, s, m, h, d or w, as in 10m "
                "or 1h30m",
                text);
}

kiln_status kiln_duration_parse(const char *text, double *seconds)
{
    kiln_status status = CHECK_GIVEN(text);
    THEN(status, CHECK_GIVEN(seconds));
    THEN(status, quantity_duration(text, seconds));
    return error_log(status);
}
