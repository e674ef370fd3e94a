#include "sim/sweep/trial.h"

#include <math.h>
#include <string.h>

#include "sim/base/diag.h"
#include "sim/config/option_value.h"
#include "sim/results/ranking.h"
#include "sim/results/record.h"
#include "sim/runtime/libc/file_stamp.h"
#include "sim/sweep/fingerprint.h"

static constexpr size_t OUTPUT_TAIL_BYTES = 2 << 10;
static constexpr size_t FAILURE_TAIL_BYTES = 16 << 10;

SweepTrial *trial_new(const CommandLine *command_line, const GridPoint *point)
{
    SweepTrial *trial = g_new(SweepTrial, 1);
    *trial = (SweepTrial){ .command_line = command_line, .point = point, .runs = json_array() };
    trial->start_error = g_strdup(point->skip_reason);
    return trial;
}

void trial_free(SweepTrial *trial)
{
    json_decref(trial->runs);
    json_decref(trial->failure);
    json_decref(trial->preconnected);
    json_decref(trial->stamps);
    g_free(trial->start_error);
    g_free(trial);
}

bool trial_is_runnable(const SweepTrial *trial)
{
    return !trial->failure && !trial->start_error;
}

static void clear_failure(SweepTrial *trial)
{
    g_clear_pointer(&trial->failure, json_decref);
    g_clear_pointer(&trial->start_error, g_free);
    trial->failed_concurrently = false;
}

void trial_clear_concurrent_failure(SweepTrial *trial)
{
    if (trial->failed_concurrently)
        clear_failure(trial);
}

void trial_begin_run(SweepTrial *trial, char *const *input_files)
{
    json_decref(trial->stamps);
    trial->stamps = fingerprint_read_stamps(input_files);
    trial->start_ns = file_stamp_read_clock_ns();
}

void trial_share_run(SweepTrial *trial, const SweepTrial *source)
{
    json_decref(trial->stamps);
    trial->stamps = json_copy(source->stamps);
    trial->start_ns = source->start_ns;
}

/* A file made between the start of the run and its opening is the product of a template, a wrapper
 * script or a subprocess, and is removed from `inputs`. */
static void add_opened_files(SweepTrial *trial, json_t *inputs)
{
    const char *key;
    json_t *stamp;
    void *next;
    json_object_foreach_safe(inputs, next, key, stamp)
    {
        if (!json_is_string(stamp) ||
            file_stamp_is_since(json_string_value(stamp), trial->start_ns))
            json_object_del(inputs, key);
    }
    json_object_update_missing(trial->stamps, inputs);
}

char *trial_discard_stale_runs(SweepTrial *trial)
{
    char *changed_path =
        trial_is_runnable(trial) ? nullptr : g_strdup(fingerprint_find_changed_file(trial->stamps));
    if (changed_path)
        clear_failure(trial);
    for (size_t i = json_array_size(trial->runs); i-- > 0;) {
        const char *path = fingerprint_find_changed_file(
            result_get_value(json_array_get(trial->runs, i), "rank.stamps"));
        if (!path)
            continue;
        changed_path = changed_path ? changed_path : g_strdup(path);
        json_array_remove(trial->runs, i);
        g_clear_pointer(&trial->preconnected, json_decref);
    }
    return changed_path;
}

static void append_run_options(const SweepTrial *trial, GStrvBuilder *argv_builder)
{
    options_append_arguments(trial->point->option_uses, ROLE_AXIS, argv_builder);
    options_append_arguments(trial->command_line->occurrences, ROLE_SETTING, argv_builder);
}

GStrv trial_build_argv(const SweepTrial *trial, TrialRunMode mode)
{
    g_autoptr(GStrvBuilder) argv_builder = g_strv_builder_new();
    g_auto(GStrv) launcher_argv = nullptr;
    const char *launcher_text = trial->command_line->config.sweep.launcher;
    if (launcher_text && g_shell_parse_argv(launcher_text, nullptr, &launcher_argv, nullptr))
        g_strv_builder_addv(argv_builder, (const char **)launcher_argv);

    g_autofree char *executable_path = g_file_read_link("/proc/self/exe", nullptr);
    g_strv_builder_add_many(argv_builder, executable_path ? executable_path : "epsim", "run",
                            "--quiet", nullptr);
    if (mode.is_traced)
        options_append_arguments(trial->command_line->occurrences, ROLE_TRACE, argv_builder);
    else
        g_strv_builder_add_many(argv_builder, "--json", "-", nullptr);
    if (mode.record_path)
        g_strv_builder_add_many(argv_builder, "--try-record", mode.record_path, nullptr);
    /* A recording would otherwise supply its own thread count, instead of the platform's default.
     */
    g_autofree char *thread_count =
        g_strdup_printf("%.0f", result_get_number(trial->point->resolved_config, "threads"));
    if (mode.replay_path)
        g_strv_builder_add_many(argv_builder, "--threads", thread_count, nullptr);
    append_run_options(trial, argv_builder);
    if (mode.replay_path)
        g_strv_builder_add(argv_builder, mode.replay_path);
    else
        options_append_operands(trial->command_line, argv_builder);
    return g_strv_builder_end(argv_builder);
}

