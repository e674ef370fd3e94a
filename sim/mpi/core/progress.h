/* Starting requests from a call and waiting for their completion. An endpoint makes progress only
 * while a thread is inside MPI on that endpoint, unless the platform has asynchronous progress. */
#pragma once

#include "sim/mpi/core/request.h"

/* Orders the calling thread in simulated time with the other threads of its process, if any. Must
 * precede any access to a context or to an endpoint's queues. */
static inline void call_order_shared_access(Call *call)
{
    if (call->thread->process->thread_count > 1)
        thread_sync(call->thread);
}

/* Starts `request`, advances the thread's clock by the overhead, and returns `request`. */
Request *call_start_request(Call *call, Request *request);

/* Blocks until the active `request` completes, reports its status and error, and frees it. */
void call_wait_request(Call *call, Request *request, MPI_Status *status);

/* Create the program's handle for an active `request`, or for an inactive persistent `request`. */
MPI_Request request_create_handle(Call *call, Request *request);
MPI_Request request_create_persistent_handle(Call *call, Request *request);

/* Runs the work queued on `endpoint` by the current time of `thread`. Does not block. */
void progress_poll_endpoint(Thread *thread, Endpoint *endpoint);

/* Blocks like thread_block() while making progress on `endpoint`. Used for waits that involve no
 * request. */
void progress_block_thread(Thread *thread, Endpoint *endpoint, const Wait *wait);

/* Returns true if waiting for `request` would block; false for nullptr and inactive requests. */
static inline bool request_is_pending(const Request *request)
{
    return request && request->active && !request->done;
}

/* Blocks until `required_count` of the pending `requests` have completed. */
void progress_wait_requests(Call *call, Request *const *requests, int request_count,
                            int required_count);

/* Polls the endpoint of each of `requests` once, as MPI_Test does. */
void progress_test_requests(Call *call, Request *const *requests, int request_count);

/* Like the two functions above, for any one request of `set`. */
void progress_wait_set(Call *call, struct RequestSet *set);
void progress_test_set(Call *call, const struct RequestSet *set);

/* Appends descriptions of the first few pending `requests` to `text`, for a deadlock report. */
void progress_describe_requests(Request *const *requests, int request_count, GString *text);

/* Reports the completed `request` to the program: advances the clock to its completion time and
 * fills in all fields of `status` except MPI_ERROR. `status` may be MPI_STATUS_IGNORE. Returns the
 * request's error code. */
int progress_report_completion(Call *call, Request *request, MPI_Status *status);

/* Fails `call` with `error_class`, using the error handler of the failed `request`. */
void progress_report_error(Call *call, const Request *request, int error_class);
