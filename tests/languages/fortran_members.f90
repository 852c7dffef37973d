! Member arrays such as cells%t, which gfortran mishandles. Each call must get the right cells or
! refuse, and must leave the program's own arrays where they are.
module member_cases
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env
    use mpi_f08, only: MPI_COMM_NULL
    use kiln
    implicit none

    type :: cell
        real(real64) :: p, t, q
        logical :: is_wet
    end type

    type :: axis
        integer :: id, extent, first
        real(real64) :: origin
        type(kiln_box) :: box
    end type

    real(real64), parameter :: t_values(4) = [10, 20, 30, 40]
    type(kiln_store) :: store
    type(cell), target :: fixed(4)
    type(cell), allocatable, target :: grown(:)
    type(cell), pointer :: pointed(:)
    complex(real64), allocatable, target :: waves(:)
    real(real64), pointer :: t(:)

contains

    subroutine check(condition, what)
        logical, intent(in) :: condition
        character(*), intent(in) :: what
        if (.not. condition) error stop what//'; '//kiln_last_error()
    end subroutine

    subroutine ok(status)
        integer, intent(in) :: status
        call check(status == KILN_OK, 'a call that should work')
    end subroutine

    ! Passing an optional text on to bind(c) would crash gfortran 12.
    subroutine open_store(options)
        character(*), intent(in), optional :: options
        call ok(kiln_open(store, MPI_COMM_NULL, 'members', options))
    end subroutine

    subroutine check_unmoved()
        call check(all(grown%p == [1, 2, 3, 4]) .and. all(pointed%q == 100*grown%p), 'cells moved')
        call check(all(waves%re == grown%p), 'waves moved')
    end subroutine

    subroutine check_refused(words)
        character(*), intent(in) :: words
        call check(kiln_save(store, 1, 0._real64) == KILN_ERR_INVALID, 'a member was bound')
        call check(index(kiln_last_error(), words) > 0, 'the remedy')
        call check_unmoved()
    end subroutine

    subroutine bind_dummy(array)
        real(real64), pointer, intent(in) :: array(:)
        call kiln_bind(store, 't', array)
    end subroutine

    subroutine binding_refuses_them()
        integer(int64), target :: n
        integer :: form

        n = 4
        do form = 1, 10
            select case (form)
            case (1); call kiln_bind(store, 't', fixed%t)
            case (2); call kiln_bind(store, 't', grown%t)
            case (3); call kiln_bind(store, 't', grown(:)%t, [4], [1])
            case (4); call kiln_bind(store, 't', grown(2:2)%t)
            case (5); call kiln_bind(store, 't', pointed%t)
            case (6); call kiln_bind(store, 't', waves%im)
            case (7); call kiln_bind(store, 't', [kiln_box(grown%t)])
            case (8); call kiln_bind_list(store, 't', grown%t, n)
            case (9); call kiln_bind_value(store, 't', grown%t)
            case (10); call bind_dummy(grown%t)
            end select
            call check_refused('kiln_member')
        end do
        call kiln_bind(store, 't', kiln_records(c_loc(grown(1)%is_wet), grown%is_wet))
        call check_refused('member array')
    end subroutine

    subroutine a_pointer_binds_them()
        type(kiln_checkpoint) :: checkpoint
        real(real64), pointer :: q(:)
        real(real64) :: stored(4)

        q => grown%q
        call kiln_bind(store, 't', kiln_member(t))
        call kiln_bind(store, 'q', kiln_member(q))
        call ok(kiln_save(store, 1, 0._real64))
        call ok(kiln_checkpoint_open(checkpoint, MPI_COMM_NULL, 'members'))
        call ok(kiln_checkpoint_read(checkpoint, 'q', stored))
        call check(all(stored == 10*t_values), 'the second member')
        grown%t = 0
        call ok(kiln_checkpoint_read(checkpoint, 't', grown%t))
        call check(all(t == t_values), 'a read into a member')
        call kiln_checkpoint_close(checkpoint)
        grown%t = 0
        call ok(kiln_restore(store, KILN_LATEST))
        call check(all(t == t_values), 'a restore into a member')
        call check_unmoved()
    end subroutine

    subroutine check_file()
        real(real64) :: stored(4)
        call ok(kiln_array_read(MPI_COMM_NULL, 't.npy', stored))
        call check(all(stored == t_values), 'the file of a member')
        call check_unmoved()
    end subroutine

    subroutine array_files_take_them()
        call ok(kiln_array_write(MPI_COMM_NULL, 't.npy', grown%t))
        call check_file()
        call ok(kiln_array_write(MPI_COMM_NULL, 't.npy', t))
        call check_file()
        call check(kiln_array_write(MPI_COMM_NULL, 't.npy', kiln_member(t)) < 0, 'a box as cells')
        call check(kiln_array_write(MPI_COMM_NULL, 't.npy', [kiln_member(t)]) < 0, 'boxes')
        call check(index(kiln_last_error(), 'the array itself') > 0, 'the remedy')
        grown%t = 0
        call ok(kiln_array_read(MPI_COMM_NULL, 't.npy', pointed%t))
        call check(all(grown%t == t_values), 'a file into a member')
        grown%t = 0
        call ok(kiln_array_read(MPI_COMM_NULL, 't.npy', t))
        call check(all(grown%t == t_values), 'a file into a pointer')
        call check_unmoved()
    end subroutine

    subroutine other_arguments_may_be_members()
        real(real64), target :: u(3, 2)
        type(axis), allocatable :: axes(:)
        type(kiln_checkpoint) :: checkpoint
        type(kiln_field_info) :: field
        integer(int64) :: start(2), whole(2)

        u = 0
        allocate (axes, source=[axis(0, 3, 1, 0.5, kiln_box(u(:, 1:1), [1, 1])), &
                                axis(0, 2, 1, 1.5, kiln_box(u(:, 2:2), [1, 2]))])
        call kiln_bind(store, 'u', u, axes%extent, axes%first, origin=axes%origin)
        call kiln_bind(store, 'boxes', axes%box, axes%extent)
        call ok(kiln_save(store, 2, 0._real64))
        call ok(kiln_array_write(MPI_COMM_NULL, 'u.npy', u, axes%extent, axes%first))
        call ok(kiln_locate(MPI_COMM_NULL, axes%id, axes%extent, start, whole))
        call ok(kiln_checkpoint_open(checkpoint, MPI_COMM_NULL, 'members'))
        call check(kiln_checkpoint_find_field(checkpoint, 'u', field), 'the field')
        call check(all(field%origin(:2) == [0.5, 1.5]) .and. all(whole == [3, 2]), 'its geometry')
        call kiln_checkpoint_close(checkpoint)
        call check(all(axes%id == 0) .and. all(axes%extent == [3, 2]), 'axes moved')
    end subroutine

end module

program fortran_members
    use member_cases
    implicit none
    integer :: i

    fixed = [(cell(i, 10*i, 100*i, .true.), i=1, 4)]
    allocate (grown, source=fixed)
    allocate (waves, source=cmplx(fixed%p, fixed%t, real64))
    pointed => grown
    t => grown%t
    call open_store()
    call binding_refuses_them()
    call a_pointer_binds_them()
    call array_files_take_them()
    call other_arguments_may_be_members()
    call ok(kiln_close(store))
    deallocate (grown, waves)
end program
