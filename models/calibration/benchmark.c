#include "models/calibration/benchmark.h"

#include <glib.h>
#include <math.h>

#include "models/cost/nic.h"

static constexpr size_t REPLY_BYTES = 4;

/* Pairs that barely saturate the NIC run in lockstep, so the NIC idles while all pairs wait for
 * their replies. The pairs desynchronize as their offered load rises. These two loads bound that
 * transition, as observed in the simulator. */
static constexpr double MAX_LOCKSTEP_LOAD = 1.15;
static constexpr double MIN_DESYNCHRONIZED_LOAD = 1.6;

int benchmark_compare(const Benchmark *first, const Benchmark *second)
{
    const int differences[] = {
        (int)first->kind - (int)second->kind,
        g_strcmp0(first->collective, second->collective),
        first->pair_count - second->pair_count,
        first->ppn - second->ppn,
        first->node_count - second->node_count,
        first->context_count - second->context_count,
        first->thread_count - second->thread_count,
        second->window_size - first->window_size,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(differences); i++)
        if (differences[i])
            return differences[i];
    return 0;
}

/* The cost of one packet or message at each stage. */
typedef struct {
    double send_s, receive_s, queue_s, nic_s;
    double flight_s; /* from the sender's core to the receiver's */
} BenchmarkMessageTimes;

static BenchmarkMessageTimes compute_packet_times(const NetworkParams *network, int active_count,
                                                  size_t size_bytes)
{
    const Contention contention = nic_compute_contention(&network->node, active_count);
    const MessageCosts costs = message_costs_compute(&network->node, 1, size_bytes);
    BenchmarkMessageTimes times = {
        .send_s = ps_to_seconds(nic_compute_send_overhead(&contention, &costs)),
        .receive_s = ps_to_seconds(nic_compute_receive_overhead(&contention, &costs)),
        .queue_s = ps_to_seconds(costs.context_ps),
        .nic_s = fmax(ps_to_seconds(nic_compute_occupancy(&contention, &costs)),
                      (double)size_bytes / network->link_bytes_per_s),
    };
    times.flight_s =
        ps_to_seconds(costs.delay_ps) + fmax(times.queue_s, times.nic_s) + network->route_latency_s;
    return times;
}

/* Returns the times of a whole message, including the rendezvous handshake if `size_bytes` exceeds
 * the eager limit. */
static BenchmarkMessageTimes compute_message_times(const NetworkParams *network, int active_count,
                                                   size_t size_bytes)
{
    BenchmarkMessageTimes data = compute_packet_times(network, active_count, size_bytes);
    if (size_bytes <= network->node.mpi.eager_limit_bytes)
        return data;
    const BenchmarkMessageTimes control = compute_packet_times(network, active_count, 0);
    data.send_s = control.send_s;
    data.receive_s += control.receive_s;
    data.queue_s += control.queue_s;
    data.nic_s += control.nic_s;
    data.flight_s += 2 * control.flight_s;
    return data;
}

static double compute_one_way_time(BenchmarkMessageTimes message)
{
    return message.send_s + message.flight_s + message.receive_s;
}

WindowTerms benchmark_compute_window_terms(const NetworkParams *network, int pair_count,
                                           size_t size_bytes)
{
    const BenchmarkMessageTimes message = compute_message_times(network, pair_count, size_bytes);
    return (WindowTerms){
        .pair_gap_s = fmax(fmax(message.send_s, message.receive_s), message.queue_s),
        .nic_gap_s = message.nic_s,
        .round_trip_s = compute_one_way_time(message) + compute_one_way_time(compute_message_times(
                                                            network, pair_count, REPLY_BYTES)),
    };
}

double benchmark_predict_window_time(const Benchmark *benchmark, WindowTerms terms)
{
    const double uncontended_s =
        (benchmark->window_size - 1) * fmax(terms.pair_gap_s, terms.nic_gap_s) + terms.round_trip_s;
    const double nic_busy_s =
        (double)benchmark->window_size * benchmark->pair_count * terms.nic_gap_s;
    const double lockstep_fraction = CLAMP((MIN_DESYNCHRONIZED_LOAD - nic_busy_s / uncontended_s) /
                                               (MIN_DESYNCHRONIZED_LOAD - MAX_LOCKSTEP_LOAD),
                                           0, 1);
    return fmax(uncontended_s,
                nic_busy_s + lockstep_fraction * (terms.round_trip_s - terms.nic_gap_s));
}

static double compute_bidirectional_time(const NetworkParams *network, int window_size,
                                         size_t size_bytes)
{
    const BenchmarkMessageTimes message = compute_message_times(network, 1, size_bytes);
    const double gap_s = fmax(fmax(message.send_s, message.queue_s), message.nic_s);
    return fmax(window_size * (message.send_s + message.receive_s),
                (window_size - 1) * gap_s + compute_one_way_time(message));
}

double benchmark_predict_time(const NetworkParams *network, const Benchmark *benchmark,
                              size_t size_bytes)
{
    switch (benchmark->kind) {
    case BENCHMARK_LATENCY:
        return compute_one_way_time(compute_message_times(network, 1, size_bytes));
    case BENCHMARK_BIDIRECTIONAL:
        return compute_bidirectional_time(network, benchmark->window_size, size_bytes);
    default:
        return benchmark_predict_window_time(
            benchmark, benchmark_compute_window_terms(network, benchmark->pair_count, size_bytes));
    }
}
