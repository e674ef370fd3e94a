/* A NIC: one queue per direction, slowed by contention among contexts and by connection cache
 * misses. */
#pragma once

#include "models/cost/link.h"
#include "models/cost/message_costs.h"

/* A context counts as active during the period of 2^27 ps (134 us) in which it sends, and during
 * the next period with any traffic. */
static constexpr int NIC_PERIOD_BITS = 27;

/* The slowdown that the active contexts of a NIC cause each other. */
typedef struct {
    double overhead_factor, descriptor_factor; /* multiply core and NIC descriptor times */
    bool is_shared;                            /* more than one context is active */
} Contention;

Contention nic_compute_contention(const NodeParams *params, int active_count);

typedef struct {
    FifoResource transmit_queue, receive_queue;
    Contention contention;
    uint64_t *connection_cache;              /* keys of cached connections; nullptr if unlimited */
    int64_t period;                          /* the latest period with traffic, from 1 */
    int active_count, previous_active_count; /* senders in `period`, and in the previous one */
    int stripe_count; /* physical NICs represented; above 1 only with striping */
    uint64_t miss_count;
    const NodeParams *params;
} Nic;

void nic_init(Nic *nic, const NodeParams *params, int stripe_count);

void nic_count_sender(Nic *nic, int64_t period);

/* Records that a context sends at `now_ps`. `*last_period` is per-context state, initially 0. Calls
 * must be in time order. */
static inline void nic_record_send(Nic *nic, int64_t *last_period, Picoseconds now_ps)
{
    const int64_t period = (now_ps >> NIC_PERIOD_BITS) + 1;
    if (*last_period != period) {
        *last_period = period;
        nic_count_sender(nic, period);
    }
}

/* Returns the time to fetch the state of the connection with the non-zero `key`, or 0 on a cache
 * hit. `nic` must have a connection cache. */
Picoseconds nic_fetch_connection(Nic *nic, uint64_t key);

static inline Picoseconds nic_compute_send_overhead(const Contention *contention,
                                                    const MessageCosts *costs)
{
    return scale_duration(costs->send_ps, contention->overhead_factor) +
           (contention->is_shared ? costs->contended_send_ps : 0);
}

static inline Picoseconds nic_compute_receive_overhead(const Contention *contention,
                                                       const MessageCosts *costs)
{
    return scale_duration(costs->receive_ps, contention->overhead_factor);
}

/* Returns how long a message occupies the NIC, which processes the descriptor and the payload in
 * parallel. */
static inline Picoseconds nic_compute_occupancy(const Contention *contention,
                                                const MessageCosts *costs)
{
    const Picoseconds descriptor_ps =
        scale_duration(costs->descriptor_ps, contention->descriptor_factor);
    return descriptor_ps > costs->payload_ps ? descriptor_ps : costs->payload_ps;
}
