/* From Fortran's descriptors to Kiln's structs.
 *
 * An absent optional argument is NULL. A bad argument is noted in `*problem`, which becomes the
 * field's problem, so that the library reports it on every rank. The first problem stays.
 * No function of the Fortran run-time library is called.
 */
#ifndef KILN_FORTRAN_DESCRIPTOR_H
#define KILN_FORTRAN_DESCRIPTOR_H

#include <ISO_Fortran_binding.h>
#include <kiln.h>
#include <string.h>

typedef const CFI_cdesc_t *descriptor;

/* Each specific of a Fortran generic needs a symbol of its own, but they share one function. */
#define EXPORT_AS(symbol, function)                                                                \
    KILN_API __typeof__(function) kiln_fortran_##symbol __attribute__((alias(#function)))

/* The text without its trailing blanks, until the calling function returns. */
#define C_STRING(text) strndupa((text)->base_addr, kiln_fortran_trimmed(text))
size_t kiln_fortran_trimmed(descriptor text);

/* The cells of one array that a rank owns. Fortran's type(kiln_box) holds one. */
typedef union part {
    struct {
        const void *mark; /* tells a part from the program's own records */
        kiln_box box;
        const char *problem;
        size_t element_size;
        kiln_dtype dtype;
        int ndim;
    };
    int64_t opaque[64];
} part;

/* Without `start`, a pointer's indices are the global ones, and other arrays start at 1. */
part kiln_fortran_part(descriptor array, descriptor start, descriptor halo, descriptor shared);

/* A nameless field made of this part. Without `shape`, the part is the whole. */
kiln_field kiln_fortran_field(const part *cells, descriptor shape);

/* Reads exactly `count` integers of any kind; a scalar counts as one. False if `list` is anything
 * else. An absent list leaves `numbers` alone. */
bool kiln_fortran_integers(descriptor list, int count, int64_t *numbers);

static inline void require(bool condition, const char **problem, const char *message)
{
    if (!condition && !*problem)
        *problem = message;
}

static inline void *element_at(descriptor list, int index)
{
    return (char *)list->base_addr + (list->rank ? index * list->dim[0].sm : 0);
}

#endif
