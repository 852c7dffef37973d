#include "format/json.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/text.h"

__extension__ static const bool needs_a_look[256] = {
    [0 ... '\t' - 1] = true, ['\v' ... '\f'] = true, ['\r' + 1 ... ' ' - 1] = true,
    ['[' ... ']'] = true,    ['{'] = true,           ['}'] = true,
    [0x80 ... 0xff] = true,
};

/* cJSON takes any control character for a blank, and ends a string at an escaped NUL. Either
 * would hide a change from the checksum that other readers trip over. It also finds deep nesting
 * only after it has built all that comes before. */
static kiln_status check_characters(const char *text, size_t size)
{
    bool in_string = false, is_ascii = true;
    ptrdiff_t depth = 0;
    for (size_t i = 0; i < size; i++) {
        unsigned char character = (unsigned char)text[i];
        in_string ^= character == '"';
        if (!needs_a_look[character])
            continue;
        if (!in_string)
            depth +=
                (character == '[' || character == '{') - (character == ']' || character == '}');
        if (depth > CJSON_NESTING_LIMIT)
            return FAIL(KILN_ERR_DAMAGED, "it nests deeper than %d levels", CJSON_NESTING_LIMIT);
        if (character < ' ')
            return FAIL(KILN_ERR_DAMAGED, "it holds a control character at byte %zu", i);
        if (character == '\\' && strncmp(text + ++i, "u0000", 5) == 0)
            return FAIL(KILN_ERR_DAMAGED, "a string holds an escaped NUL at byte %zu", i);
        is_ascii &= character < 0x80;
    }
    if (!is_ascii && !text_is_utf8(text))
        return FAIL(KILN_ERR_DAMAGED, "it is altered, or saved in another encoding than UTF-8");
    return KILN_OK;
}

kiln_status json_parse(cJSON **root, const char *text, size_t size)
{
    *root = NULL;
    if (size == 0)
        return FAIL(KILN_ERR_DAMAGED, "it is empty");
    if (memchr(text, '\0', size))
        return FAIL(KILN_ERR_DAMAGED, "it holds NUL bytes: it is overwritten, or saved as UTF-16 "
                                      "in place of UTF-8");
    TRY(check_characters(text, size));
    const char *end = text;
    errno = 0;
    *root = cJSON_ParseWithLengthOpts(text, size + 1, &end, true);
    if (*root)
        return KILN_OK;
    if (errno == ENOMEM) /* cJSON fails alike for both, and only damage may lead to a fallback */
        return FAIL_NO_MEMORY();
    return FAIL(KILN_ERR_DAMAGED, "it is not JSON from byte %td of %zu", end - text, size);
}

static void refuse(kiln_status *status, const char *key, const char *expected)
{
    THEN(*status, FAIL(KILN_ERR_DAMAGED, "%s%s%s must be %s", key ? "\"" : "an element",
                       key ? key : "", key ? "\"" : "", expected));
}

const cJSON *json_member(const cJSON *parent, const char *key)
{
    const cJSON *member = parent && parent->type & cJSON_Object ? parent->child : NULL;
    while (member && json_key_order(member->string, key) != 0)
        member = member->next;
    return member;
}

const cJSON *json_get(kiln_status *status, const cJSON *parent, const char *key, int type)
{
    const cJSON *item = key ? json_member(parent, key) : parent;
    if (item && (item->type & type))
        return item;
    refuse(status, key,
           type == cJSON_Number   ? "a number"
           : type == cJSON_String ? "a string"
           : type == cJSON_Array  ? "an array"
                                  : "an object");
    return NULL;
}

bool json_has(const cJSON *parent, const char *key)
{
    const cJSON *item = json_member(parent, key);
    return item && !cJSON_IsNull(item);
}

double json_get_real(kiln_status *status, const cJSON *parent, const char *key)
{
    const cJSON *item = json_get(status, parent, key, cJSON_Number);
    if (item && isfinite(item->valuedouble))
        return item->valuedouble;
    refuse(status, key, "finite");
    return 0;
}

int64_t json_get_integer(kiln_status *status, const cJSON *parent, const char *key, int64_t least,
                         int64_t most)
{
    double value = json_get_real(status, parent, key);
    if (value >= (double)least && value <= (double)most && value == (double)(int64_t)value)
        return (int64_t)value;
    char expected[80];
    snprintf(expected, sizeof expected, "an integer from %" PRId64 " to %" PRId64, least, most);
    refuse(status, key, expected);
    return least;
}

const char *json_get_text(kiln_status *status, const cJSON *parent, const char *key)
{
    const cJSON *item = json_get(status, parent, key, cJSON_String);
    return item ? item->valuestring : "";
}

uint64_t json_get_hex(kiln_status *status, const cJSON *parent, const char *key)
{
    const char *digits = json_get_text(status, parent, key);
    if (strlen(digits) != 16 || strspn(digits, "0123456789abcdefABCDEF") != 16)
        refuse(status, key, "16 hexadecimal digits");
    return strtoull(digits, NULL, 16);
}

int json_get_word(kiln_status *status, const cJSON *parent, const char *key,
                  const char *const *words)
{
    const char *text = json_get_text(status, parent, key);
    for (int i = 0; words[i]; i++)
        if (strcmp(text, words[i]) == 0)
            return i;
    THEN(*status, FAIL(KILN_ERR_DAMAGED, "\"%s\" cannot be \"%.200s\"", key, text));
    return 0;
}
