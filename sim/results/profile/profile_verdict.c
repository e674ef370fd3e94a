#include "sim/results/profile/profile_verdict.h"

#include "sim/results/format.h"
#include "sim/results/profile/profile_text.h"
#include "sim/results/profile/site_times.h"

static constexpr size_t MAX_LISTED_COUNT = 3;
static constexpr double MIN_LISTED_FRACTION = 0.01;

/* Adds `sign` times the critical time of each function of `point` to `losses`. */
static void add_function_times(json_t *losses, const json_t *point, double sign)
{
    size_t index;
    json_t *function, *time_s;
    json_array_foreach(result_get_value(point, "profile.functions"), index, function)
    {
        json_t *loss = json_ensure_object(losses, result_get_string(function, "function"));
        json_object_set(loss, "function", json_object_get(function, "function"));
        json_add_number(loss, "loss_s", sign * result_get_number(function, "critical_s"));
        const char *activity;
        json_object_foreach(json_object_get(function, "activities_s"), activity, time_s)
            json_add_number(json_ensure_object(loss, "activities_s"), activity,
                            sign * json_number_value(time_s));
    }
}

static const char *find_main_activity(const json_t *activities)
{
    static const char *const phrases[PROFILE_STARTUP] = {
        [PROFILE_COMPUTE] = "computation",
        [PROFILE_MEMORY_STALL] = "memory stalls",
        [PROFILE_SLEEP] = "sleep",
        [PROFILE_MPI_OVERHEAD] = "MPI overhead",
        [PROFILE_TRANSFER] = "message transfer",
        [PROFILE_NETWORK_QUEUE] = "network contention",
        [PROFILE_CONTEXT_LOCK] = "context lock waits",
        [PROFILE_THREAD_SYNC] = "thread synchronization",
        [PROFILE_STORAGE] = "file access",
    };
    ProfileActivity main_activity = 0;
    for (ProfileActivity activity = 1; activity < PROFILE_STARTUP; activity++)
        if (result_get_number(activities, profile_activity_names[activity]) >
            result_get_number(activities, profile_activity_names[main_activity]))
            main_activity = activity;
    return phrases[main_activity];
}

char *profile_verdict_describe_loss(const json_t *point, const json_t *best)
{
    if (!json_object_get(point, "profile") || !json_object_get(best, "profile"))
        return nullptr;
    json_t *losses = json_object();
    add_function_times(losses, point, 1);
    add_function_times(losses, best, -1);
    g_autoptr(json_t) largest = json_sort_descending(losses, "loss_s", MAX_LISTED_COUNT);
    g_autoptr(GString) list = g_string_new(nullptr);
    size_t index;
    const json_t *loss;
    json_array_foreach(largest, index,
                       loss) if (result_get_number(loss, "loss_s") >
                                 MIN_LISTED_FRACTION * result_get_number(point, "profile.run_s"))
        g_string_append_printf(list, "%s%s in %s (mainly %s)", index ? ", " : "",
                               format_result_time(loss, "loss_s").text,
                               result_get_string(loss, "function"),
                               find_main_activity(json_object_get(loss, "activities_s")));
    return list->len ? g_strdup_printf("%s loses %s.", result_get_string(point, "label"), list->str)
                     : nullptr;
}

char *profile_verdict_describe_lock_waits(const json_t *point)
{
    size_t index;
    const json_t *finding;
    json_array_foreach(result_get_value(point, "profile.diagnosis"), index, finding)
    {
        if (!result_has_string(finding, "cause", "shared context") ||
            result_get_number(finding, "gain_s") <
                MIN_LISTED_FRACTION * result_get_number(point, "profile.run_s"))
            continue;
        GString *text = g_string_new(nullptr);
        g_string_printf(text, "Endpoints would gain %s up to %s, at",
                        result_get_string(point, "label"),
                        format_result_time(finding, "gain_s").text);
        const json_t *sites = json_object_get(finding, "sites");
        for (size_t i = 0; i < MIN(json_array_size(sites), MAX_LISTED_COUNT); i++) {
            g_autofree char *site = profile_format_site(json_array_get(sites, i));
            g_string_append_printf(text, "%s %s (%s)", i ? "," : "", site,
                                   format_result_time(json_array_get(sites, i), "gain_s").text);
        }
        return g_string_free(g_string_append_c(text, '.'), false);
    }
    return nullptr;
}
