/* Classifies calls by how the time of the callee is accounted. */
#pragma once

#include "sim/cc/plugin/gcc_headers.h"

enum class CalleeKind {
    INLINE_WORK,  /* short library code, whose time is part of the calling loop's rate */
    INSTRUMENTED, /* defined in this unit, or an entry point of the simulator */
    UNKNOWN,      /* instrumented if it changes the work counter, else timed */
    IO,           /* takes no simulated time */
    COPY,         /* memcpy or memmove */
    FILL,         /* memset */
};

CalleeKind classify_callee(const gcall *call);
