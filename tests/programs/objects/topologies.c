/* Cartesian, graph and distributed graph topologies. */
// run: --compute none -n 4
// run: --compute none -n 7 --ppn 2
#include "run_on_both_comms.h"

static void check_cartesian_grid(MPI_Comm grid, int rank, int row_count)
{
    int coords[2], source, destination, result_rank;
    MPI_Cart_coords(grid, rank, 2, coords);
    CHECK(coords[0] == rank / 2 && coords[1] == rank % 2);
    MPI_Cart_shift(grid, 0, 1, &source, &destination);
    CHECK(source == (rank + 2 * row_count - 2) % (2 * row_count) &&
          destination == (rank + 2) % (2 * row_count));
    MPI_Cart_shift(grid, 1, 1, &source, &destination);
    CHECK(source == (rank % 2 ? rank - 1 : MPI_PROC_NULL));
    CHECK(destination == (rank % 2 ? MPI_PROC_NULL : rank + 1));
    MPI_Cart_rank(grid, (int[]){ -1, 1 }, &result_rank);
    CHECK(result_rank == 2 * row_count - 1);

    MPI_Comm column;
    int length, periodic;
    MPI_Cart_sub(grid, (int[]){ 1, 0 }, &column);
    MPI_Cart_get(column, 1, &length, &periodic, coords);
    MPI_Allreduce(&rank, &result_rank, 1, MPI_INT, MPI_MIN, column);
    CHECK(length == row_count && periodic && coords[0] == rank / 2 && result_rank == rank % 2);
    MPI_Comm_free(&column);

    MPI_Comm_set_errhandler(grid, MPI_ERRORS_RETURN);
    CHECK_ERROR(MPI_ERR_ARG, MPI_Cart_rank(grid, (int[]){ 0, 2 }, &result_rank));
    CHECK_ERROR(MPI_ERR_TOPOLOGY, MPI_Graphdims_get(grid, &source, &destination));
}

static void test_cartesian_topology(MPI_Comm comm, int rank, int size)
{
    MPI_Comm grid, copy;
    int dims[] = { 0, 2 }, topology_type;
    MPI_Dims_create(size - size % 2, 2, dims);
    MPI_Cart_create(comm, 2, dims, (int[]){ 1, 0 }, 0, &grid);
    CHECK((grid == MPI_COMM_NULL) == (rank >= 2 * dims[0]));
    if (grid == MPI_COMM_NULL)
        return;
    MPI_Comm_dup(grid, &copy);
    MPI_Comm_free(&grid);
    MPI_Topo_test(copy, &topology_type);
    CHECK(topology_type == MPI_CART);
    check_cartesian_grid(copy, rank, dims[0]);
    MPI_Comm_free(&copy);
}

static void test_graph(MPI_Comm comm, int rank)
{
    MPI_Comm graph;
    int node_count, edge_count, neighbor_count, neighbors[2];
    MPI_Graph_create(comm, 3, (int[]){ 2, 2, 3 }, (int[]){ 2, 1, 0 }, 0, &graph);
    CHECK((graph == MPI_COMM_NULL) == (rank >= 3));
    if (graph == MPI_COMM_NULL)
        return;
    MPI_Graphdims_get(graph, &node_count, &edge_count);
    MPI_Graph_neighbors_count(graph, 1, &neighbor_count);
    MPI_Graph_neighbors(graph, 0, 2, neighbors);
    CHECK(node_count == 3 && edge_count == 3 && neighbor_count == 0 && neighbors[0] == 2 &&
          neighbors[1] == 1);
    MPI_Comm_free(&graph);
}

/* Each edge points to the next rank, and its weight is 10 times the source rank. */
static void check_ring(MPI_Comm ring, int rank, int size)
{
    int indegree, outdegree, weighted, source, in_weight, destination, out_weight;
    MPI_Dist_graph_neighbors_count(ring, &indegree, &outdegree, &weighted);
    CHECK(indegree == 1 && outdegree == 1 && weighted);
    MPI_Dist_graph_neighbors(ring, 1, &source, &in_weight, 1, &destination, &out_weight);
    CHECK(source == (rank + size - 1) % size && destination == (rank + 1) % size);
    CHECK(in_weight == 10 * source && out_weight == 10 * rank);
    MPI_Comm_free(&ring);
}

static void run_tests(MPI_Comm comm, int rank, int size)
{
    test_cartesian_topology(comm, rank, size);
    test_graph(comm, rank);

    MPI_Comm ring;
    const int previous = (rank + size - 1) % size, next = (rank + 1) % size;
    MPI_Dist_graph_create_adjacent(comm, 1, &previous, (int[]){ 10 * previous }, 1, &next,
                                   (int[]){ 10 * rank }, MPI_INFO_NULL, 0, &ring);
    check_ring(ring, rank, size);
    MPI_Dist_graph_create(comm, 1, &next, (int[]){ 1 }, (int[]){ (rank + 2) % size },
                          (int[]){ 10 * next }, MPI_INFO_NULL, 0, &ring);
    check_ring(ring, rank, size);
    finish_checks();
}
