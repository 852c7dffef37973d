/* Numbers and checksums in JSON, with each way in which cJSON alone would get them wrong. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "format/decimal.h"
#include "format/index.h"
#include "format/json.h"
#include "format/json_draft.h"
#include "unit.h"

static cJSON *parsed(const char *text)
{
    cJSON *root;
    REQUIRE(json_parse(&root, text, strlen(text)) == KILN_OK);
    return root;
}

/* An array of the one number that the draft gets. */
static cJSON *printed_and_parsed(double number)
{
    struct draft draft = {0};
    cJSON *array = draft_array(&draft, NULL, NULL);
    draft_real(&draft, array, NULL, number);
    char *text;
    size_t size;
    REQUIRE(draft_print(&draft, array, &text, &size) == KILN_OK && size == strlen(text));
    cJSON *again = parsed(text);
    free(text);
    draft_free(&draft);
    return again;
}

static kiln_status checksum_of(const char *text, uint64_t *checksum)
{
    cJSON *root = parsed(text);
    kiln_status status = json_checksum(root, "checksum", checksum);
    cJSON_Delete(root);
    return status;
}

static bool same_checksum(const char *text, const char *other_text)
{
    uint64_t one, other;
    REQUIRE(checksum_of(text, &one) == KILN_OK && checksum_of(other_text, &other) == KILN_OK);
    return one == other;
}

static void require_survival(double number)
{
    kiln_status status = KILN_OK;
    cJSON *array = printed_and_parsed(number);
    double found = json_get_real(&status, array->child, NULL);
    REQUIRE(isfinite(number) ? found == number && !signbit(found) == !signbit(number)
                             : cJSON_IsNull(array->child) && status == KILN_ERR_DAMAGED);
    cJSON_Delete(array);
}

START_TEST(doubles_survive_printing)
{
    static const double awkward[] = {0.1 + 0.2, -0.0, 1e15, 1e23, 5e-324, 1.7976931348623157e308};
    for (size_t i = 0; i < COUNT_OF(awkward); i++)
        require_survival(awkward[i]);
    for (int power = -30; power <= 60; power++)
        for (int step = -40; step <= 40; step++) {
            require_survival(pow(10, power) * (1 + step * 0x1p-53));
            require_survival(ldexp(1 + step * 0x1p-53, power));
        }
    rng random = {1};
    for (size_t i = 0; i < 20000; i++) {
        double number;
        random_bytes(&random, &number, sizeof number);
        require_survival(number);
        require_survival(ldexp(frexp(number, &(int){0}), (int)random_between(&random, -20, 50)));
    }
}

START_TEST(doubles_print_as_printf_would_round_them)
{
    rng random = {1};
    for (int i = 0; i < 20000; i++) {
        double number = (double)random_between(&random, 1, i % 2 ? 9999 : MAX_EXACT / 100) /
                        pow(10, (double)random_between(&random, 0, 4));
        number = i % 3 ? number : -nextafter(number, INFINITY);
        char found[DECIMAL_SIZE], expected[DECIMAL_SIZE];
        decimal_real(found, number);
        snprintf(expected, sizeof expected, "%.15g", number);
        if (strtod(expected, NULL) != number)
            snprintf(expected, sizeof expected, "%.17g", number);
        REQUIRE(strcmp(found, expected) == 0);
    }
}

START_TEST(integers_print_in_full)
{
    static const int64_t numbers[] = {0, -1, 10, 1000000000000000, MAX_EXACT, INT64_MIN};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        char found[DECIMAL_SIZE], expected[DECIMAL_SIZE];
        int length = snprintf(expected, sizeof expected, "%" PRId64, numbers[i]);
        ck_assert_ptr_eq(decimal_integer(found, numbers[i]), found + length);
        ck_assert_str_eq(found, expected);
    }
}

START_TEST(unfit_members_are_damage)
{
    static const char *const texts[] = {"{\"step\": 1.5}",
                                        "{\"step\": -1}",
                                        "{\"step\": 9007199254740993}",
                                        "{\"step\": 1e999}",
                                        "{\"step\": null}",
                                        "{\"step\": \"1\"}",
                                        "{\"Step\": 1}",
                                        "[1]"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        kiln_status status = KILN_OK;
        cJSON *root = parsed(texts[i]);
        json_get_integer(&status, root, "step", 0, MAX_EXACT);
        ASSERT_FAILS(status, KILN_ERR_DAMAGED, "step");
        cJSON_Delete(root);
    }
}

