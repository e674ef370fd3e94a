#include "sim/results/activity.h"

#include <math.h>

const Activity activities[ACTIVITY_COUNT] = {
    { "spent_s.compute", "compute", "computing" },
    { "spent_s.network", "network", "waiting for the network" },
    { "spent_s.context", "context", "waiting for a context" },
    { "spent_s.overhead", "overhead", "in MPI overhead" },
    [ACTIVITY_STORAGE] = { "spent_s.storage", "storage", "waiting for storage" },
    [ACTIVITY_IDLE] = { "spent_s.threads", "idle", "idle or waiting for other threads" },
};

static bool is_ranked_by_region(const json_t *result)
{
    return result_get_bool(result, "rank.of_region");
}

static double get_duration_s(const json_t *result)
{
    return is_ranked_by_region(result) ? result_get_number(result, "region_s")
                                       : result_get_post_startup_s(result);
}

static double get_per_thread_s(const json_t *result, const Activity *activity)
{
    g_autofree char *path =
        g_strconcat(is_ranked_by_region(result) ? "region_" : "", activity->path, nullptr);
    return result_get_number(result, path) / MAX(1, result_get_number(result, "ranks.threads"));
}

/* Idle time is the remainder, so that it includes threads that have not started or have exited. */
double activity_get_mean_s(const json_t *result, const Activity *activity)
{
    const double duration_s = get_duration_s(result);
    double busy_s = 0;
    for (int i = 0; i < ACTIVITY_IDLE; i++)
        busy_s += get_per_thread_s(result, &activities[i]);
    if (activity == &activities[ACTIVITY_IDLE])
        return MAX(0, duration_s - busy_s);

    /* `busy_s` includes waiting for the start-up of other processes, which `duration_s` excludes.
     */
    const double mean_s = get_per_thread_s(result, activity);
    return busy_s > duration_s ? mean_s * duration_s / busy_s : mean_s;
}

double activity_get_percent(const json_t *result, const Activity *activity)
{
    const double duration_s = get_duration_s(result);
    double before_s = 0;
    for (const Activity *previous = activities; previous < activity; previous++)
        before_s += activity_get_mean_s(result, previous);
    const double after_s = before_s + activity_get_mean_s(result, activity);
    return duration_s > 0 ? round(100 * after_s / duration_s) - round(100 * before_s / duration_s)
                          : 0;
}
