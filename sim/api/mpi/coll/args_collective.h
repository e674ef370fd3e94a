/* The forms, buffer parameters and argument checks that the entry points of all collectives
 * share. */
#pragma once

#include "sim/api/mpi/core/args_data.h"
#include "sim/api/mpi/core/call_mode.h"
#include "sim/api/mpi/core/entry.h"
#include "sim/mpi/coll/collectives.h"
#include "sim/mpi/coll/executor.h"

/* Selects the blocking, nonblocking or persistent form of a collective. */
typedef struct {
    CallMode call_mode;
    MPI_Info info; /* only in the persistent form */
} CollectiveMode;

#define COLL_BLOCKING (&(CollectiveMode){ BLOCKING(MPI_STATUS_IGNORE), MPI_INFO_NULL })
#define COLL_NONBLOCKING(request) (&(CollectiveMode){ NONBLOCKING(request), MPI_INFO_NULL })
#define COLL_PERSISTENT(info, request) (&(CollectiveMode){ PERSISTENT(request), info })

/* Checks `mode` and, unless the call has failed, creates and submits the request for `collective`
 * on `comm`. */
void call_submit_collective(Call *call, Comm *comm, const CollectiveMode *mode,
                            const Collective *collective, const CollArgs *args);

/* The unchecked arguments that describe the send or the receive buffer of a collective. */
typedef struct {
    const void *base;
    MPI_Count count;
    MPI_Datatype type;
    bool has_count_array;
    CountArray counts, displacements;
    bool has_type_array;
    const MPI_Datatype *types;
} BufferArgs;

#define BUFFER_ARGS(buffer, item_count, datatype) \
    (&(BufferArgs){ .base = (buffer), .count = (item_count), .type = (datatype) })

#define BUFFER_ARGS_V(buffer, count_array, displacement_array, datatype) \
    (&(BufferArgs){ .base = (buffer),                                    \
                    .type = (datatype),                                  \
                    .has_count_array = true,                             \
                    .counts = COUNT_ARRAY(count_array),                  \
                    .displacements = COUNT_ARRAY(displacement_array) })

#define BUFFER_ARGS_W(buffer, count_array, displacement_array, datatypes) \
    (&(BufferArgs){ .base = (buffer),                                     \
                    .has_count_array = true,                              \
                    .counts = COUNT_ARRAY(count_array),                   \
                    .displacements = COUNT_ARRAY(displacement_array),     \
                    .has_type_array = true,                               \
                    .types = (datatypes) })

/* The parameters that describe a buffer in the regular, "v" and "w" collectives, and the BufferArgs
 * built from them. `Count` and `Displ` are the types of counts and displacements. */
#define SEND_PARAMS(Count) const void *sendbuf, Count sendcount, MPI_Datatype sendtype
#define RECV_PARAMS(Count) void *recvbuf, Count recvcount, MPI_Datatype recvtype
#define SEND_ARGS BUFFER_ARGS(sendbuf, sendcount, sendtype)
#define RECV_ARGS BUFFER_ARGS(recvbuf, recvcount, recvtype)

#define SEND_PARAMS_V(Count, Displ) \
    const void *sendbuf, const Count sendcounts[], const Displ sdispls[], MPI_Datatype sendtype
#define RECV_PARAMS_V(Count, Displ) \
    void *recvbuf, const Count recvcounts[], const Displ rdispls[], MPI_Datatype recvtype
#define SEND_ARGS_V BUFFER_ARGS_V(sendbuf, sendcounts, sdispls, sendtype)
#define RECV_ARGS_V BUFFER_ARGS_V(recvbuf, recvcounts, rdispls, recvtype)

#define SEND_PARAMS_W(Count, Displ)                                       \
    const void *sendbuf, const Count sendcounts[], const Displ sdispls[], \
        const MPI_Datatype sendtypes[]
#define RECV_PARAMS_W(Count, Displ) \
    void *recvbuf, const Count recvcounts[], const Displ rdispls[], const MPI_Datatype recvtypes[]
#define SEND_ARGS_W BUFFER_ARGS_W(sendbuf, sendcounts, sdispls, sendtypes)
#define RECV_ARGS_W BUFFER_ARGS_W(recvbuf, recvcounts, rdispls, recvtypes)

/* Fails the call with MPI_ERR_COUNT if a count in `varying` is negative or their sum overflows. */
void check_block_counts(Call *call, const IrregularLayout *varying);

/* Checks `buffer_args` as a buffer of `block_count` blocks. The result may point to `varying`; the
 * caller frees `varying->types`. */
BlockBuffer check_blocks(Call *call, const BufferArgs *buffer_args, int block_count,
                         IrregularLayout *varying);

/* Returns `root`, which must be a rank of `comm` or, on an intercommunicator, MPI_ROOT or
 * MPI_PROC_NULL. */
int check_root(Call *call, const Comm *comm, int root);

/* Returns true if `buffer` is MPI_IN_PLACE and the call has not failed. MPI_IN_PLACE fails the call
 * on an intercommunicator. */
bool check_in_place(Call *call, const CollArgs *args, const void *buffer);

/* Fails the call with MPI_ERR_BUFFER if `send` and `recv` are not empty and start at the same
 * address. */
void check_distinct_buffers(Call *call, Buffer send, Buffer recv);
