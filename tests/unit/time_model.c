#include <glib.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

#include "models/calibration/fit.h"
#include "models/cost/lock.h"
#include "models/cost/nic.h"
#include "tests/unit/unit.h"

#define CONSTANT_CURVE(constant) ((Curve){ 1, &(CurvePoint){ 0, constant } })

static void test_curves_interpolate_and_clamp(void)
{
    const Curve curve = { 3, (CurvePoint[]){ { 10, 1 }, { 20, 3 }, { 40, 2 } } };
    const CurvePoint expected[] = { { 0, 1 },  { 10, 1 },   { 15, 2 },
                                    { 20, 3 }, { 30, 2.5 }, { 99, 2 } };
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
        CU_ASSERT_DOUBLE_EQUAL(curve_evaluate(&curve, (size_t)expected[i].bytes), expected[i].value,
                               1e-12);
    CU_ASSERT(curve_evaluate(&(Curve){ 0 }, 8) == 0);
}

static void test_fifo_resource_serializes_requests(void)
{
    FifoResource resource = { 0 }, first_source = { 0 }, second_source = { 0 };
    CU_ASSERT_EQUAL(fifo_reserve_time(&resource, 10, 5), 10);
    CU_ASSERT_EQUAL(fifo_reserve_time(&resource, 11, 0), 15);
    CU_ASSERT_EQUAL(fifo_reserve_time(&resource, 11, 5), 16);
    CU_ASSERT_EQUAL(fifo_reserve_time(&resource, 50, 5), 50);
    CU_ASSERT(fifo_register_upstream(&resource, &first_source) &&
              fifo_register_upstream(&resource, &first_source));
    CU_ASSERT(!fifo_register_upstream(&resource, &second_source) &&
              !fifo_register_upstream(&resource, &first_source));
}

static void test_handoff_cost_grows_with_waiter_count(void)
{
    const MpiStackParams stack = { .lock_handoff_ps = 100, .lock_waiter_ps = 10 };
    const LockModel lock = { .busy_until_ps = 1000, .hold_time_ps = 200 };
    CU_ASSERT_EQUAL(lock_compute_handoff_time(&lock, &stack, 2000, 8), 100);
    CU_ASSERT_EQUAL(lock_compute_handoff_time(&lock, &stack, 800, 8), 100);
    CU_ASSERT_EQUAL(lock_compute_handoff_time(&lock, &stack, 500, 8), 120);
    CU_ASSERT_EQUAL(lock_compute_handoff_time(&lock, &stack, 0, 3), 110);
}

static void test_cached_costs_match_message_size(void)
{
    const NodeParams params = { .nic.bandwidth = CONSTANT_CURVE(1e9) };
    g_autofree CostCache *cache = cost_cache_new(&params, 2);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 5000; i++) {
        const int bytes = g_rand_int_range(random, 0, 1000);
        CU_ASSERT_EQUAL(cost_cache_lookup(cache, bytes, nullptr)->payload_ps,
                        bytes * NANOSECOND / 2);
    }
}

static void test_idle_contexts_stop_contending_for_nic(void)
{
    const NodeParams params = { .mpi.contention = { 2, (CurvePoint[]){ { 1, 1 }, { 5, 5 } } } };
    Nic nic;
    nic_init(&nic, &params, 1);
    int64_t last_seen[3] = { 0 };
    for (int i = 0; i < 9; i++)
        nic_record_send(&nic, &last_seen[i % 3], i);
    CU_ASSERT(nic.contention.overhead_factor == 3 && nic.contention.is_shared);
    nic_record_send(&nic, &last_seen[0], MILLISECOND);
    CU_ASSERT(nic.contention.overhead_factor == 3);
    nic_record_send(&nic, &last_seen[0], 2 * MILLISECOND);
    CU_ASSERT(nic.contention.overhead_factor == 1 && !nic.contention.is_shared);
}

static double measure_miss_rate(int connection_count)
{
    const NodeParams params = { .nic = { .connection_cache_size = 256, .connection_miss_ps = 1 } };
    Nic nic;
    nic_init(&nic, &params, 1);
    Picoseconds miss_count = 0;
    for (int i = 0; i < 100 * connection_count; i++)
        miss_count += nic_fetch_connection(&nic, 1 + i % connection_count);
    g_free(nic.connection_cache);
    return (double)miss_count / (100 * connection_count);
}

