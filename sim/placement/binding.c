/* Each process gets an equal partition of its node's cores, so that its threads have cores even if
 * the thread count was not specified. */
#include "sim/placement/hostfile.h"
#include "sim/placement/machine.h"

/* Returns partition `index` of `partition_count` equal partitions of `cores`. Adjacent partitions
 * share a core if there are too few cores. */
static IntRange partition_cores(IntRange cores, int index, int partition_count)
{
    const int first = (int)((int64_t)index * cores.count / partition_count);
    const int next = (int)((int64_t)(index + 1) * cores.count / partition_count);
    return (IntRange){ cores.first + first, MAX(1, next - first) };
}

static IntRange get_launch_partition(const Topology *topology, MapBy map_by, int local_rank,
                                     int local_size)
{
    const IntRange *domains = map_by == MAP_BY_NUMA ? topology->numas : topology->packages;
    const int domain_count = map_by == MAP_BY_NUMA ? topology->numa_count : topology->package_count;
    if ((map_by != MAP_BY_NUMA && map_by != MAP_BY_PACKAGE) || local_size < domain_count)
        return partition_cores((IntRange){ 0, topology->core_count }, local_rank, local_size);

    const int domain = local_rank % domain_count;
    return partition_cores(domains[domain], local_rank / domain_count,
                           (local_size - domain + domain_count - 1) / domain_count);
}

static IntRange merge_ranges(IntRange first, IntRange last)
{
    return (IntRange){ first.first, last.first + last.count - first.first };
}

static IntRange get_bound_cores(const Topology *topology, BindTo bind_to, IntRange partition)
{
    const CoreLocation first = topology->cores[partition.first];
    const CoreLocation last = topology->cores[partition.first + partition.count - 1];
    switch (bind_to) {
    case BIND_TO_NUMA:
        return merge_ranges(topology->numas[first.numa], topology->numas[last.numa]);
    case BIND_TO_PACKAGE:
        return merge_ranges(topology->packages[first.package], topology->packages[last.package]);
    case BIND_TO_NONE:
        return (IntRange){ 0, topology->core_count };
    default:
        return partition;
    }
}

static ProcessBinding bind_process(const Machine *machine, Node *node, IntRange partition,
                                   int local_rank, int local_size)
{
    const IntRange bound_cores =
        get_bound_cores(node->topology, machine->config->bind_to, partition);
    return (ProcessBinding){
        .node = node,
        .local_rank = local_rank,
        .local_size = local_size,
        .node_rank = node->placed_process_count++,
        .first_core = bound_cores.first,
        .core_count = bound_cores.count,
        .home_core = partition.first,
        .package = node->topology->cores[partition.first].package,
        .numa = node->topology->cores[partition.first].numa,
    };
}

static ProcessBinding bind_next_launch_process(const Machine *machine, Node *node)
{
    const int local_rank = node->placed_process_count;
    const IntRange partition = get_launch_partition(node->topology, machine->config->map_by,
                                                    local_rank, node->launch_process_count);
    return bind_process(machine, node, partition, local_rank, node->launch_process_count);
}

/* Follows the host file's entries, and wraps around at its end. */
static ProcessBinding *place_in_slot_order(Machine *machine)
{
    ProcessBinding *bindings = g_new(ProcessBinding, machine->config->process_count);
    for (int rank = 0, i = 0; rank < machine->config->process_count; i++) {
        const SlotRun run = g_array_index(machine->slot_runs, SlotRun, i % machine->slot_runs->len);
        const int end_rank = MIN(rank + run.slot_count, machine->config->process_count);
        while (run.entry_index < machine->node_count && rank < end_rank)
            bindings[rank++] = bind_next_launch_process(machine, &machine->nodes[run.entry_index]);
    }
    return bindings;
}

ProcessBinding *machine_place_launch(Machine *machine)
{
    if (machine->slot_runs)
        return place_in_slot_order(machine);

    GQueue open_nodes = G_QUEUE_INIT;
    for (int i = 0; i < machine->node_count; i++)
        g_queue_push_tail(&open_nodes, &machine->nodes[i]);

    ProcessBinding *bindings = g_new(ProcessBinding, machine->config->process_count);
    for (int rank = 0; rank < machine->config->process_count; rank++) {
        Node *node = g_queue_pop_head(&open_nodes);
        bindings[rank] = bind_next_launch_process(machine, node);
        if (node->placed_process_count < node->launch_process_count)
            (machine->config->map_by == MAP_BY_CYCLIC ? g_queue_push_tail
                                                      : g_queue_push_head)(&open_nodes, node);
    }
    return bindings;
}

