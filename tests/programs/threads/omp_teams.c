// run: -t 1 --compute none
// run: -n 2 -t 5 --compute none
// run: -t 64
// native
#include <omp.h>
#include <pthread.h>
#include <unistd.h>

#include "check.h"

static int private_value;
#pragma omp threadprivate(private_value)

static void test_threadprivate(void)
{
    private_value = 100;
#pragma omp parallel copyin(private_value)
    private_value += omp_get_thread_num();
#pragma omp parallel
    {
        CHECK(private_value == 100 + omp_get_thread_num());
#pragma omp single copyprivate(private_value)
        private_value = -1;
        CHECK(private_value == -1);
    }
}

static void increment_nonatomically(int *count)
{
    const int old_count = *count;
    usleep(1);
    *count = old_count + 1;
}

static void test_exclusion(void)
{
    int counts[6] = { 0 }, team_size = omp_get_max_threads();
    long double total = 0;
    omp_lock_t lock;
    omp_nest_lock_t nest_lock;
    omp_init_lock(&lock);
    omp_init_nest_lock(&nest_lock);
#pragma omp parallel
    {
#pragma omp critical
        {
            increment_nonatomically(&counts[0]);
#pragma omp critical(inner)
            increment_nonatomically(&counts[1]);
        }
        while (!omp_test_lock(&lock))
            usleep(1);
        increment_nonatomically(&counts[2]);
        omp_unset_lock(&lock);
        omp_set_nest_lock(&nest_lock);
        CHECK(omp_test_nest_lock(&nest_lock) == 2);
        omp_unset_nest_lock(&nest_lock);
        increment_nonatomically(&counts[3]);
        omp_unset_nest_lock(&nest_lock);
#pragma omp atomic
        total += 0.5L;
        for (int i = 0; i < team_size; i++) {
#pragma omp single
            increment_nonatomically(&counts[4]);
        }
#pragma omp barrier
        for (int i = 0; i < 5; i++)
            CHECK(counts[i] == team_size);
    }
    CHECK(total == team_size * 0.5L);
    omp_destroy_lock(&lock);
    omp_destroy_nest_lock(&nest_lock);
}

static int count_nested_threads(void)
{
    int thread_mask = 0;
#pragma omp parallel num_threads(3) reduction(| : thread_mask)
    {
        const int outer_thread_num = omp_get_thread_num();
        omp_set_num_threads(2);
#pragma omp parallel reduction(| : thread_mask)
        {
            CHECK(omp_get_level() == 2 && omp_in_parallel());
            CHECK(omp_get_active_level() == omp_get_num_threads());
            CHECK(omp_get_ancestor_thread_num(1) == outer_thread_num && omp_get_team_size(1) == 3);
            CHECK(omp_get_ancestor_thread_num(3) == -1 && omp_get_team_size(0) == 1);
            thread_mask |= 1 << (2 * outer_thread_num + omp_get_thread_num());
        }
    }
    return __builtin_popcount(thread_mask);
}

static void test_nesting(void)
{
    const int max_threads = omp_get_max_threads();
    CHECK(count_nested_threads() == 3);
    omp_set_max_active_levels(2);
    CHECK(count_nested_threads() == 6 && count_nested_threads() == 6);
    CHECK(omp_get_max_threads() == max_threads && !omp_in_parallel());
#pragma omp parallel if (max_threads < 0)
    CHECK(omp_get_num_threads() == 1 && omp_get_level() == 1 && !omp_in_parallel());
}

static void *run_parallel_region(void *member_count)
{
#pragma omp parallel num_threads(3)
#pragma omp atomic
    ++*(int *)member_count;
    return NULL;
}

static void test_teams_of_pthreads(void)
{
    int member_count = 0;
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, run_parallel_region, &member_count);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    CHECK(member_count == 6);
}

static void test_target_on_host(void)
{
    int sum = 0, host_values[2] = { 1, 2 };
#pragma omp target teams distribute parallel for num_teams(3) reduction(+ : sum) map(sum)
    for (int i = 0; i < 100; i++)
        sum += i * omp_is_initial_device();
#pragma omp target firstprivate(host_values) map(sum)
    sum += ++host_values[1];
    CHECK(sum == 4953 && host_values[1] == 2);
}

int main(void)
{
    test_threadprivate();
    test_exclusion();
    test_nesting();
    test_teams_of_pthreads();
    test_target_on_host();
    finish_checks();
    return 0;
}
