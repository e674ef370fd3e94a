! mpif.h in fixed source form, with the calls of MPI 1.
! run: -n 3
      program include_file
      implicit none
      include 'mpif.h'
      integer rank, size, ierr, status(MPI_STATUS_SIZE), count
      integer value, key, comm, first, second, pair_type, extent
      double precision total, start
      character*5 text
      logical flag
      integer pair(3)

      call MPI_INIT(ierr)
      start = MPI_WTIME()
      call MPI_COMM_RANK(MPI_COMM_WORLD, rank, ierr)
      call MPI_COMM_SIZE(MPI_COMM_WORLD, size, ierr)
      total = rank + 0.5d0
      call MPI_ALLREDUCE(MPI_IN_PLACE, total, 1, MPI_DOUBLE_PRECISION,
     &                   MPI_SUM, MPI_COMM_WORLD, ierr)
      call check(total .eq. 4.5d0, 'MPI_IN_PLACE')
      call check(MPI_IN_PLACE .eq. 0, 'the sentinel is unwritten')
      call check(MPI_WTIME() .gt. start, 'MPI_WTIME')

      text = 'rank' // char(48 + rank)
      call MPI_SENDRECV_REPLACE(text, 5, MPI_CHARACTER,
     &    mod(rank + 1, size), 7, MPI_ANY_SOURCE, MPI_ANY_TAG,
     &    MPI_COMM_WORLD, status, ierr)
      call MPI_GET_COUNT(status, MPI_CHARACTER, count, ierr)
      call check(status(MPI_SOURCE) .eq. mod(rank + 2, 3), 'source')
      call check(status(MPI_TAG) .eq. 7 .and. count .eq. 5, 'tag')
      call check(text(5:) .eq. char(48 + status(MPI_SOURCE)), 'text')

      call test_retained_buffer()
      call MPI_KEYVAL_CREATE(MPI_DUP_FN, MPI_NULL_DELETE_FN, key, 0,
     &                       ierr)
      call MPI_ATTR_PUT(MPI_COMM_WORLD, key, -5, ierr)
      call MPI_COMM_DUP(MPI_COMM_WORLD, comm, ierr)
      pair = 9
      call MPI_ATTR_GET(comm, key, pair(1), flag, ierr)
      call check(flag .and. all(pair .eq. [-5, 9, 9]), 'attribute')
      call MPI_ATTR_GET(MPI_COMM_WORLD, MPI_HOST, value, flag, ierr)
      call check(flag .and. value .eq. MPI_PROC_NULL, 'MPI_HOST')

      call MPI_ADDRESS(pair(1), first, ierr)
      call MPI_ADDRESS(pair(3), second, ierr)
      call MPI_TYPE_STRUCT(2, [1, 1], [0, second - first],
     &                     [MPI_INTEGER, MPI_INTEGER], pair_type, ierr)
      call MPI_TYPE_EXTENT(pair_type, extent, ierr)
      call check(extent .eq. 12, 'MPI_TYPE_EXTENT')

      call MPI_ERRHANDLER_SET(comm, MPI_ERRORS_RETURN, ierr)
      call MPI_SEND(value, 1, MPI_INTEGER, size, 0, comm, ierr)
      call check(ierr .eq. MPI_ERR_RANK, 'ierror')
      call MPI_COMM_FREE(comm, ierr)
      call check(comm .eq. MPI_COMM_NULL, 'the freed handle')
      call PMPI_FINALIZE(ierr)
      call finish_checks()
      contains
      include 'check.inc'

! Without the interfaces of mpif.h, `received` is folded to 0.
      subroutine test_retained_buffer()
      integer received, request
      call MPI_RECV_INIT(received, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF,
     &                   request, ierr)
      received = 0
      call MPI_START(request, ierr)
      call MPI_SEND(8, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, ierr)
      call MPI_WAIT(request, MPI_STATUS_IGNORE, ierr)
      call check(received .eq. 8, 'a local variable as a buffer')
      call MPI_REQUEST_FREE(request, ierr)
      end subroutine
      end
