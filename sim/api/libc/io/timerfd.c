/* The timerfd functions. */
#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include "sim/api/libc/io/descriptor_wait.h"
#include "sim/api/libc/io/descriptors.h"
#include "sim/api/libc/io/timer_descriptors.h"
#include "sim/api/libc/state.h"
#include "sim/api/wrap.h"
#include "sim/runtime/libc/clocks.h"

WRAP(int, timerfd_create, (clockid_t clock, int flags))
{
    static_assert((int)TFD_CLOEXEC == (int)EFD_CLOEXEC && (int)TFD_NONBLOCK == (int)EFD_NONBLOCK);
    if ((clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC && clock != CLOCK_BOOTTIME) ||
        flags & ~(TFD_CLOEXEC | TFD_NONBLOCK))
        return wrap_report_errno(EINVAL);
    const int fd = descriptor_register_anonymous(eventfd(0, flags));
    if (fd >= 0) {
        TimerDescriptor *timer = g_new(TimerDescriptor, 1);
        *timer = (TimerDescriptor){ .fd = fd, .clock = clock, .expiration_ps = NEVER };
        list_append(&libc_get_process_state()->timers, &timer->link);
    }
    return fd;
}

static struct itimerspec get_setting(const TimerDescriptor *timer, const Thread *thread)
{
    timer_descriptors_update(thread);
    const bool is_armed = timer->expiration_ps != NEVER;
    return (struct itimerspec){
        clock_get_reading(CLOCK_MONOTONIC, timer->interval_ps),
        clock_get_reading(CLOCK_MONOTONIC, is_armed ? timer->expiration_ps - thread->clock_ps : 0)
    };
}

WRAP(int, timerfd_gettime, (int fd, struct itimerspec *setting))
{
    Thread *thread = descriptor_enter_call("timerfd_gettime", CALLER);
    const TimerDescriptor *timer = timer_descriptor_find(fd);
    if (timer)
        *setting = get_setting(timer, thread);
    thread_leave(thread);
    return wrap_report_errno(timer ? 0 : EINVAL);
}

static void arm_timer(TimerDescriptor *timer, int flags, struct itimerspec setting,
                      Picoseconds time_ps)
{
    const struct timespec *value = &setting.it_value;
    if (timer_descriptor_is_readable(timer))
        eventfd_read(timer->fd, &(eventfd_t){ 0 });
    timer->interval_ps = clock_add_duration(0, &setting.it_interval);
    timer->expiration_ps = !value->tv_sec && !value->tv_nsec ? NEVER
                           : flags & TFD_TIMER_ABSTIME ? clock_get_deadline(timer->clock, value)
                                                       : clock_add_duration(time_ps, value);
    descriptor_notify_waiters();
}

static bool is_valid_duration(const struct timespec *duration)
{
    return duration->tv_sec >= 0 && clock_is_valid_timespec(duration);
}

WRAP(int, timerfd_settime,
     (int fd, int flags, const struct itimerspec *setting, struct itimerspec *previous))
{
    if (!is_valid_duration(&setting->it_value) || !is_valid_duration(&setting->it_interval))
        return wrap_report_errno(EINVAL);
    Thread *thread = descriptor_enter_call("timerfd_settime", CALLER);
    TimerDescriptor *timer = timer_descriptor_find(fd);
    if (timer) {
        const struct itimerspec old_setting = get_setting(timer, thread);
        arm_timer(timer, flags, *setting, thread->clock_ps);
        if (previous)
            *previous = old_setting;
    }
    thread_leave(thread);
    return wrap_report_errno(timer ? 0 : EINVAL);
}
