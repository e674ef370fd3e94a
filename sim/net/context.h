/* Contexts: a NIC send/receive queue and its lock. */
#pragma once

#include "models/cost/lock.h"
#include "sim/net/net_node.h"
#include "sim/runtime/thread.h"

typedef struct Context {
    Process *process;
    int id;              /* unique in the run, counting from 0 */
    int index;           /* within the process */
    int reference_count; /* the context closes when this reaches 0 */
    TraceId trace;
    LockModel lock;
    bool has_thread_costs; /* the process runs at MPI_THREAD_MULTIPLE */

    /* Location in the node. */
    NetNode *net_node;
    NicPort *port;
    CostCache *costs;
    int core;                   /* the core that uses the context */
    bool is_multipath;          /* a rank's messages may also use other contexts */
    Picoseconds nic_latency_ps; /* added by the distance from `core` to the NIC */
    double queue_slowdown;      /* the factor that this distance applies to queue times */

    /* Packets in flight. */
    Picoseconds nic_ready_ps, shm_ready_ps; /* lower bounds for the next ordered packet */
    int tracked_count;                      /* packets whose order is enforced by order.h */
    int64_t active_period;
    FifoResource *queue; /* `own_queue`, or another context's if the NIC's contexts are exhausted */
    FifoResource own_queue, copy_queue;
} Context;

/* Returns a new reference to context `index` of `process`, opening the context at `time_ps` if
 * necessary. `index` is taken modulo the process's quota of the node's hardware contexts. */
Context *context_acquire(Process *process, int index, Picoseconds time_ps);
void context_release(Context *context, Picoseconds time_ps);

/* Returns the lowest context index that is not open in `process` or, if the process's quota is
 * exhausted, the index of the context with the fewest references. */
int context_choose_index(Process *process);

/* Records that `process` runs at MPI_THREAD_MULTIPLE, so that taking a lock costs time. */
void context_enable_locking(Process *process);

/* Returns the number of open contexts of `process`. */
int context_count_open(const Process *process);

/* Returns false if the platform forbids sharing contexts and fewer than `count` remain in the quota
 * of `process`. */
bool context_can_open(Process *process, int count);

/* Charges `cost_ps` of work to `thread` under the lock of `context`, starting at `time_ps` or when
 * the lock is free. Returns the completion time. Does not advance the thread's clock, so event
 * handlers may call this function too. */
Picoseconds context_charge_time(Context *context, Thread *thread, Picoseconds time_ps,
                                Picoseconds cost_ps);
