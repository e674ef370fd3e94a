#include "sim/cc/plugin/polling/counters.h"

namespace
{

/* Returns the statements in `loop` that use `name`, other than debug statements. */
std::vector<gimple *> find_users(const class loop *loop, tree name)
{
    std::vector<gimple *> users;
    imm_use_iterator iterator;
    use_operand_p use;
    FOR_EACH_IMM_USE_FAST(use, iterator, name)
    if (!is_gimple_debug(USE_STMT(use)) &&
        (!loop_outer(loop) || flow_bb_inside_loop_p(loop, gimple_bb(USE_STMT(use)))))
        users.push_back(USE_STMT(use));
    return users;
}

/* Returns the only statement in the loop of `statement` that uses its result, or null. */
gimple *find_single_user(gimple *statement)
{
    tree result = gimple_get_lhs(statement);
    if (!result || TREE_CODE(result) != SSA_NAME)
        return nullptr;
    const std::vector<gimple *> users = find_users(gimple_bb(statement)->loop_father, result);
    return users.size() == 1 ? users[0] : nullptr;
}

/* Returns the assignment in the block of `user` that defines `name` for it alone, or null. */
gassign *find_private_definition(tree name, gimple *user)
{
    gassign *definition =
        TREE_CODE(name) == SSA_NAME ? dyn_cast<gassign *>(SSA_NAME_DEF_STMT(name)) : nullptr;
    return definition && gimple_bb(definition) == gimple_bb(user) &&
                   find_single_user(definition) == user
               ? definition
               : nullptr;
}

} // namespace

Recurrence classify_recurrence(const class loop *loop, gphi *phi)
{
    tree name = PHI_ARG_DEF_FROM_EDGE(phi, loop_latch_edge(loop));
    tree result = gimple_phi_result(phi);
    bool is_unused = INTEGRAL_TYPE_P(TREE_TYPE(result)) && !SSA_NAME_OCCURS_IN_ABNORMAL_PHI(result);
    int addition_count = 0;
    while (name != result) {
        const gassign *definition =
            TREE_CODE(name) == SSA_NAME ? dyn_cast<gassign *>(SSA_NAME_DEF_STMT(name)) : nullptr;
        if (!definition)
            return Recurrence::OTHER;
        const tree_code code = gimple_assign_rhs_code(definition);
        const bool is_addition = (code == PLUS_EXPR || code == POINTER_PLUS_EXPR) &&
                                 TREE_CODE(gimple_assign_rhs2(definition)) == INTEGER_CST &&
                                 !integer_zerop(gimple_assign_rhs2(definition));
        const bool is_copy =
            code == SSA_NAME ||
            (CONVERT_EXPR_CODE_P(code) &&
             tree_nop_conversion_p(TREE_TYPE(name), TREE_TYPE(gimple_assign_rhs1(definition))));
        if (!is_addition && !is_copy)
            return Recurrence::OTHER;
        addition_count += is_addition;
        is_unused &= find_users(loop, name).size() == 1;
        name = gimple_assign_rhs1(definition);
    }
    if (addition_count != 1)
        return Recurrence::OTHER;
    return is_unused && find_users(loop, result).size() == 1 ? Recurrence::COUNTER
                                                             : Recurrence::INDUCTION;
}

MemoryIncrement match_memory_increment(gimple *store)
{
    if (!gimple_assign_single_p(store) || !gimple_store_p(store))
        return {};
    tree counter = gimple_assign_lhs(store), type = TREE_TYPE(counter);
    if (!INTEGRAL_TYPE_P(type) || !type_has_mode_precision_p(type) || int_size_in_bytes(type) > 8 ||
        contains_bitfld_component_ref_p(counter))
        return {};
    gassign *addition = find_private_definition(gimple_assign_rhs1(store), store);
    if (!addition || gimple_assign_rhs_code(addition) != PLUS_EXPR ||
        TREE_CODE(gimple_assign_rhs2(addition)) != INTEGER_CST)
        return {};
    const gassign *load = find_private_definition(gimple_assign_rhs1(addition), addition);
    if (!load || !gimple_assign_load_p(load) || gimple_vuse(load) != gimple_vuse(store) ||
        !operand_equal_p(gimple_assign_rhs1(load), counter, OEP_MATCH_SIDE_EFFECTS))
        return {};
    return { .step = gimple_assign_rhs2(addition),
             .is_used_after_loop = !has_single_use(gimple_assign_lhs(load)) ||
                                   !has_single_use(gimple_assign_lhs(addition)) };
}

bool is_increment_load(gimple *load)
{
    gimple *addition = gimple_assign_load_p(load) ? find_single_user(load) : nullptr;
    gimple *store = addition ? find_single_user(addition) : nullptr;
    return store && match_memory_increment(store).step &&
           gimple_assign_rhs1(store) == gimple_get_lhs(addition);
}
