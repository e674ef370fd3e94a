/* Allocates blocks of BLOCK_BYTES whose lifetimes do or do not overlap in simulated time. argv[1]
 * selects the scenario. */
#include <mpi.h>
#include <string.h>
#include <unistd.h>

#include "check.h"

enum { BLOCK_BYTES = 100 << 20, MESSAGE_BYTES = 4096, MESSAGE_COUNT = 1000 };

static int rank, size;

static void allocate_for_interval(size_t size_bytes, int delay_ms, int duration_ms)
{
    if (delay_ms)
        usleep(1000 * delay_ms);
    char *volatile block = malloc(size_bytes);
    CHECK(block);
    block[size_bytes / 2] = 1;
    if (duration_ms)
        usleep(1000 * duration_ms);
    free(block);
}

static void busy_wait(double duration_s)
{
    for (const double end_s = MPI_Wtime() + duration_s; MPI_Wtime() < end_s;)
        continue;
}

static void send_unexpected_messages(void)
{
    static char message[MESSAGE_BYTES];
    for (int i = 0; rank == 0 && i < MESSAGE_COUNT; i++)
        MPI_Send(message, MESSAGE_BYTES, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
    usleep(100000);
    for (int i = 0; rank == 1 && i < MESSAGE_COUNT; i++)
        MPI_Recv(message, MESSAGE_BYTES, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void run_scenario(const char *scenario)
{
    if (strcmp(scenario, "sequential") == 0) {
        allocate_for_interval(BLOCK_BYTES, 1 + 10 * (size - rank), 5);
    } else if (strcmp(scenario, "pairwise-overlap") == 0) {
        allocate_for_interval(BLOCK_BYTES, 1 + 10 * (size - rank), 15);
    } else if (strcmp(scenario, "simultaneous") == 0) {
        for (int i = 0; i < 5; i++) {
            allocate_for_interval(BLOCK_BYTES, 0, 0);
            MPI_Comm_size(MPI_COMM_WORLD, &size);
        }
    } else if (strcmp(scenario, "while-computing") == 0) {
        busy_wait(0.02 * rank);
        allocate_for_interval(BLOCK_BYTES, 0, 0);
        busy_wait(0.02 * (size - rank));
    } else if (strcmp(scenario, "per-thread") == 0) {
        char *volatile shared = malloc(3 * BLOCK_BYTES);
#pragma omp parallel
        allocate_for_interval(BLOCK_BYTES, 1, 5);
        free(shared);
    } else if (strcmp(scenario, "exceeds-host-memory") == 0) {
        allocate_for_interval((size_t)10000 * BLOCK_BYTES, 0, 5);
    } else {
        CHECK(strcmp(scenario, "unexpected") == 0);
        send_unexpected_messages();
    }
}

int main(int argc, char **argv)
{
    int thread_level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &thread_level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    run_scenario(argv[1]);
    return MPI_Finalize();
}
