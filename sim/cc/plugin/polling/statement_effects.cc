#include "sim/cc/plugin/polling/statement_effects.h"

#include <string_view>

#include "sim/cc/plugin/polling/atomic_calls.h"
#include "sim/cc/plugin/polling/counters.h"
#include "sim/cc/plugin/polling/deadlines.h"
#include "sim/cc/plugin/polling/poll_functions.h"

namespace
{

constexpr int MAX_LOGGED_ACCESS_BYTES = 64;

/* By DECL_UID: whether each logged function of this unit polls. */
std::map<unsigned, bool> logged_functions;

template <typename Predicate> bool contains_statement(basic_block block, Predicate matches)
{
    for (gimple_stmt_iterator i = gsi_start_bb(block); !gsi_end_p(i); gsi_next(&i))
        if (matches(gsi_stmt(i)))
            return true;
    return false;
}

/* Returns true if no other thread can refer to the object of `reference`. */
bool is_private_object(tree reference)
{
    tree base = get_base_address(reference);
    return DECL_P(base) && !is_global_var(base) && !TREE_ADDRESSABLE(base);
}

/* Returns true if each execution of `load` is followed by a store to the same `reference`. */
bool is_overwritten(gimple *load, tree reference)
{
    const auto stores_reference = [&](gimple *statement) {
        return gimple_store_p(statement) &&
               operand_equal_p(gimple_get_lhs(statement), reference, OEP_MATCH_SIDE_EFFECTS);
    };
    const class loop *loop = gimple_bb(load)->loop_father;
    if (contains_statement(gimple_bb(load), stores_reference))
        return true;
    for (basic_block block = loop_outer(loop) ? loop->latch : nullptr;
         block && flow_bb_inside_loop_p(loop, block);
         block = get_immediate_dominator(CDI_DOMINATORS, block))
        if (contains_statement(block, stores_reference))
            return true;
    return false;
}

void add_access(StatementEffects &effects, OperationKind kind, tree reference,
                tree step = NULL_TREE)
{
    tree base = get_base_address(reference);
    if (CONSTANT_CLASS_P(base) || TREE_CODE(base) == SSA_NAME || TREE_CODE(base) == CONST_DECL)
        return;
    poly_int64 size_bits, offset_bits;
    tree offset;
    machine_mode mode;
    int is_unsigned, is_reversed, is_volatile;
    get_inner_reference(reference, &size_bits, &offset_bits, &offset, &mode, &is_unsigned,
                        &is_reversed, &is_volatile);
    const bool has_address = TREE_CODE(base) != RESULT_DECL && TREE_CODE(base) != PARM_DECL &&
                             !(VAR_P(base) && DECL_HARD_REGISTER(base));
    const int64_t size_bytes =
        size_bits.is_constant() && offset_bits.is_constant() && known_gt(size_bits, 0)
            ? (size_bits.to_constant() + (offset_bits.to_constant() & 7) + 7) / 8
            : INT64_MAX;
    if (!has_address || size_bytes > MAX_LOGGED_ACCESS_BYTES)
        effects.is_opaque = true;
    else
        effects.operations.push_back({ .kind = kind,
                                       .operand = reference,
                                       .size_bytes = static_cast<int>(size_bytes),
                                       .value = step,
                                       .is_reference = true });
}

void add_load(StatementEffects &effects, gimple *statement, tree operand)
{
    if (is_gimple_val(operand) || !(DECL_P(operand) || REFERENCE_CLASS_P(operand)))
        return;
    add_access(effects, OPERATION_LOAD, operand);
    effects.reads_flag |= TREE_THIS_VOLATILE(operand) && !is_private_object(operand) &&
                          !is_overwritten(statement, operand);
}

void add_store(StatementEffects &effects, gimple *statement)
{
    if (!gimple_store_p(statement))
        return;
    tree target = gimple_get_lhs(statement);
    const MemoryIncrement increment = match_memory_increment(statement);
    add_access(effects, increment.step ? OPERATION_INCREMENT : OPERATION_STORE, target,
               increment.step);
    effects.has_escaping_counter = increment.is_used_after_loop;
    effects.writes_flag |= TREE_THIS_VOLATILE(target) && !is_private_object(target);
}

/* Returns true if the expected value of the compare-and-swap `call` changes in its loop. */
bool is_retry(gimple *call, const AtomicCall &atomic)
{
    if (atomic.kind != AtomicKind::COMPARE_AND_SWAP || atomic.is_operand_pointer ||
        TREE_CODE(atomic.operand) != SSA_NAME || !loop_outer(gimple_bb(call)->loop_father))
        return false;
    gimple *definition = SSA_NAME_DEF_STMT(atomic.operand);
    while (gimple_assign_cast_p(definition) &&
           TREE_CODE(gimple_assign_rhs1(definition)) == SSA_NAME)
        definition = SSA_NAME_DEF_STMT(gimple_assign_rhs1(definition));
    return is_a<gphi *>(definition) &&
           gimple_bb(definition) == gimple_bb(call)->loop_father->header;
}

/* Returns true if the atomic `load` only provides the first expected value of a retry loop. */
bool precedes_retry(gimple *load, const AtomicCall &loaded)
{
    const auto retries_pointer = [&](gimple *statement) {
        const AtomicCall atomic = decode_atomic_call(statement);
        return is_retry(statement, atomic) && operand_equal_p(atomic.pointer, loaded.pointer);
    };
    basic_block block = gimple_bb(load);
    for (int i = 0; i < 2 && single_succ_p(block); i++) {
        block = single_succ(block);
        if (block->index >= NUM_FIXED_BLOCKS && contains_statement(block, retries_pointer))
            return true;
    }
    return false;
}

void add_atomic(StatementEffects &effects, gcall *call, const AtomicCall &atomic)
{
    using enum AtomicKind;
    effects.is_spin_hint = atomic.kind == FENCE;
    if (atomic.kind == FENCE)
        return;
    const bool is_addition = atomic.kind == ADD || atomic.kind == SUBTRACT;
    const bool has_result =
        gimple_call_lhs(call) &&
        (TREE_CODE(gimple_call_lhs(call)) != SSA_NAME || !has_zero_uses(gimple_call_lhs(call)));
    const bool only_reads = atomic.kind == LOAD || (is_addition && integer_zerop(atomic.operand));
    effects.is_atomic_retry = is_retry(call, atomic);
    effects.writes_flag = !only_reads;
    effects.reads_flag = only_reads ? !precedes_retry(call, atomic)
                                    : has_result && !is_addition && !effects.is_atomic_retry;
    effects.is_opaque = atomic.size_bytes == 0;

    LoggedOperation operation = { .kind = only_reads             ? OPERATION_LOAD
                                          : atomic.kind == STORE ? OPERATION_STORE
                                                                 : OPERATION_UPDATE,
                                  .operand = atomic.pointer,
                                  .size_bytes = atomic.size_bytes };
    if (is_addition && !has_result && TREE_CODE(atomic.operand) == INTEGER_CST &&
        atomic.size_bytes <= 8) {
        operation.kind = OPERATION_INCREMENT;
        operation.value = atomic.kind == ADD
                              ? atomic.operand
                              : fold_build1(NEGATE_EXPR, TREE_TYPE(atomic.operand), atomic.operand);
    }
    effects.operations.push_back(operation);
    if (atomic.is_operand_pointer)
        effects.operations.push_back(
            { .kind = OPERATION_LOAD, .operand = atomic.operand, .size_bytes = atomic.size_bytes });
}

/* Adds a call of a function that the program defines, or of one that the plugin does not know. */
void add_unknown_call(StatementEffects &effects, gcall *call)
{
    tree callee = gimple_call_fndecl(call), address = gimple_call_fn(call);
    if (cgraph_node *node = callee ? cgraph_node::get(callee) : nullptr)
        callee = node->ultimate_alias_target()->decl;
    const auto entry = callee ? logged_functions.find(DECL_UID(callee)) : logged_functions.end();
    effects.is_call_poll = entry != logged_functions.end()
                               ? entry->second
                               : callee && DECL_EXTERNAL(callee) && has_poll_wrapper_name(callee);
    effects.is_opaque |= callee && entry == logged_functions.end() &&
                         (TREE_ASM_WRITTEN(callee) || fndecl_built_in_p(callee));
    effects.operations.push_back(
        { .kind = OPERATION_CALL,
          .operand = TREE_CODE(address) == OBJ_TYPE_REF ? OBJ_TYPE_REF_EXPR(address) : address });
}

void add_library_call(StatementEffects &effects, PollFunction kind)
{
    static const std::map<PollFunction, OperationKind> operation_kinds = {
        { PollFunction::LOCK, OPERATION_LOCK },
        { PollFunction::UNLOCK, OPERATION_UNLOCK },
        { PollFunction::SLEEP, OPERATION_SLEEP },
        { PollFunction::TASK_YIELD, OPERATION_TASK_YIELD },
    };
    effects.is_opaque |= kind == PollFunction::OPAQUE;
    effects.is_call_poll = kind != PollFunction::OPAQUE && kind != PollFunction::CONSTANT;
    if (const auto entry = operation_kinds.find(kind); entry != operation_kinds.end())
        effects.operations.push_back({ .kind = entry->second });
}

void add_call(StatementEffects &effects, gcall *call)
{
    for (unsigned i = 0; i < gimple_call_num_args(call); i++)
        add_load(effects, call, gimple_call_arg(call, i));
    add_store(effects, call);
    const int flags = gimple_call_flags(call);
    tree callee = gimple_call_fndecl(call);
    if ((flags & ECF_CONST) || gimple_call_internal_p(call, IFN_DEFERRED_INIT))
        return;
    if (gimple_call_internal_p(call) || (flags & ECF_NORETURN)) {
        effects.is_opaque = true;
        return;
    }
    if (callee && fndecl_built_in_p(callee) &&
        id_equal(DECL_NAME(callee), "__builtin_ia32_pause")) {
        effects.is_spin_hint = true;
        return;
    }
    const PollFunction kind =
        callee && DECL_EXTERNAL(callee) ? classify_poll_function(callee) : PollFunction::UNKNOWN;
    if (kind == PollFunction::UNKNOWN)
        add_unknown_call(effects, call);
    else
        add_library_call(effects, kind);
}

bool is_spin_hint(const gasm *statement)
{
    std::string text = gimple_asm_string(statement);
    std::erase_if(text, [](char letter) { return !ISALNUM(letter); });
    constexpr std::string_view HINTS[] = { "",       "nop",   "pause", "repnop", "mfence", "lfence",
                                           "sfence", "yield", "isb",   "dmbish", "dmbsy" };
    return gimple_asm_noutputs(statement) == 0 && gimple_asm_nlabels(statement) == 0 &&
           std::ranges::find(HINTS, text) != std::end(HINTS);
}

} // namespace

StatementEffects analyze_statement(gimple *statement)
{
    StatementEffects effects;
    if (const AtomicCall atomic = decode_atomic_call(statement); atomic.kind != AtomicKind::NONE) {
        add_atomic(effects, as_a<gcall *>(statement), atomic);
    } else if (gcall *call = dyn_cast<gcall *>(statement)) {
        add_call(effects, call);
    } else if (tree deadline = match_deadline(statement)) {
        effects.operations.push_back({ .kind = OPERATION_DEADLINE, .value = deadline });
    } else if (const gasm *assembly = dyn_cast<gasm *>(statement)) {
        effects.is_spin_hint = is_spin_hint(assembly);
        effects.is_opaque = !effects.is_spin_hint;
    } else if (const greturn *exit = dyn_cast<greturn *>(statement)) {
        if (gimple_return_retval(exit))
            add_load(effects, statement, gimple_return_retval(exit));
    } else if (gimple_assign_single_p(statement) && !gimple_clobber_p(statement)) {
        if (!is_increment_load(statement))
            add_load(effects, statement, gimple_assign_rhs1(statement));
        add_store(effects, statement);
    }
    return effects;
}

void register_logged_function(function *function, bool polls)
{
    logged_functions[DECL_UID(function->decl)] = polls;
}
