#include "sim/api/libc/paths/system_files.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sim/api/libc/system_info.h"
#include "sim/base/diag.h"
#include "sim/loader/loader.h"
#include "sim/runtime/memory/memory_tracker.h"
#include "sim/runtime/program_hooks.h"

/* Appends a file's contents to `text`. `index` is the number in its path, as in cpu3. Returns false
 * if the node has no such file. */
typedef bool FileFormatter(GString *text, Process *process, int index);

#define DEFINE_FORMATTER(name) \
    static bool name(GString *text, [[maybe_unused]] Process *process, [[maybe_unused]] int index)

#define DEFINE_LINE_FORMATTER(name, exists, format, ...)                          \
    DEFINE_FORMATTER(name)                                                        \
    {                                                                             \
        [[maybe_unused]] const Topology *topology = process->slot.node->topology; \
        if (!(exists))                                                            \
            return false;                                                         \
        g_string_append_printf(text, format "\n", __VA_ARGS__);                   \
        return true;                                                              \
    }

static char *get_command_name(const Process *process)
{
    static char name[16];
    g_strlcpy(name, basename(process->app->argv[0]), sizeof name);
    return name;
}

static long get_resident_pages(const Process *process)
{
    return memory_tracker_get_process_bytes(process) / getpagesize();
}

DEFINE_LINE_FORMATTER(format_host_name, true, "%s", process->slot.node->name)
DEFINE_LINE_FORMATTER(format_command_name, true, "%s", get_command_name(process))
DEFINE_LINE_FORMATTER(format_uptime, true, "%.2f 0.00", ps_to_seconds(thread_current->clock_ps))
DEFINE_LINE_FORMATTER(format_statm, true, "%1$ld %1$ld 0 0 0 %1$ld 0", get_resident_pages(process))
DEFINE_LINE_FORMATTER(format_core_range, true, "0-%d", topology->core_count - 1)
DEFINE_LINE_FORMATTER(format_numa_range, true, "0-%d", topology->numa_count - 1)
DEFINE_LINE_FORMATTER(format_core_id, index < topology->core_count, "%d", index)
DEFINE_LINE_FORMATTER(format_package_id, index < topology->core_count, "%d",
                      topology->cores[index].package)

DEFINE_FORMATTER(format_numa_cores)
{
    const Topology *topology = process->slot.node->topology;
    if (index >= topology->numa_count)
        return false;
    const IntRange cores = topology->numas[index];
    g_string_append_printf(text, "%d-%d\n", cores.first, cores.first + cores.count - 1);
    return true;
}

static bool append_strings(GString *text, char *const *strings)
{
    for (; strings && *strings; strings++)
        g_string_append_len(text, *strings, (gssize)strlen(*strings) + 1);
    return true;
}

DEFINE_FORMATTER(format_command_line)
{
    return append_strings(text, process->app->argv);
}

DEFINE_FORMATTER(format_environment)
{
    return append_strings(text, libc_context_get_environment(&process->context));
}

DEFINE_FORMATTER(format_status)
{
    const long peak_kib = memory_tracker_get_process_peak(process) / 1024;
    const long current_kib = memory_tracker_get_process_bytes(process) / 1024;
    g_string_append_printf(text, "Name:\t%s\nState:\tR (running)\nTgid:\t%d\nPid:\t%d\nPPid:\t%d\n",
                           get_command_name(process), process_get_pid(process),
                           process_get_pid(process), FIRST_PID - 1);
    g_string_append_printf(text,
                           "VmPeak:\t%1$8ld kB\nVmSize:\t%2$8ld kB\nVmHWM:\t%1$8ld "
                           "kB\nVmRSS:\t%2$8ld kB\nVmData:\t%2$8ld kB\n",
                           peak_kib, current_kib);
    g_string_append_printf(text, "Threads:\t%d\nCpus_allowed_list:\t", process->thread_count);
    system_info_append_allowed_cores(text);
    g_string_append_printf(text, "\nMems_allowed_list:\t0-%d\n",
                           process->slot.node->topology->numa_count - 1);
    return true;
}

/* proc(5) numbers the fields from 1. Those that are not simulated are 0. */
DEFINE_FORMATTER(format_stat)
{
    enum {
        PPID = 4,
        UTIME = 14,
        NUM_THREADS = 20,
        VSIZE = 23,
        RSS = 24,
        PROCESSOR = 39,
        LAST = 52
    };
    const long fields[LAST + 1] = {
        [PPID] = FIRST_PID - 1,
        [UTIME] = system_info_get_cpu_time(process) / (SECOND / sysconf(_SC_CLK_TCK)),
        [NUM_THREADS] = process->thread_count,
        [VSIZE] = memory_tracker_get_process_bytes(process),
        [RSS] = get_resident_pages(process),
        [PROCESSOR] = system_info_get_current_core(),
    };
    g_string_append_printf(text, "%d (%s) R", process_get_pid(process), get_command_name(process));
    for (int i = PPID; i <= LAST; i++)
        g_string_append_printf(text, " %ld", fields[i]);
    g_string_append_c(text, '\n');
    return true;
}

DEFINE_FORMATTER(format_meminfo)
{
    g_string_append_printf(
        text,
        "MemTotal:       %1$8ld kB\nMemFree:        %2$8ld kB\nMemAvailable:   %2$8ld kB\n"
        "Buffers:               0 kB\nCached:                0 kB\nSwapTotal:             0 "
        "kB\nSwapFree:              0 kB\n",
        (long)(process->slot.node->params->ram_bytes / 1024), system_info_get_free_bytes() / 1024);
    return true;
}

