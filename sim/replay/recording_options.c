#include "sim/replay/recording_options.h"

#include "sim/base/diag.h"
#include "sim/config/option_value.h"
#include "sim/replay/recording_file.h"

static bool adopt_option(CommandLine *command_line, const json_t *config, const char *name,
                         GError **error)
{
    if (options_is_given(command_line, name))
        return true;
    const Option *option = option_find(name);
    const json_t *value = json_object_get(config, option->json_key);
    g_autofree char *text =
        json_is_string(value) ? g_strdup(json_string_value(value))
                              : g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    const OptionOccurrence occurrence = { option, g_intern_string(text) };
    g_array_append_val(command_line->occurrences, occurrence);
    const bool is_axis = option->role == ROLE_AXIS && command_line->usage->id != COMMAND_RUN;
    return is_axis || option_apply_value(option, text, &command_line->config, error);
}

bool recording_adopt_options(CommandLine *command_line, GError **error)
{
    const char *path = command_line->operands[0];
    if (!path || !recording_has_magic(path))
        return true;
    if (command_line->operands[1])
        return diag_fail(error, "%s is a recording, which takes no arguments, but '%s' follows it",
                         path, command_line->operands[1]);
    g_autoptr(RecordingReader) reader = recording_open(path, error);
    if (!reader)
        return false;
    const json_t *config = json_object_get(recording_get_manifest(reader), "config");
    const bool has_split = options_is_given(command_line, "split");
    const bool has_layout = has_split || options_is_given(command_line, "hostfile") ||
                            options_is_given(command_line, "nodes");
    return adopt_option(command_line, config, "compute", error) &&
           adopt_option(command_line, config, "map-by", error) &&
           adopt_option(command_line, config, "procs", error) &&
           (has_layout || adopt_option(command_line, config, "ppn", error)) &&
           (has_split || adopt_option(command_line, config, "threads", error));
}
