/* Graph and distributed graph topologies. */
#include "sim/api/mpi/core/entry.h"
#include "sim/api/mpi/topo/args_topology.h"
#include "sim/mpi/comm/comm_create.h"
#include "sim/mpi/topo/graph.h"

static void check_ranks(Call *call, const int ranks[], MPI_Count count, int size, const char *name)
{
    check_array(call, ranks, count, name);
    for (MPI_Count i = 0; i < count && !call_has_failed(call); i++)
        if (ranks[i] < 0 || ranks[i] >= size)
            call_fail(call, MPI_ERR_RANK, "%s[%" G_GINT64_FORMAT "] is %d, outside 0 to %d", name,
                      i, ranks[i], size - 1);
}

static bool has_weights(const int *weights)
{
    return weights && weights != MPI_UNWEIGHTED && weights != MPI_WEIGHTS_EMPTY;
}

/* Returns `weights`, or nullptr if `weights` is MPI_UNWEIGHTED or `count` is 0. */
static const int *check_weights(Call *call, const int *weights, MPI_Count count, const char *name)
{
    if (weights == MPI_UNWEIGHTED || count == 0)
        return nullptr;
    if (!has_weights(weights))
        call_fail(call, MPI_ERR_ARG, "%s is empty, but the edge count is %" G_GINT64_FORMAT, name,
                  count);
    for (MPI_Count i = 0; i < count && !call_has_failed(call); i++)
        check_non_negative(call, weights[i], "an edge weight");
    return weights;
}

static void check_graph(Call *call, const Comm *comm, int nnodes, const int index[],
                        const int edges[])
{
    CHECK_ARRAY(call, index, nnodes);
    if (comm && nnodes > comm->local->size)
        call_fail(call, MPI_ERR_ARG, "nnodes is %d, but comm has %d ranks", nnodes,
                  comm->local->size);
    int nedges = 0;
    for (int i = 0; i < nnodes && !call_has_failed(call); i++) {
        if (index[i] < nedges)
            call_fail(call, MPI_ERR_ARG, "index[%d] is %d, but must be at least %d", i, index[i],
                      nedges);
        nedges = index[i];
    }
    check_ranks(call, edges, nedges, nnodes, "edges");
}

static void create_graph(Call *call, MPI_Comm handle, int nnodes, const int index[],
                         const int edges[], MPI_Comm *comm_graph)
{
    Comm *parent = check_intracomm(call, handle);
    check_graph(call, parent, nnodes, index, edges);
    CHECK_POINTER(call, comm_graph);
    if (call_has_failed(call))
        return;
    Comm *comm = comm_create_from_first_ranks(call, parent, nnodes);
    if (comm)
        comm->topology = graph_create_shared(call, comm, index, edges);
    *comm_graph = comm_create_handle(call->mpi, comm);
}

static void map_graph(Call *call, MPI_Comm handle, int nnodes, const int index[], const int edges[],
                      int *newrank)
{
    const Comm *comm = check_intracomm(call, handle);
    check_graph(call, comm, nnodes, index, edges);
    CHECK_POINTER(call, newrank);
    if (!call_has_failed(call))
        *newrank = comm_get_topology_rank(comm, nnodes);
}

static void get_graph_size(Call *call, MPI_Comm handle, int *nnodes, int *nedges)
{
    const CommTopology *graph = check_topology(call, check_comm(call, handle), MPI_GRAPH);
    CHECK_POINTER(call, nnodes);
    CHECK_POINTER(call, nedges);
    if (call_has_failed(call))
        return;
    *nnodes = graph->graph.nnodes;
    *nedges = graph->graph.nedges;
}

static void get_graph(Call *call, MPI_Comm handle, int maxindex, int maxedges, int index[],
                      int edges[])
{
    const CommTopology *graph = check_topology(call, check_comm(call, handle), MPI_GRAPH);
    CHECK_ARRAY(call, index, maxindex);
    CHECK_ARRAY(call, edges, maxedges);
    if (call_has_failed(call))
        return;
    copy_ints(index, maxindex, graph->graph.index, graph->graph.nnodes);
    copy_ints(edges, maxedges, graph->graph.edges, graph->graph.nedges);
}

