/* Probes, cancellation, the wait and test calls, deep match queues and generalized requests. */
// run: -N 2 --ppn 2 --compute none
#include "run_on_both_comms.h"

enum { QUEUE_DEPTH = 3000, LONG_COUNT = 50000 };

static void test_probes(MPI_Comm comm, int rank, int next, int previous)
{
    int flag, count, value = -1;
    MPI_Status status;
    MPI_Message message;
    MPI_Iprobe(MPI_ANY_SOURCE, 99, comm, &flag, &status);
    CHECK(!flag);
    MPI_Send(&rank, 1, MPI_INT, next, 1, comm);
    MPI_Send(&next, 1, MPI_INT, next, 1, comm);
    MPI_Probe(previous, MPI_ANY_TAG, comm, &status);
    MPI_Get_count(&status, MPI_INT, &count);
    CHECK(status.MPI_TAG == 1 && count == 1);

    /* The matched probe dequeues the first message, so MPI_Recv matches the second. */
    for (flag = 0; !flag;)
        MPI_Improbe(MPI_ANY_SOURCE, 1, comm, &flag, &message, &status);
    MPI_Recv(&value, 1, MPI_INT, previous, 1, comm, MPI_STATUS_IGNORE);
    CHECK(value == rank);
    MPI_Mrecv(&value, 1, MPI_INT, &message, &status);
    CHECK(value == previous && message == MPI_MESSAGE_NULL);

    MPI_Mprobe(MPI_PROC_NULL, 0, comm, &message, &status);
    CHECK(message == MPI_MESSAGE_NO_PROC);
    MPI_Mrecv(&value, 1, MPI_INT, &message, &status);
    CHECK(status.MPI_SOURCE == MPI_PROC_NULL);
}

static void test_cancellation(MPI_Comm comm, int next)
{
    static int long_message[LONG_COUNT];
    int value = 0, cancelled;
    MPI_Request requests[4];
    MPI_Status statuses[4];
    MPI_Comm_attach_buffer(comm, MPI_BUFFER_AUTOMATIC, 0);
    MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 2, comm, &requests[0]);
    MPI_Issend(&value, 1, MPI_INT, next, 3, comm, &requests[1]);
    MPI_Ibsend(&value, 1, MPI_INT, next, 3, comm, &requests[2]);
    MPI_Ibsend(long_message, LONG_COUNT, MPI_INT, next, 3, comm, &requests[3]);
    for (int i = 0; i < 4; i++)
        MPI_Cancel(&requests[i]);
    MPI_Waitall(4, requests, statuses);
    for (int i = 0; i < 4; i++) {
        MPI_Test_cancelled(&statuses[i], &cancelled);
        CHECK(cancelled);
    }
    MPI_Comm_detach_buffer(comm, &(void *){ NULL }, &value);
    MPI_Barrier(comm);
    MPI_Iprobe(MPI_ANY_SOURCE, 3, comm, &value, MPI_STATUS_IGNORE);
    CHECK(!value);
}

static int complete_requests(int form, MPI_Request *requests)
{
    int index, flag = 1, count = 0, indices[4];
    if (form == 0)
        MPI_Waitany(4, requests, &index, MPI_STATUS_IGNORE);
    else if (form == 1)
        MPI_Testany(4, requests, &index, &flag, MPI_STATUS_IGNORE);
    else if (form == 2)
        MPI_Testall(4, requests, &flag, MPI_STATUSES_IGNORE);
    else
        (form == 3 ? MPI_Waitsome : MPI_Testsome)(4, requests, &count, indices,
                                                  MPI_STATUSES_IGNORE);
    return form < 2 ? flag : form == 2 ? 4 * flag : count;
}

static void test_completion_forms(MPI_Comm comm, int next, int previous)
{
    for (int form = 0; form < 5; form++) {
        int values[4] = { 0 }, index;
        MPI_Request requests[4];
        for (int i = 0; i < 4; i++)
            MPI_Irecv(&values[i], 1, MPI_INT, previous, 10 + i, comm, &requests[i]);
        for (int i = 4; i-- > 0;)
            MPI_Send(&i, 1, MPI_INT, next, 10 + i, comm);
        for (int completed_count = 0; completed_count < 4;)
            completed_count += complete_requests(form, requests);
        MPI_Waitany(4, requests, &index, MPI_STATUS_IGNORE);
        CHECK(index == MPI_UNDEFINED && values[1] == 1 && values[3] == 3);
    }
}

