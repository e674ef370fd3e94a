#include "sim/cc/plugin/streams.h"

namespace
{

constexpr int64_t LINE_BYTES = 64;
constexpr int64_t MIN_STREAM_OBJECT_BYTES = 4096; /* smaller variables stay in the L1 cache */
constexpr int64_t MAX_GROUP_BYTES = 1024;

struct ReferenceGroup {
    tree base; /* the address, less its constant offset */
    int64_t low_offset, high_offset, stride_bytes;
    bool is_store;
};

/* Returns the address of `reference` as an unsigned integer without its constant part, which is
 * stored in `offset_bytes`. Returns null for registers and small variables. */
tree split_address(tree reference, int64_t *offset_bytes)
{
    poly_int64 bit_size, bit_offset;
    tree variable_offset;
    machine_mode mode;
    int is_unsigned, is_reversed, is_volatile = 0;
    tree base = get_inner_reference(reference, &bit_size, &bit_offset, &variable_offset, &mode,
                                    &is_unsigned, &is_reversed, &is_volatile);
    *offset_bytes = constant_lower_bound(bit_offset) / BITS_PER_UNIT;
    tree object = get_base_address(base);
    if (object && DECL_P(object)) {
        const int64_t size_bytes = int_size_in_bytes(TREE_TYPE(object));
        if (!VAR_P(object) || DECL_THREAD_LOCAL_P(object) ||
            (size_bytes >= 0 && size_bytes < MIN_STREAM_OBJECT_BYTES))
            return NULL_TREE;
        TREE_ADDRESSABLE(object) = 1;
    }

    tree address;
    if (TREE_CODE(base) == MEM_REF || TREE_CODE(base) == TARGET_MEM_REF) {
        *offset_bytes += int_cst_value(TREE_OPERAND(base, 1));
        address = TREE_OPERAND(base, 0);
    } else if (VAR_P(base)) {
        address = build1(ADDR_EXPR, build_pointer_type(TREE_TYPE(base)), base);
    } else {
        return NULL_TREE;
    }
    address = fold_convert(sizetype, address);
    const auto add_term = [&](tree term, tree factor) {
        if (term)
            address =
                size_binop(PLUS_EXPR, address,
                           size_binop(MULT_EXPR, fold_convert(sizetype, term),
                                      factor ? fold_convert(sizetype, factor) : size_one_node));
    };
    if (TREE_CODE(base) == TARGET_MEM_REF) {
        add_term(TMR_INDEX(base), TMR_STEP(base));
        add_term(TMR_INDEX2(base), NULL_TREE);
    }
    add_term(variable_offset, NULL_TREE);
    return address;
}

void add_reference(std::vector<ReferenceGroup> &groups, class loop *loop, tree reference,
                   bool is_store)
{
    int64_t offset = 0;
    tree base = split_address(reference, &offset);
    if (!base)
        return;
    const int64_t end = offset + std::max<int64_t>(int_size_in_bytes(TREE_TYPE(reference)), 1);
    for (ReferenceGroup &group : groups) {
        const int64_t gap = std::clamp(std::abs(group.stride_bytes), LINE_BYTES, MAX_GROUP_BYTES);
        if (offset < group.high_offset + gap && end > group.low_offset - gap &&
            operand_equal_p(group.base, base)) {
            group.low_offset = std::min(group.low_offset, offset);
            group.high_offset = std::max(group.high_offset, end);
            group.is_store |= is_store;
            return;
        }
    }
    affine_iv induction;
    int64_t stride_bytes = 0;
    if (simple_iv(loop, loop, base, &induction, true)) {
        if (integer_zerop(induction.step))
            return;
        if (cst_and_fits_in_hwi(induction.step))
            stride_bytes =
                std::clamp<int64_t>(int_cst_value(induction.step), -INT32_MAX, INT32_MAX);
    }
    groups.push_back({ base, offset, end, stride_bytes, is_store });
}

/* Masked vector accesses are internal calls whose first argument is the address. */
tree find_masked_reference(gcall *call)
{
    if (!gimple_call_internal_p(call, IFN_MASK_LOAD) &&
        !gimple_call_internal_p(call, IFN_MASK_STORE))
        return NULL_TREE;
    return build2(MEM_REF, char_type_node, gimple_call_arg(call, 0), null_pointer_node);
}

std::vector<ReferenceGroup> group_references(basic_block block)
{
    std::vector<ReferenceGroup> groups;
    for (gimple_stmt_iterator i = gsi_start_bb(block); !gsi_end_p(i); gsi_next(&i)) {
        gimple *statement = gsi_stmt(i);
        if (gcall *call = dyn_cast<gcall *>(statement)) {
            if (tree reference = find_masked_reference(call))
                add_reference(groups, block->loop_father, reference, gimple_vdef(call) != nullptr);
        } else if (gimple_assign_single_p(statement) && !gimple_clobber_p(statement)) {
            if (gimple_assign_load_p(statement))
                add_reference(groups, block->loop_father, gimple_assign_rhs1(statement), false);
            if (gimple_store_p(statement))
                add_reference(groups, block->loop_father, gimple_assign_lhs(statement), true);
        }
    }
    return groups;
}

StreamInfo describe_group(const ReferenceGroup &group)
{
    int64_t access_bytes = ROUND_UP(group.high_offset - group.low_offset, LINE_BYTES);
    if (group.stride_bytes)
        access_bytes = std::min(access_bytes, std::abs(group.stride_bytes));
    return { .stride_bytes = static_cast<int32_t>(group.stride_bytes),
             .access_bytes = static_cast<uint16_t>(std::min<int64_t>(access_bytes, UINT16_MAX)),
             .is_store = group.is_store };
}

} // namespace

BlockStreams find_block_streams(basic_block block, const NameMap &phi_values)
{
    BlockStreams result;
    Rematerializer rematerializer(block, phi_values, &result.computation);
    for (const ReferenceGroup &group : group_references(block)) {
        tree base = rematerializer.copy_expression(group.base);
        if (!base || result.streams.size() == MAX_BLOCK_STREAMS)
            continue;
        gimple_seq statements = nullptr;
        tree address = size_binop(PLUS_EXPR, base, size_int(group.low_offset));
        result.addresses.push_back(force_gimple_operand(address, &statements, true, NULL_TREE));
        gimple_seq_add_seq_without_update(&result.computation, statements);
        result.streams.push_back(describe_group(group));
    }
    return result;
}
