/* The collectives that move data without combining it. */
#include "sim/api/mpi/coll/args_collective.h"

static void submit_barrier(Call *call, MPI_Comm handle, const CollectiveMode *mode)
{
    Comm *comm = check_comm(call, handle);
    if (call_has_failed(call))
        return;
    CollArgs args = coll_create_args(comm);
    args.sends_empty_messages = true;
    call_submit_collective(call, comm, mode, &coll_barrier, &args);
}

static void submit_bcast(Call *call, MPI_Comm handle, const CollectiveMode *mode,
                         const BufferArgs *data, int root)
{
    Comm *comm = check_comm(call, handle);
    if (call_has_failed(call))
        return;
    CollArgs args = coll_create_args(comm);
    args.root = check_root(call, comm, root);
    if (root != MPI_PROC_NULL)
        args.recv = check_blocks(call, data, 1, nullptr);
    call_submit_collective(call, comm, mode, &coll_bcast, &args);
}

/* Checks the local block of a rank that also holds `all_blocks`. With MPI_IN_PLACE, the local block
 * is the rank's own block of `all_blocks`. */
static BlockBuffer check_local_block(Call *call, CollArgs *args, const BufferArgs *local_buffer,
                                     const BlockBuffer *all_blocks)
{
    args->in_place = check_in_place(call, args, local_buffer->base);
    if (args->in_place)
        return (BlockBuffer){ .data = blocks_get_block(all_blocks, args->team.rank) };
    const BlockBuffer block = check_blocks(call, local_buffer, 1, nullptr);
    if (args->remote_size == 0 && !call_has_failed(call))
        check_distinct_buffers(call, block.data, blocks_get_block(all_blocks, args->team.rank));
    return block;
}

/* `local_buffer` is the single block of every rank, and `root_buffer` the root's buffer with one
 * block per rank. */
static void submit_gather_or_scatter(Call *call, MPI_Comm handle, const CollectiveMode *mode,
                                     const BufferArgs *local_buffer, const BufferArgs *root_buffer,
                                     int root, const Collective *collective)
{
    Comm *comm = check_comm(call, handle);
    if (call_has_failed(call))
        return;
    CollArgs args = coll_create_args(comm);
    IrregularLayout varying;
    const bool is_gather = collective == &coll_gather || collective == &coll_gatherv;
    BlockBuffer *local_block = is_gather ? &args.send : &args.recv,
                *root_blocks = is_gather ? &args.recv : &args.send;
    args.root = check_root(call, comm, root);
    const bool is_root = root == (comm_is_inter(comm) ? MPI_ROOT : comm->rank);
    if (is_root)
        *root_blocks = check_blocks(call, root_buffer, comm->remote->size, &varying);
    if (root >= 0)
        *local_block = is_root ? check_local_block(call, &args, local_buffer, root_blocks)
                               : check_blocks(call, local_buffer, 1, nullptr);
    call_submit_collective(call, comm, mode, collective, &args);
}

static void submit_allgather(Call *call, MPI_Comm handle, const CollectiveMode *mode,
                             const BufferArgs *send, const BufferArgs *recv,
                             const Collective *collective)
{
    Comm *comm = check_comm(call, handle);
    if (call_has_failed(call))
        return;
    CollArgs args = coll_create_args(comm);
    IrregularLayout varying;
    args.recv = check_blocks(call, recv, comm->remote->size, &varying);
    args.send = check_local_block(call, &args, send, &args.recv);
    call_submit_collective(call, comm, mode, collective, &args);
}

static void submit_alltoall(Call *call, MPI_Comm handle, const CollectiveMode *mode,
                            const BufferArgs *send, const BufferArgs *recv,
                            const Collective *collective)
{
    Comm *comm = check_comm(call, handle);
    if (call_has_failed(call))
        return;
    CollArgs args = coll_create_args(comm);
    IrregularLayout send_layout = { 0 }, recv_layout = { 0 };
    args.in_place = check_in_place(call, &args, send->base);
    args.recv = check_blocks(call, recv, comm->remote->size, &recv_layout);
    args.send =
        args.in_place ? args.recv : check_blocks(call, send, comm->remote->size, &send_layout);
    if (send->base == recv->base && !comm_is_inter(comm) && !call_has_failed(call))
        check_distinct_buffers(call, blocks_get_block(&args.send, comm->rank),
                               blocks_get_block(&args.recv, comm->rank));
    call_submit_collective(call, comm, mode, collective, &args);
    g_free(send_layout.types);
    g_free(recv_layout.types);
}

