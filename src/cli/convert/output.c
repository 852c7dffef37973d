#include "cli/convert/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/convert/interrupt.h"
#include "cli/convert/pool.h"
#include "cli/convert/report.h"

enum { HURRY_BYTES = 4 << 20 };

static bool fail_to_write(const output *self)
{
    return fail("cannot write %s: %s", self->path, strerror(errno));
}

static bool refuse_to_replace(const output *self)
{
    return fail("%s exists; use --force to replace it", self->path);
}

static bool sync_path(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool synced = fsync(descriptor) == 0 || errno == EINVAL; /* some have no sync for directories */
    return close(descriptor) == 0 && synced;
}

static const char *parent_of(const char *path)
{
    return dirname(pool_printf("%s", path));
}

static bool make_parents(const char *path)
{
    char *partial = pool_printf("%s", path);
    for (char *slash = strchr(partial + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (access(partial, F_OK) != 0 &&
            ((mkdir(partial, 0777) != 0 && errno != EEXIST) || !sync_path(parent_of(partial))))
            return false;
        *slash = '/';
    }
    return true;
}

bool output_begin(output *self, const char *path, bool replace)
{
    *self = (output){.path = path, .replace = replace};
    struct stat found;
    if (lstat(path, &found) == 0) {
        if (!S_ISREG(found.st_mode) && !S_ISLNK(found.st_mode))
            return fail("%s exists and is not a regular file", path);
        if (!replace)
            return refuse_to_replace(self);
    }
    if (!make_parents(path) ||
        !(self->directory = realpath(parent_of(path), pool_alloc(PATH_MAX, 1))))
        return fail_to_write(self);

    const char *extension = path_extension(path);
    char *draft = pool_printf("%s/.kiln-XXXXXX%s", self->directory, extension);
    interrupt_catch();
    int descriptor = mkstemps(draft, (int)strlen(extension));
    if (descriptor < 0)
        return fail_to_write(self);
    self->draft = draft;
    mode_t mask = umask(0);
    umask(mask);
    fchmod(descriptor, 0666 & ~mask);
    close(descriptor);
    return true;
}

void output_hurry(const output *self, size_t bytes)
{
    static size_t waiting;
    waiting += bytes;
    if (waiting < HURRY_BYTES)
        return;
    waiting = 0;
    int descriptor = open(self->draft, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0) {
        sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
        posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
        close(descriptor);
    }
}

/* Unlike rename, link refuses a name that was taken meanwhile, on network file systems too. */
static bool publish(const output *self)
{
    if (!self->replace) {
        if (link(self->draft, self->path) == 0)
            return unlink(self->draft) == 0 || fail_to_write(self);
        /* Any other error may only mean that the file system has no hard links. */
        if (errno == EEXIST || access(self->path, F_OK) == 0)
            return refuse_to_replace(self);
    }
    return rename(self->draft, self->path) == 0 || fail_to_write(self);
}

bool output_finish(const output *self, bool written)
{
    if (written && (sync_path(self->draft) || fail_to_write(self)) && publish(self))
        return sync_path(self->directory) || fail_to_write(self);
    unlink(self->draft);
    return false;
}

FILE *output_open(const output *self)
{
    FILE *stream = fopen(self->draft, "we");
    if (!stream)
        fail_to_write(self);
    return stream;
}

bool output_close(const output *self, FILE *stream)
{
    bool whole = !ferror(stream);
    return (fclose(stream) == 0 && whole) || fail_to_write(self);
}
