/* Saves and restores that go round the ring many times, while threads are put to sleep at random on
 * entering or leaving a function. A race whose window is a few instructions then shows at once. */
#include <stdatomic.h>
#include <stdlib.h>

#include "state.h"
#include "support/job.h"

enum { ROWS = 3 * STATE_ROWS, RESTORES_PER_SAVE = 5 };
enum { CALLS_PER_PAUSE = 12, LONGEST_MICROSECONDS = 300 };

static _Atomic uint64_t calls;

static void maybe_pause(void *function, void *caller)
{
    (void)function, (void)caller;
    rng random = {calls++};
    if (one_in(&random, CALLS_PER_PAUSE))
        sleep_seconds(1e-6 * (double)random_between(&random, 1, LONGEST_MICROSECONDS));
}

/* What -finstrument-functions calls. */
void __cyg_profile_func_enter(void *function, void *caller) __attribute__((alias("maybe_pause")));
void __cyg_profile_func_exit(void *function, void *caller) __attribute__((alias("maybe_pause")));

static void save_and_restore(const char *options)
{
    int steps = getenv("KILN_TEST_LONG") ? 60 : 6;
    struct state state;
    state_create(&state, comm, ROWS);
    kiln_store *store = open_store(STORE, text(FINE_GRAIN ",keep=1,%s", options));
    state_bind(&state, store);
    for (int64_t step = 1, restored; step <= steps; step++) {
        trying("step %d", (int)step);
        OK(state_save(&state, store, step, step % 2));
        for (int i = 0; i < RESTORES_PER_SAVE; i++) {
            OK(state_restore(&state, store, &restored));
            CHECK_INT(restored, step);
        }
    }
    CHECK(calls > 0);
    CHECK_TEXT(logged(KILN_WARNING), "");
    OK(kiln_close(store));
    state_free(&state);
}

static void the_global_layout_survives_any_schedule(void)
{
    save_and_restore("async_buffer=1M");
}

static void shards_survive_any_schedule(void)
{
    save_and_restore("layout=sharded");
}

static void compression_survives_any_schedule(void)
{
    save_and_restore("compress=zstd,async_buffer=1M");
}

TEST_MAIN(CASE(the_global_layout_survives_any_schedule), CASE(shards_survive_any_schedule),
          CASE(compression_survives_any_schedule))
