/* The recorder: filters events, and buffers each event until no earlier event can arrive. */
#include "traces/recorder/trace.h"

#include "sim/base/diag.h"
#include "sim/base/int_list.h"
#include "sim/base/output_file.h"
#include "sim/base/pool.h"
#include "sim/engine/engine.h"
#include "traces/recorder/names.h"
#include "traces/recorder/reorder_buffer.h"
#include "traces/writers/otf2_archive.h"

static constexpr int TRACE_FILE_COUNT = 3;

struct Tracer {
    ReorderBuffer reorder_buffer;
    TraceSequencer sequencer;
    OutputFile *files[TRACE_FILE_COUNT];
    Otf2Archive *archive;
    GPtrArray *tracks; /* by id */
    int process_count;
    GHashTable *ranks;  /* nullptr for all */
    Picoseconds end_ps; /* nothing later is recorded */
    bool record_collectives;
    NameTable names;
    GroupTable groups;
};

static Pool message_pool = POOL_INIT(InFlightMessage);
static Pool collective_pool = POOL_INIT(TraceCollective);

static TraceTrack *get_track(const Tracer *tracer, TraceId id)
{
    return tracer->tracks->pdata[id];
}

static void dispatch_event(TraceSequencer *sequencer, TraceTrack *track, const TraceEvent *event)
{
    sequencer_advance_time(sequencer, event->sort_key / 2);
    switch (event->kind) {
    case TRACE_EVENT_CREATE:
        sequencer_create_track(sequencer, track);
        break;
    case TRACE_EVENT_DESTROY:
        sequencer_destroy_track(sequencer, track);
        break;
    case TRACE_EVENT_PUSH:
        sequencer_push_state(sequencer, track, event->state);
        break;
    case TRACE_EVENT_SET_REGION:
        sequencer_set_compute_state(sequencer, track, event->state);
        break;
    case TRACE_EVENT_POP:
        sequencer_pop_state(sequencer, track);
        break;
    case TRACE_EVENT_BEGIN_INTERVAL:
        sequencer_begin_interval(sequencer, track, event->state);
        break;
    case TRACE_EVENT_END_INTERVAL:
        sequencer_end_interval(sequencer, track);
        break;
    case TRACE_EVENT_CHANGE_TEAM:
        sequencer_change_team(sequencer, track, event->team);
        break;
    case TRACE_EVENT_COLLECTIVE:
        sequencer_describe_collective(sequencer, track, event->collective);
        pool_put(&collective_pool, event->collective);
        break;
    case TRACE_EVENT_ADD:
        sequencer_add_to_variable(sequencer, track, event->delta);
        break;
    case TRACE_EVENT_SEND:
        sequencer_begin_message(sequencer, event->message);
        break;
    case TRACE_EVENT_RECEIVE:
        sequencer_end_message(sequencer, event->message, true);
        pool_put(&message_pool, event->message);
        break;
    }
}

[[gnu::noinline]] static void dispatch_events_until(Tracer *tracer, uint64_t max_sort_key)
{
    const size_t event_count = reorder_buffer_extract_ready(&tracer->reorder_buffer, max_sort_key);
    const TraceEvent *ready = tracer->reorder_buffer.ready;
    for (size_t i = 0; i < event_count; i++)
        dispatch_event(&tracer->sequencer, get_track(tracer, ready[i].id), &ready[i]);
}

static inline void record_event(Tracer *tracer, TraceEvent event, Picoseconds time_ps,
                                bool sort_last)
{
    if (!event.id)
        return;
    time_ps = MAX(time_ps, get_track(tracer, event.id)->creation_time_ps);
    if (time_ps > tracer->end_ps)
        return;
    if (reorder_buffer_is_full(&tracer->reorder_buffer))
        dispatch_events_until(tracer, 2 * (uint64_t)engine_get_time());
    event.sort_key = 2 * (uint64_t)time_ps + sort_last;
    reorder_buffer_add_event(&tracer->reorder_buffer, &event);
}

