/* Shows hwloc the simulated node. These wrappers are bound only to the imports of the process's
 * copy of libhwloc, which then reads the topology as XML and binds through the simulated system
 * calls. */
#include <fcntl.h>
#include <hwloc/bitmap.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "sim/api/libraries/memory_policy.h"
#include "sim/api/libraries/virtual_files.h"
#include "sim/api/wrap.h"
#include "sim/runtime/thread.h"

/* Among objects with the same cores, an earlier level contains a later one. */
typedef enum { LEVEL_PACKAGE, LEVEL_NUMA, LEVEL_L3, LEVEL_COUNT } Level;

static int get_object_index(const Topology *topology, Level level, int core)
{
    const CoreLocation *location = &topology->cores[core];
    return (int[]){ location->package, location->numa, location->l3 }[level];
}

static void append_set(GString *xml, const char *name, IntRange bits)
{
    hwloc_bitmap_t set = hwloc_bitmap_alloc();
    hwloc_bitmap_set_range(set, bits.first, bits.first + bits.count - 1);
    g_autofree char *text = nullptr;
    hwloc_bitmap_asprintf(&text, set);
    g_string_append_printf(xml, " %s=\"%s\" complete_%s=\"%s\"", name, text, name, text);
    hwloc_bitmap_free(set);
}

/* Appends the start tag of an object that covers `cores`. `format` gives its other attributes. */
[[gnu::format(printf, 4, 5)]]
static void open_object(GString *xml, const Topology *topology, IntRange cores, const char *format,
                        ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(g_string_append(xml, "<object "), format, arguments);
    va_end(arguments);
    append_set(xml, "cpuset", cores);
    const int first_numa = topology->cores[cores.first].numa;
    const int last_numa = topology->cores[cores.first + cores.count - 1].numa;
    append_set(xml, "nodeset", (IntRange){ first_numa, last_numa - first_numa + 1 });
    g_string_append(xml, ">\n");
}

static void open_cache(GString *xml, const Topology *topology, IntRange cores, int depth,
                       uint64_t bytes)
{
    open_object(xml, topology, cores,
                "type=\"L%dCache\" depth=\"%d\" cache_size=\"%lu\" cache_linesize=\"64\"", depth,
                depth, bytes);
}

static void open_level(GString *xml, const Node *node, Level level, IntRange cores)
{
    const Topology *topology = node->topology;
    const int index = get_object_index(topology, level, cores.first);
    if (level == LEVEL_PACKAGE) {
        open_object(xml, topology, cores, "type=\"Package\" os_index=\"%d\"", index);
    } else if (level == LEVEL_L3) {
        open_cache(xml, topology, cores, 3, node->params->memory_system.l3_bytes);
    } else {
        open_object(xml, topology, cores, "type=\"Group\"");
        open_object(xml, topology, cores, "type=\"NUMANode\" os_index=\"%d\" local_memory=\"%lu\"",
                    index, node->params->ram_bytes / topology->numa_count);
        g_string_append(xml, "</object>\n");
    }
}

static void append_core(GString *xml, const Node *node, int core)
{
    const IntRange cores = { core, 1 };
    open_cache(xml, node->topology, cores, 2, node->params->memory_system.l2_bytes);
    open_object(xml, node->topology, cores, "type=\"Core\" os_index=\"%d\"", core);
    open_object(xml, node->topology, cores, "type=\"PU\" os_index=\"%d\"", core);
    g_string_append(xml, "</object></object></object>\n");
}

/* Appends the objects within `cores`, largest first, omitting the levels in the bit mask
 * `open_levels`. */
