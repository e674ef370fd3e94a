#include "sim/mpi/coll/planners/planners.h"

/* Before each round, `inclusive` holds the reduction over the caller and the distance - 1 preceding
 * ranks. `exclusive`, if not nullptr, receives the same reduction without the caller. */
static void plan_prefix_reduction(CollSchedule *schedule, const CollArgs *args, Buffer inclusive,
                                  const Buffer *exclusive)
{
    const int rank = args->team.rank, size = args->team.size;
    const Buffer incoming = schedule_alloc_like(schedule, inclusive);
    schedule_add_copy(schedule, inclusive, args->send.data);
    for (int distance = 1; distance < size; distance *= 2) {
        if (rank >= distance)
            schedule_add_recv(schedule, args, rank - distance, incoming);
        if (rank + distance < size)
            schedule_add_send(schedule, args, rank + distance, inclusive);
        schedule_end_round(schedule);
        if (rank < distance)
            continue;
        if (!exclusive || rank + 2 * distance < size)
            schedule_add_reduce(schedule, incoming, inclusive);
        if (exclusive && distance == 1)
            schedule_add_copy(schedule, *exclusive, incoming);
        else if (exclusive)
            schedule_add_reduce(schedule, incoming, *exclusive);
    }
}

/* Cost: lg p (alpha + n beta + n gamma). */
static void plan_scan_recursive_doubling(CollSchedule *schedule, const CollArgs *args)
{
    plan_prefix_reduction(schedule, args, args->recv.data, nullptr);
}

/* Cost: at most lg p (alpha + n beta + 2 n gamma). */
static void plan_exscan_recursive_doubling(CollSchedule *schedule, const CollArgs *args)
{
    plan_prefix_reduction(schedule, args, schedule_alloc_like(schedule, args->send.data),
                          &args->recv.data);
}

static const CollAlgorithm scan_algorithms[] = {
    { "doubling", plan_scan_recursive_doubling, REQUIRES_NOTHING, nullptr }, { 0 }
};
static const CollAlgorithm exscan_algorithms[] = {
    { "doubling", plan_exscan_recursive_doubling, REQUIRES_NOTHING, nullptr }, { 0 }
};

const Collective coll_scan = { "scan", scan_algorithms, nullptr, false, false };
const Collective coll_exscan = { "exscan", exscan_algorithms, nullptr, false, false };
