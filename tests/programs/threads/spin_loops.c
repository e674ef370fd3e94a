// run: -n 2 --compute none
// run: -n 1
// native
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include "timing.h"

static volatile int flag;
static int atomic_flag_value;
static int plain_flag;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static long spin_count;

static void spin_on_volatile(void)
{
    while (!flag)
        continue;
}

static void spin_on_atomic(void)
{
    while (!__atomic_exchange_n(&atomic_flag_value, 0, __ATOMIC_SEQ_CST))
        continue;
}

static void spin_with_flush(void)
{
    while (!plain_flag) {
#pragma omp flush
    }
}

static void spin_with_counter(void)
{
    long count = 0;
    while (!flag)
        count++;
    spin_count = count;
}

static void spin_with_yield(void)
{
    while (!flag)
        sched_yield();
}

static void spin_with_sleep(void)
{
    while (!flag)
        usleep(1);
}

static void spin_under_lock(void)
{
    for (int seen = 0; !seen;) {
        pthread_mutex_lock(&mutex);
        seen = plain_flag;
        pthread_mutex_unlock(&mutex);
    }
}

static void test_wait(void (*wait_for_flag)(void))
{
    flag = plain_flag = atomic_flag_value = 0;
    const double start_s = get_time_s();
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        wait_for_flag();
        CHECK_ELAPSED(start_s, 0.1, 2e-3);
    } else {
        usleep(100000);
        pthread_mutex_lock(&mutex);
        flag = plain_flag = atomic_flag_value = 1;
        pthread_mutex_unlock(&mutex);
    }
}

/* No thread makes a function call inside the loop. */
static void test_token_ring(void)
{
    enum { THREAD_COUNT = 2, ROUND_COUNT = 300 };
    static volatile int token;
#pragma omp parallel num_threads(THREAD_COUNT)
    for (int next = omp_get_thread_num(); next < THREAD_COUNT * ROUND_COUNT; next += THREAD_COUNT) {
        while (token != next)
            continue;
        token = next + 1;
    }
    CHECK(token == THREAD_COUNT * ROUND_COUNT);
}

int main(void)
{
    test_wait(spin_on_volatile);
    test_wait(spin_on_atomic);
    test_wait(spin_with_flush);
    test_wait(spin_with_counter);
    test_wait(spin_with_yield);
    test_wait(spin_with_sleep);
    test_wait(spin_under_lock);
    CHECK(spin_count > 0);
    test_token_ring();
    finish_checks();
    return 0;
}