/* Every process has a thread on its first core, and possibly threads on its other cores. */
static void add_load(Node *node, IntRange partition)
{
    for (int core = partition.first; int_range_contains(partition, core); core++)
        node->core_loads[core] += core == partition.first ? 2 : 1;
}

static void count_launch_loads(const Machine *machine, Node *node)
{
    node->core_loads = g_new0(int, node->topology->core_count);
    for (int i = 0; i < node->launch_process_count; i++)
        add_load(node, get_launch_partition(node->topology, machine->config->map_by, i,
                                            node->launch_process_count));
}

/* Returns the least loaded of `partition_count` equal partitions of `node`. */
static IntRange find_least_loaded_partition(const Node *node, int partition_count)
{
    const IntRange all_cores = { 0, node->topology->core_count };
    IntRange least_loaded = all_cores;
    double min_load = G_MAXDOUBLE;
    for (int i = 0; i < MIN(partition_count, all_cores.count); i++) {
        const IntRange partition =
            partition_cores(all_cores, i, MIN(partition_count, all_cores.count));
        double load = 0;
        for (int core = partition.first; int_range_contains(partition, core); core++)
            load += node->core_loads[core];
        if (load / partition.count < min_load) {
            min_load = load / partition.count;
            least_loaded = partition;
        }
    }
    return least_loaded;
}

/* Orders nodes by processes per core, counting the processes in `spawn_counts` plus 1. */
static int compare_loads(const void *a, const void *b, void *spawn_counts)
{
    const Node *node = a, *other_node = b;
    const int *added_counts = spawn_counts;
    const int64_t difference =
        (int64_t)(node->placed_process_count + added_counts[node->index] + 1) *
            other_node->topology->core_count -
        (int64_t)(other_node->placed_process_count + added_counts[other_node->index] + 1) *
            node->topology->core_count;
    return difference ? (difference > 0) - (difference < 0) : node->index - other_node->index;
}

static void select_nodes(const Machine *machine, int process_count, int *spawn_counts)
{
    g_autoptr(GSequence) by_load = g_sequence_new(nullptr);
    for (int i = 0; i < machine->node_count; i++)
        g_sequence_insert_sorted(by_load, &machine->nodes[i], compare_loads, spawn_counts);
    for (int i = 0; i < process_count; i++) {
        GSequenceIter *least_loaded = g_sequence_get_begin_iter(by_load);
        spawn_counts[((Node *)g_sequence_get(least_loaded))->index]++;
        g_sequence_sort_changed(least_loaded, compare_loads, spawn_counts);
    }
}

static void bind_spawned_processes(const Machine *machine, Node *node, int process_count,
                                   ProcessBinding *bindings)
{
    if (!node->core_loads)
        count_launch_loads(machine, node);
    const int total_process_count = node->placed_process_count + process_count;
    for (int i = 0; i < process_count; i++) {
        const IntRange partition = find_least_loaded_partition(node, total_process_count);
        add_load(node, partition);
        bindings[i] = bind_process(machine, node, partition, i, process_count);
    }
}

ProcessBinding *machine_place_spawn(Machine *machine, int process_count, Node *node)
{
    g_assert(machine->node_count > 0); /* g_new0() converts the count to an unsigned size */
    g_autofree int *spawn_counts = g_new0(int, machine->node_count);
    if (node)
        spawn_counts[node->index] = process_count;
    else
        select_nodes(machine, process_count, spawn_counts);

    ProcessBinding *bindings = g_new(ProcessBinding, process_count);
    for (int i = 0, placed_count = 0; i < machine->node_count; placed_count += spawn_counts[i++])
        if (spawn_counts[i] > 0)
            bind_spawned_processes(machine, &machine->nodes[i], spawn_counts[i],
                                   bindings + placed_count);
    return bindings;
}
