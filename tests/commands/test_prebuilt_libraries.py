"""Prebuilt libraries: each process has a private copy, whose imports are bound to the simulator."""

import resource
import subprocess
import sysconfig

import pytest
from harness import (
    EPSIM_CC,
    PROGRAMS,
    build_program,
    run_epsim,
    run_epsim_json,
    run_self_checking,
)

SOURCES = PROGRAMS / "libraries"
SYSTEM_DIRECTORY = f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}"
MIB = 1 << 20


def build_library(compiler, source, library, *flags):
    subprocess.run([compiler, "-shared", "-fPIC", source, *flags, "-o", library], check=True)
    return library


def write_file(path, text):
    path.write_text(text)
    return path


def get_application_bytes(result):
    return result.json["memory"]["bytes"]["application"]


@pytest.mark.parametrize("use", ["link", "dlopen-path", "dlopen-name"])
@pytest.mark.parametrize(
    "compiler, flags",
    [("gcc", []), ("gcc", ["-Wl,-z,pack-relative-relocs"]), (EPSIM_CC, [])],
    ids=["prebuilt", "packed-relocations", "wrapper"],
)
def test_library_state_threads_and_clocks_belong_to_the_process(tmp_path, compiler, flags, use):
    library = build_library(
        compiler, SOURCES / "stateful_library.c", tmp_path / "libstate.so", "-fopenmp", *flags
    )
    link_flags = [f"-Wl,-rpath,{tmp_path}"]
    if use == "link":
        link_flags += ["-Wl,--no-as-needed", f"-L{tmp_path}", "-lstate"]
    arguments = {"link": [], "dlopen-path": [library], "dlopen-name": [library.name]}[use]
    run_self_checking("-n 3", build_program(SOURCES / "library_user.c", *link_flags), *arguments)


def test_symbol_versions_select_the_definition(tmp_path):
    script = write_file(tmp_path / "versions", "V1 { get; }; V2 { get; } V1;")
    flags = f"-Wl,--version-script={script}"
    old_source = write_file(tmp_path / "old.c", "int get(void) { return 1; }")
    library = build_library("gcc", old_source, tmp_path / "libget.so", flags)
    main = write_file(tmp_path / "main.c", "int get(void); int main(void) { return get(); }")
    old_program = build_program(main, library)
    new_source = write_file(
        tmp_path / "new.c",
        '__asm__(".symver get_old, get@V1"); int get_old(void) { return 1; }\n'
        '__asm__(".symver get_new, get@@V2"); int get_new(void) { return 2; }\n',
    )
    build_library("gcc", new_source, library, flags)
    run_epsim("run", old_program, status=1)
    run_epsim("run", build_program(main, library, "-O2"), status=2)


# The larger count exceeds the mappings that give each copy its own text mapping.
@pytest.mark.parametrize("node_count, ppn, vector_bytes", [(1, 4, 64 * MIB), (60, 50, 8)])
def test_gsl(node_count, ppn, vector_bytes):
    program = build_program(SOURCES / "gsl.c", "-lgsl")
    result = run_self_checking(f"-N {node_count} --ppn {ppn} -t 1", program, vector_bytes)
    assert 0 < get_application_bytes(result) / ppn - vector_bytes < MIB


@pytest.mark.parametrize("threading", ["threads", "omp"])
def test_fftw(threading):
    program = build_program(SOURCES / "fftw.c", f"-lfftw3_{threading}", "-lfftw3")
    assert run_self_checking("-n 2 -t 4", program).json["ranks"]["threads"] > 2


@pytest.mark.parametrize("compute", ["measured", "none"])
@pytest.mark.parametrize("variant, thread_count", [("serial", 1), ("pthread", 4), ("openmp", 4)])
def test_openblas(variant, thread_count, compute):
    directory = f"{SYSTEM_DIRECTORY}/openblas-{variant}"
    program = build_program(
        SOURCES / "openblas.c", f"{directory}/libopenblas.so.0", f"-Wl,-rpath,{directory}"
    )
    result = run_self_checking(f"-n 2 -t 4 --compute {compute}", program, thread_count)
    assert result.json["ranks"]["threads"] == 2 * thread_count


def test_direct_execution_skips_library_constructors_on_the_host():
    directory = f"{SYSTEM_DIRECTORY}/openblas-openmp"
    main = SOURCES / "openblas.c"
    program = build_program(main, f"{directory}/libopenblas.so.0", f"-Wl,-rpath,{directory}")
    result = subprocess.run([program, "0"], capture_output=True, text=True, timeout=60)
    assert result.returncode == 1 and "failed: openblas_get_num_threads()" in result.stderr


@pytest.mark.parametrize("levels", ["package:2 numa:2 l3:1", "package:2 l3:1 numa:2"])
def test_hwloc_and_libnuma_see_the_simulated_node(levels):
    result = run_self_checking(
        f"-N 1 --ppn 4 -t 3 --set 'node/topology={levels} core:3 pu:1' --set node/memory=8GiB",
        build_program(SOURCES / "topology.c", "-lhwloc", "-lnuma"),
    )
    assert 32 * MIB < get_application_bytes(result) < 36 * MIB


def test_library_of_another_mpi_is_rejected(tmp_path):
    source = write_file(
        tmp_path / "solver.c", "#include <mpi.h>\nint solve(void) { return MPI_Init(0, 0); }"
    )
    library = build_library("mpicc.mpich", source, tmp_path / "libsolver.so")
    main = write_file(tmp_path / "main.c", "int solve(void); int main(void) { return solve(); }")
    stderr = run_epsim("run", build_program(main, library), status=125).stderr
    assert "libsolver.so uses MPI_Init of another MPI library" in stderr


def test_thread_local_arrays_count_as_memory(tmp_path):
    source = write_file(
        tmp_path / "main.c",
        "#include <omp.h>\n#include <string.h>\nstatic _Thread_local char array[4 << 20];\n"
        "int main(void) {\n#pragma omp parallel\nmemset(array, omp_get_thread_num(), 4 << 20);\n"
        "return array[7]; }",
    )
    result = run_epsim_json("run", "-n 1 -t 5", build_program(source))
    assert 20 * MIB < get_application_bytes(result) < 21 * MIB


def test_host_memory_limit_holds_while_loading(tmp_path):
    source = write_file(tmp_path / "main.c", "char table[16 << 20] = { 1 }; int main(void) {}")
    stderr = run_epsim(
        "run -n 40 -t 1",
        build_program(source),
        status=125,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_RSS, (300 * MIB, 300 * MIB)),
    ).stderr
    assert "globals and libraries of 40 processes need" in stderr and "ulimit -m" in stderr
