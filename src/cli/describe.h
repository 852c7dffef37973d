/* What several commands say about checkpoints and catalogs. */
#ifndef KILN_CLI_DESCRIBE_H
#define KILN_CLI_DESCRIBE_H

#include "cli/common/text.h"

#include <kiln.h>

/* Adds to a comma-separated list. */
void add_note(cli_phrase *notes, const char *note);
/* "sharded, lossy, 3 non-finite": what sets a checkpoint apart from a plain one. */
cli_phrase describe_traits(const kiln_info *info);
/* "pid 4242 on node7, job 1234" */
cli_phrase describe_writer(const kiln_writer *writer);
cli_phrase describe_age(int64_t since);
/* A checkpoint's state: "ok", "damaged", "deleted" or "unreadable". */
const char *describe_status(kiln_status status);
/* "float64" or "record(24)"; "text", "int32" or "int32[3]". */
cli_phrase describe_field_type(const kiln_field_info *field);
cli_phrase describe_value_type(const kiln_value_info *value);

/* A sum that stops at INT64_MAX, as metadata may claim any size. */
int64_t add_bytes(int64_t total, int64_t bytes);

/* These write members into the current JSON object. */
void info_members(const kiln_info *info);
void entry_members(const kiln_entry *entry);

/* The entry that a restore would try first, or NULL. */
const kiln_entry *newest_usable(const kiln_catalog *catalog);
/* The newest of `step` or of all, in any state. Prints the error and returns NULL if there is
 * none. */
const kiln_entry *pick_entry(const kiln_catalog *catalog, const char *path, int64_t step);

#endif
