#include "sim/runtime/compute/compute_timer.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

#include "models/compute/sample_set.h"

/* Being descheduled takes longer than this, so a shorter period is not checked against the CPU
 * time. A check costs a microsecond, and is repeated this often only while such periods occur. */
static constexpr int64_t MIN_CHECKED_NS = 50'000;
static constexpr int64_t IDLE_CHECK_INTERVAL_NS = 500'000;
static constexpr int FREQUENT_CHECK_COUNT = 2000;
/* The tick's length is measured over this period at first, and refined up to the second. */
static constexpr int64_t MIN_TICK_BASELINE_NS = 20'000;
static constexpr int64_t MAX_TICK_BASELINE_NS = 10'000'000;
static constexpr int CALIBRATION_SAMPLE_COUNT = 63;
static constexpr int REPETITION_COUNT = 16;
static constexpr size_t SMALL_BLOCK_BYTES = 64;
static constexpr size_t HOST_PAGE_BYTES = 4096;
static constexpr size_t COPY_BYTES = 64 << 10;

static struct {
    int64_t start_ticks, excluded_ticks, next_check_ticks;
    int64_t pause_ticks; /* 0 unless the timer is paused */
    int64_t checked_ticks, checked_cpu_ns, checked_fault_count;
    int frequent_check_count; /* the checks that remain at the interval MIN_CHECKED_NS */
    int64_t origin_ticks, origin_ns, baseline_ns;
    double tick_ns;
    float overhead_ns, exclusion_overhead_ns, allocation_ns, fault_ns, min_operation_ns;
} timer = { .min_operation_ns = INFINITY };

/* The processor's constant-rate counter is a third as expensive as clock_gettime(), and does not
 * wait for the program's outstanding loads. */
static inline int64_t read_ticks(void)
{
#ifdef __x86_64__
    return (int64_t)__builtin_ia32_rdtsc();
#else
    int64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#endif
}

/* Reads the counter after all earlier instructions have completed. */
static inline int64_t read_ordered_ticks(void)
{
#ifdef __x86_64__
    __builtin_ia32_lfence();
#else
    __asm__ volatile("isb" ::: "memory");
#endif
    return read_ticks();
}

void compute_spin(float duration_ns)
{
    const int64_t end_ticks = read_ticks() + (int64_t)(duration_ns / timer.tick_ns);
    while (read_ticks() < end_ticks)
        continue;
}

static float get_ns_since(int64_t start_ticks)
{
    return (float)((double)(read_ordered_ticks() - start_ticks) * timer.tick_ns) -
           timer.overhead_ns;
}

static int64_t read_clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static void measure_tick_length(void)
{
    timer.baseline_ns = read_clock_ns(CLOCK_MONOTONIC) - timer.origin_ns;
    timer.tick_ns =
        (double)timer.baseline_ns / (double)MAX(read_ordered_ticks() - timer.origin_ticks, 1);
}

