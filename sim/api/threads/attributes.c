/* Names, attributes and scheduling parameters of threads. glibc's implementations cannot be used,
 * because a simulated pthread_t points to a Pthread. */
#include <string.h>

#include "sim/api/threads/entry.h"
#include "sim/threads/pthread.h"

WRAP(int, pthread_setname_np, (Pthread * pthread, const char *name))
{
    if (strlen(name) >= sizeof pthread->name)
        return ERANGE;
    g_strlcpy(pthread->name, name, sizeof pthread->name);
    return 0;
}

WRAP(int, pthread_getname_np, (const Pthread *pthread, char *name, size_t size_bytes))
{
    if (size_bytes < sizeof pthread->name)
        return ERANGE;
    g_strlcpy(name, pthread->name, size_bytes);
    return 0;
}

WRAP(int, pthread_getattr_np, (const Pthread *pthread, pthread_attr_t *attributes))
{
    const StackBounds stack = actor_get_stack(pthread->thread->actor);
    pthread_attr_init(attributes);
    pthread_attr_setdetachstate(attributes, pthread->detached ? PTHREAD_CREATE_DETACHED
                                                              : PTHREAD_CREATE_JOINABLE);
    /* A thread that has not run yet has no stack. */
    return stack.low ? pthread_attr_setstack(attributes, stack.low, stack.high - stack.low)
                     : pthread_attr_setstacksize(attributes, pthread->thread->stack_bytes);
}

/* An unprivileged user's threads support only the default policy, at priority 0. */
WRAP(int, pthread_getschedparam,
     ([[maybe_unused]] const Pthread *pthread, int *policy, struct sched_param *parameters))
{
    *policy = SCHED_OTHER;
    *parameters = (struct sched_param){ 0 };
    return 0;
}

UNTIMED_CALL(int, pthread_setschedparam,
             ([[maybe_unused]] Pthread * pthread, int policy, const struct sched_param *parameters),
             policy != SCHED_OTHER             ? EPERM
             : parameters->sched_priority != 0 ? EINVAL
                                               : 0)
UNTIMED_CALL(int, pthread_setschedprio, ([[maybe_unused]] Pthread * pthread, int priority),
             priority != 0 ? EINVAL : 0)
