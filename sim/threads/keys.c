#include "sim/threads/keys.h"

#include <errno.h>
#include <limits.h>
#include <unwind.h>

#include "sim/threads/wait_queue.h"

typedef struct {
    bool used;
    void (*destructor)(void *);
} ThreadKey;

typedef struct {
    int *flag;
    Thread *thread;
} RunningInitializer;

typedef struct ProcessPthreads {
    GArray *keys;
    List once_waiters;
    GArray *running_initializers; /* in the order in which they started */
} ProcessPthreads;

DECLARE_ATTACHMENT(Thread, GPtrArray, thread_find_key_values, thread_attach_key_values)
DEFINE_ATTACHMENT(Thread, thread_find_key_values)

DECLARE_ATTACHMENT(Process, ProcessPthreads, process_find_pthreads, process_attach_pthreads)
DEFINE_ATTACHMENT(Process, process_find_pthreads)

static ProcessPthreads *get_pthreads_state(Process *process)
{
    if (!process_find_pthreads(process)) {
        process_attach_pthreads(process, g_new0(ProcessPthreads, 1));
        process_find_pthreads(process)->keys = g_array_new(false, true, sizeof(ThreadKey));
        process_find_pthreads(process)->running_initializers =
            g_array_new(false, false, sizeof(RunningInitializer));
    }
    return process_find_pthreads(process);
}

static ThreadKey *find_key(Process *process, unsigned key)
{
    GArray *keys = get_pthreads_state(process)->keys;
    return key < keys->len && g_array_index(keys, ThreadKey, key).used
               ? &g_array_index(keys, ThreadKey, key)
               : nullptr;
}

int key_create(Process *process, unsigned *key, void (*destructor)(void *))
{
    GArray *keys = get_pthreads_state(process)->keys;
    unsigned free_key = 0;
    while (find_key(process, free_key))
        free_key++;
    if (free_key == PTHREAD_KEYS_MAX)
        return EAGAIN;
    g_array_set_size(keys, MAX(keys->len, free_key + 1));
    g_array_index(keys, ThreadKey, free_key) = (ThreadKey){ true, destructor };
    *key = free_key;
    return 0;
}

int key_delete(Process *process, unsigned key)
{
    ThreadKey *entry = find_key(process, key);
    if (!entry)
        return EINVAL;
    LIST_FOR_EACH (Thread, thread, &process->threads, link)
        if (key_get_value(thread, key))
            key_set_value(thread, key, nullptr);
    entry->used = false;
    return 0;
}

int key_set_value(Thread *thread, unsigned key, const void *value)
{
    if (!find_key(thread->process, key))
        return EINVAL;
    if (!thread_find_key_values(thread))
        thread_attach_key_values(thread, g_ptr_array_new());
    g_ptr_array_set_size(thread_find_key_values(thread),
                         MAX(thread_find_key_values(thread)->len, key + 1));
    thread_find_key_values(thread)->pdata[key] = (void *)value;
    return 0;
}

void *key_get_value(const Thread *thread, unsigned key)
{
    const GPtrArray *values = thread_find_key_values(thread);
    return values && key < values->len ? values->pdata[key] : nullptr;
}

void key_destroy_values(Thread *thread)
{
    if (!thread_find_key_values(thread))
        return;
    for (int iteration = 0; iteration < PTHREAD_DESTRUCTOR_ITERATIONS; iteration++)
        for (unsigned key = 0; key < thread_find_key_values(thread)->len; key++) {
            void *value = g_steal_pointer(&thread_find_key_values(thread)->pdata[key]);
            if (value && find_key(thread->process, key)->destructor)
                find_key(thread->process, key)->destructor(value);
        }
    g_ptr_array_unref(thread_find_key_values(thread));
    thread_attach_key_values(thread, nullptr);
}

enum { ONCE_NOT_RUN, ONCE_RUNNING, ONCE_DONE };

/* Sets the flag of the innermost initializer that `thread` is running to `flag_value`. Returns
 * false if there is none. */
static bool end_initializer(Thread *thread, int flag_value)
{
    ProcessPthreads *state = process_find_pthreads(thread->process);
    for (guint i = state ? state->running_initializers->len : 0; i-- > 0;) {
        const RunningInitializer initializer =
            g_array_index(state->running_initializers, RunningInitializer, i);
        if (initializer.thread != thread)
            continue;
        *initializer.flag = flag_value;
        g_array_remove_index(state->running_initializers, i);
        wait_queue_wake_all(&state->once_waiters, thread_get_visibility_time(thread));
        return true;
    }
    return false;
}

/* A personality routine: the unwinder calls it when an exception leaves call_initializer(). */
static _Unwind_Reason_Code abandon_initializer([[maybe_unused]] int version, _Unwind_Action actions)
{
    if (actions & _UA_CLEANUP_PHASE) {
        Thread *thread = THREAD_ENTER("pthread_once");
        thread_order_shared_access(thread);
        end_initializer(thread, ONCE_NOT_RUN);
        thread_leave(thread);
    }
    return _URC_CONTINUE_UNWIND;
}

/* The cleanup attribute would resume the exception with the simulator's unwinder, which cannot find
 * the process's frames. The asm follows the call so that it is not a tail call. */
[[gnu::noinline]] static void call_initializer(void (*function)(void))
{
    function();
    /* 0x1b is DW_EH_PE_pcrel | DW_EH_PE_sdata4. */
    __asm__ volatile(".cfi_personality 0x1b, %c0" : : "i"(abandon_initializer));
}

void once_run_initializer(int *flag, void (*function)(void), Thread *thread)
{
    ProcessPthreads *state = get_pthreads_state(thread->process);
    if (*flag != ONCE_DONE)
        thread_order_shared_access(thread);
    while (*flag == ONCE_RUNNING)
        if (wait_queue_block(&state->once_waiters, thread, WAIT_FOREVER) != 0)
            return;
    if (*flag == ONCE_DONE)
        return;

    *flag = ONCE_RUNNING;
    g_array_append_vals(state->running_initializers, &(RunningInitializer){ flag, thread }, 1);
    const char *call_name = thread->call_name;
    const void *call_site = thread->call_site;
    thread_leave(thread);
    call_initializer(function);
    thread_enter(call_name, call_site);
    thread_order_shared_access(thread);
    end_initializer(thread, ONCE_DONE);
}

void once_reset_interrupted(Thread *thread)
{
    while (end_initializer(thread, ONCE_NOT_RUN))
        continue;
}
