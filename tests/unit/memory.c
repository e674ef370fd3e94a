#include "models/memory/usage.h"

#include <glib.h>
#include <gsl/gsl_fit.h>
#include <math.h>

#include "models/memory/account.h"
#include "tests/unit/unit.h"

static constexpr int TRIAL_COUNT = 300;

static NodeParams make_node_params(Wiring wiring)
{
    return (NodeParams){
        .ram_bytes = UINT64_C(192) << 30,
        .mpi.wiring = wiring,
        .memory = { .process_bytes = 7000003,
                    .context_bytes = 50021,
                    .connection_bytes = 65536,
                    .address_bytes = 101,
                    .shm_pair_bytes = 4099 },
    };
}

static MemoryScenario make_random_shape(GRand *random)
{
    return (MemoryScenario){
        .process_count = g_rand_int_range(random, 1, 40),
        .processes_per_node = g_rand_int_range(random, 1, 9),
        .endpoint_count = g_rand_int_range(random, 1, 5),
    };
}

/* Enumerates every pair of contexts whose first context is on `node`. */
static LargeCount sum_bytes_over_pairs(const NodeParams *params, const MemoryScenario *shape,
                                       int node)
{
    const int contexts_per_process = shape->endpoint_count,
              contexts_per_node = shape->processes_per_node * contexts_per_process,
              context_count = shape->process_count * contexts_per_process;
    const MemoryParams *unit_costs = &params->memory;
    LargeCount bytes = 0;
    for (int a = node * contexts_per_node; a < MIN(context_count, (node + 1) * contexts_per_node);
         a++) {
        bytes += unit_costs->context_bytes +
                 (a % contexts_per_process
                      ? 0
                      : unit_costs->process_bytes + context_count * unit_costs->address_bytes);
        for (int b = 0; b < context_count; b++) {
            if (b / contexts_per_node == node)
                bytes += a / contexts_per_process != b / contexts_per_process
                             ? unit_costs->shm_pair_bytes
                             : 0;
            else if (params->mpi.wiring == WIRING_FULL ||
                     (params->mpi.wiring == WIRING_PER_NODE && b % contexts_per_node == 0))
                bytes += unit_costs->connection_bytes;
        }
    }
    return bytes;
}

static void test_closed_forms_equal_sum_over_pairs(void)
{
    static const Wiring wirings[] = { WIRING_FULL, WIRING_PER_NODE, WIRING_CONNECTIONLESS };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int trial = 0; trial < TRIAL_COUNT; trial++) {
        const NodeParams node = make_node_params(wirings[trial % 3]);
        const NodeParams connectionless = make_node_params(WIRING_CONNECTIONLESS);
        const MemoryScenario shape = make_random_shape(random);
        LargeCount max_node_bytes = 0;
        for (int i = 0; i * shape.processes_per_node < shape.process_count; i++)
            max_node_bytes = fmaxl(max_node_bytes, sum_bytes_over_pairs(&node, &shape, i));
        const MemoryUsage usage = memory_predict_usage(&node, &shape);
        CU_ASSERT(usage.peak_bytes == max_node_bytes);
        CU_ASSERT(usage.connectionless_bytes == sum_bytes_over_pairs(&connectionless, &shape, 0));
    }
}

static LargeCount predict_connection_count(Wiring wiring, int64_t node_count, int ppn,
                                           int endpoints)
{
    const NodeParams node = make_node_params(wiring);
    const MemoryScenario shape = { node_count * ppn, ppn, .endpoint_count = endpoints,
                                   .demand.peer_count = 6 };
    return memory_predict_usage(&node, &shape).connection_count;
}

static void test_full_wiring_is_linear_in_nodes_and_quadratic_in_contexts(void)
{
    const LargeCount base = predict_connection_count(WIRING_FULL, 1001, 8, 1);
    CU_ASSERT(base == 1000 * 64);
    CU_ASSERT(predict_connection_count(WIRING_FULL, 2001, 8, 1) == 2 * base);
    CU_ASSERT(predict_connection_count(WIRING_FULL, 1001, 16, 1) == 4 * base);
    CU_ASSERT(predict_connection_count(WIRING_FULL, 1001, 1, 8) == base);
}

