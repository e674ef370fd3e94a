/* timerfd in simulated time. A timer is an event file, to which its expirations are added whenever
 * its process looks at any descriptor. */
#pragma once

#include "sim/runtime/thread.h"

typedef struct {
    ListLink link;
    int fd;
    clockid_t clock;
    Picoseconds expiration_ps; /* NEVER if disarmed */
    Picoseconds interval_ps;   /* 0 for a single expiration */
} TimerDescriptor;

/* Returns the current process's timer for `fd`, or nullptr. */
TimerDescriptor *timer_descriptor_find(int fd);

bool timer_descriptor_is_readable(const TimerDescriptor *timer);

/* Adds the expirations up to the clock of `thread` to the timers of its process. */
void timer_descriptors_update(const Thread *thread);

/* Returns the earliest time at which a timer of `process` becomes readable, or NEVER. */
Picoseconds timer_descriptors_get_next_expiration(const Process *process);

/* Deletes the current process's timer for `fd`, if there is one. */
void timer_descriptor_remove(int fd);
