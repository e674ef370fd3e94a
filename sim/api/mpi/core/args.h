/* Argument checks, by kind of parameter. Each check fails the call if its argument is invalid, and
 * is safe to run after an earlier check has failed, so an entry point tests call_has_failed() once,
 * after all checks. */
#pragma once

#include "sim/mpi/pt2pt/p2p.h"

static constexpr int TAG_UPPER_BOUND = G_MAXINT;

/* Return the object that `handle` refers to, or nullptr if `handle` is invalid. The object's error
 * handler receives the errors of the call, unless an earlier argument has set the error target. */
Comm *check_comm(Call *call, MPI_Comm handle);
Comm *check_intracomm(Call *call, MPI_Comm handle);
Comm *check_intercomm(Call *call, MPI_Comm handle);
struct Session *check_session(Call *call, MPI_Session handle);

/* Returns the communicator that `handle` refers to, without resolving a thread communicator to the
 * member of the calling thread. */
Comm *check_comm_handle(Call *call, MPI_Comm handle);

/* Both return nullptr for MPI_REQUEST_NULL, but only check_non_null_request() then fails the call.
 */
Request *check_request(Call *call, MPI_Request handle);
Request *check_non_null_request(Call *call, const MPI_Request *handle);

/* Fails the call with `error_class` unless `rank`, the parameter called `name`, is a rank of
 * `map`. */
void check_leader_rank(Call *call, const RankMap *map, int rank, const char *name, int error_class);

Group *check_group(Call *call, MPI_Group handle);

Envelope check_destination(Call *call, const Comm *comm, int rank, int tag);
Envelope check_source(Call *call, const Comm *comm, int rank, int tag);

/* Fails the call with MPI_ERR_ARG if `pointer`, the parameter called `name`, is nullptr. */
static inline void check_pointer(Call *call, const void *pointer, const char *name)
{
    if (!pointer)
        call_fail(call, MPI_ERR_ARG, "%s is NULL", name);
}

#define CHECK_POINTER(call, pointer) check_pointer(call, pointer, #pointer)

/* Fails the call with MPI_ERR_COUNT if `count`, the parameter called `name`, is negative. */
static inline void check_count(Call *call, MPI_Count count, const char *name)
{
    if (count < 0)
        call_fail(call, MPI_ERR_COUNT, "%s is %" G_GINT64_FORMAT, name, count);
}

/* The store functions check their output pointers, and write nothing if the call has failed. */
static inline void store_int(Call *call, int *result, int value)
{
    check_pointer(call, result, "the output parameter");
    if (!call_has_failed(call))
        *result = value;
}

/* Truncates `text` to fit in `capacity_bytes`, terminator included, and stores the resulting string
 * length in `length`. */
void store_string(Call *call, char *result, int *length, size_t capacity_bytes, const char *text);

/* Returns the error handler `handle` for the object of `kind` that the call creates, or nullptr if
 * the call has failed. The handler also receives the errors of the call, with `null_handle` as the
 * object. */
Errhandler *check_initial_errhandler(Call *call, MPI_Errhandler handle, HandleKind kind,
                                     void *null_handle);
