"""--profile: the critical path, waiting, the diagnosis, allocation sites and a sweep's verdict."""

import os
import re
import subprocess

import pytest
from harness import (
    EPSIM,
    ROOT,
    build_program,
    list_self_checking_runs,
    run_epsim,
    run_epsim_json,
    run_self_checking,
)

PLANTED = "tests/programs/profile/planted_causes.c"
WAIT_STATES = "tests/programs/profile/wait_states.c"
ALLOCATIONS = "tests/programs/profile/allocation_sites.c"
LIBRARY_CALLS = "tests/programs/profile/library_calls.c"
DEPENDENCES = "tests/programs/profile/dependences.c"
EXCHANGE = "tests/programs/traces/exchange.c"
NO_SETUP = "--set mpi/init-time=0s --set mpi/connect-time=0s"
CONTEXT_OPTIONS = f"-N 2 --ppn 1 -t 8 --compute none {NO_SETUP}"


def get_source_line(source, location):
    return (ROOT / source).read_text().splitlines()[int(location.split(":")[1]) - 1]


def run_profiled(options, source, *arguments):
    return run_epsim_json("run --profile", options, build_program(source), *arguments)


def assert_path_is_complete(result):
    times = [entry["time_s"] for entry in result["critical_path"]]
    assert times == sorted(times, reverse=True)
    assert sum(times) == pytest.approx(result["time_s"], rel=1e-9)
    keys = [(entry["function"], entry["rank"]) for entry in result["critical_path"]]
    assert len(set(keys)) == len(keys)


@pytest.mark.parametrize(
    "name, cause, options",
    [
        ("serial", "serial function", "-n 4 -t 1"),
        ("imbalance", "loop imbalance", "-n 1 -t 4"),
        ("sender", "late sender", "-n 4 -t 1"),
        ("context", "shared context", CONTEXT_OPTIONS),
        ("link", "saturated link", "-N 2 --ppn 4 -t 1 --compute none"),
        ("memory", "memory-bound loop", "-N 1 --ppn 32 -t 1"),
    ],
)
def test_first_line_names_planted_cause(name, cause, options):
    result = run_profiled(options, PLANTED, name)
    line = re.search(r"diagnosis +([^:]+): .* at (\S+)", result.stderr)
    assert line[1] == cause and f"/* {name} */" in get_source_line(PLANTED, line[2])
    assert_path_is_complete(result.json)


@pytest.mark.parametrize(
    "name, options, removed_options",
    [
        ("context", CONTEXT_OPTIONS, CONTEXT_OPTIONS + " -e 8"),
        ("link", "-N 2 --ppn 4 -t 1 --compute none", "-N 8 --ppn 1 -t 1 --compute none"),
    ],
)
def test_removing_cause_gains_prediction(name, options, removed_options):
    before = run_profiled(options, PLANTED, name).json["profile"]
    after = run_profiled(removed_options, PLANTED, name).json["profile"]
    gain_s = before["run_s"] - after["run_s"]
    assert before["diagnosis"][0]["gain_s"] == pytest.approx(gain_s, rel=0.15)


@pytest.mark.parametrize(
    "kind, shape, argument, waiter_count",
    [
        ("late_sender", "-N 2 --ppn 1 -t 1", "", 1),
        ("late_sender", "-N 2 --ppn 1 -t 1", "poll", 1),
        ("late_receiver", "-N 2 --ppn 1 -t 1", "", 1),
        ("collective", "-N 2 --ppn 4 -t 1", "", 7),
        ("parallel_imbalance", "-n 1 -t 4", "", 3),
        ("serial_section", "-n 1 -t 4", "", 3),
        ("thread_sync", "-n 1 -t 2", "", 1),
    ],
)
def test_waiting_is_classified_and_charged_to_its_cause(kind, shape, argument, waiter_count):
    result = run_profiled(f"{shape} --compute none {NO_SETUP}", WAIT_STATES, kind, argument).json
    expected_s = pytest.approx(0.01 * waiter_count, rel=0.02)
    assert result["profile"]["waiting_s"][kind] == expected_s
    causes = [c for w in result["profile"]["waits"] if w["kind"] == kind for c in w["causes"]]
    assert sum(c["time_s"] for c in causes if c["function"] == "delay_thread") == expected_s
    assert_path_is_complete(result)


