/* The programs on which the projection was developed. Allocations last until the process exits. */
#include <math.h>
#include <unistd.h>

#include "common.h"

static void run_stencil(long edge, long cell_count, int dimension_count)
{
    const Grid grid = create_grid(dimension_count, 0);
    const int face_bytes = (int)(8 * (dimension_count == 3 ? edge * edge : edge));
    char *faces = allocate(7 * (size_t)face_bytes);
    allocate(16 * cell_count);
    for (int step = 0; step < 10; step++) {
        exchange_halo(&grid, faces, face_bytes);
        compute(cell_count);
        reduce_scalar(MPI_COMM_WORLD);
    }
}

static void run_weak(long edge)
{
    run_stencil(edge, edge * edge * edge, 3);
}

static void run_strong(long total_edge)
{
    run_stencil(lround((double)total_edge / sqrt(size)), total_edge * total_edge / size, 2);
}

static void run_table(long entry_bytes)
{
    allocate(entry_bytes * size);
    for (int step = 0; step < 30; step++)
        reduce_scalar(MPI_COMM_WORLD);
}

static void run_alltoall(long block_bytes)
{
    char *send = allocate(block_bytes * size), *receive = allocate(block_bytes * size);
    for (int step = 0; step < 2; step++) {
        compute(20000);
        MPI_Alltoall(send, (int)block_bytes, MPI_BYTE, receive, (int)block_bytes, MPI_BYTE,
                     MPI_COMM_WORLD);
    }
}

/* The algorithm changes to a ring at 512 KiB in total. */
static void run_allgather(long block_bytes)
{
    char *blocks = allocate(block_bytes * size);
    for (int step = 0; step < 3; step++)
        MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, blocks, (int)block_bytes, MPI_BYTE,
                      MPI_COMM_WORLD);
}

