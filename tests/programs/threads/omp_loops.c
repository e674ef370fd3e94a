// run: -t 1 --compute none
// run: -t 4 --compute none
// run: -n 2 -t 7
// native
#include <limits.h>
#include <omp.h>
#include <string.h>
#include <unistd.h>

#include "timing.h"

#define PRAGMA(...) _Pragma(#__VA_ARGS__)

enum { ITERATION_COUNT = 101 };

static int visit_counts[ITERATION_COUNT], visit_order[ITERATION_COUNT], ordered_count;

static void record_visit(unsigned long long i)
{
    CHECK(i < ITERATION_COUNT);
#pragma omp atomic
    visit_counts[i]++;
}

static void check_visit_counts(int expected_count)
{
    for (int i = 0; i < ITERATION_COUNT; i++)
        CHECK(visit_counts[i] == expected_count);
    memset(visit_counts, 0, sizeof visit_counts);
}

static void check_visit_order(void)
{
    CHECK(ordered_count == ITERATION_COUNT);
    for (int i = 0; i < ITERATION_COUNT; i++)
        CHECK(visit_order[i] == i);
    ordered_count = 0;
}

/* Loop bounds that are not compile-time constants. */
static volatile unsigned long long large_base = ULLONG_MAX - 3 * ITERATION_COUNT;
static volatile long zero_bound = 0;

// clang-format off
#define TEST_SCHEDULE(name, ...)                                                      \
    static void name(void)                                                            \
    {                                                                                 \
        const unsigned long long base = large_base;                                   \
        int last = -1;                                                                \
        PRAGMA(omp parallel for schedule(__VA_ARGS__))                                \
        for (int i = 0; i < ITERATION_COUNT; i++)                                     \
            record_visit(i);                                                          \
        PRAGMA(omp parallel)                                                          \
        {                                                                             \
            PRAGMA(omp for schedule(__VA_ARGS__) nowait)                              \
            for (long i = 2 * ITERATION_COUNT - 52; i > -52; i -= 2)                  \
                record_visit((i + 50) / 2);                                           \
            PRAGMA(omp for schedule(__VA_ARGS__) nowait)                              \
            for (unsigned long long i = base; i < base + 3 * ITERATION_COUNT; i += 3) \
                record_visit((i - base) / 3);                                         \
            PRAGMA(omp for schedule(__VA_ARGS__))                                     \
            for (long i = 0; i < zero_bound; i++)                                     \
                record_visit(ITERATION_COUNT);                                        \
            PRAGMA(omp for schedule(__VA_ARGS__) lastprivate(last))                   \
            for (int i = 0; i < ITERATION_COUNT; i++)                                 \
                last = i;                                                             \
            PRAGMA(omp for schedule(__VA_ARGS__) ordered)                             \
            for (int i = 0; i < ITERATION_COUNT; i++) {                               \
                usleep(i * 7 % 5);                                                    \
                PRAGMA(omp ordered)                                                   \
                visit_order[ordered_count++] = i;                                     \
            }                                                                         \
        }                                                                             \
        CHECK(last == ITERATION_COUNT - 1);                                           \
        check_visit_counts(3);                                                        \
        check_visit_order();                                                          \
    }
// clang-format on

TEST_SCHEDULE(test_static, static)
TEST_SCHEDULE(test_static_chunks, static, 3)
TEST_SCHEDULE(test_dynamic, dynamic, 4)
TEST_SCHEDULE(test_monotonic, monotonic : dynamic)
TEST_SCHEDULE(test_guided, guided, 2)
TEST_SCHEDULE(test_runtime, runtime)

static void test_runtime_static_is_static(void)
{
    int owners[ITERATION_COUNT];
    omp_set_schedule(omp_sched_static, 0);
#pragma omp parallel
    {
#pragma omp for schedule(static)
        for (int i = 0; i < ITERATION_COUNT; i++)
            owners[i] = omp_get_thread_num();
#pragma omp for schedule(runtime)
        for (int i = 0; i < ITERATION_COUNT; i++)
            CHECK(owners[i] == omp_get_thread_num());
    }
}

static void test_dynamic_balances_load(void)
{
#pragma omp parallel num_threads(4)
    {
#pragma omp barrier
        const double start_s = get_time_s();
#pragma omp for schedule(dynamic)
        for (int i = 0; i < 31; i++)
            usleep(i == 0 ? 10000 : 1000);
        CHECK_ELAPSED(start_s, 0.009, 2e-3);
    }
}

static void test_doacross(void)
{
    static unsigned path_counts[12][12];
#pragma omp parallel for ordered(2) schedule(runtime)
    for (int i = 0; i < 12; i++)
        for (int j = 0; j < 12; j++) {
#pragma omp ordered doacross(sink : i - 1, j) doacross(sink : i, j - 1)
            usleep((i * 5 + j) % 3);
            path_counts[i][j] = i && j ? path_counts[i - 1][j] + path_counts[i][j - 1] : 1;
#pragma omp ordered doacross(source:)
        }
    CHECK(path_counts[11][11] == 705432);
    memset(path_counts, 0, sizeof path_counts);
}

static void run_orphaned_loop(void)
{
#pragma omp for schedule(dynamic)
    for (int i = 0; i < ITERATION_COUNT; i++)
        record_visit(i);
}

static void test_sections(void)
{
    int sum = 0;
#pragma omp parallel sections reduction(+ : sum)
    {
        sum += 1;
#pragma omp section
        sum += 2;
    }
#pragma omp parallel reduction(+ : sum)
    for (int round = 0; round < 3; round++) {
#pragma omp sections nowait
        {
            sum += 10;
#pragma omp section
            sum += 100;
        }
    }
    CHECK(sum == 333);
}

int main(void)
{
    test_static();
    test_static_chunks();
    test_dynamic();
    test_monotonic();
    test_guided();
    for (int kind = omp_sched_static; kind <= omp_sched_auto; kind++)
        for (int chunk_size = 0; chunk_size <= 5; chunk_size += 5) {
            omp_set_schedule(kind, chunk_size);
            test_runtime();
            test_doacross();
        }
    test_runtime_static_is_static();
    test_dynamic_balances_load();
    test_sections();
    run_orphaned_loop();
#pragma omp parallel
    run_orphaned_loop();
    check_visit_counts(2);
    finish_checks();
    return 0;
}
