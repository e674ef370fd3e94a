#include "sim/runtime/compute/node_resources.h"

#include <string.h>

#include "models/compute/overlap.h"
#include "models/cost/memory_system.h"

/* Sharing a resource costs the host about a microsecond. */
static constexpr double MIN_SHARED_PS = 2 * MICROSECOND;
/* STREAM Triad reports 24 of the 32 bytes that it moves: it omits the write-allocate read. */
static constexpr double TRAFFIC_PER_TRIAD_BYTE = 4.0 / 3;
/* An L3 cache also holds copies of lines that are in L2, code, page tables and MPI's buffers. The
 * value was chosen on the stencil and TeaLeaf runs in docs/accuracy.md. */
static constexpr float USABLE_L3_FRACTION = 2.0F / 3;

typedef struct {
    int thread_count;
    FairShare l3, memory, memory_bound;
} NumaResources;

typedef struct NodeResources {
    int thread_count;
    int *l3_thread_counts;
    NumaResources *numas;
    FairShare cores;
} NodeResources;

static double get_core_capacity(const NodeParams *params, int user_count)
{
    return MIN(user_count, params->core_count);
}

static double get_memory_bound_capacity(const NodeParams *params, int user_count)
{
    return MIN(user_count, params->saturating_core_count);
}

static double get_l3_capacity(const NodeParams *params, int user_count)
{
    return memory_system_get_bandwidth(&params->memory_system.l3_bandwidth, user_count) *
           (TRAFFIC_PER_TRIAD_BYTE / SECOND);
}

static double get_memory_capacity(const NodeParams *params, int user_count)
{
    return memory_system_get_bandwidth(&params->memory_system.memory_bandwidth, user_count) *
           (TRAFFIC_PER_TRIAD_BYTE / SECOND);
}

/* If the topology has no L3 cache, all cores share the one that node/l3-cache describes. */
static int get_l3_index(const CoreLocation *core)
{
    return MAX(core->l3, 0);
}

static void init_resources(NodeResources *resources, const Node *node)
{
    const Topology *topology = node->topology;
    int l3_count = 0;
    for (int core = 0; core < topology->core_count; core++)
        l3_count = MAX(l3_count, get_l3_index(&topology->cores[core]) + 1);
    resources->l3_thread_counts = g_new0(int, l3_count);
    resources->cores = (FairShare){ .get_capacity = get_core_capacity, .params = node->params };
    resources->numas = g_new0(NumaResources, topology->numa_count);
    for (int i = 0; i < topology->numa_count; i++)
        resources->numas[i] = (NumaResources){
            .l3 = { .get_capacity = get_l3_capacity, .params = node->params },
            .memory = { .get_capacity = get_memory_capacity, .params = node->params },
            .memory_bound = { .get_capacity = get_memory_bound_capacity, .params = node->params },
        };
}

static NodeResources *get_resources(const Thread *thread)
{
    return &thread->process->simulation->node_resources[thread->process->slot.node->index];
}

/* The threads of a process are assigned round-robin to its cores. */
static int get_default_core(const Thread *thread)
{
    const ProcessBinding *binding = &thread->process->slot;
    const int offset = binding->home_core - binding->first_core + thread->index;
    return binding->first_core + offset % binding->core_count;
}

int node_get_thread_core(const Thread *thread)
{
    return thread->compute ? thread->compute->core : get_default_core(thread);
}

static const CoreLocation *get_core_location(const Thread *thread)
{
    return &thread->process->slot.node->topology->cores[node_get_thread_core(thread)];
}

static void set_core(Thread *thread, int core)
{
    ThreadCompute *compute = thread->compute;
    compute->core = core;
    const CoreLocation *location = get_core_location(thread);
    compute->numa = location->numa;
    compute->l3 = get_l3_index(location);
    compute->package = location->package;
}

