/* Converts time-ordered but otherwise unvalidated events into the well-formed call sequence that
 * TraceWriter requires. */
#pragma once

#include "traces/writers/writer.h"

static constexpr int MAX_TRACE_WRITERS = 4;

/* A container and its current state. All fields except `container` start zeroed. */
typedef struct TraceTrack {
    TraceContainer container;
    Picoseconds creation_time_ps;
    struct TraceTrack *first_child, *last_child, *next_sibling;
    struct TraceTrack *next_dirty;
    bool selected; /* by the rank filter */
    bool alive, destroyed, emitted, dirty;
    bool computing;                     /* the compute state has been emitted and not yet ended */
    bool in_interval;                   /* the innermost state is from trace_record_interval() */
    const SourceNames *recorded_region; /* in the order of recording, not of time */
    const TraceState *compute_state;    /* nullptr for the sequencer's */
    int depth;
    const TraceState *states[MAX_STATE_DEPTH];
    int64_t value, peak_value, emitted_value; /* `peak_value` covers the current timestamp */
    int child_counts[TRACE_KIND_COUNT];
} TraceTrack;

typedef struct {
    TraceTransfer transfer;
    ListLink link;
    Picoseconds send_time_ps;
} InFlightMessage;

typedef struct {
    TraceWriter *writers[MAX_TRACE_WRITERS + 1]; /* null-terminated */
    const TraceState *compute_state;
    Picoseconds start_ps; /* nothing earlier is written */
    Picoseconds now_ps;
    bool started;
    TraceTrack root;
    TraceTrack *dirty_tracks; /* changed at the current timestamp */
    List in_flight_messages;
    uint64_t emitted_message_count;
} TraceSequencer;

/* Sets the time of subsequent calls to `time_ps`, unless that is earlier than the current time. */
void sequencer_advance_time(TraceSequencer *sequencer, Picoseconds time_ps);

/* Idempotent, because a message may create its receiver's track early. */
void sequencer_create_track(TraceSequencer *sequencer, TraceTrack *track);
void sequencer_destroy_track(TraceSequencer *sequencer, TraceTrack *track);
void sequencer_push_state(TraceSequencer *sequencer, TraceTrack *track, const TraceState *state);
void sequencer_set_compute_state(TraceSequencer *sequencer, TraceTrack *track,
                                 const TraceState *state);
void sequencer_pop_state(TraceSequencer *sequencer, TraceTrack *track);
void sequencer_begin_interval(TraceSequencer *sequencer, TraceTrack *track,
                              const TraceState *state);
void sequencer_end_interval(TraceSequencer *sequencer, TraceTrack *track);
/* `team` is nullptr to leave the innermost team. */
void sequencer_change_team(TraceSequencer *sequencer, TraceTrack *track, const TraceTeam *team);
void sequencer_describe_collective(TraceSequencer *sequencer, TraceTrack *track,
                                   const TraceCollective *collective);
void sequencer_add_to_variable(TraceSequencer *sequencer, TraceTrack *track, int64_t delta);
void sequencer_begin_message(TraceSequencer *sequencer, InFlightMessage *message);
void sequencer_end_message(TraceSequencer *sequencer, InFlightMessage *message, bool received);

/* Ends all open messages, states and containers, and finishes the writers. */
void sequencer_finish_trace(TraceSequencer *sequencer);
