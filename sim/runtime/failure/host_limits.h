/* Keeps a run within the host's resource limits, so that it ends with a diagnostic instead of being
 * killed by the kernel. */
#pragma once

#include "sim/runtime/simulation.h"

/* Returns false and sets `error` if the host cannot hold `process_count` more processes and
 * `thread_count` more threads (main threads included) with stacks of `stack_bytes`, in addition to
 * the live ones. The programs' own data is not yet known and is excluded. */
bool host_limits_check_capacity(const Simulation *simulation, int process_count,
                                int64_t thread_count, size_t stack_bytes, GError **error);

/* Like host_limits_check_capacity(), for a launch in which each process of `config` starts
 * config->thread_count threads. */
bool host_limits_check_teams(const RunConfig *config, GError **error);

/* Returns false and sets `error` if the host cannot hold `image_bytes` more bytes, which the copies
 * of a program's globals and libraries for `process_count` processes are about to occupy. */
bool host_limits_check_images(double image_bytes, int process_count, GError **error);

/* Until host_limits_stop_monitor(), calls `stop_run` from a signal handler when the run has nearly
 * exhausted the host's memory. `cause` describes the limit. */
void host_limits_start_monitor(const Simulation *simulation, void (*stop_run)(const char *cause));
void host_limits_stop_monitor(void);
