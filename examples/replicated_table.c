/* Every process holds its own copy of a read-only table, and every core exchanges batches of its
 * rows with a core on another node. One process per core is fastest, but its copies of a large
 * table do not fit; threads share one copy, and with an endpoint each they keep most of the speed.
 *
 *     epsim sweep -N 2 --split 56x1,1x56x1/56 --compute none --json small.json ./replicated_table
 * {endpoints} epsim memory --from small.json --process-bytes 4GiB
 */
#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

/* The host holds every copy, so the simulated table is small. */
#define TABLE_BYTES ((size_t)8 << 20)
enum { ROW_LENGTH = 256, ROUNDS = 100, BATCH = 8 };

typedef struct {
    long values[ROW_LENGTH];
} Row;

enum { ROW_COUNT = TABLE_BYTES / sizeof(Row) };

/* Returns a checksum of what the partner sent. */
static long exchange_rows(const Row *table, MPI_Comm comm, int partner, int tag)
{
    long sum = 0;
    for (int round = 0; round < ROUNDS; round++) {
        Row received[BATCH];
        MPI_Request requests[2 * BATCH];
        for (int i = 0; i < BATCH; i++) {
            const Row *row = &table[(round * BATCH + i) % ROW_COUNT];
            MPI_Irecv(&received[i], ROW_LENGTH, MPI_LONG, partner, tag, comm, &requests[i]);
            MPI_Isend(row, ROW_LENGTH, MPI_LONG, partner, tag, comm, &requests[BATCH + i]);
        }
        MPI_Waitall(2 * BATCH, requests, MPI_STATUSES_IGNORE);
        for (int i = 0; i < BATCH; i++)
            sum += received[i].values[round % ROW_LENGTH];
    }
    return sum;
}

int main(int argc, char **argv)
{
    int level, rank, size;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const int requested_count = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
    if (requested_count < 1 || size % 2) {
        if (rank == 0)
            fputs("usage: replicated_table [ENDPOINTS], on an even number of processes\n", stderr);
        MPI_Finalize();
        return 1;
    }

    Row *table = malloc(TABLE_BYTES);
    for (long row = 0; row < ROW_COUNT; row++)
        for (long i = 0; i < ROW_LENGTH; i++)
            table[row].values[i] = row * i;

    const int count =
        requested_count < omp_get_max_threads() ? requested_count : omp_get_max_threads();
    MPI_Comm endpoints[count];
    endpoints[0] = MPI_COMM_WORLD;
    if (count > 1)
        MPI_Comm_create_endpoints(MPI_COMM_WORLD, count, MPI_INFO_NULL, endpoints);

    long sum = 0, total = 0;
#pragma omp parallel reduction(+ : sum)
    {
        const int thread = omp_get_thread_num(), endpoint = thread % count;
        sum += exchange_rows(table, endpoints[endpoint],
                             (rank + size / 2) % size * count + endpoint, thread);
    }
    MPI_Reduce(&sum, &total, 1, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("checksum %ld\n", total);

    for (int i = 0; count > 1 && i < count; i++)
        MPI_Comm_free(&endpoints[i]);
    free(table);
    return MPI_Finalize();
}
