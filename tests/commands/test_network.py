"""Simulated times compared with analytic values, and the `link` model compared with `flow`."""

import re

import pytest
from harness import build_program, run_epsim, run_epsim_json
from pytest import approx

NS = 1e-9
# The links transfer one byte per 0.1 ns.
BASE_PROPERTIES = {
    "mpi/send-overhead": "200ns",
    "mpi/recv-overhead": "100ns",
    "mpi/eager-limit": "32KiB",
    "mpi/match-cost": "0s",
    "mpi/connect-time": "0s",
}


@pytest.fixture
def write_cluster(tmp_path):
    def write_platform(attributes="", **overrides):
        properties = BASE_PROPERTIES | {
            name.replace("_", "/", 1).replace("_", "-"): value for name, value in overrides.items()
        }
        props = "".join(
            f'<prop id="{name}" value="{value}"/>' for name, value in properties.items()
        )
        path = tmp_path / f"cluster{len(list(tmp_path.iterdir()))}.xml"
        path.write_text(
            '<platform version="4.1"><cluster id="c" prefix="n" suffix="" '
            'radical="0-15" core="16" speed="1Gf" bw="10GBps" lat="500ns" '
            f"{attributes}>{props}</cluster></platform>"
        )
        return path

    return write_platform


def measure_round_time_s(platform, options, pattern, size_bytes, round_count=3):
    result = run_epsim(
        "run --compute none -p",
        platform,
        options,
        build_program("tests/programs/net/traffic.c"),
        pattern,
        size_bytes,
        round_count,
    )
    return float(result.stdout)


def measure_latency_s(platform, size_bytes, options="-N 2 --ppn 1"):
    return measure_round_time_s(platform, options, "pingpong", size_bytes) / 2


def measure_message_rate(platform, pair_count, size_bytes, options=""):
    return (
        64
        * pair_count
        / measure_round_time_s(
            platform, f"-N 2 --ppn {pair_count} {options}", "window", size_bytes, 10
        )
    )


@pytest.mark.parametrize("network", ["link", "flow"])
@pytest.mark.parametrize(
    "size_bytes, expected_ns",
    [
        (0, 200 + 1000 + 100),
        (1000, 200 + 1000 + 100 + 100),
        (32768, 200 + 1000 + 3276.8 + 100),
        (1000003, (200 + 1000 + 100) + 1000 + (1000 + 100000.3) + 100),
    ],
)
def test_ping_pong_matches_analytic_time(write_cluster, network, size_bytes, expected_ns):
    time_s = measure_latency_s(write_cluster(), size_bytes, f"-N 2 --ppn 1 --network {network}")
    assert time_s == approx(expected_ns * NS, abs=0.01 * NS)


@pytest.mark.parametrize(
    "attributes, properties, transit_ns",
    [
        ("", {"nic_latency": "0B:0s 2000B:80ns"}, 40 + 1000 + 100),
        ("", {"nic_message_rate": "4M/s"}, 1000 + 250),
        ("", {"nic_bandwidth": "5GBps"}, 1000 + 200),
        ("", {"nic_context_bandwidth": "2GBps", "nic_bandwidth": "5GBps"}, 1000 + 500),
        ("", {"nic_context_message_rate": "1M/s"}, 1000 + 1000),
        ('bb_bw="1GBps" bb_lat="70ns"', {}, 1070 + 1000),
        ('bb_bw="1GBps" bb_lat="70ns" bb_sharing_policy="FATPIPE"', {}, 1070 + 1000),
    ],
)
def test_slowest_stage_determines_transfer_time(write_cluster, attributes, properties, transit_ns):
    time_s = measure_latency_s(write_cluster(attributes, **properties), 1000)
    assert time_s == approx((200 + transit_ns + 100) * NS, abs=0.01 * NS)


def test_fatpipe_limits_per_message_bandwidth_only(write_cluster):
    platform = write_cluster('bb_bw="1GBps" bb_lat="0s" bb_sharing_policy="FATPIPE"')
    time_s = measure_round_time_s(platform, "-N 8 --ppn 1", "bisection", 10**6)
    assert time_s == approx(1e-3, rel=0.01)


