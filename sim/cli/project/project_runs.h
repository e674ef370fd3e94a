/* Executes the small runs of `epsim project PROGRAM` within the budget of the command line. */
#pragma once

#include "sim/config/options.h"
#include "sim/results/result.h"

typedef struct {
    json_t *runs;        /* the successful results that are worth fitting */
    char *sweep_command; /* of the last runs */
    int interrupt_signal;
} ProjectRuns;

/* Returns false if interrupted, or false with `error` set if no run succeeded. */
bool project_runs_execute(const CommandLine *command_line, ProjectRuns *result, GError **error);
void project_runs_clear(ProjectRuns *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ProjectRuns, project_runs_clear)
