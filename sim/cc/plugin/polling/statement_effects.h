/* Classifies statements by what the log of a polling loop must record for them. */
#pragma once

#include "sim/cc/plugin/gcc_headers.h"

#include "sim/runtime/polling/poll_instrumentation.h"

/* The arguments of one __epsim_log_operation() call. `operand` is a memory reference for a plain
 * access, a pointer for an atomic or a call, and otherwise null. */
struct LoggedOperation {
    OperationKind kind;
    tree operand = NULL_TREE;
    int size_bytes = 0;
    tree value = NULL_TREE;
    bool is_reference = false;
};

struct StatementEffects {
    std::vector<LoggedOperation> operations;
    bool is_opaque = false;    /* it has effects that `operations` does not describe */
    bool is_call_poll = false; /* a call that may find that another thread or rank has acted */
    bool is_spin_hint = false; /* a fence or a pause instruction */
    bool reads_flag = false;   /* a volatile or atomic read of what another thread may write */
    bool writes_flag = false;  /* a volatile or atomic write that another thread may read */
    bool has_escaping_counter = false; /* code after the loop uses a value that is not logged */
    bool is_atomic_retry = false;      /* a compare-and-swap that only repeats under contention */
};

/* Requires the loop tree and dominators of the function of `statement`. */
StatementEffects analyze_statement(gimple *statement);

/* Records that the compiled `function` logs its entry and all its operations. */
void register_logged_function(function *function, bool polls);
