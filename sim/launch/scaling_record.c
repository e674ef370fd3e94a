#include "sim/launch/scaling_record.h"

#include "sim/loader/image.h"
#include "sim/mpi/core/traffic.h"
#include "sim/net/wireup/wireup.h"

static constexpr int DISTANCE_QUANTILE_COUNT = 12;

/* Returns the time that the main thread of `process` spent outside MPI. */
static double get_busy_s(const Process *process, const ProcessTraffic *counts)
{
    const Thread *thread = counts->main_thread;
    if (thread)
        return ps_to_seconds(thread->category_time_ps[TIME_COMPUTE] +
                             thread->category_time_ps[TIME_THREAD_WAIT]);
    Picoseconds category_time_ps[TIME_CATEGORY_COUNT];
    thread_sum_category_times(process, category_time_ps);
    return ps_to_seconds(category_time_ps[TIME_COMPUTE] + category_time_ps[TIME_THREAD_WAIT]) /
           MAX(1, process->started_thread_count);
}

static double get_main_work([[maybe_unused]] const Process *process, const ProcessTraffic *counts)
{
    return counts->main_thread ? (double)counts->main_thread->work_count : 0;
}

static PathLength find_longest_path(const Job *job, const JobTraffic *traffic)
{
    PathLength longest = { 0 };
    for (const ProcessTraffic *counts = traffic->processes; counts < traffic->processes + job->size;
         counts++)
        if (counts->main_thread)
            path_length_merge(&longest, path_length_get(&counts->path_lead, counts->main_thread));
    return longest;
}

static json_t *summarise_main_threads(const Job *job, const JobTraffic *traffic, double path_amount,
                                      double (*get_amount)(const Process *, const ProcessTraffic *))
{
    double sum = 0, max = 0;
    for (int rank = 0; rank < job->size; rank++) {
        const double amount = get_amount(&job->processes[rank], &traffic->processes[rank]);
        sum += amount;
        max = MAX(max, amount);
    }
    return json_pack("{sf sf sf sf}", "mean", sum / job->size, "max", max, "path",
                     MAX(max, path_amount), "root",
                     get_amount(&job->processes[0], &traffic->processes[0]));
}

static json_t *encode_distance_quantiles(const JobTraffic *traffic)
{
    double message_count = 0, cumulative_count = 0;
    for (int i = 0; i < TRAFFIC_DISTANCE_BIN_COUNT; i++)
        message_count += (double)traffic->distances[i].message_count;
    json_t *quantiles = json_array();
    for (int i = 0; i < TRAFFIC_DISTANCE_BIN_COUNT; i++) {
        const double bin_count = (double)traffic->distances[i].message_count;
        cumulative_count += bin_count;
        while (cumulative_count * DISTANCE_QUANTILE_COUNT >
               ((double)json_array_size(quantiles) + 0.5) * message_count)
            json_array_append_new(
                quantiles, json_real((double)traffic->distances[i].distance_sum / bin_count));
    }
    return quantiles;
}

static uint64_t count_messages(const ProcessTraffic *counts)
{
    return counts->sent_count + counts->received_count;
}

/* Rank 0 is reported on its own, since its traffic often grows unlike that of the other ranks. */
static json_t *encode_messages(const Job *job, const JobTraffic *traffic, double chain_length)
{
    g_autofree uint64_t *node_counts = g_new0(uint64_t, job->simulation->machine->node_count);
    const ProcessTraffic *root = traffic->processes, *busiest = root + (job->size > 1);
    uint64_t max_node_count = 0;
    Picoseconds max_match_ps = 0;
    for (int rank = 0; rank < job->size; rank++) {
        const ProcessTraffic *counts = &traffic->processes[rank];
        uint64_t *node_count = &node_counts[job->processes[rank].slot.node->index];
        *node_count += MIN(count_messages(counts), rank ? UINT64_MAX : count_messages(busiest));
        max_node_count = MAX(max_node_count, *node_count);
        max_match_ps = MAX(max_match_ps, counts->match_ps);
        if (rank > 0 && count_messages(counts) > count_messages(busiest))
            busiest = counts;
    }
    const double message_count = (double)MAX(1, count_messages(busiest));
    return json_pack("{sf sf sf sf sf sf sf sf sf sf so}", "sent", (double)busiest->sent_count,
                     "received", (double)busiest->received_count, "rounds",
                     (double)busiest->round_count, "size_bytes",
                     (double)busiest->size_bytes / message_count, "node_sharing",
                     (double)max_node_count / message_count, "chain", chain_length, "matching_s",
                     ps_to_seconds(max_match_ps), "root_sent", (double)root->sent_count,
                     "root_received", (double)root->received_count, "root_bytes",
                     (double)root->size_bytes, "distances", encode_distance_quantiles(traffic));
}

/* A site's key is its collective and its ordinal among that collective's sites, by first call. */
static json_t *encode_collectives(const JobTraffic *traffic)
{
    json_t *sites = json_object();
    for (const CollectiveSite *site = traffic->sites; site < traffic->sites + traffic->site_count;
         site++) {
        int ordinal = 1;
        for (const CollectiveSite *other = traffic->sites; other < site; other++)
            ordinal += other->name == site->name;
        g_autofree char *key = g_strdup_printf("%s %d", site->name, ordinal);
        json_object_set_new(
            sites, key,
            json_pack("{sf sf sf sf sf}", "calls", site->call_count, "total_bytes",
                      site->block_bytes * site->rank_count / site->call_count / site->call_count,
                      "block_bytes", site->block_bytes / site->call_count, "ranks",
                      site->rank_count / site->call_count, "stride",
                      site->stride / site->call_count));
    }
    return sites;
}

json_t *scaling_record_run(Simulation *simulation)
{
    const Job *job = simulation->jobs->pdata[0];
    const JobTraffic *traffic = traffic_get_counts(simulation);
    const ComputeStats *compute = &simulation->stats.compute;
    const PathLength path = find_longest_path(job, traffic);
    json_t *work = summarise_main_threads(job, traffic, (double)path.work_count, get_main_work);
    json_object_set_new(work, "total", json_real((double)compute->work_count));
    return json_pack("{sf so so sf sf sf sf so so}", "static_bytes",
                     (double)job->processes[0].image->program->global_bytes +
                         (double)traffic->stack_bytes,
                     "work", work, "busy_s",
                     summarise_main_threads(job, traffic, ps_to_seconds(path.busy_ps), get_busy_s),
                     "core_s", compute->core_ps / SECOND, "timed_s", compute->timed_ps / SECOND,
                     "miss_bytes", compute->l3_bytes + compute->memory_bytes, "connecting_s",
                     ps_to_seconds(wireup_get_connecting_time(simulation)), "messages",
                     encode_messages(job, traffic, (double)path.message_count), "collectives",
                     encode_collectives(traffic));
}
