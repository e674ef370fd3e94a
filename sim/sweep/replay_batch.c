#include "sim/sweep/replay_batch.h"

#include <glib/gstdio.h>
#include <unistd.h>

#include "sim/sweep/replay_policy.h"

/* A group runs directly after this many recordings in a row that applied to no other point. */
static constexpr int MAX_UNUSED_RECORDING_COUNT = 2;
/* The recorded run and those at the fastest and the slowest point. */
static constexpr guint CONFIRMED_RUN_COUNT = 3;

/* What is known about the points that have one group key. */
typedef struct {
    char *direct_reason; /* why they run directly; nullptr while they may be replayed */
    int unused_recording_count;
    bool has_recorded;
} GroupFindings;

typedef struct RecordingRound RecordingRound;

typedef enum { RUN_DIRECT, RUN_RECORDED, RUN_REPLAYED, RUN_CONFIRMING } PointRunKind;

typedef struct {
    PointRunKind kind;
    SweepTrial *trial;
    RecordingRound *round;    /* nullptr for RUN_DIRECT */
    const char *reason;       /* for RUN_DIRECT; may be nullptr */
    ChildResult child_result; /* zero until a run other than RUN_DIRECT has finished */
    bool ran_alone;
} PointRun;

/* One recording and its uses. */
struct RecordingRound {
    GroupFindings *findings;
    GPtrArray *trials; /* of the group, that have no result yet */
    int fd;            /* of an unlinked file, which therefore never outlives the sweep */
    PointRun recorded;
    GPtrArray *replays, *confirmations; /* of PointRun */
};

static void free_findings(void *findings)
{
    g_free(((GroupFindings *)findings)->direct_reason);
    g_free(findings);
}

static void set_direct_reason(GroupFindings *findings, const char *reason)
{
    if (!findings->direct_reason)
        findings->direct_reason = g_strdup(reason);
}

static void clear_run(PointRun *run)
{
    if (run->child_result.stdout_tail)
        child_result_clear(&run->child_result);
}

static void free_run(void *run)
{
    clear_run(run);
    g_free(run);
}

static void add_run(GPtrArray *runs, PointRun run)
{
    g_ptr_array_add(runs, g_memdup2(&run, sizeof run));
}

static void free_round(void *data)
{
    RecordingRound *round = data;
    close(round->fd);
    clear_run(&round->recorded);
    g_ptr_array_unref(round->trials);
    g_ptr_array_unref(round->replays);
    g_ptr_array_unref(round->confirmations);
    g_free(round);
}

static GStrv build_run_argv(void *item, void *data)
{
    const PointRun *run = item;
    if (run->kind == RUN_DIRECT || run->kind == RUN_RECORDED)
        trial_begin_run(run->trial, ((BatchRunner *)data)->input_files);
    if (run->kind == RUN_DIRECT)
        return trial_build_argv(run->trial, (TrialRunMode){ 0 });
    if (run->kind == RUN_CONFIRMING)
        return trial_build_argv(run->trial, (TrialRunMode){ .record_path = "/dev/null" });
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", getpid(), run->round->fd);
    return trial_build_argv(run->trial, run->kind == RUN_RECORDED
                                            ? (TrialRunMode){ .record_path = path }
                                            : (TrialRunMode){ .replay_path = path });
}

static ChildResult copy_child_result(ChildResult child_result)
{
    child_result.result = json_deep_copy(child_result.result);
    child_result.stdout_tail =
        g_string_new_len(child_result.stdout_tail->str, (gssize)child_result.stdout_tail->len);
    child_result.stderr_tail =
        g_string_new_len(child_result.stderr_tail->str, (gssize)child_result.stderr_tail->len);
    return child_result;
}

static void handle_run_finished(void *item, const ChildResult *child_result, bool ran_alone,
                                void *data)
{
    PointRun *run = item;
    const BatchRunner *runner = data;
    run->ran_alone = ran_alone;
    if (run->kind != RUN_DIRECT) {
        run->child_result = copy_child_result(*child_result);
        return;
    }
    if (run->reason)
        json_object_set_new(child_result->result, "replay",
                            json_pack("{sb ss}", "replayed", false, "reason", run->reason));
    runner->handle_finished(run->trial, child_result, ran_alone, runner->user_data);
}

static bool execute_runs(BatchRunner *runner, const GPtrArray *runs, int job_count, GError **error)
{
    WorkerPool pool = *runner->pool;
    pool.build_argv = build_run_argv;
    pool.handle_finished = handle_run_finished;
    pool.user_data = runner;
    pool.progress_bar.total_count =
        MAX(pool.progress_bar.total_count, pool.progress_bar.completed_count + (int)runs->len);
    const bool is_finished = worker_pool_run(&pool, runs, job_count, error);
    runner->pool->progress_bar = pool.progress_bar;
    runner->pool->interrupt_signal = pool.interrupt_signal;
    return is_finished;
}

