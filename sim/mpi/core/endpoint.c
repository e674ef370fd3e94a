#include "sim/mpi/core/endpoint.h"

#include "sim/runtime/polling/poll.h"

Picoseconds process_get_current_time(const Process *process)
{
    const Thread *thread = thread_current;
    return thread && thread->process == process ? MAX(thread->clock_ps, engine_get_time())
                                                : engine_get_time();
}

static Endpoint *allocate_endpoint(MpiProcess *mpi)
{
    Endpoint *endpoint = g_new(Endpoint, 1);
    *endpoint = (Endpoint){
        .process = mpi->process,
        .id = mpi->shared->next_endpoint_id++,
        .index = mpi->created_endpoint_count++,
        .posted.holds_receives = true,
    };
    list_append(&mpi->closed_endpoints, &endpoint->link);
    return endpoint;
}

Endpoint *process_get_endpoint(Process *process)
{
    MpiProcess *mpi = process_get_mpi_state(process);
    if (!mpi->endpoint)
        mpi->endpoint = allocate_endpoint(mpi);
    return mpi->endpoint;
}

Endpoint *endpoint_create(Thread *thread)
{
    Endpoint *endpoint = allocate_endpoint(process_find_mpi(thread->process));
    endpoint->creation_site = thread->call_site;
    thread->process->simulation->stats.created_endpoints = true;
    return endpoint_ref(endpoint);
}

bool endpoint_can_create(Process *process, int endpoint_count)
{
    const int context_limit = process->simulation->config->endpoint_count;
    const int new_context_count =
        context_limit ? MIN(endpoint_count, context_limit - context_count_open(process))
                      : endpoint_count;
    return endpoint_count <= MAX_ENDPOINTS - process_find_mpi(process)->open_endpoint_count &&
           (new_context_count <= 0 || context_can_open(process, new_context_count));
}

/* Selects a dedicated context while --endpoints allows one, and then assigns the existing contexts
 * round-robin. */
static int select_context_index(const Endpoint *endpoint)
{
    if (endpoint->index == 0)
        return 0;
    const int context_limit = endpoint->process->simulation->config->endpoint_count;
    const int free_index = context_choose_index(endpoint->process);
    return !context_limit || free_index < context_limit
               ? free_index
               : process_find_mpi(endpoint->process)->open_endpoint_count % context_limit;
}

void endpoint_open(Endpoint *endpoint, Picoseconds time_ps)
{
    if (endpoint->open)
        return;
    Process *process = endpoint->process;
    Simulation *simulation = process->simulation;
    endpoint->open = true;
    endpoint->async_progress = process->slot.node->params->mpi.async_progress;
    endpoint->context = context_acquire(process, select_context_index(endpoint), time_ps);
    list_remove(&process_find_mpi(process)->closed_endpoints, &endpoint->link);
    list_append(&process_find_mpi(process)->endpoints, &endpoint->link);
    process_find_mpi(process)->open_endpoint_count++;
    gauge_add(&simulation->stats.endpoints, 1);
    if (simulation->tracer && !endpoint->trace) {
        g_autofree char *name = g_strdup_printf("endpoint %d", endpoint->index);
        endpoint->trace = trace_create_container(simulation->tracer, TRACE_ENDPOINT, process->trace,
                                                 name, process->rank, time_ps);
    }
}

void endpoint_close(Endpoint *endpoint, Picoseconds time_ps)
{
    if (!endpoint->open)
        return;
    Process *process = endpoint->process;
    endpoint->open = false;
    /* Receives that the program has freed may still need to reply to their senders. */
    endpoint->async_progress = true;
    endpoint_drain_work(endpoint, nullptr, time_ps);
    context_release(endpoint->context, time_ps);
    list_remove(&process_find_mpi(process)->endpoints, &endpoint->link);
    list_append(&process_find_mpi(process)->closed_endpoints, &endpoint->link);
    process_find_mpi(process)->open_endpoint_count--;
    gauge_add(&process->simulation->stats.endpoints, -1);
}

Endpoint *endpoint_ref(Endpoint *endpoint)
{
    if (endpoint->ref_count++ == 0)
        endpoint_open(endpoint, process_get_current_time(endpoint->process));
    return endpoint;
}

void endpoint_unref(Endpoint *endpoint)
{
    if (--endpoint->ref_count == 0 && endpoint->index > 0)
        endpoint_close(endpoint, process_get_current_time(endpoint->process));
}

Picoseconds endpoint_drain_work(Endpoint *endpoint, const Thread *thread, Picoseconds start_ps)
{
    Picoseconds thread_end_ps = start_ps;
    if (endpoint->draining)
        return thread_end_ps;
    endpoint->draining = true;
    for (WorkItem *work; (work = LIST_FIRST_ITEM(&endpoint->work_queue, WorkItem, link));) {
        list_remove(&endpoint->work_queue, &work->link);
        const bool owned_by_thread = work->owner == thread;
        const Picoseconds end_ps = work->run(work, MAX(work->ready_ps, start_ps));
        if (owned_by_thread)
            thread_end_ps = MAX(thread_end_ps, end_ps);
    }
    endpoint->draining = false;
    return thread_end_ps;
}

void endpoint_post_work(Endpoint *endpoint, WorkItem *work)
{
    list_append(&endpoint->work_queue, &work->link);
    const MpiProcess *mpi = process_find_mpi(endpoint->process);
    if (endpoint->progress_thread_count && !endpoint->async_progress)
        endpoint_drain_work(endpoint, nullptr, MAX(endpoint->progress_start_ps, engine_get_time()));
    else if (endpoint->async_progress || (mpi->global_progress && mpi->waiters.first))
        endpoint_drain_work(endpoint, nullptr, engine_get_time());
    else
        poll_notify_pollers(endpoint->process, work->ready_ps);
}
