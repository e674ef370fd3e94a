/* A subject is what a projection follows across node counts: one split, with its other settings, at
 * one value of each parameter. */
#pragma once

#include "sim/project/cost/target_machine.h"
#include "sim/project/growth/memory_growth.h"

typedef struct ProjectionSubject ProjectionSubject;

/* Returns the subject with the settings of `run`, which is in `catalog`, and with `params`. Returns
 * nullptr and sets `error` if the runs cannot support it. */
ProjectionSubject *subject_new(RunCatalog *catalog, const json_t *run, json_t *params,
                               GError **error);
void subject_free(ProjectionSubject *subject);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProjectionSubject, subject_free)

/* Returns a new copy of the "config" of `run`, with `params` and on `node_count` nodes. */
json_t *subject_create_config(const json_t *run, json_t *params, int node_count);

/* Returns a new entry of "points", or nullptr with `error` set. */
json_t *subject_predict_point(ProjectionSubject *subject, int node_count, GError **error);

/* Returns a new entry of "curves", with the runs and with the projections to those `node_counts`,
 * an array of ints, that are possible. */
json_t *subject_predict_curve(ProjectionSubject *subject, const GArray *node_counts);
