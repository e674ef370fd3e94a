#include "sim/results/record.h"

#include "sim/base/diag.h"
#include "sim/config/option_value.h"
#include "sim/net/wireup/wireup.h"
#include "sim/platform/node/library_profiles.h"
#include "sim/platform/node/node_type.h"
#include "sim/runtime/libc/input_files.h"
#include "sim/runtime/memory/residency.h"

static const char *const time_category_names[TIME_CATEGORY_COUNT] = {
    [TIME_COMPUTE] = "compute", [TIME_OVERHEAD] = "overhead",   [TIME_CONTEXT_LOCK] = "context",
    [TIME_NETWORK] = "network", [TIME_THREAD_WAIT] = "threads", [TIME_STARTUP] = "startup",
    [TIME_STORAGE] = "storage",
};

static json_t *encode_amount(LargeCount amount)
{
    return amount < 0x1p63L ? json_integer((json_int_t)amount) : json_real((double)amount);
}

json_t *record_config(const Config *config, CommandId command)
{
    json_t *options = json_object();
    for (const Option *option = option_table; option->name; option++)
        if (option->json_key && (option->command_mask & command))
            json_object_set_new(options, option->json_key, option_to_json(option, config));
    return options;
}

static json_t *create_result(json_t *config, RunStatus status)
{
    return json_pack("{si ss sO}", "schema", RESULT_SCHEMA_VERSION, "status",
                     result_status_names[status], "config", config);
}

json_t *record_document(const CommandLine *command_line, json_t *axes)
{
    g_autofree char *command = options_format_command(command_line);
    return json_pack(
        "{si ss so so sO s[] s[]}", "schema", RESULT_SCHEMA_VERSION, "kind",
        command_line->usage->name, "version",
        json_sprintf("epsim %s, SimGrid %s", EPSIM_VERSION, fabric_get_simgrid_version()),
        "command", json_create_string(command), "axes", axes, "points", "skipped");
}

static json_t *encode_memory(const MemoryUsage *usage, const MemoryDemand *demand)
{
    json_t *parts = json_object();
    for (MemoryCategory part = 0; part < MEMORY_CATEGORY_COUNT; part++)
        json_object_set_new(parts, memory_category_get_name(part),
                            encode_amount(usage->bytes[part]));

    json_t *memory = json_object();
    json_object_set_new(memory, "node_peak_bytes", encode_amount(usage->peak_bytes));
    json_object_set_new(memory, "untouched_bytes", encode_amount(usage->untouched_bytes));
    json_object_set_new(memory, "ram_bytes", encode_amount(usage->ram_bytes));
    json_object_set_new(memory, "fits", json_boolean(usage->fits));
    json_object_set_new(memory, "resolved_wiring",
                        json_string(usage->wiring ? setting_format_wiring(usage->wiring) : ""));
    json_object_set_new(memory, "full_bytes", encode_amount(usage->full_bytes));
    json_object_set_new(memory, "connectionless_bytes", encode_amount(usage->connectionless_bytes));
    json_object_set_new(memory, "connection_count", encode_amount(usage->connection_count));
    json_object_set_new(memory, "bytes", parts);
    json_object_set_new(memory, "demand",
                        json_pack("{sf sf sf sf sf}", "process_bytes", demand->process_bytes,
                                  "thread_bytes", demand->thread_bytes, "object_bytes",
                                  demand->object_bytes, "peers", demand->peer_count,
                                  "untouched_fraction", demand->untouched_fraction));
    return memory;
}

static const char *classify_endpoints_use(const json_t *result, const RunStats *stats)
{
    if (stats->created_endpoints)
        return "created";
    if (result_get_number(result, "config.endpoints") <= 1)
        return "none";
    return stats->threads_communicated ? "what-if" : "not-applicable";
}

static json_t *encode_time_breakdown(const double spent_s[TIME_CATEGORY_COUNT])
{
    json_t *breakdown = json_object();
    for (TimeCategory category = 0; category < TIME_CATEGORY_COUNT; category++)
        json_object_set_new(breakdown, time_category_names[category], json_real(spent_s[category]));
    return breakdown;
}

