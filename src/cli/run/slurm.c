#include "cli/run/slurm.h"

#include "cli/common/command.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct answer {
    bool succeeded;
    char line[256]; /* the first of its stdout */
} answer;

static answer ask(const char *const *words)
{
    answer result = {0};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        cli_note("cannot run %s: %s", words[0], strerror(errno));
        return result;
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    pid_t pid = 0;
    int error = posix_spawnp(&pid, words[0], &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);

    size_t used = 0;
    for (char byte; read(ends[0], &byte, 1) == 1;)
        if (used < sizeof result.line - 1)
            result.line[used++] = byte;
    result.line[strcspn(result.line, "\n")] = '\0';
    close(ends[0]);

    int status = 0;
    if (error)
        cli_note("cannot run %s: %s", words[0], strerror(error));
    result.succeeded = !error && waitpid(pid, &status, 0) == pid && status == 0;
    return result;
}

/* One task of an array has the array's own id, and that would requeue them all. */
static char *job_name(const char *id)
{
    const char *array = getenv("SLURM_ARRAY_JOB_ID");
    const char *task = getenv("SLURM_ARRAY_TASK_ID");
    return array && task ? cli_format("%s_%s", array, task) : cli_format("%s", id);
}

static bool requeue(const char *job)
{
    /* scancel's SIGTERM looks like any other, and scontrol would bring a cancelled job back. */
    answer state = ask((const char *[]){"squeue", "--noheader", "--states=all", "--format=%T %r",
                                        "--jobs", job, NULL});
    bool wanted = strncmp(state.line, "RUNNING ", strlen("RUNNING ")) == 0 ||
                  strcmp(state.line, "COMPLETING TimeLimit") == 0;
    if (state.succeeded && !wanted) {
        cli_note("Slurm is already ending job %s, and decides whether it runs again", job);
        return false;
    }
    if (!state.succeeded || !ask((const char *[]){"scontrol", "requeue", job, NULL}).succeeded) {
        cli_note("Slurm did not requeue job %s; submit it again to continue", job);
        return false;
    }
    cli_note("Slurm has requeued job %s", job);
    return true;
}

bool slurm_requeue(void)
{
    const char *id = getenv("SLURM_JOB_ID");
    if (!id || !*id)
        return false;
    char *job = job_name(id);
    bool requeued = requeue(job);
    free(job);
    return requeued;
}
