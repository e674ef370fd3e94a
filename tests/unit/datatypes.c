/* Compares random datatypes with a reference packer that lists the offset of every byte. */
#include <string.h>

#include "sim/mpi/datatype/external32.h"
#include "sim/mpi/datatype/pack_cost.h"
#include "sim/mpi/objects/op.h"
#include "unit.h"

static constexpr int TRIAL_COUNT = 3000;
static constexpr size_t MAX_TYPE_BYTES = 4000;

typedef struct {
    MPI_Aint offset;
    bool ends_element;
} TypemapByte;

typedef struct {
    Datatype *type;
    GArray *bytes;
} ReferenceType;

static GRand *generator;

static int draw_random_int(int limit)
{
    return g_rand_int_range(generator, 0, limit);
}

static void append_items(GArray *typemap, const GArray *item, MPI_Aint offset, int count,
                         MPI_Aint stride)
{
    for (int i = 0; i < count; i++)
        for (unsigned j = 0; j < item->len; j++) {
            TypemapByte byte = g_array_index(item, TypemapByte, j);
            byte.offset += offset + i * stride;
            g_array_append_val(typemap, byte);
        }
}

static void reference_type_free(ReferenceType reference)
{
    datatype_unref(reference.type);
    g_array_unref(reference.bytes);
}

static ReferenceType make_random_leaf(void)
{
    const MPI_Datatype leaves[] = { MPI_CHAR, MPI_SHORT, MPI_INT, MPI_DOUBLE, MPI_LONG_DOUBLE };
    const MPI_Datatype leaf = leaves[draw_random_int(G_N_ELEMENTS(leaves))];
    const ReferenceType reference = { datatype_get_predefined(leaf),
                                      g_array_new(false, false, sizeof(TypemapByte)) };
    g_assert(reference.type);
    for (int i = 0; i < reference.type->size_bytes; i++)
        g_array_append_vals(reference.bytes,
                            &(TypemapByte){ i, i == reference.type->size_bytes - 1 }, 1);
    return reference;
}

/* Blocks are often adjacent or evenly strided, so that runs get merged. Blocks never overlap. */
static ReferenceType make_random_type(int depth)
{
    if (depth == 0)
        return make_random_leaf();
    const ReferenceType reference = { datatype_new(),
                                      g_array_new(false, false, sizeof(TypemapByte)) };
    ReferenceType item = make_random_type(draw_random_int(depth));
    MPI_Aint low = draw_random_int(3) * 8 - 8, high = low;
    for (int block_count = draw_random_int(8) ? 1 + draw_random_int(3) : draw_random_int(40);
         block_count > 0; block_count--) {
        const int count = draw_random_int(2) ? 1 : draw_random_int(6);
        const MPI_Aint step = item.type->true_extent + draw_random_int(2) * draw_random_int(9);
        const MPI_Aint span_bytes = count * step + draw_random_int(2) * 4;
        const MPI_Aint first =
            (draw_random_int(6) ? (high += span_bytes) - span_bytes : (low -= span_bytes)) -
            item.type->true_lb;
        const bool descending = draw_random_int(5) == 0;
        const MPI_Aint offset = descending ? first + (count - 1) * step : first;
        if (reference.bytes->len + count * item.bytes->len > MAX_TYPE_BYTES)
            break;
        datatype_append_items(reference.type, offset, count, descending ? -step : step, item.type);
        append_items(reference.bytes, item.bytes, offset, count, descending ? -step : step);
        if (draw_random_int(3) == 0) {
            reference_type_free(item);
            item = make_random_type(draw_random_int(depth));
        }
    }
    reference_type_free(item);
    datatype_resize(reference.type, low,
                    (reference.type->true_extent + draw_random_int(2) * 4) *
                        (draw_random_int(8) ? 1 : -1));
    return reference;
}