TraceId trace_create_container(Tracer *tracer, TraceKind kind, TraceId parent, const char *name,
                               int rank, Picoseconds time_ps)
{
    if ((kind != TRACE_NODE && !parent) || time_ps > tracer->end_ps ||
        (tracer->ranks && rank >= 0 &&
         !g_hash_table_contains(tracer->ranks, GINT_TO_POINTER(rank))))
        return 0;
    TraceTrack *parent_track = parent ? get_track(tracer, parent) : &tracer->sequencer.root;
    const bool qualified = kind != TRACE_NODE && kind != TRACE_PROCESS;
    g_autofree char *qualified_name =
        qualified ? g_strjoin(" of ", name, parent_track->container.name, nullptr) : nullptr;
    TraceTrack *track = g_new0(TraceTrack, 1);
    track->container = (TraceContainer){
        .id = tracer->tracks->len,
        .kind = kind,
        .parent = parent ? &parent_track->container : nullptr,
        .name = trace_sanitize_name(qualified ? qualified_name : name),
        .ordinal =
            kind == TRACE_PROCESS ? tracer->process_count++ : parent_track->child_counts[kind]++,
    };
    track->creation_time_ps = MAX(time_ps, parent_track->creation_time_ps);
    track->selected = kind != TRACE_NODE || !tracer->ranks;
    g_ptr_array_add(tracer->tracks, track);
    record_event(tracer, (TraceEvent){ .kind = TRACE_EVENT_CREATE, .id = track->container.id },
                 time_ps, false);
    return track->container.id;
}

void trace_destroy_container(Tracer *tracer, TraceId id, Picoseconds time_ps)
{
    record_event(tracer, (TraceEvent){ .kind = TRACE_EVENT_DESTROY, .id = id }, time_ps, true);
}

void trace_push_state(Tracer *tracer, TraceId id, const char *state, Picoseconds time_ps)
{
    trace_push_call(tracer, id, state, nullptr, time_ps);
}

const SourceNames *trace_set_region(Tracer *tracer, TraceId id, const SourceNames *region,
                                    Picoseconds time_ps)
{
    if (!id)
        return nullptr;
    const SourceNames *previous = get_track(tracer, id)->recorded_region;
    get_track(tracer, id)->recorded_region = region;
    record_event(
        tracer,
        (TraceEvent){ .kind = TRACE_EVENT_SET_REGION,
                      .id = id,
                      .state = name_table_intern_state(&tracer->names, TRACE_COMPUTE, region) },
        time_ps, false);
    return previous;
}

void trace_push_call(Tracer *tracer, TraceId id, const char *state, const SourceNames *site,
                     Picoseconds time_ps)
{
    if (id)
        record_event(tracer,
                     (TraceEvent){ .kind = TRACE_EVENT_PUSH,
                                   .id = id,
                                   .state = name_table_intern_state(&tracer->names, state, site) },
                     time_ps, false);
}

void trace_pop_state(Tracer *tracer, TraceId id, Picoseconds time_ps)
{
    record_event(tracer, (TraceEvent){ .kind = TRACE_EVENT_POP, .id = id }, time_ps, false);
}

void trace_record_interval(Tracer *tracer, TraceId id, const char *state, Picoseconds start_ps,
                           Picoseconds end_ps)
{
    if (!id || start_ps == end_ps)
        return;
    record_event(tracer,
                 (TraceEvent){ .kind = TRACE_EVENT_BEGIN_INTERVAL,
                               .id = id,
                               .state = name_table_intern_state(&tracer->names, state, nullptr) },
                 start_ps, false);
    record_event(tracer, (TraceEvent){ .kind = TRACE_EVENT_END_INTERVAL, .id = id }, end_ps, false);
}

bool trace_records_groups(const Tracer *tracer)
{
    return tracer && tracer->archive;
}

void trace_begin_team(Tracer *tracer, const SourceNames *region, const TraceId *threads,
                      int thread_count, Picoseconds fork_ps, Picoseconds start_ps)
{
    const TraceTeam *team = group_table_intern_team(
        &tracer->groups, name_table_intern_state(&tracer->names, TRACE_PARALLEL, region), threads,
        thread_count);
    for (int i = 0; i < thread_count; i++)
        record_event(
            tracer, (TraceEvent){ .kind = TRACE_EVENT_CHANGE_TEAM, .id = threads[i], .team = team },
            i == 0 ? fork_ps : start_ps, false);
}

