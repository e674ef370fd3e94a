#include "sim/cc/plugin/strip_mining.h"

#include "sim/cc/plugin/builder.h"

namespace
{

bool is_call_free_loop(basic_block block)
{
    const class loop *loop = block->loop_father;
    if (loop->header != block || loop->num_nodes != 2 || !loop->latch ||
        !empty_block_p(loop->latch) || EDGE_COUNT(block->succs) != 2 || bb_has_abnormal_pred(block))
        return false;
    for (gimple_stmt_iterator i = gsi_start_bb(block); !gsi_end_p(i); gsi_next(&i))
        if (is_gimple_call(gsi_stmt(i)) && !gimple_call_internal_p(gsi_stmt(i)))
            return false;
    return is_a<gcond *>(gsi_stmt(gsi_last_bb(block)));
}

/* Returns true if `plan`'s comparison ends the loop as the induction variable passes the bound. */
bool analyze_induction(class loop *loop, StripPlan &plan)
{
    affine_iv evolution;
    if (TREE_CODE(plan.induction) != SSA_NAME || !expr_invariant_in_loop_p(loop, plan.bound) ||
        !simple_iv(loop, loop, plan.induction, &evolution, false) ||
        !cst_and_fits_in_hwi(evolution.step) || integer_zerop(evolution.step) ||
        !type_has_mode_precision_p(TREE_TYPE(plan.induction)) ||
        TYPE_PRECISION(TREE_TYPE(plan.induction)) > HOST_BITS_PER_WIDE_INT)
        return false;
    plan.step = evolution.step;
    if (tree_int_cst_sign_bit(plan.step))
        return plan.comparison == NE_EXPR || plan.comparison == GT_EXPR ||
               plan.comparison == GE_EXPR;
    return plan.comparison == NE_EXPR || plan.comparison == LT_EXPR || plan.comparison == LE_EXPR;
}

/* Unlike gimple_build(), does not simplify: the operands' definitions are not in place yet. */
tree emit_operation(gimple_seq *statements, tree_code code, tree type, tree first,
                    tree second = NULL_TREE, tree third = NULL_TREE)
{
    tree result = make_ssa_name(type);
    gimple_seq_add_stmt_without_update(statements,
                                       gimple_build_assign(result, code, first, second, third));
    return result;
}

/* Returns a lower bound on the iterations that remain after the first of a strip. */
tree build_remaining_count(const StripPlan &plan, tree type, gimple_seq *statements)
{
    const bool is_descending = tree_int_cst_sign_bit(plan.step);
    tree first = emit_operation(statements, NOP_EXPR, type, plan.first_value);
    tree bound = emit_operation(statements, NOP_EXPR, type, plan.bound);
    tree distance = emit_operation(statements, MINUS_EXPR, type, is_descending ? first : bound,
                                   is_descending ? bound : first);
    tree count = emit_operation(statements, TRUNC_DIV_EXPR, type, distance,
                                build_int_cst(type, absu_hwi(int_cst_value(plan.step))));
    if (plan.comparison == NE_EXPR)
        return count;
    tree continues = emit_operation(statements, plan.comparison, boolean_type_node,
                                    plan.first_value, plan.bound);
    return emit_operation(statements, COND_EXPR, type, continues, count, build_zero_cst(type));
}

/* Returns the induction variable's value in the last iteration of a strip. */
tree build_strip_limit(const StripPlan &plan, tree budget, int work_shift, gimple_seq *statements)
{
    tree type = unsigned_type_for(TREE_TYPE(plan.induction));
    tree shift = build_int_cst(integer_type_node, work_shift);
    tree current = make_ssa_name(TREE_TYPE(budget));
    gimple_seq_add_stmt(statements, gimple_build_assign(current, budget));
    tree count = emit_operation(
        statements, MIN_EXPR, size_type_node,
        emit_operation(statements, NOP_EXPR, size_type_node,
                       build_remaining_count(plan, type, statements)),
        emit_operation(statements, RSHIFT_EXPR, size_type_node,
                       emit_operation(statements, NOP_EXPR, size_type_node, current), shift));
    tree work =
        emit_operation(statements, NOP_EXPR, TREE_TYPE(budget),
                       emit_operation(statements, LSHIFT_EXPR, size_type_node, count, shift));
    gimple_seq_add_stmt(statements, gimple_build_assign(budget, MINUS_EXPR, current, work));
    tree advance = emit_operation(statements, MULT_EXPR, type,
                                  emit_operation(statements, NOP_EXPR, type, count),
                                  fold_convert(type, plan.step));
    return emit_operation(
        statements, NOP_EXPR, TREE_TYPE(plan.induction),
        emit_operation(statements, PLUS_EXPR, type,
                       emit_operation(statements, NOP_EXPR, type, plan.first_value), advance));
}

/* Returns a copy of `value` that the optimizer cannot see through. It would otherwise reuse the
 * first induction value in the inner loop, at the cost of a move per iteration. */
tree emit_opaque_copy(gimple_seq *statements, tree value)
{
    const auto build_operands = [](const char *constraint, tree operand) {
        vec<tree, va_gc> *operands = nullptr;
        tree text = build_string(strlen(constraint) + 1, constraint);
        vec_safe_push(operands, build_tree_list(build_tree_list(NULL_TREE, text), operand));
        return operands;
    };
    tree copy = make_ssa_name(TREE_TYPE(value));
    gasm *barrier = gimple_build_asm_vec("", build_operands("0", value), build_operands("=r", copy),
                                         nullptr, nullptr);
    SSA_NAME_DEF_STMT(copy) = barrier;
    gimple_seq_add_stmt_without_update(statements, barrier);
    return copy;
}

edge find_latch_successor(basic_block block)
{
    edge first = EDGE_SUCC(block, 0);
    return first->dest == block->loop_father->latch ? first : EDGE_SUCC(block, 1);
}

} // namespace

