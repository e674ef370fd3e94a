"""epsim-cc under build systems, and the loader's handling of libraries and invalid files."""

import os
import shutil
import subprocess

import pytest
from harness import BUILD, EPSIM_CC, run_epsim

MPI_WRAPPER_ENVIRONMENT = {**os.environ, "PATH": f"{BUILD}/lib/epsim/bin:{os.environ['PATH']}"}

COUNTER_LIBRARY_SOURCE = """
#include <stdlib.h>
static int count;
static _Thread_local int thread_value = 100;
__attribute__((constructor)) static void initialize(void) { count = 10; }
int add_to_counter(int n) { return (count += n) + thread_value++ + rand() % 2; }
"""
COUNTER_MAIN_SOURCE = r"""
#include <mpi.h>
#include <stdio.h>
int add_to_counter(int n);
static int early_count;
__attribute__((constructor)) static void initialize(void) { early_count = add_to_counter(0); }
int main(void) {
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    add_to_counter(rank);
    MPI_Barrier(MPI_COMM_WORLD);
    fprintf(stdout, "%d %d\n", early_count, add_to_counter(0));
    return MPI_Finalize();
}
"""
HYBRID_SOURCE = r"""
#include <mpi.h>
#include <stdio.h>
static _Thread_local int thread_value;
int main(void) {
    int size, sum = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
#pragma omp parallel num_threads(3) reduction(+ : sum)
    sum += ++thread_value;
    fprintf(stdout, "%d processes, %d threads\n", size, sum);
    return MPI_Finalize();
}
"""


