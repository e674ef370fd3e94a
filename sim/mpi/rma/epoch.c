#include "sim/mpi/rma/epoch.h"

#include "sim/mpi/comm/agreement.h"
#include "sim/mpi/core/progress.h"
#include "sim/mpi/rma/transport.h"
#include "sim/runtime/polling/poll.h"

void rma_fence_window(Call *call, Window *window)
{
    rma_flush_operations(call, window, ALL_RANKS, RMA_COMPLETE_REMOTE);
    agreement_run_barrier(call, window->comm);
}

void rma_quiesce_window(Call *call, Window *window)
{
    while (window->control_message_count > 0)
        rma_block_thread(call, window, "the window's control messages to arrive", ALL_RANKS);
    rma_fence_window(call, window);
}

static Window *get_receiver_window(const ControlMessage *message)
{
    return message->window->shared->regions[message->rank].window;
}

static void handle_post(Packet *packet)
{
    ControlMessage *message = CONTROL_MESSAGE_FROM_PACKET(packet);
    Window *origin = get_receiver_window(message);
    window_get_target(origin, message->window->comm->rank)->post_count++;
    control_message_profile_arrival(message, origin, WAIT_LATE_RECEIVER);
    rma_wake_waiters(origin);
    control_message_free(message);
}

static void handle_complete(Packet *packet)
{
    ControlMessage *message = CONTROL_MESSAGE_FROM_PACKET(packet);
    Window *target = get_receiver_window(message);
    control_message_profile_arrival(message, target, WAIT_LATE_SENDER);
    if (--target->pending_complete_count == 0) {
        rma_wake_waiters(target);
        poll_notify_pollers(target->comm->endpoint->process, engine_get_time());
    }
    control_message_free(message);
}

static void send_control_messages(Call *call, Window *window, const GArray *ranks,
                                  void (*on_arrival)(Packet *))
{
    for (unsigned i = 0; i < ranks->len; i++)
        control_message_send(call, &(ControlMessage){ .packet.on_arrival = on_arrival,
                                                      .window = window,
                                                      .rank = g_array_index(ranks, int, i) });
}

void rma_open_exposure_epoch(Call *call, Window *window, const GArray *origins, bool notify)
{
    window->in_exposure_epoch = true;
    window->pending_complete_count += (int)origins->len;
    if (notify)
        send_control_messages(call, window, origins, handle_post);
}

void rma_open_access_epoch(Call *call, Window *window, GArray *targets, bool notify)
{
    window->in_fence_epoch = false;
    window->access_group = targets;
    for (unsigned i = 0; i < targets->len; i++) {
        RmaTarget *target = window_get_target(window, g_array_index(targets, int, i));
        target->in_access_group = true;
        while (notify && target->post_count == 0)
            rma_block_thread(call, window, "MPI_Win_post by", target->rank);
        target->post_count -= notify;
    }
}

void rma_close_access_epoch(Call *call, Window *window)
{
    rma_flush_operations(call, window, ALL_RANKS, RMA_COMPLETE_REMOTE);
    g_autoptr(GArray) targets = g_steal_pointer(&window->access_group);
    for (unsigned i = 0; i < targets->len; i++)
        window_get_target(window, g_array_index(targets, int, i))->in_access_group = false;
    send_control_messages(call, window, targets, handle_complete);
}

static const char wait_description[] = "MPI_Win_complete by the ranks in the MPI_Win_post group";

void rma_wait_exposure_epoch(Call *call, Window *window)
{
    while (window->pending_complete_count > 0)
        rma_block_thread(call, window, wait_description, ALL_RANKS);
    window->in_exposure_epoch = false;
}

static void describe_test([[maybe_unused]] const Wait *wait, GString *text)
{
    g_string_append(text, wait_description);
}

bool rma_test_exposure_epoch(Call *call, Window *window)
{
    poll_begin(call->thread);
    progress_poll_endpoint(call->thread, window->comm->endpoint);
    if (window->pending_complete_count > 0) {
        poll_record_failure(call->thread,
                            &(Wait){ .category = TIME_NETWORK, .describe = describe_test });
        return false;
    }
    poll_record_success(call->thread);
    rma_profile_wait(call, window);
    window->in_exposure_epoch = false;
    return true;
}

static void describe_sync([[maybe_unused]] const Wait *wait, GString *text)
{
    g_string_append(text, "a change to the window's memory");
}

void rma_sync_window(Call *call, const Window *window)
{
    poll_begin(call->thread);
    progress_poll_endpoint(call->thread, window->comm->endpoint);
    poll_record_failure(call->thread,
                        &(Wait){ .category = TIME_NETWORK, .describe = describe_sync });
}

void rma_prepare_flush(Call *call, Window *window)
{
    if (window->flushed_count == window->operation_count)
        rma_sync_window(call, window);
    window->flushed_count = window->operation_count;
}
