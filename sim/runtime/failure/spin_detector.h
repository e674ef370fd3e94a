/* Reports a spin loop that never yields, because it was built without the compiler plugin. */
#pragma once

#include <ucontext.h>

/* Samples the `context` that a signal has interrupted, once per 20 ms of CPU time. Prints one
 * warning per run if the current thread makes no call for a long time, or while its registers
 * barely change. */
void spin_detector_sample(const ucontext_t *context);
