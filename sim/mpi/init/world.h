/* The world model: MPI_COMM_WORLD, MPI_COMM_SELF and the parent communicator, in a dedicated
 * session. */
#pragma once

#include "sim/mpi/core/call.h"

/* Creates the predefined communicators and charges the cost of wireup with the whole job. */
void world_init(Call *call, int thread_level);
void world_finalize(Call *call);