static const json_t *get_result(const PointRun *run)
{
    return run->child_result.result;
}

static bool has_succeeded(const PointRun *run)
{
    return result_is_ok(get_result(run)) && run->child_result.exit_status == 0;
}

/* Passes the result of `run` to the runner, with `replay` as its "replay". */
static void finish_trial(const BatchRunner *runner, const PointRun *run, json_t *replay)
{
    const RecordingRound *round = run->round;
    ChildResult child_result = copy_child_result(run->child_result);
    json_object_set_new(child_result.result, "replay", replay);
    if (run != &round->recorded)
        trial_share_run(run->trial, round->recorded.trial);
    runner->handle_finished(run->trial, &child_result,
                            run->kind == RUN_REPLAYED ? round->recorded.ran_alone : run->ran_alone,
                            runner->user_data);
    child_result_clear(&child_result);
    g_ptr_array_remove(round->trials, run->trial);
}

static void plan_replays(RecordingRound *round)
{
    const json_t *recorded = get_result(&round->recorded);
    if (!has_succeeded(&round->recorded))
        return;
    if (result_get_value(recorded, "replay.reason"))
        set_direct_reason(round->findings, result_get_string(recorded, "replay.reason"));
    else if (result_get_bool(recorded, "replay.reads_clock") &&
             round->trials->len <= CONFIRMED_RUN_COUNT)
        set_direct_reason(round->findings, "");
    for (guint i = 0; !round->findings->direct_reason && i < round->trials->len; i++)
        if (replay_policy_may_apply(recorded, round->trials->pdata[i]))
            add_run(round->replays,
                    (PointRun){ RUN_REPLAYED, round->trials->pdata[i], .round = round });
    if (round->replays->len == 1)
        g_ptr_array_set_size(round->replays, 0);
}

static const PointRun *find_run(const GPtrArray *runs, const SweepTrial *trial)
{
    for (guint i = 0; i < runs->len; i++)
        if (((const PointRun *)runs->pdata[i])->trial == trial)
            return runs->pdata[i];
    return nullptr;
}

/* Keeps the replays that followed the recording, provided that the one at its own point did. */
static void discard_diverged_replays(RecordingRound *round)
{
    const PointRun *control = find_run(round->replays, round->recorded.trial);
    if (control &&
        !(has_succeeded(control) &&
          replay_policy_is_same_result(get_result(&round->recorded), get_result(control)))) {
        set_direct_reason(round->findings, "a replay does not reproduce the recorded run");
        g_ptr_array_set_size(round->replays, 0);
    }
    for (guint i = round->replays->len; i-- > 0;)
        if (!has_succeeded(round->replays->pdata[i]))
            g_ptr_array_remove_index(round->replays, i);
}

static void add_confirmation(RecordingRound *round, const PointRun *replay)
{
    if (replay && replay->trial != round->recorded.trial &&
        !find_run(round->confirmations, replay->trial))
        add_run(round->confirmations, (PointRun){ RUN_CONFIRMING, replay->trial, .round = round });
}

static bool reorders_reduction(const PointRun *replay)
{
    return replay && result_get_bool(get_result(replay), "replay.reorders_reduction");
}

static double get_duration_s(const PointRun *run)
{
    return result_get_post_startup_s(get_result(run));
}

/* A replay cannot tell what the program would make of another clock reading, or of another order
 * of a reduction. Direct runs with the most different ones can. */
static void plan_confirmations(RecordingRound *round)
{
    discard_diverged_replays(round);
    const PointRun *fastest = nullptr, *slowest = nullptr, *reordered = nullptr;
    for (guint i = 0; i < round->replays->len; i++) {
        const PointRun *replay = round->replays->pdata[i];
        fastest = !fastest || get_duration_s(replay) < get_duration_s(fastest) ? replay : fastest;
        slowest = !slowest || get_duration_s(replay) > get_duration_s(slowest) ? replay : slowest;
        reordered = reorders_reduction(replay) ? replay : reordered;
    }
    if (result_get_bool(get_result(&round->recorded), "replay.reads_clock")) {
        add_confirmation(round, fastest);
        add_confirmation(round, slowest);
        if (reorders_reduction(fastest) || reorders_reduction(slowest))
            return;
    }
    add_confirmation(round, reordered);
}

static bool is_measured(const RecordingRound *round)
{
    return result_has_string(get_result(&round->recorded), "config.compute", "measured");
}

