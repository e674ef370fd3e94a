"""Cores, OpenMP's environment, and loops that spin or poll."""

import os
import subprocess

import pytest
from harness import (
    PROGRAMS,
    TEMP_DIRECTORY,
    assert_checks_completed,
    build_program,
    run_epsim,
    run_epsim_json,
)

SOURCE_DIRECTORY = "tests/programs/threads"
PORTABLE_SOURCES = sorted(
    source.name
    for source in (PROGRAMS / "threads").glob("*.c")
    if "// native\n" in source.read_text()
)


def build_natively(name):
    program = TEMP_DIRECTORY / f"native-{name}"
    if not program.exists():
        subprocess.run(
            [
                "gcc",
                "-O1",
                "-fopenmp",
                "-I",
                PROGRAMS,
                PROGRAMS / "threads" / name,
                "-o",
                program,
                "-latomic",
            ],
            check=True,
        )
    return program


def make_environment(**variables):
    inherited = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    return inherited | variables


def measure_time_s(options, workload):
    """Returns the minimum simulated time of three runs, since the host's speed varies."""
    program = build_program(f"{SOURCE_DIRECTORY}/workloads.c")
    return min(float(run_epsim("run", options, program, workload).stdout) for _ in range(3))


@pytest.mark.parametrize("name", PORTABLE_SOURCES)
def test_programs_pass_on_native_threads(name):
    result = subprocess.run(
        [build_natively(name)],
        env=make_environment(OMP_NUM_THREADS="3"),
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert result.returncode == 0, result.stderr
    assert_checks_completed(result.stderr, 1)


@pytest.mark.parametrize(
    "variables",
    [
        {},
        {"OMP_SCHEDULE": " Guided , 7 ", "OMP_DYNAMIC": "TRUE", "OMP_MAX_TASK_PRIORITY": "9"},
        {"OMP_SCHEDULE": "monotonic:dynamic", "OMP_NESTED": "true", "OMP_THREAD_LIMIT": "3"},
        {"OMP_NUM_THREADS": "2,3", "OMP_SCHEDULE": "static", "OMP_STACKSIZE": "10 M"},
        {"OMP_CANCELLATION": "true", "OMP_MAX_ACTIVE_LEVELS": "2", "OMP_PROC_BIND": "spread"},
    ],
    ids=str,
)
def test_omp_variables_match_libgomp(variables):
    env = make_environment(**{"OMP_NUM_THREADS": "3"} | variables)
    native = subprocess.run(
        [build_natively("omp_environment.c")],
        env=env,
        check=True,
        capture_output=True,
        text=True,
        timeout=60,
    )
    result = run_epsim(
        "run --compute none", build_program(f"{SOURCE_DIRECTORY}/omp_environment.c"), env=env
    )
    assert result.stdout == native.stdout


@pytest.mark.parametrize(
    "name, value",
    [
        ("OMP_SCHEDULE", "fastest"),
        ("OMP_SCHEDULE", "static,-1"),
        ("OMP_STACKSIZE", "1T"),
        ("OMP_STACKSIZE", "-1"),
        ("OMP_NESTED", "yes\nplease"),
        ("OMP_THREAD_LIMIT", "0"),
    ],
)
def test_invalid_omp_variable_is_reported(name, value):
    result = run_epsim(
        "run -n 2 --quiet",
        build_program(f"{SOURCE_DIRECTORY}/omp_environment.c"),
        status=125,
        env=make_environment(**{name: value}),
    )
    assert result.stderr.startswith(f"epsim: {name} is ") and result.stderr.count("\n") == 1


def make_topology_options(topology):
    return f"-t 16 --set 'node/topology={topology}'"


def test_threads_share_oversubscribed_cores():
    one_core_s, four_cores_s, sixteen_cores_s = (
        measure_time_s(make_topology_options(f"core:{core_count} pu:1"), "compute 16000000")
        for core_count in (1, 4, 16)
    )
    assert 10 < one_core_s / sixteen_cores_s < 20
    assert 3 < one_core_s / four_cores_s < 5


@pytest.mark.parametrize("workload", ["queue", "pipeline"])
def test_threads_synchronizing_through_memory_run_in_parallel(workload):
    baseline_s, parallel_s = (
        measure_time_s(f"-t {thread_count}", f"{workload} 16000000") for thread_count in (1, 8)
    )
    assert 3 < baseline_s / parallel_s < 12


def test_processes_share_oversubscribed_cores():
    baseline_s, oversubscribed_s = (
        measure_time_s(
            f"-n 4 --ppn {ppn} -t 1 --set 'node/topology=core:1 pu:1'", "compute 4000000"
        )
        for ppn in (1, 4)
    )
    assert 3 < oversubscribed_s / baseline_s < 5


def test_compute_is_scaled():
    baseline_s, scaled_s = (
        measure_time_s(f"-t 1 --compute-scale {scale}", "compute 8000000") for scale in (1, 10)
    )
    assert 7 < scaled_s / baseline_s < 14


def test_memory_bound_compute_contends_per_numa_node():
    def measure_memory_bound_s(numa_node_count, fraction):
        return measure_time_s(
            make_topology_options(f"numa:{numa_node_count} core:{16 // numa_node_count} pu:1")
            + f" --set node/saturating-cores=2 --memory-bound {fraction}",
            "compute 16000000",
        )

    baseline_s = measure_memory_bound_s(1, 0)
    assert 5 < measure_memory_bound_s(1, 1) / baseline_s < 10
    assert 3 < measure_memory_bound_s(1, 0.5) / baseline_s < 5.6
    assert 1.3 < measure_memory_bound_s(4, 1) / baseline_s < 2.5


def test_thousands_of_ranks_poll_for_seconds():
    result = run_epsim(
        "run -n 2000 --compute none --time-limit 30",
        build_program(f"{SOURCE_DIRECTORY}/workloads.c"),
        "polling 5",
    )
    assert float(result.stdout) == pytest.approx(5, abs=0.01)


@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
def test_spin_loops_are_deterministic(optimisation):
    program = build_program(f"{SOURCE_DIRECTORY}/workloads.c", optimisation)
    runs = [
        run_epsim_json("run", "-n 2 -t 4 --compute none", program, "token-ring 400")
        for _ in range(3)
    ]
    assert len({(run.stdout, run.json["time_s"]) for run in runs}) == 1


@pytest.mark.parametrize(
    "mode, rank_count, message",
    [
        ("probe", 500, "MPI_Iprobe"),
        ("sleep", 2, "infinite_loops.c"),
        ("clock", 2, "infinite_loops.c"),
        ("count", 2, "MPI_Iprobe"),
        ("spin", 2, "spin loop"),
        ("atomic", 2, "spin loop"),
        ("locks", 1, "waiting for thread 1"),
    ],
)
def test_infinite_wait_is_deadlock(mode, rank_count, message):
    result = run_epsim(
        f"run -n {rank_count} --compute none",
        build_program(f"{SOURCE_DIRECTORY}/infinite_loops.c", "-g"),
        mode,
        status=123,
    )
    assert message in result.stderr


def test_bounded_loop_is_not_deadlock():
    run_epsim(
        "run -n 400 --compute none",
        build_program(f"{SOURCE_DIRECTORY}/infinite_loops.c", "-g"),
        "limit",
    )


def test_long_computation_never_yields():
    result = run_epsim(
        "run --compute none", build_program(f"{SOURCE_DIRECTORY}/infinite_loops.c", "-g"), "compute"
    )
    assert result.stdout == "thread 0 is early\nthread 1 is late\n"


def test_measured_computation_can_be_stopped_by_flag():
    run_epsim(
        "run --time-limit 30",
        build_program(f"{SOURCE_DIRECTORY}/infinite_loops.c", "-g"),
        "stopped",
    )
