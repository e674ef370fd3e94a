#include "sim/results/profile/profile_record.h"

#include "sim/results/profile/diagnosis.h"
#include "sim/results/profile/efficiency.h"
#include "sim/runtime/profile/heap_profile.h"

static constexpr size_t MAX_WAIT_SITE_COUNT = 100;
static constexpr size_t MAX_CAUSE_COUNT = 10;

/* Sets the "function" and "kind" under which `total` is listed. */
static json_t *name_path_entry(const PathTotal *total)
{
    const char *function = total->site->call_name, *kind = "communication";
    if (profile_activity_is_work(total->activity)) {
        function = source_location_get_names(total->site->location)->function;
        kind = "computation";
    } else if (total->activity == PROFILE_STARTUP) {
        function = kind = "start-up";
    } else if (total->activity == PROFILE_THREAD_SYNC) {
        function = "thread synchronization";
        kind = "synchronization";
    }
    return json_pack("{ss si ss}", "function", function, "rank", total->process->id, "kind", kind);
}

static void add_path_total(json_t *entries, const PathTotal *total)
{
    g_autoptr(json_t) names = name_path_entry(total);
    g_autofree char *key =
        g_strdup_printf("%d/%s", total->process->id, result_get_string(names, "function"));
    json_t *entry = json_ensure_object(entries, key);
    json_object_update_missing(entry, names);
    const double time_s = ps_to_seconds(total->duration_ps);
    json_add_number(entry, "time_s", time_s);
    json_add_number(json_ensure_object(entry, "activities_s"),
                    profile_activity_names[total->activity], time_s);
    json_add_number(json_ensure_object(entry, "lines_s"),
                    source_location_get_names(total->site->location)->location, time_s);
}

static int compare_totals(gconstpointer first, gconstpointer second)
{
    const PathTotal *a = first, *b = second;
    if (a->process != b->process)
        return a->process->id - b->process->id;
    return a->site != b->site ? a->site->index - b->site->index
                              : (int)a->activity - (int)b->activity;
}

static json_t *encode_critical_path(const PathSummary *summary)
{
    json_t *entries = json_object();
    g_autoptr(GList) totals = g_list_sort(g_hash_table_get_keys(summary->totals), compare_totals);
    for (const GList *link = totals; link; link = link->next)
        add_path_total(entries, link->data);
    return json_sort_descending(entries, "time_s", SIZE_MAX);
}

static json_t *encode_timeline(const PathSummary *summary)
{
    json_t *spans = json_array();
    for (guint i = 0; i < summary->spans->len; i++) {
        const PathSpan *span = &g_array_index(summary->spans, PathSpan, i);
        json_array_append_new(spans,
                              json_pack("{sf sf si si}", "start_s", ps_to_seconds(span->start_ps),
                                        "end_s", ps_to_seconds(span->end_ps), "rank",
                                        span->thread->process->id, "thread", span->thread->index));
    }
    return spans;
}

static int compare_sites(gconstpointer first, gconstpointer second)
{
    return ((const ProfileSite *)first)->index - ((const ProfileSite *)second)->index;
}

/* The waits that were not analyzed are distributed like those that were. */
static json_t *encode_causes(const WaitTotals *totals, json_t *functions)
{
    json_t *causes = json_array();
    g_autoptr(GList) sites = totals->causes
                                 ? g_list_sort(g_hash_table_get_keys(totals->causes), compare_sites)
                                 : nullptr;
    const double scale = totals->total_ps / (totals->total_ps - totals->pending_ps) / SECOND;
    for (const GList *link = sites; link; link = link->next) {
        json_t *cause = site_encode_names(link->data);
        const double time_s = *(double *)g_hash_table_lookup(totals->causes, link->data) * scale;
        json_add_number(cause, "time_s", time_s);
        json_add_number(json_ensure_object(functions, result_get_string(cause, "function")),
                        "caused_waiting_s", time_s);
        json_array_append_new(causes, cause);
    }
    return json_sort_descending(causes, "time_s", MAX_CAUSE_COUNT);
}

static void add_waits(json_t *profile, json_t *functions)
{
    json_t *waits = json_array(), *waiting = json_ensure_object(profile, "waiting_s");
    for (WaitKind kind = 0; kind < WAIT_KIND_COUNT; kind++) {
        json_add_number(waiting, wait_kind_names[kind], 0);
        for (guint i = 0; i < profile_sites->len; i++) {
            const ProfileSite *site = profile_sites->pdata[i];
            const double time_s = site->waits[kind].total_ps / SECOND;
            if (time_s == 0)
                continue;
            json_add_number(waiting, wait_kind_names[kind], time_s);
            json_t *wait = site_encode_names(site);
            json_object_update_new(wait, json_pack("{ss sf so}", "kind", wait_kind_names[kind],
                                                   "time_s", time_s, "causes",
                                                   encode_causes(&site->waits[kind], functions)));
            json_array_append_new(waits, wait);
        }
    }
    json_object_set_new(profile, "waits",
                        json_sort_descending(waits, "time_s", MAX_WAIT_SITE_COUNT));
}

