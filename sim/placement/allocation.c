#include "sim/placement/allocation.h"

#include <string.h>

#include "sim/base/diag.h"
#include "sim/placement/hostfile.h"
#include "sim/platform/connectivity.h"

static constexpr int MAX_THREADS = 1 << 20;

/* Assigns processes to the available hosts, in order. */
typedef struct {
    GArray *available_ranges; /* of NodeRange, whose `ppn` is the capacity of each host */
    int64_t host_count;
    guint next_index;
    GArray *assigned_ranges;
    GArray *slot_runs; /* from hostfile_read() */
} RankMapper;

char *node_range_format_name(const NodeRange *node_range, int host_index)
{
    return node_range->alias ? g_strdup(node_range->alias)
                             : host_group_format_name(node_range->group, host_index);
}

static int get_core_count(const HostGroup *group)
{
    return group->node_type->values.params.core_count;
}

static void add_available_range(RankMapper *mapper, NodeRange node_range, int thread_count)
{
    if (!node_range.ppn)
        node_range.ppn = MAX(1, get_core_count(node_range.group) / MAX(1, thread_count));
    g_array_append_val(mapper->available_ranges, node_range);
    mapper->host_count += node_range.host_indexes.count;
}

static bool collect_available_hosts(RankMapper *mapper, const Platform *platform,
                                    const RunConfig *config, GError **error)
{
    if (!config->hostfile_path) {
        for (guint i = 0; i < platform->graph->groups->len; i++) {
            const HostGroup *group = platform->graph->groups->pdata[i];
            add_available_range(
                mapper, (NodeRange){ .group = group, .host_indexes = { 0, group->host_count } },
                config->thread_count);
        }
        return true;
    }

    g_autoptr(GArray) entries =
        hostfile_read(config->hostfile_path, platform, &mapper->slot_runs, error);
    for (guint i = 0; entries && i < entries->len; i++) {
        const HostEntry *entry = &g_array_index(entries, HostEntry, i);
        add_available_range(
            mapper,
            (NodeRange){ entry->group, { entry->host_index, 1 }, entry->slot_count, entry->alias },
            config->thread_count);
    }
    return entries != nullptr;
}

static NodeRange *get_next_range(const RankMapper *mapper)
{
    return &g_array_index(mapper->available_ranges, NodeRange, mapper->next_index);
}

/* Assigns `ppn` processes to each of the next `node_count` hosts. */
static void assign_hosts(RankMapper *mapper, int64_t node_count, int64_t ppn)
{
    while (node_count > 0 && ppn > 0) {
        IntRange *remaining = &get_next_range(mapper)->host_indexes;
        const int assigned_count = (int)MIN(node_count, remaining->count);
        const NodeRange node_range = { get_next_range(mapper)->group,
                                       { remaining->first, assigned_count },
                                       (int)ppn,
                                       get_next_range(mapper)->alias };
        g_array_append_val(mapper->assigned_ranges, node_range);
        *remaining =
            (IntRange){ remaining->first + assigned_count, remaining->count - assigned_count };
        mapper->next_index += remaining->count == 0;
        node_count -= assigned_count;
    }
}

/* Returns the number of processes that fill the first `node_count` hosts. */
static int64_t compute_capacity(const RankMapper *mapper, int64_t node_count)
{
    int64_t process_count = 0;
    for (guint i = 0; i < mapper->available_ranges->len && node_count > 0; i++) {
        const NodeRange *node_range = &g_array_index(mapper->available_ranges, NodeRange, i);
        process_count += MIN(node_count, node_range->host_indexes.count) * node_range->ppn;
        node_count -= node_range->host_indexes.count;
    }
    return process_count;
}

static void fill_hosts(RankMapper *mapper, int64_t process_count)
{
    while (process_count > 0) {
        const int ppn = (int)MIN(process_count, get_next_range(mapper)->ppn);
        const int64_t node_count =
            MIN(process_count / ppn, get_next_range(mapper)->host_indexes.count);
        assign_hosts(mapper, node_count, ppn);
        process_count -= node_count * ppn;
    }
}

/* Assigns processes to every host in proportion to its capacity. */
static void oversubscribe_hosts(RankMapper *mapper, int64_t process_count, int64_t slot_count)
{
    g_assert(slot_count > 0);
    int64_t remainder_count = process_count;
    for (guint i = 0; i < mapper->available_ranges->len; i++) {
        const NodeRange *node_range = &g_array_index(mapper->available_ranges, NodeRange, i);
        remainder_count -=
            node_range->ppn * process_count / slot_count * node_range->host_indexes.count;
    }
    while (mapper->next_index < mapper->available_ranges->len) {
        const int64_t node_count = get_next_range(mapper)->host_indexes.count;
        const int64_t ppn = get_next_range(mapper)->ppn * process_count / slot_count;
        const int64_t rounded_up_count = MIN(remainder_count, node_count);
        assign_hosts(mapper, rounded_up_count, ppn + 1);
        assign_hosts(mapper, node_count - rounded_up_count, ppn);
        remainder_count -= rounded_up_count;
    }
}

