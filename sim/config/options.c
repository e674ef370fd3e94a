#include "sim/config/options.h"

#include <string.h>

#include "sim/base/diag.h"
#include "sim/config/option_value.h"

/* `argument` is --name, --name=value, -x or -xvalue. */
static const Option *find_option_by_argument(const char *argument)
{
    if (argument[1] == '-') {
        g_autofree char *name = g_strndup(argument + 2, strcspn(argument + 2, "="));
        return option_find(name);
    }
    for (const Option *option = option_table; option->name; option++)
        if (option->short_name == argument[1])
            return option;
    return nullptr;
}

static bool reject_unknown_option(const CommandUsage *usage, const char *argument, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, nullptr, true);
    for (const Option *option = option_table; option->name; option++)
        if (option->command_mask & usage->id)
            g_ptr_array_add(names, (char *)option->name);
    g_autofree char *given_name = g_strndup(argument, strcspn(argument, "="));
    const char *name = given_name + strspn(given_name, "-");
    const char *nearest = diag_suggest_spelling(name, (const char *const *)names->pdata);
    if (nearest && strlen(name) > 2)
        return diag_fail(error, "unknown option %s; did you mean --%s?", given_name, nearest);
    return diag_fail(error, "unknown option %s; see 'epsim %s --help'", given_name, usage->name);
}

