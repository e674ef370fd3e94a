/* Sends and receives in every mode and form. */
#include "sim/api/mpi/core/args_data.h"
#include "sim/api/mpi/core/call_mode.h"
#include "sim/api/mpi/core/entry.h"
#include "sim/mpi/pt2pt/bsend.h"
#include "sim/mpi/pt2pt/sendrecv.h"

/* The unchecked arguments of a send or a receive. */
typedef struct {
    const void *buf;
    MPI_Count count;
    MPI_Datatype type;
    int rank, tag;
} MessageArgs;

/* A `send_mode` of SEND_COPIED selects the buffered mode. */
static inline void submit_send(Call *call, SendMode send_mode, MessageArgs args, MPI_Comm handle,
                               CallMode call_mode)
{
    Comm *comm = check_comm(call, handle);
    const Buffer data = check_buffer(call, args.buf, args.count, args.type);
    const Envelope send_envelope = check_destination(call, comm, args.rank, args.tag);
    check_call_mode(call, call_mode);
    if (call_has_failed(call))
        return;

    call_submit_request(call, call_mode,
                        send_mode == SEND_COPIED
                            ? bsend_create_request(comm, send_envelope, data)
                            : p2p_create_send(comm, send_envelope, data, send_mode));
}

static inline void submit_receive(Call *call, MessageArgs args, MPI_Comm handle, CallMode call_mode)
{
    Comm *comm = check_comm(call, handle);
    const Buffer data = check_buffer(call, args.buf, args.count, args.type);
    const Envelope recv_envelope = check_source(call, comm, args.rank, args.tag);
    check_call_mode(call, call_mode);
    if (call_has_failed(call))
        return;

    call_submit_request(call, call_mode, p2p_create_receive(comm, recv_envelope, data));
}

static void submit_sendrecv(Call *call, SendMode send_mode, MessageArgs send, MessageArgs recv,
                            MPI_Comm handle, CallMode call_mode)
{
    Comm *comm = check_comm(call, handle);
    const Buffer send_data = check_buffer(call, send.buf, send.count, send.type);
    const Buffer recv_data = check_buffer(call, recv.buf, recv.count, recv.type);
    const Envelope send_envelope = check_destination(call, comm, send.rank, send.tag);
    const Envelope recv_envelope = check_source(call, comm, recv.rank, recv.tag);
    check_call_mode(call, call_mode);
    if (call_has_failed(call))
        return;

    call_submit_request(
        call, call_mode,
        sendrecv_create_request(p2p_create_send(comm, send_envelope, send_data, send_mode),
                                p2p_create_receive(comm, recv_envelope, recv_data)));
}

ENTRY_PAIR(MPI_Send, MPI_Send_c,
           (const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm),
           (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
            MPI_Comm comm),
           submit_send(call, SEND_STANDARD, (MessageArgs){ buf, count, datatype, dest, tag }, comm,
                       BLOCKING(MPI_STATUS_IGNORE)))
ENTRY_PAIR(MPI_Isend, MPI_Isend_c,
           (const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
            MPI_Request *request),
           (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
            MPI_Comm comm, MPI_Request *request),
           submit_send(call, SEND_STANDARD, (MessageArgs){ buf, count, datatype, dest, tag }, comm,
                       NONBLOCKING(request)))
ENTRY_PAIR(MPI_Send_init, MPI_Send_init_c,
           (const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
            MPI_Request *request),
           (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
            MPI_Comm comm, MPI_Request *request),
           submit_send(call, SEND_STANDARD, (MessageArgs){ buf, count, datatype, dest, tag }, comm,
                       PERSISTENT(request)))

ENTRY_PAIR(MPI_Rsend, MPI_Rsend_c,
           (const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm),
           (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
            MPI_Comm comm),
           submit_send(call, SEND_STANDARD, (MessageArgs){ buf, count, datatype, dest, tag }, comm,
                       BLOCKING(MPI_STATUS_IGNORE)))
ENTRY_PAIR(MPI_Irsend, MPI_Irsend_c,
           (const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
            MPI_Request *request),
           (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
            MPI_Comm comm, MPI_Request *request),
           submit_send(call, SEND_STANDARD, (MessageArgs){ buf, count, datatype, dest, tag }, comm,
                       NONBLOCKING(request)))
ENTRY_PAIR(MPI_Rsend_init, MPI_Rsend_init_c,
           (const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
            MPI_Request *request),
           (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
            MPI_Comm comm, MPI_Request *request),
           submit_send(call, SEND_STANDARD, (MessageArgs){ buf, count, datatype, dest, tag }, comm,
                       PERSISTENT(request)))

ENTRY_PAIR(MPI_Ssend, MPI_Ssend_c,
           (const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm),
           (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
            MPI_Comm comm),
           submit_send(call, SEND_SYNCHRONOUS, (MessageArgs){ buf, count, datatype, dest, tag },
                       comm, BLOCKING(MPI_STATUS_IGNORE)))
