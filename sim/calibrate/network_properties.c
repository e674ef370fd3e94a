#include <math.h>

#include "models/calibration/fit.h"
#include "sim/calibrate/stages.h"

/* An alltoall with blocks of this size is limited by the NICs' bandwidth. */
static constexpr double MIN_SATURATING_BLOCK_BYTES = 8192;

/* The latency between nodes over the time of Sendrecv on full nodes, as on ARCHER. */
static constexpr double FULL_RING_LATENCY_RATIO = 0.67;

static void set_stack_properties(Calibration *calibration, const NodeParams *node)
{
    const MpiStackParams *mpi = &node->mpi;
    calibration_add_comment(calibration, "CPU time per message, from the message rate of one pair");
    calibration_set_curve(calibration, "mpi/send-overhead", &mpi->send_overhead, UNIT_TIME);
    calibration_set_curve(calibration, "mpi/recv-overhead", &mpi->recv_overhead, UNIT_TIME);
    calibration_set_quantity(calibration, "mpi/eager-limit", (double)mpi->eager_limit_bytes,
                             UNIT_BYTES);
    calibration_add_comment(calibration, "Additional overhead from other active contexts");
    calibration_set_curve(calibration, "mpi/crowding", &mpi->contention, UNIT_NONE);
    calibration_set_curve(calibration, "mpi/crowded-overhead", &mpi->contended_overhead, UNIT_TIME);
}

static void set_nic_properties(Calibration *calibration, const NicParams *nic)
{
    calibration_add_comment(calibration,
                            "Throughput limit per context, from the bandwidth of one pair");
    calibration_set_curve(calibration, "nic/context-bandwidth", &nic->context_bandwidth,
                          UNIT_BANDWIDTH);
    calibration_add_comment(calibration,
                            "Throughput limits of the NIC, from the maximum over all pair counts");
    calibration_set_curve(calibration, "nic/message-rate", &nic->message_rate, UNIT_RATE);
    calibration_set_curve(calibration, "nic/bandwidth", &nic->bandwidth, UNIT_BANDWIDTH);
    calibration_set_curve(calibration, "nic/crowding", &nic->contention, UNIT_NONE);
    calibration_add_comment(calibration,
                            "Residual latency after the links and the parameters above");
    calibration_set_curve(calibration, "nic/latency", &nic->latency, UNIT_TIME);
}

static void report_assumptions(Calibration *calibration, const CalibrationFit *fit, bool has_series)
{
    const Measurements *measurements = fit->measurements;
    calibration_report_assumption(calibration, has_series && measurements->has_latency,
                                  "lat, nic/latency: add osu_latency");
    calibration_report_assumption(
        calibration, has_series && measurements->has_peak_bandwidth,
        "bw, nic/bandwidth: measure sizes beyond 32 KiB between two nodes");
    calibration_report_assumption(calibration, measurements->has_single_pair,
                                  "mpi/send-overhead, nic/context-bandwidth: add osu_bw");
    calibration_report_assumption(
        calibration, fit->receive_measured,
        "mpi/recv-overhead: add an osu_bibw that agrees with the other runs");
    calibration_report_assumption(
        calibration, fit->rate_measured,
        "nic/message-rate, which no run reached: add osu_mbw_mr with more pairs");
    calibration_report_assumption(
        calibration, fit->contention_measured,
        "mpi/crowding, mpi/crowded-overhead: add osu_mbw_mr with 2 and 4 pairs");
    calibration_report_assumption(
        calibration, !calibration->input->has_assumed_window,
        "a window of 64 messages where none is printed: pass calibrate's option for the window");
    calibration_report_assumption(
        calibration, false,
        "mpi/eager-limit: the smallest from 16 KiB consistent with the latencies");
    calibration_report_assumption(calibration, false,
                                  "one NIC per node, and a non-blocking switch");
}

/* Returns the highest rate at which an alltoall sent through one node's NIC, or the assumed
 * bandwidth if that is higher and no alltoall was long enough to saturate the NIC. */
