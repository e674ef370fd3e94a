/* The executor: a request that runs a schedule, for blocking, non-blocking and persistent
 * collectives. */
#pragma once

#include "sim/mpi/coll/algorithm.h"
#include "sim/mpi/core/request.h"

/* Returns the arguments that `comm` determines, with empty buffers and no root. */
CollArgs coll_create_args(Comm *comm);

/* Returns an unstarted request that holds references to the datatypes and the operation in `args`.
 * If `outlives_call` is true, the request also copies the count, displacement and type arrays. */
Request *coll_create_request(Comm *comm, const Collective *collective, const CollArgs *args,
                             bool outlives_call);

/* Returns an unstarted request that takes the time of an allgather of `bytes_per_rank` over the
 * intracommunicator `comm`, or of a barrier for 0 bytes, but moves no data. No rank completes the
 * request before all ranks have started it. */
Request *coll_create_dummy_allgather(Comm *comm, size_t bytes_per_rank);

/* Returns false, with `error` set, if the rules for collectives on `machine` are invalid. Must
 * succeed before a collective runs. */
bool coll_check_rules(const Machine *machine, GError **error);
