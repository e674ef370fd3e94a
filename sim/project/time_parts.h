/* Splits the time of each run into parts that grow differently, and projects each on its own. */
#pragma once

#include "sim/project/cost/target_machine.h"
#include "sim/project/run_series.h"

/* Adds the parts of its time, and their known costs on `machine`, to each run of `series`. */
bool time_parts_prepare_series(RunSeries *series, TargetMachine *machine, GError **error);

/* Returns a new object with the times of a projected point at `target`: "time_s", "startup_s",
 * their intervals, "parts_s" and "dominant". They are those of `run` if it is not nullptr. `series`
 * must be prepared. Returns nullptr and sets `error` if `machine` cannot have that many nodes. */
json_t *time_parts_predict(RunSeries *series, TargetMachine *machine, SeriesTarget target,
                           const json_t *run, GError **error);
