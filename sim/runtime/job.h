/* Job launch and process exit. */
#pragma once

#include "sim/runtime/thread.h"

/* Starts a job of `size` processes at `start_ps` on `slots`, and frees `slots`. Ranks are assigned
 * to `apps` in order; `apps` must outlive the run. Returns nullptr and sets `error` if a program
 * cannot be loaded. */
Job *job_launch(Simulation *simulation, const AppContext *apps, int app_count,
                ProcessBinding *slots, int size, Picoseconds start_ps, GError **error);

/* Implements exit(): runs the exit handlers and destructors of the process of `thread`, then ends
 * all its threads. The three exit functions must be called outside thread_enter(), like program
 * code. */
[[noreturn]] void process_exit(Thread *thread, int status);

/* Implement quick_exit() and _exit(). */
[[noreturn]] void process_quick_exit(Thread *thread, int status);
[[noreturn]] void process_exit_immediately(Thread *thread, int status);

typedef struct ExitHandler {
    void (*function)(void *data);
    void (*status_function)(int status, void *data); /* called if `function` is nullptr */
    void *data;
    bool is_quick_exit; /* run by quick_exit() instead of exit() */
    struct ExitHandler *next;
} ExitHandler;

/* Registers `handler` with `process`. Handlers run in reverse order of registration. */
void process_add_exit_handler(Process *process, ExitHandler handler);

/* Flushes all program output and restores the simulator's working directory, locale and streams.
 * Called whenever a run ends, normally or not. Idempotent. */
void process_flush_all_output(Simulation *simulation);
