/* Sending a window's packets and waiting for their completion. The target's NIC handles every
 * packet, so no thread of the target needs to be inside MPI. */
#pragma once

#include "sim/mpi/rma/window.h"
#include "sim/net/transport.h"
#include "sim/runtime/profile/dependence.h"

/* A wildcard for every rank of the window. */
static constexpr int ALL_RANKS = MPI_ANY_SOURCE;

/* Sends `packet` to `rank` of `window` and charges the calling thread. Packets sent with
 * `is_ordered` arrive in send order. */
void rma_send_packet(Call *call, Window *window, int rank, Packet *packet, bool is_ordered);

/* Reuses the delivered `packet` as a reply of `size_bytes` to its sender. */
void rma_send_reply(Packet *packet, size_t size_bytes, void (*on_arrival)(Packet *packet));

/* Counts an operation to `target` as pending, and returns its sequence number. */
uint64_t rma_begin_operation(Window *window, RmaTarget *target, bool complete_locally);

/* Counts operation `sequence_number` as complete at `time_ps`. `complete_locally` must be the value
 * passed to rma_begin_operation(). */
void rma_end_operation(Window *window, RmaTarget *target, bool complete_locally,
                       uint64_t sequence_number, Picoseconds time_ps);

/* Waits until the operations issued so far to `rank`, which may be ALL_RANKS, reach `completion`.
 */
void rma_flush_operations(Call *call, Window *window, int rank, RmaCompletionLevel completion);

/* A zero-byte synchronisation packet. */
typedef struct {
    Packet packet;
    Window *window;     /* the sender's window */
    int rank;           /* the target, or ALL_RANKS, which rank 0 handles */
    LockType lock_type; /* the lock to acquire or release */
    bool *is_granted;
    ListLink link;
    Dependence *dependence;
} ControlMessage;

#define CONTROL_MESSAGE_FROM_PACKET(pointer) CONTAINER_OF(pointer, ControlMessage, packet)

/* Sends a copy of `prototype`. In its packet, only `on_arrival` must be set. */
void control_message_send(Call *call, const ControlMessage *prototype);

/* Under --profile, records that waits on `window` may have ended because `message` has arrived. */
void control_message_profile_arrival(const ControlMessage *message, Window *window, WaitKind kind);

/* Under --profile, makes `call` depend on the latest control message that `window` has received. */
void rma_profile_wait(Call *call, const Window *window);

/* Frees `message`. Wakes the waiters on the sender's window if `message` was a lock request or the
 * last control message in flight. */
void control_message_free(ControlMessage *message);

/* Blocks until rma_wake_waiters() is called; the caller must then recheck its condition. A deadlock
 * report shows `description`, followed by `rank` unless that is ALL_RANKS. */
void rma_block_thread(Call *call, Window *window, const char *description, int rank);
void rma_wake_waiters(Window *window);
