#include "sim/estimate/collective_time.h"

#include <math.h>

/* The host takes about 10 ms to record and evaluate this many steps. */
static constexpr size_t MAX_STEP_COUNT = 1 << 16;

/* On fewer nodes, the messages inside a node distort the growth. */
static constexpr int MIN_BASE_NODE_COUNT = 4;

/* The size at which a call's time is its latency. */
static constexpr size_t SHORT_SIZE_BYTES = 8;

/* The algorithms whose rounds or messages per rank are proportional to the number of ranks. */
static const char *const linear_algorithms[] = {
    "linear", "neighbor-exchange", "pairwise",  "pipeline", "reduce-then-scatter",
    "ring",   "scatter-ring",      "scattered", "swap",     "segmented-ring",
    nullptr,
};

/* A call with too many steps, and what is selected for it. */
typedef struct {
    const UniformCluster *cluster;
    const CollPolicy *policy;
    CollectiveCall call;
    const CollAlgorithm *algorithm;
    CostFactors factors;
} LargeCall;

static double compute_last_end_time(const UniformCluster *cluster, const RecordedPattern *pattern,
                                    const CostFactors *factors)
{
    g_autofree double *times_s = estimator_compute_end_times(cluster, pattern, factors);
    double last_s = 0;
    for (int rank = 0; rank < pattern->recorded_rank_count; rank++)
        last_s = fmax(last_s, times_s[rank]);
    return last_s;
}

static RecordedPattern *record_on_nodes(const LargeCall *large, int node_count, size_t size_bytes,
                                        size_t max_step_count)
{
    CollectiveCall call = large->call;
    call.node_count = node_count;
    call.size_bytes = size_bytes;
    return pattern_new(large->policy, call,
                       pattern_choose(large->policy, call, large->algorithm).algorithm,
                       (PatternLimits){ INFINITY, max_step_count });
}

/* Returns the time of `large` on `node_count` nodes that are spread over all of its nodes, with its
 * growth and its cost for blocks. */
static double estimate_on_nodes(const LargeCall *large, int node_count, double size_bytes)
{
    const CollectiveCall call = large->call;
    g_autoptr(RecordedPattern) pattern =
        record_on_nodes(large, node_count, (size_t)ceil(size_bytes), SIZE_MAX);
    pattern_apply_policy(pattern, large->policy, large->call, large->algorithm);
    UniformCluster cluster = *large->cluster;
    cluster.node_stride *= (double)call.node_count / node_count;
    return compute_last_end_time(&cluster, pattern, &large->factors);
}

/* Returns the largest node count within the step limit that is, after rounding, the call's divided
 * by a power of two. It is a power of two only if the call's is, since algorithms treat those
 * differently. */
static int choose_base_node_count(const LargeCall *large)
{
    const int target = large->call.node_count;
    int node_count = MIN_BASE_NODE_COUNT;
    if (round_down_to_power_of_two(target) != target)
        node_count += node_count / 2;
    while (2 * node_count < target) {
        g_autoptr(RecordedPattern) pattern =
            record_on_nodes(large, 2 * node_count, large->call.size_bytes, MAX_STEP_COUNT);
        if (!pattern)
            break;
        node_count *= 2;
    }
    return node_count;
}

/* The messages keep their size, so a ring's vector shrinks with the number of ranks. */
static double extrapolate_linearly(const LargeCall *large, int base_count)
{
    const CollectiveCall call = large->call;
    const bool is_split =
        collective_call_has_vector(call) && g_str_has_suffix(large->algorithm->name, "ring");
    const double base_bytes =
        (double)call.size_bytes * (is_split ? (double)base_count / call.node_count : 1);
    const double base_s = estimate_on_nodes(large, base_count, base_bytes);
    const double half_s = estimate_on_nodes(large, base_count / 2, base_bytes / (is_split ? 2 : 1));
    return base_s + fmax(base_s - half_s, 0) * (call.node_count - base_count) / (base_count / 2.0);
}

/* The data keeps its total size, and each doubling of the nodes adds a level. With one block per
 * rank, the added levels have the shortest messages. */
static double extrapolate_logarithmically(const LargeCall *large, int base_count)
{
    const CollectiveCall call = large->call;
    const double size_bytes = (double)call.size_bytes;
    const bool has_vector = collective_call_has_vector(call);
    const double level_bytes = has_vector ? size_bytes : fmin(size_bytes, SHORT_SIZE_BYTES);
    const double base_s = estimate_on_nodes(large, base_count, level_bytes);
    const double level_s = fmax(base_s - estimate_on_nodes(large, base_count / 2, level_bytes), 0);
    const int added_level_count =
        (int)g_bit_storage(call.node_count) - (int)g_bit_storage(base_count);
    return added_level_count * level_s +
           (has_vector
                ? base_s
                : estimate_on_nodes(large, base_count, size_bytes * call.node_count / base_count));
}

static double estimate_with_choice(const LargeCall *large);

/* Returns the time of the leaders' phase of a hierarchical call, which selects its own algorithm.
 */
static double estimate_leader_time(LargeCall large, int node_count)
{
    large.call.node_count = node_count;
    large.call.ppn = large.call.ranks_per_process = 1;
    large.call.missing_rank_count = 0;
    const CollPolicy library = { .library_rules = large.policy->library_rules };
    large.algorithm = pattern_choose(&library, large.call, nullptr).algorithm;
    return estimate_with_choice(&large);
}

static double estimate_with_choice(const LargeCall *large)
{
    const CollectiveCall call = large->call;
    const bool is_small = call.node_count <= 2 * MIN_BASE_NODE_COUNT;
    g_autoptr(RecordedPattern) pattern = pattern_new(
        large->policy, call, large->algorithm,
        (PatternLimits){ INFINITY, is_small ? 16 * MAX_STEP_COUNT : 2 * MAX_STEP_COUNT });
    if (pattern)
        return compute_last_end_time(large->cluster, pattern, &large->factors);
    const bool is_hierarchical = g_str_equal(large->algorithm->name, "hierarchical");
    if (is_hierarchical && collective_call_has_vector(call) && call.ppn > 1)
        return estimate_on_nodes(large, 2, (double)call.size_bytes) -
               estimate_leader_time(*large, 2) + estimate_leader_time(*large, call.node_count);
    const int base_count = MIN(choose_base_node_count(large), call.node_count);
    if (base_count == call.node_count)
        return estimate_on_nodes(large, base_count, (double)call.size_bytes);
    const bool is_linear = g_strv_contains(linear_algorithms, large->algorithm->name) ||
                           (is_hierarchical && g_str_equal(call.collective->name, "alltoall"));
    return (is_linear ? extrapolate_linearly : extrapolate_logarithmically)(large, base_count);
}

double collective_time_estimate(const UniformCluster *cluster, const CollPolicy *policy,
                                CollectiveCall call)
{
    const PatternChoice choice = pattern_choose(policy, call, nullptr);
    return estimate_with_choice(
        &(LargeCall){ cluster, policy, call, choice.algorithm, choice.factors });
}
