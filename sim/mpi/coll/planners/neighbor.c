#include "sim/mpi/coll/planners/planners.h"
#include "sim/mpi/topo/topology.h"

/* Messages between two ranks match in order. On a Cartesian topology, a message sent in the
 * negative direction arrives from the positive direction, so each pair of receives is posted in
 * swapped order.
 *
 * Cost: d alpha + n beta, for d neighbours. */
static void plan_neighbor_linear(CollSchedule *schedule, const CollArgs *args)
{
    const Neighbors neighbors = topology_get_neighbors(args->topology, args->team.rank);
    const int swap_mask = args->topology->kind == MPI_CART;
    for (int i = 0; i < neighbors.source_count; i++)
        if (neighbors.sources[i ^ swap_mask] != MPI_PROC_NULL)
            schedule_add_recv(schedule, args, neighbors.sources[i ^ swap_mask],
                              blocks_get_block(&args->recv, i ^ swap_mask));
    for (int i = 0; i < neighbors.destination_count; i++)
        if (neighbors.destinations[i] != MPI_PROC_NULL)
            schedule_add_send(schedule, args, neighbors.destinations[i],
                              blocks_get_block(&args->send, i));
}

static const CollAlgorithm algorithms[] = {
    { "linear", plan_neighbor_linear, REQUIRES_NOTHING, nullptr }, { 0 }
};

const Collective coll_neighbor_allgather = { "neighbor_allgather", algorithms, nullptr, true,
                                             false };
const Collective coll_neighbor_allgatherv = { "neighbor_allgatherv", algorithms, nullptr, true,
                                              false };
const Collective coll_neighbor_alltoall = { "neighbor_alltoall", algorithms, nullptr, true, false };
const Collective coll_neighbor_alltoallv = { "neighbor_alltoallv", algorithms, nullptr, true,
                                             false };
const Collective coll_neighbor_alltoallw = { "neighbor_alltoallw", algorithms, nullptr, true,
                                             false };
