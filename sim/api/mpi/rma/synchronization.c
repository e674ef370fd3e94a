/* Epochs: fences, post and start, locks and flushes. */
#include "sim/api/mpi/core/args.h"
#include "sim/api/mpi/core/args_objects.h"
#include "sim/api/mpi/core/entry.h"
#include "sim/mpi/rma/epoch.h"
#include "sim/mpi/rma/lock.h"

static constexpr int VALID_ASSERTIONS =
    MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED;

/* Returns nullptr if the call has failed. Assertions are only hints, so every function accepts
 * every valid assertion. */
static Window *check_sync_args(Call *call, MPI_Win handle, int rank, int assertion)
{
    Window *window = check_window(call, handle);
    check_target_rank(call, window, rank);
    if (assertion & ~VALID_ASSERTIONS)
        call_fail(call, MPI_ERR_ASSERT,
                  "assert is %d, which is not a combination of MPI_MODE_ values", assertion);
    return call_has_failed(call) ? nullptr : window;
}

static bool require_condition(Call *call, bool condition, const char *error_message)
{
    if (!condition)
        call_fail(call, MPI_ERR_RMA_SYNC, "%s", error_message);
    return condition;
}

static bool require_no_start(Call *call, const Window *window)
{
    return require_condition(call, !window->access_group,
                             "MPI_Win_start has not been followed by MPI_Win_complete");
}

static bool require_no_lock(Call *call, const Window *window)
{
    return require_condition(call, !window->lock_count, "the caller still holds a lock on win");
}

static bool require_no_post(Call *call, const Window *window)
{
    return require_condition(call, !window->in_exposure_epoch,
                             "MPI_Win_post has not been followed by MPI_Win_wait");
}

static bool require_fence_unused(Call *call, const Window *window)
{
    return require_condition(
        call, !window->fence_used,
        "operations since the last MPI_Win_fence must be completed by another MPI_Win_fence");
}

static void fence_window(Call *call, int assertion, MPI_Win handle)
{
    Window *window = check_sync_args(call, handle, MPI_PROC_NULL, assertion);
    if (!window || !require_no_start(call, window) || !require_no_lock(call, window) ||
        !require_no_post(call, window))
        return;
    rma_fence_window(call, window);
    window->in_fence_epoch = !(assertion & MPI_MODE_NOSUCCEED);
    window->fence_used = false;
}

/* Returns a new array of the window ranks of the group `handle`, or nullptr if the call has failed.
 */
static GArray *check_group_members(Call *call, const Window *window, MPI_Group handle)
{
    const Group *group = check_group(call, handle);
    if (call_has_failed(call))
        return nullptr;
    g_autoptr(GArray) ranks = g_array_sized_new(false, false, sizeof(int), group->map->size);
    for (int i = 0; i < group->map->size; i++) {
        const int rank = rank_map_find_rank(window->comm->local, group->map->members[i]);
        if (rank == MPI_UNDEFINED) {
            call_fail(call, MPI_ERR_GROUP, "rank %d of group is not a member of win", i);
            return nullptr;
        }
        g_array_append_val(ranks, rank);
    }
    return g_steal_pointer(&ranks);
}

static void begin_exposure_epoch(Call *call, MPI_Group group, int assertion, MPI_Win handle)
{
    Window *window = check_sync_args(call, handle, MPI_PROC_NULL, assertion);
    if (!window || !require_no_post(call, window) || !require_fence_unused(call, window))
        return;
    g_autoptr(GArray) origins = check_group_members(call, window, group);
    if (origins)
        rma_open_exposure_epoch(call, window, origins, !(assertion & MPI_MODE_NOCHECK));
}

static void begin_access_epoch(Call *call, MPI_Group group, int assertion, MPI_Win handle)
{
    Window *window = check_sync_args(call, handle, MPI_PROC_NULL, assertion);
    if (!window || !require_no_start(call, window) || !require_no_lock(call, window) ||
        !require_fence_unused(call, window))
        return;
    GArray *targets = check_group_members(call, window, group);
    if (targets)
        rma_open_access_epoch(call, window, targets, !(assertion & MPI_MODE_NOCHECK));
}

static void end_access_epoch(Call *call, MPI_Win handle)
{
    Window *window = check_sync_args(call, handle, MPI_PROC_NULL, 0);
    if (window &&
        require_condition(call, window->access_group, "there is no MPI_Win_start to complete"))
        rma_close_access_epoch(call, window);
}

static Window *check_posted_window(Call *call, MPI_Win handle)
{
    Window *window = check_sync_args(call, handle, MPI_PROC_NULL, 0);
    return window && require_condition(call, window->in_exposure_epoch,
                                       "there is no MPI_Win_post to wait for")
               ? window
               : nullptr;
}

static void wait_for_origins(Call *call, MPI_Win handle)
{
    Window *window = check_posted_window(call, handle);
    if (window)
        rma_wait_exposure_epoch(call, window);
}

