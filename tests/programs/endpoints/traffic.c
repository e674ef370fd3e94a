/* Random endpoint counts, splits and traffic, which every process derives from SEED. Checks the
 * rank order, each message's length and payload, and the non-overtaking rule.
 *
 *     traffic SEED endpoints|threads
 *
 * With `threads`, several threads of one rank send its messages, round-robin.
 */
#include <omp.h>

#include "test_cases.h"

enum { MAX_ENDPOINTS = 4, MAX_RANKS = 64, MESSAGE_COUNT = 300, MAX_ELEMENTS = 30000 };

static unsigned seed;

static unsigned get_random_value(unsigned stream_id, unsigned index, unsigned limit)
{
    unsigned long long hash = (seed * 31ULL + stream_id) * 0x9e3779b97f4a7c15ULL + index;
    for (int round = 0; round < 2; round++)
        hash = (hash ^ hash >> 31) * 0xbf58476d1ce4e5b9ULL;
    return (unsigned)(hash >> 33) % limit;
}

typedef struct {
    int source, destination, element_count;
} PlannedMessage;

static PlannedMessage plan_message(int message_index, int size)
{
    const int element_count =
        1 + (int)get_random_value(1, message_index,
                                  get_random_value(2, message_index, 4) ? 500 : MAX_ELEMENTS - 1);
    return (PlannedMessage){ (int)get_random_value(3, message_index, size),
                             (int)get_random_value(4, message_index, size), element_count };
}

static void receive_messages(MPI_Comm comm, int rank, int size)
{
    int next_indices[MAX_RANKS] = { 0 }, *data = malloc(MAX_ELEMENTS * sizeof *data);
    for (int message_index = 0; message_index < MESSAGE_COUNT; message_index++) {
        if (plan_message(message_index, size).destination != rank)
            continue;
        MPI_Status status;
        int element_count;
        MPI_Recv(data, MAX_ELEMENTS, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &status);
        MPI_Get_count(&status, MPI_INT, &element_count);
        int *expected_index = &next_indices[status.MPI_SOURCE];
        while (plan_message(*expected_index, size).source != status.MPI_SOURCE ||
               plan_message(*expected_index, size).destination != rank)
            ++*expected_index;
        CHECK(status.MPI_TAG == *expected_index &&
              element_count == plan_message(*expected_index, size).element_count);
        CHECK(data[0] == *expected_index && data[element_count - 1] == *expected_index);
        ++*expected_index;
    }
    free(data);
}

static void exchange_messages(MPI_Comm comm, int thread_count)
{
    const int rank = get_comm_rank(comm), size = get_comm_size(comm);
    MPI_Request requests[MESSAGE_COUNT];
    int *data[MESSAGE_COUNT] = { 0 };
#pragma omp parallel for ordered schedule(static, 1) num_threads(thread_count)
    for (int message_index = 0; message_index < MESSAGE_COUNT; message_index++) {
        const PlannedMessage message = plan_message(message_index, size);
        requests[message_index] = MPI_REQUEST_NULL;
        if (message.source != rank)
            continue;
        data[message_index] = calloc(message.element_count, sizeof(int));
        data[message_index][0] = data[message_index][message.element_count - 1] = message_index;
#pragma omp ordered
        MPI_Isend(data[message_index], message.element_count, MPI_INT, message.destination,
                  message_index, comm, &requests[message_index]);
    }
    receive_messages(comm, rank, size);
    MPI_Waitall(MESSAGE_COUNT, requests, MPI_STATUSES_IGNORE);
    for (int message_index = 0; message_index < MESSAGE_COUNT; message_index++)
        free(data[message_index]);
}

static void split_and_exchange(MPI_Comm comm, int thread_count)
{
    const int rank = get_comm_rank(comm);
    int expected_rank = 0;
    for (int other_rank = 0; other_rank < get_comm_size(comm); other_rank++)
        expected_rank += get_random_value(5, other_rank, 2) == get_random_value(5, rank, 2) &&
                         (get_random_value(6, other_rank, 5) < get_random_value(6, rank, 5) ||
                          (get_random_value(6, other_rank, 5) == get_random_value(6, rank, 5) &&
                           other_rank < rank));
    MPI_Comm split_comm;
    MPI_Comm_split(comm, (int)get_random_value(5, rank, 2), (int)get_random_value(6, rank, 5),
                   &split_comm);
    CHECK(get_comm_rank(split_comm) == expected_rank);
    exchange_messages(split_comm, thread_count);
    MPI_Comm_free(&split_comm);
}

static void exchange_on_endpoints(int rank)
{
    MPI_Comm handles[MAX_ENDPOINTS];
    const int endpoint_count = (int)get_random_value(7, rank, MAX_ENDPOINTS + 1);
    int first_rank = 0;
    for (int lower_rank = 0; lower_rank < rank; lower_rank++)
        first_rank += (int)get_random_value(7, lower_rank, MAX_ENDPOINTS + 1);
    MPI_Comm_create_endpoints(MPI_COMM_WORLD, endpoint_count, MPI_INFO_NULL, handles);
#pragma omp parallel for num_threads(MAX_ENDPOINTS)
    for (int i = 0; i < endpoint_count; i++) {
        CHECK(get_comm_rank(handles[i]) == first_rank + i);
        split_and_exchange(handles[i], 1);
        MPI_Comm_free(&handles[i]);
    }
}

int main(int argc, char **argv)
{
    int thread_level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &thread_level);
    CHECK(argc == 3 && get_comm_size(MPI_COMM_WORLD) * MAX_ENDPOINTS <= MAX_RANKS);
    seed = atoi(argv[1]);
    if (strcmp(argv[2], "endpoints") == 0)
        exchange_on_endpoints(get_comm_rank(MPI_COMM_WORLD));
    else
        split_and_exchange(MPI_COMM_WORLD, 3);
    finish_checks();
    return MPI_Finalize();
}
