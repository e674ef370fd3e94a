/* The eager and rendezvous protocols. A message is matched on arrival, and its receive overhead is
 * queued as work on the endpoint. A rendezvous sends a header, after which the receiver reads the
 * data. */
#include "sim/mpi/pt2pt/message.h"

#include "sim/base/pool.h"
#include "sim/base/system/prefetch.h"
#include "sim/mpi/core/traffic.h"
#include "sim/mpi/datatype/pack_cost.h"
#include "sim/mpi/pt2pt/message_profile.h"
#include "sim/runtime/memory/memory_tracker.h"
#include "sim/runtime/polling/poll.h"
#include "sim/runtime/profile/profiler.h"

/* Assumed size of a library's record of an unexpected message, excluding the payload. */
static constexpr size_t HEADER_BYTES = 64;

static Pool message_pool = POOL_INIT(Message);

static Tracer *get_tracer(const Message *message)
{
    return message->destination->process->simulation->tracer;
}

static void unlink_send(Message *message)
{
    if (message->send)
        message->send->message = nullptr;
    message->send = nullptr;
}

static void free_message(Message *message)
{
    unlink_send(message);
    if (message->owns_data)
        g_free(message->data.base);
    dependence_clear(&message->dependence);
    pool_put(&message_pool, message);
}

static void copy_data(Message *message)
{
    const Buffer data = message->data;
    const bool has_data = data.base || data.type != datatype_get_predefined(MPI_BYTE);
    if (!has_data || message->owns_data || data.base == message->inline_data)
        return;
    message->owns_data = message->size_bytes > MESSAGE_INLINE_BYTES;
    message->data =
        buffer_wrap_bytes(message->owns_data ? g_malloc(message->size_bytes) : message->inline_data,
                          message->size_bytes);
    buffer_copy(message->data, data, message->size_bytes);
}

void message_copy_data(P2pRequest *send)
{
    Message *message = send->message;
    if (!message)
        return;
    copy_data(message);
    if (!message->needs_ack)
        unlink_send(message);
}

static Picoseconds run_send_completion(WorkItem *work, Picoseconds time_ps)
{
    request_complete(&CONTAINER_OF(work, P2pRequest, work)->request, time_ps);
    return time_ps;
}

/* Completing a send of a collective starts the next step, which needs a core; completing a
 * point-to-point send does not. */
static void finish_send(Message *message, Picoseconds time_ps)
{
    P2pRequest *send = g_steal_pointer(&message->send);
    send->message = nullptr;
    if (G_UNLIKELY(message->dependence))
        message_profile_complete(message, &send->request, WAIT_LATE_RECEIVER);
    send->work =
        (WorkItem){ .ready_ps = time_ps, .owner = send->request.owner, .run = run_send_completion };
    if (send->peer.context_offset == CONTEXT_OFFSET_PT2PT)
        run_send_completion(&send->work, time_ps);
    else
        endpoint_post_work(send->request.comm->endpoint, &send->work);
}

/* Reuses the packet of `message` to send `size_bytes` in the reverse direction. */
static void send_reply(Message *message, size_t size_bytes, void (*on_arrival)(Packet *),
                       Picoseconds time_ps)
{
    message->packet = (Packet){ .from = message->packet.to,
                                .to = message->packet.from,
                                .size_bytes = size_bytes,
                                .factors = message->packet.factors,
                                .on_arrival = on_arrival };
    transport_start_dma(&message->packet, time_ps);
    if (G_UNLIKELY(message->dependence))
        message_profile_depart(message, time_ps);
}

static void deliver_data(Message *message)
{
    P2pRequest *receive = message->receive;
    const size_t capacity_bytes = buffer_get_packed_bytes(receive->data);
    receive->request.status = (Status){
        .source = message->match.key.source,
        .tag = message->match.key.tag,
        .error = message->size_bytes > capacity_bytes ? MPI_ERR_TRUNCATE : MPI_SUCCESS,
        .size_bytes = MIN(message->size_bytes, capacity_bytes),
    };
    buffer_copy(receive->data, message->data, receive->request.status.size_bytes);
}

static Picoseconds charge_receive(P2pRequest *receive, size_t size_bytes, Picoseconds time_ps)
{
    const Picoseconds cost_ps =
        receive->match_cost_ps +
        pack_cost_compute_transfer_time(receive->request.owner->process, receive->data,
                                        MIN(size_bytes, buffer_get_packed_bytes(receive->data))) +
        transport_compute_receive_cost(&receive->message->packet, receive->context, size_bytes);
    receive->match_cost_ps = 0;
    return context_charge_time(receive->context, receive->request.owner, time_ps, cost_ps);
}

/* Returns the message of `packet`, which has arrived now. */
static Message *accept_packet(Packet *packet)
{
    Message *message = (Message *)packet;
    if (G_UNLIKELY(message->dependence))
        message_profile_arrive(message);
    return message;
}

