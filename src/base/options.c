#include "base/options.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "base/number.h"
#include "base/quantity.h"
#include "base/text.h"

#define SPACES " \t\r\n"
#define HINT_PREFIX "hint."

struct key {
    const char *name;
    kiln_status (*parse)(const struct key *key, const char *text, void *member);
    size_t offset;
    const char *words[2];
    int64_t least, most;
};

static bool is_off(const char *text)
{
    return strcasecmp(text, "off") == 0;
}

static kiln_status parse_choice(const struct key *key, const char *text, void *member)
{
    for (int i = 0; i < 2; i++)
        if (strcasecmp(text, key->words[i]) == 0) {
            *(int *)member = i;
            return KILN_OK;
        }
    return FAIL(KILN_ERR_INVALID, "'%s' is not a choice; the choices are %s and %s", text,
                key->words[0], key->words[1]);
}

static kiln_status parse_count(const struct key *key, const char *text, void *member)
{
    int64_t *count = member;
    if (quantity_count(is_off(text) ? "0" : text, "", count) && *count >= key->least)
        return KILN_OK;
    return FAIL(KILN_ERR_INVALID, "'%s' is not a whole number of %" PRId64 " or more", text,
                key->least);
}

static kiln_status parse_size(const struct key *key, const char *text, void *member)
{
    int64_t *bytes = member;
    if (quantity_size(text, bytes) && *bytes >= key->least && *bytes <= key->most)
        return KILN_OK;
    return FAIL(KILN_ERR_INVALID, "'%s' is not a size from %s to %s, written as in 16M", text,
                phrase_bytes(key->least).text, phrase_bytes(key->most).text);
}

static kiln_status parse_stripe(const struct key *key, const char *text, void *member)
{
    TRY(parse_size(key, text, member));
    if (!is_power_of_two(*(int64_t *)member))
        return FAIL(KILN_ERR_INVALID, "'%s' is not a power of two", text);
    return KILN_OK;
}

static kiln_status parse_duration(const struct key *key, const char *text, void *member)
{
    (void)key;
    return quantity_duration(is_off(text) ? "0" : text, member);
}

static kiln_status parse_interval(const struct key *key, const char *text, void *member)
{
    struct interval *interval = member;
    *interval = (struct interval){0};
    if (quantity_count(text, "steps", &interval->steps) ||
        quantity_count(text, "step", &interval->steps) ||
        parse_duration(key, text, &interval->seconds) == KILN_OK)
        return KILN_OK;
    return FAIL(KILN_ERR_INVALID,
                "'%s' is not an interval; the choices are a duration as in 10m, a step count as "
                "in 100steps, and off",
                text);
}

static kiln_status parse_deadline(const struct key *key, const char *text, void *member)
{
    (void)key;
    int64_t moment;
    double seconds;
    if (is_off(text))
        *(struct deadline *)member = (struct deadline){DEADLINE_OFF, 0};
    else if (text[0] == '@' && quantity_count(text + 1, "", &moment))
        *(struct deadline *)member = (struct deadline){DEADLINE_AT, (double)moment};
    else if (quantity_duration(text, &seconds) == KILN_OK)
        *(struct deadline *)member = (struct deadline){DEADLINE_AFTER, seconds};
    else
        return FAIL(KILN_ERR_INVALID,
                    "'%s' is not a deadline; the choices are a duration as in 11h30m, @ and "
                    "seconds since 1970, and off",
                    text);
    return KILN_OK;
}

static kiln_status parse_path(const struct key *key, const char *text, void *member)
{
    (void)key;
    char **path = member;
    free(*path);
    *path = NULL;
    return *text ? DUPLICATE(*path, text) : KILN_OK;
}

#define AT(member) .offset = offsetof(struct options, member)

static const struct key keys[] = {
    {"start", parse_choice, AT(start_fresh), .words = {"resume", "fresh"}},
    {"from", parse_path, AT(from)},
    {"mode", parse_choice, AT(read_only), .words = {"write", "read"}},
    {"lock_wait", parse_duration, AT(lock_wait)},
    {"max_restarts", parse_count, AT(max_restarts)},
    {"every", parse_interval, AT(every)},
    {"mtbf", parse_duration, AT(mtbf)},
    {"deadline", parse_deadline, AT(deadline)},
    {"margin", parse_duration, AT(margin)},
    {"async", parse_choice, AT(async), .words = {"off", "on"}},
    {"keep", parse_count, AT(keep)},
    {"keep_every", parse_count, AT(keep_every)},
    {"layout", parse_choice, AT(layout), .words = {"global", "sharded"}},
    {"files_per_node", parse_count, AT(files_per_node), .least = 1},
    {"compress", parse_choice, AT(compress), .words = {"off", "zstd"}},
    {"driver", parse_choice, AT(driver), .words = {"posix", "mpiio"}},
    {"direct", parse_choice, AT(direct), .words = {"off", "on"}},
    {"buffer", parse_size, AT(buffer), .least = MIB, .most = GIB},
    {"async_buffer", parse_size, AT(async_buffer), .least = MIB, .most = 65536 * GIB},
    {"aggregators", parse_count, AT(aggregators)},
    {"stripe", parse_stripe, AT(stripe), .least = 4 * KIB, .most = GIB},
    {"name_wait", parse_duration, AT(name_wait)},
};

