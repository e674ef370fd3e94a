#include "sim/cli/platform_command.h"

#include "sim/base/diag.h"
#include "sim/base/output_file.h"
#include "sim/cli/platform_printer.h"
#include "sim/cli/usage.h"
#include "sim/platform/import.h"

typedef struct {
    const char *operand;
    char **overrides;
    char *output_path;
} PlatformOptions;

static bool list_platforms([[maybe_unused]] const PlatformOptions *options, GError **error)
{
    g_autofree const char **names = platform_list_builtin_names();
    platform_print_list_header();
    for (const char **name = names; *name; name++) {
        g_autoptr(Platform) platform =
            platform_read(&(RunConfig){ .platform = (char *)*name }, error);
        if (!platform)
            return false;
        platform_print_list_row(platform);
    }
    return true;
}

static bool show_platform(const PlatformOptions *options, GError **error)
{
    const RunConfig config = { .platform = (char *)options->operand,
                               .overrides = options->overrides };
    g_autoptr(Platform) platform = platform_read(&config, error);
    if (platform)
        platform_print_details(platform);
    return platform != nullptr;
}

static bool import_topology(const PlatformOptions *options, GError **error)
{
    const char *output_path = options->output_path ? options->output_path : "-";
    if (output_file_would_replace(output_path, options->operand))
        return diag_fail(error, "-o %s would overwrite the hwloc file; choose another output path",
                         output_path);
    g_autofree char *text = import_platform(options->operand, error);
    return text && output_file_write(output_path, text, error);
}

static bool list_properties([[maybe_unused]] const PlatformOptions *options,
                            [[maybe_unused]] GError **error)
{
    platform_print_properties();
    return true;
}

typedef struct {
    const char *name;
    bool (*run)(const PlatformOptions *options, GError **error);
    int operand_count;
    const char *usage;
} PlatformAction;

static const PlatformAction actions[] = {
    { "list", list_platforms, 0, "list" },
    { "show", show_platform, 1, "show NAME|FILE [--set PROP=VALUE]..." },
    { "import", import_topology, 1, "import HWLOC.xml [-o FILE]" },
    { "properties", list_properties, 0, "properties" },
};

static bool dispatch_action(char **arguments, PlatformOptions *options, GError **error)
{
    const char *names[G_N_ELEMENTS(actions) + 1] = { 0 };
    for (size_t i = 0; arguments[0] && i < G_N_ELEMENTS(actions); i++) {
        const PlatformAction *action = &actions[i];
        names[i] = action->name;
        if (!g_str_equal(arguments[0], action->name))
            continue;
        if ((int)g_strv_length(arguments) != 1 + action->operand_count ||
            (options->overrides && action->run != show_platform) ||
            (options->output_path && action->run != import_topology))
            return diag_fail(error, "usage: epsim platform %s", action->usage);
        options->operand = arguments[1];
        return action->run(options, error);
    }

    const char *nearest = arguments[0] ? diag_suggest_spelling(arguments[0], names) : nullptr;
    if (nearest)
        return diag_fail(error, "unknown action '%s'; did you mean 'epsim platform %s'?",
                         arguments[0], nearest);
    return diag_fail(
        error,
        "'epsim platform' takes list, show, import or properties; see 'epsim platform --help'");
}

static bool parse_options(char ***arguments, PlatformOptions *options, GError **error)
{
    const GOptionEntry entries[] = {
        { "set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->overrides,
          "For show: override a property", "PROP=VALUE" },
        { "output", 'o', 0, G_OPTION_ARG_FILENAME, &options->output_path,
          "For import: the output path (default: standard output)", "FILE" },
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context = options_create_context(usage_find_command("platform"));
    g_option_context_add_main_entries(context, entries, nullptr);
    return g_option_context_parse_strv(context, arguments, error);
}

bool platform_command_execute(char **argv, GError **error)
{
    g_auto(GStrv) arguments = g_strdupv(argv);
    PlatformOptions options = { 0 };
    const bool succeeded = parse_options(&arguments, &options, error) &&
                           dispatch_action(arguments + 1, &options, error);
    g_strfreev(options.overrides);
    g_free(options.output_path);
    return succeeded;
}
