/* Jobs and their processes. A process is an address space with a rank in its job. */
#pragma once

#include "sim/base/list.h"
#include "sim/runtime/libc/libc_context.h"
#include "sim/runtime/simulation.h"

typedef struct Process Process;

typedef struct Job {
    Simulation *simulation;
    int index; /* 0 for the initial launch, then incremented per spawn */
    int size;
    Process *processes; /* indexed by rank; still allocated after they end */
    Attachments attachments;
} Job;

typedef struct {
    uint64_t count;
    Picoseconds last_time_ps;
} NotificationHistory;

struct Process {
    LibcContext context; /* stale while it is the current context */
    Simulation *simulation;
    Job *job;
    int id; /* unique in the run, counting from 0 */
    int rank, appnum;
    TraceId trace;
    ProcessBinding slot;
    const AppContext *app;
    char **argv; /* a private copy, which the program may modify */

    Picoseconds category_time_ps[TIME_CATEGORY_COUNT]; /* summed over exited threads */
    Picoseconds startup_ps;                            /* time in MPI initialization and wireup */

    List threads; /* live threads */
    int thread_count, started_thread_count;
    List parked_threads;               /* threads in thread_park() */
    NotificationHistory notifications; /* to those threads */

    bool exiting, ended;
    /* True between MPI initialization and finalization, when a nonzero exit aborts the run. */
    bool inside_mpi;
    bool entered_mpi;   /* MPI was ever initialized; until then a nonzero exit also aborts */
    bool shares_memory; /* other processes can write to this process's memory */
    bool has_window;    /* one-sided operations may access that memory */

    /* Each is created on first use by the runtime module that defines its type. */
    struct Image *image;
    struct ProcessStreams *streams;
    struct ExitHandler *exit_handlers;
    struct ProcessMemory *memory;
    struct FirstTouch *first_touch;
    Attachments attachments;
};

/* Installs the C library state of `process`. Must precede each return to the program's code. */
static inline void process_restore_libc_context(Process *process)
{
    libc_context_switch(&process->context);
}

/* Returns the value of the variable `name` in the environment of `process`, or nullptr. */
const char *process_getenv(Process *process, const char *name);

/* Above Linux's maximum PID, so that a simulated PID never identifies a host process. */
static constexpr pid_t FIRST_PID = 5000000;

static inline pid_t process_get_pid(const Process *process)
{
    return FIRST_PID + process->id;
}

/* Returns the working directory of `process` as an absolute path. */
const char *process_get_directory(Process *process);

/* Returns true if `pc` is in a module that epsim's compiler wrappers built, and not in a prebuilt
 * library. Async-signal-safe. */
bool process_owns_code(const Process *process, const void *pc);

/* Stores the bounds of the executable's writable globals in `low` and `high`. */
void process_get_globals_range(const Process *process, char **low, char **high);

/* Returns a name such as "rank 3", or "rank 3 of job 1" in a spawned job. The caller frees it. */
char *process_format_name(const Process *process);

/* Returns the file:line of the call that returns to `return_address`. The caller frees it. */
char *process_format_location(const Process *process, const void *return_address);
