/* What the driver is asked to measure, and how it answers. */
#ifndef BENCH_TASK_H
#define BENCH_TASK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_DIMS 8
#define MAX_PATH 4096

typedef enum { MEMORY_DENSE, MEMORY_TRANSPOSED, MEMORY_STRIDED } memory_kind;

/* C-ordered arrays and how the ranks hold them. Equal layouts have equal bytes. */
struct layout {
    int64_t ndim;
    int64_t shape[MAX_DIMS];
    int64_t start[MAX_DIMS]; /* the window that the boxes cover */
    int64_t count[MAX_DIMS];
    int64_t grid[MAX_DIMS]; /* of boxes, which are dealt to the ranks in turn */
    int64_t element;
    int64_t fields;
    int64_t ghosts;
    int64_t memory;      /* a memory_kind */
    char data[MAX_PATH]; /* a file of the values; empty for random ones */
};

struct task {
    struct layout layout;
    int64_t restore_grid[MAX_DIMS];
    const char *library;
    const char *options;
    const char *path;
    const char *actions;
    int64_t runs;
    int64_t warm;
    int64_t wake;
    int64_t rebind;
    int64_t lists;
    int64_t steps;
    int64_t depth;
    int64_t request;
    double tolerance;
    double compute;
    double limit;
};

extern const char task_usage[];

/* Reads "key=value" words, which must outlive the task. */
void task_parse(struct task *out, int count, char **words);

int world_rank(void);
int world_size(void);

/* Ends the job with the message unless `ok`. */
#define REQUIRE(ok, ...) ((ok) ? (void)0 : die(__VA_ARGS__))
_Noreturn void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Zeroed memory, or the end of the job. */
void *allocate(size_t count, size_t size);

/* Collective. Adds the largest of the ranks' values to the answer, a line of JSON. */
void answer_figure(const char *name, double value);
void answer_end(void);

#endif
