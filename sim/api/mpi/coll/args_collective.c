#include "sim/api/mpi/coll/args_collective.h"

#include <string.h>

#include "sim/api/mpi/core/args_objects.h"

/* `is_per_rank` is false if `blocks` is a single block. */
static size_t sum_block_bytes(const Comm *comm, const BlockBuffer *blocks, bool is_per_rank)
{
    const int count = blocks->irregular ? blocks->irregular->block_count
                      : is_per_rank     ? comm->remote->size
                                        : 1;
    size_t size_bytes = 0;
    for (int i = 0; i < count; i++)
        size_bytes += buffer_get_packed_bytes(blocks_get_block(blocks, i));
    return size_bytes;
}

static TraceRootKind get_root_kind(int root)
{
    return root >= 0               ? TRACE_ROOT_PROCESS
           : root == MPI_ROOT      ? TRACE_ROOT_SELF
           : root == MPI_PROC_NULL ? TRACE_ROOT_THIS_GROUP
                                   : TRACE_ROOT_NONE;
}

[[gnu::noinline]] static void record_collective(Thread *thread, const Comm *comm,
                                                const Collective *collective, const CollArgs *args)
{
    const char *name = collective->name;
    const bool is_alltoall = strstr(name, "alltoall");
    const size_t sent_bytes =
        sum_block_bytes(comm, &args->send, is_alltoall || strstr(name, "scatter"));
    const size_t received_bytes =
        sum_block_bytes(comm, &args->recv, is_alltoall || strstr(name, "gather"));
    const bool is_bcast_root = collective == &coll_bcast && coll_args_is_root(args);
    const TraceCollective record = {
        .comm = comm->trace,
        .communicator = comm_get_trace_name(comm),
        .root_kind = get_root_kind(args->root),
        .root = args->root >= 0 ? comm->remote->members[args->root]->process->trace : 0,
        .sent_bytes = is_bcast_root ? received_bytes : sent_bytes,
        .received_bytes = is_bcast_root ? 0 : received_bytes,
    };
    trace_describe_collective(thread->process->simulation->tracer, thread->trace, &record,
                              thread->clock_ps);
}

void call_submit_collective(Call *call, Comm *comm, const CollectiveMode *mode,
                            const Collective *collective, const CollArgs *args)
{
    const CallMode call_mode = mode->call_mode;
    check_call_mode(call, call_mode);
    if (call_mode.kind == CALL_PERSISTENT)
        check_hints(call, mode->info);
    if (call_has_failed(call))
        return;
    if (G_UNLIKELY(comm->trace) && call_mode.kind == CALL_BLOCKING)
        record_collective(call->thread, comm, collective, args);
    call_submit_request(
        call, call_mode,
        coll_create_request(comm, collective, args, call_mode.kind != CALL_BLOCKING));
}

/* Programs leave the types of empty blocks unset. */
static Datatype **check_block_types(Call *call, const BufferArgs *buffer_args, int block_count)
{
    Datatype **types = g_new(Datatype *, block_count);
    for (int i = 0; i < block_count; i++) {
        const MPI_Count count = count_array_get(buffer_args->counts, i);
        types[i] =
            check_count_and_type(call, count, count == 0 ? MPI_BYTE : buffer_args->types[i]).type;
    }
    return types;
}

void check_block_counts(Call *call, const IrregularLayout *varying)
{
    if (varying->total_count >= 0)
        return;
    for (int i = 0; i < varying->block_count; i++)
        if (count_array_get(varying->counts, i) < 0)
            call_fail(call, MPI_ERR_COUNT, "the count of block %d is %" G_GINT64_FORMAT, i,
                      count_array_get(varying->counts, i));
    call_fail(call, MPI_ERR_COUNT, "the sum of the counts overflows MPI_Count");
}

BlockBuffer check_blocks(Call *call, const BufferArgs *buffer_args, int block_count,
                         IrregularLayout *varying)
{
    if (!buffer_args->has_count_array)
        return (BlockBuffer){ .data = check_buffer(call, buffer_args->base,
                                                   block_count ? buffer_args->count : 0,
                                                   buffer_args->type) };

    BlockBuffer blocks = { .data = check_buffer(call, buffer_args->base, 0,
                                                buffer_args->has_type_array ? MPI_BYTE
                                                                            : buffer_args->type) };
    check_array(call, buffer_args->counts.values, block_count, "the array of counts");
    check_array(call, buffer_args->displacements.values, block_count, "the array of displacements");
    if (buffer_args->has_type_array)
        check_array(call, buffer_args->types, block_count, "the array of datatypes");
    if (call_has_failed(call))
        return blocks;

    *varying = irregular_layout_new(block_count, buffer_args->counts, buffer_args->displacements);
    check_block_counts(call, varying);
    blocks.irregular = varying;
    if (!buffer_args->has_type_array) {
        check_buffer(call, buffer_args->base, varying->total_count, buffer_args->type);
        return blocks;
    }
    varying->types = check_block_types(call, buffer_args, block_count);
    for (int i = 0; (uintptr_t)buffer_args->base <= (uintptr_t)MPI_IN_PLACE && i < block_count; i++)
        check_resolved_buffer(call, blocks_get_block(&blocks, i));
    return blocks;
}

int check_root(Call *call, const Comm *comm, int root)
{
    const bool is_special_root = comm_is_inter(comm) && (root == MPI_ROOT || root == MPI_PROC_NULL);
    if (!is_special_root && (root < 0 || root >= comm->remote->size))
        call_fail(call, MPI_ERR_ROOT, "root is %d, but the group has %d ranks", root,
                  comm->remote->size);
    return root;
}

bool check_in_place(Call *call, const CollArgs *args, const void *buffer)
{
    if (buffer == MPI_IN_PLACE && args->remote_size > 0)
        call_fail(call, MPI_ERR_BUFFER, "MPI_IN_PLACE is not allowed on an intercommunicator");
    return buffer == MPI_IN_PLACE && !call_has_failed(call);
}

void check_distinct_buffers(Call *call, Buffer send, Buffer recv)
{
    if (buffer_get_start(send) == buffer_get_start(recv) && buffer_get_packed_bytes(send) &&
        buffer_get_packed_bytes(recv))
        call_fail(call, MPI_ERR_BUFFER, "sendbuf and recvbuf are the same; use MPI_IN_PLACE");
}
