/* The simulator's layouts of libc's synchronization types, shared by POSIX and C11 objects. */
#pragma once

#include <pthread.h>
#include <threads.h>

#include "sim/threads/sync.h"

/* `type` is at the offset that glibc's static initialisers write. */
typedef struct {
    Mutex mutex;
    char unused[offsetof(pthread_mutex_t, __data.__kind) - sizeof(Mutex)];
    int type;
} TypedMutex;

static_assert(sizeof(TypedMutex) <= MIN(sizeof(pthread_mutex_t), sizeof(mtx_t)));
static_assert(sizeof(Condition) <= MIN(sizeof(pthread_cond_t), sizeof(cnd_t)));

static inline MutexKind typed_mutex_get_kind(const TypedMutex *mutex)
{
    if (mutex->type == PTHREAD_MUTEX_RECURSIVE)
        return MUTEX_RECURSIVE;
    return mutex->type == PTHREAD_MUTEX_ERRORCHECK ? MUTEX_ERRORCHECK : MUTEX_NORMAL;
}

/* Expands to the `mutex` and `kind` arguments of the mutex_*() and condition_wait() functions. */
#define MUTEX_AND_KIND(typed) &(typed)->mutex, typed_mutex_get_kind(typed)
