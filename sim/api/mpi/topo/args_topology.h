/* Functions shared by the entry points of Cartesian and graph topologies. */
#pragma once

#include "sim/api/mpi/core/args.h"
#include "sim/api/mpi/core/args_objects.h"
#include "sim/mpi/topo/topology.h"

/* Returns the topology of `comm`. Fails the call and returns nullptr if `comm` is nullptr or has no
 * topology of `kind`. */
const CommTopology *check_topology(Call *call, const Comm *comm, int kind);

/* Returns the caller's rank in a topology of `size` ranks, or MPI_UNDEFINED. Ranks are never
 * reordered. */
static inline int comm_get_topology_rank(const Comm *comm, int size)
{
    return comm->rank < size ? comm->rank : MPI_UNDEFINED;
}

/* Collective over `parent`. Returns a communicator of the first `size` ranks, or nullptr in the
 * other ranks. */
Comm *comm_create_from_first_ranks(Call *call, Comm *parent, int size);

/* Copies the first MIN(`capacity`, `count`) elements of `source` to `destination`. */
void copy_ints(int *destination, int capacity, const int *source, int count);
