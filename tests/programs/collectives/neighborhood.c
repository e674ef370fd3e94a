// run: -n 1 --compute none
// run: -n 2 --compute none
// run: -N 2 --ppn 3 --compute none
/* Neighborhood collectives, including topologies in which a rank is a neighbor more than once. */
#include "forms.h"
#include "run_on_both_comms.h"

enum { MAX_DEGREE = 6, UNWRITTEN = -1 };

typedef struct {
    MPI_Comm comm;
    int degree;
    int sources[MAX_DEGREE];
    int block_indices[MAX_DEGREE]; /* the index of the block that each source sends to this rank */
} NeighborhoodTrial;

static void check_and_clear_blocks(const NeighborhoodTrial *trial, int *received, int is_allgather)
{
    for (int i = 0; i < trial->degree; i++) {
        const int source = trial->sources[i];
        CHECK(received[i] == (source == MPI_PROC_NULL
                                  ? UNWRITTEN
                                  : 10 * source + (is_allgather ? 0 : trial->block_indices[i])));
        received[i] = UNWRITTEN;
    }
}

static void test_neighbor_collectives(NeighborhoodTrial *trial, int rank)
{
    int send_buffer[MAX_DEGREE], recv_buffer[MAX_DEGREE], counts[MAX_DEGREE],
        displacements[MAX_DEGREE];
    MPI_Aint byte_displacements[MAX_DEGREE];
    MPI_Datatype types[MAX_DEGREE];
    MPI_Comm comm = trial->comm;
    for (int i = 0; i < MAX_DEGREE; i++) {
        send_buffer[i] = 10 * rank + i;
        recv_buffer[i] = UNWRITTEN;
        counts[i] = 1;
        displacements[i] = i;
        byte_displacements[i] = i * (MPI_Aint)sizeof(int);
        types[i] = MPI_INT;
    }
    for (int form = 0; form < FORM_COUNT; form++) {
        RUN_COLLECTIVE(form, Neighbor_allgather, Ineighbor_allgather, send_buffer, 1, MPI_INT,
                       recv_buffer, 1, MPI_INT, comm);
        check_and_clear_blocks(trial, recv_buffer, 1);
        RUN_COLLECTIVE(form, Neighbor_allgatherv, Ineighbor_allgatherv, send_buffer, 1, MPI_INT,
                       recv_buffer, counts, displacements, MPI_INT, comm);
        check_and_clear_blocks(trial, recv_buffer, 1);
        RUN_COLLECTIVE(form, Neighbor_alltoall, Ineighbor_alltoall, send_buffer, 1, MPI_INT,
                       recv_buffer, 1, MPI_INT, comm);
        check_and_clear_blocks(trial, recv_buffer, 0);
        RUN_COLLECTIVE(form, Neighbor_alltoallv, Ineighbor_alltoallv, send_buffer, counts,
                       displacements, MPI_INT, recv_buffer, counts, displacements, MPI_INT, comm);
        check_and_clear_blocks(trial, recv_buffer, 0);
        RUN_COLLECTIVE(form, Neighbor_alltoallw, Ineighbor_alltoallw, send_buffer, counts,
                       byte_displacements, types, recv_buffer, counts, byte_displacements, types,
                       comm);
        check_and_clear_blocks(trial, recv_buffer, 0);
    }
    MPI_Comm_free(&trial->comm);
}

static void run_tests(MPI_Comm comm, int rank, int size)
{
    NeighborhoodTrial grid = { .degree = MAX_DEGREE, .block_indices = { 1, 0, 3, 2, 5, 4 } };
    int dims[3] = { 0, 0, 1 };
    MPI_Dims_create(size, 3, dims);
    MPI_Cart_create(comm, 3, dims, (int[]){ 1, 0, 1 }, 0, &grid.comm);
    for (int i = 0; i < 3; i++)
        MPI_Cart_shift(grid.comm, i, 1, &grid.sources[2 * i], &grid.sources[2 * i + 1]);
    test_neighbor_collectives(&grid, rank);

    const int previous = (rank + size - 1) % size, next = (rank + 1) % size;
    NeighborhoodTrial ring = { .degree = 2,
                               .sources = { previous, previous },
                               .block_indices = { 0, 1 } };
    MPI_Dist_graph_create_adjacent(comm, 2, ring.sources, MPI_UNWEIGHTED, 2, (int[]){ next, next },
                                   MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &ring.comm);
    test_neighbor_collectives(&ring, rank);
    finish_checks();
}
