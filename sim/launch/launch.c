#include "sim/launch/launch.h"

#include <stdckdint.h>
#include <string.h>

#include "sim/base/diag.h"
#include "sim/config/option_value.h"
#include "sim/launch/wrapper.h"
#include "sim/loader/loader.h"
#include "sim/mpi/coll/selection/selection.h"
#include "sim/replay/recording_file.h"

/* A colon that is not followed by a process count option is a program argument. */
static bool is_program_separator(char *const *operands)
{
    return strcmp(operands[0], ":") == 0 && operands[1] &&
           g_strv_contains((const char *const[]){ "-n", "-np", "--procs", nullptr }, operands[1]);
}

static bool parse_programs(char *const *operands, GArray *apps, GError **error)
{
    Config parsed = { 0 };
    for (;;) {
        if (!*operands)
            return diag_fail(error, "no program given; specify a program built with epsim-cc");
        int argument_count = 1;
        while (operands[argument_count] && !is_program_separator(operands + argument_count))
            argument_count++;
        const AppContext app = { .argv = g_new0(char *, argument_count + 1),
                                 .process_count = parsed.run.process_count };
        memcpy(app.argv, operands, argument_count * sizeof *operands);
        g_array_append_val(apps, app);
        operands += argument_count;
        if (!*operands)
            return true;
        if (!option_apply_value(option_find("procs"), operands[2] ? operands[2] : "", &parsed,
                                error))
            return false;
        operands += 3;
    }
}

static bool resolve_process_counts(RunConfig *config, GError **error)
{
    int64_t other_process_count = 0;
    for (int i = 1; i < config->app_count; i++)
        other_process_count += config->apps[i].process_count;
    const int64_t slot_count = (int64_t)config->node_count * config->ppn;
    const int64_t first_process_count = config->process_count ? config->process_count
                                        : slot_count          ? slot_count - other_process_count
                                                              : 1;
    if (first_process_count < 1)
        return diag_fail(error, "-N and --ppn leave no slot for a process of '%s'",
                         config->apps[0].argv[0]);
    int total_process_count;
    if (ckd_add(&total_process_count, first_process_count, other_process_count))
        return diag_fail(error, "the programs have more than %d processes in total", G_MAXINT);
    config->apps[0].process_count = (int)first_process_count;
    config->process_count = total_process_count;
    return true;
}

bool launch_parse_programs(char *const *operands, RunConfig *config, GError **error)
{
    g_autoptr(GArray) apps = g_array_new(false, false, sizeof(AppContext));
    if (!parse_programs(operands, apps, error))
        return false;
    config->app_count = (int)apps->len;
    config->apps = g_array_steal(apps, nullptr);
    return config->app_count == 1 || resolve_process_counts(config, error);
}

void launch_clear_programs(RunConfig *config)
{
    for (int i = 0; i < config->app_count; i++)
        g_free(config->apps[i].argv);
    g_clear_pointer(&config->apps, g_free);
    config->app_count = 0;
}

bool launch_check_algorithms(const RunConfig *config, GError **error)
{
    for (char **choice = config->algorithms; choice && *choice; choice++)
        if (!coll_validate_selection(*choice, error))
            return false;
    return true;
}

GStrv launch_find_programs(char *const *operands, GError **error)
{
    g_autoptr(GArray) apps = g_array_new(false, false, sizeof(AppContext));
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    bool found = parse_programs(operands, apps, error);
    for (guint i = 0; i < apps->len; i++) {
        g_autofree char **argv = g_array_index(apps, AppContext, i).argv;
        g_autofree char *path = found ? wrapper_find_script(argv[0]) : nullptr;
        if (found && !path && recording_has_magic(argv[0]))
            path = g_strdup(argv[0]);
        if (found && !path)
            path = loader_find_program(argv[0], ".", error);
        if ((found = path != nullptr))
            g_strv_builder_add(paths, path);
    }
    return found ? g_strv_builder_end(paths) : nullptr;
}
