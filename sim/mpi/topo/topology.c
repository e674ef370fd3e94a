#include "sim/mpi/topo/topology.h"

#include <string.h>

Neighbors topology_get_neighbors(const CommTopology *topology, int rank)
{
    if (topology->kind == MPI_CART) {
        const int neighbor_count = 2 * topology->cart.ndims;
        return (Neighbors){ neighbor_count, neighbor_count, topology->cart.neighbors,
                            topology->cart.neighbors };
    }
    if (topology->kind == MPI_GRAPH) {
        const int first_edge = rank > 0 ? topology->graph.index[rank - 1] : 0;
        const int neighbor_count = topology->graph.index[rank] - first_edge;
        const int *edges = topology->graph.edges + first_edge;
        return (Neighbors){ neighbor_count, neighbor_count, edges, edges };
    }
    return (Neighbors){ topology->dist.indegree, topology->dist.outdegree, topology->dist.sources,
                        topology->dist.destinations };
}

CommTopology *topology_new(int kind, size_t value_count)
{
    CommTopology *topology = g_rc_box_alloc0(sizeof *topology + value_count * sizeof(int));
    topology->kind = kind;
    return topology;
}

int *topology_store_array(int **cursor, const int *values, int value_count)
{
    int *stored = *cursor;
    if (values && value_count > 0)
        memcpy(stored, values, value_count * sizeof *values);
    *cursor += value_count;
    return stored;
}
