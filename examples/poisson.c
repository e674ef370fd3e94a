/* Conjugate gradients for Poisson's equation on a periodic 3-D grid, with MPI and OpenMP. The grid
 * grows with the job, as in weak scaling.
 *
 *     poisson NX NY NZ STEPS      the cells of one process, and the iterations
 */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

/* The diagonal has 0.01 more than the Laplacian's, so that the periodic problem has one solution.
 */
#define DIAGONAL 6.01

/* A process's cells, with a halo of one cell on each side. */
typedef struct {
    MPI_Comm comm;
    int extents[3];
    long strides[3], cell_count;
    int neighbors[3][2];
    MPI_Datatype faces[3];
} Block;

static Block create_block(char **extent_texts)
{
    Block block = { .cell_count = 1 };
    int process_count, dims[3] = { 0 }, padded[3];
    MPI_Comm_size(MPI_COMM_WORLD, &process_count);
    MPI_Dims_create(process_count, 3, dims);
    MPI_Cart_create(MPI_COMM_WORLD, 3, dims, (int[]){ 1, 1, 1 }, 0, &block.comm);
    for (int axis = 2; axis >= 0; axis--) {
        block.extents[axis] = atoi(extent_texts[axis]);
        padded[axis] = block.extents[axis] + 2;
        block.strides[axis] = block.cell_count;
        block.cell_count *= padded[axis];
        MPI_Cart_shift(block.comm, axis, 1, &block.neighbors[axis][0], &block.neighbors[axis][1]);
    }
    for (int axis = 0; axis < 3; axis++) {
        int sizes[3] = { block.extents[0], block.extents[1], block.extents[2] };
        int starts[3] = { 1, 1, 1 };
        sizes[axis] = 1;
        starts[axis] = 0;
        MPI_Type_create_subarray(3, padded, sizes, starts, MPI_ORDER_C, MPI_DOUBLE,
                                 &block.faces[axis]);
        MPI_Type_commit(&block.faces[axis]);
    }
    return block;
}

static void exchange_halo(const Block *block, double *cells)
{
    MPI_Request requests[12];
    for (int face = 0; face < 6; face++) {
        const int axis = face / 2, side = face % 2, extent = block->extents[axis];
        MPI_Irecv(cells + side * (extent + 1) * block->strides[axis], 1, block->faces[axis],
                  block->neighbors[axis][side], face ^ 1, block->comm, &requests[face]);
        MPI_Isend(cells + (side ? extent : 1) * block->strides[axis], 1, block->faces[axis],
                  block->neighbors[axis][side], face, block->comm, &requests[6 + face]);
    }
    MPI_Waitall(12, requests, MPI_STATUSES_IGNORE);
}

static double sum_globally(const Block *block, double value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, block->comm);
    return value;
}

#define FOR_EACH_CELL(block, i)                                                      \
    for (long row = 0; row < (long)(block)->extents[0] * (block)->extents[1]; row++) \
        for (long i = (row / (block)->extents[1] + 1) * (block)->strides[0] +        \
                      (row % (block)->extents[1] + 1) * (block)->strides[1] + 1,     \
                  end = i + (block)->extents[2];                                     \
             i < end; i++)

/* Stores the operator's product with `direction` in `product`, and returns their dot product. */
static double apply_operator(const Block *block, double *direction, double *product)
{
    const long plane = block->strides[0], line = block->strides[1];
    double sum = 0;
    exchange_halo(block, direction);
#pragma omp parallel for reduction(+ : sum)
    FOR_EACH_CELL(block, i)
    {
        product[i] = DIAGONAL * direction[i] - direction[i - 1] - direction[i + 1] -
                     direction[i - line] - direction[i + line] - direction[i - plane] -
                     direction[i + plane];
        sum += direction[i] * product[i];
    }
    return sum_globally(block, sum);
}

/* Solves for a point source in rank 0. Returns the norm of the residual. */
static double solve(const Block *block, int rank, int step_count)
{
    const long count = block->cell_count, source = block->strides[0] + block->strides[1] + 1;
    double *solution = calloc(4 * count, sizeof *solution), *residual = solution + count;
    double *direction = residual + count, *product = direction + count;
    residual[source] = direction[source] = rank == 0;
    double square_sum = 1;
    for (int step = 0; step < step_count && square_sum > 0; step++) {
        const double length = square_sum / apply_operator(block, direction, product);
        double sum = 0;
#pragma omp parallel for reduction(+ : sum)
        FOR_EACH_CELL(block, i)
        {
            solution[i] += length * direction[i];
            residual[i] -= length * product[i];
            sum += residual[i] * residual[i];
        }
        sum = sum_globally(block, sum);
#pragma omp parallel for
        FOR_EACH_CELL(block, i)
        direction[i] = residual[i] + sum / square_sum * direction[i];
        square_sum = sum;
    }
    free(solution);
    return sqrt(square_sum);
}

int main(int argc, char **argv)
{
    int level, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (argc != 5 || atoi(argv[1]) < 1 || atoi(argv[2]) < 1 || atoi(argv[3]) < 1) {
        fprintf(stderr, "usage: poisson NX NY NZ STEPS, with positive extents\n");
        MPI_Abort(MPI_COMM_WORLD, 2);
    }
    Block block = create_block(argv + 1);
    const double residual = solve(&block, rank, atoi(argv[4]));
    if (rank == 0)
        printf("residual %.3e\n", residual);
    for (int axis = 0; axis < 3; axis++)
        MPI_Type_free(&block.faces[axis]);
    MPI_Comm_free(&block.comm);
    return MPI_Finalize();
}
