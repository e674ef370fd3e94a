#include "sim/mpi/core/progress.h"

#include "sim/mpi/core/request_set.h"
#include "sim/runtime/profile/profiler.h"

/* Without a periodic sync, a thread that never blocks would fill host memory with its events. */
static constexpr unsigned MAX_UNSYNCED_OPERATIONS = 512;
static constexpr int MAX_DESCRIBED_REQUESTS = 3;

Request *call_start_request(Call *call, Request *request)
{
    Thread *thread = call->thread;
    if (++call->mpi->operation_count % MAX_UNSYNCED_OPERATIONS == 0 || request->ops->needs_sync)
        thread_sync(thread);
    else
        call_order_shared_access(call);
    thread_advance_clock(thread, TIME_OVERHEAD, request_start(request, thread, thread->clock_ps));
    return request;
}

static void drain_endpoint(Thread *thread, Endpoint *endpoint)
{
    if (endpoint->work_queue.first)
        thread_advance_clock(thread, TIME_OVERHEAD,
                             endpoint_drain_work(endpoint, thread, thread->clock_ps));
}

void progress_poll_endpoint(Thread *thread, Endpoint *endpoint)
{
    drain_endpoint(thread, endpoint);
    if (G_UNLIKELY(process_find_mpi(thread->process)->global_progress))
        LIST_FOR_EACH (Endpoint, other, &process_find_mpi(thread->process)->endpoints, link)
            drain_endpoint(thread, other);
}

static void begin_progress(Thread *thread, Endpoint *endpoint)
{
    progress_poll_endpoint(thread, endpoint);
    if (endpoint->progress_thread_count++ == 0)
        endpoint->progress_start_ps = thread->clock_ps;
}

static void block_waiter(RequestWaiter *waiter, const Wait *wait)
{
    List *waiters = &process_find_mpi(waiter->thread->process)->waiters;
    list_append(waiters, &waiter->link);
    thread_block(waiter->thread, wait, NEVER);
    list_remove(waiters, &waiter->link);
}

void progress_block_thread(Thread *thread, Endpoint *endpoint, const Wait *wait)
{
    RequestWaiter waiter = { .thread = thread };
    begin_progress(thread, endpoint);
    block_waiter(&waiter, wait);
    endpoint->progress_thread_count--;
}

void progress_describe_requests(Request *const *requests, int request_count, GString *text)
{
    int pending_count = 0;
    for (int i = 0; i < request_count; i++) {
        if (!request_is_pending(requests[i]) || pending_count++ >= MAX_DESCRIBED_REQUESTS)
            continue;
        if (pending_count > 1)
            g_string_append(text, "; ");
        requests[i]->ops->describe(requests[i], text);
        const Comm *comm = requests[i]->comm;
        if (comm && process_find_mpi(comm->endpoint->process)->created_endpoint_count > 1)
            g_string_append_printf(text, ", as rank %d (endpoint %d)", comm->rank,
                                   comm->endpoint->index);
    }
    if (pending_count > MAX_DESCRIBED_REQUESTS)
        g_string_append_printf(text, "; and %d more", pending_count - MAX_DESCRIBED_REQUESTS);
}

static void describe_waiter(const Wait *wait, GString *text)
{
    const RequestWaiter *waiter = CONTAINER_OF(wait, RequestWaiter, wait);
    progress_describe_requests(waiter->requests, waiter->request_count, text);
}

static RequestWaiter create_waiter(Thread *thread, Request *const *requests, int request_count,
                                   int required_count)
{
    return (RequestWaiter){ .wait = { TIME_NETWORK, describe_waiter },
                            .thread = thread,
                            .requests = requests,
                            .request_count = request_count,
                            .remaining_count = required_count };
}