/* Matches in reverse order, first in the posted queue and then in the unexpected queue. */
static void test_deep_queues(MPI_Comm comm, int next, int previous)
{
    int *values = malloc(QUEUE_DEPTH * sizeof *values);
    MPI_Request *requests = malloc(QUEUE_DEPTH * sizeof *requests);
    for (int send_first = 0; send_first < 2; send_first++) {
        for (int phase = 0; phase < 2; phase++) {
            for (int i = 0; i < QUEUE_DEPTH; i++) {
                const int tag = QUEUE_DEPTH - 1 - i;
                if (phase != send_first)
                    MPI_Send(&tag, 1, MPI_INT, next, tag, comm);
                else
                    MPI_Irecv(&values[i], 1, MPI_INT, i % 2 ? previous : MPI_ANY_SOURCE, i, comm,
                              &requests[i]);
            }
            MPI_Barrier(comm);
        }
        MPI_Waitall(QUEUE_DEPTH, requests, MPI_STATUSES_IGNORE);
        for (int i = 0; i < QUEUE_DEPTH; i++)
            CHECK(values[i] == i);
    }
    free(values);
    free(requests);
}

static void test_errors(MPI_Comm comm, int size, int next, int previous)
{
    int *data = calloc(LONG_COUNT, sizeof *data), received;
    MPI_Request requests[2], stale;
    MPI_Status statuses[2];
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_ERR_RANK, MPI_Send(data, 1, MPI_INT, size, 0, comm));
    CHECK_ERROR(MPI_ERR_TAG, MPI_Send(data, 1, MPI_INT, 0, MPI_ANY_TAG, comm));
    CHECK_ERROR(MPI_ERR_COUNT, MPI_Send(data, -1, MPI_INT, 0, 0, comm));
    CHECK_ERROR(MPI_ERR_BUFFER, MPI_Bsend(data, 1, MPI_INT, 0, 0, comm));
    for (int count = 2; count <= LONG_COUNT; count += LONG_COUNT - 2) {
        MPI_Isend(data, count, MPI_INT, next, 0, comm, &requests[0]);
        MPI_Irecv(&received, 1, MPI_INT, previous, 0, comm, &requests[1]);
        stale = requests[1];
        CHECK_ERROR(MPI_ERR_IN_STATUS, MPI_Waitall(2, requests, statuses));
        CHECK(statuses[0].MPI_ERROR == MPI_SUCCESS);
        CHECK_ERROR(MPI_ERR_TRUNCATE, statuses[1].MPI_ERROR);
    }
    CHECK_ERROR(MPI_ERR_REQUEST, MPI_Wait(&stale, MPI_STATUS_IGNORE));
    free(data);
}

static int query_grequest(void *call_counter, MPI_Status *status)
{
    ++*(int *)call_counter;
    return MPI_Status_set_tag(status, 42);
}

static int free_grequest(void *call_counter)
{
    *(int *)call_counter += 10;
    return MPI_SUCCESS;
}

static void test_generalized_request(void)
{
    int call_counter = 0, flag;
    MPI_Request request;
    MPI_Status status;
    MPI_Grequest_start(query_grequest, free_grequest, NULL, &call_counter, &request);
    MPI_Test(&request, &flag, &status);
    CHECK(!flag && call_counter == 0);
    MPI_Grequest_complete(request);
    MPI_Request_get_status(request, &flag, &status);
    CHECK(flag && call_counter == 1);
    MPI_Wait(&request, &status);
    CHECK(call_counter == 12 && status.MPI_TAG == 42);
}

static void run_tests(MPI_Comm comm, int rank, int size)
{
    const int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    test_probes(comm, rank, next, previous);
    test_cancellation(comm, next);
    test_completion_forms(comm, next, previous);
    MPI_Barrier(comm);
    test_deep_queues(comm, next, previous);
    MPI_Barrier(comm);
    test_generalized_request();
    test_errors(comm, size, next, previous);
    finish_checks();
}
