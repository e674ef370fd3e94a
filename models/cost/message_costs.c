#include "models/cost/message_costs.h"

#include <glib.h>

const char *const cost_factor_names[COST_FACTOR_COUNT] = { "shm", "copy", "overhead", "transfer",
                                                           "block" };

static Picoseconds evaluate_duration(const Curve *durations_s, size_t size_bytes)
{
    return seconds_to_ps(curve_evaluate(durations_s, size_bytes));
}

static Picoseconds compute_service_time(double amount, const Curve *rates_per_s, size_t size_bytes)
{
    return rates_per_s->point_count
               ? seconds_to_ps(amount / curve_evaluate(rates_per_s, size_bytes))
               : 0;
}

MessageCosts message_costs_compute(const NodeParams *params, int stripe_count, size_t size_bytes)
{
    const NicParams *nic = &params->nic;
    const MpiStackParams *mpi = &params->mpi;
    const double stripe_bytes = (double)size_bytes / stripe_count;
    const Picoseconds empty_overheads_ps =
        evaluate_duration(&mpi->send_overhead, 0) + evaluate_duration(&mpi->recv_overhead, 0);
    return (MessageCosts){
        .size_bytes = size_bytes,
        .send_ps = evaluate_duration(&mpi->send_overhead, size_bytes),
        .receive_ps = evaluate_duration(&mpi->recv_overhead, size_bytes),
        .contended_send_ps = evaluate_duration(&mpi->contended_overhead, size_bytes),
        .delay_ps = evaluate_duration(&nic->latency, size_bytes),
        .context_ps = MAX(compute_service_time(1, &nic->context_rate, size_bytes),
                          compute_service_time(stripe_bytes, &nic->context_bandwidth, size_bytes)),
        .descriptor_ps = compute_service_time(1.0 / stripe_count, &nic->message_rate, size_bytes),
        .payload_ps = compute_service_time(stripe_bytes, &nic->bandwidth, size_bytes),
        .shm_overhead_ps = params->shm.overhead.point_count
                               ? evaluate_duration(&params->shm.overhead, size_bytes)
                               : empty_overheads_ps / 2,
        .shm_copy_ps = compute_service_time((double)size_bytes, &params->shm.bandwidth, size_bytes),
    };
}

CostCache *cost_cache_new(const NodeParams *params, int stripe_count)
{
    CostCache *cache = g_new(CostCache, 1);
    cache->params = params;
    cache->stripe_count = stripe_count;
    const MessageCosts empty_costs = message_costs_compute(params, stripe_count, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(cache->entries); i++)
        cache->entries[i] = empty_costs;
    return cache;
}

const MessageCosts *cost_cache_scale(CostCache *cache, const MessageCosts *costs,
                                     const CostFactors *factors)
{
    const double overhead = factors->values[COST_OVERHEAD],
                 transfer = factors->values[COST_TRANSFER];
    cache->scaled = (MessageCosts){
        .size_bytes = costs->size_bytes,
        .send_ps = scale_duration(costs->send_ps, overhead),
        .receive_ps = scale_duration(costs->receive_ps, overhead),
        .contended_send_ps = scale_duration(costs->contended_send_ps, overhead),
        .delay_ps = scale_duration(costs->delay_ps, overhead),
        .context_ps = scale_duration(costs->context_ps, transfer),
        .descriptor_ps = scale_duration(costs->descriptor_ps, transfer),
        .payload_ps = scale_duration(costs->payload_ps, transfer),
        .shm_overhead_ps = scale_duration(costs->shm_overhead_ps, factors->values[COST_SHM]),
        .shm_copy_ps = scale_duration(costs->shm_copy_ps, factors->values[COST_COPY]),
    };
    return &cache->scaled;
}
