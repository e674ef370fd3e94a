#include "sim/cc/plugin/polling/atomic_calls.h"

#include <string_view>
#include <utility>

namespace
{

/* The first entry whose text occurs in a built-in's name applies. */
constexpr std::pair<std::string_view, AtomicKind> KINDS_BY_NAME[] = {
    { "fence", AtomicKind::FENCE },
    { "synchronize", AtomicKind::FENCE },
    { "lock_free", AtomicKind::NONE },
    { "feraiseexcept", AtomicKind::NONE },
    { "compare", AtomicKind::COMPARE_AND_SWAP },
    { "exchange", AtomicKind::EXCHANGE },
    { "test_and_set", AtomicKind::EXCHANGE },
    { "load", AtomicKind::LOAD },
    { "store", AtomicKind::STORE },
    { "clear", AtomicKind::STORE },
    { "release", AtomicKind::STORE },
    { "add", AtomicKind::ADD },
    { "sub", AtomicKind::SUBTRACT },
    { "fetch", AtomicKind::MODIFY },
};

AtomicCall decode_builtin(const gcall *call, tree callee, unsigned pointer_index)
{
    const char *text = IDENTIFIER_POINTER(DECL_NAME(callee));
    const std::string_view name = text;
    if (!name.contains("__atomic_") && !name.contains("__sync_"))
        return {};
    const auto *entry = std::ranges::find_if(
        KINDS_BY_NAME, [&](const auto &candidate) { return name.contains(candidate.first); });
    if (entry == std::end(KINDS_BY_NAME) || entry->second == AtomicKind::NONE)
        return {};
    if (entry->second == AtomicKind::FENCE)
        return { .kind = AtomicKind::FENCE };
    const bool is_flag = name.ends_with("test_and_set") || name.ends_with("clear");
    const int size_bytes = is_flag ? 1 : atoi(text + name.rfind('_') + 1);
    pointer_index += size_bytes == 0; /* the generic functions take the size first */
    return { .kind = entry->second,
             .pointer = gimple_call_arg(call, pointer_index),
             .size_bytes = size_bytes,
             .operand = pointer_index + 1 < gimple_call_num_args(call)
                            ? gimple_call_arg(call, pointer_index + 1)
                            : NULL_TREE,
             .is_operand_pointer = name.contains("compare_exchange") };
}

AtomicCall decode_internal_call(const gcall *call)
{
    constexpr uint64_t SIZE_MASK = 255; /* the next bit marks a weak exchange */
    /* The last argument of most of them is the built-in that they replace. */
    const auto decode_replaced = [&](unsigned pointer_index) {
        tree callee = TREE_OPERAND(gimple_call_arg(call, gimple_call_num_args(call) - 1), 0);
        return decode_builtin(call, callee, pointer_index);
    };
    switch (gimple_call_internal_fn(call)) {
    case IFN_ATOMIC_COMPARE_EXCHANGE:
        return { .kind = AtomicKind::COMPARE_AND_SWAP,
                 .pointer = gimple_call_arg(call, 0),
                 .size_bytes = static_cast<int>(tree_to_uhwi(gimple_call_arg(call, 3)) & SIZE_MASK),
                 .operand = gimple_call_arg(call, 1) };
    case IFN_ATOMIC_BIT_TEST_AND_SET:
    case IFN_ATOMIC_BIT_TEST_AND_COMPLEMENT:
    case IFN_ATOMIC_BIT_TEST_AND_RESET:
        return decode_replaced(0);
    case IFN_ATOMIC_ADD_FETCH_CMP_0:
    case IFN_ATOMIC_SUB_FETCH_CMP_0:
    case IFN_ATOMIC_AND_FETCH_CMP_0:
    case IFN_ATOMIC_OR_FETCH_CMP_0:
    case IFN_ATOMIC_XOR_FETCH_CMP_0:
        return decode_replaced(1);
    default:
        return {};
    }
}

} // namespace

AtomicCall decode_atomic_call(const gimple *statement)
{
    const gcall *call = dyn_cast<const gcall *>(statement);
    if (!call)
        return {};
    if (gimple_call_internal_p(call))
        return decode_internal_call(call);
    tree callee = gimple_call_fndecl(call);
    return callee && fndecl_built_in_p(callee, BUILT_IN_NORMAL) ? decode_builtin(call, callee, 0)
                                                                : AtomicCall{};
}
