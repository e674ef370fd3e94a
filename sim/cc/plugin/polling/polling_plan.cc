#include "sim/cc/plugin/polling/polling_plan.h"

#include "sim/cc/plugin/builder.h"
#include "sim/cc/plugin/polling/counters.h"

namespace
{

/* Each logged operation costs a test and a branch, so code that does not evidently poll is logged
 * only if it is short. */
constexpr int MAX_POLLING_OPERATION_COUNT = 256;
constexpr int MAX_FORWARDING_OPERATION_COUNT = 12;

/* Describes a loop, or the function, together with its logged inner loops. */
struct Region {
    int operation_count = 0;
    bool has_call_poll = false, has_flag_read = false, has_spin_hint = false;
    bool has_unknown_call = false, has_store = false, has_effects = false;
    bool is_always_opaque = false; /* every iteration runs code that cannot be logged */
    bool is_atomic_retry = false, has_abnormal_edge = false, has_escaping_counter = false;
    bool is_watched = false, is_loggable = false;

    bool polls() const
    {
        return has_call_poll || has_flag_read || has_spin_hint;
    }

    bool is_short_forwarder() const
    {
        return has_unknown_call && operation_count <= MAX_FORWARDING_OPERATION_COUNT;
    }
};

bool runs_in_every_iteration(const class loop *loop, basic_block block)
{
    return loop_outer(loop) && dominated_by_p(CDI_DOMINATORS, loop->latch, block);
}

void add_statement(Region &region, const StatementEffects &effects, basic_block block)
{
    region.operation_count += static_cast<int>(effects.operations.size());
    region.has_effects |= effects.is_opaque || !effects.operations.empty();
    region.has_call_poll |= effects.is_call_poll;
    region.has_flag_read |= effects.reads_flag;
    region.has_spin_hint |= effects.is_spin_hint;
    region.has_escaping_counter |= effects.has_escaping_counter;
    region.is_atomic_retry |= effects.is_atomic_retry;
    region.is_always_opaque |=
        effects.is_opaque && runs_in_every_iteration(block->loop_father, block);
    for (const LoggedOperation &operation : effects.operations) {
        region.has_unknown_call |= operation.kind == OPERATION_CALL && !effects.is_opaque;
        region.has_store |= operation.kind != OPERATION_LOAD;
    }
}

void add_inner_loop(Region &outer, const Region &inner, const class loop *loop)
{
    outer.has_abnormal_edge |= inner.has_abnormal_edge;
    outer.has_effects |= inner.has_effects;
    outer.has_store |= inner.has_store;
    if (!inner.is_loggable) {
        outer.is_always_opaque |= runs_in_every_iteration(loop_outer(loop), loop->header);
        return;
    }
    outer.operation_count += inner.operation_count;
    outer.has_call_poll |= inner.has_call_poll;
    outer.has_flag_read |= inner.has_flag_read;
    outer.has_spin_hint |= inner.has_spin_hint;
    outer.has_unknown_call |= inner.has_unknown_call;
}

/* Returns false if the registers that `loop` carries never repeat, or cannot be logged. */
bool collect_registers(const class loop *loop, WatchedLoop &watched)
{
    for (gphi_iterator i = gsi_start_nonvirtual_phis(loop->header); !gsi_end_p(i);
         gsi_next_nonvirtual_phi(&i)) {
        tree result = gimple_phi_result(i.phi()), type = TREE_TYPE(result);
        if (has_zero_uses(result))
            continue;
        const bool is_scalar =
            INTEGRAL_TYPE_P(type) || POINTER_TYPE_P(type) || SCALAR_FLOAT_TYPE_P(type);
        const Recurrence recurrence = classify_recurrence(loop, i.phi());
        if (!is_scalar || int_size_in_bytes(type) > 8 || recurrence == Recurrence::INDUCTION)
            return false;
        (recurrence == Recurrence::COUNTER ? watched.counters : watched.registers)
            .push_back(result);
    }
    return watched.counters.size() <= MAX_LOOP_COUNTERS;
}

class Planner
{
  public:
    explicit Planner(function *planned) : function_(planned), regions(number_of_loops(planned))
    {
    }

    PollingPlan create_plan();

