! Runs the scenario that its argument names. The tests find a line by its trailing comment.
program scenarios
  use mpi_f08
  implicit none
  character(32) :: scenario
  integer, asynchronous :: matrix(2, 3), row(3)
  integer, pointer, volatile :: null_pointer => null()
  real(8), allocatable :: array(:)
  type(MPI_Request) :: request
  integer(8) :: start, now, rate
  integer :: rank
  logical :: is_complete

  call get_command_argument(1, scenario)
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  matrix = 0
  select case (scenario)
  case ('deadlock')
    call MPI_Recv(row, 1, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE) ! deadlock
  case ('bad-rank')
    call MPI_Send(row, 1, MPI_INTEGER, 9, 0, MPI_COMM_WORLD) ! bad-rank
  case ('crash')
    null_pointer = 1 ! crash
  case ('reduction')
    call MPI_Iallreduce(matrix(1, :), row, 3, MPI_INTEGER, MPI_SUM, MPI_COMM_SELF, request) ! reduction
  case ('overrun')
    call MPI_Isend(matrix(1, :), 4, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request) ! overrun
  case ('wide-type')
    call MPI_Isend(matrix(1, :), 1, MPI_2INTEGER, 0, 0, MPI_COMM_SELF, request) ! wide-type
  case ('stop')
    if (rank == 1) error stop 7
    call MPI_Barrier(MPI_COMM_WORLD)
  case ('allocate')
    allocate (array(4 * 1024 * 1024), source=1d0)
    call MPI_Bcast(array, 1, MPI_REAL8, 0, MPI_COMM_WORLD)
  case ('clock')
    call system_clock(start, rate)
    if (rank == 0) call sleep(1000)
    call MPI_Ibarrier(MPI_COMM_WORLD, request)
    is_complete = .false.
    do while (.not. is_complete)
      call MPI_Test(request, is_complete, MPI_STATUS_IGNORE)
    end do
    call system_clock(now)
    print '(i0)', nint(real(now - start, 8) / rate)
  end select
  call MPI_Finalize()
end program