static double infer_bandwidth(const Calibration *calibration)
{
    const SeriesRange range =
        calibration_get_series(calibration, BENCHMARK_COLLECTIVE, BENCHMARK_COLLECTIVE);
    double peak_bytes_per_s = 0;
    bool is_saturated = false;
    for (int i = 0; i < range.count; i++) {
        const Benchmark *benchmark = &range.first[i].benchmark;
        const Curve *times_s = &range.first[i].times_s;
        if (!g_str_has_prefix(benchmark->collective, "alltoall") || benchmark->node_count == 1)
            continue;
        const double block_count =
            (double)benchmark->ppn * benchmark->ppn * (benchmark->node_count - 1);
        for (const CurvePoint *point = times_s->points;
             point < times_s->points + times_s->point_count; point++) {
            peak_bytes_per_s = fmax(peak_bytes_per_s, block_count * point->bytes / point->value);
            is_saturated |= point->bytes >= MIN_SATURATING_BLOCK_BYTES &&
                            benchmark->ppn * point->bytes >= 8 * MIN_SATURATING_BLOCK_BYTES;
        }
    }
    return is_saturated ? peak_bytes_per_s : fmax(peak_bytes_per_s, ASSUMED_BYTES_PER_S);
}

/* Without a point-to-point run between nodes, fits the latency that other runs suggest. A ring of
 * one process per node advances by one latency per iteration. */
static CalibrationFit *fit_inferred_network(const Calibration *calibration,
                                            const BenchmarkSeries *ring)
{
    if (ring && ring->benchmark.ppn == 1)
        return fit_new(&(BenchmarkSeries){ LATENCY_BENCHMARK, ring->times_s }, 1);
    const double latency_s =
        fmax(ASSUMED_LATENCY_S, ring && ring->times_s.points[0].bytes <= 64
                                    ? FULL_RING_LATENCY_RATIO * curve_evaluate(&ring->times_s, 8)
                                    : 0);
    const double long_bytes = 1 << 22;
    CurvePoint points[] = { { 0, latency_s },
                            { long_bytes, latency_s + long_bytes / infer_bandwidth(calibration) } };
    return fit_new(&(BenchmarkSeries){ LATENCY_BENCHMARK, { 2, points } }, 1);
}

/* Returns the Sendrecv run between nodes with the fewest ranks per node if `is_needed`, or nullptr.
 * Reports the other such runs as unused. */
static const BenchmarkSeries *take_ring(Calibration *calibration, bool is_needed)
{
    const SeriesRange range =
        calibration_get_series(calibration, BENCHMARK_SENDRECV, BENCHMARK_SENDRECV);
    const BenchmarkSeries *ring = nullptr;
    for (int i = 0; i < range.count; i++)
        if (range.first[i].benchmark.node_count > 1 && (ring || !is_needed))
            calibration_report_unused(calibration, &range.first[i],
                                      "another run determines the latency");
        else if (range.first[i].benchmark.node_count > 1)
            ring = &range.first[i];
    return ring;
}

void calibration_fit_network(Calibration *calibration)
{
    const SeriesRange range =
        calibration_get_series(calibration, BENCHMARK_LATENCY, BENCHMARK_BIDIRECTIONAL);
    const BenchmarkSeries *ring = take_ring(calibration, range.count == 0);
    CalibrationFit *fit =
        range.count ? fit_new(range.first, range.count) : fit_inferred_network(calibration, ring);
    calibration->link_bytes_per_s = fit->network.link_bytes_per_s;
    calibration->route_latency_s = fit->network.route_latency_s;
    set_stack_properties(calibration, &fit->network.node);
    set_nic_properties(calibration, &fit->network.node.nic);
    for (int i = 0; i < range.count; i++) {
        g_autofree double *errors = fit_compute_errors(&fit->network, &range.first[i]);
        calibration_report_errors(calibration, &range.first[i].benchmark, errors,
                                  range.first[i].times_s.point_count);
    }
    report_assumptions(calibration, fit, range.count > 0);
    fit_free(fit);
}
