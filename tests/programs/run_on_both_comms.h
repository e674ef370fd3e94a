/* Defines main(), which calls the including file's run_tests() on MPI_COMM_WORLD and then on
 * an endpoints communicator with 1, 2 or 3 endpoints per process and one thread per endpoint. */
#pragma once

#include <mpi.h>
#include <pthread.h>

#include "check.h"

/* Must end with finish_checks(). */
static void run_tests(MPI_Comm comm, int rank, int size);

static void *run_tests_on_comm(void *comm)
{
    int rank, size;
    MPI_Comm_rank(*(MPI_Comm *)comm, &rank);
    MPI_Comm_size(*(MPI_Comm *)comm, &size);
    run_tests(*(MPI_Comm *)comm, rank, size);
    return NULL;
}

int main(int argc, char **argv)
{
    int thread_level;
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &thread_level);
    start_checks();
    run_tests_on_comm(&world);
#ifdef EPSIM
    int rank;
    MPI_Comm endpoints[3];
    pthread_t threads[3];
    MPI_Comm_rank(world, &rank);
    const int endpoint_count = 1 + (rank + 1) % 3;
    MPI_Comm_create_endpoints(world, endpoint_count, MPI_INFO_NULL, endpoints);
    for (int i = 0; i < endpoint_count; i++) {
        start_checks();
        pthread_create(&threads[i], NULL, run_tests_on_comm, &endpoints[i]);
    }
    for (int i = 0; i < endpoint_count; i++) {
        pthread_join(threads[i], NULL);
        MPI_Comm_free(&endpoints[i]);
    }
#endif
    finish_checks();
    return MPI_Finalize();
}
