// run: -N 2 --ppn 3 --compute none
// run: -N 2 --ppn 3 --map-by cyclic
/* Reduction operations, the lifetime of objects that requests reference, and errors in collectives.
 */
#include <complex.h>
#include <stdbool.h>

#include "run_on_both_comms.h"

static int world_rank; /* a global, so that a callback can detect which process's globals it uses */

/* A range of ranks, which may be concatenated only with the range that starts at `last` + 1. */
typedef struct {
    int first, unused, last;
} ReducedRankRange;

static void concatenate_ranges(void *in, void *inout, int *count, MPI_Datatype *type)
{
    int size, current_world_rank;
    MPI_Type_size(*type, &size);
    MPI_Comm_rank(MPI_COMM_WORLD, &current_world_rank);
    CHECK(size == 2 * sizeof(int) && current_world_rank == world_rank);
    const ReducedRankRange *left = in;
    ReducedRankRange *right = inout;
    for (int i = 0; i < *count; i++) {
        CHECK(left[i].last + 1 == right[i].first);
        right[i].first = left[i].first;
    }
}

static void test_noncommutative_operation(MPI_Comm comm, int rank, int size)
{
    MPI_Datatype bounds_type, type;
    MPI_Op op;
    MPI_Request requests[3];
    MPI_Type_vector(2, 1, 2, MPI_INT, &bounds_type);
    MPI_Type_create_resized(bounds_type, 0, sizeof(ReducedRankRange), &type);
    MPI_Type_commit(&type);
    MPI_Op_create(concatenate_ranges, false, &op);
    ReducedRankRange own_range = { .first = rank, .last = rank },
                     allreduce_result = { .unused = 9 }, scan_result, reduce_result;
    MPI_Iallreduce(&own_range, &allreduce_result, 1, type, op, comm, &requests[0]);
    MPI_Iscan(&own_range, &scan_result, 1, type, op, comm, &requests[1]);
    MPI_Ireduce(&own_range, &reduce_result, 1, type, op, size - 2, comm, &requests[2]);
    MPI_Op_free(&op);
    MPI_Type_free(&type);
    MPI_Type_free(&bounds_type);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    CHECK(allreduce_result.first == 0 && allreduce_result.last == size - 1 &&
          allreduce_result.unused == 9);
    CHECK(scan_result.first == 0 && scan_result.last == rank);
    CHECK(rank != size - 2 || (reduce_result.first == 0 && reduce_result.last == size - 1));
}

#define CHECK_REDUCE_LOCAL(Type, type, op, left, right, expected) \
    do {                                                          \
        Type in = (left), inout = (right);                        \
        MPI_Reduce_local(&in, &inout, 1, type, op);               \
        CHECK(inout == (expected));                               \
    } while (0)

static void test_predefined_operations(MPI_Comm comm, int rank)
{
    CHECK_REDUCE_LOCAL(short, MPI_SHORT, MPI_MIN, -3, 2, -3);
    CHECK_REDUCE_LOCAL(unsigned, MPI_UNSIGNED, MPI_MAX, -3U, 2, -3U);
    CHECK_REDUCE_LOCAL(long, MPI_LONG, MPI_PROD, -3, 2, -6);
    CHECK_REDUCE_LOCAL(int, MPI_INT, MPI_LXOR, 4, 2, 0);
    CHECK_REDUCE_LOCAL(int, MPI_INT, MPI_LAND, 4, 2, 1);
    CHECK_REDUCE_LOCAL(bool, MPI_C_BOOL, MPI_LOR, true, false, true);
    CHECK_REDUCE_LOCAL(char, MPI_BYTE, MPI_BXOR, 6, 3, 5);
    CHECK_REDUCE_LOCAL(int64_t, MPI_INT64_T, MPI_BAND, 6, 3, 2);
    CHECK_REDUCE_LOCAL(uint8_t, MPI_UINT8_T, MPI_BOR, 6, 3, 7);
    CHECK_REDUCE_LOCAL(long double, MPI_LONG_DOUBLE, MPI_SUM, 0.5, 2, 2.5);
    CHECK_REDUCE_LOCAL(double complex, MPI_C_DOUBLE_COMPLEX, MPI_PROD, I, I, -1);

    struct {
        double value;
        int rank;
    } pairs[2] = { { rank % 3, rank }, { -rank, rank } };
    MPI_Allreduce(MPI_IN_PLACE, pairs, 2, MPI_DOUBLE_INT, MPI_MAXLOC, comm);
    CHECK(pairs[0].value == 2 && pairs[0].rank == 2 && pairs[1].value == 0 && pairs[1].rank == 0);
}

