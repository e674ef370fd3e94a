/* The memory and setup time of connections, address tables and shared-memory pairs. */
#pragma once

#include "sim/net/context.h"
#include "sim/net/wireup/process_set.h"

/* Connects the process of `thread` to the members of `process_set` that it does not reach yet, and
 * charges the time as start-up. Every member must call this function: on init, on creating a
 * communicator from a group or with another job, and after all members have opened the contexts for
 * new endpoints. If `process_set` is nullptr, only the library's own cost is charged. */
void wireup_connect_process(Thread *thread, ProcessSet *process_set);

/* Returns the maximum start-up time that any process has spent on connections and addresses. */
Picoseconds wireup_get_setup_time(Simulation *simulation);

/* Returns the time during which at least one connection was being set up on demand. */
Picoseconds wireup_get_connecting_time(Simulation *simulation);

/* Releases the library's memory at the last finalize of `process`. The process may connect again
 * later. */
void wireup_disconnect_process(Process *process, Picoseconds time_ps);

void wireup_add_context(Context *context, Picoseconds time_ps);
void wireup_remove_context(Context *context, Picoseconds time_ps);

/* Must be called for each packet. Returns the connection setup time if this packet establishes the
 * connection between `from` and `to`, otherwise 0. */
Picoseconds wireup_ensure_connection(Context *from, Context *to, Picoseconds time_ps);
