/* Creating communicators from communicators and groups, and freeing communicators. */
#include "sim/api/mpi/core/args_objects.h"
#include "sim/api/mpi/core/call_mode.h"
#include "sim/api/mpi/core/entry.h"
#include "sim/mpi/comm/agreement.h"
#include "sim/mpi/comm/comm_create.h"
#include "sim/mpi/comm/intercomm_setup.h"
#include "sim/net/wireup/wireup.h"

/* Communicator ids start at 1, so this scope differs from that of every communicator. */
static constexpr uint64_t GROUP_SCOPE_ID = 0;

static void duplicate_comm(Call *call, MPI_Comm handle, MPI_Info info, MPI_Comm *newcomm,
                           CallMode mode)
{
    Comm *parent = check_comm(call, handle);
    const Info *hints = check_hints(call, info);
    CHECK_POINTER(call, newcomm);
    check_call_mode(call, mode);
    if (call_has_failed(call))
        return;

    uint64_t id;
    call_submit_request(call, mode, agreement_join_nonblocking(call, parent, &id));
    Comm *comm = comm_create_with_id(parent, id);
    comm->is_from_idup = mode.kind == CALL_NONBLOCKING;
    comm_set_hints(comm, hints);
    comm->topology = parent->topology ? g_rc_box_acquire(parent->topology) : nullptr;
    comm->streams = parent->streams ? g_ptr_array_ref(parent->streams) : nullptr;
    *newcomm = comm_create_handle(call->mpi, comm);
    attributes_copy(call, &parent->attributes, handle, &comm->attributes);
    if (call_has_failed(call)) {
        attributes_clear(call, &comm->attributes, *newcomm);
        comm_free_handle(call->mpi, comm);
        *newcomm = MPI_COMM_NULL;
    }
}

static void split_comm(Call *call, MPI_Comm handle, int color, int key, MPI_Comm *newcomm)
{
    Comm *parent = check_comm(call, handle);
    if (color < 0 && color != MPI_UNDEFINED)
        call_fail(call, MPI_ERR_ARG, "color is %d", color);
    CHECK_POINTER(call, newcomm);
    if (!call_has_failed(call))
        *newcomm = comm_create_handle(call->mpi, comm_split(call, parent, color, key));
}

/* Returns the rank of `parent->endpoint` in `group`, or MPI_UNDEFINED. */
static int check_subgroup(Call *call, Comm *parent, const Group *group)
{
    if (call_has_failed(call))
        return MPI_UNDEFINED;
    if (group->map == parent->local && group->self != parent->endpoint)
        call_fail(
            call, MPI_ERR_GROUP,
            "group and comm are aliased: they belong to different endpoints of one communicator");
    const int non_member_rank = rank_map_find_first_missing(group->map, parent->local);
    if (non_member_rank != MPI_UNDEFINED)
        call_fail(call, MPI_ERR_GROUP, "rank %d of group is not in comm", non_member_rank);
    return rank_map_find_rank(group->map, parent->endpoint);
}

static void create_comm(Call *call, MPI_Comm handle, MPI_Group group_handle, MPI_Comm *newcomm)
{
    Comm *parent = check_comm(call, handle);
    const Group *group = check_group(call, group_handle);
    const int rank = check_subgroup(call, parent, group);
    CHECK_POINTER(call, newcomm);
    if (call_has_failed(call))
        return;
    /* Members may pass different groups, which must then be disjoint. */
    const int color = rank == MPI_UNDEFINED   ? MPI_UNDEFINED
                      : comm_is_inter(parent) ? 0
                                              : group->map->members[0]->id;
    *newcomm = comm_create_handle(call->mpi, comm_split(call, parent, color, rank));
}

