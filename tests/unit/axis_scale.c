#include <glib.h>
#include <math.h>

#include "sim/report/charts/axis_scale.h"
#include "tests/unit/unit.h"

static void check_scale_covers_range(AxisScale scale, double min_value, double max_value)
{
    CU_ASSERT(scale.tick_count >= 2 && scale.tick_count <= 10);
    CU_ASSERT(scale.ticks[0] <= min_value && scale_normalize_value(&scale, max_value) <= 1 + 1e-9);
    CU_ASSERT(scale_normalize_value(&scale, min_value) <= scale_normalize_value(&scale, max_value));
}

static void test_scale_covers_range_with_few_ticks(void)
{
    GRand *random = g_rand_new_with_seed(4);
    for (int trial = 0; trial < 5000; trial++) {
        const double a = pow(10, g_rand_double_range(random, -12, 24));
        const double b = a * pow(10, g_rand_int_range(random, 0, 9) * g_rand_double(random));
        check_scale_covers_range(scale_new(a, b, trial % 2 ? UNIT_TIME : UNIT_BYTES, true), a, b);
        check_scale_covers_range(scale_new(-a, b, UNIT_NONE, true), -a, b);
        check_scale_covers_range(scale_new_for_counts(ceil(a), ceil(b)), ceil(a), ceil(b));
    }
    check_scale_covers_range(scale_new(0, 0, UNIT_TIME, true), 0, 0);
    g_rand_free(random);
}

UNIT_MAIN(TEST(test_scale_covers_range_with_few_ticks))