/* Assigns `process_count` processes to the hosts of a host file by following its entries, and
 * wrapping around after `slot_count` processes. */
static void follow_slot_runs(RankMapper *mapper, int64_t process_count, int64_t slot_count)
{
    g_assert(slot_count > 0);
    g_autofree int64_t *last_pass_counts = g_new0(int64_t, mapper->available_ranges->len);
    for (int64_t i = 0, remaining_count = process_count % slot_count; remaining_count > 0; i++) {
        const SlotRun run = g_array_index(mapper->slot_runs, SlotRun, i);
        last_pass_counts[run.entry_index] += MIN(remaining_count, run.slot_count);
        remaining_count -= run.slot_count;
    }
    for (int64_t i = 0, remaining_count = process_count; remaining_count > 0; i++) {
        const int64_t ppn =
            get_next_range(mapper)->ppn * (process_count / slot_count) + last_pass_counts[i];
        assign_hosts(mapper, 1, ppn);
        remaining_count -= ppn;
    }
}

/* Returns the number of slots that `round_count` round-robin passes over a host file fill. */
static int64_t count_round_robin_slots(const RankMapper *mapper, int round_count)
{
    int64_t slot_count = 0;
    for (guint i = 0; i < mapper->available_ranges->len; i++)
        slot_count += MIN(round_count, g_array_index(mapper->available_ranges, NodeRange, i).ppn);
    return slot_count;
}

/* Assigns processes round-robin to those hosts of a host file that have a free slot. */
static void fill_hosts_round_robin(RankMapper *mapper, int64_t process_count)
{
    int round_count = 0;
    for (int step = 1 << 30; step > 0; step /= 2)
        if (count_round_robin_slots(mapper, round_count + step) < process_count)
            round_count += step;
    int64_t last_round_count = process_count - count_round_robin_slots(mapper, round_count);
    while (process_count > 0) {
        const int slot_count = get_next_range(mapper)->ppn;
        const int ppn =
            slot_count <= round_count ? slot_count : round_count + (last_round_count-- > 0);
        assign_hosts(mapper, 1, ppn);
        process_count -= ppn;
    }
}

static bool check_host_count(const RankMapper *mapper, const Platform *platform,
                             const RunConfig *config, int64_t node_count, GError **error)
{
    if (node_count <= mapper->host_count)
        return true;
    return diag_fail(error,
                     "the run needs %" G_GINT64_FORMAT " nodes but %s has %" G_GINT64_FORMAT
                     "; use fewer nodes, or %s",
                     node_count, config->hostfile_path ? config->hostfile_path : platform->name,
                     mapper->host_count,
                     config->hostfile_path ? "list more hosts" : "a larger platform");
}

static bool check_process_count(int64_t process_count, GError **error)
{
    return process_count <= G_MAXINT ||
           diag_fail(error, "%" G_GINT64_FORMAT " processes exceed the limit of %d", process_count,
                     G_MAXINT);
}

/* For -n alone, and for a host file with neither -n nor --ppn. */
static bool assign_by_capacity(RankMapper *mapper, const Platform *platform,
                               const RunConfig *config, GError **error)
{
    const int64_t slot_count =
        compute_capacity(mapper, config->node_count ? config->node_count : mapper->host_count);
    const int64_t process_count = config->process_count ? config->process_count : slot_count;
    if (!check_host_count(mapper, platform, config, config->node_count, error) ||
        !check_process_count(process_count, error))
        return false;
    if (mapper->slot_runs)
        follow_slot_runs(mapper, process_count, slot_count);
    else if (process_count > slot_count)
        oversubscribe_hosts(mapper, process_count, slot_count);
    else if (config->hostfile_path && config->process_count && config->map_by == MAP_BY_CYCLIC)
        fill_hosts_round_robin(mapper, process_count);
    else
        fill_hosts(mapper, process_count);
    return true;
}

