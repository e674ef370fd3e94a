#include "sim/api/libc/system_info.h"

#include <sched.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "sim/api/libc/fortify.h"
#include "sim/api/wrap.h"
#include "sim/base/diag.h"
#include "sim/runtime/compute/node_resources.h"
#include "sim/runtime/failure/crash.h"
#include "sim/runtime/memory/memory_tracker.h"
#include "sim/threads/futex.h"
#include "sim/threads/pthread.h"

static const Node *get_current_node(void)
{
    return thread_current->process->slot.node;
}

WRAP(int, gethostname, (char *name, size_t capacity))
{
    memcpy(name, get_current_node()->name, MIN(capacity, strlen(get_current_node()->name) + 1));
    return wrap_report_errno(strlen(get_current_node()->name) < capacity ? 0 : ENAMETOOLONG);
}

WRAP(int, __gethostname_chk, (char *name, size_t capacity, size_t object_bytes))
{
    fortify_check_size(capacity, object_bytes);
    return __wrap_gethostname(name, capacity);
}

WRAP(long, gethostid, (void))
{
    return get_current_node()->index + 1;
}

WRAP(int, uname, (struct utsname * names))
{
    const int result = uname(names);
    if (result == 0)
        g_strlcpy(names->nodename, get_current_node()->name, sizeof names->nodename);
    return result;
}

WRAP(pid_t, getpid, (void))
{
    return process_get_pid(thread_current->process);
}

WRAP(pid_t, getppid, (void))
{
    return FIRST_PID - 1;
}

/* A main thread's ID is its PID. The IDs of other threads are greater than every PID. */
WRAP(pid_t, gettid, (void))
{
    const Thread *thread = thread_current;
    return thread->index == 0
               ? __wrap_getpid()
               : (pid_t)((1U << 30) + (thread->process->id * 1024U + thread->index) % (1U << 30));
}

WRAP(int, get_nprocs, (void))
{
    return get_current_node()->topology->core_count;
}
WRAP_ALIAS(get_nprocs_conf, get_nprocs);

WRAP(long, get_phys_pages, (void))
{
    return get_current_node()->params->ram_bytes / getpagesize();
}

int64_t system_info_get_free_bytes(void)
{
    thread_leave(thread_enter("sysinfo", nullptr)); /* accounts the pending allocations */
    const int64_t used_bytes = memory_tracker_get_node_bytes(thread_current->process);
    return MAX((int64_t)get_current_node()->params->ram_bytes - used_bytes, 0);
}

WRAP(long, get_avphys_pages, (void))
{
    return system_info_get_free_bytes() / getpagesize();
}

WRAP(long, sysconf, (int name))
{
    if (name == _SC_NPROCESSORS_ONLN || name == _SC_NPROCESSORS_CONF)
        return __wrap_get_nprocs();
    if (name == _SC_PHYS_PAGES)
        return __wrap_get_phys_pages();
    if (name == _SC_AVPHYS_PAGES)
        return __wrap_get_avphys_pages();
    return sysconf(name);
}

WRAP(int, sysinfo, (struct sysinfo * info))
{
    const uint64_t ram_bytes = get_current_node()->params->ram_bytes;
    *info = (struct sysinfo){ .uptime = thread_current->clock_ps / SECOND,
                              .totalram = ram_bytes,
                              .freeram = system_info_get_free_bytes(),
                              .procs = thread_current->process->slot.local_size,
                              .mem_unit = 1 };
    return 0;
}

WRAP(int, getrlimit, (int resource, struct rlimit *limit))
{
    if (resource != RLIMIT_STACK)
        return getrlimit(resource, limit);
    limit->rlim_cur = limit->rlim_max = thread_current->process->simulation->config->stack_bytes;
    return 0;
}
WRAP_ALIAS(getrlimit64, getrlimit);

WRAP(int, setrlimit, (int resource, const struct rlimit *limit))
{
    if (resource == RLIMIT_CORE)
        return setrlimit(resource, limit);
    diag_warn_once("setrlimit has no effect, since it would limit every rank at once%s",
                   resource == RLIMIT_STACK ? "; --stack-size sets the stack size" : "");
    return 0;
}
WRAP_ALIAS(setrlimit64, setrlimit);

WRAP(int, prlimit, (pid_t pid, int resource, const struct rlimit *limit, struct rlimit *previous))
{
    if (pid != 0 && pid != __wrap_getpid())
        return prlimit(pid, resource, limit, previous);
    if (previous && __wrap_getrlimit(resource, previous) != 0)
        return -1;
    return limit ? __wrap_setrlimit(resource, limit) : 0;
}
WRAP_ALIAS(prlimit64, prlimit);

static const GArray *get_explicit_affinity(const Thread *thread)
{
    return thread_get_pthread((Thread *)thread)->affinity;
}

static int count_allowed_cores(const Thread *thread)
{
    return get_explicit_affinity(thread) ? (int)get_explicit_affinity(thread)->len
                                         : thread->process->slot.core_count;
}

