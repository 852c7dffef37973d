/* Elements of any numeric dtype, at any alignment. */
#ifndef KILN_CLI_ELEMENT_H
#define KILN_CLI_ELEMENT_H

#include "cli/common/text.h"

#include <kiln.h>
#include <math.h>
#include <string.h>

#define CLI_LOAD(type, element) (*(type *)memcpy(&(type){0}, (element), sizeof(type)))

/* For a static function whose loops should use the widest vectors that the processor has. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) &&                            \
    !defined(__SANITIZE_THREAD__)
#define CLI_VECTORIZED                                                                             \
    __attribute__((target_clones("arch=x86-64-v4", "avx2", "default"), optimize("O3")))
#else
#define CLI_VECTORIZED
#endif

/* Integers keep all their digits in `magnitude`; `real` is then the nearest double. */
typedef struct cli_number {
    double real;
    double imaginary;
    uint64_t magnitude;
    bool is_integer; /* bool included */
    bool is_complex;
} cli_number;

/* Records and text give zero. */
cli_number cli_element(kiln_dtype dtype, const void *element);

/* 2 for complex numbers, else 1. */
static inline size_t cli_parts(kiln_dtype dtype)
{
    return dtype == KILN_COMPLEX64 || dtype == KILN_COMPLEX128 ? 2 : 1;
}

/* Many elements at once, as the nearest doubles: one for each of their parts. */
void cli_reals(kiln_dtype dtype, const void *elements, size_t count, double *reals);

/* hypot is slow, and only needed where the squares leave the range of a double. */
static inline double cli_modulus(double real, double imaginary)
{
    double square = real * real + imaginary * imaginary;
    return square > 1e-290 && square < 1e290 ? sqrt(square) : hypot(real, imaginary);
}

/* Exact. A record is shown in hexadecimal, cut short after 16 bytes. */
cli_phrase cli_element_text(kiln_dtype dtype, size_t size, const void *element);
/* A complex number is [real, imaginary], and a record is its text. */
void cli_element_json(const char *key, kiln_dtype dtype, size_t size, const void *element);

/* A number that is known to fit `dtype`, with no more digits than that needs. */
cli_phrase cli_real_text(kiln_dtype dtype, double number);

#endif
