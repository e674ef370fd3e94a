#include "sim/sweep/replay_policy.h"

#include <math.h>

#include "sim/launch/point_inputs.h"
#include "sim/launch/wrapper.h"
#include "sim/replay/recording_file.h"

/* With measured compute, a branch on a clock reading, as in a running maximum, may change this
 * fraction of a thread's work. */
static constexpr double MAX_WORK_DIFFERENCE = 1e-4;
/* A recording rounds reuse distances. */
static constexpr double MAX_TIME_DIFFERENCE = 0.01;

static bool needs_program(const CommandLine *command_line)
{
    const SweepConfig *sweep = &command_line->config.sweep;
    g_autofree char *script_path = wrapper_find_script(command_line->operands[0]);
    return sweep->disables_replay || sweep->lowest_pattern || sweep->highest_pattern ||
           sweep->launcher || command_line->config.run.profile || script_path ||
           recording_has_magic(command_line->operands[0]);
}

static bool uses_any_variable(const SweepTrial *trial, const char *const *names)
{
    for (; *names; names++)
        if (point_inputs_use_variable(trial->command_line->operands, &trial->point->config.run,
                                      *names))
            return true;
    return false;
}

char *replay_policy_get_group_key(const SweepTrial *trial)
{
    if (needs_program(trial->command_line))
        return nullptr;
    /* A default thread count follows the platform's cores, and many programs never ask for it. */
    const bool has_threads =
        trial->point->config.run.thread_count ||
        uses_any_variable(trial, (const char *[]){ "threads", "tx", "ty", "tz", nullptr });
    const bool has_endpoints = uses_any_variable(trial, (const char *[]){ "endpoints", nullptr });
    const char *const names[] = { "nodes",
                                  "ppn",
                                  "procs",
                                  "map_by",
                                  "params",
                                  has_threads ? "threads" : "",
                                  has_endpoints ? "endpoints" : "" };
    RunConfig config = trial->point->config.run;
    platform_apply_compute_settings(trial->point->platform, &config,
                                    options_is_given(trial->command_line, "compute"), true);
    g_autoptr(json_t) key = json_pack("{si}", "compute", config.compute);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        json_object_set(key, names[i], json_object_get(trial->point->resolved_config, names[i]));
    return json_dumps(key, JSON_COMPACT);
}

bool replay_policy_may_apply(const json_t *recorded, const SweepTrial *trial)
{
    /* A team that has exactly the allocated threads would follow the allocation. */
    const double thread_count = result_get_number(recorded, "config.threads");
    return thread_count == result_get_number(trial->point->resolved_config, "threads") ||
           thread_count == 1 || result_has_thread_mismatch(recorded);
}

static bool is_measured(const json_t *result)
{
    return result_has_string(result, "config.compute", "measured");
}

bool replay_policy_is_same_execution(const json_t *a, const json_t *b)
{
    const double thread_work =
        result_get_number(a, "scaling.work.total") / result_get_number(a, "ranks.threads");
    const json_t *sketch = result_get_value(a, "replay.work_sketch");
    for (size_t i = 0; i < json_array_size(sketch); i++) {
        const json_t *other = json_array_get(result_get_value(b, "replay.work_sketch"), i);
        if (fabs(json_number_value(json_array_get(sketch, i)) - json_number_value(other)) >
            is_measured(a) * MAX_WORK_DIFFERENCE * thread_work)
            return false;
    }
    return json_equal(result_get_value(a, "replay.call_digest"),
                      result_get_value(b, "replay.call_digest"));
}

bool replay_policy_is_same_result(const json_t *direct, const json_t *replayed)
{
    if (is_measured(direct))
        return fabs(result_get_post_startup_s(replayed) - result_get_post_startup_s(direct)) <=
               MAX_TIME_DIFFERENCE * result_get_post_startup_s(direct);
    const char *key;
    const json_t *value;
    json_object_foreach((json_t *)replayed, key, value)
    {
        if (!g_str_equal(key, "replay") && !g_str_equal(key, "inputs") &&
            !json_equal(value, json_object_get(direct, key)))
            return false;
    }
    return true;
}

char *replay_policy_format_note(const json_t *points)
{
    size_t replayed_count = 0;
    const char *reason = "";
    for (size_t i = 0; i < json_array_size(points); i++) {
        const json_t *point = json_array_get(points, i);
        replayed_count += result_get_bool(point, "replay.replayed");
        reason =
            *reason || !result_is_ok(point) ? reason : result_get_string(point, "replay.reason");
    }
    if (replayed_count == 0)
        return *reason ? g_strdup_printf("The program ran at every point, because %s.", reason)
                       : nullptr;
    return g_strdup_printf("%zu of %zu points are replays of a recorded run, and wrote no files.",
                           replayed_count, json_array_size(points));
}