static void test_on_demand_connections_are_capped_by_peer_count(void)
{
    CU_ASSERT(predict_connection_count(WIRING_ON_DEMAND, 1, 4, 1) == 0);
    CU_ASSERT(predict_connection_count(WIRING_ON_DEMAND, 2, 4, 1) == 4 * 4);
    CU_ASSERT(predict_connection_count(WIRING_ON_DEMAND, 100000, 4, 2) == 8 * 6);
}

static void test_large_allocation_does_not_overflow(void)
{
    const NodeParams node = make_node_params(WIRING_FULL);
    const MemoryScenario shape = { 256 * INT64_C(1000001), 256, .endpoint_count = 256 };
    const MemoryUsage usage = memory_predict_usage(&node, &shape);
    CU_ASSERT(usage.bytes[MEMORY_CONNECTIONS] == 1e6L * 0x1p48L);
    CU_ASSERT(!usage.fits);
}

static void test_max_node_count_is_largest_that_fits(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int trial = 0; trial < TRIAL_COUNT; trial++) {
        const NodeParams node = make_node_params(trial % 2 ? WIRING_FULL : WIRING_PER_NODE);
        MemoryScenario shape = make_random_shape(random);
        shape.demand.process_bytes = g_rand_double_range(random, 0, 50e9);
        const int64_t max_node_count = memory_find_max_nodes(&node, &shape);
        shape.process_count = max_node_count * shape.processes_per_node;
        CU_ASSERT(max_node_count == 0 || memory_predict_usage(&node, &shape).fits);
        shape.process_count += shape.processes_per_node;
        CU_ASSERT(!memory_predict_usage(&node, &shape).fits);
    }
    const NodeParams node = make_node_params(WIRING_ON_DEMAND);
    CU_ASSERT(memory_find_max_nodes(
                  &node, &(MemoryScenario){ .processes_per_node = 4, .demand.peer_count = 6 }) ==
              MEMORY_MAX_NODE_COUNT);
}

/* MPICH's hello world with 96 ranks per node, from pmodels/mpich issue 7199. A node has two
 * sockets. */
static void test_three_aurora_points_predict_larger_runs(void)
{
    static const double nodes[] = { 32, 64, 128, 256, 512, 768 };
    static const double socket_gb[] = { 22.53, 24.58, 28.16, 35.33, 50.18, 68.10 };
    const int ppn = 96;
    double fixed_gb, gb_per_node, unused;
    gsl_fit_linear(nodes, 1, socket_gb, 1, 3, &fixed_gb, &gb_per_node, &unused, &unused, &unused,
                   &unused);
    const NodeParams node = {
        .mpi.wiring = WIRING_CONNECTIONLESS,
        .memory = { .process_bytes = 2e9 * fixed_gb / ppn,
                    .address_bytes = 2e9 * gb_per_node / ppn / ppn },
    };
    for (int i = 3; i < 6; i++) {
        const MemoryUsage usage = memory_predict_usage(
            &node, &(MemoryScenario){ nodes[i] * ppn, .processes_per_node = ppn });
        CU_ASSERT(fabsl(usage.peak_bytes / (2e9 * socket_gb[i]) - 1) < 0.05);
    }
}

