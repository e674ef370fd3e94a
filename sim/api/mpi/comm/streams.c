/* MPICH's streams. A stream is an endpoint that only provides a network context; ranks remain per
 * process. */
#include "sim/api/mpi/core/args_data.h"
#include "sim/api/mpi/core/args_objects.h"
#include "sim/api/mpi/core/call_mode.h"
#include "sim/api/mpi/core/entry.h"
#include "sim/mpi/comm/comm_create.h"
#include "sim/net/wireup/wireup.h"
#include "sim/runtime/polling/poll.h"

static constexpr int MAX_STREAMS_PER_COMM = UINT8_MAX + 1;

static void create_stream(Call *call, MPI_Info info, MPIX_Stream *stream)
{
    if (info_get(check_hints(call, info), "type"))
        call_fail(call, MPI_ERR_UNSUPPORTED_OPERATION, "GPU streams are not simulated");
    CHECK_POINTER(call, stream);
    if (!call_has_failed(call) && !endpoint_can_create(call->thread->process, 1))
        call_fail(call, MPI_ERR_ENDPOINTS, "no network context is available for another stream");
    if (call_has_failed(call))
        return;
    thread_sync(call->thread);
    Endpoint *endpoint = endpoint_create(call->thread);
    endpoint->handle_count++;
    *stream = endpoint->stream = handle_add(&call->mpi->handles, HANDLE_STREAM, endpoint);
}

/* Returns `fallback` for MPIX_STREAM_NULL. */
static Endpoint *check_stream(Call *call, MPIX_Stream handle, Endpoint *fallback)
{
    Endpoint *endpoint = handle == MPIX_STREAM_NULL
                             ? fallback
                             : handle_find(&call->mpi->handles, HANDLE_STREAM, handle);
    if (!endpoint)
        call_fail(call, MPI_ERR_ARG, "stream is null, has been freed, or is not a stream");
    return endpoint;
}

static void free_stream(Call *call, MPIX_Stream *stream)
{
    CHECK_POINTER(call, stream);
    Endpoint *endpoint = stream ? check_stream(call, *stream, nullptr) : nullptr;
    if (call_has_failed(call))
        return;
    handle_remove(&call->mpi->handles, *stream);
    *stream = MPIX_STREAM_NULL;
    endpoint->handle_count--;
    endpoint_unref(endpoint);
}

static void poll_stream(Call *call, MPIX_Stream stream)
{
    check_stream(call, stream, call->mpi->endpoint);
    if (call_has_failed(call))
        return;
    poll_begin(call->thread);
    progress_poll_endpoint(call->thread, call->mpi->endpoint);
    poll_record_failure(call->thread, &(Wait){ TIME_NETWORK, nullptr });
}

static void create_comm(Call *call, MPI_Comm handle, int count, const MPIX_Stream *streams,
                        MPI_Comm *newcomm)
{
    Comm *parent = check_intracomm(call, handle);
    if (count < 0 || count > MAX_STREAMS_PER_COMM)
        call_fail(call, MPI_ERR_ARG, "count is %d; a communicator has at most %d streams", count,
                  MAX_STREAMS_PER_COMM);
    if (count > 0)
        CHECK_POINTER(call, streams);
    CHECK_POINTER(call, newcomm);
    g_autoptr(GPtrArray) endpoints = g_ptr_array_new_with_free_func((GDestroyNotify)endpoint_unref);
    for (int i = 0; i < MAX(count, 1) && !call_has_failed(call); i++) {
        Endpoint *endpoint =
            check_stream(call, count ? streams[i] : MPIX_STREAM_NULL, parent->endpoint);
        if (endpoint)
            g_ptr_array_add(endpoints, endpoint_ref(endpoint));
    }
    if (call_has_failed(call))
        return;

    Comm *comm = comm_clone(call, parent);
    wireup_connect_process(call->thread, rank_map_get_process_set(comm->local));
    comm->streams = g_steal_pointer(&endpoints);
    *newcomm = comm_create_handle(call->mpi, comm);
}

