#include "sim/cli/manual.h"

#include <string.h>

#include "sim/base/output_file.h"
#include "sim/cli/usage.h"
#include "sim/platform/platform.h"

static void append_roff(GString *page, const char *markup, const char *text)
{
    g_autoptr(GString) escaped = g_string_new(text);
    g_string_replace(escaped, "\\", "\\e", 0);
    g_string_replace(escaped, "-", "\\-", 0);
    g_string_replace(escaped, "'", "\\(aq", 0);
    g_string_append_printf(page, "%s%s\n", markup, escaped->str);
}

static GString *begin_page(const char *name, const char *summary)
{
    g_autofree char *uppercase_name = g_ascii_strup(name, -1);
    GString *page = g_string_new(nullptr);
    g_string_printf(page, ".TH %s 1 \"\" \"epsim %s\"\n.ad l\n.nh\n.SH NAME\n%s \\- ",
                    uppercase_name, EPSIM_VERSION, name);
    append_roff(page, "", summary);
    return page;
}

static void append_option(GString *page, const Option *option)
{
    g_autofree char *placeholder = option_format_placeholder(option);
    g_autofree char *names = option->short_name
                                 ? g_strdup_printf("-%c, --%s", option->short_name, option->name)
                                 : g_strconcat("--", option->name, nullptr);
    append_roff(page, ".TP\n\\fB", names);
    g_string_truncate(page, page->len - 1);
    append_roff(page, "\\fR \\fI", placeholder ? placeholder : "");
    append_roff(page, "\\fR", option->help);
}

static GString *build_command_page(const CommandUsage *usage)
{
    g_autofree char *name = g_strconcat("epsim-", usage->name, nullptr);
    GString *page = begin_page(name, usage->summary);
    g_string_append_printf(page, ".SH SYNOPSIS\n.B epsim %s\n", usage->name);
    append_roff(page, usage->id ? "[OPTION...] " : "", usage->operands);
    append_roff(page, ".SH DESCRIPTION\n", usage->details);
    if (usage->id)
        g_string_append(page, ".SH OPTIONS\n");
    for (const Option *option = option_table; option->name; option++)
        if (option->command_mask & usage->id)
            append_option(page, option);
    append_roff(page, ".SH EXAMPLE\n", usage->example);
    g_string_append(page, ".SH SEE ALSO\n.BR epsim (1)\n");
    return page;
}

static GString *build_main_page(void)
{
    GString *page = begin_page("epsim", main_usage.summary);
    append_roff(page, ".SH SYNOPSIS\n.B epsim\n", main_usage.operands);
    append_roff(page, ".SH DESCRIPTION\n", main_usage.details);
    g_string_append(page, ".SH COMMANDS\n");
    for (const CommandUsage *usage = usage_table; usage->name; usage++) {
        g_string_append_printf(page, ".TP\n.BR epsim\\-%s (1)\n", usage->name);
        append_roff(page, "", usage->summary);
    }
    append_roff(page, ".SH EXAMPLE\n", main_usage.example);
    return page;
}

static void append_command_completion(GString *script, const CommandUsage *usage)
{
    for (const Option *option = option_table; option->name; option++) {
        if (!(option->command_mask & usage->id) || !option->choices)
            continue;
        g_autofree char *choices = g_strdelimit(option_format_placeholder(option), "|", ' ');
        g_string_append_printf(script, "    '%s --%s') words='%s' ;;\n", usage->name, option->name,
                               choices);
    }
    g_string_append_printf(script, "    '%s '*) [[ $2 == -* ]] && words='--help", usage->name);
    for (const Option *option = option_table; option->name; option++)
        if (option->command_mask & usage->id)
            g_string_append_printf(script, " --%s", option->name);
    g_string_append(script, "' ;;\n");
}

static GString *build_completion_script(void)
{
    GString *script = g_string_new("# Bash completion for epsim.\n_epsim() {\n    local words=\n"
                                   "    case \"${COMP_WORDS[1]} $3\" in\n"
                                   "    *\" $1\") words='--help --version");
    for (const CommandUsage *usage = usage_table; usage->name; usage++)
        g_string_append_printf(script, " %s", usage->name);
    g_string_append(script,
                    "' ;;\n    'platform platform') words='list show import properties' ;;\n"
                    "    *' -p' | *' --platform' | 'platform show')\n        words='");
    g_autofree const char **builtin_names = platform_list_builtin_names();
    for (const char **name = builtin_names; *name; name++)
        g_string_append_printf(script, "%s ", *name);
    g_string_append(script, "' ;;\n");
    for (const CommandUsage *usage = usage_table; usage->name; usage++)
        append_command_completion(script, usage);
    g_string_append(script,
                    "    esac\n    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$2\")\n}\n"
                    "complete -o default -F _epsim epsim\n");
    return script;
}

/* Writes `text` to `name` under `directory`, and frees `text`. */
static bool write_file(const char *directory, const char *name, GString *text, GError **error)
{
    g_autofree char *contents = g_string_free(text, false);
    g_autofree char *path = g_build_filename(directory, name, nullptr);
    g_autofree char *parent_directory = g_path_get_dirname(path);
    g_mkdir_with_parents(parent_directory, 0755);
    return output_file_write(path, contents, error);
}

bool manual_write_files(const char *directory, GError **error)
{
    for (const CommandUsage *usage = usage_table; usage->name; usage++) {
        g_autofree char *name = g_strdup_printf("man/man1/epsim-%s.1", usage->name);
        if (!write_file(directory, name, build_command_page(usage), error))
            return false;
    }
    return write_file(directory, "man/man1/epsim.1", build_main_page(), error) &&
           write_file(directory, "bash-completion/completions/epsim", build_completion_script(),
                      error);
}