static bool is_confirmed(const RecordingRound *round)
{
    for (guint i = 0; i < round->confirmations->len; i++) {
        const PointRun *run = round->confirmations->pdata[i];
        if (!has_succeeded(run) ||
            !replay_policy_is_same_execution(get_result(&round->recorded), get_result(run)) ||
            (!is_measured(round) &&
             !replay_policy_is_same_result(get_result(run),
                                           get_result(find_run(round->replays, run->trial)))))
            return false;
    }
    return true;
}

/* Returns the run whose output the point of `replay` would also print, or nullptr. */
static const PointRun *find_output_source(const RecordingRound *round, const PointRun *replay)
{
    const ChildResult *recorded = &round->recorded.child_result;
    const PointRun *own_run = find_run(round->confirmations, replay->trial);
    for (guint i = 0; !own_run && i < round->confirmations->len; i++) {
        const ChildResult *other = &((PointRun *)round->confirmations->pdata[i])->child_result;
        if (!g_string_equal(other->stdout_tail, recorded->stdout_tail) ||
            !g_string_equal(other->stderr_tail, recorded->stderr_tail))
            return nullptr;
    }
    return own_run ? own_run : &round->recorded;
}

/* Under measured compute, the points that have one `id` share their noise. */
static json_t *describe_replay(const RecordingRound *round, bool is_replayed, const char *id)
{
    return json_pack("{sb ss* ss*}", "replayed", is_replayed, "source",
                     is_replayed ? round->recorded.trial->point->label : nullptr, "recording",
                     is_measured(round) ? id : nullptr);
}

static void finish_replay(const BatchRunner *runner, PointRun *replay, const char *id)
{
    const RecordingRound *round = replay->round;
    const PointRun *source = find_output_source(round, replay);
    if (source && source->trial == replay->trial && !is_measured(round)) {
        finish_trial(runner, source, describe_replay(round, false, id));
        return;
    }
    ChildResult *child_result = &replay->child_result;
    if (source) {
        g_string_assign(child_result->stdout_tail, source->child_result.stdout_tail->str);
        g_string_assign(child_result->stderr_tail, source->child_result.stderr_tail->str);
    }
    json_object_set(child_result->result, "inputs",
                    json_object_get(get_result(&round->recorded), "inputs"));
    finish_trial(runner, replay, describe_replay(round, true, id));
}

static void finish_direct_run(const BatchRunner *runner, const PointRun *run)
{
    const char *reason = run->round->findings->direct_reason;
    finish_trial(
        runner, run,
        json_pack("{sb ss*}", "replayed", false, "reason", reason && *reason ? reason : nullptr));
}

static void finish_round(const BatchRunner *runner, RecordingRound *round)
{
    GroupFindings *findings = round->findings;
    if (!is_confirmed(round)) {
        /* Only the first run may have found the program's output files missing. */
        if (findings->has_recorded ||
            !result_get_bool(get_result(&round->recorded), "replay.opens_files"))
            set_direct_reason(findings, "its calls or its work depend on timing");
        g_ptr_array_set_size(round->replays, 0);
        for (guint i = 0; i < round->confirmations->len; i++)
            if (has_succeeded(round->confirmations->pdata[i]))
                finish_direct_run(runner, round->confirmations->pdata[i]);
    }
    findings->has_recorded = true;
    if (round->replays->len <= 1) {
        if (++findings->unused_recording_count == MAX_UNUSED_RECORDING_COUNT)
            set_direct_reason(findings, "its calls return other results at each point");
        /* The recorder dereferences arguments that the call would have rejected. */
        if (result_has_string(get_result(&round->recorded), "status", "crash"))
            set_direct_reason(findings, "");
        else
            finish_direct_run(runner, &round->recorded);
        return;
    }
    findings->unused_recording_count = 0;
    g_autofree char *id = g_uuid_string_random();
    finish_trial(runner, &round->recorded, describe_replay(round, false, id));
    for (guint i = 0; i < round->replays->len; i++)
        if (((PointRun *)round->replays->pdata[i])->trial != round->recorded.trial)
            finish_replay(runner, round->replays->pdata[i], id);
}

