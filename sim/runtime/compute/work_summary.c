#include "sim/runtime/compute/work_summary.h"

#include <math.h>
#include <string.h>

#include "sim/runtime/compute/node_resources.h"

/* The cache model resolves 1/32 of a cache's capacity. */
static constexpr float DISTANCE_STEPS_PER_DOUBLING = 32;
/* Level 0 stands for the first access to a chunk. */
static constexpr float MIN_DISTANCE_BYTES = 4096;

bool work_summary_is_enabled;

/* The traffic of the running interval. Until it ends, `site_index` indexes `traffic_sites`. */
static GArray *pending_traffic;
static GPtrArray *traffic_sites;

WorkSummary *work_summary_reset(void)
{
    static WorkSummary summary;
    if (!summary.site_ns) {
        summary.site_ns = g_array_new(false, false, sizeof(double));
        summary.traffic = g_array_new(false, false, sizeof(TrafficClass));
    }
    summary = (WorkSummary){ .site_ns = summary.site_ns, .traffic = summary.traffic };
    summary.site_ns->len = summary.traffic->len = 0;
    return &summary;
}

static uint32_t encode_distance(float distance_bytes)
{
    return isinf(distance_bytes)
               ? 0
               : 1 + (uint32_t)lrintf(DISTANCE_STEPS_PER_DOUBLING *
                                      log2f(MAX(distance_bytes / MIN_DISTANCE_BYTES, 1)));
}

static float decode_distance(uint32_t level)
{
    return level ? MIN_DISTANCE_BYTES * exp2f((float)(level - 1) / DISTANCE_STEPS_PER_DOUBLING)
                 : INFINITY;
}

void work_summary_add_traffic(const CodeSite *site, const ChunkEntry *entry, float bytes)
{
    if (!pending_traffic) {
        pending_traffic = g_array_new(false, false, sizeof(TrafficClass));
        traffic_sites = g_ptr_array_new();
    }
    guint site_index = traffic_sites->len;
    if (!g_ptr_array_find(traffic_sites, site, &site_index))
        g_ptr_array_add(traffic_sites, (void *)site);
    const TrafficClass added = { site_index, entry->home_thread,
                                 encode_distance(entry->private_distance_bytes),
                                 encode_distance(entry->shared_distance_bytes), bytes };
    for (guint i = pending_traffic->len; i-- > 0;) {
        TrafficClass *class = &g_array_index(pending_traffic, TrafficClass, i);
        if (memcmp(class, &added, offsetof(TrafficClass, bytes)) == 0) {
            class->bytes += bytes;
            return;
        }
    }
    g_array_append_val(pending_traffic, added);
}

int work_summary_get_home_thread(const Thread *thread, uint64_t chunk, bool is_first_touch)
{
    /* Processes share the host's heap, so their small blocks can be in the same chunk. */
    constexpr int PROCESS_SHIFT = 57 - CHUNK_SHIFT;
    static GHashTable *home_threads;
    if (!home_threads)
        home_threads = g_hash_table_new(nullptr, nullptr);
    void *key = GSIZE_TO_POINTER((uint64_t)thread->process->id << PROCESS_SHIFT | chunk);
    if (is_first_touch && thread->index > 0)
        g_hash_table_insert(home_threads, key, GINT_TO_POINTER(thread->index));
    else if (is_first_touch)
        g_hash_table_remove(home_threads, key);
    return GPOINTER_TO_INT(g_hash_table_lookup(home_threads, key));
}

static void take_site(WorkSummary *summary, const CodeSite *site)
{
    for (guint i = 0; pending_traffic && i < pending_traffic->len; i++) {
        TrafficClass class = g_array_index(pending_traffic, TrafficClass, i);
        if (traffic_sites->pdata[class.site_index] != site)
            continue;
        class.site_index = summary->site_ns->len;
        g_array_append_val(summary->traffic, class);
    }
    const double core_ns = site->work * code_site_get_rate_ns(site);
    g_array_append_val(summary->site_ns, core_ns);
}

const WorkSummary *work_summary_take(const Thread *thread, const ComputeInterval *interval)
{
    const Picoseconds fault_ps = thread->process->slot.node->params->memory_system.page_fault_ps;
    WorkSummary *summary = work_summary_reset();
    summary->work = interval->work;
    summary->siteless_ns = interval->unattributed_work * code_site_typical_rate_ns;
    summary->timed_ns = interval->timed_ns;
    summary->fault_count = fault_ps ? interval->fault_ps / fault_ps : 0;
    for (const CodeSite *site = interval->used_sites; site; site = site->next_used)
        take_site(summary, site);
    if (pending_traffic)
        pending_traffic->len = traffic_sites->len = 0;
    return summary;
}

static void restore_traffic(Thread *thread, CodeSite *site, const TrafficClass *class,
                            const Thread *home_thread)
{
    const CacheTraffic traffic = cache_split_traffic(
        node_get_cache_capacity(thread), (float)class->bytes,
        decode_distance(class->private_distance), decode_distance(class->shared_distance));
    const Topology *topology = thread->process->slot.node->topology;
    node_add_site_traffic(thread, site, traffic,
                          topology->cores[node_get_thread_core(home_thread)].numa);
}

ComputeInterval work_summary_restore(Thread *thread, const WorkSummary *summary,
                                     Thread *const *threads)
{
    /* A charge has finished with its sites before it blocks. The last one is the siteless code. */
    static CodeSite *sites;
    static guint site_capacity;
    const guint site_count = summary->site_ns->len;
    if (site_count >= site_capacity) {
        g_free(sites);
        sites = g_new0(CodeSite, site_capacity = 2 * site_count + 1);
    }
    for (guint i = 0; i <= site_count; i++) {
        sites[i].work =
            i < site_count ? g_array_index(summary->site_ns, double, i) : summary->siteless_ns;
        sites[i].rate_ns = 1;
        sites[i].next_used = i < site_count ? &sites[i + 1] : nullptr;
    }
    for (guint i = 0; i < summary->traffic->len; i++) {
        const TrafficClass *class = &g_array_index(summary->traffic, TrafficClass, i);
        restore_traffic(thread, &sites[class->site_index], class, threads[class->home_thread]);
    }
    return (ComputeInterval){
        .used_sites = sites,
        .work = summary->work,
        .timed_ns = summary->timed_ns,
        .fault_ps =
            summary->fault_count * thread->process->slot.node->params->memory_system.page_fault_ps,
    };
}
