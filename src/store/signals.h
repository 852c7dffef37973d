/* Counting SIGUSR1 and SIGTERM. The handler is there from the first watcher until the last,
 * but not in a forked child. */
#ifndef KILN_STORE_SIGNALS_H
#define KILN_STORE_SIGNALS_H

/* Returns the count so far. */
unsigned signals_watch(void);
void signals_unwatch(void);
unsigned signals_count(void);

#endif
