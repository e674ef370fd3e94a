/* Combines a run's sources of algorithms and cost factors for collectives. */
#pragma once

#include "sim/mpi/coll/algorithm.h"

typedef struct {
    const CollAlgorithm *algorithm; /* nullptr for the default */
    const CostFactors *factors;     /* nullptr if all are 1 */
    Picoseconds block_ps;           /* scaled by `factors` */
} CollChoice;

typedef struct {
    char *const *selections;                   /* from --algorithm; may be nullptr */
    CollRules *measured_rules, *library_rules; /* nullptr if there are none */
    const MpiStackParams *params;
    GHashTable *interned_factors; /* a set of GBytes, each holding CostFactors */
    /* The latest call with factors. The other ranks usually make the same call next. */
    struct {
        const Collective *collective;
        RuleQuantities quantities;
        CollChoice choice;
    } latest;
} CollPolicy;

/* Borrows `params` and `selections`. Returns nullptr and sets `error` if a rule is invalid. */
CollPolicy *coll_policy_new(const MpiStackParams *params, char *const *selections, GError **error);
void coll_policy_free(CollPolicy *policy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CollPolicy, coll_policy_free)

/* Returns the algorithm of a call: `forced` if that is not nullptr and is applicable, or else what
 * the selections, the rules or the defaults select. */
const CollAlgorithm *coll_policy_select_algorithm(const CollPolicy *policy,
                                                  const Collective *collective,
                                                  const CollArgs *args,
                                                  const CollAlgorithm *forced);

/* Returns the factors that the rules give a call with `algorithm`. */
CostFactors coll_policy_compute_factors(const CollPolicy *policy, const Collective *collective,
                                        const CollAlgorithm *algorithm,
                                        const RuleQuantities *quantities);

/* Returns the factors that grow with a call's `node_count`, whatever the rules say. */
CostFactors coll_policy_compute_growth(const CollPolicy *policy, const Collective *collective,
                                       const CollAlgorithm *algorithm, int node_count);

/* Returns the algorithm of a call, and the product of both kinds of factors, which is valid as long
 * as `policy`. */
CollChoice coll_policy_choose(CollPolicy *policy, const Collective *collective,
                              const CollArgs *args);

/* Returns the unscaled seconds that each rank spends on the `rank_count` blocks of a call. */
double coll_policy_compute_block_time(const CollPolicy *policy, const Collective *collective,
                                      const CollAlgorithm *algorithm, int rank_count,
                                      double block_bytes);
