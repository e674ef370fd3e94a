/* Barriers. Their messages may have a size but no data, which models the cost of an allgather of n
 * bytes in total. For MPI_Barrier, n is 0. */
#include "sim/mpi/coll/hierarchy.h"
#include "sim/mpi/coll/planners/planners.h"

static Buffer get_dummy_payload(const CollArgs *args, int rank_count)
{
    return buffer_wrap_bytes(nullptr, rank_count * buffer_get_packed_bytes(args->recv.data));
}

/* Cost: lg p alpha + (p-1)/p n beta. */
static void plan_barrier_dissemination(CollSchedule *schedule, const CollArgs *args)
{
    const CollTeam *team = &args->team;
    for (int distance = 1; distance < team->size; distance *= 2) {
        const Buffer payload = get_dummy_payload(args, MIN(distance, team->size - distance));
        schedule_add_sendrecv(schedule, args, coll_team_get_peer(team, distance), payload,
                              coll_team_get_peer(team, -distance), payload);
    }
}

/* Cost: lg p alpha + (p-1)/p n beta. */
static void plan_binomial_fan_in(CollSchedule *schedule, const CollArgs *args)
{
    const BinomialTree tree = binomial_tree_get_node(&args->team, args->root);
    for (int distance = 1; distance < tree.subtree_size; distance *= 2)
        schedule_add_recv(schedule, args, coll_team_get_peer(&args->team, distance),
                          get_dummy_payload(args, binomial_tree_get_child_size(tree, distance)));
    schedule_end_round(schedule);
    if (tree.parent != MPI_UNDEFINED)
        schedule_add_send(schedule, args, tree.parent, get_dummy_payload(args, tree.subtree_size));
}

/* A binomial fan-in at each lower level, dissemination at the top level, and binomial broadcasts
 * back down.
 *
 * Cost: lg p_i alpha + (p_i-1) n/m_i beta at each level, where m_i is the member count of level
 * i, plus lg p_i (alpha + n beta) at each lower level. */
static void plan_barrier_hierarchical(CollSchedule *schedule, const CollArgs *args)
{
    const CollHierarchy *hierarchy = args->hierarchy;
    const Buffer total_payload = get_dummy_payload(args, args->team.size);
    HierarchyPath path;
    coll_hierarchy_get_path(hierarchy, args->team.rank, MPI_UNDEFINED, &path);
    for (int level = 0; level < path.level_count; level++) {
        CollArgs level_args = coll_args_get_level(args, &path, level);
        level_args.recv.data.count = total_payload.count / hierarchy->levels[level].member_count;
        (level == hierarchy->level_count - 1 ? plan_barrier_dissemination
                                             : plan_binomial_fan_in)(schedule, &level_args);
    }
    for (int level = MIN(path.level_count, hierarchy->level_count - 1); level-- > 0;) {
        CollArgs level_args = coll_args_get_level(args, &path, level);
        level_args.recv.data = total_payload;
        plan_bcast_binomial(schedule, &level_args);
    }
}

/* A binomial fan-in, an exchange between rank 0 of each group, and a binomial broadcast.
 * Cost: (lg max(p, q) + 1 + lg p) alpha, for n = 0. */
static void plan_barrier_inter(CollSchedule *schedule, const CollArgs *args)
{
    const CollArgs remote_args = coll_args_get_remote(args);
    CollArgs local_args = *args;
    local_args.root = 0;
    plan_binomial_fan_in(schedule, &local_args);
    if (args->team.rank == 0)
        schedule_add_sendrecv(schedule, &remote_args, 0, args->recv.data, 0, args->recv.data);
    plan_bcast_binomial(schedule, &local_args);
}

static const CollAlgorithm algorithms[] = {
    { "hierarchical", plan_barrier_hierarchical, REQUIRES_HIERARCHY, nullptr },
    { "dissemination", plan_barrier_dissemination, REQUIRES_NOTHING, nullptr },
    { 0 },
};

const Collective coll_barrier = { "barrier", algorithms, plan_barrier_inter, false, true };
