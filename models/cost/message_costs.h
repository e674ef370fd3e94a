/* The cost of a message of a given size on one node type. */
#pragma once

#include "models/cost/params.h"

typedef struct {
    size_t size_bytes;
    Picoseconds send_ps, receive_ps; /* core time */
    Picoseconds contended_send_ps;   /* added to `send_ps` while other contexts are active */
    Picoseconds delay_ps;            /* between the core and the NIC */
    Picoseconds context_ps;          /* occupancy of the context's queue */
    Picoseconds descriptor_ps;       /* NIC occupancy, from its message rate */
    Picoseconds payload_ps;          /* concurrent NIC occupancy, from its bandwidth */
    Picoseconds shm_overhead_ps;     /* core time at each end, excluding the copy */
    Picoseconds shm_copy_ps;
} MessageCosts;

/* `stripe_count` is the number of NICs that a message is striped over. */
MessageCosts message_costs_compute(const NodeParams *params, int stripe_count, size_t size_bytes);

/* The parts of a collective's cost that a rule can scale. */
typedef enum {
    COST_SHM,      /* overhead and latency inside a node */
    COST_COPY,     /* copies and reductions inside a node */
    COST_OVERHEAD, /* core time and delay of a message between nodes */
    COST_TRANSFER, /* time in the queues of contexts, NICs and links */
    COST_BLOCK,    /* mpi/block-cost */
    COST_FACTOR_COUNT,
} CostFactorKind;

typedef struct CostFactors {
    double values[COST_FACTOR_COUNT];
} CostFactors;

static constexpr CostFactors UNIT_COST_FACTORS = { { 1, 1, 1, 1, 1 } };

extern const char *const cost_factor_names[COST_FACTOR_COUNT];

/* A null `factors` means that every factor is 1. */
static inline double cost_factors_get(const CostFactors *factors, CostFactorKind kind)
{
    return factors ? factors->values[kind] : 1;
}

static inline CostFactors cost_factors_multiply(CostFactors left, CostFactors right)
{
    for (CostFactorKind kind = 0; kind < COST_FACTOR_COUNT; kind++)
        left.values[kind] *= right.values[kind];
    return left;
}

static inline Picoseconds scale_duration(Picoseconds duration_ps, double factor)
{
    return (Picoseconds)((double)duration_ps * factor);
}

static constexpr int COST_CACHE_BITS = 8;

/* A direct-mapped cache of costs by message size. Most programs use few distinct sizes. */
typedef struct {
    const NodeParams *params;
    int stripe_count;
    MessageCosts scaled; /* the result of the latest lookup with factors */
    MessageCosts entries[1 << COST_CACHE_BITS];
} CostCache;

CostCache *cost_cache_new(const NodeParams *params, int stripe_count);

const MessageCosts *cost_cache_scale(CostCache *cache, const MessageCosts *costs,
                                     const CostFactors *factors);

/* Returns the costs for `size_bytes`, scaled by `factors` unless that is nullptr. The result is
 * valid until the next lookup in `cache`. */
static inline const MessageCosts *cost_cache_lookup(CostCache *cache, size_t size_bytes,
                                                    const CostFactors *factors)
{
    MessageCosts *costs =
        &cache->entries[size_bytes * UINT64_C(0x9e3779b97f4a7c15) >> (64 - COST_CACHE_BITS)];
    if (__builtin_expect(costs->size_bytes != size_bytes, false))
        *costs = message_costs_compute(cache->params, cache->stripe_count, size_bytes);
    return __builtin_expect(factors != nullptr, false) ? cost_cache_scale(cache, costs, factors)
                                                       : costs;
}
