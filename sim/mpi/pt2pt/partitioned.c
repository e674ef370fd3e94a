#include "sim/mpi/pt2pt/partitioned.h"

#include "sim/mpi/datatype/pack_cost.h"
#include "sim/net/transport.h"
#include "sim/runtime/polling/poll.h"
#include "sim/runtime/profile/profiler.h"

typedef struct PartitionedRequest PartitionedRequest;

/* State shared by a matched sender and receiver. A GRcBox, also referenced by in-flight packets. */
typedef struct {
    PartitionedRequest *requests[2]; /* receiver, sender; nullptr until that side is initialized */
    size_t total_bytes[2];
    Endpoint *endpoints[2];
    bool clear_to_send; /* the sender has been notified that the receiver started this round */
    bool all_sent;
    int in_flight_count;
    List pending_packets; /* of PartitionPacket: ready, awaiting clear-to-send */
    char *staging_buffer; /* the packed data of the current round */
} PartitionedChannel;

struct PartitionedRequest {
    Request request;
    PartitionedChannel *channel;
    Envelope peer;
    Buffer data;
    bool is_send;
    int partition_count, unsent_count;
    size_t *progress; /* per partition: bytes received, or for a sender nonzero once ready */
    Picoseconds completion_ps;
};

/* An in-flight partition, or the receiver's clear-to-send packet. */
typedef struct {
    Packet packet;
    WorkItem work;
    ListLink link;
    PartitionedChannel *channel;
    int partition_index;
    size_t offset_bytes;
    uint64_t trace_key;
    Dependence *dependence;
} PartitionPacket;

static void clear_channel(void *box)
{
    g_free(((PartitionedChannel *)box)->staging_buffer);
}

static PartitionPacket *create_packet(PartitionedChannel *channel)
{
    PartitionPacket *partition_packet = g_new0(PartitionPacket, 1);
    partition_packet->channel = g_rc_box_acquire(channel);
    return partition_packet;
}

static void free_packet(PartitionPacket *partition_packet)
{
    g_rc_box_release_full(partition_packet->channel, clear_channel);
    dependence_clear(&partition_packet->dependence);
    g_free(partition_packet);
}

static Buffer get_partition(const PartitionedRequest *partitioned, int partition_index)
{
    return buffer_get_slice(partitioned->data, partition_index * partitioned->data.count,
                            partitioned->data.count);
}

/* Different total sizes are an error, but the smaller of the two sizes is still delivered. */
static size_t get_deliverable_bytes(const PartitionedChannel *channel)
{
    return MIN(channel->total_bytes[0], channel->total_bytes[1]);
}

static void complete_round(PartitionedRequest *partitioned)
{
    const PartitionedChannel *channel = partitioned->channel;
    partitioned->request.status.source = partitioned->peer.rank;
    partitioned->request.status.tag = partitioned->peer.tag;
    partitioned->request.status.size_bytes = get_deliverable_bytes(channel);
    if (channel->total_bytes[0] != channel->total_bytes[1])
        partitioned->request.status.error =
            channel->total_bytes[0] < channel->total_bytes[1] ? MPI_ERR_TRUNCATE : MPI_ERR_COUNT;
    request_complete(&partitioned->request, partitioned->completion_ps);
}

/* Records the arrival of `size_bytes` at `offset_bytes`, and unpacks each partition of `receiver`
 * that is now complete. */
static void receive_bytes(PartitionedRequest *receiver, size_t offset_bytes, size_t size_bytes)
{
    const size_t partition_bytes = buffer_get_packed_bytes(receiver->data);
    const size_t total_bytes = get_deliverable_bytes(receiver->channel),
                 end_offset = MIN(offset_bytes + size_bytes, total_bytes);
    while (offset_bytes < end_offset) {
        const size_t partition_index = offset_bytes / partition_bytes;
        const size_t next_offset = MIN(end_offset, (partition_index + 1) * partition_bytes);
        receiver->progress[partition_index] += next_offset - offset_bytes;
        const size_t expected_bytes =
            MIN(partition_bytes, total_bytes - partition_index * partition_bytes);
        if (receiver->progress[partition_index] == expected_bytes)
            buffer_copy(get_partition(receiver, (int)partition_index),
                        buffer_wrap_bytes(receiver->channel->staging_buffer +
                                              partition_index * partition_bytes,
                                          expected_bytes),
                        expected_bytes);
        offset_bytes = next_offset;
    }
}

