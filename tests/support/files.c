#include "files.h"

#include "sample.h"
#include "testing.h"

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

int64_t file_size(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        FAIL("%s is missing", path);
    return status.st_size;
}

char *read_file(const char *path, size_t *bytes)
{
    size_t size = (size_t)file_size(path);
    char *content = allocate(size + 1);
    FILE *file = fopen(path, "rb");
    CHECK(file && fread(content, 1, size, file) == size && fclose(file) == 0);
    if (bytes)
        *bytes = size;
    return content;
}

size_t count_matches(const char *pattern)
{
    glob_t found = {0};
    size_t count = glob(pattern, 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

const char *only_match(const char *pattern)
{
    glob_t found = {0};
    if (glob(pattern, 0, NULL, &found) != 0 || found.gl_pathc != 1)
        FAIL("%zu paths match %s", found.gl_pathc, pattern);
    const char *path = text("%s", found.gl_pathv[0]);
    globfree(&found);
    return path;
}

void write_file(const char *path, const char *content)
{
    ON_ROOT () {
        FILE *file = fopen(path, "w");
        CHECK(file && fputs(content, file) >= 0 && fclose(file) == 0);
    }
}

void make_directory(const char *path)
{
    ON_ROOT () {
        CHECK(mkdir(path, 0777) == 0);
    }
}

void move_path(const char *from, const char *to)
{
    ON_ROOT () {
        CHECK(rename(from, to) == 0);
    }
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void remove_tree(const char *path)
{
    ON_ROOT () {
        CHECK(nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
    }
}

void cut_file(const char *path, int64_t bytes)
{
    ON_ROOT () {
        CHECK(truncate(path, bytes) == 0);
    }
}

void flip_bit(const char *path, int64_t offset)
{
    ON_ROOT () {
        unsigned char byte;
        int file = open(path, O_RDWR);
        CHECK(file >= 0 && pread(file, &byte, 1, offset) == 1);
        byte ^= 1;
        CHECK(pwrite(file, &byte, 1, offset) == 1 && close(file) == 0);
    }
}

void write_with_mpi_io(const char *path, const kiln_field *field)
{
    int shape[KILN_MAX_DIMS], count[KILN_MAX_DIMS], start[KILN_MAX_DIMS];
    for (int d = 0; d < field->ndim; d++) {
        shape[d] = (int)field->shape[d];
        count[d] = (int)field->count[d];
        start[d] = (int)field->start[d];
    }
    MPI_Datatype element, view;
    MPI_Type_contiguous((int)field_element_size(field), MPI_BYTE, &element);
    MPI_Type_commit(&element);
    MPI_Type_create_subarray(field->ndim, shape, count, start,
                             field->order == KILN_ORDER_C ? MPI_ORDER_C : MPI_ORDER_FORTRAN,
                             element, &view);
    MPI_Type_commit(&view);
    MPI_File file;
    CHECK(!MPI_File_open(comm, path, MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file));
    CHECK(!MPI_File_set_view(file, 0, element, view, "native", MPI_INFO_NULL));
    CHECK(!MPI_File_write_all(file, field->data, (int)cell_count(field->ndim, field->count),
                              element, MPI_STATUS_IGNORE));
    CHECK(!MPI_File_close(&file));
    MPI_Type_free(&view);
    MPI_Type_free(&element);
    MPI_Barrier(comm);
}

void check_same_bytes(const char *path, const char *other_path)
{
    ON_ROOT () {
        size_t bytes, other_bytes;
        char *content = read_file(path, &bytes);
        char *other = read_file(other_path, &other_bytes);
        CHECK_INT(bytes, other_bytes);
        CHECK(memcmp(content, other, bytes) == 0);
        free(content);
        free(other);
    }
}
