#include "cli/common/command.h"
#include "cli/common/text.h"

#include <getopt.h>
#include <inttypes.h>
#include <kiln.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OPTIONS = 32, FIRST_LONG_CODE = 256, HELP_COLUMN = 28 };

static void print_option(const cli_option *option)
{
    int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    width += printf("--%s", option->name);
    if (option->argument)
        width += printf(" %s", option->argument);
    printf("%*s  %s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 0, "", option->help);
}

static void print_help(const cli_command *command, const cli_option *options)
{
    printf("Usage: kiln %s [OPTION]... %s\n\n%s\nOptions:\n", command->name, command->operands,
           command->description);
    for (; options->name; options++)
        print_option(options);
    print_option(&(cli_option){.name = "help", .letter = 'h', .help = "print this help"});
    printf("\nExamples:\n%s", command->examples);
}

static _Noreturn void refuse(const cli_option *option, const char *wanted, const char *text)
{
    exit(cli_usage_error("--%s needs %s, not '%s'", option->name, wanted, text));
}

/* Room for every argument, until the program ends: a leak checker finds it in `lists`. */
static char **allocate_list(int argc)
{
    static char **volatile lists[MAX_OPTIONS];
    static int used;
    return lists[used++] = cli_allocate((size_t)argc, sizeof(char *));
}

static void store(const cli_option *option, char *text, int argc)
{
    if (option->flag) {
        *option->flag = true;
    } else if (option->text) {
        *option->text = text;
    } else if (option->texts) {
        cli_words *words = option->texts;
        if (!words->items)
            words->items = allocate_list(argc);
        words->items[words->count++] = text;
    } else if (option->whole) {
        if (!cli_parse_integer(text, option->whole) || *option->whole < option->least) {
            char wanted[64];
            snprintf(wanted, sizeof wanted, "a whole number from %" PRId64 " up", option->least);
            refuse(option, wanted, text);
        }
    } else if (option->real) {
        if (!cli_parse_real(text, option->real))
            refuse(option, "a finite number such as 0.5 or 1e-9", text);
    } else if (kiln_duration_parse(text, option->seconds) != KILN_OK || *option->seconds <= 0) {
        refuse(option, "a duration above zero, such as 90s, 10m, 1h30m or 2d", text);
    }
}

static const cli_option *find_option(const cli_option *options, int code)
{
    for (int i = 0; options[i].name; i++)
        if (code == FIRST_LONG_CODE + i || (code && code == options[i].letter))
            return &options[i];
    return NULL;
}

static int explain_refusal(const cli_option *options, const char *word)
{
    const cli_option *option = find_option(options, optopt);
    if (option && option->argument)
        return cli_usage_error("--%s needs %s", option->name, option->argument);
    if (option || optopt == 'h')
        return cli_usage_error("--%s takes no value", option ? option->name : "help");
    if (optopt)
        return cli_usage_error("unknown option '-%c'", optopt);
    return cli_usage_error("unknown or ambiguous option '%s'", word);
}

cli_words cli_parse(const cli_option *options, int argc, char **argv)
{
    const cli_command *command = cli_running();
    struct option longs[MAX_OPTIONS + 2] = {{"help", no_argument, NULL, 'h'}};
    char letters[2 * MAX_OPTIONS + 2] = "h";
    char *letter = letters + 1;
    for (int i = 0; i < MAX_OPTIONS && options[i].name; i++) {
        int takes = options[i].argument ? required_argument : no_argument;
        longs[i + 1] = (struct option){options[i].name, takes, NULL, FIRST_LONG_CODE + i};
        if (options[i].letter)
            *letter++ = options[i].letter;
        if (options[i].letter && options[i].argument)
            *letter++ = ':';
    }

    opterr = 0; /* getopt's own messages would print the user's bytes as they are */
    for (int code; (code = getopt_long(argc, argv, letters, longs, NULL)) != -1;) {
        if (code == 'h') {
            print_help(command, options);
            exit(CLI_CLEAN);
        }
        const cli_option *option = find_option(options, code);
        if (!option)
            exit(explain_refusal(options, argv[optind - 1]));
        store(option, optarg, argc);
    }

    cli_words operands = {argv + optind, argc - optind};
    if (operands.count < command->min_operands)
        exit(cli_usage_error("needs %s", command->operands));
    if (operands.count > command->max_operands)
        exit(cli_usage_error("takes %s, so '%s' is one too many", command->operands,
                             operands.items[command->max_operands]));
    return operands;
}
