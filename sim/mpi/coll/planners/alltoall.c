#include "sim/mpi/coll/planners/planners.h"

static constexpr size_t SHORT_BLOCK_BYTES = 256;
static constexpr size_t MEDIUM_BLOCK_BYTES = 32768;
static constexpr int MIN_BRUCK_RANKS = 8;
static constexpr int PEERS_PER_BATCH = 8;

/* On an intercommunicator, ranks are taken modulo the size of the larger group. */
static int get_ring_size(const CollArgs *args)
{
    return MAX(args->team.size, args->remote_size);
}

/* For each distance in [`first_distance`, `end_distance`), receives from rank - distance and sends
 * to rank + distance. */
static void exchange_blocks(CollSchedule *schedule, const CollArgs *args, int first_distance,
                            int end_distance)
{
    const CollTeam *team = &args->team;
    const int ring_size = get_ring_size(args);
    for (int distance = first_distance; distance < end_distance; distance++) {
        const int from = wrap_index(team->rank - distance, ring_size);
        if (coll_team_is_self(team, from))
            schedule_add_copy(schedule, blocks_get_block(&args->recv, from),
                              blocks_get_block(&args->send, from));
        else if (from < team->size)
            schedule_add_recv(schedule, args, from, blocks_get_block(&args->recv, from));
    }
    for (int distance = first_distance; distance < end_distance; distance++) {
        const int to = wrap_index(team->rank + distance, ring_size);
        if (!coll_team_is_self(team, to) && to < team->size)
            schedule_add_send(schedule, args, to, blocks_get_block(&args->send, to));
    }
}

static void plan_scattered_step(CollSchedule *schedule, const CollArgs *args,
                                [[maybe_unused]] Buffer scratch, int iteration)
{
    exchange_blocks(schedule, args, iteration * PEERS_PER_BATCH,
                    MIN((iteration + 1) * PEERS_PER_BATCH, get_ring_size(args)));
}

/* Exchanges with PEERS_PER_BATCH peers per round, whose latencies overlap.
 * Cost: at most (p-1) alpha + (p-1)/p n beta, in ceil(p / PEERS_PER_BATCH) rounds. */
static void plan_alltoall_scattered(CollSchedule *schedule, const CollArgs *args)
{
    schedule_add_loop(schedule, args, buffer_wrap_bytes(nullptr, 0),
                      (get_ring_size(args) + PEERS_PER_BATCH - 1) / PEERS_PER_BATCH,
                      plan_scattered_step);
}

/* Posts all receives and sends at once.
 * Cost: at most (p-1) alpha + (p-1)/p n beta, in one round. */
static void plan_alltoall_linear(CollSchedule *schedule, const CollArgs *args)
{
    exchange_blocks(schedule, args, 0, get_ring_size(args));
    schedule_end_round(schedule);
}

static void plan_pairwise_step(CollSchedule *schedule, const CollArgs *args,
                               [[maybe_unused]] Buffer scratch, int iteration)
{
    exchange_blocks(schedule, args, iteration, iteration + 1);
}

/* Iteration i sends to rank + i and receives from rank - i.
 * Cost: (p-1) alpha + (p-1)/p n beta. */
static void plan_alltoall_pairwise(CollSchedule *schedule, const CollArgs *args)
{
    schedule_add_loop(schedule, args, buffer_wrap_bytes(nullptr, 0), get_ring_size(args),
                      plan_pairwise_step);
}

/* Two ranks exchange blocks in the iteration that equals their sum modulo the team size. */
static void plan_sendrecv_replace_step(CollSchedule *schedule, const CollArgs *args, Buffer scratch,
                                       int iteration)
{
    const int peer = wrap_index(iteration - args->team.rank, args->team.size);
    if (peer == args->team.rank)
        return;
    const Buffer send_buffer = blocks_get_block(&args->send, peer);
    scratch.count = (MPI_Count)buffer_get_packed_bytes(send_buffer);
    schedule_add_copy(schedule, scratch, send_buffer);
    schedule_add_sendrecv(schedule, args, peer, scratch, peer, blocks_get_block(&args->recv, peer));
}

/* Works in place, with scratch memory for one block. Each rank is idle in one of the p iterations.
 * Cost: at most p alpha + n beta. */
