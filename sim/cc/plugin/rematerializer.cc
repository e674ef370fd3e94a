#include "sim/cc/plugin/rematerializer.h"

namespace
{

constexpr int MAX_EXPRESSION_DEPTH = 12;

/* A statement that can trap may not move above a call, nor a load above a store to its address. */
bool is_repeatable(gimple *statement)
{
    if (!is_gimple_assign(statement) || gimple_has_volatile_ops(statement) ||
        stmt_can_throw_internal(cfun, statement))
        return false;
    if (!gimple_vuse(statement) && !gimple_could_trap_p(statement))
        return true;
    for (gimple_stmt_iterator i = gsi_for_stmt(statement); !gsi_end_p(i); gsi_prev(&i)) {
        gimple *earlier = gsi_stmt(i);
        if (gimple_has_side_effects(earlier) && !gimple_clobber_p(earlier))
            return false;
        if (gimple_vuse(statement) && gimple_vdef(earlier) &&
            stmt_may_clobber_ref_p(earlier, gimple_assign_rhs1(statement)))
            return false;
    }
    return true;
}

} // namespace

tree Rematerializer::copy_expression(tree expression)
{
    tree copy = unshare_expr(expression);
    return walk_tree(&copy, replace_name, this, nullptr) ? NULL_TREE : copy;
}

tree Rematerializer::replace_name(tree *operand, int *, void *data)
{
    if (TREE_CODE(*operand) != SSA_NAME)
        return NULL_TREE;
    tree copy = static_cast<Rematerializer *>(data)->copy_name(*operand);
    if (!copy)
        return error_mark_node;
    *operand = copy;
    return NULL_TREE;
}

tree Rematerializer::copy_name(tree name)
{
    if (const auto found = copies.find(name); found != copies.end())
        return found->second;
    gimple *definition = SSA_NAME_DEF_STMT(name);
    if (SSA_NAME_OCCURS_IN_ABNORMAL_PHI(name))
        return NULL_TREE;
    if (gimple_bb(definition) != block || gimple_code(definition) == GIMPLE_PHI)
        return name;
    if (depth == MAX_EXPRESSION_DEPTH || !is_repeatable(definition))
        return NULL_TREE;

    tree operands[3] = {};
    bool is_complete = true;
    depth++;
    for (unsigned i = 1; i < gimple_num_ops(definition) && is_complete; i++) {
        operands[i - 1] = copy_expression(gimple_op(definition, i));
        is_complete = operands[i - 1] != NULL_TREE;
    }
    depth--;
    if (!is_complete)
        return copies[name] = NULL_TREE;
    tree copy = make_ssa_name(TREE_TYPE(name));
    gimple_seq_add_stmt_without_update(sequence,
                                       gimple_build_assign(copy, gimple_assign_rhs_code(definition),
                                                           operands[0], operands[1], operands[2]));
    return copies[name] = copy;
}
