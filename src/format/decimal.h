/* Numbers as decimal text that reads back exactly, several times faster than by printf. Call these
 * inside conventions_enter. Each ends its text with a NUL, and returns where that is. */
#ifndef KILN_FORMAT_DECIMAL_H
#define KILN_FORMAT_DECIMAL_H

#include <stdint.h>

#define DECIMAL_SIZE 32

char *decimal_integer(char *out, int64_t value);

/* For a finite value: 15 digits where they are enough, and otherwise 17. */
char *decimal_real(char *out, double value);

#endif
