/* Reports polling that continues although nothing else can happen. */
#pragma once

#include "sim/runtime/thread.h"

/* Counts a failed poll of `thread`. May print a warning or end the run. */
void poll_stall_count_poll(Thread *thread);
