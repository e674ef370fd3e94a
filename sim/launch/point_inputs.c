#include "sim/launch/point_inputs.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "sim/base/diag.h"
#include "sim/base/output_file.h"
#include "sim/base/text_file.h"
#include "sim/config/expression.h"
#include "sim/config/option_table.h"
#include "sim/config/placeholder.h"
#include "sim/mpi/topo/cartesian.h"

static constexpr size_t MAX_TEMPLATE_BYTES = 16 << 20;

typedef struct {
    const RunConfig *config;
    GHashTable *variables;
    bool is_dry_run;
} InputExpansion;

static char *get_pair_name(const char *pair)
{
    return g_strndup(pair, strcspn(pair, "="));
}

static const char *get_pair_value(const char *pair)
{
    return strchr(pair, '=') + 1;
}

static void define_count(GHashTable *variables, const char *name, int count)
{
    g_hash_table_insert(variables, g_strdup(name), g_strdup_printf("%d", count));
}

static void define_factors(GHashTable *variables, int product, const char *const *names)
{
    const int factor_count = (int)g_strv_length((char **)names);
    int factors[3];
    cart_compute_balanced_dims(product, factor_count, factors);
    for (int i = 0; i < factor_count; i++)
        define_count(variables, names[i], factors[i]);
}

/* The key of an option in the "config" of a result would collide with a parameter in labels. */
static bool check_param_name(const char *name, GError **error)
{
    if (name[expression_get_name_length(name)])
        return diag_fail(error,
                         "--param: '%s' is not a name of letters, digits and '_' that starts with "
                         "a letter or '_'",
                         name);
    for (const Option *option = option_table; option->name; option++)
        if (option->kind != OPTION_PAIRS && g_strcmp0(option->json_key, name) == 0)
            return diag_fail(error, "--param: the name '%s' is reserved for --%s", name,
                             option->name);
    return true;
}

static GHashTable *create_variables(const RunConfig *config, GError **error)
{
    g_autoptr(GHashTable) variables =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    define_count(variables, "nodes", config->node_count);
    define_count(variables, "ppn", config->ppn);
    define_count(variables, "procs", config->process_count);
    define_count(variables, "threads", config->thread_count);
    if (config->endpoint_count)
        define_count(variables, "endpoints", config->endpoint_count);
    define_factors(variables, config->process_count, (const char *[]){ "rows", "cols", nullptr });
    define_factors(variables, config->process_count, (const char *[]){ "px", "py", "pz", nullptr });
    define_factors(variables, config->thread_count, (const char *[]){ "tz", "ty", "tx", nullptr });
    for (char **pair = config->params; pair && *pair; pair++) {
        g_autofree char *name = get_pair_name(*pair);
        if (!check_param_name(name, error))
            return nullptr;
        g_hash_table_insert(variables, g_steal_pointer(&name), g_strdup(get_pair_value(*pair)));
    }
    return g_steal_pointer(&variables);
}

/* `origin` describes `text` in an error message. */
static char *expand_text(const InputExpansion *expansion, const char *origin, const char *text,
                         GError **error)
{
    char *expanded = placeholder_expand(text, expansion->variables, error);
    if (!expanded)
        g_prefix_error(error, "%s '%s': ", origin, text);
    return expanded;
}

static bool expand_arguments(const InputExpansion *expansion, char **argv, GError **error)
{
    for (char **argument = argv + 1; *argument; argument++) {
        g_autofree char *expanded = expand_text(expansion, "the argument", *argument, error);
        if (!expanded)
            return false;
        if (!expansion->is_dry_run)
            *argument = g_steal_pointer(&expanded);
    }
    return true;
}

static bool set_variable(const InputExpansion *expansion, const char *pair, GError **error)
{
    g_autofree char *name = get_pair_name(pair);
    if (strcmp(name, "OMP_NUM_THREADS") == 0)
        return diag_fail(error, "--env: set OMP_NUM_THREADS with -t");
    g_autofree char *value = expand_text(expansion, "--env", get_pair_value(pair), error);
    if (value && !expansion->is_dry_run)
        g_setenv(name, value, true);
    return value;
}

/* The file is rewritten in place, because a rename would not keep the lock. */
static bool write_locked_file(const char *path, const char *text, GError **error)
{
    const int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (fd >= 0 && flock(fd, LOCK_EX) == 0 && ftruncate(fd, 0) == 0 && dprintf(fd, "%s", text) >= 0)
        return true;
    diag_fail(error, "--template: cannot write '%s': %s", path, g_strerror(errno));
    if (fd >= 0)
        close(fd);
    return false;
}

