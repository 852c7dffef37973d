/* Names, directories and small files. Interrupted and short calls are resumed, and a failure's
 * message names the path. Nothing here is durable unless it says so. */
#ifndef KILN_IO_FS_H
#define KILN_IO_FS_H

#include <limits.h>
#include <sys/stat.h>

#include "base/memory.h"

/* Directories' names, without "." and "..". */
typedef VECTOR(char *) name_vector;

/* `path` holds PATH_MAX bytes. */
kiln_status fs_path(char *path, const char *format, ...) PRINTF_LIKE(2);
kiln_status fs_resolve(char *absolute, const char *path);
/* Splits `path` into its directory, which holds PATH_MAX bytes, and the returned last name. */
const char *fs_parent(char *directory, const char *path);

kiln_status fs_stat(const char *path, struct stat *facts);
kiln_status fs_stat_link(const char *path, struct stat *facts); /* of a link itself */
/* Which file a path names and how new its content is, or zeros if it cannot tell. */
struct file_version {
    int64_t inode, seconds, nanoseconds;
};
struct file_version fs_version(const char *path);
/* False also if it cannot tell. */
bool fs_has_changed(const char *path, struct file_version since);

kiln_status fs_exists(const char *path, bool *exists);
kiln_status fs_check_writable(const char *directory);
int64_t fs_free_bytes(const char *path); /* -1 if unknown */

kiln_status fs_list(const char *directory, name_vector *names);
void fs_free_names(name_vector *names);

kiln_status fs_make_directory(const char *path);
/* Creates whatever is missing of the path, durably. */
kiln_status fs_make_directories(const char *path);
kiln_status fs_sync_directory(const char *path);
/* Makes an absolute path durable, whoever made it. It passes over what it may not read. */
kiln_status fs_sync_ancestors(const char *path);

/* Trusts the outcome over the answer: NFS can report a rename as failed after doing it. */
kiln_status fs_rename(const char *from, const char *to);
/* A file, a link or an empty directory. What is already gone counts as removed. */
kiln_status fs_remove(const char *path);

/* Like open(2), waiting up to `patience` seconds for a name that another node has made. */
kiln_status fs_open(int *fd, const char *path, int flags, double patience);

/* Reads at least `least` and at most `most` bytes. A file that ends first is KILN_ERR_DAMAGED.
 * Both calls drop O_DIRECT from a descriptor if the file system refuses it. */
kiln_status fs_read_at(int fd, const char *path, void *data, size_t least, size_t most,
                       int64_t offset);
kiln_status fs_write_at(int fd, const char *path, const void *data, size_t bytes, int64_t offset);
void fs_use_page_cache(int fd);
bool fs_is_cached(int fd, int64_t offset, int64_t bytes); /* nearly all of that range */
bool fs_is_in_memory(int fd);                             /* on tmpfs */
/* Only a hint, so that the device works meanwhile. Zero bytes means up to the end. */
void fs_start_writeback(int fd, int64_t offset, int64_t bytes);
/* Where the file system has permissions at all. */
void fs_copy_permissions(int fd, const struct stat *from);

/* Syncs if `status` is no error, and always closes. Returns the first failure. */
kiln_status fs_sync_and_close(int fd, const char *path, kiln_status status);
void fs_close(int fd);

/* The whole of a regular file, NUL-terminated, to free. Past `limit` it is KILN_ERR_DAMAGED. */
kiln_status fs_read_file(const char *path, int64_t limit, char **data, size_t *size);
/* Creates or extends a file by `data`, and syncs it. */
kiln_status fs_append_file(const char *path, const void *data, size_t size);

#endif
