/* Invocation of the program's callbacks from inside MPI. */
#pragma once

#include "sim/runtime/thread.h"

/* Runs `statement` as program code on `thread`: it is timed as computation and may call MPI. */
#define RUN_AS_PROGRAM(thread, statement)             \
    do {                                              \
        const char *outer_name = (thread)->call_name; \
        const void *outer_site = (thread)->call_site; \
        thread_leave(thread);                         \
        statement;                                    \
        thread_enter(outer_name, outer_site);         \
    } while (0)
