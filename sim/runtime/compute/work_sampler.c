#include "sim/runtime/compute/work_sampler.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>

#include "sim/loader/image.h"
#include "sim/runtime/compute/compute_timer.h"
#include "sim/runtime/compute/memory_traffic.h"
#include "sim/runtime/compute/node_resources.h"
#include "sim/runtime/compute/uninstrumented.h"
#include "sim/runtime/polling/access_order.h"
#include "sim/runtime/profile/library_calls.h"
#include "sim/runtime/profile/profiler.h"

/* Windows grow with the interval, so that a short interval is resolved as finely as a long one. */
static constexpr int64_t FIRST_WINDOW_WORK = 128;
static constexpr int64_t MIN_WINDOW_WORK = 1024;
static constexpr int64_t MAX_WINDOW_WORK = 32768;
/* A stream may use only a part of a chunk per window, unless that makes windows shorter than this.
 */
static constexpr int64_t MIN_LIMITED_WINDOW_WORK = 8192;
/* Instrumented code is sampled in each loop, so it overruns its budget by less than this. */
static constexpr int64_t MAX_OVERRUN_WORK = 16384;
static constexpr int64_t WINDOWS_PER_DOUBLING = 4;
/* About a millisecond. */
static constexpr int64_t TIME_SLICE_WORK = 1 << 22;
static constexpr uint64_t COPY_SITE_KEY = 1;

[[gnu::visibility("default")]] WorkCounter __epsim_work;
[[gnu::visibility("default")]] int64_t __epsim_sample(const BlockInfo *block, int64_t budget, ...);
[[gnu::visibility("default")]] void __epsim_mark_call(uint64_t key, int64_t window_index);

ComputeInterval compute_interval;
void (*sampler_end_time_slice)(Thread *thread, const void *call_site);

static struct {
    bool is_measured;
    int64_t initial_budget;
    uint64_t random_state;
    CodeSite *site; /* nullptr in an interval's first window */
    bool has_copy;
    BlockSample sample;
} window;

static int64_t open_window(int64_t work)
{
    __epsim_work = (WorkCounter){ .budget = work, .window_index = __epsim_work.window_index + 1 };
    access_order_reset_thresholds();
    window.initial_budget = work;
    window.has_copy = false;
    if (window.is_measured)
        compute_start_timer();
    return work;
}

static CodeSite *use_site(CodeSite *site)
{
    if (!site->is_used) {
        site->is_used = true;
        site->next_used = compute_interval.used_sites;
        compute_interval.used_sites = site;
    }
    return site;
}

int64_t sampler_get_open_work(void)
{
    return MAX(0, window.initial_budget - __epsim_work.budget);
}

/* `site` may be nullptr. */
static void add_uncounted_time(CodeSite *site, double timed_ns, Picoseconds fault_ps)
{
    compute_interval.timed_ns += timed_ns;
    compute_interval.fault_ps += fault_ps;
    if (profile_is_on() && site) {
        site->timed_ns += timed_ns;
        site->fault_ps += (double)fault_ps;
    }
}

/* `timed_key` identifies the uninstrumented code that ran in the window, or is 0. */
static void close_window(Thread *thread, uint64_t timed_key)
{
    const int64_t work = sampler_get_open_work();
    compute_interval.work += work;
    if (!window.is_measured)
        return;
    /* A library has called back a function without a loop many times, as qsort() does. */
    if (!timed_key && __epsim_work.budget < -MAX_OVERRUN_WORK)
        timed_key = uninstrumented_get_key(thread->call_site, window.site);
    const bool is_timed = timed_key && !__epsim_work.performed_io;
    if (probe_state == PROBE_TIMING) {
        if (!timed_key && !__epsim_work.performed_io && !window.has_copy)
            probe_record_window(work, compute_get_elapsed_ns());
        probe_state = PROBE_IDLE;
    }
    if (is_timed) {
        const TimedWindow timed = uninstrumented_measure_window(thread, timed_key, work);
        const bool is_attributed =
            profile_is_on() && library_calls_divide_window(__epsim_work.window_index,
                                                           timed.duration_ns, timed.fault_ps);
        add_uncounted_time(is_attributed ? nullptr : window.site, timed.duration_ns,
                           timed.fault_ps);
    }
    if (!window.site) {
        compute_interval.unattributed_work += is_timed ? 0 : (double)work;
        return;
    }
    use_site(window.site)->work += is_timed ? 0 : (double)work;
    if (window.sample.stream_count && !is_timed)
        add_uncounted_time(window.site, 0,
                           traffic_record_window(thread, window.site, &window.sample, work));
}

/* Returns the longest window in which the cache model still sees each chunk of the sampled streams.
 */
static int64_t get_max_window_work(const BlockSample *sample)
{
    int64_t max_bytes = 1;
    for (uint32_t i = 0; i < sample->stream_count; i++) {
        const StreamInfo stream = block_get_streams(sample->block)[i];
        max_bytes = MAX(max_bytes, stream.access_bytes * (stream.stride_bytes ? 3 : 1));
    }
    return CLAMP((int64_t)CHUNK_BYTES * sample->block->work / max_bytes, MIN_LIMITED_WINDOW_WORK,
                 MAX_WINDOW_WORK);
}

