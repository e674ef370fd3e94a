! The constants that exist only in Fortran.
      integer(4), parameter :: MPI_INTEGER_KIND=4, MPI_ADDRESS_KIND=8
      integer(4), parameter :: MPI_OFFSET_KIND=8, MPI_COUNT_KIND=8
      integer(4), parameter :: MPI_STATUS_SIZE=8
      integer(4), parameter :: MPI_SOURCE=1, MPI_TAG=2, MPI_ERROR=3
      logical(4), parameter :: MPI_SUBARRAYS_SUPPORTED=.false.
      logical(4), parameter :: MPI_ASYNC_PROTECTS_NONBLOCKING=.false.
! Arguments that are recognized by their address, in the order of
! SENTINEL_VALUES in arguments.c.
      integer(4) MPI_BOTTOM, MPI_IN_PLACE, MPI_BUFFER_AUTOMATIC
      integer(4) MPI_UNWEIGHTED(1), MPI_WEIGHTS_EMPTY(1)
      integer(4) MPI_ERRCODES_IGNORE(1)
      character MPI_ARGV_NULL(4), MPI_ARGVS_NULL(1,4)
      common /epsim_sentinels/ MPI_BOTTOM, MPI_IN_PLACE
      common /epsim_sentinels/ MPI_BUFFER_AUTOMATIC, MPI_UNWEIGHTED
      common /epsim_sentinels/ MPI_WEIGHTS_EMPTY, MPI_ERRCODES_IGNORE
      common /epsim_sentinels/ MPI_ARGV_NULL, MPI_ARGVS_NULL
