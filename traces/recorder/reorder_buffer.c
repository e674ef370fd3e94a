#include "traces/recorder/reorder_buffer.h"

static constexpr size_t INITIAL_CAPACITY = 1 << 13;
static constexpr int DIGIT_BITS = 11;
static constexpr int RADIX = 1 << DIGIT_BITS;

static void sort_by_digit(ReorderBuffer *buffer, size_t event_count, uint64_t min_key, int shift)
{
    TraceEvent *source = buffer->ready, *target = buffer->scratch;
    size_t offsets[RADIX + 1] = { 0 };
    for (size_t i = 0; i < event_count; i++)
        offsets[((source[i].sort_key - min_key) >> shift) % RADIX + 1]++;
    for (int digit = 1; digit < RADIX; digit++)
        offsets[digit] += offsets[digit - 1];
    for (size_t i = 0; i < event_count; i++)
        target[offsets[((source[i].sort_key - min_key) >> shift) % RADIX]++] = source[i];
    buffer->ready = target;
    buffer->scratch = source;
}

static void ensure_capacity(ReorderBuffer *buffer)
{
    if (2 * buffer->pending_count < buffer->capacity)
        return;
    buffer->capacity = MAX(INITIAL_CAPACITY, 2 * buffer->capacity);
    buffer->pending = g_renew(TraceEvent, buffer->pending, buffer->capacity);
    buffer->ready = g_renew(TraceEvent, buffer->ready, buffer->capacity);
    buffer->scratch = g_renew(TraceEvent, buffer->scratch, buffer->capacity);
}

/* A radix sort is several times faster than a heap, especially with thousands of ranks. */
size_t reorder_buffer_extract_ready(ReorderBuffer *buffer, uint64_t max_ready_key)
{
    size_t ready_count = 0, pending_count = 0;
    uint64_t min_key = UINT64_MAX, max_key = 0;
    for (size_t i = 0; i < buffer->pending_count; i++) {
        const TraceEvent event = buffer->pending[i];
        if (event.sort_key > max_ready_key) {
            buffer->pending[pending_count++] = event;
            continue;
        }
        buffer->ready[ready_count++] = event;
        min_key = MIN(min_key, event.sort_key);
        max_key = MAX(max_key, event.sort_key);
    }
    buffer->pending_count = pending_count;
    for (int shift = 0; ready_count && shift < 64 && (max_key - min_key) >> shift;
         shift += DIGIT_BITS)
        sort_by_digit(buffer, ready_count, min_key, shift);
    ensure_capacity(buffer);
    return ready_count;
}

void reorder_buffer_clear(ReorderBuffer *buffer)
{
    g_free(buffer->pending);
    g_free(buffer->ready);
    g_free(buffer->scratch);
}
