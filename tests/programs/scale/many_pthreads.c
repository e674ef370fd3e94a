/* Each process runs 56 threads at once. */
#include <mpi.h>
#include <pthread.h>
#include <unistd.h>

enum { WORKER_COUNT = 55 };

static void *sleep_one_second(void *argument)
{
    sleep(1);
    return argument;
}

int main(int argc, char **argv)
{
    pthread_t workers[WORKER_COUNT];
    MPI_Init(&argc, &argv);
    for (int i = 0; i < WORKER_COUNT; i++)
        pthread_create(&workers[i], NULL, sleep_one_second, NULL);
    for (int i = 0; i < WORKER_COUNT; i++)
        pthread_join(workers[i], NULL);
    return MPI_Finalize();
}