static char *allocate_random_bytes(size_t bytes)
{
    char *memory = g_malloc(bytes + 1);
    for (size_t i = 0, seed = g_rand_int(generator); i < bytes; i++)
        memory[i] = (char)((i * 2654435761U + seed) >> 7);
    return memory;
}

static void check_copies(Buffer layout, const GArray *map, size_t bytes)
{
    const BufferSpan span = buffer_get_span(layout);
    g_autofree char *source = allocate_random_bytes(span.size_bytes);
    g_autofree char *target = allocate_random_bytes(span.size_bytes);
    g_autofree char *direct = g_memdup2(target, span.size_bytes + 1);
    g_autofree char *expected = g_memdup2(target, span.size_bytes + 1);
    char *packed = allocate_random_bytes(bytes), *naive = allocate_random_bytes(bytes);
    for (size_t i = 0; i < bytes; i++) {
        const MPI_Aint offset = g_array_index(map, TypemapByte, i).offset - span.offset_bytes;
        naive[i] = expected[offset] = source[offset];
    }

    Buffer from = layout, to = layout;
    from.base = address_add_offset(source, -span.offset_bytes);
    to.base = address_add_offset(target, -span.offset_bytes);
    buffer_copy(buffer_wrap_bytes(packed, bytes), from, bytes);
    buffer_copy(to, buffer_wrap_bytes(packed, bytes), bytes);
    to.base = address_add_offset(direct, -span.offset_bytes);
    buffer_copy(to, from, bytes);
    CU_ASSERT(memcmp(packed, naive, bytes) == 0);
    CU_ASSERT(memcmp(target, expected, span.size_bytes) == 0);
    CU_ASSERT(memcmp(direct, expected, span.size_bytes) == 0);
    g_free(packed);
    g_free(naive);
}

static void check_elements(const Datatype *type, const GArray *map, size_t bytes)
{
    MPI_Count element_count = 0;
    for (size_t i = 0; i < bytes; i++)
        element_count += g_array_index(map, TypemapByte, i).ends_element;
    if (bytes > 0 && !g_array_index(map, TypemapByte, bytes - 1).ends_element) {
        CU_ASSERT_EQUAL(datatype_count_elements(type, bytes), MPI_UNDEFINED);
        return;
    }
    CU_ASSERT_EQUAL(datatype_count_elements(type, bytes), element_count);
    CU_ASSERT_EQUAL(datatype_get_packed_bytes(type, element_count), (MPI_Count)bytes);
}

static void test_random_types_pack_according_to_typemap(void)
{
    generator = g_rand_new_with_seed(1);
    for (int trial = 0; trial < TRIAL_COUNT; trial++) {
        const ReferenceType reference = make_random_type(1 + draw_random_int(4));
        const Buffer layout = { nullptr,
                                reference.type->size_bytes < 64 ? draw_random_int(300)
                                                                : draw_random_int(4),
                                reference.type };
        g_autoptr(GArray) map = g_array_new(false, false, sizeof(TypemapByte));
        append_items(map, reference.bytes, 0, (int)layout.count, reference.type->extent);
        CU_ASSERT_EQUAL_FATAL(buffer_get_packed_bytes(layout), map->len);
        const size_t bytes =
            draw_random_int(2) ? map->len : (size_t)draw_random_int((int)map->len + 1);
        check_copies(layout, map, bytes);
        check_elements(reference.type, map, bytes);
        reference_type_free(reference);
    }
    g_rand_free(generator);
}

/* Returns the bytes in the cache lines of `map`, averaged over the word-aligned base addresses. */
static double count_touched_bytes(const GArray *map)
{
    double touched_bytes = 0;
    for (MPI_Aint base = 0; base < 64; base += 8) {
        g_autoptr(GHashTable) lines = g_hash_table_new(nullptr, nullptr);
        for (unsigned i = 0; i < map->len; i++)
            g_hash_table_add(
                lines, GINT_TO_POINTER((base + g_array_index(map, TypemapByte, i).offset) >> 6));
        touched_bytes += 64.0 * g_hash_table_size(lines) / 8;
    }
    return touched_bytes;
}

