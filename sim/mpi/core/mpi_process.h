/* Per-process MPI state. */
#pragma once

#include <mpi.h>

#include "sim/base/handle.h"
#include "sim/runtime/thread.h"

typedef enum {
    HANDLE_COMM = 1,
    HANDLE_GROUP,
    HANDLE_REQUEST,
    HANDLE_MESSAGE,
    HANDLE_SESSION,
    HANDLE_STREAM,
    HANDLE_DATATYPE,
    HANDLE_OP,
    HANDLE_INFO,
    HANDLE_ERRHANDLER,
    HANDLE_KEYVAL,
    HANDLE_WIN,
    HANDLE_FILE,
    HANDLE_TOOL_SESSION,
} HandleKind;

typedef struct MpiProcess {
    Process *process;
    struct MpiShared *shared;
    HandleTable handles;
    struct Comm *world, *self; /* nullptr outside MPI_Init ... MPI_Finalize */
    struct Comm *parent;
    struct Session *world_session;
    int open_session_count; /* includes the session of MPI_Init */
    bool initialized, finalized;
    int thread_level;    /* the highest level granted to any open session */
    int tool_init_count; /* MPI_T_init_thread calls less MPI_T_finalize calls */
    Thread *main_thread;
    int threads_in_call_count;   /* threads currently in an MPI call */
    int active_threadcomm_count; /* while nonzero, the thread level is not checked */

    struct Endpoint *endpoint; /* the process's rank in its job */
    List endpoints;            /* the open endpoints */
    List closed_endpoints;
    int open_endpoint_count, created_endpoint_count, created_comm_count;
    GPtrArray *assigned_contexts; /* contexts assigned to threads or communicators */
    int assigned_thread_count;

    List waiters;         /* threads blocked in MPI */
    bool global_progress; /* a blocked thread progresses every endpoint; set to avert a deadlock */
    unsigned operation_count; /* requests started */
    int request_handle_count;
    GHashTable *request_sets; /* by the address of their array; created on first use */

    /* The MPI_Pcontrol region. */
    Picoseconds region_duration_ps;
    Picoseconds region_start_ps; /* NEVER outside a region */
    Picoseconds category_times_at_region_start_ps[TIME_CATEGORY_COUNT];

    /* Each is created on first use by the module that defines its type. */
    struct BsendBuffer *bsend_buffer;
    struct ProcessTypes *types;
    struct ProcessErrors *errors;
    struct ProcessInfo *info;
    struct ProcessWindows *windows;
    struct ErrorTarget *file_errors;
    GHashTable *datareps;
} MpiProcess;

/* MPI state shared by the whole run. Each table is created on first use by the module that uses the
 * table. */
typedef struct MpiShared {
    uint64_t last_comm_id;
    int next_endpoint_id;
    /* Each warning is printed once per run. */
    bool warned_global_progress, warned_thread_level, warned_unfreed_endpoint;
    GHashTable *agreements, *unmatched_partitioned, *ports, *services;
} MpiShared;

DECLARE_ATTACHMENT(Process, MpiProcess, process_find_mpi, process_attach_mpi)

DECLARE_ATTACHMENT(Simulation, MpiShared, simulation_find_mpi, simulation_attach_mpi)

/* Returns a communicator ID that is unique in the run. */
static inline uint64_t mpi_allocate_id(MpiShared *shared)
{
    return ++shared->last_comm_id;
}

MpiProcess *mpi_process_new(Process *process);

static inline MpiProcess *process_get_mpi_state(Process *process)
{
    return process_find_mpi(process) ? process_find_mpi(process) : mpi_process_new(process);
}
