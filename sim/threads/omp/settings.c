#include "sim/threads/omp/settings.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "sim/base/diag.h"

DECLARE_ATTACHMENT(Process, ProcessOmp, process_find_omp, process_attach_omp)
DEFINE_ATTACHMENT(Process, process_find_omp)

static constexpr int MAX_THREAD_COUNT = 1 << 16;

static const char *const binding_names[] = {
    "false", "true", "primary", "close", "spread", nullptr
};
static const char *const schedule_names[] = { "static", "dynamic", "guided", "auto", nullptr };

void settings_reject_variable(Process *process, const char *name, const char *expected)
{
    g_autofree char *escaped_value = g_strescape(process_getenv(process, name), nullptr);
    diag_print("%s is \"%.80s\", but must be %s", name, escaped_value, expected);
    simulation_abort(process->simulation, RUN_FAILED, EXIT_BAD_INPUT);
}

char **settings_read_items(Process *process, const char *name, const char *separators)
{
    const char *value = process_getenv(process, name);
    g_autofree char *lowercase_value = g_strstrip(g_ascii_strdown(value ? value : "", -1));
    char **items = g_strsplit_set(lowercase_value, separators, -1);
    for (char **item = items; *item; item++)
        g_strstrip(*item);
    return items;
}

/* Returns -1 unless `text` is an integer from 0 to `max_value`. */
static int parse_number(const char *text, int max_value)
{
    guint64 number;
    return g_ascii_string_to_unsigned(text + (*text == '+'), 10, 0, max_value, &number, nullptr)
               ? (int)number
               : -1;
}

int settings_find_keyword(const char *text, const char *const *keywords)
{
    for (int i = 0; keywords[i]; i++)
        if (strcmp(text, keywords[i]) == 0)
            return i;
    return -1;
}

static int read_number(Process *process, const char *name, int min_value, int default_value)
{
    g_auto(GStrv) items = settings_read_items(process, name, "");
    if (!items[0])
        return default_value;
    const int number = parse_number(items[0], INT_MAX);
    if (number < min_value)
        settings_reject_variable(process, name,
                                 min_value > 0 ? "a positive integer" : "a non-negative integer");
    return number;
}

static bool read_flag(Process *process, const char *name, bool default_value)
{
    g_auto(GStrv) items = settings_read_items(process, name, "");
    if (!items[0])
        return default_value;
    const int keyword_index =
        settings_find_keyword(items[0], (const char *[]){ "false", "true", "0", "1", nullptr });
    if (keyword_index < 0)
        settings_reject_variable(process, name, "true or false");
    return keyword_index % 2;
}

static bool read_offload_requirement(Process *process)
{
    static const char *const policies[] = { "default", "mandatory", "disabled", nullptr };
    g_auto(GStrv) items = settings_read_items(process, "OMP_TARGET_OFFLOAD", "");
    const int policy = items[0] ? settings_find_keyword(items[0], policies) : 0;
    if (policy < 0)
        settings_reject_variable(process, "OMP_TARGET_OFFLOAD", "default, mandatory or disabled");
    return policy == 1;
}

static GArray *read_thread_counts(Process *process)
{
    g_auto(GStrv) items = settings_read_items(process, "OMP_NUM_THREADS", ",");
    GArray *counts = g_array_new(false, false, sizeof(int));
    for (char **item = items; *item; item++) {
        const int count = parse_number(*item, MAX_THREAD_COUNT);
        if (count < 1)
            settings_reject_variable(process, "OMP_NUM_THREADS",
                                     "an integer from 1 to 65536, or a list of such integers");
        g_array_append_val(counts, count);
    }
    if (counts->len == 0)
        g_array_append_val(counts, process->slot.core_count);
    return counts;
}

static GArray *read_bindings(Process *process)
{
    g_auto(GStrv) items = settings_read_items(process, "OMP_PROC_BIND", ",");
    GArray *bindings = g_array_new(false, false, sizeof(int));
    for (char **item = items; *item; item++) {
        const int policy =
            settings_find_keyword(strcmp(*item, "master") == 0 ? "primary" : *item, binding_names);
        if (policy < 0)
            settings_reject_variable(process, "OMP_PROC_BIND",
                                     "true, false, or a list of primary, close and spread");
        g_array_append_val(bindings, policy);
    }
    if (bindings->len == 0)
        g_array_append_vals(bindings, &(int){ process_getenv(process, "OMP_PLACES") != nullptr },
                            1);
    return bindings;
}

