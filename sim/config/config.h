/* The configuration from the command line. A zero field means "not given" or the default. */
#pragma once

#include <stddef.h>

#include "sim/base/picoseconds.h"

typedef enum {
    WIRING_PLATFORM_DEFAULT,
    WIRING_FULL,
    WIRING_ON_DEMAND,
    WIRING_PER_NODE,
    WIRING_CONNECTIONLESS,
    WIRING_AUTO, /* on demand in a small job, connectionless in a large one */
} Wiring;

typedef enum { COMPUTE_MEASURED, COMPUTE_NONE } ComputeMode;
typedef enum { NETWORK_LINK, NETWORK_FLOW } NetworkModel;
typedef enum { MAP_BY_BLOCK, MAP_BY_CYCLIC, MAP_BY_PACKAGE, MAP_BY_NUMA } MapBy;
typedef enum { BIND_TO_CORE, BIND_TO_NUMA, BIND_TO_PACKAGE, BIND_TO_NONE } BindTo;
typedef enum { NIC_BY_NODE_RANK, NIC_BY_LOCAL_RANK, NIC_NEAREST, NIC_STRIPED } NicChoice;

/* What is assigned round-robin to the contexts of a process that creates no endpoints. */
typedef enum { CONTEXT_PER_THREAD, CONTEXT_PER_COMMUNICATOR } ContextMapping;

/* Whether every process stores every process set's definition, or queries the runtime and blocks.
 */
typedef enum { PSETS_REPLICATED, PSETS_LOOKED_UP } PsetStorage;

/* One program of an MPMD launch; `a : b` has two. */
typedef struct {
    char **argv;       /* argv[0] is the program as typed */
    int process_count; /* 0 in a single-program launch: all processes */
    char *directory;   /* working directory; nullptr for the launcher's */
} AppContext;

typedef struct {
    AppContext *apps;
    int app_count;
    char **params;      /* NAME=VALUE, null-terminated */
    char **environment; /* NAME=VALUE, null-terminated */
    char **templates;   /* TEMPLATE=OUTPUT, null-terminated */
    int success_status; /* an exit status that counts as 0 */

    char *platform;   /* a path or a built-in name */
    char **overrides; /* --set: PROP=VALUE, null-terminated */
    char *hostfile_path;
    int node_count, ppn, process_count, thread_count; /* machine_open() resolves zeros */
    int endpoint_count;
    MapBy map_by;
    BindTo bind_to;
    NicChoice nic_choice;
    Wiring wiring;
    NetworkModel network;
    ContextMapping context_mapping;

    ComputeMode compute;
    double compute_scale;         /* multiplies measured time; the command line's default is 1 */
    double memory_bound_fraction; /* of compute time; negative to use the memory model */

    char **psets; /* NAME=RANKS, null-terminated */
    PsetStorage pset_storage;
    bool own_psets_only; /* reject the group of a set that does not contain the caller */
    char **algorithms;   /* COLLECTIVE=ALGORITHM, null-terminated */

    size_t stack_bytes;        /* of a main thread; if 0, the launch resolves it */
    size_t thread_stack_bytes; /* the default of other threads, which the launch resolves */
    bool label_output;
    bool profile;
    bool quiet;     /* no summary */
    int debug_rank; /* the process whose code is visible to a debugger */
    double time_limit_s;

    char *json_path, *csv_path, *report_path, *trace_path, *perfetto_path;
    char *otf2_directory;
    char *record_path, *try_record_path;
    char *trace_ranks;                        /* a rank list such as 0-3,8; nullptr for all */
    Picoseconds trace_start_ps, trace_end_ps; /* trace_end_ps 0: until the run ends */
    bool trace_collectives;                   /* also trace the messages inside collectives */
    bool perfetto_complete;                   /* never merge slices */
} RunConfig;

typedef enum { RANK_BY_TIME, RANK_BY_TOTAL, RANK_BY_REGION } RankBy;

typedef struct {
    char **splits; /* processes x threads [x endpoints], or "all", null-terminated */
    RankBy rank_by;
    char *lowest_pattern, *highest_pattern; /* precedes the output metric to rank by */
    int repeat_count, job_count;
    char *launcher;
    char *shard; /* INDEX/COUNT */
    bool fresh;
    bool disables_replay;
    bool allows_unequal_work;
} SweepConfig;

/* The inputs of `epsim memory` and `epsim project`. */
typedef struct {
    size_t process_bytes, thread_bytes;
    double peer_count;
    char *from_path;
    double budget_s; /* of host time, for the runs of `epsim project` */
    size_t budget_bytes;
} ProjectionConfig;

typedef struct {
    RunConfig run;
    SweepConfig sweep;
    ProjectionConfig projection;
} Config;
