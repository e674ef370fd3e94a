#include "sim/mpi/comm/intercomm_setup.h"

#include "sim/mpi/comm/agreement.h"
#include "sim/net/wireup/wireup.h"

struct IntercommSetup {
    uint64_t id;
    RankMap *groups[2];
    RankMap *all_members;
};

IntercommSetup *intercomm_setup_new(MpiShared *shared, RankMap *first_group, RankMap *second_group)
{
    IntercommSetup *setup = g_rc_box_new(IntercommSetup);
    *setup = (IntercommSetup){ mpi_allocate_id(shared),
                               { rank_map_ref(first_group), rank_map_ref(second_group) },
                               rank_map_concat(first_group, second_group) };
    return setup;
}

static void clear_setup(void *box)
{
    IntercommSetup *setup = box;
    rank_map_unref(setup->groups[0]);
    rank_map_unref(setup->groups[1]);
    rank_map_unref(setup->all_members);
}

void intercomm_setup_unref(IntercommSetup *setup)
{
    if (setup)
        g_rc_box_release_full(setup, clear_setup);
}

static void *compute_setup(RankMap *leaders, void *entries)
{
    RankMap **groups = entries;
    for (int rank = 0; rank < groups[0]->size; rank++)
        if (rank_map_find_rank(groups[1], groups[0]->members[rank]) != MPI_UNDEFINED)
            return nullptr;
    return intercomm_setup_new(process_find_mpi(leaders->members[0]->process)->shared, groups[0],
                               groups[1]);
}

static void free_setup(void *result)
{
    intercomm_setup_unref(result);
}

IntercommSetup *intercomm_setup_negotiate(Call *call, RankMap *local_group, Endpoint *local_leader,
                                          Endpoint *remote_leader, uint64_t scope, const char *tag)
{
    static const AgreementOps ops = { sizeof(RankMap *), sizeof(uint64_t), compute_setup,
                                      free_setup };
    IntercommSetup *setup = nullptr;
    if (rank_map_find_rank(local_group, remote_leader) == MPI_UNDEFINED) {
        RankMap *leaders = rank_map_new(2);
        const int member_index = local_leader->id > remote_leader->id;
        leaders->members[member_index] = local_leader;
        leaders->members[!member_index] = remote_leader;
        Agreement *agreement =
            agreement_join_group(call, leaders, member_index, scope, tag, &ops, &local_group);
        setup = agreement_get_result(agreement) ? g_rc_box_acquire(agreement_get_result(agreement))
                                                : nullptr;
        agreement_release(agreement);
        rank_map_unref(leaders);
    }
    if (!setup)
        call_fail(call, MPI_ERR_COMM, "the local and remote groups overlap");
    return setup;
}

Comm *intercomm_setup_create_comm(Call *call, const IntercommSetup *setup, RankMap *local_group,
                                  int rank, struct Session *session, Errhandler *handler)
{
    const int local_index = setup->groups[0]->members[0] != local_group->members[0];
    wireup_connect_process(call->thread, rank_map_get_process_set(setup->all_members));
    return comm_new(
        (Membership){ setup->id, setup->groups[local_index], setup->groups[!local_index], rank },
        session, handler);
}

/* A member's agreement entry. Only the leader's entry is used. */
typedef struct {
    IntercommSetup *setup;
    int error;
} LeaderResult;

static void *select_leader_result(RankMap *members, void *entries)
{
    LeaderResult *leader_result = entries;
    while (!leader_result->setup && !leader_result->error &&
           leader_result < (LeaderResult *)entries + members->size - 1)
        leader_result++;
    return leader_result;
}

static void free_leader_result(void *result)
{
    intercomm_setup_unref(((LeaderResult *)result)->setup);
}

Comm *intercomm_setup_broadcast(Call *call, Comm *local_comm, int leader_rank,
                                IntercommSetup *setup)
{
    static const AgreementOps ops = { sizeof(LeaderResult), sizeof(int), select_leader_result,
                                      free_leader_result };
    Agreement *agreement =
        agreement_join(call, local_comm, &ops, &(LeaderResult){ setup, call->error });
    const LeaderResult *leader_result = agreement_get_result(agreement);
    Comm *comm = nullptr;
    if (leader_result->setup)
        comm = intercomm_setup_create_comm(call, leader_result->setup, local_comm->local,
                                           local_comm->rank, local_comm->session,
                                           local_comm->errors.handler);
    else
        call_fail(call, leader_result->error ? leader_result->error : MPI_ERR_RANK,
                  "the call failed on the local leader, rank %d", leader_rank);
    agreement_release(agreement);
    return comm;
}
