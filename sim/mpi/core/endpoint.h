/* Endpoints. Every rank is an endpoint with its own matching queues and progress state. */
#pragma once

#include "sim/mpi/core/mpi_process.h"
#include "sim/mpi/pt2pt/match.h"
#include "sim/net/context.h"

/* The maximum number of open endpoints per process. */
static constexpr int MAX_ENDPOINTS = 4096;

/* A protocol step that needs a core, and is therefore deferred until a thread makes progress on its
 * endpoint. */
typedef struct WorkItem {
    ListLink link;
    Picoseconds ready_ps;
    Thread *owner; /* the thread charged for the step */
    /* Runs the step from `time_ps` and returns its end time. Must not block. */
    Picoseconds (*run)(struct WorkItem *work, Picoseconds time_ps);
} WorkItem;

/* A thread blocked in a probe, to be woken by any unexpected message. */
typedef struct {
    ListLink link;
    Thread *thread;
} ProbeWaiter;

/* An endpoint stays allocated after it is closed, because groups may still reference it. */
typedef struct Endpoint {
    Process *process;
    Context *context;          /* nullptr until the endpoint is first opened */
    int id;                    /* unique in the run, counting from 0 */
    int progress_thread_count; /* threads blocked in MPI on this endpoint */
    Picoseconds progress_start_ps;
    List work_queue; /* of WorkItem */
    bool open, draining;
    bool async_progress; /* progress needs no thread */
    TraceId trace;
    MatchQueue posted, unexpected;
    List probe_waiters;

    int index;                 /* within the process; 0 is the process's rank in its job */
    int ref_count;             /* the last unref closes the endpoint unless `index` is 0 */
    int handle_count;          /* handles that the program has not freed */
    ListLink link;             /* in MpiProcess.endpoints or MpiProcess.closed_endpoints */
    void *stream;              /* the MPIX_Stream handle, if the endpoint backs a stream */
    const void *creation_site; /* the call site that created the endpoint */
} Endpoint;

/* Returns the endpoint that represents the rank of `process` in its job. Allocates the endpoint on
 * first use, but does not open it. */
Endpoint *process_get_endpoint(Process *process);

/* Returns an additional endpoint in the process of `thread`, open and with one reference. */
Endpoint *endpoint_create(Thread *thread);

/* Returns true if `process` can create `endpoint_count` more endpoints. */
bool endpoint_can_create(Process *process, int endpoint_count);

/* Acquire and release the context of `endpoint` at `time_ps`. Both functions are idempotent. */
void endpoint_open(Endpoint *endpoint, Picoseconds time_ps);
void endpoint_close(Endpoint *endpoint, Picoseconds time_ps);

Endpoint *endpoint_ref(Endpoint *endpoint);
void endpoint_unref(Endpoint *endpoint);

/* Returns the context on which `endpoint` receives, opening the endpoint on first use. */
static inline Context *endpoint_get_context(Endpoint *endpoint)
{
    if (G_UNLIKELY(!endpoint->context))
        endpoint_open(endpoint, engine_get_time());
    return endpoint->context;
}

/* Runs `work` immediately if `endpoint` is making progress, and otherwise queues `work`. */
void endpoint_post_work(Endpoint *endpoint, WorkItem *work);

/* Runs the queued work of `endpoint`, no earlier than `start_ps`. Returns the time at which the
 * work owned by `thread` ends. */
Picoseconds endpoint_drain_work(Endpoint *endpoint, const Thread *thread, Picoseconds start_ps);

/* Returns the timestamp for a current state change of `process`, in a call or in an event. */
Picoseconds process_get_current_time(const Process *process);