static void create_group_comm(Call *call, MPI_Comm handle, MPI_Group group_handle, int tag,
                              MPI_Comm *newcomm)
{
    Comm *parent = check_intracomm(call, handle);
    const Group *group = check_group(call, group_handle);
    const int rank = check_subgroup(call, parent, group);
    check_destination(call, parent, 0, tag);
    CHECK_POINTER(call, newcomm);
    if (call_has_failed(call))
        return;
    g_autofree char *label = g_strdup_printf("group %d", tag);
    const Group local_group = { group->map, parent->endpoint, parent->session };
    *newcomm =
        rank == MPI_UNDEFINED
            ? MPI_COMM_NULL
            : comm_create_handle(call->mpi, comm_create_from_group(call, &local_group, parent->id,
                                                                   label, parent->errors.handler));
}

static void check_string_tag(Call *call, const char *stringtag)
{
    CHECK_POINTER(call, stringtag);
    if (stringtag && strlen(stringtag) >= MPI_MAX_STRINGTAG_LEN)
        call_fail(call, MPI_ERR_ARG, "stringtag is longer than MPI_MAX_STRINGTAG_LEN");
}

static const Group *check_local_group(Call *call, MPI_Group handle)
{
    const Group *group = check_group(call, handle);
    if (group && group->map->size > 0 &&
        rank_map_find_rank(group->map, group->self) == MPI_UNDEFINED)
        call_fail(call, MPI_ERR_GROUP, "the caller is not in group");
    return group;
}

static Comm *join_group(Call *call, const Group *group, const char *tag, Errhandler *handler)
{
    Comm *comm = comm_create_from_group(call, group, GROUP_SCOPE_ID, tag, handler);
    wireup_connect_process(call->thread, rank_map_get_process_set(comm->local));
    return comm;
}

static void create_handle_with_hints(Call *call, Comm *comm, const Info *hints, MPI_Comm *newcomm)
{
    if (comm)
        comm_set_hints(comm, hints);
    *newcomm = comm_create_handle(call->mpi, comm);
}

static void create_from_group(Call *call, MPI_Group handle, const char *tag, MPI_Info info,
                              MPI_Errhandler errhandler, MPI_Comm *newcomm)
{
    Errhandler *handler = check_initial_errhandler(call, errhandler, HANDLE_COMM, MPI_COMM_NULL);
    const Group *group = check_local_group(call, handle);
    const Info *hints = check_hints(call, info);
    check_string_tag(call, tag);
    CHECK_POINTER(call, newcomm);
    if (!call_has_failed(call))
        create_handle_with_hints(call,
                                 group->map->size ? join_group(call, group, tag, handler) : nullptr,
                                 hints, newcomm);
}

static void create_intercomm(Call *call, MPI_Comm handle, int local_leader, MPI_Comm peer_handle,
                             int remote_leader, int tag, MPI_Comm *newcomm)
{
    Comm *local_comm = check_intracomm(call, handle);
    if (!call_has_failed(call))
        check_leader_rank(call, local_comm->local, local_leader, "local_leader", MPI_ERR_RANK);
    check_destination(call, local_comm, 0, tag);
    CHECK_POINTER(call, newcomm);
    if (call_has_failed(call))
        return;

    IntercommSetup *setup = nullptr;
    const Comm *peer = local_comm->rank == local_leader ? check_comm(call, peer_handle) : nullptr;
    if (peer)
        check_leader_rank(call, peer->remote, remote_leader, "remote_leader", MPI_ERR_RANK);
    if (peer && peer->local == local_comm->local && peer->endpoint != local_comm->endpoint)
        call_fail(call, MPI_ERR_COMM,
                  "local_comm and peer_comm are aliased: they are different endpoints of one "
                  "communicator");
    if (peer && !call_has_failed(call)) {
        g_autofree char *label = g_strdup_printf("bridge %d", tag);
        setup = intercomm_setup_negotiate(call, local_comm->local, peer->endpoint,
                                          peer->remote->members[remote_leader], peer->id, label);
    }
    *newcomm = comm_create_handle(call->mpi,
                                  intercomm_setup_broadcast(call, local_comm, local_leader, setup));
}