static bool run_rounds(BatchRunner *runner, const GPtrArray *rounds, int job_count, GError **error)
{
    g_autoptr(GPtrArray) recorded = g_ptr_array_new(), replays = g_ptr_array_new();
    g_autoptr(GPtrArray) confirmations = g_ptr_array_new();
    RecordingRound **first = (RecordingRound **)rounds->pdata, **end = first + rounds->len;
    for (RecordingRound **round = first; round < end; round++)
        g_ptr_array_add(recorded, &(*round)->recorded);
    bool is_running = execute_runs(runner, recorded, job_count, error);
    for (RecordingRound **round = first; is_running && round < end; round++) {
        plan_replays(*round);
        g_ptr_array_extend(replays, (*round)->replays, nullptr, nullptr);
    }
    is_running = is_running && execute_runs(runner, replays, job_count, error);
    for (RecordingRound **round = first; is_running && round < end; round++) {
        plan_confirmations(*round);
        g_ptr_array_extend(confirmations, (*round)->confirmations, nullptr, nullptr);
    }
    is_running = is_running && execute_runs(runner, confirmations, job_count, error);
    for (RecordingRound **round = first; round < end; round++)
        if (is_running)
            finish_round(runner, *round);
        else if (has_succeeded(&(*round)->recorded))
            finish_direct_run(runner, &(*round)->recorded);
    return is_running;
}

/* The trials of a batch that have one group key and no result yet. */
typedef struct {
    GroupFindings *findings; /* nullptr for the trials that have no key */
    GPtrArray *trials;
} TrialGroup;

static void clear_group(void *group)
{
    g_ptr_array_unref(((TrialGroup *)group)->trials);
}

static GroupFindings *get_findings(BatchRunner *runner, const SweepTrial *trial)
{
    g_autofree char *key = replay_policy_get_group_key(trial);
    if (!runner->findings)
        runner->findings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_findings);
    if (key && !g_hash_table_contains(runner->findings, key))
        g_hash_table_insert(runner->findings, g_strdup(key), g_new0(GroupFindings, 1));
    return key ? g_hash_table_lookup(runner->findings, key) : nullptr;
}

static GArray *group_trials(BatchRunner *runner, const GPtrArray *trials)
{
    GArray *groups = g_array_new(false, false, sizeof(TrialGroup));
    g_array_set_clear_func(groups, clear_group);
    g_autoptr(GHashTable) members = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < trials->len; i++) {
        GroupFindings *findings = get_findings(runner, trials->pdata[i]);
        if (!g_hash_table_contains(members, findings)) {
            const TrialGroup group = { findings, g_ptr_array_new() };
            g_array_append_val(groups, group);
            g_hash_table_insert(members, findings, group.trials);
        }
        g_ptr_array_add(g_hash_table_lookup(members, findings), trials->pdata[i]);
    }
    return groups;
}

/* Returns nullptr if the trials of `group` must run directly. */
static RecordingRound *start_round(const TrialGroup *group)
{
    if (!group->findings || group->findings->direct_reason || group->trials->len < 2)
        return nullptr;
    g_autofree char *path = nullptr;
    const int fd = g_file_open_tmp("epsim-recording-XXXXXX", &path, nullptr);
    if (fd < 0) {
        set_direct_reason(group->findings, "no temporary file can be created");
        return nullptr;
    }
    g_unlink(path);
    RecordingRound *round = g_new(RecordingRound, 1);
    *round = (RecordingRound){ group->findings,
                               g_ptr_array_ref(group->trials),
                               fd,
                               { RUN_RECORDED, group->trials->pdata[0], .round = round },
                               g_ptr_array_new_with_free_func(free_run),
                               g_ptr_array_new_with_free_func(free_run) };
    return round;
}

static bool run_remaining_trials(BatchRunner *runner, const GArray *groups, int job_count,
                                 GError **error)
{
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func(free_run);
    for (guint i = 0; i < groups->len; i++) {
        const TrialGroup *group = &g_array_index(groups, TrialGroup, i);
        const char *reason = group->findings ? group->findings->direct_reason : nullptr;
        for (guint j = 0; j < group->trials->len; j++)
            add_run(runs, (PointRun){ RUN_DIRECT, group->trials->pdata[j],
                                      .reason = reason && *reason ? reason : nullptr });
    }
    return execute_runs(runner, runs, job_count, error);
}

bool replay_batch_run(BatchRunner *runner, const GPtrArray *trials, int job_count, GError **error)
{
    g_autoptr(GArray) groups = group_trials(runner, trials);
    for (guint first_index = 0;;) {
        /* At most `job_count` recordings exist at a time. */
        g_autoptr(GPtrArray) rounds = g_ptr_array_new_with_free_func(free_round);
        for (guint i = first_index; i < groups->len && (int)rounds->len < job_count; i++) {
            RecordingRound *round = start_round(&g_array_index(groups, TrialGroup, i));
            if (round)
                g_ptr_array_add(rounds, round);
            first_index += rounds->len == 0;
        }
        if (rounds->len == 0)
            return run_remaining_trials(runner, groups, job_count, error);
        if (!run_rounds(runner, rounds, job_count, error))
            return false;
    }
}