static void append_objects(GString *xml, const Node *node, IntRange cores, unsigned open_levels)
{
    const int end = cores.first + cores.count;
    for (IntRange part = { cores.first, 0 }; part.first < end; part.first += part.count) {
        Level widest_level = LEVEL_COUNT;
        part.count = 0;
        for (Level level = 0; level < LEVEL_COUNT; level++)
            while (!(open_levels & 1U << level) && part.first + part.count < end &&
                   get_object_index(node->topology, level, part.first + part.count) ==
                       get_object_index(node->topology, level, part.first)) {
                widest_level = level;
                part.count++;
            }
        if (widest_level == LEVEL_COUNT) {
            append_core(xml, node, part.first);
            part.count = 1;
            continue;
        }
        open_level(xml, node, widest_level, part);
        append_objects(xml, node, part, open_levels | 1U << widest_level);
        g_string_append(xml, "</object>\n");
    }
}

static char *format_topology(const Node *node)
{
    const IntRange cores = { 0, node->topology->core_count };
    GString *xml = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                                "<topology version=\"2.0\">\n");
    open_object(xml, node->topology, cores, "type=\"Machine\" os_index=\"0\"");
    append_objects(xml, node, cores, node->params->memory_system.l3_bytes ? 0 : 1U << LEVEL_L3);
    return g_string_free(g_string_append(xml, "</object>\n</topology>\n"), false);
}

/* Returns the path of an XML file, which is created once for each type of node. */
static char *get_topology_path(const Node *node)
{
    static GHashTable *paths_by_params;
    if (!paths_by_params)
        paths_by_params = g_hash_table_new(nullptr, nullptr);
    if (!g_hash_table_contains(paths_by_params, node->params)) {
        g_autofree char *xml = format_topology(node);
        g_hash_table_insert(paths_by_params, (void *)node->params,
                            g_strdup_printf("/proc/self/fd/%d", virtual_file_open(xml)));
    }
    return g_hash_table_lookup(paths_by_params, node->params);
}

/* The process's own environment takes precedence. */
WRAP(char *, libhwloc_getenv, (const char *name))
{
    static char enabled[] = "1", empty[] = "";
    char *value = PROGRAM_FUNCTION(getenv)(name);
    if (value)
        return value;
    if (g_str_equal(name, "HWLOC_XMLFILE"))
        return get_topology_path(thread_current->process->slot.node);
    if (g_str_equal(name, "HWLOC_PLUGINS_PATH"))
        return empty; /* plugins discover the host's devices */
    return g_str_equal(name, "HWLOC_THISSYSTEM") ? enabled : nullptr;
}

/* hwloc binds a process by binding each of its tasks. Only the calling thread is listed. */
WRAP(DIR *, libhwloc_opendir, (const char *path))
{
    if (!g_pattern_match_simple("/proc/*/task", path))
        return PROGRAM_FUNCTION(opendir)(path);
    GStrv names = g_new0(char *, 2);
    names[0] = g_strdup_printf("%d", PROGRAM_FUNCTION(gettid)());
    return virtual_directory_open(names);
}

WRAP(struct dirent *, libhwloc_readdir, (DIR * directory))
{
    return virtual_directory_read(directory);
}

WRAP(void, libhwloc_rewinddir, (DIR * directory))
{
    virtual_directory_rewind(directory);
}

WRAP(int, libhwloc_dirfd, (DIR * directory))
{
    return virtual_directory_get_fd(directory);
}

WRAP(int, libhwloc_closedir, (DIR * directory))
{
    return virtual_directory_close(directory);
}

/* hwloc reads a task's current core from field 39 of its stat file. */
WRAP(int, libhwloc_openat, (int directory_fd, const char *path, int flags, mode_t mode))
{
    static constexpr int PROCESSOR_FIELD = 39;
    if (!g_pattern_match_simple("/proc/*/stat", path))
        return PROGRAM_FUNCTION(openat)(directory_fd, path, flags, mode);
    g_autoptr(GString) text = g_string_new("0 (epsim)");
    for (int field = 3; field < PROCESSOR_FIELD; field++)
        g_string_append(text, " 0");
    g_string_append_printf(text, " %d 0\n", PROGRAM_FUNCTION(sched_getcpu)());
    return virtual_file_open(text->str);
}

WRAP(long, libhwloc_syscall, (long number, long a, long b, long c, long d, long e, long f))
{
    return memory_policy_dispatch_syscall(number, a, b, c, d, e, f);
}