static void test_footprint_matches_cache_lines_of_typemap(void)
{
    generator = g_rand_new_with_seed(2);
    Datatype *double_type = datatype_get_predefined(MPI_DOUBLE);
    for (int trial = 0; trial < 200; trial++) {
        g_autoptr(GArray) map = g_array_new(false, false, sizeof(TypemapByte));
        Datatype *type = datatype_new();
        const int block_count = 1 + draw_random_int(30);
        for (int i = 0, offset = 0; i < block_count; i++) {
            const int length = 1 + draw_random_int(12);
            datatype_append_items(type, offset, length, 8, double_type);
            for (int j = 0; j < 8 * length; j++)
                g_array_append_vals(map, &(TypemapByte){ .offset = offset + j }, 1);
            offset += 8 * (length + 1 + draw_random_int(20));
        }
        const PackFootprint footprint = pack_cost_get_footprint((Buffer){ nullptr, 1, type });
        CU_ASSERT_EQUAL(footprint.block_count, block_count);
        CU_ASSERT_EQUAL(footprint.touched_bytes, count_touched_bytes(map));
        datatype_unref(type);
    }
    g_rand_free(generator);
}

static void test_pack_time_follows_memory_level(void)
{
    const MemorySystemParams params = { .l2_bytes = 1000000,
                                        .l3_bytes = 8000000,
                                        .l3_bandwidth = { 1, &(CurvePoint){ 1, 30e9 } },
                                        .memory_bandwidth = { 1, &(CurvePoint){ 1, 6e9 } } };
    const PackConcurrency alone = { 1, 1 }, shared = { 4, 4 };
    CU_ASSERT_EQUAL(packing_compute_time(&params, alone, (PackFootprint){ 1, 4e5 }, 400000),
                    10000 * NANOSECOND);
    CU_ASSERT_EQUAL(packing_compute_time(&params, alone, (PackFootprint){ 1e5, 4e5 }, 400000),
                    50000 * NANOSECOND);
    CU_ASSERT_EQUAL(packing_compute_time(&params, alone, (PackFootprint){ 1, 3e6 }, 1000000),
                    100000 * NANOSECOND);
    CU_ASSERT_EQUAL(packing_compute_time(&params, shared, (PackFootprint){ 1, 3e6 }, 1000000),
                    2000000 * NANOSECOND);
}

static void test_regular_types_merge_into_one_run(void)
{
    Datatype *double_type = datatype_get_predefined(MPI_DOUBLE), *indexed = datatype_new();
    Datatype *contiguous = datatype_new_vector(1000, 3, 3 * sizeof(double), double_type);
    for (int i = 0; i < 1000; i++)
        datatype_append_items(indexed, i * 80, 2, double_type->extent, double_type);
    CU_ASSERT(contiguous->contiguous);
    CU_ASSERT(!indexed->contiguous);
    CU_ASSERT_EQUAL(indexed->runs->len, 1);
    datatype_unref(contiguous);
    datatype_unref(indexed);
}

static void test_long_chain_is_freed_without_recursion(void)
{
    Datatype *first = datatype_new_vector(2, 1, 8, datatype_get_predefined(MPI_INT));
    Datatype *type = datatype_ref(first);
    for (int i = 0; i < 100000; i++) {
        Datatype *outer = datatype_new();
        datatype_append_items(outer, 0, 1, 0, type);
        datatype_unref(type);
        type = outer;
    }
    datatype_unref(type);
    CU_ASSERT_EQUAL(first->ref_count, 1);
    datatype_unref(first);
}

static void test_overflow_is_detected(void)
{
    Datatype *type =
        datatype_new_vector(INT64_MAX, INT64_MAX, INT64_MIN, datatype_get_predefined(MPI_INT));
    CU_ASSERT(type->too_large);
    datatype_unref(type);
}

