"""`epsim calibrate` on collectives and threads, measured by simulating a known platform."""

import re
import statistics

import pytest
from harness import ROOT, build_program, run_epsim
from pytest import approx
from test_calibrate import run_calibrate
from test_calibrate_inputs import CSV_HEADER, CSV_PINGPONG, get_property, write_platform
from test_libraries import measure_collective_us

SIZES_BYTES = [8 << power for power in range(10)]
PPN = 8


def measure_csv(platform, collective):
    rows = []
    for node_count in (1, 2, 4):
        times_us = measure_collective_us(
            f"{platform} -N {node_count} --ppn {PPN}", collective, *SIZES_BYTES
        )
        rows += [
            f"{collective},{node_count},{PPN},{size},{us}\n"
            for size, us in zip(SIZES_BYTES, times_us)
        ]
    return CSV_HEADER + "".join(rows)


def create_reference(tmp_path, options, rules):
    """Returns the options that select a known platform with the measured `rules`."""
    run_calibrate(tmp_path, [CSV_PINGPONG], options, "-o", tmp_path / "reference.xml")
    return f"-p {tmp_path / 'reference.xml'} --set 'mpi/measured-collectives={rules}'"


def assert_prediction(reference, fitted, collective, node_count, tolerance):
    expected, actual = (
        measure_collective_us(f"{name} -N {node_count} --ppn {PPN}", collective, *SIZES_BYTES)
        for name in (reference, f"-p {fitted}")
    )
    errors = [abs(time_us / expected_us - 1) for time_us, expected_us in zip(actual, expected)]
    assert statistics.median(errors) < tolerance and max(errors) < 0.35, errors


@pytest.mark.parametrize(
    "library, rules",
    [
        ("mpich", "allgather ring shm=4 transfer=3"),
        ("cray-mpich", "allgather default shm=4 transfer=3"),
        ("intel-mpi", "alltoall default shm=4 transfer=3"),
        ("openmpi4", "allreduce default shm=4 transfer=3"),
        ("openmpi5", "bcast default shm=4 transfer=3"),
        # The library switches by the total size, so at smaller blocks on more nodes.
        (
            "openmpi4",
            "allgather default algorithm=doubling shm=4 copy=3 overhead=3 transfer=3;"
            "allgather default shm=1",
        ),
        # A protocol switches by the size of a message, which holds all the blocks.
        ("intel-mpi", "allgather scale total=8KiB.. shm=2 copy=2 overhead=2 transfer=2 block=2"),
    ],
)
def test_four_nodes_predict_more(tmp_path, library, rules):
    options, collective = f"--cores {PPN} --library {library}", rules.split()[0]
    reference = create_reference(tmp_path, options, rules)
    fitted = write_platform(tmp_path, [CSV_PINGPONG, measure_csv(reference, collective)], options)
    for node_count, tolerance in [(4, 0.05), (16, 0.12)]:
        assert_prediction(reference, fitted, collective, node_count, tolerance)


def test_an_outlier_is_reported_and_not_extrapolated(tmp_path):
    options = f"--cores {PPN} --library intel-mpi"
    reference = create_reference(tmp_path, options, "alltoall default shm=4 transfer=2")
    text = re.sub(
        rf"(alltoall,4,{PPN},(?:8|1024),)(.*)",
        lambda match: f"{match[1]}{5 * float(match[2])}",
        measure_csv(reference, "alltoall"),
    )
    fitted = tmp_path / "fitted.xml"
    result = run_calibrate(tmp_path, [CSV_PINGPONG, text], options, "-o", fitted)
    assert "for other node counts, 2 times" in result.stderr
    assert_prediction(reference, fitted, "alltoall", 12, 0.12)


def test_measured_placements_reproduce_their_times(tmp_path):
    times_us = {1: [3.0, 3.0, 9.0], 2: [9.0, 60.0, 20.0], 4: [14.0, 18.0, 45.0]}
    sizes_bytes = [8, 64, 512]
    text = CSV_HEADER + "".join(
        f"Allgather,{node_count},8,{size},{us}\n"
        for node_count, row in times_us.items()
        for size, us in zip(sizes_bytes, row)
    )
    fitted = write_platform(tmp_path, [text], "--cores 8 --library intel-mpi")
    for node_count, expected in times_us.items():
        actual = measure_collective_us(
            f"-p {fitted} -N {node_count} --ppn 8", "allgather", *sizes_bytes
        )
        assert actual == approx(expected, rel=0.08)


def test_contexts_of_the_preceding_barrier_count_as_active(tmp_path):
    text = CSV_HEADER + "Allgather,2,8,4096,90\nAllgather,4,8,4096,200\n"
    options = "--cores 8 --library intel-mpi --set mpi/crowded-overhead=10us"
    fitted = write_platform(tmp_path, [text], options)
    assert measure_collective_us(f"-p {fitted} -N 2 --ppn 8", "allgather", 4096) == [
        approx(90, rel=0.04)
    ]


