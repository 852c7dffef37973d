#include "format/npy.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/dtype.h"
#include "base/memory.h"
#include "base/number.h"
#include "format/npy_type.h"

#define MAGIC "\x93NUMPY"
#define MAGIC_SIZE (sizeof MAGIC - 1)
#define LENGTH_AT (MAGIC_SIZE + 2)
#define UTF8_VERSION 3 /* the earlier ones are Latin-1 */

#define PAGE_ALIGNMENT 4096
#define NUMPY_ALIGNMENT 64
#define NUMPY_MAX_HEADER 10000 /* what numpy.load takes by default */

static size_t length_width(int version)
{
    return version == 1 ? 2 : 4;
}

static kiln_status check_magic(const char *bytes, size_t size)
{
    if (size == 0)
        return FAIL(KILN_ERR_DAMAGED, "the file is empty");
    if (memcmp(bytes, MAGIC, MIN(size, MAGIC_SIZE)) == 0)
        return KILN_OK;
    bool is_zip = size >= 2 && memcmp(bytes, "PK", 2) == 0;
    return FAIL(KILN_ERR_FOREIGN, "not a .npy file: %s",
                is_zip ? "it is a zip archive, as numpy.savez writes; unzip it"
                       : "it does not start with NumPy's magic string");
}

static kiln_status find_dictionary(const char *bytes, size_t size, struct literal *text)
{
    TRY(check_magic(bytes, size));
    if (size < LENGTH_AT + length_width(UTF8_VERSION))
        return FAIL(KILN_ERR_DAMAGED, "the file is truncated within its header, at %zu bytes",
                    size);
    const unsigned char *numbers = (const unsigned char *)bytes;
    int version = numbers[MAGIC_SIZE], minor = numbers[MAGIC_SIZE + 1];
    if (version < 1 || version > UTF8_VERSION || minor != 0)
        return FAIL(KILN_ERR_VERSION, "the .npy version is %d.%d; expected 1.0, 2.0 or 3.0",
                    version, minor);

    int64_t start = (int64_t)(LENGTH_AT + length_width(version)), end = start;
    for (size_t i = 0; i < length_width(version); i++)
        end += (int64_t)numbers[LENGTH_AT + i] << 8 * i;
    if (end > NPY_MAX_HEADER)
        return FAIL(KILN_ERR_DAMAGED, "the header claims %" PRId64 " bytes; the limit is %d", end,
                    NPY_MAX_HEADER);
    if ((size_t)end > size)
        return FAIL(KILN_ERR_DAMAGED,
                    "the file is truncated within its header: expected %" PRId64
                    " bytes, found %zu",
                    end, size);
    *text = (struct literal){bytes + start, bytes + end};
    return KILN_OK;
}

static kiln_status keep_description(struct literal text, bool is_utf8, char *out)
{
    size_t length = 0;
    for (; text.at < text.end && length <= KILN_MAX_RECORD_TYPE; text.at++) {
        unsigned char byte = (unsigned char)*text.at;
        if (!is_utf8 && byte >= 0x80) {
            out[length++] = (char)(0xc0 | byte >> 6);
            byte = 0x80 | (byte & 0x3f);
        }
        out[length++] = (char)byte;
    }
    out[length] = '\0';
    if (length > KILN_MAX_RECORD_TYPE)
        return FAIL(KILN_ERR_DAMAGED, "the description of the element type is longer than %d bytes",
                    KILN_MAX_RECORD_TYPE);
    return KILN_OK;
}

static kiln_status take_description(struct literal *text, bool is_utf8, kiln_array_info *info)
{
    literal_skip_blanks(text);
    const char *start = text->at;
    struct npy_type type;
    TRY(npy_type_take(text, &type));
    if (type.size < 1 || type.size > GIB)
        return FAIL(KILN_ERR_DAMAGED, "an element has %" PRId64 " bytes; expected 1 byte to 1 GiB",
                    type.size);
    info->dtype = type.dtype;
    info->element_size = (size_t)type.size;
    info->big_endian = type.big_endian;
    return keep_description((struct literal){start, text->at}, is_utf8, info->record_type);
}

static kiln_status take_order(struct literal *text, kiln_array_info *info)
{
    if (literal_take(text, "True"))
        info->order = KILN_ORDER_F;
    else if (literal_take(text, "False"))
        info->order = KILN_ORDER_C;
    else
        return FAIL(KILN_ERR_DAMAGED, "the header's 'fortran_order' is neither True nor False");
    return KILN_OK;
}

