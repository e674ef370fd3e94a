/* Probes and matched receives. */
#include "sim/api/mpi/core/args_data.h"
#include "sim/api/mpi/core/call_mode.h"
#include "sim/api/mpi/core/entry.h"
#include "sim/mpi/pt2pt/message_profile.h"
#include "sim/runtime/polling/poll.h"

typedef struct {
    Wait wait;
    Comm *comm;
    Envelope envelope;
    Status status;
} ProbeWait;

static void describe_probe(const Wait *wait, GString *text)
{
    const ProbeWait *probe = (const ProbeWait *)wait;
    p2p_describe_envelope(probe->comm, "a message from", probe->envelope, text);
}

static Message *wait_for_message(Call *call, ProbeWait *probe)
{
    Endpoint *endpoint = probe->comm->endpoint;
    ProbeWaiter prober = { .thread = call->thread };
    Message *message;
    call_order_shared_access(call);
    list_append(&endpoint->probe_waiters, &prober.link);
    while (!(message = p2p_probe_message(probe->comm, probe->envelope, &probe->status)))
        progress_block_thread(call->thread, endpoint, &probe->wait);
    list_remove(&endpoint->probe_waiters, &prober.link);
    return message;
}

static Message *poll_for_message(Call *call, ProbeWait *probe)
{
    poll_begin(call->thread);
    progress_poll_endpoint(call->thread, probe->comm->endpoint);
    Message *message = p2p_probe_message(probe->comm, probe->envelope, &probe->status);
    if (message)
        poll_record_success(call->thread);
    else
        poll_record_failure(call->thread, &probe->wait);
    return message;
}

/* Blocks if `flag` is nullptr. Unless `matched_message` is nullptr, removes the message from
 * matching and stores its handle there. */
static void probe_message(Call *call, int source, int tag, MPI_Comm handle, int *flag,
                          MPI_Message *matched_message, MPI_Status *status)
{
    ProbeWait probe = { .wait = { TIME_NETWORK, describe_probe },
                        .comm = check_comm(call, handle) };
    probe.envelope = check_source(call, probe.comm, source, tag);
    if (call_has_failed(call))
        return;

    Message *message = nullptr;
    probe.status = (Status){ .source = MPI_PROC_NULL, .tag = MPI_ANY_TAG };
    if (source != MPI_PROC_NULL)
        message = flag ? poll_for_message(call, &probe) : wait_for_message(call, &probe);
    if (message && G_UNLIKELY(message->dependence))
        message_profile_probe(message, call->thread);
    const bool found = message || source == MPI_PROC_NULL;
    if (flag)
        *flag = found;
    if (found && status != MPI_STATUS_IGNORE)
        status_fill(status, &probe.status);
    if (matched_message && message)
        *matched_message =
            handle_add(&call->mpi->handles, HANDLE_MESSAGE,
                       p2p_create_matched_receive(probe.comm, message, call->thread->clock_ps));
    else if (matched_message)
        *matched_message = found ? MPI_MESSAGE_NO_PROC : MPI_MESSAGE_NULL;
}

static void receive_matched_message(Call *call, void *buf, MPI_Count count, MPI_Datatype type,
                                    MPI_Message *message, CallMode mode)
{
    CHECK_POINTER(call, message);
    Request *matched_request =
        message ? handle_find(&call->mpi->handles, HANDLE_MESSAGE, *message) : nullptr;
    if (matched_request)
        call_set_error_target(call, &matched_request->comm->errors);
    else if (message && *message != MPI_MESSAGE_NO_PROC)
        call_fail(call, MPI_ERR_REQUEST, "message is null, has been received, or is not a message");
    const Buffer data = check_buffer(call, buf, count, type);
    check_call_mode(call, mode);
    if (call_has_failed(call))
        return;

    call->error_target = nullptr;
    if (matched_request) {
        handle_remove(&call->mpi->handles, *message);
        p2p_set_buffer(matched_request, data);
    }
    *message = MPI_MESSAGE_NULL;
    call_submit_request(
        call, mode,
        matched_request ? matched_request
                        : p2p_create_receive(nullptr, (Envelope){ .rank = MPI_PROC_NULL }, data));
}

ENTRY(MPI_Probe, (int source, int tag, MPI_Comm comm, MPI_Status *status),
      probe_message(call, source, tag, comm, nullptr, nullptr, status))
ENTRY(MPI_Iprobe, (int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status), {
    CHECK_POINTER(call, flag);
    probe_message(call, source, tag, comm, flag, nullptr, status);
})
ENTRY(MPI_Mprobe, (int source, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status), {
    CHECK_POINTER(call, message);
    probe_message(call, source, tag, comm, nullptr, message, status);
})
ENTRY(MPI_Improbe,
      (int source, int tag, MPI_Comm comm, int *flag, MPI_Message *message, MPI_Status *status), {
          CHECK_POINTER(call, flag);
          CHECK_POINTER(call, message);
          probe_message(call, source, tag, comm, flag, message, status);
      })

ENTRY_PAIR(MPI_Mrecv, MPI_Mrecv_c,
           (void *buf, int count, MPI_Datatype datatype, MPI_Message *message, MPI_Status *status),
           (void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Message *message,
            MPI_Status *status),
           receive_matched_message(call, buf, count, datatype, message, BLOCKING(status)))
ENTRY_PAIR(MPI_Imrecv, MPI_Imrecv_c,
           (void *buf, int count, MPI_Datatype datatype, MPI_Message *message,
            MPI_Request *request),
           (void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Message *message,
            MPI_Request *request),
           receive_matched_message(call, buf, count, datatype, message, NONBLOCKING(request)))