def test_each_format_of_a_collective_gives_the_same_platform(tmp_path):
    times_us = {2: 5.25, 4: 7.5}
    csv = CSV_HEADER + "".join(f"Allreduce,{nodes},8,64,{us}\n" for nodes, us in times_us.items())
    osu = "".join(
        f"# epsim: nodes={nodes} ppn=8\n# OSU MPI Allreduce Latency Test\n64 {us} 1.0 9.0 1000\n"
        for nodes, us in times_us.items()
    )
    imb = "".join(
        f"# Benchmarking Allreduce\n# #processes = {8 * nodes}\n64 1000 1.0 9.0 {us}\n"
        for nodes, us in times_us.items()
    )
    platforms = {run_calibrate(tmp_path, [text], "--cores 8").stdout for text in (csv, osu, imb)}
    assert len(platforms) == 1 and "allreduce, 4 x 8 ranks" in platforms.pop()


@pytest.mark.parametrize(
    "row",
    [
        "Sendrecv,1,4",
        "Sendrecv,2,4",
        "Sendrecv,2,1",
        "Barrier,2,4",
        "Reduce,1,2",
        "Gatherv,3,5",
        "Scatter,2,1",
        "Alltoallv,2,3",
        "Allgatherv,3,1",
    ],
)
def test_any_single_row_calibrates(tmp_path, row):
    result = run_calibrate(
        tmp_path, [f"{CSV_HEADER}{row},{0 if 'Barrier' in row else 8},9.5\n"], "--library mpich"
    )
    assert get_property(result.stdout, "mpi/library") == "mpich" and result.stderr == ""


def test_unknown_library_is_refused(tmp_path):
    assert "openmpi4" in run_calibrate(tmp_path, [CSV_PINGPONG], "--library lam", status=125).stderr


def read_values(platform):
    text = run_epsim("platform show", platform).stdout
    scales = {"ns": 1e-9, "us": 1e-6, "B": 1, "KiB": 2**10, "MiB": 2**20, "": 1}
    pattern = r"^ +(\S+/\S+) +\S+ +(?:\S+:)?([\d.]+)(ns|us|B|KiB|MiB|)(?: |$)"
    return {
        name: float(value) * scales[unit] for name, value, unit in re.findall(pattern, text, re.M)
    }


def test_benchmark_recovers_the_platform(tmp_path):
    known = {
        "mpi/lock-handoff": "600ns",
        "mpi/lock-waiter": "200ns",
        "mpi/thread-multiple-cost": "80ns",
        "mpi/multi-context-slowdown": "1.3",
        "mpi/send-overhead": "300ns",
        "mpi/recv-overhead": "200ns",
        "shm/latency": "250ns",
        "shm/overhead": "120ns",
        "memory/process": "50MiB",
        "memory/shm-pair": "256KiB",
        "memory/connection": "128KiB",
    }
    platform = f"{ROOT}/bench/cluster.xml --set node/cores=4 " + " ".join(
        f"--set {name}={value}" for name, value in known.items()
    )
    program = build_program("examples/calibration/measure.c")
    texts = [
        run_epsim("run -q --compute none -p", platform, options, program, arguments).stdout
        for options, arguments in [
            ("-N 2 --ppn 4", "messages 2 1024"),
            ("-N 2 --ppn 1 --context-per communicator", "threads 8"),
            *((f"--ppn {ppn} -N {nodes}", "memory") for ppn in (1, 2, 4) for nodes in (1, 2)),
        ]
    ]
    expected, actual = read_values(platform), read_values(
        write_platform(tmp_path, ["".join(texts)], "--cores 4")
    )
    assert {name: actual[name] for name in known} == approx(
        {name: expected[name] for name in known}, rel=0.15
    )


def test_resident_memory_is_fitted(tmp_path):
    def get_bytes(node_count, ppn):
        return 30 * 2**20 + (8192 + 352) * (ppn - 1) + (32768 + 352) * (node_count - 1) * ppn

    text = CSV_HEADER + "".join(
        f"ResidentMemory,{nodes},{ppn},{get_bytes(nodes, ppn)},\n"
        for nodes in (1, 2)
        for ppn in (1, 8, 16)
    )
    platform = run_calibrate(tmp_path, [text]).stdout
    names = ["process", "context", "shm-pair", "connection"]
    assert [get_property(platform, f"memory/{name}") for name in names] == [
        "26MiB",
        "4MiB",
        "8KiB",
        "32KiB",
    ]


def test_multithreaded_latency_gives_the_handoff(tmp_path):
    text = (
        "# OSU MPI Multi-threaded Latency Test v7.5\n# Number of Sender threads: 1\n"
        "# Number of Receiver threads: 2\n8 2.448\n"
    )
    assert (
        get_property(run_calibrate(tmp_path, [CSV_PINGPONG, text]).stdout, "mpi/lock-handoff")
        == "800ns"
    )
