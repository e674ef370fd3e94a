"""Fortran programs, built with epsim-fc."""

import functools
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import (
    BUILD,
    EPSIM_CC,
    PROGRAMS,
    TEMP_DIRECTORY,
    assert_checks_completed,
    run_epsim,
    run_epsim_json,
    run_self_checking,
)

EPSIM_FC = BUILD / "bin" / "epsim-fc"
SOURCES = PROGRAMS / "fortran"
MIB = 1 << 20

pytestmark = pytest.mark.skipif(not EPSIM_FC.exists(), reason="epsim was built without gfortran")

HYBRID_SOURCE = """program main
  {use_statement}
  implicit none
  {include_statement}
  integer :: total, ierror
  call MPI_Init(ierror)
  total = 0
  !$omp parallel num_threads(3) reduction(+:total)
  total = 1
  !$omp end parallel
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierror)
  print '(i0, a)', total, ' threads'
  call MPI_Finalize(ierror)
end
"""
INCLUDE_SOURCE = HYBRID_SOURCE.format(use_statement="", include_statement="include 'mpif.h'")
F08_SOURCE = HYBRID_SOURCE.format(use_statement="use mpi_f08", include_statement="")


@functools.cache
def build_fortran(name, *flags):
    directory = Path(tempfile.mkdtemp(dir=TEMP_DIRECTORY))
    command = [EPSIM_FC, "-O2", "-fopenmp", SOURCES / name, *flags, "-o", "program"]
    subprocess.run(command, cwd=directory, check=True)
    return directory / "program"


