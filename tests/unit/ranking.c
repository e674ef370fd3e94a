#include "sim/results/ranking.h"

#include "tests/unit/unit.h"

static const RankingCriteria noisy = { .is_noisy = true };

static json_t *make_point(const double *scores, int run_count, int peak_bytes)
{
    g_autoptr(json_t) runs = json_array();
    for (int i = 0; i < run_count; i++)
        json_array_append_new(runs,
                              json_pack("{s{sf} s{sb si}}", "rank", "score", scores[i], "memory",
                                        "fits", true, "node_peak_bytes", peak_bytes));
    return ranking_summarise_runs(runs);
}

/* Adds up to 18% of noise, and makes 5% of the runs 3x outliers. */
static json_t *simulate_measurement(GRand *random, double true_score, int run_count)
{
    double scores[10];
    for (int i = 0; i < run_count; i++)
        scores[i] = true_score * g_rand_double_range(random, 1, 1.18) *
                    (g_rand_double(random) < 0.05 ? 3 : 1);
    return make_point(scores, run_count, 1);
}

static void test_interval_excludes_outliers_given_enough_runs(void)
{
    const double scores[] = { 5, 1, 90, 4, 3, 6, 7, 2, 8 };
    g_autoptr(json_t) few = make_point(scores, 5, 1);
    g_autoptr(json_t) many = make_point(scores, 9, 1);
    CU_ASSERT(result_get_number(few, "rank.score") == 4 &&
              result_get_number(few, "rank.high") == 90);
    CU_ASSERT(result_get_number(many, "rank.score") == 5);
    CU_ASSERT(result_get_number(many, "rank.low") == 2 &&
              result_get_number(many, "rank.high") == 8);
}

static void test_equal_points_tie_and_distant_points_differ(void)
{
    GRand *random = g_rand_new_with_seed(1);
    int false_winner_count = 0, distinguished_count = 0;
    for (int i = 0; i < 2000; i++) {
        const int run_count = 2 + i % 9;
        g_autoptr(json_t) point = simulate_measurement(random, 1, run_count);
        g_autoptr(json_t) same = simulate_measurement(random, 1, run_count);
        g_autoptr(json_t) slow = simulate_measurement(random, 2, run_count);
        false_winner_count += !ranking_is_tied(noisy, point, same);
        distinguished_count += !ranking_is_tied(noisy, point, slow);
    }
    g_rand_free(random);
    CU_ASSERT(false_winner_count <= 10);
    CU_ASSERT(distinguished_count >= 1500);
}

static bool is_dominating(const json_t *point, const json_t *other, double sign)
{
    const double gain =
        sign * (result_get_number(point, "rank.score") - result_get_number(other, "rank.score"));
    const double saving = result_get_number(other, "memory.node_peak_bytes") -
                          result_get_number(point, "memory.node_peak_bytes");
    return gain >= 0 && saving >= 0 && gain + saving > 0;
}

static void test_pareto_set_is_nondominated_points(void)
{
    GRand *random = g_rand_new_with_seed(2);
    for (int trial = 0; trial < 200; trial++) {
        g_autoptr(json_t) points = json_array();
        for (int i = 0; i < 12; i++)
            json_array_append_new(points, make_point(&(double){ g_rand_int_range(random, 1, 7) }, 1,
                                                     g_rand_int_range(random, 1, 7)));
        ranking_annotate_points((RankingCriteria){ .higher_is_better = trial % 2 }, points);
        for (int i = 0; i < 12; i++) {
            bool dominated = false;
            for (int other = 0; other < 12; other++)
                dominated |= is_dominating(json_array_get(points, other), json_array_get(points, i),
                                           trial % 2 ? 1 : -1);
            CU_ASSERT(result_get_bool(json_array_get(points, i), "rank.pareto") == !dominated);
        }
    }
    g_rand_free(random);
}

UNIT_MAIN(TEST(test_interval_excludes_outliers_given_enough_runs),
          TEST(test_equal_points_tie_and_distant_points_differ),
          TEST(test_pareto_set_is_nondominated_points))
