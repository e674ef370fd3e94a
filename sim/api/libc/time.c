/* Clocks and sleeps, in simulated time. */
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/timeb.h>
#include <sys/times.h>
#include <unistd.h>

#include "sim/api/libc/system_info.h"
#include "sim/api/wrap.h"
#include "sim/runtime/failure/crash.h"
#include "sim/runtime/libc/clocks.h"
#include "sim/runtime/memory/memory_tracker.h"
#include "sim/runtime/polling/poll.h"
#include "sim/threads/pthread.h"

/* As in Linux, the ID of a thread's CPU-time clock is negative. */
static clockid_t get_thread_clock_id(const Thread *thread)
{
    return -8 * thread->index - 2;
}

static const Thread *find_clock_owner(clockid_t clock)
{
    if (clock == CLOCK_THREAD_CPUTIME_ID)
        return thread_current;
    if (clock < 0)
        LIST_FOR_EACH (Thread, thread, &thread_current->process->threads, link)
            if (get_thread_clock_id(thread) == clock)
                return thread;
    return nullptr;
}

/* Includes time blocked in MPI, since MPI libraries busy-wait. */
static Picoseconds sum_cpu_time(const Picoseconds category_time_ps[TIME_CATEGORY_COUNT])
{
    Picoseconds total_ps = 0;
    for (int category = 0; category < TIME_CATEGORY_COUNT; category++)
        total_ps += category == TIME_THREAD_WAIT ? 0 : category_time_ps[category];
    return total_ps;
}

Picoseconds system_info_get_cpu_time(const Process *process)
{
    Picoseconds category_time_ps[TIME_CATEGORY_COUNT];
    thread_sum_category_times(process, category_time_ps);
    return sum_cpu_time(category_time_ps);
}

static struct timespec read_clock(clockid_t clock, const char *call_name, const void *call_site)
{
    Thread *thread = thread_enter(call_name, call_site);
    Picoseconds time_ps = poll_read_clock(thread);
    if (clock == CLOCK_PROCESS_CPUTIME_ID)
        time_ps = system_info_get_cpu_time(thread->process);
    else if (find_clock_owner(clock))
        time_ps = sum_cpu_time(find_clock_owner(clock)->category_time_ps);
    thread_leave(thread);
    return clock_get_reading(clock, time_ps);
}

static bool check_clock_id(clockid_t clock)
{
    const bool is_valid = (clock >= 0 && clock <= CLOCK_TAI) || find_clock_owner(clock);
    return wrap_report_errno(is_valid ? 0 : EINVAL) == 0;
}

static struct timeval convert_to_timeval(struct timespec time)
{
    return (struct timeval){ time.tv_sec, time.tv_nsec / 1000 };
}

static clock_t convert_to_ticks(struct timespec time, long ticks_per_second)
{
    return time.tv_sec * ticks_per_second + time.tv_nsec / (1000000000 / ticks_per_second);
}

WRAP(int, clock_gettime, (clockid_t clock, struct timespec *time))
{
    if (!check_clock_id(clock))
        return -1;
    *time = read_clock(clock, "clock_gettime", CALLER);
    return 0;
}

WRAP(int, clock_getres, (clockid_t clock, struct timespec *resolution))
{
    if (resolution)
        *resolution = (struct timespec){ .tv_nsec = 1 };
    return check_clock_id(clock) ? 0 : -1;
}

WRAP(int, clock_getcpuclockid, (pid_t pid, clockid_t *clock))
{
    *clock = CLOCK_PROCESS_CPUTIME_ID;
    return pid == 0 || pid == process_get_pid(thread_current->process) ? 0 : EPERM;
}

WRAP(int, pthread_getcpuclockid, (const Pthread *pthread, clockid_t *clock))
{
    *clock = get_thread_clock_id(pthread->thread);
    return 0;
}

WRAP(int, timespec_get, (struct timespec * time, int base))
{
    if (base != TIME_UTC)
        return 0;
    *time = read_clock(CLOCK_REALTIME, "timespec_get", CALLER);
    return base;
}

