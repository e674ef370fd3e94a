#include "sim/platform/node/hwloc_input.h"

#include <hwloc.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sim/base/diag.h"
#include "sim/platform/node/hwloc_text.h"

static constexpr int LOAD_TIMEOUT_S = 10;

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(hwloc_topology_t, hwloc_topology_destroy, nullptr)

/* Plugin discovery takes longer than a small run. HWLOC_PLUGINS_PATH is restored for the simulated
 * program. */
static hwloc_topology_t init_without_plugins(void)
{
    static const char variable[] = "HWLOC_PLUGINS_PATH";
    g_autofree char *saved = g_strdup(g_getenv(variable));
    g_setenv(variable, "", true);
    hwloc_topology_t source = nullptr;
    hwloc_topology_init(&source);
    if (saved)
        g_setenv(variable, saved, true);
    else
        g_unsetenv(variable);
    return source;
}

/* Removes the NUMA nodes that are a GPU's memory or have no cores. Returns 0 on success. */
static int remove_device_memory(hwloc_topology_t source)
{
    hwloc_nodeset_t host_numas = hwloc_bitmap_alloc();
    for (hwloc_obj_t numa = hwloc_get_obj_by_type(source, HWLOC_OBJ_NUMANODE, 0); numa;
         numa = numa->next_cousin)
        if (!hwloc_bitmap_iszero(numa->cpuset) && g_strcmp0(numa->subtype, "GPUMemory") != 0)
            hwloc_bitmap_set(host_numas, numa->os_index);
    const int status =
        hwloc_bitmap_weight(host_numas) == hwloc_get_nbobjs_by_type(source, HWLOC_OBJ_NUMANODE)
            ? 0
            : hwloc_topology_restrict(source, host_numas,
                                      HWLOC_RESTRICT_FLAG_BYNODESET | HWLOC_RESTRICT_FLAG_ADAPT_IO);
    hwloc_bitmap_free(host_numas);
    return status;
}

static hwloc_topology_t load_topology(const char *text, bool is_xml)
{
    g_auto(hwloc_topology_t) source = init_without_plugins();
    hwloc_topology_set_io_types_filter(source, HWLOC_TYPE_FILTER_KEEP_ALL);
    const int status = is_xml ? hwloc_topology_set_xmlbuffer(source, text, (int)strlen(text) + 1)
                              : hwloc_topology_set_synthetic(source, text);
    return status || hwloc_topology_load(source) || remove_device_memory(source)
               ? nullptr
               : g_steal_pointer(&source);
}

/* hwloc does not validate its input, and may crash or print on a corrupt file, so a child process
 * loads `xml` first. */
static bool can_load_safely(const char *xml)
{
    signal(SIGCHLD, SIG_DFL); /* an inherited SIG_IGN would discard the child's exit status */
    const pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
        close(STDERR_FILENO);
        signal(SIGALRM, SIG_DFL);
        alarm(LOAD_TIMEOUT_S);
        hwloc_topology_t source = load_topology(xml, true);
        if (source)
            hwloc_topology_check(source);
        _exit(source == nullptr);
    }
    int status = 1;
    return child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0;
}

static hwloc_obj_t find_memory_ancestor(hwloc_obj_t object)
{
    while (object && !object->memory_first_child)
        object = object->parent;
    return object;
}

/* Starts a new range at `core` if `object` differs from `*previous`. Returns the range's index. */
static int append_core_to_ranges(IntRange *ranges, int *range_count, int core, hwloc_obj_t object,
                                 hwloc_obj_t *previous)
{
    if (core == 0 || object != *previous)
        ranges[(*range_count)++] = (IntRange){ .first = core };
    *previous = object;
    ranges[*range_count - 1].count++;
    return *range_count - 1;
}

static void read_core_locations(Topology *topology, hwloc_topology_t source, hwloc_obj_t first_core)
{
    hwloc_obj_t numa = nullptr, package = nullptr;
    topology->numa_count = topology->package_count = 0;
    for (hwloc_obj_t core = first_core; core; core = core->next_cousin) {
        const int index = (int)core->logical_index;
        hwloc_obj_t l3 = hwloc_get_ancestor_obj_by_type(source, HWLOC_OBJ_L3CACHE, core);
        hwloc_obj_t core_package = hwloc_get_ancestor_obj_by_type(source, HWLOC_OBJ_PACKAGE, core);
        topology->cores[index] = (CoreLocation){
            .l3 = l3 ? (int)l3->logical_index : -1,
            .numa = append_core_to_ranges(topology->numas, &topology->numa_count, index,
                                          find_memory_ancestor(core), &numa),
            .package = append_core_to_ranges(topology->packages, &topology->package_count, index,
                                             core_package, &package),
        };
    }
}

/* A topology that has L2 sizes but no L3 object describes a processor without an L3 cache. */
static void read_cache_sizes(Topology *topology, hwloc_topology_t source, hwloc_obj_t first_core)
{
    hwloc_obj_t l2 = hwloc_get_ancestor_obj_by_type(source, HWLOC_OBJ_L2CACHE, first_core);
    hwloc_obj_t l3 = hwloc_get_ancestor_obj_by_type(source, HWLOC_OBJ_L3CACHE, first_core);
    if (l2)
        topology->l2_bytes =
            l2->attr->cache.size /
            MAX(1, hwloc_get_nbobjs_inside_cpuset_by_depth(source, l2->cpuset, first_core->depth));
    if (l3 && l3->attr->cache.size > 0)
        topology->l3_bytes = (int64_t)MIN(l3->attr->cache.size, INT64_MAX);
    else if (!l3 && topology->l2_bytes > 0)
        topology->l3_bytes = 0;
}