static json_t *get_output_tail(const GString *text, size_t max_bytes)
{
    const size_t length_bytes = MIN(text->len, max_bytes);
    g_autofree char *valid_utf8 =
        g_utf8_make_valid(text->str + text->len - length_bytes, (gssize)length_bytes);
    return json_string(valid_utf8);
}

static double compute_score(const SweepConfig *sweep, const ChildResult *child_result)
{
    const double time_s = result_get_number(child_result->result, "time_s");
    const double region_s = result_get_number(child_result->result, "region_s");
    if (sweep->lowest_pattern || sweep->highest_pattern)
        return child_result->metric;
    if (sweep->rank_by == RANK_BY_REGION)
        return region_s > 0 ? region_s : NAN;
    if (sweep->rank_by == RANK_BY_TOTAL)
        return time_s;
    return result_get_post_init_s(child_result->result);
}

/* Returns the last "epsim: " line of standard error if the run did not start, otherwise nullptr. */
static char *extract_start_error(const ChildResult *child_result)
{
    static const char prefix[] = "epsim: ";
    const char *line = g_strrstr(child_result->stderr_tail->str, prefix);
    if (child_result->result || child_result->exit_status != EXIT_BAD_INPUT || !line)
        return nullptr;
    line += strlen(prefix);
    return g_strndup(line, strcspn(line, "\n"));
}

static bool is_possible_interference(int exit_status)
{
    return exit_status != 0 && exit_status != EXIT_DEADLOCK && exit_status != EXIT_TIME_LIMIT;
}

const json_t *trial_record_run(SweepTrial *trial, const ChildResult *child_result, bool ran_alone)
{
    if (!trial_is_runnable(trial))
        return nullptr;
    add_opened_files(trial, json_object_get(child_result->result, "inputs"));
    trial->failed_concurrently = !ran_alone && is_possible_interference(child_result->exit_status);
    if ((trial->start_error = extract_start_error(child_result)))
        return nullptr;
    json_t *result = child_result->result ? json_incref(child_result->result)
                                          : record_missing_result(trial->point->resolved_config,
                                                                  child_result->exit_status);
    const double score = result_is_ok(result)
                             ? compute_score(&trial->command_line->config.sweep, child_result)
                             : NAN;
    const size_t tail_bytes = isnan(score) ? FAILURE_TAIL_BYTES : OUTPUT_TAIL_BYTES;
    grid_add_point_identity(trial->point, result);
    json_object_set_new(result, "output",
                        json_pack("{so so}", "stdout",
                                  get_output_tail(child_result->stdout_tail, tail_bytes), "stderr",
                                  get_output_tail(child_result->stderr_tail, tail_bytes)));
    if (isnan(score)) {
        trial->failure = result;
        return nullptr;
    }
    json_object_set_new(
        result, "rank",
        json_pack("{sf sb sO}", "score", score, "alone", ran_alone, "stamps", trial->stamps));
    json_array_append_new(trial->runs, result);
    return result;
}

json_t *trial_get_result(const SweepTrial *trial)
{
    if (trial->start_error || (!trial->failure && json_array_size(trial->runs) == 0))
        return nullptr;
    json_t *result =
        trial->failure ? json_copy(trial->failure) : ranking_summarise_runs(trial->runs);
    if (!trial->failure && trial->command_line->config.sweep.rank_by == RANK_BY_REGION)
        json_object_set_new(json_object_get(result, "rank"), "of_region", json_true());
    if (!trial->failure && trial->preconnected)
        json_object_set(result, "preconnected", trial->preconnected);
    g_autoptr(GStrvBuilder) argv_builder = g_strv_builder_new();
    g_strv_builder_add_many(argv_builder, "epsim", "run", nullptr);
    append_run_options(trial, argv_builder);
    options_append_operands(trial->command_line, argv_builder);
    g_autofree char *command = options_join_quoted(argv_builder);
    json_object_set_new(result, "command", json_create_string(command));
    return result;
}
