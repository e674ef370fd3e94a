#include "sim/sweep/preconnected_run.h"

/* A shorter delay, as a fraction of the time after start-up, does not justify another run. */
static constexpr double MIN_DELAY_FRACTION = 0.02;

static bool needs_preconnected_run(const SweepTrial *trial)
{
    const json_t *run = json_array_get(trial->runs, 0);
    return run && trial_is_runnable(trial) && !trial->preconnected &&
           result_has_string(run, "config.wiring", "auto") &&
           result_get_number(run, "scaling.connecting_s") >
               MIN_DELAY_FRACTION * result_get_post_startup_s(run);
}

static GStrv build_command(void *item, void *data)
{
    const WorkerPool *pool = data;
    GArray *option_uses = ((SweepTrial *)item)->point->option_uses;
    const OptionOccurrence wiring = { option_find("wiring"), "connectionless" };
    g_array_append_val(option_uses, wiring);
    GStrv argv = pool->build_argv(item, pool->user_data);
    g_array_set_size(option_uses, option_uses->len - 1);
    return argv;
}

static void store_result(void *item, const ChildResult *child_result,
                         [[maybe_unused]] bool ran_alone, [[maybe_unused]] void *data)
{
    static const char *const keys[] = { "time_s", "startup_s", "spent_s", "scaling", "memory" };
    SweepTrial *trial = item;
    if (!result_is_ok(child_result->result))
        return;
    trial->preconnected = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        json_object_set(trial->preconnected, keys[i],
                        json_object_get(child_result->result, keys[i]));
}

bool preconnected_run_execute(WorkerPool *pool, const GPtrArray *trials, int job_count,
                              GError **error)
{
    g_autoptr(GPtrArray) batch = g_ptr_array_new();
    for (guint i = 0; i < trials->len; i++)
        if (needs_preconnected_run(trials->pdata[i]))
            g_ptr_array_add(batch, trials->pdata[i]);
    WorkerPool own_pool = *pool;
    own_pool.build_argv = build_command;
    own_pool.handle_finished = store_result;
    own_pool.user_data = pool;
    own_pool.progress_bar.total_count = pool->progress_bar.completed_count + (int)batch->len;
    const bool is_finished = worker_pool_run(&own_pool, batch, job_count, error);
    pool->progress_bar = own_pool.progress_bar;
    pool->interrupt_signal = own_pool.interrupt_signal;
    return is_finished;
}
