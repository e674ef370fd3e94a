#include "sim/cli/mpiexec.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sim/base/diag.h"
#include "sim/config/option_table.h"
#include "sim/platform/platform.h"

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, nullptr })

static constexpr int MAX_COUNT = 1 << 20;

typedef enum { RESOURCE_NODE, RESOURCE_PACKAGE, RESOURCE_NUMA, RESOURCE_CORE } Resource;

typedef struct {
    GPtrArray *options; /* of `epsim run`, each as --name or --name=value; owned */
    char **cursor;      /* the next argument of mpiexec */
    const char *directory;
    Resource resource;
    int processes_per_resource, cores_per_process; /* 0 if not given */
    int ambiguous_count;                           /* the value of -N; 0 if not given */
    bool has_local_environment;
    GError **error;
} Translator;

static void add_option(Translator *translator, const char *name, const char *value)
{
    g_ptr_array_add(translator->options,
                    g_strconcat("--", name, value ? "=" : nullptr, value, nullptr));
}

static void add_count_option(Translator *translator, const char *name, int64_t count)
{
    g_ptr_array_add(translator->options, g_strdup_printf("--%s=%" G_GINT64_FORMAT, name, count));
}

/* Returns the value of each occurrence of option `name` so far. The caller frees only the array. */
static GPtrArray *get_option_values(const Translator *translator, const char *name)
{
    GPtrArray *values = g_ptr_array_new_null_terminated(1, nullptr, true);
    g_autofree char *prefix = g_strconcat("--", name, "=", nullptr);
    for (guint i = 0; i < translator->options->len; i++)
        if (g_str_has_prefix(translator->options->pdata[i], prefix))
            g_ptr_array_add(values, (char *)translator->options->pdata[i] + strlen(prefix));
    return values;
}

static char *get_last_value(const Translator *translator, const char *name)
{
    g_autoptr(GPtrArray) values = get_option_values(translator, name);
    return values->len > 0 ? values->pdata[values->len - 1] : nullptr;
}

static bool parse_count(Translator *translator, const char *text, int *count)
{
    guint64 number = 0;
    if (!g_ascii_string_to_unsigned(text, 10, 1, MAX_COUNT, &number, nullptr))
        return diag_fail(translator->error, "'%.60s' is not a count from 1 to %d", text, MAX_COUNT);
    *count = (int)number;
    return true;
}

/* Returns epsim's name for the lower-case hardware `level`. */
static const char *translate_level(const char *level)
{
    if (g_str_equal(level, "socket"))
        return "package";
    return g_strv_contains(NAMES("slot", "hwthread"), level) ? "core" : level;
}

/* Parses `fields`, which follow "ppr:". */
static bool parse_ppr(Translator *translator, char **fields)
{
    const char *const *resource_names = NAMES("node", "package", "numa", "core");
    for (int i = 0; fields[0] && fields[1] && resource_names[i]; i++)
        if (g_str_equal(translate_level(fields[1]), resource_names[i])) {
            translator->resource = (Resource)i;
            return parse_count(translator, fields[0], &translator->processes_per_resource);
        }
    return diag_fail(translator->error,
                     "write ppr:COUNT:LEVEL, where LEVEL is node, socket, numa or core");
}

static bool translate_map_by(Translator *translator, const char *value)
{
    g_autofree char *lowercase = g_ascii_strdown(value, -1);
    g_auto(GStrv) fields = g_strsplit_set(lowercase, ":,", -1);
    const char *level = translate_level(fields[0]);
    const bool is_ppr = g_str_equal(level, "ppr");
    if (is_ppr && !parse_ppr(translator, fields + 1))
        return false;
    if (!is_ppr && *level)
        add_option(translator, "map-by",
                   g_str_equal(level, "node")   ? "cyclic"
                   : g_str_equal(level, "core") ? "block"
                                                : level);

    for (char **modifier = fields + (is_ppr ? 3 : 1); *modifier; modifier++) {
        if (g_strv_contains(NAMES("oversubscribe", "nooversubscribe"), *modifier))
            continue;
        if (!g_str_has_prefix(*modifier, "pe="))
            return diag_fail(translator->error,
                             "the modifier '%.60s' is not supported; use PE=COUNT or OVERSUBSCRIBE",
                             *modifier);
        if (!parse_count(translator, *modifier + strlen("pe="), &translator->cores_per_process))
            return false;
    }
    return true;
}

