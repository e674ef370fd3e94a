"""The files, descriptors and standard streams of simulated processes."""

import errno
import fcntl
import json
import os
import re
import resource
import shutil
import signal
import subprocess
import uuid
from pathlib import Path

import pytest
from harness import BUILD, EPSIM, build_program, run_epsim, run_self_checking

SOURCE = "tests/programs/process/files.c"
# No program has been able to link these since glibc 2.28.
OBSOLETE_FUNCTIONS = {"cfree", "llseek"}
TWO_PER_NODE = "-N 3 --ppn 2 --compute none"


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["/tmp", "/dev/shm"])
def scratch_path(request, monkeypatch):
    path = Path(request.param) / f"epsim-test-{uuid.uuid4()}"
    monkeypatch.setenv("SCRATCH_PATH", str(path))
    yield path
    for entry in list_scratch_entries(path):
        shutil.rmtree(entry) if entry.is_dir() else entry.unlink()


def list_scratch_entries(path):
    return sorted(path.parent.glob(f"{path.name}*"))


def run_case(options, name, **kwargs):
    return run_self_checking(options, build_program(SOURCE), f"test_{name}", **kwargs)


def run_in_shell(name, redirection):
    """Runs a test case with --json, and returns the CompletedProcess with epsim's exit status."""
    script = f'set -o pipefail; "$0" run -q --json out.json "$1" test_{name} {redirection}'
    result = subprocess.run(
        ["bash", "-c", script, EPSIM, build_program(SOURCE)], capture_output=True, text=True
    )
    assert json.loads(Path("out.json").read_text())["ranks"]["processes"] == 1
    return result


def list_exports(library):
    """Maps the names of the functions that `library` exports to their addresses."""
    lines = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    return {
        symbol.split("@")[0]: address
        for address, kind, symbol in map(str.split, lines.splitlines())
        if kind in "TWi" and "GLIBC_PRIVATE" not in symbol
    }


def test_all_variants_of_wrapped_functions_are_wrapped():
    libc_path = subprocess.check_output(["gcc", "-print-file-name=libc.so.6"], text=True).strip()
    libc = list_exports(libc_path)
    wrapped = {
        name.removeprefix("__wrap_")
        for name in list_exports(BUILD / "lib" / "libepsim.so")
        if name.startswith("__wrap_")
    }
    wrapped_addresses = {libc[name] for name in wrapped & libc.keys()}
    # Fortified, 64-bit and unlocked variants, and the aliases that are not reserved names.
    variants = {
        name
        for name, address in libc.items()
        if re.sub(r"^__(.*)_(chk|2)$", r"\1", name.replace("64", "").removesuffix("_unlocked"))
        in wrapped
        or (address in wrapped_addresses and not name.startswith("_"))
    }
    assert {"__recv_chk", "__open64_2", "fopen64", "bsd_signal"} <= variants
    assert sorted(variants - wrapped - OBSOLETE_FUNCTIONS) == []


def test_fortified_program_with_large_file_offsets():
    flags = ["-D_FORTIFY_SOURCE=3", "-D_FILE_OFFSET_BITS=64"]
    run_self_checking("-n 1", build_program("tests/programs/threads/libc_semantics.c", *flags))


@pytest.mark.parametrize("name", ["fifo", "late_fifo_writer", "sockets"])
@pytest.mark.parametrize("compute", ["none", "measured"])
def test_processes_communicate_through_the_kernel(name, compute):
    run_case(f"-n 2 --compute {compute}", name, timeout=30)


def test_exit_releases_locks():
    assert run_case("-n 3 --compute none", "exit_releases_locks").stdout == "1\n2\n3\n"


@pytest.mark.parametrize(
    "name, call", [("pipe", "read"), ("tcp", "read"), ("flock", "flock"), ("lockf", "fcntl")]
)
def test_wait_that_no_thread_can_end_is_a_deadlock(name, call):
    result = run_case("-n 2 --time-limit 30", f"{name}_deadlock", status=123)
    assert f"2 threads in {call} at files.c" in result.stderr


def test_wait_for_external_process_is_reported_and_continues():
    command = [EPSIM, "run", "--time-limit=60", build_program(SOURCE), "test_external_lock"]
    with open("a", "w") as locked_file:
        fcntl.flock(locked_file, fcntl.LOCK_EX)
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            warning = process.stderr.readline() + process.stderr.readline()
            fcntl.flock(locked_file, fcntl.LOCK_UN)
            process.communicate()
    assert "possible deadlock" in warning and "in flock at files.c" in warning
    assert process.returncode == 0


def test_time_limit_ends_wait_for_external_process(monkeypatch):
    os.mkfifo("input")
    monkeypatch.setenv("SCRATCH_PATH", "input")
    run_case("-n 2 --time-limit 0.2", "user_file", status=124)


