#include "sim/engine/flow.h"

#include <simgrid/actor.h>
#include <simgrid/engine.h>
#include <simgrid/host.h>
#include <simgrid/semaphore.h>

#include "sim/engine/engine.h"

static constexpr int FLOW_ACTOR_STACK_KIB = 32;

/* An actor that performs transfers sequentially, since SimGrid's C interface has only blocking
 * sends. */
typedef struct FlowActor {
    Event completion_event;
    sg_sem_t work_semaphore;
    Host *source, *destination;
    size_t size_bytes;
    void (*completion_callback)(void *data);
    void *data;
    struct FlowActor *next_idle;
} FlowActor;

/* SimGrid's clock advances only while flows are active, so the origins of both clocks are recorded
 * at the start of each busy period. */
static struct {
    int active_count;
    Picoseconds engine_origin_ps, sync_end_ps;
    double simgrid_origin_s;
    bool has_waiter; /* synchronize_clocks() is blocked */
    sg_sem_t completion_semaphore;
    FlowActor *idle_actors;
} flows;

static void complete_flow(Event *event)
{
    FlowActor *flow_actor = (FlowActor *)event;
    flow_actor->next_idle = flows.idle_actors;
    flows.idle_actors = flow_actor;
    flow_actor->completion_callback(flow_actor->data);
}

static void run_flow_actor([[maybe_unused]] int argc, [[maybe_unused]] char **argv)
{
    FlowActor *self = sg_actor_self_get_data();
    for (;;) {
        sg_host_sendto(fabric_get_simgrid_host(self->source),
                       fabric_get_simgrid_host(self->destination), (double)self->size_bytes);
        const Picoseconds time_ps =
            flows.engine_origin_ps + seconds_to_ps(simgrid_get_clock() - flows.simgrid_origin_s);
        engine_post_event(&self->completion_event,
                          MAX(MIN(time_ps, flows.sync_end_ps), engine_get_time()));
        flows.active_count--;
        if (flows.has_waiter) {
            flows.has_waiter = false;
            sg_sem_release(flows.completion_semaphore);
        }
        sg_sem_acquire(self->work_semaphore);
    }
}

static bool synchronize_clocks(Picoseconds end_ps)
{
    if (flows.active_count == 0)
        return true;
    const double remaining_s = flows.simgrid_origin_s +
                               ps_to_seconds(end_ps - flows.engine_origin_ps) - simgrid_get_clock();
    if (remaining_s <= 0)
        return true;

    const int active_count = flows.active_count;
    flows.sync_end_ps = end_ps;
    flows.has_waiter = true;
    if (end_ps == NEVER)
        sg_sem_acquire(flows.completion_semaphore);
    else
        sg_sem_acquire_timeout(flows.completion_semaphore, remaining_s);
    flows.has_waiter = false;
    return flows.active_count == active_count;
}

static void start_flow_actor(FlowActor *flow_actor)
{
    flow_actor->completion_event.fire = complete_flow;
    flow_actor->work_semaphore = sg_sem_init(0);
    sg_actor_t actor = sg_actor_init("flow", fabric_get_simgrid_host(flow_actor->source));
    sg_actor_set_stacksize(actor, FLOW_ACTOR_STACK_KIB);
    sg_actor_set_data(actor, flow_actor);
    sg_actor_start(actor, run_flow_actor, 0, nullptr);
}

void flow_start(Host *source, Host *destination, size_t size_bytes,
                void (*completion_callback)(void *data), void *data)
{
    if (!flows.completion_semaphore) {
        flows.completion_semaphore = sg_sem_init(0);
        engine_set_clock_sync_callback(synchronize_clocks);
    }
    if (flows.active_count++ == 0) {
        flows.engine_origin_ps = engine_get_time();
        flows.simgrid_origin_s = simgrid_get_clock();
    }

    FlowActor *flow_actor = flows.idle_actors ? flows.idle_actors : g_new0(FlowActor, 1);
    flows.idle_actors = flow_actor->next_idle;
    flow_actor->source = source;
    flow_actor->destination = destination;
    flow_actor->size_bytes = size_bytes;
    flow_actor->completion_callback = completion_callback;
    flow_actor->data = data;
    if (flow_actor->work_semaphore)
        sg_sem_release(flow_actor->work_semaphore);
    else
        start_flow_actor(flow_actor);
}
