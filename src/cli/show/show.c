#include "cli/show/show.h"

#include "cli/commands.h"
#include "cli/common/checkpoint.h"

#include <stdlib.h>
#include <string.h>

static int by_map_and_name(const void *a, const void *b)
{
    const kiln_field_info *left = *(const kiln_field_info *const *)a;
    const kiln_field_info *right = *(const kiln_field_info *const *)b;
    if (left->rank_map != right->rank_map)
        return left->rank_map < right->rank_map ? -1 : 1;
    return strcmp(left->name, right->name);
}

void show_each_map(const show_subject *subject, show_map_fn *visit)
{
    size_t count = subject->field_count;
    const kiln_field_info **sorted = cli_allocate(count, sizeof *sorted);
    memcpy(sorted, subject->fields, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, by_map_and_name);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && sorted[end]->rank_map == sorted[first]->rank_map)
            end++;
        visit(subject, sorted + first, end - first);
    }
    free(sorted);
}

static bool choose_fields(show_subject *subject, cli_words names)
{
    const kiln_info *info = kiln_checkpoint_info(subject->checkpoint);
    subject->field_count = names.count ? (size_t)names.count : info->field_count;
    subject->value_count = names.count ? 0 : info->value_count;
    subject->fields = cli_allocate(subject->field_count, sizeof *subject->fields);
    for (size_t i = 0; i < subject->field_count; i++) {
        subject->fields[i] = names.count ? cli_find_field(subject->checkpoint, names.items[i])
                                         : kiln_checkpoint_field(subject->checkpoint, i);
        if (!subject->fields[i])
            return false;
    }
    return true;
}

static int show(int argc, char **argv)
{
    show_subject subject = {0};
    int64_t step = KILN_LATEST;
    cli_words names = {0};
    const char *box = NULL;
    bool files = false;
    bool json = false;
    const cli_option options[] = {
        CLI_STEP_OPTION(&step),
        {"field", "NAME", "only this field; may be repeated", 'f', .texts = &names},
        {"box", "BOX", "say which files hold a box such as 0:64,:,10", .text = &box},
        {"files", NULL, "print only the paths of the files needed", .flag = &files},
        {"full", NULL, "do not cut long values and rank maps short", .flag = &subject.in_full},
        CLI_JSON_OPTION(&json),
        {0},
    };
    const char *path = cli_parse(options, argc, argv).items[0];

    int status = CLI_CLEAN;
    subject.checkpoint = cli_open(path, step);
    if (!subject.checkpoint || !choose_fields(&subject, names))
        status = CLI_ERROR;
    else if (box || files)
        status = show_files(&subject, box, json ? FILES_JSON : files ? FILES_PATHS : FILES_TABLE);
    else if (json)
        show_json(&subject);
    else
        show_text(&subject);
    kiln_checkpoint_close(subject.checkpoint);
    free(subject.fields);
    return status;
}

const cli_command show_command = {
    .name = "show",
    .summary = "describe a checkpoint: fields, statistics, values and rank map",
    .operands = "CHECKPOINT",
    .description = "Describes a checkpoint from its metadata alone. A store stands for the\n"
                   "checkpoint that a restore would try first.\n",
    .examples = "  kiln show run.ckpt\n"
                "  kiln show run.ckpt --step 1200 --field u --box 0:64,:,10\n",
    .min_operands = 1,
    .max_operands = 1,
    .run = show,
};
