#include "base/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <uuid/uuid.h>

#include "base/error.h"

struct phrase phrase_bytes(int64_t bytes)
{
    struct phrase phrase;
    int power = 0;
    while (power < 5 && bytes >> (10 * (power + 1)) > 0)
        power++;
    int64_t tenths = (int64_t)((double)bytes * 10 / (double)(INT64_C(1) << (10 * power)) + 0.5);
    if (power == 0)
        snprintf(phrase.text, sizeof phrase.text, "%" PRId64 " bytes", bytes);
    else
        snprintf(phrase.text, sizeof phrase.text, "%" PRId64 ".%d %ciB", tenths / 10,
                 (int)(tenths % 10), "KMGTP"[power - 1]);
    return phrase;
}

struct phrase phrase_tuple(int ndim, const int64_t *values)
{
    struct phrase phrase = {"("};
    char *end = phrase.text + 1;
    for (int d = 0; d < ndim; d++)
        end += sprintf(end, "%s%" PRId64, d ? ", " : "", values[d]);
    sprintf(end, ")");
    return phrase;
}

/* Bytes in the well-formed UTF-8 character at `at`, or 0. */
static size_t character_length(const unsigned char *at)
{
    if (at[0] < 0x80)
        return 1;
    if (at[0] < 0xc2 || at[0] > 0xf4)
        return 0;
    size_t length = at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : 4;
    uint32_t point = at[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (at[i] & 0x3fU);
    }
    bool overlong = (length == 3 && point < 0x800) || (length == 4 && point < 0x10000);
    bool surrogate = point >= 0xd800 && point < 0xe000;
    return overlong || surrogate || point > 0x10ffff ? 0 : length;
}

static size_t printable_length(const char *text)
{
    const unsigned char *at = (const unsigned char *)text;
    bool control = at[0] < 0x20 || at[0] == 0x7f || (at[0] == 0xc2 && at[1] < 0xa0);
    return control ? 0 : character_length(at);
}

bool text_is_utf8(const char *text)
{
    for (size_t length; *text; text += length)
        if (!(length = character_length((const unsigned char *)text)))
            return false;
    return true;
}

void text_printable(char *out, size_t size, const char *text)
{
    const size_t widest = 4;
    size_t used = 0;
    while (*text && used + widest < size) {
        size_t length = printable_length(text);
        if (length == 0)
            used += (size_t)sprintf(out + used, "\\x%02x", (unsigned char)*text++);
        for (; length > 0; length--)
            out[used++] = *text++;
    }
    out[used] = '\0';
}

kiln_status text_check_name(const char *name)
{
    if (!name || !*name)
        return FAIL(KILN_ERR_INVALID, "the name is empty");
    if (strlen(name) > KILN_MAX_NAME)
        return FAIL(KILN_ERR_INVALID, "the name is longer than %d bytes", KILN_MAX_NAME);
    if (name[0] == '.' || strchr(name, '/'))
        return FAIL(KILN_ERR_INVALID, "a name cannot start with '.' or hold '/'");
    for (size_t length; *name; name += length)
        if (!(length = printable_length(name)))
            return FAIL(KILN_ERR_INVALID, "a name must be UTF-8 without control characters");
    return KILN_OK;
}

/* Not uuid_generate, which reseeds the program's rand() and random(). */
kiln_status text_new_uuid(char *uuid)
{
    uuid_t bits;
    if (getentropy(bits, sizeof bits) != 0)
        return error_system(errno, "cannot get random bits for a UUID");
    bits[6] = (bits[6] & 0x0f) | 0x40; /* version 4 */
    bits[8] = (bits[8] & 0x3f) | 0x80; /* the variant of RFC 4122 */
    uuid_unparse_lower(bits, uuid);
    return KILN_OK;
}

bool text_is_uuid(const char *text)
{
    uuid_t bits;
    return uuid_parse(text, bits) == 0;
}

struct conventions conventions_enter(void)
{
    /* The C locale is a static object: asking for it allocates nothing and cannot fail. */
    struct conventions previous = {.locale = uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0))};
    fegetenv(&previous.arithmetic);
    fesetenv(FE_DFL_ENV);
    return previous;
}

void conventions_leave(const struct conventions *previous)
{
    fesetenv(&previous->arithmetic);
    freelocale(uselocale(previous->locale));
}

void text_shell_word(char *out, size_t size, const char *text)
{
    static const char harmless[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@%";
    static const char quote_within[] = "'\\''";
    const char *quote = text[strspn(text, harmless)] ? "'" : "";
    char *end = stpcpy(out, quote);
    for (; *text && (size_t)(end - out) + sizeof quote_within + 1 < size; text++)
        end = *text == '\'' ? stpcpy(end, quote_within) : mempcpy(end, text, 1);
    stpcpy(end, quote);
}
