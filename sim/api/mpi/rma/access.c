/* Puts, gets, accumulates and atomics. */
#include <stdckdint.h>

#include "sim/api/mpi/core/args.h"
#include "sim/api/mpi/core/args_data.h"
#include "sim/api/mpi/core/args_objects.h"
#include "sim/api/mpi/core/entry.h"
#include "sim/mpi/core/progress.h"
#include "sim/mpi/rma/access.h"

/* The unchecked arguments of an origin or result buffer. */
typedef struct {
    const void *base;
    MPI_Count count;
    MPI_Datatype type;
} RmaBufferArgs;

typedef struct {
    MPI_Win win;
    int rank;
    MPI_Aint disp;
    MPI_Count count;
    MPI_Datatype type;
    bool has_request; /* the entry point returns a request */
    MPI_Request *request;
} RmaTargetArgs;

static Buffer check_local_buffer(Call *call, const RmaTargetArgs *target_args,
                                 RmaBufferArgs buffer_args)
{
    return target_args->rank == MPI_PROC_NULL
               ? check_count_and_type(call, buffer_args.count, buffer_args.type)
               : check_buffer(call, buffer_args.base, buffer_args.count, buffer_args.type);
}

static Window *check_target(Call *call, const RmaTargetArgs *target_args, RmaAccess *access)
{
    Window *window = check_window(call, target_args->win);
    check_target_rank(call, window, target_args->rank);
    access->target = check_count_and_type(call, target_args->count, target_args->type);
    if (target_args->has_request)
        check_pointer(call, target_args->request, "request");
    return window;
}

static void check_access_epoch(Call *call, Window *window, int rank)
{
    const RmaTarget *peer = window_get_target(window, rank);
    if (window->lock_all_type || peer->lock_type || peer->in_access_group)
        return;
    if (window->in_fence_epoch)
        window->fence_used = true;
    else
        call_fail(call, MPI_ERR_RMA_SYNC, "no fence, start or lock has opened an epoch for rank %d",
                  rank);
}

/* Sets `target->base`, and checks that `target` lies within the memory that the target rank
 * exposes. */
