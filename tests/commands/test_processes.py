"""Processes: standard streams, large process counts, and failure reports."""

import json
import os
import re
import shutil
import signal
import subprocess

import pytest
from harness import (
    EPSIM,
    PROGRAMS,
    ROOT,
    assert_checks_completed,
    build_program,
    run_epsim,
    run_epsim_json,
    run_self_checking,
)

SOURCE_DIRECTORY = "tests/programs/process/"


def run_program(options, source_name, *arguments, **kwargs):
    return run_epsim(
        "run --quiet --compute none",
        options,
        build_program(SOURCE_DIRECTORY + source_name),
        *arguments,
        **kwargs,
    )


def find_source_location(source_name, comment):
    """Returns "file:line" of the line of `source_name` that contains `comment`."""
    lines = (ROOT / SOURCE_DIRECTORY / source_name).read_text().splitlines()
    (line_number,) = [i for i, line in enumerate(lines, 1) if f"/* {comment} */" in line]
    return f"{source_name}:{line_number}"


def test_lines_are_unbroken_and_in_simulated_order():
    result = run_program("-n 3", "streams.c", "fragments")
    assert result.stdout == "rank 2 is done\nrank 1 is done\nrank 0 is done\n"
    assert result.stderr == "error 2\nerror 1\nerror 0\n"


def test_lines_can_be_labelled():
    result = run_program("-n 2 --label-output", "streams.c", "'a\nb'")
    assert sorted(result.stdout.splitlines()) == ["[0] a", "[0] b", "[1] a", "[1] b"]


def test_unterminated_output_is_unchanged_but_never_joined():
    assert run_program("-n 1", "streams.c", "text").stdout == "text"
    assert run_program("-n 2", "streams.c", "text").stdout == "text\ntext"


def test_system_command_output_is_in_simulated_order():
    assert run_program("-n 2", "streams.c", "command").stdout == "".join(
        f"before {rank}\ncommand {rank}\nafter {rank}\n" for rank in range(2)
    )


def test_only_rank_0_reads_stdin():
    result = run_program("-n 2", "streams.c", "input", input="word\n")
    assert result.stdout == "1 read nothing (-1)\n0 read word (1)\n"


def test_redirection_affects_one_process(tmp_path):
    (tmp_path / "input.txt").write_text("A")
    result = run_program("-n 4", "streams.c", "redirect", cwd=tmp_path)
    assert result.stdout == "from 0: -1\nagain 0\nrestored\n"
    assert (tmp_path / "one.txt").read_text() == "from 1: 65\nagain 1\n"
    assert (tmp_path / "two.txt").read_text() == "from 2: -1\nagain 2\n"


def test_result_path_is_unaffected_by_chdir(tmp_path):
    run_program("-n 2 --json results.json", "environment.c", cwd=tmp_path)
    assert json.loads((tmp_path / "results.json").read_text())["status"] == "ok"


def test_shared_segment_is_counted_once():
    result = run_self_checking(
        "--compute none -n 4", build_program(SOURCE_DIRECTORY + "shared_memory.c")
    )
    application_mib = result.json["memory"]["bytes"]["application"] / 2**20
    assert 8 <= application_mib < 17  # two segments, in sequence


def test_65536_processes_have_private_globals():
    result = run_self_checking(
        "--compute none -n 65536", build_program(SOURCE_DIRECTORY + "globals.c")
    )
    assert result.json["ranks"]["processes"] == 65536


def test_large_program_is_not_copied_per_process():
    program = build_program(SOURCE_DIRECTORY + "globals.c", "-DLARGE")
    command = [EPSIM, "run", "-n", "10000", program]
    _, status, usage = os.wait4(os.posix_spawn(EPSIM, command, os.environ), 0)
    assert status == 0
    assert usage.ru_maxrss < 10000 * 1024 / 2  # 1,024 KiB of constants per process


@pytest.mark.parametrize(
    "mode, signal_number, comments",
    [
        ("segv", signal.SIGSEGV, ["store", "segv"]),
        ("null-call", signal.SIGSEGV, ["null-call"]),
        ("overflow", signal.SIGSEGV, ["recurse"]),
        ("large-frame", signal.SIGSEGV, ["large-frame"]),
        ("assert", signal.SIGABRT, ["assert"]),
        ("double-free", signal.SIGABRT, ["double-free"]),
        ("large-double-free", signal.SIGABRT, ["double-free"]),
        ("raise", signal.SIGTERM, ["raise"]),
    ],
)
def test_crash_report_names_rank_time_and_location(tmp_path, mode, signal_number, comments):
    result = run_epsim_json(
        "run",
        "--compute none -n 3",
        build_program(SOURCE_DIRECTORY + "termination.c"),
        mode,
        status=128 + signal_number,
        cwd=tmp_path,
    )
    assert result.json["status"] == "crash"
    assert re.search(r"rank 1, thread 0, on \S+ crashed at 2\.0\d+ s", result.stderr)
    assert re.search(
        ".*".join(find_source_location("termination.c", comment) for comment in comments),
        result.stderr,
        re.S,
    )
    assert ("overflowed" in result.stderr) == (mode in ("overflow", "large-frame"))
    assert len(result.stderr.splitlines()) < 40
    assert result.stdout == "rank 0 started\nrank 1 started\nrank 2 started\nunfinished"
    assert (tmp_path / "unflushed.txt").read_text() == "buffered"


