#include "format/value.h"

#include <float.h>
#include <math.h>

#include "base/dtype.h"
#include "base/memory.h"
#include "base/number.h"

union element {
    uint64_t bits;
    double float64;
    float float32;
};

/* Where an element of `size` bytes lies within 64 bits. */
static size_t low_end(size_t size)
{
    return HOST_IS_BIG_ENDIAN ? sizeof(uint64_t) - size : 0;
}

static void encode_element(struct draft *draft, cJSON *array, kiln_dtype dtype, const char *data)
{
    size_t size = kiln_dtype_size(dtype);
    uint64_t bits = 0;
    union element real;
    memcpy((char *)&bits + low_end(size), data, size);
    memcpy(&real, data, size);

    if (dtype == KILN_FLOAT32 || dtype == KILN_FLOAT64) {
        double number = dtype == KILN_FLOAT32 ? real.float32 : real.float64;
        /* Subnormals go as bits: programs built with -ffast-math flush them to zero. */
        bool is_zero = bits << (65 - 8 * size) == 0;
        if (is_zero || (isfinite(number) && fabs(number) >= (size == 4 ? FLT_MIN : DBL_MIN))) {
            draft_real(draft, array, NULL, number);
            return;
        }
    } else if (dtype != KILN_FLOAT16) {
        bool is_signed = dtype_is_signed_integer(dtype);
        size_t sign_bits = is_signed ? 64 - 8 * size : 0;
        int64_t number = (int64_t)(bits << sign_bits) >> sign_bits;
        if (number >= (is_signed ? -MAX_EXACT : 0) && number <= MAX_EXACT) {
            draft_integer(draft, array, NULL, number);
            return;
        }
    }
    draft_hex(draft, array, NULL, bits);
}

void value_encode(struct draft *draft, cJSON *object, const kiln_value_info *value)
{
    draft_text(draft, object, "name", value->name);
    draft_text(draft, object, "dtype", kiln_dtype_name(value->dtype));
    if (value->dtype == KILN_TEXT) {
        draft_text(draft, object, "data", value->data);
        return;
    }
    cJSON *elements = draft_array(draft, object, "data");
    kiln_dtype part = dtype_part(value->dtype);
    size_t bytes = value->count * kiln_dtype_size(value->dtype);
    for (size_t at = 0; at < bytes; at += kiln_dtype_size(part))
        encode_element(draft, elements, part, (const char *)value->data + at);
}

static void decode_element(kiln_status *status, const cJSON *item, kiln_dtype dtype, char *data)
{
    size_t size = kiln_dtype_size(dtype), from = low_end(size);
    union element element;
    if (cJSON_IsString(item) || dtype == KILN_FLOAT16) {
        element.bits = json_get_hex(status, item, NULL);
    } else if (dtype == KILN_FLOAT64) {
        element.float64 = json_get_real(status, item, NULL);
    } else if (dtype == KILN_FLOAT32) {
        element.float32 = (float)json_get_real(status, item, NULL);
        from = 0;
    } else {
        bool is_signed = dtype_is_signed_integer(dtype);
        int64_t most = size == 8 ? MAX_EXACT : (INT64_C(1) << (8 * size - is_signed)) - 1;
        element.bits = (uint64_t)json_get_integer(status, item, NULL, is_signed ? ~most : 0, most);
    }
    memcpy(data, (char *)&element + from, size);
}

static kiln_status check_size(size_t bytes)
{
    if (bytes <= KILN_MAX_VALUE)
        return KILN_OK;
    return FAIL(KILN_ERR_DAMAGED, "it has %zu bytes, past the limit of %d", bytes, KILN_MAX_VALUE);
}

void value_decode(kiln_status *status, const cJSON *object, kiln_value_info *value)
{
    value->name = json_get_text(status, object, "name");
    THEN(*status, text_check_name(value->name));
    value->dtype = kiln_dtype_from_name(json_get_text(status, object, "dtype"));
    size_t size = kiln_dtype_size(value->dtype);
    if (size == 0) {
        THEN(*status, FAIL(KILN_ERR_DAMAGED, "\"dtype\" is not one for a value"));
        return;
    }
    char *data = NULL;
    if (value->dtype == KILN_TEXT) {
        const char *text = json_get_text(status, object, "data");
        value->count = strlen(text) + 1;
        THEN(*status, check_size(value->count - 1)); /* padded text has no room for a NUL */
        THEN(*status, DUPLICATE(data, text));
        value->data = data;
        return;
    }

    const cJSON *elements = json_get(status, object, "data", cJSON_Array);
    kiln_dtype part = dtype_part(value->dtype);
    size_t bytes = (size_t)cJSON_GetArraySize(elements) * kiln_dtype_size(part);
    if (bytes % size != 0)
        THEN(*status, FAIL(KILN_ERR_DAMAGED, "a complex number lacks its second part"));
    THEN(*status, check_size(bytes));
    THEN(*status, ALLOCATE(data, bytes));
    value->data = data;
    value->count = bytes / size;
    for (const cJSON *item = data ? elements->child : NULL; item; item = item->next) {
        decode_element(status, item, part, data);
        data += kiln_dtype_size(part);
    }
}
