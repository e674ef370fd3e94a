/* Tests every send mode and form, below and above the eager limit. */
// run: -N 2 --ppn 2 --compute none
// run: -N 3 --ppn 1 --network flow
#include <string.h>
#include <unistd.h>

#include "run_on_both_comms.h"

typedef int BlockingSendFunction(const void *, int, MPI_Datatype, int, int, MPI_Comm);
typedef int RequestSendFunction(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

enum { MAX_COUNT = 40000 };

static void fill_buffer(int *data, int count, int seed)
{
    for (int i = 0; i < count; i++)
        data[i] = seed + i;
}

static void check_received_message(MPI_Request *request, const int *data, int count, int source)
{
    MPI_Status status;
    int received_count;
    MPI_Wait(request, &status);
    MPI_Get_count(&status, MPI_INT, &received_count);
    CHECK(received_count == count && status.MPI_SOURCE == source && status.MPI_TAG == 7);
    for (int i = 0; i < count; i++)
        CHECK(data[i] == source + i);
}

static void test_send_modes_in_ring(MPI_Comm comm, int rank, int size, int count, int *send_buffer,
                                    int *recv_buffer)
{
    static BlockingSendFunction *const blocking[] = { MPI_Send, MPI_Ssend, MPI_Bsend, MPI_Rsend };
    static RequestSendFunction *const nonblocking[] = { MPI_Isend, MPI_Issend, MPI_Ibsend,
                                                        MPI_Irsend };
    static RequestSendFunction *const persistent[] = { MPI_Send_init, MPI_Ssend_init,
                                                       MPI_Bsend_init, MPI_Rsend_init };
    const int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    MPI_Request recv_request;
    MPI_Recv_init(recv_buffer, MAX_COUNT, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm,
                  &recv_request);
    for (int form = 0; form < 12; form++) {
        MPI_Request send_request = MPI_REQUEST_NULL;
        fill_buffer(send_buffer, count, rank);
        MPI_Start(&recv_request);
        MPI_Barrier(comm);
        if (form < 4)
            blocking[form](send_buffer, count, MPI_INT, next, 7, comm);
        else
            (form < 8 ? nonblocking : persistent)[form % 4](send_buffer, count, MPI_INT, next, 7,
                                                            comm, &send_request);
        if (form >= 8)
            MPI_Start(&send_request);
        MPI_Wait(&send_request, MPI_STATUS_IGNORE);
        /* The send buffer may be reused now, whether or not the message has arrived. */
        memset(send_buffer, 0xff, count * sizeof *send_buffer);
        check_received_message(&recv_request, recv_buffer, count, previous);
        if (form >= 8)
            MPI_Request_free(&send_request);
    }
    MPI_Request_free(&recv_request);

    fill_buffer(recv_buffer, count, rank);
    MPI_Isendrecv_replace(recv_buffer, count, MPI_INT, next, 7, previous, 7, comm, &recv_request);
    MPI_Wait(&recv_request, MPI_STATUS_IGNORE);
    MPI_Sendrecv(recv_buffer, count, MPI_INT, previous, 1, send_buffer, count, MPI_INT, next, 1,
                 comm, MPI_STATUS_IGNORE);
    for (int i = 0; i < count; i++)
        CHECK(recv_buffer[i] == previous + i && send_buffer[i] == rank + i);
}

static void test_synchronous_send_waits_for_receive(MPI_Comm comm, int rank)
{
    MPI_Barrier(comm);
    const double start_s = MPI_Wtime();
    if (rank == 0) {
        MPI_Send(&rank, 1, MPI_INT, 1, 0, comm);
        CHECK(MPI_Wtime() - start_s < 0.1);
        MPI_Ssend(&rank, 1, MPI_INT, 1, 0, comm);
        CHECK(MPI_Wtime() - start_s > 0.1);
    } else if (rank == 1) {
        usleep(200000);
        for (int i = 0; i < 2; i++)
            MPI_Recv(&rank, 1, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
    }
}

static void run_tests(MPI_Comm comm, int rank, int size)
{
    int *send_buffer = malloc(MAX_COUNT * sizeof *send_buffer),
        *recv_buffer = malloc(MAX_COUNT * sizeof *recv_buffer);
    void *detached_buffer;
    int detached_bytes;
    MPI_Comm_attach_buffer(comm, MPI_BUFFER_AUTOMATIC, 0);
    for (int count = 0; count <= MAX_COUNT; count = count * 30 + 1)
        test_send_modes_in_ring(comm, rank, size, count, send_buffer, recv_buffer);
    MPI_Comm_detach_buffer(comm, &detached_buffer, &detached_bytes);
    CHECK(detached_buffer == MPI_BUFFER_AUTOMATIC);
    test_synchronous_send_waits_for_receive(comm, rank);
    free(send_buffer);
    free(recv_buffer);
    finish_checks();
}