ENTRY(MPI_Barrier, (MPI_Comm comm), submit_barrier(call, comm, COLL_BLOCKING))
ENTRY(MPI_Ibarrier, (MPI_Comm comm, MPI_Request *request),
      submit_barrier(call, comm, COLL_NONBLOCKING(request)))
ENTRY(MPI_Barrier_init, (MPI_Comm comm, MPI_Info info, MPI_Request *request),
      submit_barrier(call, comm, COLL_PERSISTENT(info, request)))

ENTRY_PAIR(MPI_Bcast, MPI_Bcast_c,
           (void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm),
           (void *buffer, MPI_Count count, MPI_Datatype datatype, int root, MPI_Comm comm),
           submit_bcast(call, comm, COLL_BLOCKING, BUFFER_ARGS(buffer, count, datatype), root))
ENTRY_PAIR(MPI_Ibcast, MPI_Ibcast_c,
           (void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm,
            MPI_Request *request),
           (void *buffer, MPI_Count count, MPI_Datatype datatype, int root, MPI_Comm comm,
            MPI_Request *request),
           submit_bcast(call, comm, COLL_NONBLOCKING(request), BUFFER_ARGS(buffer, count, datatype),
                        root))
ENTRY_PAIR(MPI_Bcast_init, MPI_Bcast_init_c,
           (void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm, MPI_Info info,
            MPI_Request *request),
           (void *buffer, MPI_Count count, MPI_Datatype datatype, int root, MPI_Comm comm,
            MPI_Info info, MPI_Request *request),
           submit_bcast(call, comm, COLL_PERSISTENT(info, request),
                        BUFFER_ARGS(buffer, count, datatype), root))

ENTRY_PAIR(MPI_Gather, MPI_Gather_c, (SEND_PARAMS(int), RECV_PARAMS(int), int root, MPI_Comm comm),
           (SEND_PARAMS(MPI_Count), RECV_PARAMS(MPI_Count), int root, MPI_Comm comm),
           submit_gather_or_scatter(call, comm, COLL_BLOCKING, SEND_ARGS, RECV_ARGS, root,
                                    &coll_gather))
ENTRY_PAIR(MPI_Igather, MPI_Igather_c,
           (SEND_PARAMS(int), RECV_PARAMS(int), int root, MPI_Comm comm, MPI_Request *request),
           (SEND_PARAMS(MPI_Count), RECV_PARAMS(MPI_Count), int root, MPI_Comm comm,
            MPI_Request *request),
           submit_gather_or_scatter(call, comm, COLL_NONBLOCKING(request), SEND_ARGS, RECV_ARGS,
                                    root, &coll_gather))
ENTRY_PAIR(MPI_Gather_init, MPI_Gather_init_c,
           (SEND_PARAMS(int), RECV_PARAMS(int), int root, MPI_Comm comm, MPI_Info info,
            MPI_Request *request),
           (SEND_PARAMS(MPI_Count), RECV_PARAMS(MPI_Count), int root, MPI_Comm comm, MPI_Info info,
            MPI_Request *request),
           submit_gather_or_scatter(call, comm, COLL_PERSISTENT(info, request), SEND_ARGS,
                                    RECV_ARGS, root, &coll_gather))

ENTRY_PAIR(MPI_Gatherv, MPI_Gatherv_c,
           (SEND_PARAMS(int), RECV_PARAMS_V(int, int), int root, MPI_Comm comm),
           (SEND_PARAMS(MPI_Count), RECV_PARAMS_V(MPI_Count, MPI_Aint), int root, MPI_Comm comm),
           submit_gather_or_scatter(call, comm, COLL_BLOCKING, SEND_ARGS, RECV_ARGS_V, root,
                                    &coll_gatherv))
