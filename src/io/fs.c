/* Names and directories. */
#include "io/fs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

kiln_status fs_path(char *path, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path, PATH_MAX, format, arguments);
    va_end(arguments);
    if (length < 0 || length >= PATH_MAX)
        return error_system(ENAMETOOLONG, "cannot use the path %.200s...", path);
    return KILN_OK;
}

kiln_status fs_resolve(char *absolute, const char *path)
{
    while (!realpath(path, absolute))
        if (errno != EINTR)
            return error_system(errno, "cannot find %s", path);
    return KILN_OK;
}

const char *fs_parent(char *directory, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        snprintf(directory, PATH_MAX, ".");
    else
        snprintf(directory, PATH_MAX, "%.*s", slash == path ? 1 : (int)(slash - path), path);
    return slash ? slash + 1 : path;
}

kiln_status fs_stat(const char *path, struct stat *facts)
{
    if (TEMP_FAILURE_RETRY(stat(path, facts)) < 0)
        return error_system(errno, "cannot find %s", path);
    return KILN_OK;
}

kiln_status fs_stat_link(const char *path, struct stat *facts)
{
    if (TEMP_FAILURE_RETRY(lstat(path, facts)) < 0)
        return error_system(errno, "cannot find %s", path);
    return KILN_OK;
}

struct file_version fs_version(const char *path)
{
    struct stat facts;
    if (TEMP_FAILURE_RETRY(stat(path, &facts)) < 0)
        return (struct file_version){0};
    return (struct file_version){(int64_t)facts.st_ino, facts.st_mtim.tv_sec,
                                 facts.st_mtim.tv_nsec};
}

bool fs_has_changed(const char *path, struct file_version since)
{
    struct file_version now = fs_version(path);
    return !memory_is_zero(&now, sizeof now) && memcmp(&now, &since, sizeof now) != 0;
}

kiln_status fs_exists(const char *path, bool *exists)
{
    struct stat facts;
    *exists = TEMP_FAILURE_RETRY(lstat(path, &facts)) == 0;
    if (!*exists && errno != ENOENT && errno != ENOTDIR)
        return error_system(errno, "cannot look for %s", path);
    return KILN_OK;
}

kiln_status fs_check_writable(const char *directory)
{
    if (TEMP_FAILURE_RETRY(faccessat(AT_FDCWD, directory, W_OK, AT_EACCESS)) < 0)
        return error_system(errno, "cannot write to %s", directory);
    return KILN_OK;
}

int64_t fs_free_bytes(const char *path)
{
    struct statvfs facts;
    return TEMP_FAILURE_RETRY(statvfs(path, &facts)) == 0
               ? (int64_t)(facts.f_bavail * facts.f_frsize)
               : -1;
}

static kiln_status read_names(DIR *stream, const char *directory, name_vector *names)
{
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(stream);
        if (!entry && errno == EINTR)
            continue;
        if (!entry)
            return errno ? error_system(errno, "cannot list %s", directory) : KILN_OK;
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        TRY(PUSH(*names, NULL));
        TRY(DUPLICATE(names->items[names->count - 1], entry->d_name));
    }
}

kiln_status fs_list(const char *directory, name_vector *names)
{
    *names = (name_vector){0};
    DIR *stream;
    while (!(stream = opendir(directory)))
        if (errno != EINTR)
            return error_system(errno, "cannot list %s", directory);
    kiln_status status = read_names(stream, directory, names);
    closedir(stream);
    if (status < 0)
        fs_free_names(names);
    return status;
}

void fs_free_names(name_vector *names)
{
    for (size_t i = 0; i < names->count; i++)
        free(names->items[i]);
    free(names->items);
    *names = (name_vector){0};
}

kiln_status fs_make_directory(const char *path)
{
    /* EEXIST: another process was faster, or NFS repeated the request. */
    if (TEMP_FAILURE_RETRY(mkdir(path, 0777)) < 0 && errno != EEXIST)
        return error_system(errno, "cannot create the directory %s", path);
    return KILN_OK;
}

kiln_status fs_make_directories(const char *path)
{
    bool exists;
    TRY(fs_exists(path, &exists));
    if (exists)
        return KILN_OK;
    char prefix[PATH_MAX], parent[PATH_MAX];
    for (const char *end = path; *end;) {
        end += strspn(end, "/");
        end += strcspn(end, "/");
        TRY(fs_path(prefix, "%.*s", (int)(end - path), path));
        TRY(fs_exists(prefix, &exists));
        if (exists)
            continue;
        TRY(fs_make_directory(prefix));
        fs_parent(parent, prefix);
        TRY(fs_sync_directory(parent));
    }
    return KILN_OK;
}

kiln_status fs_sync_directory(const char *path)
{
    int fd;
    TRY(fs_open(&fd, path, O_RDONLY | O_DIRECTORY, 0));
    /* EINVAL: the file system has no such operation, as its directory changes are synchronous. */
    int code = TEMP_FAILURE_RETRY(fsync(fd)) < 0 && errno != EINVAL ? errno : 0;
    fs_close(fd);
    return code ? error_system(code, "cannot sync the directory %s", path) : KILN_OK;
}

kiln_status fs_sync_ancestors(const char *path)
{
    char child[PATH_MAX], parent[PATH_MAX];
    struct stat own, above;
    TRY(fs_stat(path, &own));
    for (COPY_TEXT(child, path); strcmp(child, "/") != 0; COPY_TEXT(child, parent)) {
        fs_parent(parent, child);
        TRY(fs_stat(parent, &above));
        if (above.st_dev != own.st_dev)
            break;
        kiln_status status = fs_sync_directory(parent);
        if (status != KILN_ERR_PERMISSION)
            TRY(status);
    }
    return KILN_OK;
}

kiln_status fs_rename(const char *from, const char *to)
{
    struct stat source, target;
    TRY(fs_stat_link(from, &source));
    if (TEMP_FAILURE_RETRY(rename(from, to)) == 0)
        return KILN_OK;
    int code = errno;
    if (fs_stat_link(to, &target) == KILN_OK && target.st_ino == source.st_ino)
        return KILN_OK;
    return error_system(code, "cannot rename %s to %s", from, to);
}

kiln_status fs_remove(const char *path)
{
    if (TEMP_FAILURE_RETRY(unlink(path)) == 0 || errno == ENOENT)
        return KILN_OK;
    if (errno == EISDIR && (TEMP_FAILURE_RETRY(rmdir(path)) == 0 || errno == ENOENT))
        return KILN_OK;
    return error_system(errno, "cannot remove %s", path);
}
