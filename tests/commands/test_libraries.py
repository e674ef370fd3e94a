"""mpi/library, and the rules that select the algorithms and costs of collectives."""

import pytest
from harness import build_program, run_epsim, run_epsim_json
from pytest import approx

LIBRARIES = ["openmpi4", "openmpi5", "mpich", "cray-mpich", "intel-mpi"]


def measure_collective_us(options, collective, *sizes_bytes):
    program = build_program("bench/time_collective.c")
    result = run_epsim("run -q --compute none", options, program, collective, *sizes_bytes)
    return [float(line) for line in result.stdout.split()]


def run_streams(options, *arguments):
    program = build_program("tests/programs/net/thread_streams.c")
    return run_epsim_json("run -N 2 --ppn 1 --compute none", options, program, *arguments)


def measure_rate(options, *arguments):
    return float(run_streams(options, *arguments).stdout)


@pytest.mark.parametrize(
    "library, collective, size_bytes, algorithm",
    [
        ("openmpi4", "allreduce", 9996, "doubling"),
        ("openmpi4", "allreduce", 10000, "ring"),
        ("openmpi4", "allgather", 4096, "neighbor-exchange"),
        ("openmpi4", "alltoall", 1024, "linear"),
        ("openmpi5", "allgather", 64, "hierarchical"),
        ("mpich", "allreduce", 65536, "hierarchical"),
        ("mpich", "bcast", 1 << 20, "scatter-ring"),
        ("cray-mpich", "allgather", 4096, "hierarchical"),
        ("cray-mpich", "allgather", 8192, "ring"),
    ],
)
def test_library_selects_algorithm(library, collective, size_bytes, algorithm):
    options = f"-N 4 --ppn 4 --set mpi/library={library}"
    selected = measure_collective_us(options, collective, size_bytes)
    times = [
        measure_collective_us(f"{options} --algorithm {collective}={name}", collective, size_bytes)
        for name in (
            algorithm,
            {"allreduce": "reduce-bcast", "bcast": "binary"}.get(collective, "bruck"),
        )
    ]
    assert selected == times[0] != times[1]


@pytest.mark.parametrize("library", LIBRARIES)
def test_library_marks_the_origin_of_its_values(library):
    text = run_epsim(f"platform show hdr100 --set mpi/library={library}").stdout
    line = next(line for line in text.splitlines() if "mpi/lock-handoff" in line)
    assert ("measured" if library in ("mpich", "intel-mpi") else "assumed") in line
    assert measure_collective_us(f"-n 6 --set mpi/library={library}", "alltoall", 8)[0] > 0


def test_factors_scale_only_the_matching_calls():
    rules = "alltoall default bytes=32KiB.. ppn=4 transfer=3; all default nodes=1 shm=2 copy=2"
    options = f"--set 'mpi/collectives={rules}'"
    plain = measure_collective_us("-N 4 --ppn 4", "alltoall", 16384, 131072)
    scaled = measure_collective_us(f"-N 4 --ppn 4 {options}", "alltoall", 16384, 131072)
    assert scaled == [plain[0], approx(3 * plain[1], rel=0.15)]
    plain = measure_collective_us("-n 8 -t 1", "allreduce", 65536)
    assert measure_collective_us(f"-n 8 -t 1 {options}", "allreduce", 65536) == [
        approx(2 * plain[0], rel=0.02)
    ]


def test_scale_rules_multiply_up_to_the_first_final_factors():
    def measure_us(rules):
        return measure_collective_us(
            f"-N 2 --ppn 4 --set 'mpi/collectives=allgather ring; {rules}'", "allgather", 8
        )

    assert measure_us(
        "allgather scale shm=2; allgather scale algorithm=bruck shm=5;"
        "allgather scale total=64 shm=1.5;"
        "allgather default algorithm=ring shm=3 overhead=2; allgather scale shm=7"
    ) == measure_us("allgather default shm=9 overhead=2")


@pytest.mark.parametrize(
    "collective, algorithm, setting, added_us",
    [
        ("allgather", "bruck", "mpi/block-cost=1us", 16),
        ("alltoall", "bruck", "mpi/block-cost=1us", 16 * 4 / 2),
        ("allgather", "hierarchical", "mpi/allgather-bandwidth=1MBps", 16 * 8),
        ("allgather", "ring", "mpi/allgather-bandwidth=1MBps", 0),
        ("bcast", "binomial", "mpi/collective-jitter=3", 0),
    ],
)
def test_cost_of_blocks(collective, algorithm, setting, added_us):
    options = f"-N 4 --ppn 4 --algorithm {collective}={algorithm}"
    [plain_us] = measure_collective_us(options, collective, 8)
    assert measure_collective_us(f"{options} --set {setting}", collective, 8) == [
        approx(plain_us + added_us, abs=0.01)
    ]


