/* Passive-target locks. Locks are granted in order of arrival at the target, at least one round
 * trip after the request. A lock on ALL_RANKS is a shared lock that takes a single request. */
#pragma once

#include "sim/mpi/rma/transport.h"

/* Blocks until the lock on `rank` is granted. RMA_LOCK_NOCHECK sends no request. */
void window_acquire_lock(Call *call, Window *window, int rank, LockType lock_type);

/* Completes the operations to `rank`, then releases the lock without waiting for a reply. */
void window_release_lock(Call *call, Window *window, int rank);

/* Returns the type of the caller's lock on exactly `rank`, which may be ALL_RANKS. */
LockType window_get_lock_type(Window *window, int rank);
