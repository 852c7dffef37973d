/* Options, durations and sizes as people type them. */
#include "base/options.h"
#include "base/quantity.h"
#include "unit.h"

static struct options options;

static kiln_status parse(const char *text, const char *overrides)
{
    options_free(&options);
    return options_parse(&options, text, overrides);
}

START_TEST(the_defaults_are_the_documented_ones)
{
    ck_assert_int_eq(parse(NULL, NULL), KILN_OK);
    ck_assert(!options.start_fresh && !options.from && !options.read_only && !options.async);
    ck_assert(!options.keep && !options.keep_every && !options.max_restarts && !options.compress);
    ck_assert(options.lock_wait == 30 && options.margin == 30 && options.name_wait == 35);
    ck_assert(options.every.seconds == 0 && options.every.steps == 0 && options.mtbf == 0);
    ck_assert(options.deadline.kind == DEADLINE_FROM_SCHEDULER && options.files_per_node == 1);
    ck_assert(options.driver == DRIVER_POSIX && options.direct && !options.aggregators);
    ck_assert(options.buffer == 16 * MIB && options.stripe == MIB);
}

START_TEST(each_key_sets_its_own_member)
{
    ck_assert_int_eq(parse("start=fresh,mode=read,lock_wait=1s,max_restarts=2,every=3steps,mtbf=4s,"
                           "deadline=@5,margin=6s,async=on,keep=7,keep_every=8,files_per_node=9,"
                           "compress=zstd,driver=mpiio,direct=off,buffer=10M,async_buffer=11G,"
                           "aggregators=12,stripe=16K,name_wait=13s,layout=sharded",
                           NULL),
                     KILN_OK);
    ck_assert(options.start_fresh && options.read_only && options.async && options.compress);
    ck_assert(options.lock_wait == 1 && options.max_restarts == 2 && options.every.steps == 3);
    ck_assert(options.mtbf == 4 && options.margin == 6 && options.name_wait == 13);
    ck_assert(options.deadline.kind == DEADLINE_AT && options.deadline.seconds == 5);
    ck_assert(options.keep == 7 && options.keep_every == 8 && options.files_per_node == 9);
    ck_assert(options.driver == DRIVER_MPIIO && !options.direct && options.aggregators == 12);
    ck_assert(options.buffer == 10 * MIB && options.async_buffer == 11 * GIB);
    ck_assert(options.stripe == 16 * KIB && options.layout == KILN_LAYOUT_SHARDED);
}

START_TEST(paths_and_hints_keep_their_case_and_commas)
{
    ck_assert_int_eq(
        parse("\xef\xbb\xbf FROM = \" A,b=C\" , Hint.Cb_Nodes = X y\r\n", "driver=mpiio"), KILN_OK);
    ck_assert_str_eq(options.from, " A,b=C");
    ck_assert_str_eq(options.hints.items[0].key, "Cb_Nodes");
    ck_assert_str_eq(options.hints.items[0].value, "X y");
}

START_TEST(an_override_replaces_a_whole_value)
{
    ck_assert_int_eq(parse("every=5steps,keep=2,from=a", "every=1m,from="), KILN_OK);
    ck_assert(options.every.steps == 0 && options.every.seconds == 60);
    ck_assert(options.keep == 2 && !options.from);
    ASSERT_FAILS(parse("keep=x", "keep=1"), KILN_ERR_INVALID, "keep");
}

START_TEST(likely_slips_are_named)
{
    ASSERT_FAILS(parse("keep=3 every=10m", NULL), KILN_ERR_INVALID, "commas");
    ASSERT_FAILS(parse("hint.striping_factor=8", NULL), KILN_ERR_INVALID, "driver=mpiio");
    ck_assert_int_eq(parse("driver=mpiio,hint.a=1,compress=zstd", "driver=posix,compress=off"),
                     KILN_OK);
    ck_assert(options.driver == DRIVER_POSIX && !options.compress);
}

START_TEST(options_past_a_limit_are_refused)
{
    char *text = zeroed(OPTIONS_LIMIT + 2);
    memset(text, ' ', OPTIONS_LIMIT);
    ck_assert_int_eq(parse(text, NULL), KILN_OK);
    text[OPTIONS_LIMIT] = ' ';
    ASSERT_FAILS(parse(text, NULL), KILN_ERR_INVALID, "65536");
    memset(stpcpy(text, "hint.a="), 'x', MPI_MAX_INFO_VAL);
    text[strlen("hint.a=") + MPI_MAX_INFO_VAL] = '\0';
    ASSERT_FAILS(parse(text, NULL), KILN_ERR_INVALID, "MPI takes");
    free(text);
}

START_TEST(any_jumble_is_accepted_or_explained)
{
    static const char *const parts[] = {"keep", "every", "from", "hint.", "deadline",
                                        "=",    "=",     ",",    "\"",    " ",
                                        "1",    ".",     "m",    "@",     "\xff"};
    rng random = {1};
    for (int round = 0; round < 20000; round++) {
        char text[100], *end = text;
        for (int64_t left = random_between(&random, 1, 8); left > 0; left--)
            end = stpcpy(end, RANDOM_ITEM(&random, parts));
        kiln_status status = parse(text, NULL);
        REQUIRE(status == KILN_OK ||
                (status == KILN_ERR_INVALID && strstr(kiln_last_error(), "option")));
    }
}

START_TEST(durations)
{
    static const struct {
        const char *text;
        double seconds;
    } good[] = {{"500ms", 0.5},         {"90s", 90},    {"10M", 600},
                {"1.5h", 5400},         {"2d", 172800}, {"1h30m", 5400},
                {" 1 h 30 min ", 5400}, {".5s", 0.5},   {"0", 0}};
    static const char *const bad[] = {
        "",     "10",   "h",      "-1s",     "1e3s",  "0x10s", "infs",
        "1,5h", "1h30", "1.2.3s", "1:00:00", "1 s s", ".s",    "99999999999999999999d"};
    double seconds;
    for (size_t i = 0; i < COUNT_OF(good); i++)
        ck_assert_msg(quantity_duration(good[i].text, &seconds) == KILN_OK &&
                          seconds == good[i].seconds,
                      "%s", good[i].text);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        ASSERT_FAILS(quantity_duration(bad[i], &seconds), KILN_ERR_INVALID, bad[i]);
}

START_TEST(sizes)
{
    static const char *const bad[] = {"", "M", "-1M", "1X", "1M1K", "1e6", "99999999999T"};
    int64_t bytes;
    ck_assert(quantity_size("4096", &bytes) && bytes == 4096);
    ck_assert(quantity_size("1.5 kiB", &bytes) && bytes == 1536);
    ck_assert(quantity_size("2T", &bytes) && bytes == INT64_C(2) << 40);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        ck_assert_msg(!quantity_size(bad[i], &bytes), "%s", bad[i]);
}

void add_option_tests(TCase *tests)
{
    tcase_add_test(tests, the_defaults_are_the_documented_ones);
    tcase_add_test(tests, each_key_sets_its_own_member);
    tcase_add_test(tests, paths_and_hints_keep_their_case_and_commas);
    tcase_add_test(tests, an_override_replaces_a_whole_value);
    tcase_add_test(tests, likely_slips_are_named);
    tcase_add_test(tests, options_past_a_limit_are_refused);
    tcase_add_test(tests, any_jumble_is_accepted_or_explained);
    tcase_add_test(tests, durations);
    tcase_add_test(tests, sizes);
}
