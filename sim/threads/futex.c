#include "sim/threads/futex.h"

#include <errno.h>
#include <linux/futex.h>
#include <unistd.h>

#include "sim/runtime/libc/clocks.h"
#include "sim/runtime/memory/mappings.h"
#include "sim/threads/wait_queue.h"

typedef struct {
    List waiters;
    int user_count; /* threads in wait_on_word(), including those that were woken */
} FutexQueue;

/* Maps the result of get_queue_key() to a FutexQueue. */
static GHashTable *queues_by_key;

bool futex_is_supported(int operation, uint32_t bitset)
{
    const int command = operation & FUTEX_CMD_MASK;
    return command == FUTEX_WAIT || command == FUTEX_WAKE ||
           ((command == FUTEX_WAIT_BITSET || command == FUTEX_WAKE_BITSET) &&
            bitset == FUTEX_BITSET_MATCH_ANY);
}

/* The key is the address of `word`, unless processes may map the word at different addresses. It is
 * then an odd number, which all such words of the node with that offset in their page have. */
static void *get_queue_key(const Thread *thread, uint32_t *word, int operation)
{
    if ((operation & FUTEX_PRIVATE_FLAG) || !mappings_is_shared_kind(mappings_get_kind(word)))
        return word;
    const size_t page_bytes = getpagesize();
    return GSIZE_TO_POINTER(thread->process->slot.node->index * page_bytes +
                            (uintptr_t)word % page_bytes + 1);
}

static int wait_on_word(Thread *thread, void *key, Picoseconds deadline_ps)
{
    FutexQueue *queue = g_hash_table_lookup(queues_by_key, key);
    if (!queue)
        g_hash_table_insert(queues_by_key, key, queue = g_new0(FutexQueue, 1));
    queue->user_count++;
    const int error =
        wait_queue_block(&queue->waiters, thread, (WaitOptions){ .deadline_ps = deadline_ps });
    if (--queue->user_count == 0)
        g_hash_table_remove(queues_by_key, key);
    return -error;
}

static int wake_waiters(const Thread *thread, const void *key, int max_count)
{
    FutexQueue *queue = g_hash_table_lookup(queues_by_key, key);
    int count = 0;
    while (queue && count < max_count &&
           wait_queue_wake_one(&queue->waiters, thread_get_visibility_time(thread)))
        count++;
    return count;
}

/* FUTEX_WAIT has a relative timeout, and FUTEX_WAIT_BITSET an absolute one. */
static Picoseconds get_deadline(const Thread *thread, int operation, const struct timespec *timeout)
{
    if (!timeout)
        return NEVER;
    if ((operation & FUTEX_CMD_MASK) == FUTEX_WAIT)
        return clock_add_duration(thread->clock_ps, timeout);
    return clock_get_deadline(operation & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC,
                              timeout);
}

int futex_run_operation(Thread *thread, uint32_t *word, int operation, uint32_t value,
                        const struct timespec *timeout)
{
    if (!queues_by_key)
        queues_by_key = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free);
    thread_order_shared_access(thread);
    const int command = operation & FUTEX_CMD_MASK;
    void *key = get_queue_key(thread, word, operation);
    if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET) {
        /* A queue for several words wakes all its waiters, which must tolerate spurious wakeups. */
        const int max_count = (int)MIN(value, INT_MAX);
        const int woken_count = wake_waiters(thread, key, key == word ? max_count : INT_MAX);
        return MIN(woken_count, max_count);
    }
    if (timeout && (timeout->tv_sec < 0 || !clock_is_valid_timespec(timeout)))
        return -EINVAL;
    if (*word != value)
        return -EAGAIN;
    return wait_on_word(thread, key, get_deadline(thread, operation, timeout));
}
