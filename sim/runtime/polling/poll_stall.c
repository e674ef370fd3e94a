#include "sim/runtime/polling/poll_stall.h"

#include <inttypes.h>

#include "sim/base/diag.h"
#include "sim/runtime/failure/deadlock.h"
#include "sim/runtime/polling/poll.h"
#include "sim/runtime/process_list.h"

/* A loop that is not proved idle may end by itself, so it is reported long before it is stopped. */
static constexpr uint64_t CHECK_INTERVAL_POLLS = 1 << 24;
static constexpr uint64_t WARNING_POLL_COUNT = 1 << 26;
static constexpr uint64_t MAX_STALLED_POLL_COUNT = UINT64_C(1) << 31;

static struct {
    uint64_t poll_count;         /* failed polls of all threads */
    uint64_t stalled_poll_count; /* those since anything else happened */
    uint64_t message_count;      /* at the previous check */
    bool has_warned;
    unsigned retried_thread_count;
} stall;

/* Returns true if no message was sent since the previous check, and each pending event only resumes
 * a thread whose current sequence of failed polls spans that check. */
static bool is_only_polling(const Simulation *simulation)
{
    size_t resumable_count = 0;
    FOR_EACH_PROCESS (process, simulation)
        LIST_FOR_EACH (Thread, thread, &process->threads, link) {
            PollState *state = &thread->poll_state;
            resumable_count += state->checked_poll_count > 0 && actor_is_scheduled(thread->actor) &&
                               (state->poll_count > state->checked_poll_count || !thread->wait);
            state->checked_poll_count = state->poll_count;
        }
    return simulation->stats.message_count == stall.message_count &&
           engine_count_pending_events() == resumable_count;
}

[[gnu::noinline]] static void check_progress(const Thread *thread)
{
    Simulation *simulation = thread->process->simulation;
    const bool was_polling = thread->poll_state.checked_poll_count > 0;
    stall.stalled_poll_count = is_only_polling(simulation) && was_polling
                                   ? stall.stalled_poll_count + CHECK_INTERVAL_POLLS
                                   : 0;
    stall.message_count = simulation->stats.message_count;
    const bool is_fatal = stall.stalled_poll_count >= MAX_STALLED_POLL_COUNT;
    if (!is_fatal && (stall.stalled_poll_count < WARNING_POLL_COUNT || stall.has_warned))
        return;
    stall.has_warned = true;
    g_autoptr(GString) report = g_string_new(nullptr);
    deadlock_list_threads(simulation, report);
    diag_print("%s: %" PRIu64
               " polls have failed with no other event pending; the limit is %" PRIu64 "\n%s",
               is_fatal ? "deadlock" : "warning: possible deadlock", stall.stalled_poll_count,
               MAX_STALLED_POLL_COUNT, g_strchomp(report->str));
    if (is_fatal)
        simulation_abort(simulation, RUN_DEADLOCK, EXIT_DEADLOCK);
}

void poll_stall_count_poll(Thread *thread)
{
    if (G_UNLIKELY(++stall.poll_count % CHECK_INTERVAL_POLLS == 0))
        check_progress(thread);
}

/* A thread that waits for a descriptor continues on the host when it is retried. */
bool poll_resolve_stall(Simulation *simulation)
{
    g_autoptr(GPtrArray) parked_threads = g_ptr_array_new();
    bool were_all_retried = true;
    FOR_EACH_PROCESS (process, simulation)
        LIST_FOR_EACH (Thread, thread, &process->parked_threads, park_link) {
            g_ptr_array_add(parked_threads, thread);
            were_all_retried &= thread->poll_state.was_retried;
        }
    if (parked_threads->len == 0 ||
        (were_all_retried && parked_threads->len == stall.retried_thread_count))
        return false;

    stall.retried_thread_count = parked_threads->len;
    for (unsigned i = 0; i < parked_threads->len; i++) {
        Thread *thread = parked_threads->pdata[i];
        thread->poll_state.was_retried = true;
        thread_wake(thread, engine_get_time());
    }
    return true;
}
