/* Packing and unpacking. */
#include <stdckdint.h>

#include "sim/api/mpi/core/args.h"
#include "sim/api/mpi/core/args_data.h"
#include "sim/api/mpi/core/args_objects.h"
#include "sim/api/mpi/core/entry.h"
#include "sim/mpi/datatype/count_array.h"
#include "sim/mpi/datatype/external32.h"
#include "sim/mpi/datatype/pack_cost.h"

typedef enum { DATAREP_NATIVE, DATAREP_EXTERNAL32 } DataRepresentation;

/* The program's packed buffer and the position in that buffer. */
typedef struct {
    const void *base;
    MPI_Count size_bytes;
    CountOutput position;
} PackedBuffer;

static DataRepresentation check_native_datarep(Call *call, MPI_Comm comm)
{
    check_comm(call, comm);
    return DATAREP_NATIVE;
}

static DataRepresentation check_external_datarep(Call *call, const char *datarep)
{
    CHECK_POINTER(call, datarep);
    if (datarep && !g_str_equal(datarep, "external32"))
        call_fail(call, MPI_ERR_UNSUPPORTED_DATAREP, "datarep is '%s', not 'external32'", datarep);
    return DATAREP_EXTERNAL32;
}

static MPI_Count get_packed_bytes(DataRepresentation representation, Buffer data)
{
    return data.count * (representation == DATAREP_NATIVE ? data.type->size_bytes
                                                          : external32_get_size(data.type));
}

/* Advances the position of `packed` by `size_bytes`, and returns the address at the previous
 * position. */
static void *advance_position(Call *call, const PackedBuffer *packed, MPI_Count size_bytes)
{
    check_count(call, packed->size_bytes, "the size of the packed buffer");
    check_pointer(call, packed->position.address, "position");
    if (!packed->position.address || call_has_failed(call))
        return nullptr;
    const MPI_Count position =
        count_array_get((CountArray){ packed->position.address, packed->position.is_large }, 0);
    check_non_negative(call, position, "position");
    if (size_bytes > 0 && !packed->base)
        call_fail(call, MPI_ERR_BUFFER, "the packed buffer is NULL");
    if (position >= 0 && size_bytes > packed->size_bytes - position)
        call_fail(call, MPI_ERR_TRUNCATE,
                  "the data requires %" G_GINT64_FORMAT
                  " bytes, but the packed buffer has %" G_GINT64_FORMAT " after position",
                  size_bytes, packed->size_bytes - position);
    if (!call_has_failed(call))
        count_output_store(packed->position, position + size_bytes);
    return address_add_offset(packed->base, position);
}

static void convert_data(DataRepresentation representation, Buffer data, Buffer packed,
                         bool is_pack)
{
    if (representation == DATAREP_NATIVE)
        buffer_copy(is_pack ? packed : data, is_pack ? data : packed, packed.count);
    else if (is_pack)
        external32_pack_buffer(packed.base, data);
    else
        external32_unpack_buffer(data, packed.base);
}

static void transfer_packed_data(Call *call, DataRepresentation representation, Buffer data,
                                 const PackedBuffer *packed, bool is_pack)
{
    const MPI_Count size_bytes = get_packed_bytes(representation, data);
    void *address = advance_position(call, packed, size_bytes);
    if (call_has_failed(call))
        return;
    convert_data(representation, data, buffer_wrap_bytes(address, size_bytes), is_pack);
    Thread *thread = call->thread;
    thread_advance_clock(thread, TIME_OVERHEAD,
                         thread->clock_ps + pack_cost_compute_time(thread->process, data,
                                                                   buffer_get_packed_bytes(data)));
}