/* Runs only on the local leader, since `remote_group` is significant only there. */
static IntercommSetup *agree_with_remote_leader(Call *call, const Comm *local_comm,
                                                MPI_Group remote_group, int remote_leader,
                                                const char *tag)
{
    const Group *remote = check_group(call, remote_group);
    if (!call_has_failed(call))
        check_leader_rank(call, remote->map, remote_leader, "remote_leader", MPI_ERR_RANK);
    if (call_has_failed(call))
        return nullptr;
    g_autofree char *label = g_strconcat("bridge ", tag, nullptr);
    return intercomm_setup_negotiate(call, local_comm->local, local_comm->endpoint,
                                     remote->map->members[remote_leader], GROUP_SCOPE_ID, label);
}

static void create_intercomm_from_groups(Call *call, MPI_Group local_group, int local_leader,
                                         MPI_Group remote_group, int remote_leader, const char *tag,
                                         MPI_Info info, MPI_Errhandler errhandler,
                                         MPI_Comm *newcomm)
{
    Errhandler *handler = check_initial_errhandler(call, errhandler, HANDLE_COMM, MPI_COMM_NULL);
    const Group *local = check_local_group(call, local_group);
    const Info *hints = check_hints(call, info);
    check_string_tag(call, tag);
    CHECK_POINTER(call, newcomm);
    if (call_has_failed(call))
        return;
    *newcomm = MPI_COMM_NULL;
    if (local_group == MPI_GROUP_EMPTY || remote_group == MPI_GROUP_EMPTY)
        return;
    check_leader_rank(call, local->map, local_leader, "local_leader", MPI_ERR_RANK);
    if (call_has_failed(call))
        return;

    Comm *local_comm = join_group(call, local, tag, handler);
    IntercommSetup *setup =
        local_comm->rank == local_leader
            ? agree_with_remote_leader(call, local_comm, remote_group, remote_leader, tag)
            : nullptr;
    create_handle_with_hints(call, intercomm_setup_broadcast(call, local_comm, local_leader, setup),
                             hints, newcomm);
    comm_unref(local_comm);
}

static void merge_intercomm(Call *call, MPI_Comm handle, int high, MPI_Comm *newcomm)
{
    Comm *parent = check_intercomm(call, handle);
    CHECK_POINTER(call, newcomm);
    if (!call_has_failed(call))
        *newcomm = comm_create_handle(call->mpi, comm_merge(call, parent, high));
}

static void create_endpoints(Call *call, MPI_Comm handle, int my_num_ep, MPI_Info info,
                             MPI_Comm *handles)
{
    Comm *parent = check_comm(call, handle);
    const Info *hints = check_hints(call, info);
    if (my_num_ep < 0)
        call_fail(call, MPI_ERR_ARG, "my_num_ep is %d", my_num_ep);
    if (my_num_ep > 0)
        CHECK_POINTER(call, handles);
    if (call_has_failed(call))
        return;

    g_autofree Comm **endpoint_comms = g_new(Comm *, CLAMP(my_num_ep, 0, MAX_ENDPOINTS));
    comm_create_endpoints(call, parent, my_num_ep, endpoint_comms);
    for (int i = 0; i < my_num_ep && !call_has_failed(call); i++)
        create_handle_with_hints(call, endpoint_comms[i], hints, &handles[i]);
}

/* Synchronizes only if `disconnect` is set, so that one thread can free its endpoint communicators
 * one after another. */
