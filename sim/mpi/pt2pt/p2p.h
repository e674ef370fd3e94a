/* Send and receive requests, using the eager or rendezvous protocol. */
#pragma once

#include "models/cost/message_costs.h"
#include "sim/mpi/core/request.h"
#include "sim/mpi/datatype/buffer.h"

typedef enum {
    SEND_STANDARD,
    SEND_SYNCHRONOUS,
    SEND_COPIED, /* standard mode, from a copy made when the request starts */
} SendMode;

/* Separates the traffic of a communicator: messages with different context offsets never match. */
typedef enum : uint8_t {
    CONTEXT_OFFSET_PT2PT,
    CONTEXT_OFFSET_COLL,       /* ranks index comm->remote */
    CONTEXT_OFFSET_COLL_LOCAL, /* ranks index comm->local, also on an intercommunicator */
} ContextOffset;

typedef struct {
    int64_t tag; /* only a collective's tag exceeds the range of int */
    int rank;    /* may be MPI_PROC_NULL, and in a receive MPI_ANY_SOURCE */
    ContextOffset context_offset;
    uint8_t local_stream_index, peer_stream_index; /* indexes into each side's comm->streams */
} Envelope;

/* Both functions return an inactive request. The `data` of a send may be read until the request is
 * freed, restarted or reported to the program, even if the request completes earlier. */
Request *p2p_create_send(Comm *comm, Envelope destination, Buffer data, SendMode mode);
Request *p2p_create_receive(Comm *comm, Envelope source, Buffer data);

/* Scales the costs, at both ends, of the message that `request` sends. `factors` must outlive the
 * message. */
void p2p_set_cost_factors(Request *request, const CostFactors *factors);

/* An in-flight message. This interface exposes only unexpected messages. */
typedef struct Message Message;

/* Returns the earliest unexpected message that matches `source` and fills in `*status`, or returns
 * nullptr. The message stays in the unexpected queue. */
Message *p2p_probe_message(Comm *comm, Envelope source, Status *status);

/* Removes the probed `message` from the unexpected queue at `time_ps`. Returns an inactive request
 * that receives `message`; call p2p_set_buffer() before starting the request. */
Request *p2p_create_matched_receive(Comm *comm, Message *message, Picoseconds time_ps);
void p2p_set_buffer(Request *matched_receive, Buffer data);

/* Appends `direction` and `envelope` to `text`, for example "receive from rank 3 with tag 5 on
 * MPI_COMM_WORLD". */
void p2p_describe_envelope(const Comm *comm, const char *direction, Envelope envelope,
                           GString *text);

/* If `request` is a receive and an unexpected message differs from it in exactly one envelope
 * field, appends an explanation to `report` and returns true. */
bool p2p_explain_mismatch(const Request *request, GString *report);
