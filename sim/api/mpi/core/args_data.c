#include "sim/api/mpi/core/args_data.h"

#include <stdckdint.h>

Datatype *check_datatype(Call *call, MPI_Datatype handle)
{
    Datatype *type = datatype_get_predefined(handle);
    if (!type)
        type = handle_find(&call->mpi->handles, HANDLE_DATATYPE, handle);
    if (!type)
        call_fail(call, MPI_ERR_TYPE, "datatype is %s",
                  handle == MPI_DATATYPE_NULL ? "MPI_DATATYPE_NULL" : "freed or invalid");
    return type;
}

static void check_items(Call *call, MPI_Count count, const Datatype *type)
{
    MPI_Count size_bytes;
    if (count < 0)
        call_fail(call, MPI_ERR_COUNT, "count is %" G_GINT64_FORMAT, count);
    else if (!type->committed)
        call_fail(call, MPI_ERR_TYPE, "datatype is not committed");
    else if (ckd_mul(&size_bytes, count, type->size_bytes))
        call_fail(call, MPI_ERR_COUNT,
                  "count is %" G_GINT64_FORMAT ", so the size in bytes overflows MPI_Count", count);
}

static void check_base(Call *call, Buffer buffer)
{
    if (G_LIKELY((uintptr_t)buffer.base > (uintptr_t)MPI_IN_PLACE) ||
        buffer_get_packed_bytes(buffer) == 0)
        return;
    if (buffer.base == MPI_IN_PLACE)
        call_fail(call, MPI_ERR_BUFFER,
                  "buffer is MPI_IN_PLACE, which is not allowed for this buffer");
    else if (!buffer_get_start(buffer))
        call_fail(call, MPI_ERR_BUFFER, "buffer is NULL, with a count of %" G_GINT64_FORMAT,
                  buffer.count);
}

Buffer check_count_and_type(Call *call, MPI_Count count, MPI_Datatype type)
{
    if (count == 0 && type == MPI_DATATYPE_NULL)
        return buffer_wrap_bytes(nullptr, 0);
    const Buffer items = { nullptr, count, check_datatype(call, type) };
    if (items.type)
        check_items(call, count, items.type);
    return items.type && !call_has_failed(call) ? items : buffer_wrap_bytes(nullptr, 0);
}

[[gnu::noinline]] static Buffer check_any_buffer(Call *call, const void *base, MPI_Count count,
                                                 MPI_Datatype type)
{
    Buffer buffer = check_count_and_type(call, count, type);
    buffer.base = (void *)base;
    check_base(call, buffer);
    return buffer;
}

Buffer check_buffer(Call *call, const void *base, MPI_Count count, MPI_Datatype type)
{
    /* Predefined types are committed, and too small for such a count to overflow. */
    Datatype *predefined = datatype_get_predefined(type);
    if (G_LIKELY(predefined && (uint64_t)count <= UINT32_MAX &&
                 (uintptr_t)base > (uintptr_t)MPI_IN_PLACE && !call_has_failed(call)))
        return (Buffer){ (void *)base, count, predefined };
    return check_any_buffer(call, base, count, type);
}

void check_resolved_buffer(Call *call, Buffer buffer)
{
    check_items(call, buffer.count, buffer.type);
    check_base(call, buffer);
}

Op *check_op(Call *call, MPI_Op handle, const Datatype *type)
{
    Op *op = op_find_predefined(handle);
    if (!op)
        op = handle_find(&call->mpi->handles, HANDLE_OP, handle);
    if (!op)
        call_fail(call, MPI_ERR_OP, "op is %s",
                  handle == MPI_OP_NULL ? "MPI_OP_NULL" : "freed or invalid");
    else if (type && !op_accepts_type(op, type))
        call_fail(call, MPI_ERR_OP, "op is %s, which is not defined on %s", op->name,
                  type->basic ? type->basic->scalar->name : "a datatype with mixed basic types");
    return op;
}

Op *check_reduction_op(Call *call, MPI_Op handle, Buffer data)
{
    if (handle == MPI_REPLACE || handle == MPI_NO_OP)
        call_fail(call, MPI_ERR_OP, "op is %s, which is only for one-sided calls",
                  op_find_predefined(handle)->name);
    return check_op(call, handle, data.count ? data.type : nullptr);
}