static Picoseconds run_receive(WorkItem *work, Picoseconds time_ps)
{
    PartitionPacket *partition_packet = CONTAINER_OF(work, PartitionPacket, work);
    PartitionedRequest *receiver = partition_packet->channel->requests[0];
    Process *process = partition_packet->channel->endpoints[0]->process;
    const Packet *packet = &partition_packet->packet;
    const Picoseconds end_ps = context_charge_time(
        packet->to, work->owner, time_ps,
        transport_compute_receive_cost(packet, packet->to, packet->size_bytes) +
            pack_cost_compute_transfer_time(process, receiver->data, packet->size_bytes));
    if (partition_packet->trace_key)
        trace_end_message(process->simulation->tracer, partition_packet->trace_key, end_ps);
    if (G_UNLIKELY(partition_packet->dependence)) {
        partition_packet->dependence->kind = WAIT_LATE_SENDER;
        dependence_merge_at(&receiver->request.dependence, *partition_packet->dependence,
                            work->ready_ps);
    }
    receive_bytes(receiver, partition_packet->offset_bytes, packet->size_bytes);
    receiver->completion_ps = MAX(receiver->completion_ps, end_ps);
    poll_notify_pollers(process, end_ps);
    const bool is_last =
        --partition_packet->channel->in_flight_count == 0 && partition_packet->channel->all_sent;
    free_packet(partition_packet);
    if (is_last)
        complete_round(receiver);
    return end_ps;
}

static void handle_partition_arrival(Packet *packet)
{
    PartitionPacket *partition_packet = (PartitionPacket *)packet;
    const PartitionedRequest *receiver = partition_packet->channel->requests[0];
    partition_packet->work = (WorkItem){ .ready_ps = engine_get_time(),
                                         .owner = receiver->request.owner,
                                         .run = run_receive };
    endpoint_post_work(partition_packet->channel->endpoints[0], &partition_packet->work);
}

static void record_message(PartitionPacket *partition_packet, const PartitionedRequest *sender,
                           Picoseconds time_ps)
{
    Endpoint *const *endpoints = partition_packet->channel->endpoints;
    Simulation *simulation = endpoints[1]->process->simulation;
    const TraceMessage message = { endpoints[1]->trace,
                                   endpoints[0]->trace,
                                   partition_packet->packet.size_bytes,
                                   sender->peer.tag,
                                   false,
                                   comm_get_trace_name(sender->request.comm),
                                   sender->request.owner->trace,
                                   sender->request.comm->trace };
    partition_packet->trace_key = simulation_count_message(simulation, &message, time_ps);
}

static Picoseconds send_partition(PartitionedRequest *sender, PartitionPacket *partition_packet,
                                  Picoseconds time_ps)
{
    PartitionedChannel *channel = sender->channel;
    const size_t size_bytes = buffer_get_packed_bytes(sender->data);
    Thread *thread = partition_packet->work.owner;
    if (!channel->staging_buffer)
        channel->staging_buffer = g_malloc(channel->total_bytes[1]);
    partition_packet->offset_bytes = partition_packet->partition_index * size_bytes;
    buffer_copy(
        buffer_wrap_bytes(channel->staging_buffer + partition_packet->offset_bytes, size_bytes),
        get_partition(sender, partition_packet->partition_index), size_bytes);
    partition_packet->packet.size_bytes = size_bytes;
    const Picoseconds pack_ps =
        pack_cost_compute_transfer_time(thread->process, sender->data, size_bytes);
    if (pack_ps)
        time_ps = context_charge_time(partition_packet->packet.from, thread, time_ps, pack_ps);
    record_message(partition_packet, sender, time_ps);
    channel->in_flight_count++;
    const Picoseconds sent_ps = transport_send_packet(&partition_packet->packet, thread, time_ps);
    sender->completion_ps = MAX(sender->completion_ps, sent_ps);
    if (G_UNLIKELY(partition_packet->dependence))
        dependence_merge(&sender->request.dependence, partition_packet->dependence);
    if (--sender->unsent_count == 0) {
        channel->clear_to_send = false;
        channel->all_sent = true;
        complete_round(sender);
    }
    return sent_ps;
}

