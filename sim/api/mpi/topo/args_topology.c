#include "sim/api/mpi/topo/args_topology.h"

#include "sim/mpi/comm/comm_create.h"

const CommTopology *check_topology(Call *call, const Comm *comm, int kind)
{
    if (comm && comm->topology && comm->topology->kind == kind)
        return comm->topology;
    call_fail(call, MPI_ERR_TOPOLOGY, "comm has no %s topology",
              kind == MPI_CART    ? "Cartesian"
              : kind == MPI_GRAPH ? "graph"
                                  : "distributed graph");
    return nullptr;
}

Comm *comm_create_from_first_ranks(Call *call, Comm *parent, int size)
{
    if (size == parent->local->size)
        return comm_clone(call, parent);
    return comm_split(call, parent, parent->rank < size ? 0 : MPI_UNDEFINED, parent->rank);
}

void copy_ints(int *destination, int capacity, const int *source, int count)
{
    for (int i = 0; i < MIN(capacity, count); i++)
        destination[i] = source[i];
}
