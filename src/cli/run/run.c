#include "cli/commands.h"
#include "cli/common/json.h"
#include "cli/describe.h"
#include "cli/run/launch.h"
#include "cli/run/slurm.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sysexits.h>
#include <time.h>
#include <unistd.h>

static const struct {
    const char *name;
    int exit_status;
} outcomes[] = {
    [LAUNCH_FINISHED] = {"finished", CLI_CLEAN},
    [LAUNCH_STOPPED] = {"stopped", EX_TEMPFAIL},
    [LAUNCH_FAILED] = {"failed", CLI_FINDING},
};

typedef struct retry_policy {
    int64_t retries;
    double delay;
} retry_policy;

/* The sequence numbers of the newest checkpoints, or 0. */
typedef struct progress {
    int64_t published, usable;
} progress;

static progress progress_in(const char *store)
{
    kiln_catalog *catalog = NULL;
    progress found = {0};
    if (kiln_catalog_read(&catalog, store) >= 0 && catalog->count > 0) {
        const kiln_entry *usable = newest_usable(catalog);
        found.published = catalog->entries[catalog->count - 1].info.sequence;
        found.usable = usable ? usable->info.sequence : 0;
    }
    kiln_catalog_free(catalog);
    return found;
}

/* By its id, the library tells the job's own checkpoints from those that start=fresh left behind.
 * Slurm's id stays, as it also outlives a requeue. */
static void name_job(void)
{
    char *id = cli_format("run-%ld-%ld", (long)time(NULL), (long)getpid());
    if (!getenv("SLURM_JOB_ID"))
        setenv("KILN_JOB_ID", id, 1);
    free(id);
}

static launch_outcome supervise(supervisor *self, retry_policy policy, progress before,
                                int64_t *launches)
{
    for (supervisor_pause(self, 0); !self->stopping; supervisor_pause(self, policy.delay)) {
        /* A job that was told start=fresh would otherwise throw its own work away. */
        if (*launches > 0 && progress_in(self->store).published > before.published)
            setenv("KILN_RELAUNCHED", "1", 1);
        launch_outcome outcome = supervisor_launch(self);
        ++*launches;
        if (outcome != LAUNCH_FAILED || self->stopping)
            return outcome;
        if (*launches > policy.retries) {
            cli_note("giving up after %" PRId64 " launch%s", *launches, *launches > 1 ? "es" : "");
            return outcome;
        }
        cli_note("launching it again in %s (retry %" PRId64 " of %" PRId64 ")",
                 cli_duration(policy.delay).text, *launches, policy.retries);
    }
    return *launches ? LAUNCH_FAILED : LAUNCH_STOPPED;
}

static int run(int argc, char **argv)
{
    supervisor self = {0};
    retry_policy policy = {.retries = 3, .delay = 2};
    bool no_requeue = false;
    bool json = false;
    const cli_option options[] = {
        {"retries", "N", "launch again at most N times (default 3)", .whole = &policy.retries},
        {"retry-delay", "DURATION", "wait this long before each (default 2s)",
         .seconds = &policy.delay},
        {"grace", "DURATION", "end a job that takes longer than this to stop",
         .seconds = &self.grace},
        {"no-requeue", NULL, "never ask Slurm to requeue the job", .flag = &no_requeue},
        {"json", NULL, "print a summary; the job's output goes to stderr", .flag = &json},
        {0},
    };
    int own = 1;
    while (own < argc && strcmp(argv[own], "--") != 0)
        own++;
    self.store = cli_parse(options, own, argv).items[0];
    if (own + 1 >= argc)
        return cli_usage_error("needs %s", run_command.operands);
    self.command = argv + own + 1;
    self.output_to_stderr = json;

    name_job();
    supervisor_take_signals(&self);
    progress before = progress_in(self.store);
    int64_t launches = 0;
    launch_outcome outcome = supervise(&self, policy, before, &launches);
    if (outcome == LAUNCH_IMPOSSIBLE)
        return CLI_ERROR;

    /* A job that failed while stopping comes back too, but only as long as it gets further. */
    bool resumable = outcome == LAUNCH_STOPPED || (outcome == LAUNCH_FAILED && self.stopping &&
                                                   progress_in(self.store).usable > before.usable);
    bool requeued = resumable && !no_requeue && !self.interrupted && slurm_requeue();
    if (json) {
        cli_json_object(NULL);
        cli_json_text("outcome", outcomes[outcome].name);
        cli_json_integer("launches", launches);
        cli_json_integer("exit_status", self.exit_status);
        cli_json_bool("requeued", requeued);
        cli_json_end();
    }
    return outcomes[outcome].exit_status;
}

const cli_command run_command = {
    .name = "run",
    .summary = "supervise a job: stop it safely, relaunch it, have Slurm requeue it",
    .operands = "STORE -- COMMAND...",
    .description = "Runs a job that writes to STORE. On SIGTERM, SIGUSR1, SIGUSR2, SIGINT or\n"
                   "SIGHUP it has the job save and stop, and waits. It launches a job that\n"
                   "crashed again, and has Slurm requeue one that stopped early. The exit status\n"
                   "is 0 if the job finished, 75 if it stopped, 1 if it failed and 2 if it could\n"
                   "not be started.\n",
    .examples = "  kiln run run.ckpt -- mpirun -n 64 ./solver run.ckpt\n",
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