@pytest.mark.parametrize("compute", ["none", "measured"])
@pytest.mark.parametrize(
    "scenario, kind",
    [
        ("probe", "late_sender"),
        ("probe-poll", "late_sender"),
        ("partition", "late_sender"),
        ("partition-poll", "late_sender"),
        ("partition-receiver", "late_receiver"),
        ("fence", "collective"),
        ("epoch", "late_sender"),
        ("epoch-poll", "late_sender"),
        ("epoch-target", "late_receiver"),
        ("lock", "window_lock"),
        ("put-flag", "late_sender"),
        ("put-flag-poll", "late_sender"),
        ("shared-flag", "late_sender"),
        ("shared-flag-poll", "late_sender"),
        ("thread", "thread_sync"),
        ("thread-yield", "thread_sync"),
    ],
)
def test_path_follows_dependence(scenario, kind, compute):
    shape = "-n 1 -t 2" if "thread" in scenario else "-N 1 --ppn 2 -t 1"
    result = run_profiled(f"{shape} --compute {compute} {NO_SETUP}", DEPENDENCES, scenario).json
    times = {entry["function"]: entry["time_s"] for entry in result["critical_path"]}
    assert [times.get("delay_thread"), times["finish_work"]] == pytest.approx([0.01, 0.02], 0.01)
    assert result["profile"]["waiting_s"][kind] >= 0.0098
    assert_path_is_complete(result)


@pytest.mark.parametrize(
    "kind, shape, expected",
    [
        ("collective", "-n 4 -t 1", {"load_balance": 0.75, "openmp": 1}),
        ("parallel_imbalance", "-n 1 -t 4", {"load_balance": 1, "openmp": 0.75}),
    ],
)
def test_efficiencies(kind, shape, expected):
    result = run_profiled(f"{shape} --compute none", WAIT_STATES, kind).json
    expected = expected | {"parallel": 0.75, "serialization": 1, "transfer": 1}
    efficiency = result["profile"]["efficiency"]
    assert {key: efficiency[key] for key in expected} == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("source, options", dict(list_self_checking_runs()).items())
def test_path_of_every_test_program_adds_up(source, options):
    assert_path_is_complete(run_self_checking("--profile", options, build_program(source)).json)


@pytest.mark.parametrize("scenario, verb", [("library", "scramble"), ("copies", "copy")])
def test_library_time_is_charged_to_its_caller(scenario, verb):
    path = run_profiled("-n 1 -t 1", LIBRARY_CALLS, scenario).json["critical_path"]
    times = {entry["function"]: entry["time_s"] for entry in path}
    assert times[f"{verb}_long_array"] > times[f"{verb}_short_array"] > 2 * times["get_rank"]


def test_work_after_consecutive_mpi_wrappers_is_counted_not_timed():
    result = run_epsim_json("run -n 1 -t 1", build_program(LIBRARY_CALLS), "wrappers").json
    assert result["compute"]["timed_s"] < 30e-6


def test_profiling_preserves_results_and_survives_compaction():
    arguments = ("-N 2 --ppn 2 -t 3 --compute none", build_program(EXCHANGE), "5000")
    result = run_epsim_json("run --profile", *arguments).json
    assert_path_is_complete(result)
    spans = result["profile"]["timeline"]
    assert len(spans) <= 1025 and spans[-1]["end_s"] == result["time_s"]
    assert [span["start_s"] for span in spans] == [0] + [span["end_s"] for span in spans[:-1]]
    del result["profile"], result["critical_path"]
    assert result == run_epsim_json("run", *arguments).json


def test_memory_use_is_independent_of_run_length():
    def measure_peak_kib(round_count):
        options = "run --profile -q -N 2 --ppn 2 -t 3 --compute none".split()
        child = subprocess.Popen([EPSIM, *options, build_program(EXCHANGE), str(round_count)])
        _, status, usage = os.wait4(child.pid, 0)
        assert status == 0
        return usage.ru_maxrss

    assert measure_peak_kib(40000) < measure_peak_kib(4000) + 1024


def test_allocation_sites_and_replication():
    memory = run_profiled("-N 1 --ppn 4 -t 1", ALLOCATIONS).json["profile"]["memory"]
    sites = {
        re.search(r"/\* (\w+)", get_source_line(ALLOCATIONS, site["caller_location"]))[1]: [
            site[key] / 2**20 for key in ("peak_bytes", "replicated_bytes", "shareable_bytes")
        ]
        for site in memory["sites"]
    }
    assert sites == {"table": [16, 16, 12], "private": [8, 0, 0], "list": [4, 0, 0]}


def test_report_has_diagnosis(tmp_path):
    page = tmp_path / "run.html"
    run_epsim("run --profile", CONTEXT_OPTIONS, "--report", page, build_program(PLANTED), "context")
    assert re.search(r"<td>shared context<td>\w+<td>planted_causes.c:\d+", page.read_text())


def test_verdict_names_loss_and_call_sites():
    result = run_epsim_json(
        "sweep --profile -e 1,8", CONTEXT_OPTIONS, build_program(PLANTED), "context"
    )
    text = " ".join(result.json["verdict"]["text"])
    assert re.search(r"loses .* in run_shared_context \(mainly context lock waits\)", text)
    assert re.search(r"Endpoints would gain .* MPI_\w+ in run_shared_context at planted", text)