static bool translate_bind_to(Translator *translator, const char *value)
{
    g_autofree char *level = g_ascii_strdown(value, -1);
    if (g_str_has_suffix(level, ":overload-allowed"))
        *strrchr(level, ':') = '\0';
    add_option(translator, "bind-to", translate_level(level));
    return true;
}

static bool translate_npersocket(Translator *translator, const char *value)
{
    translator->resource = RESOURCE_PACKAGE;
    return parse_count(translator, value, &translator->processes_per_resource);
}

static bool translate_cpus_per_proc(Translator *translator, const char *value)
{
    return parse_count(translator, value, &translator->cores_per_process);
}

/* -N is the node count in `epsim run` and Slurm, but the processes per node in Open MPI. Accepts it
 * only where Open MPI's meaning is impossible or gives the same job. */
static bool check_ambiguous_count(const Translator *translator)
{
    const int64_t count = translator->ambiguous_count;
    const char *process_count = get_last_value(translator, "procs");
    if (count == 0 || get_last_value(translator, "ppn") || translator->processes_per_resource ||
        (!get_last_value(translator, "hostfile") &&
         (process_count ? g_ascii_strtoll(process_count, nullptr, 10) : 1) == count * count))
        return true;
    return diag_fail(translator->error,
                     "-N %d is ambiguous: write --nodes %d for the node count, as in Slurm, or "
                     "-npernode %d for the processes per node, as in Open MPI",
                     (int)count, (int)count, (int)count);
}

/* In both launchers, a host without a count has one slot. The list becomes an in-memory host file,
 * which stays open until the process exits. */
static bool translate_hosts(Translator *translator, const char *value)
{
    const int fd = memfd_create("hosts", MFD_CLOEXEC);
    if (fd < 0 || dprintf(fd, "%s%s\n", value, strchr(value, ':') ? "" : " 1") < 0)
        return diag_fail(translator->error, "cannot store the host list: %s", g_strerror(errno));
    g_ptr_array_add(translator->options, g_strdup_printf("--hostfile=/dev/fd/%d", fd));
    return true;
}

/* `value` is NAME=VALUE, or the NAME of a variable that processes inherit anyway. */
static bool export_variable(Translator *translator, const char *value)
{
    g_auto(GStrv) parts = g_strsplit(value, "=", 2);
    return !parts[1] || g_setenv(parts[0], parts[1], true) ||
           diag_fail(translator->error, "'%.60s' is not of the form NAME=VALUE", value);
}

/* MPICH takes NAME VALUE or NAME=VALUE. */
static bool set_global_variable(Translator *translator, const char *value)
{
    if (strchr(value, '='))
        return export_variable(translator, value);
    if (!*translator->cursor)
        return diag_fail(translator->error, "the variable %.60s needs a value", value);
    g_autofree char *assignment = g_strconcat(value, "=", *translator->cursor++, nullptr);
    return export_variable(translator, assignment);
}

static bool set_local_variable(Translator *translator, const char *value)
{
    translator->has_local_environment = true;
    return set_global_variable(translator, value);
}

static bool set_directory(Translator *translator, const char *value)
{
    translator->directory = g_intern_string(value);
    return true;
}

static bool ignore_mca_parameter(Translator *translator, const char *value)
{
    if (!*translator->cursor++)
        return diag_fail(translator->error, "the parameter %.60s needs a value", value);
    diag_print("notice: the MCA parameter %.60s is ignored; the platform describes the MPI library",
               value);
    return true;
}

