/* Waiting and testing: for one request, or for any, some or all of several. */
#include "sim/api/mpi/core/args.h"
#include "sim/api/mpi/core/entry.h"
#include "sim/mpi/core/progress.h"
#include "sim/mpi/core/request_set.h"
#include "sim/runtime/polling/poll.h"

typedef enum {
    COMPLETION_WAIT,
    COMPLETION_TEST,
    COMPLETION_PEEK, /* MPI_Request_get_status: a test that does not release the request */
} CompletionMode;

/* A batch of at most this many requests needs no heap allocation. */
static constexpr int INLINE_REQUEST_COUNT = 64;

typedef struct {
    Wait wait;
    CompletionMode mode;
    RequestQuery query;
    MPI_Request *handles;
    RequestSet *set;    /* provides the next four fields; nullptr if the array was scanned */
    Request **requests; /* nullptr where the handle is null or inactive */
    int count, active_count, pending_count;
    Request *inline_requests[INLINE_REQUEST_COUNT];
} RequestBatch;

static void describe_batch(const Wait *wait, GString *text)
{
    const RequestBatch *batch = (const RequestBatch *)wait;
    progress_describe_requests(batch->requests, batch->count, text);
}

static void clear_batch(RequestBatch *batch)
{
    if (batch->set)
        request_set_release(batch->set);
    else if (batch->requests != batch->inline_requests)
        g_free(batch->requests);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RequestBatch, clear_batch)

static void scan_handles(Call *call, RequestBatch *batch)
{
    const int count = batch->count;
    Request **requests =
        count <= INLINE_REQUEST_COUNT ? batch->inline_requests : g_new(Request *, count);
    int active_count = 0, pending_count = 0;
    for (int i = 0; i < count; i++) {
        Request *request = check_request(call, batch->handles[i]);
        requests[i] = request && request->active ? request : nullptr;
        active_count += requests[i] != nullptr;
        pending_count += request_is_pending(request);
    }
    for (int i = 0; call_has_failed(call) && i < count; i++)
        if (requests[i] && requests[i]->comm)
            call_set_error_target(call, &requests[i]->comm->errors);
    batch->requests = requests;
    batch->active_count = active_count;
    batch->pending_count = pending_count;
}

static void load_batch(Call *call, RequestBatch *batch)
{
    if (!batch->set) {
        scan_handles(call, batch);
        return;
    }
    batch->requests = batch->set->requests;
    batch->active_count = batch->set->active_count;
    batch->pending_count = batch->set->pending_count;
}

static void init_batch(Call *call, RequestBatch *batch, CompletionMode mode, RequestQuery query,
                       int count, const MPI_Request *handles)
{
    check_count(call, count, "count");
    if (count > 0)
        check_pointer(call, handles, "the array of requests");
    batch->wait = (Wait){ TIME_NETWORK, describe_batch };
    batch->mode = mode;
    batch->query = query;
    batch->handles = (MPI_Request *)handles;
    batch->count = call_has_failed(call) ? 0 : count;
    const bool is_final_call = mode == COMPLETION_WAIT && query == REQUEST_QUERY_ALL;
    batch->set = is_final_call || batch->count < REQUEST_SET_MIN_LENGTH
                     ? nullptr
                     : request_set_acquire(call->mpi, handles, count, query);
    load_batch(call, batch);
}

/* Brings the counts of `batch` up to date after progress. */
static void refresh_batch(Call *call, RequestBatch *batch)
{
    if (batch->set) {
        if (!request_set_refresh(batch->set, batch->query))
            batch->set = nullptr;
        load_batch(call, batch);
        return;
    }
    batch->pending_count = 0;
    for (int i = 0; i < batch->count; i++)
        batch->pending_count += request_is_pending(batch->requests[i]);
}

static void poll_batch(Call *call, RequestBatch *batch)
{
    if (batch->set)
        progress_test_set(call, batch->set);
    else
        progress_test_requests(call, batch->requests, batch->count);
    refresh_batch(call, batch);
}

/* Returns the number of further completions that the query of `batch` requires. */
static int count_missing(const RequestBatch *batch)
{
    return batch->query == REQUEST_QUERY_ALL
               ? batch->pending_count
               : batch->pending_count > 0 && batch->pending_count == batch->active_count;
}

