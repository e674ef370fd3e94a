/* Unwinds the stack of an exiting or cancelled thread, which runs the destructors of C++ objects.
 */
#pragma once

#include "sim/runtime/thread.h"

/* Unwinds the frames of the current `thread` that are below the address `limit`, or all of them if
 * `limit` is nullptr, and then calls `resume`, which must not return. Returns at once if the
 * process has no unwinder, and so no destructors. Must be called outside thread_enter(). */
void forced_unwind_run(Thread *thread, const void *limit, void (*resume)(Thread *thread));
