! Works in each kind of procedure in turn. With an argument, it crashes in the last of them.
module solver
  implicit none
  real(8) :: total = 1
  interface
    module subroutine smooth()
    end subroutine
  end interface
contains
  subroutine relax()
    integer :: i
    !$omp parallel do reduction(+:total)
    do i = 1, 400000
      total = total + sqrt(real(i, 8))
    end do
  end subroutine
end module

submodule(solver) smoothing
contains
  module subroutine smooth()
    integer :: i
    integer, pointer, volatile :: null_pointer => null()
    do i = 1, 400000
      total = total + sqrt(real(i, 8))
    end do
    if (command_argument_count() > 0) null_pointer = 1
  end subroutine
end submodule

subroutine assemble()
  use mpi_f08
  use solver
  integer :: i
  do i = 1, 400000
    total = total + sqrt(real(i, 8))
  end do
  call smooth()
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_REAL8, MPI_SUM, MPI_COMM_WORLD) ! allreduce
end subroutine

program driver
  use mpi_f08
  use solver
  implicit none
  integer :: i
  call MPI_Init()
  !$omp parallel do reduction(+:total)
  do i = 1, 400000
    total = total + 1 / real(i, 8)
  end do
  call relax()
  call assemble()
  call MPI_Finalize()
end program
