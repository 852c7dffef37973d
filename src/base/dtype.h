#ifndef KILN_BASE_DTYPE_H
#define KILN_BASE_DTYPE_H

#include "base/text.h"

/* The real type of a complex dtype's two parts; any other dtype itself. */
kiln_dtype dtype_part(kiln_dtype dtype);

bool dtype_is_signed_integer(kiln_dtype dtype);
bool dtype_is_text(kiln_dtype dtype);

/* Reverses the byte order of each number. Records stay as they are. */
void dtype_swap(kiln_dtype dtype, void *data, size_t bytes);

/* "float64", or "record of 24 bytes". */
struct phrase dtype_phrase(kiln_dtype dtype, size_t element_size);

/* Checks the dtype, element size, order, shape and lossy settings, and sets `raw_bytes`. */
kiln_status field_info_check(kiln_field_info *info);

#endif
