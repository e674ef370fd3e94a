! The module mpi_f08: Sessions, endpoints, large counts, C pointers and array sections.
! run: -n 2 -t 3
module operations
  use, intrinsic :: iso_c_binding
  use mpi_f08
  implicit none
contains
  subroutine add_integers(invec, inoutvec, len, datatype)
    type(c_ptr), value :: invec, inoutvec
    integer :: len
    type(MPI_Datatype) :: datatype
    integer, pointer :: input(:), result(:)
    if (datatype /= MPI_INTEGER) error stop 'the datatype is not MPI_INTEGER'
    call c_f_pointer(invec, input, [len])
    call c_f_pointer(inoutvec, result, [len])
    result = result + input
  end subroutine
end module

program module_f08
  use operations
  use omp_lib
  implicit none
  type(MPI_Session) :: session
  type(MPI_Group) :: group
  type(MPI_Comm) :: comm
  type(MPI_Info) :: info
  integer :: rank

  call MPI_Info_create(info)
  call MPI_Info_set(info, 'thread_level', 'MPI_THREAD_MULTIPLE')
  call MPI_Session_init(info, MPI_ERRORS_ARE_FATAL, session)
  call MPI_Group_from_session_pset(session, 'mpi://WORLD', group)
  call MPI_Comm_create_from_group(group, 'test', MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, comm)
  call MPI_Comm_rank(comm, rank)
  call test_pset_names()
  call test_endpoints()
  call test_large_counts()
  call test_c_pointers()
  call test_random_sections()
  call test_component_section()
  call test_section_in_window()
  call MPI_Comm_free(comm)
  call check(comm == MPI_COMM_NULL, 'the freed handle')
  call MPI_Session_finalize(session)
  call finish_checks()

contains
  include 'check.inc'

  subroutine test_pset_names()
    character(MPI_MAX_PSET_NAME_LEN) :: name
    integer :: length
    length = 0
    call MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, length, name)
    call check(length == len('mpi://WORLD'), 'pset_len')
    call MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, length, name)
    call check(name == 'mpi://WORLD', 'pset_name')
  end subroutine

  subroutine test_endpoints()
    type(MPI_Comm) :: endpoints(3)
    type(MPI_Op) :: operation
    integer :: endpoint_rank, total, thread
    call MPI_Comm_create_endpoints(comm, 3, MPI_INFO_NULL, endpoints)
    call MPI_Op_create(add_integers, .true., operation)
    !$omp parallel num_threads(3) private(endpoint_rank, total, thread)
    thread = omp_get_thread_num()
    call MPI_Comm_rank(endpoints(thread + 1), endpoint_rank)
    call MPI_Allreduce(endpoint_rank, total, 1, MPI_INTEGER, operation, endpoints(thread + 1))
    call check(endpoint_rank == 3 * rank + thread .and. total == 15, 'endpoints')
    call MPI_Comm_free(endpoints(thread + 1))
    !$omp end parallel
    call check(all(endpoints == MPI_COMM_NULL), 'the freed endpoints')
  end subroutine

  subroutine test_large_counts()
    type(MPI_Datatype) :: large_type
    type(MPI_Status) :: status
    integer(MPI_COUNT_KIND) :: count
    integer :: values(2), f_status(MPI_STATUS_SIZE)
    call MPI_Type_contiguous(2_8**33, MPI_INTEGER, large_type)
    call MPI_Type_size(large_type, count)
    call check(count == 2_8**35, 'MPI_Type_size')
    call MPI_Sendrecv([1, 2], 2_8, MPI_INTEGER, rank, 5, values, 2_8, MPI_INTEGER, rank, 5, comm, &
                      status)
    call MPI_Get_count(status, MPI_INTEGER, count)
    call MPI_Status_f082f(status, f_status)
    call check(count == 2 .and. status%MPI_TAG == 5 .and. f_status(MPI_TAG) == 5, 'status')
  end subroutine

  subroutine test_c_pointers()
    type(c_ptr) :: address, detached_address
    integer, pointer :: memory(:)
    integer :: size_bytes
    call MPI_Alloc_mem(4000_8, MPI_INFO_NULL, address)
    call c_f_pointer(address, memory, [1000])
    call MPI_Comm_attach_buffer(comm, memory, 4000)
    call MPI_Comm_detach_buffer(comm, detached_address, size_bytes)
    call check(c_associated(address, detached_address), 'MPI_Comm_detach_buffer')
    call MPI_Free_mem(memory)
  end subroutine

  integer function get_random_integer(low, high)
    integer, intent(in) :: low, high
    real :: fraction
    call random_number(fraction)
    get_random_integer = low + int(fraction * (high - low + 1))
  end function

  ! A nonblocking call on a prefix of a section is equivalent to the array assignment.
  subroutine test_random_sections()
    integer, asynchronous :: source(6, 5, 4), destination(6, 5, 4)
    integer :: expected(6, 5, 4), a(3), b(3), s(3), count, iteration, i
    integer, allocatable :: values(:)
    type(MPI_Request) :: requests(2)
    call random_init(repeatable=.true., image_distinct=.false.)
    source = reshape([(i, i = 1, size(source))], shape(source))
    do iteration = 1, 200
      a = [(get_random_integer(1, size(source, i)), i = 1, 3)]
      b = [(get_random_integer(1, size(source, i)), i = 1, 3)]
      s = [(sign(get_random_integer(1, 2), b(i) - a(i)), i = 1, 3)]
      values = [source(a(1):b(1):s(1), a(2):b(2):s(2), a(3):b(3):s(3))]
      count = get_random_integer(0, size(values))
      expected = merge(source, 0, reshape([(any(values(:count) == i), i = 1, 120)], shape(source)))
      destination = 0
      call MPI_Irecv(destination(a(1):b(1):s(1), a(2):b(2):s(2), a(3):b(3):s(3)), count, &
                     MPI_INTEGER, 1 - rank, 0, comm, requests(1))
      call MPI_Issend(source(a(1):b(1):s(1), a(2):b(2):s(2), a(3):b(3):s(3)), count, MPI_INTEGER, &
                      1 - rank, 0, comm, requests(2))
      call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
      call check(all(destination == expected), 'array sections')
    end do
  end subroutine

  subroutine test_component_section()
    type :: particle
      real(8) :: mass
      integer :: id
    end type
    type(particle), asynchronous :: particles(3)
    type(MPI_Request) :: request
    particles = particle(0.5d0, 0)
    call PMPI_Irecv(particles%id, 3, MPI_INTEGER, rank, 0, comm, request)
    call MPI_Send([1, 2, 3], 3, MPI_INTEGER, rank, 0, comm)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call check(all(particles%id == [1, 2, 3] .and. particles%mass == 0.5d0), 'a component')
  end subroutine

  subroutine test_section_in_window()
    integer, asynchronous :: memory(3), matrix(2, 3)
    type(MPI_Win) :: window
    memory = [1, 2, 3] + 10 * rank
    matrix = 0
    call MPI_Win_create(memory, 12_8, 4, MPI_INFO_NULL, comm, window)
    call MPI_Win_fence(0, window)
    call MPI_Get(matrix(2, :), 3, MPI_INTEGER, 1, 0_8, 3, MPI_INTEGER, window)
    call MPI_Win_fence(0, window)
    call check(all([matrix] == [0, 11, 0, 12, 0, 13]), 'MPI_Get into a row')
    call MPI_Win_free(window)
  end subroutine
end program
