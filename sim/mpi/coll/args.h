/* One rank's arguments of a collective. A planner depends on nothing else. */
#pragma once

#include "sim/mpi/datatype/count_array.h"
#include "sim/mpi/objects/op.h"

/* The count, displacement and type arrays of a `v` or `w` collective. */
typedef struct {
    int block_count;
    CountArray counts, displacements;
    Datatype **types;      /* per-block types, with displacements in bytes; otherwise nullptr */
    bool is_contiguous;    /* each block starts where the previous block ends */
    MPI_Count total_count; /* the sum of `counts`; negative on a negative count or overflow */
} IrregularLayout;

/* Returns a layout without per-block types that borrows `counts` and `displacements`. */
IrregularLayout irregular_layout_new(int block_count, CountArray counts, CountArray displacements);

/* A buffer with one block per peer. By default `data` is the first block, and the other blocks
 * follow contiguously. */
typedef struct {
    Buffer data;
    const IrregularLayout *irregular;
    int split_count;  /* if not 0, `data` is split into this many nearly equal blocks */
    bool is_repeated; /* `data` is every peer's block */
} BlockBuffer;

/* Returns the offset in items of block `index`, which may equal the block count. `blocks` must be
 * contiguous. */
static inline MPI_Count blocks_get_offset(const BlockBuffer *blocks, int index)
{
    if (blocks->split_count)
        return blocks->data.count * index / blocks->split_count;
    const IrregularLayout *irregular = blocks->irregular;
    if (!irregular)
        return blocks->data.count * index;
    return index < irregular->block_count
               ? count_array_get(irregular->displacements, index)
               : count_array_get(irregular->displacements, 0) + irregular->total_count;
}

/* Returns the blocks in [`first`, `end`) as one buffer. `blocks` must be contiguous. */
static inline Buffer blocks_get_range(const BlockBuffer *blocks, int first, int end)
{
    const MPI_Count start = blocks_get_offset(blocks, first);
    return buffer_get_slice(blocks->data, start, blocks_get_offset(blocks, end) - start);
}

static inline Buffer blocks_get_block(const BlockBuffer *blocks, int index)
{
    const IrregularLayout *irregular = blocks->irregular;
    if (!irregular)
        return blocks->is_repeated ? blocks->data : blocks_get_range(blocks, index, index + 1);
    const MPI_Count count = count_array_get(irregular->counts, index);
    const MPI_Aint displacement = count_array_get(irregular->displacements, index);
    if (irregular->types)
        return (Buffer){ address_add_offset(blocks->data.base, displacement), count,
                         irregular->types[index] };
    return buffer_get_slice(blocks->data, displacement, count);
}

/* The ranks that take part in one phase, indexed from 0. By default an index equals the rank in the
 * communicator. */
typedef struct {
    int rank, size;
    const int *ranks;                  /* if not nullptr, maps each index to a rank */
    int override_index, override_rank; /* replaces one entry of `ranks` */
    int folded_pair_count; /* this many leading indexes each represent a pair of ranks */
    bool keeps_odd_ranks;  /* a pair is represented by its odd rank, else its even rank */
    bool is_remote;        /* the remote group of an intercommunicator, without `rank` */
} CollTeam;

static inline int coll_team_get_comm_rank(const CollTeam *team, int index)
{
    index +=
        index < team->folded_pair_count ? index + team->keeps_odd_ranks : team->folded_pair_count;
    if (!team->ranks)
        return index;
    return index == team->override_index ? team->override_rank : team->ranks[index];
}

/* Returns the largest power of two that is at most `value`, or 0 if `value` is 0. */
static inline int round_down_to_power_of_two(int value)
{
    return value ? (int)(0x80000000U >> __builtin_clz(value)) : 0;
}

/* Returns `index` modulo `size`, for `index` in [-size, 2 * size). */
static inline int wrap_index(int index, int size)
{
    return index < 0 ? index + size : index >= size ? index - size : index;
}

/* Returns the index of the member `distance` after the caller, modulo the team size. */
static inline int coll_team_get_peer(const CollTeam *team, int distance)
{
    return wrap_index(team->rank + distance, team->size);
}

static inline bool coll_team_is_self(const CollTeam *team, int index)
{
    return index == team->rank && !team->is_remote;
}

/* MPI_IN_PLACE is already resolved: `send` and `recv` then refer to the same memory. */
typedef struct {
    CollTeam team;
    int remote_size; /* of the intercommunicator's other group; otherwise 0 */
    int node_count;  /* that hold the team */
    int root;        /* MPI_UNDEFINED if there is none */
    BlockBuffer send, recv;
    const Op *op;
    bool in_place;
    bool sends_empty_messages;             /* zero-byte transfers are not skipped */
    const struct CollHierarchy *hierarchy; /* nullptr unless the team has several levels */
    const struct CommTopology *topology;   /* for neighbourhood collectives */
    GHashTable *rules;                     /* the library's CollRules, or nullptr */
} CollArgs;

/* Returns a copy of `args` whose team is the remote group of the intercommunicator. */
static inline CollArgs coll_args_get_remote(const CollArgs *args)
{
    CollArgs remote_args = *args;
    remote_args.team =
        (CollTeam){ .rank = args->team.rank, .size = args->remote_size, .is_remote = true };
    remote_args.remote_size = args->team.size;
    remote_args.hierarchy = nullptr;
    return remote_args;
}

static inline bool coll_args_is_root(const CollArgs *args)
{
    return args->root == MPI_ROOT || coll_team_is_self(&args->team, args->root);
}
