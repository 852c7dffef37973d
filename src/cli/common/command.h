/* What every command shares: dispatch, options, help, messages and exit statuses.
 *
 * A command is a cli_command and a function. The function declares its settings, lists them in
 * a table of cli_option and calls cli_parse. Results go to stdout and messages to stderr.
 */
#ifndef KILN_CLI_COMMAND_H
#define KILN_CLI_COMMAND_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CLI_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

enum { CLI_CLEAN = 0, CLI_FINDING = 1, CLI_ERROR = 2 };
enum { CLI_ANY_NUMBER = INT32_MAX };

typedef struct cli_command {
    const char *name;
    const char *summary;     /* one line, for `kiln --help` */
    const char *operands;    /* such as "STORE..." */
    const char *description; /* lines of at most 80 columns, each ending in a newline */
    const char *examples;    /* likewise, indented by two */
    int min_operands;
    int max_operands;
    /* argv[0] is the command's name. Returns the exit status. */
    int (*run)(int argc, char **argv);
} cli_command;

typedef struct cli_words {
    char **items;
    int count;
} cli_words;

/* Exactly one target is set. It keeps its value when the option is absent. */
typedef struct cli_option {
    const char *name;     /* without dashes; NULL ends the table */
    const char *argument; /* its name in the help, such as "N"; NULL for a flag */
    const char *help;
    char letter; /* optional */
    bool *flag;
    const char **text;
    cli_words *texts; /* may be repeated; the list lives until the program ends */
    int64_t *whole;   /* from `least` up */
    int64_t least;
    double *real;    /* finite */
    double *seconds; /* a duration above zero, such as 10m */
} cli_option;

#define CLI_JSON_OPTION(target)                                                                    \
    {                                                                                              \
        .name = "json", .help = "print JSON", .flag = (target)                                     \
    }
#define CLI_STEP_OPTION(target)                                                                    \
    {                                                                                              \
        .name = "step", .argument = "N", .help = "in a store, take step N", .whole = (target)      \
    }

/* The whole of main(): runs the command that argv[1] names. `commands` ends with NULL. */
int cli_main(const cli_command *const *commands, int argc, char **argv);

/* Stores the running command's options and returns its operands. Ends the program after --help
 * or a usage error. */
cli_words cli_parse(const cli_option *options, int argc, char **argv);

/* Messages are printed as "kiln COMMAND: ...", made safe for a terminal. The library's warnings
 * are printed by themselves; its errors only by cli_library_error. */
CLI_PRINTF(1) void cli_note(const char *format, ...);
/* These return CLI_ERROR. */
CLI_PRINTF(1) int cli_error(const char *format, ...);
CLI_PRINTF(1) int cli_usage_error(const char *format, ...); /* also points to --help */
int cli_library_error(void);

_Noreturn void cli_out_of_memory(void);
/* These end the program when memory runs out. cli_allocate gives zeros. */
void *cli_allocate(size_t count, size_t size);
void *cli_resize(void *memory, size_t count, size_t size);
/* On huge pages where the system has them, and to be freed. NULL if memory runs out. */
void *cli_allocate_cells(size_t bytes);
CLI_PRINTF(1) char *cli_format(const char *format, ...); /* to be freed */
__attribute__((format(printf, 1, 0))) char *cli_format_list(const char *format, va_list list);

static inline int cli_worse(int status, int other)
{
    return status > other ? status : other;
}

/* NULL until cli_main has chosen. */
const cli_command *cli_running(void);
/* As the program was started, and ending with NULL. */
char **cli_command_line(void);

#endif
