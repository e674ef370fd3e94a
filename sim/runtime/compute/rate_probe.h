/* Measures the host time per unit of work at a code site with the data in the host's cache, which
 * is the site's core time. A probe observes a few short windows to find the streams
 * of the running loop, prefetches their data, and times the next window. */
#pragma once

#include "sim/base/instrumentation.h"
#include "sim/runtime/compute/code_site.h"
#include "sim/runtime/thread.h"

/* A basic block at the moment at which it was sampled. */
typedef struct {
    const BlockInfo *block;
    uint32_t stream_count; /* 0 if the budget expired in another block */
    uintptr_t addresses[MAX_BLOCK_STREAMS];
} BlockSample;

static inline const StreamInfo *block_get_streams(const BlockInfo *block)
{
    return (const StreamInfo *)(block + 1);
}

typedef enum { PROBE_IDLE, PROBE_OBSERVING, PROBE_TIMING } ProbeState;

extern ProbeState probe_state;

/* Starts or continues a probe with the running `thread`'s window that begins at `sample` in `site`.
 * Returns the work after which the window must end. */
int64_t probe_begin_window(Thread *thread, CodeSite *site, const BlockSample *sample);

/* Ends a probe in PROBE_TIMING, whose window did `work` in `elapsed_ns`. */
void probe_record_window(int64_t work, int64_t elapsed_ns);

/* Adds a measurement of memcpy, or of memset unless `has_source`, to `site`. */
void probe_measure_copy(CodeSite *site, bool has_source);
