/* Typed data in a program's memory. */
#pragma once

#include "sim/mpi/datatype/predefined.h"

typedef struct {
    void *base;
    MPI_Count count;
    Datatype *type;
} Buffer;

/* Set in a replay, whose buffers have no memory: nothing is then copied or reduced. */
extern bool buffer_omits_payloads;

static inline size_t buffer_get_packed_bytes(Buffer buffer)
{
    return (size_t)buffer.count * (size_t)buffer.type->size_bytes;
}

/* Returns an MPI_BYTE buffer of `size_bytes` at `base`. With a nullptr `base`, transfers take
 * simulated time but read and write no memory. */
static inline Buffer buffer_wrap_bytes(void *base, size_t size_bytes)
{
    return (Buffer){ base, (MPI_Count)size_bytes, datatype_get_predefined(MPI_BYTE) };
}

/* Pointer arithmetic that is also defined when `base` is MPI_BOTTOM. */
static inline void *address_add_offset(const void *base, MPI_Aint offset_bytes)
{
    return (void *)((uintptr_t)base + (uintptr_t)offset_bytes);
}

/* Returns the lowest address of the first item's data. */
static inline void *buffer_get_start(Buffer buffer)
{
    return address_add_offset(buffer.base, buffer.type->true_lb);
}

/* Returns true if the memory at buffer_get_start() is identical to the packed form of `buffer`. */
static inline bool buffer_is_contiguous(Buffer buffer)
{
    return buffer.type->contiguous || (buffer.type->dense && buffer.count <= 1);
}

/* Returns `count` items of `buffer`, starting at item `first_index`. */
static inline Buffer buffer_get_slice(Buffer buffer, MPI_Count first_index, MPI_Count count)
{
    return (Buffer){ address_add_offset(buffer.base, first_index * buffer.type->extent), count,
                     buffer.type };
}

/* The address range of a buffer's data: `size_bytes` from `base + offset_bytes`. */
typedef struct {
    MPI_Aint offset_bytes, size_bytes;
} BufferSpan;

BufferSpan buffer_get_span(Buffer buffer);

/* Copies the first `size_bytes` of the packed form of `source` into `destination`; both must hold
 * at least `size_bytes`. To pack or unpack, pass buffer_wrap_bytes() as one side. */
void buffer_copy(Buffer destination, Buffer source, size_t size_bytes);