ENTRY_PAIR(MPI_Igatherv, MPI_Igatherv_c,
           (SEND_PARAMS(int), RECV_PARAMS_V(int, int), int root, MPI_Comm comm,
            MPI_Request *request),
           (SEND_PARAMS(MPI_Count), RECV_PARAMS_V(MPI_Count, MPI_Aint), int root, MPI_Comm comm,
            MPI_Request *request),
           submit_gather_or_scatter(call, comm, COLL_NONBLOCKING(request), SEND_ARGS, RECV_ARGS_V,
                                    root, &coll_gatherv))
ENTRY_PAIR(MPI_Gatherv_init, MPI_Gatherv_init_c,
           (SEND_PARAMS(int), RECV_PARAMS_V(int, int), int root, MPI_Comm comm, MPI_Info info,
            MPI_Request *request),
           (SEND_PARAMS(MPI_Count), RECV_PARAMS_V(MPI_Count, MPI_Aint), int root, MPI_Comm comm,
            MPI_Info info, MPI_Request *request),
           submit_gather_or_scatter(call, comm, COLL_PERSISTENT(info, request), SEND_ARGS,
                                    RECV_ARGS_V, root, &coll_gatherv))

ENTRY_PAIR(MPI_Scatter, MPI_Scatter_c,
           (SEND_PARAMS(int), RECV_PARAMS(int), int root, MPI_Comm comm),
           (SEND_PARAMS(MPI_Count), RECV_PARAMS(MPI_Count), int root, MPI_Comm comm),
           submit_gather_or_scatter(call, comm, COLL_BLOCKING, RECV_ARGS, SEND_ARGS, root,
                                    &coll_scatter))
ENTRY_PAIR(MPI_Iscatter, MPI_Iscatter_c,
           (SEND_PARAMS(int), RECV_PARAMS(int), int root, MPI_Comm comm, MPI_Request *request),
           (SEND_PARAMS(MPI_Count), RECV_PARAMS(MPI_Count), int root, MPI_Comm comm,
            MPI_Request *request),
           submit_gather_or_scatter(call, comm, COLL_NONBLOCKING(request), RECV_ARGS, SEND_ARGS,
                                    root, &coll_scatter))
ENTRY_PAIR(MPI_Scatter_init, MPI_Scatter_init_c,
           (SEND_PARAMS(int), RECV_PARAMS(int), int root, MPI_Comm comm, MPI_Info info,
            MPI_Request *request),
           (SEND_PARAMS(MPI_Count), RECV_PARAMS(MPI_Count), int root, MPI_Comm comm, MPI_Info info,
            MPI_Request *request),
           submit_gather_or_scatter(call, comm, COLL_PERSISTENT(info, request), RECV_ARGS,
                                    SEND_ARGS, root, &coll_scatter))

ENTRY_PAIR(MPI_Scatterv, MPI_Scatterv_c,
           (SEND_PARAMS_V(int, int), RECV_PARAMS(int), int root, MPI_Comm comm),
           (SEND_PARAMS_V(MPI_Count, MPI_Aint), RECV_PARAMS(MPI_Count), int root, MPI_Comm comm),
           submit_gather_or_scatter(call, comm, COLL_BLOCKING, RECV_ARGS, SEND_ARGS_V, root,
                                    &coll_scatterv))
ENTRY_PAIR(MPI_Iscatterv, MPI_Iscatterv_c,
           (SEND_PARAMS_V(int, int), RECV_PARAMS(int), int root, MPI_Comm comm,
            MPI_Request *request),
           (SEND_PARAMS_V(MPI_Count, MPI_Aint), RECV_PARAMS(MPI_Count), int root, MPI_Comm comm,
            MPI_Request *request),
           submit_gather_or_scatter(call, comm, COLL_NONBLOCKING(request), RECV_ARGS, SEND_ARGS_V,
                                    root, &coll_scatterv))
ENTRY_PAIR(MPI_Scatterv_init, MPI_Scatterv_init_c,
           (SEND_PARAMS_V(int, int), RECV_PARAMS(int), int root, MPI_Comm comm, MPI_Info info,
            MPI_Request *request),
           (SEND_PARAMS_V(MPI_Count, MPI_Aint), RECV_PARAMS(MPI_Count), int root, MPI_Comm comm,
            MPI_Info info, MPI_Request *request),
           submit_gather_or_scatter(call, comm, COLL_PERSISTENT(info, request), RECV_ARGS,
                                    SEND_ARGS_V, root, &coll_scatterv))