/* Names have no leading dashes: both launchers accept one or two. */
static const struct {
    const char *const *names;
    bool takes_value;
    const char *run_option; /* the equivalent option of `epsim run`, if `translate` is nullptr */
    bool (*translate)(Translator *translator, const char *value);
} launcher_options[] = {
    { NAMES("n", "np", "c"), true, .run_option = "procs" },
    { NAMES("ppn", "npernode", "perhost"), true, .run_option = "ppn" },
    { NAMES("pernode"), false, .run_option = "ppn=1" },
    { NAMES("f", "hostfile", "machinefile"), true, .run_option = "hostfile" },
    { NAMES("rr", "bynode"), false, .run_option = "map-by=cyclic" },
    { NAMES("l", "prepend-rank", "tag-output"), false, .run_option = "label-output" },
    { NAMES("timeout"), true, .run_option = "time-limit" },
    { NAMES("map-by"), true, .translate = translate_map_by },
    { NAMES("bind-to"), true, .translate = translate_bind_to },
    { NAMES("npersocket"), true, .translate = translate_npersocket },
    { NAMES("cpus-per-proc", "cpus-per-rank"), true, .translate = translate_cpus_per_proc },
    { NAMES("H", "host", "hosts", "hostlist"), true, .translate = translate_hosts },
    { NAMES("x"), true, .translate = export_variable },
    { NAMES("genv"), true, .translate = set_global_variable },
    { NAMES("env"), true, .translate = set_local_variable },
    { NAMES("wdir", "wd"), true, .translate = set_directory },
    { NAMES("mca", "gmca", "prtemca", "pmixmca"), true, .translate = ignore_mca_parameter },
    /* These are epsim's behaviour already, or concern only how real processes are started. */
    { NAMES("oversubscribe", "allow-run-as-root", "genvall", "envall"), .takes_value = false },
    { NAMES("launcher", "bootstrap", "iface", "prefix"), .takes_value = true },
};

/* Returns `attached_value` or else the next argument; nullptr with an error if that is empty. */
static const char *take_value(Translator *translator, const char *attached_value)
{
    const char *value =
        attached_value || !*translator->cursor ? attached_value : *translator->cursor++;
    if (value && *value)
        return value;
    diag_fail(translator->error, "a value is required");
    return nullptr;
}

/* Passes on `argument`, which is --name, --name=value, -x or -xvalue. */
static bool pass_run_option(Translator *translator, const char *argument, const char *name,
                            const char *attached_value)
{
    const bool is_long = argument[1] == '-';
    const Option *option = is_long ? option_find(name) : nullptr;
    for (const Option *row = option_table; !is_long && row->name; row++)
        if (row->short_name == name[0] && (!name[1] || g_ascii_isdigit(name[1])))
            option = row;
    if (!option) {
        g_ptr_array_add(translator->options, g_strdup(argument)); /* `epsim run` reports it */
        return true;
    }
    const char *value = !is_long && name[1] ? name + 1 : attached_value;
    if (option->kind != OPTION_FLAG && !(value = take_value(translator, value)))
        return false;
    add_option(translator, option->name, value);
    return is_long || name[0] != 'N' ||
           parse_count(translator, value, &translator->ambiguous_count);
}

static bool translate_option(Translator *translator, const char *argument)
{
    g_auto(GStrv) parts = g_strsplit(argument + 1 + (argument[1] == '-'), "=", 2);
    if (argument[1] == '-' && g_str_equal(parts[0], "env")) /* unlike MPICH's -env */
        return pass_run_option(translator, argument, parts[0], parts[1]);
    for (size_t i = 0; i < G_N_ELEMENTS(launcher_options); i++) {
        if (!g_strv_contains(launcher_options[i].names, parts[0]))
            continue;
        const char *value = parts[1];
        if (launcher_options[i].takes_value && !(value = take_value(translator, value)))
            return false;
        if (launcher_options[i].run_option)
            add_option(translator, launcher_options[i].run_option, value);
        return !launcher_options[i].translate || launcher_options[i].translate(translator, value);
    }
    return pass_run_option(translator, argument, parts[0], parts[1]);
}