WRAP(int, gettimeofday, (struct timeval * time, struct timezone *zone))
{
    if (time)
        *time = convert_to_timeval(read_clock(CLOCK_REALTIME, "gettimeofday", CALLER));
    if (zone)
        *zone = (struct timezone){ 0 };
    return 0;
}

WRAP(time_t, time, (time_t *result))
{
    const time_t seconds = read_clock(CLOCK_REALTIME, "time", CALLER).tv_sec;
    if (result)
        *result = seconds;
    return seconds;
}

WRAP(int, ftime, (struct timeb * time))
{
    const struct timespec now = read_clock(CLOCK_REALTIME, "ftime", CALLER);
    *time = (struct timeb){ .time = now.tv_sec, .millitm = now.tv_nsec / 1000000 };
    return 0;
}

WRAP(clock_t, clock, (void))
{
    return convert_to_ticks(read_clock(CLOCK_PROCESS_CPUTIME_ID, "clock", CALLER), CLOCKS_PER_SEC);
}

WRAP(clock_t, times, (struct tms * usage))
{
    const long ticks_per_second = sysconf(_SC_CLK_TCK);
    const struct timespec cpu_time = read_clock(CLOCK_PROCESS_CPUTIME_ID, "times", CALLER);
    if (usage)
        *usage = (struct tms){ .tms_utime = convert_to_ticks(cpu_time, ticks_per_second) };
    return convert_to_ticks(clock_get_reading(CLOCK_MONOTONIC, thread_current->clock_ps),
                            ticks_per_second);
}

WRAP(int, getrusage, (int who, struct rusage *usage))
{
    if (who != RUSAGE_SELF && who != RUSAGE_THREAD)
        return getrusage(who, usage);
    const clockid_t clock = who == RUSAGE_SELF ? CLOCK_PROCESS_CPUTIME_ID : CLOCK_THREAD_CPUTIME_ID;
    *usage =
        (struct rusage){ .ru_utime = convert_to_timeval(read_clock(clock, "getrusage", CALLER)) };
    usage->ru_maxrss = memory_tracker_get_process_peak(thread_current->process) / 1024;
    return 0;
}

/* `time` is a value of `clock` if `flags` has TIMER_ABSTIME, and otherwise a duration. Returns 0 or
 * an errno value. */
static int sleep_on_clock(clockid_t clock, int flags, struct timespec time, const char *call_name,
                          const void *call_site)
{
    if (time.tv_sec < 0 || !clock_is_valid_timespec(&time))
        return EINVAL;
    Thread *thread = thread_enter(call_name, call_site);
    pthread_sleep_until(thread, flags & TIMER_ABSTIME
                                    ? clock_get_deadline(clock, &time)
                                    : clock_add_duration(thread->clock_ps, &time));
    thread_leave(thread);
    return 0;
}

static int sleep_for_duration(time_t seconds, long nanoseconds, const char *call_name,
                              const void *call_site)
{
    return wrap_report_errno(sleep_on_clock(
        CLOCK_MONOTONIC, 0, (struct timespec){ seconds, nanoseconds }, call_name, call_site));
}

WRAP(int, clock_nanosleep, (clockid_t clock, int flags, const struct timespec *time))
{
    if (!check_clock_id(clock) || find_clock_owner(clock) == thread_current)
        return EINVAL;
    if (clock == CLOCK_PROCESS_CPUTIME_ID || clock < 0)
        crash_reject_call("clock_nanosleep", CALLER,
                          "a sleep on a CPU-time clock is not simulated");
    return sleep_on_clock(clock, flags, *time, "clock_nanosleep", CALLER);
}

WRAP(int, nanosleep, (const struct timespec *time))
{
    return sleep_for_duration(time->tv_sec, time->tv_nsec, "nanosleep", CALLER);
}

WRAP(int, usleep, (useconds_t microseconds))
{
    return sleep_for_duration(microseconds / 1000000, microseconds % 1000000 * 1000L, "usleep",
                              CALLER);
}

WRAP(unsigned, sleep, (unsigned seconds))
{
    return sleep_for_duration(seconds, 0, "sleep", CALLER);
}

WRAP(int, pause, (void))
{
    return sleep_for_duration(G_MAXINT64, 0, "pause", CALLER);
}
