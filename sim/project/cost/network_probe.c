#include "sim/project/cost/network_probe.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "sim/base/diag.h"
#include "sim/engine/engine.h"
#include "sim/placement/machine.h"

/* Shared with the child process. */
typedef struct {
    const Machine *machine;
    NetworkProfile profile;
    bool is_complete;
    char error_message[512];
} NetworkProbe;

static void probe_distance(NetworkProbe *probe, int distance_index)
{
    const Machine *machine = probe->machine;
    const int node_count = machine->node_count;
    const int distance = (int)MIN(1L << distance_index, node_count / 2);
    g_autoptr(GHashTable) route_counts = g_hash_table_new(nullptr, nullptr);
    double latency_sum_s = 0, max_ps_per_byte = 0;
    for (int i = 0; i < node_count; i++) {
        const Route *route = fabric_get_route(machine->nodes[i].host,
                                              machine->nodes[(i + distance) % node_count].host);
        latency_sum_s += ps_to_seconds(route->latency_ps);
        max_ps_per_byte = MAX(max_ps_per_byte, route->ps_per_byte);
        for (const RouteHop *hop = route->hops; hop < route->hops + route->hop_count; hop++) {
            const int count = GPOINTER_TO_INT(g_hash_table_lookup(route_counts, hop->link)) + 1;
            g_hash_table_insert(route_counts, hop->link, GINT_TO_POINTER(count));
            max_ps_per_byte = MAX(max_ps_per_byte, count * hop->link->ps_per_byte);
        }
    }
    probe->profile.latency_s[distance_index] = latency_sum_s / node_count;
    probe->profile.s_per_byte[distance_index] = max_ps_per_byte / SECOND;
}

[[noreturn]] static void probe_routes(void *data)
{
    NetworkProbe *probe = data;
    NetworkProfile *profile = &probe->profile;
    for (int i = 0; i < NETWORK_DISTANCE_COUNT; i++) {
        if (1L << i < probe->machine->node_count) {
            probe_distance(probe, i);
        } else if (i > 0) {
            profile->latency_s[i] = profile->latency_s[i - 1];
            profile->s_per_byte[i] = profile->s_per_byte[i - 1];
        }
    }
    probe->is_complete = true;
    _exit(0);
}

[[noreturn]] static void run_child(NetworkProbe *probe, RunConfig config, int node_count)
{
    config.node_count = config.process_count = node_count;
    config.ppn = config.thread_count = 1;
    GError *error = nullptr;
    probe->machine = machine_open(&config, &error);
    if (probe->machine)
        engine_run(probe_routes, probe);
    else
        g_strlcpy(probe->error_message, error->message, sizeof probe->error_message);
    _exit(EXIT_FAILURE);
}

/* In a flat cluster without a backbone, all routes are alike and no two nodes share a link. */
static bool has_uniform_routes(const Platform *platform)
{
    const HostGroup *group = platform->graph->groups->pdata[0];
    return platform->graph->groups->len == 1 && group->cluster &&
           group->cluster->topology == CLUSTER_FLAT && group->cluster->backbone_bytes_per_s == 0;
}

bool network_probe_run(const Platform *platform, const RunConfig *config, int node_count,
                       NetworkProfile *profile, GError **error)
{
    NetworkProbe *probe =
        mmap(nullptr, sizeof *probe, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (probe == MAP_FAILED)
        return diag_fail(error, "cannot read the routes: %s", g_strerror(errno));
    fflush(nullptr);
    signal(SIGCHLD, SIG_DFL);
    const pid_t pid = fork();
    if (pid == 0)
        run_child(probe, *config, has_uniform_routes(platform) ? MIN(node_count, 2) : node_count);
    if (pid < 0)
        g_strlcpy(probe->error_message, g_strerror(errno), sizeof probe->error_message);
    else
        waitpid(pid, nullptr, 0);
    *profile = probe->profile;
    const bool is_complete =
        probe->is_complete || diag_fail(error, "cannot read the routes of %d nodes: %s", node_count,
                                        probe->error_message);
    munmap(probe, sizeof *probe);
    return is_complete;
}