/* The datatype `handle` need not be committed. */
static void get_packed_size(Call *call, DataRepresentation representation, MPI_Count count,
                            MPI_Datatype handle, CountOutput size)
{
    check_count(call, count, "incount");
    Datatype *type = check_datatype(call, handle);
    check_pointer(call, size.address, "size");
    if (call_has_failed(call))
        return;
    MPI_Count size_bytes;
    const MPI_Count item_bytes = get_packed_bytes(representation, (Buffer){ nullptr, 1, type });
    count_output_store(size, ckd_mul(&size_bytes, count, item_bytes) ? MPI_UNDEFINED : size_bytes);
}

ENTRY_PAIR(MPI_Pack, MPI_Pack_c,
           (const void *inbuf, int incount, MPI_Datatype datatype, void *outbuf, int outsize,
            int *position, MPI_Comm comm),
           (const void *inbuf, MPI_Count incount, MPI_Datatype datatype, void *outbuf,
            MPI_Count outsize, MPI_Count *position, MPI_Comm comm),
           {
               const DataRepresentation representation = check_native_datarep(call, comm);
               transfer_packed_data(
                   call, representation, check_buffer(call, inbuf, incount, datatype),
                   &(PackedBuffer){ outbuf, outsize, COUNT_OUTPUT(position) }, true);
           })
ENTRY_PAIR(MPI_Unpack, MPI_Unpack_c,
           (const void *inbuf, int insize, int *position, void *outbuf, int outcount,
            MPI_Datatype datatype, MPI_Comm comm),
           (const void *inbuf, MPI_Count insize, MPI_Count *position, void *outbuf,
            MPI_Count outcount, MPI_Datatype datatype, MPI_Comm comm),
           {
               const DataRepresentation representation = check_native_datarep(call, comm);
               transfer_packed_data(
                   call, representation, check_buffer(call, outbuf, outcount, datatype),
                   &(PackedBuffer){ inbuf, insize, COUNT_OUTPUT(position) }, false);
           })
ENTRY_PAIR(MPI_Pack_size, MPI_Pack_size_c,
           (int incount, MPI_Datatype datatype, MPI_Comm comm, int *size),
           (MPI_Count incount, MPI_Datatype datatype, MPI_Comm comm, MPI_Count *size),
           get_packed_size(call, check_native_datarep(call, comm), incount, datatype,
                           COUNT_OUTPUT(size)))

ENTRY_PAIR(MPI_Pack_external, MPI_Pack_external_c,
           (const char *datarep, const void *inbuf, int incount, MPI_Datatype datatype,
            void *outbuf, MPI_Aint outsize, MPI_Aint *position),
           (const char *datarep, const void *inbuf, MPI_Count incount, MPI_Datatype datatype,
            void *outbuf, MPI_Count outsize, MPI_Count *position),
           {
               const DataRepresentation representation = check_external_datarep(call, datarep);
               transfer_packed_data(
                   call, representation, check_buffer(call, inbuf, incount, datatype),
                   &(PackedBuffer){ outbuf, outsize, COUNT_OUTPUT(position) }, true);
           })
ENTRY_PAIR(MPI_Unpack_external, MPI_Unpack_external_c,
           (const char datarep[], const void *inbuf, MPI_Aint insize, MPI_Aint *position,
            void *outbuf, int outcount, MPI_Datatype datatype),
           (const char datarep[], const void *inbuf, MPI_Count insize, MPI_Count *position,
            void *outbuf, MPI_Count outcount, MPI_Datatype datatype),
           {
               const DataRepresentation representation = check_external_datarep(call, datarep);
               transfer_packed_data(
                   call, representation, check_buffer(call, outbuf, outcount, datatype),
                   &(PackedBuffer){ inbuf, insize, COUNT_OUTPUT(position) }, false);
           })
ENTRY_PAIR(MPI_Pack_external_size, MPI_Pack_external_size_c,
           (const char *datarep, int incount, MPI_Datatype datatype, MPI_Aint *size),
           (const char *datarep, MPI_Count incount, MPI_Datatype datatype, MPI_Count *size),
           get_packed_size(call, check_external_datarep(call, datarep), incount, datatype,
                           COUNT_OUTPUT(size)))
