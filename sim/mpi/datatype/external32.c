#include "sim/mpi/datatype/external32.h"

#include <string.h>

static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN);

/* The current positions of a conversion in the native packed buffer and the external32 buffer. */
typedef struct {
    unsigned char *native, *external;
    bool is_packing;
} External32Cursor;

/* The format of one real or integer number. A complex value consists of two numbers. */
typedef struct {
    int native_bytes, external_bytes;
    bool is_long_double, is_signed;
} External32Number;

MPI_Count external32_get_size(const Datatype *type)
{
    if (!type->signature)
        return type->scalar->external_bytes;
    MPI_Count size_bytes = 0;
    for (unsigned i = 0; i < type->signature->len; i++) {
        const SignatureEntry *part = &g_array_index(type->signature, SignatureEntry, i);
        size_bytes += part->count * external32_get_size(part->type);
    }
    return size_bytes;
}

static void copy_reversed(unsigned char *to, const unsigned char *from, int size_bytes)
{
    for (int i = 0; i < size_bytes; i++)
        to[i] = from[size_bytes - 1 - i];
}

static void pack_number(const External32Cursor *cursor, const External32Number *number)
{
    if (!number->is_long_double) {
        copy_reversed(cursor->external, cursor->native, number->external_bytes);
        return;
    }
    long double value;
    memcpy(&value, cursor->native, sizeof value);
    const Quad quad = value;
    copy_reversed(cursor->external, (const unsigned char *)&quad, sizeof quad);
}

static void unpack_number(const External32Cursor *cursor, const External32Number *number)
{
    const bool is_negative = number->is_signed && (cursor->external[0] & 0x80);
    memset(cursor->native, is_negative ? 0xff : 0, number->native_bytes);
    copy_reversed(cursor->native, cursor->external, number->external_bytes);
    if (number->is_long_double) {
        Quad quad;
        memcpy(&quad, cursor->native, sizeof quad);
        const long double value = (long double)quad;
        memcpy(cursor->native, &value, sizeof value);
    }
}

static void convert_scalars(External32Cursor *cursor, const Datatype *type, MPI_Count count)
{
    const ScalarType *scalar = type->scalar;
    const int component_count = scalar->family == FAMILY_COMPLEX ? 2 : 1;
    const External32Number number = {
        .native_bytes = (int)type->size_bytes / component_count,
        .external_bytes = scalar->external_bytes / component_count,
        .is_long_double =
            scalar->format == FORMAT_LONG_DOUBLE || scalar->format == FORMAT_LONG_DOUBLE_COMPLEX,
        .is_signed = scalar->format == FORMAT_INT64,
    };
    for (MPI_Count i = 0; i < count * component_count; i++) {
        (cursor->is_packing ? pack_number : unpack_number)(cursor, &number);
        cursor->native += number.native_bytes;
        cursor->external += number.external_bytes;
    }
}

static void convert_items(External32Cursor *cursor, const Datatype *type, MPI_Count count)
{
    if (type->basic && !type->basic->signature) {
        convert_scalars(cursor, type->basic, count * type->element_count);
        return;
    }
    for (MPI_Count item = 0; type->size_bytes > 0 && item < count; item++)
        for (unsigned i = 0; i < type->signature->len; i++) {
            const SignatureEntry *part = &g_array_index(type->signature, SignatureEntry, i);
            convert_items(cursor, part->type, part->count);
        }
}

void external32_pack_buffer(void *external, Buffer data)
{
    const size_t size_bytes = buffer_get_packed_bytes(data);
    g_autofree unsigned char *packed = g_malloc(size_bytes);
    buffer_copy(buffer_wrap_bytes(packed, size_bytes), data, size_bytes);
    convert_items(&(External32Cursor){ packed, external, true }, data.type, data.count);
}

void external32_unpack_buffer(Buffer data, const void *external)
{
    const size_t size_bytes = buffer_get_packed_bytes(data);
    g_autofree unsigned char *packed = g_malloc(size_bytes);
    convert_items(&(External32Cursor){ packed, (unsigned char *)external, false }, data.type,
                  data.count);
    buffer_copy(data, buffer_wrap_bytes(packed, size_bytes), size_bytes);
}
