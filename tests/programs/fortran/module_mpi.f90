! Each kind of argument that the bindings convert, through the module mpi.
! run: -n 4
module callbacks
  use mpi
  implicit none
  integer :: last_comm, last_error
  integer(MPI_ADDRESS_KIND) :: deleted_sum = 0
contains
  subroutine add_extra_state(comm, keyval, extra_state, value_in, value_out, flag, ierror)
    integer :: comm, keyval, ierror
    integer(MPI_ADDRESS_KIND) :: extra_state, value_in, value_out
    logical :: flag
    value_out = value_in + extra_state
    flag = comm == MPI_COMM_WORLD .and. keyval /= MPI_KEYVAL_INVALID
    ierror = MPI_SUCCESS
  end subroutine

  subroutine record_deletion(comm, keyval, value, extra_state, ierror)
    integer :: comm, keyval, ierror
    integer(MPI_ADDRESS_KIND) :: value, extra_state
    deleted_sum = deleted_sum + value
    last_comm = comm
    ierror = MPI_SUCCESS
  end subroutine

  subroutine record_error(comm, error)
    integer :: comm, error
    last_comm = comm
    last_error = error
  end subroutine

  subroutine query_request(extra_state, status, ierror)
    integer(MPI_ADDRESS_KIND) :: extra_state
    integer :: status(MPI_STATUS_SIZE), ierror
    status(MPI_TAG) = int(extra_state)
    call MPI_Status_set_cancelled(status, .true., ierror)
  end subroutine

  subroutine free_request(extra_state, ierror)
    integer(MPI_ADDRESS_KIND) :: extra_state
    integer :: ierror
    extra_state = extra_state + 100
    ierror = MPI_SUCCESS
  end subroutine

  subroutine cancel_request(extra_state, complete, ierror)
    integer(MPI_ADDRESS_KIND) :: extra_state
    logical :: complete
    integer :: ierror
    extra_state = extra_state + merge(2, 1, complete)
    ierror = MPI_SUCCESS
  end subroutine
end module

program module_mpi
  use callbacks
  implicit none
  integer :: rank, ierror

  call MPI_Init(ierror)
  call MPI_Comm_rank(comm=MPI_COMM_WORLD, rank=rank, ierror=ierror)
  call test_request_arrays()
  call test_strings()
  call test_topologies()
  call test_datatype_arrays()
  call test_attributes()
  call test_error_handler()
  call test_generalized_request()
  call test_buffers()
  call test_abi_queries()
  call MPI_Finalize(ierror)
  call finish_checks()

