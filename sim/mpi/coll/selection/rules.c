#include "sim/mpi/coll/selection/rules.h"

#include <math.h>

#include "sim/mpi/coll/algorithm.h"

CollRule coll_rule_create_empty(void)
{
    CollRule rule = { .factors = UNIT_COST_FACTORS };
    for (RuleQuantity quantity = 0; quantity < RULE_QUANTITY_COUNT; quantity++)
        rule.high[quantity] = INFINITY;
    return rule;
}

RuleQuantities coll_rules_compute_quantities(const Collective *collective, const CollArgs *args)
{
    RuleQuantities quantities;
    double *values = quantities.values;
    const BlockBuffer *blocks = collective->is_sized_by_recv ? &args->recv : &args->send;
    const IrregularLayout *irregular = blocks->irregular;
    const double item_count = irregular ? (double)irregular->total_count / irregular->block_count
                                        : (double)blocks->data.count;
    const int rank_count = args->team.size, power_of_two = round_down_to_power_of_two(rank_count);
    values[RULE_BYTES] = item_count * (double)blocks->data.type->size_bytes;
    values[RULE_TOTAL] = values[RULE_BYTES] * rank_count;
    values[RULE_ITEMS_PER_RANK] = item_count / power_of_two;
    values[RULE_RANKS] = rank_count;
    values[RULE_POWER_OF_TWO] = rank_count == power_of_two;
    values[RULE_NODES] = args->node_count;
    values[RULE_PPN] = (double)rank_count / args->node_count;
    return quantities;
}

static bool is_match(const CollRule *rule, const double *values)
{
    for (RuleQuantity quantity = 0; quantity < RULE_QUANTITY_COUNT; quantity++)
        if (values[quantity] >= rule->high[quantity] || values[quantity] < rule->low[quantity])
            return false;
    return true;
}

const CollAlgorithm *coll_rules_select_algorithm(CollRules *rules, const Collective *collective,
                                                 const CollArgs *args)
{
    const CollRuleLists *lists = rules ? g_hash_table_lookup(rules, collective) : nullptr;
    if (!lists || lists->algorithm_rules->len == 0)
        return nullptr;
    const RuleQuantities quantities = coll_rules_compute_quantities(collective, args);
    for (unsigned i = 0; i < lists->algorithm_rules->len; i++) {
        const CollRule *rule = &g_array_index(lists->algorithm_rules, CollRule, i);
        if (is_match(rule, quantities.values) && algorithm_is_applicable(rule->algorithm, args))
            return rule->algorithm;
    }
    return nullptr;
}

bool coll_rules_apply_factors(CollRules *rules, const Collective *collective,
                              const CollAlgorithm *algorithm, const RuleQuantities *quantities,
                              CostFactors *factors)
{
    const CollRuleLists *lists = rules ? g_hash_table_lookup(rules, collective) : nullptr;
    for (unsigned i = 0; lists && i < lists->factor_rules->len; i++) {
        const CollRule *rule = &g_array_index(lists->factor_rules, CollRule, i);
        if ((rule->required_algorithm && rule->required_algorithm != algorithm) ||
            !is_match(rule, quantities->values))
            continue;
        *factors = cost_factors_multiply(*factors, rule->factors);
        if (rule->factor_mode == FACTORS_FINAL)
            return true;
    }
    return false;
}
