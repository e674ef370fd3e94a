/* Neighborhood collectives. */
#include "sim/api/mpi/coll/args_collective.h"
#include "sim/mpi/topo/topology.h"

static void submit_neighbor_collective(Call *call, MPI_Comm handle, const CollectiveMode *mode,
                                       const BufferArgs *send, const BufferArgs *recv,
                                       const Collective *collective)
{
    Comm *comm = check_comm(call, handle);
    if (call_has_failed(call))
        return;
    if (!comm->topology) {
        call_fail(call, MPI_ERR_TOPOLOGY, "comm has no topology");
        return;
    }
    const Neighbors neighbors = topology_get_neighbors(comm->topology, comm->rank);
    CollArgs args = coll_create_args(comm);
    IrregularLayout send_layout = { 0 }, recv_layout = { 0 };
    args.send = check_blocks(call, send, neighbors.destination_count, &send_layout);
    args.send.is_repeated =
        collective == &coll_neighbor_allgather || collective == &coll_neighbor_allgatherv;
    args.recv = check_blocks(call, recv, neighbors.source_count, &recv_layout);
    call_submit_collective(call, comm, mode, collective, &args);
    g_free(send_layout.types);
    g_free(recv_layout.types);
}

ENTRY_PAIR(MPI_Neighbor_allgather, MPI_Neighbor_allgather_c,
           (SEND_PARAMS(int), RECV_PARAMS(int), MPI_Comm comm),
           (SEND_PARAMS(MPI_Count), RECV_PARAMS(MPI_Count), MPI_Comm comm),
           submit_neighbor_collective(call, comm, COLL_BLOCKING, SEND_ARGS, RECV_ARGS,
                                      &coll_neighbor_allgather))
ENTRY_PAIR(MPI_Ineighbor_allgather, MPI_Ineighbor_allgather_c,
           (SEND_PARAMS(int), RECV_PARAMS(int), MPI_Comm comm, MPI_Request *request),
           (SEND_PARAMS(MPI_Count), RECV_PARAMS(MPI_Count), MPI_Comm comm, MPI_Request *request),
           submit_neighbor_collective(call, comm, COLL_NONBLOCKING(request), SEND_ARGS, RECV_ARGS,
                                      &coll_neighbor_allgather))
ENTRY_PAIR(MPI_Neighbor_allgather_init, MPI_Neighbor_allgather_init_c,
           (SEND_PARAMS(int), RECV_PARAMS(int), MPI_Comm comm, MPI_Info info, MPI_Request *request),
           (SEND_PARAMS(MPI_Count), RECV_PARAMS(MPI_Count), MPI_Comm comm, MPI_Info info,
            MPI_Request *request),
           submit_neighbor_collective(call, comm, COLL_PERSISTENT(info, request), SEND_ARGS,
                                      RECV_ARGS, &coll_neighbor_allgather))

ENTRY_PAIR(MPI_Neighbor_allgatherv, MPI_Neighbor_allgatherv_c,
           (SEND_PARAMS(int), RECV_PARAMS_V(int, int), MPI_Comm comm),
           (SEND_PARAMS(MPI_Count), RECV_PARAMS_V(MPI_Count, MPI_Aint), MPI_Comm comm),
           submit_neighbor_collective(call, comm, COLL_BLOCKING, SEND_ARGS, RECV_ARGS_V,
                                      &coll_neighbor_allgatherv))
ENTRY_PAIR(MPI_Ineighbor_allgatherv, MPI_Ineighbor_allgatherv_c,
           (SEND_PARAMS(int), RECV_PARAMS_V(int, int), MPI_Comm comm, MPI_Request *request),
           (SEND_PARAMS(MPI_Count), RECV_PARAMS_V(MPI_Count, MPI_Aint), MPI_Comm comm,
            MPI_Request *request),
           submit_neighbor_collective(call, comm, COLL_NONBLOCKING(request), SEND_ARGS, RECV_ARGS_V,
                                      &coll_neighbor_allgatherv))
ENTRY_PAIR(MPI_Neighbor_allgatherv_init, MPI_Neighbor_allgatherv_init_c,
           (SEND_PARAMS(int), RECV_PARAMS_V(int, int), MPI_Comm comm, MPI_Info info,
            MPI_Request *request),
           (SEND_PARAMS(MPI_Count), RECV_PARAMS_V(MPI_Count, MPI_Aint), MPI_Comm comm,
            MPI_Info info, MPI_Request *request),
           submit_neighbor_collective(call, comm, COLL_PERSISTENT(info, request), SEND_ARGS,
                                      RECV_ARGS_V, &coll_neighbor_allgatherv))

ENTRY_PAIR(MPI_Neighbor_alltoall, MPI_Neighbor_alltoall_c,
           (SEND_PARAMS(int), RECV_PARAMS(int), MPI_Comm comm),
           (SEND_PARAMS(MPI_Count), RECV_PARAMS(MPI_Count), MPI_Comm comm),
           submit_neighbor_collective(call, comm, COLL_BLOCKING, SEND_ARGS, RECV_ARGS,
                                      &coll_neighbor_alltoall))
