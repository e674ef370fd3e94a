/* A platform, parsed and validated without SimGrid. A process may open any number of platforms. */
#pragma once

#include "sim/config/config.h"
#include "sim/platform/smpi_config.h"
#include "sim/platform/xml/platform_graph.h"

typedef struct Platform {
    const char *name; /* as given by the user */
    xmlDoc *document;
    PlatformGraph *graph;
    GPtrArray *node_types; /* of NodeType; referenced by the HostGroups of `graph` */
    SmpiConfig smpi_config;
    int64_t host_count;
    bool is_growable; /* provides as many hosts as a run requests */
    double max_flops; /* over all hosts */
} Platform;

/* Reads config->platform, or the default platform, and applies config->overrides and
 * config->wiring. */
Platform *platform_read(const RunConfig *config, GError **error);

/* Applies the <config> of `platform` to config->compute and config->compute_scale, unless
 * `has_compute` or `has_compute_scale` says that the command line sets them. */
void platform_apply_compute_settings(const Platform *platform, RunConfig *config, bool has_compute,
                                     bool has_compute_scale);

void platform_free(Platform *platform);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Platform, platform_free)

/* Returns the null-terminated names of the built-in platforms. The caller frees only the array. */
const char **platform_list_builtin_names(void);

/* Returns the first line of the first XML comment of `platform`, or "". The caller frees the
 * string. */
char *platform_get_summary(const Platform *platform);