/* The ports, virtual functions and network interfaces of one adapter share a parent PCI bridge. */
static hwloc_obj_t get_adapter(hwloc_obj_t device)
{
    hwloc_obj_t function = device->parent;
    if (function->type != HWLOC_OBJ_PCI_DEVICE)
        return device;
    hwloc_obj_t bridge = function->parent;
    return bridge->type == HWLOC_OBJ_BRIDGE &&
                   bridge->attr->bridge.upstream_type == HWLOC_OBJ_BRIDGE_PCI
               ? bridge
               : function;
}

static IntRange find_local_cores(hwloc_topology_t source, hwloc_obj_t adapter,
                                 hwloc_obj_t first_core)
{
    hwloc_const_cpuset_t local_cpuset = hwloc_get_non_io_ancestor_obj(source, adapter)->cpuset;
    IntRange range = { 0 };
    for (hwloc_obj_t core = first_core; core; core = core->next_cousin)
        if (hwloc_bitmap_intersects(core->cpuset, local_cpuset) && range.count++ == 0)
            range.first = (int)core->logical_index;
    return range;
}

static void find_adapters(hwloc_topology_t source, hwloc_obj_osdev_type_t type, guint max_count,
                          GPtrArray *adapters)
{
    for (hwloc_obj_t device = hwloc_get_next_osdev(source, nullptr);
         device && adapters->len < max_count; device = device->next_cousin)
        if (device->attr->osdev.type == type &&
            !g_ptr_array_find(adapters, get_adapter(device), nullptr))
            g_ptr_array_add(adapters, get_adapter(device));
}

static void read_nic_locations(Topology *topology, hwloc_topology_t source, hwloc_obj_t first_core)
{
    g_autoptr(GPtrArray) adapters = g_ptr_array_new();
    find_adapters(source, HWLOC_OBJ_OSDEV_OPENFABRICS, MAX_NODE_NICS, adapters);
    find_adapters(source, HWLOC_OBJ_OSDEV_NETWORK, 1, adapters);
    topology->nic_count = (int)adapters->len;
    topology->nics = g_new(IntRange, adapters->len);
    for (guint i = 0; i < adapters->len; i++)
        topology->nics[i] = find_local_cores(source, adapters->pdata[i], first_core);
}

static Topology *flatten_topology(hwloc_topology_t source, GError **error)
{
    const int depth = hwloc_get_type_or_below_depth(source, HWLOC_OBJ_CORE);
    const unsigned core_count = hwloc_get_nbobjs_by_depth(source, depth);
    if (core_count == 0 || core_count > MAX_NODE_CORES) {
        diag_fail(error, "the node has %u cores; the limit is 1 to %d", core_count, MAX_NODE_CORES);
        return nullptr;
    }

    Topology *topology = topology_new_flat((int)core_count);
    hwloc_obj_t first_core = hwloc_get_obj_by_depth(source, depth, 0);
    read_core_locations(topology, source, first_core);
    read_cache_sizes(topology, source, first_core);
    read_nic_locations(topology, source, first_core);
    topology->ram_bytes = hwloc_get_root_obj(source)->total_memory;
    return topology;
}

/* hwloc invents a size for each NUMA node and cache that the synthetic string `text` gives none. */
static void clear_unstated_sizes(Topology *topology, const char *text)
{
    if (!strstr(text, "memory="))
        topology->ram_bytes = 0;
    if (!g_regex_match_simple("(?i)\\bl2\\w*:\\w+\\([^)]*size=", text, G_REGEX_RAW, 0))
        topology->l2_bytes = 0;
    if (!g_regex_match_simple("(?i)\\bl3\\w*:\\w+\\([^)]*size=", text, G_REGEX_RAW, 0))
        topology->l3_bytes = -1;
}

Topology *hwloc_input_parse_synthetic(const char *description, GError **error)
{
    g_autofree char *text = hwloc_text_normalize_synthetic(description, error);
    if (!text)
        return nullptr;
    g_auto(hwloc_topology_t) source = load_topology(text, false);
    if (!source) {
        diag_fail(error,
                  "'%.100s' is neither a file nor an hwloc synthetic string; write a string like "
                  "\"package:2 numa:1 l3:1 core:28\"",
                  description);
        return nullptr;
    }

    Topology *topology = flatten_topology(source, error);
    if (topology)
        clear_unstated_sizes(topology, text);
    return topology;
}

/* Returns nullptr if `source` is irregular. remove_device_memory() leaves empty groups, which hwloc
 * drops only when it loads a topology. */
static char *format_synthetic(hwloc_topology_t source)
{
    char *xml = nullptr;
    if (hwloc_topology_export_xmlbuffer(source, &xml, &(int){ 0 }, 0))
        return nullptr;
    g_auto(hwloc_topology_t) reloaded = load_topology(xml, true);
    hwloc_free_xmlbuffer(source, xml);
    char text[1024];
    const int length =
        reloaded ? hwloc_topology_export_synthetic(reloaded, text, sizeof text,
                                                   HWLOC_TOPOLOGY_EXPORT_SYNTHETIC_FLAG_NO_ATTRS)
                 : 0;
    return length > 0 && length < (int)sizeof text ? g_strdup(text) : nullptr;
}

Topology *hwloc_input_read_file(const char *path, GError **error)
{
    g_autofree char *xml = hwloc_text_normalize_xml(path, error);
    if (!xml)
        return nullptr;
    g_auto(hwloc_topology_t) source = can_load_safely(xml) ? load_topology(xml, true) : nullptr;
    if (!source) {
        diag_fail(
            error,
            "%s: hwloc reports an inconsistent topology; export it again with `lstopo node.xml`",
            path);
        return nullptr;
    }

    Topology *topology = flatten_topology(source, error);
    if (topology)
        topology->synthetic = format_synthetic(source);
    return topology;
}
