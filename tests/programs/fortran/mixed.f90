! Passes handles, statuses and attributes to and from mixed_c.c.
program mixed
  use mpi
  implicit none
  integer :: comm, copy, keyval, request, status(MPI_STATUS_SIZE), count, ierror
  integer, volatile :: received
  integer(MPI_ADDRESS_KIND) :: value
  logical :: flag

  call MPI_Init(ierror)
  call duplicate_world(comm, keyval)
  call MPI_Comm_get_attr(comm, keyval, value, flag, ierror)
  call check(flag .and. value == 1234, 'Fortran gets the address that C has set')
  call MPI_Comm_set_attr(comm, keyval, -77_8, ierror)
  call MPI_Comm_dup(comm, copy, ierror)
  call MPI_Comm_free(comm, ierror)
  call check_attribute(copy, keyval, -77_8)

  call MPI_Irecv(received, 1, MPI_INTEGER, 0, 6, MPI_COMM_SELF, request, ierror)
  call MPI_Send(42, 1, MPI_INTEGER, 0, 6, MPI_COMM_SELF, ierror)
  call wait_for_request(request, status)
  call MPI_Get_count(status, MPI_INTEGER, count, ierror)
  call check(received == 42 .and. status(MPI_TAG) == 6 .and. count == 1, 'the status from C')
  call check(request == MPI_REQUEST_NULL, 'the request from C')
  call check_sentinels(MPI_STATUS_IGNORE, MPI_STATUSES_IGNORE)
  call MPI_Finalize(ierror)
  call finish_checks()

contains
  include 'check.inc'
end program