/* Waits, or tests once. Returns true if the requests that the query requires are complete. */
static bool wait_or_test_batch(Call *call, RequestBatch *batch)
{
    if (batch->mode == COMPLETION_WAIT) {
        while (batch->set && count_missing(batch) > 0) {
            progress_wait_set(call, batch->set);
            refresh_batch(call, batch);
        }
        if (count_missing(batch) > 0 && !call_has_failed(call))
            progress_wait_requests(call, batch->requests, batch->count, count_missing(batch));
        return !call_has_failed(call);
    }

    if (batch->active_count == 0)
        return true;
    if (batch->pending_count > 0) {
        poll_begin(call->thread);
        poll_batch(call, batch);
    }
    if (count_missing(batch) == 0)
        poll_record_success(call->thread);
    else
        poll_record_failure(call->thread, &batch->wait);
    return count_missing(batch) == 0 && !call_has_failed(call);
}

static void set_empty_status(MPI_Status *status)
{
    if (status == MPI_STATUS_IGNORE)
        return;
    status_fill(status, &(Status){ .source = MPI_ANY_SOURCE, .tag = MPI_ANY_TAG });
    status->MPI_ERROR = MPI_SUCCESS;
}

/* Stores the status of the complete request at `index` and, except in COMPLETION_PEEK mode,
 * releases the request. Returns the error code of the request. */
static int finish_request(Call *call, RequestBatch *batch, int index, MPI_Status *status,
                          bool has_status_array)
{
    Request *request = batch->requests[index];
    /* The array may contain the same handle twice. */
    if (!handle_find(&call->mpi->handles, HANDLE_REQUEST, batch->handles[index])) {
        call_fail(call, MPI_ERR_REQUEST, "request %d is in the array twice", index);
        return MPI_ERR_REQUEST;
    }
    int error = progress_report_completion(call, request, status);
    if (batch->mode != COMPLETION_PEEK && request->ops->on_free_completed) {
        const int release_error = request->ops->on_free_completed(call, request);
        error = error == MPI_SUCCESS ? release_error : error;
    }
    if (error != MPI_SUCCESS)
        progress_report_error(call, request, has_status_array ? MPI_ERR_IN_STATUS : error);
    if (batch->mode == COMPLETION_PEEK)
        return error;

    request_deactivate(request);
    if (!request->persistent) {
        handle_remove(&call->mpi->handles, batch->handles[index]);
        batch->handles[index] = MPI_REQUEST_NULL;
        request_free(request);
    }
    return error;
}

/* The standard requires MPI_ERROR to be set only with MPI_ERR_IN_STATUS, but programs read it
 * regardless. */
static void finish_request_in_array(Call *call, RequestBatch *batch, int index,
                                    MPI_Status *statuses, int status_index)
{
    MPI_Status *status =
        statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : &statuses[status_index];
    const int error = finish_request(call, batch, index, status, true);
    if (status != MPI_STATUS_IGNORE)
        status->MPI_ERROR = error;
}

static void complete_all_requests(Call *call, CompletionMode mode, int count,
                                  const MPI_Request *handles, int *flag, MPI_Status *statuses)
{
    g_auto(RequestBatch) batch;
    init_batch(call, &batch, mode, REQUEST_QUERY_ALL, count, handles);
    CHECK_POINTER(call, flag);
    if (call_has_failed(call))
        return;

    *flag = wait_or_test_batch(call, &batch);
    for (int i = 0; *flag && i < batch.count; i++) {
        if (batch.requests[i])
            finish_request_in_array(call, &batch, i, statuses, i);
        else if (statuses != MPI_STATUSES_IGNORE)
            set_empty_status(&statuses[i]);
    }
}

static int find_earliest_complete(const RequestBatch *batch)
{
    if (batch->set)
        return request_set_find_earliest(batch->set);
    int earliest_index = MPI_UNDEFINED;
    for (int i = 0; i < batch->count; i++) {
        const Request *request = batch->requests[i];
        if (request && request->done &&
            (earliest_index == MPI_UNDEFINED ||
             request->completion_ps < batch->requests[earliest_index]->completion_ps))
            earliest_index = i;
    }
    return earliest_index;
}

static void complete_any_request(Call *call, CompletionMode mode, int count,
                                 const MPI_Request *handles, int *index, int *flag,
                                 MPI_Status *status)
{
    g_auto(RequestBatch) batch;
    init_batch(call, &batch, mode, REQUEST_QUERY_ANY, count, handles);
    CHECK_POINTER(call, index);
    CHECK_POINTER(call, flag);
    if (call_has_failed(call))
        return;

    *flag = wait_or_test_batch(call, &batch);
    *index = *flag ? find_earliest_complete(&batch) : MPI_UNDEFINED;
    if (*index != MPI_UNDEFINED)
        finish_request(call, &batch, *index, status, false);
    else if (*flag)
        set_empty_status(status);
}

