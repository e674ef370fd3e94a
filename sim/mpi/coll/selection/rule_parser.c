#include "sim/mpi/coll/selection/rule_parser.h"

#include <math.h>
#include <string.h>

#include "sim/base/diag.h"
#include "sim/base/units.h"
#include "sim/mpi/coll/selection/selection.h"

static constexpr double MIN_FACTOR = 1e-3;
static constexpr double MAX_FACTOR = 1e4;

static const char *const quantity_names[RULE_QUANTITY_COUNT] = {
    "bytes", "total", "items-per-rank", "ranks", "power-of-two", "nodes", "ppn",
};

static const char ALGORITHM_CONDITION[] = "algorithm=";

/* The algorithms that a rule names; nullptr where it names none. */
typedef struct {
    const char *selected, *required;
} AlgorithmNames;

/* Accepts LOW..HIGH, in which either bound may be omitted, or one integer. */
static bool parse_range(const char *text, RuleQuantity quantity, CollRule *rule, GError **error)
{
    const Unit unit = quantity <= RULE_TOTAL ? UNIT_BYTES : UNIT_NONE;
    g_auto(GStrv) bounds = g_strsplit(text, "..", 2);
    if (!bounds[0])
        return diag_fail(error, "%s has no value", quantity_names[quantity]);
    if (*bounds[0] && !units_parse(bounds[0], unit, &rule->low[quantity], error))
        return false;
    if (!bounds[1])
        rule->high[quantity] = rule->low[quantity] + 1;
    else if (*bounds[1] && !units_parse(bounds[1], unit, &rule->high[quantity], error))
        return false;
    return rule->low[quantity] < rule->high[quantity] ||
           diag_fail(error, "the range of %s is empty", quantity_names[quantity]);
}

static bool parse_factor(const char *text, CostFactorKind kind, CollRule *rule, GError **error)
{
    double *factor = &rule->factors.values[kind];
    rule->factor_mode = FACTORS_FINAL;
    return units_parse(text, UNIT_NONE, factor, error) &&
           ((*factor >= MIN_FACTOR && *factor <= MAX_FACTOR) ||
            diag_fail(error, "%s must be from %g to %g", cost_factor_names[kind], MIN_FACTOR,
                      MAX_FACTOR));
}

static bool parse_term(const char *term, CollRule *rule, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(term, "=", 2);
    for (RuleQuantity quantity = 0; parts[1] && quantity < RULE_QUANTITY_COUNT; quantity++)
        if (g_str_equal(parts[0], quantity_names[quantity]))
            return parse_range(parts[1], quantity, rule, error);
    for (CostFactorKind kind = 0; parts[1] && kind < COST_FACTOR_COUNT; kind++)
        if (g_str_equal(parts[0], cost_factor_names[kind]))
            return parse_factor(parts[1], kind, rule, error);
    return diag_fail(
        error,
        "'%.40s' is neither a condition such as bytes=1KiB..8KiB nor a factor such as transfer=1.5",
        term);
}

static bool has_size_condition(const CollRule *rule)
{
    for (RuleQuantity quantity = 0; quantity <= RULE_ITEMS_PER_RANK; quantity++)
        if (rule->low[quantity] > 0 || isfinite(rule->high[quantity]))
            return true;
    return false;
}

static CollRuleLists *get_lists(CollRules *rules, const Collective *collective)
{
    CollRuleLists *lists = g_hash_table_lookup(rules, collective);
    if (!lists) {
        lists = g_new(CollRuleLists, 1);
        *lists = (CollRuleLists){ g_array_new(false, false, sizeof(CollRule)),
                                  g_array_new(false, false, sizeof(CollRule)) };
        g_hash_table_insert(rules, (void *)collective, lists);
    }
    return lists;
}

static void free_lists(void *data)
{
    CollRuleLists *lists = data;
    g_array_unref(lists->algorithm_rules);
    g_array_unref(lists->factor_rules);
    g_free(lists);
}

static bool add_rule(CollRules *rules, const Collective *collective, AlgorithmNames algorithms,
                     CollRule rule, GError **error)
{
    if (algorithms.selected &&
        !(rule.algorithm = coll_find_algorithm(collective, algorithms.selected, error)))
        return false;
    if (algorithms.required &&
        !(rule.required_algorithm = coll_find_algorithm(collective, algorithms.required, error)))
        return false;
    if (rule.algorithm && collective->allows_short_blocks && has_size_condition(&rule))
        return diag_fail(error,
                         "the algorithm of %s cannot depend on a size, which differs between ranks",
                         collective->name);
    const CollRuleLists *lists = get_lists(rules, collective);
    if (rule.algorithm)
        g_array_append_val(lists->algorithm_rules, rule);
    if (rule.factor_mode != FACTORS_NONE)
        g_array_append_val(lists->factor_rules, rule);
    return true;
}

