/* The job-wide barrier in MPI_Finalize. Like a launcher's fence, it sends no MPI messages. */
#pragma once

#include "sim/mpi/core/call.h"

void finalize_barrier_wait(Call *call);

/* Releases the threads of `job` that are blocked in MPI_Finalize if every other process has exited.
 * Returns true if the barrier was released. */
bool finalize_barrier_try_release(Job *job);