static OmpSchedule read_schedule(Process *process)
{
    static const char *const modifiers[] = { "monotonic", "nonmonotonic", nullptr };
    g_auto(GStrv) items = settings_read_items(process, "OMP_SCHEDULE", ":,");
    if (!items[0])
        return (OmpSchedule){ OMP_DYNAMIC, 1 };
    const int modifier = items[1] ? settings_find_keyword(items[0], modifiers) : -1;
    char **kind_items = items + (modifier >= 0);
    const int kind = OMP_STATIC + settings_find_keyword(kind_items[0], schedule_names);
    const int chunk_size =
        kind_items[1] ? parse_number(kind_items[1], INT_MAX) : kind != OMP_STATIC;
    if (kind < OMP_STATIC || chunk_size < 0 || g_strv_length(kind_items) > 2)
        settings_reject_variable(process, "OMP_SCHEDULE",
                                 "static, dynamic, guided or auto, as in \"guided,4\"");
    const bool monotonic = modifier == 0 || (modifier < 0 && kind == OMP_STATIC);
    return (OmpSchedule){ kind | (monotonic ? OMP_MONOTONIC : 0), chunk_size };
}

static size_t read_stack_bytes(Process *process, const char *name, size_t default_value)
{
    g_auto(GStrv) items = settings_read_items(process, name, "");
    if (!items[0])
        return default_value;
    char *unit;
    const guint64 number = g_ascii_strtoull(items[0], &unit, 10);
    const int unit_exponent =
        *unit ? settings_find_keyword(g_strchug(unit),
                                      (const char *[]){ "b", "k", "m", "g", nullptr })
              : 1;
    if (unit_exponent < 0 || number == 0 || number > (UINT64_C(1) << 36) >> (10 * unit_exponent))
        settings_reject_variable(process, name, "a size of at most 64G, such as 512K or 16M");
    return number << (10 * unit_exponent);
}

static int read_active_levels(Process *process, const ProcessOmp *omp)
{
    const bool has_level_list =
        omp->thread_counts_by_level->len > 1 || omp->binding_by_level->len > 1;
    const int default_levels =
        read_flag(process, "OMP_NESTED", has_level_list) ? OMP_SUPPORTED_ACTIVE_LEVELS : 1;
    const int levels = read_number(process, "OMP_MAX_ACTIVE_LEVELS", 0, default_levels);
    return MIN(levels, OMP_SUPPORTED_ACTIVE_LEVELS);
}

static const char *get_variable(Process *process, const char *name, const char *default_value)
{
    const char *value = process_getenv(process, name);
    return value ? value : default_value;
}

static void append_level_list(GString *text, const char *name, const GArray *values,
                              const char *const *value_names)
{
    g_string_append_printf(text, "  [host] %s = '", name);
    for (unsigned i = 0; i < values->len; i++) {
        const int value = g_array_index(values, int, i);
        g_autofree char *item =
            value_names ? g_ascii_strup(value_names[value], -1) : g_strdup_printf("%d", value);
        g_string_append_printf(text, "%s%s", i > 0 ? "," : "", item);
    }
    g_string_append(text, "'\n");
}

#define APPEND_SETTING(name, format, ...) \
    g_string_append_printf(text, "  [host] " name " = '" format "'\n", __VA_ARGS__)
#define APPEND_FLAG(name, flag) APPEND_SETTING(name, "%s", (flag) ? "TRUE" : "FALSE")