@pytest.fixture(autouse=True)
def temporary_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_shell(command, status=0):
    result = subprocess.run(
        command,
        shell=True,
        env=MPI_WRAPPER_ENVIRONMENT,
        capture_output=True,
        text=True,
        stdin=subprocess.DEVNULL,
        timeout=300,
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result


def write_sources(**sources):
    for name, text in sources.items():
        with open(name + ".c", "w") as file:
            file.write(text)


def get_load_error(program):
    lines = run_epsim("run --quiet", program, status=125).stderr.splitlines()
    assert len(lines) == 1
    return lines[0]


# Only a shared library's constructors run before the program's.
@pytest.mark.parametrize(
    "library, constructor_result",
    [
        ("mpicc -c counter.c && ar rc libcounter.a counter.o", 101),
        ("mpicc -shared counter.c -o libcounter.so", 111),
    ],
)
def test_each_process_has_private_library_copy(library, constructor_result):
    write_sources(counter=COUNTER_LIBRARY_SOURCE, main=COUNTER_MAIN_SOURCE)
    run_shell(library + " && mpicc main.c -L. -lcounter -Wl,-rpath,$PWD -o main")
    lines = sorted(run_shell("mpiexec -np 3 ./main").stdout.splitlines())
    assert lines == [f"{constructor_result} {113 + rank}" for rank in range(3)]


@pytest.mark.parametrize(
    "flags",
    [
        "-O2 -flto -fvisibility=hidden -s -ffunction-sections -Wl,--gc-sections",
        "-O2 -fno-pie -no-pie -ftls-model=initial-exec -D_FORTIFY_SOURCE=2 -Wl,-z,relro -lmpi",
    ],
)
def test_caller_flags_are_compatible(flags):
    write_sources(main=HYBRID_SOURCE)
    run_shell(f"mpicc -fopenmp main.c {flags} -o main")
    assert run_epsim("run -n 2 ./main").stdout == "2 processes, 3 threads\n" * 2


def test_direct_execution_runs_one_process():
    write_sources(
        main="#include <stdio.h>\n"
        "int main(int argc, char **argv) { while (argc--) puts(argv[argc]); return 7; }"
    )
    run_shell("mpicc main.c -o main")
    result = run_shell("./main -n 'two words' : x", status=7)
    assert (result.stdout, result.stderr) == ("x\n:\ntwo words\n-n\n./main\n", "")


def test_nested_functions_do_work():
    write_sources(
        main="int call(int (*f)(void)) { return f(); }\n"
        "int main(int n) { int inner(void) { return n + 4; } return call(inner); }"
    )
    run_shell("mpicc main.c -o main")
    run_epsim("run -n 2 ./main", status=5)


def test_show_prints_working_command_after_relocation(tmp_path):
    moved_prefix = tmp_path / "new prefix"
    for subdirectory in ("lib/epsim", "include"):
        shutil.copytree(BUILD / subdirectory, moved_prefix / subdirectory, symlinks=True)
    (moved_prefix / "bin").mkdir()
    shutil.copy(EPSIM_CC, moved_prefix / "bin")
    (moved_prefix / "lib/libepsim.so").symlink_to(BUILD / "lib/libepsim.so")
    write_sources(main=HYBRID_SOURCE)
    command = run_shell(f"'{moved_prefix}/bin/epsim-cc' -show -fopenmp main.c -o 'a $b'").stdout
    assert str(BUILD) not in command and not os.path.exists("a $b")
    run_shell(command)
    assert run_epsim("run './a $b'").stdout == "1 processes, 3 threads\n"


def test_autoconf_can_run_its_tests(tmp_path):
    (tmp_path / "configure.ac").write_text(
        """AC_INIT([try], [1])
        AC_PROG_CC([mpicc])
        AC_OPENMP
        AC_CHECK_FUNCS([MPI_Send MPI_Nothing])
        AC_RUN_IFELSE([AC_LANG_PROGRAM([#include <mpi.h>],
                                       [MPI_Init(0, 0); return MPI_Finalize();])], [echo it ran])
        """
    )
    output = run_shell("autoconf && ./configure").stdout
    for expected in (
        "cross compiling... no",
        "-fopenmp",
        "MPI_Send... yes",
        "MPI_Nothing... no",
        "it ran",
    ):
        assert expected in output


@pytest.mark.parametrize("compiler", ["mpicc", "gcc"])
def test_cmake_finds_mpi_and_openmp_and_ctest_runs(tmp_path, compiler):
    write_sources(main=HYBRID_SOURCE)
    (tmp_path / "CMakeLists.txt").write_text(
        """cmake_minimum_required(VERSION 3.22)
        project(try C)
        find_package(MPI REQUIRED)
        find_package(OpenMP REQUIRED)
        add_executable(main main.c)
        target_link_libraries(main OpenMP::OpenMP_C MPI::MPI_C)
        enable_testing()
        add_test(NAME four COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 4 ./main)
        """
    )
    result = run_shell(
        f"CC={compiler} cmake -B out && cmake --build out && ctest --test-dir out -V"
    )
    assert result.stdout.count("4 processes, 3 threads") == 4


@pytest.mark.parametrize(
    "source, flags, name",
    [
        ("int MPI_Nothing(void); int main(void) { return MPI_Nothing(); }", "", "MPI_Nothing"),
        ("void GOACC_wait(int); int main(void) { GOACC_wait(0); }", "-fopenmp", "GOACC_wait"),
        ("void __kmpc_barrier(void); int main(void) { __kmpc_barrier(); }", "", "__kmpc_barrier"),
        ("int main(void) {}", "-static", "-static"),
    ],
)
def test_unsupported_feature_fails_build_by_name(source, flags, name):
    write_sources(main=source)
    assert name in run_shell(f"! mpicc main.c {flags}").stderr


def test_prebuilt_library_prints_and_exits_as_calling_process():
    write_sources(
        prebuilt="#include <stdio.h>\n#include <stdlib.h>\n"
        'void do_work(void) { puts(getenv("PMI_RANK")); exit(0); }',
        main="void do_work(void); int main(void) { do_work(); return 1; }",
    )
    run_shell(
        "gcc -shared -fPIC prebuilt.c -o libprebuilt.so && mpicc main.c ./libprebuilt.so -o main"
    )
    assert run_epsim("run --compute none --label-output -n 2 ./main").stdout == "[0] 0\n[1] 1\n"


def test_non_gnu_openmp_runtime_is_rejected():
    write_sources(
        runtime="void __kmpc_fork_call(void) {}",
        main="void __kmpc_fork_call(void); int main(void) { __kmpc_fork_call(); }",
    )
    run_shell("gcc -shared runtime.c -o libomp.so && mpicc main.c ./libomp.so -o main")
    assert "__kmpc_fork_call" in get_load_error("./main")


@pytest.mark.parametrize(
    "setup_command, cause",
    [
        ("true", "No such file"),
        ("mkdir bad", "not a regular file"),
        (": > bad", "not built with epsim-cc"),
        ("cp main.c bad", "not built with epsim-cc"),
        ("gcc main.c -o bad", "not built with epsim-cc"),
        ("mpicc main.c && head -c 3000 a.out > bad", "truncated"),
        ("mpicc -shared -Dmain=other main.c -o bad", "no main"),
        (
            "mpicc -shared -Dmain=other main.c -o missing.so && "
            "mpicc main.c -Wl,--no-as-needed ./missing.so -o bad && rm missing.so",
            "missing.so",
        ),
        ("gcc -fPIC -ftls-model=initial-exec -c main.c && mpicc main.o -o bad", "thread-local"),
    ],
)
def test_unloadable_file_prints_one_error_line(setup_command, cause):
    write_sources(main="_Thread_local int thread_value; int main(void) { return thread_value; }")
    run_shell(setup_command)
    assert cause in get_load_error("./bad")
