#include "sim/mpi/datatype/datatype.h"

/* Wide enough for the product of two counts. */
typedef __int128 WideCount;

static constexpr int64_t MAX_SIZE_BYTES = INT64_C(1) << 62;
static constexpr int MAX_SMALL_TYPE_BLOCKS = 16;
static constexpr int MIN_STRIDED_RUN_BLOCKS = 8;

static MPI_Count clamp_count(WideCount value)
{
    return (MPI_Count)CLAMP(value, -MAX_SIZE_BYTES, MAX_SIZE_BYTES);
}

static MPI_Count narrow_count(Datatype *type, WideCount value)
{
    if (value <= -MAX_SIZE_BYTES || value >= MAX_SIZE_BYTES)
        type->too_large = true;
    return clamp_count(value);
}

MPI_Aint datatype_get_span_bytes(const Datatype *item_type, MPI_Count count)
{
    return clamp_count((WideCount)count * item_type->extent);
}

/* Collectives create several small types per call, so small types are recycled together with their
 * arrays. */
static Datatype *free_list;

Datatype *datatype_new(void)
{
    Datatype *type = free_list;
    if (type) {
        free_list = type->next;
    } else {
        type = g_new(Datatype, 1);
        type->runs = g_array_new(false, false, sizeof(BlockRun));
        type->signature = g_array_new(false, false, sizeof(SignatureEntry));
    }
    *type = (Datatype){ .dense = true,
                        .contiguous = true,
                        .ref_count = 1,
                        .alignment_bytes = 1,
                        .runs = g_array_set_size(type->runs, 0),
                        .signature = g_array_set_size(type->signature, 0) };
    return type;
}

static void push_type(Datatype **list, Datatype *type)
{
    type->next = *list;
    *list = type;
}

static void recycle_type(Datatype *type)
{
    g_free(type->name);
    if (type->runs->len <= MAX_SMALL_TYPE_BLOCKS && type->signature->len <= MAX_SMALL_TYPE_BLOCKS) {
        push_type(&free_list, type);
        return;
    }
    g_array_unref(type->signature);
    g_array_unref(type->runs);
    g_free(type);
}

static void release_type(Datatype *type, Datatype **destroy_list)
{
    if (!type->predefined && --type->ref_count == 0)
        push_type(destroy_list, type);
}

static void free_contents(TypeContents *contents, Datatype **destroy_list)
{
    for (unsigned i = 0; i < contents->types->len; i++)
        release_type(contents->types->pdata[i], destroy_list);
    g_ptr_array_unref(contents->types);
    g_array_unref(contents->integers);
    g_array_unref(contents->addresses);
    g_array_unref(contents->large_counts);
    g_free(contents);
}

/* Uses a work list instead of recursion, because deeply nested types would overflow a thread's
 * stack. */
void datatype_destroy(Datatype *type)
{
    for (Datatype *destroy_list = type; (type = destroy_list); recycle_type(type)) {
        destroy_list = type->next;
        for (unsigned i = 0; i < type->signature->len; i++)
            release_type(g_array_index(type->signature, SignatureEntry, i).type, &destroy_list);
        if (type->contents)
            free_contents(type->contents, &destroy_list);
    }
}

BlockRun datatype_make_run(const Datatype *item_type, MPI_Count count, MPI_Aint stride_bytes)
{
    if (item_type->dense && (count == 1 || stride_bytes == item_type->size_bytes))
        return (BlockRun){ .offset_bytes = item_type->true_lb,
                           .block_count = 1,
                           .block_bytes = count * item_type->size_bytes };
    if (item_type->dense)
        return (BlockRun){ item_type->true_lb, stride_bytes, count, item_type->size_bytes,
                           nullptr };

    BlockRun first_run = g_array_index(item_type->runs, BlockRun, 0);
    if (item_type->runs->len > 1 ||
        (count > 1 && (WideCount)first_run.block_count * first_run.stride_bytes != stride_bytes))
        return (BlockRun){ 0, stride_bytes, count, item_type->size_bytes, item_type };
    first_run.block_count *= count;
    return first_run;
}

static bool is_single_block(const BlockRun *run)
{
    return run->block_count == 1 && !run->inner_type;
}

/* Merges the single contiguous block `next` into `last` if `next` is adjacent to `last` or
 * continues its stride. Returns true if the block was merged. */
static bool extend_run(BlockRun *last, const BlockRun *next)
{
    if (is_single_block(last) && next->offset_bytes == last->offset_bytes + last->block_bytes)
        last->block_bytes += next->block_bytes;
    else if (!last->inner_type && last->block_count > 1 && next->block_bytes == last->block_bytes &&
             next->offset_bytes ==
                 last->offset_bytes + (WideCount)last->block_count * last->stride_bytes)
        last->block_count++;
    else
        return false;
    return true;
}

