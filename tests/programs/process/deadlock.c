/* Deadlocks: rank 9 exits, rank 7 joins a blocked thread, and the other ranks receive in a ring. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>

static void *lock_mutex(void *mutex)
{
    pthread_mutex_lock(mutex); /* lock */
    return NULL;
}

int main(int argc, char **argv)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank == 7) {
        pthread_t thread;
        printf("before the deadlock");
        pthread_mutex_lock(&mutex);
        pthread_create(&thread, NULL, lock_mutex, &mutex);
        pthread_join(thread, NULL); /* join */
    }
    if (rank == 9)
        return 0;
    const int next = (rank + 1) % size;
    MPI_Recv(&size, 1, MPI_INT, next, 42, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* receive */
    return MPI_Finalize();
}
