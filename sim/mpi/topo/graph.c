#include "sim/mpi/topo/graph.h"

#include "sim/mpi/comm/agreement.h"

typedef struct {
    const int *index, *edges;
} GraphEntry;

static void *copy_graph(RankMap *members, void *entries)
{
    const GraphEntry *first = entries;
    const int nnodes = members->size, nedges = first->index[nnodes - 1];
    CommTopology *graph = topology_new(MPI_GRAPH, (size_t)nnodes + nedges);
    int *cursor = graph->storage;
    graph->graph.nnodes = nnodes;
    graph->graph.nedges = nedges;
    graph->graph.index = topology_store_array(&cursor, first->index, nnodes);
    graph->graph.edges = topology_store_array(&cursor, first->edges, nedges);
    return graph;
}

CommTopology *graph_create_shared(Call *call, Comm *comm, const int *index, const int *edges)
{
    static const AgreementOps ops = { sizeof(GraphEntry), 0, copy_graph, g_rc_box_release };
    Agreement *agreement = agreement_join(call, comm, &ops, &(GraphEntry){ index, edges });
    CommTopology *graph = g_rc_box_acquire(agreement_get_result(agreement));
    agreement_release(agreement);
    return graph;
}

CommTopology *dist_graph_new(AdjacencyList incoming, AdjacencyList outgoing, bool weighted)
{
    CommTopology *graph =
        topology_new(MPI_DIST_GRAPH, 2 * ((size_t)incoming.degree + outgoing.degree));
    int *cursor = graph->storage;
    graph->dist.indegree = incoming.degree;
    graph->dist.outdegree = outgoing.degree;
    graph->dist.weighted = weighted;
    graph->dist.sources = topology_store_array(&cursor, incoming.ranks, incoming.degree);
    graph->dist.source_weights = topology_store_array(&cursor, incoming.weights, incoming.degree);
    graph->dist.destinations = topology_store_array(&cursor, outgoing.ranks, outgoing.degree);
    graph->dist.destination_weights =
        topology_store_array(&cursor, outgoing.weights, outgoing.degree);
    return graph;
}

/* The graph of one rank during construction. The first pass counts its edges, with `graph` nullptr;
 * the second pass stores them. */
typedef struct {
    CommTopology *graph;
    int indegree, outdegree;
} DistGraphBuilder;

static void distribute_edges(DistGraphBuilder *builders, const EdgeList *list)
{
    size_t edge_index = 0;
    for (int i = 0; i < list->source_count; i++) {
        for (int j = 0; j < list->degrees[i]; j++, edge_index++) {
            DistGraphBuilder *source = &builders[list->sources[i]],
                             *destination = &builders[list->destinations[edge_index]];
            const int out_index = source->outdegree++, in_index = destination->indegree++;
            if (!source->graph)
                continue;
            source->graph->dist.destinations[out_index] = list->destinations[edge_index];
            destination->graph->dist.sources[in_index] = list->sources[i];
            source->graph->dist.destination_weights[out_index] =
                destination->graph->dist.source_weights[in_index] =
                    list->weights ? list->weights[edge_index] : 1;
        }
    }
}

static void *build_dist_graphs(RankMap *members, void *entries)
{
    const EdgeList *lists = entries;
    DistGraphBuilder *builders = g_new0(DistGraphBuilder, members->size);
    for (int rank = 0; rank < members->size; rank++)
        distribute_edges(builders, &lists[rank]);
    for (int rank = 0; rank < members->size; rank++) {
        const AdjacencyList incoming = { .degree = builders[rank].indegree },
                            outgoing = { .degree = builders[rank].outdegree };
        builders[rank] =
            (DistGraphBuilder){ .graph = dist_graph_new(incoming, outgoing, lists[rank].weighted) };
    }
    for (int rank = 0; rank < members->size; rank++)
        distribute_edges(builders, &lists[rank]);
    return builders;
}

CommTopology *dist_graph_distribute_edges(Call *call, Comm *comm, const EdgeList *local_edges)
{
    /* A real library first sends each rank its indegree and outdegree. */
    static const AgreementOps ops = { sizeof(EdgeList), 2 * sizeof(int), build_dist_graphs,
                                      g_free };
    Agreement *agreement = agreement_join(call, comm, &ops, local_edges);
    CommTopology *graph = ((DistGraphBuilder *)agreement_get_result(agreement))[comm->rank].graph;
    agreement_release(agreement);
    return graph;
}
