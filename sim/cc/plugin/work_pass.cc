/* The budget lives in a register. It is stored before each call and return, and reloaded after each
 * call, so that a loop without calls pays one subtraction and one branch per basic block. */
#include "sim/cc/plugin/work_pass.h"

#include "sim/cc/plugin/callees.h"
#include "sim/cc/plugin/streams.h"
#include "sim/cc/plugin/strip_mining.h"

namespace
{

constexpr uint32_t MAX_STRIP_MINED_WORK = 48;

struct BlockPlan {
    basic_block block;
    BlockInfo info;
    bool is_sampled;
    basic_block check_block; /* where the budget is tested, if not in `block` */
    BlockStreams streams;
    StripPlan strips;
};

#define COUNTER_FIELD(name) build_runtime_field("__epsim_work", offsetof(WorkCounter, name))

tree build_work(uint64_t value)
{
    return build_int_cst(long_integer_type_node, static_cast<int64_t>(value));
}

gimple *build_io_mark()
{
    return gimple_build_assign(COUNTER_FIELD(performed_io), build_work(1));
}

uint32_t estimate_work(basic_block block)
{
    int work = 0;
    for (gimple_stmt_iterator i = gsi_start_bb(block); !gsi_end_p(i); gsi_next(&i))
        work += estimate_num_insns(gsi_stmt(i), &eni_time_weights);
    return work;
}

/* GCC requires setjmp and its relatives to come first in their block, and dispatches abnormal
 * edges through a block that emits no code. */
bool accepts_leading_code(basic_block block)
{
    gimple *first = gsi_stmt(gsi_start_nondebug_after_labels_bb(block));
    return !first || !is_gimple_call(first) ||
           !((gimple_call_flags(first) & ECF_RETURNS_TWICE) ||
             gimple_call_internal_p(first, IFN_ABNORMAL_DISPATCHER) ||
             gimple_call_builtin_p(first, BUILT_IN_SETJMP_RECEIVER));
}

/* Returns the cold block that `block` enters if the polling pass's test at its end succeeds. The
 * test is `comparison` with a field of __epsim_poll as the operand `operand_index`. */
basic_block find_polling_block(basic_block block, tree_code comparison, unsigned operand_index)
{
    const gcond *test = safe_dyn_cast<gcond *>(*gsi_last_bb(block));
    if (!test || gimple_cond_code(test) != comparison ||
        !is_runtime_field_load(gimple_op(test, operand_index), "__epsim_poll"))
        return nullptr;
    edge taken = nullptr, skipped = nullptr;
    extract_true_false_edges_from_block(block, &taken, &skipped);
    return taken->dest;
}

basic_block find_ordering_block(basic_block block)
{
    return find_polling_block(block, LT_EXPR, 1);
}

/* Returns true if the polling pass has split `second` from the end of `first`. */
bool is_split_from(basic_block first, basic_block second)
{
    basic_block cold = find_ordering_block(first);
    cold = cold ? cold : find_polling_block(first, NE_EXPR, 0);
    return cold && single_succ_p(cold) && single_succ(cold) == second;
}

std::vector<BlockPlan> plan_blocks(function *function, basic_block entry, bool is_in_memory)
{
    std::vector<BlockPlan> plans;
    basic_block block, last_counted = nullptr;
    FOR_EACH_BB_FN(block, function)
    {
        const bool is_in_loop = loop_outer(block->loop_father) != nullptr;
        const bool starts_cycle = (is_in_loop && block == block->loop_father->header) ||
                                  (block->flags & BB_IRREDUCIBLE_LOOP);
        const uint32_t work = estimate_work(block) + (block == entry);
        if (!accepts_leading_code(block) || (work == 0 && !starts_cycle))
            continue;
        BlockPlan plan = {};
        plan.block = block;
        plan.info.site_key = compute_site_key(function, block->loop_father->num);
        plan.info.work = std::max(work, 1U);
        if (is_in_loop && work <= MAX_STRIP_MINED_WORK && !is_in_memory)
            plan.strips = plan_strip_mining(block);
        if (plan.strips.induction) /* the nearest power of two, which needs no division */
            plan.info.work = 1U << floor_log2(plan.info.work * 3 / 2);
        if (is_in_loop)
            plan.streams = find_block_streams(block, plan.strips.outer_values);
        plan.info.stream_count = plan.streams.streams.size();
        plan.is_sampled = starts_cycle || plan.info.stream_count > 0;
        /* No threshold is negative, so an expired budget also fails the ordering test. */
        if (plan.info.stream_count == 0 && !is_in_memory)
            plan.check_block = find_ordering_block(block);
        if (!plan.is_sampled && last_counted && is_split_from(last_counted, block))
            plans.back().info.work += work;
        else
            plans.push_back(plan);
        last_counted = block;
    }
    return plans;
}

class WorkInstrumenter
{
  public:
    explicit WorkInstrumenter(function *instrumented) : function_(instrumented)
    {
    }

