#include "sim/sweep/sweep_scheduler.h"

#include <gsl/gsl_statistics_double.h>

#include "sim/base/diag.h"
#include "sim/sweep/fingerprint.h"
#include "sim/sweep/preconnected_run.h"
#include "sim/sweep/workers/shared_stdin.h"

static constexpr int MIN_NOISY_RUN_COUNT = 2; /* per point, if scores are noisy */
static constexpr int MAX_RUN_COUNT = 10;
static constexpr int MAX_PASS_COUNT = 4;      /* over the trials, while input files change */
static constexpr int MAX_CONTROL_COUNT = 5;   /* points that are also run serially */
static constexpr int MAX_CANDIDATE_COUNT = 8; /* points per tie-break round */

/* Concurrent runs are discarded if their median time exceeds that of serial runs by more than this
 * factor. */
static constexpr double MAX_CONCURRENT_SLOWDOWN = 1.1;

static int get_run_count(const SweepTrial *trial)
{
    return (int)json_array_size(trial->runs);
}

static GStrv build_trial_command(void *trial, void *scheduler)
{
    trial_begin_run(trial, ((SweepScheduler *)scheduler)->input_files);
    return trial_build_argv(trial, (TrialRunMode){ 0 });
}

static void handle_run_finished(SweepTrial *trial, const ChildResult *child_result, bool ran_alone,
                                void *scheduler)
{
    const json_t *result = trial_record_run(trial, child_result, ran_alone);
    const json_t *unobserved_reason = json_object_get(result, "inputs_unobserved");
    if (unobserved_reason)
        diag_warn_once("the files that a subprocess or wrapper script reads cannot be observed "
                       "(%s); do not change them during this sweep, which cannot resume",
                       json_string_value(unobserved_reason));
    else if (result && !shared_stdin_has_read_pipe())
        journal_append_result(((SweepScheduler *)scheduler)->journal, result);
}

static int get_min_run_count(const SweepScheduler *scheduler, const SweepTrial *trial)
{
    return scheduler->config->repeat_count                        ? scheduler->config->repeat_count
           : scheduler->ranking.is_noisy && !trial->is_noise_free ? MIN_NOISY_RUN_COUNT
                                                                  : 1;
}

static bool run_batch(SweepScheduler *scheduler, const GPtrArray *batch, int job_count,
                      GError **error)
{
    int pending_count = 0;
    for (guint i = 0; i < scheduler->trials->len; i++)
        if (trial_is_runnable(scheduler->trials->pdata[i]))
            pending_count += MAX(0, get_min_run_count(scheduler, scheduler->trials->pdata[i]) -
                                        get_run_count(scheduler->trials->pdata[i]));
    scheduler->pool.progress_bar.total_count =
        scheduler->pool.progress_bar.completed_count + MAX(pending_count, (int)batch->len);
    return replay_batch_run(&scheduler->runner, batch, job_count, error);
}

/* Randomizes the order in each round, so that no point always runs at the same time or concurrently
 * with the same point. */
static void shuffle_batch(GPtrArray *batch)
{
    for (guint i = batch->len; i > 1; i--) {
        const int other_index = g_random_int_range(0, (int)i);
        void *last = batch->pdata[i - 1];
        batch->pdata[i - 1] = batch->pdata[other_index];
        batch->pdata[other_index] = last;
    }
}

static bool run_trials_to_count(SweepScheduler *scheduler, int target_run_count, GError **error)
{
    for (int round = 1; round <= target_run_count; round++) {
        g_autoptr(GPtrArray) batch = g_ptr_array_new();
        for (guint i = 0; i < scheduler->trials->len; i++) {
            SweepTrial *trial = scheduler->trials->pdata[i];
            if (trial_is_runnable(trial) &&
                get_run_count(trial) < MIN(round, get_min_run_count(scheduler, trial)))
                g_ptr_array_add(batch, trial);
        }
        if (round > 1)
            shuffle_batch(batch);
        if (!run_batch(scheduler, batch, scheduler->job_count, error))
            return false;
    }
    return true;
}

static const json_t *find_first_run(const SweepTrial *trial, bool ran_alone)
{
    for (int i = 0; i < get_run_count(trial); i++)
        if (result_get_bool(json_array_get(trial->runs, i), "rank.alone") == ran_alone)
            return json_array_get(trial->runs, i);
    return nullptr;
}

static bool has_concurrent_run(const SweepTrial *trial)
{
    return trial_is_runnable(trial) && find_first_run(trial, false);
}

/* Returns up to MAX_CONTROL_COUNT trials, evenly spaced over the trials that satisfy `is_eligible`.
 */
