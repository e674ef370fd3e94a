#include "traces/recorder/sequencer.h"

#define NOTIFY_WRITERS(sequencer, method, ...)                                \
    do {                                                                      \
        for (TraceWriter **writer = (sequencer)->writers; *writer; writer++)  \
            if ((*writer)->method)                                            \
                (*writer)->method(*writer, __VA_ARGS__, (sequencer)->now_ps); \
    } while (0)

static TraceTrack *get_parent_track(TraceSequencer *sequencer, const TraceTrack *track)
{
    return track->container.parent ? (TraceTrack *)track->container.parent : &sequencer->root;
}

static void mark_dirty(TraceSequencer *sequencer, TraceTrack *track)
{
    if (track->dirty || !track->emitted)
        return;
    track->dirty = true;
    track->next_dirty = sequencer->dirty_tracks;
    sequencer->dirty_tracks = track;
}

static void emit_value(TraceSequencer *sequencer, TraceTrack *track)
{
    if (track->peak_value > MAX(track->value, track->emitted_value)) {
        track->emitted_value = track->peak_value;
        NOTIFY_WRITERS(sequencer, set_variable, &track->container, track->peak_value);
    }
    if (track->value != track->emitted_value)
        NOTIFY_WRITERS(sequencer, set_variable, &track->container, track->value);
    track->peak_value = track->emitted_value = track->value;
}

/* Deferring output until time advances omits zero-length compute states, and all values of a
 * variable except its peak and final value at each timestamp. */
static void flush_dirty_tracks(TraceSequencer *sequencer)
{
    for (TraceTrack *track = sequencer->dirty_tracks; track; track = track->next_dirty) {
        track->dirty = false;
        if (!track->alive)
            continue;
        if (track->container.kind != TRACE_THREAD) {
            emit_value(sequencer, track);
        } else if (track->depth == 0 && !track->computing) {
            track->computing = true;
            NOTIFY_WRITERS(sequencer, begin_state, &track->container,
                           track->compute_state ?: sequencer->compute_state, 0);
        }
    }
    sequencer->dirty_tracks = nullptr;
}

/* Emits the current state of `track` and of its descendants. */
static void emit_track(TraceSequencer *sequencer, TraceTrack *track)
{
    if (!track->alive || !track->selected || !sequencer->started ||
        !get_parent_track(sequencer, track)->emitted)
        return;
    track->emitted = true;
    NOTIFY_WRITERS(sequencer, create_container, &track->container);
    for (int depth = 0; depth < MIN(track->depth, MAX_STATE_DEPTH); depth++)
        NOTIFY_WRITERS(sequencer, begin_state, &track->container, track->states[depth], depth);
    track->peak_value = track->value;
    mark_dirty(sequencer, track);
    for (TraceTrack *child = track->first_child; child; child = child->next_sibling)
        emit_track(sequencer, child);
}

void sequencer_advance_time(TraceSequencer *sequencer, Picoseconds time_ps)
{
    if (G_UNLIKELY(!sequencer->started) && time_ps >= sequencer->start_ps) {
        sequencer->started = sequencer->root.emitted = true;
        sequencer->now_ps = sequencer->start_ps;
        for (TraceTrack *node = sequencer->root.first_child; node; node = node->next_sibling)
            emit_track(sequencer, node);
    }
    if (time_ps > sequencer->now_ps) {
        flush_dirty_tracks(sequencer);
        sequencer->now_ps = time_ps;
    }
}

void sequencer_create_track(TraceSequencer *sequencer, TraceTrack *track)
{
    TraceTrack *parent = get_parent_track(sequencer, track);
    if (track->alive || track->destroyed)
        return;
    if (parent != &sequencer->root)
        sequencer_create_track(sequencer, parent);
    track->destroyed = parent->destroyed;
    track->alive = !parent->destroyed;
    *(parent->last_child ? &parent->last_child->next_sibling : &parent->first_child) = track;
    parent->last_child = track;

    /* With a rank filter, a node is emitted together with its first selected process. */
    const bool selects_node = track->container.kind == TRACE_PROCESS && !parent->selected;
    parent->selected |= selects_node;
    emit_track(sequencer, selects_node ? parent : track);
}

static void end_compute_state(TraceSequencer *sequencer, TraceTrack *track)
{
    if (track->computing)
        NOTIFY_WRITERS(sequencer, end_state, &track->container, 0);
    track->computing = false;
}

