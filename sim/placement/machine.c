#include "sim/placement/machine.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sim/base/diag.h"
#include "sim/placement/allocation.h"
#include "sim/platform/simgrid_export.h"

static constexpr int MAX_NODES = 1 << 18;
static constexpr int MAX_PROCESSES = 1 << 20;

static bool check_size(const RunConfig *config, GError **error)
{
    if (config->node_count <= MAX_NODES && config->process_count <= MAX_PROCESSES)
        return true;
    return diag_fail(
        error,
        "%d processes on %d nodes exceed the limit of %d on %d; `epsim memory` models any size",
        config->process_count, config->node_count, MAX_PROCESSES, MAX_NODES);
}

static void warn_oversubscription(const NodeRange *node_range, int thread_count)
{
    g_autofree char *name = node_range_format_name(node_range, node_range->host_indexes.first);
    const int core_count = node_range->group->node_type->values.params.core_count;
    diag_print("notice: %s is oversubscribed: %d process%s of %d thread%s on %d core%s", name,
               node_range->ppn, node_range->ppn == 1 ? "" : "es", thread_count,
               thread_count == 1 ? "" : "s", core_count, core_count == 1 ? "" : "s");
}

/* SimGrid reads platforms only from files. A memfd leaves no temporary file behind. */
static bool load_platform_text(const GString *text, GError **error)
{
    const int fd = memfd_create("platform", MFD_CLOEXEC);
    const bool written = fd >= 0 && write(fd, text->str, text->len) == (ssize_t)text->len;
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    if (written)
        fabric_load_platform(path);
    else
        diag_fail(error, "cannot write the platform file for SimGrid: %s", g_strerror(errno));
    if (fd >= 0)
        close(fd);
    return written;
}

static Node create_node(const Platform *platform, const NodeRange *node_range, int host_index,
                        int index)
{
    const HostGroup *group = node_range->group;
    return (Node){
        .index = index,
        .name = node_range_format_name(node_range, host_index),
        .params = &group->node_type->values.params,
        .topology = group->node_type->topology,
        .relative_speed = group->flops / platform->max_flops,
        .launch_process_count = node_range->ppn,
    };
}

static bool create_nodes(Machine *machine, const Platform *platform, const Allocation *allocation,
                         GError **error)
{
    g_autoptr(SimgridExporter) exporter = simgrid_exporter_new(platform->graph);
    g_autofree SimgridName *names = g_new(SimgridName, machine->config->node_count);
    machine->nodes = g_new(Node, machine->config->node_count);
    for (guint i = 0; i < allocation->node_ranges->len; i++) {
        const NodeRange *node_range = &g_array_index(allocation->node_ranges, NodeRange, i);
        for (int host_index = node_range->host_indexes.first;
             int_range_contains(node_range->host_indexes, host_index); host_index++) {
            const int index = machine->node_count++;
            machine->nodes[index] = create_node(platform, node_range, host_index, index);
            names[index] = simgrid_exporter_assign_name(
                exporter, (NetPoint){ node_range->group->zone_element, host_index });
        }
    }

    if (!load_platform_text(simgrid_exporter_write_xml(exporter), error))
        return false;
    for (int i = 0; i < machine->node_count; i++)
        machine->nodes[i].host = fabric_find_host(names[i].text);
    return true;
}

Machine *machine_open(RunConfig *config, GError **error)
{
    g_autoptr(Platform) platform = platform_read(config, error);
    g_autoptr(Allocation) allocation =
        platform ? allocation_resolve(platform, config, error) : nullptr;
    if (!allocation || !check_size(config, error))
        return nullptr;

    g_autofree Machine *machine = g_new0(Machine, 1);
    machine->config = config;
    if (!create_nodes(machine, platform, allocation, error))
        return nullptr;
    if (allocation->oversubscribed_range)
        warn_oversubscription(allocation->oversubscribed_range, config->thread_count);
    if (platform->smpi_config.ignored_names)
        diag_print("notice: %s: epsim has its own time model, and ignores the settings %s",
                   platform->name, platform->smpi_config.ignored_names);
    machine->slot_runs = g_steal_pointer(&allocation->slot_runs);
    machine->platform = g_steal_pointer(&platform);
    return g_steal_pointer(&machine);
}
