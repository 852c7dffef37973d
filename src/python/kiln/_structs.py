"""The constants and structs of kiln.h. tests/languages compares them with the header."""

from ctypes import (
    POINTER,
    Structure,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_int,
    c_int64,
    c_size_t,
    c_uint64,
    c_void_p,
)

MAX_DIMS = 8
MAX_RECORD_TYPE = 10000
MAX_VALUE = 65536
LATEST = -1

OK, EMPTY, STOP = range(3)
(ERR_INVALID, ERR_MISMATCH, ERR_NOT_FOUND, ERR_FOREIGN, ERR_VERSION, ERR_DAMAGED, ERR_IO,
 ERR_NO_SPACE, ERR_PERMISSION, ERR_BUSY, ERR_STATE, ERR_NO_MEMORY) = range(-1, -13, -1)
WARNING = 1
RECORD, TEXT = 15, 16
ORDER_C, ORDER_F = 1, 2
LOSSY_NONE, LOSSY_16BIT, LOSSY_BOUND = range(3)
SHARE_AS_WRITTEN, SHARE_EVENLY, SHARE_RANGE = range(3)
LAYOUT_SHARDED = 1

Indices = c_int64 * MAX_DIMS
Coordinates = c_double * MAX_DIMS

_PLACE = [(name, Indices) for name in ("start", "count", "alloc", "inset", "strides", "shared")]


class kiln_box(Structure):
    _fields_ = [("data", c_void_p), *_PLACE, ("reserved", c_uint64 * 4)]


class kiln_field(Structure):
    _fields_ = [
        ("name", c_char_p), ("data", c_void_p), ("dtype", c_int), ("order", c_int),
        ("ndim", c_int), ("shape", Indices), *_PLACE,
        ("boxes", POINTER(kiln_box)), ("box_count", c_size_t),
        ("record_size", c_size_t), ("record_type", c_char_p),
        ("origin", Coordinates), ("spacing", Coordinates),
        ("lossy", c_int), ("error_bound", c_double), ("allow_lossy", c_bool), ("optional", c_bool),
        ("source", c_void_p), ("source_context", c_void_p), ("problem", c_char_p),
        ("reserved", c_uint64 * 7),
    ]


class kiln_list(Structure):
    _fields_ = [
        ("name", c_char_p), ("data", c_void_p), ("dtype", c_int), ("count", POINTER(c_int64)),
        ("capacity", c_int64), ("share", c_int), ("range_start", c_int64),
        ("range_count", c_int64), ("components", c_int64), ("stride", c_int64),
        ("component_stride", c_int64), ("record_size", c_size_t), ("record_type", c_char_p),
        ("optional", c_bool), ("reserved", c_uint64 * 8),
    ]


class kiln_info(Structure):
    _fields_ = [
        ("step", c_int64), ("time", c_double), ("sequence", c_int64), ("created", c_int64),
        ("ranks", c_int64), ("bytes", c_int64), ("raw_bytes", c_int64), ("block_size", c_int64),
        ("non_finite", c_int64), ("field_count", c_size_t), ("value_count", c_size_t),
        ("layout", c_int), ("compressed", c_bool), ("lossy", c_bool), ("name", c_char * 64),
        ("uuid", c_char * 40), ("run", c_char * 40), ("parent", c_char * 40),
        ("host", c_char * 72), ("job", c_char * 64), ("reserved", c_uint64 * 8),
    ]


class kiln_field_info(Structure):
    _fields_ = [
        ("name", c_char_p), ("dtype", c_int), ("order", c_int), ("ndim", c_int),
        ("shape", Indices), ("origin", Coordinates), ("spacing", Coordinates),
        ("element_size", c_size_t), ("record_type", c_char_p), ("file", c_char_p),
        ("raw_bytes", c_int64), ("stored_bytes", c_int64), ("minimum", c_double),
        ("maximum", c_double), ("non_finite", c_int64), ("lossy", c_int),
        ("error_bound", c_double), ("is_list", c_bool), ("big_endian", c_bool),
        ("rank_map", c_size_t), ("box_count", c_size_t), ("reserved", c_uint64 * 8),
    ]


class kiln_value_info(Structure):
    _fields_ = [
        ("name", c_char_p), ("dtype", c_int), ("count", c_size_t), ("data", c_void_p),
        ("reserved", c_uint64 * 4),
    ]


class kiln_entry(Structure):
    _fields_ = [
        ("name", c_char_p), ("path", c_char_p), ("status", c_int), ("problem", c_char_p),
        ("described", c_bool), ("info", kiln_info), ("pinned", c_bool), ("rejected", c_bool),
        ("removed", c_bool), ("reason", c_char_p), ("reserved", c_uint64 * 4),
    ]


class kiln_writer(Structure):
    _fields_ = [
        ("state", c_int), ("pid", c_int64), ("opened", c_int64), ("id", c_char * 40),
        ("host", c_char * 72), ("job", c_char * 64), ("reserved", c_uint64 * 4),
    ]


class kiln_catalog(Structure):
    _fields_ = [
        ("entries", POINTER(kiln_entry)), ("count", c_size_t), ("debris_count", c_size_t),
        ("debris_bytes", c_int64), ("saving", c_bool), ("writer", kiln_writer),
        ("reserved", c_uint64 * 8),
    ]


class kiln_array_info(Structure):
    _fields_ = [
        ("dtype", c_int), ("order", c_int), ("ndim", c_int), ("shape", Indices),
        ("element_size", c_size_t), ("data_offset", c_int64), ("big_endian", c_bool),
        ("record_type", c_char * (MAX_RECORD_TYPE + 8)), ("reserved", c_uint64 * 8),
    ]
