/* The arrays that one rank of the imagined simulation holds. */
#ifndef BENCH_STATE_H
#define BENCH_STATE_H

#include "task.h"

struct box {
    int64_t start[MAX_DIMS];
    int64_t count[MAX_DIMS];
    int64_t alloc[MAX_DIMS];
    int64_t inset[MAX_DIMS];
    int64_t strides[MAX_DIMS]; /* bytes */
    int64_t offset;            /* of its allocation in a field's memory */
};

struct state {
    struct layout layout;
    struct box *boxes; /* every rank has as many */
    int64_t box_count;
    int64_t field_bytes; /* of a field's memory, with ghost cells and gaps */
    int64_t own_bytes;   /* of this rank's cells in all fields */
    char **memory;       /* of each field */
    bool filled;         /* it holds the right values */
};

struct field_name {
    char text[24];
};

struct field_name name_of_field(int64_t field);
int64_t product(const int64_t *extents, int64_t ndim);

/* The memory is touched. */
struct state *state_new(const struct layout *layout);
void state_free(struct state *state);

void state_fill(struct state *state);
/* Overwrites the values, so that only a real restore passes the check. */
void state_spoil(struct state *state);
/* Ends the job at a wrong value. With a tolerance, zeros must still be exact. */
void state_check(struct state *state, double tolerance);
/* Copies the cells between two memory layouts of the same boxes. */
void state_copy(struct state *to, const struct state *from);

/* For peers that cannot take a large box whole: its slices along the first axis, of at most
 * `bytes`. All boxes have the same number. */
int64_t slice_count(const struct layout *layout, int64_t bytes);
struct box box_slice(const struct layout *layout, const struct box *box, int64_t bytes,
                     int64_t number);
/* The extents of the largest box. */
void largest_box(const struct layout *layout, int64_t *count);

/* Moves `index`, which starts as zeros, to the box's next row. False after the last. */
bool box_next_row(const struct layout *layout, const struct box *box, int64_t *index);
/* Where the box's cell `index` is: in bytes of a field's memory, and in cells of the field. */
int64_t box_memory_offset(const struct layout *layout, const struct box *box, const int64_t *index);
int64_t box_field_offset(const struct layout *layout, const struct box *box, const int64_t *index);

#endif