static void plan_alltoall_pairwise_sendrecv_replace(CollSchedule *schedule, const CollArgs *args)
{
    const int rank = args->team.rank;
    size_t max_block_bytes = 0;
    for (int peer = 0; peer < args->team.size; peer++)
        max_block_bytes =
            MAX(max_block_bytes, buffer_get_packed_bytes(blocks_get_block(&args->send, peer)));
    schedule_add_copy(schedule, blocks_get_block(&args->recv, rank),
                      blocks_get_block(&args->send, rank));
    schedule_add_loop(schedule, args, schedule_alloc_buffer(schedule, max_block_bytes),
                      args->team.size, plan_sendrecv_replace_step);
}

/* Transfers ownership of `type` to `schedule`, and returns a buffer of one `type` at `base`. */
static Buffer create_typed_buffer(CollSchedule *schedule, void *base, Datatype *type)
{
    schedule_retain_type(schedule, type);
    datatype_unref(type);
    return (Buffer){ base, 1, type };
}

/* Returns a buffer of the blocks whose index has `bit` set. */
static Buffer select_blocks_with_bit(CollSchedule *schedule, const BlockBuffer *blocks, int bit)
{
    const MPI_Count run_length = blocks_get_offset(blocks, bit),
                    run_count = blocks->split_count / (2 * bit);
    const MPI_Count remainder = blocks->data.count - (2 * run_count + 1) * run_length;
    Datatype *type = datatype_new_vector(run_count, run_length, 2 * run_length, blocks->data.type);
    datatype_append_items(type, 2 * run_count * run_length, MAX(remainder, 0), 1,
                          blocks->data.type);
    return create_typed_buffer(schedule, blocks_get_block(blocks, bit).base, type);
}

/* Returns a buffer of `count` blocks in descending order from block `first`. */
static Buffer select_blocks_reversed(CollSchedule *schedule, const BlockBuffer *blocks, int first,
                                     int count)
{
    const MPI_Count block_length = blocks_get_offset(blocks, 1);
    return create_typed_buffer(
        schedule, blocks_get_block(blocks, first).base,
        datatype_new_vector(count, block_length, -block_length, blocks->data.type));
}

/* Block i of `rotated` is destined for rank + i, and is forwarded in the round of each set bit
 * of i.
 *
 * Cost: lg p (alpha + n/2 beta); an upper bound if p is not a power of two. */
static void plan_alltoall_bruck(CollSchedule *schedule, const CollArgs *args)
{
    const CollTeam *team = &args->team;
    const int rank = team->rank, size = team->size;
    const size_t block_bytes = buffer_get_packed_bytes(args->send.data);
    const BlockBuffer rotated = { schedule_alloc_buffer(schedule, size * block_bytes),
                                  .split_count = size };
    Buffer send_buffer = schedule_alloc_buffer(schedule, size / 2 * block_bytes);
    schedule_add_copy(schedule, rotated.data,
                      schedule_create_view(schedule, &args->send, rank, size, size));
    for (int distance = 1; distance < size; distance *= 2) {
        const Buffer selected = select_blocks_with_bit(schedule, &rotated, distance);
        send_buffer.count = (MPI_Count)buffer_get_packed_bytes(selected);
        schedule_add_copy(schedule, send_buffer, selected);
        schedule_add_sendrecv(schedule, args, coll_team_get_peer(team, distance), send_buffer,
                              coll_team_get_peer(team, -distance), selected);
    }
    schedule_add_copy(schedule, blocks_get_range(&args->recv, 0, rank + 1),
                      select_blocks_reversed(schedule, &rotated, rank, rank + 1));
    schedule_add_copy(schedule, blocks_get_range(&args->recv, rank + 1, size),
                      select_blocks_reversed(schedule, &rotated, size - 1, size - rank - 1));
}

/* Returns `args` for the team of `size` ranks that includes the caller and has the stride
 * `rank_stride`. */
