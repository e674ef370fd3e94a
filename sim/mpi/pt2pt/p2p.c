#include "sim/mpi/pt2pt/p2p.h"

#include "sim/base/pool.h"
#include "sim/mpi/pt2pt/message.h"

static constexpr int CONTEXT_OFFSET_BITS = 2;
static constexpr int STREAM_BITS = 8;
static constexpr int COMM_SHIFT = CONTEXT_OFFSET_BITS + 2 * STREAM_BITS;

static Pool request_pool = POOL_INIT(P2pRequest);

static uint64_t make_context_id(const Comm *comm, ContextOffset context_offset,
                                uint8_t source_stream_index, uint8_t destination_stream_index)
{
    return comm->id << COMM_SHIFT |
           (source_stream_index << STREAM_BITS | destination_stream_index) << CONTEXT_OFFSET_BITS |
           context_offset;
}

static MatchKey make_receive_key(const Comm *comm, Envelope source)
{
    return (MatchKey){ make_context_id(comm, source.context_offset, source.peer_stream_index,
                                       source.local_stream_index),
                       source.rank, source.tag };
}

static Context *select_context(const P2pRequest *p2p_request)
{
    Comm *comm = p2p_request->request.comm;
    if (G_UNLIKELY(p2p_request->peer.local_stream_index))
        return ((Endpoint *)comm->streams->pdata[p2p_request->peer.local_stream_index])->context;
    return comm_get_context(comm, p2p_request->request.owner);
}

static Picoseconds complete_proc_null(Request *request, Picoseconds time_ps)
{
    request->status.source = MPI_PROC_NULL;
    request_complete(request, time_ps);
    return time_ps;
}

static Picoseconds start_send(Request *request, Picoseconds time_ps)
{
    P2pRequest *send = (P2pRequest *)request;
    const Comm *comm = request->comm;
    const Envelope destination = send->peer;
    if (destination.rank == MPI_PROC_NULL)
        return complete_proc_null(request, time_ps);
    if (send->message)
        message_copy_data(send);
    send->context = select_context(send);
    const RankMap *map =
        destination.context_offset == CONTEXT_OFFSET_COLL_LOCAL ? comm->local : comm->remote;
    const MatchKey key = { make_context_id(comm, destination.context_offset,
                                           destination.local_stream_index,
                                           destination.peer_stream_index),
                           comm->rank, destination.tag };
    return message_send(send, key, map->members[destination.rank], time_ps);
}

static Picoseconds start_receive(Request *request, Picoseconds time_ps)
{
    P2pRequest *receive = (P2pRequest *)request;
    if (receive->peer.rank == MPI_PROC_NULL)
        return complete_proc_null(request, time_ps);
    receive->context = select_context(receive);
    return message_receive(receive, time_ps);
}

static void release_buffer(Request *request)
{
    message_copy_data((P2pRequest *)request);
}

static void finish_send([[maybe_unused]] Call *call, Request *request)
{
    release_buffer(request);
}

static void destroy_receive(Request *request)
{
    datatype_unref(((P2pRequest *)request)->data.type);
    pool_put(&request_pool, request);
}

static void destroy_send(Request *request)
{
    release_buffer(request);
    destroy_receive(request);
}

static void complete_cancelled(Call *call, Request *request)
{
    request->status.cancelled = true;
    request_complete(request, call->thread->clock_ps);
}

static void cancel_send(Call *call, Request *request)
{
    if (message_cancel((P2pRequest *)request, call->thread->clock_ps))
        complete_cancelled(call, request);
}

static void cancel_receive(Call *call, Request *request)
{
    P2pRequest *receive = (P2pRequest *)request;
    if (!receive->posted)
        return;
    receive->posted = false;
    match_queue_remove(&request->comm->endpoint->posted, &receive->match);
    complete_cancelled(call, request);
}

void p2p_describe_envelope(const Comm *comm, const char *direction, Envelope envelope,
                           GString *text)
{
    if (envelope.rank == MPI_ANY_SOURCE)
        g_string_append_printf(text, "%s any rank", direction);
    else
        g_string_append_printf(text, "%s rank %d", direction, envelope.rank);
    if (envelope.tag == MPI_ANY_TAG)
        g_string_append(text, " with any tag on ");
    else
        g_string_append_printf(text, " with tag %d on ", (int)envelope.tag);
    comm_describe(comm, text);
}

