#include "sim/mpi/rma/lock.h"

static WindowRegion *get_target_region(const ControlMessage *request)
{
    return &request->window->shared->regions[request->rank];
}

static bool can_grant(const ControlMessage *request)
{
    const WindowSharedState *shared = request->window->shared;
    if (request->rank == ALL_RANKS)
        return shared->writer_count == 0;
    const WindowRegion *region = get_target_region(request);
    return !region->has_writer && (request->lock_type == RMA_LOCK_SHARED ||
                                   region->reader_count + shared->lock_all_count == 0);
}

/* `delta` is 1 to acquire the lock and -1 to release it. */
static void update_holder_count(const ControlMessage *message, int delta)
{
    WindowSharedState *shared = message->window->shared;
    if (message->rank == ALL_RANKS) {
        shared->lock_all_count += delta;
    } else if (message->lock_type == RMA_LOCK_SHARED) {
        get_target_region(message)->reader_count += delta;
    } else {
        get_target_region(message)->has_writer = delta > 0;
        shared->writer_count += delta;
        shared->overtake_count = 0;
    }
}

static void handle_lock_grant(Packet *packet)
{
    ControlMessage *grant = CONTROL_MESSAGE_FROM_PACKET(packet);
    *grant->is_granted = true;
    control_message_profile_arrival(grant, grant->window, WAIT_WINDOW_LOCK);
    control_message_free(grant);
}

static void grant_lock(ControlMessage *request)
{
    update_holder_count(request, 1);
    rma_send_reply(&request->packet, 0, handle_lock_grant);
}

/* A reader may overtake a waiting writer, since a program may rely on several ranks holding a
 * shared lock simultaneously. The number of overtakes is limited, because polling readers would
 * otherwise starve the writer. */
static bool try_overtake_writer(const ControlMessage *request)
{
    return request->lock_type == RMA_LOCK_SHARED &&
           request->window->shared->overtake_count++ < request->window->comm->local->size;
}

static void handle_lock_request(Packet *packet)
{
    ControlMessage *request = CONTROL_MESSAGE_FROM_PACKET(packet);
    WindowSharedState *shared = request->window->shared;
    const bool is_lock_all = request->rank == ALL_RANKS;
    List *queue = is_lock_all ? &shared->lock_all_queue : &get_target_region(request)->lock_queue;
    const bool has_waiters = is_lock_all ? shared->contended.first : queue->first;
    if (can_grant(request) && (!has_waiters || try_overtake_writer(request))) {
        grant_lock(request);
        return;
    }
    if (!is_lock_all && !has_waiters)
        list_append(&shared->contended, &get_target_region(request)->link);
    list_append(queue, &request->link);
}

static void grant_queued_locks(List *queue, const ControlMessage *release)
{
    LIST_FOR_EACH (ControlMessage, request, queue, link) {
        if (!can_grant(request))
            return;
        list_remove(queue, &request->link);
        if (G_UNLIKELY(release->dependence))
            dependence_merge_at(&request->dependence, *release->dependence, engine_get_time());
        grant_lock(request);
    }
}

static void grant_region_locks(WindowRegion *region, const ControlMessage *release)
{
    if (!region->lock_queue.first)
        return;
    grant_queued_locks(&region->lock_queue, release);
    if (!region->lock_queue.first)
        list_remove(&release->window->shared->contended, &region->link);
}

static void handle_lock_release(Packet *packet)
{
    ControlMessage *release = CONTROL_MESSAGE_FROM_PACKET(packet);
    WindowSharedState *shared = release->window->shared;
    update_holder_count(release, -1);
    if (release->lock_type == RMA_LOCK_EXCLUSIVE)
        grant_queued_locks(&shared->lock_all_queue, release);
    if (release->rank != ALL_RANKS)
        grant_region_locks(get_target_region(release), release);
    else if (shared->lock_all_count == 0)
        LIST_FOR_EACH (WindowRegion, region, &shared->contended, link)
            grant_region_locks(region, release);
    control_message_free(release);
}

static LockType *get_lock_type_slot(Window *window, int rank)
{
    return rank == ALL_RANKS ? &window->lock_all_type : &window_get_target(window, rank)->lock_type;
}

LockType window_get_lock_type(Window *window, int rank)
{
    return *get_lock_type_slot(window, rank);
}

void window_acquire_lock(Call *call, Window *window, int rank, LockType lock_type)
{
    *get_lock_type_slot(window, rank) = lock_type;
    window->lock_count++;
    window->in_fence_epoch = false;
    if (lock_type == RMA_LOCK_NOCHECK)
        return;
    bool is_granted = false;
    control_message_send(call, &(ControlMessage){ .packet.on_arrival = handle_lock_request,
                                                  .window = window,
                                                  .rank = rank,
                                                  .lock_type = lock_type,
                                                  .is_granted = &is_granted });
    while (!is_granted)
        rma_block_thread(call, window,
                         rank == ALL_RANKS ? "exclusive locks to be released" : "the lock of",
                         rank);
}

void window_release_lock(Call *call, Window *window, int rank)
{
    rma_flush_operations(call, window, rank, RMA_COMPLETE_REMOTE);
    const LockType lock_type = window_get_lock_type(window, rank);
    *get_lock_type_slot(window, rank) = RMA_LOCK_NONE;
    window->lock_count--;
    if (lock_type != RMA_LOCK_NOCHECK)
        control_message_send(call, &(ControlMessage){ .packet.on_arrival = handle_lock_release,
                                                      .window = window,
                                                      .rank = rank,
                                                      .lock_type = lock_type });
}
