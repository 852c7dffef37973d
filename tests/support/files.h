/* Files for C tests. The calls that change something are collective, and rank 0 does the work. */
#ifndef TESTS_FILES_H
#define TESTS_FILES_H

#include <kiln.h>

bool exists(const char *path);
int64_t file_size(const char *path);
/* The content, with a NUL after it, for the caller to free. `bytes` may be NULL. */
char *read_file(const char *path, size_t *bytes);
size_t count_matches(const char *pattern);
/* The one path that matches, in a buffer of text(). */
const char *only_match(const char *pattern);

void write_file(const char *path, const char *content);
void make_directory(const char *path);
void move_path(const char *from, const char *to);
void remove_tree(const char *path);
void cut_file(const char *path, int64_t bytes);
void flip_bit(const char *path, int64_t offset);

/* The plain way to write a field's one dense box: collectively, through a subarray view. */
void write_with_mpi_io(const char *path, const kiln_field *field);
void check_same_bytes(const char *path, const char *other_path);

#endif
