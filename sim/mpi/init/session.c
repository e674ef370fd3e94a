#include "sim/mpi/init/session.h"

#include "sim/base/diag.h"
#include "sim/mpi/comm/comm.h"
#include "sim/mpi/core/stall.h"
#include "sim/mpi/init/psets.h"
#include "sim/net/wireup/wireup.h"

static void start_library(Thread *thread, MpiProcess *mpi)
{
    Process *process = thread->process;
    static const LayerHooks hooks = { .resolve_stall = stall_resolve,
                                      .explain_deadlock = stall_explain };
    simulation_add_hooks(process->simulation, &hooks);
    process->inside_mpi = process->entered_mpi = true;
    mpi->main_thread = thread;
    mpi->thread_level = MPI_THREAD_SINGLE;
    endpoint_open(process_get_endpoint(process), thread->clock_ps);
    wireup_connect_process(thread, nullptr);
    psets_account_definitions(thread, 1);
}

Session *session_open(Call *call, int thread_level, Errhandler *handler)
{
    MpiProcess *mpi = call->mpi;
    if (mpi->open_session_count++ == 0)
        start_library(call->thread, mpi);
    /* Threads that open separate sessions use MPI concurrently, regardless of the requested
     * `thread_level`. */
    mpi->thread_level = call->thread == mpi->main_thread ? MAX(mpi->thread_level, thread_level)
                                                         : MPI_THREAD_MULTIPLE;
    if (mpi->thread_level == MPI_THREAD_MULTIPLE)
        context_enable_locking(mpi->process);

    Session *session = g_new(Session, 1);
    *session = (Session){
        .errors = { HANDLE_SESSION, MPI_SESSION_NULL, errhandler_ref(handler) },
        .thread_level = thread_level,
        .open = true,
    };
    return session;
}

static void warn_unfreed_endpoint(const Endpoint *endpoint)
{
    if (process_find_mpi(endpoint->process)->shared->warned_unfreed_endpoint)
        return;
    process_find_mpi(endpoint->process)->shared->warned_unfreed_endpoint = true;
    g_autofree char *name = process_format_name(endpoint->process);
    g_autofree char *source_location =
        process_format_location(endpoint->process, endpoint->creation_site);
    diag_print("warning: %s never freed the endpoint created at %s; free each handle once", name,
               source_location);
}

static void stop_library(Thread *thread, MpiProcess *mpi)
{
    comm_release_contexts(mpi, thread->clock_ps);
    LIST_FOR_EACH (Endpoint, endpoint, &mpi->endpoints, link) {
        if (endpoint->index > 0 && endpoint->handle_count > 0)
            warn_unfreed_endpoint(endpoint);
    }
    for (Endpoint *endpoint; (endpoint = LIST_FIRST_ITEM(&mpi->endpoints, Endpoint, link));)
        endpoint_close(endpoint, thread->clock_ps);
    psets_account_definitions(thread, -1);
    wireup_disconnect_process(thread->process, thread->clock_ps);
    thread->process->inside_mpi = false;
}

void session_close(Call *call, Session *session)
{
    /* Sessions that other threads open before this simulated time must overlap with `session`. */
    thread_sync(call->thread);
    session->open = false;
    if (--call->mpi->open_session_count == 0)
        stop_library(call->thread, call->mpi);
}