static void free_comm(Call *call, MPI_Comm *handle, bool disconnect)
{
    check_pointer(call, handle, "comm");
    Comm *comm = handle ? check_comm_handle(call, *handle) : nullptr;
    if (!comm)
        return;
    call_set_error_target(call, &comm->errors);
    if (*handle == MPI_COMM_WORLD || *handle == MPI_COMM_SELF || comm->threadcomm)
        call_fail(call, MPI_ERR_COMM,
                  comm->threadcomm ? "a thread communicator must be freed with MPIX_Threadcomm_free"
                                   : "MPI_COMM_WORLD and MPI_COMM_SELF cannot be freed");
    if (call_has_failed(call))
        return;
    if (disconnect)
        agreement_run_barrier(call, comm);
    attributes_clear(call, &comm->attributes, *handle);
    if (call_has_failed(call))
        return;
    call_order_shared_access(call);
    call->error_target = nullptr;
    g_clear_pointer(&comm->bsend_buffer, g_rc_box_release);
    comm_free_handle(call->mpi, comm);
    *handle = MPI_COMM_NULL;
}

ENTRY(MPI_Comm_dup, (MPI_Comm comm, MPI_Comm *newcomm),
      duplicate_comm(call, comm, MPI_INFO_NULL, newcomm, BLOCKING(MPI_STATUS_IGNORE)))
ENTRY(MPI_Comm_dup_with_info, (MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm),
      duplicate_comm(call, comm, info, newcomm, BLOCKING(MPI_STATUS_IGNORE)))
ENTRY(MPI_Comm_idup, (MPI_Comm comm, MPI_Comm *newcomm, MPI_Request *request),
      duplicate_comm(call, comm, MPI_INFO_NULL, newcomm, NONBLOCKING(request)))
ENTRY(MPI_Comm_idup_with_info,
      (MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm, MPI_Request *request),
      duplicate_comm(call, comm, info, newcomm, NONBLOCKING(request)))
ENTRY(MPI_Comm_split, (MPI_Comm comm, int color, int key, MPI_Comm *newcomm),
      split_comm(call, comm, color, key, newcomm))
ENTRY(MPI_Comm_create, (MPI_Comm comm, MPI_Group group, MPI_Comm *newcomm),
      create_comm(call, comm, group, newcomm))
ENTRY(MPI_Comm_create_group, (MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *newcomm),
      create_group_comm(call, comm, group, tag, newcomm))
ENTRY(MPI_Comm_create_from_group,
      (MPI_Group group, const char *stringtag, MPI_Info info, MPI_Errhandler errhandler,
       MPI_Comm *newcomm),
      create_from_group(call, group, stringtag, info, errhandler, newcomm))
ENTRY(MPI_Intercomm_create,
      (MPI_Comm local_comm, int local_leader, MPI_Comm peer_comm, int remote_leader, int tag,
       MPI_Comm *newintercomm),
      create_intercomm(call, local_comm, local_leader, peer_comm, remote_leader, tag, newintercomm))
ENTRY(MPI_Intercomm_create_from_groups,
      (MPI_Group local_group, int local_leader, MPI_Group remote_group, int remote_leader,
       const char *stringtag, MPI_Info info, MPI_Errhandler errhandler, MPI_Comm *newintercomm),
      create_intercomm_from_groups(call, local_group, local_leader, remote_group, remote_leader,
                                   stringtag, info, errhandler, newintercomm))
ENTRY(MPI_Intercomm_merge, (MPI_Comm intercomm, int high, MPI_Comm *newintracomm),
      merge_intercomm(call, intercomm, high, newintracomm))
ENTRY(MPI_Comm_create_endpoints,
      (MPI_Comm parent, int my_num_ep, MPI_Info info, MPI_Comm handles[]),
      create_endpoints(call, parent, my_num_ep, info, handles))
ENTRY(MPIX_Comm_create_endpoints,
      (MPI_Comm parent, int my_num_ep, MPI_Info info, MPI_Comm handles[]),
      create_endpoints(call, parent, my_num_ep, info, handles))
ENTRY(MPI_Comm_free, (MPI_Comm * comm), free_comm(call, comm, false))
ENTRY(MPI_Comm_disconnect, (MPI_Comm * comm), free_comm(call, comm, true))