static bool add_named_rules(CollRules *rules, const char *names, AlgorithmNames algorithms,
                            CollRule rule, GError **error)
{
    if (g_str_equal(names, "all")) {
        for (const Collective *const *collective = coll_selectable; *collective; collective++)
            if (!add_rule(rules, *collective, algorithms, rule, error))
                return false;
        return true;
    }
    g_auto(GStrv) list = g_strsplit(names, ",", -1);
    for (char **name = list; *name; name++) {
        const Collective *collective = coll_find_collective(*name, error);
        if (!collective || !add_rule(rules, collective, algorithms, rule, error))
            return false;
    }
    return true;
}

static bool parse_rule(CollRules *rules, const char *text, GError **error)
{
    g_auto(GStrv) words = g_regex_split_simple("\\s+", text, 0, 0);
    if (g_strv_length(words) < 2)
        return diag_fail(error, "expected a collective and an algorithm");
    CollRule rule = coll_rule_create_empty();
    AlgorithmNames names = { words[1], nullptr };
    for (char **term = words + 2; *term; term++)
        if (g_str_has_prefix(*term, ALGORITHM_CONDITION))
            names.required = *term + strlen(ALGORITHM_CONDITION);
        else if (!parse_term(*term, &rule, error))
            return false;
    if (g_str_equal(names.selected, "scale"))
        rule.factor_mode = FACTORS_SCALE;
    if (g_str_equal(names.selected, "scale") || g_str_equal(names.selected, "default"))
        names.selected = nullptr;
    if (names.selected && names.required)
        return diag_fail(error, "%s is a condition only after default or scale",
                         ALGORITHM_CONDITION);
    return add_named_rules(rules, words[0], names, rule, error);
}

CollRules *coll_rules_parse(const char *text, GError **error)
{
    CollRules *rules = g_hash_table_new_full(nullptr, nullptr, nullptr, free_lists);
    g_auto(GStrv) items = g_strsplit(text && !g_str_equal(text, "none") ? text : "", ";", -1);
    for (char **item = items; *item; item++)
        if (*g_strstrip(*item) && !parse_rule(rules, *item, error)) {
            g_prefix_error(error, "rule '%.80s': ", g_strdelimit(*item, "\r\n", ' '));
            g_hash_table_unref(rules);
            return nullptr;
        }
    return rules;
}

static void append_range(GString *text, RuleQuantity quantity, double low, double high)
{
    if (low == 0 && isinf(high))
        return;
    g_string_append_printf(text, " %s=", quantity_names[quantity]);
    if (low > 0)
        g_string_append_printf(text, "%.0f", ceil(low));
    if (low > 0 && high == low + 1)
        return;
    g_string_append(text, "..");
    if (isfinite(high))
        g_string_append_printf(text, "%.0f", ceil(high));
}

void coll_rule_format(GString *text, const Collective *collective, const CollRule *rule)
{
    const char *keyword = rule->factor_mode == FACTORS_SCALE ? "scale" : "default";
    g_string_append_printf(text, "%s %s", collective->name,
                           rule->algorithm ? rule->algorithm->name : keyword);
    if (rule->required_algorithm)
        g_string_append_printf(text, " %s%s", ALGORITHM_CONDITION, rule->required_algorithm->name);
    for (RuleQuantity quantity = RULE_QUANTITY_COUNT; quantity-- > 0;)
        append_range(text, quantity, rule->low[quantity], rule->high[quantity]);
    /* Final factors need one term, even if all are 1. */
    for (CostFactorKind kind = 0; rule->factor_mode && kind < COST_FACTOR_COUNT; kind++)
        if (fabs(rule->factors.values[kind] - 1) > 0.01 ||
            (kind == 0 && rule->factor_mode == FACTORS_FINAL))
            g_string_append_printf(
                text, " %s=%s", cost_factor_names[kind],
                units_serialize(CLAMP(rule->factors.values[kind], MIN_FACTOR, MAX_FACTOR),
                                UNIT_NONE, 3)
                    .text);
    g_string_append_c(text, ';');
}
