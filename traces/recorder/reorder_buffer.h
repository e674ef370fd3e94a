/* Buffers events that arrive out of time order, and releases them in sorted batches. */
#pragma once

#include "traces/recorder/sequencer.h"

typedef enum {
    TRACE_EVENT_CREATE,
    TRACE_EVENT_DESTROY,
    TRACE_EVENT_PUSH,
    TRACE_EVENT_POP,
    TRACE_EVENT_SET_REGION,
    TRACE_EVENT_BEGIN_INTERVAL,
    TRACE_EVENT_END_INTERVAL,
    TRACE_EVENT_CHANGE_TEAM,
    TRACE_EVENT_COLLECTIVE,
    TRACE_EVENT_ADD,
    TRACE_EVENT_SEND,
    TRACE_EVENT_RECEIVE
} TraceEventKind;

typedef struct {
    uint64_t sort_key; /* 2 * time_ps, plus 1 to sort after the other events at that time */
    TraceEventKind kind;
    TraceId id;
    union {
        const TraceState *state;
        const TraceTeam *team;
        TraceCollective *collective;
        InFlightMessage *message;
        int64_t delta;
    };
} TraceEvent;

/* A zeroed buffer has capacity 0, so it is both empty and full. */
typedef struct {
    TraceEvent *pending, *ready, *scratch; /* arrays of `capacity` events */
    size_t pending_count, capacity;
} ReorderBuffer;

static inline bool reorder_buffer_is_full(const ReorderBuffer *buffer)
{
    return buffer->pending_count == buffer->capacity;
}

static inline void reorder_buffer_add_event(ReorderBuffer *buffer, const TraceEvent *event)
{
    buffer->pending[buffer->pending_count++] = *event;
}

/* Moves the events with sort_key <= `max_ready_key` to buffer->ready, stably sorted by key, and
 * returns their count. Afterwards `buffer` is at most half full. */
size_t reorder_buffer_extract_ready(ReorderBuffer *buffer, uint64_t max_ready_key);

void reorder_buffer_clear(ReorderBuffer *buffer);
