/* Macros that define thread entry points. In their bodies, `thread` is the calling thread. */
#pragma once

#include "sim/api/wrap.h"
#include "sim/runtime/libc/clocks.h"
#include "sim/runtime/thread.h"

typedef const struct timespec ConstTimespec;

#define THREAD_CALL_BODY(type, name, value)     \
    {                                           \
        Thread *thread = THREAD_ENTER(#name);   \
        const typeof(type) call_result = value; \
        thread_leave(thread);                   \
        return call_result;                     \
    }

/* Defines a wrapper for a libc function that takes simulated time and returns an int. */
#define THREAD_CALL(name, parameters, value) \
    WRAP(int, name, parameters) THREAD_CALL_BODY(int, name, value)

/* Defines a wrapper that takes no simulated time. */
#define UNTIMED_CALL(type, name, parameters, value)       \
    WRAP(type, name, parameters)                          \
    {                                                     \
        [[maybe_unused]] Thread *thread = thread_current; \
        return value;                                     \
    }

/* Evaluates `value` with `deadline_ps` set to the absolute `time` on `clock`. Yields EINVAL instead
 * if `time` is invalid. */
#define WITH_DEADLINE(clock, time, value)                                \
    ({                                                                   \
        const Picoseconds deadline_ps = clock_get_deadline(clock, time); \
        clock_is_valid_timespec(time) ? (value) : EINVAL;                \
    })

/* OpenMP's functions are exported under their own names. */
#define OMP_FUNCTION(type, name, parameters) \
    EXPORTED type name parameters;           \
    EXPORTED type name parameters

/* `construct` names the call in a deadlock report. */
#define OMP_CALL(type, name, construct, parameters, value) \
    OMP_FUNCTION(type, name, parameters) THREAD_CALL_BODY(type, construct, value)

#define OMP_ACTION(name, construct, parameters, ...) \
    OMP_FUNCTION(void, name, parameters)             \
    {                                                \
        Thread *thread = THREAD_ENTER(#construct);   \
        __VA_ARGS__;                                 \
        thread_leave(thread);                        \
    }

/* Defines a query that takes no simulated time. `value` may use `member`, the calling thread's
 * member of its innermost team. */
#define OMP_QUERY(name, parameters, value)                                                \
    OMP_FUNCTION(int, name, parameters)                                                   \
    {                                                                                     \
        [[maybe_unused]] const OmpMember *member = thread_get_omp_member(thread_current); \
        return value;                                                                     \
    }
