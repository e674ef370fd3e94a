/* Six programs with one planted cause of lost time each. Usage: planted_causes CAUSE [removed]
 * A comment "CAUSE" marks the lines that the diagnosis may name. */
#include <mpi.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

static constexpr int STEP_COUNT = 10;
static constexpr long UNIT_ITERATION_COUNT = 100'000;

static int rank, size;
static bool is_removed;
static volatile double sink;

#define DEFINE_WORK(name)                                            \
    [[gnu::noinline]] static void name(long unit_count)              \
    {                                                                \
        double x = 1;                                                \
        for (long i = 0; i < unit_count * UNIT_ITERATION_COUNT; i++) \
            x = x * 0.999 + 0.5;                                     \
        if (x < 0)                                                   \
            sink = x;                                                \
    }

DEFINE_WORK(update_cells)
DEFINE_WORK(build_index)  /* serial */
DEFINE_WORK(relax_row)    /* imbalance */
DEFINE_WORK(pack_message) /* sender */

static void run_serial_function(void)
{
    if (is_removed || rank == 0)
        build_index(is_removed ? 1 : size);
    update_cells(2);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void run_loop_imbalance(void)
{
#pragma omp parallel for schedule(static)
    for (int row = 0; row < 4; row++)
        relax_row(is_removed ? 2 : row == 3 ? 5 : 1);
}

static void run_late_sender(void)
{
    int value = 0;
    if (rank % 2 == 0) {
        if (!is_removed)
            pack_message(4);
        MPI_Send(&value, 1, MPI_INT, rank + 1, 0, MPI_COMM_WORLD);
        if (is_removed)
            pack_message(4);
    } else {
        MPI_Recv(&value, 1, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        update_cells(4);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

/* The cause is removed with --endpoints. */
static void run_shared_context(void)
{
#pragma omp parallel
    for (int i = 0; i < 8; i++) {
        constexpr int WINDOW_SIZE = 16;
        int values[WINDOW_SIZE] = { 0 };
        MPI_Request requests[WINDOW_SIZE];
        MPI_Comm comm = MPI_COMM_WORLD;
        const int tag = omp_get_thread_num();
        for (int j = 0; j < WINDOW_SIZE; j++)
            if (rank == 0)
                MPI_Isend(&values[j], 1, MPI_INT, 1, tag, comm, &requests[j]); /* context */
            else
                MPI_Irecv(&values[j], 1, MPI_INT, 0, tag, comm, &requests[j]); /* context */
        MPI_Waitall(WINDOW_SIZE, requests, MPI_STATUSES_IGNORE);               /* context */
    }
}

/* The cause is removed by giving each process a node of its own. */
static void run_saturated_link(void)
{
    constexpr int COUNT = 1 << 20;
    static char data[COUNT];
    const int peer = (rank + size / 2) % size;
    if (rank < size / 2)
        MPI_Send(data, COUNT, MPI_CHAR, peer, 0, MPI_COMM_WORLD); /* link */
    else
        MPI_Recv(data, COUNT, MPI_CHAR, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* link */
}

[[gnu::noinline]] static void scale_array(double *values, long count)
{
    for (long i = 0; i < count; i += 8)  /* memory */
        values[i] = values[i] * 0.5 + 1; /* memory */
}

/* The cause is removed by doing the same work on an array that fits in the cache. */
static void run_memory_bound_loop(void)
{
    constexpr long COUNT = 1 << 19;
    constexpr long BLOCK_COUNT = 1 << 12;
    static double values[COUNT];
    const long count = is_removed ? BLOCK_COUNT : COUNT;
    for (long i = 0; i < 4 * COUNT / count; i++)
        scale_array(values, count);
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run_step)(void);
    } causes[] = { { "serial", run_serial_function }, { "imbalance", run_loop_imbalance },
                   { "sender", run_late_sender },     { "context", run_shared_context },
                   { "link", run_saturated_link },    { "memory", run_memory_bound_loop } };
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    is_removed = argc > 2;
    for (size_t i = 0; i < sizeof causes / sizeof *causes; i++)
        for (int step = 0; step < STEP_COUNT && strcmp(argv[1], causes[i].name) == 0; step++)
            causes[i].run_step();
    return MPI_Finalize();
}
