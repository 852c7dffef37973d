/* Text for names and messages, the same in every locale. */
#ifndef KILN_BASE_TEXT_H
#define KILN_BASE_TEXT_H

#include <fenv.h>
#include <kiln.h>
#include <locale.h>

#define UUID_SIZE 37

/* Returned by value, so that it can stand in the arguments of a message. */
struct phrase {
    char text[400];
};

struct phrase phrase_bytes(int64_t bytes);                   /* "1.5 GiB" */
struct phrase phrase_tuple(int ndim, const int64_t *values); /* "(4, 5, 6)" */

bool text_is_utf8(const char *text);

/* Copies `text`, with control characters and bytes that are not UTF-8 as \xNN. */
void text_printable(char *out, size_t size, const char *text);

/* Copies `text` so that a shell reads it as one word. */
void text_shell_word(char *out, size_t size, const char *text);

/* Whether `name` can name a field, a list or a value, and so a file. */
kiln_status text_check_name(const char *name);

kiln_status text_new_uuid(char *uuid);
bool text_is_uuid(const char *text);

/* Between these, this thread reads and writes numbers the same in every program: with a decimal
 * point, rounding to nearest, keeping subnormals, and without traps. */
struct conventions {
    locale_t locale;
    fenv_t arithmetic;
};
struct conventions conventions_enter(void);
void conventions_leave(const struct conventions *previous);

#endif
