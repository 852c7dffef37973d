! Kiln for Fortran. doc/fortran.md is the manual, and kiln.h describes each call.
!
! gfortran (12 to 16) mishandles a member array such as cells%t. Passed to bind(c), it moves the
! caller's own `cells` for good, so no public procedure that takes an array is bind(c). Passed to a
! pointer it loses the member's offset, so binding refuses it. Passed otherwise it is copied in and
! out, which suits the calls that keep no address.
module kiln
    use, intrinsic :: iso_c_binding
    use mpi_f08, only: MPI_Comm, MPI_COMM_NULL
    implicit none
    private

    public :: kiln_version, kiln_last_error, kiln_string
    public :: kiln_open, kiln_close, kiln_bind, kiln_bind_list, kiln_bind_value, kiln_unbind
    public :: kiln_box, kiln_member, kiln_records
    public :: kiln_save, kiln_save_async, kiln_wait, kiln_restore, kiln_restored
    public :: kiln_next_candidate, kiln_restore_from, kiln_step, kiln_due, kiln_stopping
    public :: kiln_checkpoint_open, kiln_checkpoint_close, kiln_checkpoint_info
    public :: kiln_checkpoint_find_field, kiln_checkpoint_find_value, kiln_checkpoint_find_text
    public :: kiln_checkpoint_read
    public :: kiln_array_write, kiln_array_read, kiln_array_inspect, kiln_split, kiln_locate

    include 'types.inc'
    include 'library.inc'
    include 'shim.inc'
    include 'generics.inc'

    ! How the C side knows MPI_COMM_NULL before MPI_Init, when MPI_Comm_f2c may not be called.
    integer(c_int), bind(c, name='kiln_fortran_comm_null'), protected, public :: &
        kiln_fortran_comm_null = MPI_COMM_NULL%MPI_VAL

    interface kiln_bind
        module procedure bind_boxes
    end interface
    interface kiln_bind_value
        module procedure bind_text, bind_logical
    end interface
    interface kiln_save
        module procedure save_int32, save_int64
    end interface
    interface kiln_save_async
        module procedure save_async_int32, save_async_int64
    end interface
    interface kiln_restore
        module procedure restore_int32, restore_int64
    end interface
    interface kiln_step
        module procedure step_int32, step_int64
    end interface
    interface kiln_due
        module procedure due_int32, due_int64
    end interface
    interface kiln_split
        module procedure split_int32, split_int64
    end interface

