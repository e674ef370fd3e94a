#include "sim/base/host.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* Returns the rest of the line after `key` in the file at `path`, or nullptr. */
static char *read_value_after_key(const char *path, const char *key)
{
    g_autofree char *text = nullptr;
    const char *match =
        g_file_get_contents(path, &text, nullptr, nullptr) ? strstr(text, key) : nullptr;
    return match ? g_strndup(match + strlen(key), strcspn(match + strlen(key), "\n")) : nullptr;
}

double host_read_meminfo_bytes(const char *field)
{
    g_autofree char *kib = read_value_after_key("/proc/meminfo", field);
    return kib ? 1024 * g_ascii_strtod(kib + strlen(":"), nullptr) : 0;
}

/* Returns the number after the first `key` near the start of the file at `path`, or 0.
 * Async-signal-safe. */
static double read_number_after_key(const char *path, const char *key)
{
    const int saved_errno = errno, fd = open(path, O_RDONLY | O_CLOEXEC);
    char text[256] = "";
    const char *match = read(fd, text, sizeof text - 1) > 0 ? strstr(text, key) : nullptr;
    close(fd);
    const double number = match ? (double)strtoll(match + strlen(key), nullptr, 10) : 0;
    errno = saved_errno;
    return number;
}

/* Avoids getrusage(), whose peak RSS is inherited from the parent process. */
double host_get_resident_bytes(void)
{
    return read_number_after_key("/proc/self/statm", " ") * getpagesize();
}

double host_get_proportional_bytes(void)
{
    return read_number_after_key("/proc/self/smaps_rollup", "Pss:") * 1024;
}

/* Containers and batch systems set memory.max on the process's cgroup or on an ancestor. */
static double read_cgroup_limit_bytes(void)
{
    double min_limit_bytes = INFINITY;
    g_autofree char *cgroup = read_value_after_key("/proc/self/cgroup", "0::");
    for (char *end = cgroup ? strchr(cgroup, 0) : nullptr; end; end = strrchr(cgroup, '/')) {
        *end = 0;
        g_autofree char *path = g_strconcat("/sys/fs/cgroup", cgroup, "/memory.max", nullptr);
        g_autofree char *limit_text = read_value_after_key(path, "");
        if (limit_text && g_ascii_isdigit(limit_text[0]))
            min_limit_bytes = MIN(min_limit_bytes, g_ascii_strtod(limit_text, nullptr));
    }
    return min_limit_bytes;
}

HostMemoryLimit host_get_memory_limit(void)
{
    struct rlimit rss_limit;
    getrlimit(RLIMIT_RSS, &rss_limit);
    const HostMemoryLimit limits[] = {
        { host_read_meminfo_bytes("MemAvailable") + host_read_meminfo_bytes("SwapFree"),
          "which is this machine's free memory and swap" },
        { read_cgroup_limit_bytes(), "set by the control group's memory.max" },
        { (double)rss_limit.rlim_cur, "set by ulimit -m" },
    };
    HostMemoryLimit min_limit = { INFINITY, nullptr };
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        if (limits[i].limit_bytes > 0 && limits[i].limit_bytes < min_limit.limit_bytes)
            min_limit = limits[i];
    return min_limit;
}
