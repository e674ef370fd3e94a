/* Finds the program's calls that lead to an allocation. */
#pragma once

#include "sim/runtime/profile/source_location.h"

/* The second frame distinguishes the users of a program's own allocation function. */
typedef struct {
    SourceLocation *frames[2]; /* innermost first; nullptr if unknown */
} AllocationStack;

/* Returns the innermost frames of the running thread, which belongs to `process`, outside the
 * simulator and prebuilt libraries. */
AllocationStack allocation_stack_capture(const Process *process);