contains

    include 'specifics.inc'

    ! The text of a C string, such as the `name` of a kiln_info.
    pure function kiln_string(characters) result(text)
        character(kind=c_char), intent(in) :: characters(:)
        character(:), allocatable :: text
        integer :: length

        length = findloc(characters, c_null_char, dim=1) - 1
        if (length < 0) length = size(characters)
        text = transfer(characters(:length), repeat(' ', length))
    end function

    function string_at(address) result(text)
        type(c_ptr), intent(in) :: address
        character(:), allocatable :: text
        character(kind=c_char), pointer :: characters(:)

        call c_f_pointer(address, characters, [c_strlen(address)])
        text = kiln_string(characters)
    end function

    function kiln_version() result(text)
        character(:), allocatable :: text
        text = string_at(c_version())
    end function

    function kiln_last_error() result(text)
        character(:), allocatable :: text
        text = string_at(c_last_error())
    end function

    ! No pointer has an assumed type, so c_loc(array) is what proves that `array` is a target.
    type(kiln_box) function kiln_records(address, array, start, halo, shared) result(cells)
        type(c_ptr), value :: address
        type(*), target, intent(inout) :: array(..)
        type(*), intent(in), optional :: start(..), halo(..), shared(..)
        cells = c_records(address, array, start, halo, shared)
    end function

    subroutine bind_boxes(store, name, boxes, shape, origin, spacing, optional, lossy, &
                          error_bound, allow_lossy, status)
        type(kiln_store), intent(in) :: store
        character(*), intent(in) :: name
        type(kiln_box), intent(in) :: boxes(..)
        type(*), intent(in), optional :: shape(..)
        real(c_double), intent(in), optional :: origin(:), spacing(:), error_bound
        type(*), intent(in), optional :: optional(..), allow_lossy(..)
        integer(c_int), intent(in), optional :: lossy
        integer(c_int), intent(out), optional :: status
        call c_bind_boxes(store, name, boxes, shape, origin, spacing, optional, lossy, &
                          error_bound, allow_lossy, status)
    end subroutine

    subroutine bind_text(store, name, value, optional, status)
        type(kiln_store), intent(in) :: store
        character(*), intent(in) :: name
        character(*), pointer, intent(in) :: value
        logical, intent(in), optional :: optional
        integer(c_int), intent(out), optional :: status
        call c_bind_memory(store, name, c_loc(value), KILN_PADDED_TEXT, len(value, c_size_t), &
                           is_on(optional), status)
    end subroutine

    ! A default logical has no counterpart in C, so its bits are stored as an integer.
    subroutine bind_logical(store, name, value, optional, status)
        type(kiln_store), intent(in) :: store
        character(*), intent(in) :: name
        logical(4), pointer, intent(in) :: value
        logical, intent(in), optional :: optional
        integer(c_int), intent(out), optional :: status
        call c_bind_memory(store, name, c_loc(value), KILN_INT32, 1_c_size_t, is_on(optional), &
                           status)
    end subroutine

    ! gfortran 12 cannot pass an optional text on to C.
    function or_blank(text)
        character(*), intent(in), optional :: text
        character(:), allocatable :: or_blank
        or_blank = ''
        if (present(text)) or_blank = text
    end function

    logical(c_bool) function is_on(switch)
        logical, intent(in), optional :: switch
        is_on = .false.
        if (present(switch)) is_on = switch
    end function

    integer function save_int32(store, step, time) result(status)
        type(kiln_store), intent(in) :: store
        integer(c_int32_t), intent(in) :: step
        real(c_double), intent(in) :: time
        status = c_save(store%handle, int(step, c_int64_t), time)
    end function

    integer function save_int64(store, step, time) result(status)
        type(kiln_store), intent(in) :: store
        integer(c_int64_t), intent(in) :: step
        real(c_double), intent(in) :: time
        status = c_save(store%handle, step, time)
    end function

    integer function save_async_int32(store, step, time) result(status)
        type(kiln_store), intent(in) :: store
        integer(c_int32_t), intent(in) :: step
        real(c_double), intent(in) :: time
        status = c_save_async(store%handle, int(step, c_int64_t), time)
    end function

    integer function save_async_int64(store, step, time) result(status)
        type(kiln_store), intent(in) :: store
        integer(c_int64_t), intent(in) :: step
        real(c_double), intent(in) :: time
        status = c_save_async(store%handle, step, time)
    end function

    integer function restore_int32(store, step, info) result(status)
        type(kiln_store), intent(in) :: store
        integer(c_int32_t), intent(in) :: step
        type(kiln_info), intent(inout), optional :: info
        status = c_restore(store%handle, int(step, c_int64_t), info)
    end function

    integer function restore_int64(store, step, info) result(status)
        type(kiln_store), intent(in) :: store
        integer(c_int64_t), intent(in) :: step
        type(kiln_info), intent(inout), optional :: info
        status = c_restore(store%handle, step, info)
    end function

    integer function step_int32(store, step, time) result(status)
        type(kiln_store), intent(in) :: store
        integer(c_int32_t), intent(in) :: step
        real(c_double), intent(in) :: time
        status = c_step(store%handle, int(step, c_int64_t), time)
    end function

    integer function step_int64(store, step, time) result(status)
        type(kiln_store), intent(in) :: store
        integer(c_int64_t), intent(in) :: step
        real(c_double), intent(in) :: time
        status = c_step(store%handle, step, time)
    end function

    integer function due_int64(store, step, due) result(status)
        type(kiln_store), intent(in) :: store
        integer(c_int64_t), intent(in) :: step
        logical, intent(out) :: due
        logical(c_bool) :: answer

        answer = .false.
        status = c_due(store%handle, step, answer)
        due = answer
    end function

    integer function due_int32(store, step, due) result(status)
        type(kiln_store), intent(in) :: store
        integer(c_int32_t), intent(in) :: step
        logical, intent(out) :: due
        status = due_int64(store, int(step, c_int64_t), due)
    end function

    integer function kiln_wait(store) result(status)
        type(kiln_store), intent(in) :: store
        status = c_wait(store%handle)
    end function

    integer function kiln_next_candidate(store, candidate) result(status)
        type(kiln_store), intent(in) :: store
        type(kiln_checkpoint), intent(inout) :: candidate
        status = c_next_candidate(store%handle, candidate%handle)
    end function

    integer function kiln_restore_from(store, checkpoint, info) result(status)
        type(kiln_store), intent(in) :: store
        type(kiln_checkpoint), intent(in) :: checkpoint
        type(kiln_info), intent(inout), optional :: info
        status = c_restore_from(store%handle, checkpoint%handle, info)
    end function

    logical function kiln_stopping(store)
        type(kiln_store), intent(in) :: store
        kiln_stopping = c_stopping(store%handle)
    end function

    logical function kiln_restored(store, name)
        type(kiln_store), intent(in) :: store
        character(*), intent(in) :: name
        kiln_restored = c_restored(store%handle, trim(name)//c_null_char)
    end function

    ! Collective. The store is closed afterwards whatever the status, so a second call is harmless.
    integer function kiln_close(store) result(status)
        type(kiln_store), intent(inout) :: store
        status = c_close(store%handle)
        store%handle = c_null_ptr
    end function

    subroutine kiln_checkpoint_close(checkpoint)
        type(kiln_checkpoint), intent(inout) :: checkpoint
        call c_checkpoint_close(checkpoint%handle)
        checkpoint%handle = c_null_ptr
    end subroutine

    function kiln_checkpoint_info(checkpoint) result(info)
        type(kiln_checkpoint), intent(in) :: checkpoint
        type(kiln_info) :: info
        type(kiln_info), pointer :: stored

        if (.not. c_associated(checkpoint%handle)) return
        call c_f_pointer(c_checkpoint_info(checkpoint%handle), stored)
        info = stored
    end function

    integer function kiln_checkpoint_read(checkpoint, name, array, start, halo) result(status)
        type(kiln_checkpoint), intent(in) :: checkpoint
        character(*), intent(in) :: name
        type(*), intent(inout) :: array(..)
        type(*), intent(in), optional :: start(..), halo(..)
        status = c_checkpoint_read(checkpoint, name, array, start, halo)
    end function

    ! Whether the checkpoint holds a field or list of this name, and if so its description.
    logical function kiln_checkpoint_find_field(checkpoint, name, info) result(found)
        type(kiln_checkpoint), intent(in) :: checkpoint
        character(*), intent(in) :: name
        type(kiln_field_info), intent(out) :: info
        type(kiln_field_info), pointer :: stored
        type(c_ptr) :: address

        address = c_find_field(checkpoint%handle, trim(name)//c_null_char)
        found = c_associated(address)
        if (.not. found) return
        call c_f_pointer(address, stored)
        info = stored
    end function

    ! Whether the checkpoint holds numbers of this name, type and count, and if so copies them.
    logical function kiln_checkpoint_find_value(checkpoint, name, value) result(found)
        type(kiln_checkpoint), intent(in) :: checkpoint
        character(*), intent(in) :: name
        type(*), contiguous, intent(inout) :: value(..)
        found = c_copy_value(checkpoint, name, value)
    end function

    logical function kiln_checkpoint_find_text(checkpoint, name, text) result(found)
        type(kiln_checkpoint), intent(in) :: checkpoint
        character(*), intent(in) :: name
        character(:), allocatable, intent(out) :: text
        type(c_ptr) :: address

        address = c_find_text(checkpoint, name)
        found = c_associated(address)
        text = ''
        if (found) text = string_at(address)
    end function

    integer function split_int64(shape, ranks, rank, start, count, grid) result(status)
        integer(c_int64_t), intent(in) :: shape(:)
        integer(c_int), intent(in) :: ranks, rank
        integer(c_int64_t), intent(out) :: start(size(shape)), count(size(shape))
        integer(c_int), intent(inout), optional :: grid(size(shape))

        start = 0
        count = 0
        status = c_split(size(shape, kind=c_int), shape, ranks, rank, grid, start, count)
        start = start + 1
    end function

    integer function split_int32(shape, ranks, rank, start, count, grid) result(status)
        integer(c_int32_t), intent(in) :: shape(:)
        integer(c_int), intent(in) :: ranks, rank
        integer(c_int32_t), intent(out) :: start(size(shape)), count(size(shape))
        integer(c_int), intent(inout), optional :: grid(size(shape))
        integer(c_int64_t) :: wide_start(size(shape)), wide_count(size(shape))

        status = split_int64(int(shape, c_int64_t), ranks, rank, wide_start, wide_count, grid)
        start = int(wide_start, c_int32_t)
        count = int(wide_count, c_int32_t)
    end function

end module
