/* Fits a program's counts of messages and collectives, and prices them on a machine of any size. */
#pragma once

#include "sim/project/cost/target_machine.h"
#include "sim/project/run_series.h"

typedef struct {
    Estimate collectives_s, messages_s;
    Estimate root_s; /* the further messages of rank 0, which it handles one by one */
    /* The collective that takes the most time; interned, or nullptr. */
    const char *dominant_collective;
} TrafficCost;

/* Prices the counts of `run` or, if `run` is nullptr, the counts that `series` predicts at
 * `target`. `exchange` is `machine` at the size of `run` or `target`. */
TrafficCost traffic_cost_estimate(RunSeries *series, const json_t *run, SeriesTarget target,
                                  const TargetMachine *machine, const ExchangeMachine *exchange);