static kiln_status take_shape(struct literal *text, kiln_array_info *info)
{
    bool is_valid = literal_take(text, "(");
    while (is_valid && !literal_take(text, ")")) {
        if (info->ndim == KILN_MAX_DIMS)
            return FAIL(KILN_ERR_DAMAGED,
                        "the shape has more than %d dimensions, which is the limit", KILN_MAX_DIMS);
        int64_t *extent = &info->shape[info->ndim++];
        is_valid = literal_take_size(text, extent) && literal_take_separator(text, ")");
        if (is_valid && *extent > MAX_EXACT)
            return FAIL(KILN_ERR_DAMAGED, "an extent of the shape overflows the limit of 2^53");
    }
    return is_valid
               ? KILN_OK
               : FAIL(KILN_ERR_DAMAGED, "the header's 'shape' is not a tuple of sizes from 0 up");
}

static kiln_status take_dictionary(struct literal *text, bool is_utf8, kiln_array_info *info)
{
    bool has_shape = false;
    bool is_valid = literal_take(text, "{");
    while (is_valid && !literal_take(text, "}")) {
        struct literal key;
        is_valid = literal_take_string(text, &key) && literal_take(text, ":");
        if (is_valid && !info->dtype && literal_equals(key, "descr")) {
            TRY(take_description(text, is_utf8, info));
        } else if (is_valid && !info->order && literal_equals(key, "fortran_order")) {
            TRY(take_order(text, info));
        } else if (is_valid && !has_shape && literal_equals(key, "shape")) {
            TRY(take_shape(text, info));
            has_shape = true;
        } else {
            is_valid = false;
        }
        is_valid = is_valid && literal_take_separator(text, "}");
    }
    if (!is_valid || !literal_is_over(text) || !info->dtype || !info->order || !has_shape)
        return FAIL(KILN_ERR_DAMAGED, "the header is not a dictionary of 'descr', 'fortran_order' "
                                      "and 'shape', each once");
    return KILN_OK;
}

kiln_field_info npy_field_info(const kiln_array_info *info)
{
    kiln_field_info field = {
        .name = "array",
        .dtype = info->dtype,
        .order = info->order,
        .ndim = MAX(info->ndim, 1),
        .shape = {1},
        .element_size = info->element_size,
        .record_type = info->dtype == KILN_RECORD ? info->record_type : NULL,
        .big_endian = info->big_endian,
    };
    memcpy(field.shape, info->shape, (size_t)info->ndim * sizeof *field.shape);
    return field;
}

kiln_status npy_decode(const void *bytes, size_t size, kiln_array_info *info, int64_t *data_bytes)
{
    memset(info, 0, sizeof *info);
    struct literal text;
    TRY(find_dictionary(bytes, size, &text));
    info->data_offset = text.end - (const char *)bytes;
    TRY(take_dictionary(&text, ((const char *)bytes)[MAGIC_SIZE] == UTF8_VERSION, info));
    kiln_field_info field = npy_field_info(info);
    if (field_info_check(&field) < 0)
        return KILN_ERR_DAMAGED;
    *data_bytes = field.raw_bytes;
    return KILN_OK;
}

static kiln_status check_description(const kiln_array_info *info)
{
    struct literal text = {info->record_type, strchr(info->record_type, '\0')};
    struct npy_type type;
    if (ERROR_IN(npy_type_take(&text, &type), "record_type") < 0)
        return KILN_ERR_INVALID;
    if (!literal_is_over(&text))
        return FAIL(KILN_ERR_INVALID, "record_type has \"%.40s\" after its end", text.at);
    if ((size_t)type.size != info->element_size)
        return FAIL(KILN_ERR_INVALID,
                    "record_type describes %" PRId64 " bytes, but record_size is %zu", type.size,
                    info->element_size);
    return KILN_OK;
}

static bool is_ascii(const char *text)
{
    while (*text && (unsigned char)*text < 0x80)
        text++;
    return !*text;
}

kiln_status npy_encode(const kiln_array_info *info, char *header, size_t *size)
{
    TRY(check_description(info));
    int version = is_ascii(info->record_type) ? 1 : UTF8_VERSION;
    size_t start = LENGTH_AT + length_width(version);
    char *end = header + start;
    end += sprintf(end, "{'descr': %s, 'fortran_order': %s, 'shape': (", info->record_type,
                   info->order == KILN_ORDER_F ? "True" : "False");
    for (int d = 0; d < info->ndim; d++)
        end += sprintf(end, "%s%" PRId64, d ? ", " : "", info->shape[d]);
    end += sprintf(end, "%s), }", info->ndim == 1 ? "," : "");

    int64_t needed = end - header + 1;
    *size = (size_t)round_up(needed, PAGE_ALIGNMENT);
    if (*size > NUMPY_MAX_HEADER)
        *size = (size_t)round_up(needed, NUMPY_ALIGNMENT);
    memset(end, ' ', (size_t)(header + *size - end));
    header[*size - 1] = '\n';

    memcpy(header, MAGIC, MAGIC_SIZE);
    header[MAGIC_SIZE] = (char)version;
    header[MAGIC_SIZE + 1] = 0;
    for (size_t i = 0; i < length_width(version); i++)
        header[LENGTH_AT + i] = (char)((*size - start) >> 8 * i);
    return KILN_OK;
}
