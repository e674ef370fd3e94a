/* Active-target synchronisation (fence; post, start, complete and wait), and polling. */
#pragma once

#include "sim/mpi/rma/window.h"

/* Collective: completes the operations of every member of `window`. */
void rma_fence_window(Call *call, Window *window);

/* Collective: returns when no member of `window` has a packet in flight. */
void rma_quiesce_window(Call *call, Window *window);

/* MPI_Win_post and MPI_Win_start. `origins` and `targets` hold ranks in `window`. Opening an access
 * epoch takes ownership of `targets` and blocks until all targets have posted. If `notify` is false
 * (MPI_MODE_NOCHECK), no post message is sent or awaited. */
void rma_open_exposure_epoch(Call *call, Window *window, const GArray *origins, bool notify);
void rma_open_access_epoch(Call *call, Window *window, GArray *targets, bool notify);

void rma_close_access_epoch(Call *call, Window *window);
void rma_wait_exposure_epoch(Call *call, Window *window);

/* Like rma_wait_exposure_epoch(), but returns false instead of blocking. */
bool rma_test_exposure_epoch(Call *call, Window *window);

/* Makes completed remote updates of `window` visible to the caller. A program may busy-wait on this
 * call alone, so the call counts as a poll. */
void rma_sync_window(Call *call, const Window *window);

/* Must be called before a flush. Counts as a poll if no operation was issued on `window` since the
 * previous flush. */
void rma_prepare_flush(Call *call, Window *window);