/* The random length keeps the samples from falling on the same phase of a loop nest. The sequence
 * depends only on the thread's calls, so that threads with equal work get equal samples. */
static int64_t choose_window_work(void)
{
    int64_t mean = MAX(compute_interval.work / WINDOWS_PER_DOUBLING, MIN_WINDOW_WORK);
    if (mean > MIN_LIMITED_WINDOW_WORK)
        mean = MIN(mean, get_max_window_work(&window.sample));
    window.random_state = window.random_state * 6364136223846793005U + 1442695040888963407U;
    return mean * 3 / 4 + (int64_t)((window.random_state >> 32) * (uint64_t)(mean / 2) >> 32);
}

static int64_t plan_window(Thread *thread)
{
    window.site = code_site_get(window.sample.block->site_key);
    if (probe_state == PROBE_IDLE && !code_site_needs_probe(window.site))
        return choose_window_work();
    return probe_begin_window(thread, window.site, &window.sample);
}

int64_t __epsim_sample(const BlockInfo *block, int64_t budget, ...)
{
    /* A callback that the simulator runs inside a call is part of that call. */
    Thread *thread = thread_current;
    if (!thread || thread->call_depth > 0)
        return __epsim_work.budget = TIME_SLICE_WORK;

    const int saved_errno = errno;
    __epsim_work.budget = budget;
    close_window(thread, __epsim_work.uninstrumented_call);
    if (compute_interval.work >= TIME_SLICE_WORK && probe_state == PROBE_IDLE) {
        window.site = nullptr;
        open_window(0);
        sampler_end_time_slice(thread, __builtin_return_address(0));
    }
    int64_t work = TIME_SLICE_WORK;
    if (window.is_measured) {
        window.sample.block = block;
        window.sample.stream_count = -budget <= block->work ? block->stream_count : 0;
        va_list addresses;
        va_start(addresses, budget);
        for (uint32_t i = 0; i < window.sample.stream_count; i++)
            window.sample.addresses[i] = va_arg(addresses, uintptr_t);
        va_end(addresses);
        work = plan_window(thread);
        if (profile_is_on() && !window.site->location)
            window.site->location =
                source_location_get(thread->process, __builtin_return_address(0));
    }
    errno = saved_errno;
    return open_window(work);
}

void __epsim_count_copy(void *destination, const void *source, size_t size_bytes)
{
    Thread *thread = thread_current;
    if (!thread || thread->call_depth > 0)
        return;
    compute_interval.work += (int64_t)(size_bytes / COPY_BYTES_PER_WORK);
    if (!window.is_measured)
        return;
    const int saved_errno = errno;
    const bool is_paused = compute_pause_timer();
    CodeSite *site = use_site(code_site_get(COPY_SITE_KEY + (source != nullptr)));
    if (profile_is_on())
        library_calls_add_copy(thread, site, __builtin_return_address(0), size_bytes);
    if (code_site_needs_probe(site))
        probe_measure_copy(site, source != nullptr);
    site->work += (double)size_bytes / COPY_BYTES_PER_WORK;
    add_uncounted_time(site, 0, traffic_record_copy(thread, site, destination, source, size_bytes));
    window.has_copy = true;
    if (is_paused)
        compute_continue_timer(0);
    errno = saved_errno;
}

void __epsim_mark_call(uint64_t key, int64_t window_index)
{
    /* The callee has entered the simulator, and the budgets are equal by coincidence. */
    if (window_index != __epsim_work.window_index)
        return;
    __epsim_work.uninstrumented_call = key;
    if (profile_is_on() && window.is_measured)
        library_calls_mark_return(window_index, __builtin_return_address(0));
}

void sampler_begin_interval(const Thread *thread)
{
    compute_interval = (ComputeInterval){ 0 };
    window.is_measured = thread->process->simulation->config->compute == COMPUTE_MEASURED;
    window.site = nullptr;
    window.random_state = thread->call_count;
    open_window(window.is_measured ? FIRST_WINDOW_WORK : TIME_SLICE_WORK);
}

static bool is_library_code(const Process *process, const void *call_site)
{
    return call_site && process->image->module_count > 1 && !process_owns_code(process, call_site);
}

void sampler_end_interval(Thread *thread, const void *call_site)
{
    uint64_t timed_key = __epsim_work.uninstrumented_call;
    /* Instrumented code counts at least the call itself. */
    if (window.is_measured && !timed_key && window.initial_budget > 0 &&
        (sampler_get_open_work() == 0 ? !window.site : is_library_code(thread->process, call_site)))
        timed_key = uninstrumented_get_key(thread->call_site, call_site);
    close_window(thread, timed_key);
    probe_state = PROBE_IDLE;
}
