/* The collectives that combine data, and their operations. */
#include "sim/api/mpi/coll/args_collective.h"
#include "sim/api/mpi/core/args_objects.h"
#include "sim/mpi/core/callback.h"

/* The arguments that all reductions have. */
typedef struct {
    const void *sendbuf;
    void *recvbuf;
    MPI_Datatype type;
    MPI_Op op;
} ReductionArgs;

/* Sets both buffers of `args` for a rank that contributes `send_count` items and receives
 * `recv_count` items. */
static void check_operands(Call *call, CollArgs *args, const ReductionArgs *operands,
                           MPI_Count send_count, MPI_Count recv_count)
{
    args->in_place = check_in_place(call, args, operands->sendbuf);
    args->send.data = check_buffer(call, args->in_place ? operands->recvbuf : operands->sendbuf,
                                   send_count, operands->type);
    args->recv.data = check_buffer(call, operands->recvbuf, recv_count, operands->type);
    args->op = check_reduction_op(call, operands->op, args->send.data);
    if (!args->in_place)
        check_distinct_buffers(call, args->send.data, args->recv.data);
}

static void submit_reduce(Call *call, MPI_Comm handle, const CollectiveMode *mode,
                          const ReductionArgs *operands, MPI_Count count, int root)
{
    Comm *comm = check_comm(call, handle);
    if (call_has_failed(call))
        return;
    CollArgs args = coll_create_args(comm);
    args.root = check_root(call, comm, root);
    if (root == MPI_ROOT) {
        args.recv.data = check_buffer(call, operands->recvbuf, count, operands->type);
    } else if (root == comm->rank && !comm_is_inter(comm)) {
        check_operands(call, &args, operands, count, count);
    } else if (root != MPI_PROC_NULL) {
        args.send.data = check_buffer(call, operands->sendbuf, count, operands->type);
        args.op = check_reduction_op(call, operands->op, args.send.data);
    }
    call_submit_collective(call, comm, mode, &coll_reduce, &args);
}

/* Runs an allreduce or a scan. Rank 0 of an exclusive scan needs no recvbuf. */
static void submit_allreduce_or_scan(Call *call, MPI_Comm handle, const CollectiveMode *mode,
                                     const ReductionArgs *operands, MPI_Count count,
                                     const Collective *collective)
{
    Comm *comm = check_comm(call, handle);
    if (call_has_failed(call))
        return;
    if (comm_is_inter(comm) && !collective->plan_inter)
        call_fail(call, MPI_ERR_COMM, "comm is an intercommunicator");
    CollArgs args = coll_create_args(comm);
    const bool has_no_result = collective == &coll_exscan && comm->rank == 0;
    check_operands(call, &args, operands, count, has_no_result && !operands->recvbuf ? 0 : count);
    call_submit_collective(call, comm, mode, collective, &args);
}

static void submit_reduce_scatter_block(Call *call, MPI_Comm handle, const CollectiveMode *mode,
                                        const ReductionArgs *operands, MPI_Count count)
{
    Comm *comm = check_comm(call, handle);
    if (call_has_failed(call))
        return;
    CollArgs args = coll_create_args(comm);
    check_operands(call, &args, operands, count, count);
    call_submit_collective(call, comm, mode, &coll_reduce_scatter_block, &args);
}

static void submit_reduce_scatter(Call *call, MPI_Comm handle, const CollectiveMode *mode,
                                  const ReductionArgs *operands, CountArray counts)
{
    Comm *comm = check_comm(call, handle);
    if (call_has_failed(call))
        return;
    check_pointer(call, counts.values, "recvcounts");
    if (!counts.values)
        return;
    CollArgs args = coll_create_args(comm);
    g_autofree uint64_t *displacements = g_new(uint64_t, args.team.size);
    displacements[0] = 0;
    for (int i = 1; i < args.team.size; i++)
        displacements[i] = displacements[i - 1] + count_array_get(counts, i - 1);
    const IrregularLayout varying =
        irregular_layout_new(args.team.size, counts, COUNT_ARRAY(displacements));
    check_block_counts(call, &varying);
    check_operands(call, &args, operands, varying.total_count, count_array_get(counts, comm->rank));
    args.send.irregular = &varying;
    call_submit_collective(call, comm, mode, &coll_reduce_scatter, &args);
}

