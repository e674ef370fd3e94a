#include "sim/mpi/core/traffic.h"

#include <stdlib.h>
#include <string.h>

/* A loop that posts receives and sends has at most one other call between two sends. */
static constexpr uint64_t MAX_CALLS_PER_BURST_SEND = 2;

DECLARE_ATTACHMENT(Simulation, JobTraffic, simulation_get_traffic, simulation_set_traffic)
DEFINE_ATTACHMENT(Simulation, simulation_get_traffic)

JobTraffic *traffic_get_counts(Simulation *simulation)
{
    JobTraffic *traffic = simulation_get_traffic(simulation);
    if (G_LIKELY(traffic))
        return traffic;
    const size_t process_count = simulation->config->process_count;
    return simulation_set_traffic(
        simulation, g_malloc0(sizeof *traffic + process_count * sizeof *traffic->processes));
}

/* Process IDs are assigned in rank order, starting with the initial job. */
static bool is_in_initial_job(const Process *process)
{
    return process->id == process->rank;
}

static ProcessTraffic *register_thread(JobTraffic *traffic, const Thread *thread)
{
    ProcessTraffic *counts = &traffic->processes[thread->process->rank];
    if (thread->index == 0)
        counts->main_thread = thread;
    return counts;
}

/* MPI_Isend, MPI_Issend, MPI_Start and the like. */
static bool is_nonblocking_call(const char *call_name)
{
    const char *name = call_name + strlen("MPI_");
    return name[0] == 'I' || (name[0] == 'S' && name[1] == 't');
}

void traffic_count_message(const Thread *sender, const Process *destination, size_t size_bytes)
{
    if (G_UNLIKELY(!is_in_initial_job(sender->process) || !is_in_initial_job(destination)))
        return;
    JobTraffic *traffic = traffic_get_counts(destination->simulation);
    ProcessTraffic *source = register_thread(traffic, sender);
    source->sent_count++;
    source->size_bytes += size_bytes;
    if (sender->index == 0) {
        source->round_count +=
            sender->call_count - source->last_send_call > MAX_CALLS_PER_BURST_SEND ||
            !is_nonblocking_call(sender->call_name);
        source->last_send_call = sender->call_count;
    }
    traffic->processes[destination->rank].received_count++;
    traffic->processes[destination->rank].size_bytes += size_bytes;

    const unsigned distance = abs(destination->rank - sender->process->rank);
    const unsigned bin_index = distance ? g_bit_storage(distance) : 0;
    traffic->distances[bin_index].message_count++;
    traffic->distances[bin_index].distance_sum += distance;
}

void traffic_count_search(const Process *process, Picoseconds duration_ps)
{
    if (is_in_initial_job(process))
        traffic_get_counts(process->simulation)->processes[process->rank].match_ps += duration_ps;
}

/* Returns nullptr unless `thread` is a main thread of the initial job. */
static PathLength *find_path_lead(const Thread *thread)
{
    const Process *process = thread->process;
    return thread->index == 0 && is_in_initial_job(process)
               ? &register_thread(traffic_get_counts(process->simulation), thread)->path_lead
               : nullptr;
}

PathLength traffic_get_path(const Thread *thread)
{
    const PathLength *lead = find_path_lead(thread);
    return lead ? path_length_get(lead, thread) : (PathLength){ 0 };
}

void traffic_join_path(const Thread *thread, PathLength length)
{
    PathLength *lead = find_path_lead(thread);
    if (lead)
        path_length_join(lead, thread, length);
}

/* When the table is full, a new site is merged with another of the same collective, or dropped. */
static CollectiveSite *find_site(JobTraffic *traffic, const char *name, const void *call_site,
                                 bool is_strided)
{
    CollectiveSite *same_collective = nullptr;
    for (CollectiveSite *site = traffic->sites; site < traffic->sites + traffic->site_count;
         site++) {
        if (site->name == name && site->call_site == call_site && site->is_strided == is_strided)
            return site;
        if (site->name == name)
            same_collective = site;
    }
    if (traffic->site_count == TRAFFIC_MAX_COLLECTIVE_SITES)
        return same_collective;
    traffic->sites[traffic->site_count] =
        (CollectiveSite){ .name = name, .call_site = call_site, .is_strided = is_strided };
    return &traffic->sites[traffic->site_count++];
}

void traffic_count_collective(const Thread *thread, const Comm *comm, const char *name,
                              double block_bytes)
{
    if (G_UNLIKELY(!is_in_initial_job(thread->process)))
        return;
    JobTraffic *traffic = traffic_get_counts(thread->process->simulation);
    register_thread(traffic, thread);
    const RankMap *map = comm->local;
    if (G_LIKELY(thread->process->rank > 0) || thread->index > 0 || map->size < 2)
        return;
    traffic->stack_bytes = MAX(traffic->stack_bytes, thread->heap.stack_bytes);
    const int span = abs(map->members[map->size - 1]->process->id - map->members[0]->process->id);
    CollectiveSite *site = find_site(traffic, name, thread->call_site, span >= map->size);
    if (!site)
        return;
    site->call_count++;
    site->block_bytes += block_bytes;
    site->rank_count += map->size;
    site->stride += span + 1 < map->size ? (span + 1.0) / map->size : span / (map->size - 1.0);
}
