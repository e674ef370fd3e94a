#include "sim/mpi/core/stall.h"

#include "sim/base/diag.h"
#include "sim/mpi/core/progress.h"
#include "sim/mpi/init/finalize_barrier.h"
#include "sim/mpi/pt2pt/p2p.h"
#include "sim/runtime/process_list.h"

static constexpr int MAX_HINTS_PER_CATEGORY = 2;

static GPtrArray *collect_waiting_processes(const Simulation *simulation)
{
    GPtrArray *processes = g_ptr_array_new();
    FOR_EACH_PROCESS (process, simulation)
        if (process_find_mpi(process) &&
            (process_find_mpi(process)->waiters.first || process->parked_threads.first))
            g_ptr_array_add(processes, process);
    return processes;
}

static bool enable_global_progress(MpiProcess *mpi)
{
    LIST_FOR_EACH (Endpoint, endpoint, &mpi->endpoints, link) {
        if (!endpoint->work_queue.first)
            continue;
        if (mpi->open_endpoint_count > 1 && !mpi->shared->warned_global_progress) {
            mpi->shared->warned_global_progress = true;
            g_autofree char *name = process_format_name(mpi->process);
            diag_print("warning: %s would deadlock, because no thread is inside MPI on its "
                       "endpoint %d; a thread blocked on another endpoint makes progress instead, "
                       "so the program is not portable",
                       name, endpoint->index);
        }
        mpi->global_progress = true;
        endpoint_drain_work(endpoint, nullptr, engine_get_time());
        return true;
    }
    return false;
}

bool stall_resolve(Simulation *simulation)
{
    g_autoptr(GPtrArray) processes = collect_waiting_processes(simulation);
    bool progressed = false;
    for (guint i = 0; i < processes->len; i++)
        progressed |= enable_global_progress(process_find_mpi(processes->pdata[i]));
    for (guint i = 0; i < simulation->jobs->len; i++)
        progressed |= finalize_barrier_try_release(simulation->jobs->pdata[i]);
    return progressed;
}

typedef struct {
    GString *report;
    GHashTable *collectives; /* the first waiter in a collective, by the communicator's RankMap */
    int envelope_mismatch_count, collective_mismatch_count, idle_endpoint_count;
} DeadlockHints;

static void add_hint(DeadlockHints *hints, int *hint_count, const RequestWaiter *waiter,
                     const char *text)
{
    g_autofree char *name = process_format_name(waiter->thread->process);
    g_autofree char *source_location =
        process_format_location(waiter->thread->process, waiter->thread->call_site);
    g_autofree char *line = g_strdup_printf("  %s, in %s at %s, %s\n", name,
                                            waiter->thread->call_name, source_location, text);
    if (strstr(hints->report->str, line))
        return;
    g_string_append(hints->report, line);
    (*hint_count)++;
}

static void check_same_collective(DeadlockHints *hints, const RequestWaiter *waiter,
                                  const Comm *comm)
{
    const RequestWaiter *first = g_hash_table_lookup(hints->collectives, comm->local);
    if (!first) {
        g_hash_table_insert(hints->collectives, comm->local, (void *)waiter);
    } else if (!g_str_equal(first->thread->call_name, waiter->thread->call_name)) {
        g_autofree char *other_name = process_format_name(first->thread->process);
        g_autofree char *text =
            g_strdup_printf("is in a different collective from %s, which is in %s", other_name,
                            first->thread->call_name);
        add_hint(hints, &hints->collective_mismatch_count, waiter, text);
    }
}

static void check_sibling_progress(DeadlockHints *hints, const RequestWaiter *waiter,
                                   const Comm *comm, bool collective)
{
    LIST_FOR_EACH (Endpoint, sibling, &process_find_mpi(comm->endpoint->process)->endpoints, link) {
        const int rank = sibling->progress_thread_count ? MPI_UNDEFINED
                                                        : rank_map_find_rank(comm->local, sibling);
        if (rank == MPI_UNDEFINED)
            continue;
        g_autofree char *text =
            g_strdup_printf("waits while no thread makes progress on endpoint %d of the same "
                            "process, rank %d of the same communicator%s",
                            sibling->index, rank,
                            collective ? ": a blocking collective needs a thread for each "
                                         "endpoint; otherwise use the nonblocking form"
                                       : "");
        add_hint(hints, &hints->idle_endpoint_count, waiter, text);
        return;
    }
}

static void explain_request(DeadlockHints *hints, const RequestWaiter *waiter,
                            const Request *request)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    if (hints->envelope_mismatch_count < MAX_HINTS_PER_CATEGORY &&
        p2p_explain_mismatch(request, text))
        add_hint(hints, &hints->envelope_mismatch_count, waiter, text->str);
    if (hints->collective_mismatch_count < MAX_HINTS_PER_CATEGORY && request->ops->collective)
        check_same_collective(hints, waiter, request->comm);
    if (hints->idle_endpoint_count < MAX_HINTS_PER_CATEGORY)
        check_sibling_progress(hints, waiter, request->comm, request->ops->collective);
}

void stall_explain(Simulation *simulation, GString *report)
{
    g_autoptr(GPtrArray) processes = collect_waiting_processes(simulation);
    g_autoptr(GHashTable) collectives = g_hash_table_new(nullptr, nullptr);
    DeadlockHints hints = { .report = report, .collectives = collectives };
    for (guint i = 0; i < processes->len; i++)
        LIST_FOR_EACH (RequestWaiter, waiter, &process_find_mpi(processes->pdata[i])->waiters, link)
            for (int k = 0; k < waiter->request_count; k++)
                if (request_is_pending(waiter->requests[k]) && waiter->requests[k]->comm)
                    explain_request(&hints, waiter, waiter->requests[k]);
}
