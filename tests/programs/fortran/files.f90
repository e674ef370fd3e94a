! MPI-IO, with a data representation whose callbacks are in Fortran.
! run: -n 2
module shifted_integers
  use, intrinsic :: iso_c_binding
  use mpi_f08
  implicit none
contains
  subroutine get_extent(datatype, extent, extra_state, ierror)
    type(MPI_Datatype) :: datatype
    integer(MPI_ADDRESS_KIND) :: extent, extra_state
    integer :: ierror
    extent = 4
    ierror = merge(MPI_SUCCESS, MPI_ERR_TYPE, datatype == MPI_INTEGER .and. extra_state == 100)
  end subroutine

  subroutine add_extra_state(userbuf, datatype, count, filebuf, position, extra_state, ierror)
    type(c_ptr), value :: userbuf, filebuf
    type(MPI_Datatype) :: datatype
    integer :: count, ierror
    integer(MPI_OFFSET_KIND) :: position
    integer(MPI_ADDRESS_KIND) :: extra_state
    integer, pointer :: user_values(:), file_values(:)
    call c_f_pointer(userbuf, user_values, [position + count])
    call c_f_pointer(filebuf, file_values, [count])
    file_values = user_values(position + 1:) + int(extra_state)
    ierror = merge(MPI_SUCCESS, MPI_ERR_TYPE, datatype == MPI_INTEGER)
  end subroutine
end module

program files
  use shifted_integers
  implicit none
  character(MPI_MAX_DATAREP_STRING) :: datarep
  integer, asynchronous :: matrix(2, 4)
  type(MPI_Datatype) :: etype, filetype
  type(MPI_File) :: file
  type(MPI_Request) :: request
  integer(MPI_OFFSET_KIND) :: displacement
  integer :: rank

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL)
  call MPI_Register_datarep('shifted ', MPI_CONVERSION_FN_NULL, add_extra_state, get_extent, 100_8)
  call MPI_File_open(MPI_COMM_WORLD, 'values.dat  ', &
                     MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, file)
  call MPI_File_set_atomicity(file, .true.)
  call MPI_File_set_view(file, 16_8, MPI_INTEGER, MPI_INTEGER, 'shifted', MPI_INFO_NULL)
  call MPI_File_get_view(file, displacement, etype, filetype, datarep)
  call check(displacement == 16 .and. etype == MPI_INTEGER .and. datarep == 'shifted', 'the view')
  call MPI_File_write_at_all(file, 2_8 * rank, [1, 2] + 2 * rank, 2, MPI_INTEGER, MPI_STATUS_IGNORE)
  call MPI_Barrier(MPI_COMM_WORLD)
  matrix = 0
  call MPI_File_iread_at(file, 0_8, matrix(2, :), 4, MPI_INTEGER, request)
  call MPI_Wait(request, MPI_STATUS_IGNORE)
  call check(all([matrix] == [0, 101, 0, 102, 0, 103, 0, 104]), 'the converted values')
  call MPI_File_close(file)
  call check(file == MPI_FILE_NULL, 'the closed handle')
  call MPI_Finalize()
  call finish_checks()

contains
  include 'check.inc'
end program
