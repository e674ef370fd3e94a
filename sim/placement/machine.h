/* The nodes of a run, and the binding of processes to their cores. */
#pragma once

#include <glib.h>

#include "models/cost/params.h"
#include "sim/engine/fabric.h"
#include "sim/platform/node/node_topology.h"

typedef struct {
    int index;
    const char *name;
    Host *host;
    const NodeParams *params; /* shared by nodes of one type */
    const Topology *topology;
    double relative_speed;    /* relative to the platform's fastest host */
    int launch_process_count; /* processes of the initial job on this node */
    int placed_process_count; /* of all jobs so far */
    int *core_loads;          /* load per core; allocated by the first spawn */
} Node;

typedef struct {
    Node *nodes; /* only the nodes that the run uses */
    int node_count;
    GArray *slot_runs; /* as in Allocation */
    const RunConfig *config;
    struct Platform *platform; /* owns the data that `nodes` point to */
} Machine;

/* The location of one process. Cores, packages and NUMA nodes index the node's topology. */
typedef struct {
    Node *node;
    int local_rank, local_size, node_rank;
    int first_core, core_count; /* the cores that the process is bound to */
    int home_core;              /* the bound core that distances are measured from */
    int package, numa;          /* of `home_core` */
} ProcessBinding;

/* Reads and validates the platform, resolves the unspecified node, ppn, process and thread counts
 * of `config`, and loads the platform into the engine. */
Machine *machine_open(RunConfig *config, GError **error);

/* Places the initial job. Returns config->process_count bindings, indexed by rank. */
ProcessBinding *machine_place_launch(Machine *machine);

/* Places a spawned job of `process_count` processes on `node`, or on the least loaded cores if
 * `node` is nullptr. Returns the bindings, indexed by rank. */
ProcessBinding *machine_place_spawn(Machine *machine, int process_count, Node *node);