void trace_end_team(Tracer *tracer, TraceId thread, Picoseconds time_ps)
{
    record_event(tracer,
                 (TraceEvent){ .kind = TRACE_EVENT_CHANGE_TEAM, .id = thread, .team = nullptr },
                 time_ps, false);
}

const TraceComm *trace_find_comm(const Tracer *tracer, uint64_t key)
{
    return group_table_find_comm(&tracer->groups, key);
}

const TraceComm *trace_create_comm(Tracer *tracer, uint64_t key, const TraceId *processes,
                                   int local_count, int remote_count)
{
    return group_table_add_comm(&tracer->groups, key, processes, local_count, remote_count);
}

void trace_describe_collective(Tracer *tracer, TraceId thread, const TraceCollective *collective,
                               Picoseconds time_ps)
{
    if (!thread || time_ps > tracer->end_ps)
        return;
    TraceCollective *copy = pool_get(&collective_pool);
    *copy = *collective;
    copy->communicator = name_table_intern_communicator(&tracer->names, collective->communicator);
    record_event(tracer,
                 (TraceEvent){ .kind = TRACE_EVENT_COLLECTIVE, .id = thread, .collective = copy },
                 time_ps, false);
}

uint64_t trace_begin_message(Tracer *tracer, const TraceMessage *message, Picoseconds time_ps)
{
    if (!message->from || !message->to || (message->internal && !tracer->record_collectives) ||
        time_ps < tracer->sequencer.start_ps || time_ps > tracer->end_ps)
        return 0;
    const TraceTrack *from = get_track(tracer, message->from);
    InFlightMessage *in_flight = pool_get(&message_pool);
    in_flight->send_time_ps = MAX(time_ps, from->creation_time_ps);
    in_flight->transfer = (TraceTransfer){
        .from = &from->container,
        .to = &get_track(tracer, message->to)->container,
        .communicator = name_table_intern_communicator(&tracer->names, message->communicator),
        .comm = message->comm,
        .from_thread = message->thread,
        .bytes = message->bytes,
        .tag = message->tag,
    };
    record_event(
        tracer, (TraceEvent){ .kind = TRACE_EVENT_SEND, .id = message->from, .message = in_flight },
        time_ps, false);
    return (uintptr_t)in_flight;
}

void trace_set_receiver(uint64_t key, TraceId thread)
{
    ((InFlightMessage *)(uintptr_t)key)->transfer.to_thread = thread;
}

void trace_end_message(Tracer *tracer, uint64_t key, Picoseconds time_ps)
{
    InFlightMessage *message = (InFlightMessage *)(uintptr_t)key;
    if (message)
        record_event(tracer,
                     (TraceEvent){ .kind = TRACE_EVENT_RECEIVE,
                                   .id = message->transfer.to->id,
                                   .message = message },
                     MAX(time_ps, message->send_time_ps), false);
}

void trace_add_to_variable(Tracer *tracer, TraceId id, int64_t delta, Picoseconds time_ps)
{
    record_event(tracer, (TraceEvent){ .kind = TRACE_EVENT_ADD, .id = id, .delta = delta }, time_ps,
                 false);
}

void trace_add_to_variable_last(Tracer *tracer, TraceId id, int64_t delta, Picoseconds time_ps)
{
    record_event(tracer, (TraceEvent){ .kind = TRACE_EVENT_ADD, .id = id, .delta = delta }, time_ps,
                 true);
}

static void track_free(gpointer data)
{
    TraceTrack *track = data;
    if (track)
        g_free(track->container.name);
    g_free(track);
}

static bool read_ranks(const RunConfig *config, GHashTable **ranks, GError **error)
{
    if (!config->trace_ranks)
        return true;
    g_autoptr(GArray) rank_list = int_list_parse(config->trace_ranks, config->process_count, error);
    if (!rank_list) {
        g_prefix_error(error, "--trace-ranks: ");
        return false;
    }
    *ranks = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < rank_list->len; i++)
        g_hash_table_add(*ranks, GINT_TO_POINTER(g_array_index(rank_list, int, i)));
    return true;
}

