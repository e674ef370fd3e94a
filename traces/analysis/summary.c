#include "traces/analysis/summary.h"

/* A thread's states, or a node's memory. */
typedef struct {
    const TraceState *states[MAX_STATE_DEPTH];
    Picoseconds start_ps[MAX_STATE_DEPTH];
    const TraceState *innermost;
    int64_t memory_bytes;
    Picoseconds memory_offset_ps;
} ContainerState;

static ContainerState *get_container_state(TraceSummary *summary, const TraceContainer *container)
{
    return &g_array_index(summary->container_states, ContainerState, container->id);
}

static void merge_state_bin(StateBin *target, StateBin source)
{
    source.count += target->count;
    source.total_ps += target->total_ps;
    if (!target->count || source.longest_ps > target->longest_ps)
        *target = source;
    target->count = source.count;
    target->total_ps = source.total_ps;
}

static void widen_state_bins(StateBin *bins)
{
    for (int bin = 1; bin < STATE_BIN_COUNT; bin++) {
        merge_state_bin(&bins[bin / 2], bins[bin]);
        bins[bin] = (StateBin){ 0 };
    }
}

static void widen_row_bins(TraceSummary *summary)
{
    for (int slot = 0; slot < summary->threads.group_count; slot++) {
        double (*time_ps)[CATEGORY_COUNT] = summary->rows[slot].time_ps;
        for (int bin = 1; time_ps && bin < summary->row_bin_count; bin++)
            for (StateCategory category = 0; category < CATEGORY_COUNT; category++) {
                time_ps[bin / 2][category] += time_ps[bin][category];
                time_ps[bin][category] = 0;
            }
    }
}

static void limit_row_bin_count(TraceSummary *summary)
{
    if (summary->threads.group_count * summary->row_bin_count <= MAX_ROW_BIN_TOTAL)
        return;
    widen_row_bins(summary);
    summary->row_bin_count /= 2;
    for (TimelineRow *row = summary->rows; row <= &summary->rows[MAX_AXIS_GROUPS]; row++)
        if (row->time_ps)
            row->time_ps = g_realloc_n(row->time_ps, summary->row_bin_count, sizeof *row->time_ps);
}

static void widen_bins(TraceSummary *summary)
{
    summary->bin_width_ps *= 2;
    for (int bin = 0; bin < BIN_COUNT; bin++)
        summary->memory_bytes[bin] = bin < BIN_COUNT / 2 ? MAX(summary->memory_bytes[2 * bin],
                                                               summary->memory_bytes[2 * bin + 1])
                                                         : 0;
    widen_row_bins(summary);
    for (guint i = 0; i < summary->totals->len; i++)
        widen_state_bins(g_array_index(summary->totals, StateTotal, i).bins);
}

static bool should_omit_interval(const TraceSummary *summary, Picoseconds duration_ps)
{
    return summary->thread_counts[CATEGORY_STARTUP] && !summary->thread_counts[CATEGORY_COMPUTE] &&
           duration_ps > MAX(10 * MICROSECOND, summary->offset_ps / 4) &&
           summary->gap_count < MAX_TIMELINE_GAPS;
}

/* Consecutive intervals, such as library start-up and wire-up, merge into one gap. */
static void add_gap(TraceSummary *summary, Picoseconds duration_ps)
{
    const int gap_count = summary->gap_count;
    if (gap_count > 0 && summary->offset_ps - summary->gaps[gap_count - 1].offset_ps < NANOSECOND)
        summary->gaps[gap_count - 1].duration_ps += duration_ps;
    else
        summary->gaps[summary->gap_count++] = (TimelineGap){ summary->offset_ps, duration_ps };
}

static void advance_time(TraceSummary *summary, Picoseconds time_ps)
{
    const Picoseconds duration_ps = time_ps - summary->now_ps;
    summary->now_ps = time_ps;
    if (should_omit_interval(summary, duration_ps))
        add_gap(summary, duration_ps);
    else
        summary->offset_ps += duration_ps;
    while (summary->offset_ps / BIN_COUNT >= summary->bin_width_ps)
        widen_bins(summary);
}

