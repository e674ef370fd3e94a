"""C++ programs, built with epsim-cxx."""

import functools
import os
import subprocess

import pytest
from harness import BUILD, PROGRAMS, TEMP_DIRECTORY, run_epsim, run_epsim_json, run_self_checking

SOURCES = PROGRAMS / "cxx"
MIB = 1 << 20

HELLO_SOURCE = """
#include <mpi.h>
#include <iostream>
int main() {
    int size;
    MPI_Init(nullptr, nullptr);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    try { throw size; } catch (int count) { std::cout << count << " processes\\n"; }
    return MPI_Finalize();
}
"""


@functools.cache
def build_cxx_program(name, *flags):
    program = TEMP_DIRECTORY / "".join(["cxx-", os.path.basename(name), *flags])
    command = [BUILD / "bin/epsim-cxx", "-std=c++23", "-O1", "-Wall", f"-I{PROGRAMS}", *flags]
    subprocess.run([*command, SOURCES / f"{name}.cpp", "-o", program], check=True)
    return program


def run_shell(command, directory):
    environment = {**os.environ, "PATH": f"{BUILD}/lib/epsim/bin:{os.environ['PATH']}"}
    return subprocess.check_output(command, shell=True, cwd=directory, env=environment, text=True)


@pytest.mark.parametrize("arguments", ["", "unsynchronized"])
def test_static_objects_streams_heap_and_clocks_are_per_process(arguments):
    result = run_self_checking(
        "-n 3 -t 1", build_cxx_program("process_state"), arguments, input="word 42\n"
    )
    assert sorted(result.stdout.splitlines()) == [
        "0 read word 3",
        "1 read nothing 3.1",
        "2 read nothing 3.14",
    ]
    assert {"wide 0", "wide 1", "wide 2"} <= set(result.stderr.splitlines())
    assert 48 * MIB < result.json["memory"]["bytes"]["application"] < 49 * MIB


@pytest.mark.parametrize("compute", ["measured", "none"])
@pytest.mark.parametrize("name", ["exceptions", "threads"])
def test_program(name, compute):
    run_self_checking(f"-n 2 -t 5 --compute {compute}", build_cxx_program(name))


def test_static_cxx_library():
    run_self_checking("-n 2 -t 5", build_cxx_program("exceptions", "-static-libstdc++"))


def test_uncaught_exception_has_demangled_backtrace():
    stderr = run_epsim("run", build_cxx_program("failures"), "throw", status=134).stderr
    assert "what():  level 2" in stderr
    assert "solver::Grid<int>::refine(int) at failures.cpp:" in stderr


def test_deadlock_report_locates_calls_through_the_cxx_library():
    lines = (SOURCES / "failures.cpp").read_text().splitlines()
    [line_number] = [number for number, line in enumerate(lines, 1) if "deadlock" in line]
    stderr = run_epsim("run", build_cxx_program("failures"), "deadlock", status=123).stderr
    assert f"pthread_mutex_lock at failures.cpp:{line_number}" in stderr
    assert "pthread_join at std::thread::join() in libstdc++.so.6" in stderr


@pytest.mark.parametrize("compiler", ["mpicxx", "g++"])
def test_cmake_finds_mpi(tmp_path, compiler):
    (tmp_path / "main.cpp").write_text(HELLO_SOURCE)
    (tmp_path / "CMakeLists.txt").write_text(
        """cmake_minimum_required(VERSION 4.4)
        project(try CXX)
        find_package(MPI REQUIRED)
        add_executable(main main.cpp)
        target_link_libraries(main MPI::MPI_CXX)
        """
    )
    run_shell(f"CXX={compiler} cmake -B out && cmake --build out", tmp_path)
    assert run_shell("mpiexec -n 2 out/main", tmp_path) == "2 processes\n" * 2


def test_autoconf_finds_mpi_and_runs_its_tests(tmp_path):
    (tmp_path / "configure.ac").write_text(
        f"""AC_INIT([try], [1])
        AC_LANG([C++])
        AC_PROG_CXX([mpicxx])
        AC_CHECK_FUNCS([MPI_Send])
        AC_RUN_IFELSE([AC_LANG_SOURCE([[{HELLO_SOURCE}]])], [echo it ran])
        """
    )
    output = run_shell("autoconf && ./configure", tmp_path)
    assert "MPI_Send... yes" in output and "it ran" in output


def test_container_nodes_count_with_the_allocator_overhead(tmp_path):
    (tmp_path / "main.cpp").write_text(
        "#include <forward_list>\nint main() { std::forward_list<int> nodes(1 << 18); }"
    )
    run_shell("mpicxx main.cpp -o main", tmp_path)
    result = run_epsim_json("run", tmp_path / "main")
    assert 8 * MIB < result.json["memory"]["bytes"]["application"] < 8.5 * MIB


def test_exceptions_unwind_in_copies_of_a_template_arena(tmp_path):
    """The process count exceeds the mappings that give each module its own text mapping."""
    (tmp_path / "main.cpp").write_text(HELLO_SOURCE)
    run_shell("mpicxx main.cpp -o main", tmp_path)
    assert run_epsim("run -N 60 --ppn 50", tmp_path / "main").stdout == "3000 processes\n" * 3000
