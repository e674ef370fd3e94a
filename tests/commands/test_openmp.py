"""OpenMP's exported symbols, refused calls, directives and affinity."""

import os
import subprocess

import pytest
from harness import BUILD, build_program, run_epsim, run_epsim_json

AFFINITY_SOURCE = "tests/programs/threads/omp_affinity.c"
MISUSE_SOURCE = "tests/programs/threads/omp_misuse.c"


@pytest.mark.parametrize(
    "case, call, reason",
    [
        ("task_flag", "GOMP_task", "unknown flag 0x100000"),
        ("taskloop_flag", "GOMP_taskloop", "unknown flag 0x100000"),
        ("parallel_flag", "GOMP_parallel", "unknown flag 0x8"),
        ("target_flag", "GOMP_target_ext", "unknown flag 0x10"),
        ("target_argument", "GOMP_target_ext", "unknown argument 9"),
        ("teams_flag", "GOMP_teams_reg", "unknown flag 0x1"),
        ("cancel_flag", "omp cancel", "unknown flag 0x10"),
        ("schedule_kind", "GOMP_loop_start", "unknown schedule kind 7"),
        ("dependence_kind", "a depend clause", "kind 6 is unknown"),
        ("destroyed_depend_object", "a depend clause", "not initialized"),
        ("invalid_device", "omp target", "omp_invalid_device"),
        ("fulfilled_event", "omp_fulfill_event", "already fulfilled"),
        ("affinity_format", "an affinity routine", '"%q" has an invalid field'),
        ("interop", "GOMP_interop", "requires a device"),
    ],
)
def test_unsupported_call_is_refused_by_name(case, call, reason):
    stderr = run_epsim("run -q -n 1", build_program(MISUSE_SOURCE), case, status=125).stderr
    assert f"rank 0 called {call}" in stderr and reason in stderr


def test_error_directive_prints_and_exits():
    result = run_epsim("run -q -n 1", build_program(MISUSE_SOURCE), "error_directive", status=1)
    assert result.stderr.splitlines()[:2] == [
        "warning: error directive encountered: first",
        "fatal error: error directive encountered",
    ]


def list_openmp_symbols(library):
    table = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    names = (line.split()[2].split("@")[0] for line in table.splitlines() if " T " in line)
    return {name for name in names if name.startswith(("omp_", "GOMP_")) and "PLUGIN" not in name}


def test_every_libgomp_symbol_is_exported():
    libgomp = subprocess.check_output(["gcc", "-print-file-name=libgomp.so"], text=True).strip()
    expected = list_openmp_symbols(libgomp)
    assert len(expected) > 300
    assert expected - list_openmp_symbols(BUILD / "lib" / "libepsim.so") == set()


def run_with_variables(source, arguments, status=0, options="-n 1 -t 8", **variables):
    """Runs `source` on a node with 2 packages, 4 NUMA nodes and 8 cores."""
    return run_epsim(
        f"run -q {options} --set 'node/topology=package:2 numa:2 core:2 pu:1'",
        build_program(source),
        arguments,
        status=status,
        env={name: value for name, value in os.environ.items() if "OMP_" not in name} | variables,
    )


@pytest.mark.parametrize(
    "places, expected",
    [
        ("threads", "0 1 2 3 4 5 6 7"),
        (" Cores (3)\r", "0 1 2"),
        ("numa_domains", "0,1 2,3 4,5 6,7"),
        ("sockets", "0,1,2,3 4,5,6,7"),
        ("{0:2}:3:2", "0,1 2,3 4,5"),
        ("{ 0 : 4 , !1 }, {7:2:-2}, 6", "0,2,3 5,7 6"),
        ("{7}:4:-1,!{6}", "7 5 4"),
        ("{6:4}:2:4", "6,7"),
    ],
)
def test_places_follow_the_variable(places, expected):
    result = run_with_variables(AFFINITY_SOURCE, "1", OMP_PLACES=places)
    assert result.stdout.splitlines()[0].split() == expected.split()


