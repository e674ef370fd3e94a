/* The library functions that a provably idle loop may call. */
#pragma once

#include "sim/cc/plugin/gcc_headers.h"

enum class PollFunction {
    UNKNOWN,
    OPAQUE,   /* an MPI, OpenMP or pthreads function that changes state */
    CONSTANT, /* changes nothing, and always gives a thread the same result */
    POLL,     /* the runtime logs its outcome */
    TIMER,    /* a POLL that returns the simulated time in seconds */
    LOCK,
    UNLOCK,
    SLEEP,
    TASK_YIELD,
};

/* Classifies the function `declaration` by its C, Fortran or C++ name. */
PollFunction classify_poll_function(tree declaration);

/* Returns true if the name of `declaration` suggests a wrapper of an MPI test or probe, such as
 * hypre_MPI_Iprobe. That makes its callers' loops worth logging, and proves nothing. */
bool has_poll_wrapper_name(tree declaration);