/* The code runs on the host's processor, so the model and the instruction set are the host's. */
DEFINE_FORMATTER(format_cpuinfo)
{
    static const char *const host_keys[] = { "vendor_id", "cpu family", "model", "cpu MHz",
                                             "flags",     "Features",   "CPU " };
    g_autofree char *host_text = nullptr;
    g_file_get_contents("/proc/cpuinfo", &host_text, nullptr, nullptr);
    g_auto(GStrv) lines = g_strsplit(host_text ?: "", "\n", -1);
    g_autoptr(GString) host_lines = g_string_new(nullptr);
    for (char **line = lines; *line && **line; line++)
        for (size_t i = 0; i < G_N_ELEMENTS(host_keys); i++)
            if (g_str_has_prefix(*line, host_keys[i]))
                g_string_append_printf(host_lines, "%s\n", *line);
    const Topology *topology = process->slot.node->topology;
    for (int core = 0; core < topology->core_count; core++) {
        const int package = topology->cores[core].package;
        const IntRange cores = topology->packages[package];
        g_string_append_printf(text,
                               "processor\t: %d\n%sphysical id\t: %d\nsiblings\t: %d\ncore id\t\t: "
                               "%d\ncpu cores\t: %d\n\n",
                               core, host_lines->str, package, cores.count, core, cores.count);
    }
    return true;
}

/* The first matching pattern applies. Without a formatter, the file is refused. */
static const struct {
    const char *pattern;
    FileFormatter *format;
} simulated_files[] = {
    { "/etc/hostname", format_host_name },
    { "/proc/sys/kernel/hostname", format_host_name },
    { "/proc/cpuinfo", format_cpuinfo },
    { "/proc/meminfo", format_meminfo },
    { "/proc/uptime", format_uptime },
    { "/proc/@(stat|loadavg|vmstat)", nullptr },
    { "/proc/self/cmdline", format_command_line },
    { "/proc/self/comm", format_command_name },
    { "/proc/self/environ", format_environment },
    { "/proc/self/stat", format_stat },
    { "/proc/self/statm", format_statm },
    { "/proc/self/status", format_status },
    { "/proc/self/@(io|limits|numa_maps|sched|schedstat|smaps|smaps_rollup|task|task/*)", nullptr },
    { "/sys/devices/system/cpu/@(online|possible|present)", format_core_range },
    { "/sys/devices/system/cpu/cpu+([0-9])/topology/core_id", format_core_id },
    { "/sys/devices/system/cpu/cpu+([0-9])/topology/physical_package_id", format_package_id },
    { "/sys/devices/system/node/@(online|possible)", format_numa_range },
    { "/sys/devices/system/node/node+([0-9])/cpulist", format_numa_cores },
    { "/sys/devices/system/@(cpu|node)?(/*)", nullptr },
};

/* Returns `path` with the current process's directory in /proc spelled "self". */
static char *normalize_process_path(const char *path)
{
    g_autofree char *own_prefix =
        g_strdup_printf("/proc/%d/", process_get_pid(thread_current->process));
    if (g_str_has_prefix(path, own_prefix) || g_str_has_prefix(path, "/proc/thread-self/"))
        return g_strconcat("/proc/self", strchr(path + strlen("/proc/"), '/'), nullptr);
    return g_strdup(path);
}

char *system_files_read_link(const char *path)
{
    g_autofree char *normalized = normalize_process_path(path);
    if (!g_str_equal(normalized, "/proc/self/exe"))
        return nullptr;
    const AppContext *app = thread_current->process->app;
    g_autofree char *program = loader_find_program(
        app->argv[0], app->directory ?: libc_context_get_host()->settings->directory, nullptr);
    return program ? realpath(program, nullptr) : nullptr;
}

/* Returns the path of an anonymous file that holds `text` until the next call. */
static char *create_view(const GString *text)
{
    static int fd = -1;
    if (fd >= 0)
        close(fd);
    fd = memfd_create("view", MFD_CLOEXEC);
    const bool is_written = write(fd, text->str, text->len) == (ssize_t)text->len;
    return g_strdup_printf("/proc/self/fd/%d", is_written ? fd : -1);
}

static char *translate_simulated_file(const char *path, FileFormatter *format)
{
    g_autoptr(GString) text = g_string_new(nullptr);
    const int index = (int)MIN(strtoul(path + strcspn(path, "0123456789"), nullptr, 10), G_MAXINT);
    CALL_PROGRAM_HOOK(reject_recording, "it reads a system file that describes the node");
    thread_leave(
        thread_enter("open", nullptr)); /* accounts the pending computation and allocations */
    if (format && format(text, thread_current->process, index))
        return create_view(text);
    if (!format)
        diag_warn_once("%s is not simulated, and the host's would be wrong, so it does not exist",
                       path);
    return g_strdup("/proc/self/nonexistent");
}

char *system_files_translate(const char *path)
{
    if (!g_str_has_prefix(path, "/proc/") && !g_str_has_prefix(path, "/sys/") &&
        !g_str_has_prefix(path, "/etc/"))
        return nullptr;
    g_autofree char *normalized = normalize_process_path(path);
    for (size_t i = 0; i < G_N_ELEMENTS(simulated_files); i++)
        if (fnmatch(simulated_files[i].pattern, normalized, FNM_EXTMATCH) == 0)
            return translate_simulated_file(normalized, simulated_files[i].format);
    return system_files_read_link(path)
               ?: g_str_equal(normalized, path) ? nullptr
                                                : g_steal_pointer(&normalized);
}
