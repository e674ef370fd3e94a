"""A run's memory, compared with closed-form values and with programs of known allocations."""

import random

import pytest
from harness import build_program, run_epsim_json, run_self_checking

UNIT_BYTES = {
    "process": 7000003,
    "context": 50021,
    "connection": 65536,
    "address": 101,
    "shm-pair": 4099,
}
MEMORY_OPTIONS = " ".join(f"--set memory/{name}={size}B" for name, size in UNIT_BYTES.items())
LIBRARY_CATEGORIES = ["processes", "contexts", "connections", "addresses", "shared_memory"]
WIRINGS = ["full", "per-node", "connectionless"]
BLOCK_BYTES = 100 << 20


def measure_memory(program, options, arguments="", compute="none"):
    memory = run_epsim_json(
        "run",
        MEMORY_OPTIONS,
        "--compute",
        compute,
        options,
        build_program(f"tests/programs/memory/{program}.c"),
        arguments,
    ).json["memory"]
    assert sum(memory["bytes"].values()) == memory["node_peak_bytes"]
    return memory


def get_library_bytes(memory):
    return {category: memory["bytes"][category] for category in LIBRARY_CATEGORIES}


def compute_expected_bytes(contexts, ppn, wiring="full", peers_by_rank=None):
    """Returns each node's MPI library bytes by category. `contexts` has each rank's count."""
    all_ranks = range(len(contexts))
    nodes = [dict.fromkeys(LIBRARY_CATEGORIES, 0) for _ in all_ranks[::ppn]]
    for rank, context_count in enumerate(contexts):
        peers = peers_by_rank[rank] if peers_by_rank else all_ranks
        remote = [peer for peer in peers if peer // ppn != rank // ppn]
        connection_count = {
            "full": sum(contexts[peer] for peer in remote),
            "connectionless": 0,
            "per-node": len({peer // ppn for peer in remote}),
        }[wiring]
        node = nodes[rank // ppn]
        node["processes"] += UNIT_BYTES["process"]
        node["contexts"] += context_count * UNIT_BYTES["context"]
        node["connections"] += context_count * connection_count * UNIT_BYTES["connection"]
        node["addresses"] += sum(contexts[peer] for peer in peers) * UNIT_BYTES["address"]
        node["shared_memory"] += (
            UNIT_BYTES["shm-pair"]
            * context_count
            * sum(contexts[peer] for peer in peers if peer != rank and peer not in remote)
        )
    return nodes


def get_node_index(memory):
    return int(memory["node"].lstrip("abcdefghijklmnopqrstuvwxyz-"))


@pytest.mark.parametrize("seed", range(24))
def test_uneven_endpoints_with_partially_filled_last_node(seed):
    generator = random.Random(seed)
    process_count, ppn = generator.randint(2, 30), generator.randint(1, 7)
    wiring = WIRINGS[seed % 3]
    endpoint_counts = [generator.randint(0, 9) for _ in range(process_count)]
    memory = measure_memory(
        "wireup",
        f"-n {process_count} --ppn {ppn} --wiring {wiring}",
        "endpoints " + "".join(map(str, endpoint_counts)),
    )
    nodes = compute_expected_bytes([max(1, count) for count in endpoint_counts], ppn, wiring)
    assert get_library_bytes(memory) == nodes[get_node_index(memory)]
    assert memory["node_peak_bytes"] >= max(sum(node.values()) for node in nodes)
    assert memory["connection_count"] * UNIT_BYTES["connection"] == memory["bytes"]["connections"]


@pytest.mark.parametrize("scenario", ["endpoints 3", "threads"])
@pytest.mark.parametrize("wiring", WIRINGS)
def test_run_matches_memory_command(scenario, wiring):
    options = f"-n 150 --ppn 4 -t 3 -e 3 --wiring {wiring}"
    predicted = run_epsim_json("memory", MEMORY_OPTIONS, options).json["memory"]
    simulated = measure_memory("wireup", options, scenario)
    assert get_library_bytes(simulated) == get_library_bytes(predicted)
    assert get_library_bytes(predicted) == compute_expected_bytes([3] * 150, 4, wiring)[0]


def test_full_wiring_doubles_with_nodes_and_quadruples_with_processes():
    def count_connections(node_count, ppn):
        return measure_memory("wireup", f"-N {node_count} --ppn {ppn} --wiring full", "nothing")[
            "connection_count"
        ]

    counts = [count_connections(9, 4), count_connections(17, 4), count_connections(9, 8)]
    assert counts == [128, 256, 512]


@pytest.mark.parametrize("wiring", ["full", "on-demand", "per-node"])
def test_connectionless_total_matches_connectionless_run(wiring):
    memory, connectionless = (
        measure_memory("wireup", f"-N 5 --ppn 3 --wiring {name}", "freed 2")
        for name in (wiring, "connectionless")
    )
    assert memory["connectionless_bytes"] == connectionless["node_peak_bytes"]


@pytest.mark.parametrize("wiring", ["auto", "on-demand", "per-node", "connectionless"])
def test_full_total_matches_fully_wired_run_and_projection(wiring):
    for measure in (
        lambda options: measure_memory("wireup", options, "freed 2"),
        lambda options: run_epsim_json("memory", MEMORY_OPTIONS, options).json["memory"],
    ):
        memory, full = (measure(f"-N 5 --ppn 3 --wiring {name}") for name in (wiring, "full"))
        assert memory["full_bytes"] == full["node_peak_bytes"] > memory["node_peak_bytes"]


@pytest.mark.parametrize(
    "options, scenario, expected_wiring",
    [
        ("-n 256 --ppn 8", "shifts 9", "on-demand"),
        ("-n 257 --ppn 8", "shifts 9", "connectionless"),
        ("-N 65 --ppn 1 -t 4 -e 4", "endpoints 4", "connectionless"),
    ],
)
def test_default_wiring_depends_on_job_size(options, scenario, expected_wiring):
    memory = measure_memory("wireup", options, scenario)
    predicted = run_epsim_json("memory", options).json["memory"]
    assert memory["resolved_wiring"] == predicted["resolved_wiring"] == expected_wiring
    if scenario.startswith("shifts"):
        assert memory == measure_memory("wireup", f"{options} --wiring {expected_wiring}", scenario)


@pytest.mark.parametrize(
    "shifts, pair_count, node_count",
    [("", 0, 0), ("1", 2, 2), ("4 4", 8, 8), ("4 8 1", 18, 16), ("16", 4, 4)],
)
def test_used_connections_match_communication_pattern(shifts, pair_count, node_count):
    def measure_shift_memory(wiring):
        return measure_memory("wireup", f"-N 8 --ppn 4 --wiring {wiring}", "shifts " + shifts)

    on_demand = measure_shift_memory("on-demand")
    assert on_demand["connection_count"] == on_demand["connections_used"] == pair_count
    assert on_demand["bytes"]["addresses"] == pair_count * UNIT_BYTES["address"]
    assert measure_shift_memory("full")["connections_used"] == pair_count
    assert measure_shift_memory("per-node")["connections_used"] == node_count


def test_process_memory_covers_only_own_psets():
    sets = {"app://a": range(0, 6), "app://b": range(2, 10), "app://c": [0, 15]}
    peers_by_rank = [
        {peer for members in sets.values() if rank in members for peer in members}
        for rank in range(16)
    ]
    options = " ".join(
        f"--pset {name}={','.join(map(str, members))}" for name, members in sets.items()
    )
    memory = measure_memory(
        "wireup", f"-N 4 --ppn 4 --wiring full {options}", "sets " + " ".join(sets)
    )
    nodes = compute_expected_bytes([1] * 16, 4, peers_by_rank=peers_by_rank)
    assert get_library_bytes(memory) == max(nodes, key=lambda node: sum(node.values()))


def test_freeing_endpoints_and_finalizing_release_memory():
    freed = measure_memory("wireup", "-N 3 --ppn 2 --wiring full", "freed 4")
    assert get_library_bytes(freed) == compute_expected_bytes([1] * 6, 2)[0]
    assert freed["connection_count"] == 2 * 8 * 8
    finalized = measure_memory("wireup", "-N 3 --ppn 2", "finalized")
    assert finalized["node_peak_bytes"] == finalized["bytes"]["application"]


def test_allocations_outside_mpi_do_not_overlap_library_memory():
    memory = measure_memory("wireup", "-n 1", "outside-mpi")
    assert (
        memory["node_peak_bytes"] == memory["bytes"]["application"] == pytest.approx(1 << 30, 0.01)
    )


@pytest.mark.parametrize("flags", [(), ("-O2", "-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64")])
@pytest.mark.parametrize("compute", ["none", "measured"])
def test_every_allocator_is_counted(flags, compute):
    result = run_self_checking(
        "-n 3 --compute", compute, build_program("tests/programs/memory/allocators.c", *flags)
    )
    expected_bytes = sum(map(int, result.stdout.split()))
    assert result.json["memory"]["bytes"]["application"] == pytest.approx(expected_bytes, rel=0.005)


@pytest.mark.parametrize(
    "scenario, compute, block_count",
    [
        ("sequential", "none", 1),
        ("pairwise-overlap", "none", 2),
        ("simultaneous", "none", 4),
        ("sequential", "measured", 1),
        ("while-computing", "measured", 1),
    ],
)
def test_peak_is_computed_in_simulated_time(scenario, compute, block_count):
    memory = measure_memory("allocation_overlap", "-n 4", scenario, compute)
    assert memory["bytes"]["application"] == pytest.approx(block_count * BLOCK_BYTES, rel=0.005)


def test_thread_demand_is_separated_from_process_demand():
    demand = measure_memory("allocation_overlap", "-n 2 -t 5", "per-thread")["demand"]
    assert demand["process_bytes"] == pytest.approx(3 * BLOCK_BYTES, rel=0.005)
    assert demand["thread_bytes"] == pytest.approx(BLOCK_BYTES, rel=0.005)


def test_unexpected_messages_are_counted_until_received():
    memory = measure_memory("allocation_overlap", "-n 2", "unexpected")
    assert 1000 * 4096 <= memory["bytes"]["unexpected"] <= 1000 * (4096 + 256)


def test_node_memory_may_exceed_host_memory():
    memory = measure_memory("allocation_overlap", "-n 2", "exceeds-host-memory")
    assert memory["bytes"]["application"] == pytest.approx(20000 * BLOCK_BYTES, rel=0.005)
    assert memory["untouched_bytes"] == pytest.approx(20000 * BLOCK_BYTES, rel=0.005)


def test_endpoints_fit_where_processes_do_not_at_similar_speed():
    def run_example(options, endpoints):
        result = run_epsim_json(
            "run",
            "-N 2 --compute none --set node/memory=1.25GiB",
            options,
            build_program("examples/replicated_table.c"),
            endpoints,
        )
        run_result = result.json
        time_s = run_result["time_s"] - run_result["startup_s"]
        assert run_result["memory"]["untouched_bytes"] == 0
        return time_s, run_result["memory"]["fits"], result.stdout

    times, fits, outputs = zip(
        run_example("--ppn 56 -t 1", 1),
        run_example("--ppn 1 -t 56", 56),
        run_example("--ppn 1 -t 56", 1),
    )
    assert fits == (False, True, True)
    assert times[0] < times[1] < 1.1 * times[0] < times[2] / 3
    assert len(set(outputs)) == 1
