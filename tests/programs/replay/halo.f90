! A ring exchange with OpenMP, a reduction, timers and a file.
program halo
  use mpi
  implicit none
  integer :: rank, process_count, ierror, step, i, requests(2), unit
  double precision, allocatable :: sent(:), received(:)
  double precision :: start_s, total

  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  call MPI_Comm_size(MPI_COMM_WORLD, process_count, ierror)
  allocate (sent(20000), received(20000))
  sent = rank
  start_s = MPI_Wtime()
  do step = 1, 3
    call MPI_Irecv(received, size(received), MPI_DOUBLE_PRECISION, &
                   modulo(rank - 1, process_count), 0, MPI_COMM_WORLD, requests(1), ierror)
    call MPI_Isend(sent, size(sent), MPI_DOUBLE_PRECISION, modulo(rank + 1, process_count), 0, &
                   MPI_COMM_WORLD, requests(2), ierror)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, ierror)
    total = 0
    !$omp parallel do reduction(+:total)
    do i = 1, size(sent)
      sent(i) = (sent(i) + received(i))/2
      total = total + sent(i)
    end do
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, ierror)
  end do
  if (rank == 0) then
    print '(f12.1, es12.3)', total, MPI_Wtime() - start_s
    open (newunit=unit, file='total.txt', status='replace')
    write (unit, *) total
    close (unit)
  end if
  call MPI_Finalize(ierror)
end program