static Tracer *tracer_new(const RunConfig *config)
{
    Tracer *tracer = g_new0(Tracer, 1);
    tracer->tracks = g_ptr_array_new_with_free_func(track_free);
    g_ptr_array_add(tracer->tracks, nullptr);
    tracer->end_ps = config->trace_end_ps ? config->trace_end_ps : NEVER;
    tracer->record_collectives = config->trace_collectives;
    tracer->names = name_table_make();
    tracer->groups = group_table_make();
    tracer->sequencer.start_ps = config->trace_start_ps;
    tracer->sequencer.compute_state =
        name_table_intern_state(&tracer->names, TRACE_COMPUTE, nullptr);
    return tracer;
}

static void tracer_free(Tracer *tracer)
{
    for (int i = 0; i < TRACE_FILE_COUNT; i++)
        output_file_discard(tracer->files[i]);
    g_clear_pointer(&tracer->archive, otf2_archive_discard);
    name_table_clear(&tracer->names);
    group_table_clear(&tracer->groups);
    reorder_buffer_clear(&tracer->reorder_buffer);
    g_ptr_array_unref(tracer->tracks);
    g_clear_pointer(&tracer->ranks, g_hash_table_unref);
    g_free(tracer);
}

bool trace_open(const RunConfig *config, Tracer **new_tracer, GError **error)
{
    const char *const paths[TRACE_FILE_COUNT] = { config->trace_path, config->perfetto_path,
                                                  config->report_path };
    TraceWriter *(*const constructors[TRACE_FILE_COUNT])(
        FILE *, const RunConfig *) = { paje_writer_new, perfetto_writer_new, page_writer_new };
    *new_tracer = nullptr;
    if (!paths[0] && !paths[1] && !paths[2] && !config->otf2_directory)
        return true;
    if (config->trace_end_ps && config->trace_end_ps <= config->trace_start_ps)
        return diag_fail(error, "--trace-to must be later than --trace-from");

    Tracer *tracer = tracer_new(config);
    bool ok = read_ranks(config, &tracer->ranks, error);
    for (int i = 0; ok && i < TRACE_FILE_COUNT; i++) {
        tracer->files[i] = paths[i] ? output_file_open(paths[i], error) : nullptr;
        ok = !paths[i] || tracer->files[i];
    }
    if (ok && config->otf2_directory)
        ok = (tracer->archive = otf2_archive_open(config->otf2_directory, error)) != nullptr;
    if (!ok) {
        tracer_free(tracer);
        return false;
    }
    TraceWriter **next_writer = tracer->sequencer.writers;
    for (int i = 0; i < TRACE_FILE_COUNT; i++)
        if (tracer->files[i])
            *next_writer++ = constructors[i](output_file_get_stream(tracer->files[i]), config);
    if (tracer->archive)
        *next_writer = otf2_writer_new(tracer->archive, config);
    *new_tracer = tracer;
    return true;
}

bool trace_close(Tracer *tracer, Picoseconds end_ps, const json_t *result, const char *memory_note,
                 GError **error)
{
    if (!tracer)
        return true;
    dispatch_events_until(tracer, UINT64_MAX);
    /* pj_dump omits states that begin at a trace's last timestamp. */
    const Picoseconds now_ps = tracer->sequencer.now_ps;
    sequencer_advance_time(&tracer->sequencer,
                           MIN(MAX(end_ps, now_ps + (now_ps < NEVER)), tracer->end_ps));
    if (!tracer->sequencer.started)
        diag_print("warning: the trace is empty: the run ended at %g s, before --trace-from",
                   ps_to_seconds(end_ps));
    for (TraceWriter **writer = tracer->sequencer.writers; *writer; writer++) {
        (*writer)->result = result;
        (*writer)->memory_note = memory_note;
    }
    sequencer_finish_trace(&tracer->sequencer);

    bool written = true;
    for (int i = 0; i < TRACE_FILE_COUNT; i++)
        if (tracer->files[i])
            written &=
                output_file_commit(g_steal_pointer(&tracer->files[i]), written ? error : nullptr);
    if (tracer->archive)
        written &=
            otf2_archive_commit(g_steal_pointer(&tracer->archive), written ? error : nullptr);
    tracer_free(tracer);
    return written;
}
