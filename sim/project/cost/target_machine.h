/* The platform of a series of runs, at any node count. */
#pragma once

#include "models/scaling/cache_pressure.h"
#include "models/scaling/exchange.h"
#include "sim/config/option_value.h"
#include "sim/mpi/coll/selection/policy.h"
#include "sim/platform/platform.h"
#include "sim/results/result.h"

typedef struct {
    Config config; /* of the runs */
    Platform *platform;
    const NodeParams *node;
    const Topology *topology;
    CollPolicy *policy;
    CacheSharing cache_sharing;
    int contexts_per_process, ranks_per_process;
    GHashTable *networks; /* NetworkProfiles, by node count */
} TargetMachine;

/* Reads the platform that the result `run` names. */
TargetMachine *target_machine_open(const json_t *run, GError **error);
void target_machine_free(TargetMachine *machine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TargetMachine, target_machine_free)

/* Fills `exchange` for `node_count` nodes. Fails if the platform has fewer hosts, or if the job has
 * too many ranks to plan its collectives. */
bool target_machine_resize(TargetMachine *machine, int node_count, ExchangeMachine *exchange,
                           GError **error);

/* Returns the peers of one process on `node_count` nodes. */
PeerCounts target_machine_count_peers(const TargetMachine *machine, int node_count);