ThreadCompute *thread_get_compute(Thread *thread)
{
    if (G_LIKELY(thread->compute))
        return thread->compute;
    thread->compute = g_new0(ThreadCompute, 1);
    thread->compute->numa_bytes = g_new0(float, thread->process->slot.node->topology->numa_count);
    set_core(thread, get_default_core(thread));
    return thread->compute;
}

/* Threads with different default cores spread over the `cores` that they share. */
static int select_core(const Thread *thread, const GArray *cores)
{
    g_assert(cores->len > 0);
    const int default_core = get_default_core(thread);
    for (unsigned i = 0; i < cores->len; i++)
        if (g_array_index(cores, int, i) == default_core)
            return default_core;
    return g_array_index(cores, int, default_core % cores->len);
}

void node_bind_thread(Thread *thread, const GArray *cores)
{
    const int contender_count = !thread->joining;
    thread_get_compute(thread);
    node_add_contender(thread, -contender_count);
    set_core(thread, select_core(thread, cores));
    node_add_contender(thread, contender_count);
}

void node_add_contender(const Thread *thread, int delta)
{
    Simulation *simulation = thread->process->simulation;
    if (simulation->config->compute == COMPUTE_NONE)
        return;
    if (!simulation->node_resources)
        simulation->node_resources = g_new0(NodeResources, simulation->machine->node_count);
    NodeResources *resources = get_resources(thread);
    if (!resources->numas)
        init_resources(resources, thread->process->slot.node);
    const CoreLocation *core = get_core_location(thread);
    resources->thread_count += delta;
    resources->numas[core->numa].thread_count += delta;
    resources->l3_thread_counts[get_l3_index(core)] += delta;
}

bool node_is_oversubscribed(const Thread *thread)
{
    return get_resources(thread)->thread_count > thread->process->slot.node->params->core_count;
}

CacheCapacity node_get_cache_capacity(Thread *thread)
{
    const MemorySystemParams *params = &thread->process->slot.node->params->memory_system;
    const int sharer_count =
        get_resources(thread)->l3_thread_counts[thread_get_compute(thread)->l3];
    const float l2_bytes = (float)params->l2_bytes;
    return (CacheCapacity){ l2_bytes, l2_bytes + USABLE_L3_FRACTION * (float)params->l3_bytes /
                                                     (float)MAX(sharer_count, 1) };
}

static float get_remote_slowdown(const Thread *thread, int home_numa)
{
    const Node *node = thread->process->slot.node;
    const int home_core = node->topology->numas[home_numa].first;
    return node->topology->cores[home_core].package == thread->compute->package
               ? 1
               : (float)node->params->memory_system.remote_slowdown;
}

void node_add_site_traffic(Thread *thread, CodeSite *site, CacheTraffic traffic, int home_numa)
{
    site->l3_bytes += traffic.l3_bytes;
    if (traffic.memory_bytes > 0) {
        const float bytes = traffic.memory_bytes * get_remote_slowdown(thread, home_numa);
        site->memory_bytes += bytes;
        thread->compute->numa_bytes[home_numa] += bytes;
    }
}

TrafficCosts node_get_traffic_costs(Thread *thread)
{
    const NodeResources *resources = get_resources(thread);
    const NodeParams *params = thread->process->slot.node->params;
    const int local_count = MAX(1, resources->numas[thread_get_compute(thread)->numa].thread_count);
    /* Threads elsewhere on the node reach this NUMA node's memory only through a shared heap. */
    const int memory_count =
        MIN(MAX(local_count, thread->process->thread_count), params->core_count);
    return (TrafficCosts){
        .l3_ps = 1 / get_l3_capacity(params, 1),
        .memory_ps = 1 / get_memory_capacity(params, 1),
        .contended_l3_ps = local_count / get_l3_capacity(params, local_count),
        .contended_memory_ps = memory_count / get_memory_capacity(params, memory_count),
        .local_memory_ps = local_count / get_memory_capacity(params, local_count),
    };
}

