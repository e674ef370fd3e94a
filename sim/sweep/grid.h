/* Expands the lists, ranges and splits of a command line into points. */
#pragma once

#include "sim/config/options.h"
#include "sim/platform/platform.h"
#include "sim/results/result.h"

typedef struct {
    int index;
    GArray *option_uses; /* of OptionOccurrence: the point's value on each axis */
    Config config;       /* with `option_uses` applied */
    const Platform *platform;
    json_t *resolved_config; /* the "config" of a result, with the allocation resolved */
    char *label;             /* the values that distinguish the point from the other points */
    char *skip_reason;       /* why the point is infeasible; nullptr if feasible */
} GridPoint;

typedef struct {
    GPtrArray *points;     /* the last axis on the command line varies fastest, after the splits */
    json_t *axes;          /* the names of the parameters that differ between feasible points */
    GHashTable *platforms; /* cache, so that each platform is read once */
} SweepGrid;

/* Returns the "config" of the result of `point`, or nullptr with `reason` set if `point` is
 * infeasible. */
typedef json_t *(*GridResolveFunc)(const CommandLine *command_line, const GridPoint *point,
                                   GError **reason);

/* Returns nullptr and sets `error` if a value or platform is invalid or no point is feasible.
 * Points with equal resolved configurations are deduplicated. */
SweepGrid *grid_build(const CommandLine *command_line, GridResolveFunc resolve_config,
                      GError **error);
void grid_free(SweepGrid *grid);

/* Returns the parameters of the first host in the platform of `point`. */
const NodeParams *grid_get_first_node_params(const GridPoint *point);

/* Adds the "index" and "label" of `point` to `result`. */
void grid_add_point_identity(const GridPoint *point, json_t *result);

/* Returns a new entry of "skipped" for the infeasible `point`. */
json_t *grid_create_skipped_entry(const GridPoint *point, const char *reason);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(SweepGrid, grid_free)
