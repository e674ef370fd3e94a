/* MPICH's thread communicators. */
#include "sim/api/mpi/core/args.h"
#include "sim/api/mpi/core/entry.h"
#include "sim/mpi/comm/threadcomm.h"

static void init_threadcomm(Call *call, MPI_Comm handle, int num_threads, MPI_Comm *threadcomm)
{
    Comm *parent = check_intracomm(call, handle);
    if (num_threads < 1)
        call_fail(call, MPI_ERR_ARG, "num_threads is %d", num_threads);
    CHECK_POINTER(call, threadcomm);
    const Comm *shared_comm =
        call_has_failed(call) ? nullptr : threadcomm_new(call, parent, num_threads);
    if (shared_comm)
        *threadcomm = shared_comm->errors.handle;
}

/* The thread level does not apply to starting and finishing a thread communicator, so those entry
 * points use ENTRY_ANY_TIME to skip the check. */
static void apply_to_threadcomm(Call *call, MPI_Comm handle, void (*action)(Call *, Comm *))
{
    Comm *shared_comm = check_comm_handle(call, handle);
    if (!shared_comm)
        return;
    call_set_error_target(call, &shared_comm->errors);
    if (shared_comm->threadcomm)
        action(call, shared_comm);
    else
        call_fail(call, MPI_ERR_COMM, "comm is not a thread communicator");
}

static void free_threadcomm(Call *call, MPI_Comm *threadcomm)
{
    CHECK_POINTER(call, threadcomm);
    if (!call_has_failed(call))
        apply_to_threadcomm(call, *threadcomm, threadcomm_free);
    if (!call_has_failed(call))
        *threadcomm = MPI_COMM_NULL;
}

ENTRY(MPIX_Threadcomm_init, (MPI_Comm parent, int thread_count, MPI_Comm *threadcomm),
      init_threadcomm(call, parent, thread_count, threadcomm))
ENTRY_ANY_TIME(MPIX_Threadcomm_start, (MPI_Comm threadcomm),
               apply_to_threadcomm(call, threadcomm, threadcomm_start))
ENTRY_ANY_TIME(MPIX_Threadcomm_finish, (MPI_Comm threadcomm),
               apply_to_threadcomm(call, threadcomm, threadcomm_finish))
ENTRY(MPIX_Threadcomm_free, (MPI_Comm * threadcomm), free_threadcomm(call, threadcomm))