/* Returns when `amount` of `resource`, at between `solo_ps` and `contended_ps` per unit, ends. */
static Picoseconds use_resource(Thread *thread, FairShare *resource, Picoseconds start_ps,
                                double amount, double solo_ps, double contended_ps)
{
    if (contended_ps <= NEGLIGIBLE_SLOWDOWN * solo_ps || amount * contended_ps < MIN_SHARED_PS / 8)
        return start_ps + (Picoseconds)(amount * contended_ps);
    return fair_share_use(resource, &thread->compute->request, thread->actor, start_ps, amount);
}

/* Each thread starts with its own NUMA node, so that interleaved data loads all of them at once. */
static Picoseconds transfer_traffic(Thread *thread, const ComputeLoad *load, TrafficCosts costs)
{
    const ThreadCompute *compute = thread->compute;
    NumaResources *numas = get_resources(thread)->numas;
    const int numa_count = thread->process->slot.node->topology->numa_count;
    double total_bytes = 0;
    for (int i = 0; i < numa_count; i++)
        total_bytes += compute->numa_bytes[i];

    Picoseconds time_ps = thread->clock_ps;
    for (int i = 0; i < numa_count && total_bytes > 0; i++) {
        const int numa = (compute->numa + i) % numa_count;
        time_ps = use_resource(thread, &numas[numa].memory, time_ps,
                               load->memory_bytes * compute->numa_bytes[numa] / total_bytes,
                               costs.memory_ps, costs.contended_memory_ps);
    }
    memset(compute->numa_bytes, 0, numa_count * sizeof *compute->numa_bytes);
    return use_resource(thread, &numas[compute->numa].l3, time_ps, load->l3_bytes, costs.l3_ps,
                        costs.contended_l3_ps);
}

/* Returns the slowdown if all `user_count` possible users of `resource` compete. */
static double get_max_slowdown(const FairShare *resource, int user_count)
{
    return MAX(user_count, 1) / resource->get_capacity(resource->params, MAX(user_count, 1));
}

Picoseconds node_execute_load(Thread *thread, const ComputeLoad *load)
{
    ThreadCompute *compute = thread_get_compute(thread);
    ComputeLoad *total = &compute->deferred_load;
    const bool is_oversubscribed = node_is_oversubscribed(thread);
    const double immediate_ps = is_oversubscribed ? 0 : load->core_ps;
    total->core_ps += load->core_ps - immediate_ps;
    total->overlapped_ps += load->overlapped_ps;
    total->l3_bytes += load->l3_bytes;
    total->memory_bytes += load->memory_bytes;
    total->memory_bound_ps += load->memory_bound_ps;

    const TrafficCosts costs = node_get_traffic_costs(thread);
    if (total->core_ps + total->overlapped_ps + total->memory_bound_ps +
            total->l3_bytes * costs.contended_l3_ps +
            total->memory_bytes * costs.contended_memory_ps <
        MIN_SHARED_PS)
        return thread->clock_ps + (Picoseconds)immediate_ps;

    NodeResources *resources = get_resources(thread);
    NumaResources *numa = &resources->numas[compute->numa];
    Picoseconds time_ps = transfer_traffic(thread, total, costs);
    const double transfer_ps = (double)(time_ps - thread->clock_ps);
    const double core_ps =
        total->core_ps + overlap_get_time(total->overlapped_ps, transfer_ps) - transfer_ps;
    time_ps = use_resource(thread, &numa->memory_bound, time_ps, total->memory_bound_ps, 1,
                           get_max_slowdown(&numa->memory_bound, numa->thread_count));
    time_ps = use_resource(thread, &resources->cores, time_ps, core_ps, 1,
                           get_max_slowdown(&resources->cores, resources->thread_count));
    *total = (ComputeLoad){ 0 };
    return time_ps + (Picoseconds)immediate_ps;
}

void node_release_thread(Thread *thread)
{
    if (!thread->compute)
        return;
    fair_share_cancel(&thread->compute->request);
    reuse_stack_clear(&thread->compute->reuse_stack);
    g_clear_pointer(&thread->compute->numa_bytes, g_free);
}