@pytest.mark.parametrize(
    "topology, size_bytes, expected_ns",
    [
        ("package:1 core:16", 1000, (150 + 100) + 200 + (150 + 100)),
        ("package:1 l3:2 core:8", 1000, (150 + 100) + 200 + 400 + (150 + 100)),
        ("package:2 [numa] core:8", 1000, (150 + 100) + 200 + 930 + (150 + 150)),
        ("package:1 core:16", 100000, (150 + 200 + 150) + 200 + (10000 + 200) + 150),
    ],
)
def test_shared_memory_time_depends_on_distance(write_cluster, topology, size_bytes, expected_ns):
    time_s = measure_latency_s(
        write_cluster(node_topology=topology + " pu:1"), size_bytes, "-N 1 --ppn 2"
    )
    assert time_s == approx(expected_ns * NS, abs=0.01 * NS)


@pytest.mark.parametrize("pair_count, bandwidth_multiple", [(1, 1), (2, 2), (8, 3)])
def test_large_copies_share_memory_bandwidth(write_cluster, pair_count, bandwidth_multiple):
    platform = write_cluster(shm_bandwidth="10GBps", node_saturating_cores="3")
    time_s = measure_round_time_s(platform, f"-N 1 --ppn {2 * pair_count}", "window", 10**6)
    assert 64 * pair_count * 1e6 / time_s == approx(bandwidth_multiple * 10e9, rel=0.03)


def test_message_rate_scales_until_nic_saturates(write_cluster):
    platform = write_cluster(nic_message_rate="20M/s")
    single_pair_rate = 64 / ((63 * 200 + 2 * (200 + 1050 + 100)) * NS)
    assert measure_message_rate(platform, 1, 8) == approx(single_pair_rate, rel=1e-3)
    assert measure_message_rate(platform, 2, 8) == approx(2 * single_pair_rate, rel=0.01)
    assert measure_message_rate(platform, 16, 8) == approx(20e6, rel=0.03)


def test_contention_counts_only_active_contexts(write_cluster):
    def measure_slowdown(pair_count, **properties):
        return measure_message_rate(
            write_cluster(nic_message_rate="20M/s"), pair_count, 8
        ) / measure_message_rate(
            write_cluster(nic_message_rate="20M/s", **properties), pair_count, 8
        )

    assert measure_slowdown(1, mpi_crowding="1:1 2:2", mpi_crowded_overhead="1us") == 1
    assert measure_slowdown(2, mpi_crowding="1:1 2:2") == approx(28.5 / 15.3, rel=0.01)
    assert measure_slowdown(2, mpi_crowded_overhead="200ns") == approx(28.3 / 15.3, rel=0.01)
    assert measure_slowdown(8, nic_crowding="8:1 16:3") == 1
    assert measure_slowdown(16, nic_crowding="8:1 16:3") == approx(3, rel=0.03)


def test_connection_cache_misses_slow_nic(write_cluster):
    def measure_time_s(entry_count):
        platform = write_cluster(nic_connection_cache=entry_count, nic_connection_miss="100ns")
        return measure_round_time_s(platform, "-N 2 --ppn 16", "alltoall", 8, 20)

    assert measure_time_s(8) > 2 * measure_time_s(0)
    assert measure_time_s(4096) < 1.25 * measure_time_s(0)


def test_processes_share_queues_when_hardware_contexts_are_exhausted(write_cluster):
    def measure_rate(contexts):
        return measure_message_rate(
            write_cluster(nic_contexts=contexts, nic_context_bandwidth="1GBps"), 4, 8000
        )

    assert measure_rate(4) * 8000 == approx(4e9, rel=0.02)
    assert measure_rate(2) * 8000 == approx(2e9, rel=0.02)

    platform = write_cluster(nic_contexts=2, nic_share_contexts="no")
    result = run_epsim(
        "run -N 2 --ppn 4 -p",
        platform,
        build_program("tests/programs/net/traffic.c"),
        "window 8 1",
        status=125,
    )
    assert "nic/contexts is 2" in result.stderr


