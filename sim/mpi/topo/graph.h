/* Graphs and distributed graphs. */
#pragma once

#include "sim/mpi/topo/topology.h"

/* Collective over `comm`. All members pass the same `index` and `edges`, and each gets a new
 * reference to one shared topology. */
CommTopology *graph_create_shared(Call *call, Comm *comm, const int *index, const int *edges);

/* The incoming or outgoing edges of one rank. `weights` is nullptr if no weights are given. */
typedef struct {
    int degree;
    const int *ranks, *weights;
} AdjacencyList;

CommTopology *dist_graph_new(AdjacencyList incoming, AdjacencyList outgoing, bool weighted);

/* The edges that one rank specifies, which may connect any ranks. */
typedef struct {
    int source_count;
    const int *sources, *degrees, *destinations;
    const int *weights; /* nullptr if no weights are given */
    bool weighted;
} EdgeList;

/* Collective over `comm`. Returns a topology with the edges incident to the caller's rank, ordered
 * by the rank that specified them in `local_edges`. */
CommTopology *dist_graph_distribute_edges(Call *call, Comm *comm, const EdgeList *local_edges);
