/* Threads that run numbered jobs, in order, as the caller releases them. They block all signals
 * and make no MPI call. After one job fails the rest are skipped, but still count as finished.
 * With no threads, releasing a job runs it. */
#ifndef KILN_IO_WORKERS_H
#define KILN_IO_WORKERS_H

#include <pthread.h>

#include "base/error.h"

#define MAX_WORKERS 16

/* `worker` is below MAX_WORKERS, and no two jobs run with the same one at once. */
typedef kiln_status (*job_fn)(void *context, size_t job, int worker);

struct workers;

kiln_status workers_create(struct workers **workers, size_t jobs, int threads, job_fn run,
                           void *context);

/* Lets the jobs below `count` run. Returns whether that started a thread. */
bool workers_release(struct workers *workers, size_t count);

/* How many jobs have finished, counted from the first with no gap. */
size_t workers_finished(struct workers *workers);

/* Until more than `known` jobs have finished, or for at most a moment if `briefly`. */
void workers_wait(struct workers *workers, size_t known, bool briefly);

/* Records the caller's own failure, unless there is one already. */
void workers_fail(struct workers *workers, kiln_status status);
bool workers_failed(struct workers *workers);

/* Waits for the released jobs, frees the workers and returns the first failure. NULL is allowed. */
kiln_status workers_finish(struct workers *workers);

/* Starts a thread with all signals blocked. False if the system has none to give. */
bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

#endif
