#include "sim/runtime/compute/compute.h"

#include "models/compute/overlap.h"
#include "sim/runtime/compute/node_resources.h"
#include "sim/runtime/compute/work_sampler.h"
#include "sim/runtime/profile/compute_profile.h"
#include "sim/runtime/profile/profiler.h"

void compute_resume(const Thread *thread)
{
    sampler_begin_interval(thread);
}

/* Returns the simulated core's picoseconds per nanosecond of the host. */
static double get_core_scale(const Process *process)
{
    return NANOSECOND * process->simulation->config->compute_scale /
           process->slot.node->relative_speed;
}

/* Returns the core time of the interval's code that has no site. */
static double get_siteless_time_ps(const Process *process)
{
    const double duration_ns =
        compute_interval.timed_ns + compute_interval.unattributed_work * code_site_typical_rate_ns;
    return duration_ns * get_core_scale(process) +
           (double)compute_interval.fault_ps * process->simulation->config->compute_scale;
}

static double get_site_core_time_ps(const Process *process, const CodeSite *site)
{
    return site->work * code_site_get_rate_ns(site) * get_core_scale(process);
}

/* The sites of an interval that compete for bandwidth. */
typedef struct {
    TrafficCosts costs;           /* zero until a site has traffic */
    double total_ps, transfer_ps; /* while all threads of the NUMA node transfer */
} ContendedSites;

static void add_site_load(Thread *thread, const CodeSite *site, double core_ps,
                          ContendedSites *contended, ComputeLoad *load)
{
    const RunConfig *config = thread->process->simulation->config;
    if (site->l3_bytes + site->memory_bytes == 0) {
        load->core_ps += core_ps;
        return;
    }
    if (contended->costs.l3_ps == 0)
        contended->costs = node_get_traffic_costs(thread);
    const TrafficCosts *costs = &contended->costs;
    const double l3_bytes = site->l3_bytes * config->compute_scale;
    const double memory_bytes = site->memory_bytes * config->compute_scale;
    const double solo_ps =
        overlap_get_time(core_ps, l3_bytes * costs->l3_ps + memory_bytes * costs->memory_ps);
    const double l3_ps = l3_bytes * costs->contended_l3_ps;
    if (config->memory_bound_fraction >= 0 ||
        overlap_get_time(core_ps, l3_ps + memory_bytes * costs->contended_memory_ps) <=
            NEGLIGIBLE_SLOWDOWN * core_ps) {
        load->core_ps += solo_ps;
        return;
    }
    const double transfer_ps = l3_ps + memory_bytes * costs->local_memory_ps;
    contended->transfer_ps += transfer_ps;
    contended->total_ps += overlap_get_time(core_ps, transfer_ps);
    load->l3_bytes += l3_bytes;
    load->memory_bytes += memory_bytes;
}

/* Converts the interval into a load, and resets its sites for the next interval. */
static ComputeLoad take_load(Thread *thread)
{
    ComputeLoad load = { .core_ps = get_siteless_time_ps(thread->process) };
    ComputeStats *stats = &thread->process->simulation->stats.compute;
    stats->timed_ps += compute_interval.timed_ns * get_core_scale(thread->process);
    stats->core_ps += load.core_ps;
    ContendedSites contended = { 0 };
    for (CodeSite *site = compute_interval.used_sites; site; site = site->next_used) {
        const double core_ps = get_site_core_time_ps(thread->process, site);
        add_site_load(thread, site, core_ps, &contended, &load);
        stats->core_ps += core_ps;
        stats->l3_bytes += site->l3_bytes;
        stats->memory_bytes += site->memory_bytes;
        site->work = site->l3_bytes = site->memory_bytes = 0;
        site->is_used = false;
    }
    load.overlapped_ps = overlap_get_core_time(contended.total_ps, contended.transfer_ps);
    const double fraction = thread->process->simulation->config->memory_bound_fraction;
    load.memory_bound_ps = load.core_ps * MAX(fraction, 0);
    load.core_ps -= load.memory_bound_ps;
    return load;
}

static ComputeShares *take_shares(Thread *thread)
{
    const Process *process = thread->process;
    return compute_profile_take_shares(thread, get_core_scale(process),
                                       get_siteless_time_ps(process));
}

void compute_charge(Thread *thread, const void *call_site)
{
    sampler_end_interval(thread, call_site);
    compute_charge_interval(thread, call_site);
}

void compute_charge_interval(Thread *thread, const void *call_site)
{
    thread->call_site = call_site;
    thread->work_count += compute_interval.work;
    thread->process->simulation->stats.compute.work_count += compute_interval.work;
    if (thread->process->simulation->config->compute == COMPUTE_NONE)
        return;
    ComputeShares *shares = profile_is_on() ? take_shares(thread) : nullptr;
    const ComputeLoad load = take_load(thread);
    const bool may_contend = load.l3_bytes + load.memory_bytes + load.memory_bound_ps > 0 ||
                             node_is_oversubscribed(thread);
    const Picoseconds end_ps = may_contend ? node_execute_load(thread, &load)
                                           : thread->clock_ps + (Picoseconds)load.core_ps;
    thread->process->simulation->stats.compute.total_ps += (double)(end_ps - thread->clock_ps);
    if (G_UNLIKELY(shares))
        compute_profile_record(thread, shares, end_ps - thread->clock_ps);
    thread_advance_clock(thread, TIME_COMPUTE, end_ps);
}

Picoseconds compute_estimate_pending_time(const Thread *thread)
{
    double time_ps = get_siteless_time_ps(thread->process);
    for (const CodeSite *site = compute_interval.used_sites; site; site = site->next_used)
        time_ps += get_site_core_time_ps(thread->process, site);
    return (Picoseconds)time_ps;
}

uint64_t compute_get_work_count(const Thread *thread)
{
    const bool is_computing = thread == thread_current && thread->call_depth == 0;
    return thread->work_count +
           (is_computing ? compute_interval.work + sampler_get_open_work() : 0);
}