def run_shell(script, directory):
    """Runs `script` with the wrappers on the PATH under their MPI names."""
    path = f"{BUILD / 'lib' / 'epsim' / 'bin'}:{os.environ['PATH']}"
    result = subprocess.run(
        ["sh", "-ec", script],
        cwd=directory,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result


def skip_without_plugin():
    if "-fplugin" not in subprocess.check_output([EPSIM_FC, "-show"], text=True):
        pytest.skip("this gfortran cannot load the plugin")


def list_runs():
    return [
        (source.name, options)
        for source in sorted(SOURCES.glob("*.f*"))
        for options in re.findall(r"^! run: (.*)", source.read_text(), re.MULTILINE)
    ]


def find_location(scenario, name="scenarios.f90"):
    lines = (SOURCES / name).read_text().splitlines()
    number = next(i for i, line in enumerate(lines, 1) if line.endswith(f"! {scenario}"))
    return f"{name}:{number}"


@pytest.mark.parametrize("name, options", list_runs())
def test_program(tmp_path, name, options):
    run_self_checking(options, build_fortran(name), cwd=tmp_path)


def test_spawn_converts_commands_and_arguments():
    assert_checks_completed(run_epsim("run -n 1", build_fortran("spawn.f90")).stderr, 1)


def test_c_and_fortran_share_objects(tmp_path):
    c_object = tmp_path / "mixed_c.o"
    subprocess.run(
        [EPSIM_CC, "-c", "-I", PROGRAMS, SOURCES / "mixed_c.c", "-o", c_object], check=True
    )
    run_self_checking("-n 2", build_fortran("mixed.f90", c_object))


@pytest.mark.parametrize(
    "scenario, status, message",
    [
        ("deadlock", 123, "MPI_Recv"),
        ("bad-rank", 6, "MPI_Send"),
        ("crash", 139, "Segmentation fault"),
        ("reduction", 1, "sendbuf is a noncontiguous array section"),
        ("overrun", 2, "the count is 4, but the array section buf holds 3 items"),
        ("wide-type", 3, "(8 bytes) must divide its element size (4 bytes)"),
    ],
)
def test_failure_names_the_fortran_line(scenario, status, message):
    result = run_epsim("run -n 2", build_fortran("scenarios.f90"), scenario, status=status)
    assert message in result.stderr and find_location(scenario) in result.stderr


@pytest.mark.parametrize("flags", ["-O0", "-O3"])
def test_profile_and_trace_have_source_names(tmp_path, flags):
    skip_without_plugin()
    program, trace = build_fortran("named_procedures.f90", flags), tmp_path / "run.json"
    result = run_epsim_json("run", "-n 2 -t 2 --profile --perfetto", trace, program).json
    functions = {e["function"] for e in result["critical_path"] if e["time_s"] > 20e-6}
    assert {"driver", "solver::relax", "solver::smooth", "assemble"} <= functions
    events = json.loads(trace.read_text())["traceEvents"]
    sites = [event["args"]["site"] for event in events if event["name"] == "MPI_Allreduce"]
    assert sites == [f"assemble at {find_location('allreduce', 'named_procedures.f90')}"] * 2
    assert any(event["name"].startswith("solver::relax at ") for event in events)


def test_backtrace_has_source_names():
    program = build_fortran("named_procedures.f90", "-O0")
    stderr = run_epsim("run -n 1", program, "crash", status=139).stderr
    names = re.findall(r"^ +(\S+) at named_procedures", stderr, re.MULTILINE)
    assert names[:3] == ["solver::smooth", "assemble", "driver"]


def test_error_stop_sets_the_exit_status():
    assert (
        "ERROR STOP 7"
        in run_epsim("run -n 2", build_fortran("scenarios.f90"), "stop", status=7).stderr
    )


def test_allocations_are_counted():
    program = build_fortran("scenarios.f90")
    base_bytes, peak_bytes = (
        run_epsim_json("run", "-N 1 -n 2", program, scenario).json["memory"]["node_peak_bytes"]
        for scenario in ("none", "allocate")
    )
    assert peak_bytes - base_bytes == pytest.approx(64 * MIB, rel=0.02)


def test_intrinsic_clocks_and_polling_use_simulated_time():
    skip_without_plugin()
    assert run_epsim("run -n 2", build_fortran("scenarios.f90"), "clock").stdout == "1000\n" * 2


def test_every_c_function_has_a_fortran_binding():
    table = subprocess.check_output(["nm", "-D", BUILD / "lib" / "libepsim.so"], text=True)
    symbols = set(re.findall(r" [TW] (\w+)$", table, re.MULTILINE))
    c_only = r"MPI_T_.*|.*(_toint|_fromint|_c2f|_c2f08|2c|_c)|MPI_Session_get_names"
    names = [s for s in symbols if re.match("MPIX?_", s) and not re.fullmatch(c_only, s)]
    expected = {f"{prefix}{name.lower()}_" for name in names for prefix in ("", "p")}
    assert len(names) > 380 and expected - symbols == set()


@pytest.mark.parametrize("flags", ["-std=f2008 -Wall -Werror", "-flto -O2", "-fdefault-real-8"])
def test_include_file_works_in_free_form(tmp_path, flags):
    (tmp_path / "main.f90").write_text(INCLUDE_SOURCE)
    script = f"mpif90 -fopenmp {flags} main.f90 && mpiexec -n 2 ./a.out"
    assert run_shell(script, tmp_path).stdout == "6 threads\n" * 2


def test_modules_check_arguments(tmp_path):
    (tmp_path / "main.f90").write_text("use mpi\ncall MPI_Barrier(MPI_COMM_WORLD)\nend\n")
    assert "ierror" in run_shell("! mpifort main.f90", tmp_path).stderr


def test_autoconf_finds_the_module(tmp_path):
    (tmp_path / "configure.ac").write_text(
        """AC_INIT([try], [1])
        AC_PROG_CC([mpicc])
        AC_PROG_FC([mpifort])
        AC_FC_WRAPPERS
        AC_LANG([Fortran])
        AC_RUN_IFELSE([AC_LANG_PROGRAM([], [      use mpi_f08
      call MPI_Init()
      call MPI_Finalize()])], [echo it ran])
        AC_OUTPUT
        """
    )
    output = run_shell("autoreconf --install && ./configure", tmp_path).stdout
    assert "lower case, underscore, no extra underscore" in output and "it ran" in output


@pytest.mark.parametrize("uses_wrapper", [True, False])
def test_cmake_finds_all_three_interfaces(tmp_path, uses_wrapper):
    (tmp_path / "main.f90").write_text(F08_SOURCE)
    (tmp_path / "CMakeLists.txt").write_text(
        """cmake_minimum_required(VERSION 4.4)
        project(try Fortran)
        find_package(MPI REQUIRED)
        find_package(OpenMP REQUIRED)
        message(STATUS "found ${MPI_Fortran_HAVE_F77_HEADER} ${MPI_Fortran_HAVE_F90_MODULE}"
                       " ${MPI_Fortran_HAVE_F08_MODULE}")
        add_executable(main main.f90)
        target_link_libraries(main OpenMP::OpenMP_Fortran MPI::MPI_Fortran)
        """
    )
    compiler = "mpifort" if uses_wrapper else "$(mpifort -show | cut -d ' ' -f 1)"
    script = f"FC={compiler} cmake -B out && cmake --build out && mpiexec -n 2 out/main"
    output = run_shell(script, tmp_path).stdout
    assert "found TRUE TRUE TRUE" in output and output.count("6 threads") == 2
