/* The steps of all ranks in one collective, recorded from its planner without any data. */
#pragma once

#include "sim/mpi/coll/selection/policy.h"

/* One call on `node_count` nodes, each with `ppn` consecutive ranks. */
typedef struct {
    const Collective *collective;
    int node_count, ppn;
    size_t size_bytes;      /* of one rank's block, or of the vector */
    int missing_rank_count; /* on the last node */
    int ranks_per_process;  /* 0 means 1 */
    bool reduces_doubles;   /* else floats, as the benchmarks do */
} CollectiveCall;

static inline int collective_call_count_ranks(CollectiveCall call)
{
    return call.node_count * call.ppn - call.missing_rank_count;
}

/* Returns true if the size of `call` is that of the whole vector, and not of one rank's block. */
bool collective_call_has_vector(CollectiveCall call);

typedef struct {
    ScheduleStepKind kind : 8;
    bool ends_round;
    bool crosses_network;
    int rank;
    int peer;        /* in the communicator */
    int match_index; /* of the step at the other end of a transfer */
    size_t size_bytes;
} PatternStep;

typedef struct {
    CollectiveCall call;
    /* If every node does the same as the first, with the other nodes permuted, only the first node
     * is recorded, and it receives the messages that it sends to other nodes. */
    int recorded_rank_count;
    GArray *steps;      /* of PatternStep, by rank */
    int *first_steps;   /* by rank, plus a final entry for the end */
    int sender_count;   /* the ranks of the first node that send over the network */
    int active_count;   /* those that have sent recently, at least `sender_count` */
    double block_s;     /* as the policy gives it */
    CostFactors growth; /* likewise; multiplies any other factors */
} RecordedPattern;

typedef struct {
    const CollAlgorithm *algorithm; /* never nullptr */
    CostFactors factors;            /* of the rules */
} PatternChoice;

/* Returns what `policy` selects for `call`. The algorithm is `forced` if that is not nullptr and is
 * applicable. */
PatternChoice pattern_choose(const CollPolicy *policy, CollectiveCall call,
                             const CollAlgorithm *forced);

typedef struct {
    double send_count; /* of one rank */
    size_t step_count; /* of all recorded ranks */
} PatternLimits;

/* Records `call` with the applicable `algorithm`. Returns nullptr if that exceeds `limits`. */
RecordedPattern *pattern_new(const CollPolicy *policy, CollectiveCall call,
                             const CollAlgorithm *algorithm, PatternLimits limits);

/* Sets the members of `pattern` that the policy gives to those of `call` with `algorithm`. */
void pattern_apply_policy(RecordedPattern *pattern, const CollPolicy *policy, CollectiveCall call,
                          const CollAlgorithm *algorithm);

void pattern_free(RecordedPattern *pattern);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RecordedPattern, pattern_free)
