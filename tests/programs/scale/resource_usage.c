/* Consumes host resources in the scenario that argv[1] selects. */
#include <mpi.h>
#include <omp.h>
#include <string.h>

#include "check.h"

enum { MIB = 1 << 20 };

static int own_rank = -1;

static void start_thread_team(void)
{
#pragma omp parallel
    {
#pragma omp barrier
    }
}

static void fill_heap(void)
{
    for (int block = 0; block < 64; block++) {
        void *volatile filled = malloc(MIB);
        memset(filled, 1, MIB);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

/* Exhausts host memory inside a single MPI call. */
static void copy_large_message(void)
{
    enum { REPEAT_COUNT = 2000 };
    char *block = memset(malloc(MIB), 1, MIB), *recv_buffer = malloc((size_t)REPEAT_COUNT * MIB);
    MPI_Datatype repeated_type;
    MPI_Type_vector(REPEAT_COUNT, MIB, 0, MPI_BYTE, &repeated_type);
    MPI_Type_commit(&repeated_type);
    MPI_Sendrecv(block, 1, repeated_type, 0, 0, recv_buffer, REPEAT_COUNT * MIB, MPI_BYTE, 0, 0,
                 MPI_COMM_SELF, MPI_STATUS_IGNORE);
}

/* Broadcasts a large message in which only one byte per MiB is written. */
static void broadcast_sparse_payload(void)
{
    const int payload_bytes = 32 * MIB;
    char *payload = calloc(payload_bytes, 1);
    for (int i = 0; own_rank == 0 && i < payload_bytes; i += MIB)
        payload[i + i / MIB] = 1;
    MPI_Bcast(payload, payload_bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
    for (int i = 0; i < payload_bytes; i += MIB)
        CHECK(payload[i + i / MIB] == 1 && payload[i + i / MIB + 1] == 0);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void check_private_globals(void)
{
    int size;
    long sum = own_rank;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    CHECK(sum == (long)size * (size - 1) / 2);
}

static int recurse_to_depth_limit(int depth)
{
    volatile char frame[1024];
    frame[0] = (char)depth;
    return depth < 1 << 30 ? recurse_to_depth_limit(depth + 1) + frame[0] : 0;
}

/* After every process has checked its globals, the last rank overflows its stack. */
static void overflow_last_stack(void)
{
    int size;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    check_private_globals();
    MPI_Barrier(MPI_COMM_WORLD);
    if (own_rank == size - 1)
        recurse_to_depth_limit(0);
}

static void announce_start(void)
{
    puts("started");
}

static void communicate_endlessly(void)
{
    for (;;)
        MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &own_rank);
    MPI_Barrier(MPI_COMM_WORLD);
    const char *scenario_names[] = { "threads", "heap",     "copy",     "sparse",
                                     "globals", "overflow", "announce", "endless" };
    void (*const scenarios[])(void) = { start_thread_team,     fill_heap,
                                        copy_large_message,    broadcast_sparse_payload,
                                        check_private_globals, overflow_last_stack,
                                        announce_start,        communicate_endlessly };
    for (size_t i = 0; i < sizeof scenario_names / sizeof *scenario_names; i++)
        if (strcmp(argv[1], scenario_names[i]) == 0)
            scenarios[i]();
    finish_checks();
    return MPI_Finalize();
}