/* `outputs` holds the output paths of the preceding templates. */
static bool check_template_output(const RunConfig *config, const char *path,
                                  const GPtrArray *outputs, GError **error)
{
    g_auto(GStrv) templates = point_inputs_list_templates(config);
    g_autoptr(GPtrArray) used_paths = g_ptr_array_new();
    g_ptr_array_extend(used_paths, (GPtrArray *)outputs, nullptr, nullptr);
    for (char **template = templates; *template; template++)
        g_ptr_array_add(used_paths, *template);
    for (int i = 0; i < config->app_count; i++)
        g_ptr_array_add(used_paths, config->apps[i].argv[0]);
    g_ptr_array_add(used_paths, config->platform);
    g_ptr_array_add(used_paths, config->hostfile_path);
    g_ptr_array_add(used_paths, config->json_path);
    for (guint i = 0; i < used_paths->len; i++)
        if (used_paths->pdata[i] && output_file_would_replace(path, used_paths->pdata[i]))
            return diag_fail(error, "--template would overwrite '%s', which the run also uses",
                             path);
    return true;
}

/* A template is not decoded, so that the program reads the encoding and line ends as saved. */
static char *read_template(const char *path, GError **error)
{
    g_autoptr(GString) bytes = text_file_read_bytes(path, MAX_TEMPLATE_BYTES, error);
    if (bytes && strlen(bytes->str) != bytes->len)
        diag_fail(error, "%s: the template contains a NUL byte; save it as UTF-8", path);
    else if (bytes)
        return g_string_free(g_steal_pointer(&bytes), false);
    return nullptr;
}

static bool expand_template(const InputExpansion *expansion, const char *pair, GPtrArray *outputs,
                            GError **error)
{
    g_autofree char *path = get_pair_name(pair);
    g_autofree char *output_path =
        expand_text(expansion, "--template", get_pair_value(pair), error);
    g_autofree char *template = output_path ? read_template(path, error) : nullptr;
    if (!template || !check_template_output(expansion->config, output_path, outputs, error))
        return false;
    g_ptr_array_add(outputs, g_strdup(output_path));
    g_autofree char *text = placeholder_expand(template, expansion->variables, error);
    if (!text)
        g_prefix_error(error, "%s: ", path);
    return text && (expansion->is_dry_run || write_locked_file(output_path, text, error));
}

static bool expand_inputs(const RunConfig *config, bool is_dry_run, GError **error)
{
    g_autoptr(GHashTable) variables = create_variables(config, error);
    g_autoptr(GPtrArray) outputs = g_ptr_array_new_with_free_func(g_free);
    const InputExpansion expansion = { config, variables, is_dry_run };
    bool is_valid = variables;
    for (int i = 0; is_valid && i < config->app_count; i++)
        is_valid = expand_arguments(&expansion, config->apps[i].argv, error);
    for (char **pair = config->environment; is_valid && pair && *pair; pair++)
        is_valid = set_variable(&expansion, *pair, error);
    for (char **pair = config->templates; is_valid && pair && *pair; pair++)
        is_valid = expand_template(&expansion, *pair, outputs, error);
    return is_valid;
}

bool point_inputs_check(const RunConfig *config, GError **error)
{
    return expand_inputs(config, true, error);
}

bool point_inputs_apply(RunConfig *config, GError **error)
{
    return expand_inputs(config, true, error) && expand_inputs(config, false, error);
}

GStrv point_inputs_list_templates(const RunConfig *config)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    for (char **pair = config->templates; pair && *pair; pair++)
        g_ptr_array_add(paths, get_pair_name(*pair));
    g_ptr_array_add(paths, nullptr);
    return (GStrv)g_ptr_array_free(g_steal_pointer(&paths), false);
}

static bool is_variable_in_texts(char *const *texts, const char *name)
{
    for (; texts && *texts; texts++)
        if (placeholder_uses_variable(*texts, name))
            return true;
    return false;
}

bool point_inputs_use_variable(char *const *operands, const RunConfig *config, const char *name)
{
    g_auto(GStrv) paths = point_inputs_list_templates(config);
    for (char **path = paths; *path; path++) {
        g_autofree char *template = read_template(*path, nullptr);
        if (template && placeholder_uses_variable(template, name))
            return true;
    }
    return is_variable_in_texts(operands, name) ||
           is_variable_in_texts(config->environment, name) ||
           is_variable_in_texts(config->templates, name);
}
