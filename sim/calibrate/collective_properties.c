/* Writes the inferred algorithms and factors as the rules of mpi/measured-collectives. */
#include <math.h>

#include "sim/calibrate/collectives/inference.h"
#include "sim/calibrate/stages.h"
#include "sim/mpi/coll/selection/rule_parser.h"
#include "sim/mpi/coll/selection/selection.h"
#include "sim/platform/node/library_profiles.h"

/* Larger runs would take minutes to fit. */
static constexpr int MAX_RANK_COUNT = 1024;
static constexpr int ALWAYS_FITTED_NODE_COUNT = 4;

/* Leaves room for one more collective within the 64 KiB of a property's value. */
static constexpr size_t MAX_RULES_BYTES = 56 << 10;

/* From the machines of docs/accuracy.md. Routes between many pairs of nodes collide in
 * a real fabric, which runs on four nodes hardly show. */
static const char default_congestion[] = "2:1 4:1.25 8:1.4 16:1.8 32:2.2";

/* The text of the rules. The corrections precede the others in the property. */
typedef struct {
    GString *general, *corrections;
} RuleTexts;

/* Appends `rules`, with each that has no condition on the ranks per node limited to those from
 * `low_ppn` up to `high_ppn`. */
static void append_rules(GString *text, const Collective *collective, const GArray *rules,
                         double low_ppn, double high_ppn)
{
    for (unsigned i = 0; i < rules->len; i++) {
        CollRule rule = g_array_index(rules, CollRule, i);
        if (isinf(rule.high[RULE_PPN])) {
            rule.low[RULE_PPN] = low_ppn;
            rule.high[RULE_PPN] = high_ppn;
        }
        g_string_append(text, "\n      ");
        coll_rule_format(text, collective, &rule);
    }
}

/* Prepends as many whole corrections as the property has room for. */
static void prepend_corrections(Calibration *calibration, RuleTexts texts)
{
    size_t length =
        MIN(texts.corrections->len, MAX_RULES_BYTES - MIN(texts.general->len, MAX_RULES_BYTES));
    while (length > 0 && texts.corrections->str[length - 1] != ';')
        length--;
    g_string_prepend_len(texts.general, texts.corrections->str, (gssize)length);
    calibration_report_assumption(
        calibration, length == texts.corrections->len,
        "some measured collectives keep the fit's error: mpi/measured-collectives is full");
}

static const Benchmark *get_largest_run(SeriesRange group)
{
    return &group.first[group.count - 1].benchmark;
}

static const char *find_exclusion_reason(const Benchmark *benchmark)
{
    const int64_t rank_count = (int64_t)benchmark->node_count * benchmark->ppn;
    if (rank_count == 1)
        return "a collective of one rank sends nothing";
    return rank_count > MAX_RANK_COUNT && benchmark->node_count > ALWAYS_FITTED_NODE_COUNT
               ? "beyond 4 nodes, the limit is 1024 ranks"
               : nullptr;
}

/* Returns a SeriesRange for each ppn among the runs of one collective in `range`. */
static GArray *split_by_ppn(Calibration *calibration, SeriesRange range)
{
    GArray *groups = g_array_new(false, false, sizeof(SeriesRange));
    for (const BenchmarkSeries *series = range.first; series < range.first + range.count;
         series++) {
        SeriesRange *last =
            groups->len ? &g_array_index(groups, SeriesRange, groups->len - 1) : nullptr;
        if (find_exclusion_reason(&series->benchmark))
            calibration_report_unused(calibration, series,
                                      find_exclusion_reason(&series->benchmark));
        else if (last && last->first->benchmark.ppn == series->benchmark.ppn)
            last->count++;
        else
            g_array_append_vals(groups, (SeriesRange[]){ { series, 1 } }, 1);
    }
    return groups;
}

/* The factors of a run on one node would replace those that runs on several nodes have measured. */
static void remove_partial_nodes(Calibration *calibration, GArray *groups)
{
    for (int i = (int)groups->len - 1; i-- > 0;) {
        const SeriesRange group = g_array_index(groups, SeriesRange, i);
        if (get_largest_run(group)->node_count > 1)
            continue;
        calibration_report_unused(calibration, group.first,
                                  "a run with more ranks per node determines the costs");
        g_array_remove_index(groups, i);
    }
}