  private:
    function *function_;
    std::vector<Region> regions; /* by loop number; 0 is the function */
    PollingPlan plan;

    void analyze_block(basic_block block);
    void analyze_loop(class loop *loop);
    bool should_log_function() const;
    bool is_logged(const class loop *loop) const;
};

void Planner::analyze_block(basic_block block)
{
    Region &region = regions[block->loop_father->num];
    region.has_abnormal_edge |= bb_has_abnormal_pred(block);
    for (gimple_stmt_iterator i = gsi_start_bb(block); !gsi_end_p(i); gsi_next(&i)) {
        gimple *statement = gsi_stmt(i);
        const StatementEffects effects = analyze_statement(statement);
        region.has_abnormal_edge |=
            is_gimple_call(statement) && (gimple_call_flags(statement) & ECF_RETURNS_TWICE);
        add_statement(region, effects, block);
        if (effects.is_opaque || !effects.operations.empty())
            plan.statements.push_back({ statement, effects, false });
    }
}

void Planner::analyze_loop(class loop *loop)
{
    Region &region = regions[loop->num];
    WatchedLoop watched = { .key = 0,
                            .header = loop->header,
                            .entry = loop_preheader_edge(loop),
                            .exits = {},
                            .registers = {},
                            .counters = {} };
    const bool can_log = !region.has_abnormal_edge && !region.is_always_opaque &&
                         region.operation_count <= MAX_POLLING_OPERATION_COUNT &&
                         (!region.is_atomic_retry || region.polls());
    if (can_log && collect_registers(loop, watched)) {
        const bool has_no_state = !region.has_store && watched.registers.empty();
        region.is_watched = region.polls() || region.is_short_forwarder() || has_no_state;
    }
    region.is_loggable = region.is_watched || !region.has_effects ||
                         (can_log && (region.has_call_poll || region.is_short_forwarder() ||
                                      (region.has_flag_read && !region.has_store)));
    region.is_loggable &= !region.has_escaping_counter;
    add_inner_loop(regions[loop_outer(loop)->num], region, loop);
    if (!region.is_watched)
        return;
    watched.key = (compute_site_key(function_, loop->num) & ~LOOP_HAS_REGISTERS) |
                  (watched.registers.empty() ? 0 : LOOP_HAS_REGISTERS);
    for (edge exit : get_loop_exit_edges(loop))
        if (!(exit->flags & EDGE_COMPLEX))
            watched.exits.push_back(exit);
    plan.loops.push_back(watched);
}

/* Without optimization, a polling loop calls accessors that would otherwise be inlined. Functions
 * that only write a flag are logged since they release spin locks. */
bool Planner::should_log_function() const
{
    const Region &region = regions[0];
    const bool is_short =
        region.operation_count <= MAX_FORWARDING_OPERATION_COUNT && number_of_loops(function_) == 1;
    const bool writes_flag = std::ranges::any_of(
        plan.statements, [](const PlannedStatement &entry) { return entry.effects.writes_flag; });
    return !region.has_abnormal_edge && region.operation_count <= MAX_POLLING_OPERATION_COUNT &&
           (region.polls() || (is_short && (writes_flag || !optimize)));
}

bool Planner::is_logged(const class loop *loop) const
{
    if (!loop_outer(loop))
        return plan.is_function_logged;
    const Region &region = regions[loop->num];
    return region.is_watched || (region.is_loggable && is_logged(loop_outer(loop)));
}

PollingPlan Planner::create_plan()
{
    basic_block block;
    FOR_EACH_BB_FN(block, function_)
    analyze_block(block);
    for (class loop *loop : loops_list(function_, LI_FROM_INNERMOST))
        analyze_loop(loop);
    plan.is_function_logged = should_log_function();
    plan.polls = regions[0].polls();
    for (PlannedStatement &entry : plan.statements)
        entry.is_logged = is_logged(gimple_bb(entry.statement)->loop_father);
    for (class loop *loop : loops_list(function_, 0))
        if (!regions[loop->num].is_loggable && is_logged(loop_outer(loop)))
            plan.opaque_entries.push_back(loop_preheader_edge(loop));
    return plan;
}

} // namespace

PollingPlan create_polling_plan(function *function)
{
    return Planner(function).create_plan();
}
