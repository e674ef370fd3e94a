#include "sim/cc/plugin/polling/polling_pass.h"

#include "sim/base/instrumentation.h"
#include "sim/cc/plugin/polling/polling_plan.h"

namespace
{

#define POLL_FIELD(name) build_runtime_field("__epsim_poll", offsetof(PollControl, name))

constexpr int WORD_BYTES = 8;

tree build_word(uint64_t value)
{
    return build_int_cst(long_integer_type_node, static_cast<int64_t>(value));
}

/* Appends the computation of `expression` to `block`, and returns the result. */
tree append_expression(basic_block block, tree expression)
{
    gimple_stmt_iterator end = gsi_last_bb(block);
    return force_gimple_operand_gsi(&end, expression, true, NULL_TREE, false, GSI_CONTINUE_LINKING);
}

tree convert_to_word(tree value)
{
    if (SCALAR_FLOAT_TYPE_P(TREE_TYPE(value))) {
        tree bits_type =
            build_nonstandard_integer_type(tree_to_uhwi(TYPE_SIZE(TREE_TYPE(value))), 1);
        value = fold_build1(VIEW_CONVERT_EXPR, bits_type, value);
    }
    return fold_convert(long_integer_type_node, value);
}

/* Appends a call of the runtime's function `name`, whose arguments are all passed as words. */
gcall *append_runtime_call(basic_block block, const char *name, tree result_type,
                           std::initializer_list<tree> arguments, location_t location)
{
    auto_vec<tree> values, types;
    for (tree argument : arguments) {
        values.safe_push(append_expression(block, convert_to_word(argument)));
        types.safe_push(long_integer_type_node);
    }
    tree type = build_function_type_array(result_type, types.length(), types.address());
    gcall *call = gimple_build_call_vec(declare_runtime_function(name, type), values);
    gimple_set_location(call, location);
    append_statement(block, call);
    return call;
}

void append_log_call(basic_block block, OperationKind kind, int size_bytes, tree address,
                     tree value, location_t location)
{
    append_runtime_call(block, "__epsim_log_operation", void_type_node,
                        { build_word(kind), build_word(size_bytes),
                          address ? address : build_word(0), value ? value : build_word(0) },
                        location);
}

/* Returns the address of the first byte of `reference`, which may be a bit field. */
tree build_first_byte_address(tree reference)
{
    poly_int64 size_bits, offset_bits;
    tree offset;
    machine_mode mode;
    int is_unsigned, is_reversed, is_volatile;
    tree base = get_inner_reference(unshare_expr(reference), &size_bits, &offset_bits, &offset,
                                    &mode, &is_unsigned, &is_reversed, &is_volatile);
    mark_addressable(base);
    tree address = TREE_CODE(base) == TARGET_MEM_REF ? tree_mem_ref_addr(ptr_type_node, base)
                                                     : build_fold_addr_expr(base);
    address = fold_build_pointer_plus_hwi(address, offset_bits.to_constant() >> 3);
    return offset ? fold_build_pointer_plus(address, offset) : address;
}

void append_operation(basic_block block, const LoggedOperation &operation, location_t location)
{
    int offset_bytes = 0;
    do {
        tree address = operation.is_reference ? build_first_byte_address(operation.operand)
                                              : unshare_expr(operation.operand);
        append_log_call(block, operation.kind,
                        std::min(operation.size_bytes - offset_bytes, WORD_BYTES),
                        offset_bytes ? fold_build_pointer_plus_hwi(address, offset_bytes) : address,
                        unshare_expr(operation.value), location);
        offset_bytes += WORD_BYTES;
    } while (offset_bytes < operation.size_bytes);
}

/* Inserts a load of `field` before `position`, and returns the load. */
gassign *insert_load(gimple_stmt_iterator position, tree field)
{
    gassign *load = gimple_build_assign(make_ssa_name(long_integer_type_node), field);
    gsi_insert_before(&position, load, GSI_SAME_STMT);
    return load;
}

/* Returns a new block that runs before `position` while a loop is being logged. */
basic_block insert_logging_block(gimple_stmt_iterator position)
{
    gassign *load = insert_load(position, POLL_FIELD(is_logging));
    return insert_cold_block(gimple_bb(load), load, NE_EXPR, gimple_assign_lhs(load),
                             build_word(0));
}

gimple *build_logging_stop()
{
    return gimple_build_assign(POLL_FIELD(is_logging), build_word(0));
}

/* The work pass replaces the load of the budget with its register. */
void insert_order_check(gimple *access, tree threshold_field, const char *function_name)
{
    tree budget_field = build_runtime_field("__epsim_work", offsetof(WorkCounter, budget));
    const gassign *budget = insert_load(gsi_for_stmt(access), budget_field);
    gassign *threshold = insert_load(gsi_for_stmt(access), threshold_field);
    basic_block cold = insert_cold_block(gimple_bb(access), threshold, LT_EXPR,
                                         gimple_assign_lhs(budget), gimple_assign_lhs(threshold));
    append_runtime_call(cold, function_name, void_type_node, {}, gimple_location(access));
}

/* Returns the statement before which the write `statement` is ordered. Another thread must not run
 * between the load and the store of `memory += step`. */
gimple *find_write_start(const PlannedStatement &write)
{
    gimple *start = write.statement;
    if (is_gimple_call(start))
        return start;
    for (gimple_stmt_iterator i = gsi_for_stmt(start); !gsi_end_p(i); gsi_prev(&i)) {
        gimple *statement = gsi_stmt(i);
        if (gimple_assign_load_p(statement) &&
            operand_equal_p(gimple_assign_rhs1(statement), gimple_assign_lhs(write.statement),
                            OEP_MATCH_SIDE_EFFECTS))
            return statement;
    }
    return start;
}

/* Returns true if `write` is an atomic operation that may tell the program the previous value: as
 * its result, or through a further pointer argument. */
bool is_exchange(const gimple *write)
{
    return is_gimple_call(write) && (gimple_call_lhs(write) || gimple_call_num_args(write) > 3);
}

void insert_order_checks(const PollingPlan &plan)
{
    std::vector<gimple *> writes;
    for (const PlannedStatement &entry : plan.statements)
        if (entry.effects.writes_flag)
            writes.push_back(find_write_start(entry));
    for (gimple *write : writes)
        insert_order_check(write, POLL_FIELD(write_threshold),
                           is_exchange(write) ? "__epsim_order_exchange" : "__epsim_order_write");
    for (const PlannedStatement &entry : plan.statements)
        if (entry.effects.reads_flag)
            insert_order_check(entry.statement, POLL_FIELD(read_threshold), "__epsim_order_read");
}

void instrument_statement(const PlannedStatement &entry)
{
    gimple_stmt_iterator position = gsi_for_stmt(entry.statement);
    if (entry.effects.is_opaque) {
        gsi_insert_before(&position, build_logging_stop(), GSI_SAME_STMT);
        return;
    }
    basic_block cold = insert_logging_block(position);
    for (const LoggedOperation &operation : entry.effects.operations)
        append_operation(cold, operation, gimple_location(entry.statement));
}

location_t find_loop_location(basic_block header)
{
    for (gimple_stmt_iterator i = gsi_start_nondebug_after_labels_bb(header); !gsi_end_p(i);
         gsi_next_nondebug(&i))
        if (gimple_has_location(gsi_stmt(i)))
            return gimple_location(gsi_stmt(i));
    return DECL_SOURCE_LOCATION(current_function_decl);
}

void append_counter_update(basic_block block, int index, tree counter, location_t location)
{
    tree advanced = make_ssa_name(long_integer_type_node);
    gimple_call_set_lhs(append_runtime_call(block, "__epsim_advance_counter",
                                            long_integer_type_node, { build_word(index), counter },
                                            location),
                        advanced);
    gassign *update = gimple_build_assign(NULL_TREE, NOP_EXPR, advanced);
    create_new_def_for(counter, update, nullptr);
    append_statement(block, update);
}

void instrument_header(const WatchedLoop &loop, tree countdown)
{
    const location_t location = find_loop_location(loop.header);
    gimple_stmt_iterator start = gsi_after_labels(loop.header);
    gimple *decrement =
        gimple_build_assign(countdown, MINUS_EXPR, countdown, build_word(LOOP_COUNTDOWN_UNIT));
    gsi_insert_before(&start, decrement, GSI_SAME_STMT);
    basic_block cold = insert_cold_block(loop.header, decrement, LT_EXPR, countdown, build_word(0));
    for (tree value : loop.registers)
        append_log_call(cold, OPERATION_REGISTER, 0, NULL_TREE, value, location);
    gimple_call_set_lhs(append_runtime_call(cold, "__epsim_visit_loop", long_integer_type_node,
                                            { build_word(loop.key), countdown }, location),
                        countdown);
    for (size_t i = 0; i < loop.counters.size(); i++)
        append_counter_update(cold, static_cast<int>(i), loop.counters[i], location);
}

/* Splitting an edge keeps it as the edge out of its source, so several loops can share an exit. */
void instrument_loop_edges(const WatchedLoop &loop, tree countdown)
{
    append_statement(split_edge(loop.entry),
                     gimple_build_assign(countdown, build_word(INITIAL_LOOP_COUNTDOWN)));
    for (edge exit : loop.exits)
        append_log_call(insert_logging_block(gsi_after_labels(split_edge(exit))),
                        OPERATION_LOOP_EXIT, 0, NULL_TREE, build_word(loop.key), UNKNOWN_LOCATION);
}

void instrument_entry(function *function)
{
    basic_block entry = split_edge(single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(function)));
    append_log_call(insert_logging_block(gsi_after_labels(entry)), OPERATION_FUNCTION_ENTRY, 0,
                    build_fold_addr_expr(function->decl), NULL_TREE, UNKNOWN_LOCATION);
}

} // namespace

void insert_polling_checks(function *function)
{
    loop_optimizer_init(LOOPS_NORMAL);
    calculate_dominance_info(CDI_DOMINATORS);
    const PollingPlan plan = create_polling_plan(function);
    loop_optimizer_finalize();
    free_dominance_info(CDI_DOMINATORS);

    std::vector<tree> countdowns;
    for (const WatchedLoop &loop : plan.loops) {
        countdowns.push_back(create_tmp_reg(long_integer_type_node, "countdown"));
        instrument_loop_edges(loop, countdowns.back());
    }
    for (edge entry : plan.opaque_entries)
        append_statement(split_edge(entry), build_logging_stop());
    for (size_t i = 0; i < plan.loops.size(); i++)
        instrument_header(plan.loops[i], countdowns[i]);
    if (plan.is_function_logged) {
        instrument_entry(function);
        register_logged_function(function, plan.polls);
    }
    insert_order_checks(plan);
    for (const PlannedStatement &entry : plan.statements)
        if (entry.is_logged)
            instrument_statement(entry);

    loops_state_set(function, LOOPS_NEED_FIXUP);
    mark_virtual_operands_for_renaming(function);
    update_ssa(TODO_update_ssa);
}