static void append_settings(GString *text, Process *process, const ProcessOmp *omp)
{
    const OmpControls *controls = &omp->initial_controls;
    g_autofree char *schedule_name =
        g_ascii_strup(schedule_names[(controls->schedule.kind & ~OMP_MONOTONIC) - OMP_STATIC], -1);
    APPEND_FLAG("OMP_DYNAMIC", controls->dynamic);
    APPEND_FLAG("OMP_NESTED", controls->max_active_levels > 1);
    append_level_list(text, "OMP_NUM_THREADS", omp->thread_counts_by_level, nullptr);
    APPEND_SETTING("OMP_SCHEDULE", "%s,%" PRIu64, schedule_name, controls->schedule.chunk_size);
    append_level_list(text, "OMP_PROC_BIND", omp->binding_by_level, binding_names);
    APPEND_SETTING("OMP_PLACES", "%s", get_variable(process, "OMP_PLACES", ""));
    APPEND_SETTING("OMP_STACKSIZE", "%zu", omp->stack_bytes);
    APPEND_SETTING("OMP_WAIT_POLICY", "%s", "PASSIVE");
    APPEND_SETTING("OMP_THREAD_LIMIT", "%d", controls->thread_limit);
    APPEND_SETTING("OMP_MAX_ACTIVE_LEVELS", "%d", controls->max_active_levels);
    APPEND_SETTING("OMP_NUM_TEAMS", "%d", omp->team_count);
    APPEND_SETTING("OMP_TEAMS_THREAD_LIMIT", "%d", omp->teams_thread_limit);
    APPEND_FLAG("OMP_CANCELLATION", omp->cancellation);
    APPEND_SETTING("OMP_DEFAULT_DEVICE", "%d", controls->device);
    APPEND_SETTING("OMP_MAX_TASK_PRIORITY", "%d", omp->max_task_priority);
    APPEND_FLAG("OMP_DISPLAY_AFFINITY", omp->display_affinity);
    APPEND_SETTING("OMP_AFFINITY_FORMAT", "%s", omp->affinity_format);
    APPEND_SETTING("OMP_ALLOCATOR", "%s",
                   get_variable(process, "OMP_ALLOCATOR", "omp_default_mem_alloc"));
    APPEND_SETTING("OMP_TARGET_OFFLOAD", "%s", omp->requires_offload ? "MANDATORY" : "DEFAULT");
}

void settings_print(Process *process, bool verbose)
{
    const ProcessOmp *omp = process_find_omp(process);
    g_autoptr(GString) text =
        g_string_new("\nOPENMP DISPLAY ENVIRONMENT BEGIN\n  _OPENMP = '202111'\n");
    append_settings(text, process, omp);
    if (verbose)
        APPEND_SETTING("GOMP_STACKSIZE", "%zu", omp->stack_bytes);
    process_restore_libc_context(process);
    fprintf(stderr, "%sOPENMP DISPLAY ENVIRONMENT END\n", text->str);
}

/* Only the first process prints, since a run may have thousands. */
static void print_settings_if_requested(Process *process)
{
    g_auto(GStrv) items = settings_read_items(process, "OMP_DISPLAY_ENV", "");
    const bool verbose = items[0] && strcmp(items[0], "verbose") == 0;
    if ((verbose || read_flag(process, "OMP_DISPLAY_ENV", false)) && process->id == 0)
        settings_print(process, verbose);
}

ProcessOmp *process_get_omp_settings(Process *process)
{
    if (process_find_omp(process))
        return process_find_omp(process);
    ProcessOmp *omp = process_attach_omp(process, g_new0(ProcessOmp, 1));
    omp->thread_counts_by_level = read_thread_counts(process);
    omp->binding_by_level = read_bindings(process);
    omp->stack_bytes =
        read_stack_bytes(process, "OMP_STACKSIZE", read_stack_bytes(process, "GOMP_STACKSIZE", 0));
    omp->cancellation = read_flag(process, "OMP_CANCELLATION", false);
    omp->max_task_priority = read_number(process, "OMP_MAX_TASK_PRIORITY", 0, 0);
    omp->team_count = read_number(process, "OMP_NUM_TEAMS", 1, 0);
    omp->teams_thread_limit = read_number(process, "OMP_TEAMS_THREAD_LIMIT", 1, 0);
    omp->requires_offload = read_offload_requirement(process);
    omp->display_affinity = read_flag(process, "OMP_DISPLAY_AFFINITY", false);
    omp->affinity_format =
        g_strdup(get_variable(process, "OMP_AFFINITY_FORMAT", "level %L thread %i affinity %A"));
    omp->initial_controls = (OmpControls){
        .thread_count = g_array_index(omp->thread_counts_by_level, int, 0),
        .thread_limit = read_number(process, "OMP_THREAD_LIMIT", 1, INT_MAX),
        .max_active_levels = read_active_levels(process, omp),
        .device = read_number(process, "OMP_DEFAULT_DEVICE", 0,
                              omp->requires_offload ? OMP_INVALID_DEVICE : 0),
        .dynamic = read_flag(process, "OMP_DYNAMIC", false),
        .schedule = read_schedule(process),
    };
    print_settings_if_requested(process);
    return omp;
}

OmpBinding process_get_omp_binding(Process *process, int level)
{
    const GArray *bindings = process_get_omp_settings(process)->binding_by_level;
    return g_array_index(bindings, int, MIN((unsigned)level, bindings->len - 1));
}
