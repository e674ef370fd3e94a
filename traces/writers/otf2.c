/* The events of the Open Trace Format 2, nested as Score-P records them. */
#include "traces/writers/otf2_definitions.h"

typedef struct {
    OTF2_EvtWriter *events; /* nullptr once the file is closed, and for other containers */
    int depth;              /* of the states that have been entered and not left */
    OTF2_RegionRef regions[MAX_STATE_DEPTH];
    GPtrArray *teams;           /* of TraceTeam, innermost last */
    TraceCollective collective; /* of the state at depth 0, if `comm` is set */
    OTF2_CollectiveOp operation;
} Otf2Thread;

typedef struct {
    TraceWriter writer;
    OTF2_Archive *archive;
    Otf2Definitions *definitions;
    Picoseconds start_ps;
    GArray *threads; /* of Otf2Thread, by id */
} Otf2Writer;

static Otf2Thread *get_thread(const TraceWriter *writer, TraceId id)
{
    return &g_array_index(((const Otf2Writer *)writer)->threads, Otf2Thread, id);
}

static Otf2Definitions *get_definitions(const TraceWriter *writer)
{
    return ((const Otf2Writer *)writer)->definitions;
}

static void create_container(TraceWriter *writer, const TraceContainer *container, Picoseconds)
{
    Otf2Writer *otf2 = (Otf2Writer *)writer;
    g_array_set_size(otf2->threads, MAX(otf2->threads->len, container->id + 1));
    const uint32_t reference = otf2_define_container(otf2->definitions, container);
    if (container->kind == TRACE_THREAD)
        *get_thread(writer, container->id) =
            (Otf2Thread){ .events = OTF2_Archive_GetEvtWriter(otf2->archive, reference),
                          .teams = g_ptr_array_new() };
}

static void begin_state(TraceWriter *writer, const TraceContainer *container,
                        const TraceState *state, int, Picoseconds time_ps)
{
    Otf2Thread *thread = get_thread(writer, container->id);
    if (!thread->events)
        return;
    const OTF2_RegionRef region = otf2_define_region(get_definitions(writer), state);
    thread->regions[thread->depth++] = region;
    OTF2_EvtWriter_Enter(thread->events, nullptr, time_ps, region);
}

static void describe_collective(TraceWriter *writer, const TraceContainer *container,
                                const TraceCollective *collective, Picoseconds time_ps)
{
    Otf2Thread *thread = get_thread(writer, container->id);
    if (thread->depth == 0 || thread->collective.comm ||
        !otf2_get_collective_operation(get_definitions(writer), thread->regions[0],
                                       &thread->operation))
        return;
    thread->collective = *collective;
    OTF2_EvtWriter_MpiCollectiveBegin(thread->events, nullptr, time_ps);
}

static void end_collective(Otf2Definitions *definitions, Otf2Thread *thread, Picoseconds time_ps)
{
    const TraceCollective *collective = &thread->collective;
    const uint32_t roots[] = {
        [TRACE_ROOT_NONE] = OTF2_COLLECTIVE_ROOT_NONE,
        [TRACE_ROOT_PROCESS] = otf2_get_reference(definitions, collective->root),
        [TRACE_ROOT_SELF] = OTF2_COLLECTIVE_ROOT_SELF,
        [TRACE_ROOT_THIS_GROUP] = OTF2_COLLECTIVE_ROOT_THIS_GROUP,
    };
    OTF2_EvtWriter_MpiCollectiveEnd(
        thread->events, nullptr, time_ps, thread->operation,
        otf2_define_comm(definitions, collective->comm, collective->communicator),
        roots[collective->root_kind], collective->sent_bytes, collective->received_bytes);
    thread->collective.comm = nullptr;
}

/* Also ends the deeper states. Does nothing if a team's begin or end has ended the state early. */
static void end_state(TraceWriter *writer, const TraceContainer *container, int depth,
                      Picoseconds time_ps)
{
    Otf2Thread *thread = get_thread(writer, container->id);
    while (thread->depth > depth) {
        if (--thread->depth == 0 && thread->collective.comm)
            end_collective(get_definitions(writer), thread, time_ps);
        OTF2_EvtWriter_Leave(thread->events, nullptr, time_ps, thread->regions[thread->depth]);
    }
}

static void begin_team(TraceWriter *writer, const TraceContainer *container, const TraceTeam *team,
                       Picoseconds time_ps)
{
    Otf2Definitions *definitions = get_definitions(writer);
    Otf2Thread *thread = get_thread(writer, container->id);
    end_state(writer, container, 0, time_ps);
    if (team->threads->members[0] == container->id)
        OTF2_EvtWriter_ThreadFork(thread->events, nullptr, time_ps, OTF2_PARADIGM_OPENMP,
                                  team->threads->size);
    OTF2_EvtWriter_ThreadTeamBegin(thread->events, nullptr, time_ps,
                                   otf2_define_team(definitions, team));
    OTF2_EvtWriter_Enter(thread->events, nullptr, time_ps,
                         otf2_define_region(definitions, team->region));
    g_ptr_array_add(thread->teams, (void *)team);
}

