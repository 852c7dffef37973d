! The constants and structs of kiln.h. tests/languages compares them with the header.

integer, parameter, public :: KILN_MAX_DIMS = 8, KILN_MAX_NAME = 128, KILN_MAX_VALUE = 65536, &
    KILN_MAX_RECORD_TYPE = 10000, KILN_LATEST = -1

integer(c_int), parameter, public :: KILN_OK = 0, KILN_EMPTY = 1, KILN_STOP = 2, &
    KILN_ERR_INVALID = -1, KILN_ERR_MISMATCH = -2, KILN_ERR_NOT_FOUND = -3, &
    KILN_ERR_FOREIGN = -4, KILN_ERR_VERSION = -5, KILN_ERR_DAMAGED = -6, KILN_ERR_IO = -7, &
    KILN_ERR_NO_SPACE = -8, KILN_ERR_PERMISSION = -9, KILN_ERR_BUSY = -10, &
    KILN_ERR_STATE = -11, KILN_ERR_NO_MEMORY = -12, KILN_ERR_MPI = -13

integer(c_int), parameter, public :: KILN_INT8 = 1, KILN_INT16 = 2, KILN_INT32 = 3, &
    KILN_INT64 = 4, KILN_UINT8 = 5, KILN_UINT16 = 6, KILN_UINT32 = 7, KILN_UINT64 = 8, &
    KILN_FLOAT16 = 9, KILN_FLOAT32 = 10, KILN_FLOAT64 = 11, KILN_COMPLEX64 = 12, &
    KILN_COMPLEX128 = 13, KILN_BOOL = 14, KILN_RECORD = 15, KILN_TEXT = 16, &
    KILN_PADDED_TEXT = 17

integer(c_int), parameter, public :: KILN_ORDER_C = 1, KILN_ORDER_F = 2
integer(c_int), parameter, public :: KILN_LOSSY_NONE = 0, KILN_LOSSY_16BIT = 1, &
    KILN_LOSSY_BOUND = 2
integer(c_int), parameter, public :: KILN_LAYOUT_GLOBAL = 0, KILN_LAYOUT_SHARDED = 1
integer(c_int), parameter, public :: KILN_SHARE_AS_WRITTEN = 0, KILN_SHARE_EVENLY = 1, &
    KILN_SHARE_RANGE = 2

type, bind(c), public :: kiln_store
    type(c_ptr), private :: handle = c_null_ptr
end type

type, bind(c), public :: kiln_checkpoint
    type(c_ptr), private :: handle = c_null_ptr
end type

! Room for a `part` of descriptor.h, which only C looks into.
type, bind(c) :: kiln_box
    integer(c_int64_t), private :: opaque(64) = 0
end type

type, bind(c), public :: kiln_info
    integer(c_int64_t) :: step = 0
    real(c_double) :: time = 0
    integer(c_int64_t) :: sequence = 0, created = 0, ranks = 0, bytes = 0, raw_bytes = 0
    integer(c_int64_t) :: block_size = 0, non_finite = 0
    integer(c_size_t) :: field_count = 0, value_count = 0
    integer(c_int) :: layout = 0
    logical(c_bool) :: compressed = .false., lossy = .false.
    character(kind=c_char) :: name(64) = c_null_char, uuid(40) = c_null_char
    character(kind=c_char) :: run(40) = c_null_char, parent(40) = c_null_char
    character(kind=c_char) :: host(72) = c_null_char, job(64) = c_null_char
    integer(c_int64_t) :: reserved(8) = 0
end type

type, bind(c), public :: kiln_field_info
    type(c_ptr) :: name = c_null_ptr
    integer(c_int) :: dtype = 0, order = 0, ndim = 0
    integer(c_int64_t) :: shape(KILN_MAX_DIMS) = 0
    real(c_double) :: origin(KILN_MAX_DIMS) = 0, spacing(KILN_MAX_DIMS) = 0
    integer(c_size_t) :: element_size = 0
    type(c_ptr) :: record_type = c_null_ptr, file = c_null_ptr
    integer(c_int64_t) :: raw_bytes = 0, stored_bytes = 0
    real(c_double) :: minimum = 0, maximum = 0
    integer(c_int64_t) :: non_finite = 0
    integer(c_int) :: lossy = 0
    real(c_double) :: error_bound = 0
    logical(c_bool) :: is_list = .false., big_endian = .false.
    integer(c_size_t) :: rank_map = 0, box_count = 0
    integer(c_int64_t) :: reserved(8) = 0
end type

type, bind(c), public :: kiln_array_info
    integer(c_int) :: dtype = 0, order = 0, ndim = 0
    integer(c_int64_t) :: shape(KILN_MAX_DIMS) = 0
    integer(c_size_t) :: element_size = 0
    integer(c_int64_t) :: data_offset = 0
    logical(c_bool) :: big_endian = .false.
    character(kind=c_char) :: record_type(KILN_MAX_RECORD_TYPE + 8) = c_null_char
    integer(c_int64_t) :: reserved(8) = 0
end type