/* Accumulates the threads' time in the bins of `row`, up to the current offset. */
static void update_row_bins(TraceSummary *summary, TimelineRow *row)
{
    if (!row->time_ps) {
        row->time_ps = g_malloc0_n(summary->row_bin_count, sizeof *row->time_ps);
        row->binned_offset_ps = summary->offset_ps;
    }
    const Picoseconds width_ps = trace_summary_get_bin_width(summary, summary->row_bin_count);
    while (row->binned_offset_ps < summary->offset_ps) {
        const int bin = row->binned_offset_ps / width_ps;
        const Picoseconds end_offset_ps = MIN(summary->offset_ps, (bin + 1) * width_ps);
        for (StateCategory category = 0; category < CATEGORY_COUNT; category++)
            row->time_ps[bin][category] +=
                (double)row->thread_counts[category] * (end_offset_ps - row->binned_offset_ps);
        row->binned_offset_ps = end_offset_ps;
    }
}

static void discard_events(TraceSummary *summary)
{
    for (int slot = 0; summary->exact && slot <= MAX_AXIS_GROUPS; slot++)
        g_clear_pointer(&summary->rows[slot].events, g_array_unref);
    summary->exact = false;
}

static void merge_rows(void *data, int source_slot, int target_slot)
{
    TraceSummary *summary = data;
    TimelineRow *source = &summary->rows[source_slot], *target = &summary->rows[target_slot];
    discard_events(summary);
    update_row_bins(summary, source);
    update_row_bins(summary, target);
    for (StateCategory category = 0; category < CATEGORY_COUNT; category++) {
        target->thread_counts[category] += source->thread_counts[category];
        for (int bin = 0; bin < summary->row_bin_count; bin++)
            target->time_ps[bin][category] += source->time_ps[bin][category];
    }
    g_free(source->time_ps);
    *source = (TimelineRow){ 0 };
}

static void move_volume(MessageVolume *source, MessageVolume *target)
{
    target->message_count += source->message_count;
    target->bytes += source->bytes;
    *source = (MessageVolume){ 0 };
}

static void merge_matrix(void *data, int source_slot, int target_slot)
{
    TraceSummary *summary = data;
    for (int other = 0; other <= MATRIX_DIMENSION; other++)
        move_volume(&summary->matrix[source_slot][other], &summary->matrix[target_slot][other]);
    for (int other = 0; other <= MATRIX_DIMENSION; other++)
        move_volume(&summary->matrix[other][source_slot], &summary->matrix[other][target_slot]);
}

static void append_event(TraceSummary *summary, const TraceContainer *thread,
                         const TraceState *state)
{
    if (!summary->exact)
        return;
    TimelineRow *row = &summary->rows[axis_get_slot(&summary->threads, thread)];
    if (!row->events)
        row->events = g_array_new(false, false, sizeof(StateEvent));
    g_array_append_vals(row->events, &(StateEvent){ summary->now_ps, state }, 1);
    if (++summary->event_count > MAX_STATE_EVENTS)
        discard_events(summary);
}

static void adjust_thread_count(TraceSummary *summary, TimelineRow *row, const TraceState *state,
                                int delta)
{
    if (!state)
        return;
    row->thread_counts[state->category] += delta;
    summary->thread_counts[state->category] += delta;
}

static void set_innermost_state(TraceSummary *summary, const TraceContainer *thread,
                                const TraceState *state)
{
    ContainerState *container_state = get_container_state(summary, thread);
    TimelineRow *row = &summary->rows[axis_get_slot(&summary->threads, thread)];
    update_row_bins(summary, row);
    adjust_thread_count(summary, row, container_state->innermost, -1);
    adjust_thread_count(summary, row, state, 1);
    container_state->innermost = state;
}

static void create_container(TraceWriter *writer, const TraceContainer *container,
                             Picoseconds time_ps)
{
    TraceSummary *summary = (TraceSummary *)writer;
    advance_time(summary, time_ps);
    summary->container_counts[container->kind]++;
    g_array_set_size(summary->container_states,
                     MAX(summary->container_states->len, container->id + 1));
    if (container->kind == TRACE_THREAD)
        axis_add_container(&summary->threads, container);
    else if (container->kind == TRACE_ENDPOINT)
        axis_add_container(&summary->endpoints, container);
    limit_row_bin_count(summary);
}

static void begin_state(TraceWriter *writer, const TraceContainer *container,
                        const TraceState *state, int depth, Picoseconds time_ps)
{
    TraceSummary *summary = (TraceSummary *)writer;
    if (container->kind != TRACE_THREAD)
        return;
    advance_time(summary, time_ps);
    state = state->base;
    get_container_state(summary, container)->states[depth] = state;
    get_container_state(summary, container)->start_ps[depth] = time_ps;
    set_innermost_state(summary, container, state);
    append_event(summary, container, state);
}