/* Adds the --ppn and --threads that ppr and PE imply on the platform's first node type. */
static bool add_node_layout(Translator *translator)
{
    if (!translator->processes_per_resource && !translator->cores_per_process)
        return true;
    g_autoptr(GPtrArray) overrides = get_option_values(translator, "set");
    const RunConfig config = { .platform = get_last_value(translator, "platform"),
                               .overrides = (char **)overrides->pdata };
    g_autoptr(Platform) platform = platform_read(&config, translator->error);
    if (!platform)
        return false;
    const Topology *topology = ((const NodeType *)platform->node_types->pdata[0])->topology;
    const int64_t resource_counts[] = { 1, topology->package_count, topology->numa_count,
                                        topology->core_count };
    const bool has_thread_count =
        g_getenv("OMP_NUM_THREADS") || get_last_value(translator, "threads");
    if (translator->processes_per_resource)
        add_count_option(translator, "ppn",
                         translator->processes_per_resource *
                             resource_counts[translator->resource]);
    else if (has_thread_count && !get_last_value(translator, "ppn") &&
             !get_last_value(translator, "hostfile") && !get_last_value(translator, "nodes") &&
             get_last_value(translator, "procs"))
        add_count_option(translator, "ppn",
                         MAX(1, topology->core_count / translator->cores_per_process));
    if (translator->cores_per_process && !has_thread_count)
        add_count_option(translator, "threads", translator->cores_per_process);
    return true;
}

/* The files that options name stay relative to the original directory. */
static bool enter_directory(Translator *translator)
{
    for (guint i = 0; i < translator->options->len; i++) {
        g_auto(GStrv) parts = g_strsplit(translator->options->pdata[i], "=", 2);
        const Option *option = parts[1] ? option_find(parts[0] + strspn(parts[0], "-")) : nullptr;
        if (option &&
            ((option->kind == OPTION_INPUT && g_file_test(parts[1], G_FILE_TEST_EXISTS)) ||
             (option->kind == OPTION_OUTPUT && !g_str_equal(parts[1], "-")))) {
            g_autofree char *path = g_canonicalize_filename(parts[1], nullptr);
            g_free(translator->options->pdata[i]);
            translator->options->pdata[i] = g_strconcat(parts[0], "=", path, nullptr);
        }
    }
    g_autofree char *directory = g_canonicalize_filename(translator->directory, nullptr);
    return (chdir(directory) == 0 && g_setenv("PWD", directory, true)) ||
           diag_fail(translator->error, "-wdir: cannot enter %s: %s", translator->directory,
                     g_strerror(errno));
}

GStrv mpiexec_translate_arguments(char **arguments, GError **error)
{
    g_autoptr(GPtrArray) options = g_ptr_array_new_null_terminated(1, g_free, true);
    Translator translator = { .options = options, .cursor = arguments, .error = error };
    for (const char *argument; (argument = *translator.cursor) && argument[0] == '-' &&
                               argument[1] && !g_str_equal(argument, "--");) {
        translator.cursor++;
        if (!translate_option(&translator, argument)) {
            g_prefix_error(error, "%.60s: ", argument);
            return nullptr;
        }
    }
    if ((translator.has_local_environment || translator.directory) &&
        g_strv_contains((const char *const *)translator.cursor, ":")) {
        diag_fail(
            error,
            "-env and -wdir for one of several programs are not supported; use -genv, or cd first");
        return nullptr;
    }
    if (!check_ambiguous_count(&translator) || !add_node_layout(&translator) ||
        (translator.directory && !enter_directory(&translator)))
        return nullptr;
    for (; *translator.cursor; translator.cursor++)
        g_ptr_array_add(options, g_strdup(*translator.cursor));
    return (GStrv)g_ptr_array_steal(options, nullptr);
}
