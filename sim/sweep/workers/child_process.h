/* One `epsim run` in its own process group. Its output is read from GLib's main context, and it
 * receives SIGTERM when its parent exits. */
#pragma once

#include "sim/results/result.h"

/* The exit status and output of a terminated child process. */
typedef struct {
    int exit_status;                    /* 128 + N after signal N */
    json_t *result;                     /* the JSON written by --json -, or nullptr */
    GString *stdout_tail, *stderr_tail; /* the end of each stream, excluding `result` */
    double metric;     /* the last number printed at a match of the pattern, or NAN */
    double peak_bytes; /* the maximum resident set size */
} ChildResult;

typedef struct ChildProcess ChildProcess;

/* The entry point of a child process; never returns. `argv` is the argument of child_start(). */
typedef void (*ChildMain)(char **argv);

/* Forks and calls `child_main` in the child. Forking is safe as long as GLib watches no signals or
 * children, for which it would start a thread. `pattern` selects the metric and may be nullptr.
 * Returns nullptr and sets `error` on failure. */
ChildProcess *child_start(ChildMain child_main, char **argv, const GRegex *pattern, GError **error);

/* If `child` has terminated, frees `child`, fills in `child_result` and returns true. Does not
 * block. */
bool child_reap(ChildProcess *child, ChildResult *child_result);
void child_result_clear(ChildResult *child_result);

/* Sends `signal_number` to the process group of `child`. */
void child_send_signal(const ChildProcess *child, int signal_number);
