/* Short messages must not overtake long messages on any transport. */
// run: -N 2 --ppn 2 --compute none --set mpi/eager-limit=1MiB --set shm/eager-limit=1MiB
// run: -N 2 --ppn 2 --compute none --set mpi/eager-limit=1MiB --network flow
// run: -N 2 --ppn 2 --compute none --set mpi/eager-limit=1MiB -p multi-nic --nic-choice striped
// run: -N 2 --ppn 2 --compute none --set mpi/eager-limit=1MiB -p multi-nic -e 3
// run: -N 2 --ppn 2 --compute none --set nic/contexts=1 --wiring on-demand
#include <mpi.h>

#include "check.h"

enum { MESSAGE_COUNT = 120, THREAD_COUNT = 3, MAX_MESSAGE_BYTES = 300000 };

static int get_message_bytes(int message_index)
{
    static const int sizes_bytes[] = { MAX_MESSAGE_BYTES, 0, 20000, 8, 4096, 1, 70000 };
    return sizes_bytes[message_index % 7];
}

int main(int argc, char **argv)
{
    static char send_buffer[MAX_MESSAGE_BYTES], recv_buffer[MAX_MESSAGE_BYTES];
    int thread_level, rank, size;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &thread_level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    MPI_Request requests[MESSAGE_COUNT];
#pragma omp parallel for ordered schedule(static, 1) num_threads(THREAD_COUNT)
    for (int i = 0; i < MESSAGE_COUNT; i++) {
#pragma omp ordered
        MPI_Isend(send_buffer, get_message_bytes(i), MPI_BYTE, (rank + 1) % size, i, MPI_COMM_WORLD,
                  &requests[i]);
    }
    for (int i = 0; i < MESSAGE_COUNT; i++) {
        MPI_Status status;
        MPI_Recv(recv_buffer, MAX_MESSAGE_BYTES, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG,
                 MPI_COMM_WORLD, &status);
        CHECK(status.MPI_TAG == i);
    }
    MPI_Waitall(MESSAGE_COUNT, requests, MPI_STATUSES_IGNORE);
    finish_checks();
    return MPI_Finalize();
}
