#include "store/signals.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#define WATCHED 2
#define HANDLERS 4

static const int numbers[WATCHED] = {SIGUSR1, SIGTERM};
static struct sigaction previous[WATCHED][HANDLERS];
static unsigned installed[WATCHED]; /* handlers of ours that may be in the chain */
static atomic_uint count;
static int watchers;
static sigset_t mask_before_fork;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void count_and_chain(int handler, int number, siginfo_t *details, void *context)
{
    count++;
    const struct sigaction *chained = &previous[number == numbers[1]][handler];
    if (chained->sa_handler == SIG_DFL || chained->sa_handler == SIG_IGN)
        return;
    if (chained->sa_flags & SA_SIGINFO)
        chained->sa_sigaction(number, details, context);
    else
        chained->sa_handler(number);
}

/* A handler that the program puts over ours may chain to it. Putting the same one on top again
 * would close a loop, so there are several, each with its own place in the chain. */
#define DEFINE_HANDLER(handler)                                                                    \
    static void on_signal_##handler(int number, siginfo_t *details, void *context)                 \
    {                                                                                              \
        count_and_chain(handler, number, details, context);                                        \
    }
DEFINE_HANDLER(0)
DEFINE_HANDLER(1)
DEFINE_HANDLER(2)
DEFINE_HANDLER(3)
static __typeof__(on_signal_0) *const handlers[HANDLERS] = {on_signal_0, on_signal_1, on_signal_2,
                                                            on_signal_3};

/* Which of ours is on top, or -1. */
static int find_top(int which, struct sigaction *current)
{
    sigaction(numbers[which], NULL, current);
    int handler = HANDLERS - 1;
    while (handler >= 0 && current->sa_sigaction != handlers[handler])
        handler--;
    return handler;
}

static void install(int which)
{
    struct sigaction current;
    if (find_top(which, &current) >= 0)
        return;
    int handler = (int)(installed[which]++ % HANDLERS);
    previous[which][handler] = current;
    struct sigaction ours = {
        .sa_sigaction = handlers[handler],
        .sa_mask = current.sa_mask,
        .sa_flags = SA_SIGINFO | SA_RESTART | (current.sa_flags & (SA_ONSTACK | SA_NODEFER)),
    };
    sigaction(numbers[which], &ours, NULL);
}

/* Unless the program has put its own over ours. */
static void uninstall(void)
{
    for (int which = 0; which < WATCHED; which++) {
        struct sigaction current;
        int handler = find_top(which, &current);
        if (handler < 0)
            continue;
        sigaction(numbers[which], &previous[which][handler], NULL);
        installed[which] = (unsigned)handler;
    }
}

/* A forked worker must not ignore the SIGTERM that its parent ends it with, however soon. */
static void before_fork(void)
{
    pthread_mutex_lock(&mutex);
    sigset_t watched;
    sigemptyset(&watched);
    for (int which = 0; which < WATCHED; which++)
        sigaddset(&watched, numbers[which]);
    pthread_sigmask(SIG_BLOCK, &watched, &mask_before_fork);
}

static void after_fork(void)
{
    pthread_sigmask(SIG_SETMASK, &mask_before_fork, NULL);
    pthread_mutex_unlock(&mutex);
}

static void in_child(void)
{
    watchers = 0;
    uninstall();
    after_fork();
}

static void spare_children(void)
{
    pthread_atfork(before_fork, after_fork, in_child);
}

unsigned signals_watch(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, spare_children);
    pthread_mutex_lock(&mutex);
    unsigned before = count;
    for (int which = 0; which < WATCHED; which++)
        install(which);
    watchers++;
    pthread_mutex_unlock(&mutex);
    return before;
}

void signals_unwatch(void)
{
    pthread_mutex_lock(&mutex);
    if (--watchers == 0)
        uninstall();
    pthread_mutex_unlock(&mutex);
}

unsigned signals_count(void)
{
    return count;
}