void progress_wait_requests(Call *call, Request *const *requests, int request_count,
                            int required_count)
{
    Thread *thread = call->thread;
    RequestWaiter waiter = create_waiter(thread, requests, request_count, required_count);
    for (int i = 0; i < request_count; i++)
        if (request_is_pending(requests[i])) {
            requests[i]->waiter = &waiter;
            if (G_UNLIKELY(requests[i]->ops->waits_for_storage))
                waiter.wait.category = TIME_STORAGE;
        }
    call_order_shared_access(call);
    for (int i = 0; i < request_count; i++)
        if (requests[i] && requests[i]->comm)
            begin_progress(thread, requests[i]->comm->endpoint);

    while (waiter.remaining_count > 0)
        block_waiter(&waiter, &waiter.wait);

    // NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): this loop clears each waiter
    for (int i = 0; i < request_count; i++) {
        if (!requests[i])
            continue;
        requests[i]->waiter = nullptr;
        if (requests[i]->comm)
            requests[i]->comm->endpoint->progress_thread_count--;
    }
}

void progress_test_requests(Call *call, Request *const *requests, int request_count)
{
    for (int i = 0; i < request_count; i++)
        if (requests[i] && requests[i]->comm)
            progress_poll_endpoint(call->thread, requests[i]->comm->endpoint);
}

static Endpoint *get_set_endpoint(const RequestSet *set, guint index)
{
    return g_array_index(set->endpoints, EndpointUse, index).endpoint;
}

void progress_wait_set(Call *call, RequestSet *set)
{
    RequestWaiter waiter = create_waiter(call->thread, set->requests, set->count, 1);
    set->waiter = &waiter;
    call_order_shared_access(call);
    for (guint i = 0; i < set->endpoints->len; i++)
        begin_progress(call->thread, get_set_endpoint(set, i));
    while (waiter.remaining_count > 0)
        block_waiter(&waiter, &waiter.wait);
    for (guint i = 0; i < set->endpoints->len; i++)
        get_set_endpoint(set, i)->progress_thread_count--;
    set->waiter = nullptr;
}

void progress_test_set(Call *call, const RequestSet *set)
{
    for (guint i = 0; i < set->endpoints->len; i++)
        progress_poll_endpoint(call->thread, get_set_endpoint(set, i));
}

int progress_report_completion(Call *call, Request *request, MPI_Status *status)
{
    thread_advance_clock(call->thread, TIME_NETWORK, request->completion_ps);
    if (G_UNLIKELY(request->dependence)) {
        profile_add_dependence(call->thread, request->dependence);
        dependence_clear(&request->dependence);
    }
    if (request->ops->finish)
        request->ops->finish(call, request);
    if (status != MPI_STATUS_IGNORE)
        status_fill(status, &request->status);
    return request->status.error;
}

void progress_report_error(Call *call, const Request *request, int error_class)
{
    if (call_has_failed(call))
        return;
    const ErrorTarget *target = request->errors ? request->errors
                                : request->comm ? &request->comm->errors
                                                : nullptr;
    if (target && !call->error_target) {
        /* `request` may hold the last reference to the target's object, and is freed next. */
        call->error_target_copy =
            (ErrorTarget){ target->kind, target->handle, errhandler_ref(target->handler) };
        call->error_target = &call->error_target_copy;
    }

    g_autoptr(GString) text = g_string_new(nullptr);
    request->ops->describe(request, text);
    if (request->status.error == MPI_ERR_TRUNCATE)
        call_fail(call, error_class, "the message is longer than the receive buffer: %s",
                  text->str);
    else if (request->status.error == MPI_ERR_BUFFER)
        call_fail(call, error_class, "the attached buffer is missing or too small: %s", text->str);
    else
        call_fail(call, error_class, "a request failed: %s", text->str);
}

void call_wait_request(Call *call, Request *request, MPI_Status *status)
{
    if (!request->done)
        progress_wait_requests(call, &request, 1, 1);
    const int error = progress_report_completion(call, request, status);
    if (error != MPI_SUCCESS)
        progress_report_error(call, request, error);
    request_free(request);
}

MPI_Request request_create_handle(Call *call, Request *request)
{
    if (!request->owner)
        request->owner = call->thread;
    request->has_handle = true;
    call->mpi->request_handle_count++;
    return handle_add(&call->mpi->handles, HANDLE_REQUEST, request);
}

MPI_Request request_create_persistent_handle(Call *call, Request *request)
{
    request->persistent = true;
    return request_create_handle(call, request);
}
