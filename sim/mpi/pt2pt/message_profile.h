/* Passes dependences along a message, for --profile. Except for message_profile_send(), these
 * functions require message->dependence. */
#pragma once

#include "sim/mpi/pt2pt/message.h"

/* `message` has left the core of its sender at `time_ps`. */
void message_profile_send(Message *message, P2pRequest *send, Picoseconds time_ps);

/* The packet of `message` has been handed to the transport, or has arrived now. */
void message_profile_depart(Message *message, Picoseconds time_ps);
void message_profile_arrive(Message *message);

/* The receiver starts to process `message` at `time_ps`, which may delay the rest of the protocol.
 */
void message_profile_process(Message *message, Picoseconds time_ps);

/* Makes the completion of `request` depend on `message`. */
void message_profile_complete(const Message *message, Request *request, WaitKind kind);

/* Makes the current call of `thread` depend on `message`, which it has found with a probe. */
void message_profile_probe(const Message *message, Thread *thread);
