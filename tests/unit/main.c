#include "unit.h"

/* CK_RUN_CASE=plan runs one file's tests. */
int main(void)
{
    static const struct {
        const char *name;
        void (*add)(TCase *tests);
    } files[] = {
        {"boxes", add_box_tests}, {"codecs", add_codec_tests},      {"copy", add_copy_tests},
        {"io", add_io_tests},     {"json", add_json_tests},         {"options", add_option_tests},
        {"plan", add_plan_tests}, {"schedule", add_schedule_tests}, {"survey", add_survey_tests},
        {"text", add_text_tests},
    };
    Suite *suite = suite_create("kiln");
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        TCase *tests = tcase_create(files[i].name);
        tcase_set_timeout(tests, 120);
        files[i].add(tests);
        suite_add_tcase(suite, tests);
    }
    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, CK_FORK); /* tests change their directory and limits */
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
