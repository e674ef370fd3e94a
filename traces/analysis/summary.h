/* The data of a run's page, accumulated in memory that does not grow with the length of the run. */
#pragma once

#include "traces/analysis/axis.h"

/* Time is divided into BIN_COUNT bins, whose width doubles whenever the last bin is full. */
static constexpr int BIN_COUNT = 2048;

/* The rows' bins are merged in pairs while all rows together have more than this many. */
static constexpr int MAX_ROW_BIN_TOTAL = 3 << 19;
static constexpr int STATE_BIN_COUNT = 256;

static constexpr int MATRIX_DIMENSION = 64;
static constexpr size_t MAX_STATE_EVENTS = 1000000;
static constexpr int MAX_TIMELINE_GAPS = 16;

/* An interval that the charts omit. Wire-up can take far longer than the rest of a run, so long
 * intervals with only start-up activity are omitted. A chart offset is the time since the start
 * minus the earlier gaps. */
typedef struct {
    Picoseconds offset_ps, duration_ps;
} TimelineGap;

typedef struct {
    Picoseconds time_ps;
    const TraceState *state; /* the state that begins, or nullptr if the innermost state ends */
} StateEvent;

typedef struct {
    int thread_counts[CATEGORY_COUNT]; /* threads currently in each category */
    Picoseconds binned_offset_ps;
    double (*time_ps)[CATEGORY_COUNT]; /* by bin, summed over threads */
    GArray *events;                    /* of StateEvent; kept while TraceSummary.exact is true */
} TimelineRow;

typedef struct {
    uint64_t message_count, bytes;
} MessageVolume;

/* The occurrences of one state that end in one time bin. */
typedef struct {
    uint64_t count;
    double total_ps;
    Picoseconds longest_ps, longest_start_ps;
    const TraceContainer *longest_thread;
} StateBin;

typedef struct {
    const TraceState *state; /* nullptr if no thread entered this state */
    StateBin bins[STATE_BIN_COUNT];
} StateTotal;

typedef struct {
    TraceWriter writer; /* all callbacks except `finish` are set */
    Picoseconds start_ps, now_ps;
    Picoseconds offset_ps; /* chart offset of `now_ps` */
    Picoseconds bin_width_ps;
    TimelineGap gaps[MAX_TIMELINE_GAPS];
    int gap_count;
    int thread_counts[CATEGORY_COUNT]; /* threads currently in each category */
    int container_counts[TRACE_KIND_COUNT];

    ContainerAxis threads;
    TimelineRow rows[MAX_AXIS_GROUPS + 1];
    bool exact; /* each thread has its own row, and all events are kept */
    size_t event_count;
    int row_bin_count;

    ContainerAxis endpoints;
    /* Indexed by the sender's slot, then by the receiver's slot. */
    MessageVolume matrix[MATRIX_DIMENSION + 1][MATRIX_DIMENSION + 1];
    MessageVolume volume;
    uint64_t unreceived_count;

    GArray *totals;                  /* of StateTotal, by state */
    int64_t memory_bytes[BIN_COUNT]; /* maximum over all nodes */
    GArray *container_states;        /* by container id */
} TraceSummary;

/* Returns the width of a bin if the time axis is divided into `bin_count` bins. */
static inline Picoseconds trace_summary_get_bin_width(const TraceSummary *summary, int bin_count)
{
    return summary->bin_width_ps * (BIN_COUNT / bin_count);
}

/* `summary` must be zeroed. No event may precede `start_ps`. */
void trace_summary_init(TraceSummary *summary, Picoseconds start_ps);

/* Must be called after the last writer callback. */
void trace_summary_finalize(TraceSummary *summary, Picoseconds end_ps);

void trace_summary_clear(TraceSummary *summary);
