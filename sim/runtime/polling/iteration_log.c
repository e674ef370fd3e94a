#include "sim/runtime/polling/iteration_log.h"

#include <string.h>

static constexpr int MAX_OPERATION_COUNT = 1 << 14;

static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "a value is copied as the low bytes of a uint64_t");

// NOLINTNEXTLINE(bugprone-reserved-identifier)
[[gnu::visibility("default")]] PollControl __epsim_poll;

static uint64_t read_memory(const Operation *operation)
{
    uint64_t value = 0;
    memcpy(&value, operation->address, operation->size_bytes);
    return value;
}

static bool is_read(const Operation *operation)
{
    return operation->kind == OPERATION_LOAD || operation->kind == OPERATION_UPDATE;
}

static bool is_access(const Operation *operation)
{
    return is_read(operation) || operation->kind == OPERATION_STORE;
}

static bool is_in_range(const char *address, const char *low, const char *high)
{
    return address >= low && address < high;
}

/* The frames of the loop's callees do not outlive an iteration. */
static bool is_temporary(const IterationLog *log, const Operation *operation)
{
    return is_in_range(operation->address, log->callee_stack.low, log->callee_stack.high);
}

static OperationChange compare_operations(const Operation *previous, const Operation *current)
{
    if (previous->kind != current->kind || previous->address != current->address ||
        previous->size_bytes != current->size_bytes)
        return OPERATION_PATH_CHANGED;
    return previous->value == current->value ? OPERATION_REPEATED : OPERATION_VALUE_CHANGED;
}

OperationChange iteration_log_append(IterationLog *log, Operation operation)
{
    const int index = log->next_index++;
    if (index == MAX_OPERATION_COUNT)
        return OPERATION_LOG_FULL;
    if (index == log->capacity) {
        log->capacity = MAX(2 * log->capacity, 4);
        log->operations = g_renew(Operation, log->operations, log->capacity);
    }
    if (is_read(&operation))
        operation.value = read_memory(&operation);
    const OperationChange change = index < log->count
                                       ? compare_operations(&log->operations[index], &operation)
                                       : OPERATION_PATH_CHANGED;
    if (change != OPERATION_REPEATED)
        log->operations[index] = operation;
    if (operation.kind == OPERATION_LOOP_HEADER) {
        log->count = index + 1;
        log->next_index = 0;
    }
    return change;
}

/* Returns the operation at `index` of the repeating sequence. `index` is at least -log->count. */
static Operation *get_operation(const IterationLog *log, int index)
{
    return &log->operations[(index + log->count) % log->count];
}

/* Returns the index of the write that undoes the update at `index`, as the release of a spin lock
 * does, or -1. */
static int find_release_index(const IterationLog *log, int index)
{
    const Operation *update = get_operation(log, index);
    for (int i = index + 1; i < index + log->count; i++) {
        const Operation *write = get_operation(log, i);
        if (write->address == update->address &&
            (write->kind == OPERATION_STORE ||
             (write->kind == OPERATION_UPDATE && write->value > update->value)))
            return i % log->count;
    }
    return -1;
}

/* Returns, per operation, the change in the number of locks held. The caller frees the array. */
static int *compute_lock_changes(const IterationLog *log)
{
    int *changes = g_new0(int, log->count);
    for (int i = 0; i < log->count; i++) {
        const OperationKind kind = log->operations[i].kind;
        const int release_index = kind == OPERATION_UPDATE ? find_release_index(log, i) : -1;
        if (release_index >= 0)
            changes[release_index]--;
        changes[i] +=
            release_index >= 0 ||
            (kind == OPERATION_LOCK && get_operation(log, i + 1)->kind != OPERATION_FAILED_POLL);
        changes[i] -= kind == OPERATION_UNLOCK;
    }
    return changes;
}

/* Ranks the operation at `index` by how exactly a thread that parks there resumes. */
typedef enum { RANK_ACCESS, RANK_HEADER, RANK_CALL, RANK_POLL, RANK_CLOCK, RANK_SLEEP } ParkRank;

static ParkRank rank_operation(const IterationLog *log, int index, bool may_park_in_clock_read)
{
    switch (log->operations[index].kind) {
    case OPERATION_RETURN:
        return get_operation(log, index - 1)->kind == OPERATION_SLEEP ? RANK_SLEEP : RANK_CALL;
    case OPERATION_CLOCK_READ:
        return may_park_in_clock_read ? RANK_CLOCK : RANK_CALL;
    case OPERATION_FAILED_POLL:
        return RANK_POLL;
    case OPERATION_YIELD:
        return RANK_CALL;
    case OPERATION_LOOP_HEADER:
        return RANK_HEADER;
    default:
        return RANK_ACCESS;
    }
}