ENTRY_PAIR(MPI_Issend, MPI_Issend_c,
           (const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
            MPI_Request *request),
           (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
            MPI_Comm comm, MPI_Request *request),
           submit_send(call, SEND_SYNCHRONOUS, (MessageArgs){ buf, count, datatype, dest, tag },
                       comm, NONBLOCKING(request)))
ENTRY_PAIR(MPI_Ssend_init, MPI_Ssend_init_c,
           (const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
            MPI_Request *request),
           (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
            MPI_Comm comm, MPI_Request *request),
           submit_send(call, SEND_SYNCHRONOUS, (MessageArgs){ buf, count, datatype, dest, tag },
                       comm, PERSISTENT(request)))

ENTRY_PAIR(MPI_Bsend, MPI_Bsend_c,
           (const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm),
           (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
            MPI_Comm comm),
           submit_send(call, SEND_COPIED, (MessageArgs){ buf, count, datatype, dest, tag }, comm,
                       BLOCKING(MPI_STATUS_IGNORE)))
ENTRY_PAIR(MPI_Ibsend, MPI_Ibsend_c,
           (const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
            MPI_Request *request),
           (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
            MPI_Comm comm, MPI_Request *request),
           submit_send(call, SEND_COPIED, (MessageArgs){ buf, count, datatype, dest, tag }, comm,
                       NONBLOCKING(request)))
ENTRY_PAIR(MPI_Bsend_init, MPI_Bsend_init_c,
           (const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
            MPI_Request *request),
           (const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
            MPI_Comm comm, MPI_Request *request),
           submit_send(call, SEND_COPIED, (MessageArgs){ buf, count, datatype, dest, tag }, comm,
                       PERSISTENT(request)))

ENTRY_PAIR(MPI_Recv, MPI_Recv_c,
           (void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
            MPI_Status *status),
           (void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
            MPI_Status *status),
           submit_receive(call, (MessageArgs){ buf, count, datatype, source, tag }, comm,
                          BLOCKING(status)))
ENTRY_PAIR(MPI_Irecv, MPI_Irecv_c,
           (void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
            MPI_Request *request),
           (void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
            MPI_Request *request),
           submit_receive(call, (MessageArgs){ buf, count, datatype, source, tag }, comm,
                          NONBLOCKING(request)))
ENTRY_PAIR(MPI_Recv_init, MPI_Recv_init_c,
           (void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
            MPI_Request *request),
           (void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
            MPI_Request *request),
           submit_receive(call, (MessageArgs){ buf, count, datatype, source, tag }, comm,
                          PERSISTENT(request)))

ENTRY_PAIR(MPI_Sendrecv, MPI_Sendrecv_c,
           (const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag,
            void *recvbuf, int recvcount, MPI_Datatype recvtype, int source, int recvtag,
            MPI_Comm comm, MPI_Status *status),
           (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, int dest, int sendtag,
            void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int source, int recvtag,
            MPI_Comm comm, MPI_Status *status),
           submit_sendrecv(call, SEND_STANDARD,
                           (MessageArgs){ sendbuf, sendcount, sendtype, dest, sendtag },
                           (MessageArgs){ recvbuf, recvcount, recvtype, source, recvtag }, comm,
                           BLOCKING(status)))
ENTRY_PAIR(MPI_Sendrecv_replace, MPI_Sendrecv_replace_c,
           (void *buf, int count, MPI_Datatype datatype, int dest, int sendtag, int source,
            int recvtag, MPI_Comm comm, MPI_Status *status),
           (void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int sendtag, int source,
            int recvtag, MPI_Comm comm, MPI_Status *status),
           submit_sendrecv(call, SEND_COPIED, (MessageArgs){ buf, count, datatype, dest, sendtag },
                           (MessageArgs){ buf, count, datatype, source, recvtag }, comm,
                           BLOCKING(status)))
ENTRY_PAIR(MPI_Isendrecv, MPI_Isendrecv_c,
           (const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag,
            void *recvbuf, int recvcount, MPI_Datatype recvtype, int source, int recvtag,
            MPI_Comm comm, MPI_Request *request),
           (const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, int dest, int sendtag,
            void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int source, int recvtag,
            MPI_Comm comm, MPI_Request *request),
           submit_sendrecv(call, SEND_STANDARD,
                           (MessageArgs){ sendbuf, sendcount, sendtype, dest, sendtag },
                           (MessageArgs){ recvbuf, recvcount, recvtype, source, recvtag }, comm,
                           NONBLOCKING(request)))
ENTRY_PAIR(MPI_Isendrecv_replace, MPI_Isendrecv_replace_c,
           (void *buf, int count, MPI_Datatype datatype, int dest, int sendtag, int source,
            int recvtag, MPI_Comm comm, MPI_Request *request),
           (void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int sendtag, int source,
            int recvtag, MPI_Comm comm, MPI_Request *request),
           submit_sendrecv(call, SEND_COPIED, (MessageArgs){ buf, count, datatype, dest, sendtag },
                           (MessageArgs){ buf, count, datatype, source, recvtag }, comm,
                           NONBLOCKING(request)))