static void reduce_local_buffers(Call *call, const ReductionArgs *operands, MPI_Count count)
{
    const Buffer in = check_buffer(call, operands->sendbuf, count, operands->type);
    const Buffer inout = check_buffer(call, operands->recvbuf, count, operands->type);
    const Op *op = check_reduction_op(call, operands->op, in);
    check_distinct_buffers(call, in, inout);
    if (!call_has_failed(call))
        RUN_AS_PROGRAM(call->thread, op_apply(op, in, inout));
}

static void create_op(Call *call, MPI_User_function *function, MPI_User_function_c *large_function,
                      int commute, MPI_Op *op)
{
    if (!function && !large_function)
        call_fail(call, MPI_ERR_ARG, "user_fn is NULL");
    CHECK_POINTER(call, op);
    if (call_has_failed(call))
        return;
    Op *user_op = g_new(Op, 1);
    *user_op = (Op){ .kind = OP_USER,
                     .commutative = commute != 0,
                     .name = "a user-defined operation",
                     .ref_count = 1,
                     .mpi = call->mpi,
                     .function = function,
                     .large_count_function = large_function };
    *op = handle_add(&call->mpi->handles, HANDLE_OP, user_op);
}

static void free_op(Call *call, MPI_Op *op)
{
    CHECK_POINTER(call, op);
    Op *object = op ? check_op(call, *op, nullptr) : nullptr;
    if (object && object->kind != OP_USER)
        call_fail(call, MPI_ERR_OP, "op is %s, which cannot be freed", object->name);
    if (!object || call_has_failed(call))
        return;
    handle_remove(&call->mpi->handles, *op);
    op_unref(object);
    *op = MPI_OP_NULL;
}

static void get_commutativity(Call *call, MPI_Op handle, int *commute)
{
    const Op *op = check_op(call, handle, nullptr);
    CHECK_POINTER(call, commute);
    if (!call_has_failed(call))
        *commute = op->commutative;
}

ENTRY(MPI_Op_create, (MPI_User_function * user_fn, int commute, MPI_Op *op),
      create_op(call, user_fn, nullptr, commute, op))
ENTRY(MPI_Op_create_c, (MPI_User_function_c * user_fn, int commute, MPI_Op *op),
      create_op(call, nullptr, user_fn, commute, op))
ENTRY(MPI_Op_free, (MPI_Op * op), free_op(call, op))
ENTRY(MPI_Op_commutative, (MPI_Op op, int *commute), get_commutativity(call, op, commute))

/* The parameters that every reduction has, and the ReductionArgs built from them. `count_param` is
 * the declaration of the count or the array of counts. */
#define REDUCTION_PARAMS(count_param) \
    const void *sendbuf, void *recvbuf, count_param, MPI_Datatype datatype, MPI_Op op
#define REDUCTION_ARGS (&(ReductionArgs){ sendbuf, recvbuf, datatype, op })

ENTRY_PAIR(MPI_Reduce, MPI_Reduce_c, (REDUCTION_PARAMS(int count), int root, MPI_Comm comm),
           (REDUCTION_PARAMS(MPI_Count count), int root, MPI_Comm comm),
           submit_reduce(call, comm, COLL_BLOCKING, REDUCTION_ARGS, count, root))
ENTRY_PAIR(MPI_Ireduce, MPI_Ireduce_c,
           (REDUCTION_PARAMS(int count), int root, MPI_Comm comm, MPI_Request *request),
           (REDUCTION_PARAMS(MPI_Count count), int root, MPI_Comm comm, MPI_Request *request),
           submit_reduce(call, comm, COLL_NONBLOCKING(request), REDUCTION_ARGS, count, root))