static void handle_ack(Packet *packet)
{
    Message *message = accept_packet(packet);
    finish_send(message, engine_get_time());
    free_message(message);
}

static Picoseconds run_receive_completion(WorkItem *work, Picoseconds time_ps)
{
    P2pRequest *receive = CONTAINER_OF(work, P2pRequest, work);
    Message *message = receive->message;
    const Picoseconds end_ps = charge_receive(receive, message->size_bytes, time_ps);
    traffic_join_path(receive->request.owner, path_length_unpack(message->path));
    if (G_UNLIKELY(message->trace_key)) {
        trace_set_receiver(message->trace_key, receive->request.owner->trace);
        trace_end_message(get_tracer(message), message->trace_key, end_ps);
    }
    if (G_UNLIKELY(message->dependence)) {
        message_profile_process(message, time_ps);
        message_profile_complete(message, &receive->request, WAIT_LATE_SENDER);
    }
    if (message->needs_ack && !message->rendezvous)
        send_reply(message, 0, handle_ack, end_ps);
    else
        free_message(message);
    receive->message = nullptr;
    request_complete(&receive->request, end_ps);
    return end_ps;
}

static void post_work(P2pRequest *receive, Picoseconds (*run)(WorkItem *, Picoseconds),
                      Picoseconds time_ps)
{
    receive->work.run = run;
    receive->work.ready_ps = MAX(receive->work.ready_ps, time_ps);
    endpoint_post_work(receive->message->destination, &receive->work);
}

static void handle_read_response(Packet *packet)
{
    Message *message = accept_packet(packet);
    deliver_data(message);
    finish_send(message, engine_get_time());
    post_work(message->receive, run_receive_completion, engine_get_time());
}

static void handle_read_request(Packet *packet)
{
    Message *message = accept_packet(packet);
    send_reply(message, message->size_bytes, handle_read_response, engine_get_time());
}

static Picoseconds run_read_start(WorkItem *work, Picoseconds time_ps)
{
    P2pRequest *receive = CONTAINER_OF(work, P2pRequest, work);
    const Picoseconds end_ps = charge_receive(receive, 0, time_ps);
    if (G_UNLIKELY(receive->message->dependence))
        message_profile_process(receive->message, time_ps);
    send_reply(receive->message, 0, handle_read_request, end_ps);
    return end_ps;
}

static void bind_to_receive(Message *message, P2pRequest *receive, Picoseconds time_ps)
{
    if (receive->match_cost_ps && receive->peer.context_offset == CONTEXT_OFFSET_PT2PT)
        traffic_count_search(message->destination->process, receive->match_cost_ps);
    message->receive = receive;
    receive->message = message;
    if (!message->rendezvous)
        deliver_data(message);
    if (!message->needs_ack)
        unlink_send(message);
    post_work(receive, message->rendezvous ? run_read_start : run_receive_completion, time_ps);
}

static void account_unexpected(const Message *message, int sign, Picoseconds time_ps)
{
    const int64_t size_bytes = HEADER_BYTES + (message->rendezvous ? 0 : message->size_bytes);
    memory_tracker_add_bytes(message->destination->process, MEMORY_UNEXPECTED, sign * size_bytes,
                             time_ps);
    if (G_UNLIKELY(message->destination->trace))
        trace_add_to_variable(get_tracer(message), message->destination->trace, sign, time_ps);
}

static void enqueue_unexpected(Message *message)
{
    Endpoint *endpoint = message->destination;
    message->unexpected = true;
    match_queue_add(&endpoint->unexpected, &message->match);
    account_unexpected(message, 1, engine_get_time());
    LIST_FOR_EACH (ProbeWaiter, waiter, &endpoint->probe_waiters, link)
        thread_wake(waiter->thread, engine_get_time());
    poll_notify_pollers(endpoint->process, engine_get_time());
}

void message_remove_unexpected(Message *message, Picoseconds time_ps)
{
    message->unexpected = false;
    message->matched = true;
    match_queue_remove(&message->destination->unexpected, &message->match);
    account_unexpected(message, -1, time_ps);
}

static Picoseconds get_search_cost(const Endpoint *endpoint, const MatchQueue *queue,
                                   const MatchEntry *found)
{
    const uint32_t depth = match_queue_get_search_depth(queue, found);
    return depth ? depth * endpoint->process->slot.node->params->mpi.match_cost_ps : 0;
}

