#include "sim/sweep/workers/worker_pool.h"

#include <glib-unix.h>
#include <sched.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "sim/base/diag.h"
#include "sim/base/host.h"

static constexpr int POLL_INTERVAL_MS = 100;
static constexpr int KILL_TIMEOUT_TICKS = 20;

/* The fraction of the host's RAM that the children must leave available. */
static constexpr double RESERVED_RAM_FRACTION = 0.05;

typedef struct {
    WorkerPool *pool;
    GQueue pending; /* items not yet started */
    GQueue running; /* of WorkerTask, oldest first */
    int job_count;
    bool is_stopping;
    int stop_tick_count;
} WorkerBatch;

typedef struct {
    void *item;
    ChildProcess *child;
    bool ran_alone;
} WorkerTask;

int worker_pool_get_core_count(void)
{
    cpu_set_t allowed_cpus;
    return sched_getaffinity(0, sizeof allowed_cpus, &allowed_cpus) == 0
               ? CPU_COUNT(&allowed_cpus)
               : (int)g_get_num_processors();
}

static bool is_memory_low(void)
{
    return host_read_meminfo_bytes("MemAvailable") <
           RESERVED_RAM_FRACTION * host_read_meminfo_bytes("MemTotal");
}

static void signal_children(const WorkerBatch *batch, int signal_number)
{
    for (const GList *link = batch->running.head; link; link = link->next)
        child_send_signal(((WorkerTask *)link->data)->child, signal_number);
}

static void stop_batch(WorkerBatch *batch)
{
    batch->is_stopping = true;
    signal_children(batch, SIGTERM);
}

static void finish_task(WorkerBatch *batch, const WorkerTask *task, const ChildResult *child_result)
{
    WorkerPool *pool = batch->pool;
    if (batch->is_stopping)
        return;

    /* A run killed for lack of memory, by handle_tick() or by the kernel, may succeed with fewer
     * concurrent runs. */
    if (child_result->exit_status == EXIT_SIGNAL_BASE + SIGKILL && !child_result->result &&
        !task->ran_alone) {
        batch->job_count = MAX(1, MIN(batch->job_count - 1, (int)batch->running.length));
        g_queue_push_head(&batch->pending, task->item);
        return;
    }
    pool->progress_bar.completed_count++;
    pool->handle_finished(task->item, child_result, task->ran_alone, pool->user_data);
}

static void start_next_task(WorkerBatch *batch, GError **error)
{
    const WorkerPool *pool = batch->pool;
    void *item = g_queue_pop_head(&batch->pending);
    g_auto(GStrv) argv = pool->build_argv(item, pool->user_data);
    ChildProcess *child = child_start(pool->child_main, argv, pool->pattern, error);
    if (!child) {
        stop_batch(batch);
        return;
    }
    WorkerTask *task = g_new(WorkerTask, 1);
    *task = (WorkerTask){ .item = item, .child = child, .ran_alone = true };
    for (const GList *link = batch->running.head; link; link = link->next)
        ((WorkerTask *)link->data)->ran_alone = task->ran_alone = false;
    g_queue_push_tail(&batch->running, task);
}

static gboolean handle_tick(void *data)
{
    WorkerBatch *batch = data;
    if (batch->is_stopping && ++batch->stop_tick_count >= KILL_TIMEOUT_TICKS)
        signal_children(batch, SIGKILL);
    else if (batch->running.length > 1 && is_memory_low())
        child_send_signal(((WorkerTask *)g_queue_peek_tail(&batch->running))->child, SIGKILL);
    progress_bar_draw(&batch->pool->progress_bar);
    return G_SOURCE_CONTINUE;
}

static void reap_children(WorkerBatch *batch)
{
    for (GList *link = batch->running.head, *next; link; link = next) {
        next = link->next;
        WorkerTask *task = link->data;
        ChildResult child_result;
        if (!child_reap(task->child, &child_result))
            continue;
        g_queue_delete_link(&batch->running, link);
        finish_task(batch, task, &child_result);
        child_result_clear(&child_result);
        g_free(task);
    }
}

static gboolean handle_signals(int fd, [[maybe_unused]] GIOCondition condition, void *data)
{
    WorkerBatch *batch = data;
    struct signalfd_siginfo info;
    while (read(fd, &info, sizeof info) == sizeof info) {
        if (info.ssi_signo != SIGCHLD) {
            batch->pool->interrupt_signal = (int)info.ssi_signo;
            stop_batch(batch);
        }
    }
    reap_children(batch);
    return G_SOURCE_CONTINUE;
}

/* Blocks SIGCHLD and the termination signals, and returns a signalfd for them. Stores the old
 * signal mask in `previous_mask`. */
static int open_signal_fd(sigset_t *previous_mask)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    struct sigaction sighup_action;
    sigaction(SIGHUP, nullptr, &sighup_action);
    if (sighup_action.sa_handler != SIG_IGN) /* nohup ignores SIGHUP */
        sigaddset(&signals, SIGHUP);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, previous_mask);
    return signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
}

bool worker_pool_run(WorkerPool *pool, const GPtrArray *items, int job_count, GError **error)
{
    WorkerBatch batch = { .pool = pool, .job_count = job_count };
    for (guint i = 0; i < items->len; i++)
        g_queue_push_tail(&batch.pending, items->pdata[i]);
    sigset_t previous_mask;
    const int signal_fd = open_signal_fd(&previous_mask);
    const guint signal_source_id = g_unix_fd_add(signal_fd, G_IO_IN, handle_signals, &batch);
    const guint timer_source_id = g_timeout_add(POLL_INTERVAL_MS, handle_tick, &batch);

    for (;;) {
        while (!batch.is_stopping && batch.pending.length &&
               (int)batch.running.length < batch.job_count)
            start_next_task(&batch, error);
        if (batch.running.length == 0)
            break;
        g_main_context_iteration(nullptr, true);
    }

    g_source_remove(timer_source_id);
    g_source_remove(signal_source_id);
    close(signal_fd);
    sigprocmask(SIG_SETMASK, &previous_mask, nullptr);
    g_queue_clear(&batch.pending);
    progress_bar_erase(&pool->progress_bar);
    return !batch.is_stopping;
}
