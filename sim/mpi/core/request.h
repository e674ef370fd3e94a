/* Requests: the life cycle shared by all nonblocking operations. */
#pragma once

#include "sim/mpi/comm/comm.h"
#include "sim/mpi/core/status.h"
#include "sim/runtime/profile/dependence.h"

typedef struct Request Request;

typedef struct {
    /* Starts `request` at `time_ps` and returns the time at which the core is free again. Must not
     * block. */
    Picoseconds (*start)(Request *request, Picoseconds time_ps);
    /* Frees the struct that embeds `request`. */
    void (*destroy)(Request *request);
    /* Appends what `request` waits for to `text`, for a deadlock report. */
    void (*describe)(const Request *request, GString *text);
    /* Optional: runs in each call that reports the completion to the program. With
     * MPI_Request_get_status there may be several such calls. */
    void (*finish)(Call *call, Request *request);
    /* Optional: runs once, when the program releases its handle of the completed `request`. Returns
     * an error code. */
    int (*on_free_completed)(Call *call, Request *request);
    /* Optional: if nullptr, `request` cannot be cancelled. */
    void (*cancel)(Call *call, Request *request);
    /* Optional: runs when the program frees `request` before its completion. */
    void (*on_free_active)(Request *request);
    bool collective;
    bool waits_for_storage; /* a wait for the request counts as storage time */
    bool needs_sync;        /* `start` reads shared state, so thread_sync() must precede it */
} RequestOps;

/* The first member of each operation's request struct. */
struct Request {
    const RequestOps *ops;
    Comm *comm;    /* holds a reference; nullptr in generalized and flush requests */
    Thread *owner; /* the thread that started the request and is charged for it */
    bool persistent;
    bool active; /* started, and not yet reported to the program */
    bool done;
    bool orphaned : 1;   /* freed while active; destroyed on completion */
    bool has_handle : 1; /* counted in the request_handle_count of the process of `owner` */
    int set_index;
    struct RequestSet *set; /* nullptr unless the request is a member of one, at `set_index` */
    struct RequestWaiter *waiter;
    Picoseconds completion_ps;
    Dependence *dependence; /* what the completion depends on, until it is reported */
    Status status;
    const ErrorTarget *errors; /* nullptr selects the error handler of `comm` */
    /* Optional, for a child of a composite request: called on completion instead of waking a
     * waiter. May run inside request_start(), may free `request`, and must not block. */
    void (*on_done)(Request *request, Picoseconds time_ps);
    void *parent;
};

/* A thread blocked on requests. */
typedef struct RequestWaiter {
    Wait wait;
    ListLink link; /* in MpiProcess.waiters */
    Thread *thread;
    Request *const *requests; /* entries may be nullptr */
    int request_count;
    int remaining_count; /* completions still required */
    Picoseconds wake_ps; /* the latest completion time so far */
} RequestWaiter;

void request_init(Request *request, const RequestOps *ops, Comm *comm);

/* Starts `request` for `owner` at `time_ps`, from a call or an event. Returns the time at which the
 * core is free again. */
Picoseconds request_start(Request *request, Thread *owner, Picoseconds time_ps);

/* Marks `request` complete; the caller has filled in request->status. `time_ps` may be later than
 * the engine's clock. */
void request_complete(Request *request, Picoseconds time_ps);

/* Marks `request` as reported to the program. */
void request_deactivate(Request *request);

/* Destroys `request` immediately, or on completion if it is pending. */
void request_free(Request *request);
