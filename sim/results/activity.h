/* The breakdown of a thread's time after start-up into activities. */
#pragma once

#include "sim/results/result.h"

typedef struct {
    const char *path;    /* of the activity's time in a result */
    const char *heading; /* of the activity's table column */
    const char *phrase;  /* completes "time is spent ..." */
} Activity;

static constexpr int ACTIVITY_STORAGE = 4;
static constexpr int ACTIVITY_IDLE = 5;
static constexpr int ACTIVITY_COUNT = ACTIVITY_IDLE + 1;
extern const Activity activities[ACTIVITY_COUNT];

/* Returns the time that the average thread of `result` spent in `activity`. The times of all
 * activities sum to the run's time after start-up, or to the duration of the MPI_Pcontrol region
 * if `result` is ranked by region. */
double activity_get_mean_s(const json_t *result, const Activity *activity);

/* Returns activity_get_mean_s() as a percentage, rounded so that all activities sum to 100. */
double activity_get_percent(const json_t *result, const Activity *activity);
