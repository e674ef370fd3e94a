#include "sim/mpi/objects/op.h"

#include "sim/mpi/datatype/handles.h"

static constexpr unsigned ORDERED_FAMILIES = FAMILY_INTEGER | FAMILY_REAL;
static constexpr unsigned NUMERIC_FAMILIES = ORDERED_FAMILIES | FAMILY_COMPLEX;
static constexpr unsigned BITWISE_FAMILIES = FAMILY_INTEGER | FAMILY_BYTE;
static constexpr unsigned LOGICAL_FAMILIES = FAMILY_INTEGER | FAMILY_LOGICAL;

#define PREDEFINED_OP(NAME, is_commutative, type_families)                               \
    {                                                                                    \
        MPI_##NAME,                                                                      \
        {                                                                                \
            .kind = OP_##NAME, .commutative = is_commutative, .families = type_families, \
            .name = "MPI_" #NAME                                                         \
        }                                                                                \
    }

static struct {
    MPI_Op handle;
    Op op;
} predefined_ops[] = {
    PREDEFINED_OP(SUM, true, NUMERIC_FAMILIES),
    PREDEFINED_OP(MAX, true, ORDERED_FAMILIES),
    PREDEFINED_OP(MIN, true, ORDERED_FAMILIES),
    PREDEFINED_OP(PROD, true, NUMERIC_FAMILIES),
    PREDEFINED_OP(REPLACE, false, 0),
    PREDEFINED_OP(NO_OP, false, 0),
    PREDEFINED_OP(BAND, true, BITWISE_FAMILIES),
    PREDEFINED_OP(BOR, true, BITWISE_FAMILIES),
    PREDEFINED_OP(BXOR, true, BITWISE_FAMILIES),
    PREDEFINED_OP(LAND, true, LOGICAL_FAMILIES),
    PREDEFINED_OP(LOR, true, LOGICAL_FAMILIES),
    PREDEFINED_OP(LXOR, true, LOGICAL_FAMILIES),
    PREDEFINED_OP(MINLOC, true, FAMILY_PAIR),
    PREDEFINED_OP(MAXLOC, true, FAMILY_PAIR),
};

Op *op_find_predefined(MPI_Op handle)
{
    for (size_t i = 0; i < G_N_ELEMENTS(predefined_ops); i++)
        if (predefined_ops[i].handle == handle)
            return &predefined_ops[i].op;
    return nullptr;
}

Op *op_ref(Op *op)
{
    if (op->kind == OP_USER)
        op->ref_count++;
    return op;
}

void op_unref(Op *op)
{
    if (op->kind == OP_USER && --op->ref_count == 0)
        g_free(op);
}

bool op_accepts_type(const Op *op, const Datatype *type)
{
    if (!op->families || type->size_bytes == 0)
        return true;
    const ScalarType *scalar = type->basic ? type->basic->scalar : nullptr;
    return scalar && (op->families & scalar->family) &&
           reduce_find_kernel(op->kind, scalar->format);
}

static void apply_user_function(const Op *op, Buffer in, Buffer inout)
{
    /* The program may have freed its datatype handle after starting the reduction. */
    MPI_Datatype handle = datatype_create_handle(op->mpi, in.type);
    if (op->large_count_function) {
        op->large_count_function(in.base, inout.base, &(MPI_Count){ in.count }, &handle);
    } else {
        for (MPI_Count first_index = 0; first_index < in.count; first_index += G_MAXINT)
            op->function(buffer_get_slice(in, first_index, 0).base,
                         buffer_get_slice(inout, first_index, 0).base,
                         &(int){ MIN(in.count - first_index, G_MAXINT) }, &handle);
    }
    datatype_free_handle(op->mpi, in.type);
}

/* Returns true if the elements of `buffer` have the layout of a C array. */
static bool is_array(Buffer buffer)
{
    return buffer.type->predefined ||
           (buffer_is_contiguous(buffer) && buffer.type->basic->contiguous);
}

/* Returns the first `element_count` elements of `buffer` as an array: either the original data, or
 * a copy that is stored in `*copy` for the caller to free. */
static Buffer get_array_view(Buffer buffer, MPI_Count element_count, void **copy)
{
    Datatype *basic = buffer.type->basic;
    if (is_array(buffer))
        return (Buffer){ buffer_get_start(buffer), element_count, basic };
    *copy = g_malloc_n(element_count, basic->extent);
    const Buffer array = { *copy, element_count, basic };
    buffer_copy(array, buffer, buffer_get_packed_bytes(array));
    return array;
}

static void apply_kernel(const Op *op, Buffer in, Buffer inout)
{
    const Datatype *basic = in.type->basic;
    ReduceKernel *kernel = reduce_find_kernel(op->kind, basic->scalar->format);
    if (in.type->predefined && inout.type->predefined) {
        kernel(in.base, inout.base, in.count);
        return;
    }
    const MPI_Count element_count = in.count * (in.type->size_bytes / basic->size_bytes);
    g_autofree void *in_copy = nullptr, *inout_copy = nullptr;
    const Buffer result = get_array_view(inout, element_count, &inout_copy);
    kernel(get_array_view(in, element_count, &in_copy).base, result.base, element_count);
    if (inout_copy)
        buffer_copy(inout, result, buffer_get_packed_bytes(result));
}

void op_apply(const Op *op, Buffer in, Buffer inout)
{
    if (op->kind == OP_NO_OP || buffer_omits_payloads || buffer_get_packed_bytes(in) == 0)
        return;
    if (op->kind == OP_USER)
        apply_user_function(op, in, inout);
    else if (op->kind == OP_REPLACE)
        buffer_copy(inout, in, buffer_get_packed_bytes(in));
    else
        apply_kernel(op, in, inout);
}
