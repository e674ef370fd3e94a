#include "sim/mpi/core/call.h"

#include "sim/base/diag.h"
#include "sim/mpi/core/fortran_call.h"
#include "sim/runtime/profile/source_location.h"

const void *call_fortran_site;
void *(*call_interpose_entry_point)(void *entry_point);

static void warn_thread_level_violation(const Call *call, const char *violation)
{
    if (call->mpi->shared->warned_thread_level)
        return;
    call->mpi->shared->warned_thread_level = true;
    g_autofree char *name = process_format_name(call->thread->process);
    g_autofree char *source_location =
        process_format_location(call->thread->process, call->thread->call_site);
    diag_print("warning: %s violates its thread level: thread %d calls %s at %s %s; request "
               "MPI_THREAD_MULTIPLE",
               name, call->thread->index, call->name, source_location, violation);
}

static void check_thread_level(const Call *call)
{
    const MpiProcess *mpi = call->mpi;
    if (mpi->thread_level == MPI_THREAD_MULTIPLE || mpi->active_threadcomm_count)
        return;
    if (mpi->thread_level == MPI_THREAD_SERIALIZED) {
        if (mpi->threads_in_call_count > 1)
            warn_thread_level_violation(
                call, "while another thread is inside MPI, under MPI_THREAD_SERIALIZED");
    } else if (call->thread != mpi->main_thread) {
        warn_thread_level_violation(call, mpi->thread_level == MPI_THREAD_FUNNELED
                                              ? "under MPI_THREAD_FUNNELED"
                                              : "under MPI_THREAD_SINGLE");
    }
}

void call_begin(Call *call, const char *name, const void *call_site, bool allow_uninitialized)
{
    const void *fortran_site = g_steal_pointer(&call_fortran_site);
    Thread *thread = thread_enter(name, fortran_site ?: call_site);
    MpiProcess *mpi = process_get_mpi_state(thread->process);
    *call = (Call){ .thread = thread, .mpi = mpi, .name = name, .is_fortran = fortran_site };
    if (thread->call_depth > 1)
        return;

    thread->process->simulation->stats.call_count++;
    if (G_UNLIKELY(thread->trace))
        trace_push_call(thread->process->simulation->tracer, thread->trace, name,
                        source_location_name_call(thread->process, thread->call_site),
                        thread->clock_ps);
    if (allow_uninitialized)
        return;
    call->counted = true;
    mpi->threads_in_call_count++;
    if (G_UNLIKELY(mpi->open_session_count == 0))
        call_fail(call, MPI_ERR_OTHER,
                  mpi->finalized
                      ? "MPI has been finalized"
                      : "MPI is not initialized; call MPI_Init or MPI_Session_init first");
    else if (thread->process->thread_count > 1)
        check_thread_level(call);
}

int call_end(Call *call)
{
    Thread *thread = call->thread;
    call->mpi->threads_in_call_count -= call->counted;
    if (call_has_failed(call)) {
        call->error = errhandler_raise(thread, call->error_target, call->name, call->error,
                                       call->error_message);
        g_free(call->error_message);
    }
    if (G_UNLIKELY(call->error_target_copy.handler))
        errhandler_unref(call->error_target_copy.handler);
    if (G_UNLIKELY(thread->trace) && thread->call_depth == 1)
        trace_pop_state(thread->process->simulation->tracer, thread->trace, thread->clock_ps);
    thread_leave(thread);
    return call->error;
}

void call_fail(Call *call, int error_class, const char *format, ...)
{
    if (call_has_failed(call))
        return;
    va_list arguments;
    va_start(arguments, format);
    call->error = error_class;
    call->error_message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

void call_check_session(Call *call, struct Session *session)
{
    if (!call->session)
        call->session = session;
    else if (session && session != call->session)
        call_fail(call, MPI_ERR_SESSION, "the arguments belong to different MPI sessions");
}
