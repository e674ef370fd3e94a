#include "sim/cc/plugin/polling/deadlines.h"

#include "sim/cc/plugin/polling/poll_functions.h"

namespace
{

/* Returns true if `value` is not computed within an iteration of the loop of `user`. */
bool is_fixed_operand(tree value, const gimple *user)
{
    if (TREE_CODE(value) != SSA_NAME || SSA_NAME_IS_DEFAULT_DEF(value))
        return true;
    const gimple *definition = SSA_NAME_DEF_STMT(value);
    if (gimple_assign_load_p(definition) ||
        !flow_bb_inside_loop_p(gimple_bb(user)->loop_father, gimple_bb(definition)))
        return true;
    return is_gimple_assign(definition) && gimple_assign_rhs_code(definition) == PLUS_EXPR &&
           is_fixed_operand(gimple_assign_rhs1(definition), user) &&
           is_fixed_operand(gimple_assign_rhs2(definition), user);
}

/* Returns the timer's reading at which `value` equals `limit`, or null. */
tree solve_for_time(tree value, tree limit, const gimple *comparison)
{
    if (TREE_CODE(value) != SSA_NAME || !has_single_use(value) ||
        TYPE_MAIN_VARIANT(TREE_TYPE(value)) != double_type_node)
        return NULL_TREE;
    const gimple *definition = SSA_NAME_DEF_STMT(value);
    if (is_gimple_call(definition)) {
        tree callee = gimple_call_fndecl(definition);
        return callee && DECL_EXTERNAL(callee) &&
                       gimple_bb(definition)->loop_father == gimple_bb(comparison)->loop_father &&
                       classify_poll_function(callee) == PollFunction::TIMER
                   ? limit
                   : NULL_TREE;
    }
    if (gimple_assign_ssa_name_copy_p(const_cast<gimple *>(definition)))
        return solve_for_time(gimple_assign_rhs1(definition), limit, comparison);
    if (!is_gimple_assign(definition) || gimple_assign_rhs_code(definition) != MINUS_EXPR ||
        !is_fixed_operand(gimple_assign_rhs2(definition), comparison))
        return NULL_TREE;
    return solve_for_time(
        gimple_assign_rhs1(definition),
        build2(PLUS_EXPR, double_type_node, limit, gimple_assign_rhs2(definition)), comparison);
}

} // namespace

tree match_deadline(gimple *statement)
{
    const bool is_branch = is_a<gcond *>(statement);
    if (!is_branch && !is_gimple_assign(statement))
        return NULL_TREE;
    const tree_code code =
        is_branch ? gimple_cond_code(statement) : gimple_assign_rhs_code(statement);
    if (TREE_CODE_CLASS(code) != tcc_comparison || code == EQ_EXPR || code == NE_EXPR)
        return NULL_TREE;
    tree left = is_branch ? gimple_cond_lhs(statement) : gimple_assign_rhs1(statement);
    tree right = is_branch ? gimple_cond_rhs(statement) : gimple_assign_rhs2(statement);
    if (!SCALAR_FLOAT_TYPE_P(TREE_TYPE(left)))
        return NULL_TREE;
    if (tree deadline = solve_for_time(left, right, statement))
        return is_fixed_operand(right, statement) ? deadline : NULL_TREE;
    tree deadline = solve_for_time(right, left, statement);
    return deadline && is_fixed_operand(left, statement) ? deadline : NULL_TREE;
}
