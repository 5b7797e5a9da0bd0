! The drop-in from Fortran: through mpi_f08 if F08 is defined, the mpi module if MODULE is, and
! otherwise mpif.h. With an argument, C starts MPI. It stops with a message at the first fault.
! SUBARRAYS says that MPI_SUBARRAYS_SUPPORTED is true.
#ifdef F08
#define HANDLE(kind) type(kind)
#define INTEGER_OF(handle) handle%MPI_VAL
#define STATUS type(MPI_Status)
#else
#define HANDLE(kind) integer
#define INTEGER_OF(handle) handle
#define STATUS integer, dimension(MPI_STATUS_SIZE)
#endif

module checks
  use, intrinsic :: iso_c_binding
#if defined(F08)
  use mpi_f08
#elif defined(MODULE)
  use mpi
#endif
  implicit none
#if !defined(F08) && !defined(MODULE)
  include 'mpif.h'
#endif
  integer :: rank, ranks, ierr

  interface
    subroutine init_in_c() bind(c)
    end subroutine
    subroutine barrier_in_c() bind(c)
    end subroutine
    subroutine sum_in_c(values, count) bind(c)
      import
      real(c_double) :: values(*)
      integer(c_int), value :: count
    end subroutine
    integer(c_int) function start_sum_in_c(values, count) bind(c)
      import
      real(c_double) :: values(*)
      integer(c_int), value :: count
    end function
    subroutine wait_in_c(request) bind(c)
      import
      integer(c_int), value :: request
    end subroutine
  end interface

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds .and. ierr == MPI_SUCCESS) return
    print *, 'rank', rank, 'failed: ', what
    error stop
  end subroutine

  function terms(r, n)
    integer, intent(in) :: r, n
    double precision :: terms(n)
    integer :: i
    terms = [(1d0 / (3 + 7 * r + mod(i, 101)), i = 1, n)]
  end function

  ! upsweep's grouping, on up to five ranks.
  function sums(n)
    integer, intent(in) :: n
    double precision :: sums(n)
    sums = terms(0, n) + terms(1, n)
    if (ranks == 3 .or. ranks == 5) sums = sums + terms(2, n)
    if (ranks >= 4) sums = sums + (terms(ranks - 2, n) + terms(ranks - 1, n))
  end function

  subroutine every_collective()
    integer :: i, one, each(ranks), other(ranks), counts(ranks)
    double precision :: values(ranks * ranks), expected(ranks * ranks)
    call MPI_Barrier(MPI_COMM_WORLD, ierr)
    one = rank
    call MPI_Bcast(one, 1, MPI_INTEGER, 1, MPI_COMM_WORLD, ierr)
    call expect(one == 1, 'Bcast')
    call MPI_Scan(MPI_IN_PLACE, one, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierr)
    call expect(one == rank + 1, 'Scan')
    call MPI_Exscan(2, one, 1, MPI_INTEGER, MPI_PROD, MPI_COMM_WORLD, ierr)
    call expect(one == 2**rank, 'Exscan')
    each(rank + 1) = rank + 1
    call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, each, 1, MPI_INTEGER, MPI_COMM_WORLD, ierr)
    call expect(all(each == [(i, i = 1, ranks)]), 'Allgather')
    call MPI_Alltoall(each, 1, MPI_INTEGER, other, 1, MPI_INTEGER, MPI_COMM_WORLD, ierr)
    call expect(all(other == rank + 1), 'Alltoall')
    one = rank + 1
    if (rank == 0) then
      call MPI_Scatter(each, 1, MPI_INTEGER, MPI_IN_PLACE, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, ierr)
      call MPI_Gather(MPI_IN_PLACE, 1, MPI_INTEGER, other, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, ierr)
      call expect(all(other == each), 'Scatter and Gather')
      call MPI_Reduce(MPI_IN_PLACE, one, 1, MPI_INTEGER, MPI_MAX, 0, MPI_COMM_WORLD, ierr)
      call expect(one == ranks, 'Reduce')
    else
      call MPI_Scatter(each, 1, MPI_INTEGER, i, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, ierr)
      call MPI_Gather(i, 1, MPI_INTEGER, other, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, ierr)
      call MPI_Reduce(one, i, 1, MPI_INTEGER, MPI_MAX, 0, MPI_COMM_WORLD, ierr)
    end if
    call MPI_Reduce_scatter_block(each, one, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierr)
    call expect(one == ranks * (rank + 1), 'Reduce_scatter_block')
    counts = each
    values = terms(rank, size(values))
    expected = eoshift(sums(size(values)), sum(counts(:rank)))
    call MPI_Reduce_scatter(MPI_IN_PLACE, values, counts, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, ierr)
    call expect(all(values(:rank + 1) == expected(:rank + 1)), 'Reduce_scatter')
  end subroutine

  subroutine fortrans_types()
    logical :: flags(3), results(3)
    integer :: pair(2)
    integer(1) :: tiny
    integer(2) :: short
    real :: located(2)
    complex(8) :: z
    real(selected_real_kind(12)) :: precise(20)
    character(5) :: text
    HANDLE(MPI_Datatype) :: by_kind
    flags = [.true., rank == 1, .false.]
    call MPI_Allreduce(flags, results, 3, MPI_LOGICAL, MPI_LAND, MPI_COMM_WORLD, ierr)
    call expect(all(results .eqv. [.true., .false., .false.]), 'MPI_LAND')
    call MPI_Allreduce(flags, results, 3, MPI_LOGICAL, MPI_LOR, MPI_COMM_WORLD, ierr)
    call expect(all(results .eqv. [.true., .true., .false.]), 'MPI_LOR')
    call MPI_Allreduce(flags, results, 3, MPI_LOGICAL, MPI_LXOR, MPI_COMM_WORLD, ierr)
    call expect(all(results .eqv. [mod(ranks, 2) == 1, .true., .false.]), 'MPI_LXOR')
    pair = [min(rank, 1), rank]
    call MPI_Allreduce(MPI_IN_PLACE, pair, 1, MPI_2INTEGER, MPI_MAXLOC, MPI_COMM_WORLD, ierr)
    call expect(all(pair == 1), 'MPI_2INTEGER')
    located = [-rank, rank]
    call MPI_Allreduce(MPI_IN_PLACE, located, 1, MPI_2REAL, MPI_MINLOC, MPI_COMM_WORLD, ierr)
    call expect(all(located == [1 - ranks, ranks - 1]), 'MPI_2REAL')
    tiny = int(-rank, 1)
    call MPI_Allreduce(MPI_IN_PLACE, tiny, 1, MPI_INTEGER1, MPI_MIN, MPI_COMM_WORLD, ierr)
    short = 300_2
    call MPI_Allreduce(MPI_IN_PLACE, short, 1, MPI_INTEGER2, MPI_SUM, MPI_COMM_WORLD, ierr)
    call expect(tiny == 1 - ranks .and. short == 300 * ranks, 'MPI_INTEGER1 and MPI_INTEGER2')
    z = (0d0, 1d0)
    call MPI_Allreduce(MPI_IN_PLACE, z, 1, MPI_COMPLEX16, MPI_PROD, MPI_COMM_WORLD, ierr)
    call expect(z == (0d0, 1d0)**ranks, 'MPI_COMPLEX16')
    call MPI_Type_create_f90_real(12, MPI_UNDEFINED, by_kind, ierr)
    precise = terms(rank, 20)
    call MPI_Allreduce(MPI_IN_PLACE, precise, 20, by_kind, MPI_SUM, MPI_COMM_WORLD, ierr)
    call expect(all(precise == sums(20)), 'MPI_Type_create_f90_real')
    text = merge('sweep', '     ', rank == 0)
    call MPI_Bcast(text, 5, MPI_CHARACTER, 0, MPI_COMM_WORLD, ierr)
    call expect(text == 'sweep', 'MPI_CHARACTER')
  end subroutine

  subroutine bottom_and_sections()
    integer, volatile :: far(3)
    integer :: grid(3, 4), row(4), table(4, 5), i
    double precision, asynchronous :: values(40), results(60)
    HANDLE(MPI_Request) :: request
    integer(MPI_ADDRESS_KIND) :: places(2)
    HANDLE(MPI_Datatype) :: ends
    far = rank
    call MPI_Get_address(far(3), places(1), ierr)
    call MPI_Get_address(far(1), places(2), ierr)
    call MPI_Type_create_hindexed(2, [1, 1], places, MPI_INTEGER, ends, ierr)
    call MPI_Type_commit(ends, ierr)
    call MPI_Bcast(MPI_BOTTOM, 1, ends, 1, MPI_COMM_WORLD, ierr)
    call expect(all(far == [1, rank, 1]), 'MPI_BOTTOM')
    call MPI_Type_free(ends, ierr)

    grid = rank
    row = rank
    if (rank == 0) then
      call MPI_Bcast(row, 4, MPI_INTEGER, 1, MPI_COMM_WORLD, ierr)
      grid(2, :) = row
    else
      call MPI_Bcast(grid(2, :), 4, MPI_INTEGER, 1, MPI_COMM_WORLD, ierr)
    end if
    call expect(all(grid(2, :) == 1) .and. all(grid(::2, :) == rank), 'a section, moved')

    values = 0
    results = 0
    values(::2) = terms(rank, 20)
    call MPI_Allreduce(values(::2), results(::3), 20, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, ierr)
    call expect(all(results(::3) == sums(20)) .and. all(results(2::3) == 0), 'two sections, summed')
    if (rank == 0) then
      results(:20) = values(::2)
      call MPI_Allreduce(MPI_IN_PLACE, results, 20, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, ierr)
      values(::2) = results(:20)
    else
      call MPI_Allreduce(MPI_IN_PLACE, values(::2), 20, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, ierr)
    end if
    call expect(all(values(::2) == sums(20)) .and. all(values(2::2) == 0), 'a section, in place')
    results = 0
    values(40:2:-2) = terms(rank, 20)
    call MPI_Allreduce(values(40:2:-2), results, 20, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, ierr)
    call expect(all(results(:20) == sums(20)), 'a section, backwards')

    table = -1
    call MPI_Allgather(grid(::2, 1), 2, MPI_INTEGER, table(::3, :ranks), 2, MPI_INTEGER, MPI_COMM_WORLD, ierr)
    call expect(all(table(4, :ranks) == [(i, i = 0, ranks - 1)]) .and. all(table(2:3, :) == -1), &
                'a section of two dimensions')

