/* The three reports of `kiln show`. */
#ifndef KILN_CLI_SHOW_H
#define KILN_CLI_SHOW_H

#include <kiln.h>

typedef struct show_subject {
    kiln_checkpoint *checkpoint;
    const kiln_field_info **fields;
    size_t field_count;
    size_t value_count; /* none when fields were named */
    bool in_full;       /* long values and rank maps are not cut short */
} show_subject;

void show_text(const show_subject *subject);
void show_json(const show_subject *subject);

typedef enum show_files_form { FILES_TABLE, FILES_PATHS, FILES_JSON } show_files_form;

/* The files that `box` of the fields needs; NULL is all of each. Returns the exit status. */
int show_files(const show_subject *subject, const char *box, show_files_form form);

/* Calls `visit` for each rank map, with the subject's fields that have it. */
typedef void show_map_fn(const show_subject *subject, const kiln_field_info *const *fields,
                         size_t count);
void show_each_map(const show_subject *subject, show_map_fn *visit);

#endif
