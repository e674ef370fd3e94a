/* poll(), select() and epoll. */
#include <sys/epoll.h>
#include <sys/select.h>

#include "sim/api/libc/fortify.h"
#include "sim/api/libc/io/descriptor_wait.h"
#include "sim/api/libc/io/descriptors.h"
#include "sim/api/libc/signals.h"
#include "sim/api/wrap.h"
#include "sim/runtime/libc/clocks.h"
#include "sim/threads/pthread.h"

#define TIMEOUT_FROM_MS(timeout_ms) \
    ((timeout_ms) < 0 ? nullptr     \
                      : &(struct timespec){ (timeout_ms) / 1000, (timeout_ms) % 1000 * 1000000L })

static bool attempt_poll(void *data)
{
    const DescriptorWait *request = data;
    return poll(request->descriptors, request->descriptor_count, 0) != 0;
}

static void sleep_for_timeout(const DescriptorWait *request)
{
    Thread *thread = thread_enter(request->call_name, request->call_site);
    pthread_sleep_until(
        thread, request->timeout ? clock_add_duration(thread->clock_ps, request->timeout) : NEVER);
    thread_leave(thread);
}

/* Waits until a descriptor of `request` is ready or the timeout expires, with `mask`, if not
 * nullptr, as the signal mask. Returns 0, or -1 with errno set. No signal can arrive during the
 * wait, so `mask` affects only those that are already pending. */
static int wait_with_mask(DescriptorWait request, const sigset_t *mask)
{
    if (request.timeout &&
        (request.timeout->tv_sec < 0 || !clock_is_valid_timespec(request.timeout)))
        return wrap_report_errno(EINVAL);
    if (mask && !attempt_poll(&request) && signals_deliver_pending(mask))
        return wrap_report_errno(EINTR);
    request.attempt = attempt_poll;
    request.data = &request;
    if (request.descriptor_count == 0)
        sleep_for_timeout(&request);
    else
        descriptor_wait(request);
    return 0;
}

static int poll_with_mask(struct pollfd *descriptors, nfds_t descriptor_count,
                          const struct timespec *timeout, const sigset_t *mask,
                          const void *call_site)
{
    const DescriptorWait request = { "poll",      call_site,        timeout,
                                     descriptors, descriptor_count, .data = nullptr };
    return wait_with_mask(request, mask) ?: poll(descriptors, descriptor_count, 0);
}

WRAP(int, ppoll,
     (struct pollfd * descriptors, nfds_t descriptor_count, const struct timespec *timeout,
      const sigset_t *mask))
{
    return poll_with_mask(descriptors, descriptor_count, timeout, mask, CALLER);
}

WRAP(int, poll, (struct pollfd * descriptors, nfds_t descriptor_count, int timeout_ms))
{
    return poll_with_mask(descriptors, descriptor_count, TIMEOUT_FROM_MS(timeout_ms), nullptr,
                          CALLER);
}

WRAP(int, __ppoll_chk,
     (struct pollfd * descriptors, nfds_t descriptor_count, const struct timespec *timeout,
      const sigset_t *mask, size_t capacity))
{
    fortify_check_size(descriptor_count, capacity / sizeof *descriptors);
    return poll_with_mask(descriptors, descriptor_count, timeout, mask, CALLER);
}

WRAP(int, __poll_chk,
     (struct pollfd * descriptors, nfds_t descriptor_count, int timeout_ms, size_t capacity))
{
    fortify_check_size(descriptor_count, capacity / sizeof *descriptors);
    return poll_with_mask(descriptors, descriptor_count, TIMEOUT_FROM_MS(timeout_ms), nullptr,
                          CALLER);
}

WRAP(int, epoll_create, (int size))
{
    return descriptor_register(epoll_create(size));
}

WRAP(int, epoll_create1, (int flags))
{
    return descriptor_register(epoll_create1(flags));
}

static int wait_for_epoll(int fd, struct epoll_event *events, int max_events,
                          const struct timespec *timeout, const sigset_t *mask,
                          const void *call_site)
{
    const DescriptorWait request = { "epoll_wait", call_site, timeout,
                                     &(struct pollfd){ fd, POLLIN, 0 }, .descriptor_count = 1 };
    if (fd < 0 || max_events <= 0)
        return epoll_wait(fd, events, max_events, 0);
    return wait_with_mask(request, mask) ?: epoll_wait(fd, events, max_events, 0);
}

WRAP(int, epoll_wait, (int fd, struct epoll_event *events, int max_events, int timeout_ms))
{
    return wait_for_epoll(fd, events, max_events, TIMEOUT_FROM_MS(timeout_ms), nullptr, CALLER);
}

WRAP(int, epoll_pwait,
     (int fd, struct epoll_event *events, int max_events, int timeout_ms, const sigset_t *mask))
{
    return wait_for_epoll(fd, events, max_events, TIMEOUT_FROM_MS(timeout_ms), mask, CALLER);
}

WRAP(int, epoll_pwait2,
     (int fd, struct epoll_event *events, int max_events, const struct timespec *timeout,
      const sigset_t *mask))
{
    return wait_for_epoll(fd, events, max_events, timeout, mask, CALLER);
}

/* `sets` holds the read, write and exception sets, each of which may be nullptr. */
static int select_with_mask(int descriptor_limit, fd_set *sets[3], const struct timespec *timeout,
                            const sigset_t *mask, const void *call_site)
{
    static const short set_events[] = { POLLIN, POLLOUT, POLLPRI };
    g_autoptr(GArray) descriptors = g_array_new(false, false, sizeof(struct pollfd));
    for (int i = 0; i < 3; i++)
        for (int fd = 0; sets[i] && fd < descriptor_limit; fd++)
            if (FD_ISSET(fd, sets[i]))
                g_array_append_vals(descriptors, &(struct pollfd){ fd, set_events[i], 0 }, 1);
    const DescriptorWait request = { "select", call_site, timeout,
                                     (struct pollfd *)descriptors->data,
                                     .descriptor_count = descriptors->len };
    if (descriptor_limit >= 0 && wait_with_mask(request, mask) != 0)
        return -1;
    return select(descriptor_limit, sets[0], sets[1], sets[2], &(struct timeval){ 0 });
}

WRAP(int, pselect,
     (int descriptor_limit, fd_set *read_set, fd_set *write_set, fd_set *except_set,
      const struct timespec *timeout, const sigset_t *mask))
{
    return select_with_mask(descriptor_limit, (fd_set *[]){ read_set, write_set, except_set },
                            timeout, mask, CALLER);
}

/* As in Linux, `timeout` is updated to the remaining time. */
WRAP(int, select,
     (int descriptor_limit, fd_set *read_set, fd_set *write_set, fd_set *except_set,
      struct timeval *timeout))
{
    fd_set *sets[] = { read_set, write_set, except_set };
    if (!timeout)
        return select_with_mask(descriptor_limit, sets, nullptr, nullptr, CALLER);
    const struct timespec duration = { timeout->tv_sec + timeout->tv_usec / 1000000,
                                       timeout->tv_usec % 1000000 * 1000 };
    const Picoseconds deadline_ps = clock_add_duration(thread_get_time(thread_current), &duration);
    const int ready_count = select_with_mask(descriptor_limit, sets, &duration, nullptr, CALLER);
    const Picoseconds remaining_ps = MAX(deadline_ps - thread_current->clock_ps, 0);
    if (ready_count >= 0 && deadline_ps != NEVER)
        *timeout = (struct timeval){ remaining_ps / SECOND, remaining_ps % SECOND / MICROSECOND };
    return ready_count;
}