static Picoseconds run_clear_to_send(WorkItem *work, Picoseconds time_ps)
{
    PartitionPacket *cts_packet = CONTAINER_OF(work, PartitionPacket, work);
    PartitionedChannel *channel = cts_packet->channel;
    channel->clear_to_send = true;
    for (PartitionPacket *partition_packet;
         (partition_packet = LIST_FIRST_ITEM(&channel->pending_packets, PartitionPacket, link));) {
        list_remove(&channel->pending_packets, &partition_packet->link);
        if (G_UNLIKELY(cts_packet->dependence))
            dependence_merge_at(&partition_packet->dependence, *cts_packet->dependence,
                                work->ready_ps);
        send_partition(channel->requests[1], partition_packet,
                       MAX(time_ps, partition_packet->work.ready_ps));
    }
    free_packet(cts_packet);
    return time_ps;
}

static void handle_clear_to_send(Packet *packet)
{
    PartitionPacket *cts_packet = (PartitionPacket *)packet;
    cts_packet->work = (WorkItem){ .ready_ps = engine_get_time(), .run = run_clear_to_send };
    endpoint_post_work(cts_packet->channel->endpoints[1], &cts_packet->work);
}

static Picoseconds start_partitioned(Request *request, Picoseconds time_ps)
{
    PartitionedRequest *partitioned = (PartitionedRequest *)request;
    PartitionedChannel *channel = partitioned->channel;
    partitioned->unsent_count = partitioned->partition_count;
    partitioned->completion_ps = time_ps;
    memset(partitioned->progress, 0, partitioned->partition_count * sizeof *partitioned->progress);
    if (partitioned->peer.rank == MPI_PROC_NULL || partitioned->partition_count == 0) {
        request->status.source = MPI_PROC_NULL;
        request_complete(request, time_ps);
        return time_ps;
    }
    if (partitioned->is_send)
        return time_ps;

    channel->all_sent = false;
    PartitionPacket *cts_packet = create_packet(channel);
    cts_packet->packet = (Packet){ .from = comm_get_context(request->comm, request->owner),
                                   .to = endpoint_get_context(channel->endpoints[1]),
                                   .on_arrival = handle_clear_to_send };
    if (profile_is_on())
        cts_packet->dependence = profile_capture_position(request->owner, WAIT_LATE_RECEIVER);
    return transport_send_packet(&cts_packet->packet, request->owner, time_ps);
}

static void destroy_partitioned(Request *request)
{
    PartitionedRequest *partitioned = (PartitionedRequest *)request;
    if (partitioned->channel)
        g_rc_box_release_full(partitioned->channel, clear_channel);
    datatype_unref(partitioned->data.type);
    g_free(partitioned->progress);
    g_free(partitioned);
}

static void describe_partitioned(const Request *request, GString *text)
{
    const PartitionedRequest *partitioned = (const PartitionedRequest *)request;
    p2p_describe_envelope(request->comm,
                          partitioned->is_send ? "partitioned send to" : "partitioned receive from",
                          partitioned->peer, text);
    int unready_count = 0;
    for (int i = 0; partitioned->is_send && i < partitioned->partition_count; i++)
        unready_count += !partitioned->progress[i];
    if (unready_count)
        g_string_append_printf(text, ", with %d partitions not marked ready", unready_count);
}

static const RequestOps partitioned_ops = { .start = start_partitioned,
                                            .destroy = destroy_partitioned,
                                            .describe = describe_partitioned,
                                            .needs_sync = true };