StripPlan plan_strip_mining(basic_block block)
{
    if (!is_call_free_loop(block))
        return {};
    const gcond *test = as_a<gcond *>(gsi_stmt(gsi_last_bb(block)));
    StripPlan plan = {};
    plan.induction = gimple_cond_lhs(test);
    plan.bound = gimple_cond_rhs(test);
    plan.comparison = gimple_cond_code(test);
    if (!INTEGRAL_TYPE_P(TREE_TYPE(plan.bound)) && !POINTER_TYPE_P(TREE_TYPE(plan.bound)))
        return {};
    if (find_latch_successor(block)->flags & EDGE_FALSE_VALUE)
        plan.comparison = invert_tree_comparison(plan.comparison, false);
    if (expr_invariant_in_loop_p(block->loop_father, plan.induction)) {
        std::swap(plan.induction, plan.bound);
        plan.comparison = swap_tree_comparison(plan.comparison);
    }
    if (!analyze_induction(block->loop_father, plan))
        return {};
    for (gphi_iterator i = gsi_start_nonvirtual_phis(block); !gsi_end_p(i);
         gsi_next_nonvirtual_phi(&i))
        plan.outer_values[gimple_phi_result(*i)] =
            copy_ssa_name(gimple_phi_result(*i), gimple_build_nop());
    NameMap opaque_values = plan.outer_values;
    for (gphi_iterator i = gsi_start_nonvirtual_phis(block); !gsi_end_p(i);
         gsi_next_nonvirtual_phi(&i)) {
        tree &value = opaque_values[gimple_phi_result(*i)];
        if (types_compatible_p(TREE_TYPE(value), TREE_TYPE(plan.induction)))
            value = emit_opaque_copy(&plan.computation, value);
    }
    plan.first_value =
        Rematerializer(block, opaque_values, &plan.computation).copy_expression(plan.induction);
    return plan.first_value ? plan : StripPlan{};
}

void apply_strip_mining(const StripPlan &plan, basic_block header, basic_block body, tree budget,
                        int work_shift)
{
    edge latch_edge = single_succ_edge(header->loop_father->latch);
    edge entry = split_block_after_labels(body);
    basic_block inner = entry->dest;
    gimple_seq statements = plan.computation;
    tree limit = build_strip_limit(plan, budget, work_shift, &statements);
    gimple_stmt_iterator position = gsi_last_bb(body);
    gsi_insert_seq_after(&position, statements, GSI_NEW_STMT);

    /* The original exit test moves to a block of its own, and repeats the outer loop rarely. */
    position = gsi_last_bb(inner);
    gsi_prev(&position);
    edge exit = split_block(inner, gsi_stmt(position));
    append_statement(inner,
                     gimple_build_cond(NE_EXPR, plan.induction, limit, NULL_TREE, NULL_TREE));
    edge repeat = find_latch_successor(exit->dest);
    edge back = make_edge(inner, inner, EDGE_TRUE_VALUE);
    back->probability = repeat->probability;
    exit->flags = EDGE_FALSE_VALUE;
    exit->probability = back->probability.invert();
    set_edge_probability_and_rescale_others(repeat, profile_probability::very_unlikely());
    header->count = body->count = exit->dest->count = exit->count();
    repeat->dest->count = repeat->count();
    EDGE_SUCC(header, 1)->dest->count = EDGE_SUCC(header, 1)->count();

    for (gphi_iterator i = gsi_start_nonvirtual_phis(header); !gsi_end_p(i);
         gsi_next_nonvirtual_phi(&i)) {
        tree inner_value = gimple_phi_result(*i);
        tree outer_value = plan.outer_values.at(inner_value);
        gimple_phi_set_result(*i, outer_value);
        gphi *phi = create_phi_node(inner_value, inner);
        add_phi_arg(phi, outer_value, entry, UNKNOWN_LOCATION);
        add_phi_arg(phi, PHI_ARG_DEF_FROM_EDGE(*i, latch_edge), back, UNKNOWN_LOCATION);
    }
}
