/* The portable representation, external32: big-endian, with sizes fixed by the standard. */
#pragma once

#include "sim/mpi/datatype/buffer.h"

/* Returns the size in bytes of one item of `type` in external32. */
MPI_Count external32_get_size(const Datatype *type);

/* `external` holds data.count * external32_get_size(data.type) bytes. */
void external32_pack_buffer(void *external, Buffer data);
void external32_unpack_buffer(Buffer data, const void *external);