static GPtrArray *select_controls(const SweepScheduler *scheduler,
                                  bool (*is_eligible)(const SweepTrial *))
{
    g_autoptr(GPtrArray) eligible = g_ptr_array_new();
    for (guint i = 0; i < scheduler->trials->len; i++)
        if (is_eligible(scheduler->trials->pdata[i]))
            g_ptr_array_add(eligible, scheduler->trials->pdata[i]);
    GPtrArray *controls = g_ptr_array_new();
    const guint control_count = MIN(eligible->len, MAX_CONTROL_COUNT);
    for (guint i = 0; i < control_count; i++)
        g_ptr_array_add(controls, eligible->pdata[i * eligible->len / control_count]);
    return controls;
}

static bool is_slowed_by_concurrency(const GPtrArray *controls)
{
    double ratios[MAX_CONTROL_COUNT];
    size_t ratio_count = 0;
    for (guint i = 0; i < controls->len; i++) {
        const double alone_s = result_get_post_startup_s(find_first_run(controls->pdata[i], true));
        if (alone_s > 0)
            ratios[ratio_count++] =
                result_get_post_startup_s(find_first_run(controls->pdata[i], false)) / alone_s;
    }
    return ratio_count > 0 && gsl_stats_median(ratios, 1, ratio_count) > MAX_CONCURRENT_SLOWDOWN;
}

static void discard_concurrent_runs(SweepTrial *trial, int keep_count)
{
    for (int i = get_run_count(trial); i-- > 0 && get_run_count(trial) > keep_count;)
        if (!result_get_bool(json_array_get(trial->runs, i), "rank.alone"))
            json_array_remove(trial->runs, i);
}

/* Discards all results and failures of concurrent runs. */
static void switch_to_serial(SweepScheduler *scheduler, const char *reason)
{
    scheduler->job_count = 1;
    scheduler->serial_reason = reason;
    for (guint i = 0; i < scheduler->trials->len; i++) {
        discard_concurrent_runs(scheduler->trials->pdata[i], 0);
        trial_clear_concurrent_failure(scheduler->trials->pdata[i]);
    }
}

static bool has_failed_concurrently(const SweepTrial *trial)
{
    return trial->failed_concurrently;
}

/* Concurrent runs can overwrite each other's files or exhaust the host's memory. */
static bool retry_failures_serially(SweepScheduler *scheduler, GError **error)
{
    g_autoptr(GPtrArray) controls = select_controls(scheduler, has_failed_concurrently);
    for (guint i = 0; i < controls->len; i++)
        trial_clear_concurrent_failure(controls->pdata[i]);
    if (!run_batch(scheduler, controls, 1, error))
        return false;
    for (guint i = 0; i < controls->len; i++)
        if (trial_is_runnable(controls->pdata[i]))
            switch_to_serial(scheduler, "failed");
    return true;
}

/* Runs that share caches, memory or a core's hardware threads can slow each other's computation. */
static bool check_concurrent_slowdown(SweepScheduler *scheduler, GError **error)
{
    g_autoptr(GPtrArray) controls = select_controls(scheduler, has_concurrent_run);
    g_autoptr(GPtrArray) batch = g_ptr_array_new();
    for (guint i = 0; i < controls->len; i++)
        if (!find_first_run(controls->pdata[i], true))
            g_ptr_array_add(batch, controls->pdata[i]);
    if (!run_batch(scheduler, batch, 1, error))
        return false;

    if (is_slowed_by_concurrency(controls))
        switch_to_serial(scheduler, "were slower");
    const int max_run_count =
        scheduler->config->repeat_count ? scheduler->config->repeat_count : MAX_RUN_COUNT;
    for (guint i = 0; i < scheduler->trials->len; i++)
        discard_concurrent_runs(scheduler->trials->pdata[i], max_run_count);
    return true;
}

/* Adds to `batch` the best trial of `group` and the nearest trials tied with it, if more runs could
 * break the tie. */
static void add_tied_trials(const SweepScheduler *scheduler, const GPtrArray *group,
                            GHashTable *trials_by_summary, GPtrArray *batch)
{
    const guint old_length = batch->len;
    int tied_count = 0;
    for (guint i = 0; i < group->len && tied_count < MAX_CANDIDATE_COUNT; i++) {
        if (!ranking_is_tied(scheduler->ranking, group->pdata[0], group->pdata[i]))
            continue;
        tied_count++;
        SweepTrial *trial = g_hash_table_lookup(trials_by_summary, group->pdata[i]);
        if (get_run_count(trial) < MAX_RUN_COUNT && !trial->is_noise_free)
            g_ptr_array_add(batch, trial);
    }
    if (tied_count < 2)
        g_ptr_array_set_size(batch, (int)old_length);
}

/* Returns the comparison groups of the trials' summaries, which it adds to `points`. */
static GPtrArray *group_summaries(const SweepScheduler *scheduler, json_t *points,
                                  GHashTable *trials_by_summary)
{
    for (guint i = 0; i < scheduler->trials->len; i++) {
        SweepTrial *trial = scheduler->trials->pdata[i];
        if (!trial_is_runnable(trial) || get_run_count(trial) == 0)
            continue;
        json_t *summary = ranking_summarise_runs(trial->runs);
        json_array_append_new(points, summary);
        g_hash_table_insert(trials_by_summary, summary, trial);
    }
    return ranking_group_points(scheduler->ranking, points);
}

