#include "io/workers.h"

#include <signal.h>
#include <stdatomic.h>

#include "base/memory.h"
#include "base/number.h"

#define MOMENT_NANOSECONDS 50000L
#define STACK_BYTES (1 * MIB)

struct workers {
    job_fn run;
    void *context;
    int thread_limit, thread_count;
    pthread_t threads[MAX_WORKERS];

    pthread_mutex_t mutex; /* over everything below */
    pthread_cond_t has_work, has_finished;
    int numbered, waiting;
    size_t released, started;
    _Atomic size_t finished;
    bool *is_finished;
    bool closing;
    atomic_bool failed;
    struct failure failure;
};

bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t all, previous;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    /* A program with large thread-local arrays needs the default size, which has room for them. */
    bool started = pthread_create(thread, &attributes, run, argument) == 0 ||
                   pthread_create(thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    pthread_attr_destroy(&attributes);
    return started;
}

kiln_status workers_create(struct workers **workers, size_t jobs, int threads, job_fn run,
                           void *context)
{
    struct workers *made;
    TRY(ALLOCATE(made, 1));
    if (ALLOCATE(made->is_finished, jobs + 1) < 0) {
        free(made);
        return KILN_ERR_NO_MEMORY;
    }
    made->run = run;
    made->context = context;
    made->thread_limit = MIN(threads, MAX_WORKERS);
    pthread_mutex_init(&made->mutex, NULL);
    pthread_cond_init(&made->has_work, NULL);
    pthread_cond_init(&made->has_finished, NULL);
    *workers = made;
    return KILN_OK;
}

void workers_fail(struct workers *workers, kiln_status status)
{
    if (status < 0 && !atomic_exchange(&workers->failed, true))
        failure_keep(&workers->failure, status);
}

bool workers_failed(struct workers *workers)
{
    return workers->failed;
}

/* Called, and returns, with the mutex held. */
static void run_next(struct workers *workers, int worker)
{
    size_t job = workers->started++;
    pthread_mutex_unlock(&workers->mutex);
    if (!workers->failed)
        workers_fail(workers, workers->run(workers->context, job, worker));
    pthread_mutex_lock(&workers->mutex);
    workers->is_finished[job] = true;
    if (job == workers->finished)
        pthread_cond_signal(&workers->has_finished);
    while (workers->is_finished[workers->finished])
        workers->finished++;
}

static void *work(void *argument)
{
    struct workers *workers = argument;
    pthread_mutex_lock(&workers->mutex);
    int worker = workers->numbered++;
    while (workers->started < workers->released || !workers->closing) {
        if (workers->started < workers->released) {
            workers->waiting--;
            run_next(workers, worker);
            workers->waiting++;
        } else {
            pthread_cond_wait(&workers->has_work, &workers->mutex);
        }
    }
    pthread_mutex_unlock(&workers->mutex);
    return NULL;
}

bool workers_release(struct workers *workers, size_t count)
{
    if (count <= workers->released)
        return false;
    pthread_mutex_lock(&workers->mutex);
    size_t fresh = count - workers->released;
    int threads_before = workers->thread_count;
    workers->released = count;
    while (workers->thread_count < workers->thread_limit &&
           (size_t)workers->waiting < count - workers->started &&
           thread_start(&workers->threads[workers->thread_count], work, workers)) {
        workers->thread_count++;
        workers->waiting++;
    }
    while (workers->thread_count == 0 && workers->started < count)
        run_next(workers, 0);
    pthread_mutex_unlock(&workers->mutex);
    for (size_t i = 0; i < MIN(fresh, (size_t)workers->thread_count); i++)
        pthread_cond_signal(&workers->has_work);
    return workers->thread_count > threads_before;
}

size_t workers_finished(struct workers *workers)
{
    return workers->finished;
}

void workers_wait(struct workers *workers, size_t known, bool briefly)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += MOMENT_NANOSECONDS;
    until.tv_sec += until.tv_nsec / 1000000000 + (briefly ? 0 : 1);
    until.tv_nsec %= 1000000000;
    pthread_mutex_lock(&workers->mutex);
    if (workers->finished <= known)
        pthread_cond_clockwait(&workers->has_finished, &workers->mutex, CLOCK_MONOTONIC, &until);
    pthread_mutex_unlock(&workers->mutex);
}

kiln_status workers_finish(struct workers *workers)
{
    if (!workers)
        return KILN_OK;
    pthread_mutex_lock(&workers->mutex);
    workers->closing = true;
    pthread_mutex_unlock(&workers->mutex);
    pthread_cond_broadcast(&workers->has_work);
    for (int i = 0; i < workers->thread_count; i++)
        pthread_join(workers->threads[i], NULL);

    kiln_status status = failure_raise(&workers->failure);
    pthread_mutex_destroy(&workers->mutex);
    pthread_cond_destroy(&workers->has_work);
    pthread_cond_destroy(&workers->has_finished);
    free(workers->is_finished);
    free(workers);
    return status;
}
