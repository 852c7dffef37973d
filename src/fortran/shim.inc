! The functions of the C side that need no variant for each element type.
! Indices and switches are `type(*)` so that they may be of any kind; C checks their types.

interface
    subroutine c_bind_boxes(store, name, boxes, shape, origin, spacing, optional, lossy, &
                            error_bound, allow_lossy, status) &
        bind(c, name='kiln_fortran_bind_boxes')
        import
        type(kiln_store), intent(in) :: store
        character(*, c_char), intent(in) :: name
        type(kiln_box), intent(in) :: boxes(..)
        type(*), intent(in), optional :: shape(..)
        real(c_double), intent(in), optional :: origin(:), spacing(:), error_bound
        type(*), intent(in), optional :: optional(..), allow_lossy(..)
        integer(c_int), intent(in), optional :: lossy
        integer(c_int), intent(out), optional :: status
    end subroutine
end interface

interface kiln_bind_list
    subroutine kiln_fortran_bind_record_list(store, name, records, count, share, range_start, &
                                             range_count, optional, status) bind(c)
        import
        type(kiln_store), intent(in) :: store
        character(*, c_char), intent(in) :: name
        type(kiln_box), intent(in) :: records
        integer(c_int64_t), pointer, intent(in) :: count
        integer(c_int), intent(in), optional :: share
        type(*), intent(in), optional :: range_start(..), range_count(..)
        type(*), intent(in), optional :: optional(..)
        integer(c_int), intent(out), optional :: status
    end subroutine
end interface

interface
    type(kiln_box) function c_records(address, array, start, halo, shared) &
        bind(c, name='kiln_fortran_records')
        import
        type(c_ptr), value :: address
        type(*), target, intent(inout) :: array(..)
        type(*), intent(in), optional :: start(..), halo(..), shared(..)
    end function

    subroutine c_bind_value(store, name, cells, optional, status) &
        bind(c, name='kiln_fortran_bind_value')
        import
        type(kiln_store), intent(in) :: store
        character(*, c_char), intent(in) :: name
        type(kiln_box), intent(in) :: cells
        type(*), intent(in), optional :: optional(..)
        integer(c_int), intent(out), optional :: status
    end subroutine

    subroutine kiln_unbind(store, name, status) bind(c, name='kiln_fortran_unbind')
        import
        type(kiln_store), intent(in) :: store
        character(*, c_char), intent(in) :: name
        integer(c_int), intent(out), optional :: status
    end subroutine

    integer(c_int) function c_open(store, comm, path, options) bind(c, name='kiln_fortran_open')
        import
        type(kiln_store), intent(out) :: store
        integer(c_int), intent(in) :: comm
        character(*, c_char), intent(in) :: path, options
    end function

    integer(c_int) function c_checkpoint_open(checkpoint, comm, path, step, options) &
        bind(c, name='kiln_fortran_checkpoint_open')
        import
        type(kiln_checkpoint), intent(out) :: checkpoint
        integer(c_int), intent(in) :: comm
        character(*, c_char), intent(in) :: path, options
        type(*), intent(in), optional :: step(..)
    end function

    integer(c_int) function c_array_inspect(comm, path, info) &
        bind(c, name='kiln_fortran_array_inspect')
        import
        integer(c_int), intent(in) :: comm
        character(*, c_char), intent(in) :: path
        type(kiln_array_info), intent(out) :: info
    end function

    integer(c_int) function c_array_write(comm, path, array, shape, start, halo, options) &
        bind(c, name='kiln_fortran_array_write')
        import
        integer(c_int), intent(in) :: comm
        character(*, c_char), intent(in) :: path
        type(*), intent(in) :: array(..)
        type(*), intent(in), optional :: shape(..), start(..), halo(..)
        character(*, c_char), intent(in) :: options
    end function

    integer(c_int) function c_array_read(comm, path, array, shape, start, halo, options) &
        bind(c, name='kiln_fortran_array_read')
        import
        integer(c_int), intent(in) :: comm
        character(*, c_char), intent(in) :: path
        type(*), intent(inout) :: array(..)
        type(*), intent(in), optional :: shape(..), start(..), halo(..)
        character(*, c_char), intent(in) :: options
    end function

    integer(c_int) function c_locate(comm, coords, count, start, shape) &
        bind(c, name='kiln_fortran_locate')
        import
        integer(c_int), intent(in) :: comm
        type(*), intent(in) :: coords(..), count(..)
        integer(c_int64_t), intent(out) :: start(:), shape(:)
    end function

    integer(c_int) function c_checkpoint_read(checkpoint, name, array, start, halo) &
        bind(c, name='kiln_fortran_checkpoint_read')
        import
        type(kiln_checkpoint), intent(in) :: checkpoint
        character(*, c_char), intent(in) :: name
        type(*), intent(inout) :: array(..)
        type(*), intent(in), optional :: start(..), halo(..)
    end function

    subroutine c_bind_memory(store, name, address, dtype, count, optional, status) &
        bind(c, name='kiln_fortran_bind_memory')
        import
        type(kiln_store), intent(in) :: store
        character(*, c_char), intent(in) :: name
        type(c_ptr), value :: address
        integer(c_int), value :: dtype
        integer(c_size_t), value :: count
        logical(c_bool), value :: optional
        integer(c_int), intent(out), optional :: status
    end subroutine

    type(c_ptr) function c_find_text(checkpoint, name) bind(c, name='kiln_fortran_find_text')
        import
        type(kiln_checkpoint), intent(in) :: checkpoint
        character(*, c_char), intent(in) :: name
    end function

    logical(c_bool) function c_copy_value(checkpoint, name, value) &
        bind(c, name='kiln_fortran_copy_value')
        import
        type(kiln_checkpoint), intent(in) :: checkpoint
        character(*, c_char), intent(in) :: name
        type(*), intent(inout) :: value(..)
    end function
end interface
