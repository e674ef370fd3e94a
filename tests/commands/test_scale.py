"""Runs that reach or exceed the host's resource limits."""

import os
import pty
import resource
import subprocess

import pytest
from harness import EPSIM, build_program, run_epsim, run_self_checking

RESOURCE_USAGE = "tests/programs/scale/resource_usage.c"
# Before Linux 6.13, madvise() did not support MADV_GUARD_INSTALL (102).
OLD_KERNEL_SHIM = """
#include <sys/syscall.h>
#include <unistd.h>
int madvise(void *start, size_t bytes, int advice)
{
    return syscall(SYS_madvise, start, bytes, advice == 102 ? -1 : advice);
}
"""


def make_limit_setter(resource_id, limit_mib):
    return lambda: resource.setrlimit(resource_id, (limit_mib << 20, limit_mib << 20))


def test_globals_are_private_beyond_linux_mapping_limit():
    result = run_self_checking("-n 65536 --compute none", build_program(RESOURCE_USAGE), "globals")
    assert result.json["ranks"]["processes"] == 65536


@pytest.mark.parametrize("shim", ["", OLD_KERNEL_SHIM], ids=["host kernel", "old kernel"])
def test_last_of_many_stacks_has_guard_page(tmp_path, shim):
    library = tmp_path / "kernel.so"
    subprocess.run(
        ["gcc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=shim, text=True, check=True
    )
    result = run_epsim(
        "run -n 35000 --compute none",
        build_program(RESOURCE_USAGE),
        "overflow",
        status=139,
        env=os.environ | {"LD_PRELOAD": str(library)},
    )
    assert "rank 34999," in result.stderr and "overflowed" in result.stderr


@pytest.mark.parametrize(
    "options, scenario, resource_id, message",
    [
        (
            "-n 30000",
            "globals",
            resource.RLIMIT_RSS,
            "30000 threads in 30000 processes need at least",
        ),
        ("-n 1000 --ppn 1 -t 56", "threads", resource.RLIMIT_RSS, "threads in 1000 processes need"),
        ("-n 20", "heap", resource.RLIMIT_RSS, "stopped by lack of host memory"),
        ("-n 1", "copy", resource.RLIMIT_RSS, "stopped without results: lack of host memory"),
        ("-n 200", "globals", resource.RLIMIT_AS, "address space for their stacks"),
    ],
)
def test_run_exceeding_host_limit_names_limit(options, scenario, resource_id, message):
    flag, limit_mib = ("-m", 400) if resource_id == resource.RLIMIT_RSS else ("-v", 1000)
    result = run_epsim(
        "run --compute none",
        options,
        build_program(RESOURCE_USAGE),
        scenario,
        status=125,
        preexec_fn=make_limit_setter(resource_id, limit_mib),
    )
    assert message in result.stderr
    assert f"limit of {limit_mib} MiB, set by ulimit {flag}" in result.stderr


def test_too_many_openmp_threads_are_refused_before_any_process_runs():
    result = run_epsim(
        "run -N 2000 --ppn 1 -t 56",
        build_program(RESOURCE_USAGE),
        "announce",
        status=125,
        preexec_fn=make_limit_setter(resource.RLIMIT_RSS, 400),
    )
    assert "with -t 56, 112000 threads in 2000 processes need" in result.stderr
    assert result.stdout == ""


def test_too_many_pthreads_are_refused_if_their_count_is_given():
    result = run_epsim(
        "run -N 2000 --ppn 1 -t 56 --compute none",
        build_program("tests/programs/scale/many_pthreads.c"),
        status=125,
        preexec_fn=make_limit_setter(resource.RLIMIT_RSS, 400),
    )
    assert "with -t 56, 112000 threads in 2000 processes need" in result.stderr


def read_terminal_until(terminal, expected):
    text = b""
    while expected not in text:
        text += os.read(terminal, 4096)
    return text


def test_long_run_shows_progress_on_a_terminal_and_erases_it():
    terminal, child_terminal = pty.openpty()
    command = [EPSIM, "run", "-n", "2", "--time-limit", "60s", build_program(RESOURCE_USAGE)]
    with subprocess.Popen(
        [*command, "endless"], stderr=child_terminal, env=os.environ | {"TERM": "xterm"}
    ) as process:
        os.close(child_terminal)
        text = read_terminal_until(terminal, b" messages, 2 threads\r")
        process.terminate()
        text += read_terminal_until(terminal, b"stopped by SIGTERM")
    os.close(terminal)
    assert b" s simulated in " in text
    assert b"threads\r\r\x1b[Kepsim: stopped by SIGTERM" in text


def test_parent_process_memory_is_not_counted():
    def allocate_and_set_limit():
        parent_allocation.extend(b"x" * (500 << 20))
        make_limit_setter(resource.RLIMIT_RSS, 400)()

    parent_allocation = bytearray()
    run_self_checking(
        "-n 3 --compute none",
        build_program(RESOURCE_USAGE),
        "heap",
        preexec_fn=allocate_and_set_limit,
    )


def test_unwritten_payloads_use_no_host_memory():
    result = run_self_checking(
        "-n 32 --compute none",
        build_program(RESOURCE_USAGE),
        "sparse",
        preexec_fn=make_limit_setter(resource.RLIMIT_RSS, 400),
    )
    assert result.json["memory"]["bytes"]["application"] > 1000 << 20