static void handle_arrival(Packet *packet)
{
    Message *message = accept_packet(packet);
    Endpoint *endpoint = message->destination;
    cache_prefetch(packet->to, sizeof *packet->to);
    __builtin_prefetch(message->data.base);
    __builtin_prefetch(message->send);
    if (G_UNLIKELY(message->cancelled)) {
        free_message(message);
        return;
    }
    MatchEntry *entry = match_queue_find(&endpoint->posted, message->match.key);
    if (!entry) {
        enqueue_unexpected(message);
        return;
    }

    P2pRequest *receive = CONTAINER_OF(entry, P2pRequest, match);
    cache_prefetch(receive, sizeof *receive);
    receive->match_cost_ps = get_search_cost(endpoint, &endpoint->posted, entry);
    receive->posted = false;
    match_queue_remove(&endpoint->posted, entry);
    message->matched = true;
    /* The receiver's clock is ahead: in simulated time this receive has not been posted yet. */
    if (receive->work.ready_ps > engine_get_time()) {
        account_unexpected(message, 1, engine_get_time());
        account_unexpected(message, -1, receive->work.ready_ps);
    }
    bind_to_receive(message, receive, engine_get_time());
}

Picoseconds message_receive(P2pRequest *receive, Picoseconds time_ps)
{
    Endpoint *endpoint = receive->request.comm->endpoint;
    receive->work.ready_ps = time_ps;
    receive->work.owner = receive->request.owner;
    receive->match_cost_ps = 0;
    Message *message = receive->message;
    if (!message) {
        MatchEntry *entry = match_queue_find(&endpoint->unexpected, receive->match.key);
        if (!entry) {
            receive->posted = true;
            match_queue_add(&endpoint->posted, &receive->match);
            return time_ps;
        }
        message = CONTAINER_OF(entry, Message, match);
        cache_prefetch(message, sizeof *message);
        receive->match_cost_ps = get_search_cost(endpoint, &endpoint->unexpected, entry);
        message_remove_unexpected(message, time_ps);
    }
    bind_to_receive(message, receive, time_ps);
    return time_ps;
}

static void record_message(Message *message, const P2pRequest *send, Picoseconds time_ps)
{
    const Endpoint *source = send->request.comm->endpoint;
    const TraceMessage trace_message = { source->trace,
                                         message->destination->trace,
                                         message->size_bytes,
                                         send->peer.tag,
                                         send->peer.context_offset != CONTEXT_OFFSET_PT2PT,
                                         comm_get_trace_name(send->request.comm),
                                         send->request.owner->trace,
                                         send->request.comm->trace };
    PathLength path = traffic_get_path(send->request.owner);
    if (send->peer.context_offset == CONTEXT_OFFSET_PT2PT) {
        path.message_count++;
        traffic_count_message(send->request.owner, message->destination->process,
                              message->size_bytes);
    }
    message->path = path_length_pack(path);
    message->trace_key =
        simulation_count_message(source->process->simulation, &trace_message, time_ps);
}

Picoseconds message_send(P2pRequest *send, MatchKey key, Endpoint *destination, Picoseconds time_ps)
{
    Context *destination_context = endpoint_get_context(destination);
    const size_t size_bytes = buffer_get_packed_bytes(send->data);
    const bool rendezvous =
        size_bytes > transport_get_eager_limit(send->context, destination_context);
    const bool needs_ack = rendezvous || send->mode == SEND_SYNCHRONOUS;
    Message *message = send->message = pool_get(&message_pool);
    /* Initialized field by field, because zeroing the rest of this large struct is measurable in
     * profiles. */
    message->packet.from = send->context;
    message->packet.to = destination_context;
    message->packet.size_bytes = rendezvous ? 0 : size_bytes;
    message->packet.factors = send->factors;
    message->packet.order_key =
        (uint64_t)(send->request.comm->endpoint->id + 1) << 32 | destination->id;
    message->packet.on_arrival = handle_arrival;
    message->match.key = key;
    message->destination = destination;
    message->send = send;
    message->dependence = nullptr;
    message->data = send->data;
    message->size_bytes = size_bytes;
    message->rendezvous = rendezvous;
    message->needs_ack = needs_ack;
    message->owns_data = message->unexpected = message->matched = message->cancelled = false;
    if (size_bytes <= MESSAGE_INLINE_BYTES || send->mode == SEND_COPIED)
        copy_data(message);
    const Picoseconds pack_ps =
        pack_cost_compute_transfer_time(send->request.owner->process, send->data, size_bytes);
    if (G_UNLIKELY(pack_ps))
        time_ps = context_charge_time(send->context, send->request.owner, time_ps, pack_ps);
    record_message(message, send, time_ps);

    const Picoseconds sent_ps =
        transport_send_packet(&message->packet, send->request.owner, time_ps);
    if (profile_is_on())
        message_profile_send(message, send, sent_ps);
    if (!needs_ack)
        request_complete(&send->request, sent_ps);
    return sent_ps;
}

bool message_cancel(P2pRequest *send, Picoseconds time_ps)
{
    Message *message = send->message;
    if (!message || message->matched)
        return false;
    unlink_send(message);
    message->cancelled = true;
    if (message->unexpected) {
        message_remove_unexpected(message, time_ps);
        free_message(message);
    }
    return true;
}