static kiln_status add_hint(struct options *options, const char *key, const char *value)
{
    if (!*key || !*value || strlen(key) >= MPI_MAX_INFO_KEY || strlen(value) >= MPI_MAX_INFO_VAL)
        return FAIL(KILN_ERR_INVALID,
                    "MPI takes a hint's name in 1 to %d bytes, its value in 1 to %d",
                    MPI_MAX_INFO_KEY - 1, MPI_MAX_INFO_VAL - 1);
    TRY(PUSH(options->hints, (struct hint){0}));
    struct hint *hint = &options->hints.items[options->hints.count - 1];
    TRY(DUPLICATE(hint->key, key));
    return DUPLICATE(hint->value, value);
}

static kiln_status apply(struct options *options, const char *name, const char *value)
{
    if (strncasecmp(name, HINT_PREFIX, strlen(HINT_PREFIX)) == 0)
        return ERROR_IN(add_hint(options, name + strlen(HINT_PREFIX), value), "option %s", name);
    for (const struct key *key = keys; key < keys + COUNT_OF(keys); key++)
        if (strcasecmp(name, key->name) == 0)
            return ERROR_IN(key->parse(key, value, (char *)options + key->offset), "option %s",
                            key->name);

    char choices[512], *end = choices;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        end += sprintf(end, "%s, ", keys[i].name);
    return FAIL(KILN_ERR_INVALID, "unknown option '%s'; the choices are %s" HINT_PREFIX "NAME",
                name, choices);
}

static char *trim(char *text)
{
    text += strspn(text, SPACES);
    for (size_t length = strlen(text); length > 0 && strchr(SPACES, text[length - 1]);)
        text[--length] = '\0';
    return text;
}

/* Cuts the next value out of `*rest`, which becomes NULL at the end of the text. */
static kiln_status take_value(char **rest, const char *name, char **value)
{
    *rest += strspn(*rest, SPACES);
    if (**rest != '"') {
        *value = trim(strsep(rest, ","));
        return KILN_OK;
    }
    ++*rest;
    *value = strsep(rest, "\"");
    if (!*rest || *trim(strsep(rest, ",")))
        return FAIL(KILN_ERR_INVALID, "option %s: expected a closing quote, then a comma", name);
    return KILN_OK;
}

static kiln_status apply_pairs(struct options *options, char *rest)
{
    while (rest) {
        bool has_value = rest[strcspn(rest, "=,")] == '=';
        char *name = trim(strsep(&rest, "=,")), *value;
        if (!has_value && !*name)
            continue;
        if (!has_value || !rest)
            return FAIL(KILN_ERR_INVALID, "option '%s' has no value; expected key=value", name);
        TRY(take_value(&rest, name, &value));
        kiln_status status = apply(options, name, value);
        if (status == KILN_ERR_INVALID && strchr(value, '='))
            error_format("%s; put commas between options", kiln_last_error());
        TRY(status);
        options->needs_no_restore |= options->start_fresh;
    }
    return KILN_OK;
}

static kiln_status apply_text(struct options *options, const char *text)
{
    if (!text)
        return KILN_OK;
    if (strnlen(text, OPTIONS_LIMIT + 1) > OPTIONS_LIMIT)
        return FAIL(KILN_ERR_INVALID, "the options are longer than %d bytes", OPTIONS_LIMIT);
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
        text += strlen(byte_order_mark);
    char *copy;
    TRY(DUPLICATE(copy, text));
    struct conventions previous = conventions_enter();
    kiln_status status = apply_pairs(options, copy);
    conventions_leave(&previous);
    free(copy);
    return status;
}

kiln_status options_parse(struct options *options, const char *text, const char *overrides)
{
    *options = (struct options){
        .lock_wait = 30,
        .margin = 30,
        .layout = UNCHOSEN,
        .files_per_node = 1,
        .driver = UNCHOSEN,
        .direct = true,
        .buffer = 16 * MIB,
        .stripe = MIB,
        .name_wait = 35,
    };
    TRY(apply_text(options, text));
    TRY(ERROR_IN(apply_text(options, overrides), "KILN_OPTIONS"));
    if (options->compress && options->layout == KILN_LAYOUT_GLOBAL)
        return FAIL(KILN_ERR_INVALID, "compress=zstd needs layout=sharded, not layout=global");
    /* Only a driver that was asked for may ignore hints, so that an override can try the other. */
    if (options->driver == UNCHOSEN && options->hints.count > 0)
        return FAIL(KILN_ERR_INVALID, "option " HINT_PREFIX "%s needs driver=mpiio",
                    options->hints.items[0].key);
    if (options->driver == UNCHOSEN)
        options->driver = DRIVER_POSIX;
    return KILN_OK;
}

void options_free(struct options *options)
{
    for (size_t i = 0; i < options->hints.count; i++) {
        free(options->hints.items[i].key);
        free(options->hints.items[i].value);
    }
    free(options->hints.items);
    free(options->from);
    *options = (struct options){0};
}
