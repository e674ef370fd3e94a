#include "sim/replay/manifest.h"

#include "models/cost/storage.h"
#include "sim/base/diag.h"
#include "sim/loader/image.h"

static bool has_storage(const Machine *machine)
{
    for (int i = 0; i < machine->node_count; i++)
        if (storage_is_configured(&machine->nodes[i].params->storage))
            return true;
    return false;
}

/* Page faults are recorded as a count, which is derived from their time. */
static int count_nodes_with_faults(const Machine *machine)
{
    int node_count = 0;
    for (int i = 0; i < machine->node_count; i++)
        node_count += machine->nodes[i].params->memory_system.page_fault_ps > 0;
    return node_count;
}

static char *format_function(size_t index)
{
    return g_strdup_printf("%s(%s)", recorded_functions[index].name,
                           recorded_functions[index].signature);
}

static char *format_local_call(size_t index)
{
    return g_strdup(local_calls[index].name);
}

static json_t *list_entries(size_t count, char *(*format)(size_t index))
{
    json_t *names = json_array();
    for (size_t i = 0; i < count; i++) {
        g_autofree char *name = format(i);
        json_array_append_new(names, json_string(name));
    }
    return names;
}

json_t *manifest_create(const Simulation *simulation, json_t *config, bool reads_clock,
                        bool has_opened_file)
{
    const Machine *machine = simulation->machine;
    const Program *program = ((Job *)simulation->jobs->pdata[0])->processes[0].image->program;
    const ElfObject *executable = program->modules[0].object;
    return json_pack("{ss sO sb sb sb sb sI sI sI sI so so}", "version", EPSIM_VERSION, "config",
                     config, "reads_clock", reads_clock, "opens_files", has_opened_file,
                     "has_storage", has_storage(machine), "has_faults",
                     count_nodes_with_faults(machine) == machine->node_count, "global_bytes",
                     (json_int_t)program->global_bytes, "tls_bytes", (json_int_t)program->tls_bytes,
                     "data_offset", (json_int_t)executable->data_offset, "span_bytes",
                     (json_int_t)executable->span_bytes, "functions",
                     list_entries(recorded_function_count, format_function), "local_calls",
                     list_entries(local_call_count, format_local_call));
}

/* Returns the index in `current_names` of the element `index` of `names`, or -1. */
static int find_entry(const json_t *names, size_t index, const json_t *current_names)
{
    const size_t count = json_array_size(current_names);
    for (size_t i = 0; i < count; i++)
        if (json_equal(json_array_get(names, index),
                       json_array_get(current_names, (index + i) % count)))
            return (int)((index + i) % count);
    return -1;
}

static void map_entries(const json_t *functions, const json_t *calls, RecordingManifest *manifest)
{
    json_auto_t *current_functions = list_entries(recorded_function_count, format_function);
    json_auto_t *current_calls = list_entries(local_call_count, format_local_call);
    manifest->functions = g_ptr_array_new();
    manifest->local_calls = g_ptr_array_new();
    for (size_t id = 0; id < 2 * json_array_size(functions); id++) {
        const int index = find_entry(functions, id / 2, current_functions);
        g_ptr_array_add(manifest->functions,
                        index < 0 ? nullptr : (void *)codec_get_function(2 * index + id % 2));
    }
    for (size_t i = 0; i < json_array_size(calls); i++) {
        const int index = find_entry(calls, i, current_calls);
        g_ptr_array_add(manifest->local_calls, index < 0 ? nullptr : (void *)&local_calls[index]);
    }
}

bool manifest_parse(const json_t *json, const RunConfig *config, const Machine *machine,
                    RecordingManifest *manifest, GError **error)
{
    const char *compute;
    json_t *functions, *calls;
    int process_count, reads_clock, opens_files, had_storage, had_faults;
    json_error_t parse_error;
    if (json_unpack_ex((json_t *)json, &parse_error, 0, "{s{si ss} sb sb sb sb sI sI sI sI so so}",
                       "config", "procs", &process_count, "compute", &compute, "reads_clock",
                       &reads_clock, "opens_files", &opens_files, "has_storage", &had_storage,
                       "has_faults", &had_faults, "global_bytes", &manifest->global_bytes,
                       "tls_bytes", &manifest->tls_bytes, "data_offset", &manifest->data_offset,
                       "span_bytes", &manifest->span_bytes, "functions", &functions, "local_calls",
                       &calls) != 0)
        return diag_fail(error, "invalid manifest: %s", parse_error.text);
    const bool is_measured = config->compute == COMPUTE_MEASURED;
    if (process_count != config->process_count)
        return diag_fail(error, "the recording has %d processes, not %d", process_count,
                         config->process_count);
    if (g_str_equal(compute, "measured") != is_measured)
        return diag_fail(error, "the recording was made with --compute %s", compute);
    if (opens_files && had_storage != has_storage(machine))
        return diag_fail(error,
                         "the program opens files, and was recorded on a platform %s storage",
                         had_storage ? "with" : "without");
    if (is_measured && !had_faults && count_nodes_with_faults(machine) > 0)
        return diag_fail(error, "the recording was made with a node/page-fault-time of 0");
    manifest->reads_clock = reads_clock;
    map_entries(functions, calls, manifest);
    return true;
}
