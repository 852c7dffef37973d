/* The steps of `kiln diff`: pair the names, compare each pair, report. */
#ifndef KILN_CLI_DIFF_H
#define KILN_CLI_DIFF_H

#include "cli/common/box.h"
#include "cli/diff/cells.h"

enum { SIDE_A, SIDE_B, SIDES };

typedef enum diff_verdict {
    DIFF_IDENTICAL,
    DIFF_WITHIN,
    DIFF_DIFFERENT,
    DIFF_INCOMPARABLE,
    DIFF_ONLY_A,
    DIFF_ONLY_B
} diff_verdict;

/* One name. On each side it is a field, a value or absent. */
typedef struct diff_pair {
    const char *name;
    const kiln_field_info *field[SIDES];
    const kiln_value_info *value[SIDES];

    diff_verdict verdict;
    int64_t cells; /* compared; none for text */
    diff_tally tally;
    /* Where the largest difference is, and both sides' cells there (of a record, its start). */
    int ndim;
    int64_t cell[KILN_MAX_DIMS];
    kiln_dtype dtype[SIDES];
    size_t size[SIDES];
    char element[SIDES][16];
} diff_pair;

typedef struct diff_job {
    kiln_checkpoint *checkpoint[SIDES];
    diff_tolerance tolerance;
    diff_pair *pairs;
    size_t pair_count;
} diff_job;

/* Gives every pair its verdict. Prints the error and returns false if a read fails. */
bool diff_compare(diff_job *job);

/* The pairs that are neither identical nor within the tolerance. */
int64_t diff_count_findings(const diff_job *job);
void diff_print_table(const diff_job *job);
void diff_print_json(const diff_job *job);

#endif
