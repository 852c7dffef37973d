/* The commands of `kiln`. It hands plot over to kiln-convert, which defines it anew. */
#ifndef KILN_CLI_COMMANDS_H
#define KILN_CLI_COMMANDS_H

#include "cli/common/command.h"

extern const cli_command list_command, show_command, verify_command, diff_command;
extern const cli_command prune_command, mark_command, request_command, run_command;
extern const cli_command import_command, export_command, plot_command;

#endif
