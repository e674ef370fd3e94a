#include "sim/runtime/profile/wait_analysis.h"

/* A wait is analyzed when the unanalyzed waiting at its site reaches this fraction of the total,
 * and stands for all of that. So long waits are always analyzed, and the cost is logarithmic. */
static constexpr double SAMPLED_FRACTION = 1.0 / 128;
static constexpr int MAX_COMPARED_SEGMENTS = 512;

static void add_cause(WaitTotals *totals, ProfileSite *cause, double duration_ps)
{
    if (!totals->causes)
        totals->causes = g_hash_table_new(nullptr, nullptr);
    double *caused_ps = g_hash_table_lookup(totals->causes, cause);
    if (!caused_ps)
        g_hash_table_insert(totals->causes, cause, caused_ps = g_new0(double, 1));
    *caused_ps += duration_ps;
}

static void add_delay(GPtrArray *sites, ProfileSite *site, Picoseconds delay_ps)
{
    if (!site->is_listed) {
        g_ptr_array_add(sites, site);
        site->is_listed = site->is_remote = true;
        site->delay_ps = 0;
    }
    site->delay_ps += (double)delay_ps;
}

/* Lists in `sites` those of both paths since their common segment, each with its delay. A summary
 * counts as its newest segment if it is first on its path, and otherwise ends the comparison. */
static void compare_paths(const Process *process, const PathSegment *waiter,
                          const PathSegment *late, GPtrArray *sites)
{
    for (int i = 0; i < MAX_COMPARED_SEGMENTS && waiter != late; i++) {
        const bool is_late = path_get_end(late) >= path_get_end(waiter);
        const PathSegment **next = is_late ? &late : &waiter, *segment = *next;
        if (!segment || (segment->summary && i > 0))
            return;
        const Picoseconds duration_ps = segment->end_ps - path_get_end(segment->previous);
        add_delay(sites, segment->site, is_late ? duration_ps : -duration_ps);
        if (is_late && segment->thread->process == process)
            segment->site->is_remote = false;
        *next = segment->previous;
    }
}

static void distribute_wait(WaitTotals *totals, WaitKind kind, const GPtrArray *sites)
{
    double total_delay_ps = 0;
    for (guint i = 0; i < sites->len; i++)
        total_delay_ps += MAX(0, ((ProfileSite *)sites->pdata[i])->delay_ps);
    for (guint i = 0; i < sites->len; i++) {
        ProfileSite *site = sites->pdata[i];
        site->is_listed = false;
        if (site->delay_ps <= 0)
            continue;
        const double share_ps = totals->pending_ps * site->delay_ps / total_delay_ps;
        add_cause(totals, site, share_ps);
        if (kind != WAIT_SERIAL_SECTION || !site->is_remote)
            site->caused_ps[kind] += share_ps;
    }
    if (total_delay_ps > 0)
        totals->pending_ps = 0;
}

void wait_analysis_record(const Thread *thread, ProfileSite *site, WaitKind kind,
                          Picoseconds duration_ps, const PathSegment *waiter_path,
                          const PathSegment *late_path)
{
    WaitTotals *totals = &site->waits[kind];
    totals->total_ps += (double)duration_ps;
    totals->pending_ps += (double)duration_ps;
    if (totals->pending_ps < SAMPLED_FRACTION * totals->total_ps)
        return;
    g_autoptr(GPtrArray) sites = g_ptr_array_new();
    compare_paths(thread->process, waiter_path, late_path, sites);
    distribute_wait(totals, kind, sites);
}

void wait_analysis_record_local(ProfileSite *site, WaitKind kind, Picoseconds duration_ps)
{
    WaitTotals *totals = &site->waits[kind];
    if (!totals->causes)
        add_cause(totals, site, (double)duration_ps);
    else
        totals->pending_ps += (double)duration_ps;
    totals->total_ps += (double)duration_ps;
}
