/* Shuts a run down cleanly on a program crash, the time limit or a termination signal. */
#pragma once

#include "sim/runtime/simulation.h"

/* Handles crash and termination signals and the time limit until crash_stop_monitor(). Each handler
 * prints a diagnostic and calls simulation_abort(). */
void crash_start_monitor(Simulation *simulation);
void crash_stop_monitor(void);

/* Aborts the run because the current thread called `call_name`, which cannot be simulated for
 * `reason`. `call_site` is the call's return address, or nullptr. */
[[noreturn]] void crash_reject_call(const char *call_name, const void *call_site,
                                    const char *reason);

/* Aborts the run as if `signal_number` had killed the current thread's process. */
[[noreturn]] void crash_report_signal(int signal_number);

/* Stops the run at the next safe point, as the time limit does, but with status 125. `cause` is
 * printed after "stopped by" and must outlive the run. Async-signal-safe, and callable from any
 * host thread. */
void crash_request_stop(const char *cause);
