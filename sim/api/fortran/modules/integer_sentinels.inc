      integer(4) MPI_STATUS_IGNORE(8), MPI_STATUSES_IGNORE(8,1)
      common /epsim_ignored_status/ MPI_STATUS_IGNORE
      common /epsim_ignored_statuses/ MPI_STATUSES_IGNORE
      external MPI_NULL_COPY_FN, MPI_DUP_FN, MPI_NULL_DELETE_FN
      external MPI_COMM_NULL_COPY_FN, MPI_COMM_DUP_FN
      external MPI_TYPE_NULL_COPY_FN, MPI_TYPE_DUP_FN
      external MPI_WIN_NULL_COPY_FN, MPI_WIN_DUP_FN
      external MPI_COMM_NULL_DELETE_FN, MPI_TYPE_NULL_DELETE_FN
      external MPI_WIN_NULL_DELETE_FN
