/* Waiting for a descriptor in simulated time, while the other threads run. */
#pragma once

#include <poll.h>

#include "sim/runtime/thread.h"

typedef struct {
    const char *call_name;
    const void *call_site;
    const struct timespec *timeout; /* nullptr for no timeout */
    /* What the call waits for. Empty if poll() cannot express it, as for a file lock. */
    struct pollfd *descriptors;
    nfds_t descriptor_count;
    /* Tries the operation on `data` without blocking. Returns false if it must be tried again. */
    bool (*attempt)(void *data);
    void *data;
    /* For a request without descriptors: returns true if the operation on `data` currently waits
     * for a simulated process. May be nullptr. */
    bool (*has_simulated_peer)(const void *data);
} DescriptorWait;

/* Repeats request.attempt until it returns true, and returns true with its errno. Returns false if
 * the timeout expires first. A cancellation point. */
bool descriptor_wait(DescriptorWait request);

/* Calls thread_enter() and, unless the call is nested, lets all earlier calls of other threads take
 * effect. */
Thread *descriptor_enter_call(const char *call_name, const void *call_site);

/* Makes the waiting threads of all processes try again, because a descriptor may have become ready.
 */
void descriptor_notify_waiters(void);

/* Forgets the waiting threads of the exiting `process`. */
void descriptor_remove_waiters(const Process *process);