/* Returns the oldest unmatched channel created by `peer`, or queues and returns a new channel. */
static PartitionedChannel *match_channel(const Comm *comm, Envelope peer, bool is_send)
{
    Endpoint *endpoints[2];
    endpoints[is_send] = comm->endpoint;
    endpoints[!is_send] = comm->remote->members[peer.rank];
    MpiShared *shared = process_find_mpi(comm->endpoint->process)->shared;
    if (!shared->unmatched_partitioned)
        shared->unmatched_partitioned =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
    g_autofree char *key = g_strdup_printf("%" G_GUINT64_FORMAT " %d %d %d", comm->id,
                                           endpoints[0]->id, endpoints[1]->id, (int)peer.tag);
    GQueue *unmatched = g_hash_table_lookup(shared->unmatched_partitioned, key);
    PartitionedChannel *channel = unmatched ? g_queue_peek_head(unmatched) : nullptr;
    if (channel && !channel->requests[is_send]) {
        g_queue_pop_head(unmatched);
        if (g_queue_is_empty(unmatched))
            g_hash_table_remove(shared->unmatched_partitioned, key);
        return channel;
    }

    if (!unmatched)
        g_hash_table_insert(shared->unmatched_partitioned, g_steal_pointer(&key),
                            unmatched = g_queue_new());
    channel = g_rc_box_new0(PartitionedChannel);
    memcpy(channel->endpoints, endpoints, sizeof endpoints);
    g_queue_push_tail(unmatched, g_rc_box_acquire(channel));
    return channel;
}

Request *partitioned_create_request(Comm *comm, Envelope peer, Buffer data, int partition_count,
                                    bool is_send)
{
    PartitionedRequest *partitioned = g_new(PartitionedRequest, 1);
    *partitioned = (PartitionedRequest){ .peer = peer,
                                         .data = data,
                                         .is_send = is_send,
                                         .partition_count = partition_count,
                                         .progress = g_new0(size_t, partition_count + 1) };
    request_init(&partitioned->request, &partitioned_ops, comm);
    datatype_ref(data.type);
    if (peer.rank != MPI_PROC_NULL) {
        partitioned->channel = match_channel(comm, peer, is_send);
        partitioned->channel->requests[is_send] = partitioned;
        partitioned->channel->total_bytes[is_send] =
            partition_count * buffer_get_packed_bytes(data);
    }
    return &partitioned->request;
}

int partitioned_get_partition_count(const Request *request, bool is_send)
{
    const PartitionedRequest *partitioned = (const PartitionedRequest *)request;
    return request->ops == &partitioned_ops && partitioned->is_send == is_send
               ? partitioned->partition_count
               : -1;
}

bool partitioned_mark_ready(Thread *thread, Request *send, int partition_index)
{
    PartitionedRequest *sender = (PartitionedRequest *)send;
    if (sender->progress[partition_index]++)
        return false;
    if (!sender->channel)
        return true;

    PartitionPacket *partition_packet = create_packet(sender->channel);
    partition_packet->partition_index = partition_index;
    partition_packet->work = (WorkItem){ .ready_ps = thread->clock_ps, .owner = thread };
    partition_packet->packet = (Packet){ .from = comm_get_context(send->comm, thread),
                                         .to = endpoint_get_context(sender->channel->endpoints[0]),
                                         .on_arrival = handle_partition_arrival };
    if (profile_is_on())
        partition_packet->dependence = profile_capture_position(thread, WAIT_THREAD_SYNC);
    if (sender->channel->clear_to_send)
        thread_advance_clock(thread, TIME_OVERHEAD,
                             send_partition(sender, partition_packet, thread->clock_ps));
    else
        list_append(&sender->channel->pending_packets, &partition_packet->link);
    return true;
}

bool partitioned_has_arrived(const Request *receive, int partition_index)
{
    const PartitionedRequest *receiver = (const PartitionedRequest *)receive;
    const size_t partition_bytes = buffer_get_packed_bytes(receiver->data);
    return receive->done ||
           (partition_bytes > 0 && receiver->progress[partition_index] == partition_bytes);
}
