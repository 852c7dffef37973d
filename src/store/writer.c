#include "store/writer.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/number.h"
#include "base/quantity.h"
#include "base/text.h"

/* One line of tab-separated words, padded so that a rewrite needs no new space. */
#define RECORD_BYTES 256
#define RECORD_WORDS 6

static const char *const endings[] = {[KILN_WRITER_DIED] = "failed",
                                      [KILN_WRITER_STOPPED] = "stopped",
                                      [KILN_WRITER_CLOSED] = "closed"};

static void find_host(char *host, size_t size)
{
    char name[HOST_NAME_MAX + 1] = "";
    gethostname(name, sizeof name - 1);
    text_printable(host, size, name);
}

/* From PBS, LSF, `kiln run` or Slurm. A `kiln run` outside Slurm may make each launch a new Slurm
 * job, and they must still count as one. */
static void find_job(char *job, size_t size)
{
    static const char *const variables[] = {"PBS_JOBID", "LSB_JOBID", "KILN_JOB_ID",
                                            "SLURM_JOB_ID"};
    const char *id = NULL;
    for (size_t i = 0; !id && i < COUNT_OF(variables); i++)
        id = getenv(variables[i]);
    text_printable(job, size, id ? id : "");
}

bool job_was_restarted(void)
{
    const char *text = getenv("SLURM_RESTART_COUNT");
    int64_t restarts;
    return getenv("KILN_RELAUNCHED") ||
           (text && quantity_count(text, "", &restarts) && restarts > 0);
}

/* The record only informs, so a full disk must not keep a job from restoring. */
static void write_record(const struct writer *writer, const char *state)
{
    const kiln_writer *me = &writer->identity;
    char record[RECORD_BYTES + 1];
    int length = snprintf(record, sizeof record, "%s\t%s\t%" PRId64 "\t%" PRId64 "\t%s\t%s\t",
                          state, me->id, me->pid, me->opened, me->host, me->job);
    memset(record + length, ' ', RECORD_BYTES - (size_t)length);
    record[RECORD_BYTES - 1] = '\n';
    if (lock_write(writer->lock.fd, writer->path, record, RECORD_BYTES) < 0)
        warning_log("operators will not see this job's state: %s", kiln_last_error());
}

kiln_status writer_open(struct writer *writer, const char *store, double wait)
{
    *writer =
        (struct writer){.lock.fd = -1, .identity = {.state = KILN_WRITER_LIVE, .pid = getpid()}};
    kiln_writer *me = &writer->identity, other;
    TRY(text_new_uuid(me->id));
    find_host(me->host, sizeof me->host);
    find_job(me->job, sizeof me->job);
    TRY(fs_path(writer->path, "%s/" LOCK_NAME, store));

    kiln_status status = lock_take(&writer->lock, writer->path, wait);
    if (status == KILN_ERR_BUSY && writer_inspect(&other, store) == KILN_OK && *other.id)
        error_format("another job holds its lock: process %" PRId64 " on %s%s%s", other.pid,
                     other.host, *other.job ? ", job " : "", other.job);
    TRY(status);
    me->opened = (int64_t)calendar_seconds();
    write_record(writer, "open");
    return KILN_OK;
}

void writer_close(struct writer *writer, kiln_writer_state state)
{
    if (writer->lock.fd < 0)
        return;
    write_record(writer, endings[state]);
    lock_release(&writer->lock);
}

static kiln_writer_state unlocked_state(const kiln_writer *writer, const char *word,
                                        enum lock_state lock)
{
    for (int state = KILN_WRITER_DIED; state <= KILN_WRITER_CLOSED; state++)
        if (strcmp(word, endings[state]) == 0)
            return (kiln_writer_state)state;
    char host[sizeof writer->host];
    find_host(host, sizeof host);
    if (strcmp(host, writer->host) != 0)
        return KILN_WRITER_UNSEEN;
    bool is_gone = writer->pid <= 0 || (kill((pid_t)writer->pid, 0) < 0 && errno == ESRCH);
    return lock == LOCK_FREE || is_gone ? KILN_WRITER_DIED : KILN_WRITER_UNSEEN;
}

static kiln_status inspect_once(kiln_writer *writer, const char *path)
{
    *writer = (kiln_writer){0};
    char record[RECORD_BYTES + 1] = "", *rest = record, *words[RECORD_WORDS];
    enum lock_state lock;
    TRY(lock_inspect(path, &lock, record, RECORD_BYTES));
    for (int i = 0; i < RECORD_WORDS; i++)
        words[i] = strsep(&rest, "\t");
    if (rest && text_is_uuid(words[1])) {
        COPY_TEXT(writer->id, words[1]);
        writer->pid = strtoll(words[2], NULL, 10);
        writer->opened = strtoll(words[3], NULL, 10);
        text_printable(writer->host, sizeof writer->host, words[4]);
        text_printable(writer->job, sizeof writer->job, words[5]);
        writer->state = unlocked_state(writer, words[0], lock);
    }
    if (lock == LOCK_HELD)
        writer->state = KILN_WRITER_LIVE;
    return KILN_OK;
}

kiln_status writer_inspect(kiln_writer *writer, const char *store)
{
    char path[PATH_MAX];
    TRY(fs_path(path, "%s/" LOCK_NAME, store));
    TRY(inspect_once(writer, path));
    /* A writer that opened between the look at the lock and at the record only seems dead. */
    return writer->state == KILN_WRITER_DIED ? inspect_once(writer, path) : KILN_OK;
}

kiln_status kiln_writer_read(kiln_writer *writer, const char *store_path)
{
    kiln_status status = CHECK_GIVEN(writer);
    THEN(status, CHECK_GIVEN(store_path));
    THEN(status, writer_inspect(writer, store_path));
    if (status >= 0 && writer->state == KILN_WRITER_NONE) { /* perhaps it is no store at all */
        struct listing listing;
        status = listing_read_store(&listing, store_path);
        listing_free(&listing);
    }
    return error_log(status);
}
