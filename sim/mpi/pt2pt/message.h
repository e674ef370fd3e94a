/* In-flight point-to-point messages and their send and receive requests. Private to p2p.c and
 * message.c. */
#pragma once

#include "sim/mpi/core/dependency_path.h"
#include "sim/mpi/pt2pt/p2p.h"
#include "sim/net/transport.h"

static constexpr size_t MESSAGE_INLINE_BYTES = 16;

/* A send or receive request. */
typedef struct {
    Request request;
    Buffer data;
    Envelope peer;
    /* For a send, set while the message references the send. For a receive, set from the match
     * onward. */
    Message *message;
    Context *context;
    union {
        const CostFactors *factors; /* of a send; nullptr if all are 1 */
        Picoseconds match_cost_ps;  /* the cost of the search that matched a receive */
    };
    SendMode mode;
    bool posted;
    WorkItem work;
    MatchEntry match;
} P2pRequest;

struct Message {
    Packet packet;
    MatchEntry match;
    Endpoint *destination;
    P2pRequest *send; /* nullptr once the message no longer references the send */
    P2pRequest *receive;
    Buffer data; /* the sender's buffer while it may be read, then a copy */
    size_t size_bytes;
    bool rendezvous : 1;
    bool needs_ack : 1; /* the send completes only after the message is matched */
    bool owns_data : 1;
    bool unexpected : 1; /* in the destination's unexpected queue */
    bool matched : 1;    /* by a receive or a matched probe */
    bool cancelled : 1;
    PackedPathLength path;
    uint64_t trace_key;
    Dependence *dependence;
    char inline_data[MESSAGE_INLINE_BYTES];
};

/* With many ranks, the cost of a message is mostly that of its cache misses. */
static_assert(sizeof(P2pRequest) <= 256 && sizeof(Message) <= 256);

/* Start `send` or `receive` at `time_ps`. Return the time at which the core is free again. */
Picoseconds message_send(P2pRequest *send, MatchKey key, Endpoint *destination,
                         Picoseconds time_ps);
Picoseconds message_receive(P2pRequest *receive, Picoseconds time_ps);

/* Copies the payload of the message of `send`, so that the program may reuse its buffer. */
void message_copy_data(P2pRequest *send);

/* Removes `message` from the unexpected queue at `time_ps` and marks it matched. */
void message_remove_unexpected(Message *message, Picoseconds time_ps);

/* Cancels the message of `send` if the message is unmatched. Returns true if it was cancelled. */
bool message_cancel(P2pRequest *send, Picoseconds time_ps);