static void check_local_stream_index(Call *call, const Comm *comm, int index)
{
    const int stream_count = comm && comm->streams ? (int)comm->streams->len : 1;
    if (index < 0 || index >= stream_count)
        call_fail(call, MPI_ERR_ARG,
                  "the stream index is %d, but the caller has %d streams in comm", index,
                  stream_count);
}

static void get_stream(Call *call, MPI_Comm handle, int index, MPIX_Stream *stream)
{
    const Comm *comm = check_comm(call, handle);
    check_local_stream_index(call, comm, index);
    CHECK_POINTER(call, stream);
    if (!call_has_failed(call))
        *stream =
            comm->streams ? ((Endpoint *)comm->streams->pdata[index])->stream : MPIX_STREAM_NULL;
}

typedef struct {
    bool is_send;
    int rank, tag, local_index, peer_index;
} StreamPeer;

static void submit_transfer(Call *call, const void *buf, int count, MPI_Datatype type,
                            StreamPeer peer, MPI_Comm handle, CallMode mode)
{
    Comm *comm = check_comm(call, handle);
    const Buffer data = check_buffer(call, buf, count, type);
    Envelope envelope =
        (peer.is_send ? check_destination : check_source)(call, comm, peer.rank, peer.tag);
    check_local_stream_index(call, comm, peer.local_index);
    if (peer.peer_index < 0 || peer.peer_index >= MAX_STREAMS_PER_COMM)
        call_fail(call, MPI_ERR_ARG, "the peer's stream index is %d", peer.peer_index);
    check_call_mode(call, mode);
    if (call_has_failed(call))
        return;

    envelope.local_stream_index = peer.local_index;
    envelope.peer_stream_index = peer.peer_index;
    call_submit_request(call, mode,
                        peer.is_send ? p2p_create_send(comm, envelope, data, SEND_STANDARD)
                                     : p2p_create_receive(comm, envelope, data));
}

ENTRY(MPIX_Stream_create, (MPI_Info info, MPIX_Stream *stream), create_stream(call, info, stream))
ENTRY(MPIX_Stream_free, (MPIX_Stream * stream), free_stream(call, stream))
ENTRY(MPIX_Stream_progress, (MPIX_Stream stream), poll_stream(call, stream))
ENTRY(MPIX_Stream_comm_create, (MPI_Comm parent, MPIX_Stream stream, MPI_Comm *newcomm),
      create_comm(call, parent, 1, &stream, newcomm))
ENTRY(MPIX_Stream_comm_create_multiplex,
      (MPI_Comm parent, int count, MPIX_Stream streams[], MPI_Comm *newcomm),
      create_comm(call, parent, count, streams, newcomm))
ENTRY(MPIX_Comm_get_stream, (MPI_Comm comm, int index, MPIX_Stream *stream),
      get_stream(call, comm, index, stream))
ENTRY(MPIX_Stream_send,
      (const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
       int source_index, int dest_index),
      submit_transfer(call, buf, count, datatype,
                      (StreamPeer){ true, dest, tag, source_index, dest_index }, comm,
                      BLOCKING(MPI_STATUS_IGNORE)))
ENTRY(MPIX_Stream_isend,
      (const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
       int source_index, int dest_index, MPI_Request *request),
      submit_transfer(call, buf, count, datatype,
                      (StreamPeer){ true, dest, tag, source_index, dest_index }, comm,
                      NONBLOCKING(request)))
ENTRY(MPIX_Stream_recv,
      (void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
       int source_index, int dest_index, MPI_Status *status),
      submit_transfer(call, buf, count, datatype,
                      (StreamPeer){ false, source, tag, dest_index, source_index }, comm,
                      BLOCKING(status)))
ENTRY(MPIX_Stream_irecv,
      (void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
       int source_index, int dest_index, MPI_Request *request),
      submit_transfer(call, buf, count, datatype,
                      (StreamPeer){ false, source, tag, dest_index, source_index }, comm,
                      NONBLOCKING(request)))
