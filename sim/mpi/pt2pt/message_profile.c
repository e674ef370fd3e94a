#include "sim/mpi/pt2pt/message_profile.h"

#include "sim/runtime/profile/profiler.h"

static bool is_internode(const Packet *packet)
{
    return packet->from->net_node != packet->to->net_node;
}

/* Returns the time of `packet` from its context's queue to its arrival, on an idle network. */
static Picoseconds compute_idle_network_time(const Packet *packet)
{
    const MessageCosts *costs = packet_get_costs(packet, packet->from);
    const Picoseconds link_ps =
        link_compute_transfer_time(packet_get_link_bytes(packet), packet->route->ps_per_byte);
    const Picoseconds nic_ps = MAX(costs->context_ps, MAX(costs->descriptor_ps, costs->payload_ps));
    return packet->route->latency_ps + packet->to->nic_latency_ps + MAX(link_ps, nic_ps);
}

void message_profile_send(Message *message, P2pRequest *send, Picoseconds time_ps)
{
    /* A send of a collective has inherited the collective's dependence. */
    message->dependence = g_steal_pointer(&send->request.dependence);
    if (!message->dependence) {
        const Dependence position = profile_get_position(send->request.owner, time_ps);
        message->dependence = dependence_copy(&position);
    }
    message_profile_depart(message, time_ps);
}

void message_profile_depart(Message *message, Picoseconds time_ps)
{
    message->dependence->ready_ps =
        is_internode(&message->packet) ? message->packet.head_ps : time_ps;
}

void message_profile_arrive(Message *message)
{
    Dependence *dependence = message->dependence;
    if (is_internode(&message->packet))
        dependence->queue_ps += MAX(0, engine_get_time() - dependence->ready_ps -
                                           compute_idle_network_time(&message->packet));
    dependence->ready_ps = engine_get_time();
}

void message_profile_process(Message *message, Picoseconds time_ps)
{
    const Request *receive = &message->receive->request;
    if (receive->dependence)
        dependence_merge(&message->dependence, receive->dependence);
    else if (!message->needs_ack)
        return;
    const Picoseconds ready_ps = message->dependence->ready_ps;
    if (time_ps > ready_ps && !profile_was_polling(receive->owner, ready_ps)) {
        const Dependence position = profile_get_position(receive->owner, time_ps);
        dependence_merge(&message->dependence, &position);
    }
}

void message_profile_complete(const Message *message, Request *request, WaitKind kind)
{
    dependence_merge(&request->dependence, message->dependence);
    request->dependence->kind = kind;
}

void message_profile_probe(const Message *message, Thread *thread)
{
    Dependence arrival = *message->dependence;
    arrival.kind = WAIT_LATE_SENDER;
    profile_add_dependence(thread, &arrival);
}