/* Blocks get future timestamps, as from threads whose clocks are ahead of the engine's. */
static void test_peak_is_independent_of_recording_order(void)
{
    constexpr int TIMESTAMP_COUNT = 60;
    constexpr int BLOCK_COUNT = 100;
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int trial = 0; trial < TRIAL_COUNT; trial++) {
        MemoryAccount account = { 0 };
        int64_t allocated_bytes[TIMESTAMP_COUNT] = { 0 }, peak_bytes = 0;
        for (int block = 0; block < BLOCK_COUNT; block++) {
            const int now_ps = block / 3, bytes = g_rand_int_range(random, 1, 1000);
            const int start_ps = now_ps + g_rand_int_range(random, 0, 10);
            const int end_ps = start_ps + g_rand_int_range(random, 0, 10);
            const unsigned column = g_rand_int_range(random, 0, MEMORY_COUNTER_WORKER_BYTES + 1);
            memory_account_record_change(
                &account, now_ps, &(MemoryChange){ end_ps, -bytes, column, .is_release = true });
            memory_account_record_change(
                &account, now_ps, &(MemoryChange){ start_ps, bytes, column, .is_release = false });
            for (int time_ps = start_ps; time_ps <= end_ps; time_ps++) {
                allocated_bytes[time_ps] += bytes;
                peak_bytes = MAX(peak_bytes, allocated_bytes[time_ps]);
            }
        }
        const MemoryUsage usage = memory_account_finalize(&account, peak_bytes - trial % 2);
        LargeCount sum = 0;
        for (MemoryCategory part = 0; part < MEMORY_CATEGORY_COUNT; part++)
            sum += usage.bytes[part];
        CU_ASSERT(usage.peak_bytes == peak_bytes && sum == peak_bytes && account.total_bytes == 0);
        CU_ASSERT(usage.fits == !(trial % 2));
    }
}

static int64_t record_correction(MemoryAccount *account, int now_ps, int time_ps, bool is_release)
{
    const int64_t index = memory_account_create_correction(account);
    memory_account_record_change(account, now_ps,
                                 &(MemoryChange){ time_ps, index, MEMORY_CORRECTION, is_release });
    return index;
}

static void test_resident_peak_excludes_untouched_bytes_of_live_blocks(void)
{
    constexpr int TIMESTAMP_COUNT = 60;
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (int trial = 0; trial < TRIAL_COUNT; trial++) {
        MemoryAccount account = { 0 };
        int64_t resident_bytes[TIMESTAMP_COUNT] = { 0 }, peak_bytes = 0;
        for (int block = 0; block < 100; block++) {
            const int now_ps = block / 3, bytes = g_rand_int_range(random, 1, 1000);
            const int untouched_bytes = g_rand_int_range(random, 0, bytes + 1);
            const int start_ps = now_ps + g_rand_int_range(random, 0, 10);
            const int end_ps = start_ps + g_rand_int_range(random, 0, 10);
            const int64_t start_index = record_correction(&account, now_ps, start_ps, false);
            memory_account_record_change(
                &account, now_ps, &(MemoryChange){ start_ps, bytes, MEMORY_APPLICATION, false });
            memory_account_record_change(
                &account, now_ps, &(MemoryChange){ end_ps, -bytes, MEMORY_APPLICATION, true });
            memory_account_set_correction(
                &account, record_correction(&account, now_ps, end_ps, true), -untouched_bytes);
            memory_account_set_correction(&account, start_index, untouched_bytes);
            for (int time_ps = start_ps; time_ps <= end_ps; time_ps++) {
                resident_bytes[time_ps] += bytes - untouched_bytes;
                peak_bytes = MAX(peak_bytes, resident_bytes[time_ps]);
            }
        }
        const MemoryUsage usage = memory_account_finalize(&account, peak_bytes - trial % 2);
        CU_ASSERT(usage.peak_bytes - usage.untouched_bytes == peak_bytes);
        CU_ASSERT(usage.fits == !(trial % 2));
    }
}

UNIT_MAIN(TEST(test_resident_peak_excludes_untouched_bytes_of_live_blocks),
          TEST(test_closed_forms_equal_sum_over_pairs),
          TEST(test_full_wiring_is_linear_in_nodes_and_quadratic_in_contexts),
          TEST(test_on_demand_connections_are_capped_by_peer_count),
          TEST(test_large_allocation_does_not_overflow),
          TEST(test_max_node_count_is_largest_that_fits),
          TEST(test_three_aurora_points_predict_larger_runs),
          TEST(test_peak_is_independent_of_recording_order))