ENTRY_PAIR(MPI_Ineighbor_alltoall, MPI_Ineighbor_alltoall_c,
           (SEND_PARAMS(int), RECV_PARAMS(int), MPI_Comm comm, MPI_Request *request),
           (SEND_PARAMS(MPI_Count), RECV_PARAMS(MPI_Count), MPI_Comm comm, MPI_Request *request),
           submit_neighbor_collective(call, comm, COLL_NONBLOCKING(request), SEND_ARGS, RECV_ARGS,
                                      &coll_neighbor_alltoall))
ENTRY_PAIR(MPI_Neighbor_alltoall_init, MPI_Neighbor_alltoall_init_c,
           (SEND_PARAMS(int), RECV_PARAMS(int), MPI_Comm comm, MPI_Info info, MPI_Request *request),
           (SEND_PARAMS(MPI_Count), RECV_PARAMS(MPI_Count), MPI_Comm comm, MPI_Info info,
            MPI_Request *request),
           submit_neighbor_collective(call, comm, COLL_PERSISTENT(info, request), SEND_ARGS,
                                      RECV_ARGS, &coll_neighbor_alltoall))

ENTRY_PAIR(MPI_Neighbor_alltoallv, MPI_Neighbor_alltoallv_c,
           (SEND_PARAMS_V(int, int), RECV_PARAMS_V(int, int), MPI_Comm comm),
           (SEND_PARAMS_V(MPI_Count, MPI_Aint), RECV_PARAMS_V(MPI_Count, MPI_Aint), MPI_Comm comm),
           submit_neighbor_collective(call, comm, COLL_BLOCKING, SEND_ARGS_V, RECV_ARGS_V,
                                      &coll_neighbor_alltoallv))
ENTRY_PAIR(MPI_Ineighbor_alltoallv, MPI_Ineighbor_alltoallv_c,
           (SEND_PARAMS_V(int, int), RECV_PARAMS_V(int, int), MPI_Comm comm, MPI_Request *request),
           (SEND_PARAMS_V(MPI_Count, MPI_Aint), RECV_PARAMS_V(MPI_Count, MPI_Aint), MPI_Comm comm,
            MPI_Request *request),
           submit_neighbor_collective(call, comm, COLL_NONBLOCKING(request), SEND_ARGS_V,
                                      RECV_ARGS_V, &coll_neighbor_alltoallv))
ENTRY_PAIR(MPI_Neighbor_alltoallv_init, MPI_Neighbor_alltoallv_init_c,
           (SEND_PARAMS_V(int, int), RECV_PARAMS_V(int, int), MPI_Comm comm, MPI_Info info,
            MPI_Request *request),
           (SEND_PARAMS_V(MPI_Count, MPI_Aint), RECV_PARAMS_V(MPI_Count, MPI_Aint), MPI_Comm comm,
            MPI_Info info, MPI_Request *request),
           submit_neighbor_collective(call, comm, COLL_PERSISTENT(info, request), SEND_ARGS_V,
                                      RECV_ARGS_V, &coll_neighbor_alltoallv))

ENTRY_PAIR(MPI_Neighbor_alltoallw, MPI_Neighbor_alltoallw_c,
           (SEND_PARAMS_W(int, MPI_Aint), RECV_PARAMS_W(int, MPI_Aint), MPI_Comm comm),
           (SEND_PARAMS_W(MPI_Count, MPI_Aint), RECV_PARAMS_W(MPI_Count, MPI_Aint), MPI_Comm comm),
           submit_neighbor_collective(call, comm, COLL_BLOCKING, SEND_ARGS_W, RECV_ARGS_W,
                                      &coll_neighbor_alltoallw))
ENTRY_PAIR(MPI_Ineighbor_alltoallw, MPI_Ineighbor_alltoallw_c,
           (SEND_PARAMS_W(int, MPI_Aint), RECV_PARAMS_W(int, MPI_Aint), MPI_Comm comm,
            MPI_Request *request),
           (SEND_PARAMS_W(MPI_Count, MPI_Aint), RECV_PARAMS_W(MPI_Count, MPI_Aint), MPI_Comm comm,
            MPI_Request *request),
           submit_neighbor_collective(call, comm, COLL_NONBLOCKING(request), SEND_ARGS_W,
                                      RECV_ARGS_W, &coll_neighbor_alltoallw))
ENTRY_PAIR(MPI_Neighbor_alltoallw_init, MPI_Neighbor_alltoallw_init_c,
           (SEND_PARAMS_W(int, MPI_Aint), RECV_PARAMS_W(int, MPI_Aint), MPI_Comm comm,
            MPI_Info info, MPI_Request *request),
           (SEND_PARAMS_W(MPI_Count, MPI_Aint), RECV_PARAMS_W(MPI_Count, MPI_Aint), MPI_Comm comm,
            MPI_Info info, MPI_Request *request),
           submit_neighbor_collective(call, comm, COLL_PERSISTENT(info, request), SEND_ARGS_W,
                                      RECV_ARGS_W, &coll_neighbor_alltoallw))