static void resolve_target_address(Call *call, const Window *window,
                                   const RmaTargetArgs *target_args, Buffer *target)
{
    const WindowRegion *exposure = &window->shared->regions[target_args->rank];
    const BufferSpan range = buffer_get_span(*target);
    MPI_Aint offset, first_offset = 0, last_offset = 0;
    const bool overflows = ckd_mul(&offset, target_args->disp, exposure->disp_unit) ||
                           ckd_add(&first_offset, offset, range.offset_bytes) ||
                           ckd_add(&last_offset, first_offset, range.size_bytes - 1);
    target->base = address_add_offset(exposure->base, offset);
    if (buffer_get_packed_bytes(*target) == 0 ||
        (!overflows && window_region_contains_range(exposure, first_offset, last_offset)))
        return;
    if (window->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        call_fail(call, MPI_ERR_RMA_RANGE,
                  "target_disp is outside the memory that rank %d has attached", target_args->rank);
    else
        call_fail(call, target_args->disp < 0 ? MPI_ERR_DISP : MPI_ERR_RMA_RANGE,
                  "target_disp is %" G_GINTPTR_FORMAT ", so %" G_GINTPTR_FORMAT
                  " bytes at that displacement exceed the %" G_GINTPTR_FORMAT
                  "-byte window of rank %d",
                  target_args->disp, range.size_bytes, exposure->size_bytes, target_args->rank);
}

static void check_transfer(Call *call, Buffer source, Buffer destination, bool is_atomic)
{
    if (!source.type || !destination.type || buffer_get_packed_bytes(source) == 0)
        return;
    if (is_atomic && (!source.type->basic || source.type->basic != destination.type->basic))
        call_fail(call, MPI_ERR_TYPE,
                  "the datatypes do not all consist of the same predefined type");
    else if (buffer_get_packed_bytes(source) > buffer_get_packed_bytes(destination))
        call_fail(call, MPI_ERR_TRUNCATE,
                  "the counts and datatypes transfer %zu bytes to a buffer of %zu bytes",
                  buffer_get_packed_bytes(source), buffer_get_packed_bytes(destination));
}

static void issue_access(Call *call, Window *window, const RmaTargetArgs *target_args,
                         RmaAccess *access)
{
    if (!call_has_failed(call) && target_args->rank != MPI_PROC_NULL) {
        check_transfer(call, access->origin, access->target, access->op);
        check_transfer(call, access->target, access->result, access->op);
        resolve_target_address(call, window, target_args, &access->target);
        if (!call_has_failed(call))
            check_access_epoch(call, window, target_args->rank);
    }
    if (call_has_failed(call))
        return;
    Request *request = target_args->has_request ? rma_create_request(call, window) : nullptr;
    rma_issue_access(call, window, target_args->rank, access, request);
    if (request)
        *target_args->request = request_create_handle(call, request);
}

static void issue_put(Call *call, RmaBufferArgs origin, const RmaTargetArgs *target_args)
{
    RmaAccess access = { 0 };
    Window *window = check_target(call, target_args, &access);
    access.origin = check_local_buffer(call, target_args, origin);
    issue_access(call, window, target_args, &access);
}

static void issue_get(Call *call, RmaBufferArgs origin, const RmaTargetArgs *target_args)
{
    RmaAccess access = { 0 };
    Window *window = check_target(call, target_args, &access);
    access.result = check_local_buffer(call, target_args, origin);
    issue_access(call, window, target_args, &access);
}

/* `result` is nullptr if nothing is fetched. */
static void issue_accumulate(Call *call, RmaBufferArgs origin, const RmaBufferArgs *result,
                             MPI_Op op, const RmaTargetArgs *target_args)
{
    RmaAccess access = { 0 };
    Window *window = check_target(call, target_args, &access);
    access.op =
        check_op(call, op, buffer_get_packed_bytes(access.target) ? access.target.type : nullptr);
    if (access.op && access.op->kind == OP_USER)
        call_fail(call, MPI_ERR_OP, "op is not a predefined operation");
    if (op == MPI_NO_OP && !result)
        call_fail(call, MPI_ERR_OP, "op is MPI_NO_OP, which is only for calls that fetch");
    if (op != MPI_NO_OP)
        access.origin = check_local_buffer(call, target_args, origin);
    if (result)
        access.result = check_local_buffer(call, target_args, *result);
    issue_access(call, window, target_args, &access);
}

static void issue_compare_and_swap(Call *call, const void *origin, const void *compare_addr,
                                   void *result, const RmaTargetArgs *target_args)
{
    RmaAccess access = { .op = op_find_predefined(MPI_REPLACE), .compare = compare_addr };
    Window *window = check_target(call, target_args, &access);
    const ScalarType *scalar = access.target.type->scalar;
    if (!scalar || scalar->family & (FAMILY_REAL | FAMILY_COMPLEX | FAMILY_PAIR))
        call_fail(call, MPI_ERR_TYPE, "datatype is not a predefined integer, logical or byte type");
    access.origin =
        check_local_buffer(call, target_args, (RmaBufferArgs){ origin, 1, target_args->type });
    access.result =
        check_local_buffer(call, target_args, (RmaBufferArgs){ result, 1, target_args->type });
    check_local_buffer(call, target_args, (RmaBufferArgs){ compare_addr, 1, target_args->type });
    issue_access(call, window, target_args, &access);
}

/* The RmaTargetArgs built from the parameters of the enclosing entry point. */
#define TARGET_ARGS(count, datatype) \
    (&(RmaTargetArgs){ win, target_rank, target_disp, count, datatype, false, nullptr })
#define TARGET_ARGS_WITH_REQUEST(count, datatype) \
    (&(RmaTargetArgs){ win, target_rank, target_disp, count, datatype, true, request })

ENTRY_PAIR(MPI_Put, MPI_Put_c,
           (const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
            int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype,
            MPI_Win win),
           (const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
            int target_rank, MPI_Aint target_disp, MPI_Count target_count,
            MPI_Datatype target_datatype, MPI_Win win),
           issue_put(call, (RmaBufferArgs){ origin_addr, origin_count, origin_datatype },
                     TARGET_ARGS(target_count, target_datatype)))
ENTRY_PAIR(MPI_Rput, MPI_Rput_c,
           (const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
            int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype,
            MPI_Win win, MPI_Request *request),
           (const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
            int target_rank, MPI_Aint target_disp, MPI_Count target_count,
            MPI_Datatype target_datatype, MPI_Win win, MPI_Request *request),
           issue_put(call, (RmaBufferArgs){ origin_addr, origin_count, origin_datatype },
                     TARGET_ARGS_WITH_REQUEST(target_count, target_datatype)))

ENTRY_PAIR(MPI_Get, MPI_Get_c,
           (void *origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank,
            MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Win win),
           (void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
            int target_rank, MPI_Aint target_disp, MPI_Count target_count,
            MPI_Datatype target_datatype, MPI_Win win),
           issue_get(call, (RmaBufferArgs){ origin_addr, origin_count, origin_datatype },
                     TARGET_ARGS(target_count, target_datatype)))
ENTRY_PAIR(MPI_Rget, MPI_Rget_c,
           (void *origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank,
            MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Win win,
            MPI_Request *request),
           (void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
            int target_rank, MPI_Aint target_disp, MPI_Count target_count,
            MPI_Datatype target_datatype, MPI_Win win, MPI_Request *request),
           issue_get(call, (RmaBufferArgs){ origin_addr, origin_count, origin_datatype },
                     TARGET_ARGS_WITH_REQUEST(target_count, target_datatype)))

ENTRY_PAIR(MPI_Accumulate, MPI_Accumulate_c,
           (const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
            int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype,
            MPI_Op op, MPI_Win win),
           (const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
            int target_rank, MPI_Aint target_disp, MPI_Count target_count,
            MPI_Datatype target_datatype, MPI_Op op, MPI_Win win),
           issue_accumulate(call, (RmaBufferArgs){ origin_addr, origin_count, origin_datatype },
                            nullptr, op, TARGET_ARGS(target_count, target_datatype)))
ENTRY_PAIR(MPI_Raccumulate, MPI_Raccumulate_c,
           (const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
            int target_rank, MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype,
            MPI_Op op, MPI_Win win, MPI_Request *request),
           (const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
            int target_rank, MPI_Aint target_disp, MPI_Count target_count,
            MPI_Datatype target_datatype, MPI_Op op, MPI_Win win, MPI_Request *request),
           issue_accumulate(call, (RmaBufferArgs){ origin_addr, origin_count, origin_datatype },
                            nullptr, op, TARGET_ARGS_WITH_REQUEST(target_count, target_datatype)))

ENTRY_PAIR(MPI_Get_accumulate, MPI_Get_accumulate_c,
           (const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
            void *result_addr, int result_count, MPI_Datatype result_datatype, int target_rank,
            MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Op op,
            MPI_Win win),
           (const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
            void *result_addr, MPI_Count result_count, MPI_Datatype result_datatype,
            int target_rank, MPI_Aint target_disp, MPI_Count target_count,
            MPI_Datatype target_datatype, MPI_Op op, MPI_Win win),
           issue_accumulate(call, (RmaBufferArgs){ origin_addr, origin_count, origin_datatype },
                            &(RmaBufferArgs){ result_addr, result_count, result_datatype }, op,
                            TARGET_ARGS(target_count, target_datatype)))
ENTRY_PAIR(MPI_Rget_accumulate, MPI_Rget_accumulate_c,
           (const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
            void *result_addr, int result_count, MPI_Datatype result_datatype, int target_rank,
            MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Op op,
            MPI_Win win, MPI_Request *request),
           (const void *origin_addr, MPI_Count origin_count, MPI_Datatype origin_datatype,
            void *result_addr, MPI_Count result_count, MPI_Datatype result_datatype,
            int target_rank, MPI_Aint target_disp, MPI_Count target_count,
            MPI_Datatype target_datatype, MPI_Op op, MPI_Win win, MPI_Request *request),
           issue_accumulate(call, (RmaBufferArgs){ origin_addr, origin_count, origin_datatype },
                            &(RmaBufferArgs){ result_addr, result_count, result_datatype }, op,
                            TARGET_ARGS_WITH_REQUEST(target_count, target_datatype)))

ENTRY(MPI_Fetch_and_op,
      (const void *origin_addr, void *result_addr, MPI_Datatype datatype, int target_rank,
       MPI_Aint target_disp, MPI_Op op, MPI_Win win),
      issue_accumulate(call, (RmaBufferArgs){ origin_addr, 1, datatype },
                       &(RmaBufferArgs){ result_addr, 1, datatype }, op, TARGET_ARGS(1, datatype)))
ENTRY(MPI_Compare_and_swap,
      (const void *origin_addr, const void *compare_addr, void *result_addr, MPI_Datatype datatype,
       int target_rank, MPI_Aint target_disp, MPI_Win win),
      issue_compare_and_swap(call, origin_addr, compare_addr, result_addr,
                             TARGET_ARGS(1, datatype)))