/* Merges the last MIN_STRIDED_RUN_BLOCKS runs into one if they are single blocks of equal size and
 * constant stride. Shorter strided sequences occur by chance in irregular types, where merging them
 * would slow down copying. */
static void coalesce_strided_blocks(GArray *runs)
{
    if (runs->len < MIN_STRIDED_RUN_BLOCKS)
        return;
    BlockRun *first = &g_array_index(runs, BlockRun, runs->len - MIN_STRIDED_RUN_BLOCKS);
    const WideCount stride_bytes = (WideCount)first[1].offset_bytes - first->offset_bytes;
    for (int i = 0; i < MIN_STRIDED_RUN_BLOCKS; i++)
        if (!is_single_block(&first[i]) || first[i].block_bytes != first->block_bytes ||
            first[i].offset_bytes != first->offset_bytes + i * stride_bytes)
            return;
    first->stride_bytes = (MPI_Aint)stride_bytes;
    first->block_count = MIN_STRIDED_RUN_BLOCKS;
    g_array_set_size(runs, runs->len - MIN_STRIDED_RUN_BLOCKS + 1);
}

static void append_run(GArray *runs, BlockRun run, MPI_Aint offset_bytes)
{
    run.offset_bytes += offset_bytes;
    if (runs->len > 0 && is_single_block(&run) &&
        extend_run(&g_array_index(runs, BlockRun, runs->len - 1), &run))
        return;
    g_array_append_val(runs, run);
    coalesce_strided_blocks(runs);
}

static bool has_few_blocks(const GArray *runs)
{
    if (runs->len > MAX_SMALL_TYPE_BLOCKS)
        return false;
    MPI_Count block_count = 0;
    for (unsigned i = 0; i < runs->len; i++) {
        const BlockRun *run = &g_array_index(runs, BlockRun, i);
        if (run->inner_type)
            return false;
        block_count += run->block_count;
    }
    return block_count <= MAX_SMALL_TYPE_BLOCKS;
}

static void append_runs(Datatype *type, MPI_Aint offset_bytes, MPI_Count count,
                        MPI_Aint stride_bytes, const Datatype *item_type)
{
    if (count == 1 && !item_type->dense && item_type->runs->len <= MAX_SMALL_TYPE_BLOCKS) {
        for (unsigned i = 0; i < item_type->runs->len; i++)
            append_run(type->runs, g_array_index(item_type->runs, BlockRun, i), offset_bytes);
    } else {
        append_run(type->runs, datatype_make_run(item_type, count, stride_bytes), offset_bytes);
    }
    const BlockRun *first = &g_array_index(type->runs, BlockRun, 0);
    type->dense = type->runs->len == 1 && is_single_block(first);
    type->has_few_blocks = has_few_blocks(type->runs);
}

static void append_signature_entry(Datatype *type, MPI_Count count, Datatype *item_type)
{
    GArray *signature = type->signature;
    type->basic =
        signature->len == 0 || type->basic == item_type->basic ? item_type->basic : nullptr;
    type->element_count += count * item_type->element_count;
    type->alignment_bytes = MAX(type->alignment_bytes, item_type->alignment_bytes);
    if (signature->len > 0 &&
        g_array_index(signature, SignatureEntry, signature->len - 1).type == item_type)
        g_array_index(signature, SignatureEntry, signature->len - 1).count += count;
    else
        g_array_append_vals(signature, &(SignatureEntry){ datatype_ref(item_type), count }, 1);
}

typedef enum { BOUND_NONE, BOUND_FROM_DATA, BOUND_EXPLICIT } BoundPriority;

static BoundPriority get_bound_priority(const Datatype *type, bool is_explicit)
{
    if (is_explicit)
        return BOUND_EXPLICIT;
    return type->size_bytes > 0 || type->lb_set || type->ub_set ? BOUND_FROM_DATA : BOUND_NONE;
}

/* Returns the bound with the higher priority or, for equal priorities, the bound that is further in
 * `direction` (-1 or 1). */
static WideCount select_outer_bound(WideCount a, BoundPriority a_priority, WideCount b,
                                    BoundPriority b_priority, int direction)
{
    if (a_priority != b_priority || b_priority == BOUND_NONE)
        return a_priority >= b_priority ? a : b;
    return (a - b) * direction > 0 ? a : b;
}

static void set_range(Datatype *type, MPI_Aint *lb, MPI_Aint *extent, WideCount low, WideCount high)
{
    *lb = narrow_count(type, low);
    *extent = narrow_count(type, high - low);
}

