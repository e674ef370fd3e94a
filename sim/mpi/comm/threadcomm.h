/* MPICH's thread communicators: several endpoints share one handle, and the calling thread
 * determines the rank. */
#pragma once

#include "sim/mpi/comm/comm.h"

/* Collective over `parent`. Returns a communicator that represents `thread_count` ranks and already
 * has a handle, or nullptr on failure. */
Comm *threadcomm_new(Call *call, Comm *parent, int thread_count);

/* Both functions are barriers among the participating threads of the process. Ranks are assigned in
 * the order in which threads call threadcomm_start(). */
void threadcomm_start(Call *call, Comm *shared_comm);
void threadcomm_finish(Call *call, Comm *shared_comm);

/* Returns the member of `shared_comm` assigned to `thread`, or nullptr if `thread` has not called
 * threadcomm_start(). */
Comm *threadcomm_get_member(const Comm *shared_comm, const Thread *thread);

void threadcomm_free(Call *call, Comm *shared_comm);
