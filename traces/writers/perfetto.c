/* The Trace Event JSON format that Perfetto reads. Nodes and processes become Perfetto processes;
 * every other container becomes a thread or counter of its parent. */
#include "traces/writers/gzip_stream.h"
#include "traces/writers/line_buffer.h"
#include "traces/writers/writer.h"

/* A node's memory is written when it has changed by this fraction, and at each new maximum. */
static constexpr int64_t MEMORY_RESOLUTION_DIVISOR = 256;

/* If a trace has more minor slices than this, those of one track within MERGED_SPAN_PS are merged.
 */
static constexpr guint MAX_UNMERGED_SLICE_COUNT = 50'000;
static constexpr Picoseconds MERGED_SPAN_PS = 100 * MICROSECOND;

typedef struct {
    const TraceContainer *container;
    const TraceState *state;
    Picoseconds start_ps, end_ps;
} Slice;

typedef struct {
    Slice span; /* has the state of the longest member */
    Picoseconds longest_ps, total_ps;
    int count;
} MergedSlice;

typedef struct {
    MergedSlice merged;
    const TraceState *states[MAX_STATE_DEPTH];
    Picoseconds start_ps[MAX_STATE_DEPTH];
    int64_t written_value, max_value;
} PerfettoTrack;

typedef struct {
    TraceWriter writer;
    GArray *tracks; /* of PerfettoTrack, by id */
    bool is_compressed, is_complete;
    GArray *minor_slices; /* of Slice, not yet written; nullptr once merging has begun */
    LineBuffer lines;
} PerfettoWriter;

static PerfettoTrack *get_track(const TraceWriter *writer, const TraceContainer *container)
{
    return &g_array_index(((const PerfettoWriter *)writer)->tracks, PerfettoTrack, container->id);
}

/* Perfetto's resolution is a nanosecond, and its unit a microsecond. */
static char *put_nanoseconds(char *cursor, int64_t time_ns)
{
    return put_time(cursor, time_ns, 1000, 3);
}

static bool is_perfetto_process(const TraceContainer *container)
{
    return container->kind == TRACE_NODE || container->kind == TRACE_PROCESS;
}

static char *put_escaped_text(char *cursor, const char *text)
{
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            *cursor++ = '\\';
        *cursor++ = *text;
    }
    return cursor;
}

static inline char *begin_event(TraceWriter *writer, char phase, const TraceContainer *container,
                                Picoseconds time_ps)
{
    char *cursor =
        put_text(line_buffer_begin_line(&((PerfettoWriter *)writer)->lines), ",{\"ph\":\"");
    *cursor++ = phase;
    cursor = put_nanoseconds(put_text(cursor, "\",\"ts\":"), time_ps / NANOSECOND);
    cursor = put_number(put_text(cursor, ",\"pid\":"),
                        is_perfetto_process(container) ? container->id : container->parent->id);
    return put_number(put_text(cursor, ",\"tid\":"), container->id);
}

static inline void end_event(TraceWriter *writer, char *cursor, const char *suffix)
{
    line_buffer_end_line(&((PerfettoWriter *)writer)->lines, put_text(cursor, suffix));
}

static void create_container(TraceWriter *writer, const TraceContainer *container,
                             Picoseconds time_ps)
{
    GArray *tracks = ((PerfettoWriter *)writer)->tracks;
    g_array_set_size(tracks, MAX(tracks->len, container->id + 1));
    const char *key = is_perfetto_process(container) ? ",\"name\":\"process" : ",\"name\":\"thread";
    char *cursor = put_text(begin_event(writer, 'M', container, time_ps), key);
    cursor = put_escaped_text(put_text(cursor, "_name\",\"args\":{\"name\":\""), container->name);
    if (container->kind == TRACE_PROCESS)
        cursor = put_escaped_text(put_text(cursor, " on "), container->parent->name);
    end_event(writer, cursor, "\"}}");
}

static void begin_state(TraceWriter *writer, const TraceContainer *container,
                        const TraceState *state, int depth, Picoseconds time_ps)
{
    get_track(writer, container)->states[depth] = state;
    get_track(writer, container)->start_ps[depth] = time_ps;
}

