/* Error handler invocation at the end of a failed call. */
#include "sim/base/diag.h"
#include "sim/mpi/comm/comm.h"
#include "sim/mpi/core/callback.h"
#include "sim/mpi/objects/error_codes.h"

static const ErrorTarget *get_default_target(const MpiProcess *mpi)
{
    if (mpi->self && mpi->self->errors.handler)
        return &mpi->self->errors;
    return mpi->world ? &mpi->world->errors : nullptr;
}

[[noreturn]]
static void abort_run(Thread *thread, const char *call_name, int error, const char *message)
{
    /* Other threads may print or fail at an earlier simulated time. */
    thread_sync(thread);

    MpiProcess *mpi = process_get_mpi_state(thread->process);
    const int error_class = error_code_get_class(mpi, error);
    g_autofree char *process_label = process_format_name(thread->process);
    g_autofree char *source_location = process_format_location(thread->process, thread->call_site);
    g_autofree char *thread_label =
        thread->index ? g_strdup_printf(", thread %d", thread->index) : nullptr;
    g_autofree char *error_description = error_code_describe(mpi, error);
    diag_print("%s%s: %s at %s: %s (%s)", process_label, thread_label ?: "", call_name,
               source_location, message ?: "the call failed", error_description);
    simulation_abort(thread->process->simulation, RUN_FAILED,
                     error_class > 0 && error_class < EXIT_DEADLOCK ? error_class : 1);
}

int errhandler_raise(Thread *thread, const ErrorTarget *target, const char *call_name, int error,
                     const char *message)
{
    if (!target)
        target = get_default_target(process_get_mpi_state(thread->process));
    const Errhandler *handler =
        target ? target->handler : errhandler_get_initial(process_get_mpi_state(thread->process));
    if (handler && handler->handle == MPI_ERRORS_RETURN)
        return error;
    if (!handler || !handler->function)
        abort_run(thread, call_name, error, message);

    void *handle = target->handle;
    RUN_AS_PROGRAM(thread, handler->function(&handle, &error));
    return error;
}