static int64_t get_cpu_time_ns(void)
{
    return read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

int64_t compute_get_fault_count(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

[[gnu::noinline]] static void record_checkpoint(void)
{
    if (timer.baseline_ns < MAX_TICK_BASELINE_NS)
        measure_tick_length();
    timer.checked_fault_count = compute_get_fault_count();
    timer.checked_cpu_ns = get_cpu_time_ns();
    const int64_t interval_ns =
        timer.frequent_check_count > 0 ? MIN_CHECKED_NS : IDLE_CHECK_INTERVAL_NS;
    timer.frequent_check_count -= timer.frequent_check_count > 0;
    timer.start_ticks = timer.checked_ticks = read_ordered_ticks();
    timer.next_check_ticks = timer.checked_ticks + (int64_t)((double)interval_ns / timer.tick_ns);
}

void compute_start_timer(void)
{
    timer.excluded_ticks = timer.pause_ticks = 0;
    timer.start_ticks = read_ticks();
    if (G_UNLIKELY(timer.start_ticks > timer.next_check_ticks))
        record_checkpoint();
}

bool compute_pause_timer(void)
{
    if (timer.pause_ticks || timer.tick_ns == 0)
        return false;
    timer.pause_ticks = read_ticks();
    return true;
}

void compute_continue_timer(float replacement_ns)
{
    if (!timer.pause_ticks)
        return;
    timer.excluded_ticks +=
        read_ticks() - timer.pause_ticks +
        (int64_t)((timer.exclusion_overhead_ns - replacement_ns) / timer.tick_ns);
    timer.pause_ticks = 0;
}

int64_t compute_get_elapsed_ns(void)
{
    compute_continue_timer(0);
    const double elapsed_ns = get_ns_since(timer.start_ticks);
    double used_ns = elapsed_ns;
    if (elapsed_ns > MIN_CHECKED_NS)
        used_ns = (double)(get_cpu_time_ns() - timer.checked_cpu_ns) -
                  (double)(timer.start_ticks - timer.checked_ticks) * timer.tick_ns;
    return (int64_t)MAX(0, MIN(elapsed_ns, used_ns) - (double)timer.excluded_ticks * timer.tick_ns);
}

/* Returns the median host time of `action(buffer, i)` for each i. */
static float measure_median_ns(void (*action)(char *buffer, int index), char *buffer)
{
    SampleSet samples = { 0 };
    for (int i = 0; i < CALIBRATION_SAMPLE_COUNT; i++) {
        const int64_t start_ticks = read_ordered_ticks();
        action(buffer, i);
        sample_set_add(&samples, get_ns_since(start_ticks));
    }
    return sample_set_get_quantile(&samples, 0.5F);
}

static void do_nothing([[maybe_unused]] char *buffer, [[maybe_unused]] int index)
{
}

static void repeat_pause([[maybe_unused]] char *buffer, [[maybe_unused]] int index)
{
    for (int i = 0; i < REPETITION_COUNT; i++)
        if (compute_pause_timer())
            compute_continue_timer(0);
}

static void repeat_allocation([[maybe_unused]] char *buffer, [[maybe_unused]] int index)
{
    for (int i = 0; i < REPETITION_COUNT / 2; i++) {
        void *volatile block = malloc(SMALL_BLOCK_BYTES);
        free(block);
    }
}

void compute_end_allocation(const bool *is_paused)
{
    if (*is_paused)
        compute_continue_timer(timer.allocation_ns);
}

static void touch_page(char *buffer, int index)
{
    ((volatile char *)buffer)[index * HOST_PAGE_BYTES] = 1;
}

/* Volatile, so that the compiler calls the C library as a program would. */
static volatile size_t copy_bytes = COPY_BYTES;

float compute_measure_copy_ns_per_byte(bool has_source)
{
    constexpr int RUN_COUNT = 4; /* the first ones load the cache */
    static alignas(HOST_PAGE_BYTES) char buffer[2 * COPY_BYTES];
    float min_ns = INFINITY;
    for (int i = 0; i < RUN_COUNT; i++) {
        const int64_t start_ticks = read_ordered_ticks();
        if (has_source)
            memcpy(buffer + COPY_BYTES, buffer, copy_bytes);
        else
            memset(buffer, i, copy_bytes);
        __asm__ volatile("" : : "r"(buffer) : "memory");
        min_ns = fminf(min_ns, get_ns_since(start_ticks));
    }
    return MAX(min_ns, 1) / COPY_BYTES;
}

static float measure_fault_ns(void)
{
    constexpr size_t size_bytes = CALIBRATION_SAMPLE_COUNT * HOST_PAGE_BYTES;
    char *buffer =
        mmap(nullptr, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    g_assert(buffer != MAP_FAILED);
    const float median_ns = measure_median_ns(touch_page, buffer);
    munmap(buffer, size_bytes);
    return median_ns;
}

int64_t compute_get_elapsed_without_faults_ns(int64_t *fault_count)
{
    const int64_t elapsed_ns = compute_get_elapsed_ns();
    *fault_count = 0;
    if (elapsed_ns <= MIN_CHECKED_NS)
        return elapsed_ns;
    *fault_count = compute_get_fault_count() - timer.checked_fault_count;
    timer.frequent_check_count = FREQUENT_CHECK_COUNT;
    timer.next_check_ticks = 0;
    if (*fault_count > 0 && timer.fault_ns == 0)
        timer.fault_ns = measure_fault_ns();
    return MAX(0, elapsed_ns - (int64_t)((double)*fault_count * timer.fault_ns));
}

[[gnu::noinline]] float compute_measure_operation_ns(void)
{
    constexpr int ITERATION_COUNT = 128;
    constexpr int UNROLL_COUNT = 8;
    uint64_t a = 0, b = 0, c = 0, d = 0, e = 0, f = 0;
    const int64_t start_ticks = read_ordered_ticks();
    for (uint64_t i = 0; i < ITERATION_COUNT; i++) {
#pragma GCC unroll 8
        for (int j = 0; j < UNROLL_COUNT; j++) {
            a ^= i, b ^= i, c ^= i, d ^= i, e ^= i, f ^= i;
            __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e), "+r"(f));
        }
    }
    const float elapsed_ns = get_ns_since(start_ticks);
    const float operation_ns = MAX(elapsed_ns, 1) / (ITERATION_COUNT * UNROLL_COUNT * 6);
    timer.min_operation_ns = MIN(timer.min_operation_ns, operation_ns);
    return operation_ns;
}

float compute_get_min_operation_ns(void)
{
    return timer.min_operation_ns;
}

void compute_calibrate_timer(void)
{
    timer.origin_ns = read_clock_ns(CLOCK_MONOTONIC);
    timer.origin_ticks = read_ordered_ticks();
    do
        measure_tick_length();
    while (timer.baseline_ns < MIN_TICK_BASELINE_NS);
    timer.overhead_ns = measure_median_ns(do_nothing, nullptr);
    /* A pause measures about one reading of the counter as part of itself, and omits the other. */
    timer.exclusion_overhead_ns = measure_median_ns(repeat_pause, nullptr) / REPETITION_COUNT / 2;
    timer.allocation_ns = measure_median_ns(repeat_allocation, nullptr) / REPETITION_COUNT;
}