/* Ends a worker's wait too, so that it has no state between two teams. */
static void end_team(TraceWriter *writer, const TraceContainer *container, Picoseconds time_ps)
{
    Otf2Definitions *definitions = get_definitions(writer);
    Otf2Thread *thread = get_thread(writer, container->id);
    if (thread->teams->len == 0)
        return;
    const TraceTeam *team = g_ptr_array_steal_index(thread->teams, thread->teams->len - 1);
    end_state(writer, container, 0, time_ps);
    OTF2_EvtWriter_Leave(thread->events, nullptr, time_ps,
                         otf2_define_region(definitions, team->region));
    OTF2_EvtWriter_ThreadTeamEnd(thread->events, nullptr, time_ps,
                                 otf2_define_team(definitions, team));
    if (team->threads->members[0] == container->id)
        OTF2_EvtWriter_ThreadJoin(thread->events, nullptr, time_ps, OTF2_PARADIGM_OPENMP);
}

static void close_events(Otf2Writer *otf2, TraceId id)
{
    Otf2Thread *thread = get_thread(&otf2->writer, id);
    if (!thread->events)
        return;
    uint64_t event_count = 0;
    OTF2_EvtWriter_GetNumberOfEvents(thread->events, &event_count);
    otf2_set_event_count(otf2->definitions, id, event_count);
    OTF2_Archive_CloseEvtWriter(otf2->archive, g_steal_pointer(&thread->events));
    g_ptr_array_unref(thread->teams);
}

/* A main thread's location stays open for the messages of its process. */
static void destroy_container(TraceWriter *writer, const TraceContainer *container,
                              Picoseconds time_ps)
{
    if (container->kind != TRACE_THREAD)
        return;
    while (get_thread(writer, container->id)->teams->len > 0)
        end_team(writer, container, time_ps);
    if (otf2_get_main_thread(get_definitions(writer), container->parent->id) != container->id)
        close_events((Otf2Writer *)writer, container->id);
}

/* Returns the events of `thread` if it is known and live, else of the main thread of `endpoint`. */
static OTF2_EvtWriter *find_message_events(const TraceWriter *writer,
                                           const TraceContainer *endpoint, TraceId thread)
{
    if (thread >= ((const Otf2Writer *)writer)->threads->len || !get_thread(writer, thread)->events)
        thread = otf2_get_main_thread(get_definitions(writer), endpoint->parent->id);
    return get_thread(writer, thread)->events;
}

static void begin_message(TraceWriter *writer, const TraceTransfer *transfer, Picoseconds time_ps)
{
    Otf2Definitions *definitions = get_definitions(writer);
    OTF2_EvtWriter_MpiSend(find_message_events(writer, transfer->from, transfer->from_thread),
                           nullptr, time_ps,
                           otf2_get_reference(definitions, transfer->to->parent->id),
                           otf2_define_comm(definitions, transfer->comm, transfer->communicator),
                           transfer->tag, transfer->bytes);
}

static void end_message(TraceWriter *writer, const TraceTransfer *transfer, Picoseconds time_ps)
{
    Otf2Definitions *definitions = get_definitions(writer);
    if (transfer->received)
        OTF2_EvtWriter_MpiRecv(
            find_message_events(writer, transfer->to, transfer->to_thread), nullptr, time_ps,
            otf2_get_reference(definitions, transfer->from->parent->id),
            otf2_define_comm(definitions, transfer->comm, transfer->communicator), transfer->tag,
            transfer->bytes);
}

static void finish_trace(TraceWriter *writer, Picoseconds time_ps)
{
    Otf2Writer *otf2 = (Otf2Writer *)writer;
    for (TraceId id = 0; id < otf2->threads->len; id++)
        close_events(otf2, id);
    OTF2_Archive_CloseEvtFiles(otf2->archive);
    otf2_definitions_finish(otf2->definitions, otf2->start_ps, time_ps);
    g_array_unref(otf2->threads);
    g_free(otf2);
}

TraceWriter *otf2_writer_new(const Otf2Archive *archive, const RunConfig *config)
{
    OTF2_Archive *handle = otf2_archive_get_handle(archive);
    OTF2_Archive_OpenEvtFiles(handle);
    Otf2Writer *otf2 = g_new(Otf2Writer, 1);
    *otf2 = (Otf2Writer){
        .writer = { create_container, destroy_container, begin_state, end_state, begin_message,
                    end_message, .begin_team = begin_team, .end_team = end_team,
                    .describe_collective = describe_collective, .finish = finish_trace },
        .archive = handle,
        .definitions = otf2_definitions_new(handle),
        .start_ps = config->trace_start_ps,
        .threads = g_array_new(false, true, sizeof(Otf2Thread)),
    };
    return &otf2->writer;
}