static void test_miss_rate_grows_with_connection_count(void)
{
    CU_ASSERT(measure_miss_rate(64) < 0.02);
    CU_ASSERT(measure_miss_rate(320) > 0.2 && measure_miss_rate(320) < 0.6);
    CU_ASSERT(measure_miss_rate(4096) > 0.95);
}

static constexpr int SIZE_COUNT = 21;
static constexpr int BENCHMARK_COUNT = 4;

static const Benchmark benchmarks[BENCHMARK_COUNT] = {
    { .kind = BENCHMARK_LATENCY, .pair_count = 1, .window_size = 1 },
    { .kind = BENCHMARK_MULTI_PAIR, .pair_count = 1, .window_size = 64 },
    { .kind = BENCHMARK_MULTI_PAIR, .pair_count = 16, .window_size = 64 },
    { .kind = BENCHMARK_BIDIRECTIONAL, .pair_count = 1, .window_size = 64 }
};

static double draw_log_uniform(GRand *random, double low, double high)
{
    return exp(g_rand_double_range(random, log(low), log(high)));
}

static void generate_series(GRand *random, BenchmarkSeries *series,
                            CurvePoint points[BENCHMARK_COUNT][SIZE_COUNT])
{
    const double send_overhead_s = draw_log_uniform(random, 50e-9, 3e-6),
                 bytes_per_s = draw_log_uniform(random, 1e8, 5e10);
    const NetworkParams reference = {
        .node.mpi = { .send_overhead = CONSTANT_CURVE(send_overhead_s),
                      .recv_overhead =
                          CONSTANT_CURVE(send_overhead_s * draw_log_uniform(random, 0.4, 0.9)),
                      .eager_limit_bytes = 4096 << g_rand_int_range(random, 0, 6) },
        .node.nic = { .message_rate =
                          CONSTANT_CURVE(draw_log_uniform(random, 3, 100) / send_overhead_s),
                      .context_bandwidth =
                          CONSTANT_CURVE(bytes_per_s * draw_log_uniform(random, 0.3, 1)) },
        .link_bytes_per_s = bytes_per_s,
        .route_latency_s = send_overhead_s * draw_log_uniform(random, 1, 20),
    };
    for (int benchmark_index = 0; benchmark_index < BENCHMARK_COUNT; benchmark_index++) {
        series[benchmark_index] = (BenchmarkSeries){ benchmarks[benchmark_index],
                                                     { SIZE_COUNT, points[benchmark_index] } };
        for (int i = 0; i < SIZE_COUNT; i++)
            points[benchmark_index][i] = (CurvePoint){
                1 << i, benchmark_predict_time(&reference, &benchmarks[benchmark_index], 1 << i)
            };
    }
}

static void test_fit_is_accurate_for_random_networks(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int machine = 0; machine < 40; machine++) {
        BenchmarkSeries series[BENCHMARK_COUNT];
        CurvePoint points[BENCHMARK_COUNT][SIZE_COUNT];
        generate_series(random, series, points);
        CalibrationFit *fit = fit_new(series, BENCHMARK_COUNT);
        for (int benchmark_index = 0; benchmark_index < BENCHMARK_COUNT; benchmark_index++) {
            g_autofree double *errors = fit_compute_errors(&fit->network, &series[benchmark_index]);
            const int error_count = series[benchmark_index].times_s.point_count;
            gsl_sort(errors, 1, error_count);
            CU_ASSERT(gsl_stats_median_from_sorted_data(errors, 1, error_count) < 0.02);
            CU_ASSERT(gsl_stats_quantile_from_sorted_data(errors, 1, error_count, 0.9) <
                      (benchmarks[benchmark_index].kind == BENCHMARK_BIDIRECTIONAL ? 0.25 : 0.1));
        }
        fit_free(fit);
    }
}

UNIT_MAIN(TEST(test_curves_interpolate_and_clamp), TEST(test_fifo_resource_serializes_requests),
          TEST(test_handoff_cost_grows_with_waiter_count),
          TEST(test_cached_costs_match_message_size),
          TEST(test_idle_contexts_stop_contending_for_nic),
          TEST(test_miss_rate_grows_with_connection_count),
          TEST(test_fit_is_accurate_for_random_networks))
