/* Times one library's save and restore of one case. task.c holds the usage. */
#include "library.h"
#include "system.h"

#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

enum { MAX_WORDS = 64 };

/* Arrays are kept from task to task, as making them takes longer than saving them. */
enum { FOR_SAVE, FOR_RESTORE, FOR_PACKING, KEPT };
static struct state *kept[KEPT];

static bool has_layout(const struct state *state, const struct layout *layout)
{
    return state && memcmp(&state->layout, layout, sizeof *layout) == 0;
}

static struct state *state_for(int purpose, const struct layout *layout)
{
    if (purpose == FOR_RESTORE && has_layout(kept[FOR_SAVE], layout))
        return kept[FOR_SAVE];
    if (!has_layout(kept[purpose], layout)) {
        state_free(kept[purpose]);
        kept[purpose] = state_new(layout);
    }
    return kept[purpose];
}

static struct state *packed_state_for(const struct state *state)
{
    struct layout packed = state->layout;
    packed.memory = MEMORY_DENSE;
    packed.ghosts = 0;
    return state_for(FOR_PACKING, &packed);
}

static void give_up(int signal_number)
{
    static const char message[] = "driver: out of time\n";
    (void)signal_number;
    _exit(write(STDERR_FILENO, message, sizeof message - 1) < 0 ? 2 : 1);
}

static void set_limit(double seconds)
{
    long microseconds = (long)(seconds * 1e6);
    struct itimerval timer = {.it_value = {microseconds / 1000000, microseconds % 1000000}};
    signal(SIGALRM, give_up);
    setitimer(ITIMER_REAL, &timer, NULL);
}

static double start_together(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime();
}

/* From the moment that all ranks are ready until the last has finished. */
static double time_transfer(const struct library *library, const struct transfer *transfer,
                            struct state *arrays)
{
    bool packed = transfer->state != arrays;
    set_limit(transfer->task->limit);
    double began = start_together();
    if (packed && transfer->saving)
        state_copy(transfer->state, arrays);
    library->move(transfer);
    if (packed && !transfer->saving)
        state_copy(arrays, transfer->state);
    if (library->peer && transfer->saving)
        tree_sync(transfer->task->path);
    double seconds = start_together() - began;
    set_limit(0);
    return seconds;
}

static void measure(const struct library *library, const struct task *task, struct state *arrays,
                    bool saving)
{
    struct transfer transfer = {.task = task, .state = arrays, .saving = saving};
    snprintf(transfer.file, sizeof transfer.file, "%s/data", task->path);
    if (library->peer && arrays->layout.memory != MEMORY_DENSE) {
        transfer.state = packed_state_for(arrays);
        state_spoil(transfer.state);
    }

    memory_wake(3 * arrays->own_bytes < task->wake ? 3 * arrays->own_bytes : task->wake);
    int64_t resident = process_reset_peak();
    double began = start_together();
    library->prepare(&transfer);
    double setup = start_together() - began;
    if (!saving && !task->warm)
        tree_evict(task->path);
    int64_t read = process_bytes_read();
    int64_t fetched = process_bytes_fetched();
    double seconds = time_transfer(library, &transfer, arrays);
    read = process_bytes_read() - read;
    fetched = process_bytes_fetched() - fetched;
    library->finish(&transfer);

    answer_figure(saving ? "save" : "restore", seconds);
    answer_figure(saving ? "save_setup" : "restore_setup", setup);
    answer_figure(saving ? "save_memory" : "restore_memory", (double)(process_peak() - resident));
    if (!saving)
        answer_figure("bytes_read", (double)(read > fetched ? read : fetched));
}

static void save(const struct library *library, const struct task *task)
{
    struct state *arrays = state_for(FOR_SAVE, &task->layout);
    state_fill(arrays);
    if (world_rank() == 0)
        tree_create(task->path);
    measure(library, task, arrays, true);
    answer_figure("bytes_stored", world_rank() == 0 ? (double)tree_bytes(task->path) : 0);
}

static void restore(const struct library *library, const struct task *task)
{
    struct layout layout = task->layout;
    memcpy(layout.grid, task->restore_grid, sizeof layout.grid);
    struct state *arrays = state_for(FOR_RESTORE, &layout);
    if (!library->holds_no_values)
        state_spoil(arrays);
    measure(library, task, arrays, false);
    if (!library->holds_no_values)
        state_check(arrays, task->tolerance);
}

static void perform(int count, char **words)
{
    struct task task;
    task_parse(&task, count, words);
    const struct library *const *library = libraries;
    while (*library && strcmp((*library)->name, task.library) != 0)
        library++;
    REQUIRE(*library, "this driver has no library '%s'", task.library);
    bool saving = strstr(task.actions, "save");
    bool removing = strstr(task.actions, "remove");
    REQUIRE(saving || !removing, "the driver removes only what it has just saved");

    for (int64_t run = 0; run < task.runs; run++) {
        if (saving)
            save(*library, &task);
        if (strstr(task.actions, "restore"))
            restore(*library, &task);
        MPI_Barrier(MPI_COMM_WORLD); /* every rank's check has passed */
        if (removing && world_rank() == 0)
            tree_remove(task.path);
        answer_end();
    }
}

/* Each rank has a FIFO, because a rank that waits in MPI takes a core from the other drivers. */
static void serve(const char *directory)
{
    char path[MAX_PATH];
    snprintf(path, sizeof path, "%s/%d", directory, world_rank());
    FILE *tasks = fopen(path, "r");
    REQUIRE(tasks, "cannot open %s", path);
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, tasks) > 0) {
        char *words[MAX_WORDS];
        char *rest = line;
        int count = 0;
        line[strcspn(line, "\n")] = '\0';
        while (rest && count < MAX_WORDS)
            words[count++] = strsep(&rest, "\t");
        perform(count, words);
    }
    free(line);
    fclose(tasks);
}

int main(int argc, char **argv)
{
    if (argc < 2 || strcmp(argv[1], "--help") == 0) {
        fputs(task_usage, stdout);
        return argc < 2;
    }
    int started = 0; /* by mpi4py */
    MPI_Initialized(&started);
    if (!started)
        MPI_Init(&argc, &argv);
    if (argc == 3 && strcmp(argv[1], "--serve") == 0)
        serve(argv[2]);
    else
        perform(argc - 1, argv + 1);
    for (int purpose = 0; purpose < KEPT; purpose++)
        state_free(kept[purpose]);
    MPI_Finalize();
    return 0;
}
