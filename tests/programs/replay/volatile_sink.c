/* Threads add to a volatile variable in an order that depends on the network, as benchmarks do to
 * keep the optimizer from removing their work. The program has no atomic that reads. */
#include <mpi.h>
#include <omp.h>
#include <unistd.h>

static volatile double sink;
static char message[200000];

int main(int argc, char **argv)
{
    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Bcast(message, sizeof message, MPI_BYTE, 0, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
#pragma omp parallel num_threads(2)
    for (int step = 0; step < 3; step++) {
        if (omp_get_thread_num() == 0)
            MPI_Bcast(message, sizeof message, MPI_BYTE, 0, MPI_COMM_WORLD);
        else
            usleep(300);
        sink += step;
    }
    return MPI_Finalize();
}
