#include "sim/api/mpi/core/args.h"

#include "sim/api/mpi/core/args_objects.h"
#include "sim/mpi/comm/threadcomm.h"
#include "sim/mpi/init/session.h"

Comm *check_comm_handle(Call *call, MPI_Comm handle)
{
    MpiProcess *mpi = call->mpi;
    const bool is_predefined = handle == MPI_COMM_WORLD || handle == MPI_COMM_SELF;
    Comm *comm = !is_predefined             ? handle_find(&mpi->handles, HANDLE_COMM, handle)
                 : handle == MPI_COMM_WORLD ? mpi->world
                                            : mpi->self;
    if (G_LIKELY(comm))
        return comm;
    if (is_predefined)
        call_fail(call, MPI_ERR_COMM,
                  "MPI_COMM_WORLD and MPI_COMM_SELF exist only between MPI_Init and MPI_Finalize");
    else
        call_fail(call, MPI_ERR_COMM,
                  handle == MPI_COMM_NULL ? "comm is MPI_COMM_NULL"
                                          : "comm has been freed, or is not a communicator");
    return nullptr;
}

Comm *check_comm(Call *call, MPI_Comm handle)
{
    Comm *comm = check_comm_handle(call, handle);
    if (G_UNLIKELY(comm && comm->threadcomm)) {
        Comm *member = threadcomm_get_member(comm, call->thread);
        if (!member) {
            call_set_error_target(call, &comm->errors);
            call_fail(call, MPI_ERR_COMM,
                      "this thread has not called MPIX_Threadcomm_start on comm");
        }
        comm = member;
    }
    if (!comm)
        return nullptr;
    call_set_error_target(call, &comm->errors);
    call_check_session(call, comm->session);
    if (G_UNLIKELY(!comm->session->open))
        call_fail(call, MPI_ERR_COMM, "comm belongs to an MPI_Session that has been finalized");
    return comm;
}

Comm *check_intracomm(Call *call, MPI_Comm handle)
{
    Comm *comm = check_comm(call, handle);
    if (comm && comm_is_inter(comm))
        call_fail(call, MPI_ERR_COMM, "comm is an intercommunicator");
    return comm;
}

Comm *check_intercomm(Call *call, MPI_Comm handle)
{
    Comm *comm = check_comm(call, handle);
    if (comm && !comm_is_inter(comm))
        call_fail(call, MPI_ERR_COMM, "comm is not an intercommunicator");
    return comm;
}

Session *check_session(Call *call, MPI_Session handle)
{
    Session *session = handle_find(&call->mpi->handles, HANDLE_SESSION, handle);
    if (!session) {
        call_fail(call, MPI_ERR_SESSION,
                  "session is null, has been finalized, or is not a session");
        return nullptr;
    }
    call_set_error_target(call, &session->errors);
    call_check_session(call, session);
    return session;
}

Group *check_group(Call *call, MPI_Group handle)
{
    static RankMap empty_map = { .ref_count = 1 };
    static Group empty_group = { .map = &empty_map };
    Group *group = handle == MPI_GROUP_EMPTY
                       ? &empty_group
                       : handle_find(&call->mpi->handles, HANDLE_GROUP, handle);
    if (group)
        call_check_session(call, group->session);
    else
        call_fail(call, MPI_ERR_GROUP, "group is null, has been freed, or is not a group");
    return group;
}

Request *check_request(Call *call, MPI_Request handle)
{
    if (handle == MPI_REQUEST_NULL)
        return nullptr;
    Request *request = handle_find(&call->mpi->handles, HANDLE_REQUEST, handle);
    if (!request)
        call_fail(call, MPI_ERR_REQUEST,
                  "request has been completed or freed, or is not a request");
    else if (request->comm)
        call_check_session(call, request->comm->session);
    return request;
}

Request *check_non_null_request(Call *call, const MPI_Request *handle)
{
    check_pointer(call, handle, "request");
    Request *request = handle ? check_request(call, *handle) : nullptr;
    if (!request)
        call_fail(call, MPI_ERR_REQUEST, "request is MPI_REQUEST_NULL");
    else if (request->errors || request->comm)
        call_set_error_target(call, request->errors ? request->errors : &request->comm->errors);
    return request;
}

static Envelope check_envelope(Call *call, const Comm *comm, const char *name, int rank, int tag,
                               bool allows_wildcards)
{
    if (comm && (unsigned)rank >= (unsigned)comm->remote->size && rank != MPI_PROC_NULL &&
        !(allows_wildcards && rank == MPI_ANY_SOURCE))
        call_fail(call, MPI_ERR_RANK, "%s is %d, but the communicator has %d ranks", name, rank,
                  comm->remote->size);
    if (tag < 0 && !(allows_wildcards && tag == MPI_ANY_TAG))
        call_fail(call, MPI_ERR_TAG, "tag is %d", tag);
    return (Envelope){ .rank = rank, .tag = tag };
}

Envelope check_destination(Call *call, const Comm *comm, int rank, int tag)
{
    return check_envelope(call, comm, "dest", rank, tag, false);
}

Envelope check_source(Call *call, const Comm *comm, int rank, int tag)
{
    return check_envelope(call, comm, "source", rank, tag, true);
}

void check_leader_rank(Call *call, const RankMap *map, int rank, const char *name, int error_class)
{
    if (rank < 0 || rank >= map->size)
        call_fail(call, error_class, "%s is %d, but the group has %d ranks", name, rank, map->size);
}

void store_string(Call *call, char *result, int *length, size_t capacity_bytes, const char *text)
{
    check_pointer(call, result, "the output string buffer");
    store_int(call, length, (int)strnlen(text, capacity_bytes - 1));
    if (!call_has_failed(call))
        g_strlcpy(result, text, *length + 1);
}

Errhandler *check_initial_errhandler(Call *call, MPI_Errhandler handle, HandleKind kind,
                                     void *null_handle)
{
    Errhandler *handler = check_errhandler(call, handle, kind);
    if (call_has_failed(call))
        return nullptr;
    call->error_target_copy = (ErrorTarget){ kind, null_handle, errhandler_ref(handler) };
    call->error_target = &call->error_target_copy;
    return handler;
}
