#include "sim/runtime/profile/compute_profile.h"

#include "models/compute/overlap.h"
#include "sim/base/instrumentation.h"
#include "sim/runtime/compute/node_resources.h"
#include "sim/runtime/compute/work_sampler.h"
#include "sim/runtime/profile/library_calls.h"
#include "sim/runtime/profile/profiler.h"

typedef struct {
    ProfileSite *site;
    double core_ps;
    double stall_weight; /* the site's time beyond `core_ps` under full memory contention */
} ComputeShare;

struct ComputeShares {
    int count;
    ComputeShare total;
    ComputeShare shares[];
};

/* The result has no profile site. */
static ComputeShare get_counted_share(Thread *thread, const CodeSite *site, double core_scale)
{
    ComputeShare share = { .core_ps = site->work * code_site_get_rate_ns(site) * core_scale };
    if (site->l3_bytes + site->memory_bytes > 0) {
        const TrafficCosts costs = node_get_traffic_costs(thread);
        const double transfer_ps =
            site->l3_bytes * costs.contended_l3_ps + site->memory_bytes * costs.contended_memory_ps;
        const double scale = thread->process->simulation->config->compute_scale;
        share.stall_weight = overlap_get_time(share.core_ps, transfer_ps * scale) - share.core_ps;
    }
    return share;
}

static void append_share(ComputeShares *shares, SourceLocation *location, double core_ps,
                         double stall_weight)
{
    shares->shares[shares->count++] =
        (ComputeShare){ profile_site_get(location, nullptr), core_ps, stall_weight };
    shares->total.core_ps += core_ps;
    shares->total.stall_weight += stall_weight;
}

/* Divides the `share` of `site`, which has no location of its own, among its copies. */
static void append_copy_shares(ComputeShares *shares, const CodeSite *site, ComputeShare share)
{
    for (int i = library_call_count - 1; i >= 0; i--) {
        const LibraryCall *call = &library_calls[i];
        if (call->copy_site != site)
            continue;
        const double fraction = call->copied_bytes / (site->work * COPY_BYTES_PER_WORK);
        append_share(shares, call->location, share.core_ps * fraction,
                     share.stall_weight * fraction);
    }
}

ComputeShares *compute_profile_take_shares(Thread *thread, double core_scale, double siteless_ps)
{
    int count = 1 + library_call_count;
    for (const CodeSite *site = compute_interval.used_sites; site; site = site->next_used)
        count++;
    ComputeShares *shares = g_malloc(sizeof *shares + count * sizeof *shares->shares);
    *shares = (ComputeShares){ 0 };
    const double compute_scale = thread->process->simulation->config->compute_scale;
    double total_ps = siteless_ps;
    for (CodeSite *site = compute_interval.used_sites; site; site = site->next_used) {
        ComputeShare share = get_counted_share(thread, site, core_scale);
        total_ps += share.core_ps;
        share.core_ps += site->timed_ns * core_scale + site->fault_ps * compute_scale;
        site->timed_ns = site->fault_ps = 0;
        if (site->location)
            append_share(shares, site->location, share.core_ps, share.stall_weight);
        else
            append_copy_shares(shares, site, share);
    }
    while (library_call_count > 0) {
        const LibraryCall *call = &library_calls[--library_call_count];
        if (!call->copy_site)
            append_share(shares, call->location,
                         MAX(0, call->timed_ns * core_scale + call->fault_ps * compute_scale), 0);
    }
    append_share(shares, source_location_get(thread->process, thread->call_site),
                 MAX(total_ps - shares->total.core_ps, 0), 0);
    return shares;
}

void compute_profile_record(Thread *thread, ComputeShares *shares, Picoseconds duration_ps)
{
    const ComputeShare *total = &shares->total;
    const double stall_ps =
        total->stall_weight > 0 ? MAX(0, (double)duration_ps - total->core_ps) : 0;
    const double core_factor =
        total->core_ps > 0 ? ((double)duration_ps - stall_ps) / total->core_ps : 0;
    Picoseconds remaining_ps = duration_ps;
    /* The sites are listed newest first. The last share receives the rounding errors. */
    for (int i = shares->count - 2; i >= 0; i--) {
        const ComputeShare *share = &shares->shares[i];
        const Picoseconds core_ps = MIN(remaining_ps, (Picoseconds)(share->core_ps * core_factor));
        profile_add_work(thread, share->site, PROFILE_COMPUTE, core_ps);
        remaining_ps -= core_ps;
        if (stall_ps == 0)
            continue;
        const Picoseconds memory_ps =
            MIN(remaining_ps, (Picoseconds)(stall_ps * share->stall_weight / total->stall_weight));
        profile_add_work(thread, share->site, PROFILE_MEMORY_STALL, memory_ps);
        remaining_ps -= memory_ps;
    }
    profile_add_work(thread, shares->shares[shares->count - 1].site, PROFILE_COMPUTE, remaining_ps);
    g_free(shares);
}