static void test_operations_apply_across_different_layouts(void)
{
    Datatype *double_type = datatype_get_predefined(MPI_DOUBLE);
    Datatype *stride_two = datatype_new_vector(3, 1, 16, double_type),
             *stride_three = datatype_new_vector(3, 1, 24, double_type);
    double in[] = { 1, -1, 2, -1, 3 }, inout[] = { 10, 0, 0, 20, 0, 0, 30 };
    const double expected[] = { 11, 0, 0, 22, 0, 0, 33 };
    op_apply(op_find_predefined(MPI_SUM), (Buffer){ in, 1, stride_two },
             (Buffer){ inout, 1, stride_three });
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
        CU_ASSERT_EQUAL(inout[i], expected[i]);
    CU_ASSERT(!op_accepts_type(op_find_predefined(MPI_BAND), stride_two));
    datatype_unref(stride_two);
    datatype_unref(stride_three);
}

static void test_external32_is_big_endian_with_fixed_sizes(void)
{
    struct {
        long value;
        int index;
    } pair = { -2, 0x01020304 }, unpacked = { 0 };
    unsigned char external[16];
    Datatype *type = datatype_get_predefined(MPI_LONG_INT);
    CU_ASSERT_EQUAL(external32_get_size(type), 8);
    external32_pack_buffer(external, (Buffer){ &pair, 1, type });
    CU_ASSERT(memcmp(external, "\xff\xff\xff\xfe\1\2\3\4", 8) == 0);
    external32_unpack_buffer((Buffer){ &unpacked, 1, type }, external);
    CU_ASSERT(unpacked.value == pair.value && unpacked.index == pair.index);

    long double value = -1.5L;
    type = datatype_get_predefined(MPI_LONG_DOUBLE);
    external32_pack_buffer(external, (Buffer){ &value, 1, type });
    CU_ASSERT(memcmp(external, (unsigned char[16]){ 0xbf, 0xff, 0x80 }, 16) == 0);
    value = 0;
    external32_unpack_buffer((Buffer){ &value, 1, type }, external);
    CU_ASSERT_EQUAL(value, -1.5L);
}

/* Long copies skip pages whose contents are already equal. */
static void test_long_copies_transfer_every_changed_byte(void)
{
    constexpr int BUFFER_BYTES = 1 << 18;
    constexpr int MAX_OFFSET = 5000;
    static char from[BUFFER_BYTES], to[BUFFER_BYTES], expected[BUFFER_BYTES];
    generator = g_rand_new_with_seed(2);
    for (int trial = 0; trial < 300; trial++) {
        const int source = draw_random_int(MAX_OFFSET), target = draw_random_int(MAX_OFFSET),
                  bytes = draw_random_int(BUFFER_BYTES - MAX_OFFSET);
        memset(from, 0, BUFFER_BYTES);
        memset(to, 0, BUFFER_BYTES);
        for (int change_count = draw_random_int(1 << draw_random_int(9)); change_count > 0;
             change_count--)
            (draw_random_int(2) ? from : to)[draw_random_int(BUFFER_BYTES)] =
                (char)(1 + draw_random_int(100));
        memcpy(expected, to, BUFFER_BYTES);
        memcpy(expected + target, from + source, bytes);
        buffer_copy(buffer_wrap_bytes(to + target, bytes), buffer_wrap_bytes(from + source, bytes),
                    bytes);
        CU_ASSERT(memcmp(to, expected, BUFFER_BYTES) == 0);
    }
    g_rand_free(generator);
}

UNIT_MAIN(TEST(test_footprint_matches_cache_lines_of_typemap),
          TEST(test_pack_time_follows_memory_level),
          TEST(test_random_types_pack_according_to_typemap),
          TEST(test_long_copies_transfer_every_changed_byte),
          TEST(test_regular_types_merge_into_one_run),
          TEST(test_long_chain_is_freed_without_recursion), TEST(test_overflow_is_detected),
          TEST(test_operations_apply_across_different_layouts),
          TEST(test_external32_is_big_endian_with_fixed_sizes))
