#include "sim/api/libc/io/timer_descriptors.h"

#include <poll.h>
#include <stdckdint.h>
#include <sys/eventfd.h>

#include "sim/api/libc/state.h"

static List *get_timers(const Process *process)
{
    static List empty_list;
    return process_find_libc(process) ? &process_find_libc(process)->timers : &empty_list;
}

TimerDescriptor *timer_descriptor_find(int fd)
{
    LIST_FOR_EACH (TimerDescriptor, timer, get_timers(thread_current->process), link)
        if (timer->fd == fd)
            return timer;
    return nullptr;
}

bool timer_descriptor_is_readable(const TimerDescriptor *timer)
{
    return poll(&(struct pollfd){ timer->fd, POLLIN, 0 }, 1, 0) > 0;
}

void timer_descriptors_update(const Thread *thread)
{
    LIST_FOR_EACH (TimerDescriptor, timer, get_timers(thread->process), link) {
        const Picoseconds overdue_ps = thread->clock_ps - timer->expiration_ps;
        if (overdue_ps < 0)
            continue;
        const int64_t count = timer->interval_ps ? 1 + overdue_ps / timer->interval_ps : 1;
        eventfd_write(timer->fd, count);
        if (!timer->interval_ps ||
            ckd_add(&timer->expiration_ps, timer->expiration_ps, count * timer->interval_ps))
            timer->expiration_ps = NEVER;
    }
}

Picoseconds timer_descriptors_get_next_expiration(const Process *process)
{
    Picoseconds earliest_ps = NEVER;
    LIST_FOR_EACH (TimerDescriptor, timer, get_timers(process), link)
        if (timer->expiration_ps < earliest_ps && !timer_descriptor_is_readable(timer))
            earliest_ps = timer->expiration_ps;
    return earliest_ps;
}

void timer_descriptor_remove(int fd)
{
    g_autofree TimerDescriptor *timer = timer_descriptor_find(fd);
    if (timer)
        list_remove(get_timers(thread_current->process), &timer->link);
}