def test_places_are_limited_to_the_cores_of_the_process():
    result = run_with_variables(AFFINITY_SOURCE, "1", options="-n 2 -t 4", OMP_PLACES="{0:2}:4:2")
    assert {"0,1 2,3 ", "4,5 6,7 "} <= set(result.stdout.splitlines())


@pytest.mark.parametrize(
    "binding, team_sizes, expected",
    [
        ("false", "2", "-1[] -1[]"),
        ("primary", "2", "0[0-7] 0[0-7]"),
        ("close", "3", "0[0-7] 1[0-7] 2[0-7]"),
        ("spread", "3", "0[0-2] 3[3-5] 6[6-7]"),
        ("spread,close", "2 2", "0[0-3] 1[0-3] 4[4-7] 5[4-7]"),
        ("close,spread", "2 2", "0[0-3] 4[4-7] 1[0-3] 4[4-7]"),
        ("spread,spread", "4 3", " ".join(f"{n}[{n}-{n}]" for n in map(int, "010232454676"))),
    ],
)
def test_binding_policies_assign_places(binding, team_sizes, expected):
    result = run_with_variables(AFFINITY_SOURCE, team_sizes, OMP_PROC_BIND=binding)
    assert result.stdout.splitlines()[1].split() == expected.split()


@pytest.mark.parametrize("team_size, is_oversubscribed", [("4", False), ("5", True)])
def test_oversubscribed_place_gives_a_warning(team_size, is_oversubscribed):
    result = run_with_variables(AFFINITY_SOURCE, team_size, OMP_PLACES="{0,1},{2,3}")
    assert ("binds 3 threads to a place of 2 cores" in result.stderr) == is_oversubscribed


def test_affinity_and_settings_are_displayed():
    result = run_with_variables(
        AFFINITY_SOURCE,
        "2",
        OMP_DISPLAY_ENV="true",
        OMP_DISPLAY_AFFINITY="true",
        OMP_AFFINITY_FORMAT="L%L %n/%N on %A",
        OMP_PLACES="{0,1,3},{4:4}",
        OMP_PROC_BIND="close,spread",
    )
    lines = result.stderr.splitlines()
    assert sorted(line for line in lines if line.startswith("L1")) == [
        "L1 0/2 on 0-1,3",
        "L1 1/2 on 4-7",
    ]
    assert "  [host] OMP_PROC_BIND = 'CLOSE,SPREAD'" in lines


@pytest.mark.parametrize("places", ["core", "cores(0)", "cores(2", "{0", "{0},", "{0:0}", "{0}x"])
def test_invalid_places_are_reported(places):
    result = run_with_variables(AFFINITY_SOURCE, "1", status=125, OMP_PLACES=places)
    assert result.stderr.startswith("epsim: OMP_PLACES is ")


@pytest.mark.parametrize(
    "allocator, status, message",
    [
        ("omp_high_bw_mem_alloc", 0, ""),
        ("omp_default_mem_space:pool_size=100", 0, ""),
        ("omp_default_mem_space:pool_size=100,fallback=abort_fb", 1, "allocating 67108864 bytes"),
        ("omp_default_mem_space:alignment=3", 125, "OMP_ALLOCATOR is"),
        ("malloc", 125, "OMP_ALLOCATOR is"),
    ],
)
def test_default_allocator_follows_the_variable(allocator, status, message):
    result = run_with_variables(MISUSE_SOURCE, "allocate", status, OMP_ALLOCATOR=allocator)
    assert message in result.stderr


def test_allocator_memory_is_counted():
    empty_bytes, allocated_bytes = (
        run_epsim_json("run", "-q -n 1", build_program(MISUSE_SOURCE), case).json["memory"][
            "bytes"
        ]["application"]
        for case in ("none", "allocate")
    )
    assert allocated_bytes - empty_bytes == pytest.approx(64 << 20, rel=0.01)


def test_mandatory_offload_is_refused():
    result = run_with_variables(MISUSE_SOURCE, "none", 125, OMP_TARGET_OFFLOAD="MANDATORY")
    assert "called omp target" in result.stderr and "no devices" in result.stderr
