"""The simulated time and memory of MPI-IO and POSIX file access."""

import pytest
from harness import build_program, run_epsim_json, run_self_checking

# The program writes 1 MiB per process, which takes a client 1 s.
SLOW_CLIENT = "--set storage/node-bandwidth=1MiBps"


@pytest.fixture
def run_timing(tmp_path):
    def run(options, mode):
        program = build_program("tests/programs/io/timing.c")
        result = run_self_checking(options, program, mode, cwd=tmp_path)
        result.time_s = max(map(float, result.stdout.split()))
        return result

    return run


@pytest.mark.parametrize("mode", ["mpi", "write", "pwrite", "fwrite", "fprintf", "append"])
def test_processes_share_the_bandwidth_of_their_node(run_timing, mode):
    result = run_timing(f"-N 2 --ppn 2 --compute none {SLOW_CLIENT}", mode)
    assert result.time_s == pytest.approx(2, rel=0.01)
    assert 5.9 < result.json["spent_s"]["storage"] < 8.1


@pytest.mark.parametrize("mode", ["mpi-collective", "write"])
def test_nodes_share_the_file_system(run_timing, mode):
    result = run_timing("-N 4 --ppn 1 --compute none --set storage/bandwidth=1MiBps", mode)
    assert result.time_s == pytest.approx(4, rel=0.01)


@pytest.mark.parametrize("mode", ["mpi", "write", "fprintf"])
def test_open_write_and_close_each_take_a_round_trip(run_timing, mode):
    result = run_timing(f"-n 1 --compute none {SLOW_CLIENT} --set storage/latency=1s", mode)
    assert result.time_s == pytest.approx(4, rel=0.01)


@pytest.mark.parametrize("mode, range_count", [("mpi-strided", 256), ("mpi-strided-collective", 1)])
def test_only_independent_access_pays_per_range(run_timing, mode, range_count):
    result = run_timing("-n 1 --compute none --set storage/node-latency=1s", mode)
    assert result.time_s == pytest.approx(2 + range_count, abs=0.01)


def test_nonblocking_access_overlaps(run_timing):
    result = run_timing(f"-n 1 --compute none {SLOW_CLIENT}", "mpi-overlap")
    assert result.time_s == pytest.approx(1, rel=0.01)
    assert result.json["spent_s"]["storage"] == pytest.approx(0.5, rel=0.01)


@pytest.mark.parametrize(
    "options, mode", [("", "write"), ("", "fwrite"), (SLOW_CLIENT, "write-null")]
)
def test_posix_access_takes_no_time_without_storage(run_timing, options, mode):
    result = run_timing(f"-n 1 --compute none {options}", mode)
    assert result.json["spent_s"]["storage"] == 0 and result.time_s < 1e-6


def test_mpi_access_is_timed_by_default(run_timing):
    result = run_timing("-n 1 --compute none", "mpi")
    assert result.time_s == pytest.approx(3 * 205e-6 + 2**20 / 2e9, rel=0.01)
    assert "waiting for storage" in result.stderr


@pytest.mark.parametrize(
    "shape, arguments, expected_mib",
    [
        ("-N 1 --ppn 3", "interleaved collective", 16),
        ("-N 1 --ppn 3", "interleaved collective cb_buffer_size 2097152", 2),
        ("-N 2 --ppn 1", "interleaved collective", 8),
        ("-N 2 --ppn 1", "interleaved collective cb_nodes 1", 16),
        ("-N 1 --ppn 2", "blocks collective", 0),
        ("-N 1 --ppn 2", "interleaved independent", 2 * 4),
        ("-N 1 --ppn 2", "blocks independent", 0),
    ],
)
def test_library_buffers_count_as_mpi_objects(tmp_path, shape, arguments, expected_mib):
    program = build_program("tests/programs/io/buffers.c")
    result = run_epsim_json("run", shape, "--compute none", program, arguments, cwd=tmp_path).json
    assert result["memory"]["bytes"]["mpi_objects"] / 2**20 == pytest.approx(
        expected_mib, abs=0.02
    )
