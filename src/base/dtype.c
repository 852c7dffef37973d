#include "base/dtype.h"

#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "base/memory.h"
#include "base/number.h"
#include "base/text.h"

static const struct {
    const char *name;
    size_t size;
} dtypes[] = {
    [KILN_INT8] = {"int8", 1},
    [KILN_INT16] = {"int16", 2},
    [KILN_INT32] = {"int32", 4},
    [KILN_INT64] = {"int64", 8},
    [KILN_UINT8] = {"uint8", 1},
    [KILN_UINT16] = {"uint16", 2},
    [KILN_UINT32] = {"uint32", 4},
    [KILN_UINT64] = {"uint64", 8},
    [KILN_FLOAT16] = {"float16", 2},
    [KILN_FLOAT32] = {"float32", 4},
    [KILN_FLOAT64] = {"float64", 8},
    [KILN_COMPLEX64] = {"complex64", 8},
    [KILN_COMPLEX128] = {"complex128", 16},
    [KILN_BOOL] = {"bool", 1},
    [KILN_RECORD] = {"record", 0},
    [KILN_TEXT] = {"text", 1},
    [KILN_PADDED_TEXT] = {"text", 1},
};

const char *kiln_dtype_name(kiln_dtype dtype)
{
    return (size_t)dtype < COUNT_OF(dtypes) ? dtypes[dtype].name : NULL;
}

size_t kiln_dtype_size(kiln_dtype dtype)
{
    return (size_t)dtype < COUNT_OF(dtypes) ? dtypes[dtype].size : 0;
}

kiln_dtype kiln_dtype_from_name(const char *name)
{
    size_t found = 0;
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0); /* static, so it cannot fail */
    for (size_t i = 1; name && !found && i < COUNT_OF(dtypes); i++)
        if (strcasecmp_l(name, dtypes[i].name, plain) == 0)
            found = i;
    freelocale(plain);
    return (kiln_dtype)found;
}

kiln_dtype dtype_part(kiln_dtype dtype)
{
    return dtype == KILN_COMPLEX64 ? KILN_FLOAT32 : dtype == KILN_COMPLEX128 ? KILN_FLOAT64 : dtype;
}

bool dtype_is_signed_integer(kiln_dtype dtype)
{
    return dtype >= KILN_INT8 && dtype <= KILN_INT64;
}

bool dtype_is_text(kiln_dtype dtype)
{
    return dtype == KILN_TEXT || dtype == KILN_PADDED_TEXT;
}

#define DEFINE_SWAP(bits)                                                                          \
    VECTORIZED static void swap##bits(uint##bits##_t *numbers, size_t bytes)                       \
    {                                                                                              \
        for (size_t i = 0; i < bytes / sizeof *numbers; i++)                                       \
            numbers[i] = __builtin_bswap##bits(numbers[i]);                                        \
    }
DEFINE_SWAP(16)
DEFINE_SWAP(32)
DEFINE_SWAP(64)

void dtype_swap(kiln_dtype dtype, void *data, size_t bytes)
{
    size_t width = kiln_dtype_size(dtype_part(dtype));
    if (width == 2)
        swap16(data, bytes);
    else if (width == 4)
        swap32(data, bytes);
    else if (width == 8)
        swap64(data, bytes);
}

struct phrase dtype_phrase(kiln_dtype dtype, size_t element_size)
{
    struct phrase phrase;
    if (dtype == KILN_RECORD)
        snprintf(phrase.text, sizeof phrase.text, "record of %zu bytes", element_size);
    else
        COPY_TEXT(phrase.text, kiln_dtype_name(dtype));
    return phrase;
}

static kiln_status check_lossy(const kiln_field_info *info)
{
    if ((unsigned)info->lossy > KILN_LOSSY_BOUND)
        return FAIL(KILN_ERR_INVALID, "%d is not a kiln_lossy", (int)info->lossy);
    if (info->lossy && info->dtype != KILN_FLOAT32 && info->dtype != KILN_FLOAT64)
        return FAIL(KILN_ERR_INVALID, "lossy storage needs float32 or float64, not %s",
                    kiln_dtype_name(info->dtype));
    if (info->lossy != KILN_LOSSY_BOUND && info->error_bound != 0)
        return FAIL(KILN_ERR_INVALID, "error_bound needs lossy = KILN_LOSSY_BOUND");
    if (info->lossy == KILN_LOSSY_BOUND && !(info->error_bound > 0 && isfinite(info->error_bound)))
        return FAIL(KILN_ERR_INVALID, "error_bound must be positive and finite");
    return KILN_OK;
}

static kiln_status check_shape(kiln_field_info *info)
{
    /* Empty dimensions count as one, so that no stride of an empty array overflows either. */
    int64_t bytes = (int64_t)info->element_size;
    bool empty = false;
    for (int d = 0; d < info->ndim; d++) {
        if (info->shape[d] < 0)
            return FAIL(KILN_ERR_INVALID, "the shape %s has a negative extent",
                        phrase_tuple(info->ndim, info->shape).text);
        if (!size_multiply(&bytes, MAX(info->shape[d], 1)))
            return FAIL(KILN_ERR_INVALID, "the size of shape %s overflows the limit of 2^53 bytes",
                        phrase_tuple(info->ndim, info->shape).text);
        if (!isfinite(info->origin[d]) || !isfinite(info->spacing[d]))
            return FAIL(KILN_ERR_INVALID, "origin and spacing must be finite");
        empty |= info->shape[d] == 0;
    }
    info->raw_bytes = empty ? 0 : bytes;
    return KILN_OK;
}

kiln_status field_info_check(kiln_field_info *info)
{
    if (info->dtype < KILN_INT8 || info->dtype > KILN_RECORD)
        return FAIL(KILN_ERR_INVALID, "dtype %d is not one for an array", (int)info->dtype);
    if (info->element_size == 0 || info->element_size > (size_t)GIB)
        return FAIL(KILN_ERR_INVALID, "record_size is %zu; expected 1 byte to 1 GiB",
                    info->element_size);
    if (info->record_type &&
        (strlen(info->record_type) > KILN_MAX_RECORD_TYPE || !text_is_utf8(info->record_type)))
        return FAIL(KILN_ERR_INVALID, "record_type must be UTF-8 of at most %d bytes",
                    KILN_MAX_RECORD_TYPE);
    if (info->ndim < 1 || info->ndim > KILN_MAX_DIMS)
        return FAIL(KILN_ERR_INVALID, "ndim is %d; expected 1 to %d", info->ndim, KILN_MAX_DIMS);
    if (info->order != KILN_ORDER_C && info->order != KILN_ORDER_F)
        return FAIL(KILN_ERR_INVALID, "order must be KILN_ORDER_C or KILN_ORDER_F");
    TRY(check_lossy(info));
    return check_shape(info);
}
