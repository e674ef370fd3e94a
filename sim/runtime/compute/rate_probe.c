#include "sim/runtime/compute/rate_probe.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

#include "sim/runtime/compute/compute_timer.h"
#include "sim/runtime/compute/node_resources.h"

static constexpr int OBSERVED_WINDOW_COUNT = 6;
static constexpr int MAX_OBSERVED_STREAMS = 64;
static constexpr int64_t OBSERVED_WINDOW_WORK = 29;
static constexpr int64_t MIN_TIMED_WORK = 1024;
static constexpr int64_t MAX_TIMED_WORK = 32768;
/* A window that ends earlier than this measures mostly the timer. */
static constexpr int64_t MIN_RECORDED_WORK = 256;
/* The streams of the timed window fit in any host's L2 cache. */
static constexpr double MAX_STREAMED_BYTES = 160 << 10;
static constexpr int IRREGULAR_CHUNK_COUNT = 3;
static constexpr int64_t LINE_BYTES = 64;
/* A stream whose stride is unknown is prefetched this far, in case it is sequential. */
static constexpr int64_t IRREGULAR_PREFETCH_BYTES = 16 << 10;

/* With fewer samples, the range of an irregular stream is unknown. */
static constexpr int MIN_RANGE_SAMPLE_COUNT = 3;
/* Bounds the cost of a probe to about a millisecond. */
static constexpr float MAX_RANGE_BYTES = 4 << 20;

typedef struct {
    const BlockInfo *block;
    StreamInfo info;
    uintptr_t first_address, low_address, high_address;
    int sample_count;
} ObservedStream;

ProbeState probe_state;

static struct {
    int window_count, stream_count;
    double bytes_per_work; /* summed over the observed windows */
    ObservedStream streams[MAX_OBSERVED_STREAMS];
    CodeSite *site;
    int64_t fault_count;
    float operation_ns;
} probe;

static void observe_sample(const BlockSample *sample)
{
    probe.window_count++;
    int index = 0; /* of the block's first stream */
    while (index < probe.stream_count && probe.streams[index].block != sample->block)
        index++;
    for (uint32_t i = 0; i < sample->stream_count && index < MAX_OBSERVED_STREAMS; i++, index++) {
        const StreamInfo info = block_get_streams(sample->block)[i];
        const uintptr_t address = sample->addresses[i];
        if (info.stride_bytes)
            probe.bytes_per_work += (double)info.access_bytes / sample->block->work;
        if (index == probe.stream_count)
            probe.streams[probe.stream_count++] =
                (ObservedStream){ sample->block, info, address, address, address, 0 };
        ObservedStream *stream = &probe.streams[index];
        stream->low_address = MIN(stream->low_address, address);
        stream->high_address = MAX(stream->high_address, address);
        stream->sample_count++;
    }
}

/* A prefetch never faults, so the range may extend beyond the program's data. The processor drops
 * prefetches while its miss buffers are full, so they are issued in bursts. */
static void prefetch_lines(uintptr_t address, int64_t step_bytes, int64_t line_count)
{
    constexpr int LINES_PER_BURST = 8;
    constexpr float BURST_INTERVAL_NS = 40;
    for (int64_t i = 0; i < line_count; i++) {
        __builtin_prefetch((const void *)(address + i * step_bytes));
        if (i % LINES_PER_BURST == 0)
            compute_spin(BURST_INTERVAL_NS);
    }
    for (int64_t i = line_count - 1; i >= 0; i--)
        __builtin_prefetch((const void *)(address + i * step_bytes));
}

static void prefetch_stream(const ObservedStream *stream, int64_t work)
{
    const int64_t stride_bytes = stream->info.stride_bytes;
    const int64_t iteration_count =
        (work + OBSERVED_WINDOW_COUNT * 2 * OBSERVED_WINDOW_WORK) / stream->block->work +
        OBSERVED_WINDOW_COUNT;
    const int64_t max_line_count = (int64_t)MAX_STREAMED_BYTES / LINE_BYTES;
    if (stride_bytes == 0)
        prefetch_lines(stream->first_address, LINE_BYTES,
                       MIN(IRREGULAR_PREFETCH_BYTES, iteration_count * (int64_t)sizeof(double)) /
                               LINE_BYTES +
                           1);
    else if (llabs(stride_bytes) > stream->info.access_bytes + LINE_BYTES)
        prefetch_lines(stream->first_address, stride_bytes, MIN(iteration_count, max_line_count));
    else
        prefetch_lines(stream->first_address, stride_bytes < 0 ? -LINE_BYTES : LINE_BYTES,
                       MIN(iteration_count * llabs(stride_bytes) / LINE_BYTES + 1, max_line_count));
}

