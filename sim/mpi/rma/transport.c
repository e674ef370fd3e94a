#include "sim/mpi/rma/transport.h"

#include "sim/base/pool.h"
#include "sim/mpi/core/progress.h"
#include "sim/runtime/profile/profiler.h"

typedef struct {
    Wait wait;
    ListLink link;
    Thread *thread;
    const char *description;
    int rank;

    /* Used by a flush, which does not wait for operations that other threads issue later. */
    RmaCompletionLevel completion;
    uint64_t end_sequence_number;
    CompletionCounter counter;
} WindowWait;

static Pool control_message_pool = POOL_INIT(ControlMessage);

void rma_send_packet(Call *call, Window *window, int rank, Packet *packet, bool is_ordered)
{
    Thread *thread = call->thread;
    Endpoint *target = window->comm->local->members[rank];
    call_order_shared_access(call);
    packet->from = comm_get_context(window->comm, thread);
    packet->to = endpoint_get_context(target);
    /* The top bit distinguishes the key from that of two-sided messages between the same endpoints.
     */
    packet->order_key =
        is_ordered ? UINT64_C(1) << 63 | (uint64_t)window->comm->endpoint->id << 32 | target->id
                   : 0;
    thread_advance_clock(thread, TIME_OVERHEAD,
                         transport_send_packet(packet, thread, thread->clock_ps));
}

void rma_send_reply(Packet *packet, size_t size_bytes, void (*on_arrival)(Packet *packet))
{
    *packet = (Packet){
        .from = packet->to, .to = packet->from, .size_bytes = size_bytes, .on_arrival = on_arrival
    };
    transport_start_dma(packet, engine_get_time());
}

static RmaCompletionLevel get_first_pending_level(bool complete_locally)
{
    return complete_locally ? RMA_COMPLETE_REMOTE : RMA_COMPLETE_LOCAL;
}

uint64_t rma_begin_operation(Window *window, RmaTarget *target, bool complete_locally)
{
    for (RmaCompletionLevel level = get_first_pending_level(complete_locally);
         level < RMA_COMPLETION_LEVEL_COUNT; level++) {
        window->counters[level].pending_count++;
        target->counters[level].pending_count++;
    }
    return window->operation_count++;
}

static void record_completion(CompletionCounter *counter, Picoseconds time_ps)
{
    counter->pending_count--;
    counter->completion_ps = MAX(counter->completion_ps, time_ps);
}

void rma_end_operation(Window *window, RmaTarget *target, bool complete_locally,
                       uint64_t sequence_number, Picoseconds time_ps)
{
    const RmaCompletionLevel first_level = get_first_pending_level(complete_locally);
    for (RmaCompletionLevel level = first_level; level < RMA_COMPLETION_LEVEL_COUNT; level++) {
        record_completion(&window->counters[level], time_ps);
        record_completion(&target->counters[level], time_ps);
    }
    LIST_FOR_EACH (WindowWait, wait, &window->waits, link) {
        if (sequence_number >= wait->end_sequence_number || wait->completion < first_level ||
            (wait->rank != ALL_RANKS && wait->rank != target->rank))
            continue;
        record_completion(&wait->counter, time_ps);
        if (wait->counter.pending_count == 0)
            thread_wake(wait->thread, wait->counter.completion_ps);
    }
}

static void describe_wait(const Wait *base_wait, GString *text)
{
    const WindowWait *wait = CONTAINER_OF(base_wait, WindowWait, wait);
    g_string_append(text, wait->description);
    if (wait->rank != ALL_RANKS)
        g_string_append_printf(text, " rank %d", wait->rank);
}

static void block_on_window(Call *call, Window *window, WindowWait *wait)
{
    wait->wait = (Wait){ .category = TIME_NETWORK, .describe = describe_wait };
    wait->thread = call->thread;
    list_append(&window->waits, &wait->link);
    progress_block_thread(call->thread, window->comm->endpoint, &wait->wait);
    list_remove(&window->waits, &wait->link);
}

void rma_flush_operations(Call *call, Window *window, int rank, RmaCompletionLevel completion)
{
    call_order_shared_access(call);
    WindowWait wait = {
        .description = "operations to complete",
        .rank = rank,
        .completion = completion,
        .end_sequence_number = window->operation_count,
        .counter = (rank == ALL_RANKS ? window->counters
                                      : window_get_target(window, rank)->counters)[completion],
    };
    while (wait.counter.pending_count > 0)
        block_on_window(call, window, &wait);
    thread_advance_clock(call->thread, TIME_NETWORK, wait.counter.completion_ps);
    window_evict_idle_targets(window);
}

void rma_block_thread(Call *call, Window *window, const char *description, int rank)
{
    block_on_window(call, window, &(WindowWait){ .description = description, .rank = rank });
    rma_profile_wait(call, window);
}

void rma_profile_wait(Call *call, const Window *window)
{
    if (G_UNLIKELY(window->control_dependence))
        profile_add_dependence(call->thread, window->control_dependence);
}

void rma_wake_waiters(Window *window)
{
    LIST_FOR_EACH (WindowWait, wait, &window->waits, link)
        if (wait->counter.pending_count == 0)
            thread_wake(wait->thread, engine_get_time());
}

void control_message_send(Call *call, const ControlMessage *prototype)
{
    ControlMessage *message = pool_get(&control_message_pool);
    *message = *prototype;
    message->window->control_message_count++;
    rma_send_packet(call, message->window, message->rank == ALL_RANKS ? 0 : message->rank,
                    &message->packet, true);
    if (profile_is_on())
        message->dependence = profile_capture_position(call->thread, WAIT_WINDOW_LOCK);
}

void control_message_profile_arrival(const ControlMessage *message, Window *window, WaitKind kind)
{
    if (G_LIKELY(!message->dependence))
        return;
    message->dependence->kind = kind;
    dependence_merge_at(&window->control_dependence, *message->dependence, engine_get_time());
}

void control_message_free(ControlMessage *message)
{
    if (--message->window->control_message_count == 0 || message->is_granted)
        rma_wake_waiters(message->window);
    dependence_clear(&message->dependence);
    pool_put(&control_message_pool, message);
}