/* A barrier runs between the starts, and the count and displacement arrays are freed before the
 * first start. */
static void test_persistent_restarts(MPI_Comm comm, int rank, int size)
{
    int iteration, sum, *blocks = calloc(size, sizeof(int)),
                        *counts_and_displacements = calloc(2 * size, sizeof(int));
    MPI_Request requests[2];
    for (int i = 0; i < size; i++) {
        counts_and_displacements[i] = 1;
        counts_and_displacements[size + i] = i;
    }
    MPI_Allreduce_init(&iteration, &sum, 1, MPI_INT, MPI_SUM, comm, MPI_INFO_NULL, &requests[0]);
    MPI_Alltoallv_init(MPI_IN_PLACE, NULL, NULL, MPI_INT, blocks, counts_and_displacements,
                       counts_and_displacements + size, MPI_INT, comm, MPI_INFO_NULL, &requests[1]);
    for (int i = 0; i < 2 * size; i++)
        counts_and_displacements[i] = -1;
    free(counts_and_displacements);
    for (iteration = 0; iteration < 3; iteration++) {
        for (int i = 0; i < size; i++)
            blocks[i] = rank + iteration;
        MPI_Startall(2, requests);
        MPI_Barrier(comm);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        CHECK(sum == iteration * size && blocks[size - 1] == size - 1 + iteration);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    free(blocks);
}

static void test_errors(MPI_Comm comm, int rank, int size)
{
    double send_buffer[2] = { 0 }, recv_buffer[2];
    MPI_Comm pair_comm;
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_ERR_ROOT, MPI_Bcast(send_buffer, 1, MPI_DOUBLE, size, comm));
    CHECK_ERROR(MPI_ERR_COUNT,
                MPI_Allgather(send_buffer, -1, MPI_DOUBLE, recv_buffer, 1, MPI_DOUBLE, comm));
    CHECK_ERROR(MPI_ERR_OP, MPI_Allreduce(send_buffer, recv_buffer, 1, MPI_DOUBLE, MPI_BAND, comm));
    CHECK_ERROR(MPI_ERR_OP,
                MPI_Allreduce(send_buffer, recv_buffer, 1, MPI_DOUBLE, MPI_REPLACE, comm));
    CHECK_ERROR(MPI_ERR_OP, MPI_Scan(send_buffer, recv_buffer, 1, MPI_DOUBLE, MPI_OP_NULL, comm));
    CHECK_ERROR(MPI_ERR_BUFFER,
                MPI_Allreduce(send_buffer, send_buffer, 1, MPI_DOUBLE, MPI_SUM, comm));
    CHECK_ERROR(MPI_ERR_BUFFER,
                MPI_Allreduce(send_buffer, MPI_IN_PLACE, 1, MPI_DOUBLE, MPI_SUM, comm));
    CHECK_ERROR(MPI_ERR_ARG, MPI_Allgatherv(send_buffer, 1, MPI_DOUBLE, recv_buffer, NULL, NULL,
                                            MPI_DOUBLE, comm));
    CHECK_ERROR(MPI_ERR_TOPOLOGY,
                MPI_Neighbor_allgather(send_buffer, 1, MPI_INT, recv_buffer, 1, MPI_INT, comm));
    CHECK_ERROR(MPI_ERR_ARG, MPI_Ibarrier(comm, NULL));

    MPI_Comm_split(comm, rank / 2, rank, &pair_comm);
    CHECK_ERROR(rank % 2 ? MPI_ERR_TRUNCATE : MPI_SUCCESS,
                MPI_Bcast(send_buffer, 2 - rank % 2, MPI_DOUBLE, 0, pair_comm));
    CHECK_ERROR(rank % 2 ? MPI_ERR_OTHER : MPI_SUCCESS,
                MPI_Bcast(send_buffer, 1 + rank % 2, MPI_DOUBLE, 0, pair_comm));
    MPI_Comm_free(&pair_comm);
}

static void run_tests(MPI_Comm comm, int rank, int size)
{
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    test_noncommutative_operation(comm, rank, size);
    test_predefined_operations(comm, rank);
    test_persistent_restarts(comm, rank, size);
    test_errors(comm, rank, size);
    finish_checks();
}