/* Extends the bounds of `type` to cover items at byte offsets `min_offset` to `max_offset`. */
static void extend_bounds(Datatype *type, WideCount min_offset, WideCount max_offset,
                          const Datatype *item_type)
{
    set_range(type, &type->lb, &type->extent,
              select_outer_bound(type->lb, get_bound_priority(type, type->lb_set),
                                 min_offset + item_type->lb,
                                 get_bound_priority(item_type, item_type->lb_set), -1),
              select_outer_bound((WideCount)type->lb + type->extent,
                                 get_bound_priority(type, type->ub_set),
                                 max_offset + item_type->lb + item_type->extent,
                                 get_bound_priority(item_type, item_type->ub_set), 1));
    const BoundPriority type_priority = type->size_bytes > 0,
                        item_priority = item_type->size_bytes > 0;
    set_range(type, &type->true_lb, &type->true_extent,
              select_outer_bound(type->true_lb, type_priority, min_offset + item_type->true_lb,
                                 item_priority, -1),
              select_outer_bound((WideCount)type->true_lb + type->true_extent, type_priority,
                                 max_offset + item_type->true_lb + item_type->true_extent,
                                 item_priority, 1));
    type->lb_set |= item_type->lb_set;
    type->ub_set |= item_type->ub_set;
}

static void update_contiguous_flag(Datatype *type)
{
    type->contiguous = type->size_bytes == 0 || (type->dense && type->extent == type->size_bytes);
}

void datatype_append_items(Datatype *type, MPI_Aint offset_bytes, MPI_Count count,
                           MPI_Aint stride_bytes, Datatype *item_type)
{
    if (count == 0)
        return;
    const WideCount last_offset = offset_bytes + (WideCount)(count - 1) * stride_bytes;
    extend_bounds(type, MIN(offset_bytes, last_offset), MAX(offset_bytes, last_offset), item_type);
    type->size_bytes =
        narrow_count(type, type->size_bytes + (WideCount)count * item_type->size_bytes);
    type->too_large |= item_type->too_large;
    if (item_type->size_bytes > 0 && !type->too_large) {
        append_signature_entry(type, count, item_type);
        append_runs(type, offset_bytes, count, stride_bytes, item_type);
    }
    update_contiguous_flag(type);
}

void datatype_resize(Datatype *type, MPI_Aint lb, MPI_Aint extent)
{
    set_range(type, &type->lb, &type->extent, lb, (WideCount)lb + extent);
    type->lb_set = type->ub_set = true;
    update_contiguous_flag(type);
}

void datatype_pad_extent(Datatype *type)
{
    if (!type->ub_set)
        type->extent +=
            (type->alignment_bytes - type->extent % type->alignment_bytes) % type->alignment_bytes;
    update_contiguous_flag(type);
}

Datatype *datatype_new_vector(MPI_Count block_count, MPI_Count block_length, MPI_Aint stride_bytes,
                              Datatype *item_type)
{
    Datatype *type = datatype_new();
    if (block_length == 1) {
        datatype_append_items(type, 0, block_count, stride_bytes, item_type);
        return type;
    }
    Datatype *block = datatype_new();
    datatype_append_items(block, 0, block_length, item_type->extent, item_type);
    datatype_append_items(type, 0, block_count, stride_bytes, block);
    datatype_unref(block);
    return type;
}

static MPI_Count get_length(const Datatype *type, bool in_bytes)
{
    return in_bytes ? type->size_bytes : type->element_count;
}

/* Converts `length` from bytes to elements if `from_bytes`, else from elements to bytes. */
static MPI_Count convert_length(const Datatype *type, MPI_Count length, bool from_bytes)
{
    MPI_Count result = 0;
    while (type->size_bytes > 0) {
        result += length / get_length(type, from_bytes) * get_length(type, !from_bytes);
        length %= get_length(type, from_bytes);
        if (length == 0)
            return result;
        if (!type->signature)
            return MPI_UNDEFINED;
        const SignatureEntry *entry = &g_array_index(type->signature, SignatureEntry, 0);
        for (; length >= entry->count * get_length(entry->type, from_bytes); entry++) {
            length -= entry->count * get_length(entry->type, from_bytes);
            result += entry->count * get_length(entry->type, !from_bytes);
        }
        type = entry->type;
    }
    return 0;
}

MPI_Count datatype_count_elements(const Datatype *type, MPI_Count size_bytes)
{
    return convert_length(type, size_bytes, true);
}

MPI_Count datatype_get_packed_bytes(const Datatype *type, MPI_Count element_count)
{
    return convert_length(type, element_count, false);
}
