#include "sim/mpi/coll/selection/policy.h"

#include <math.h>

#include "sim/mpi/coll/collectives.h"
#include "sim/mpi/coll/selection/rule_parser.h"
#include "sim/mpi/coll/selection/selection.h"

static bool parse_property(const char *name, const char *text, CollRules **rules, GError **error)
{
    if (!text || (*rules = coll_rules_parse(text, error)))
        return true;
    g_prefix_error(error, "%s: ", name);
    return false;
}

CollPolicy *coll_policy_new(const MpiStackParams *params, char *const *selections, GError **error)
{
    g_autoptr(CollPolicy) policy = g_new(CollPolicy, 1);
    *policy = (CollPolicy){
        .selections = selections,
        .params = params,
        .interned_factors = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                                  (GDestroyNotify)g_bytes_unref, nullptr),
    };
    const bool is_measured_library =
        !params->measured_library || params->measured_library == params->library;
    if (!parse_property("mpi/collectives", params->collective_rules, &policy->library_rules,
                        error) ||
        !parse_property("mpi/measured-collectives",
                        is_measured_library ? params->measured_rules : nullptr,
                        &policy->measured_rules, error))
        return nullptr;
    return g_steal_pointer(&policy);
}

void coll_policy_free(CollPolicy *policy)
{
    g_clear_pointer(&policy->measured_rules, g_hash_table_unref);
    g_clear_pointer(&policy->library_rules, g_hash_table_unref);
    g_hash_table_unref(policy->interned_factors);
    g_free(policy);
}

static bool is_bruck_alltoall(const Collective *collective, const CollAlgorithm *algorithm)
{
    return collective == &coll_alltoall && g_str_equal(algorithm->name, "bruck");
}

static double evaluate_slowdown(const Curve *slowdown, int node_count)
{
    return slowdown->point_count ? curve_evaluate(slowdown, node_count) : 1;
}

/* Each round of a collective without a root waits for the slowest rank, and the slowest of more is
 * slower. An allgather's messages also grow out of the caches. In Bruck's alltoall, a node sends to
 * one or two other nodes at a time. */
CostFactors coll_policy_compute_growth(const CollPolicy *policy, const Collective *collective,
                                       const CollAlgorithm *algorithm, int node_count)
{
    CostFactors growth = UNIT_COST_FACTORS;
    if (g_str_has_prefix(collective->name, "all"))
        growth.values[COST_SHM] = growth.values[COST_OVERHEAD] =
            evaluate_slowdown(&policy->params->collective_jitter, node_count);
    if (collective == &coll_alltoall && !is_bruck_alltoall(collective, algorithm))
        growth.values[COST_TRANSFER] =
            evaluate_slowdown(&policy->params->alltoall_congestion, node_count);
    if (g_str_has_prefix(collective->name, "allgather"))
        growth.values[COST_COPY] = growth.values[COST_TRANSFER] = growth.values[COST_SHM];
    return growth;
}

double coll_policy_compute_block_time(const CollPolicy *policy, const Collective *collective,
                                      const CollAlgorithm *algorithm, int rank_count,
                                      double block_bytes)
{
    const double block_s = ps_to_seconds(policy->params->block_ps);
    if (is_bruck_alltoall(collective, algorithm))
        return rank_count * block_s * log2(rank_count) / 2; /* each round packs half of them */
    if (collective != &coll_allgather && collective != &coll_allgatherv)
        return collective == &coll_alltoall ? rank_count * block_s : 0;
    const Curve *bandwidth = &policy->params->result_bandwidth;
    const double total_bytes = rank_count * block_bytes;
    return rank_count * block_s +
           (bandwidth->point_count && g_str_equal(algorithm->name, "hierarchical")
                ? total_bytes / curve_evaluate(bandwidth, (size_t)total_bytes)
                : 0);
}

/* Packets refer to their factors after their collective has ended. Returns nullptr if all are 1. */
static const CostFactors *intern_factors(CollPolicy *policy, CostFactors factors)
{
    bool is_unit = true;
    for (CostFactorKind kind = 0; kind < COST_FACTOR_COUNT; kind++)
        is_unit &= factors.values[kind] == 1;
    if (is_unit)
        return nullptr;
    g_autoptr(GBytes) key = g_bytes_new(&factors, sizeof factors);
    if (!g_hash_table_contains(policy->interned_factors, key))
        g_hash_table_add(policy->interned_factors, g_bytes_ref(key));
    return g_bytes_get_data(g_hash_table_lookup(policy->interned_factors, key), nullptr);
}

const CollAlgorithm *coll_policy_select_algorithm(const CollPolicy *policy,
                                                  const Collective *collective,
                                                  const CollArgs *args, const CollAlgorithm *forced)
{
    const CollAlgorithm *algorithm =
        forced ? forced : coll_get_selected_algorithm(collective, policy->selections);
    if (algorithm && algorithm_is_applicable(algorithm, args))
        return algorithm;
    algorithm = coll_rules_select_algorithm(policy->measured_rules, collective, args);
    return algorithm ? algorithm : collective_get_default(collective, args);
}

CostFactors coll_policy_compute_factors(const CollPolicy *policy, const Collective *collective,
                                        const CollAlgorithm *algorithm,
                                        const RuleQuantities *quantities)
{
    CostFactors factors = UNIT_COST_FACTORS;
    if (!coll_rules_apply_factors(policy->measured_rules, collective, algorithm, quantities,
                                  &factors))
        coll_rules_apply_factors(policy->library_rules, collective, algorithm, quantities,
                                 &factors);
    return factors;
}

static bool is_latest_call(const CollPolicy *policy, const Collective *collective,
                           const CollAlgorithm *algorithm, const RuleQuantities *quantities)
{
    bool is_equal =
        policy->latest.collective == collective && policy->latest.choice.algorithm == algorithm;
    for (RuleQuantity quantity = 0; quantity < RULE_QUANTITY_COUNT; quantity++)
        is_equal &= policy->latest.quantities.values[quantity] == quantities->values[quantity];
    return is_equal;
}

CollChoice coll_policy_choose(CollPolicy *policy, const Collective *collective,
                              const CollArgs *args)
{
    const MpiStackParams *params = policy->params;
    if (!policy->measured_rules && !policy->library_rules && !params->block_ps &&
        !params->result_bandwidth.point_count && !params->alltoall_congestion.point_count &&
        !params->collective_jitter.point_count)
        return (CollChoice){ coll_get_selected_algorithm(collective, policy->selections), nullptr,
                             0 };
    const CollAlgorithm *algorithm =
        coll_policy_select_algorithm(policy, collective, args, nullptr);
    const RuleQuantities quantities = coll_rules_compute_quantities(collective, args);
    if (!is_latest_call(policy, collective, algorithm, &quantities)) {
        const CostFactors factors = cost_factors_multiply(
            coll_policy_compute_factors(policy, collective, algorithm, &quantities),
            coll_policy_compute_growth(policy, collective, algorithm, args->node_count));
        const double block_s = coll_policy_compute_block_time(
            policy, collective, algorithm, args->team.size, quantities.values[RULE_BYTES]);
        policy->latest.collective = collective;
        policy->latest.quantities = quantities;
        policy->latest.choice = (CollChoice){ algorithm, intern_factors(policy, factors),
                                              seconds_to_ps(block_s * factors.values[COST_BLOCK]) };
    }
    return policy->latest.choice;
}
