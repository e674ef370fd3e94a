#include "sim/results/profile/diagnosis.h"

static constexpr size_t MAX_FINDING_COUNT = 30;

typedef struct {
    const RunStats *stats;
    json_t *findings; /* by cause and function */
    /* The number of threads that wait, if each waited as long as the one that waits longest. */
    double waiter_counts[WAIT_KIND_COUNT];
} Diagnosis;

/* A cause that `is_global` has one finding for the whole program, since it is removed as a whole.
 */
static void add_finding(Diagnosis *diagnosis, const char *cause, bool is_global,
                        const ProfileSite *site, double gain_ps)
{
    if (gain_ps <= 0)
        return;
    g_autoptr(json_t) line = site_encode_names(site);
    g_autofree char *key =
        g_strconcat(cause, "/", is_global ? "" : result_get_string(line, "function"), nullptr);
    json_t *finding = json_ensure_object(diagnosis->findings, key);
    json_object_set_new(finding, "cause", json_string(cause));
    json_add_number(finding, "gain_s", gain_ps / SECOND);
    const bool has_one_rank = site->process && !site->has_several_processes;
    json_object_set_new(line, "rank", has_one_rank ? json_integer(site->process->id) : json_null());

    g_autofree char *line_key =
        g_strconcat(result_get_string(line, "location"), site->call_name, nullptr);
    json_t *total = json_ensure_object(json_ensure_object(finding, "sites"), line_key);
    json_object_update(total, line);
    json_add_number(total, "gain_s", gain_ps / SECOND);
}

static WaitKind find_main_wait_kind(const ProfileSite *site)
{
    WaitKind main_kind = WAIT_COLLECTIVE;
    for (WaitKind kind = 0; kind < WAIT_KIND_COUNT; kind++)
        if (site->caused_ps[kind] > site->caused_ps[main_kind])
            main_kind = kind;
    return main_kind;
}

static const char *classify_imbalance(const RunStats *stats, const ProfileSite *site, WaitKind kind)
{
    static const char *const causes[WAIT_KIND_COUNT] = {
        [WAIT_LATE_SENDER] = "late sender",
        [WAIT_LATE_RECEIVER] = "late receiver",
        [WAIT_COLLECTIVE] = "rank imbalance",
        [WAIT_PARALLEL_IMBALANCE] = "loop imbalance",
        [WAIT_SERIAL_SECTION] = "serial section",
        [WAIT_THREAD_SYNC] = "thread serialization",
        [WAIT_WINDOW_LOCK] = "window lock contention",
    };
    const bool delays_message = kind == WAIT_LATE_SENDER || kind == WAIT_LATE_RECEIVER;
    if (site->has_worker_threads || kind == WAIT_WINDOW_LOCK)
        return causes[kind];
    if (!site->has_several_processes && stats->processes.peak > 1)
        return delays_message ? causes[kind] : "serial function";
    const bool leaves_threads_idle =
        stats->threads.peak > stats->processes.peak && kind != WAIT_THREAD_SYNC;
    return causes[leaves_threads_idle ? WAIT_SERIAL_SECTION : kind];
}

/* Spreading a site's work evenly over all threads gains its critical time less its mean time.
 * Taking it out of a message's way gains the wait for the message. */
static void diagnose_work(Diagnosis *diagnosis, const ProfileSite *site, const double *critical_ps)
{
    const double work_ps = critical_ps[PROFILE_COMPUTE] + critical_ps[PROFILE_MEMORY_STALL] +
                           critical_ps[PROFILE_SLEEP];
    const WaitKind kind = find_main_wait_kind(site);
    double gain_ps = work_ps - site->work_ps / (double)diagnosis->stats->threads.peak;
    if (kind == WAIT_LATE_SENDER || kind == WAIT_LATE_RECEIVER)
        gain_ps =
            MAX(gain_ps, MIN(work_ps, site->caused_ps[kind] / diagnosis->waiter_counts[kind]));
    add_finding(diagnosis, classify_imbalance(diagnosis->stats, site, kind), false, site, gain_ps);
    add_finding(diagnosis, "memory-bound loop", false, site, critical_ps[PROFILE_MEMORY_STALL]);
}

static void diagnose_site(Diagnosis *diagnosis, const ProfileSite *site, const double *critical_ps)
{
    diagnose_work(diagnosis, site, critical_ps);
    add_finding(diagnosis, "shared context", true, site, critical_ps[PROFILE_CONTEXT_LOCK]);
    add_finding(diagnosis, "saturated link", true, site, critical_ps[PROFILE_NETWORK_QUEUE]);
    add_finding(diagnosis, "communication", false, site,
                critical_ps[PROFILE_TRANSFER] + critical_ps[PROFILE_MPI_OVERHEAD]);
    add_finding(diagnosis, "file access", false, site, critical_ps[PROFILE_STORAGE]);
    add_finding(diagnosis, "thread synchronization", false, site, critical_ps[PROFILE_THREAD_SYNC]);
}

static void count_waiters(Diagnosis *diagnosis)
{
    for (WaitKind kind = 0; kind < WAIT_KIND_COUNT; kind++) {
        double total_ps = 0, max_ps = 1;
        for (guint i = 0; i < thread_profiles->len; i++) {
            const double wait_ps =
                (double)((const ThreadProfile *)thread_profiles->pdata[i])->wait_ps[kind];
            total_ps += wait_ps;
            max_ps = MAX(max_ps, wait_ps);
        }
        diagnosis->waiter_counts[kind] = MAX(1, total_ps / max_ps);
    }
}

json_t *diagnosis_encode(const Simulation *simulation, const SiteTimes *times)
{
    Diagnosis diagnosis = { &simulation->stats, .findings = json_object() };
    count_waiters(&diagnosis);
    for (guint i = 0; i < profile_sites->len; i++)
        diagnose_site(&diagnosis, profile_sites->pdata[i], times[i].critical_ps);

    json_t *findings = json_sort_descending(diagnosis.findings, "gain_s", MAX_FINDING_COUNT);
    size_t index;
    json_t *finding;
    json_array_foreach(findings, index, finding)
    {
        json_t *sites = json_sort_descending(json_incref(json_object_get(finding, "sites")),
                                             "gain_s", MAX_FINDING_COUNT);
        json_object_del(finding, "sites");
        json_object_update_missing(finding, json_array_get(sites, 0));
        json_object_set_new(finding, "sites", sites);
    }
    return findings;
}
