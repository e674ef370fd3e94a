/* Generalized requests, which the program completes with MPI_Grequest_complete. */
#include "sim/api/mpi/core/call_mode.h"
#include "sim/api/mpi/core/entry.h"
#include "sim/mpi/core/callback.h"

typedef struct {
    Request request;
    MPI_Grequest_query_function *query_fn;
    MPI_Grequest_free_function *free_fn;
    MPI_Grequest_cancel_function *cancel_fn;
    void *extra_state;
    bool is_fortran; /* the language of the callbacks */
} GeneralizedRequest;

/* Fortran's callbacks take their arguments by reference, and then the error code's address. */
static int run_fortran_callback(void *function, void *extra_state, void *optional_argument)
{
    int error = MPI_SUCCESS;
    if (optional_argument)
        ((void (*)(void *, void *, int *))function)(extra_state, optional_argument, &error);
    else
        ((void (*)(void *, int *))function)(extra_state, &error);
    return error;
}

static Picoseconds start_request([[maybe_unused]] Request *request, Picoseconds time_ps)
{
    return time_ps;
}

static void destroy_request(Request *request)
{
    g_free(request);
}

static void describe_request([[maybe_unused]] const Request *request, GString *text)
{
    g_string_append(text, "a generalized request");
}

static void call_query_function(Call *call, Request *request)
{
    GeneralizedRequest *generalized = (GeneralizedRequest *)request;
    MPI_Status status = { .MPI_SOURCE = MPI_ANY_SOURCE, .MPI_TAG = MPI_ANY_TAG };
    int error = MPI_SUCCESS;
    if (generalized->query_fn)
        RUN_AS_PROGRAM(call->thread,
                       error = generalized->is_fortran
                                   ? run_fortran_callback(generalized->query_fn,
                                                          generalized->extra_state, &status)
                                   : generalized->query_fn(generalized->extra_state, &status));
    request->status =
        (Status){ status.MPI_SOURCE, status.MPI_TAG, error,
                  status.MPI_internal[STATUS_CANCELLED_INDEX], status_get_bytes(&status) };
}

static int call_free_function(Call *call, Request *request)
{
    GeneralizedRequest *generalized = (GeneralizedRequest *)request;
    int error = MPI_SUCCESS;
    if (generalized->free_fn)
        RUN_AS_PROGRAM(call->thread,
                       error = generalized->is_fortran
                                   ? run_fortran_callback(generalized->free_fn,
                                                          generalized->extra_state, nullptr)
                                   : generalized->free_fn(generalized->extra_state));
    return error;
}

static void call_cancel_function(Call *call, Request *request)
{
    GeneralizedRequest *generalized = (GeneralizedRequest *)request;
    int error = MPI_SUCCESS;
    if (generalized->cancel_fn)
        RUN_AS_PROGRAM(
            call->thread,
            error = generalized->is_fortran
                        ? run_fortran_callback(generalized->cancel_fn, generalized->extra_state,
                                               &(int){ request->done })
                        : generalized->cancel_fn(generalized->extra_state, request->done));
    if (error != MPI_SUCCESS)
        call_fail(call, error, "the request's cancel function failed");
}

static const RequestOps generalized_ops = { .start = start_request,
                                            .destroy = destroy_request,
                                            .describe = describe_request,
                                            .finish = call_query_function,
                                            .on_free_completed = call_free_function,
                                            .cancel = call_cancel_function };

static void create_request(Call *call, GeneralizedRequest callbacks, MPI_Request *request)
{
    CHECK_POINTER(call, request);
    if (call_has_failed(call))
        return;
    GeneralizedRequest *generalized = g_memdup2(&callbacks, sizeof callbacks);
    request_init(&generalized->request, &generalized_ops, nullptr);
    call_submit_request(call, NONBLOCKING(request), &generalized->request);
}

static void complete_request(Call *call, MPI_Request handle)
{
    Request *request = check_non_null_request(call, &handle);
    if (!call_has_failed(call) && (request->ops != &generalized_ops || request->done))
        call_fail(call, MPI_ERR_REQUEST, "request is not a pending generalized request");
    if (call_has_failed(call))
        return;
    thread_sync(call->thread);
    if (request->orphaned) {
        handle_remove(&call->mpi->handles, handle);
        const int error = call_free_function(call, request);
        if (error != MPI_SUCCESS)
            call_fail(call, error, "the request's free function failed");
    }
    request_complete(request, call->thread->clock_ps);
}

ENTRY(MPI_Grequest_start,
      (MPI_Grequest_query_function * query_fn, MPI_Grequest_free_function *free_fn,
       MPI_Grequest_cancel_function *cancel_fn, void *extra_state, MPI_Request *request),
      create_request(call,
                     (GeneralizedRequest){ .query_fn = query_fn,
                                           .free_fn = free_fn,
                                           .cancel_fn = cancel_fn,
                                           .extra_state = extra_state,
                                           .is_fortran = call->is_fortran },
                     request))
ENTRY(MPI_Grequest_complete, (MPI_Request request), complete_request(call, request))
