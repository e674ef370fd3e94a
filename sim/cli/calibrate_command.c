#include "sim/cli/calibrate_command.h"

#include "sim/base/diag.h"
#include "sim/base/output_file.h"
#include "sim/calibrate/readers/input.h"
#include "sim/calibrate/readers/repetitions.h"
#include "sim/calibrate/stages.h"
#include "sim/cli/usage.h"

static constexpr int DEFAULT_CORE_COUNT = 64;
static constexpr int MAX_UNUSED_PRINTED = 50;

typedef struct {
    GStrv input_paths, overrides;
    char *output_path, *cores, *nodes, *ppn, *window, *library;
} CalibrateOptions;

static void clear_options(CalibrateOptions *options)
{
    g_strfreev(options->input_paths);
    g_strfreev(options->overrides);
    g_free(options->output_path);
    g_free(options->cores);
    g_free(options->nodes);
    g_free(options->ppn);
    g_free(options->window);
    g_free(options->library);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CalibrateOptions, clear_options)

static bool parse_options(char **argv, CalibrateOptions *options, GError **error)
{
    const GOptionEntry entries[] = {
        { "output", 'o', 0, G_OPTION_ARG_FILENAME, &options->output_path,
          "Path of the platform file to write (default: standard output)", "FILE" },
        { "cores", 0, 0, G_OPTION_ARG_FILENAME, &options->cores,
          "Cores per node (default: 64, or the most that a run used)", "N" },
        { "library", 0, 0, G_OPTION_ARG_FILENAME, &options->library,
          "The MPI library: openmpi4, openmpi5, mpich, cray-mpich or intel-mpi", "NAME" },
        { "set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->overrides,
          "A property that you know, such as node/topology; repeatable", "PROP=VALUE" },
        { "nodes", 'N', 0, G_OPTION_ARG_FILENAME, &options->nodes,
          "Nodes of the OSU runs; 1 means inside a node", "N" },
        { "ppn", 0, 0, G_OPTION_ARG_FILENAME, &options->ppn,
          "Processes per node of the OSU and IMB collectives (default: --cores)", "N" },
        { "window", 0, 0, G_OPTION_ARG_FILENAME, &options->window,
          "Window size of the bandwidth runs that print none (default 64)", "N" },
        { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->input_paths, nullptr,
          nullptr },
        G_OPTION_ENTRY_NULL,
    };
    const CommandUsage *usage = usage_find_command("calibrate");
    g_autoptr(GOptionContext) context = options_create_context(usage);
    g_option_context_add_main_entries(context, entries, nullptr);
    g_auto(GStrv) arguments = g_strdupv(argv);
    return g_option_context_parse_strv(context, &arguments, error) &&
           (options->input_paths ||
            diag_fail(error, "no benchmark output given; try: %s", usage->example));
}

/* Leaves `*count` unchanged if `text` is nullptr. */
static bool parse_count(const char *option, const char *text, int limit, int *count, GError **error)
{
    guint64 value = *count;
    if (text && !g_ascii_string_to_unsigned(text, 10, 1, limit, &value, nullptr))
        return diag_fail(error, "%s must be an integer from 1 to %d", option, limit);
    *count = (int)value;
    return true;
}

/* Fails if `path` contains measurements. This also detects `-o osu_*.txt`, where the shell expands
 * the first measurement file into the output path. */
static bool check_output_path(const char *path, GError **error)
{
    g_autoptr(RunSet) set = run_set_new();
    g_autoptr(GError) read_error = nullptr;
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return true;
    input_read_file(set, path, &read_error);
    /* The message about an invalid row of measurements begins with the row's location. */
    g_autofree char *location_prefix = g_strconcat(path, ":", nullptr);
    return (read_error && !g_str_has_prefix(read_error->message, location_prefix)) ||
           diag_fail(error, "-o %s would overwrite measurements; choose another output path", path);
}