static bool assign_evenly(RankMapper *mapper, const Platform *platform, const RunConfig *config,
                          GError **error)
{
    const int64_t ppn = MAX(1, config->ppn);
    const int64_t required_node_count = (config->process_count + ppn - 1) / ppn;
    const int64_t node_count = config->node_count      ? config->node_count
                               : config->process_count ? required_node_count
                               : config->hostfile_path ? mapper->host_count
                                                       : 1;
    const int64_t process_count = config->process_count ? config->process_count : node_count * ppn;
    if (config->ppn && config->process_count && node_count != required_node_count)
        return diag_fail(error,
                         "-N %d and --ppn %d are inconsistent with -n %d; specify any two of them",
                         config->node_count, config->ppn, config->process_count);
    if (process_count < node_count)
        return diag_fail(
            error, "-n %d leaves some of the %d nodes empty; use more processes or fewer nodes",
            config->process_count, config->node_count);
    if (!check_host_count(mapper, platform, config, node_count, error) ||
        !check_process_count(process_count, error))
        return false;

    g_assert(node_count > 0);
    if (config->ppn && config->map_by != MAP_BY_CYCLIC) {
        assign_hosts(mapper, process_count / ppn, ppn);
        assign_hosts(mapper, 1, process_count % ppn);
    } else {
        assign_hosts(mapper, process_count % node_count, process_count / node_count + 1);
        assign_hosts(mapper, node_count - process_count % node_count, process_count / node_count);
    }
    return true;
}

/* OpenMP allows a list, with a count for each level of nesting. */
static bool inherit_thread_count(RunConfig *config, GError **error)
{
    const char *text = g_getenv("OMP_NUM_THREADS");
    if (config->thread_count || !text)
        return true;
    g_autofree char *first_level = g_strstrip(g_strndup(text, strcspn(text, ",")));
    guint64 thread_count = 0;
    if (*first_level &&
        !g_ascii_string_to_unsigned(first_level, 10, 1, MAX_THREADS, &thread_count, nullptr))
        return diag_fail(
            error, "OMP_NUM_THREADS is '%.60s', not a number from 1 to %d; unset it, or specify -t",
            text, MAX_THREADS);
    config->thread_count = (int)thread_count;
    return true;
}

static void compute_totals(Allocation *allocation, RunConfig *config)
{
    const NodeRange *densest = &g_array_index(allocation->node_ranges, NodeRange, 0);
    config->node_count = config->ppn = config->process_count = 0;
    for (guint i = 0; i < allocation->node_ranges->len; i++) {
        const NodeRange *node_range = &g_array_index(allocation->node_ranges, NodeRange, i);
        config->node_count += node_range->host_indexes.count;
        config->process_count += node_range->host_indexes.count * node_range->ppn;
        if (node_range->ppn > config->ppn) {
            config->ppn = node_range->ppn;
            allocation->params = &node_range->group->node_type->values.params;
        }
        if ((int64_t)node_range->ppn * get_core_count(densest->group) >
            (int64_t)densest->ppn * get_core_count(node_range->group))
            densest = node_range;
    }
    if (!config->thread_count)
        config->thread_count = MAX(1, get_core_count(densest->group) / densest->ppn);
    if ((int64_t)densest->ppn * config->thread_count > get_core_count(densest->group))
        allocation->oversubscribed_range = densest;
}

static bool check_routes(const Allocation *allocation, const Platform *platform, GError **error)
{
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    for (guint i = 0; i < allocation->node_ranges->len; i++)
        g_ptr_array_add(groups, (void *)g_array_index(allocation->node_ranges, NodeRange, i).group);
    return connectivity_check_hosts(platform->graph, groups, error);
}

Allocation *allocation_resolve(const Platform *platform, RunConfig *config, GError **error)
{
    g_autoptr(Allocation) allocation = g_new0(Allocation, 1);
    allocation->node_ranges = g_array_new(false, false, sizeof(NodeRange));
    g_autoptr(GArray) available_ranges = g_array_new(false, false, sizeof(NodeRange));
    RankMapper mapper = { .available_ranges = available_ranges,
                          .assigned_ranges = allocation->node_ranges };
    if (!inherit_thread_count(config, error) ||
        !collect_available_hosts(&mapper, platform, config, error))
        return nullptr;

    const bool is_by_capacity =
        !config->ppn &&
        (config->process_count ? !config->node_count : config->hostfile_path != nullptr);
    if (!is_by_capacity || config->map_by == MAP_BY_CYCLIC)
        g_clear_pointer(&mapper.slot_runs, g_array_unref);
    allocation->slot_runs = mapper.slot_runs;
    if (!(is_by_capacity ? assign_by_capacity : assign_evenly)(&mapper, platform, config, error) ||
        !check_routes(allocation, platform, error))
        return nullptr;
    compute_totals(allocation, config);
    return g_steal_pointer(&allocation);
}

void allocation_free(Allocation *allocation)
{
    g_array_unref(allocation->node_ranges);
    if (allocation->slot_runs)
        g_array_unref(allocation->slot_runs);
    g_free(allocation);
}
