! Modules, SAVE data, common blocks, units and the random generator are per process.
! run: -n 4 -t 2
module state
  integer :: module_value = 100
  integer, allocatable :: array(:)
  integer :: thread_value
  !$omp threadprivate(thread_value)
end module

program process_state
  use mpi_f08
  use omp_lib
  use state
  implicit none
  integer :: common_value, rank, value, total, i
  real :: random_values(4), random_value
  common /shared/ common_value

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  module_value = module_value + rank
  common_value = rank
  array = [(rank, i = 0, rank)]
  value = increment_counter()
  open (unit=10, status='scratch')
  write (10, *) rank
  call random_init(repeatable=.true., image_distinct=.false.)
  call MPI_Barrier(MPI_COMM_WORLD)

  call check(module_value == 100 + rank .and. common_value == rank, 'module and common data')
  call check(size(array) == rank + 1, 'allocatable data')
  call check(increment_counter() == 2, 'SAVE data')
  rewind (10)
  read (10, *) value
  call check(value == rank, 'unit 10')
  call random_number(random_value)
  call MPI_Allgather(random_value, 1, MPI_REAL, random_values, 1, MPI_REAL, MPI_COMM_WORLD)
  call check(all(random_values == random_value), 'the random generator')

  total = 0
  !$omp parallel reduction(+:total)
  thread_value = omp_get_thread_num() + 1
  !$omp barrier
  total = thread_value
  !$omp end parallel
  call check(total == 3, 'threadprivate data')
  call MPI_Finalize()
  call finish_checks()

contains
  include 'check.inc'

  integer function increment_counter()
    integer, save :: counter = 0
    counter = counter + 1
    increment_counter = counter
  end function
end program
