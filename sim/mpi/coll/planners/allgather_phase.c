#include "sim/mpi/coll/planners/allgather_phase.h"

/* With smaller blocks, latency dominates a ring regardless of the total size. */
static constexpr size_t MIN_RING_BLOCK_BYTES = 256;

static void exchange_blocks(CollSchedule *schedule, const CollArgs *args, int to,
                            Buffer send_buffer, int from, Buffer recv_buffer)
{
    if (!coll_args_is_root(args))
        schedule_add_recv(schedule, args, from, recv_buffer);
    if (to != args->root)
        schedule_add_send(schedule, args, to, send_buffer);
    schedule_end_round(schedule);
}

static Buffer create_block_view(CollSchedule *schedule, const CollArgs *args, int first, int count)
{
    return schedule_create_view(schedule, &args->recv, first, count, args->team.size);
}

/* p must be a power of two.
 * Cost: lg p alpha + (p-1)/p n beta. */
void plan_allgather_phase_recursive_doubling(CollSchedule *schedule, const CollArgs *args)
{
    const int rank = args->team.rank;
    for (int distance = 1; distance < args->team.size; distance *= 2) {
        const int peer = rank ^ distance;
        exchange_blocks(schedule, args, peer,
                        create_block_view(schedule, args, rank & -distance, distance), peer,
                        create_block_view(schedule, args, peer & -distance, distance));
    }
}

/* Cost: lg p alpha + (p-1)/p n beta. */
void plan_allgather_phase_bruck(CollSchedule *schedule, const CollArgs *args)
{
    const CollTeam *team = &args->team;
    for (int distance = 1; distance < team->size; distance *= 2) {
        const int count = MIN(distance, team->size - distance),
                  from = coll_team_get_peer(team, distance);
        exchange_blocks(schedule, args, coll_team_get_peer(team, -distance),
                        create_block_view(schedule, args, team->rank, count), from,
                        create_block_view(schedule, args, from, count));
    }
}

static void plan_ring_step(CollSchedule *schedule, const CollArgs *args,
                           [[maybe_unused]] Buffer scratch, int iteration)
{
    const CollTeam *team = &args->team;
    exchange_blocks(schedule, args, coll_team_get_peer(team, 1),
                    blocks_get_block(&args->recv, coll_team_get_peer(team, -iteration)),
                    coll_team_get_peer(team, -1),
                    blocks_get_block(&args->recv, coll_team_get_peer(team, -iteration - 1)));
}

/* Cost: (p-1) alpha + (p-1)/p n beta. */
void plan_allgather_phase_ring(CollSchedule *schedule, const CollArgs *args)
{
    schedule_add_loop(schedule, args, buffer_wrap_bytes(nullptr, 0), args->team.size - 1,
                      plan_ring_step);
}

bool allgather_is_ring_preferred(const CollArgs *args, size_t total_bytes, size_t threshold_bytes)
{
    return total_bytes >= MAX(threshold_bytes, (size_t)args->team.size * MIN_RING_BLOCK_BYTES);
}
