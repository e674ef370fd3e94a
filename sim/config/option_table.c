#include "sim/config/option_table.h"

#include <glib.h>
#include <string.h>

static constexpr unsigned SIMULATION_COMMANDS = COMMAND_RUN | COMMAND_SWEEP;
static constexpr unsigned GRID_COMMANDS = COMMAND_SWEEP | COMMAND_MEMORY;
static constexpr unsigned ALLOCATION_COMMANDS = SIMULATION_COMMANDS | COMMAND_MEMORY;
static constexpr unsigned ALL_COMMANDS = ALLOCATION_COMMANDS | COMMAND_MERGE;
static constexpr int MAX_PER_NODE = 1 << 20;

#define RUN(field) offsetof(Config, run.field)
#define SWEEP(field) offsetof(Config, sweep.field)
#define PROJECTION(field) offsetof(Config, projection.field)
#define CHOICES(...) .choices = ((const char *const[]){ __VA_ARGS__, nullptr })

/* clang-format off */
const Option option_table[] = {
    { "platform", 'p', OPTION_INPUT, "NAME|FILE",
      "A built-in platform or a SimGrid XML file (default hdr100)",
      RUN(platform), ALLOCATION_COMMANDS, ROLE_AXIS, .json_key = "platform" },
    { "nodes", 'N', OPTION_COUNT, "N",
      "Node count; any two of -N, --ppn and -n determine the third",
      RUN(node_count), ALLOCATION_COMMANDS, ROLE_AXIS, "nodes", 1, .max = 1e9 },
    { "ppn", 0, OPTION_COUNT, "N",
      "Processes per node",
      RUN(ppn), ALLOCATION_COMMANDS, ROLE_AXIS, "ppn", 1, .max = MAX_PER_NODE },
    { "procs", 'n', OPTION_COUNT, "N",
      "Total process count; without -N or --ppn, fills nodes",
      RUN(process_count), ALLOCATION_COMMANDS, ROLE_AXIS, "procs", 1, .max = 1e9 },
    { "threads", 't', OPTION_COUNT, "N",
      "Sets OMP_NUM_THREADS (default inherited, else cores / ppn)",
      RUN(thread_count), ALLOCATION_COMMANDS, ROLE_AXIS, "threads", 1, .max = MAX_PER_NODE },
    { "endpoints", 'e', OPTION_COUNT, "N",
      "Endpoints per process, each with a context; replaces {endpoints}",
      RUN(endpoint_count), ALLOCATION_COMMANDS, ROLE_AXIS, "endpoints", 1, .max = MAX_PER_NODE },
    { "split", 0, OPTION_LIST, "PxT[xE]",
      "Processes x threads x endpoints per node: 1x16x1/2/4,2x8,16x1 or all",
      SWEEP(splits), GRID_COMMANDS, .role = ROLE_PLAN },
    { "wiring", 0, OPTION_CHOICE, nullptr,
      "Connection setup policy (default the platform's)",
      RUN(wiring), ALLOCATION_COMMANDS, ROLE_AXIS, "wiring",
      CHOICES("", "full", "on-demand", "per-node", "connectionless") },
    { "set", 0, OPTION_PAIRS, "PROP=VALUE",
      "Overrides a platform property; repeatable",
      RUN(overrides), ALLOCATION_COMMANDS, ROLE_AXIS, .json_key = "set" },
    { "compute", 0, OPTION_CHOICE, nullptr,
      "Measure compute time on the host (default), or treat it as zero",
      RUN(compute), SIMULATION_COMMANDS, ROLE_SETTING, "compute", CHOICES("measured", "none") },
    { "compute-scale", 0, OPTION_NUMBER, "FACTOR",
      "Multiplies measured compute time (default 1)",
      RUN(compute_scale), SIMULATION_COMMANDS, ROLE_AXIS, "compute_scale", 1e-9, .max = 1e9 },
    { "memory-bound", 0, OPTION_NUMBER, "SHARE",
      "Fraction of compute bound by memory bandwidth, 0 (default) to 1",
      RUN(memory_bound_fraction), SIMULATION_COMMANDS, ROLE_AXIS, "memory_bound", 0, .max = 1 },
    { "network", 0, OPTION_CHOICE, nullptr,
      "Queue messages on links (default), or share links max-min fairly",
      RUN(network), SIMULATION_COMMANDS, ROLE_AXIS, "network", CHOICES("link", "flow") },
    { "hostfile", 0, OPTION_INPUT, "FILE",
      "The platform's hosts to run on, one per line",
      RUN(hostfile_path), SIMULATION_COMMANDS, ROLE_SETTING, .json_key = "hostfile" },
    { "map-by", 0, OPTION_CHOICE, nullptr,
      "Rank mapping policy (default block)",
      RUN(map_by), SIMULATION_COMMANDS, ROLE_AXIS, "map_by",
      CHOICES("block", "cyclic", "package", "numa") },
    { "bind-to", 0, OPTION_CHOICE, nullptr,
      "Process binding level (default core)",
      RUN(bind_to), SIMULATION_COMMANDS, ROLE_AXIS, "bind_to",
      CHOICES("core", "numa", "package", "none") },
    { "nic-choice", 0, OPTION_CHOICE, nullptr,
      "NIC selection policy for contexts (default node-rank)",
      RUN(nic_choice), SIMULATION_COMMANDS, ROLE_AXIS, "nic_choice",
      CHOICES("node-rank", "local-rank", "nearest", "striped") },
    { "context-per", 0, OPTION_CHOICE, nullptr,
      "What -e maps to contexts without endpoints (default thread)",
      RUN(context_mapping), SIMULATION_COMMANDS, ROLE_AXIS, "context_per",
      CHOICES("thread", "communicator") },
    { "pset", 0, OPTION_PAIRS, "NAME=RANKS",
      "A launch-time process set, such as app://ocean=0-3,8; repeatable",
      RUN(psets), SIMULATION_COMMANDS, ROLE_SETTING, .json_key = "psets" },
    { "pset-storage", 0, OPTION_CHOICE, nullptr,
      "Each process stores all sets (default), or queries the runtime",
      RUN(pset_storage), SIMULATION_COMMANDS, ROLE_AXIS, "pset_storage",
      CHOICES("replicated", "looked-up") },
    { "own-psets-only", 0, OPTION_FLAG, nullptr,
      "Rejects the group of a process set that does not contain the caller",
      RUN(own_psets_only), SIMULATION_COMMANDS, ROLE_SETTING, .json_key = "own_psets_only" },
    { "algorithm", 0, OPTION_PAIRS, "COLLECTIVE=NAME",
      "Forces a collective's algorithm; repeatable",
      RUN(algorithms), SIMULATION_COMMANDS, ROLE_AXIS, .json_key = "algorithms" },
    { "stack-size", 0, OPTION_BYTES, "BYTES",
      "Stack size of each main thread (default 8MiB)",
      RUN(stack_bytes), SIMULATION_COMMANDS, ROLE_SETTING, nullptr, 1 << 16, .max = 0x1p36 },
    { "time-limit", 0, OPTION_SECONDS, "SECONDS",
      "Terminates a run with status 124 after SECONDS of wall-clock time",
      RUN(time_limit_s), SIMULATION_COMMANDS, ROLE_SETTING, nullptr, 1e-3, .max = 1e8 },
    { "label-output", 0, OPTION_FLAG, nullptr,
      "Prefixes each line of the program's output with its rank",
      RUN(label_output), SIMULATION_COMMANDS, .role = ROLE_SETTING },
    { "debug-rank", 0, OPTION_COUNT, "RANK",
      "The process whose code is visible to a debugger (default 0)",
      RUN(debug_rank), COMMAND_RUN, ROLE_HOST, nullptr, 0, .max = 1e9 },

    { "rank-by", 0, OPTION_CHOICE, nullptr,
      "Time without start-up (default), total, or MPI_Pcontrol's region",
      SWEEP(rank_by), COMMAND_SWEEP, ROLE_PLAN, CHOICES("time", "total", "region") },
    { "lowest", 0, OPTION_TEXT, "PATTERN",
      "Ranks by the number printed after PATTERN; lower is better",
      SWEEP(lowest_pattern), COMMAND_SWEEP, .role = ROLE_PLAN },
    { "highest", 0, OPTION_TEXT, "PATTERN",
      "Ranks by the number printed after PATTERN; higher is better",
      SWEEP(highest_pattern), COMMAND_SWEEP, .role = ROLE_PLAN },
    { "repeat", 0, OPTION_COUNT, "N",
      "Runs per point (default adapts to the timing noise)",
      SWEEP(repeat_count), COMMAND_SWEEP, ROLE_PLAN, nullptr, 1, .max = 1000 },
    { "jobs", 'j', OPTION_COUNT, "N",
      "Concurrent runs (default the host's core count)",
      SWEEP(job_count), COMMAND_SWEEP, ROLE_HOST, nullptr, 1, .max = 256 },
    { "launcher", 0, OPTION_TEXT, "COMMAND",
      "Starts each run through a command, such as 'srun -n1'",
      SWEEP(launcher), COMMAND_SWEEP, .role = ROLE_HOST },
    { "shard", 0, OPTION_TEXT, "I/N",
      "Runs shard I of N of the points, for epsim merge",
      SWEEP(shard), COMMAND_SWEEP, .role = ROLE_HOST },
    { "fresh", 0, OPTION_FLAG, nullptr,
      "Restarts an interrupted sweep instead of resuming",
      SWEEP(fresh), COMMAND_SWEEP, .role = ROLE_HOST },

    { "process-bytes", 0, OPTION_BYTES, "BYTES",
      "Application memory per process",
      PROJECTION(process_bytes), COMMAND_MEMORY, ROLE_SETTING, .max = 0x1p53 },
    { "thread-bytes", 0, OPTION_BYTES, "BYTES",
      "Application memory per thread",
      PROJECTION(thread_bytes), COMMAND_MEMORY, ROLE_SETTING, .max = 0x1p53 },
    { "peers", 0, OPTION_NUMBER, "N",
      "Remote peers per context, for on-demand wiring (default all)",
      PROJECTION(peer_count), COMMAND_MEMORY, ROLE_SETTING, .max = 1e15 },
    { "from", 0, OPTION_INPUT, "FILE",
      "Reads application memory from the --json output of a run or sweep",
      PROJECTION(from_path), COMMAND_MEMORY, .role = ROLE_SETTING },

    { "json", 0, OPTION_OUTPUT, "FILE",
      "Writes the results; - is standard output, for every FILE written",
      RUN(json_path), ALL_COMMANDS, .role = ROLE_HOST },
    { "csv", 0, OPTION_OUTPUT, "FILE",
      "Writes the results as a table",
      RUN(csv_path), ALL_COMMANDS, .role = ROLE_HOST },
    { "report", 0, OPTION_OUTPUT, "FILE",
      "Writes a self-contained HTML page",
      RUN(report_path), ALL_COMMANDS, .role = ROLE_HOST },
    { "quiet", 'q', OPTION_FLAG, nullptr,
      "Prints no summary or table",
      RUN(quiet), ALL_COMMANDS, .role = ROLE_HOST },
    { "trace", 0, OPTION_OUTPUT, "FILE",
      "Writes a Paje trace; a sweep traces its best point",
      RUN(trace_path), SIMULATION_COMMANDS, .role = ROLE_TRACE },
    { "perfetto", 0, OPTION_OUTPUT, "FILE",
      "Writes a trace for Perfetto",
      RUN(perfetto_path), SIMULATION_COMMANDS, .role = ROLE_TRACE },
    { "trace-ranks", 0, OPTION_TEXT, "RANKS",
      "Traces only these processes, such as 0-3,8",
      RUN(trace_ranks), SIMULATION_COMMANDS, .role = ROLE_TRACE },
    { "trace-from", 0, OPTION_TIME, "TIME",
      "Traces from this simulated time, such as 2ms",
      RUN(trace_start_ps), SIMULATION_COMMANDS, ROLE_TRACE, .max = 8e6 },
    { "trace-to", 0, OPTION_TIME, "TIME",
      "Traces up to this simulated time",
      RUN(trace_end_ps), SIMULATION_COMMANDS, ROLE_TRACE, nullptr, 1e-12, .max = 8e6 },
    { "trace-collectives", 0, OPTION_FLAG, nullptr,
      "Traces the messages inside collectives too",
      RUN(trace_collectives), SIMULATION_COMMANDS, .role = ROLE_TRACE },
    { 0 },
};
/* clang-format on */

const Option *option_find(const char *name)
{
    for (const Option *option = option_table; option->name; option++)
        if (strcmp(option->name, name) == 0)
            return option;
    return nullptr;
}

char *option_format_placeholder(const Option *option)
{
    if (!option->choices)
        return g_strdup(option->placeholder);
    return g_strjoinv("|", (char **)option->choices + !option->choices[0][0]);
}
