#include "cli/commands.h"
#include "cli/common/json.h"
#include "cli/describe.h"

#include <math.h>
#include <strings.h>

static void print_json(const char *store, bool stop, const kiln_info *published)
{
    cli_json_object(NULL);
    cli_json_text("store", store);
    cli_json_text("request", stop ? "stop" : "save");
    if (published) {
        cli_json_object("checkpoint");
        cli_json_text("name", published->name);
        info_members(published);
        cli_json_end();
    } else {
        cli_json_text("checkpoint", NULL);
    }
    cli_json_end();
}

static int request(int argc, char **argv)
{
    bool wait = false;
    bool json = false;
    double timeout = 0;
    const cli_option options[] = {
        {"wait", NULL, "wait until the checkpoint is published", 'w', .flag = &wait},
        {"timeout", "DURATION", "wait, but no longer than this", .seconds = &timeout},
        CLI_JSON_OPTION(&json),
        {0},
    };
    cli_words operands = cli_parse(options, argc, argv);
    const char *store = operands.items[1];
    bool stop = strcasecmp(operands.items[0], "stop") == 0;
    if (!stop && strcasecmp(operands.items[0], "save") != 0)
        return cli_usage_error("the request is save or stop, not '%s'", operands.items[0]);
    if (wait && timeout == 0)
        timeout = INFINITY;

    /* A missing store is an error, while a store without a job is a finding. */
    kiln_writer writer = {0};
    if (kiln_writer_read(&writer, store) < 0)
        return cli_library_error();

    kiln_info published = {0};
    kiln_status status =
        kiln_request(store, stop ? KILN_REQUEST_STOP : KILN_REQUEST_SAVE, timeout, &published);
    if (status < 0) {
        cli_library_error();
        bool unanswered =
            status == KILN_ERR_NOT_FOUND || status == KILN_ERR_BUSY || status == KILN_ERR_STATE;
        return unanswered ? CLI_FINDING : CLI_ERROR;
    }

    if (json)
        print_json(store, stop, timeout > 0 ? &published : NULL);
    else if (timeout > 0)
        cli_line("Published %s%s", published.name, stop ? "; the job is stopping" : "");
    else
        cli_line("Asked the writer (%s) to save%s", describe_writer(&writer).text,
                 stop ? " and stop" : "");
    return CLI_CLEAN;
}

const cli_command request_command = {
    .name = "request",
    .summary = "ask the running job to save, or to save and stop",
    .operands = "save|stop STORE",
    .description = "Asks the job that now writes to the store, and no later one, to save at its\n"
                   "next step, or to save and stop. The exit status is 1 if there is no such\n"
                   "job, or if it published nothing during the wait.\n",
    .examples = "  kiln request save run.ckpt --wait\n"
                "  kiln request stop run.ckpt --timeout 10m\n",
    .min_operands = 2,
    .max_operands = 2,
    .run = request,
};
