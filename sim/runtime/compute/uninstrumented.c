#include "sim/runtime/compute/uninstrumented.h"

#include "sim/runtime/compute/code_site.h"
#include "sim/runtime/compute/compute_timer.h"
#include "sim/runtime/compute/first_touch.h"

/* Longer delays are descheduling, which the timer excludes. */
static constexpr float MAX_NOISE_NS = 200'000;
static constexpr uint64_t HOST_PAGE_BYTES = 4096;

uint64_t uninstrumented_get_key(const void *previous_call_site, const void *call_site)
{
    /* Only the offset within a page is the same in each process's copy of the program. */
    const uint64_t previous_offset = (uintptr_t)previous_call_site % HOST_PAGE_BYTES;
    const uint64_t offset = (uintptr_t)call_site % HOST_PAGE_BYTES;
    return UINT64_C(1) << 62 | previous_offset << 32 | offset << 16 | (previous_offset + offset);
}

TimedWindow uninstrumented_measure_window(Thread *thread, uint64_t key, int64_t work)
{
    int64_t fault_count = 0;
    const float elapsed_ns = (float)compute_get_elapsed_without_faults_ns(&fault_count);
    const float scale = (float)MAX(work, 1);
    SampleSet *samples = &code_site_get(key)->samples;
    sample_set_add(samples, elapsed_ns / scale);
    return (TimedWindow){
        .duration_ns =
            scale * sample_set_remove_noise(samples, elapsed_ns / scale, MAX_NOISE_NS / scale),
        .fault_ps = fault_count
                        ? first_touch_take_faults(thread->process, fault_count * HOST_PAGE_BYTES)
                        : 0,
    };
}
