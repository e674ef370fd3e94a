#include "sim/threads/mutex.h"

#include <errno.h>

#include "sim/runtime/memory/mappings.h"
#include "sim/runtime/polling/poll.h"
#include "sim/runtime/profile/profiler.h"

typedef struct {
    const Mutex *mutex; /* the mutex that currently uses this state */
    Thread *owner;
    bool shared; /* mapped at a different address in each process, so never reclaimed */
    int depth;
    bool try_lock_failed; /* a try-lock has failed since the last successful try-lock */
    Picoseconds
        unlock_time_ps; /* may be later than engine_get_time(): unlocking does not synchronize */
    Picoseconds contention_end_ps; /* the mutex counts as contended until this time */
    const Thread *last_requester;
    Thread *last_owner;
    List waiters;
} MutexState;

static GPtrArray *states;

/* Reclaims the states of unlocked mutexes round-robin, since programs need not destroy their
 * mutexes. */
static Mutex allocate_state_index(void)
{
    constexpr unsigned MIN_STATE_COUNT = 4096;
    constexpr int MAX_PROBE_COUNT = 4;
    static Mutex cursor;
    for (int i = 0; i < MAX_PROBE_COUNT && states->len >= MIN_STATE_COUNT; i++) {
        cursor = (cursor + 1) % states->len;
        const MutexState *state = states->pdata[cursor];
        if (!state->owner && !state->waiters.first && state->unlock_time_ps <= engine_get_time() &&
            !state->shared)
            return cursor;
    }
    g_ptr_array_add(states, g_new(MutexState, 1));
    return states->len - 1;
}

static MutexState *get_mutex_state(Mutex *mutex)
{
    if (!states)
        states = g_ptr_array_new();
    MutexState *state = *mutex - 1 < states->len ? states->pdata[*mutex - 1] : nullptr;
    if (G_LIKELY(state && state->mutex == mutex))
        return state;
    const bool shared = mappings_is_shared_kind(mappings_get_kind(mutex));
    if (state && state->shared && shared)
        return state;
    *mutex = allocate_state_index() + 1;
    state = states->pdata[*mutex - 1];
    *state = (MutexState){ .mutex = mutex, .shared = shared };
    return state;
}

/* Requests need exact time order only while `mutex` is contended. */
static void order_lock_request(Mutex *mutex, Thread *thread)
{
    MutexState *state = get_mutex_state(mutex);
    if (state->last_requester != thread &&
        (state->owner || thread->clock_ps - state->unlock_time_ps < 2 * RELAXED_ORDER_WINDOW_PS))
        state->contention_end_ps = thread->clock_ps + 64 * RELAXED_ORDER_WINDOW_PS;
    state->last_requester = thread;
    (thread->clock_ps < state->contention_end_ps ? thread_order_shared_access
                                                 : thread_order_relaxed_access)(thread);
}

int mutex_lock(Mutex *mutex, MutexKind kind, Thread *thread, Picoseconds deadline_ps)
{
    order_lock_request(mutex, thread);
    MutexState *state = get_mutex_state(mutex);
    if (state->owner == thread && kind == MUTEX_ERRORCHECK)
        return EDEADLK;
    if (state->owner == thread && kind == MUTEX_RECURSIVE) {
        state->depth++;
        return 0;
    }
    if (state->owner || state->unlock_time_ps > MAX(deadline_ps, thread->clock_ps))
        return wait_queue_block(
            &state->waiters, thread,
            (WaitOptions){ .deadline_ps = deadline_ps, .blocker = &state->owner });
    state->owner = thread;
    state->depth = 1;
    if (profile_is_on() && state->unlock_time_ps > thread->clock_ps)
        profile_add_thread_dependence(thread, state->last_owner, state->unlock_time_ps,
                                      WAIT_THREAD_SYNC);
    thread_charge_wait(thread, state->unlock_time_ps);
    return 0;
}

int mutex_try_lock(Mutex *mutex, MutexKind kind, Thread *thread)
{
    poll_begin(thread);
    MutexState *state = get_mutex_state(mutex);
    const bool unlocked = !state->owner && state->unlock_time_ps <= thread->clock_ps;
    /* mutex_lock() checks again: another thread may lock first while `thread` synchronizes. */
    if ((unlocked || (state->owner == thread && kind == MUTEX_RECURSIVE)) &&
        mutex_lock(mutex, kind, thread, 0) == 0) {
        state = get_mutex_state(mutex);
        if (state->try_lock_failed)
            poll_record_success(thread);
        state->try_lock_failed = false;
        return 0;
    }
    state = get_mutex_state(mutex);
    state->try_lock_failed = true;
    if (state->unlock_time_ps > thread->clock_ps)
        poll_notify_pollers(thread->process, state->unlock_time_ps);
    poll_record_failure(thread, &(Wait){ .category = TIME_THREAD_WAIT });
    return EBUSY;
}

int mutex_release(Mutex *mutex, MutexKind kind, Thread *thread)
{
    g_assert(thread);
    MutexState *state = get_mutex_state(mutex);
    if (kind != MUTEX_NORMAL && state->owner != thread)
        return EPERM;
    if (state->depth > 1) {
        state->depth--;
        return 0;
    }
    state->unlock_time_ps = thread->clock_ps;
    state->last_owner = thread;
    state->owner = wait_queue_wake_one(&state->waiters, thread_get_visibility_time(thread));
    state->depth = state->owner ? 1 : 0;
    return 0;
}

int mutex_unlock(Mutex *mutex, MutexKind kind, Thread *thread)
{
    const int result = mutex_release(mutex, kind, thread);
    poll_record_potential_poll(thread);
    return result;
}

int mutex_get_depth(Mutex *mutex)
{
    return get_mutex_state(mutex)->depth;
}
