/* Selects the code of a function that reports its operations while a loop is being logged. The
 * selection affects only cost: all other code stops the logging, and so proves nothing. */
#pragma once

#include "sim/cc/plugin/polling/statement_effects.h"

/* A loop that may be a busy-wait. */
struct WatchedLoop {
    uint64_t key;
    basic_block header;
    edge entry;
    std::vector<edge> exits;
    std::vector<tree> registers, counters; /* results of the header's PHI nodes */
};

struct PlannedStatement {
    gimple *statement;
    StatementEffects effects;
    bool is_logged;
};

struct PollingPlan {
    std::vector<PlannedStatement> statements; /* those with any effect */
    std::vector<WatchedLoop> loops;
    std::vector<edge>
        opaque_entries; /* lead from logged code into a loop that must stop the logging */
    bool is_function_logged = false;
    bool polls = false;
};

/* Requires normalized loops and dominators. */
PollingPlan create_polling_plan(function *function);