ENTRY_PAIR(MPI_Reduce_init, MPI_Reduce_init_c,
           (REDUCTION_PARAMS(int count), int root, MPI_Comm comm, MPI_Info info,
            MPI_Request *request),
           (REDUCTION_PARAMS(MPI_Count count), int root, MPI_Comm comm, MPI_Info info,
            MPI_Request *request),
           submit_reduce(call, comm, COLL_PERSISTENT(info, request), REDUCTION_ARGS, count, root))

ENTRY_PAIR(MPI_Allreduce, MPI_Allreduce_c, (REDUCTION_PARAMS(int count), MPI_Comm comm),
           (REDUCTION_PARAMS(MPI_Count count), MPI_Comm comm),
           submit_allreduce_or_scan(call, comm, COLL_BLOCKING, REDUCTION_ARGS, count,
                                    &coll_allreduce))
ENTRY_PAIR(MPI_Iallreduce, MPI_Iallreduce_c,
           (REDUCTION_PARAMS(int count), MPI_Comm comm, MPI_Request *request),
           (REDUCTION_PARAMS(MPI_Count count), MPI_Comm comm, MPI_Request *request),
           submit_allreduce_or_scan(call, comm, COLL_NONBLOCKING(request), REDUCTION_ARGS, count,
                                    &coll_allreduce))
ENTRY_PAIR(MPI_Allreduce_init, MPI_Allreduce_init_c,
           (REDUCTION_PARAMS(int count), MPI_Comm comm, MPI_Info info, MPI_Request *request),
           (REDUCTION_PARAMS(MPI_Count count), MPI_Comm comm, MPI_Info info, MPI_Request *request),
           submit_allreduce_or_scan(call, comm, COLL_PERSISTENT(info, request), REDUCTION_ARGS,
                                    count, &coll_allreduce))

ENTRY_PAIR(MPI_Scan, MPI_Scan_c, (REDUCTION_PARAMS(int count), MPI_Comm comm),
           (REDUCTION_PARAMS(MPI_Count count), MPI_Comm comm),
           submit_allreduce_or_scan(call, comm, COLL_BLOCKING, REDUCTION_ARGS, count, &coll_scan))
ENTRY_PAIR(MPI_Iscan, MPI_Iscan_c,
           (REDUCTION_PARAMS(int count), MPI_Comm comm, MPI_Request *request),
           (REDUCTION_PARAMS(MPI_Count count), MPI_Comm comm, MPI_Request *request),
           submit_allreduce_or_scan(call, comm, COLL_NONBLOCKING(request), REDUCTION_ARGS, count,
                                    &coll_scan))
ENTRY_PAIR(MPI_Scan_init, MPI_Scan_init_c,
           (REDUCTION_PARAMS(int count), MPI_Comm comm, MPI_Info info, MPI_Request *request),
           (REDUCTION_PARAMS(MPI_Count count), MPI_Comm comm, MPI_Info info, MPI_Request *request),
           submit_allreduce_or_scan(call, comm, COLL_PERSISTENT(info, request), REDUCTION_ARGS,
                                    count, &coll_scan))

ENTRY_PAIR(MPI_Exscan, MPI_Exscan_c, (REDUCTION_PARAMS(int count), MPI_Comm comm),
           (REDUCTION_PARAMS(MPI_Count count), MPI_Comm comm),
           submit_allreduce_or_scan(call, comm, COLL_BLOCKING, REDUCTION_ARGS, count, &coll_exscan))
ENTRY_PAIR(MPI_Iexscan, MPI_Iexscan_c,
           (REDUCTION_PARAMS(int count), MPI_Comm comm, MPI_Request *request),
           (REDUCTION_PARAMS(MPI_Count count), MPI_Comm comm, MPI_Request *request),
           submit_allreduce_or_scan(call, comm, COLL_NONBLOCKING(request), REDUCTION_ARGS, count,
                                    &coll_exscan))
