"""One-sided times, counts and reports, and the fatal error message."""

import subprocess

import pytest
from harness import EPSIM, ROOT, build_program, run_epsim, run_epsim_json

SOURCE = "tests/programs/rma/scenarios.c"
TWO_NODES = "-N 2 --ppn 1 --compute none"
WINDOW_BYTES = 1 << 24
REPEAT_COUNT = 100

OVERHEAD_S = 140e-9
ROUTE_S = 2 * 500e-9
BYTES_PER_S = 10e9


@pytest.fixture
def measure_transfer_times(tmp_path):
    platform = tmp_path / "plain.xml"
    platform.write_text(
        '<platform version="4.1"><cluster id="c" prefix="n" suffix="" '
        f'radical="0-1" speed="1Gf" bw="{BYTES_PER_S}Bps" lat="{ROUTE_S / 2}s">'
        f'<prop id="mpi/send-overhead" value="{OVERHEAD_S}s"/>'
        "</cluster></platform>"
    )

    def run_transfers(size_bytes, options=""):
        result = run_epsim(
            "run -p", platform, TWO_NODES, options, build_program(SOURCE), f"time {size_bytes}"
        )
        return [float(line) for line in result.stdout.split()]

    return run_transfers


@pytest.mark.parametrize("size_bytes", [8, 1 << 22])
def test_put_and_get_take_one_round_trip_with_sleeping_target(measure_transfer_times, size_bytes):
    expected_s = OVERHEAD_S + 2 * ROUTE_S + size_bytes / BYTES_PER_S
    assert measure_transfer_times(size_bytes) == pytest.approx([expected_s, expected_s], rel=0.02)


def test_overhead_applies_only_to_origin(measure_transfer_times):
    baseline_times = measure_transfer_times(8)
    assert measure_transfer_times(8, "--set mpi/recv-overhead=9us") == pytest.approx(
        baseline_times, rel=1e-3
    )
    expected_times = [time + 1e-6 for time in baseline_times]
    assert measure_transfer_times(8, "--set mpi/send-overhead=1140ns") == pytest.approx(
        expected_times, rel=1e-3
    )


def test_operations_and_window_memory_are_counted():
    idle = run_epsim_json("run", TWO_NODES, build_program(SOURCE), "idle").json
    busy = run_epsim_json("run", TWO_NODES, build_program(SOURCE), "time 1000").json
    assert busy["messages"]["count"] - idle["messages"]["count"] == 2 * REPEAT_COUNT
    assert busy["messages"]["bytes"] - idle["messages"]["bytes"] == 2 * REPEAT_COUNT * 1000
    assert idle["memory"]["bytes"]["application"] == pytest.approx(WINDOW_BYTES, rel=0.05)


@pytest.mark.parametrize(
    "scenario, expected_fragments",
    [
        ("lock-cycle", ["MPI_Win_lock", "the lock of rank 0", "the lock of rank 1"]),
        ("poll", ["MPI_Win_sync", "a change to the window's memory"]),
    ],
)
def test_deadlock_report_names_awaited_condition(scenario, expected_fragments):
    result = run_epsim("run", TWO_NODES, build_program(SOURCE), scenario, status=123)
    assert [fragment for fragment in expected_fragments if fragment not in result.stderr] == []


def test_endless_polling_of_a_remote_window_is_reported():
    command = [EPSIM, "run", "-N2", "--time-limit=100", build_program(SOURCE), "spin-lock", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        warning = process.stderr.readline() + process.stderr.readline()
        process.kill()
    assert "possible deadlock" in warning and "in MPI_Fetch_and_op at scenarios.c" in warning


def test_polling_that_a_sleeping_rank_will_end_is_not_reported():
    result = run_epsim_json("run", TWO_NODES, build_program(SOURCE), "spin-lock 6")
    assert result.json["messages"]["count"] > 1 << 21 and "deadlock" not in result.stderr


@pytest.mark.parametrize("store, tolerance", [("volatile", 0.001), ("plain", 0.1)])
def test_remote_rank_sees_a_store_after_the_preceding_computation(store, tolerance):
    output = run_epsim("run -N 2", build_program(SOURCE), "stored-flag", store).stdout
    first_s, second_s = map(float, output.split())
    assert first_s == pytest.approx(second_s, rel=tolerance)


def test_fatal_message_names_rank_call_argument_and_line():
    lines = (ROOT / SOURCE).read_text().splitlines()
    line_number = next(n for n, line in enumerate(lines, 1) if "/* fatal */" in line)
    result = run_epsim("run", TWO_NODES, build_program(SOURCE), "overrun", status=48)
    message = result.stderr.splitlines()[0]
    assert message.startswith(
        f"epsim: rank 1: MPI_Put at scenarios.c:{line_number}: "
        f"target_disp is {WINDOW_BYTES - 4},"
    )
    assert message.endswith("(MPI_ERR_RMA_RANGE)")