static bool is_help_option(const char *argument)
{
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

/* GOption parses -N4 and mpirun's -np as groups of short options, so each option is first
 * normalized to its long form. Returns the number of `argv` elements consumed, or 0 with `error`
 * set. */
static int normalize_option(const CommandUsage *usage, char *const *argv, GStrvBuilder *normalized,
                            GError **error)
{
    const bool is_np = strcmp(argv[0], "-np") == 0 || strcmp(argv[0], "--np") == 0;
    const char *argument = is_np ? "-n" : argv[0];
    const Option *option = find_option_by_argument(argument);
    const char *attached_value = argument[1] == '-' ? strchr(argument, '=')
                                 : argument[2]      ? argument + 2
                                                    : nullptr;
    if (!option || (argument[1] != '-' && attached_value && !g_ascii_isdigit(*attached_value)))
        return reject_unknown_option(usage, argument, error);
    if (!(option->command_mask & usage->id))
        return diag_fail(error, "--%s is not an option of 'epsim %s'", option->name, usage->name);
    const bool is_flag = option->kind == OPTION_FLAG;
    if (is_flag && attached_value)
        return diag_fail(error, "--%s takes no value", option->name);
    if (!is_flag && !attached_value && (!argv[1] || g_str_has_prefix(argv[1], "--")))
        return diag_fail(error, "%s needs a value", argument);

    const char *text = is_flag          ? nullptr
                       : attached_value ? attached_value + (*attached_value == '=')
                                        : argv[1];
    g_autofree char *joined =
        g_strconcat("--", option->name, is_flag ? nullptr : "=", text, nullptr);
    g_strv_builder_add(normalized, joined);
    return is_flag || attached_value ? 1 : 2;
}

static gboolean handle_option(const char *argument, const char *text, gpointer data, GError **error)
{
    CommandLine *line = data;
    const OptionOccurrence occurrence = { find_option_by_argument(argument),
                                          g_intern_string(text) };
    g_array_append_val(line->occurrences, occurrence);
    const bool is_axis = occurrence.option->role == ROLE_AXIS;
    if (is_axis && line->usage->id != COMMAND_RUN)
        return true;

    g_autoptr(GError) apply_error = nullptr;
    if (option_apply_value(occurrence.option, text, &line->config, &apply_error))
        return true;
    return diag_fail(error, "%s%s", apply_error->message,
                     is_axis && strchr(text, ',') ? "; lists are for 'epsim sweep'" : "");
}

static void add_entry(GOptionGroup *group, const Option *option)
{
    g_autofree char *choices = option->choices ? option_format_placeholder(option) : nullptr;
    g_autofree char *help = g_strconcat(option->help, choices ? ": " : nullptr, choices, nullptr);
    const bool is_flag = option->kind == OPTION_FLAG;
    const GOptionEntry entries[] = {
        { option->name, (char)option->short_name,
          is_flag ? G_OPTION_FLAG_NO_ARG : G_OPTION_FLAG_FILENAME, G_OPTION_ARG_CALLBACK,
          handle_option, g_intern_string(help), choices ? "WORD" : option->placeholder },
        G_OPTION_ENTRY_NULL,
    };
    g_option_group_add_entries(group, entries);
}

GOptionContext *options_create_context(const CommandUsage *usage)
{
    g_autofree char *name = g_strconcat("epsim ", usage->name, nullptr);
    g_autofree char *summary = g_strconcat(usage->summary, ".\n", usage->details, nullptr);
    g_autofree char *example = g_strconcat("Example:\n  ", usage->example, "\n", nullptr);
    g_set_prgname(name);
    GOptionContext *context = g_option_context_new(usage->operands);
    g_option_context_set_summary(context, summary);
    g_option_context_set_description(context, example);
    return context;
}

static GOptionGroup *create_option_group(CommandLine *line)
{
    GOptionGroup *group = g_option_group_new(line->usage->name, "", "", line, nullptr);
    for (const Option *option = option_table; option->name; option++)
        if (option->command_mask & line->usage->id)
            add_entry(group, option);
    return group;
}

bool options_parse(const CommandUsage *usage, char *const *argv, CommandLine *line, GError **error)
{
    *line = (CommandLine){
        .usage = usage,
        .config.run = { .platform = "hdr100", .compute_scale = 1, .memory_bound_fraction = -1 },
        .occurrences = g_array_new(false, false, sizeof(OptionOccurrence)),
    };
    g_autoptr(GStrvBuilder) normalized = g_strv_builder_new();
    g_strv_builder_add(normalized, usage->name);
    while (*argv && (*argv)[0] == '-' && (*argv)[1] && strcmp(*argv, "--") != 0) {
        if (is_help_option(*argv)) {
            g_strv_builder_add(normalized, "--help");
            break;
        }
        const int consumed_count = normalize_option(usage, argv, normalized, error);
        if (consumed_count == 0)
            return false;
        argv += consumed_count;
    }
    line->operands = g_strdupv((char **)argv + (g_strcmp0(*argv, "--") == 0));

    g_autoptr(GOptionContext) context = options_create_context(usage);
    g_option_context_set_main_group(context, create_option_group(line));
    g_auto(GStrv) arguments = g_strv_builder_end(normalized);
    return g_option_context_parse_strv(context, &arguments, error);
}

void options_clear(CommandLine *line)
{
    option_clear_config(&line->config);
    g_clear_pointer(&line->occurrences, g_array_unref);
    g_clear_pointer(&line->operands, g_strfreev);
}

bool options_is_given(const CommandLine *line, const char *name)
{
    for (guint i = 0; i < line->occurrences->len; i++)
        if (strcmp(g_array_index(line->occurrences, OptionOccurrence, i).option->name, name) == 0)
            return true;
    return false;
}

static char *format_option_name(const OptionOccurrence *occurrence, bool with_value)
{
    if (with_value)
        return g_strdup_printf("--%s=%s", occurrence->option->name, occurrence->text);
    return occurrence->option->short_name ? g_strdup_printf("-%c", occurrence->option->short_name)
                                          : g_strconcat("--", occurrence->option->name, nullptr);
}

void options_append_arguments(const GArray *occurrences, unsigned role_mask, GStrvBuilder *builder)
{
    for (guint i = 0; i < occurrences->len; i++) {
        const OptionOccurrence *occurrence = &g_array_index(occurrences, OptionOccurrence, i);
        const bool has_dash_prefix = occurrence->text && g_str_has_prefix(occurrence->text, "--");
        g_autofree char *name = format_option_name(occurrence, has_dash_prefix);
        if (occurrence->option->role & role_mask)
            g_strv_builder_add_many(builder, name, has_dash_prefix ? nullptr : occurrence->text,
                                    nullptr);
    }
}

void options_append_operands(const CommandLine *line, GStrvBuilder *builder)
{
    if (line->operands[0] && line->operands[0][0] == '-')
        g_strv_builder_add(builder, "--");
    g_strv_builder_addv(builder, (const char **)line->operands);
}

char *options_join_quoted(GStrvBuilder *builder)
{
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    for (char **argument = arguments; *argument; argument++) {
        if (g_regex_match_simple("^([\\w@%+:,./-][\\w@%+=:,./-]*|\\{\\w+\\})\\z", *argument,
                                 G_REGEX_RAW, 0))
            continue;
        g_autofree char *unquoted = *argument;
        *argument = g_shell_quote(unquoted);
    }
    return g_strjoinv(" ", arguments);
}

char *options_format_command(const CommandLine *line)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "epsim", line->usage->name, nullptr);
    options_append_arguments(line->occurrences, ROLE_SETTING | ROLE_AXIS | ROLE_PLAN, builder);
    options_append_operands(line, builder);
    return options_join_quoted(builder);
}
