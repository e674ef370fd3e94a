#include "sim/mpi/dynamic/initial_errhandler.h"

static const InitialErrhandler initial_errhandlers[] = {
    { "mpi_errors_are_fatal", MPI_ERRORS_ARE_FATAL },
    { "mpi_errors_abort", MPI_ERRORS_ABORT },
    { "mpi_errors_return", MPI_ERRORS_RETURN },
};

DECLARE_ATTACHMENT(Job, InitialErrhandler, job_find_errhandlers, job_attach_errhandlers)
DEFINE_ATTACHMENT(Job, job_find_errhandlers)

InitialErrhandler initial_errhandler_get(const Process *process)
{
    const InitialErrhandler *handlers = job_find_errhandlers(process->job);
    return handlers ? handlers[process->appnum] : initial_errhandlers[0];
}

void initial_errhandler_set_for_job(Job *job, InitialErrhandler *handlers)
{
    job_attach_errhandlers(job, handlers);
}

bool initial_errhandler_parse(const char *name, InitialErrhandler *handler)
{
    for (size_t i = 0; i < G_N_ELEMENTS(initial_errhandlers); i++) {
        *handler = initial_errhandlers[i];
        if (!name || g_ascii_strcasecmp(name, handler->name) == 0)
            return true;
    }
    return false;
}