static void get_graph_neighbors(Call *call, MPI_Comm handle, int rank, int maxneighbors,
                                int neighbors[], int *nneighbors)
{
    const CommTopology *graph = check_topology(call, check_comm(call, handle), MPI_GRAPH);
    check_rank_range(call, rank, graph ? graph->graph.nnodes : 0, "rank");
    CHECK_ARRAY(call, neighbors, maxneighbors);
    CHECK_POINTER(call, nneighbors);
    if (call_has_failed(call))
        return;
    const Neighbors adjacency = topology_get_neighbors(graph, rank);
    copy_ints(neighbors, maxneighbors, adjacency.destinations, adjacency.destination_count);
    *nneighbors = adjacency.destination_count;
}

static Comm *clone_with_hints(Call *call, Comm *parent, const Info *hints)
{
    Comm *comm = comm_clone(call, parent);
    info_merge(&comm->hints, hints);
    return comm;
}

static AdjacencyList check_edge_ends(Call *call, const Comm *comm, AdjacencyList ends,
                                     const char *name)
{
    check_array(call, ends.ranks, ends.degree, name);
    for (int i = 0; i < ends.degree && !call_has_failed(call); i++)
        if (ends.ranks[i] != MPI_PROC_NULL)
            check_rank_range(call, ends.ranks[i], comm->local->size, "a neighbor rank");
    ends.weights = check_weights(call, ends.weights, ends.degree, "the array of weights");
    return ends;
}

static void create_adjacent_dist_graph(Call *call, MPI_Comm handle, AdjacencyList incoming,
                                       AdjacencyList outgoing, MPI_Info info,
                                       MPI_Comm *comm_dist_graph)
{
    Comm *parent = check_intracomm(call, handle);
    const bool weighted = incoming.weights != MPI_UNWEIGHTED && outgoing.weights != MPI_UNWEIGHTED;
    incoming = check_edge_ends(call, parent, incoming, "sources");
    outgoing = check_edge_ends(call, parent, outgoing, "destinations");
    const Info *hints = check_hints(call, info);
    CHECK_POINTER(call, comm_dist_graph);
    if (call_has_failed(call))
        return;
    Comm *comm = clone_with_hints(call, parent, hints);
    comm->topology = dist_graph_new(incoming, outgoing, weighted);
    *comm_dist_graph = comm_create_handle(call->mpi, comm);
}

static void create_dist_graph(Call *call, MPI_Comm handle, EdgeList local_edges, MPI_Info info,
                              MPI_Comm *comm_dist_graph)
{
    Comm *parent = check_intracomm(call, handle);
    const int size = parent ? parent->local->size : 0;
    check_ranks(call, local_edges.sources, local_edges.source_count, size, "sources");
    check_array(call, local_edges.degrees, local_edges.source_count, "degrees");
    MPI_Count edge_count = 0;
    for (int i = 0; i < local_edges.source_count && !call_has_failed(call); i++) {
        check_non_negative(call, local_edges.degrees[i], "an element of degrees");
        edge_count += local_edges.degrees[i];
    }
    check_ranks(call, local_edges.destinations, edge_count, size, "destinations");
    local_edges.weights = check_weights(call, local_edges.weights, edge_count, "weights");
    const Info *hints = check_hints(call, info);
    CHECK_POINTER(call, comm_dist_graph);
    if (call_has_failed(call))
        return;
    Comm *comm = clone_with_hints(call, parent, hints);
    comm->topology = dist_graph_distribute_edges(call, comm, &local_edges);
    *comm_dist_graph = comm_create_handle(call->mpi, comm);
}

static void get_degrees(Call *call, MPI_Comm handle, int *indegree, int *outdegree, int *weighted)
{
    const CommTopology *graph = check_topology(call, check_comm(call, handle), MPI_DIST_GRAPH);
    CHECK_POINTER(call, indegree);
    CHECK_POINTER(call, outdegree);
    CHECK_POINTER(call, weighted);
    if (call_has_failed(call))
        return;
    *indegree = graph->dist.indegree;
    *outdegree = graph->dist.outdegree;
    *weighted = graph->dist.weighted;
}