@pytest.mark.parametrize(
    "choice, pair_count, gigabytes_per_s",
    [
        ("node-rank", 1, 2),
        ("node-rank", 2, 4),
        ("node-rank", 8, 8),
        ("striped", 1, 8),
        ("nearest", 2, 4),
        ("nearest", 8, 4),
    ],
)
def test_nic_choice(write_cluster, choice, pair_count, gigabytes_per_s):
    """Half of the processes are bound to the first package, which has one of the four NICs."""
    platform = write_cluster(
        nic_count=4,
        nic_bandwidth="2GBps",
        nic_numa="0 1 1 1",
        node_topology="package:2 [numa] core:8 pu:1",
    )
    rate = measure_message_rate(platform, pair_count, 30000, f"-t 1 --nic-choice {choice}")
    assert rate * 30000 == approx(gigabytes_per_s * 1e9, rel=0.03)


def test_nics_without_bandwidth_property_divide_link_bandwidth(write_cluster):
    platform = write_cluster(nic_count=4)
    assert measure_message_rate(platform, 1, 30000) * 30000 == approx(2.5e9, rel=0.03)
    assert measure_message_rate(platform, 4, 30000) * 30000 == approx(10e9, rel=0.03)


def test_remote_numa_nic_adds_latency_at_both_ends(write_cluster):
    def measure_time_s(numa):
        return measure_latency_s(
            write_cluster(nic_numa=numa, node_topology="package:2 [numa] core:8 pu:1"),
            8,
            "-N 2 --ppn 1 -t 1",
        )

    assert measure_time_s(1) - measure_time_s(0) == approx(2 * 150 * NS, abs=0.01 * NS)


def run_message_rate_example(options, *endpoints):
    result = run_epsim_json(
        "run", "-N 2 --compute none", options, build_program("examples/message_rate.c"), *endpoints
    )
    return result.json, float(re.search(r"([\d.]+) million", result.stdout)[1])


def test_thread_message_rate_scales_only_with_private_contexts():
    _, one_thread = run_message_rate_example("--ppn 1 -t 1")
    shared_run, shared = run_message_rate_example("--ppn 1 -t 8")
    _, endpoints = run_message_rate_example("--ppn 1 -t 8", 8)
    _, processes = run_message_rate_example("--ppn 8 -t 1")
    assert shared < run_message_rate_example("--ppn 1 -t 2")[1] < one_thread
    assert endpoints == approx(processes, rel=0.2)
    assert processes > 6 * one_thread

    spent_s = shared_run["spent_s"]
    assert min(spent_s.values()) >= 0
    assert spent_s["context"] > 5 * spent_s["overhead"]


def test_endpoints_share_available_nic_contexts():
    run, _ = run_message_rate_example("--ppn 1 -t 8 --set nic/contexts=3", 8)
    assert run["ranks"]["contexts"] == 2 * 3


FAT_TREE = 'topology="FAT_TREE" topo_parameters="2;4,4;1,1;1,1"'


@pytest.mark.parametrize("size_bytes", [64, 50000, 300000])
@pytest.mark.parametrize(
    "attributes, pattern",
    [
        ("", "incast"),
        ("", "alltoall"),
        ("", "halo"),
        ("", "random"),
        (FAT_TREE, "bisection"),
        (FAT_TREE, "alltoall"),
        ('topology="TORUS" topo_parameters="4,4"', "alltoall"),
        ('topology="DRAGONFLY" topo_parameters="2,1;2,1;2,1;2"', "halo"),
    ],
)
def test_link_model_matches_flow_model(write_cluster, attributes, pattern, size_bytes):
    platform = write_cluster(attributes)
    link, flow = (
        measure_round_time_s(
            platform, f"-N 16 --ppn 1 --wiring full --network {network}", pattern, size_bytes, 2
        )
        for network in ("link", "flow")
    )
    assert link == approx(flow, rel=0.1)


@pytest.mark.parametrize("size_bytes", [64, 4096, 16384])
def test_link_model_matches_flow_model_with_busy_receiver(size_bytes):
    link, flow = (
        measure_round_time_s(
            "hdr100", f"-N 64 --ppn 1 --network {network}", "incast", size_bytes, 2
        )
        for network in ("link", "flow")
    )
    assert link == approx(flow, rel=0.1)


def test_oversubscribed_tree_divides_bandwidth(write_cluster):
    time_s = measure_round_time_s(write_cluster(FAT_TREE), "-N 16 --ppn 1", "bisection", 10**6)
    assert time_s == approx(4e-4, rel=0.03)