#ifdef SUBARRAYS
    values(::2) = terms(rank, 20)
    results = 0
    call MPI_Iallreduce(values(::2), results(::3), 20, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, request, ierr)
    call MPI_Wait(request, MPI_STATUS_IGNORE, ierr)
    call expect(all(results(::3) == sums(20)) .and. all(results(2::3) == 0), 'sections in MPI_Iallreduce')
#endif
  end subroutine

  ! Writes the digits of its operands side by side, which does not commute.
  subroutine append(left_operands, right_operands, count, datatype)
    integer :: count
    HANDLE(MPI_Datatype) :: datatype
#ifdef F08
    type(c_ptr), value :: left_operands, right_operands
    integer, pointer :: left(:), right(:)
    call c_f_pointer(left_operands, left, [count])
    call c_f_pointer(right_operands, right, [count])
#else
    integer, target :: left_operands(count), right_operands(count)
    integer, pointer :: left(:), right(:)
    left => left_operands
    right => right_operands
#endif
    if (datatype /= MPI_INTEGER) error stop 'an operator was given another datatype'
    right = left * 10**(1 + int(log10(dble(right)))) + right
  end subroutine

  subroutine users_operator()
    integer, asynchronous :: digits(2)
    HANDLE(MPI_Op) :: op
    HANDLE(MPI_Request) :: request
    call MPI_Op_create(append, .false., op, ierr)
    digits = rank + 1
    call MPI_Allreduce(MPI_IN_PLACE, digits, 2, MPI_INTEGER, op, MPI_COMM_WORLD, ierr)
    call expect(all(digits == 12345 / 10**(5 - ranks)), 'an operator')
    digits = rank + 1
    call MPI_Iallreduce(MPI_IN_PLACE, digits, 2, MPI_INTEGER, op, MPI_COMM_WORLD, request, ierr)
    call MPI_Op_free(op, ierr)
    call expect(op == MPI_OP_NULL, 'MPI_Op_free')
    call MPI_Wait(request, MPI_STATUS_IGNORE, ierr)
    call expect(all(digits == 12345 / 10**(5 - ranks)), 'an operator in MPI_Iallreduce')
  end subroutine

  subroutine requests(n)
    integer, intent(in) :: n
    double precision, asynchronous :: values(n)
    HANDLE(MPI_Request) :: open(1)
    integer :: way, which, several(1)
    logical :: done
    STATUS :: state
    do way = 1, 11
      values = terms(rank, n)
      if (mod(way + rank, 2) == 0) then
        INTEGER_OF(open(1)) = start_sum_in_c(values, n)
      else
        call MPI_Iallreduce(MPI_IN_PLACE, values, n, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, open(1), ierr)
      end if
      do while (open(1) /= MPI_REQUEST_NULL)
        select case (way)
        case (1); call MPI_Wait(open(1), MPI_STATUS_IGNORE, ierr)
        case (2); call MPI_Waitall(1, open, MPI_STATUSES_IGNORE, ierr)
        case (3); call MPI_Waitany(1, open, which, MPI_STATUS_IGNORE, ierr)
        case (4); call MPI_Waitsome(1, open, which, several, MPI_STATUSES_IGNORE, ierr)
        case (5); call MPI_Test(open(1), done, MPI_STATUS_IGNORE, ierr)
        case (6); call MPI_Testall(1, open, done, MPI_STATUSES_IGNORE, ierr)
        case (7); call MPI_Testany(1, open, which, done, MPI_STATUS_IGNORE, ierr)
        case (8); call MPI_Testsome(1, open, which, several, MPI_STATUSES_IGNORE, ierr)
        case (9)
          call MPI_Request_get_status(open(1), done, state, ierr)
          if (.not. done) cycle
          call expect(all(values == sums(n)), 'MPI_Request_get_status')
          call MPI_Wait(open(1), state, ierr)
        case default
          call wait_in_c(INTEGER_OF(open(1)))
          exit
        end select
      end do
      call expect(all(values == sums(n)), 'MPI_Iallreduce')
    end do
  end subroutine

  subroutine one_call_in_two_languages()
    double precision :: values(5000)
    values = terms(rank, size(values))
    if (rank == 1) then
      call barrier_in_c()
      call sum_in_c(values, size(values))
    else
      call MPI_Barrier(MPI_COMM_WORLD, ierr)
      call MPI_Allreduce(MPI_IN_PLACE, values, size(values), MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, ierr)
    end if
    call expect(all(values == sums(size(values))), 'C beside Fortran')
  end subroutine

end module

program fortran
  use checks
  if (command_argument_count() == 0) then
    call MPI_Init(ierr)
  else
    call init_in_c()
  end if
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierr)
  call every_collective()
  call fortrans_types()
  call bottom_and_sections()
  call users_operator()
  call requests(20)
  call requests(3000)
  call one_call_in_two_languages()
  call MPI_Finalize(ierr)
end program
