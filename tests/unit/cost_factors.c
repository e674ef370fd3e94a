/* The fit of a collective's cost factors, on times generated from known factors. */
#include <glib.h>
#include <math.h>
#include <string.h>

#include "models/calibration/fit_factors.h"
#include "unit.h"

static constexpr int SIZE_COUNT = 12;
static constexpr int NODE_LEVEL_COUNT = 3;

/* A hierarchical allgather on 2^`level` nodes. */
static CostTerms make_terms(int size_index, int level)
{
    const double node_bytes = ldexp(256, size_index), node_count = ldexp(1, level);
    return (CostTerms){ { 3e-6, node_count * node_bytes / 5e9, level * 0.5e-6,
                          (node_count - 1) * node_bytes / 1e10, 0 },
                        level * 1e-6 };
}

/* Returns the largest relative error on 32 nodes, after multiplying one time by `outlier_factor`.
 */
static double compute_extrapolation_error(GRand *random, double outlier_factor)
{
    CostFactors expected = UNIT_COST_FACTORS;
    for (CostFactorKind kind = 0; kind < COST_BLOCK; kind++)
        expected.values[kind] = g_rand_double_range(random, 0.5, 4);
    FactorSample samples[SIZE_COUNT * NODE_LEVEL_COUNT];
    FactorKnot sizes[SIZE_COUNT];
    for (int i = 0; i < SIZE_COUNT * NODE_LEVEL_COUNT; i++) {
        const CostTerms terms = make_terms(i / NODE_LEVEL_COUNT, i % NODE_LEVEL_COUNT);
        samples[i] = (FactorSample){
            { i / NODE_LEVEL_COUNT, -1 }, terms, cost_terms_evaluate(&terms, &expected), 0.1
        };
        sizes[i / NODE_LEVEL_COUNT] =
            (FactorKnot){ UNIT_COST_FACTORS, UNIT_COST_FACTORS, 1, i >= NODE_LEVEL_COUNT };
    }
    samples[5 * NODE_LEVEL_COUNT + 1].time_s *= outlier_factor;
    fit_factors(samples, SIZE_COUNT * NODE_LEVEL_COUNT, sizes, SIZE_COUNT);
    double max_error = 0;
    for (int i = 0; i < SIZE_COUNT; i++) {
        const CostTerms terms = make_terms(i, 5);
        max_error = fmax(max_error, fabs(cost_terms_evaluate(&terms, &sizes[i].factors) /
                                             cost_terms_evaluate(&terms, &expected) -
                                         1));
    }
    return max_error;
}

static void test_fit_extrapolates_despite_an_outlier(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 20; trial++)
        CU_ASSERT(compute_extrapolation_error(random, trial % 2 ? 5 : 1) < 0.1);
}

static void test_candidate_changes_only_for_a_sufficient_gain(void)
{
    const double losses[] = { 0, 9, 2, 0, 0, 9, 9, 0, 9, 0 };
    int path[5];
    fit_choose_candidates(losses, 5, 2, 3, path);
    CU_ASSERT(memcmp(path, (int[]){ 0, 0, 0, 1, 1 }, sizeof path) == 0);
}

UNIT_MAIN(TEST(test_fit_extrapolates_despite_an_outlier),
          TEST(test_candidate_changes_only_for_a_sufficient_gain))