static void complete_request(Call *call, CompletionMode mode, const MPI_Request *request, int *flag,
                             MPI_Status *status)
{
    CHECK_POINTER(call, request);
    complete_any_request(call, mode, 1, request, &(int){ 0 }, flag, status);
}

/* Stores the indexes of the complete requests, and returns their number. */
static int list_complete(const RequestBatch *batch, int *indices)
{
    if (batch->set)
        return request_set_list_complete(batch->set, indices);
    int count = 0;
    for (int i = 0; i < batch->count; i++)
        if (batch->requests[i] && batch->requests[i]->done)
            indices[count++] = i;
    return count;
}

static void complete_some_requests(Call *call, CompletionMode mode, int count,
                                   const MPI_Request *handles, int *outcount, int *indices,
                                   MPI_Status *statuses)
{
    if (mode == COMPLETION_WAIT)
        thread_sync(call->thread);
    g_auto(RequestBatch) batch;
    init_batch(call, &batch, mode, REQUEST_QUERY_SOME, count, handles);
    CHECK_POINTER(call, outcount);
    if (count > 0)
        CHECK_POINTER(call, indices);
    if (call_has_failed(call))
        return;

    if (mode == COMPLETION_WAIT && batch.pending_count < batch.active_count)
        poll_batch(call, &batch);
    const int complete_count =
        wait_or_test_batch(call, &batch) ? list_complete(&batch, indices) : 0;
    *outcount = batch.active_count ? complete_count : MPI_UNDEFINED;
    for (int i = 0; i < complete_count; i++)
        finish_request_in_array(call, &batch, indices[i], statuses, i);
}

#define IGNORED_FLAG (&(int){ 0 })

ENTRY(MPI_Wait, (MPI_Request * request, MPI_Status *status),
      complete_request(call, COMPLETION_WAIT, request, IGNORED_FLAG, status))
ENTRY(MPI_Test, (MPI_Request * request, int *flag, MPI_Status *status),
      complete_request(call, COMPLETION_TEST, request, flag, status))
ENTRY(MPI_Request_get_status, (MPI_Request request, int *flag, MPI_Status *status),
      complete_request(call, COMPLETION_PEEK, &request, flag, status))

ENTRY(MPI_Waitall, (int count, MPI_Request array_of_requests[], MPI_Status *array_of_statuses),
      complete_all_requests(call, COMPLETION_WAIT, count, array_of_requests, IGNORED_FLAG,
                            array_of_statuses))
ENTRY(MPI_Testall,
      (int count, MPI_Request array_of_requests[], int *flag, MPI_Status *array_of_statuses),
      complete_all_requests(call, COMPLETION_TEST, count, array_of_requests, flag,
                            array_of_statuses))
ENTRY(MPI_Request_get_status_all,
      (int count, const MPI_Request array_of_requests[], int *flag, MPI_Status *array_of_statuses),
      complete_all_requests(call, COMPLETION_PEEK, count, array_of_requests, flag,
                            array_of_statuses))

ENTRY(MPI_Waitany, (int count, MPI_Request array_of_requests[], int *index, MPI_Status *status),
      complete_any_request(call, COMPLETION_WAIT, count, array_of_requests, index, IGNORED_FLAG,
                           status))
ENTRY(MPI_Testany,
      (int count, MPI_Request array_of_requests[], int *index, int *flag, MPI_Status *status),
      complete_any_request(call, COMPLETION_TEST, count, array_of_requests, index, flag, status))
ENTRY(MPI_Request_get_status_any,
      (int count, const MPI_Request array_of_requests[], int *index, int *flag, MPI_Status *status),
      complete_any_request(call, COMPLETION_PEEK, count, array_of_requests, index, flag, status))

ENTRY(MPI_Waitsome,
      (int incount, MPI_Request array_of_requests[], int *outcount, int array_of_indices[],
       MPI_Status *array_of_statuses),
      complete_some_requests(call, COMPLETION_WAIT, incount, array_of_requests, outcount,
                             array_of_indices, array_of_statuses))
ENTRY(MPI_Testsome,
      (int incount, MPI_Request array_of_requests[], int *outcount, int array_of_indices[],
       MPI_Status *array_of_statuses),
      complete_some_requests(call, COMPLETION_TEST, incount, array_of_requests, outcount,
                             array_of_indices, array_of_statuses))
ENTRY(MPI_Request_get_status_some,
      (int incount, const MPI_Request array_of_requests[], int *outcount, int array_of_indices[],
       MPI_Status *array_of_statuses),
      complete_some_requests(call, COMPLETION_PEEK, incount, array_of_requests, outcount,
                             array_of_indices, array_of_statuses))
