/* POSIX semaphores. A named semaphore is visible to all processes of a node. */
#include <fcntl.h>
#include <semaphore.h>
#include <stdarg.h>

#include "sim/api/libc/ipc_names.h"
#include "sim/api/threads/entry.h"
#include "sim/threads/sync.h"

static_assert(sizeof(Semaphore) <= sizeof(sem_t));

WRAP(int, sem_init, (Semaphore * semaphore, [[maybe_unused]] int shared, unsigned value))
{
    *semaphore = (Semaphore){ .value = value };
    return wrap_report_errno(value > INT_MAX ? EINVAL : 0);
}

static int get_semaphore_value(const Semaphore *semaphore, Thread *thread, int *value)
{
    thread_order_shared_access(thread);
    *value = semaphore->value;
    return 0;
}

UNTIMED_CALL(int, sem_destroy, (Semaphore * semaphore),
             wrap_report_errno(semaphore->waiters.first ? EBUSY : 0))
THREAD_CALL(sem_wait, (Semaphore * semaphore),
            wrap_report_errno(semaphore_wait(semaphore, thread, NEVER)))
THREAD_CALL(sem_timedwait, (Semaphore * semaphore, ConstTimespec *time),
            wrap_report_errno(WITH_DEADLINE(CLOCK_REALTIME, time,
                                            semaphore_wait(semaphore, thread, deadline_ps))))
THREAD_CALL(sem_clockwait, (Semaphore * semaphore, clockid_t clock, ConstTimespec *time),
            wrap_report_errno(WITH_DEADLINE(clock, time,
                                            semaphore_wait(semaphore, thread, deadline_ps))))
THREAD_CALL(sem_trywait, (Semaphore * semaphore),
            wrap_report_errno(semaphore_try_wait(semaphore, thread)))
THREAD_CALL(sem_post, (Semaphore * semaphore), wrap_report_errno(semaphore_post(semaphore, thread)))
THREAD_CALL(sem_getvalue, (Semaphore * semaphore, int *value),
            get_semaphore_value(semaphore, thread, value))

/* Returns the table of semaphores, keyed by node and name. The table and each sem_open() hold a
 * g_rc_box reference. */
static GHashTable *get_named_semaphores(void)
{
    static GHashTable *table;
    if (!table)
        table = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_rc_box_release);
    return table;
}

static Semaphore *open_named_semaphore(Thread *thread, const char *name, int flags, unsigned value)
{
    g_autofree char *key = ipc_name_make_key(thread, name);
    Semaphore *semaphore = g_hash_table_lookup(get_named_semaphores(), key);
    if (wrap_report_errno(value > INT_MAX ? EINVAL : ipc_name_get_open_error(semaphore, flags)) !=
        0)
        return (Semaphore *)SEM_FAILED;
    if (!semaphore) {
        semaphore = g_rc_box_new(Semaphore);
        *semaphore = (Semaphore){ .value = value };
        g_hash_table_insert(get_named_semaphores(), g_steal_pointer(&key), semaphore);
    }
    return g_rc_box_acquire(semaphore);
}

WRAP(Semaphore *, sem_open, (const char *name, int flags, ...))
{
    unsigned value = 0;
    if (flags & O_CREAT) {
        va_list arguments;
        va_start(arguments, flags);
        (void)va_arg(arguments, mode_t);
        value = va_arg(arguments, unsigned);
        va_end(arguments);
    }
    THREAD_CALL_BODY(Semaphore *, sem_open, open_named_semaphore(thread, name, flags, value))
}

THREAD_CALL(sem_unlink, (const char *name), ipc_name_unlink(get_named_semaphores(), thread, name))
UNTIMED_CALL(int, sem_close, (Semaphore * semaphore), (g_rc_box_release(semaphore), 0))