static double get_ppn_bound(const GArray *groups, unsigned index)
{
    if (index == 0 || index == groups->len)
        return index ? INFINITY : 0;
    return sqrt((double)g_array_index(groups, SeriesRange, index - 1).first->benchmark.ppn *
                g_array_index(groups, SeriesRange, index).first->benchmark.ppn);
}

static void fit_collective(InferenceInput input, RuleTexts texts)
{
    g_autoptr(GArray) groups = split_by_ppn(input.calibration, input.range);
    remove_partial_nodes(input.calibration, groups);
    for (unsigned i = 0; i < groups->len; i++) {
        input.range = g_array_index(groups, SeriesRange, i);
        if (texts.general->len > MAX_RULES_BYTES) {
            for (int j = 0; j < input.range.count; j++)
                calibration_report_unused(input.calibration, &input.range.first[j],
                                          "mpi/measured-collectives is full");
            continue;
        }
        input.collective = coll_find_collective(input.range.first->benchmark.collective, nullptr);
        g_autoptr(GArray) rules = g_array_new(false, false, sizeof(CollRule));
        g_autoptr(GArray) corrections = g_array_new(false, false, sizeof(CollRule));
        inference_fit_collective(&input, rules, corrections);
        const double low_ppn = get_ppn_bound(groups, i), high_ppn = get_ppn_bound(groups, i + 1);
        append_rules(texts.general, input.collective, rules, low_ppn, high_ppn);
        append_rules(texts.corrections, input.collective, corrections, low_ppn, high_ppn);
    }
}

static void set_assumed_properties(Calibration *calibration)
{
    calibration_add_comment(calibration, "Assumed, from other machines");
    calibration_set_text(calibration, "link/alltoall-congestion", default_congestion);
    calibration_set_text(calibration, "mpi/collective-jitter", LIBRARY_JITTER);
    calibration_set_text(calibration, "mpi/allgather-bandwidth", LIBRARY_ALLGATHER_BANDWIDTH);
    calibration_set_text(calibration, "mpi/block-cost", LIBRARY_BLOCK_COST);
    calibration_report_assumption(
        calibration, false,
        "link/alltoall-congestion, mpi/collective-jitter: typical of other machines");
}

bool calibration_fit_collectives(Calibration *calibration, GError **error)
{
    set_assumed_properties(calibration);
    g_autoptr(NodeType) node_type = calibration_create_node_type(calibration);
    const MpiStackParams *stack = &node_type->values.params.mpi;
    g_autoptr(CollPolicy) policy = coll_policy_new(stack, nullptr, error);
    if (!policy)
        return false;
    const NetworkProfile network =
        estimator_create_flat_network(calibration->route_latency_s, calibration->link_bytes_per_s);
    const UniformCluster cluster = { &node_type->values.params, node_type->topology, &network, 1,
                                     1 };
    const SeriesRange range =
        calibration_get_series(calibration, BENCHMARK_COLLECTIVE, BENCHMARK_COLLECTIVE);
    g_autoptr(GString) rules = g_string_new(nullptr);
    g_autoptr(GString) corrections = g_string_new(nullptr);
    const RuleTexts texts = { rules, corrections };
    for (int first = 0, end = 0; first < range.count; first = end) {
        while (end < range.count &&
               range.first[end].benchmark.collective == range.first[first].benchmark.collective)
            end++;
        fit_collective(
            (InferenceInput){
                calibration, &cluster, policy, { range.first + first, end - first }, nullptr },
            texts);
    }
    calibration_report_assumption(calibration, rules->len > 0,
                                  "the costs of collectives: add runs on 1, 2 and 4 full nodes");
    if (rules->len == 0)
        return true;
    prepend_corrections(calibration, texts);
    calibration_add_comment(calibration,
                            "From the collectives: the measured placements, then all others");
    calibration_set_text(calibration, "mpi/measured-collectives", rules->str);
    if (stack->library)
        calibration_set_text(calibration, "mpi/measured-library",
                             library_names[stack->library - 1]);
    return true;
}
