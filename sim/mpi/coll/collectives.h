/* The descriptors of all collectives.  */
#pragma once

#include "sim/mpi/coll/algorithm.h"

/* Uses recv.data.count: the bytes per rank of an allgather with the same cost. */
extern const Collective coll_barrier;

/* Uses recv.data. */
extern const Collective coll_bcast;

/* These use send.data and recv.data. */
extern const Collective coll_reduce, coll_allreduce, coll_scan, coll_exscan;

/* These use send.data and the blocks of recv. */
extern const Collective coll_gather, coll_gatherv, coll_allgather, coll_allgatherv;

/* These use recv.data and the blocks of send. */
extern const Collective coll_scatter, coll_scatterv, coll_reduce_scatter, coll_reduce_scatter_block;

/* These use the blocks of send and recv. */
extern const Collective coll_alltoall, coll_alltoallv, coll_alltoallw;
extern const Collective coll_neighbor_allgather, coll_neighbor_allgatherv, coll_neighbor_alltoall,
    coll_neighbor_alltoallv, coll_neighbor_alltoallw;