static void get_edges(Call *call, MPI_Comm handle, int maxin, int sources[], int *in_weights,
                      int maxout, int destinations[], int *out_weights)
{
    const CommTopology *graph = check_topology(call, check_comm(call, handle), MPI_DIST_GRAPH);
    CHECK_ARRAY(call, sources, graph ? MIN(maxin, graph->dist.indegree) : 0);
    CHECK_ARRAY(call, destinations, graph ? MIN(maxout, graph->dist.outdegree) : 0);
    if (call_has_failed(call))
        return;
    copy_ints(sources, maxin, graph->dist.sources, graph->dist.indegree);
    copy_ints(destinations, maxout, graph->dist.destinations, graph->dist.outdegree);
    if (graph->dist.weighted && has_weights(in_weights))
        copy_ints(in_weights, maxin, graph->dist.source_weights, graph->dist.indegree);
    if (graph->dist.weighted && has_weights(out_weights))
        copy_ints(out_weights, maxout, graph->dist.destination_weights, graph->dist.outdegree);
}

static void get_topology_kind(Call *call, MPI_Comm handle, int *status)
{
    const Comm *comm = check_comm(call, handle);
    CHECK_POINTER(call, status);
    if (!call_has_failed(call))
        *status = comm->topology ? comm->topology->kind : MPI_UNDEFINED;
}

ENTRY(MPI_Topo_test, (MPI_Comm comm, int *status), get_topology_kind(call, comm, status))
ENTRY(MPI_Graph_create,
      (MPI_Comm comm_old, int nnodes, const int index[], const int edges[],
       [[maybe_unused]] int reorder, MPI_Comm *comm_graph),
      create_graph(call, comm_old, nnodes, index, edges, comm_graph))
ENTRY(MPI_Graph_map,
      (MPI_Comm comm, int nnodes, const int index[], const int edges[], int *newrank),
      map_graph(call, comm, nnodes, index, edges, newrank))
ENTRY(MPI_Graphdims_get, (MPI_Comm comm, int *nnodes, int *nedges),
      get_graph_size(call, comm, nnodes, nedges))
ENTRY(MPI_Graph_get, (MPI_Comm comm, int maxindex, int maxedges, int index[], int edges[]),
      get_graph(call, comm, maxindex, maxedges, index, edges))
ENTRY(MPI_Graph_neighbors_count, (MPI_Comm comm, int rank, int *nneighbors),
      get_graph_neighbors(call, comm, rank, 0, nullptr, nneighbors))
ENTRY(MPI_Graph_neighbors, (MPI_Comm comm, int rank, int maxneighbors, int neighbors[]),
      get_graph_neighbors(call, comm, rank, maxneighbors, neighbors, &(int){ 0 }))
ENTRY(MPI_Dist_graph_create_adjacent,
      (MPI_Comm comm_old, int indegree, const int sources[], const int *sourceweights,
       int outdegree, const int destinations[], const int *destweights, MPI_Info info,
       [[maybe_unused]] int reorder, MPI_Comm *comm_dist_graph),
      create_adjacent_dist_graph(call, comm_old,
                                 (AdjacencyList){ indegree, sources, sourceweights },
                                 (AdjacencyList){ outdegree, destinations, destweights }, info,
                                 comm_dist_graph))
ENTRY(MPI_Dist_graph_create,
      (MPI_Comm comm_old, int n, const int sources[], const int degrees[], const int destinations[],
       const int *weights, MPI_Info info, [[maybe_unused]] int reorder, MPI_Comm *comm_dist_graph),
      create_dist_graph(call, comm_old,
                        (EdgeList){ n, sources, degrees, destinations, weights,
                                    weights != MPI_UNWEIGHTED },
                        info, comm_dist_graph))
ENTRY(MPI_Dist_graph_neighbors_count, (MPI_Comm comm, int *indegree, int *outdegree, int *weighted),
      get_degrees(call, comm, indegree, outdegree, weighted))
ENTRY(MPI_Dist_graph_neighbors,
      (MPI_Comm comm, int maxindegree, int sources[], int *sourceweights, int maxoutdegree,
       int destinations[], int *destweights),
      get_edges(call, comm, maxindegree, sources, sourceweights, maxoutdegree, destinations,
                destweights))
