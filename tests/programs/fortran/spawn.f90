! Commands and argument lists. Each child sends its arguments to the parent.
program spawn
  use mpi
  implicit none
  character(4096) :: commands(2)
  character(16) :: text, first, second
  integer :: parent, children, ierror

  call MPI_Init(ierror)
  call MPI_Comm_get_parent(parent, ierror)
  if (parent /= MPI_COMM_NULL) then
    call get_command_argument(1, first)
    call get_command_argument(2, second)
    write (text, '(i0, 4a)') command_argument_count(), ':', trim(first), ':', trim(second)
    call MPI_Send(text, len(text), MPI_CHARACTER, 0, 0, parent, ierror)
  else
    call get_command_argument(0, commands(1))
    commands(2) = commands(1)
    call MPI_Comm_spawn(commands(1), MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, children, &
                        MPI_ERRCODES_IGNORE, ierror)
    call check_arguments(0, '0::')
    call MPI_Comm_spawn(commands(1), [' a b', 'c   ', '    '], 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &
                        children, MPI_ERRCODES_IGNORE, ierror)
    call check_arguments(0, '2:a b:c')
    call MPI_Comm_spawn_multiple(2, commands, reshape(['a', 'b', ' ', 'c', ' ', ' '], [2, 3]), &
                                 [1, 1], [MPI_INFO_NULL, MPI_INFO_NULL], 0, MPI_COMM_SELF, &
                                 children, MPI_ERRCODES_IGNORE, ierror)
    call check_arguments(0, '1:a:')
    call check_arguments(1, '2:b:c')
    call finish_checks()
  end if
  call MPI_Finalize(ierror)

contains
  include 'check.inc'

  subroutine check_arguments(child, expected)
    integer, intent(in) :: child
    character(*), intent(in) :: expected
    call MPI_Recv(text, len(text), MPI_CHARACTER, child, 0, children, MPI_STATUS_IGNORE, ierror)
    call check(text == expected, text // ' is not ' // expected)
  end subroutine
end program
