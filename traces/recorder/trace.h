/* The trace recorder, which observes a run and never changes it. Calls may come in any time order,
 * but `time_ps` must not be earlier than engine_get_time(). */
#pragma once

#include <glib.h>
#include <jansson.h>

#include "sim/base/source_names.h"
#include "sim/config/config.h"

typedef struct Tracer Tracer;

/* Identifies a container. Callers skip all calls when the run has no tracer. Filtered containers
 * get id 0, which every function accepts and ignores. */
typedef uint32_t TraceId;

/* A node has no parent. The parent of a NIC or process is a node; that of every other kind is a
 * process. */
typedef enum {
    TRACE_NODE,
    TRACE_NIC,
    TRACE_PROCESS,
    TRACE_THREAD,
    TRACE_ENDPOINT,
    TRACE_CONTEXT,
    TRACE_KIND_COUNT,
} TraceKind;

/* Sets `*tracer` to nullptr if `config` requests neither a trace nor a report. */
bool trace_open(const RunConfig *config, Tracer **tracer, GError **error);

/* Ends all open states and containers at `end_ps`, commits the output files and frees `tracer`. The
 * page shows the plain text `memory_note` with its memory chart, and the profile in the run's
 * `result`. */
bool trace_close(Tracer *tracer, Picoseconds end_ps, const json_t *result, const char *memory_note,
                 GError **error);

/* `rank` is the process's rank in its job, for filters; -1 for nodes and NICs. */
TraceId trace_create_container(Tracer *tracer, TraceKind kind, TraceId parent, const char *name,
                               int rank, Picoseconds time_ps);
void trace_destroy_container(Tracer *tracer, TraceId id, Picoseconds time_ps);

#define TRACE_COMPUTE "compute"
#define TRACE_PARALLEL "!$omp parallel" /* the region of a team, which is not a state */
#define TRACE_STARTUP "start-up"
#define TRACE_CONTEXT_WAIT "context lock wait" /* of a thread */
#define TRACE_CONTEXT_HELD "held"              /* of a context */

/* States of a thread or context nest. `state` must be a string literal. A thread with an empty
 * state stack is in TRACE_COMPUTE. */
void trace_push_state(Tracer *tracer, TraceId id, const char *state, Picoseconds time_ps);
void trace_pop_state(Tracer *tracer, TraceId id, Picoseconds time_ps);

/* Like trace_push_state(), for a call from `site`, which must outlive `tracer`. */
void trace_push_call(Tracer *tracer, TraceId id, const char *state, const SourceNames *site,
                     Picoseconds time_ps);

/* Names the computation of the thread `id` after the OpenMP `region`, or nullptr outside any, which
 * must outlive `tracer`. Returns the previous region. */
const SourceNames *trace_set_region(Tracer *tracer, TraceId id, const SourceNames *region,
                                    Picoseconds time_ps);

/* Records an innermost `state` from `start_ps` to `end_ps`. A push or pop ends the interval early.
 * Ignored for a thread in TRACE_COMPUTE. */
void trace_record_interval(Tracer *tracer, TraceId id, const char *state, Picoseconds start_ps,
                           Picoseconds end_ps);

/* Returns true if an output records communicators' members, collectives and OpenMP teams. Only then
 * may the functions for those be called. `tracer` may be nullptr. */
bool trace_records_groups(const Tracer *tracer);

/* Records that `threads[0]` forks, at `fork_ps`, a team of the `thread_count` `threads` that starts
 * `region` at `start_ps`. Each member leaves the team with trace_end_team(). */
void trace_begin_team(Tracer *tracer, const SourceNames *region, const TraceId *threads,
                      int thread_count, Picoseconds fork_ps, Picoseconds start_ps);
void trace_end_team(Tracer *tracer, TraceId thread, Picoseconds time_ps);

typedef struct TraceComm TraceComm;

/* Returns the communicator that was created with `key`, or nullptr. */
const TraceComm *trace_find_comm(const Tracer *tracer, uint64_t key);

/* `processes` holds the process of each of `local_count` ranks, then those of the remote group. */
const TraceComm *trace_create_comm(Tracer *tracer, uint64_t key, const TraceId *processes,
                                   int local_count, int remote_count);

typedef enum {
    TRACE_ROOT_NONE,
    TRACE_ROOT_PROCESS,
    TRACE_ROOT_SELF,       /* MPI_ROOT */
    TRACE_ROOT_THIS_GROUP, /* MPI_PROC_NULL */
} TraceRootKind;

typedef struct {
    const TraceComm *comm;
    const char *communicator; /* as in TraceMessage */
    TraceRootKind root_kind;
    TraceId root; /* a process, with TRACE_ROOT_PROCESS */
    size_t sent_bytes, received_bytes;
} TraceCollective;

/* Records that the current call of `thread` is the blocking `collective`. */
void trace_describe_collective(Tracer *tracer, TraceId thread, const TraceCollective *collective,
                               Picoseconds time_ps);

typedef struct {
    TraceId from, to; /* endpoints */
    size_t bytes;
    int tag;
    bool internal;            /* part of a collective */
    const char *communicator; /* name of the communicator or its set, or nullptr; copied */
    TraceId thread;           /* that sends the message; 0 if unknown */
    const TraceComm *comm;    /* nullptr unless trace_records_groups() */
} TraceMessage;

/* Returns the key for trace_end_message(), or 0 if `message` is filtered out. */
uint64_t trace_begin_message(Tracer *tracer, const TraceMessage *message, Picoseconds time_ps);

/* Optional: names the `thread` that receives the message of `key`, which must not be 0. */
void trace_set_receiver(uint64_t key, TraceId thread);
void trace_end_message(Tracer *tracer, uint64_t key, Picoseconds time_ps);

/* Adds `delta` to the variable of container `id`: a node's memory in bytes, the bytes that a NIC
 * has accepted and not yet sent, or an endpoint's count of unexpected messages. */
void trace_add_to_variable(Tracer *tracer, TraceId id, int64_t delta, Picoseconds time_ps);

/* Like trace_add_to_variable(), but ordered after all calls of that function with the same
 * `time_ps`. */
void trace_add_to_variable_last(Tracer *tracer, TraceId id, int64_t delta, Picoseconds time_ps);
