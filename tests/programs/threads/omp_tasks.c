// run: -t 1 --compute none
// run: -n 2 -t 4 --compute none
// run: -t 6
// native
#include <omp.h>
#include <unistd.h>

#include "timing.h"

static int compute_fibonacci(int n)
{
    int a = n, b = 0;
    if (n >= 2) {
#pragma omp task shared(a) final(n < 6)
        a = compute_fibonacci(n - 1);
#pragma omp task shared(b) if (n % 4)
        b = compute_fibonacci(n - 2);
#pragma omp taskwait
    }
    return a + b;
}

/* The checksum differs from the serial result unless the tasks run in dependency order. */
static unsigned compute_dependent_checksum(int defer_tasks)
{
    unsigned cells[5] = { 1, 2, 3, 4, 5 };
    for (int i = 0; i < 700; i++) {
        unsigned *source = &cells[i * i % 5], *target = &cells[i / 3 % 5];
#pragma omp task depend(in : *source) depend(inout : *target) if (defer_tasks && i % 50)
        {
            const unsigned source_value = *source;
            if (i % 7 == 0)
                usleep(i % 5);
            *target = *target * 31 + source_value + *source;
        }
    }
#pragma omp taskwait
    return cells[0] ^ cells[1] ^ cells[2] ^ cells[3] ^ cells[4];
}

static void test_taskgroup_waits_for_descendants(int length)
{
#ifndef __clang__ /* Clang does not support variable-length arrays in tasks. */
    int result = 0, copied[length];
    copied[length - 1] = 7;
#pragma omp taskgroup
    {
#pragma omp task shared(result) firstprivate(copied)
#pragma omp task shared(result) firstprivate(copied)
        {
            usleep(100);
            result = copied[length - 1];
        }
        copied[length - 1] = 0;
    }
    CHECK(result == 7);
#endif
}

static void test_taskloop(void)
{
    int visit_counts[100] = { 0 }, task_count = 0, is_first_iteration = 1;
#pragma omp taskloop grainsize(7) shared(visit_counts)
    for (int i = 99; i >= 0; i--)
        visit_counts[i]++;
#pragma omp taskloop num_tasks(9) shared(visit_counts, task_count) firstprivate(is_first_iteration)
    for (unsigned long long i = 1ULL << 63; i < (1ULL << 63) + 200; i += 2) {
        visit_counts[(i - (1ULL << 63)) / 2]++;
#pragma omp atomic
        task_count += is_first_iteration;
        is_first_iteration = 0;
    }
    CHECK(task_count == 9);
    for (int i = 0; i < 100; i++)
        CHECK(visit_counts[i] == 2);
}

/* The other threads reach the region's implicit barrier before any task is created. */
static void test_tasks_are_distributed(void)
{
    double start_s = 0;
#pragma omp parallel num_threads(4)
#pragma omp masked
    {
        usleep(1000);
        start_s = get_time_s();
        for (int i = 0; i < 20; i++) {
#pragma omp task
            usleep(2000);
        }
    }
    CHECK_ELAPSED(start_s, 0.01, 1e-3);
}

int main(void)
{
    const unsigned serial_checksum = compute_dependent_checksum(0);
#pragma omp parallel
#pragma omp single
    {
        CHECK(compute_fibonacci(18) == 2584);
        CHECK(compute_dependent_checksum(1) == serial_checksum);
        test_taskgroup_waits_for_descendants(33);
        test_taskloop();
#pragma omp task final(1)
#pragma omp task
        CHECK(omp_in_final());
    }
    CHECK(compute_fibonacci(10) == 55 && !omp_in_final());
    test_tasks_are_distributed();
    finish_checks();
    return 0;
}