static void add_run_stats(json_t *result, const RunStats *stats)
{
    json_object_set_new(result, "exit_status", json_integer(stats->exit_status));
    json_object_set_new(result, "time_s", json_real(ps_to_seconds(stats->time_ps)));
    json_object_set_new(result, "startup_s", json_real(ps_to_seconds(stats->startup_ps)));
    json_object_set_new(result, "region_s", json_real(ps_to_seconds(stats->region_ps)));
    json_object_set_new(result, "spent_s", encode_time_breakdown(stats->category_time_s));
    json_object_set_new(result, "region_spent_s",
                        encode_time_breakdown(stats->region_category_time_s));
    json_object_set_new(result, "compute",
                        json_pack("{sf sf sf sf}", "total_s", stats->compute.total_ps / SECOND,
                                  "core_s", stats->compute.core_ps / SECOND, "timed_s",
                                  stats->compute.timed_ps / SECOND, "memory_traffic_bytes",
                                  stats->compute.memory_bytes));
    json_object_set_new(result, "ranks",
                        json_pack("{so so so so}", "processes",
                                  encode_amount(stats->processes.peak), "threads",
                                  encode_amount(stats->threads.peak), "endpoints",
                                  encode_amount(stats->endpoints.peak), "contexts",
                                  encode_amount(stats->contexts.peak)));
    json_object_set_new(result, "endpoints_use",
                        json_string(classify_endpoints_use(result, stats)));
    json_object_set_new(result, "messages",
                        json_pack("{so so}", "count", encode_amount(stats->message_count), "bytes",
                                  encode_amount(stats->message_bytes)));
    json_object_set_new(result, "calls", encode_amount(stats->call_count));
}

static void add_input_file(const char *path, const char *stamp, void *inputs)
{
    g_autofree char *key = g_strescape(path, nullptr);
    json_object_set_new(inputs, key, json_string(stamp));
}

void record_input_files(json_t *result)
{
    json_t *inputs = json_object();
    const char *unobserved_reason = input_files_visit(add_input_file, inputs);
    json_object_set_new(result, "inputs", inputs);
    json_object_del(result, "inputs_unobserved");
    if (unobserved_reason)
        json_object_set_new(result, "inputs_unobserved", json_create_string(unobserved_reason));
}

static json_t *encode_library(const MpiStackParams *stack, const RunStats *stats)
{
    const int context_count = stats->max_process_context_count;
    return json_pack("{ss? si si sb}", "name",
                     stack->library ? library_names[stack->library - 1] : nullptr, "context_limit",
                     stack->context_limit, "contexts_per_process", context_count, "exceeds_limit",
                     stack->context_limit > 0 && context_count > stack->context_limit);
}

json_t *record_run(const Config *config, Simulation *simulation)
{
    residency_untrack_all();
    const MemoryTrackerSummary memory_summary = memory_tracker_get_summary(simulation);
    Config resolved_config = *config;
    resolved_config.run.wiring = memory_summary.node->params->mpi.wiring;
    g_autoptr(json_t) options = record_config(&resolved_config, COMMAND_RUN);
    json_t *result = create_result(options, simulation->stats.status);
    add_run_stats(result, &simulation->stats);
    json_object_set_new(result, "wireup_s",
                        json_real(ps_to_seconds(wireup_get_setup_time(simulation))));

    json_t *memory = encode_memory(&memory_summary.use, &memory_summary.demand);
    json_object_set_new(memory, "connections_used",
                        json_integer(memory_summary.used_connection_count));
    json_object_set_new(memory, "node", json_create_string(memory_summary.node->name));
    json_object_set_new(result, "memory", memory);
    json_object_set_new(result, "library",
                        encode_library(&memory_summary.node->params->mpi, &simulation->stats));

    record_input_files(result);
    return result;
}

json_t *record_missing_result(json_t *config, int exit_status)
{
    json_t *result = create_result(config, exit_status > EXIT_SIGNAL_BASE ? RUN_CRASH : RUN_FAILED);
    add_run_stats(result, &(RunStats){ .exit_status = exit_status ? exit_status : EXIT_FAILURE });
    json_object_set_new(result, "memory", encode_memory(&(MemoryUsage){ 0 }, &(MemoryDemand){ 0 }));
    return result;
}

json_t *record_prediction(json_t *config, const NodeParams *node, const MemoryScenario *shape)
{
    const MemoryUsage usage = memory_predict_usage(node, shape);
    json_t *memory = encode_memory(&usage, &shape->demand);
    json_object_set_new(memory, "most_nodes", json_integer(memory_find_max_nodes(node, shape)));

    const LargeCount endpoint_count =
        (LargeCount)shape->process_count * MAX(1, shape->endpoint_count);
    json_t *result = create_result(config, RUN_OK);
    json_object_update_new(
        result, json_pack("{sf sf s{so so so} s{si si} so}", "time_s", 0.0, "startup_s", 0.0,
                          "ranks", "processes", encode_amount(shape->process_count), "endpoints",
                          encode_amount(endpoint_count), "contexts", encode_amount(endpoint_count),
                          "messages", "count", 0, "bytes", 0, "memory", memory));
    return result;
}
