"""Proofs that a loop is idle: across optimization levels, translation units and languages."""

import os
import shutil
import subprocess

import pytest
from harness import EPSIM, EPSIM_CC, PROGRAMS, assert_checks_completed, build_program, run_epsim

SOURCE_DIRECTORY = "tests/programs/threads"


def run_self_checking_program(program):
    result = run_epsim("run -n 2 --compute none --time-limit 60", program)
    assert_checks_completed(result.stderr, 2)


@pytest.mark.parametrize("name", ["idle_loops.c", "finite_polling.c"])
@pytest.mark.parametrize("optimization", ["-O0", "-O3"])
def test_only_idle_loops_park(name, optimization):
    run_self_checking_program(
        build_program(f"{SOURCE_DIRECTORY}/{name}", optimization, "-fchecking")
    )


def test_wrapper_in_another_translation_unit_is_logged():
    wrapper = PROGRAMS / "threads/poll_wrapper.h"
    run_self_checking_program(
        build_program(
            f"{SOURCE_DIRECTORY}/idle_loops.c", "-O2", "-DSEPARATE_WRAPPER", "-w", "-xc", wrapper
        )
    )


def test_long_loop_on_a_named_wrapper_is_proved_idle(tmp_path):
    (tmp_path / "wrapper.c").write_text(
        """
        #include <mpi.h>
        void app_MPI_Iprobe(int tag, int *flag) {
            MPI_Iprobe(0, tag, MPI_COMM_WORLD, flag, MPI_STATUS_IGNORE);
        }
        """
    )
    probes = "".join(f"app_MPI_Iprobe({tag}, &flag); if (flag) break;" for tag in range(10))
    (tmp_path / "main.c").write_text(
        f"""
        #include <mpi.h>
        void app_MPI_Iprobe(int tag, int *flag);
        int main(void) {{
            MPI_Init(0, 0);
            for (int flag;;) {{ {probes} }}
        }}
        """
    )
    subprocess.run([EPSIM_CC, "-O2", "main.c", "wrapper.c"], cwd=tmp_path, check=True)
    result = run_epsim("run -n 1 --time-limit 60", tmp_path / "a.out", status=123)
    assert "polls have failed" not in result.stderr


@pytest.mark.skipif(not shutil.which("clang"), reason="clang is not installed")
def test_polling_ends_without_the_plugin(tmp_path):
    source, program = tmp_path / "wait.c", tmp_path / "wait"
    source.write_text(
        """
        #include <mpi.h>
        #include <stdio.h>
        #include <unistd.h>
        int main(void) {
            int rank, done = 0;
            MPI_Request request;
            MPI_Init(NULL, NULL);
            MPI_Comm_rank(MPI_COMM_WORLD, &rank);
            const double start_s = MPI_Wtime();
            usleep(rank * 10000);
            MPI_Ibarrier(MPI_COMM_WORLD, &request);
            while (!done)
                MPI_Test(&request, &done, MPI_STATUS_IGNORE);
            if (rank == 0)
                printf("%f\\n", MPI_Wtime() - start_s);
            return MPI_Finalize();
        }"""
    )
    subprocess.run(
        [EPSIM_CC, source, "-o", program], env=os.environ | {"EPSIM_CC": "clang"}, check=True
    )
    result = run_epsim("run -n 2 --compute none", program)
    assert float(result.stdout) == pytest.approx(0.01, rel=0.01)


@pytest.mark.parametrize("body", ["", "count++", "spin_count++"])
def test_spin_loop_without_the_plugin_is_reported(tmp_path, body):
    source, library_source = tmp_path / "main.c", tmp_path / "spin.c"
    library_source.write_text(
        "volatile long flag, spin_count; long wait_for_flag(void) {"
        f"long count = 0; while (!flag) {body}; return count; }}"
    )
    source.write_text(
        "long wait_for_flag(void); int main(void) {\n#pragma omp parallel\nwait_for_flag(); }"
    )
    library = tmp_path / "libspin.so"
    subprocess.run(["gcc", "-O2", "-shared", "-fPIC", library_source, "-o", library], check=True)
    command = [EPSIM, "run", "-t", "2", "--time-limit", "100", build_program(source, library)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        warning = process.stderr.readline()
        process.kill()
    assert "possible deadlock: rank 0, thread 0, spins at wait_for_flag" in warning
