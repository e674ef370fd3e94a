/* Rules that select a collective's algorithm and cost factors. docs/collectives.md has the syntax.
 */
#pragma once

#include "models/cost/message_costs.h"
#include "sim/mpi/coll/args.h"

struct Collective;
struct CollAlgorithm;

/* The quantities of a call that a rule can test. */
typedef enum {
    RULE_BYTES,          /* of one rank's block, or of the vector */
    RULE_TOTAL,          /* RULE_BYTES times RULE_RANKS */
    RULE_ITEMS_PER_RANK, /* the count, over the largest power of two that is at most RULE_RANKS */
    RULE_RANKS,
    RULE_POWER_OF_TWO, /* 1 if RULE_RANKS is one, otherwise 0 */
    RULE_NODES,
    RULE_PPN, /* the mean ranks per node */
    RULE_QUANTITY_COUNT,
} RuleQuantity;

typedef struct {
    double values[RULE_QUANTITY_COUNT];
} RuleQuantities;

typedef enum {
    FACTORS_NONE,
    FACTORS_FINAL, /* no later rule's factors apply */
    FACTORS_SCALE, /* the factors of later rules apply too */
} RuleFactorMode;

typedef struct {
    double low[RULE_QUANTITY_COUNT], high[RULE_QUANTITY_COUNT]; /* `high` is excluded */
    const struct CollAlgorithm *algorithm;          /* nullptr if later rules select it */
    const struct CollAlgorithm *required_algorithm; /* for the factors; nullptr for any */
    RuleFactorMode factor_mode;
    CostFactors factors;
} CollRule;

/* Returns a rule that matches every call and selects nothing. */
CollRule coll_rule_create_empty(void);

/* The CollRules of one collective, in order of precedence. A rule may be in both arrays. */
typedef struct {
    GArray *algorithm_rules, *factor_rules;
} CollRuleLists;

/* Maps a Collective to its CollRuleLists. */
typedef GHashTable CollRules;

RuleQuantities coll_rules_compute_quantities(const struct Collective *collective,
                                             const CollArgs *args);

/* Returns the first applicable algorithm of the `rules` that match `args`, or nullptr. `rules` may
 * be nullptr. */
const struct CollAlgorithm *coll_rules_select_algorithm(CollRules *rules,
                                                        const struct Collective *collective,
                                                        const CollArgs *args);

/* Multiplies `factors` by those of the matching `rules`, up to the first with final factors.
 * Returns true if there is such a rule. `rules` may be nullptr. */
bool coll_rules_apply_factors(CollRules *rules, const struct Collective *collective,
                              const struct CollAlgorithm *algorithm,
                              const RuleQuantities *quantities, CostFactors *factors);
