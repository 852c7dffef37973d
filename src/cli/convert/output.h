/* An output file appears whole and durable, or not at all. It is written under a hidden name in
 * the same directory, with the same extension, and replaces a file only if asked to. */
#ifndef KILN_CONVERT_OUTPUT_H
#define KILN_CONVERT_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

#include "cli/convert/path.h"

typedef struct output {
    const char *path;
    const char *directory; /* absolute, without symbolic links */
    const char *draft;     /* write here */
    bool replace;
} output;

/* Creates missing directories and an empty draft. */
bool output_begin(output *self, const char *path, bool replace);

/* Says that more bytes were written. The device starts on them, so that the final sync has little
 * to do, and what it has finished leaves the page cache, whose pages are then used again. */
void output_hurry(const output *self, size_t bytes);

/* Publishes the draft if `written`, and removes it otherwise. */
bool output_finish(const output *self, bool written);

/* The draft as a stream. Closing reports any failed write. */
FILE *output_open(const output *self);
bool output_close(const output *self, FILE *stream);

#endif
