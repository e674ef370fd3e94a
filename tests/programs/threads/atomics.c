// run: -t 4
// run: -n 2 -t 3 --compute none
// native
#include <omp.h>
#include <unistd.h>

#include "timing.h"

#define MEMORY_ORDER __ATOMIC_SEQ_CST

static void run_busy_loop(int step_count)
{
    for (volatile double x = 0; step_count > 0; step_count--)
        x = x * 1.0000001 + 1;
}

static void test_return_values(void)
{
    unsigned char bits = 0xf0;
    CHECK(__atomic_fetch_or(&bits, 3, MEMORY_ORDER) == 0xf0 &&
          __atomic_fetch_and(&bits, 0x3f, MEMORY_ORDER) == 0xf3);
    CHECK(__atomic_fetch_xor(&bits, 1, MEMORY_ORDER) == 0x33 &&
          __atomic_fetch_sub(&bits, 0x33, MEMORY_ORDER) == 0x32);
    CHECK(__atomic_exchange_n(&bits, 7, MEMORY_ORDER) == 0xff && __atomic_is_lock_free(1, &bits));
    short word = -2, expected = 5;
    CHECK(!__atomic_compare_exchange_n(&word, &expected, 9, 0, MEMORY_ORDER, MEMORY_ORDER));
    CHECK(expected == -2 && __atomic_nand_fetch(&word, 6, MEMORY_ORDER) == ~6);
    _Atomic double sum = 1;
    sum += 0.5;
    CHECK((double)sum == 1.5);

    char text[8], *volatile pointer = NULL;
    CHECK(__sync_bool_compare_and_swap(&pointer, 0, text) &&
          __sync_add_and_fetch(&pointer, (char *)2) == text + 2);
    CHECK(__sync_val_compare_and_swap(&pointer, text, NULL) == text + 2);
    CHECK(__sync_lock_test_and_set(&pointer, text) == text + 2 && pointer == text);
    __sync_lock_release(&pointer);
    CHECK(!pointer);
}

static void test_concurrent_sums(void)
{
    long count = 0, guarded_count = 0;
    double sum = 0;
    static int lock;
#pragma omp parallel for
    for (int i = 0; i < 20000; i++) {
#pragma omp atomic
        count++;
#pragma omp atomic
        sum += i;
        while (__sync_lock_test_and_set(&lock, 1))
            continue;
        guarded_count++;
        __sync_lock_release(&lock);
    }
    CHECK(count == 20000 && guarded_count == 20000 && sum == 10000.0 * 19999);
}

/* Each thread waits for thread_index + `direction`, regardless of the host's scheduling order. */
static void test_pipeline(int direction)
{
    enum { THREAD_COUNT = 3, STAGE_COUNT = 4 };
    _Atomic int completed_stages[THREAD_COUNT] = { 0 };
    double end_times_s[THREAD_COUNT][STAGE_COUNT];
#pragma omp parallel num_threads(THREAD_COUNT)
    for (int stage = 0, thread_index = omp_get_thread_num(), predecessor = thread_index + direction;
         stage < STAGE_COUNT; stage++) {
        if (predecessor >= 0 && predecessor < THREAD_COUNT) {
            while (completed_stages[predecessor] <= stage)
                continue;
            CHECK(get_time_s() >= end_times_s[predecessor][stage]);
        }
        run_busy_loop(20000);
        end_times_s[thread_index][stage] = get_time_s();
        completed_stages[thread_index]++;
    }
}

static void test_counting_wait(void)
{
    static _Atomic int flag;
    const double start_s = get_time_s();
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 0) {
        for ([[maybe_unused]] volatile long spin_count = 0; !flag;)
            spin_count++;
        CHECK_ELAPSED(start_s, 0.05, 0.01);
    } else {
        usleep(50000);
        flag = 1;
    }
}

static void test_wait_under_lock(void)
{
    static char lock;
    static int ready;
    const double start_s = get_time_s();
#pragma omp parallel num_threads(3)
    for (int seen = 0, is_writer = omp_get_thread_num() == 2; !seen;) {
        if (is_writer)
            usleep(10000);
        while (__atomic_test_and_set(&lock, MEMORY_ORDER))
            continue;
        seen = ready |= is_writer;
        __atomic_clear(&lock, MEMORY_ORDER);
    }
    CHECK_ELAPSED(start_s, 0.01, 0.05);
}

int main(void)
{
    test_return_values();
    test_concurrent_sums();
    test_pipeline(-1);
    test_pipeline(1);
    test_counting_wait();
    test_wait_under_lock();
    finish_checks();
    return 0;
}