def test_jitter_scales_overheads_by_node_count():
    for node_count, factor in [(2, 1), (6, 2)]:
        times_us = [
            measure_collective_us(f"-N {node_count} --ppn 4 --set '{setting}'", "allreduce", 8)
            for setting in (
                "mpi/collective-jitter=4:1 8:3",
                f"mpi/collectives=allreduce default shm={factor} overhead={factor}",
            )
        ]
        assert times_us[0] == times_us[1]


def test_measured_rules_apply_only_to_their_library():
    measured = "--set mpi/measured-library=mpich --set 'mpi/measured-collectives=all default shm=9'"
    for library, applies in [("mpich", True), ("openmpi5", False)]:
        options = f"-n 4 --set mpi/library={library}"
        plain = measure_collective_us(options, "allreduce", 8)
        assert (measure_collective_us(f"{options} {measured}", "allreduce", 8) != plain) == applies


@pytest.mark.parametrize(
    "rule, message",
    [
        ("allreduce", "expected a collective and an algorithm"),
        ("allreduse ring", "'allreduse' is not one of"),
        ("allreduce rung", "allreduce has no algorithm 'rung'"),
        ("allreduce ring size=8", "'size=8' is neither"),
        ("allreduce ring bytes=8..4", "the range of bytes is empty"),
        ("allreduce ring shm=0", "shm must be from"),
        ("allreduce scale algorithm=rung shm=2", "allreduce has no algorithm 'rung'"),
        ("allreduce ring algorithm=ring", "only after default or scale"),
        ("alltoallv swap bytes=..8", "differs between ranks"),
    ],
)
def test_invalid_rule_is_refused(rule, message):
    program = build_program("bench/time_collective.c")
    result = run_epsim(f"run --set 'mpi/collectives={rule}'", program, status=125)
    assert f"mpi/collectives: rule '{rule}': " in result.stderr and message in result.stderr


def test_thread_multiple_adds_its_cost_to_each_message():
    single, multiple = (measure_rate("-t 1", level, "world") for level in ("single", "multiple"))
    assert 1 / multiple - 1 / single == approx(24e-9, rel=0.05)


@pytest.mark.parametrize("kind", ["idup", "inter"])
def test_idup_and_intercommunicators_share_the_first_context(kind):
    options = "-t 4 --context-per communicator"
    shared = measure_rate(options, "multiple", "world")
    assert measure_rate(options, "multiple", kind) == approx(shared, rel=0.05)
    assert measure_rate(options, "multiple", "dup") > 10 * shared
    assert (
        measure_rate(f"{options} --set mpi/context-communicators=all", "multiple", kind)
        > 10 * shared
    )


def test_library_sets_the_costs_of_threads():
    options = "--context-per communicator --set mpi/crowding=none --set mpi/library=intel-mpi"
    gap_s = 1 / measure_rate(f"{options} -t 1", "multiple", "dup")
    assert 1 / measure_rate(f"{options} -t 2", "multiple", "world") == approx(
        gap_s + 365e-9, rel=0.05
    )
    assert 2 / measure_rate(f"{options} -t 2", "multiple", "dup") == approx(gap_s * 1.29, rel=0.05)


@pytest.mark.parametrize("library, exceeds_limit", [("openmpi5", True), ("mpich", False)])
def test_result_says_when_the_library_has_too_few_contexts(library, exceeds_limit):
    result = run_streams(f"-t 4 -e 4 --set mpi/library={library}", "multiple", "world")
    assert result.json["library"]["exceeds_limit"] == exceeds_limit
    assert ("the real MPI library gives one at most 1" in result.stderr) == exceeds_limit


def test_library_is_an_axis():
    program = build_program("tests/programs/net/thread_streams.c")
    options = "-N 2 --split 1x2x2 --compute none --set mpi/library=mpich,openmpi4"
    result = run_epsim_json("sweep", options, program, "multiple world")
    assert [point["library"]["name"] for point in result.json["points"]] == ["mpich", "openmpi4"]
    assert "the real MPI library gives one at most 1" in result.stdout
