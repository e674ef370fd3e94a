/* Repeated waits and tests on long request arrays, which the program rearranges between calls. */
// run: -N 2 --ppn 1 --compute none
#include <string.h>

#include "run_on_both_comms.h"

enum { MAX_LENGTH = 5000, STEP_COUNT = 6000 };

/* Receives from the caller's own rank. Each has a unique tag, which is also its payload. */
typedef struct {
    MPI_Comm comm;
    int rank, length, next_tag, sent_count;
    unsigned seed;
    MPI_Request requests[MAX_LENGTH];
    int tags[MAX_LENGTH]; /* parallel to `requests` */
    int payloads[MAX_LENGTH + STEP_COUNT];
    char is_sent[MAX_LENGTH + STEP_COUNT];
    int indexes[MAX_LENGTH];
    MPI_Status statuses[MAX_LENGTH];
} Receives;

/* Posts through a temporary handle, as a program that appends to a container does. */
static void post_receive(Receives *all, int index)
{
    MPI_Request request;
    const int tag = all->tags[index] = all->next_tag++;
    MPI_Irecv(&all->payloads[tag], 1, MPI_INT, all->rank, tag, all->comm, &request);
    all->requests[index] = request;
}

static void send_message(Receives *all, int index)
{
    const int tag = all->tags[index];
    if (all->requests[index] == MPI_REQUEST_NULL || all->is_sent[tag])
        return;
    MPI_Send(&tag, 1, MPI_INT, all->rank, tag, all->comm);
    all->is_sent[tag] = 1;
    all->sent_count++;
}

static void check_completion(Receives *all, int index, const MPI_Status *status)
{
    CHECK(index >= 0 && index < all->length && all->requests[index] == MPI_REQUEST_NULL);
    const int tag = all->tags[index];
    CHECK(all->is_sent[tag] && status->MPI_TAG == tag && all->payloads[tag] == tag);
    all->sent_count--;
}

static void swap_entries(Receives *all, int a, int b)
{
    MPI_Request request = all->requests[a];
    const int tag = all->tags[a];
    all->requests[a] = all->requests[b];
    all->tags[a] = all->tags[b];
    all->requests[b] = request;
    all->tags[b] = tag;
}

/* Completes receives with the call that `kind` selects. Waits only if a message has been sent. */
static void complete_receives(Receives *all, int kind)
{
    int count = 1, flag = 1;
    if (kind == 0 && all->sent_count > 0)
        MPI_Waitany(all->length, all->requests, all->indexes, all->statuses);
    else if (kind == 1 && all->sent_count > 0)
        MPI_Waitsome(all->length, all->requests, &count, all->indexes, all->statuses);
    else if (kind == 2)
        MPI_Testany(all->length, all->requests, all->indexes, &flag, all->statuses);
    else
        MPI_Testsome(all->length, all->requests, &count, all->indexes, all->statuses);
    CHECK(count != MPI_UNDEFINED);
    for (int i = 0; flag && i < count; i++) {
        CHECK(i == 0 || all->indexes[i] > all->indexes[i - 1]);
        check_completion(all, all->indexes[i], &all->statuses[i]);
    }
}

/* Index 0 keeps a receive whose message is not sent, so the array always has a pending request. */
static void run_random_step(Receives *all)
{
    const int index = 1 + rand_r(&all->seed) % (all->length - 1), action = rand_r(&all->seed) % 9;
    int flag;
    if (action < 4) {
        complete_receives(all, action);
    } else if (action == 4) {
        swap_entries(all, index, 1 + rand_r(&all->seed) % (all->length - 1));
    } else if (action == 5) {
        MPI_Testall(all->length, all->requests, &flag, MPI_STATUSES_IGNORE);
        CHECK(!flag);
    } else if (all->requests[index] != MPI_REQUEST_NULL) {
        send_message(all, index);
    } else if (action == 6 && all->length > 10) {
        swap_entries(all, index, --all->length);
    } else {
        post_receive(all, action == 7 && all->length < MAX_LENGTH ? all->length++ : index);
    }
}

static void test_random_changes(MPI_Comm comm, int rank, int length)
{
    Receives *all = calloc(1, sizeof *all);
    all->comm = comm;
    all->rank = rank;
    all->seed = rank + length;
    while (all->length < length)
        post_receive(all, all->length++);
    for (int step = 0; step < STEP_COUNT; step++)
        run_random_step(all);
    for (int i = 0; i < all->length; i++)
        send_message(all, i);
    while (all->sent_count > 0)
        complete_receives(all, 0);
    MPI_Waitany(all->length, all->requests, all->indexes, MPI_STATUS_IGNORE);
    CHECK(all->indexes[0] == MPI_UNDEFINED);
    free(all);
}

/* The handles of persistent requests do not change when they are restarted. */
static void test_persistent_requests(MPI_Comm comm, int rank)
{
    enum { LENGTH = 20 };
    MPI_Request requests[LENGTH];
    int index;
    for (int i = 0; i < LENGTH; i++)
        MPI_Recv_init(NULL, 0, MPI_INT, rank, i, comm, &requests[i]);
    for (int round = 0; round < 3; round++) {
        MPI_Waitany(LENGTH, requests, &index, MPI_STATUS_IGNORE);
        CHECK(index == MPI_UNDEFINED);
        MPI_Startall(LENGTH, requests);
        for (int i = LENGTH; i-- > 0;)
            MPI_Send(NULL, 0, MPI_INT, rank, i, comm);
        for (int i = LENGTH; i-- > 0;) {
            MPI_Waitany(LENGTH, requests, &index, MPI_STATUS_IGNORE);
            CHECK(index == i);
        }
    }
    for (int i = 0; i < LENGTH; i++)
        MPI_Request_free(&requests[i]);
}

/* A handle that was valid in the previous call has been completed through a copy. */
static void test_stale_handle(MPI_Comm comm, int rank)
{
    enum { LENGTH = 12 };
    MPI_Request requests[LENGTH], copies[LENGTH];
    int index, flag;
    for (int i = 0; i < LENGTH; i++)
        MPI_Irecv(NULL, 0, MPI_INT, rank, i, comm, &requests[i]);
    MPI_Testany(LENGTH, requests, &index, &flag, MPI_STATUS_IGNORE);
    memcpy(copies, requests, sizeof copies);
    MPI_Send(NULL, 0, MPI_INT, rank, 5, comm);
    MPI_Waitany(LENGTH, copies, &index, MPI_STATUS_IGNORE);
    CHECK(!flag && index == 5);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_ERR_REQUEST, MPI_Testany(LENGTH, requests, &index, &flag, MPI_STATUS_IGNORE));
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_ARE_FATAL);
    for (int i = 0; i < LENGTH; i++)
        if (i != 5)
            MPI_Send(NULL, 0, MPI_INT, rank, i, comm);
    MPI_Waitall(LENGTH, copies, MPI_STATUSES_IGNORE);
}

static void run_tests(MPI_Comm comm, int rank, int size)
{
    (void)size;
    test_random_changes(comm, rank, 12);
    test_random_changes(comm, rank, 200);
    test_random_changes(comm, rank, MAX_LENGTH - 500);
    test_persistent_requests(comm, rank);
    test_stale_handle(comm, rank);
    finish_checks();
}