START_TEST(what_cjson_would_let_pass_is_damage)
{
    cJSON *root;
    uint64_t checksum;
    ASSERT_FAILS(json_parse(&root, "{} x", 4), KILN_ERR_DAMAGED, "JSON");
    ASSERT_FAILS(json_parse(&root, "{}{}", 4), KILN_ERR_DAMAGED, "JSON");
    ASSERT_FAILS(json_parse(&root, "{}\0x", 4), KILN_ERR_DAMAGED, "NUL");
    ASSERT_FAILS(json_parse(&root, "[\"a\\u0000b\"]", 12), KILN_ERR_DAMAGED, "NUL");
    ASSERT_FAILS(json_parse(&root, "{\b}", 3), KILN_ERR_DAMAGED, "control");
    cJSON_Delete(parsed("[\"a\\\\u0000b\"]"));
    ASSERT_FAILS(checksum_of("[{\"a\": 1, \"a\": 1}]", &checksum), KILN_ERR_DAMAGED, "twice");
    ASSERT_FAILS(checksum_of("{\"checksum\": 1, \"checksum\": 2}", &checksum), KILN_ERR_DAMAGED,
                 "twice");
}

START_TEST(the_checksum_ignores_form)
{
    const char *plain = "{\"a\":[1,\"é\"],\"b\":{\"c\":100}}";
    ck_assert(same_checksum(plain, "\xef\xbb\xbf{\r\n\t\"b\" : {\"c\": 1.0e2},\r\n"
                                   "\"checksum\": 5, \"a\": [1.0, \"\\u00e9\"]}\r\n"));
}

START_TEST(the_checksum_tells_any_content_apart)
{
    static const char *const texts[] = {"[]",
                                        "{}",
                                        "[[]]",
                                        "[[],[]]",
                                        "[[[]]]",
                                        "[0]",
                                        "[-0.0]",
                                        "[\"0\"]",
                                        "[false]",
                                        "[true]",
                                        "[null]",
                                        "[1,2]",
                                        "[2,1]",
                                        "[\"ab\",\"c\"]",
                                        "[\"a\",\"bc\"]",
                                        "{\"a\":1}",
                                        "{\"A\":1}",
                                        "[\"a\",1]",
                                        "[0.30000000000000004]",
                                        "[0.3]",
                                        "{\"a\":{}}",
                                        "{\"a\":{\"checksum\":1}}"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        for (size_t j = 0; j < i; j++)
            ck_assert_msg(!same_checksum(texts[i], texts[j]), "%s and %s", texts[i], texts[j]);
}

START_TEST(an_index_entry_is_little_endian)
{
    unsigned char bytes[INDEX_ENTRY_BYTES];
    index_encode(&(struct block_entry){0x0102030405, 0x1112131415161718, 0x2122, 0x31, 3}, bytes);
    ck_assert_mem_eq(bytes,
                     "\5\4\3\2\1\0\0\0\x18\x17\x16\x15\x14\x13\x12\x11"
                     "\x22\x21\0\0\x31\0\0\0\3\0\0\0\0\0\0\0",
                     sizeof bytes);
    struct block_entry entry = index_decode(bytes);
    ck_assert(entry.offset == 0x0102030405 && entry.hash == 0x1112131415161718);
    ck_assert(entry.length == 0x2122 && entry.file == 0x31 && entry.codec == 3);
}

void add_json_tests(TCase *tests)
{
    tcase_add_test(tests, doubles_survive_printing);
    tcase_add_test(tests, doubles_print_as_printf_would_round_them);
    tcase_add_test(tests, integers_print_in_full);
    tcase_add_test(tests, unfit_members_are_damage);
    tcase_add_test(tests, what_cjson_would_let_pass_is_damage);
    tcase_add_test(tests, the_checksum_ignores_form);
    tcase_add_test(tests, the_checksum_tells_any_content_apart);
    tcase_add_test(tests, an_index_entry_is_little_endian);
}
