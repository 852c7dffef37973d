/* Allocation that reports through the usual status and message. */
#ifndef KILN_BASE_MEMORY_H
#define KILN_BASE_MEMORY_H

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Points `pointer` at `count` zeroed elements; never at NULL, even for none. */
#define ALLOCATE(pointer, count)                                                                   \
    (((pointer) = calloc((size_t)(count) + ((count) == 0), sizeof(__typeof__(*(pointer)))))        \
         ? KILN_OK                                                                                 \
         : FAIL_NO_MEMORY())

#define DUPLICATE(pointer, text) (((pointer) = strdup(text)) ? KILN_OK : FAIL_NO_MEMORY())

/* Copies as much of `text` as fits into an array. */
#define COPY_TEXT(array, text) (*(char *)mempcpy(array, text, strnlen(text, sizeof(array) - 1)) = 0)

/* A growing array. It starts zeroed and ends with free(vector.items). */
#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

#define PUSH(vector, item)                                                                         \
    ((vector).items = vector_grown((vector).items, (vector).count, &(vector).capacity,             \
                                   sizeof(__typeof__(*(vector).items))),                           \
     (vector).items && (vector).count < (vector).capacity                                          \
         ? ((vector).items[(vector).count++] = (item), KILN_OK)                                    \
         : FAIL_NO_MEMORY())

#define SORT(vector, compare)                                                                      \
    sort_unless_ordered((vector).items, (vector).count, sizeof(__typeof__(*(vector).items)),       \
                        compare)

/* Most lists come in order. Returns whether this one did. */
static inline bool sort_unless_ordered(void *items, size_t count, size_t item_size,
                                       int (*compare)(const void *, const void *))
{
    for (size_t i = 1; i < count; i++)
        if (compare((char *)items + (i - 1) * item_size, (char *)items + i * item_size) > 0) {
            qsort(items, count, item_size, compare);
            return false;
        }
    return true;
}

/* Makes room for one more item if it can, and returns where the items now are. */
static inline void *vector_grown(void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (items && count < *capacity)
        return items;
    size_t larger = count < 8 ? 16 : 2 * count;
    void *moved = reallocarray(items, larger, item_size);
    if (!moved)
        return items;
    *capacity = larger;
    return moved;
}

static inline bool memory_is_zero(const void *memory, size_t size)
{
    const char *bytes = memory;
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

#define CHECK_RESERVED(object)                                                                     \
    (memory_is_zero((object)->reserved, sizeof(object)->reserved)                                  \
         ? KILN_OK                                                                                 \
         : FAIL(KILN_ERR_INVALID, "`reserved` is not zero; initialize the whole struct"))

#define CHECK_GIVEN(argument)                                                                      \
    ((argument) ? KILN_OK : FAIL(KILN_ERR_INVALID, "%s: `" #argument "` is NULL", __func__))

#endif