ENTRY_PAIR(MPI_Allgather, MPI_Allgather_c, (SEND_PARAMS(int), RECV_PARAMS(int), MPI_Comm comm),
           (SEND_PARAMS(MPI_Count), RECV_PARAMS(MPI_Count), MPI_Comm comm),
           submit_allgather(call, comm, COLL_BLOCKING, SEND_ARGS, RECV_ARGS, &coll_allgather))
ENTRY_PAIR(MPI_Iallgather, MPI_Iallgather_c,
           (SEND_PARAMS(int), RECV_PARAMS(int), MPI_Comm comm, MPI_Request *request),
           (SEND_PARAMS(MPI_Count), RECV_PARAMS(MPI_Count), MPI_Comm comm, MPI_Request *request),
           submit_allgather(call, comm, COLL_NONBLOCKING(request), SEND_ARGS, RECV_ARGS,
                            &coll_allgather))
ENTRY_PAIR(MPI_Allgather_init, MPI_Allgather_init_c,
           (SEND_PARAMS(int), RECV_PARAMS(int), MPI_Comm comm, MPI_Info info, MPI_Request *request),
           (SEND_PARAMS(MPI_Count), RECV_PARAMS(MPI_Count), MPI_Comm comm, MPI_Info info,
            MPI_Request *request),
           submit_allgather(call, comm, COLL_PERSISTENT(info, request), SEND_ARGS, RECV_ARGS,
                            &coll_allgather))

ENTRY_PAIR(MPI_Allgatherv, MPI_Allgatherv_c,
           (SEND_PARAMS(int), RECV_PARAMS_V(int, int), MPI_Comm comm),
           (SEND_PARAMS(MPI_Count), RECV_PARAMS_V(MPI_Count, MPI_Aint), MPI_Comm comm),
           submit_allgather(call, comm, COLL_BLOCKING, SEND_ARGS, RECV_ARGS_V, &coll_allgatherv))
ENTRY_PAIR(MPI_Iallgatherv, MPI_Iallgatherv_c,
           (SEND_PARAMS(int), RECV_PARAMS_V(int, int), MPI_Comm comm, MPI_Request *request),
           (SEND_PARAMS(MPI_Count), RECV_PARAMS_V(MPI_Count, MPI_Aint), MPI_Comm comm,
            MPI_Request *request),
           submit_allgather(call, comm, COLL_NONBLOCKING(request), SEND_ARGS, RECV_ARGS_V,
                            &coll_allgatherv))
ENTRY_PAIR(MPI_Allgatherv_init, MPI_Allgatherv_init_c,
           (SEND_PARAMS(int), RECV_PARAMS_V(int, int), MPI_Comm comm, MPI_Info info,
            MPI_Request *request),
           (SEND_PARAMS(MPI_Count), RECV_PARAMS_V(MPI_Count, MPI_Aint), MPI_Comm comm,
            MPI_Info info, MPI_Request *request),
           submit_allgather(call, comm, COLL_PERSISTENT(info, request), SEND_ARGS, RECV_ARGS_V,
                            &coll_allgatherv))

ENTRY_PAIR(MPI_Alltoall, MPI_Alltoall_c, (SEND_PARAMS(int), RECV_PARAMS(int), MPI_Comm comm),
           (SEND_PARAMS(MPI_Count), RECV_PARAMS(MPI_Count), MPI_Comm comm),
           submit_alltoall(call, comm, COLL_BLOCKING, SEND_ARGS, RECV_ARGS, &coll_alltoall))
ENTRY_PAIR(MPI_Ialltoall, MPI_Ialltoall_c,
           (SEND_PARAMS(int), RECV_PARAMS(int), MPI_Comm comm, MPI_Request *request),
           (SEND_PARAMS(MPI_Count), RECV_PARAMS(MPI_Count), MPI_Comm comm, MPI_Request *request),
           submit_alltoall(call, comm, COLL_NONBLOCKING(request), SEND_ARGS, RECV_ARGS,
                           &coll_alltoall))
