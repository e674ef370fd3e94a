/* The grouping of a communicator's ranks by process and node. The ranks of a process form a team,
 * the process leaders of a node form a team at the next level, and the node leaders form the top
 * team. */
#pragma once

#include "sim/mpi/coll/args.h"

static constexpr int MAX_HIERARCHY_LEVELS = 3;

typedef struct {
    int rank, node_index, process_id;
} RankLocation;

/* The members of a level have consecutive positions, grouped by team. A team's index is its
 * leader's position in the next level. */
typedef struct {
    int member_count;
    int *ranks, *teams; /* by position */
    int *team_offsets;  /* by team, plus a final entry for the end */
} HierarchyLevel;

/* A single allocation. Levels in which every team has one member are omitted; the last level has
 * one team. */
typedef struct CollHierarchy {
    int level_count, node_count;
    bool has_uniform_nodes; /* in rank order, several nodes have the same number, above 1, of ranks
                             */
    bool is_rank_ordered;   /* every team covers consecutive ranks, in ascending order */
    int *positions;         /* in the first level, by rank */
    HierarchyLevel levels[MAX_HIERARCHY_LEVELS];
    int storage[];
} CollHierarchy;

/* Reorders and overwrites `locations`, which has `rank_count` entries. The caller frees the result
 * with g_free(). */
CollHierarchy *coll_hierarchy_new(RankLocation *locations, int rank_count);

/* The teams that one rank belongs to, from the lowest level up. The rank leads every team except
 * possibly the last. */
typedef struct {
    int level_count;
    struct {
        CollTeam team;
        int leader;
    } levels[MAX_HIERARCHY_LEVELS];
} HierarchyPath;

/* Fills `path` with the teams of `rank`. `root`, unless it is MPI_UNDEFINED, is the leader of every
 * team that it belongs to. */
void coll_hierarchy_get_path(const CollHierarchy *hierarchy, int rank, int root,
                             HierarchyPath *path);

/* Returns a copy of `args` for the team at `level` of `path`, with the team's leader as the root.
 */
static inline CollArgs coll_args_get_level(const CollArgs *args, const HierarchyPath *path,
                                           int level)
{
    CollArgs level_args = *args;
    level_args.team = path->levels[level].team;
    level_args.root = path->levels[level].leader;
    level_args.node_count = level == args->hierarchy->level_count - 1 ? args->node_count : 1;
    level_args.hierarchy = nullptr;
    return level_args;
}