/* An irregular stream is most likely to return to the chunks that it used last. */
static void prefetch_irregular_chunks(const ReuseStack *stack)
{
    const int depth = MIN(stack->count, probe.stream_count + IRREGULAR_CHUNK_COUNT);
    for (int i = 0, count = 0; i < depth && count < IRREGULAR_CHUNK_COUNT; i++) {
        const ChunkEntry *entry = &stack->entries[i];
        if (!entry->is_irregular)
            continue;
        const uint32_t margin_bytes = CHUNK_BYTES / entry->sample_count;
        const uint32_t low = entry->low_offset - MIN(entry->low_offset, margin_bytes);
        const uint32_t high = MIN(entry->high_offset + margin_bytes, CHUNK_BYTES);
        prefetch_lines((entry->chunk << CHUNK_SHIFT) + low, LINE_BYTES, (high - low) / LINE_BYTES);
        count++;
    }
}

/* Prefetches the table in which an irregular `stream` looks up values, if the simulated caches hold
 * it. The host's may not, since other simulated threads use them. Returns false if the range is
 * unknown or too large. */
static bool prefetch_range(const ObservedStream *stream, CacheCapacity capacity)
{
    const uintptr_t span_bytes = stream->high_address - stream->low_address;
    if (stream->sample_count < MIN_RANGE_SAMPLE_COUNT ||
        (float)span_bytes > MIN(capacity.total_bytes, MAX_RANGE_BYTES))
        return false;
    /* Each end lies beyond the samples by span / (sample_count - 1) on average. */
    const int64_t margin_line_count =
        2 * (int64_t)span_bytes / (stream->sample_count - 1) / LINE_BYTES;
    prefetch_lines(stream->low_address, -LINE_BYTES, margin_line_count);
    prefetch_lines(stream->high_address, LINE_BYTES, margin_line_count);
    prefetch_lines(stream->low_address, LINE_BYTES, (int64_t)span_bytes / LINE_BYTES);
    return true;
}

static int64_t prepare_timed_window(Thread *thread)
{
    const double bytes_per_work = probe.bytes_per_work / OBSERVED_WINDOW_COUNT;
    /* A loop that soon calls the simulator needs little data. */
    const double max_work = probe.site->probe_work ? 2 * (double)probe.site->probe_work : INFINITY;
    const int64_t work =
        (int64_t)CLAMP(MIN(MAX_STREAMED_BYTES / MAX(bytes_per_work, 1e-3), max_work),
                       MIN_TIMED_WORK, MAX_TIMED_WORK);
    probe.fault_count = compute_get_fault_count();
    const CacheCapacity capacity = node_get_cache_capacity(thread);
    bool has_unknown_range = false;
    for (int i = 0; i < probe.stream_count; i++)
        if (probe.streams[i].info.stride_bytes == 0)
            has_unknown_range |= !prefetch_range(&probe.streams[i], capacity);
    if (has_unknown_range)
        prefetch_irregular_chunks(&thread->compute->reuse_stack);
    for (int i = 0; i < probe.stream_count; i++)
        prefetch_stream(&probe.streams[i], work);
    probe.operation_ns = compute_measure_operation_ns();
    return work;
}

int64_t probe_begin_window(Thread *thread, CodeSite *site, const BlockSample *sample)
{
    if (probe_state == PROBE_IDLE) {
        probe_state = PROBE_OBSERVING;
        probe.window_count = probe.stream_count = 0;
        probe.bytes_per_work = 0;
    }
    observe_sample(sample);
    if (probe.window_count < OBSERVED_WINDOW_COUNT)
        return OBSERVED_WINDOW_WORK + 7 * probe.window_count;
    probe_state = PROBE_TIMING;
    probe.site = site;
    return prepare_timed_window(thread);
}

void probe_record_window(int64_t work, int64_t elapsed_ns)
{
    probe.site->probe_work = MAX(work, probe.site->probe_work / 2);
    if (work < MIN_RECORDED_WORK || elapsed_ns <= 0)
        return;
    const float operation_ns = compute_measure_operation_ns();
    if (compute_get_fault_count() == probe.fault_count)
        code_site_add_rate(probe.site, (float)elapsed_ns / (float)work,
                           MAX(operation_ns, probe.operation_ns));
}

void probe_measure_copy(CodeSite *site, bool has_source)
{
    const float rate_ns = compute_measure_copy_ns_per_byte(has_source) * COPY_BYTES_PER_WORK;
    code_site_add_rate(site, rate_ns, compute_measure_operation_ns());
}