ENTRY_PAIR(MPI_Exscan_init, MPI_Exscan_init_c,
           (REDUCTION_PARAMS(int count), MPI_Comm comm, MPI_Info info, MPI_Request *request),
           (REDUCTION_PARAMS(MPI_Count count), MPI_Comm comm, MPI_Info info, MPI_Request *request),
           submit_allreduce_or_scan(call, comm, COLL_PERSISTENT(info, request), REDUCTION_ARGS,
                                    count, &coll_exscan))

ENTRY_PAIR(MPI_Reduce_scatter_block, MPI_Reduce_scatter_block_c,
           (REDUCTION_PARAMS(int recvcount), MPI_Comm comm),
           (REDUCTION_PARAMS(MPI_Count recvcount), MPI_Comm comm),
           submit_reduce_scatter_block(call, comm, COLL_BLOCKING, REDUCTION_ARGS, recvcount))
ENTRY_PAIR(MPI_Ireduce_scatter_block, MPI_Ireduce_scatter_block_c,
           (REDUCTION_PARAMS(int recvcount), MPI_Comm comm, MPI_Request *request),
           (REDUCTION_PARAMS(MPI_Count recvcount), MPI_Comm comm, MPI_Request *request),
           submit_reduce_scatter_block(call, comm, COLL_NONBLOCKING(request), REDUCTION_ARGS,
                                       recvcount))
ENTRY_PAIR(MPI_Reduce_scatter_block_init, MPI_Reduce_scatter_block_init_c,
           (REDUCTION_PARAMS(int recvcount), MPI_Comm comm, MPI_Info info, MPI_Request *request),
           (REDUCTION_PARAMS(MPI_Count recvcount), MPI_Comm comm, MPI_Info info,
            MPI_Request *request),
           submit_reduce_scatter_block(call, comm, COLL_PERSISTENT(info, request), REDUCTION_ARGS,
                                       recvcount))

ENTRY_PAIR(MPI_Reduce_scatter, MPI_Reduce_scatter_c,
           (REDUCTION_PARAMS(const int recvcounts[]), MPI_Comm comm),
           (REDUCTION_PARAMS(const MPI_Count recvcounts[]), MPI_Comm comm),
           submit_reduce_scatter(call, comm, COLL_BLOCKING, REDUCTION_ARGS,
                                 COUNT_ARRAY(recvcounts)))
ENTRY_PAIR(MPI_Ireduce_scatter, MPI_Ireduce_scatter_c,
           (REDUCTION_PARAMS(const int recvcounts[]), MPI_Comm comm, MPI_Request *request),
           (REDUCTION_PARAMS(const MPI_Count recvcounts[]), MPI_Comm comm, MPI_Request *request),
           submit_reduce_scatter(call, comm, COLL_NONBLOCKING(request), REDUCTION_ARGS,
                                 COUNT_ARRAY(recvcounts)))
ENTRY_PAIR(MPI_Reduce_scatter_init, MPI_Reduce_scatter_init_c,
           (REDUCTION_PARAMS(const int recvcounts[]), MPI_Comm comm, MPI_Info info,
            MPI_Request *request),
           (REDUCTION_PARAMS(const MPI_Count recvcounts[]), MPI_Comm comm, MPI_Info info,
            MPI_Request *request),
           submit_reduce_scatter(call, comm, COLL_PERSISTENT(info, request), REDUCTION_ARGS,
                                 COUNT_ARRAY(recvcounts)))

ENTRY_PAIR(MPI_Reduce_local, MPI_Reduce_local_c, (REDUCTION_PARAMS(int count)),
           (REDUCTION_PARAMS(MPI_Count count)), reduce_local_buffers(call, REDUCTION_ARGS, count))