static int get_allowed_core(const Thread *thread, int index)
{
    return get_explicit_affinity(thread) ? g_array_index(get_explicit_affinity(thread), int, index)
                                         : thread->process->slot.first_core + index;
}

void system_info_append_allowed_cores(GString *text)
{
    const Thread *thread = thread_current;
    const int core_count = count_allowed_cores(thread);
    for (int first = 0, last = 0; first < core_count; first = ++last) {
        while (last + 1 < core_count &&
               get_allowed_core(thread, last + 1) == get_allowed_core(thread, last) + 1)
            last++;
        g_string_append_printf(text, "%s%d", first ? "," : "", get_allowed_core(thread, first));
        if (last > first)
            g_string_append_printf(text, "-%d", get_allowed_core(thread, last));
    }
}

static int get_affinity(const Thread *thread, size_t bytes, cpu_set_t *cores)
{
    if (bytes * CHAR_BIT < (size_t)thread->process->slot.node->topology->core_count)
        return EINVAL;
    CPU_ZERO_S(bytes, cores);
    for (int i = 0; i < count_allowed_cores(thread); i++)
        CPU_SET_S(get_allowed_core(thread, i), bytes, cores);
    return 0;
}

static int set_affinity(const Thread *thread, size_t bytes, const cpu_set_t *cores)
{
    g_autoptr(GArray) affinity = g_array_new(false, false, sizeof(int));
    for (int core = 0; core < thread->process->slot.node->topology->core_count; core++)
        if (CPU_ISSET_S(core, bytes, cores))
            g_array_append_val(affinity, core);
    if (affinity->len == 0)
        return EINVAL;
    diag_warn_once("the program sets its own affinity: threads on one core do not slow each other "
                   "down, and message times follow --map-by and --bind-to");
    pthread_set_affinity(thread_get_pthread((Thread *)thread), affinity);
    return 0;
}

static bool is_caller_pid(pid_t pid)
{
    return pid == 0 || pid == __wrap_getpid() || pid == __wrap_gettid();
}

WRAP(int, sched_getaffinity, (pid_t pid, size_t bytes, cpu_set_t *cores))
{
    return wrap_report_errno(is_caller_pid(pid) ? get_affinity(thread_current, bytes, cores)
                                                : ESRCH);
}

WRAP(int, sched_setaffinity, (pid_t pid, size_t bytes, const cpu_set_t *cores))
{
    return wrap_report_errno(is_caller_pid(pid) ? set_affinity(thread_current, bytes, cores)
                                                : ESRCH);
}

WRAP(int, pthread_getaffinity_np, (const Pthread *pthread, size_t bytes, cpu_set_t *cores))
{
    return get_affinity(pthread->thread, bytes, cores);
}

WRAP(int, pthread_setaffinity_np, (const Pthread *pthread, size_t bytes, const cpu_set_t *cores))
{
    return set_affinity(pthread->thread, bytes, cores);
}

int system_info_get_current_core(void)
{
    return node_get_thread_core(thread_current);
}

WRAP(int, sched_getcpu, (void))
{
    return system_info_get_current_core();
}

WRAP(int, getcpu, (unsigned *core, unsigned *numa))
{
    if (core)
        *core = __wrap_sched_getcpu();
    if (numa)
        *numa = get_current_node()->topology->cores[__wrap_sched_getcpu()].numa;
    return 0;
}

static long call_futex(uint32_t *word, int operation, uint32_t value,
                       const struct timespec *timeout, uint32_t bitset, const void *call_site)
{
    if (!futex_is_supported(operation, bitset))
        crash_reject_call("futex", call_site,
                          "only waits and wakes without a bitset are simulated");
    Thread *thread = thread_enter("futex", call_site);
    const int result = futex_run_operation(thread, word, operation, value, timeout);
    thread_leave(thread);
    return result < 0 ? wrap_report_errno(-result) : result;
}

WRAP(long, syscall, (long number, long a, long b, long c, long d, long e, long f))
{
    switch (number) {
    case SYS_getpid:
        return __wrap_getpid();
    case SYS_gettid:
        return __wrap_gettid();
    case SYS_getcpu:
        return __wrap_getcpu((unsigned *)a, (unsigned *)b);
    case SYS_sched_getaffinity:
        return __wrap_sched_getaffinity(a, b, (cpu_set_t *)c) == 0 ? b : -1;
    case SYS_sched_setaffinity:
        return __wrap_sched_setaffinity(a, b, (cpu_set_t *)c);
    case SYS_futex:
        return call_futex((uint32_t *)a, (int)b, c, (struct timespec *)d, f, CALLER);
    case SYS_clone:
    case SYS_clock_gettime:
    case SYS_clock_settime:
    case SYS_settimeofday:
    case SYS_nanosleep:
    case SYS_exit:
    case SYS_exit_group:
        crash_reject_call(
            "syscall", CALLER,
            "only the C library's functions for threads, clocks and exit are simulated");
    default:
        return syscall(number, a, b, c, d, e, f);
    }
}
