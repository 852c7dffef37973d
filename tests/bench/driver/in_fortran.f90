! Kiln called from Fortran: see language.h. The driver's arrays are C-ordered, so their axes are
! reversed here.
module in_fortran
    use, intrinsic :: iso_c_binding
    use mpi_f08, only: MPI_COMM_WORLD
    use kiln
    implicit none
    private

    type, bind(c) :: box
        integer(c_int64_t), dimension(8) :: start, count, alloc, inset, strides
        integer(c_int64_t) :: offset
    end type

    type, bind(c) :: arrays
        integer(c_int64_t) :: ndim, element, fields, box_count
        type(c_ptr) :: shape, boxes, memory
    end type

    type(kiln_store) :: store
    type(arrays) :: held

contains

    subroutine check(status)
        integer, intent(in) :: status
        if (status /= KILN_OK) error stop kiln_last_error()
    end subroutine

    function text(string)
        character(kind=c_char), intent(in) :: string(*)
        character(:), allocatable :: text
        integer :: length

        length = 0
        do while (string(length + 1) /= c_null_char)
            length = length + 1
        end do
        text = kiln_string(string(:length))
    end function

    type(kiln_box) function owned_cells(memory, place) result(cells)
        integer(c_intptr_t), intent(in) :: memory
        type(box), intent(in) :: place
        integer(c_int64_t), dimension(held%ndim) :: start, extents, halo
        integer(c_int64_t) :: gap
        type(c_ptr) :: address
        real(c_double), pointer :: line(:), plane(:, :), cube(:, :, :), five(:, :, :, :, :)
        integer(c_int8_t), pointer :: bytes(:, :, :)
        complex(c_double_complex), pointer :: pairs(:, :, :)

        if (place%strides(1) < place%strides(held%ndim)) error stop 'no section is transposed'
        address = transfer(memory + place%offset, address)
        start = place%start(held%ndim:1:-1) + 1
        halo = place%inset(held%ndim:1:-1)
        extents = place%alloc(held%ndim:1:-1)
        gap = place%strides(held%ndim)/held%element
        extents(1) = extents(1)*gap

        select case (100*held%ndim + held%element)
        case (108)
            call c_f_pointer(address, line, extents(1:1))
            cells = kiln_box(line(::gap), start, halo)
        case (208)
            call c_f_pointer(address, plane, extents(1:2))
            cells = kiln_box(plane(::gap, :), start, halo)
        case (301)
            call c_f_pointer(address, bytes, extents(1:3))
            cells = kiln_box(bytes(::gap, :, :), start, halo)
        case (308)
            call c_f_pointer(address, cube, extents(1:3))
            cells = kiln_box(cube(::gap, :, :), start, halo)
        case (316)
            call c_f_pointer(address, pairs, extents(1:3))
            cells = kiln_box(pairs(::gap, :, :), start, halo)
        case (508)
            call c_f_pointer(address, five, extents(1:5))
            cells = kiln_box(five(::gap, :, :, :, :), start, halo)
        case default
            error stop 'in_fortran.f90 has no array of this element size and number of axes'
        end select
    end function

    subroutine language_open(path, options, given) bind(c)
        character(kind=c_char), intent(in) :: path(*), options(*)
        type(arrays), intent(in) :: given
        held = given
        call check(kiln_open(store, MPI_COMM_WORLD, text(path), text(options)))
    end subroutine

    subroutine language_bind() bind(c)
        integer(c_int64_t), pointer :: whole(:)
        type(box), pointer :: places(:)
        integer(c_intptr_t), pointer :: memory(:)
        character(24) :: name
        integer :: field, i

        call c_f_pointer(held%shape, whole, [held%ndim])
        call c_f_pointer(held%boxes, places, [held%box_count])
        call c_f_pointer(held%memory, memory, [held%fields])
        do field = 1, size(memory)
            write (name, '(a, i0)') 'f', field - 1
            call kiln_bind(store, name, &
                           [(owned_cells(memory(field), places(i)), i=1, size(places))], &
                           whole(held%ndim:1:-1))
        end do
    end subroutine

    subroutine language_save(step) bind(c)
        integer(c_int64_t), value :: step
        call check(kiln_save(store, step, real(step, c_double)))
    end subroutine

    subroutine language_save_async(step) bind(c)
        integer(c_int64_t), value :: step
        call check(kiln_save_async(store, step, real(step, c_double)))
    end subroutine

    subroutine language_step(step) bind(c)
        integer(c_int64_t), value :: step
        call check(kiln_step(store, step, real(step, c_double)))
    end subroutine

    subroutine language_wait() bind(c)
        call check(kiln_wait(store))
    end subroutine

    subroutine language_restore() bind(c)
        call check(kiln_restore(store, KILN_LATEST))
    end subroutine

    subroutine language_close() bind(c)
        call check(kiln_close(store))
    end subroutine

end module
