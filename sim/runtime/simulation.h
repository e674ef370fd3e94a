/* The state that all processes of a run share, and the run's statistics. */
#pragma once

#include "sim/placement/machine.h"
#include "sim/runtime/attachment.h"
#include "traces/recorder/trace.h"

typedef enum { RUN_OK, RUN_FAILED, RUN_DEADLOCK, RUN_CRASH, RUN_LIMIT } RunStatus;

/* The categories to which thread time is attributed. */
typedef enum {
    TIME_COMPUTE,
    TIME_OVERHEAD,     /* CPU time inside MPI */
    TIME_CONTEXT_LOCK, /* waiting for a context's lock */
    TIME_NETWORK,      /* blocked inside MPI */
    TIME_THREAD_WAIT,  /* blocked on other threads, or sleeping */
    TIME_STARTUP,      /* MPI initialization and wireup */
    TIME_STORAGE,      /* waiting for file access */
    TIME_CATEGORY_COUNT,
} TimeCategory;

/* A counter that also records its peak value. */
typedef struct {
    int64_t current, peak;
} Gauge;

static inline void gauge_add(Gauge *gauge, int64_t delta)
{
    gauge->current += delta;
    gauge->peak = MAX(gauge->peak, gauge->current);
}

/* The computation of all threads. */
typedef struct {
    double total_ps;
    double core_ps;  /* its time if memory were infinitely fast and no core were shared */
    double timed_ps; /* the part of core_ps that was timed on the host instead of counted */
    double l3_bytes, memory_bytes;
    uint64_t work_count; /* also counted under --compute none */
} ComputeStats;

typedef struct {
    RunStatus status;
    int exit_status;
    Picoseconds time_ps;
    Picoseconds startup_ps; /* maximum per-process time in MPI initialization and wireup */
    Picoseconds region_ps;  /* maximum per-process time between MPI_Pcontrol(1) and (0) */
    double category_time_s[TIME_CATEGORY_COUNT]; /* summed over threads */
    double
        region_category_time_s[TIME_CATEGORY_COUNT]; /* the part within the MPI_Pcontrol region */
    ComputeStats compute;
    Gauge processes, threads, endpoints, contexts;
    int max_process_context_count; /* the most that one process had open */
    bool created_endpoints;        /* through any endpoint interface */
    bool threads_communicated;     /* some process communicated from several threads */
    uint64_t message_count, message_bytes;
    uint64_t call_count; /* of MPI calls, each of which is a state in a trace */
} RunStats;

typedef struct Simulation {
    const RunConfig *config;
    Machine *machine;
    Tracer *tracer;       /* nullptr when nothing is traced */
    TraceId *node_traces; /* by node index */
    GPtrArray *jobs;
    RunStats stats;

    GPtrArray *hooks; /* of const LayerHooks *, in order of registration; null-terminated */

    /* Each is created on first use by the runtime module that defines its type. */
    struct NodeResources *node_resources; /* by node index */
    struct MemoryTracker *memory_tracker;
    Attachments attachments;
} Simulation;

struct Thread;

/* The callbacks of a higher layer. Any may be nullptr. */
typedef struct {
    /* Called before a stall is reported as a deadlock. Returns true if the run can continue. */
    bool (*resolve_stall)(Simulation *simulation);
    /* Appends the likely cause of a deadlock to `report`. */
    void (*explain_deadlock)(Simulation *simulation, GString *report);
    /* Called instead of returning to the program's code if thread->is_interrupted is set. */
    void (*interrupt_thread)(struct Thread *thread);
} LayerHooks;

/* Registers `hooks`, which must outlive the run, unless they are registered already. */
void simulation_add_hooks(Simulation *simulation, const LayerHooks *hooks);

/* Loops over the registered LayerHooks whose field `callback` is set. */
#define FOR_EACH_HOOK(hook, simulation, callback)                                           \
    for (const LayerHooks *hook, **next_ = (const LayerHooks **)(simulation)->hooks->pdata; \
         (hook = *next_); next_++)                                                          \
        if (hook->callback)

/* Launches config->apps and runs until they finish or the run is aborted. Returns nullptr and sets
 * `error` if the launch fails. May be called only once per host process. */
Simulation *simulation_run(const RunConfig *config, Machine *machine, Tracer *tracer,
                           GError **error);

/* Counts `message`, sent at `time_ps`. Returns the message's trace key, or 0 if not tracing. */
static inline uint64_t simulation_count_message(Simulation *simulation, const TraceMessage *message,
                                                Picoseconds time_ps)
{
    simulation->stats.message_count++;
    simulation->stats.message_bytes += message->bytes;
    return G_UNLIKELY(simulation->tracer)
               ? trace_begin_message(simulation->tracer, message, time_ps)
               : 0;
}

/* Ends the run immediately with `status` and `exit_status`, keeping the output so far. */
[[noreturn]] void simulation_abort(Simulation *simulation, RunStatus status, int exit_status);
