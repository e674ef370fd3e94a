#include "sim/mpi/rma/access.h"

#include <string.h>

#include "sim/base/pool.h"
#include "sim/mpi/core/progress.h"
#include "sim/mpi/datatype/pack_cost.h"
#include "sim/mpi/rma/endless_polling.h"
#include "sim/mpi/rma/transport.h"
#include "sim/runtime/polling/notification.h"
#include "sim/runtime/polling/poll.h"
#include "sim/runtime/profile/profiler.h"

/* Large enough for one element of any predefined type. */
static constexpr int INLINE_BYTES = 32;

/* A library has limited bounce buffers; beyond this limit it sends from the user buffer. */
static constexpr size_t MAX_STAGING_BYTES = 1 << 20;

/* Without this limit, the events of a thread that never flushes would exhaust host memory. */
static constexpr uint64_t MAX_UNSYNCED_OPERATIONS = 512;

typedef struct {
    Packet packet;
    Window *window;
    RmaTarget *target;
    Request *request;
    RmaAccess access; /* holds references to the types */
    uint64_t sequence_number, trace_key;
    Dependence *dependence; /* of an operation that writes to the target */
    bool complete_locally;
    void *staging; /* a copy of the origin data that is too long for `data` */
    alignas(16) char data[INLINE_BYTES];
    char compare[INLINE_BYTES];
} RmaOperation;

static Pool operation_pool = POOL_INIT(RmaOperation);

static size_t get_buffer_size(Buffer buffer)
{
    return buffer.type ? buffer_get_packed_bytes(buffer) : 0;
}

static Process *get_rank_process(const Window *window, int rank)
{
    return window->comm->local->members[rank]->process;
}

static void update_type_references(const RmaAccess *access, bool acquire)
{
    Datatype *const types[] = { access->target.type, access->result.type, access->origin.type };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (types[i] && acquire)
            datatype_ref(types[i]);
        else if (types[i])
            datatype_unref(types[i]);
    }
}

static void complete_operation(RmaOperation *operation, Picoseconds time_ps)
{
    Window *window = operation->window;
    if (G_UNLIKELY(operation->trace_key))
        trace_end_message(window->comm->endpoint->process->simulation->tracer, operation->trace_key,
                          engine_get_time());
    if (operation->staging) {
        window->staged_bytes -= buffer_get_packed_bytes(operation->access.origin);
        g_free(operation->staging);
    }
    rma_end_operation(window, operation->target, operation->complete_locally,
                      operation->sequence_number, time_ps);
    if (operation->request)
        request_complete(operation->request, time_ps);
    update_type_references(&operation->access, false);
    pool_put(&operation_pool, operation);
}

/* Returns true if the target buffer may have changed. */
static bool apply_access(const RmaAccess *access)
{
    const size_t size_bytes = buffer_get_packed_bytes(access->target);
    if (access->result.type)
        buffer_copy(access->result, access->target, size_bytes);
    if (!access->origin.type ||
        (access->compare && memcmp(access->compare, access->target.base, size_bytes) != 0))
        return false;
    if (access->op && access->op->kind != OP_REPLACE)
        op_apply(access->op, access->origin, access->target);
    else
        buffer_copy(access->target, access->origin, buffer_get_packed_bytes(access->origin));
    return true;
}

/* Like apply_access(). A spin lock's swap, or an addition of 0, writes without changing anything.
 */
static bool apply_observed_access(const RmaAccess *access)
{
    const size_t size_bytes = buffer_get_packed_bytes(access->target);
    char before[INLINE_BYTES], after[INLINE_BYTES];
    if (size_bytes <= INLINE_BYTES)
        buffer_copy(buffer_wrap_bytes(before, size_bytes), access->target, size_bytes);
    if (!apply_access(access))
        return false;
    if (size_bytes <= INLINE_BYTES)
        buffer_copy(buffer_wrap_bytes(after, size_bytes), access->target, size_bytes);
    if (size_bytes > INLINE_BYTES || memcmp(before, after, size_bytes) != 0)
        rma_polling_record_change();
    return true;
}

static void handle_reply(Packet *packet)
{
    complete_operation(CONTAINER_OF(packet, RmaOperation, packet), engine_get_time());
}

static void handle_arrival(Packet *packet)
{
    RmaOperation *operation = CONTAINER_OF(packet, RmaOperation, packet);
    const Window *window = operation->window;
    Process *target = get_rank_process(window, operation->target->rank);
    /* A process may exit without freeing its windows, and its memory is then no longer valid. */
    if (!target->ended && !window->comm->endpoint->process->ended &&
        (rma_polling_is_observed ? apply_observed_access(&operation->access)
                                 : apply_access(&operation->access))) {
        if (G_UNLIKELY(operation->dependence))
            notification_profile_remote_write(target, *operation->dependence);
        poll_notify_pollers(target, engine_get_time());
    }
    dependence_clear(&operation->dependence);
    if (operation->access.result.type)
        rma_send_reply(packet, buffer_get_packed_bytes(operation->access.target), handle_reply);
    else
        complete_operation(operation, engine_get_time() + transport_compute_ack_time(packet));
}