static void end_state(TraceWriter *writer, const TraceContainer *container, int depth,
                      Picoseconds time_ps)
{
    TraceSummary *summary = (TraceSummary *)writer;
    if (container->kind != TRACE_THREAD)
        return;
    advance_time(summary, time_ps);
    const ContainerState *container_state = get_container_state(summary, container);
    const TraceState *state = container_state->states[depth];
    if (summary->totals->len <= (guint)state->index)
        g_array_set_size(summary->totals, state->index + 1);
    StateTotal *total = &g_array_index(summary->totals, StateTotal, state->index);
    total->state = state;
    const Picoseconds start_ps = container_state->start_ps[depth], duration_ps = time_ps - start_ps;
    merge_state_bin(
        &total->bins[summary->offset_ps / trace_summary_get_bin_width(summary, STATE_BIN_COUNT)],
        (StateBin){ 1, (double)duration_ps, duration_ps, start_ps, container });
    append_event(summary, container, nullptr);
    set_innermost_state(summary, container, depth ? container_state->states[depth - 1] : nullptr);
}

static void end_message(TraceWriter *writer, const TraceTransfer *transfer,
                        [[maybe_unused]] Picoseconds time_ps)
{
    TraceSummary *summary = (TraceSummary *)writer;
    MessageVolume *cell = &summary->matrix[axis_get_slot(&summary->endpoints, transfer->from)]
                                          [axis_get_slot(&summary->endpoints, transfer->to)];
    move_volume(&(MessageVolume){ 1, transfer->bytes }, cell);
    move_volume(&(MessageVolume){ 1, transfer->bytes }, &summary->volume);
    summary->unreceived_count += !transfer->received;
}

static void set_variable(TraceWriter *writer, const TraceContainer *container, int64_t value,
                         Picoseconds time_ps)
{
    TraceSummary *summary = (TraceSummary *)writer;
    if (container->kind != TRACE_NODE)
        return;
    advance_time(summary, time_ps);
    ContainerState *container_state = get_container_state(summary, container);
    const int last_bin = summary->offset_ps / summary->bin_width_ps;
    for (int bin = container_state->memory_offset_ps / summary->bin_width_ps; bin <= last_bin;
         bin++)
        summary->memory_bytes[bin] = MAX(summary->memory_bytes[bin], container_state->memory_bytes);
    container_state->memory_bytes = value;
    container_state->memory_offset_ps = summary->offset_ps;
}

static void destroy_container(TraceWriter *writer, const TraceContainer *container,
                              Picoseconds time_ps)
{
    set_variable(writer, container, 0, time_ps);
}

void trace_summary_init(TraceSummary *summary, Picoseconds start_ps)
{
    summary->writer = (TraceWriter){ .create_container = create_container,
                                     .destroy_container = destroy_container,
                                     .begin_state = begin_state,
                                     .end_state = end_state,
                                     .end_message = end_message,
                                     .set_variable = set_variable };
    summary->start_ps = summary->now_ps = start_ps;
    summary->bin_width_ps = 1;
    summary->exact = true;
    summary->row_bin_count = BIN_COUNT;
    summary->threads = (ContainerAxis){ .max_group_count = MAX_AXIS_GROUPS,
                                        .merge_slots = merge_rows,
                                        .data = summary };
    summary->endpoints = (ContainerAxis){ .max_group_count = MATRIX_DIMENSION,
                                          .merge_slots = merge_matrix,
                                          .data = summary };
    summary->totals = g_array_new(false, true, sizeof(StateTotal));
    summary->container_states = g_array_new(false, true, sizeof(ContainerState));
}

void trace_summary_finalize(TraceSummary *summary, Picoseconds end_ps)
{
    advance_time(summary, MAX(end_ps, summary->now_ps + (summary->offset_ps == 0)));
    for (int slot = 0; slot < summary->threads.group_count; slot++)
        update_row_bins(summary, &summary->rows[slot]);
    if (!axis_is_exact(&summary->threads))
        discard_events(summary);
}

void trace_summary_clear(TraceSummary *summary)
{
    discard_events(summary);
    for (int slot = 0; slot <= MAX_AXIS_GROUPS; slot++)
        g_free(summary->rows[slot].time_ps);
    axis_clear(&summary->threads);
    axis_clear(&summary->endpoints);
    g_array_unref(summary->totals);
    g_array_unref(summary->container_states);
}