static void run_serial_root(long item_work)
{
    for (int step = 0; step < 4; step++) {
        double value = 1;
        compute(30000);
        if (rank > 0)
            MPI_Send(&value, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
        for (int i = 1; rank == 0 && i < size; i++) {
            MPI_Recv(&value, 1, MPI_DOUBLE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            compute(item_work);
        }
        MPI_Bcast(&value, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    }
}

static void run_wavefront(long cell_work)
{
    const Grid grid = create_grid(2, 0);
    double values[64] = { 0 };
    for (int plane = 0; plane < 20; plane++) {
        for (int axis = 0; axis < 2; axis++)
            MPI_Recv(values, 64, MPI_DOUBLE, grid.neighbors[axis][0], 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        compute(cell_work);
        for (int axis = 0; axis < 2; axis++)
            MPI_Send(values, 64, MPI_DOUBLE, grid.neighbors[axis][1], 0, MPI_COMM_WORLD);
    }
}

static void run_vector_reduction(long count)
{
    double *values = allocate(count * sizeof *values);
    for (int step = 0; step < 5; step++) {
        compute(10000);
        MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
}

/* Weak scaling of a Jacobi iteration on a periodic 2-D grid, with real array accesses. */
static void run_jacobi(long edge)
{
    const Grid grid = create_grid(2, 1);
    double *from = allocate(8 * edge * edge), *to = allocate(8 * edge * edge);
    char *faces = allocate(7 * 8 * edge);
    for (int step = 0; step < 20; step++) {
        exchange_halo(&grid, faces, 8 * (int)edge);
        for (long i = edge; i < edge * (edge - 1); i++)
            to[i] = 0.25 * (from[i - 1] + from[i + 1] + from[i - edge] + from[i + edge]) + 1;
        double *previous = from;
        from = to;
        to = previous;
        if (step % 5 == 0)
            reduce_scalar(MPI_COMM_WORLD);
    }
}

/* Strong scaling of conjugate gradients on a 3-D grid. */
static void run_solver(long total_edge)
{
    const Grid grid = create_grid(3, 1);
    const long cell_count = total_edge * total_edge * total_edge / size;
    const int face_bytes = 8 * (int)lround(pow((double)cell_count, 2.0 / 3));
    char *faces = allocate(7 * (size_t)face_bytes);
    allocate(40 * cell_count);
    for (int step = 0; step < 12; step++) {
        exchange_halo(&grid, faces, face_bytes);
        compute(cell_count);
        reduce_scalar(MPI_COMM_WORLD);
        reduce_scalar(MPI_COMM_WORLD);
    }
}

/* Strong scaling of a transpose, whose blocks shrink as 1 / P^2. */
static void run_transpose(long edge)
{
    const long block_bytes = 8 * (edge / size) * (edge / size);
    char *send = allocate(block_bytes * size), *receive = allocate(block_bytes * size);
    for (int step = 0; step < 2; step++) {
        compute(edge * edge / size);
        MPI_Alltoall(send, (int)block_bytes, MPI_BYTE, receive, (int)block_bytes, MPI_BYTE,
                     MPI_COMM_WORLD);
    }
}

/* Each rank gathers and scans a directory with an entry for every rank. */
static void run_directory(long entry_bytes)
{
    char *entries = allocate(entry_bytes * size);
    allocate(1 << 20);
    for (int step = 0; step < 3; step++) {
        MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, entries, (int)entry_bytes, MPI_BYTE,
                      MPI_COMM_WORLD);
        compute(20000 + 10L * size);
    }
}

/* Rank 0 gathers, sorts and scatters a record for each rank. */
static void run_coordinator(long record_bytes)
{
    char *record = allocate(record_bytes), *records = allocate(rank ? 0 : record_bytes * size);
    for (int step = 0; step < 4; step++) {
        compute(40000);
        MPI_Gather(record, (int)record_bytes, MPI_BYTE, records, (int)record_bytes, MPI_BYTE, 0,
                   MPI_COMM_WORLD);
        compute(rank ? 0 : lround(30 * size * log2(size)));
        MPI_Scatter(records, (int)record_bytes, MPI_BYTE, record, (int)record_bytes, MPI_BYTE, 0,
                    MPI_COMM_WORLD);
    }
}

/* Broadcasts along the rows and columns of a grid, as in SUMMA. */
static void run_summa(long panel_bytes)
{
    const Grid grid = create_grid(2, 0);
    MPI_Comm row, column;
    MPI_Comm_split(MPI_COMM_WORLD, rank / grid.extents[1], rank, &row);
    MPI_Comm_split(MPI_COMM_WORLD, rank % grid.extents[1], rank, &column);
    char *panel = allocate(panel_bytes);
    for (int step = 0; step < 16; step++) {
        MPI_Bcast(panel, (int)panel_bytes, MPI_BYTE, step % grid.extents[1], row);
        MPI_Bcast(panel, (int)panel_bytes, MPI_BYTE, step % grid.extents[0], column);
        compute(8000);
    }
}

/* Particles travel once around a ring, as in a systolic N-body code. */
static void run_ring(long particle_count)
{
    const int block_bytes = 32 * (int)particle_count;
    char *block = allocate(block_bytes);
    for (int step = 0; step < size; step++) {
        compute(particle_count * particle_count);
        MPI_Sendrecv_replace(block, block_bytes, MPI_BYTE, (rank + 1) % size, 0,
                             (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

/* Every rank has a random load in every step. */
static void run_imbalance(long mean_work)
{
    unsigned seed = 7919U * (unsigned)rank + 1;
    allocate(1 << 20);
    for (int step = 0; step < 20; step++) {
        compute(mean_work / 2 + rand_r(&seed) % mean_work);
        reduce_scalar(MPI_COMM_WORLD);
    }
}

/* An OpenMP sort-like kernel whose work grows as n log n, with a serial part. */
static void run_hybrid(long count)
{
    allocate(64 * count);
    for (int step = 0; step < 5; step++) {
        compute(count);
#pragma omp parallel for
        for (int i = 0; i < 8; i++)
            compute(lround((double)count * log2((double)count) / 8));
        reduce_scalar(MPI_COMM_WORLD);
    }
}

/* Each V-cycle has one more level whenever the process count doubles. */
static void run_multigrid(long cell_count)
{
    char buffer[2][512] = { 0 };
    allocate(24 * cell_count);
    for (int cycle = 0; cycle < 5; cycle++) {
        compute(cell_count);
        for (int distance = 1; distance < size; distance *= 2) {
            MPI_Sendrecv(buffer[0], 512, MPI_BYTE, (rank + distance) % size, 0, buffer[1], 512,
                         MPI_BYTE, (rank + size - distance) % size, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
            compute(500);
        }
        reduce_scalar(MPI_COMM_WORLD);
    }
}

/* A token passes through all ranks in turn. */
static void run_token(long token_work)
{
    double token = 0;
    for (int lap = 0; lap < 2; lap++) {
        if (rank > 0)
            MPI_Recv(&token, 1, MPI_DOUBLE, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        compute(token_work);
        MPI_Send(&token, 1, MPI_DOUBLE, (rank + 1) % size, 0, MPI_COMM_WORLD);
        if (rank == 0)
            MPI_Recv(&token, 1, MPI_DOUBLE, size - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

/* A stencil whose ranks then send a summary to rank 0, which receives them in rank order. */
static void run_output(long edge)
{
    double summary[4] = { 0 };
    run_stencil(edge, edge * edge, 2);
    if (rank > 0)
        MPI_Send(summary, 4, MPI_DOUBLE, 0, 9, MPI_COMM_WORLD);
    for (int i = 1; rank == 0 && i < size; i++)
        MPI_Recv(summary, 4, MPI_DOUBLE, i, 9, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Sleeps represent the work, of which rank 0 has a share for each rank. */
static void run_sleep(long total_us)
{
    for (int step = 0; step < 5; step++) {
        usleep((unsigned)(total_us / size + (rank ? 0 : size / 4)));
        reduce_scalar(MPI_COMM_WORLD);
    }
}

/* An all-to-all from point-to-point messages. */
static void run_pairwise(long block_bytes)
{
    char *blocks = allocate(block_bytes * size);
    for (int shift = 1; shift < size; shift++)
        MPI_Sendrecv(blocks, (int)block_bytes, MPI_BYTE, (rank + shift) % size, 0,
                     blocks + shift * block_bytes, (int)block_bytes, MPI_BYTE,
                     (rank + size - shift) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    compute(50L * size);
}

/* Strong scaling of a 3-D grid whose blocks are not cubes, with a blocking shift per face. */
static void run_blocks(long total_edge)
{
    const Grid grid = create_grid(3, 0);
    long edges[3];
    for (int axis = 0; axis < 3; axis++)
        edges[axis] = total_edge / grid.extents[axis];
    const long cell_count = edges[0] * edges[1] * edges[2];
    char *cells = allocate(16 * (edges[0] + 2) * (edges[1] + 2) * (edges[2] + 2));
    for (int step = 0; step < 6; step++) {
        for (int face = 0; face < 6; face++) {
            const int face_bytes = (int)(8 * cell_count / edges[face / 2]);
            MPI_Sendrecv(cells, face_bytes, MPI_BYTE, grid.neighbors[face / 2][face % 2], 0,
                         cells + face_bytes, face_bytes, MPI_BYTE,
                         grid.neighbors[face / 2][!(face % 2)], 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
        }
        compute(cell_count / 4);
        reduce_scalar(MPI_COMM_WORLD);
    }
}

/* Rank 0 sends each rank its input, and the results return by a reduction and a prefix sum. */
static void run_distribute(long input_bytes)
{
    char *input = allocate(input_bytes);
    double value = 1, result;
    for (int step = 0; step < 3; step++) {
        for (int i = 1; rank == 0 && i < size; i++)
            MPI_Send(input, (int)input_bytes, MPI_BYTE, i, 0, MPI_COMM_WORLD);
        if (rank > 0)
            MPI_Recv(input, (int)input_bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        compute(20000);
        MPI_Scan(&value, &result, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        MPI_Reduce(&value, &result, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
    }
}

/* Computation overlaps a non-blocking reduction. */
static void run_overlap(long cell_count)
{
    double values[2][16] = { 0 };
    for (int step = 0; step < 12; step++) {
        MPI_Request request;
        MPI_Iallreduce(values[0], values[1], 16, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
        compute(cell_count);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

/* The limit of the method: the program changes its own algorithm at `threshold` processes. */
static void run_switch(long threshold)
{
    if (size < threshold)
        run_table(8);
    else
        run_alltoall(512);
}

int main(int argc, char **argv)
{
    static const Workload workloads[] = {
        { "weak", run_weak },
        { "strong", run_strong },
        { "table", run_table },
        { "alltoall", run_alltoall },
        { "allgather", run_allgather },
        { "serial", run_serial_root },
        { "wavefront", run_wavefront },
        { "vector", run_vector_reduction },
        { "jacobi", run_jacobi },
        { "solver", run_solver },
        { "transpose", run_transpose },
        { "directory", run_directory },
        { "coordinator", run_coordinator },
        { "summa", run_summa },
        { "ring", run_ring },
        { "imbalance", run_imbalance },
        { "hybrid", run_hybrid },
        { "multigrid", run_multigrid },
        { "token", run_token },
        { "output", run_output },
        { "sleep", run_sleep },
        { "pairwise", run_pairwise },
        { "blocks", run_blocks },
        { "distribute", run_distribute },
        { "overlap", run_overlap },
        { "switch", run_switch },
        { 0 },
    };
    return run_workload(workloads, argc, argv);
}
