#include <math.h>

#include "models/scaling/model.h"
#include "models/scaling/run_plan.h"
#include "tests/unit/unit.h"

typedef double (*Growth)(double node_count);

/* Fits `growth` on 2 to 32 nodes with a random relative error of up to `noise`. */
static Estimate project_growth(Growth growth, double noise, GRand *random, double node_count)
{
    ScalingSample samples[5];
    for (int i = 0; i < 5; i++) {
        const double error = random ? g_rand_double_range(random, -noise, noise) : 0;
        const double value = growth(2 << i) * (1 + error);
        samples[i] =
            (ScalingSample){ .point.variables = { 2 << i }, .value = value, .scale = value };
    }
    g_autoptr(ScalingModel) model =
        scaling_model_fit(&(ScalingData){ samples, 5, noise, 4, .has_grid = false });
    return scaling_model_predict(model, &(ScalingPoint){ .variables = { node_count } }).estimate;
}

static double grow_table(double node_count)
{
    return 1e8 + 64 * node_count;
}

static double grow_divided_work(double node_count)
{
    return 1000 / node_count + 3 * log2(node_count) + 1;
}

static double grow_after_switch(double node_count)
{
    return node_count < 8 ? 50 : 3 * node_count * node_count;
}

static double grow_tree(double node_count)
{
    return 5 + 2 * log2(node_count);
}

static void test_exact_growth_is_recovered(void)
{
    const Growth growths[] = { grow_table, grow_divided_work, grow_after_switch, grow_tree };
    for (size_t i = 0; i < G_N_ELEMENTS(growths); i++)
        CU_ASSERT_DOUBLE_EQUAL(
            project_growth(growths[i], 1e-8, nullptr, 4096).value / growths[i](4096), 1, 1e-4);
    CU_ASSERT_DOUBLE_EQUAL(project_growth(grow_table, 1e-8, nullptr, 1e7).value, 7.4e8, 1e5);
}

static void test_interval_holds_truth_under_noise(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(18);
    int inside_count = 0, narrow_count = 0;
    for (int trial = 0; trial < 100; trial++) {
        const Estimate estimate = project_growth(grow_tree, 0.01, random, 1024);
        inside_count += estimate.low <= grow_tree(1024) && grow_tree(1024) <= estimate.high;
        narrow_count += estimate.high < 2 * estimate.low;
    }
    CU_ASSERT(inside_count >= 90 && narrow_count >= 90);
}

static void test_two_variables_and_known_costs(void)
{
    ScalingSample samples[16];
    for (int i = 0; i < 16; i++) {
        const double node_count = 2 << i % 4, edge = 4 * (1 + (i >> 2)), known = 50 + i * i;
        const double value = pow(edge, 3) / node_count + 2 * known;
        samples[i] = (ScalingSample){ { { node_count, edge }, { [SCALING_KNOWN_ROUGH] = known } },
                                      value,
                                      value };
    }
    g_autoptr(ScalingModel) model =
        scaling_model_fit(&(ScalingData){ samples, 16, 1e-6, 4, .has_grid = false });
    const ScalingPrediction prediction = scaling_model_predict(
        model, &(ScalingPoint){ { 1000, 1000 }, { [SCALING_KNOWN_ROUGH] = 5000 } });
    CU_ASSERT_DOUBLE_EQUAL(prediction.estimate.value, 1010000, 10);
    g_autofree char *term =
        scaling_format_term(prediction.dominant_term, (const char *[]){ "N", "n" });
    CU_ASSERT_STRING_EQUAL(term, "N^-1 n^3");
}

/* A cubic problem costs `target_s` and 4 GB per node at the target size. */
static void check_plan(double target_s)
{
    g_autoptr(GArray) scales = g_array_new(false, false, sizeof(double));
    g_array_append_vals(scales, ((double[]){ 0.125, 0.1875, 0.25, 0.375, 0.5, 0.75, 1 }), 7);
    g_autoptr(GArray) cells = g_array_new(false, false, sizeof(PlanCell));
    RunPlan plan = { scales, 4096, 2, 500, 8e9, cells, -1 };
    double elapsed_s = 0;
    int max_node_count = 0;
    for (PlanCell cell; run_plan_choose_cell(&plan, elapsed_s, &cell);) {
        const int job_count = run_plan_get_job_count(&plan, &cell);
        const double volume = cell.node_count * pow(g_array_index(scales, double, cell.level), 3);
        cell.duration_s = 0.1 + target_s * volume;
        cell.peak_bytes = 3e7 + 4e9 * volume;
        CU_ASSERT(job_count * cell.peak_bytes <= plan.budget_bytes);
        elapsed_s += cell.duration_s / job_count;
        max_node_count = MAX(max_node_count, cell.node_count);
        g_array_append_val(cells, cell);
    }
    CU_ASSERT(elapsed_s <= plan.budget_s && max_node_count >= 8);
    CU_ASSERT(g_array_index(cells, PlanCell, 2).level == 2);
}

static void test_plan_supports_a_fit_within_its_budget(void)
{
    for (int target_s = 1; target_s <= 1024; target_s *= 4)
        check_plan(target_s);
}

/* Each doubling costs four times as much, so that 8 nodes exceed the budget. */
static void test_tight_budget_still_has_three_values_of_each_variable(void)
{
    g_autoptr(GArray) scales = g_array_new(false, false, sizeof(double));
    g_array_append_vals(scales, ((double[]){ 0.125, 0.1875, 0.25, 0.5, 1 }), 5);
    g_autoptr(GArray) cells = g_array_new(false, false, sizeof(PlanCell));
    RunPlan plan = { scales, 4096, 1, 200, 8e9, cells, -1 };
    double elapsed_s = 0;
    unsigned node_count_mask = 0, level_mask = 0;
    for (PlanCell cell; run_plan_choose_cell(&plan, elapsed_s, &cell);) {
        cell.duration_s = 2.5 * cell.node_count * cell.node_count * (1 << cell.level);
        cell.peak_bytes = 1e8;
        elapsed_s += cell.duration_s;
        node_count_mask |= cell.node_count;
        level_mask |= 1U << cell.level;
        g_array_append_val(cells, cell);
    }
    CU_ASSERT(elapsed_s <= plan.budget_s);
    CU_ASSERT_EQUAL(node_count_mask, 1 | 2 | 4);
    CU_ASSERT_EQUAL(level_mask, 0b111);
}

UNIT_MAIN(TEST(test_exact_growth_is_recovered), TEST(test_interval_holds_truth_under_noise),
          TEST(test_two_variables_and_known_costs),
          TEST(test_tight_budget_still_has_three_values_of_each_variable),
          TEST(test_plan_supports_a_fit_within_its_budget))