static bool is_named_after_site(const TraceState *state)
{
    return state->site && state->category == CATEGORY_COMPUTE;
}

/* Writes a complete event up to the end of its name, without the closing quote. */
static char *put_slice(TraceWriter *writer, const Slice *slice)
{
    char *cursor =
        put_text(begin_event(writer, 'X', slice->container, slice->start_ps), ",\"dur\":");
    cursor = put_nanoseconds(cursor, slice->end_ps / NANOSECOND - slice->start_ps / NANOSECOND);
    return put_escaped_text(put_text(cursor, ",\"name\":\""), is_named_after_site(slice->state)
                                                                  ? slice->state->site_name
                                                                  : slice->state->name);
}

static void write_slice(TraceWriter *writer, const Slice *slice)
{
    char *cursor = put_slice(writer, slice);
    const bool has_site = slice->state->site && !is_named_after_site(slice->state);
    if (has_site)
        cursor =
            put_escaped_text(put_text(cursor, "\",\"args\":{\"site\":\""), slice->state->site_name);
    end_event(writer, cursor, has_site ? "\"}}" : "\"}");
}

static void flush_merged_slice(TraceWriter *writer, MergedSlice *merged)
{
    if (merged->count == 1) {
        write_slice(writer, &merged->span);
    } else if (merged->count > 1) {
        char *cursor =
            put_number(put_text(put_slice(writer, &merged->span), " +"), merged->count - 1);
        cursor = put_text(cursor, "\",\"args\":{\"total_us\":");
        end_event(writer, put_nanoseconds(cursor, merged->total_ps / NANOSECOND), "}}");
    }
    merged->count = 0;
}

/* The track's other slices between two members nest in the merged slice. */
static void merge_slice(TraceWriter *writer, const Slice *slice)
{
    MergedSlice *merged = &get_track(writer, slice->container)->merged;
    if (slice->end_ps - merged->span.start_ps > MERGED_SPAN_PS)
        flush_merged_slice(writer, merged);
    if (merged->count == 0)
        *merged = (MergedSlice){ .span = *slice };
    const Picoseconds duration_ps = slice->end_ps - slice->start_ps;
    if (duration_ps > merged->longest_ps)
        merged->span.state = slice->state;
    merged->longest_ps = MAX(merged->longest_ps, duration_ps);
    merged->total_ps += duration_ps;
    merged->span.end_ps = slice->end_ps;
    merged->count++;
}

static void drain_minor_slices(PerfettoWriter *perfetto,
                               void (*consume)(TraceWriter *, const Slice *))
{
    g_autoptr(GArray) slices = g_steal_pointer(&perfetto->minor_slices);
    for (guint i = 0; slices && i < slices->len; i++)
        consume(&perfetto->writer, &g_array_index(slices, Slice, i));
}

/* Returns true for all slices but the MPI calls that transfer data, block or take time. */
static bool is_minor_slice(const Slice *slice)
{
    return !slice->state->is_mpi_call || slice->state->is_poll ||
           (slice->state->category == CATEGORY_OTHER_MPI && slice->end_ps == slice->start_ps);
}

/* A thread that waits in OpenMP has no slice. */
static void end_state(TraceWriter *writer, const TraceContainer *container, int depth,
                      Picoseconds time_ps)
{
    PerfettoWriter *perfetto = (PerfettoWriter *)writer;
    const PerfettoTrack *track = get_track(writer, container);
    const Slice slice = { container, track->states[depth], track->start_ps[depth], time_ps };
    if (slice.state->category == CATEGORY_THREADS && g_str_has_prefix(slice.state->name, "OpenMP"))
        return;
    if (perfetto->is_complete || depth > 0 || !is_minor_slice(&slice))
        write_slice(writer, &slice);
    else if (!perfetto->minor_slices)
        merge_slice(writer, &slice);
    else if (g_array_append_val(perfetto->minor_slices, slice)->len > MAX_UNMERGED_SLICE_COUNT)
        drain_minor_slices(perfetto, merge_slice);
}