    void instrument_function();

  private:
    function *function_;
    /* With setjmp or computed gotos the budget stays in memory: abnormal edges cannot carry it. */
    bool is_in_memory = false;
    tree budget = create_tmp_reg(long_integer_type_node, "budget");
    uint64_t call_count = 0;

    gimple *build_load() const
    {
        return gimple_build_assign(budget, COUNTER_FIELD(budget));
    }

    gimple *build_store() const
    {
        return gimple_build_assign(COUNTER_FIELD(budget), budget);
    }

    gimple *insert_subtraction(gimple_stmt_iterator *position, tree work) const;
    void instrument_block(const BlockPlan &plan) const;
    void instrument_copy(gcall *call, bool has_source) const;
    void detect_uninstrumented_callee(gcall *call, gimple *reload);
    void instrument_call(gcall *call);
};

/* Returns the last statement inserted before `position`. */
gimple *WorkInstrumenter::insert_subtraction(gimple_stmt_iterator *position, tree work) const
{
    gimple_seq statements = nullptr;
    if (is_in_memory)
        gimple_seq_add_stmt(&statements, build_load());
    gimple_seq_add_stmt(&statements, gimple_build_assign(budget, MINUS_EXPR, budget, work));
    if (is_in_memory)
        gimple_seq_add_stmt(&statements, build_store());
    gimple *last = gimple_seq_last_stmt(statements);
    gsi_insert_seq_before(position, statements, GSI_SAME_STMT);
    return last;
}

/* A profile names a loop after this location. Statements that GCC has added may have none. */
location_t find_first_location(basic_block block)
{
    for (gimple_stmt_iterator i = gsi_start_nondebug_after_labels_bb(block); !gsi_end_p(i);
         gsi_next_nondebug(&i))
        if (gimple_has_location(gsi_stmt(i)))
            return gimple_location(gsi_stmt(i));
    return UNKNOWN_LOCATION;
}

void WorkInstrumenter::instrument_block(const BlockPlan &plan) const
{
    gimple_stmt_iterator start = gsi_after_labels(plan.block);
    const location_t location = find_first_location(plan.block);
    gimple *subtraction = insert_subtraction(&start, build_work(plan.info.work));
    if (!plan.is_sampled)
        return;

    std::string bytes(reinterpret_cast<const char *>(&plan.info), sizeof plan.info);
    for (const StreamInfo &stream : plan.streams.streams)
        bytes.append(reinterpret_cast<const char *>(&stream), sizeof stream);
    auto_vec<tree> arguments;
    arguments.safe_push(build_constant_bytes(bytes));
    arguments.safe_push(budget);
    for (tree address : plan.streams.addresses)
        arguments.safe_push(address);
    tree type = build_varargs_function_type_list(long_integer_type_node, const_ptr_type_node,
                                                 long_integer_type_node, NULL_TREE);
    gcall *call =
        gimple_build_call_vec(declare_runtime_function("__epsim_sample", type), arguments);
    gimple_call_set_lhs(call, budget);
    gimple_set_location(call, location);

    basic_block cold =
        plan.check_block
            ? insert_cold_block(plan.check_block, nullptr, LT_EXPR, budget, build_work(0))
            : insert_cold_block(plan.block, subtraction, LT_EXPR, budget, build_work(0));
    gimple_stmt_iterator end = gsi_last_bb(cold);
    gsi_insert_seq_after(&end, plan.streams.computation, GSI_NEW_STMT);
    append_statement(cold, call);
    if (is_in_memory)
        append_statement(cold, build_store());
    if (plan.strips.induction)
        apply_strip_mining(plan.strips, plan.block, single_succ(cold), budget,
                           floor_log2(plan.info.work));
}

void WorkInstrumenter::instrument_copy(gcall *call, bool has_source) const
{
    tree size = gimple_call_arg(call, 2);
    if (tree_fits_uhwi_p(size) && tree_to_uhwi(size) < MIN_REPORTED_COPY_BYTES)
        return;
    gimple_stmt_iterator position = gsi_for_stmt(call);
    tree work = fold_build2(TRUNC_DIV_EXPR, TREE_TYPE(size),
                            fold_build2(TRUNC_MOD_EXPR, TREE_TYPE(size), size,
                                        build_int_cst(TREE_TYPE(size), MIN_REPORTED_COPY_BYTES)),
                            build_int_cst(TREE_TYPE(size), COPY_BYTES_PER_WORK));
    work = force_gimple_operand_gsi(&position, fold_convert(long_integer_type_node, work), true,
                                    NULL_TREE, true, GSI_SAME_STMT);
    gimple *subtraction = insert_subtraction(&position, work);
    basic_block cold = insert_cold_block(gimple_bb(call), subtraction, GE_EXPR, size,
                                         build_int_cst(TREE_TYPE(size), MIN_REPORTED_COPY_BYTES));
    tree type = build_function_type_list(void_type_node, ptr_type_node, const_ptr_type_node,
                                         size_type_node, NULL_TREE);
    gcall *report = gimple_build_call(
        declare_runtime_function("__epsim_count_copy", type), 3,
        unshare_expr(gimple_call_arg(call, 0)),
        has_source ? unshare_expr(gimple_call_arg(call, 1)) : null_pointer_node, size);
    gimple_set_location(report, gimple_location(call));
    append_statement(cold, build_store());
    append_statement(cold, report);
    append_statement(cold, build_load());
}

/* Inserts `statement` where control continues after `call` returns normally, if it does. */
bool insert_after_call(gcall *call, gimple *statement)
{
    if (!stmt_ends_bb_p(call)) {
        gimple_stmt_iterator position = gsi_for_stmt(call);
        gsi_insert_after(&position, statement, GSI_NEW_STMT);
        return true;
    }
    edge continuation = find_fallthru_edge(gimple_bb(call)->succs);
    if (continuation)
        gsi_insert_on_edge_immediate(continuation, statement);
    return continuation != nullptr;
}

/* Reports `call` to the runtime if `reload`, which follows it, finds the budget unchanged. */
void WorkInstrumenter::detect_uninstrumented_callee(gcall *call, gimple *reload)
{
    gimple_stmt_iterator position = gsi_for_stmt(call);
    tree previous_budget = make_ssa_name(long_integer_type_node);
    tree window_index = make_ssa_name(long_integer_type_node);
    gsi_insert_before(&position, gimple_build_assign(previous_budget, budget), GSI_SAME_STMT);
    gsi_insert_before(&position, gimple_build_assign(window_index, COUNTER_FIELD(window_index)),
                      GSI_SAME_STMT);
    tree type = build_function_type_list(void_type_node, long_integer_type_node,
                                         long_integer_type_node, NULL_TREE);
    gcall *mark =
        gimple_build_call(declare_runtime_function("__epsim_mark_call", type), 2,
                          build_work(compute_site_key(function_, ~call_count++)), window_index);
    gimple_set_location(mark, gimple_location(call));
    append_statement(insert_cold_block(gimple_bb(reload), reload, EQ_EXPR, budget, previous_budget),
                     mark);
}

void WorkInstrumenter::instrument_call(gcall *call)
{
    const CalleeKind kind = classify_callee(call);
    if (kind == CalleeKind::INLINE_WORK || (gimple_call_flags(call) & ECF_RETURNS_TWICE))
        return;
    if (kind == CalleeKind::COPY || kind == CalleeKind::FILL) {
        instrument_copy(call, kind == CalleeKind::COPY);
        return;
    }
    gimple_stmt_iterator position = gsi_for_stmt(call);
    gsi_insert_before(&position, is_in_memory ? build_load() : build_store(), GSI_SAME_STMT);
    /* A wrapper that enters the simulator divides the call between two windows. */
    if (kind == CalleeKind::IO)
        gsi_insert_before(&position, build_io_mark(), GSI_SAME_STMT);
    if (gimple_call_must_tail_p(call))
        return;
    gimple_call_set_tail(call, false);

    gimple *reload = build_load();
    if (!insert_after_call(call, reload))
        return;
    if (kind == CalleeKind::IO) {
        position = gsi_for_stmt(reload);
        gsi_insert_after(&position, build_io_mark(), GSI_NEW_STMT);
    } else if (kind == CalleeKind::UNKNOWN) {
        detect_uninstrumented_callee(call, reload);
    }
}

void WorkInstrumenter::instrument_function()
{
    basic_block entry = split_edge(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(function_)));
    basic_block block;
    FOR_EACH_BB_FN(block, function_)
    is_in_memory |= bb_has_abnormal_pred(block);
    loop_optimizer_init(LOOPS_NORMAL);
    scev_initialize();
    std::vector<BlockPlan> plans = plan_blocks(function_, entry, is_in_memory);
    scev_finalize();
    loop_optimizer_finalize();
    free_dominance_info(CDI_DOMINATORS);