contains
  include 'check.inc'

  subroutine test_request_arrays()
    integer :: requests(3), indices(3), statuses(MPI_STATUS_SIZE, 3), received(3), index, count
    requests(1) = MPI_REQUEST_NULL
    call MPI_Irecv(received(2), 1, MPI_INTEGER, 0, 2, MPI_COMM_SELF, requests(2), ierror)
    call MPI_Irecv(received(3), 1, MPI_INTEGER, 0, 3, MPI_COMM_SELF, requests(3), ierror)
    call MPI_Send(30, 1, MPI_INTEGER, 0, 3, MPI_COMM_SELF, ierror)
    call MPI_Waitany(3, requests, index, MPI_STATUS_IGNORE, ierror)
    call check(index == 3 .and. requests(3) == MPI_REQUEST_NULL, 'MPI_Waitany')
    call MPI_Send(20, 1, MPI_INTEGER, 0, 2, MPI_COMM_SELF, ierror)
    call MPI_Waitsome(3, requests, count, indices, statuses, ierror)
    call check(count == 1 .and. indices(1) == 2 .and. statuses(MPI_TAG, 1) == 2, 'MPI_Waitsome')
    call check(all(received(2:) == [20, 30]), 'received values')
    call MPI_Waitany(3, requests, index, MPI_STATUS_IGNORE, ierror)
    call check(index == MPI_UNDEFINED, 'MPI_Waitany without an active request')
    call MPI_Waitall(3, requests, MPI_STATUSES_IGNORE, ierror)
    call check(all(MPI_STATUS_IGNORE == 0) .and. all(MPI_STATUSES_IGNORE == 0), 'sentinels')
  end subroutine

  subroutine test_strings()
    character(MPI_MAX_OBJECT_NAME) :: name
    character(8) :: value
    integer :: info, length
    logical :: flag
    call MPI_Comm_set_name(MPI_COMM_SELF, ' own  ', ierror)
    name = repeat('x', len(name))
    call MPI_Comm_get_name(MPI_COMM_SELF, name, length, ierror)
    call check(name == ' own' .and. length == 4, 'a name keeps its leading blanks')
    call MPI_Info_create(info, ierror)
    call MPI_Info_set(info, ' key ', '  abcdef ', ierror)
    value = 'previous'
    call MPI_Info_get(info, 'other', len(value), value, flag, ierror)
    call check(.not. flag .and. value == 'previous', 'a missing key leaves the value')
    length = 3
    call MPI_Info_get_string(info, 'key', length, value, flag, ierror)
    call check(flag .and. value == 'abc' .and. length == 6, 'MPI_Info_get_string')
    call MPI_Info_free(info, ierror)
  end subroutine

  subroutine test_topologies()
    integer :: grid, ring, dims(2), coords(2), in_count, out_count, received(1)
    logical :: periods(2), is_weighted
    call MPI_Cart_create(MPI_COMM_WORLD, 2, [2, 2], [.false., .true.], .false., grid, ierror)
    call MPI_Cart_get(grid, 2, dims, periods, coords, ierror)
    call check(all(periods .eqv. [.false., .true.]) .and. coords(1) == rank / 2, 'MPI_Cart_get')
    call MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, [mod(rank + 3, 4)], MPI_UNWEIGHTED, 1, &
                                        [mod(rank + 1, 4)], MPI_UNWEIGHTED, MPI_INFO_NULL, &
                                        .false., ring, ierror)
    call MPI_Dist_graph_neighbors_count(ring, in_count, out_count, is_weighted, ierror)
    call check(.not. is_weighted, 'MPI_UNWEIGHTED')
    call MPI_Neighbor_alltoallw(rank, [1], [0_8], [MPI_INTEGER], received, [1], [0_8], &
                                [MPI_INTEGER], ring, ierror)
    call check(received(1) == mod(rank + 3, 4), 'MPI_Neighbor_alltoallw')
  end subroutine

  subroutine test_datatype_arrays()
    integer :: values(4), types(4), integers(2), struct, request, i
    integer(MPI_ADDRESS_KIND) :: addresses(1)
    integer, volatile :: target_value
    values = [(10 * rank + i, i = 0, 3)]
    types = MPI_INTEGER
    call MPI_Ialltoallw(MPI_IN_PLACE, [0], [0], [MPI_DATATYPE_NULL], values, [1, 1, 1, 1], &
                        [0, 4, 8, 12], types, MPI_COMM_WORLD, request, ierror)
    call MPI_Wait(request, MPI_STATUS_IGNORE, ierror)
    call check(all(values == [(10 * i + rank, i = 0, 3)]), 'MPI_Ialltoallw')

    call MPI_Get_address(target_value, addresses(1), ierror)
    call MPI_Type_create_struct(1, [1], addresses, types, struct, ierror)
    call MPI_Type_commit(struct, ierror)
    target_value = rank
    call MPI_Bcast(MPI_BOTTOM, 1, struct, 2, MPI_COMM_WORLD, ierror)
    call check(target_value == 2, 'MPI_BOTTOM')
    types = 0
    call MPI_Type_get_contents(struct, 2, 1, 1, integers, addresses, types, ierror)
    call check(all(types == [MPI_INTEGER, 0, 0, 0]), 'MPI_Type_get_contents')
    call MPI_Sizeof([(1d0, 0d0)], i, ierror)
    call check(i == 16, 'MPI_Sizeof')
  end subroutine

  subroutine test_attributes()
    integer(MPI_ADDRESS_KIND), parameter :: large_value = 2_8**40
    integer(MPI_ADDRESS_KIND) :: value
    integer :: keyval, copy, freed_comm, window, memory(5)
    logical :: flag
    call MPI_Comm_create_keyval(add_extra_state, record_deletion, keyval, 3_8, ierror)
    call MPI_Comm_set_attr(MPI_COMM_WORLD, keyval, large_value, ierror)
    call MPI_Comm_dup(MPI_COMM_WORLD, copy, ierror)
    call MPI_Comm_get_attr(copy, keyval, value, flag, ierror)
    call check(flag .and. value == large_value + 3, 'the copy callback')
    freed_comm = copy
    call MPI_Comm_free(copy, ierror)
    call check(deleted_sum == large_value + 3 .and. last_comm == freed_comm, 'the delete callback')
    call MPI_Win_create(memory, 20_8, 4, MPI_INFO_NULL, MPI_COMM_WORLD, window, ierror)
    call MPI_Win_get_attr(window, MPI_WIN_SIZE, value, flag, ierror)
    call check(flag .and. value == 20, 'MPI_WIN_SIZE')
    call MPI_Win_get_attr(window, MPI_WIN_BASE, value, flag, ierror)
    call check(flag .and. value == loc(memory), 'MPI_WIN_BASE')
    call MPI_Win_free(window, ierror)
  end subroutine

  subroutine test_error_handler()
    integer :: comm, handler
    call MPI_Comm_dup(MPI_COMM_SELF, comm, ierror)
    call MPI_Comm_create_errhandler(record_error, handler, ierror)
    call MPI_Comm_set_errhandler(comm, handler, ierror)
    call MPI_Send(rank, -1, MPI_INTEGER, 0, 0, comm, ierror)
    call check(all([ierror, last_error] == MPI_ERR_COUNT) .and. last_comm == comm, 'error handler')
  end subroutine

  subroutine test_generalized_request()
    integer(MPI_ADDRESS_KIND), volatile :: state
    integer :: request, status(MPI_STATUS_SIZE)
    logical :: is_cancelled
    state = 10
    call MPI_Grequest_start(query_request, free_request, cancel_request, state, request, ierror)
    call MPI_Cancel(request, ierror)
    call MPI_Grequest_complete(request, ierror)
    call MPI_Wait(request, status, ierror)
    call MPI_Test_cancelled(status, is_cancelled, ierror)
    call check(status(MPI_TAG) == 11 .and. is_cancelled .and. state == 111, 'generalized request')
  end subroutine

  subroutine test_buffers()
    integer :: buffer(200), size_bytes
    buffer = 7
    call MPI_Buffer_attach(buffer, 800, ierror)
    call MPI_Buffer_detach(buffer, size_bytes, ierror)
    call check(size_bytes == 800 .and. all(buffer == 7), 'MPI_Buffer_detach')
  end subroutine

  subroutine test_abi_queries()
    logical(2) :: true_value, false_value
    logical :: is_set
    character(8) :: value
    integer :: info
    call MPI_Abi_get_fortran_booleans(2, true_value, false_value, is_set, ierror)
    call check(is_set .and. transfer(true_value, 0_2) == transfer(.true._2, 0_2), '.true.')
    call check(transfer(false_value, 0_2) == transfer(.false._2, 0_2), '.false.')
    call MPI_Abi_get_fortran_info(info, ierror)
    call MPI_Info_get(info, 'mpi_double_precision_size', len(value), value, is_set, ierror)
    call check(value == '8', 'MPI_Abi_get_fortran_info')
    call MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN, ierror)
    call MPI_Abi_set_fortran_info(info, ierror)
    call check(ierror == MPI_ERR_ABI, 'MPI_Abi_set_fortran_info')
  end subroutine
end program