static void test_origins(Call *call, MPI_Win handle, int *flag)
{
    Window *window = check_posted_window(call, handle);
    CHECK_POINTER(call, flag);
    if (!call_has_failed(call))
        *flag = rma_test_exposure_epoch(call, window);
}

/* In the functions below, `window` is nullptr if the call has failed, and `rank` may be ALL_RANKS.
 */

static void lock_window(Call *call, Window *window, int rank, int lock_type, int assertion)
{
    if (lock_type != MPI_LOCK_SHARED && lock_type != MPI_LOCK_EXCLUSIVE)
        call_fail(call, MPI_ERR_LOCKTYPE, "lock_type is %d", lock_type);
    if (call_has_failed(call) || rank == MPI_PROC_NULL || !require_no_start(call, window) ||
        !require_fence_unused(call, window))
        return;
    if (rank == ALL_RANKS ? !require_no_lock(call, window)
                          : !require_condition(
                                call, !window->lock_all_type && !window_get_lock_type(window, rank),
                                "the caller has already locked the target rank"))
        return;
    window_acquire_lock(call, window, rank,
                        assertion & MPI_MODE_NOCHECK   ? RMA_LOCK_NOCHECK
                        : lock_type == MPI_LOCK_SHARED ? RMA_LOCK_SHARED
                                                       : RMA_LOCK_EXCLUSIVE);
}

static void unlock_window(Call *call, Window *window, int rank)
{
    if (!window || rank == MPI_PROC_NULL ||
        !require_condition(call, window_get_lock_type(window, rank),
                           "the caller does not hold the lock to release"))
        return;
    if (window_get_lock_type(window, rank) == RMA_LOCK_NOCHECK)
        rma_prepare_flush(call, window);
    window_release_lock(call, window, rank);
}

static void flush_window(Call *call, Window *window, int rank, RmaCompletionLevel completion)
{
    if (!window || rank == MPI_PROC_NULL)
        return;
    const bool is_locked = rank == ALL_RANKS
                               ? window->lock_count
                               : window->lock_all_type || window_get_lock_type(window, rank);
    if (!require_condition(call, is_locked, "a flush requires a lock on the target rank"))
        return;
    rma_prepare_flush(call, window);
    rma_flush_operations(call, window, rank, completion);
}

static void sync_memory(Call *call, const Window *window)
{
    if (window)
        rma_sync_window(call, window);
}

static Window *check_sync_window(Call *call, MPI_Win handle)
{
    return check_sync_args(call, handle, MPI_PROC_NULL, 0);
}

ENTRY(MPI_Win_fence, (int assertion, MPI_Win win), fence_window(call, assertion, win))
ENTRY(MPI_Win_post, (MPI_Group group, int assertion, MPI_Win win),
      begin_exposure_epoch(call, group, assertion, win))
ENTRY(MPI_Win_start, (MPI_Group group, int assertion, MPI_Win win),
      begin_access_epoch(call, group, assertion, win))
ENTRY(MPI_Win_complete, (MPI_Win win), end_access_epoch(call, win))
ENTRY(MPI_Win_wait, (MPI_Win win), wait_for_origins(call, win))
ENTRY(MPI_Win_test, (MPI_Win win, int *flag), test_origins(call, win, flag))
ENTRY(MPI_Win_lock, (int lock_type, int rank, int assertion, MPI_Win win),
      lock_window(call, check_sync_args(call, win, rank, assertion), rank, lock_type, assertion))
ENTRY(MPI_Win_lock_all, (int assertion, MPI_Win win),
      lock_window(call, check_sync_args(call, win, MPI_PROC_NULL, assertion), ALL_RANKS,
                  MPI_LOCK_SHARED, assertion))
ENTRY(MPI_Win_unlock, (int rank, MPI_Win win),
      unlock_window(call, check_sync_args(call, win, rank, 0), rank))
ENTRY(MPI_Win_unlock_all, (MPI_Win win),
      unlock_window(call, check_sync_window(call, win), ALL_RANKS))
ENTRY(MPI_Win_flush, (int rank, MPI_Win win),
      flush_window(call, check_sync_args(call, win, rank, 0), rank, RMA_COMPLETE_REMOTE))
ENTRY(MPI_Win_flush_local, (int rank, MPI_Win win),
      flush_window(call, check_sync_args(call, win, rank, 0), rank, RMA_COMPLETE_LOCAL))
ENTRY(MPI_Win_flush_all, (MPI_Win win),
      flush_window(call, check_sync_window(call, win), ALL_RANKS, RMA_COMPLETE_REMOTE))
ENTRY(MPI_Win_flush_local_all, (MPI_Win win),
      flush_window(call, check_sync_window(call, win), ALL_RANKS, RMA_COMPLETE_LOCAL))
ENTRY(MPI_Win_sync, (MPI_Win win), sync_memory(call, check_sync_window(call, win)))