/* Returns an object, by name, of the functions that work or are on the critical path. A call counts
 * under the function that makes it. */
static json_t *collect_functions(const SiteTimes *times, double thread_count)
{
    json_t *functions = json_object();
    for (guint i = 0; i < profile_sites->len; i++) {
        const ProfileSite *site = profile_sites->pdata[i];
        const char *name = source_location_get_names(site->location)->function;
        json_t *function = json_ensure_object(functions, name);
        json_object_set_new(function, "function", json_string(name));
        json_add_number(function, "critical_s", 0);
        json_add_number(function, "mean_work_s", site->work_ps / thread_count / SECOND);
        json_add_number(function, "caused_waiting_s", 0);
        json_t *activities = json_ensure_object(function, "activities_s");
        for (ProfileActivity activity = 0; activity < PROFILE_STARTUP; activity++) {
            const double time_s = times[i].critical_ps[activity] / SECOND;
            if (time_s == 0)
                continue;
            json_add_number(function, "critical_s", time_s);
            json_add_number(activities, profile_activity_names[activity], time_s);
        }
    }
    return functions;
}

static json_t *encode_threads(void)
{
    constexpr size_t MAX_THREAD_COUNT = 20;
    json_t *threads = json_array();
    for (guint i = 0; i < thread_profiles->len; i++) {
        const ThreadProfile *profile = thread_profiles->pdata[i];
        Picoseconds wait_ps = 0;
        for (WaitKind kind = 0; kind < WAIT_KIND_COUNT; kind++)
            wait_ps += profile->wait_ps[kind];
        json_array_append_new(
            threads, json_pack("{si si sf sf}", "rank", profile->thread->process->id, "thread",
                               profile->thread->index, "waiting_s", ps_to_seconds(wait_ps),
                               "work_s", ps_to_seconds(profile->work_ps)));
    }
    return json_sort_descending(threads, "waiting_s", MAX_THREAD_COUNT);
}

static json_t *encode_allocation_site(const AllocationSite *site)
{
    static const SourceNames unknown = { 0 };
    SourceLocation *const *frames = site->stack.frames;
    const SourceNames *names = frames[0] ? source_location_get_names(frames[0]) : &unknown;
    const SourceNames *caller = frames[1] ? source_location_get_names(frames[1]) : &unknown;
    return json_pack(
        "{ss ss ss? ss? sI sI sI}", "function", names->function ?: "(unknown)", "location",
        names->location ?: "an unknown location", "caller", caller->function, "caller_location",
        caller->location, "peak_bytes", (json_int_t)site->peak_bytes, "replicated_bytes",
        (json_int_t)site->replicated_bytes, "shareable_bytes", (json_int_t)site->shareable_bytes);
}

static json_t *encode_memory(Simulation *simulation, const char *node_name)
{
    constexpr size_t MAX_SITE_COUNT = 50;
    g_autoptr(GArray) sites = heap_profile_collect_sites(simulation, node_name);
    json_t *entries = json_array();
    json_int_t peak_bytes = 0, replicated_bytes = 0, shareable_bytes = 0;
    for (guint i = 0; i < sites->len; i++) {
        const AllocationSite *site = &g_array_index(sites, AllocationSite, i);
        json_array_append_new(entries, encode_allocation_site(site));
        peak_bytes += site->peak_bytes;
        replicated_bytes += site->replicated_bytes;
        shareable_bytes += site->shareable_bytes;
    }
    return json_pack("{sI sI sI so}", "peak_bytes", peak_bytes, "replicated_bytes",
                     replicated_bytes, "shareable_bytes", shareable_bytes, "sites",
                     json_sort_descending(entries, "peak_bytes", MAX_SITE_COUNT));
}

void profile_record_run(json_t *result, Simulation *simulation)
{
    PathSummary *summary = path_summarize(profile_finish_run(simulation));
    g_autofree SiteTimes *times = site_times_collect(summary);
    double run_ps = (double)simulation->stats.time_ps;
    for (guint i = 0; i < profile_sites->len; i++)
        run_ps -= times[i].critical_ps[PROFILE_STARTUP];

    json_t *profile = json_pack("{sf so so}", "run_s", run_ps / SECOND, "diagnosis",
                                diagnosis_encode(simulation, times), "efficiency",
                                efficiency_encode(simulation, run_ps));
    json_t *functions = collect_functions(times, (double)simulation->stats.threads.peak);
    add_waits(profile, functions);
    json_object_set_new(profile, "functions",
                        json_sort_descending(functions, "critical_s", SIZE_MAX));
    json_object_set_new(profile, "longest_waiting_threads", encode_threads());
    json_object_set_new(profile, "memory",
                        encode_memory(simulation, result_get_string(result, "memory.node")));
    json_object_set_new(profile, "timeline", encode_timeline(summary));
    json_object_set_new(result, "critical_path", encode_critical_path(summary));
    json_object_set_new(result, "profile", profile);
    path_summary_free(summary);
}
