#include "sim/mpi/pt2pt/bsend.h"

#include "sim/mpi/init/session.h"

/* A GRcBox, referenced by its owner and by each buffered message. */
struct BsendBuffer {
    void *base;
    MPI_Count capacity_bytes, used_bytes;
    List messages, flushes;
    uint64_t next_sequence;
};

/* A message in the buffer. */
typedef struct {
    ListLink link;
    BsendBuffer *buffer;
    MPI_Count size_bytes;
    uint64_t sequence;
    bool referenced; /* BsendRequest.inner_send still points to the send of this message */
} BsendMessage;

typedef struct {
    Request request;
    Envelope destination;
    Buffer data;
    Request *inner_send; /* the most recent send from the buffer, retained for MPI_Cancel */
} BsendRequest;

typedef struct {
    Request request;
    ListLink link;
    BsendBuffer *buffer;
    uint64_t end_sequence; /* waits for messages with a lower sequence number */
} BsendFlushRequest;

BsendBuffer *bsend_attach_buffer(void *base, MPI_Count capacity_bytes)
{
    BsendBuffer *buffer = g_rc_box_new0(BsendBuffer);
    buffer->base = base;
    buffer->capacity_bytes = base == MPI_BUFFER_AUTOMATIC ? 0 : capacity_bytes;
    return buffer;
}

void bsend_detach_buffer(BsendBuffer *buffer, void **base, MPI_Count *capacity_bytes)
{
    *base = buffer->base;
    *capacity_bytes = buffer->capacity_bytes;
    g_rc_box_release(buffer);
}

static void complete_flushes(BsendBuffer *buffer, Picoseconds time_ps)
{
    const BsendMessage *oldest = LIST_FIRST_ITEM(&buffer->messages, BsendMessage, link);
    LIST_FOR_EACH (BsendFlushRequest, flush, &buffer->flushes, link) {
        if (oldest && oldest->sequence < flush->end_sequence)
            return;
        list_remove(&buffer->flushes, &flush->link);
        request_complete(&flush->request, time_ps);
    }
}

static Picoseconds start_flush(Request *request, Picoseconds time_ps)
{
    BsendFlushRequest *flush = (BsendFlushRequest *)request;
    if (!flush->buffer) {
        request_complete(request, time_ps);
        return time_ps;
    }
    flush->end_sequence = flush->buffer->next_sequence;
    list_append(&flush->buffer->flushes, &flush->link);
    complete_flushes(flush->buffer, time_ps);
    return time_ps;
}

static void destroy_flush(Request *request)
{
    g_free(request);
}

static void describe_flush([[maybe_unused]] const Request *request, GString *text)
{
    g_string_append(text, "buffered messages that have not been received");
}

Request *bsend_create_flush_request(BsendBuffer *buffer)
{
    static const RequestOps ops = { .start = start_flush,
                                    .destroy = destroy_flush,
                                    .describe = describe_flush };
    BsendFlushRequest *flush = g_new(BsendFlushRequest, 1);
    request_init(&flush->request, &ops, nullptr);
    flush->buffer = buffer;
    return &flush->request;
}

static void handle_send_done(Request *send, Picoseconds time_ps)
{
    BsendMessage *message = send->parent;
    BsendBuffer *buffer = message->buffer;
    buffer->used_bytes -= message->size_bytes;
    list_remove(&buffer->messages, &message->link);
    complete_flushes(buffer, time_ps);
    g_rc_box_release(buffer);
    send->on_done = nullptr;
    if (!message->referenced)
        request_free(send);
    g_free(message);
}

static void release_inner_send(BsendRequest *bsend)
{
    Request *send = g_steal_pointer(&bsend->inner_send);
    if (send && send->done)
        request_free(send);
    else if (send)
        ((BsendMessage *)send->parent)->referenced = false;
}

static BsendBuffer *select_buffer(const Comm *comm)
{
    if (comm->bsend_buffer)
        return comm->bsend_buffer;
    return comm->session->bsend_buffer ? comm->session->bsend_buffer
                                       : process_find_mpi(comm->endpoint->process)->bsend_buffer;
}

static Picoseconds send_from_buffer(BsendBuffer *buffer, MPI_Count size_bytes, BsendRequest *bsend,
                                    Picoseconds time_ps)
{
    BsendMessage *message = g_new(BsendMessage, 1);
    *message = (BsendMessage){ .buffer = g_rc_box_acquire(buffer),
                               .size_bytes = size_bytes,
                               .sequence = buffer->next_sequence++,
                               .referenced = true };
    buffer->used_bytes += size_bytes;
    list_append(&buffer->messages, &message->link);
    Request *send = bsend->inner_send =
        p2p_create_send(bsend->request.comm, bsend->destination, bsend->data, SEND_COPIED);
    send->on_done = handle_send_done;
    send->parent = message;
    return request_start(send, bsend->request.owner, time_ps);
}

static Picoseconds start_send(Request *request, Picoseconds time_ps)
{
    BsendRequest *send = (BsendRequest *)request;
    BsendBuffer *buffer = select_buffer(request->comm);
    const MPI_Count size_bytes =
        (MPI_Count)buffer_get_packed_bytes(send->data) + MPI_BSEND_OVERHEAD;
    release_inner_send(send);
    if (send->destination.rank == MPI_PROC_NULL)
        request->status.source = MPI_PROC_NULL;
    else if (buffer && (buffer->base == MPI_BUFFER_AUTOMATIC ||
                        buffer->used_bytes + size_bytes <= buffer->capacity_bytes))
        time_ps = send_from_buffer(buffer, size_bytes, send, time_ps);
    else
        request->status.error = MPI_ERR_BUFFER;
    request_complete(request, time_ps);
    return time_ps;
}

static void cancel_send(Call *call, Request *request)
{
    Request *inner_send = ((BsendRequest *)request)->inner_send;
    if (!inner_send)
        return;
    inner_send->ops->cancel(call, inner_send);
    request->status.cancelled = inner_send->status.cancelled;
}

static void destroy_send(Request *request)
{
    release_inner_send((BsendRequest *)request);
    datatype_unref(((BsendRequest *)request)->data.type);
    g_free(request);
}

static void describe_send(const Request *request, GString *text)
{
    p2p_describe_envelope(request->comm, "send to", ((const BsendRequest *)request)->destination,
                          text);
}

Request *bsend_create_request(Comm *comm, Envelope destination, Buffer data)
{
    static const RequestOps ops = { .start = start_send,
                                    .destroy = destroy_send,
                                    .describe = describe_send,
                                    .cancel = cancel_send,
                                    .needs_sync = true };
    BsendRequest *send = g_new(BsendRequest, 1);
    request_init(&send->request, &ops, comm);
    datatype_ref(data.type);
    send->destination = destination;
    send->data = data;
    send->inner_send = nullptr;
    return &send->request;
}
