#include <glib.h>

#include "models/compute/reuse_stack.h"
#include "models/compute/sample_set.h"
#include "tests/unit/unit.h"

static constexpr float MIB = 1 << 20;
static constexpr CacheCapacity CAPACITY = { 1 * MIB, 8 * MIB };
static constexpr uintptr_t BASE = 0x10000000;

/* Returns the traffic of the last of three sweeps over `size_bytes`, as multiples of that size. */
static CacheTraffic sweep_array(float size_bytes, bool is_store)
{
    constexpr int SAMPLE_BYTES = 8192;
    ReuseStack stack = { 0 };
    CacheTraffic total = { 0 };
    for (int sweep = 0; sweep < 3; sweep++) {
        total = (CacheTraffic){ 0 };
        for (uintptr_t offset = 0; offset < (uintptr_t)size_bytes; offset += SAMPLE_BYTES) {
            const SampledAccess access = { BASE + offset + sweep * (SAMPLE_BYTES / 2 - 1),
                                           SAMPLE_BYTES, 1, .is_store = is_store };
            const CacheTraffic traffic = reuse_stack_access(&stack, CAPACITY, &access);
            total.l3_bytes += traffic.l3_bytes / size_bytes;
            total.memory_bytes += traffic.memory_bytes / size_bytes;
        }
    }
    reuse_stack_clear(&stack);
    return total;
}

static void test_each_level_serves_the_sizes_that_it_holds(void)
{
    const CacheTraffic in_l2 = sweep_array(0.5F * MIB, false);
    CU_ASSERT(in_l2.l3_bytes == 0 && in_l2.memory_bytes == 0);
    const CacheTraffic in_l3 = sweep_array(4 * MIB, false);
    CU_ASSERT_DOUBLE_EQUAL(in_l3.l3_bytes, 1, 0.01);
    CU_ASSERT(in_l3.memory_bytes == 0);
    CU_ASSERT_DOUBLE_EQUAL(sweep_array(16 * MIB, false).memory_bytes, 0.78, 0.03);
    CU_ASSERT_DOUBLE_EQUAL(sweep_array(64 * MIB, false).memory_bytes, 1, 0.01);
    CU_ASSERT_DOUBLE_EQUAL(sweep_array(64 * MIB, true).memory_bytes, 2, 0.02);
}

static void test_many_concurrent_streams_all_come_from_memory(void)
{
    constexpr int STREAM_COUNT = 20;
    constexpr uintptr_t STREAM_BYTES = 4 << 20;
    ReuseStack stack = { 0 };
    float memory_bytes = 0;
    for (uintptr_t offset = 0; offset < STREAM_BYTES; offset += 4096)
        for (int stream = 0; stream < STREAM_COUNT; stream++) {
            const SampledAccess access = { BASE + stream * STREAM_BYTES + offset, 4096,
                                           .density = 1 };
            memory_bytes += reuse_stack_access(&stack, CAPACITY, &access).memory_bytes;
        }
    CU_ASSERT_DOUBLE_EQUAL(memory_bytes / (STREAM_COUNT * STREAM_BYTES), 1, 0.01);
    reuse_stack_clear(&stack);
}

/* Sweeps cyclically over lines that fall on the sets of a 12-way cache at random. */
static double simulate_miss_ratio(double distance_ratio)
{
    constexpr int SET_COUNT = 1024;
    constexpr int WAY_COUNT = 12;
    const int line_count = (int)(distance_ratio * SET_COUNT * WAY_COUNT);
    g_autoptr(GRand) generator = g_rand_new_with_seed(3);
    g_autofree int *sets = g_new(int, line_count), *ways = g_new0(int, SET_COUNT *WAY_COUNT);
    for (int line = 0; line < line_count; line++)
        sets[line] = g_rand_int_range(generator, 0, SET_COUNT);
    int miss_count = 0;
    for (int sweep = 0; sweep < 40; sweep++) {
        miss_count = 0;
        for (int line = 0; line < line_count; line++) {
            int *set = ways + sets[line] * WAY_COUNT;
            bool is_hit = false;
            for (int way = 0; way < WAY_COUNT; way++)
                is_hit |= set[way] == line + 1;
            if (!is_hit)
                set[g_rand_int_range(generator, 0, WAY_COUNT)] = line + 1;
            miss_count += !is_hit;
        }
    }
    return (double)miss_count / line_count;
}

static void test_miss_ratio_agrees_with_a_simulated_cache(void)
{
    for (int quarters = 2; quarters <= 16; quarters += quarters / 2)
        CU_ASSERT_DOUBLE_EQUAL(cache_get_miss_ratio((float)quarters / 4),
                               simulate_miss_ratio(quarters / 4.0), 0.04);
}

static void test_small_hot_arrays_in_many_chunks_stay_in_l2(void)
{
    g_autoptr(GRand) generator = g_rand_new_with_seed(1);
    ReuseStack stack = { 0 };
    float late_bytes = 0;
    for (int i = 0; i < 20000; i++) {
        const uintptr_t address = BASE + g_rand_int_range(generator, 0, 100) * CHUNK_BYTES +
                                  g_rand_int_range(generator, 0, 2048);
        const CacheTraffic traffic =
            reuse_stack_access(&stack, CAPACITY, &(SampledAccess){ address, 30000, .density = 1 });
        late_bytes += i > 10000 ? traffic.l3_bytes + traffic.memory_bytes : 0;
    }
    CU_ASSERT(late_bytes < 100 * 2048); /* no array is loaded twice */
    reuse_stack_clear(&stack);
}

static void test_quantiles_survive_thinning(void)
{
    g_autoptr(GRand) generator = g_rand_new_with_seed(2);
    SampleSet set = { 0 };
    for (int i = 0; i < 5000; i++)
        sample_set_add(&set, (float)g_rand_double(generator));
    CU_ASSERT_DOUBLE_EQUAL(sample_set_get_quantile(&set, 0.5F), 0.5, 0.1);
    for (int i = 1; i < set.count; i++)
        CU_ASSERT(set.values[i - 1] <= set.values[i]);
}

static void test_rare_delays_are_removed_and_recurring_work_is_kept(void)
{
    SampleSet set = { 0 };
    for (int i = 0; i < 96; i++)
        sample_set_add(&set, i % 16 == 0 ? 111 : 37);
    sample_set_add(&set, 76);
    sample_set_add(&set, 5000);
    CU_ASSERT(sample_set_remove_noise(&set, 76, 200) == 37);
    CU_ASSERT(sample_set_remove_noise(&set, 111, 200) == 111);
    CU_ASSERT(sample_set_remove_noise(&set, 5000, 200) == 5000);
}

UNIT_MAIN(TEST(test_each_level_serves_the_sizes_that_it_holds),
          TEST(test_many_concurrent_streams_all_come_from_memory),
          TEST(test_miss_ratio_agrees_with_a_simulated_cache),
          TEST(test_small_hot_arrays_in_many_chunks_stay_in_l2),
          TEST(test_quantiles_survive_thinning),
          TEST(test_rare_delays_are_removed_and_recurring_work_is_kept))
