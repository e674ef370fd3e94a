/* The thread-local variables of the program and its libraries. */
#pragma once

#include "sim/runtime/thread.h"

/* Returns the address of the thread-local variables of `thread` for `module_id`, which the loader
 * assigned. Allocates the storage on first use. */
char *thread_storage_get_address(Thread *thread, size_t module_id);

/* Registers the destructor of the thread-local `object` of `thread`. */
void thread_storage_add_destructor(Thread *thread, void (*destructor)(void *), void *object);

/* Runs the registered destructors of `thread`, latest first. Must be called outside thread_enter().
 */
void thread_storage_run_destructors(Thread *thread);

/* Frees the storage that the exiting `thread` has for modules opened with dlopen(). */
void thread_storage_free_opened(Thread *thread);
