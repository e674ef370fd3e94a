/* SimGrid's view of the platform: hosts, and the links on the route between two hosts. */
#pragma once

#include <glib.h>
#include <simgrid/forward.h>

#include "models/cost/link.h"

typedef struct Host Host;

/* Loads the platform file at `path`, which must be validated, since SimGrid aborts on errors. May
 * be called only once. */
void fabric_load_platform(const char *path);

/* Returns the host named `name`, or nullptr. */
Host *fabric_find_host(const char *name);

/* Private to the engine. Calls `body`, which must not return, in a SimGrid actor. All coroutines
 * that `body` switches to are that one actor to SimGrid, and can wait for its flows. */
[[noreturn]] void fabric_run_in_simgrid(void (*body)(void));

/* Private to the engine. */
static inline sg_host_t fabric_get_simgrid_host(Host *host)
{
    return (sg_host_t)host;
}

typedef struct {
    Link *link;
    Picoseconds latency_ps; /* to the next hop, or the destination */
} RouteHop;

/* FATPIPE links, on which messages never queue, add latency but are not hops. */
typedef struct {
    Picoseconds latency_ps;         /* sum over all links */
    Picoseconds initial_latency_ps; /* the part of `latency_ps` before the first hop */
    double ps_per_byte;             /* of the slowest link */
    bool has_fatpipe_bottleneck;    /* a FATPIPE link is slower than every hop */
    int hop_count;
    RouteHop hops[]; /* in traversal order */
} Route;

/* Returns the route from `source` to `destination`, created on first use and cached. The hosts must
 * be distinct and connected, and the engine must be running. */
const Route *fabric_get_route(Host *source, Host *destination);

/* Returns a version string such as "3.32.0". */
const char *fabric_get_simgrid_version(void);