void sequencer_destroy_track(TraceSequencer *sequencer, TraceTrack *track)
{
    if (!track->alive)
        return;
    for (TraceTrack *child = track->first_child; child; child = child->next_sibling)
        sequencer_destroy_track(sequencer, child);
    while (track->depth > 0)
        sequencer_pop_state(sequencer, track);
    if (track->emitted) {
        end_compute_state(sequencer, track);
        emit_value(sequencer, track);
        NOTIFY_WRITERS(sequencer, destroy_container, &track->container);
    }
    track->alive = false;
    track->destroyed = true;
}

void sequencer_push_state(TraceSequencer *sequencer, TraceTrack *track, const TraceState *state)
{
    sequencer_end_interval(sequencer, track);
    if (!track->alive || track->depth++ >= MAX_STATE_DEPTH)
        return;
    track->states[track->depth - 1] = state;
    end_compute_state(sequencer, track);
    if (track->emitted)
        NOTIFY_WRITERS(sequencer, begin_state, &track->container, state, track->depth - 1);
}

void sequencer_set_compute_state(TraceSequencer *sequencer, TraceTrack *track,
                                 const TraceState *state)
{
    end_compute_state(sequencer, track);
    track->compute_state = state;
    mark_dirty(sequencer, track);
}

void sequencer_pop_state(TraceSequencer *sequencer, TraceTrack *track)
{
    sequencer_end_interval(sequencer, track);
    if (track->depth == 0)
        return;
    track->depth--;
    if (track->depth >= MAX_STATE_DEPTH || !track->emitted)
        return;
    NOTIFY_WRITERS(sequencer, end_state, &track->container, track->depth);
    if (track->depth == 0)
        mark_dirty(sequencer, track);
}

void sequencer_begin_interval(TraceSequencer *sequencer, TraceTrack *track, const TraceState *state)
{
    if (!track->alive || (track->container.kind == TRACE_THREAD && track->depth == 0))
        return;
    sequencer_push_state(sequencer, track, state);
    track->in_interval = true;
}

void sequencer_end_interval(TraceSequencer *sequencer, TraceTrack *track)
{
    if (!track->in_interval)
        return;
    track->in_interval = false;
    sequencer_pop_state(sequencer, track);
}

void sequencer_change_team(TraceSequencer *sequencer, TraceTrack *track, const TraceTeam *team)
{
    if (!track->alive || !track->emitted)
        return;
    if (team)
        NOTIFY_WRITERS(sequencer, begin_team, &track->container, team);
    else
        NOTIFY_WRITERS(sequencer, end_team, &track->container);
}

void sequencer_describe_collective(TraceSequencer *sequencer, TraceTrack *track,
                                   const TraceCollective *collective)
{
    if (track->alive && track->emitted && track->depth > 0)
        NOTIFY_WRITERS(sequencer, describe_collective, &track->container, collective);
}

void sequencer_add_to_variable(TraceSequencer *sequencer, TraceTrack *track, int64_t delta)
{
    if (!track->alive)
        return;
    track->value += delta;
    track->peak_value = MAX(track->peak_value, track->value);
    mark_dirty(sequencer, track);
}

void sequencer_begin_message(TraceSequencer *sequencer, InFlightMessage *message)
{
    const TraceTrack *from = (const TraceTrack *)message->transfer.from;
    TraceTrack *to = (TraceTrack *)message->transfer.to;
    sequencer_create_track(sequencer, to);
    if (!from->emitted || !to->emitted)
        return;
    message->transfer.sequence_number = ++sequencer->emitted_message_count;
    list_append(&sequencer->in_flight_messages, &message->link);
    NOTIFY_WRITERS(sequencer, begin_message, &message->transfer);
}

void sequencer_end_message(TraceSequencer *sequencer, InFlightMessage *message, bool received)
{
    if (!message->transfer.sequence_number)
        return;
    message->transfer.received = received;
    list_remove(&sequencer->in_flight_messages, &message->link);
    NOTIFY_WRITERS(sequencer, end_message, &message->transfer);
}

void sequencer_finish_trace(TraceSequencer *sequencer)
{
    LIST_FOR_EACH (InFlightMessage, message, &sequencer->in_flight_messages, link)
        sequencer_end_message(sequencer, message, false);
    for (TraceTrack *node = sequencer->root.first_child; node; node = node->next_sibling)
        sequencer_destroy_track(sequencer, node);
    for (TraceWriter **writer = sequencer->writers; *writer; writer++)
        (*writer)->finish(*writer, sequencer->now_ps);
}