static GArray *read_series(const CalibrateOptions *options, RunSet *set, GError **error)
{
    if (!parse_count("--cores", options->cores, MAX_NODE_CORES, &set->core_count, error) ||
        !parse_count("--nodes", options->nodes, MAX_MEASURED_PPN, &set->launch.node_count, error) ||
        !parse_count("--ppn", options->ppn, MAX_NODE_CORES, &set->launch.ppn, error) ||
        !parse_count("--window", options->window, MAX_WINDOW_SIZE, &set->launch.window_size, error))
        return nullptr;
    for (char **path = options->input_paths; *path; path++)
        if (!input_read_file(set, *path, error))
            return nullptr;
    if (set->runs->len > 0)
        return repetitions_merge(set->runs, error);
    diag_fail(error, "%s; nothing else was found to calibrate on", (char *)set->unused->pdata[0]);
    return nullptr;
}

/* Returns the largest number of cores of one node that a run used. */
static int count_measured_cores(const GArray *series)
{
    int core_count = 1;
    for (unsigned i = 0; i < series->len; i++) {
        const Benchmark *benchmark = &g_array_index(series, BenchmarkSeries, i).benchmark;
        core_count = MAX(MAX(core_count, benchmark->thread_count),
                         MAX(benchmark->pair_count, benchmark->ppn));
    }
    return core_count;
}

static bool apply_overrides(const CalibrateOptions *options, Calibration *calibration,
                            GError **error)
{
    g_autofree char *library = g_strconcat("mpi/library=", options->library, nullptr);
    if (options->library && !calibration_set_override(calibration, library, error))
        return false;
    for (char **override = options->overrides; override && *override; override++)
        if (!calibration_set_override(calibration, *override, error))
            return false;
    return true;
}

static Calibration *create_calibration(const CalibrateOptions *options, RunSet *set, GError **error)
{
    GArray *series = read_series(options, set, error);
    if (!series)
        return nullptr;
    const int measured_count = count_measured_cores(series);
    g_autoptr(Calibration) calibration = calibration_new(
        set, series,
        set->core_count ? set->core_count
                        : CLAMP(measured_count, DEFAULT_CORE_COUNT, MAX_NODE_CORES));
    if (!apply_overrides(options, calibration, error))
        return nullptr;
    g_autoptr(NodeType) node_type = calibration_create_node_type(calibration);
    if (node_type->values.params.core_count < measured_count) {
        diag_fail(error,
                  "the node has %d cores; --cores must be from %d, the most that a run used, to %d",
                  node_type->values.params.core_count, measured_count, MAX_NODE_CORES);
        return nullptr;
    }
    calibration_report_assumption(calibration, options->cores || node_type->values.topology,
                                  "core: pass calibrate's option for the cores per node");
    calibration_report_assumption(calibration, node_type->values.params.mpi.library,
                                  "mpi/library: pass calibrate's option for the library");
    return g_steal_pointer(&calibration);
}

static void print_unused_input(const GPtrArray *unused)
{
    for (unsigned i = 0; i < MIN(unused->len, MAX_UNUSED_PRINTED); i++)
        diag_print("not used: %s", (char *)unused->pdata[i]);
    if (unused->len > MAX_UNUSED_PRINTED)
        diag_print("not used: %u more rows or tables", unused->len - MAX_UNUSED_PRINTED);
}

static bool fit_platform(Calibration *calibration, GError **error)
{
    calibration_fit_network(calibration);
    calibration_fit_shm(calibration);
    calibration_fit_triad(calibration);
    calibration_fit_threads(calibration);
    calibration_fit_memory(calibration);
    if (!calibration_fit_collectives(calibration, error))
        return false;
    calibration_report_assumption(calibration, false,
                                  "all other properties: the defaults in `epsim platform show`");
    return true;
}

bool calibrate_command_execute(char **argv, GError **error)
{
    g_auto(CalibrateOptions) options = { 0 };
    if (!parse_options(argv, &options, error))
        return false;
    const char *output_path = options.output_path ? options.output_path : "-";
    g_autoptr(RunSet) set = run_set_new();
    g_autoptr(Calibration) calibration = create_calibration(&options, set, error);
    if (!calibration || !check_output_path(output_path, error) || !fit_platform(calibration, error))
        return false;

    g_autofree char *platform = calibration_format_platform(calibration);
    g_autofree char *report = calibration_format_report(calibration);
    if (!output_file_write(output_path, platform, error))
        return false;
    print_unused_input(set->unused);
    if (!g_str_equal(output_path, "-"))
        printf("%s\nWrote %s\n", report, output_path);
    return true;
}
