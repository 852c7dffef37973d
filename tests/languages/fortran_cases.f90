! The Fortran interface under MPI, on three ranks. test_fortran.py then reads what it wrote.
program fortran_cases
    use, intrinsic :: iso_c_binding
    use, intrinsic :: iso_fortran_env
    use mpi_f08
    use kiln
    implicit none

    type :: particle
        integer :: id
        real(real64) :: mass, velocity(3)
    end type

    type(kiln_store) :: store
    integer :: rank, ranks

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    call check(ranks == 3, 'three ranks')
    call views_are_bound_in_place()
    call every_type_returns()
    call lists_return_as_written_evenly_or_by_range()
    call several_boxes_and_box_reads()
    call sizes_come_from_a_candidate()
    call the_schedule_and_background_saves()
    call lossy_and_optional_fields()
    call one_ranks_mistake_fails_on_all()
    call array_files()
    call uneven_boxes_are_located()
    call MPI_Finalize()

contains

    subroutine check(condition, what)
        logical, intent(in) :: condition
        character(*), intent(in) :: what
        if (condition) return
        write (error_unit, '(a, i0, 4a)') 'rank ', rank, ' failed: ', what, '; ', kiln_last_error()
        call MPI_Abort(MPI_COMM_WORLD, 1)
    end subroutine

    subroutine ok(status)
        integer, intent(in) :: status
        call check(status == KILN_OK, 'a call that should work')
    end subroutine

    subroutine refused(status, expected, words)
        integer, intent(in) :: status, expected
        character(*), intent(in) :: words
        call check(status == expected, 'the status for: '//words)
        call check(index(kiln_last_error(), words) > 0, 'the message: '//words)
    end subroutine

    elemental real(real64) function cell(i, j)
        integer, intent(in) :: i, j
        cell = 100*i + j
    end function

    function cells(is, ie, js, je)
        integer, intent(in) :: is, ie, js, je
        real(real64) :: cells(is:ie, js:je)
        integer :: i, j
        cells = reshape([((cell(i, j), i=is, ie), j=js, je)], shape(cells))
    end function

    ! Everything is filled after it is bound, so a temporary would show.
    subroutine views_are_bound_in_place()
        real(real64), allocatable, target :: global(:, :)
        real(real64), target :: local(-1:6, 0:6), wide(8, 5)
        real(real64), pointer :: remapped(:, :), member(:, :)
        real(real64), target :: flat(20)
        type(particle), target :: members(0:3, 5)
        complex(real64), target :: parts(4, 5)
        real(real64) :: mine(4, 5)
        character(20) :: names = 'global sect'
        character(:), allocatable :: growing
        integer :: is

        growing = 'pointer'
        is = 4*rank + 1
        mine = cells(is, is + 3, 1, 5)
        allocate (global(is - 2:is + 5, 0:6))
        remapped(is:is + 3, 1:5) => flat
        call ok(kiln_open(store, MPI_COMM_WORLD%MPI_VAL, 'views   '))
        call kiln_bind(store, names(:6), global, [12, 5], halo=[2, 1])
        call kiln_bind(store, 'local  ', local, [12_int64, 5_int64], [is, 1], [2, 1])
        call kiln_bind(store, trim(names(8:))//'ion', wide(1:7:2, 5:1:-1), [12, 5], [is, 1])
        call kiln_bind(store, growing, remapped, [12, 5])
        member => members%mass
        call kiln_bind(store, 'member', kiln_member(member, [is, 1]), [12, 5])
        member => members(:, :)%velocity(2)
        call kiln_bind(store, 'member element', kiln_member(member, [is, 1]), [12, 5])
        member => parts%im
        call kiln_bind(store, 'imaginary', kiln_member(member, [is, 1]), [12, 5])
        global(is:is + 3, 1:5) = mine
        local(1:4, 1:5) = mine
        wide(1:7:2, 5:1:-1) = mine
        remapped = mine
        members = particle(0, 0, 0)
        members%mass = mine
        members%velocity(2) = mine
        parts = cmplx(0, mine, real64)
        call ok(kiln_save(store, 1, 0.5_real64))

        global = -1
        local = -1
        wide = -1
        flat = -1
        members = particle(-1, -1, -1)
        parts = (-1, -1)
        call ok(kiln_restore(store, KILN_LATEST))
        call check(all(global(is:is + 3, 1:5) == mine) .and. count(global == -1) == 36, 'global')
        call check(all(local(1:4, 1:5) == mine) .and. count(local == -1) == 36, 'local')
        call check(all(wide(1:7:2, 5:1:-1) == mine) .and. all(wide(2::2, :) == -1), 'section')
        call check(all(remapped == mine), 'pointer')
        call check(all(members%mass == mine) .and. all(members%velocity(2) == mine), 'members')
        call check(all(members%id == -1) .and. all(members%velocity(1) == -1), 'other members')
        call check(all(parts == cmplx(-1, mine, real64)), 'imaginary')
        call ok(kiln_close(store))
        call ok(kiln_close(store))
    end subroutine

    subroutine every_type_returns()
        integer(int8), target :: i8(1)
        integer(int16), target :: i16(1)
        integer(int32), target :: i32(1), vector(2, 2)
        integer(int64), target :: i64(1)
        real(real32), target :: r32(1)
        real(real64), target :: r64(1, 1, 1, 1, 1, 1, 1, 1), dt
        complex(real32), target :: c32(1)
        complex(real64), target :: c64(1)
        logical(c_bool), target :: bool(1)
        logical, target :: mask(1), switch
        character(12), target :: method
        type(particle), target :: settings
        type(kiln_info) :: at
        integer :: pass

        call ok(kiln_open(store, MPI_COMM_WORLD, 'types', 'keep = 2'))
        call kiln_bind(store, 'int8', i8, [3], [rank + 1])
        call kiln_bind(store, 'int16', i16, [3], [rank + 1])
        call kiln_bind(store, 'int32', i32, [3], [rank + 1])
        call kiln_bind(store, 'int64', i64, [3], [rank + 1])
        call kiln_bind(store, 'float32', r32, 3, rank + 1)
        call kiln_bind(store, 'float64', r64, [3, 1, 1, 1, 1, 1, 1, 1], &
                       [rank + 1, 1, 1, 1, 1, 1, 1, 1])
        call kiln_bind(store, 'complex64', c32, [3], [rank + 1])
        call kiln_bind(store, 'complex128', c64, [3], [rank + 1])
        call kiln_bind(store, 'bool', bool, [3], [rank + 1])
        call kiln_bind(store, 'mask', kiln_records(c_loc(mask), mask, [rank + 1]), [3])
        call kiln_bind_value(store, 'dt', dt)
        call kiln_bind_value(store, 'vector', vector)
        call kiln_bind_value(store, 'switch', switch)
        call kiln_bind_value(store, 'method', method)
        call kiln_bind_value(store, 'short', method(:2))
        call kiln_bind_value(store, 'mass', settings%mass)
        call check(kiln_restore(store, KILN_LATEST, at) == KILN_EMPTY, 'an empty store')
        call check(at%step == 0, 'step 0 on the first run')
        do pass = 1, 0, -1
            i8 = int(pass*rank, int8)
            i16 = i8
            i32 = i8
            i64 = i8
            r32 = i8
            r64 = i8(1)
            c32 = i8
            c64 = i8
            bool = i8 > 0
            mask = i8 > 0
            dt = pass*0.1_real64
            vector = pass*reshape([1, 2, 3, 4], [2, 2])
            switch = pass == 1
            method = merge('rk 4        ', 'a longer one', switch)
            settings%mass = pass
            if (pass == 1) call ok(kiln_save(store, 5000000000_int64, 2.5_real64))
        end do
        call ok(kiln_restore(store, 5000000000_int64, at))
        call check(all([real(real64) :: i8, i16, i32, i64, r32, r64, c32%re, c64%re] == rank), &
                   'numbers')
        call check(all([logical(bool), mask] .eqv. rank > 0) .and. switch, 'logicals')
        call check(dt == 0.1_real64 .and. vector(1, 2) == 3 .and. settings%mass == 1, 'values')
        call check(method == 'rk 4', 'text')
        call check(at%time == 2.5 .and. at%ranks == 3, 'the description')
        call check(kiln_string(at%name) == '000001-step-5000000000', 'the name')
        call ok(kiln_close(store))
    end subroutine

    subroutine lists_return_as_written_evenly_or_by_range()
        type(particle), target :: particles(9)
        real(real64), target :: position(3, 9)
        real(real64), pointer :: mass(:)
        integer(int64), target :: n
        integer :: i, first

        mass => particles%mass
        n = 3*rank
        first = merge(4, 1, rank == 2)
        particles = [(particle(i, 10*i, 0), i=first, first + 8)]
        position = cells(1, 3, first, first + 8)
        call ok(kiln_open(store, MPI_COMM_WORLD, 'lists'))
        call kiln_bind_list(store, 'particles', kiln_records(c_loc(particles), particles), n)
        call kiln_bind_list(store, 'position', position, n)
        call kiln_bind_list(store, 'mass', kiln_member(mass), n)
        call ok(kiln_save(store, 1, 0._real64))
        n = 0
        particles%id = 0
        call ok(kiln_restore(store, KILN_LATEST))
        call check(n == 3*rank .and. count(particles%id > 0) == n, 'as written')

        call kiln_unbind(store, 'particles')
        call kiln_bind_list(store, 'position', position, n, KILN_SHARE_EVENLY)
        call kiln_bind_list(store, 'mass', kiln_member(mass), n, share=KILN_SHARE_EVENLY)
        call ok(kiln_restore(store, KILN_LATEST))
        call check(n == 3 .and. all(position(:, :3) == cells(1, 3, 3*rank + 1, 3*rank + 3)), 'even')
        call check(particles(1)%mass == 30*rank + 10, 'a member, evenly')

        call kiln_unbind(store, 'position')
        call kiln_bind_list(store, 'mass', kiln_member(mass), n, range_start=8 - rank, &
                            range_count=2)
        call ok(kiln_restore(store, KILN_LATEST))
        call check(n == 2 .and. particles(2)%mass == 90 - 10*rank, 'a range')
        call ok(kiln_close(store))
    end subroutine

    subroutine several_boxes_and_box_reads()
        real(real64), allocatable, target :: left(:, :), right(:, :)
        real(real64) :: patch(4, 5), whole(6, 4)
        type(particle) :: members(2, 2)
        type(kiln_checkpoint) :: checkpoint
        integer :: js, je

        js = 2*rank + 1
        je = min(js + 1, 4) ! the last rank's boxes are empty
        allocate (left(1:2, js:je), right(3:6, js:je))
        left(:, :) = cells(1, 2, js, je)
        right(:, :) = cells(3, 6, js, je)
        call ok(kiln_open(store, MPI_COMM_WORLD, 'boxes', 'layout=sharded'))
        call kiln_bind(store, 'u', [kiln_box(left), kiln_box(right, [3, js])], [6, 4])
        call ok(kiln_save(store, 7, 0._real64))
        call ok(kiln_close(store))

        call ok(kiln_checkpoint_open(checkpoint, MPI_COMM_WORLD, 'boxes', step=7))
        patch = -1
        call ok(kiln_checkpoint_read(checkpoint, 'u', patch, [rank + 1, 2], halo=[1, 1]))
        call check(all(patch(2:3, 2:4) == cells(rank + 1, rank + 2, 2, 4)), 'a box')
        call check(count(patch == -1) == 14, 'its halo')
        members = particle(0, 0, 0)
        call ok(kiln_checkpoint_read(checkpoint, 'u', members%mass, [5, 3]))
        call check(all(members%mass == cells(5, 6, 3, 4)), 'a box into members')
        call ok(kiln_checkpoint_read(checkpoint, 'u', whole))
        call check(all(whole == cells(1, 6, 1, 4)), 'the whole')
        call refused(kiln_checkpoint_read(checkpoint, 'u', patch), KILN_ERR_MISMATCH, 'shape')
        call refused(kiln_checkpoint_read(checkpoint, 'u', patch, [1]), KILN_ERR_INVALID, 'start')
        call kiln_checkpoint_close(checkpoint)
        call check(kiln_checkpoint_open(checkpoint, MPI_COMM_NULL, 'boxes', 8_int64) == &
                   KILN_ERR_NOT_FOUND, 'a missing step')
    end subroutine

    subroutine sizes_come_from_a_candidate()
        real(real32), allocatable, target :: a(:)
        type(kiln_checkpoint) :: candidate
        type(kiln_field_info) :: field
        type(kiln_info) :: at
        character(:), allocatable :: method
        real(real64) :: dt
        integer :: vector(4)
        logical :: switch

        vector = 0
        call ok(kiln_open(store, MPI_COMM_WORLD, 'types'))
        call ok(kiln_next_candidate(store, candidate))
        at = kiln_checkpoint_info(candidate)
        call check(at%field_count == 10, 'the candidate')
        call check(.not. kiln_checkpoint_find_field(candidate, 'absent', field), 'an absent field')
        call check(kiln_checkpoint_find_field(candidate, 'float32', field), 'a field')
        call check(field%dtype == KILN_FLOAT32 .and. field%maximum == 2, 'its description')
        call check(kiln_checkpoint_find_value(candidate, 'dt', dt), 'a number')
        call check(kiln_checkpoint_find_value(candidate, 'vector', vector(4:1:-1)), 'a vector')
        call check(kiln_checkpoint_find_text(candidate, 'method', method), 'a text')
        switch = .false.
        call check(kiln_checkpoint_find_value(candidate, 'switch', switch), 'a logical')
        call check(switch, 'its value')
        call check(dt == 0.1_real64 .and. vector(1) == 4 .and. method == 'rk 4', 'the values')
        call check(kiln_checkpoint_find_text(candidate, 'short', method), 'a substring')
        call check(method == 'rk', 'its length')
        call check(.not. kiln_checkpoint_find_text(candidate, 'dt', method), 'a number as text')
        call check(.not. kiln_checkpoint_find_value(candidate, 'dt', vector(1)), 'another type')
        call check(.not. kiln_checkpoint_find_value(candidate, 'vector', vector(:3)), 'too few')
        allocate (a(field%shape(1)))
        call kiln_bind(store, 'float32', a)
        call ok(kiln_restore_from(store, candidate))
        call check(all(a == [0, 1, 2]), 'the whole field on each rank')
        call kiln_checkpoint_close(candidate)
        call ok(kiln_close(store))
    end subroutine

    subroutine the_schedule_and_background_saves()
        integer, target :: a(1)
        integer :: step
        logical :: due

        call ok(kiln_open(store, MPI_COMM_WORLD, 'schedule', options='every=3steps'))
        call kiln_bind(store, 'a', a, [3], [rank + 1])
        do step = 1, 7
            call ok(kiln_due(store, step, due))
            call check(due .eqv. mod(step, 3) == 0, 'every third step is due')
            a = step
            call ok(kiln_step(store, step, 1._real64*step))
        end do
        call ok(kiln_save_async(store, 7, 7._real64))
        a = -1
        call ok(kiln_wait(store))
        call check(.not. kiln_stopping(store), 'not stopping')
        call ok(kiln_restore(store, KILN_LATEST))
        call check(a(1) == 7, 'the state at the time of the background save')
        call ok(kiln_close(store))

        call ok(kiln_open(store, MPI_COMM_WORLD, 'deadline', 'deadline=1s'))
        call kiln_bind(store, 'a', a, [3], [rank + 1])
        call check(kiln_step(store, 1_int64, 1._real64) == KILN_STOP, 'a near deadline')
        call check(kiln_stopping(store), 'stopping')
        call ok(kiln_close(store))
    end subroutine

    subroutine lossy_and_optional_fields()
        real(real64), target :: a(50, 1), extra(2), number
        real(real64) :: exact(50, 1)

        exact = sqrt(cells(1, 50, rank + 1, rank + 1))
        a = exact
        call ok(kiln_open(store, MPI_COMM_WORLD, 'lossy'))
        call kiln_bind(store, 'a', a, [50, 3], [1, rank + 1], lossy=KILN_LOSSY_BOUND, &
                       error_bound=0.01_real64, allow_lossy=.false.)
        call ok(kiln_save(store, 1, 0._real64))
        call refused(kiln_restore(store, KILN_LATEST), KILN_ERR_MISMATCH, 'lossy')
        call kiln_bind(store, 'a', a, [50, 3], [1, rank + 1], allow_lossy=.true.)
        call kiln_bind(store, 'extra', extra, optional=.false.)
        call refused(kiln_restore(store, KILN_LATEST), KILN_ERR_MISMATCH, 'extra')
        call kiln_bind(store, 'extra', extra, optional=.true.)
        call kiln_bind_value(store, 'number', number, optional=.true._c_bool)
        call ok(kiln_restore(store, KILN_LATEST))
        call check(all(abs(a - exact) <= 0.01_real64) .and. any(a /= exact), 'the error bound')
        call check(kiln_restored(store, 'a'), 'what was restored')
        call check(.not. kiln_restored(store, 'extra'), 'what was not')
        call ok(kiln_close(store))
    end subroutine

    subroutine one_ranks_mistake_fails_on_all()
        character(40), parameter :: words(10) = [character(40) :: 'shape must hold', &
            'start must hold', 'halo must be', 'not allocated or associated', 'below index 1', &
            'origin and spacing', 'contiguous', 'a list is an array', 'c_loc', 'differ in type']
        real(real64), target :: a(0:3), cube(2, 2, 2)
        real(real32), target :: single(1)
        real(real64), pointer :: nothing(:)
        integer(int64), target :: n
        integer :: mistake, status

        a = 0
        nothing => null()
        call ok(kiln_open(store, MPI_COMM_WORLD, 'mistakes'))
        do mistake = 1, size(words)
            call kiln_bind(store, 'a', a, [12], [4*rank + 1], status=status)
            select case (merge(mistake, 0, rank == 1))
            case (1); call kiln_bind(store, 'a', a, [12, 1], [5], status=status)
            case (2); call kiln_bind(store, 'a', a, [12], [5.0], status=status)
            case (3); call kiln_bind(store, 'a', a, [12], [5], [3], status=status)
            case (4); call kiln_bind(store, 'a', nothing, [12], [5], status=status)
            case (5); call kiln_bind(store, 'a', a, [12], status=status)
            case (6); call kiln_bind(store, 'a', a, [12], [5], origin=a(:1), status=status)
            case (7); call kiln_bind_value(store, 'a', a(::2), status=status)
            case (8); call kiln_bind_list(store, 'a', cube, n, status=status)
            case (9); call kiln_bind(store, 'a', kiln_records(c_loc(cube), a), status=status)
            case (10)
                call kiln_bind(store, 'a', [kiln_box(a, 5), kiln_box(single)], 12, status=status)
            end select
            call check(status == merge(KILN_ERR_INVALID, KILN_OK, rank == 1), 'the local status')
            call refused(kiln_save(store, 1, 0._real64), KILN_ERR_INVALID, trim(words(mistake)))
        end do
        call kiln_bind(store, 'a', a, [12], [4*rank + 1])
        call ok(kiln_save(store, 1, 0._real64))
        call ok(kiln_close(store))
        call refused(kiln_open(store, MPI_COMM_WORLD, 'x', 'kep=1'), KILN_ERR_INVALID, 'kep')
    end subroutine

    subroutine array_files()
        real(real64) :: local(0:5, 5), columns(12, 2)
        type(particle) :: members(4, 5)
        type(kiln_array_info) :: info
        integer :: is

        is = 4*rank + 1
        local = cells(is - 1, is + 4, 1, 5)
        members%mass = local(1:4, :)
        call ok(kiln_array_write(MPI_COMM_WORLD, 'halo.npy', local, [12, 5], [is, 1], [1, 0]))
        call ok(kiln_array_write(MPI_COMM_WORLD%MPI_VAL, 'member.bin', members%mass, [12, 5], &
                                 [is, 1], options='driver=mpiio'))
        call ok(kiln_array_inspect(MPI_COMM_WORLD, 'halo.npy', info))
        call check(all(info%shape(:info%ndim) == [12, 5]), 'the shape of a file')
        call ok(kiln_array_read(MPI_COMM_WORLD, 'halo.npy', columns, [12, 5], [1, rank + 1]))
        call check(all(columns == cells(1, 12, rank + 1, rank + 2)), 'overlapping columns')
        call refused(kiln_array_read(MPI_COMM_WORLD, 'halo.npy', columns, [12, 5]), &
                     KILN_ERR_INVALID, 'give shape and start')
        call refused(kiln_array_write(MPI_COMM_WORLD, 'bad.npy', members%mass, [12, 5], &
                                      [is, 1], [0, 2*rank]), KILN_ERR_INVALID, 'halo')
        call ok(kiln_array_write(MPI_COMM_WORLD, 'scalar.npy', 7))
        if (rank == 0) call ok(kiln_array_write(MPI_COMM_NULL, 'sum.npy', cells(1, 2, 1, 3) + 1))
    end subroutine

    subroutine uneven_boxes_are_located()
        integer(int64) :: start(2), whole(2), extents(2)

        call ok(kiln_locate(MPI_COMM_WORLD, [rank, 0], [2*rank + 1, 7], start, whole))
        call check(all(start == [rank**2 + 1, 1]) .and. all(whole == [9, 7]), 'kiln_locate')
        call ok(kiln_split([6000000000_int64, 2_int64], ranks, rank, start, extents))
        call check(start(1) == 2000000000_int64*rank + 1 .and. extents(2) == 2, 'kiln_split')
    end subroutine

end program