static void describe_send(const Request *request, GString *text)
{
    p2p_describe_envelope(request->comm, "send to", ((const P2pRequest *)request)->peer, text);
}

static void describe_receive(const Request *request, GString *text)
{
    p2p_describe_envelope(request->comm, "receive from", ((const P2pRequest *)request)->peer, text);
}

static const RequestOps send_ops = {
    .start = start_send,
    .destroy = destroy_send,
    .describe = describe_send,
    .finish = finish_send,
    .cancel = cancel_send,
    .on_free_active = release_buffer,
};

static const RequestOps receive_ops = {
    .start = start_receive,
    .destroy = destroy_receive,
    .describe = describe_receive,
    .cancel = cancel_receive,
};

static P2pRequest *create_request(const RequestOps *ops, Comm *comm, Envelope peer, Buffer data)
{
    P2pRequest *p2p_request = pool_get(&request_pool);
    request_init(&p2p_request->request, ops, comm);
    datatype_ref(data.type);
    p2p_request->data = data;
    p2p_request->peer = peer;
    p2p_request->message = nullptr;
    p2p_request->factors = nullptr;
    p2p_request->posted = false;
    return p2p_request;
}

Request *p2p_create_send(Comm *comm, Envelope destination, Buffer data, SendMode mode)
{
    P2pRequest *send = create_request(&send_ops, comm, destination, data);
    send->mode = mode;
    return &send->request;
}

void p2p_set_cost_factors(Request *request, const CostFactors *factors)
{
    ((P2pRequest *)request)->factors = factors;
}

Request *p2p_create_receive(Comm *comm, Envelope source, Buffer data)
{
    P2pRequest *receive = create_request(&receive_ops, comm, source, data);
    if (source.rank != MPI_PROC_NULL)
        receive->match.key = make_receive_key(comm, source);
    return &receive->request;
}

Message *p2p_probe_message(Comm *comm, Envelope source, Status *status)
{
    MatchEntry *entry =
        match_queue_find(&comm->endpoint->unexpected, make_receive_key(comm, source));
    if (!entry)
        return nullptr;
    Message *message = CONTAINER_OF(entry, Message, match);
    *status = (Status){ .source = entry->key.source,
                        .tag = entry->key.tag,
                        .size_bytes = message->size_bytes };
    return message;
}

Request *p2p_create_matched_receive(Comm *comm, Message *message, Picoseconds time_ps)
{
    const Envelope source = { .rank = message->match.key.source, .tag = message->match.key.tag };
    P2pRequest *receive = create_request(&receive_ops, comm, source, buffer_wrap_bytes(nullptr, 0));
    message_remove_unexpected(message, time_ps);
    receive->message = message;
    return &receive->request;
}

void p2p_set_buffer(Request *matched_receive, Buffer data)
{
    P2pRequest *receive = (P2pRequest *)matched_receive;
    datatype_ref(data.type);
    datatype_unref(receive->data.type);
    receive->data = data;
}

/* Returns the name of the only field in which `expected` and `actual` differ, or nullptr. */
static const char *find_single_mismatch(MatchKey expected, MatchKey actual)
{
    const bool source_differs =
        expected.source != MPI_ANY_SOURCE && expected.source != actual.source;
    const bool tag_differs = expected.tag != MPI_ANY_TAG && expected.tag != actual.tag;
    const bool comm_differs = expected.context_id != actual.context_id;
    if (source_differs + tag_differs + comm_differs != 1 ||
        actual.context_id % (1 << CONTEXT_OFFSET_BITS) != CONTEXT_OFFSET_PT2PT)
        return nullptr;
    return tag_differs ? "tag" : source_differs ? "source" : "communicator";
}

bool p2p_explain_mismatch(const Request *request, GString *report)
{
    if (request->ops != &receive_ops)
        return false;
    const MatchQueue *unexpected = &request->comm->endpoint->unexpected;
    for (uint32_t i = unexpected->first; i < unexpected->end; i++) {
        const MatchEntry *entry = unexpected->slots[i].entry;
        if (!entry)
            continue;
        const char *mismatched_field =
            find_single_mismatch(((const P2pRequest *)request)->match.key, entry->key);
        if (!mismatched_field)
            continue;
        g_string_append(report, "waits to ");
        describe_receive(request, report);
        g_string_append_printf(
            report, ", but has an unexpected message from rank %d with tag %d: only the %s differs",
            (int)entry->key.source, (int)entry->key.tag, mismatched_field);
        return true;
    }
    return false;
}
