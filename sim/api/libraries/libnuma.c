/* Shows libnuma the simulated node. These wrappers are bound only to libnuma's imports. */
#include <stdio.h>
#include <string.h>

#include "sim/api/libraries/memory_policy.h"
#include "sim/api/libraries/virtual_files.h"
#include "sim/api/wrap.h"
#include "sim/runtime/thread.h"

static const char node_directory[] = "/sys/devices/system/node";

/* The distances that ACPI tables commonly report. */
enum { LOCAL_DISTANCE = 10, PACKAGE_DISTANCE = 12, REMOTE_DISTANCE = 21 };

/* Appends a line with the kernel's format of a bit mask in which `bits` are set. libnuma sizes its
 * masks by the length of the line, and needs at least one long. */
static void append_mask(GString *text, IntRange bits, int bit_count)
{
    for (int first = (bit_count + 63) / 64 * 64 - 32; first >= 0; first -= 32) {
        uint32_t word = 0;
        for (int bit = 0; bit < 32; bit++)
            word |= (uint32_t)int_range_contains(bits, first + bit) << bit;
        g_string_append_printf(text, "%08x%c", word, first > 0 ? ',' : '\n');
    }
}

static void append_process_status(GString *text, const ProcessBinding *slot)
{
    const Topology *topology = slot->node->topology;
    g_string_append(text, "Cpus_allowed:\t");
    append_mask(text, (IntRange){ slot->first_core, slot->core_count }, topology->core_count);
    g_string_append(text, "Mems_allowed:\t");
    append_mask(text, (IntRange){ 0, topology->numa_count }, topology->numa_count);
}

static void append_distances(GString *text, const Topology *topology, int numa)
{
    for (int other = 0; other < topology->numa_count; other++) {
        const bool is_remote = topology_get_distance(topology, topology->numas[numa].first,
                                                     topology->numas[other].first) == DISTANCE_NODE;
        g_string_append_printf(text, "%d%c",
                               other == numa ? LOCAL_DISTANCE
                               : is_remote   ? REMOTE_DISTANCE
                                             : PACKAGE_DISTANCE,
                               other + 1 < topology->numa_count ? ' ' : '\n');
    }
}

/* `path` is relative to node_directory. Appends nothing if there is no such file. */
static void append_node_file(GString *text, const Node *node, const char *path)
{
    const Topology *topology = node->topology;
    if (!g_str_has_prefix(path, "/node"))
        return;
    char *name;
    const long numa = strtol(path + strlen("/node"), &name, 10);
    if (numa < 0 || numa >= topology->numa_count)
        return;
    const uint64_t ram_kib = node->params->ram_bytes / topology->numa_count >> 10;
    if (g_str_equal(name, "/meminfo"))
        g_string_append_printf(text, "Node %ld MemTotal: %lu kB\nNode %ld MemFree: %lu kB\n", numa,
                               ram_kib, numa, ram_kib);
    else if (g_str_equal(name, "/cpumap"))
        append_mask(text, topology->numas[numa], topology->core_count);
    else if (g_str_equal(name, "/distance"))
        append_distances(text, topology, (int)numa);
}

WRAP(FILE *, libnuma_fopen, (const char *path, const char *mode))
{
    const ProcessBinding *slot = &thread_current->process->slot;
    g_autoptr(GString) text = g_string_new(nullptr);
    if (g_str_equal(path, "/proc/self/status"))
        append_process_status(text, slot);
    else if (g_str_has_prefix(path, node_directory))
        append_node_file(text, slot->node, path + strlen(node_directory));
    else
        return PROGRAM_FUNCTION(fopen)(path, mode);
    if (text->len > 0)
        return fdopen(virtual_file_open(text->str), "r");
    errno = ENOENT;
    return nullptr;
}

WRAP(DIR *, libnuma_opendir, (const char *path))
{
    if (!g_str_equal(path, node_directory))
        return PROGRAM_FUNCTION(opendir)(path);
    const int numa_count = thread_current->process->slot.node->topology->numa_count;
    GStrv names = g_new0(char *, numa_count + 1);
    for (int numa = 0; numa < numa_count; numa++)
        names[numa] = g_strdup_printf("node%d", numa);
    return virtual_directory_open(names);
}

WRAP(struct dirent *, libnuma_readdir, (DIR * directory))
{
    return virtual_directory_read(directory);
}

WRAP(int, libnuma_closedir, (DIR * directory))
{
    return virtual_directory_close(directory);
}

WRAP(long, libnuma_syscall, (long number, long a, long b, long c, long d, long e, long f))
{
    return memory_policy_dispatch_syscall(number, a, b, c, d, e, f);
}

/* Overrides libnuma's weak definition, which enters the kernel without calling syscall(). */
WRAP(long, libnuma_mbind,
     (void *start, size_t bytes, int mode, const unsigned long *mask, unsigned long max_node))
{
    return memory_policy_bind_range(start, bytes, mode, mask, max_node);
}