/* Returns true if the loop accesses the target of `increment` in any other way. */
static bool is_counter_accessed(const IterationLog *log, const Operation *increment)
{
    const char *counter = increment->address;
    for (int i = 0; i < log->count; i++) {
        const Operation *access = &log->operations[i];
        if (is_access(access) && is_in_range(access->address, counter - access->size_bytes + 1,
                                             counter + increment->size_bytes))
            return true;
    }
    return false;
}

static void mark_inputs(IterationLog *log, int park_index)
{
    g_autoptr(GHashTable) addresses = g_hash_table_new(nullptr, nullptr);
    for (int i = park_index; i < park_index + log->count; i++) {
        Operation *operation = get_operation(log, i);
        operation->is_input = is_access(operation) && !is_temporary(log, operation) &&
                              g_hash_table_add(addresses, operation->address);
    }
}

static int count_operations(const IterationLog *log, OperationKind kind)
{
    int count = 0;
    for (int i = 0; i < log->count; i++)
        count += log->operations[i].kind == kind;
    return count;
}

ParkPlan iteration_log_create_plan(IterationLog *log, bool may_park_in_clock_read)
{
    g_autofree int *lock_changes = compute_lock_changes(log);
    const int deadline_count = count_operations(log, OPERATION_DEADLINE);
    ParkPlan plan = { .reads_clock = count_operations(log, OPERATION_CLOCK_READ) > deadline_count,
                      .has_deadline = deadline_count > 0 };
    int min_lock_count = INT_MAX;
    ParkRank best_rank = RANK_ACCESS;
    for (int i = 0, lock_count = 0; i < log->count; lock_count += lock_changes[i++]) {
        const Operation *operation = &log->operations[i];
        const ParkRank rank = rank_operation(log, i, may_park_in_clock_read && plan.reads_clock);
        if (lock_count < min_lock_count || (lock_count == min_lock_count && rank >= best_rank)) {
            min_lock_count = lock_count;
            best_rank = rank;
            plan.park_index = i;
        }
        plan.makes_calls |= rank >= RANK_CALL;
        plan.takes_lock |= lock_changes[i] > 0;
        if (operation->kind != OPERATION_INCREMENT || is_temporary(log, operation))
            continue;
        if (is_counter_accessed(log, operation))
            return (ParkPlan){ .park_index = -1 };
        plan.increments_memory = true;
    }
    plan.parks_in_sleep = best_rank == RANK_SLEEP;
    mark_inputs(log, plan.park_index);
    return plan;
}

/* This and the next function visit the inputs in the program's order and stop at the first change,
 * since a changed pointer may mean that a later input has been unmapped. */
bool iteration_log_capture_inputs(IterationLog *log, const ParkPlan *plan)
{
    for (int i = plan->park_index; i < plan->park_index + log->count; i++) {
        Operation *input = get_operation(log, i);
        if (!input->is_input)
            continue;
        input->parked_value = read_memory(input);
        /* Calls return their flags and times in the caller's stack, and are not logged as stores.
         */
        const bool may_be_call_output =
            plan->makes_calls &&
            is_in_range(input->address, log->callee_stack.high, log->stack_high);
        if (is_read(input) && input->parked_value != input->value && !may_be_call_output)
            return false;
    }
    return true;
}

bool iteration_log_has_changed_input(const IterationLog *log, const ParkPlan *plan)
{
    for (int i = plan->park_index; i < plan->park_index + log->count; i++) {
        const Operation *input = get_operation(log, i);
        if (input->is_input && read_memory(input) != input->parked_value)
            return true;
    }
    return false;
}

Picoseconds iteration_log_find_deadline(const IterationLog *log, Picoseconds start_ps)
{
    Picoseconds first_ps = NEVER;
    for (int i = 0; i < log->count; i++) {
        if (log->operations[i].kind != OPERATION_DEADLINE)
            continue;
        double deadline_s;
        memcpy(&deadline_s, &log->operations[i].value, sizeof deadline_s);
        if (deadline_s >= ps_to_seconds(start_ps) && deadline_s < ps_to_seconds(NEVER / 2))
            first_ps = MIN(first_ps, seconds_to_ps(deadline_s));
    }
    return first_ps;
}

void iteration_log_apply_increments(const IterationLog *log, uint64_t iteration_count)
{
    for (int i = 0; i < log->count; i++) {
        const Operation *increment = &log->operations[i];
        if (increment->kind != OPERATION_INCREMENT || is_temporary(log, increment))
            continue;
        const uint64_t sum = read_memory(increment) + increment->value * iteration_count;
        memcpy(increment->address, &sum, increment->size_bytes);
    }
}
