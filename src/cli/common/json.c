#include "cli/common/json.h"

#include "cli/common/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MAX_DEPTH = 16 };

static struct level {
    char closer;
    bool one_line;
    bool has_members;
} levels[MAX_DEPTH];
static int depth;

static void put_string(const char *text)
{
    putchar_unlocked('"');
    while (*text) {
        uint32_t character = 0;
        size_t length = cli_decode(text, &character);
        if (length == 0)
            fputs("\\ufffd", stdout);
        else if (cli_is_control(character))
            printf("\\u%04" PRIx32, character);
        else if (character == '"' || character == '\\')
            printf("\\%c", *text);
        else
            for (size_t i = 0; i < length; i++)
                putchar_unlocked(text[i]);
        text += length ? length : 1;
    }
    putchar_unlocked('"');
}

static void break_line(void)
{
    putchar_unlocked('\n');
    for (int i = 0; i < 2 * depth; i++)
        putchar_unlocked(' ');
}

static void begin_member(const char *key)
{
    struct level *level = &levels[depth];
    if (level->has_members)
        fputs(level->one_line ? ", " : ",", stdout);
    if (depth > 0 && !level->one_line)
        break_line();
    level->has_members = true;
    if (key) {
        put_string(key);
        fputs(": ", stdout);
    }
}

static void begin_level(const char *key, const char *brackets, bool one_line)
{
    begin_member(key);
    putchar_unlocked(brackets[0]);
    one_line |= levels[depth].one_line;
    levels[++depth] = (struct level){.closer = brackets[1], .one_line = one_line};
}

void cli_json_object(const char *key)
{
    begin_level(key, "{}", false);
}

void cli_json_array(const char *key)
{
    begin_level(key, "[]", false);
}

void cli_json_row(const char *key)
{
    begin_level(key, "[]", true);
}

void cli_json_end(void)
{
    const struct level *level = &levels[depth--];
    if (level->has_members && !level->one_line)
        break_line();
    putchar_unlocked(level->closer);
    if (depth == 0)
        putchar_unlocked('\n');
}

void cli_json_text(const char *key, const char *text)
{
    begin_member(key);
    if (text)
        put_string(text);
    else
        fputs("null", stdout);
}

void cli_json_bool(const char *key, bool truth)
{
    begin_member(key);
    fputs(truth ? "true" : "false", stdout);
}

void cli_json_integer(const char *key, int64_t number)
{
    begin_member(key);
    printf("%" PRId64, number);
}

void cli_json_unsigned(const char *key, uint64_t number)
{
    begin_member(key);
    printf("%" PRIu64, number);
}

void cli_json_real(const char *key, double number)
{
    if (isnan(number)) {
        cli_json_text(key, "NaN");
    } else if (isinf(number)) {
        cli_json_text(key, number > 0 ? "Infinity" : "-Infinity");
    } else {
        begin_member(key);
        cli_phrase digits = cli_exact(number);
        /* Parsers read "-0" as the integer zero, which has no sign. */
        printf("%s%s", digits.text, strpbrk(digits.text, ".e") ? "" : ".0");
    }
}

void cli_json_known(const char *key, double number)
{
    if (isnan(number))
        cli_json_text(key, NULL);
    else
        cli_json_real(key, number);
}

void cli_json_integers(const char *key, int count, const int64_t *numbers)
{
    cli_json_row(key);
    for (int i = 0; i < count; i++)
        cli_json_integer(NULL, numbers[i]);
    cli_json_end();
}

void cli_json_reals(const char *key, int count, const double *numbers)
{
    cli_json_row(key);
    for (int i = 0; i < count; i++)
        cli_json_real(NULL, numbers[i]);
    cli_json_end();
}