/* Repetitions cannot change the order of points that have the same measurements. */
static void mark_noise_free_trials(const SweepScheduler *scheduler)
{
    g_autoptr(json_t) points = json_array();
    g_autoptr(GHashTable) trials_by_summary = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GPtrArray) groups = group_summaries(scheduler, points, trials_by_summary);
    for (guint i = 0; i < groups->len; i++) {
        const GPtrArray *group = groups->pdata[i];
        bool is_noise_free = true;
        for (guint j = 0; j < group->len; j++)
            is_noise_free &= ranking_shares_noise(group->pdata[0], group->pdata[j]);
        for (guint j = 0; j < group->len; j++)
            ((SweepTrial *)g_hash_table_lookup(trials_by_summary, group->pdata[j]))->is_noise_free =
                is_noise_free;
    }
}

static GPtrArray *select_tied_trials(const SweepScheduler *scheduler)
{
    g_autoptr(json_t) points = json_array();
    g_autoptr(GHashTable) trials_by_summary = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GPtrArray) groups = group_summaries(scheduler, points, trials_by_summary);
    GPtrArray *batch = g_ptr_array_new();
    for (guint i = 0; i < groups->len; i++)
        add_tied_trials(scheduler, groups->pdata[i], trials_by_summary, batch);
    return batch;
}

static bool run_tie_breaks(SweepScheduler *scheduler, GError **error)
{
    for (int round = 0; round < MAX_RUN_COUNT; round++) {
        g_autoptr(GPtrArray) batch = select_tied_trials(scheduler);
        shuffle_batch(batch);
        if (batch->len == 0)
            break;
        if (!run_batch(scheduler, batch, scheduler->job_count, error))
            return false;
    }
    return true;
}

static bool run_required_rounds(SweepScheduler *scheduler, GError **error)
{
    const bool is_noisy = scheduler->ranking.is_noisy;
    if (!run_trials_to_count(scheduler, 1, error) ||
        (is_noisy && !check_concurrent_slowdown(scheduler, error)) ||
        !run_trials_to_count(scheduler, 1, error))
        return false;
    mark_noise_free_trials(scheduler);
    const int run_count = MAX(scheduler->config->repeat_count, MIN_NOISY_RUN_COUNT);
    return run_trials_to_count(scheduler, run_count, error) &&
           (!is_noisy || scheduler->config->repeat_count || run_tie_breaks(scheduler, error));
}

static bool run_pass(SweepScheduler *scheduler, GError **error)
{
    return run_required_rounds(scheduler, error) && retry_failures_serially(scheduler, error) &&
           (!scheduler->serial_reason || run_required_rounds(scheduler, error)) &&
           (!scheduler->is_projectable ||
            preconnected_run_execute(&scheduler->pool, scheduler->trials, scheduler->job_count,
                                     error));
}

/* Returns the path of a changed file, or nullptr if no run was discarded. */
static char *discard_stale_runs(SweepScheduler *scheduler)
{
    char *changed_path = nullptr;
    for (guint i = 0; i < scheduler->trials->len; i++) {
        g_autofree char *path = trial_discard_stale_runs(scheduler->trials->pdata[i]);
        changed_path = changed_path ? changed_path : g_strdup(path);
    }
    return changed_path;
}

bool sweep_scheduler_run(SweepScheduler *scheduler, GError **error)
{
    scheduler->pool.build_argv = build_trial_command;
    scheduler->pool.user_data = scheduler;
    scheduler->runner = (BatchRunner){ &scheduler->pool, scheduler->input_files,
                                       handle_run_finished, .user_data = scheduler };
    scheduler->job_count =
        scheduler->config->job_count ? scheduler->config->job_count : worker_pool_get_core_count();
    for (int pass_count = 1;; pass_count++) {
        const bool is_finished = run_pass(scheduler, error);
        g_autofree char *changed_path = discard_stale_runs(scheduler);
        if (!is_finished || !changed_path)
            return is_finished;
        if (pass_count == MAX_PASS_COUNT)
            return diag_fail(error,
                             "%s changed during each of %d passes of the sweep, so the points are "
                             "not comparable",
                             changed_path, pass_count);
        diag_print("%s changed during the sweep; repeating the runs that used an older version",
                   changed_path);
    }
}

json_t *sweep_scheduler_get_results(const SweepScheduler *scheduler)
{
    json_t *points = json_array();
    for (guint i = 0; i < scheduler->trials->len; i++) {
        json_t *result = trial_get_result(scheduler->trials->pdata[i]);
        if (result)
            json_array_append_new(points, result);
    }
    return points;
}
