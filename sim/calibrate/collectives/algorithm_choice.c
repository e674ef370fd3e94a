#include "sim/calibrate/collectives/algorithm_choice.h"

#include <math.h>

#include "sim/mpi/coll/collectives.h"

/* Losses, in squared standard deviations, of an algorithm that the library is not expected to use,
 * and of a change of algorithm between adjacent sizes. */
static constexpr double UNEXPECTED_ALGORITHM_LOSS = 4;
static constexpr double SWITCH_LOSS = 10;

/* With large enough factors any algorithm fits three node counts, so candidates are compared under
 * a narrower prior. */
static constexpr double SELECTION_PRIOR_WEIGHT = 8;

/* An algorithm that fits only if its transfers outrun the NIC is implausible. The deviation is that
 * of the factor's logarithm. */
static constexpr double MIN_PLAUSIBLE_TRANSFER = 0.9;
static constexpr double TRANSFER_DEVIATION = 0.2;

/* Only the library's choice is tried where a rank's buffer is larger. */
static constexpr double MAX_CANDIDATE_TOTAL_BYTES = 64 << 20;

/* A library that sends such short blocks directly on a few nodes does not do so on many. */
static constexpr size_t MAX_ALWAYS_BRUCK_BYTES = 32;

/* No algorithm is tried that would need more than one send in this time. */
static constexpr double MIN_SEND_INTERVAL_S = 150e-9;

static bool is_plausible_candidate(const CollPolicy *policy, CollectiveCall call,
                                   const CollAlgorithm *candidate, const CollAlgorithm *expected)
{
    if (candidate == expected || call.node_count == 1 || call.collective->allows_short_blocks)
        return false;
    if (call.collective == &coll_alltoall && g_str_equal(expected->name, "bruck") &&
        call.size_bytes <= MAX_ALWAYS_BRUCK_BYTES)
        return false;
    return (double)call.size_bytes * call.node_count * call.ppn <= MAX_CANDIDATE_TOTAL_BYTES &&
           pattern_choose(policy, call, candidate).algorithm == candidate;
}

/* Runs on four nodes hardly tell a flat allgather from a node-aware one, which the libraries
 * without a profile usually have. */
static bool is_unexpected(const InferenceInput *input, const CollAlgorithm *candidate)
{
    if (input->cluster->params->mpi.library)
        return candidate != nullptr;
    return input->collective == &coll_allgather &&
           !(candidate && g_str_equal(candidate->name, "hierarchical"));
}

/* Returns the loss of fitting the `row_count` rows of one size with `candidate` alone, which is
 * nullptr for the library's choice. */
static double compute_candidate_loss(const InferenceInput *input, const MeasuredRow *rows,
                                     int row_count, const CollAlgorithm *candidate)
{
    const CollectiveCall largest = rows[row_count - 1].call;
    const PatternChoice expected = pattern_choose(input->policy, largest, nullptr);
    if (candidate && !is_plausible_candidate(input->policy, largest, candidate, expected.algorithm))
        return INFINITY;
    const CostFactors prior = pattern_choose(input->policy, largest, candidate).factors;
    FactorKnot knot = { prior, prior, SELECTION_PRIOR_WEIGHT, 0 };
    g_autofree FactorSample *samples = g_new(FactorSample, row_count);
    for (int i = row_count; i-- > 0;) {
        g_autoptr(RecordedPattern) pattern = measured_row_record_pattern(
            input, &rows[i], candidate,
            candidate ? rows[i].time_s / MIN_SEND_INTERVAL_S : INFINITY);
        if (!pattern)
            return candidate ? INFINITY : G_MAXFLOAT;
        samples[i] = measured_row_create_sample(input, &rows[i], pattern, &prior);
    }
    const double loss = fit_factors(samples, row_count, &knot, 1);
    const double excess =
        fmax(log(MIN_PLAUSIBLE_TRANSFER / knot.factors.values[COST_TRANSFER]), 0) /
        TRANSFER_DEVIATION;
    return loss + excess * excess +
           (is_unexpected(input, candidate) ? UNEXPECTED_ALGORITHM_LOSS : 0);
}

/* Candidate 0 is the library's choice. `swap` serves only calls in place, and `linear` differs too
 * little from `scattered` to be told from it. */
static GPtrArray *list_candidates(const Collective *collective)
{
    GPtrArray *candidates = g_ptr_array_new();
    g_ptr_array_add(candidates, nullptr);
    for (const CollAlgorithm *algorithm = collective->algorithms; algorithm->name; algorithm++)
        if (collective != &coll_alltoall ||
            !g_strv_contains((const char *[]){ "swap", "linear", nullptr }, algorithm->name))
            g_ptr_array_add(candidates, (void *)algorithm);
    return candidates;
}

/* Appends a rule for each run of sizes with a candidate other than the library's choice. Such a
 * candidate applies only as far as it was measured, except to the shortest messages. */
static void append_rules(const MeasuredRow *rows, int row_count, GArray *rules)
{
    for (int first = 0, end = 0; first < row_count; first = end) {
        while (end < row_count && rows[end].candidate == rows[first].candidate)
            end++;
        const int first_octave = rows[first].octave, last_octave = rows[end - 1].octave;
        CollRule rule = coll_rule_create_empty();
        rule.algorithm = rows[first].candidate;
        if (first > 0)
            rule.low[RULE_BYTES] = exp2((rows[first - 1].octave + first_octave) / 2.0 + 1e-9);
        else if (first_octave > 3)
            rule.low[RULE_BYTES] = exp2(first_octave - 0.5);
        rule.high[RULE_BYTES] = exp2(
            (last_octave + (end < row_count ? rows[end].octave : last_octave + 1)) / 2.0 + 1e-9);
        if (rule.algorithm)
            g_array_append_val(rules, rule);
    }
}

void algorithm_choice_infer(const InferenceInput *input, MeasuredRow *rows, int row_count,
                            GArray *rules)
{
    g_autoptr(GPtrArray) candidates = list_candidates(input->collective);
    const int candidate_count = (int)candidates->len;
    g_autofree double *losses = g_new0(double, (size_t)row_count *candidate_count);
    g_autofree int *path = g_new(int, row_count);
    int size_count = 0;
    for (int first = 0, end = 0; first < row_count; first = end, size_count++) {
        while (end < row_count && rows[end].octave == rows[first].octave)
            end++;
        for (int i = 0; i < candidate_count; i++)
            losses[size_count * candidate_count + i] =
                compute_candidate_loss(input, rows + first, end - first, candidates->pdata[i]);
    }
    for (int i = 1; i < candidate_count; i++)
        losses[i] += SWITCH_LOSS;
    fit_choose_candidates(losses, size_count, candidate_count, SWITCH_LOSS, path);
    for (int i = 0, size_index = 0; i < row_count; i++) {
        size_index += i > 0 && rows[i].octave != rows[i - 1].octave;
        rows[i].candidate = candidates->pdata[path[size_index]];
    }
    append_rules(rows, row_count, rules);
}