def test_scratch_file_is_local_to_node_and_kept(scratch_path):
    for _ in range(2):
        run_case(TWO_PER_NODE, "scratch_file")
        copies = [scratch_path, *Path(f"{scratch_path}.epsim-nodes").glob("node*")]
        assert sorted(path.read_text() for path in copies) == ["0\n", "2\n", "4\n"]


def test_scratch_directory_is_local_to_node_in_later_runs(scratch_path):
    run_case(TWO_PER_NODE, "scratch_directory")
    run_case(TWO_PER_NODE, "scratch_directory")
    shutil.rmtree(scratch_path)
    run_case(TWO_PER_NODE, "scratch_directory")


def test_deleted_scratch_files_leave_nothing(scratch_path):
    run_case(TWO_PER_NODE, "scratch_cleanup")
    assert list_scratch_entries(scratch_path) == []


def test_file_of_one_node_keeps_its_path(scratch_path):
    assert "is local to node1" in run_case(TWO_PER_NODE, "scratch_visibility").stderr
    assert list_scratch_entries(scratch_path) == [scratch_path]
    assert scratch_path.read_text() == "3\n"


@pytest.mark.parametrize("name", ["listing", "unique_names", "socket"])
def test_node_sees_only_its_own_scratch_entries(scratch_path, name):
    run_case(TWO_PER_NODE, f"scratch_{name}", timeout=30)


def test_subprocess_of_system_sees_its_own_node(scratch_path):
    run_case(TWO_PER_NODE, "scratch_subprocess")
    assert not scratch_path.exists()
    assert Path(f"{scratch_path}.epsim-nodes/node2/inner/data").read_text() == "5\n"


def test_concurrent_subprocess_cannot_use_entry_of_other_node(scratch_path):
    result = run_case(TWO_PER_NODE, "scratch_concurrent_subprocess", status=125)
    assert f"a subprocess on node1 that uses {scratch_path}" in result.stderr
    assert scratch_path.read_text() == "0\n"


def test_walk_of_scratch_root_is_rejected_on_several_nodes():
    run_case("-n 2", "scratch_walk")
    assert "called ftw at files.c" in run_case("-N 2", "scratch_walk", status=125).stderr


def test_background_subprocess_outlives_the_run():
    os.mkfifo("go")
    os.mkfifo("done")
    run_case("-n 1", "background_subprocess", timeout=30)
    result = subprocess.run("echo 7 > go; cat done", shell=True, capture_output=True, timeout=30)
    assert result.stdout == b"7\n"


def test_lock_query_reports_the_owning_process():
    run_case("-n 3 --compute none", "lock_owner")


def test_user_file_is_shared_even_after_a_run_used_its_name(scratch_path):
    run_case(TWO_PER_NODE, "scratch_file")
    scratch_path.write_text("77\n")
    run_case(TWO_PER_NODE, "user_file")
    assert scratch_path.read_text() == "77\n" * 7


def test_system_files_describe_the_simulated_node():
    assert "/proc/stat is not simulated" in run_case("-N 2 --ppn 2", "system_files").stderr


@pytest.mark.parametrize(
    "redirection, error", [("> /dev/full", errno.ENOSPC), (">&-", errno.EBADF)]
)
def test_write_error_reaches_program_and_exit_status(redirection, error):
    result = run_in_shell("checked_output", redirection)
    assert result.returncode == 125
    assert f"printf: {os.strerror(error)}, ferror: 1" in result.stderr
    assert f"cannot write the program's standard output: {os.strerror(error)}" in result.stderr


def test_run_finishes_after_reader_exits():
    result = run_in_shell("checked_output", "| head -1")
    assert (result.returncode, result.stdout) == (128 + signal.SIGPIPE, "0\n")
    assert json.loads(Path("out.json").read_text())["status"] == "ok"


def test_output_file_is_not_truncated_by_program():
    assert run_in_shell("reopened_output", "> out.txt").returncode == 0
    assert Path("out.txt").read_text() == "first\n2\n"


@pytest.mark.parametrize(
    "limit_bytes, options, status",
    [
        (resource.RLIM_INFINITY, "", 0),
        (128 << 20, "", 0),
        (8 << 20, "", 128 + signal.SIGSEGV),
        (128 << 20, "--stack-size 8MiB", 128 + signal.SIGSEGV),
    ],
)
def test_main_stack_follows_ulimit(limit_bytes, options, status):
    if resource.getrlimit(resource.RLIMIT_STACK)[1] != resource.RLIM_INFINITY:
        pytest.skip("the hard stack limit cannot be raised")
    run_epsim(
        f"run -n 2 {options}",
        build_program(SOURCE),
        "test_large_stack",
        status=status,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_STACK, (limit_bytes, limit_bytes)),
    )