ENTRY_PAIR(MPI_Alltoall_init, MPI_Alltoall_init_c,
           (SEND_PARAMS(int), RECV_PARAMS(int), MPI_Comm comm, MPI_Info info, MPI_Request *request),
           (SEND_PARAMS(MPI_Count), RECV_PARAMS(MPI_Count), MPI_Comm comm, MPI_Info info,
            MPI_Request *request),
           submit_alltoall(call, comm, COLL_PERSISTENT(info, request), SEND_ARGS, RECV_ARGS,
                           &coll_alltoall))

ENTRY_PAIR(MPI_Alltoallv, MPI_Alltoallv_c,
           (SEND_PARAMS_V(int, int), RECV_PARAMS_V(int, int), MPI_Comm comm),
           (SEND_PARAMS_V(MPI_Count, MPI_Aint), RECV_PARAMS_V(MPI_Count, MPI_Aint), MPI_Comm comm),
           submit_alltoall(call, comm, COLL_BLOCKING, SEND_ARGS_V, RECV_ARGS_V, &coll_alltoallv))
ENTRY_PAIR(MPI_Ialltoallv, MPI_Ialltoallv_c,
           (SEND_PARAMS_V(int, int), RECV_PARAMS_V(int, int), MPI_Comm comm, MPI_Request *request),
           (SEND_PARAMS_V(MPI_Count, MPI_Aint), RECV_PARAMS_V(MPI_Count, MPI_Aint), MPI_Comm comm,
            MPI_Request *request),
           submit_alltoall(call, comm, COLL_NONBLOCKING(request), SEND_ARGS_V, RECV_ARGS_V,
                           &coll_alltoallv))
ENTRY_PAIR(MPI_Alltoallv_init, MPI_Alltoallv_init_c,
           (SEND_PARAMS_V(int, int), RECV_PARAMS_V(int, int), MPI_Comm comm, MPI_Info info,
            MPI_Request *request),
           (SEND_PARAMS_V(MPI_Count, MPI_Aint), RECV_PARAMS_V(MPI_Count, MPI_Aint), MPI_Comm comm,
            MPI_Info info, MPI_Request *request),
           submit_alltoall(call, comm, COLL_PERSISTENT(info, request), SEND_ARGS_V, RECV_ARGS_V,
                           &coll_alltoallv))

ENTRY_PAIR(MPI_Alltoallw, MPI_Alltoallw_c,
           (SEND_PARAMS_W(int, int), RECV_PARAMS_W(int, int), MPI_Comm comm),
           (SEND_PARAMS_W(MPI_Count, MPI_Aint), RECV_PARAMS_W(MPI_Count, MPI_Aint), MPI_Comm comm),
           submit_alltoall(call, comm, COLL_BLOCKING, SEND_ARGS_W, RECV_ARGS_W, &coll_alltoallw))
ENTRY_PAIR(MPI_Ialltoallw, MPI_Ialltoallw_c,
           (SEND_PARAMS_W(int, int), RECV_PARAMS_W(int, int), MPI_Comm comm, MPI_Request *request),
           (SEND_PARAMS_W(MPI_Count, MPI_Aint), RECV_PARAMS_W(MPI_Count, MPI_Aint), MPI_Comm comm,
            MPI_Request *request),
           submit_alltoall(call, comm, COLL_NONBLOCKING(request), SEND_ARGS_W, RECV_ARGS_W,
                           &coll_alltoallw))
ENTRY_PAIR(MPI_Alltoallw_init, MPI_Alltoallw_init_c,
           (SEND_PARAMS_W(int, int), RECV_PARAMS_W(int, int), MPI_Comm comm, MPI_Info info,
            MPI_Request *request),
           (SEND_PARAMS_W(MPI_Count, MPI_Aint), RECV_PARAMS_W(MPI_Count, MPI_Aint), MPI_Comm comm,
            MPI_Info info, MPI_Request *request),
           submit_alltoall(call, comm, COLL_PERSISTENT(info, request), SEND_ARGS_W, RECV_ARGS_W,
                           &coll_alltoallw))
