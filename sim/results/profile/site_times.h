/* What the JSON encoders of a profile share: names, and the critical path's time by site. */
#pragma once

#include "sim/results/result.h"
#include "sim/runtime/profile/profiler.h"

extern const char *const profile_activity_names[PROFILE_ACTIVITY_COUNT];
extern const char *const wait_kind_names[WAIT_KIND_COUNT];

typedef struct {
    double critical_ps[PROFILE_ACTIVITY_COUNT];
} SiteTimes;

/* Returns the times of `summary` by site index. The caller frees the array. */
SiteTimes *site_times_collect(const PathSummary *summary);

/* Returns a new object with the "function", "location" and "call" of `site`. */
json_t *site_encode_names(const ProfileSite *site);

/* Adds `addend` to the number at `key` of `object`, which counts as 0 if it is missing. */
void json_add_number(json_t *object, const char *key, double addend);

/* Returns the member `key` of `object`, after setting it to `{}` if it is missing. */
json_t *json_ensure_object(json_t *object, const char *key);

/* Consumes `collection`, an array or object of objects. Returns a new array of at most `max_count`
 * of them, by descending number at `key`. Ties keep their order. */
json_t *json_sort_descending(json_t *collection, const char *key, size_t max_count);
