#include "sim/engine/fabric.h"

#include <signal.h>
#include <simgrid/actor.h>
#include <simgrid/engine.h>
#include <simgrid/host.h>
#include <simgrid/link.h>
#include <simgrid/version.h>

static sg_host_t last_found_host;
static void (*actor_body)(void);

/* SimGrid's defaults model TCP. With these settings a transfer takes latency + size / bandwidth. */
static void start_simgrid(void)
{
    static char *argv[] = {
        "epsim",
        "--log=root.thresh:error",
        "--cfg=network/model:CM02",
        "--cfg=network/crosstraffic:0",
        "--cfg=network/TCP-gamma:1e300",
#if SIMGRID_VERSION < 33400
        "--cfg=surf/precision:1e-12",
#else
        "--cfg=precision/timing:1e-12",
#endif
        "--cfg=contexts/guard-size:0",
        nullptr,
    };
    int argc = G_N_ELEMENTS(argv) - 1;
    simgrid_init(&argc, argv);
}

void fabric_load_platform(const char *path)
{
    /* SimGrid installs handlers for these signals, which would print its own termination messages.
     */
    static const int overridden_signals[] = { SIGINT, SIGSEGV, SIGBUS };
    struct sigaction saved_actions[G_N_ELEMENTS(overridden_signals)];
    for (size_t i = 0; i < G_N_ELEMENTS(overridden_signals); i++)
        sigaction(overridden_signals[i], nullptr, &saved_actions[i]);
    start_simgrid();
    for (size_t i = 0; i < G_N_ELEMENTS(overridden_signals); i++)
        sigaction(overridden_signals[i], &saved_actions[i], nullptr);

    simgrid_load_platform(path);
}

Host *fabric_find_host(const char *name)
{
    sg_host_t host = sg_host_by_name(name);
    if (host)
        last_found_host = host;
    return (Host *)host;
}

static void call_actor_body([[maybe_unused]] int argc, [[maybe_unused]] char **argv)
{
    actor_body();
}

void fabric_run_in_simgrid(void (*body)(void))
{
    constexpr int STACK_KIB = 64;
    actor_body = body;
    sg_actor_t actor = sg_actor_init("engine", last_found_host);
    sg_actor_set_stacksize(actor, STACK_KIB);
    sg_actor_start(actor, call_actor_body, 0, nullptr);
    simgrid_run();
    g_assert_not_reached();
}

static Link *get_or_create_link(sg_link_t simgrid_link)
{
    Link *link = sg_link_get_data(simgrid_link);
    if (!link) {
        link = g_new0(Link, 1);
        link->ps_per_byte = SECOND / sg_link_get_bandwidth(simgrid_link);
        sg_link_set_data(simgrid_link, link);
    }
    return link;
}

static void add_link(Route *route, sg_link_t simgrid_link)
{
    Link *link = get_or_create_link(simgrid_link);
    const bool is_shared = sg_link_is_shared(simgrid_link);
    if (is_shared)
        route->hops[route->hop_count++].link = link;
    if (link->ps_per_byte > route->ps_per_byte ||
        (link->ps_per_byte == route->ps_per_byte && is_shared)) {
        route->ps_per_byte = link->ps_per_byte;
        route->has_fatpipe_bottleneck = !is_shared;
    }

    const Picoseconds latency_ps = seconds_to_ps(sg_link_get_latency(simgrid_link));
    *(route->hop_count ? &route->hops[route->hop_count - 1].latency_ps
                       : &route->initial_latency_ps) += latency_ps;
    route->latency_ps += latency_ps;
}

/* The caller frees the array. */
static sg_link_t *get_route_links(sg_host_t source, sg_host_t destination, int *link_count)
{
#if SIMGRID_VERSION < 40000
    xbt_dynar_t list = xbt_dynar_new(sizeof(sg_link_t), nullptr);
    sg_host_get_route(source, destination, list);
    *link_count = (int)xbt_dynar_length(list);
    sg_link_t *links = g_new(sg_link_t, *link_count);
    for (int i = 0; i < *link_count; i++)
        links[i] = xbt_dynar_get_as(list, i, sg_link_t);
    xbt_dynar_free(&list);
    return links;
#else
    return (sg_link_t *)sg_host_get_route_links(source, destination, link_count);
#endif
}

static Route *create_route(sg_host_t source, sg_host_t destination)
{
    int link_count;
    g_autofree sg_link_t *links = get_route_links(source, destination, &link_count);
    Route *route = g_malloc0(sizeof(Route) + link_count * sizeof(RouteHop));
    for (int i = 0; i < link_count; i++)
        add_link(route, links[i]);
    return route;
}

const Route *fabric_get_route(Host *source, Host *destination)
{
    sg_host_t simgrid_source = fabric_get_simgrid_host(source);
    GHashTable *by_destination = sg_host_get_data(simgrid_source);
    if (!by_destination) {
        by_destination = g_hash_table_new(nullptr, nullptr);
        sg_host_set_data(simgrid_source, by_destination);
    }
    Route *route = g_hash_table_lookup(by_destination, destination);
    if (!route) {
        route = create_route(simgrid_source, fabric_get_simgrid_host(destination));
        g_hash_table_insert(by_destination, destination, route);
    }
    return route;
}

const char *fabric_get_simgrid_version(void)
{
    static char text[40];
    int major, minor, patch;
    sg_version_get(&major, &minor, &patch);
    g_snprintf(text, sizeof text, "%d.%d.%d", major, minor, patch);
    return text;
}