@pytest.mark.parametrize(
    "mode, status, message",
    [
        ("exit", 3, "rank 1 exited with status 3 before finalizing"),
        ("before-init", 5, "rank 1 exited with status 5 before finalizing"),
        ("errx", 4, "termination: fatal error"),
        ("argp", 64, "rank 1 exited with status 64 before finalizing"),
        ("robust", 125, "a robust mutex"),
        ("fork", 125, f"rank 1 called fork at {find_source_location('termination.c', 'fork')}"),
        ("alarm", 142, "the alarm of rank 1 expired at 4.0"),
    ],
)
def test_one_rank_can_terminate_run(tmp_path, mode, status, message):
    assert message in run_program("-n 3", "termination.c", mode, status=status, cwd=tmp_path).stderr


def test_rank_0_prints_usage_when_all_ranks_exit(tmp_path):
    assert "usage" in run_program("-n 3", "termination.c", "usage", status=2, cwd=tmp_path).stdout


def test_exit_after_finalize_terminates_one_process_and_its_threads(tmp_path):
    result = run_program("-n 3", "termination.c", "late-exit", status=20, cwd=tmp_path)
    assert re.findall(r"rank (\d) exits", result.stdout) == ["2", "1", "0"]


@pytest.mark.parametrize("mode", ["compute", "communicate"])
def test_time_limit_preserves_output_and_results(tmp_path, mode):
    result = run_epsim_json(
        "run",
        "-n 4 --time-limit 0.1",
        build_program(SOURCE_DIRECTORY + "termination.c"),
        mode,
        status=124,
        cwd=tmp_path,
    )
    assert result.json["status"] == "limit"
    assert "rank 3 started" in result.stdout and "termination.c:" in result.stderr


@pytest.mark.parametrize(
    "mode, signal_number", [("compute", signal.SIGINT), ("read", signal.SIGTERM)]
)
def test_interrupted_run_completes_output_files(tmp_path, mode, signal_number):
    program = build_program(SOURCE_DIRECTORY + "termination.c")
    command = [EPSIM, "run", "--json", "results.json", program, mode]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal_number, signal.SIG_DFL),
    ) as child:
        assert child.stdout.readline() == b"rank 0 started\n"
        child.send_signal(signal_number)
        assert child.wait(timeout=30) == 128 + signal_number
    assert json.loads((tmp_path / "results.json").read_text())["status"] == "failed"


def test_deadlock_report_of_10000_ranks_fits_24_lines():
    result = run_program("-n 10000", "deadlock.c", status=123)
    assert result.stdout == "before the deadlock"
    assert len(result.stderr.splitlines()) <= 24
    for expected in (
        f"9998 threads in MPI_Recv at {find_source_location('deadlock.c', 'receive')}",
        f"1 thread in pthread_mutex_lock at {find_source_location('deadlock.c', 'lock')}",
        f"1 thread in pthread_join at {find_source_location('deadlock.c', 'join')}",
        "rank 7, thread 1, on ",
        "tag 42",
        "MPI_COMM_WORLD",
        "ranks 3-6, 8, 10-9999",
        "rank 9 has already exited",
    ):
        assert expected in result.stderr


def test_gdb_stops_in_selected_rank(tmp_path):
    program = build_program(SOURCE_DIRECTORY + "termination.c", "-g", "-O0")
    commands = [
        "set breakpoint pending on",
        "break trigger_exit_or_hang",
        "run",
        "up",
        "print rank",
        "continue",
    ]
    result = subprocess.run(
        [
            "gdb",
            "-nx",
            "-batch",
            *[f"-ex={line}" for line in commands],
            "--args",
            EPSIM,
            "run",
            "-n",
            "3",
            "--debug-rank",
            "1",
            program,
            "success",
        ],
        capture_output=True,
        text=True,
        timeout=60,
        cwd=tmp_path,
    )
    assert "$1 = 1" in result.stdout and "exited normally" in result.stdout


@pytest.mark.skipif(not shutil.which("mpicc.mpich"), reason="MPICH is not installed")
@pytest.mark.parametrize(
    "source_name",
    ["globals.c", "libc_state.c", "environment.c", "symbol_interposition.c", "shared_memory.c"],
)
def test_portable_programs_pass_on_mpich(tmp_path, source_name):
    program = tmp_path / "program"
    source = ROOT / SOURCE_DIRECTORY / source_name
    subprocess.run(["mpicc.mpich", "-I", PROGRAMS, source, "-o", program], check=True)
    result = subprocess.run(
        ["mpiexec.mpich", "-n", "2", program],
        capture_output=True,
        text=True,
        timeout=60,
        stdin=subprocess.DEVNULL,
        env={**os.environ, "UCX_TLS": "self,sm"},
    )
    assert result.returncode == 0, result.stderr
    assert_checks_completed(result.stderr, 2)
