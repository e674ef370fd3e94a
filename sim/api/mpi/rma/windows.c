/* Creating, freeing and querying windows, and MPI memory allocation. */
#include "sim/api/mpi/core/args.h"
#include "sim/api/mpi/core/args_objects.h"
#include "sim/api/mpi/core/entry.h"
#include "sim/mpi/rma/epoch.h"

static void check_size(Call *call, MPI_Aint size)
{
    if (size < 0)
        call_fail(call, MPI_ERR_SIZE, "size is %" G_GINTPTR_FORMAT, size);
}

static void allocate_memory(Call *call, MPI_Aint size, MPI_Info info, void *baseptr)
{
    check_non_negative(call, size, "size");
    const Info *hints = check_hints(call, info);
    CHECK_POINTER(call, baseptr);
    if (!call_has_failed(call) &&
        !(*(void **)baseptr = rma_allocate_user_memory(call->thread, size, hints)))
        call_fail(call, MPI_ERR_NO_MEM, "the host cannot allocate %" G_GINTPTR_FORMAT " bytes",
                  size);
}

static void free_memory(Call *call, void *base)
{
    if (base && !call_has_failed(call) && !rma_free_user_memory(call->thread, base))
        call_fail(call, MPI_ERR_BASE,
                  "base has already been freed, or was not allocated by MPI_Alloc_mem");
}

/* `address` is the base of the program's memory or, for a `flavor` that allocates, the output
 * parameter for the allocated base. */
static void create_window(Call *call, int flavor, void *address, MPI_Aint size, MPI_Aint disp_unit,
                          MPI_Info info, MPI_Comm handle, MPI_Win *win)
{
    const bool allocates = flavor == MPI_WIN_FLAVOR_ALLOCATE || flavor == MPI_WIN_FLAVOR_SHARED;
    Comm *comm = check_intracomm(call, handle);
    const WindowSpec spec = { flavor, allocates ? nullptr : address, size, disp_unit,
                              check_hints(call, info) };
    check_size(call, size);
    if (disp_unit <= 0)
        call_fail(call, MPI_ERR_DISP, "disp_unit is %" G_GINTPTR_FORMAT, disp_unit);
    if (allocates || size > 0)
        check_pointer(call, address, allocates ? "baseptr" : "base");
    CHECK_POINTER(call, win);
    if (call_has_failed(call))
        return;
    const Window *window = window_create(call, comm, spec);
    *win = window ? window->errors.handle : MPI_WIN_NULL;
    if (window && allocates)
        *(void **)address = window->local_region->base;
}

static void free_window(Call *call, MPI_Win *win)
{
    CHECK_POINTER(call, win);
    Window *window = win ? check_window(call, *win) : nullptr;
    if (!window || call_has_failed(call))
        return;
    if (window->lock_count || window->access_group || window->in_exposure_epoch ||
        window->fence_used) {
        call_fail(call, MPI_ERR_RMA_SYNC, "win is still in an epoch");
        return;
    }
    attributes_clear(call, &window->attributes, *win);
    if (call_has_failed(call))
        return;
    rma_quiesce_window(call, window);
    call->error_target = nullptr;
    window_destroy(call, window);
    *win = MPI_WIN_NULL;
}

/* Returns the caller's exposed memory in the dynamic window `handle`, or nullptr if the call has
 * failed. */
static WindowRegion *check_dynamic_window(Call *call, MPI_Win handle)
{
    const Window *window = check_window(call, handle);
    if (window && window->flavor != MPI_WIN_FLAVOR_DYNAMIC)
        call_fail(call, MPI_ERR_RMA_FLAVOR, "win was not created by MPI_Win_create_dynamic");
    return window && !call_has_failed(call) ? window->local_region : nullptr;
}

static void attach_memory(Call *call, MPI_Win handle, void *base, MPI_Aint size)
{
    WindowRegion *exposure = check_dynamic_window(call, handle);
    check_size(call, size);
    CHECK_ARRAY(call, base, size);
    if (!call_has_failed(call) && !window_region_attach_memory(exposure, base, size))
        call_fail(call, MPI_ERR_RMA_ATTACH, "the memory at base overlaps an attached region");
}

static void detach_memory(Call *call, MPI_Win handle, const void *base)
{
    WindowRegion *exposure = check_dynamic_window(call, handle);
    if (exposure && !window_region_detach_memory(exposure, base))
        call_fail(call, MPI_ERR_BASE, "base is not the start of attached memory");
}

/* Returns the displacement unit of `rank` in bytes. Memory that MPI allocated is accessible from
 * the whole node; memory that the program supplied is accessible only from its own process. */
