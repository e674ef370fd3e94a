/* Starting, cancelling and freeing requests, and the fields of a status. */
#include "sim/api/mpi/core/args.h"
#include "sim/api/mpi/core/entry.h"
#include "sim/mpi/core/progress.h"

static void start_request(Call *call, const MPI_Request *handle)
{
    Request *request = check_non_null_request(call, handle);
    if (!call_has_failed(call) && (!request->persistent || request->active))
        call_fail(call, MPI_ERR_REQUEST,
                  request->persistent ? "request is already active" : "request is not persistent");
    if (!call_has_failed(call))
        call_start_request(call, request);
}

static void start_all_requests(Call *call, int count, const MPI_Request *requests)
{
    check_count(call, count, "count");
    if (count > 0)
        CHECK_POINTER(call, requests);
    for (int i = 0; i < count && !call_has_failed(call); i++)
        start_request(call, &requests[i]);
}

static void cancel_request(Call *call, const MPI_Request *handle)
{
    Request *request = check_non_null_request(call, handle);
    if (!call_has_failed(call) && request->ops->collective)
        call_fail(call, MPI_ERR_REQUEST, "a collective request cannot be cancelled");
    else if (!call_has_failed(call) && !request->active)
        call_fail(call, MPI_ERR_REQUEST, "request is not active");
    if (call_has_failed(call) || !request->ops->cancel)
        return;
    thread_sync(call->thread);
    request->ops->cancel(call, request);
}

static void free_request(Call *call, MPI_Request *handle)
{
    Request *request = check_non_null_request(call, handle);
    if (!call_has_failed(call) && request->ops->collective && request_is_pending(request))
        call_fail(call, MPI_ERR_REQUEST, "an active collective request cannot be freed");
    if (call_has_failed(call))
        return;
    call->error_target = nullptr;
    if (request->ops->on_free_completed && request->done && request->active) {
        const int error = request->ops->on_free_completed(call, request);
        if (error != MPI_SUCCESS)
            progress_report_error(call, request, error);
    }
    /* A pending generalized request keeps its handle, because the program passes a copy of the
     * handle to MPI_Grequest_complete. */
    if (!request->ops->on_free_completed || request->done)
        handle_remove(&call->mpi->handles, *handle);
    *handle = MPI_REQUEST_NULL;
    request_free(request);
}

static void get_status_field(Call *call, const MPI_Status *status, size_t offset_bytes, int *value)
{
    CHECK_POINTER(call, status);
    CHECK_POINTER(call, value);
    if (!call_has_failed(call))
        *value = *(const int *)((const char *)status + offset_bytes);
}

static void set_status_field(Call *call, MPI_Status *status, size_t offset_bytes, int value)
{
    CHECK_POINTER(call, status);
    if (!call_has_failed(call))
        *(int *)((char *)status + offset_bytes) = value;
}

ENTRY(MPI_Start, (MPI_Request * request), start_request(call, request))
ENTRY(MPI_Startall, (int count, MPI_Request array_of_requests[]),
      start_all_requests(call, count, array_of_requests))
ENTRY(MPI_Cancel, (MPI_Request * request), cancel_request(call, request))
ENTRY(MPI_Request_free, (MPI_Request * request), free_request(call, request))

ENTRY(MPI_Status_get_source, (const MPI_Status *status, int *source),
      get_status_field(call, status, offsetof(MPI_Status, MPI_SOURCE), source))
ENTRY(MPI_Status_set_source, (MPI_Status * status, int source),
      set_status_field(call, status, offsetof(MPI_Status, MPI_SOURCE), source))
ENTRY(MPI_Status_get_tag, (const MPI_Status *status, int *tag),
      get_status_field(call, status, offsetof(MPI_Status, MPI_TAG), tag))
ENTRY(MPI_Status_set_tag, (MPI_Status * status, int tag),
      set_status_field(call, status, offsetof(MPI_Status, MPI_TAG), tag))
ENTRY(MPI_Status_get_error, (const MPI_Status *status, int *error),
      get_status_field(call, status, offsetof(MPI_Status, MPI_ERROR), error))
ENTRY(MPI_Status_set_error, (MPI_Status * status, int error),
      set_status_field(call, status, offsetof(MPI_Status, MPI_ERROR), error))
ENTRY(MPI_Test_cancelled, (const MPI_Status *status, int *flag),
      get_status_field(call, status, offsetof(MPI_Status, MPI_internal[STATUS_CANCELLED_INDEX]),
                       flag))
ENTRY(MPI_Status_set_cancelled, (MPI_Status * status, int flag),
      set_status_field(call, status, offsetof(MPI_Status, MPI_internal[STATUS_CANCELLED_INDEX]),
                       flag))
