/* The interface between the recorder and each output format. Calls come in time order and are well
 * formed: a container is created after its parent and destroyed before its parent, and every state
 * and message that begins also ends. */
#pragma once

#include <stdio.h>

#include "sim/base/list.h"
#include "traces/recorder/groups.h"
#include "traces/recorder/state.h"
#include "traces/recorder/trace.h"

static constexpr int MAX_STATE_DEPTH = 4;

typedef struct TraceContainer {
    TraceId id;
    TraceKind kind;
    struct TraceContainer *parent; /* nullptr for a node */
    char *name;                    /* valid UTF-8 on one line; such as "thread 1 of rank 0" */
    int ordinal; /* index among siblings of the same kind; for a process, among all processes */
} TraceContainer;

typedef struct {
    uint64_t sequence_number;
    const TraceContainer *from, *to; /* either may have been destroyed by the time of arrival */
    TraceId from_thread, to_thread;  /* 0 if unknown */
    const char *communicator;        /* valid UTF-8 on one line */
    const TraceComm *comm;
    size_t bytes;
    int tag;
    bool received; /* on arrival; false if the trace ends first */
} TraceTransfer;

typedef struct TraceWriter TraceWriter;

/* The first member of each writer's struct. All callbacks except `finish` may be nullptr. A thread
 * always has a state at depth 0. */
struct TraceWriter {
    void (*create_container)(TraceWriter *writer, const TraceContainer *container,
                             Picoseconds time_ps);
    void (*destroy_container)(TraceWriter *writer, const TraceContainer *container,
                              Picoseconds time_ps);
    void (*begin_state)(TraceWriter *writer, const TraceContainer *container,
                        const TraceState *state, int depth, Picoseconds time_ps);
    void (*end_state)(TraceWriter *writer, const TraceContainer *container, int depth,
                      Picoseconds time_ps);
    void (*begin_message)(TraceWriter *writer, const TraceTransfer *transfer, Picoseconds time_ps);
    void (*end_message)(TraceWriter *writer, const TraceTransfer *transfer, Picoseconds time_ps);
    /* A node, NIC or endpoint has one variable. */
    void (*set_variable)(TraceWriter *writer, const TraceContainer *container, int64_t value,
                         Picoseconds time_ps);
    /* Teams are independent of states, and the filters may remove a team's begin or end. */
    void (*begin_team)(TraceWriter *writer, const TraceContainer *thread, const TraceTeam *team,
                       Picoseconds time_ps);
    void (*end_team)(TraceWriter *writer, const TraceContainer *thread, Picoseconds time_ps);
    /* Describes the state of `thread` at depth 0. */
    void (*describe_collective)(TraceWriter *writer, const TraceContainer *thread,
                                const TraceCollective *collective, Picoseconds time_ps);
    /* Writes the remaining output and frees `writer`. */
    void (*finish)(TraceWriter *writer, Picoseconds time_ps);
    /* The arguments of trace_close(), set before `finish` is called. */
    const json_t *result;
    const char *memory_note;
};

/* Returns nullptr if containers of `kind` have no variable. */
static inline const char *trace_kind_get_variable_name(TraceKind kind)
{
    static const char *const names[TRACE_KIND_COUNT] = {
        [TRACE_NODE] = "memory_bytes",
        [TRACE_NIC] = "nic_load_bytes",
        [TRACE_ENDPOINT] = "unexpected_messages",
    };
    return names[kind];
}

TraceWriter *paje_writer_new(FILE *stream, const RunConfig *config);
TraceWriter *perfetto_writer_new(FILE *stream, const RunConfig *config);
struct Otf2Archive;
TraceWriter *otf2_writer_new(const struct Otf2Archive *archive, const RunConfig *config);
TraceWriter *page_writer_new(FILE *stream, const RunConfig *config);