static MPI_Aint query_shared_memory(Call *call, MPI_Win handle, int rank, MPI_Aint *size,
                                    const void *disp_unit, void *baseptr)
{
    const Window *window = check_window(call, handle);
    check_target_rank(call, window, rank);
    CHECK_POINTER(call, size);
    CHECK_POINTER(call, disp_unit);
    CHECK_POINTER(call, baseptr);
    if (window && window->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        call_fail(call, MPI_ERR_RMA_FLAVOR, "win was created by MPI_Win_create_dynamic");
    if (!window || call_has_failed(call))
        return 0;
    if (rank == MPI_PROC_NULL)
        rank = window->shared->first_nonempty_rank;
    const WindowRegion *exposure = &window->shared->regions[rank];
    Process *local_process = call->thread->process,
            *target_process = window->comm->local->members[rank]->process;
    const bool is_accessible = window->flavor == MPI_WIN_FLAVOR_CREATE
                                   ? local_process == target_process
                                   : local_process->slot.node == target_process->slot.node;
    if (is_accessible && local_process != target_process)
        local_process->shares_memory = target_process->shares_memory = true;
    *size = is_accessible ? exposure->size_bytes : 0;
    *(void **)baseptr = is_accessible ? exposure->base : nullptr;
    return exposure->disp_unit;
}

static void get_group(Call *call, MPI_Win handle, MPI_Group *group)
{
    const Window *window = check_window(call, handle);
    CHECK_POINTER(call, group);
    if (!call_has_failed(call))
        *group = group_create_handle(call->mpi, window->comm->local, window->comm->endpoint,
                                     window->comm->session);
}

static void set_info(Call *call, MPI_Win handle, MPI_Info info)
{
    Window *window = check_window(call, handle);
    const Info *hints = check_hints(call, info);
    if (!call_has_failed(call))
        window_set_hints(window, hints);
}

static void get_info(Call *call, MPI_Win handle, MPI_Info *info_used)
{
    const Window *window = check_window(call, handle);
    CHECK_POINTER(call, info_used);
    if (!call_has_failed(call))
        *info_used = info_create_handle(call->mpi, window_get_hints(window));
}

static void set_name(Call *call, MPI_Win handle, const char *win_name)
{
    const Window *window = check_window(call, handle);
    CHECK_POINTER(call, win_name);
    if (!call_has_failed(call))
        comm_set_name(window->comm, win_name);
}

static void get_name(Call *call, MPI_Win handle, char *win_name, int *resultlen)
{
    const char *name = "MPI_WIN_NULL";
    if (handle != MPI_WIN_NULL) {
        const Window *window = check_window(call, handle);
        name = window && window->comm->name ? window->comm->name : "";
    }
    store_string(call, win_name, resultlen, MPI_MAX_OBJECT_NAME, name);
}

ENTRY_PAIR(MPI_Win_create, MPI_Win_create_c,
           (void *base, MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm, MPI_Win *win),
           (void *base, MPI_Aint size, MPI_Aint disp_unit, MPI_Info info, MPI_Comm comm,
            MPI_Win *win),
           create_window(call, MPI_WIN_FLAVOR_CREATE, base, size, disp_unit, info, comm, win))
ENTRY_PAIR(MPI_Win_allocate, MPI_Win_allocate_c,
           (MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm, void *baseptr,
            MPI_Win *win),
           (MPI_Aint size, MPI_Aint disp_unit, MPI_Info info, MPI_Comm comm, void *baseptr,
            MPI_Win *win),
           create_window(call, MPI_WIN_FLAVOR_ALLOCATE, baseptr, size, disp_unit, info, comm, win))
ENTRY_PAIR(MPI_Win_allocate_shared, MPI_Win_allocate_shared_c,
           (MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm, void *baseptr,
            MPI_Win *win),
           (MPI_Aint size, MPI_Aint disp_unit, MPI_Info info, MPI_Comm comm, void *baseptr,
            MPI_Win *win),
           create_window(call, MPI_WIN_FLAVOR_SHARED, baseptr, size, disp_unit, info, comm, win))
ENTRY_PAIR(MPI_Win_shared_query, MPI_Win_shared_query_c,
           (MPI_Win win, int rank, MPI_Aint *size, int *disp_unit, void *baseptr),
           (MPI_Win win, int rank, MPI_Aint *size, MPI_Aint *disp_unit, void *baseptr), {
               const MPI_Aint unit_bytes =
                   query_shared_memory(call, win, rank, size, disp_unit, baseptr);
               if (!call_has_failed(call))
                   *disp_unit = (typeof(*disp_unit))unit_bytes;
           })
ENTRY(MPI_Win_create_dynamic, (MPI_Info info, MPI_Comm comm, MPI_Win *win),
      create_window(call, MPI_WIN_FLAVOR_DYNAMIC, MPI_BOTTOM, 0, 1, info, comm, win))
ENTRY(MPI_Win_free, (MPI_Win * win), free_window(call, win))
ENTRY(MPI_Win_attach, (MPI_Win win, void *base, MPI_Aint size),
      attach_memory(call, win, base, size))
ENTRY(MPI_Win_detach, (MPI_Win win, const void *base), detach_memory(call, win, base))
ENTRY(MPI_Win_get_group, (MPI_Win win, MPI_Group *group), get_group(call, win, group))
ENTRY(MPI_Win_set_info, (MPI_Win win, MPI_Info info), set_info(call, win, info))
ENTRY(MPI_Win_get_info, (MPI_Win win, MPI_Info *info_used), get_info(call, win, info_used))
ENTRY(MPI_Win_set_name, (MPI_Win win, const char *win_name), set_name(call, win, win_name))
ENTRY(MPI_Win_get_name, (MPI_Win win, char *win_name, int *resultlen),
      get_name(call, win, win_name, resultlen))
ENTRY(MPI_Alloc_mem, (MPI_Aint size, MPI_Info info, void *baseptr),
      allocate_memory(call, size, info, baseptr))
ENTRY(MPI_Free_mem, (void *base), free_memory(call, base))