/* Copies short origin data, as an eager send does, so that the origin buffer is reusable
 * immediately. Returns true if the data was copied. */
static bool stage_origin_data(RmaOperation *operation, size_t eager_limit_bytes)
{
    RmaAccess *access = &operation->access;
    Window *window = operation->window;
    const size_t size_bytes = buffer_get_packed_bytes(access->origin);
    Buffer copy = buffer_wrap_bytes(operation->data, size_bytes);
    if (access->op && access->origin.type->basic) {
        copy.type = access->origin.type->basic;
        copy.count = (MPI_Count)size_bytes / copy.type->size_bytes;
    }
    if (copy.count * copy.type->extent > INLINE_BYTES) {
        if (size_bytes > eager_limit_bytes || window->staged_bytes > MAX_STAGING_BYTES)
            return false;
        copy.base = operation->staging = g_malloc_n(copy.count, copy.type->extent);
        window->staged_bytes += size_bytes;
    }
    buffer_copy(copy, access->origin, size_bytes);
    access->origin = copy;
    if (access->compare)
        access->compare = memcpy(operation->compare, access->compare, size_bytes);
    return true;
}

static void record_message(RmaOperation *operation, Thread *thread)
{
    const Comm *comm = operation->window->comm;
    const TraceId origin_trace = comm->endpoint->trace;
    const TraceId target_trace = comm->local->members[operation->target->rank]->trace;
    const bool has_result = operation->access.result.type != nullptr;
    const TraceMessage message = {
        .from = has_result ? target_trace : origin_trace,
        .to = has_result ? origin_trace : target_trace,
        .bytes = operation->packet.size_bytes +
                 (has_result ? buffer_get_packed_bytes(operation->access.target) : 0),
        .communicator = comm->name,
        .comm = comm->trace,
    };
    operation->trace_key =
        simulation_count_message(thread->process->simulation, &message, thread->clock_ps);
}

static RmaOperation *operation_new(Window *window, int rank, const RmaAccess *access)
{
    RmaOperation *operation = pool_get(&operation_pool);
    operation->packet =
        (Packet){ .size_bytes = get_buffer_size(access->origin) * (access->compare ? 2 : 1),
                  .on_arrival = handle_arrival };
    operation->window = window;
    operation->target = window_get_target(window, rank);
    operation->access = *access;
    operation->trace_key = 0;
    operation->dependence = nullptr;
    operation->staging = nullptr;

    const bool is_staged =
        access->origin.type &&
        stage_origin_data(operation, transport_get_eager_limit(
                                         endpoint_get_context(window->comm->endpoint),
                                         endpoint_get_context(window->comm->local->members[rank])));
    operation->complete_locally = is_staged && !access->result.type;
    operation->sequence_number =
        rma_begin_operation(window, operation->target, operation->complete_locally);
    update_type_references(&operation->access, true);
    return operation;
}

/* The target's cores take no part in an access, so the origin also traverses the target's layout.
 */
static void charge_packing(Thread *thread, const RmaAccess *access, size_t size_bytes)
{
    const Buffer *const buffers[] = { &access->origin, &access->target, &access->result };
    Picoseconds pack_ps = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(buffers); i++)
        if (buffers[i]->type)
            pack_ps += pack_cost_compute_transfer_time(thread->process, *buffers[i], size_bytes);
    thread_advance_clock(thread, TIME_OVERHEAD, thread->clock_ps + pack_ps);
}

void rma_issue_access(Call *call, Window *window, int rank, const RmaAccess *access,
                      Request *request)
{
    Thread *thread = call->thread;
    const size_t size_bytes =
        get_buffer_size(access->result.type ? access->target : access->origin);
    if (rank != MPI_PROC_NULL && size_bytes) {
        charge_packing(thread, access, size_bytes);
        if (window->operation_count % MAX_UNSYNCED_OPERATIONS == MAX_UNSYNCED_OPERATIONS - 1)
            thread_sync(thread);
        call_order_shared_access(call);
        RmaOperation *operation = operation_new(window, rank, access);
        operation->request = operation->complete_locally ? nullptr : g_steal_pointer(&request);
        record_message(operation, thread);
        rma_polling_count_access(thread, access);
        rma_send_packet(call, window, rank, &operation->packet, access->op != nullptr);
        if (profile_is_on() && access->origin.type)
            operation->dependence = profile_capture_position(thread, WAIT_LATE_SENDER);
    }
    if (request)
        request_complete(request, thread->clock_ps);
}

static Picoseconds start_request([[maybe_unused]] Request *request, Picoseconds time_ps)
{
    return time_ps;
}

static void destroy_request(Request *request)
{
    g_free(request);
}

static void describe_request([[maybe_unused]] const Request *request, GString *text)
{
    g_string_append(text, "a one-sided operation");
}

Request *rma_create_request(Call *call, Window *window)
{
    static const RequestOps request_ops = { .start = start_request,
                                            .destroy = destroy_request,
                                            .describe = describe_request };
    Request *request = g_new(Request, 1);
    request_init(request, &request_ops, window->comm);
    return call_start_request(call, request);
}
