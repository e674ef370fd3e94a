/* Each thread exchanges ROUNDS messages with the threads of the same number on the adjacent ranks.
 * If TERMINATION_MODE is given, rank 0 then sends a message that is never received and terminates
 * the run in that mode. */
#include <mpi.h>
#include <omp.h>
#include <signal.h>
#include <string.h>

#include "check.h"

enum { UNMATCHED_TAG = 99, MESSAGE_BYTES = 24 };

static void terminate_run(const char *mode, MPI_Comm comm)
{
    char byte;
    if (strcmp(mode, "deadlock") == 0)
        MPI_Recv(&byte, 1, MPI_CHAR, 0, UNMATCHED_TAG + 1, comm, MPI_STATUS_IGNORE);
    if (strcmp(mode, "abort") == 0)
        MPI_Abort(comm, 7);
    if (strcmp(mode, "crash") == 0)
        raise(SIGSEGV);
    if (strcmp(mode, "never") == 0) {
        puts("running");
        fflush(stdout);
    }
    while (strcmp(mode, "never") == 0)
        MPI_Sendrecv_replace(&byte, 1, MPI_CHAR, 0, 0, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
}

/* Arguments: ROUNDS [TERMINATION_MODE [COMMUNICATOR_NAME]] */
int main(int argc, char **argv)
{
    int thread_level, rank, size;
    MPI_Comm comm;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &thread_level);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    if (argc > 3)
        MPI_Comm_set_name(comm, argv[3]);

#pragma omp parallel
    for (long round = strtol(argv[1], NULL, 10); round > 0; round--) {
        const int tag = omp_get_thread_num();
        char send_buffer[MESSAGE_BYTES] = "", recv_buffer[MESSAGE_BYTES];
        MPI_Sendrecv(send_buffer, MESSAGE_BYTES, MPI_CHAR, (rank + 1) % size, tag, recv_buffer,
                     MESSAGE_BYTES, MPI_CHAR, (rank + size - 1) % size, tag, comm,
                     MPI_STATUS_IGNORE);
    }
    if (argc > 2 && rank == 0)
        MPI_Send("", 1, MPI_CHAR, 1, UNMATCHED_TAG, comm);
    MPI_Barrier(comm);
    if (argc > 2 && rank == 0)
        terminate_run(argv[2], comm);
    MPI_Comm_free(&comm);
    return MPI_Finalize();
}
