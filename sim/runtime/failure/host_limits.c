#include "sim/runtime/failure/host_limits.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <time.h>

#include "sim/base/diag.h"
#include "sim/base/host.h"
#include "sim/base/units.h"
#include "sim/runtime/failure/spin_detector.h"
#include "sim/runtime/run_progress.h"

/* Measured minimum host memory per process and per thread. The page table of a stack is not part of
 * the resident set size. */
static constexpr size_t MIN_PROCESS_BYTES = 10 << 10;
static constexpr size_t MIN_THREAD_BYTES = 5 << 10;
static constexpr int64_t PAGE_TABLE_BYTES = 4 << 10;
static constexpr long CHECK_INTERVAL_NS = 20 * 1000 * 1000;

/* The remainder is reserved for growth between two checks and for writing the results. */
static constexpr double USABLE_FRACTION = 0.95;

/* A smaller difference between the resident and the proportional set size comes from libraries that
 * other host processes also map. */
static constexpr double MIN_REPEATED_BYTES = 64 << 20;

static struct {
    const Simulation *simulation;
    void (*stop_run)(const char *cause);
    char *cause;
    timer_t timer;
    double repeated_bytes; /* of the resident set: shared text, counted again for each process */
} monitor;

static HostMemoryLimit get_memory_limit(void)
{
    static HostMemoryLimit limit;
    if (limit.limit_bytes == 0)
        limit = host_get_memory_limit();
    return limit;
}

static HostMemoryLimit get_address_space_limit(void)
{
    static struct rlimit limit;
    if (limit.rlim_cur == 0)
        getrlimit(RLIMIT_AS, &limit);
    return (HostMemoryLimit){ (double)limit.rlim_cur, "set by ulimit -v" };
}

bool host_limits_check_capacity(const Simulation *simulation, int process_count,
                                int64_t thread_count, size_t stack_bytes, GError **error)
{
    const double total_process_count = (double)simulation->stats.processes.current + process_count;
    const double total_thread_count =
        (double)simulation->stats.threads.current + (double)thread_count;
    const struct {
        double bytes;
        HostMemoryLimit limit;
        const char *resource, *remedy;
    } requirements[] = {
        { total_process_count * MIN_PROCESS_BYTES +
              total_thread_count * (MIN_THREAD_BYTES + PAGE_TABLE_BYTES),
          get_memory_limit(), "host memory",
          "simulate fewer nodes, and project from them with `epsim memory`" },
        { total_thread_count * (double)MIN(stack_bytes, simulation->config->stack_bytes),
          get_address_space_limit(), "address space for their stacks",
          "raise that limit, or lower --stack-size" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(requirements); i++)
        if (requirements[i].bytes > USABLE_FRACTION * requirements[i].limit.limit_bytes)
            return diag_fail(error,
                             "%.0f threads in %.0f processes need at least %s of %s, which "
                             "approaches or exceeds the limit of %s, %s; %s",
                             total_thread_count, total_process_count,
                             units_format(requirements[i].bytes, UNIT_BYTES).text,
                             requirements[i].resource,
                             units_format(requirements[i].limit.limit_bytes, UNIT_BYTES).text,
                             requirements[i].limit.source, requirements[i].remedy);
    return true;
}

bool host_limits_check_teams(const RunConfig *config, GError **error)
{
    if (host_limits_check_capacity(&(Simulation){ .config = config }, config->process_count,
                                   (int64_t)config->thread_count * config->process_count,
                                   config->thread_stack_bytes, error))
        return true;
    g_prefix_error(error, "with -t %d, ", config->thread_count);
    return false;
}

bool host_limits_check_images(double image_bytes, int process_count, GError **error)
{
    const HostMemoryLimit limit = get_memory_limit();
    const double bytes = host_get_resident_bytes() + image_bytes;
    if (bytes <= USABLE_FRACTION * limit.limit_bytes)
        return true;
    return diag_fail(error,
                     "the initialized globals and libraries of %d processes need at least %s of "
                     "host memory, which approaches or exceeds the limit of %s, %s; simulate fewer "
                     "processes",
                     process_count, units_format(bytes, UNIT_BYTES).text,
                     units_format(limit.limit_bytes, UNIT_BYTES).text, limit.source);
}

static void check_memory(void)
{
    const int64_t page_table_bytes = monitor.simulation->stats.threads.peak * PAGE_TABLE_BYTES;
    const double max_bytes =
        USABLE_FRACTION * get_memory_limit().limit_bytes - (double)page_table_bytes;
    const double resident_bytes = host_get_resident_bytes();
    if (resident_bytes - monitor.repeated_bytes <= max_bytes)
        return;
    const double unique_bytes = host_get_proportional_bytes();
    monitor.repeated_bytes = resident_bytes - unique_bytes;
    if (unique_bytes == 0 || unique_bytes > max_bytes ||
        monitor.repeated_bytes < MIN_REPEATED_BYTES)
        monitor.stop_run(monitor.cause);
}

static void handle_timer_signal([[maybe_unused]] int signal_number,
                                [[maybe_unused]] siginfo_t *info, void *context)
{
    const int saved_errno = errno;
    check_memory();
    run_progress_update();
    spin_detector_sample(context);
    errno = saved_errno;
}

void host_limits_start_monitor(const Simulation *simulation, void (*stop_run)(const char *cause))
{
    const HostMemoryLimit limit = get_memory_limit();
    monitor.simulation = simulation;
    monitor.stop_run = stop_run;
    monitor.cause = g_strdup_printf("lack of host memory: the run has nearly reached the limit of "
                                    "%s, %s",
                                    units_format(limit.limit_bytes, UNIT_BYTES).text, limit.source);
    /* Debuggers pass SIGURG to the process without stopping. */
    struct sigaction action = { .sa_sigaction = handle_timer_signal,
                                .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK };
    sigfillset(&action.sa_mask);
    sigaction(SIGURG, &action, nullptr);
    timer_create(CLOCK_THREAD_CPUTIME_ID,
                 &(struct sigevent){ .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGURG },
                 &monitor.timer);
    timer_settime(monitor.timer, 0,
                  &(struct itimerspec){ { 0, CHECK_INTERVAL_NS }, { 0, CHECK_INTERVAL_NS } },
                  nullptr);
}

void host_limits_stop_monitor(void)
{
    timer_delete(monitor.timer);
}
