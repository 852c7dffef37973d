#include "system.h"

#include "task.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define REQUIRE_CALL(ok, path) REQUIRE(ok, "%s: %s", path, strerror(errno))

typedef int (*visitor)(const char *path, const struct stat *status, int kind, struct FTW *where);

static int64_t tally; /* nftw passes no context */

static int64_t walk(const char *path, visitor visit)
{
    tally = 0;
    REQUIRE_CALL(nftw(path, visit, 16, FTW_DEPTH | FTW_PHYS) == 0, path);
    return tally;
}

static int on_own_file(const char *path, int kind, bool evict)
{
    if (kind != FTW_F || tally++ % world_size() != world_rank())
        return 0;
    int file = open(path, O_RDONLY);
    REQUIRE_CALL(file >= 0 && fsync(file) == 0, path);
    REQUIRE(!evict || posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED) == 0, "cannot evict %s", path);
    return close(file);
}

static int sync_entry(const char *path, const struct stat *status, int kind, struct FTW *where)
{
    (void)status, (void)where;
    return on_own_file(path, kind, false);
}

static int evict_entry(const char *path, const struct stat *status, int kind, struct FTW *where)
{
    (void)status, (void)where;
    return on_own_file(path, kind, true);
}

static int measure_entry(const char *path, const struct stat *status, int kind, struct FTW *where)
{
    (void)path, (void)where;
    tally += kind == FTW_F ? status->st_size : 0;
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *where)
{
    (void)status, (void)kind;
    return where->level > 0 ? remove(path) : 0;
}

void tree_sync(const char *path)
{
    MPI_Barrier(MPI_COMM_WORLD);
    walk(path, sync_entry);
}

void tree_evict(const char *path)
{
    MPI_Barrier(MPI_COMM_WORLD);
    walk(path, evict_entry);
}

int64_t tree_bytes(const char *path)
{
    return walk(path, measure_entry);
}

static void settle(const char *path)
{
    int directory = open(path, O_RDONLY | O_DIRECTORY);
    REQUIRE_CALL(directory >= 0 && syncfs(directory) == 0, path);
    close(directory);
}

void tree_create(const char *path)
{
    REQUIRE_CALL(rmdir(path) == 0 || errno == ENOENT, path);
    REQUIRE_CALL(mkdir(path, 0777) == 0, path);
    settle(path);
}

void tree_remove(const char *path)
{
    walk(path, remove_entry);
    settle(path);
    REQUIRE_CALL(rmdir(path) == 0, path);
}

void memory_wake(int64_t bytes)
{
    if (bytes == 0)
        return;
    char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE_CALL(memory != MAP_FAILED, "mmap");
    madvise(memory, bytes, MADV_HUGEPAGE);
    for (int64_t at = 0; at < bytes; at += 4096)
        memory[at] = 1;
    MPI_Barrier(MPI_COMM_WORLD); /* or the ranks would touch the same pages in turn */
    munmap(memory, bytes);
}

static int64_t process_number(const char *path, const char *label)
{
    FILE *file = fopen(path, "r");
    REQUIRE_CALL(file, path);
    char line[256];
    int64_t number = -1;
    while (number < 0 && fgets(line, sizeof line, file))
        if (strncmp(line, label, strlen(label)) == 0)
            number = strtoll(line + strlen(label), NULL, 10);
    fclose(file);
    REQUIRE(number >= 0, "%s lacks %s", path, label);
    return number;
}

int64_t process_reset_peak(void)
{
    const char *path = "/proc/self/clear_refs";
    int file = open(path, O_WRONLY);
    REQUIRE_CALL(file >= 0 && write(file, "5", 1) == 1, path);
    close(file);
    return process_number("/proc/self/status", "VmRSS:") * 1024;
}

int64_t process_peak(void)
{
    return process_number("/proc/self/status", "VmHWM:") * 1024;
}

int64_t process_bytes_read(void)
{
    return process_number("/proc/self/io", "rchar:");
}

int64_t process_bytes_fetched(void)
{
    return process_number("/proc/self/io", "read_bytes:");
}
