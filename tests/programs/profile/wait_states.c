/* Waits of known length. Usage: wait_states KIND */
#include <mpi.h>
#include <omp.h>
#include <string.h>
#include <unistd.h>

static constexpr int DELAY_US = 10'000;

static char data[1 << 20];

[[gnu::noinline]] static void delay_thread(void)
{
    usleep(DELAY_US);
}

/* Follows the delay, so it runs during the wait without being its cause. */
[[gnu::noinline]] static void do_common_work(void)
{
    usleep(2 * DELAY_US);
}

static void exchange_message(int rank, int count, bool polls)
{
    MPI_Request request;
    if (rank == 0)
        MPI_Isend(data, count, MPI_CHAR, 1, 0, MPI_COMM_WORLD, &request);
    else
        MPI_Irecv(data, count, MPI_CHAR, 0, 0, MPI_COMM_WORLD, &request);
    for (int is_done = !polls; !is_done;)
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void wait_for_thread(const char *kind)
{
    if (strcmp(kind, "serial_section") == 0) {
#pragma omp parallel
        usleep(1);
        delay_thread();
    }
#pragma omp parallel
    {
        if (strcmp(kind, "parallel_imbalance") == 0 && omp_get_thread_num() == 1)
            delay_thread();
        if (strcmp(kind, "thread_sync") == 0) {
#pragma omp critical
            delay_thread();
        }
        do_common_work();
    }
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const bool is_receiver_late = strcmp(argv[1], "late_receiver") == 0;
    if (size == 1) {
        wait_for_thread(argv[1]);
        return MPI_Finalize();
    }
    if (rank == is_receiver_late)
        delay_thread();
    do_common_work();
    if (strcmp(argv[1], "collective") == 0)
        MPI_Barrier(MPI_COMM_WORLD);
    else
        exchange_message(rank, is_receiver_late ? sizeof data : 1, argc > 2);
    return MPI_Finalize();
}
