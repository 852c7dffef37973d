#include "cli/common/command.h"

#include "cli/common/progress.h"
#include "cli/common/text.h"

#include <errno.h>
#include <kiln.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20 };

static const cli_command *running;
static char **command_line;

const cli_command *cli_running(void)
{
    return running;
}

char **cli_command_line(void)
{
    return command_line;
}

void cli_out_of_memory(void)
{
    fputs("kiln: out of memory\n", stderr);
    exit(CLI_ERROR);
}

void *cli_allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size ? size : 1);
    if (!memory)
        cli_out_of_memory();
    return memory;
}

void *cli_resize(void *memory, size_t count, size_t size)
{
    memory = reallocarray(memory, count ? count : 1, size);
    if (!memory)
        cli_out_of_memory();
    return memory;
}

void *cli_allocate_cells(size_t bytes)
{
    void *memory = NULL;
    if (posix_memalign(&memory, HUGE_PAGE, bytes) == 0)
        madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

char *cli_format_list(const char *format, va_list list)
{
    char *text = NULL;
    if (vasprintf(&text, format, list) < 0)
        cli_out_of_memory();
    return text;
}

char *cli_format(const char *format, ...)
{
    va_list list;
    va_start(list, format);
    char *text = cli_format_list(format, list);
    va_end(list);
    return text;
}

__attribute__((format(printf, 1, 0))) static void say(const char *format, va_list list)
{
    char *message = cli_format_safe(format, list);
    cli_progress_clear();
    fflush(stdout); /* keeps results and messages in order when both go to one file */
    fprintf(stderr, "kiln%s%s: %s\n", running ? " " : "", running ? running->name : "", message);
    free(message);
}

void cli_note(const char *format, ...)
{
    va_list list;
    va_start(list, format);
    say(format, list);
    va_end(list);
}

int cli_error(const char *format, ...)
{
    va_list list;
    va_start(list, format);
    say(format, list);
    va_end(list);
    return CLI_ERROR;
}

int cli_usage_error(const char *format, ...)
{
    va_list list;
    va_start(list, format);
    say(format, list);
    va_end(list);
    fprintf(stderr, "Try 'kiln%s%s --help'.\n", running ? " " : "", running ? running->name : "");
    return CLI_ERROR;
}

int cli_library_error(void)
{
    return cli_error("%s", kiln_last_error());
}

static void log_warnings(void *context, kiln_severity severity, const char *message)
{
    (void)context;
    if (severity == KILN_WARNING)
        cli_note("warning: %s", message);
}

static void print_overview(FILE *out, const cli_command *const *commands)
{
    fputs("Usage: kiln COMMAND [OPTION]... [OPERAND]...\n\n"
          "Inspects and manages the checkpoints of MPI simulations.\n\nCommands:\n",
          out);
    for (; *commands; commands++)
        fprintf(out, "  %-8s %s\n", (*commands)->name, (*commands)->summary);
    fputs("\nOptions:\n"
          "  -h, --help     print this help; after a command, that command's\n"
          "      --version  print the release\n\n"
          "The exit status is 0 when all is well, 1 for a finding and 2 for an error.\n\n"
          "Example:\n  kiln list run.ckpt\n",
          out);
}

static int run_named(const cli_command *const *commands, int argc, char **argv)
{
    for (; *commands; commands++) {
        if (strcmp((*commands)->name, argv[0]) == 0) {
            running = *commands;
            return running->run(argc, argv);
        }
    }
    return cli_usage_error("unknown %s '%s'", argv[0][0] == '-' ? "option" : "command", argv[0]);
}

static int dispatch(const cli_command *const *commands, int argc, char **argv)
{
    if (argc < 2) {
        print_overview(stderr, commands);
        return CLI_ERROR;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("kiln %s\n", kiln_version());
        return CLI_CLEAN;
    }
    if (strcmp(argv[1], "help") != 0 && strcmp(argv[1], "--help") != 0 &&
        strcmp(argv[1], "-h") != 0)
        return run_named(commands, argc - 1, argv + 1);
    if (argc == 2) {
        print_overview(stdout, commands);
        return CLI_CLEAN;
    }
    char help[] = "--help";
    return run_named(commands, 2, (char *[]){argv[2], help, NULL});
}

static void finish_output(void)
{
    cli_progress_clear();
    if (fflush(stdout) == 0 && !ferror(stdout))
        return;
    cli_error("cannot write the output: %s", strerror(errno));
    _exit(CLI_ERROR);
}

int cli_main(const cli_command *const *commands, int argc, char **argv)
{
    /* Only for the widths of characters. Text is UTF-8 whatever the user's locale. */
    setlocale(LC_CTYPE, "C.UTF-8");
    kiln_set_log(log_warnings, NULL);
    command_line = cli_allocate((size_t)argc + 1, sizeof *argv); /* getopt reorders argv */
    memcpy(command_line, argv, (size_t)argc * sizeof *argv);
    atexit(finish_output);
    return dispatch(commands, argc, argv);
}
