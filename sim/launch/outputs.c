#include "sim/launch/outputs.h"

#include <string.h>
#include <sys/stat.h>

#include "sim/base/diag.h"
#include "sim/config/option_value.h"
#include "sim/launch/point_inputs.h"
#include "sim/results/csv.h"

static const char *get_output_path(const CommandLine *command_line, const Option *option)
{
    return option->kind == OPTION_OUTPUT
               ? *(char **)((char *)&command_line->config + option->offset)
               : nullptr;
}

static bool is_any_file_replaced(const char *path, char *const *files)
{
    for (; files && *files; files++)
        if (g_file_test(*files, G_FILE_TEST_EXISTS) && output_file_would_replace(path, *files))
            return true;
    return false;
}

static bool is_input_file(const CommandLine *command_line, const char *path)
{
    for (guint i = 0; i < command_line->occurrences->len; i++) {
        const OptionOccurrence *use =
            &g_array_index(command_line->occurrences, OptionOccurrence, i);
        if (use->option->kind != OPTION_INPUT)
            continue;
        g_auto(GStrv) files = option_expand_axis(use->option, use->text, nullptr);
        if (is_any_file_replaced(path, files))
            return true;
    }
    g_auto(GStrv) templates = point_inputs_list_templates(&command_line->config.run);
    return is_any_file_replaced(path, templates) ||
           is_any_file_replaced(path, command_line->operands);
}

static bool check_output_path(const CommandLine *command_line, const Option *option, GError **error)
{
    const char *path = get_output_path(command_line, option);
    if (!path)
        return true;
    if (is_input_file(command_line, path))
        return diag_fail(error, "--%s would overwrite '%s', which is an input", option->name, path);
    for (const Option *other = option_table; other < option; other++)
        if (get_output_path(command_line, other) &&
            output_file_would_replace(path, get_output_path(command_line, other)))
            return diag_fail(error, "--%s and --%s both write to '%s'", other->name, option->name,
                             path);
    return true;
}

static bool open_optional_file(const char *path, OutputFile **file, GError **error)
{
    *file = path ? output_file_open(path, error) : nullptr;
    return !path || *file;
}

/* Does not open a FIFO, because its reader would see EOF when the FIFO is closed. */
static bool check_writable(const char *path, GError **error)
{
    struct stat file_status;
    g_autoptr(OutputFile) file = nullptr;
    return (path && stat(path, &file_status) == 0 && S_ISFIFO(file_status.st_mode)) ||
           open_optional_file(path, &file, error);
}

bool outputs_open(const CommandLine *command_line, CommandOutputs *outputs, GError **error)
{
    for (const Option *option = option_table; option->name; option++)
        if (!check_output_path(command_line, option, error))
            return false;
    const RunConfig *config = &command_line->config.run;
    const char *report_path =
        command_line->usage->id == COMMAND_RUN ? nullptr : config->report_path;
    return check_writable(config->trace_path, error) &&
           check_writable(config->perfetto_path, error) &&
           open_optional_file(report_path, &outputs->report, error) &&
           open_optional_file(config->json_path, &outputs->json, error) &&
           open_optional_file(config->csv_path, &outputs->csv, error);
}

void outputs_commit_file(OutputFile **file, char *text, GError **error)
{
    fputs(text, output_file_get_stream(*file));
    g_free(text);
    output_file_commit(g_steal_pointer(file), *error ? nullptr : error);
}

/* `epsim memory` with a single point writes a bare result, as `epsim run` does. */
static const json_t *select_json_root(const json_t *document)
{
    const json_t *points = json_object_get(document, "points");
    const bool is_single_result = !result_is_sweep(document) && !result_is_projection(document) &&
                                  json_array_size(points) == 1 &&
                                  json_array_size(json_object_get(document, "skipped")) == 0;
    return is_single_result ? json_array_get(points, 0) : document;
}

bool outputs_commit(CommandOutputs *outputs, const json_t *document, GError **error)
{
    g_autoptr(json_t) points = result_get_points(document);
    if (outputs->json)
        outputs_commit_file(&outputs->json, result_format_json(select_json_root(document)), error);
    if (outputs->csv)
        outputs_commit_file(&outputs->csv, csv_format(points), error);
    return !*error;
}

void outputs_clear(CommandOutputs *outputs)
{
    g_clear_pointer(&outputs->json, output_file_discard);
    g_clear_pointer(&outputs->csv, output_file_discard);
    g_clear_pointer(&outputs->report, output_file_discard);
}

FILE *outputs_get_table_stream(const CommandLine *command_line)
{
    for (const Option *option = option_table; option->name; option++) {
        const char *path = get_output_path(command_line, option);
        if (g_strcmp0(path, "-") == 0 || g_strcmp0(path, "/dev/stdout") == 0)
            return stderr;
    }
    return stdout;
}
