#include "models/cost/nic.h"

#include <glib.h>

enum { CACHE_WAYS = 8 };

static size_t count_cache_sets(const Nic *nic)
{
    return ((size_t)nic->params->nic.connection_cache_size * nic->stripe_count + CACHE_WAYS - 1) /
           CACHE_WAYS;
}

static double evaluate_slowdown(const Curve *contention, int active_count)
{
    return contention->point_count ? curve_evaluate(contention, active_count) : 1;
}

Contention nic_compute_contention(const NodeParams *params, int active_count)
{
    return (
        Contention){ .overhead_factor = evaluate_slowdown(&params->mpi.contention, active_count),
                     .descriptor_factor = evaluate_slowdown(&params->nic.contention, active_count),
                     .is_shared = active_count > 1 };
}

void nic_init(Nic *nic, const NodeParams *params, int stripe_count)
{
    *nic = (Nic){ .params = params,
                  .stripe_count = stripe_count,
                  .contention = nic_compute_contention(params, 1) };
    nic->connection_cache = g_new0(uint64_t, count_cache_sets(nic) * CACHE_WAYS);
}

void nic_count_sender(Nic *nic, int64_t period)
{
    if (period != nic->period) {
        nic->period = period;
        nic->previous_active_count = nic->active_count;
        nic->active_count = 0;
    }
    nic->active_count++;
    if (nic->active_count == 1 || nic->active_count > nic->previous_active_count) {
        const int active_count = MAX(nic->active_count, nic->previous_active_count);
        nic->contention = nic_compute_contention(
            nic->params, (active_count + nic->stripe_count - 1) / nic->stripe_count);
    }
}

static uint64_t hash_uint64(uint64_t value)
{
    return (value ^ value >> 29) * UINT64_C(0x9e3779b97f4a7c15) >> 32;
}

Picoseconds nic_fetch_connection(Nic *nic, uint64_t key)
{
    uint64_t *set =
        nic->connection_cache + (hash_uint64(key) * count_cache_sets(nic) >> 32) * CACHE_WAYS;
    int way = 0;
    while (way < CACHE_WAYS && set[way] && set[way] != key)
        way++;
    if (way < CACHE_WAYS && set[way] == key)
        return 0;

    /* Random eviction makes the miss rate grow smoothly when connections are used cyclically. */
    set[way < CACHE_WAYS ? way : (int)(hash_uint64(++nic->miss_count) * CACHE_WAYS >> 32)] = key;
    return nic->params->nic.connection_miss_ps;
}
