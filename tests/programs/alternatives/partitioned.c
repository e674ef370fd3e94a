/* Partitioned communication: unequal partition counts, pairing in init order, several rounds. */
// run: -N 2 --ppn 2 --compute none
#include "run_on_both_comms.h"

enum { ELEMENT_COUNT = 24 };

static void test_unequal_totals(MPI_Comm comm, int rank)
{
    int send_buffer[3] = { 1, 2, 3 }, recv_buffer[4] = { 0 }, count;
    MPI_Request send_request, recv_request;
    MPI_Status status;
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Psend_init(send_buffer, 1, 3, MPI_INT, rank, 1, comm, MPI_INFO_NULL, &send_request);
    MPI_Precv_init(recv_buffer, 2, 2, MPI_INT, rank, 1, comm, MPI_INFO_NULL, &recv_request);
    MPI_Start(&recv_request);
    MPI_Start(&send_request);
    MPI_Pready(0, send_request);
    CHECK_ERROR(MPI_ERR_COUNT, MPI_Wait(&send_request, MPI_STATUS_IGNORE));
    CHECK_ERROR(MPI_ERR_COUNT, MPI_Wait(&recv_request, &status));
    MPI_Get_count(&status, MPI_INT, &count);
    CHECK(count == 3 && recv_buffer[2] == 3 && recv_buffer[3] == 0);
    MPI_Request_free(&send_request);
    MPI_Request_free(&recv_request);
}

static void run_tests(MPI_Comm comm, int rank, int size)
{
    const int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    int send_buffer[2][ELEMENT_COUNT], recv_buffer[2][2 * ELEMENT_COUNT];
    MPI_Request send_requests[2], recv_requests[2];
    MPI_Datatype strided_type;
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &strided_type);
    MPI_Type_commit(&strided_type);
    for (int k = 0; k < 2; k++) {
        MPI_Psend_init(send_buffer[k], 4, ELEMENT_COUNT / 4, MPI_INT, next, 0, comm, MPI_INFO_NULL,
                       &send_requests[k]);
        MPI_Precv_init(recv_buffer[k], 3, ELEMENT_COUNT / 3, strided_type, previous, 0, comm,
                       MPI_INFO_NULL, &recv_requests[k]);
    }

    for (int round = 0; round < 3; round++) {
        int arrived = 0;
        for (int i = 0; i < 2 * ELEMENT_COUNT; i++)
            send_buffer[i / ELEMENT_COUNT][i % ELEMENT_COUNT] = 1000 * round + 100 * rank + i;
        MPI_Startall(2, recv_requests);
        MPI_Startall(2, send_requests);
        MPI_Pready_range(0, 3, send_requests[1]);
        MPI_Pready_list(2, (int[]){ 1, 0 }, send_requests[0]);
        while (!arrived)
            MPI_Parrived(recv_requests[0], 0, &arrived);
        MPI_Parrived(recv_requests[0], 1, &arrived);
        CHECK(!arrived && recv_buffer[0][0] == 1000 * round + 100 * previous);

        MPI_Barrier(comm);
        MPI_Pready(3, send_requests[0]);
        MPI_Pready(2, send_requests[0]);
        MPI_Waitall(2, send_requests, MPI_STATUSES_IGNORE);
        MPI_Waitall(2, recv_requests, MPI_STATUSES_IGNORE);
        for (int i = 0; i < 2 * ELEMENT_COUNT; i++)
            CHECK(recv_buffer[i / ELEMENT_COUNT][i % ELEMENT_COUNT * 2] ==
                  1000 * round + 100 * previous + i);
    }
    for (int k = 0; k < 2; k++) {
        MPI_Request_free(&send_requests[k]);
        MPI_Request_free(&recv_requests[k]);
    }
    MPI_Type_free(&strided_type);
    test_unequal_totals(comm, rank);
    finish_checks();
}
