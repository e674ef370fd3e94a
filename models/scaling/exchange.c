#include "models/scaling/exchange.h"

#include <math.h>

#include "models/cost/nic.h"

static MessageCosts compute_costs(const ExchangeMachine *machine, double size_bytes)
{
    static CostCache scratch; /* only holds the scaled result */
    const MessageCosts costs =
        message_costs_compute(machine->node, 1, (size_t)fmin(size_bytes, 0x1p50));
    return machine->factors ? *cost_cache_scale(&scratch, &costs, machine->factors) : costs;
}

static void add_shm_batch(ExchangeRound *round, const ExchangeMachine *machine,
                          const MessageBatch *batch, const MessageCosts *costs)
{
    const NodeParams *node = machine->node;
    const double latency_s =
        ps_to_seconds(node->shm.latency_ps) * cost_factors_get(machine->factors, COST_SHM);
    const double copy_s = ps_to_seconds(costs->shm_copy_ps);
    const bool is_eager = costs->size_bytes <= node->shm.eager_limit_bytes;
    round->core_s += (batch->sent_count + batch->received_count) *
                     (ps_to_seconds(costs->shm_overhead_ps) + (is_eager ? copy_s : 0));
    round->latency_s = fmax(round->latency_s, is_eager ? latency_s : 3 * latency_s);
    if (!is_eager)
        round->copy_s += fmax(batch->sent_count, batch->received_count) * copy_s;
}

static void add_nic_batch(ExchangeRound *round, const ExchangeMachine *machine,
                          const MessageBatch *batch, const MessageCosts *costs)
{
    const NodeParams *node = machine->node;
    const int distance_index = (int)fmin(log2(batch->node_distance), NETWORK_DISTANCE_COUNT - 1);
    const double route_s = machine->network->latency_s[distance_index];
    const Contention contention =
        nic_compute_contention(node, (machine->context_count - 1) / node->nic.count + 1);
    const bool is_eager = costs->size_bytes <= node->mpi.eager_limit_bytes;
    const MessageCosts header = is_eager ? *costs : compute_costs(machine, 0);
    round->core_s +=
        batch->sent_count * ps_to_seconds(nic_compute_send_overhead(&contention, &header)) +
        batch->received_count * ps_to_seconds(nic_compute_receive_overhead(&contention, costs));
    const double handshake_s = is_eager ? 0 : 2 * (ps_to_seconds(header.delay_ps) + route_s);
    round->latency_s =
        fmax(round->latency_s, handshake_s + ps_to_seconds(costs->delay_ps) + route_s);

    const double nic_s = ps_to_seconds(nic_compute_occupancy(&contention, costs));
    const double context_s = fmax(ps_to_seconds(costs->context_ps), nic_s);
    const double node_s = fmax(nic_s / node->nic.count,
                               batch->size_bytes * machine->network->s_per_byte[distance_index] *
                                   cost_factors_get(machine->factors, COST_TRANSFER));
    round->send_context_s += batch->sent_count * context_s;
    round->receive_context_s += batch->received_count * context_s;
    round->send_nic_s += batch->sent_count * node_s;
    round->receive_nic_s += batch->received_count * node_s;
}

void exchange_add_batch(ExchangeRound *round, const ExchangeMachine *machine,
                        const MessageBatch *batch)
{
    if (batch->sent_count + batch->received_count <= 0)
        return;
    const MessageCosts costs = compute_costs(machine, batch->size_bytes);
    (batch->node_distance < 1 ? add_shm_batch : add_nic_batch)(round, machine, batch, &costs);
}

/* Once the NICs are saturated, the flights of some ranks overlap the transfers of the others. */
double exchange_compute_time(const ExchangeRound *round, double sharing, double depth)
{
    const double transfer_s =
        fmax(round->copy_s, fmax(round->send_context_s, round->receive_context_s));
    return fmax(depth * round->latency_s + fmax(round->core_s, transfer_s),
                sharing * fmax(round->send_nic_s, round->receive_nic_s));
}
