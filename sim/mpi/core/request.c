#include "sim/mpi/core/request.h"

#include "sim/mpi/core/request_set.h"
#include "sim/runtime/polling/poll.h"

void request_init(Request *request, const RequestOps *ops, Comm *comm)
{
    *request = (Request){ .ops = ops, .comm = comm ? comm_ref(comm) : nullptr };
}

static inline void set_state(Request *request, bool active, bool done)
{
    if (G_UNLIKELY(request->set))
        request_set_begin_change(request);
    request->active = active;
    request->done = done;
    if (G_UNLIKELY(request->set))
        request_set_end_change(request);
}

Picoseconds request_start(Request *request, Thread *owner, Picoseconds time_ps)
{
    request->owner = owner;
    set_state(request, true, false);
    request->status = (Status){ .source = MPI_ANY_SOURCE, .tag = MPI_ANY_TAG };
    return request->ops->start(request, time_ps);
}

static void destroy_request(Request *request)
{
    Comm *comm = request->comm;
    dependence_clear(&request->dependence);
    request->ops->destroy(request);
    if (comm)
        comm_unref(comm);
}

static void notify_waiter(RequestWaiter *waiter, Picoseconds time_ps)
{
    if (waiter->remaining_count == 0)
        return;
    waiter->wake_ps = MAX(waiter->wake_ps, time_ps);
    if (--waiter->remaining_count == 0 && waiter->thread->wait)
        thread_wake(waiter->thread, waiter->wake_ps);
}

void request_complete(Request *request, Picoseconds time_ps)
{
    request->done = true;
    request->completion_ps = time_ps;
    if (G_UNLIKELY(request->set))
        request_set_record_completion(request);
    if (request->orphaned)
        destroy_request(request);
    else if (request->on_done)
        request->on_done(request, time_ps);
    else if (request->waiter)
        notify_waiter(request->waiter, time_ps);
    else if (request->set && request->set->waiter)
        notify_waiter(request->set->waiter, time_ps);
    else
        poll_notify_pollers(request->owner->process, time_ps);
}

void request_deactivate(Request *request)
{
    set_state(request, false, request->done);
}

void request_free(Request *request)
{
    if (request->has_handle) {
        request->has_handle = false;
        process_find_mpi(request->owner->process)->request_handle_count--;
        if (request->set)
            request_set_remove(request);
    }
    if (!request->active || request->done) {
        destroy_request(request);
        return;
    }
    request->orphaned = true;
    if (request->ops->on_free_active)
        request->ops->on_free_active(request);
}
