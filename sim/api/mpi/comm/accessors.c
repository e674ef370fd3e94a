/* Communicator accessors: ranks, groups, names and hints. */
#include "sim/api/mpi/core/args.h"
#include "sim/api/mpi/core/args_objects.h"
#include "sim/api/mpi/core/entry.h"

static void store_group(Call *call, Comm *comm, bool is_remote, MPI_Group *group)
{
    CHECK_POINTER(call, group);
    if (!call_has_failed(call))
        *group = group_create_handle(call->mpi, is_remote ? comm->remote : comm->local,
                                     comm->endpoint, comm->session);
}

static int get_comm_relation(const Comm *a, const Comm *b)
{
    if (a == b)
        return MPI_IDENT;
    if (a->id == b->id && (a->local == b->local || a->local == b->remote))
        return MPI_ALIASED;
    if (comm_is_inter(a) != comm_is_inter(b))
        return MPI_UNEQUAL;
    const int map_relation =
        MAX(rank_map_compare(a->local, b->local), rank_map_compare(a->remote, b->remote));
    return map_relation == MPI_IDENT ? MPI_CONGRUENT : map_relation;
}

static void compare_comms(Call *call, MPI_Comm first, MPI_Comm second, int *result)
{
    const Comm *a = check_comm(call, first);
    const Comm *b = check_comm(call, second);
    store_int(call, result, call_has_failed(call) ? 0 : get_comm_relation(a, b));
}

static void set_name(Call *call, MPI_Comm handle, const char *name)
{
    Comm *comm = check_comm(call, handle);
    CHECK_POINTER(call, name);
    if (!call_has_failed(call))
        comm_set_name(comm, name);
}

static void get_name(Call *call, MPI_Comm handle, char *name, int *length)
{
    const Comm *comm = handle == MPI_COMM_NULL ? nullptr : check_comm(call, handle);
    const char *text = !comm ? "MPI_COMM_NULL" : comm->name ? comm->name : "";
    store_string(call, name, length, MPI_MAX_OBJECT_NAME, text);
}

static void set_info(Call *call, MPI_Comm handle, MPI_Info info)
{
    Comm *comm = check_comm(call, handle);
    const Info *hints = check_hints(call, info);
    if (!call_has_failed(call))
        comm_set_hints(comm, hints);
}

static void get_info(Call *call, MPI_Comm handle, MPI_Info *info)
{
    const Comm *comm = check_comm(call, handle);
    CHECK_POINTER(call, info);
    if (!call_has_failed(call))
        *info = info_create_handle(call->mpi, comm_get_hints(comm));
}

ENTRY(MPI_Comm_rank, (MPI_Comm comm, int *rank), {
    const Comm *object = check_comm(call, comm);
    store_int(call, rank, object ? object->rank : 0);
})
ENTRY(MPI_Comm_size, (MPI_Comm comm, int *size), {
    const Comm *object = check_comm(call, comm);
    store_int(call, size, object ? object->local->size : 0);
})
ENTRY(MPI_Comm_remote_size, (MPI_Comm comm, int *size), {
    const Comm *object = check_intercomm(call, comm);
    store_int(call, size, object ? object->remote->size : 0);
})
ENTRY(MPI_Comm_test_inter, (MPI_Comm comm, int *flag), {
    const Comm *object = check_comm(call, comm);
    store_int(call, flag, object ? comm_is_inter(object) : 0);
})

ENTRY(MPI_Comm_group, (MPI_Comm comm, MPI_Group *group),
      store_group(call, check_comm(call, comm), false, group))
ENTRY(MPI_Comm_remote_group, (MPI_Comm comm, MPI_Group *group),
      store_group(call, check_intercomm(call, comm), true, group))
ENTRY(MPI_Comm_compare, (MPI_Comm comm1, MPI_Comm comm2, int *result),
      compare_comms(call, comm1, comm2, result))
ENTRY(MPI_Comm_set_name, (MPI_Comm comm, const char *comm_name), set_name(call, comm, comm_name))
ENTRY(MPI_Comm_get_name, (MPI_Comm comm, char *comm_name, int *resultlen),
      get_name(call, comm, comm_name, resultlen))
ENTRY(MPI_Comm_set_info, (MPI_Comm comm, MPI_Info info), set_info(call, comm, info))
ENTRY(MPI_Comm_get_info, (MPI_Comm comm, MPI_Info *info_used), get_info(call, comm, info_used))