static CollArgs create_strided_args(CollSchedule *schedule, const CollArgs *args, int size,
                                    int rank_stride)
{
    const int index = args->team.rank / rank_stride % size;
    int *ranks = schedule_alloc_memory(schedule, size * sizeof *ranks);
    for (int i = 0; i < size; i++)
        ranks[i] = args->team.rank + (i - index) * rank_stride;
    CollArgs team_args = *args;
    team_args.team =
        (CollTeam){ .rank = index, .size = size, .ranks = ranks, .override_index = -1 };
    team_args.node_count = rank_stride > 1 ? size : 1;
    team_args.hierarchy = nullptr;
    team_args.in_place = false;
    return team_args;
}

/* Returns the columns of a matrix of blocks, of which `first_block` is the first. */
static BlockBuffer select_columns(CollSchedule *schedule, Buffer first_block, int row_count,
                                  int column_count)
{
    const MPI_Aint block_extent = first_block.count * first_block.type->extent;
    Datatype *type = datatype_new_vector(row_count, first_block.count, column_count * block_extent,
                                         first_block.type);
    datatype_resize(type, 0, block_extent);
    return (BlockBuffer){ .data = create_typed_buffer(schedule, first_block.base, type) };
}

/* The node-aware algorithm of Bienz et al.: an alltoall among the ranks with the same index in
 * their nodes, then one within each node. On N nodes of k ranks, a rank sends N - 1 messages over
 * the network instead of k (N - 1).
 *
 * Cost: alltoall(N, n) + alltoall(k, n). */
static void plan_alltoall_hierarchical(CollSchedule *schedule, const CollArgs *args)
{
    const int node_count = args->hierarchy->node_count, ppn = args->team.size / node_count;
    const size_t block_bytes = buffer_get_packed_bytes(args->send.data);
    void *by_node = schedule_alloc_memory(schedule, args->team.size * block_bytes);

    CollArgs phase_args = create_strided_args(schedule, args, node_count, ppn);
    phase_args.send.data.count *= ppn;
    phase_args.recv = (BlockBuffer){ .data = buffer_wrap_bytes(by_node, ppn * block_bytes) };
    collective_plan_default(&coll_alltoall, schedule, &phase_args);

    phase_args = create_strided_args(schedule, args, ppn, 1);
    phase_args.send =
        select_columns(schedule, buffer_wrap_bytes(by_node, block_bytes), node_count, ppn);
    phase_args.recv = select_columns(schedule, args->recv.data, node_count, ppn);
    collective_plan_default(&coll_alltoall, schedule, &phase_args);
}

/* The scattered algorithm between the two groups.
 * Cost: at most max(p, q) (alpha + n/q beta). */
static void plan_alltoall_inter(CollSchedule *schedule, const CollArgs *args)
{
    const CollArgs remote_args = coll_args_get_remote(args);
    plan_alltoall_scattered(schedule, &remote_args);
}

static bool is_short_message(const CollArgs *args)
{
    return buffer_get_packed_bytes(args->send.data) <= SHORT_BLOCK_BYTES &&
           args->team.size >= MIN_BRUCK_RANKS;
}

static bool is_medium_or_irregular(const CollArgs *args)
{
    return args->send.irregular || buffer_get_packed_bytes(args->send.data) <= MEDIUM_BLOCK_BYTES;
}

static bool is_never_preferred([[maybe_unused]] const CollArgs *args)
{
    return false;
}

static const CollAlgorithm algorithms[] = {
    { "hierarchical", plan_alltoall_hierarchical, REQUIRES_UNIFORM_NODES, is_never_preferred },
    { "bruck", plan_alltoall_bruck, REQUIRES_NOTHING, is_short_message },
    { "scattered", plan_alltoall_scattered, REQUIRES_OUT_OF_PLACE, is_medium_or_irregular },
    { "pairwise", plan_alltoall_pairwise, REQUIRES_OUT_OF_PLACE, nullptr },
    { "swap", plan_alltoall_pairwise_sendrecv_replace, REQUIRES_NOTHING, nullptr },
    { "linear", plan_alltoall_linear, REQUIRES_OUT_OF_PLACE, nullptr },
    { 0 },
};

/* The first two algorithms require blocks of equal size. */
const Collective coll_alltoall = { "alltoall", algorithms, plan_alltoall_inter, false, false };
const Collective coll_alltoallv = { "alltoallv", algorithms + 2, plan_alltoall_inter, true, false };
const Collective coll_alltoallw = { "alltoallw", algorithms + 2, plan_alltoall_inter, true, false };
