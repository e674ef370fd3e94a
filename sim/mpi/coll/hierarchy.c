#include "sim/mpi/coll/hierarchy.h"

#include <stdlib.h>

static int compare_locations(const void *first, const void *second)
{
    const RankLocation *a = first, *b = second;
    if (a->node_index != b->node_index)
        return a->node_index - b->node_index;
    return a->process_id != b->process_id ? a->process_id - b->process_id : a->rank - b->rank;
}

static bool is_same_team(const RankLocation *a, const RankLocation *b, int scope)
{
    return scope == 0   ? a->process_id == b->process_id
           : scope == 1 ? a->node_index == b->node_index
                        : true;
}

static int count_teams(const RankLocation *locations, int rank_count, int scope)
{
    int team_count = 1;
    for (int i = 1; i < rank_count; i++)
        team_count += !is_same_team(&locations[i - 1], &locations[i], scope);
    return team_count;
}

static int *take_ints(int **storage, int count)
{
    *storage += count;
    return *storage - count;
}

/* Moves the team leaders to the start of `locations`. `scope` is 0 for teams by process, 1 by node,
 * and 2 for a single team. */
static HierarchyLevel build_level(RankLocation *locations, int rank_count, int team_count,
                                  int scope, int **storage)
{
    HierarchyLevel level = { .member_count = rank_count };
    level.ranks = take_ints(storage, rank_count);
    level.teams = take_ints(storage, rank_count);
    level.team_offsets = take_ints(storage, team_count + 1);
    for (int i = 0, team = -1; i < rank_count; i++) {
        if (i == 0 || !is_same_team(&locations[team], &locations[i], scope)) {
            level.team_offsets[++team] = i;
            locations[team] = locations[i];
        }
        level.ranks[i] = locations[i].rank;
        level.teams[i] = team;
    }
    level.team_offsets[team_count] = rank_count;
    return level;
}

static bool has_uniform_nodes(const RankLocation *locations, int rank_count, int node_count)
{
    const int ppn = rank_count / node_count;
    for (int i = 1; i < rank_count; i++)
        if ((locations[i].node_index != locations[i - 1].node_index) != (i % ppn == 0))
            return false;
    return node_count > 1 && ppn > 1 && rank_count % node_count == 0;
}

CollHierarchy *coll_hierarchy_new(RankLocation *locations, int rank_count)
{
    qsort(locations, rank_count, sizeof *locations, compare_locations);
    size_t int_count = rank_count;
    for (int scope = 0, member_count = rank_count; scope < MAX_HIERARCHY_LEVELS; scope++) {
        const int team_count = count_teams(locations, rank_count, scope);
        int_count += team_count < member_count ? 2 * member_count + team_count + 1 : 0;
        member_count = team_count;
    }

    CollHierarchy *hierarchy = g_malloc(sizeof *hierarchy + int_count * sizeof(int));
    int *storage = hierarchy->storage;
    *hierarchy =
        (CollHierarchy){ .is_rank_ordered = true, .positions = take_ints(&storage, rank_count) };
    for (int i = 0; i < rank_count; i++) {
        hierarchy->positions[locations[i].rank] = i;
        hierarchy->is_rank_ordered &= locations[i].rank == i;
    }
    hierarchy->node_count = count_teams(locations, rank_count, 1);
    hierarchy->has_uniform_nodes = hierarchy->is_rank_ordered &&
                                   has_uniform_nodes(locations, rank_count, hierarchy->node_count);
    for (int scope = 0; scope < MAX_HIERARCHY_LEVELS; scope++) {
        const int team_count = count_teams(locations, rank_count, scope);
        if (team_count < rank_count)
            hierarchy->levels[hierarchy->level_count++] =
                build_level(locations, rank_count, team_count, scope, &storage);
        rank_count = team_count;
    }
    return hierarchy;
}

void coll_hierarchy_get_path(const CollHierarchy *hierarchy, int rank, int root,
                             HierarchyPath *path)
{
    if (root == MPI_UNDEFINED)
        root = hierarchy->levels[0].ranks[0];
    int position = hierarchy->positions[rank], root_position = hierarchy->positions[root];
    for (path->level_count = 0; path->level_count < hierarchy->level_count;) {
        const HierarchyLevel *level = &hierarchy->levels[path->level_count];
        const int team = level->teams[position], root_team = level->teams[root_position];
        const int start = level->team_offsets[team];
        const int leader = team == root_team ? root_position - start : 0;
        path->levels[path->level_count].team =
            (CollTeam){ .rank = position - start,
                        .size = level->team_offsets[team + 1] - start,
                        .ranks = level->ranks + start,
                        .override_index = root_position - start,
                        .override_rank = root };
        path->levels[path->level_count++].leader = leader;
        if (position - start != leader)
            return;
        position = team;
        root_position = root_team;
    }
}