    std::vector<gcall *> calls;
    std::vector<gimple *> returns, budget_loads;
    std::vector<basic_block> landing_pads;
    FOR_EACH_BB_FN(block, function_)
    {
        if (bb_has_eh_pred(block))
            landing_pads.push_back(block);
        for (gimple_stmt_iterator i = gsi_start_bb(block); !gsi_end_p(i); gsi_next(&i))
            if (gcall *call = dyn_cast<gcall *>(gsi_stmt(i)))
                calls.push_back(call);
            else if (gimple_code(gsi_stmt(i)) == GIMPLE_RETURN)
                returns.push_back(gsi_stmt(i));
            else if (gimple_assign_load_p(gsi_stmt(i)) &&
                     operand_equal_p(gimple_assign_rhs1(gsi_stmt(i)), COUNTER_FIELD(budget),
                                     OEP_MATCH_SIDE_EFFECTS))
                budget_loads.push_back(gsi_stmt(i));
    }

    /* A recursion has no loop, so it is sampled at the entry of each function that makes calls. */
    const bool may_recurse = std::ranges::any_of(calls, [](const gcall *call) {
        const CalleeKind kind = classify_callee(call);
        return kind == CalleeKind::INSTRUMENTED || kind == CalleeKind::UNKNOWN;
    });
    for (BlockPlan &plan : plans) {
        plan.is_sampled |= plan.block == entry && may_recurse;
        instrument_block(plan);
    }
    for (gcall *call : calls)
        instrument_call(call);
    if (!is_in_memory) {
        for (gimple *load : budget_loads) {
            gimple_stmt_iterator position = gsi_for_stmt(load);
            gsi_replace(&position, gimple_build_assign(gimple_assign_lhs(load), budget), false);
        }
        landing_pads.push_back(entry);
        for (basic_block pad : landing_pads) {
            gimple_stmt_iterator start = gsi_after_labels(pad);
            gsi_insert_before(&start, build_load(), GSI_SAME_STMT);
        }
        for (gimple *statement : returns) {
            gimple_stmt_iterator position = gsi_for_stmt(statement);
            gsi_insert_before(&position, build_store(), GSI_SAME_STMT);
        }
    }
    loops_state_set(function_, LOOPS_NEED_FIXUP);
    mark_virtual_operands_for_renaming(function_);
    update_ssa(TODO_update_ssa);
    cgraph_edge::rebuild_edges();
}

} // namespace

void insert_work_counters(function *function)
{
    WorkInstrumenter(function).instrument_function();
}