/* A flow event connects two slices, so each end of a message is a zero-length slice. */
static char *begin_slice(TraceWriter *writer, const TraceContainer *endpoint,
                         const TraceTransfer *transfer, Picoseconds time_ps)
{
    char *cursor = put_text(begin_event(writer, 'X', endpoint, time_ps), ",\"dur\":0,\"bind_id\":");
    return put_text(put_number(cursor, transfer->sequence_number), ",\"cat\":\"message\"");
}

static void begin_message(TraceWriter *writer, const TraceTransfer *transfer, Picoseconds time_ps)
{
    char *cursor = begin_slice(writer, transfer->from, transfer, time_ps);
    cursor = put_text(cursor, ",\"flow_out\":true,\"name\":\"send\",\"args\":{\"bytes\":");
    cursor = put_number(put_text(put_number(cursor, transfer->bytes), ",\"tag\":"), transfer->tag);
    cursor = put_escaped_text(put_text(cursor, ",\"communicator\":\""), transfer->communicator);
    end_event(writer, cursor, "\"}}");
}

static void end_message(TraceWriter *writer, const TraceTransfer *transfer, Picoseconds time_ps)
{
    char *cursor =
        put_text(begin_slice(writer, transfer->to, transfer, time_ps), ",\"flow_in\":true");
    end_event(writer, cursor,
              transfer->received ? ",\"name\":\"receive\"}" : ",\"name\":\"not received\"}");
}

static void set_variable(TraceWriter *writer, const TraceContainer *container, int64_t value,
                         Picoseconds time_ps)
{
    PerfettoTrack *track = get_track(writer, container);
    if (container->kind == TRACE_NODE && value <= track->max_value &&
        ABS(value - track->written_value) < track->written_value / MEMORY_RESOLUTION_DIVISOR)
        return;
    track->written_value = value;
    track->max_value = MAX(track->max_value, value);
    char *cursor = put_text(begin_event(writer, 'C', container, time_ps), ",\"name\":\"");
    cursor = put_text(put_escaped_text(cursor, container->name), "\",\"args\":{\"");
    cursor = put_text(put_text(cursor, trace_kind_get_variable_name(container->kind)), "\":");
    end_event(writer, put_number(cursor, value), "}}");
}

static void finish_trace(TraceWriter *writer, [[maybe_unused]] Picoseconds time_ps)
{
    PerfettoWriter *perfetto = (PerfettoWriter *)writer;
    drain_minor_slices(perfetto, write_slice);
    for (guint id = 0; id < perfetto->tracks->len; id++)
        flush_merged_slice(writer, &g_array_index(perfetto->tracks, PerfettoTrack, id).merged);
    LineBuffer *lines = &perfetto->lines;
    end_event(writer, line_buffer_begin_line(lines), "]}");
    line_buffer_flush(lines);
    if (perfetto->is_compressed)
        fclose(lines->stream);
    g_array_unref(perfetto->tracks);
    g_free(writer);
}

TraceWriter *perfetto_writer_new(FILE *stream, const RunConfig *config)
{
    PerfettoWriter *perfetto = g_new0(PerfettoWriter, 1);
    perfetto->writer =
        (TraceWriter){ create_container, nullptr,     begin_state,  end_state,
                       begin_message,    end_message, set_variable, .finish = finish_trace };
    perfetto->tracks = g_array_new(false, true, sizeof(PerfettoTrack));
    perfetto->minor_slices = g_array_new(false, false, sizeof(Slice));
    perfetto->is_complete = config->perfetto_complete;
    perfetto->is_compressed = g_str_has_suffix(config->perfetto_path, ".gz");
    perfetto->lines.stream = perfetto->is_compressed ? gzip_stream_open(stream) : stream;
    /* This first event allows every later event to start with a comma. */
    fputs("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n"
          "{\"ph\":\"M\",\"ts\":0,\"pid\":0,\"tid\":0,\"name\":\"process_name\","
          "\"args\":{\"name\":\"epsim\"}}\n",
          perfetto->lines.stream);
    return &perfetto->writer;
}
