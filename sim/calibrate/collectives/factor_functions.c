#include "sim/calibrate/collectives/factor_functions.h"

#include <math.h>

#include "sim/mpi/coll/collectives.h"

/* Where there is a function of the total size, it explains most of the variation, and that of the
 * block size stays close to its prior. */
static constexpr double MINOR_PRIOR_WEIGHT = 12;
static constexpr double MINOR_STEP_WEIGHT = 2;

/* Adjacent knots share a rule if their factors agree within this ratio. */
static constexpr double MERGED_FACTOR_RATIO = 1.02;

/* One knot per octave of a size. */
typedef struct {
    const CollAlgorithm *algorithm;
    bool is_by_total; /* the size is that of one block per node */
    int first_octave, last_octave;
    int first_knot_index;
} FactorFunction;

static const Benchmark *get_largest_run(const InferenceInput *input)
{
    return &input->range.first[input->range.count - 1].benchmark;
}

/* A row on one node shows the costs inside the node of the algorithm that runs on several. */
static const CollAlgorithm *get_row_algorithm(const InferenceInput *input, const MeasuredRow *row)
{
    CollectiveCall call = row->call;
    if (call.node_count == 1 && get_largest_run(input)->node_count > 1)
        call.node_count = 2;
    return pattern_choose(input->policy, call, row->candidate).algorithm;
}

static int get_row_octave(const MeasuredRow *row, bool is_by_total)
{
    return measured_rows_get_octave((double)row->call.size_bytes *
                                    (is_by_total ? row->call.node_count : 1));
}

static FactorFunction *find_function(const FactorFunctions *set, const CollAlgorithm *algorithm,
                                     bool is_by_total)
{
    for (unsigned i = 0; i < set->functions->len; i++) {
        FactorFunction *function = &g_array_index(set->functions, FactorFunction, i);
        if (function->algorithm == algorithm && function->is_by_total == is_by_total)
            return function;
    }
    return nullptr;
}

/* Returns true if the algorithm's messages combine blocks, and so grow with the number of ranks. */
static bool combines_blocks(CollectiveCall call, const CollAlgorithm *algorithm)
{
    static const char *const names[] = { "binomial", "bruck", "doubling", "hierarchical", nullptr };
    return !collective_call_has_vector(call) && call.collective != &coll_barrier &&
           g_strv_contains(names, algorithm->name);
}

static void cover_row(FactorFunctions *set, const MeasuredRow *row, bool is_by_total)
{
    const CollAlgorithm *algorithm = get_row_algorithm(set->input, row);
    if (is_by_total && !combines_blocks(row->call, algorithm))
        return;
    const int octave = get_row_octave(row, is_by_total);
    FactorFunction *function = find_function(set, algorithm, is_by_total);
    if (!function) {
        const FactorFunction created = { algorithm, is_by_total, octave, octave, 0 };
        g_array_append_val(set->functions, created);
        return;
    }
    function->first_octave = MIN(function->first_octave, octave);
    function->last_octave = MAX(function->last_octave, octave);
}

static FactorKnot create_knot(const InferenceInput *input, const FactorFunction *function,
                              int octave)
{
    const Benchmark *largest = get_largest_run(input);
    const CollectiveCall call = { .collective = input->collective,
                                  .node_count = largest->node_count,
                                  .ppn = largest->ppn,
                                  .size_bytes = (size_t)1 << octave };
    const CostFactors prior =
        function->is_by_total ? UNIT_COST_FACTORS
                              : pattern_choose(input->policy, call, function->algorithm).factors;
    const bool is_minor = !function->is_by_total && combines_blocks(call, function->algorithm);
    const double step_weight = is_minor ? MINOR_STEP_WEIGHT : 1;
    return (FactorKnot){ prior, prior, is_minor ? MINOR_PRIOR_WEIGHT : 1,
                         octave > function->first_octave ? step_weight : 0 };
}

void factor_functions_init(FactorFunctions *set, const InferenceInput *input,
                           const MeasuredRow *rows, int row_count)
{
    *set = (FactorFunctions){ input, g_array_new(false, false, sizeof(FactorFunction)),
                              g_array_new(false, false, sizeof(FactorKnot)) };
    /* The rules of the total size come first, because those of the block size are final. */
    for (int i = 0; i < row_count; i++)
        cover_row(set, &rows[i], true);
    for (int i = 0; i < row_count; i++)
        cover_row(set, &rows[i], false);
    for (unsigned i = 0; i < set->functions->len; i++) {
        FactorFunction *function = &g_array_index(set->functions, FactorFunction, i);
        function->first_knot_index = (int)set->knots->len;
        for (int octave = function->first_octave; octave <= function->last_octave; octave++)
            g_array_append_vals(set->knots, (FactorKnot[]){ create_knot(input, function, octave) },
                                1);
    }
}

void factor_functions_clear(FactorFunctions *set)
{
    g_clear_pointer(&set->functions, g_array_unref);
    g_clear_pointer(&set->knots, g_array_unref);
}

void factor_functions_locate_row(const FactorFunctions *set, const MeasuredRow *row,
                                 FactorSample *sample)
{
    const CollAlgorithm *algorithm = get_row_algorithm(set->input, row);
    for (int is_by_total = 0; is_by_total < 2; is_by_total++) {
        const FactorFunction *function = find_function(set, algorithm, is_by_total);
        sample->knot_indexes[is_by_total] = function ? function->first_knot_index +
                                                           get_row_octave(row, is_by_total) -
                                                           function->first_octave
                                                     : -1;
    }
}

static bool are_factors_close(CostFactors left, CostFactors right)
{
    for (CostFactorKind kind = 0; kind < COST_FACTOR_COUNT; kind++)
        if (fabs(log(left.values[kind] / right.values[kind])) > log(MERGED_FACTOR_RATIO))
            return false;
    return true;
}

static void append_function_rules(const FactorFunctions *set, const FactorFunction *function,
                                  GArray *rules)
{
    const RuleQuantity quantity = function->is_by_total ? RULE_TOTAL : RULE_BYTES;
    const double unit_bytes = function->is_by_total ? get_largest_run(set->input)->ppn : 1;
    const int end_octave = function->last_octave + 1;
    const FactorKnot *knots = &g_array_index(set->knots, FactorKnot, function->first_knot_index);
    for (int first = function->first_octave, end = first; first < end_octave; first = end) {
        CollRule rule = coll_rule_create_empty();
        rule.required_algorithm = function->algorithm;
        rule.factor_mode = function->is_by_total ? FACTORS_SCALE : FACTORS_FINAL;
        rule.factors = knots[first - function->first_octave].factors;
        while (end < end_octave &&
               are_factors_close(rule.factors, knots[end - function->first_octave].factors))
            end++;
        if (first > function->first_octave)
            rule.low[quantity] = unit_bytes * exp2(first - 0.5);
        if (end < end_octave)
            rule.high[quantity] = unit_bytes * exp2(end - 0.5);
        if (!function->is_by_total || !are_factors_close(rule.factors, UNIT_COST_FACTORS))
            g_array_append_val(rules, rule);
    }
}

void factor_functions_append_rules(const FactorFunctions *set, GArray *rules)
{
    for (unsigned i = 0; i < set->functions->len; i++)
        append_function_rules(set, &g_array_index(set->functions, FactorFunction, i), rules);
}
