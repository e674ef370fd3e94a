/* Thread-specific data and one-time initialisation. */
#pragma once

#include "sim/runtime/thread.h"

/* These three functions return 0 or an errno value. */
int key_create(Process *process, unsigned *key, void (*destructor)(void *));
int key_delete(Process *process, unsigned key);
int key_set_value(Thread *thread, unsigned key, const void *value);

void *key_get_value(const Thread *thread, unsigned key);

/* Calls the key destructors of the exiting `thread`. Must be called outside thread_enter(). */
void key_destroy_values(Thread *thread);

/* Calls `function` once per `flag`, whose initial value is 0. Blocks `thread` while another thread
 * is running `function`. */
void once_run_initializer(int *flag, void (*function)(void), Thread *thread);

/* Resets the flags of the initializers that `thread` was running when it exited, so that other
 * threads can run those initializers. */
void once_reset_interrupted(Thread *thread);
