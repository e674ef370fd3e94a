"""Builds programs with epsim-cc and runs the real commands on them."""

import atexit
import functools
import json
import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("EPSIM_BUILD", ROOT / "build")).resolve()
EPSIM = BUILD / "bin" / "epsim"
EPSIM_CC = BUILD / "bin" / "epsim-cc"
PROGRAMS = ROOT / "tests" / "programs"
TEMP_DIRECTORY = Path(tempfile.mkdtemp(prefix="epsim-test-"))
atexit.register(shutil.rmtree, TEMP_DIRECTORY, ignore_errors=True)

# Printed by finish_checks() in tests/programs/check.h.
COMPLETION_LINE = "all checks completed"


@functools.cache
def build_program(source, *flags):
    """Compiles `source`, relative to ROOT, once per set of `flags`. Returns the program's path."""
    program = Path(tempfile.mkdtemp(dir=TEMP_DIRECTORY)) / Path(source).stem
    subprocess.run(
        [
            EPSIM_CC,
            "-O1",
            "-Wall",
            "-fopenmp",
            "-I",
            PROGRAMS,
            ROOT / source,
            *flags,
            "-o",
            program,
            "-lm",
        ],
        check=True,
    )
    return program


def run_epsim(*args, status=0, timeout=120, **kwargs):
    """Runs epsim, asserts that it exits with `status`, and returns the CompletedProcess.

    Each string in `args` is split with shell syntax; other values are single arguments.
    """
    command = [EPSIM]
    for arg in args:
        command += shlex.split(arg) if isinstance(arg, str) else [str(arg)]
    if "input" not in kwargs:
        kwargs.setdefault("stdin", subprocess.DEVNULL)
    result = subprocess.run(command, capture_output=True, text=True, timeout=timeout, **kwargs)
    assert (
        result.returncode == status
    ), f"status {result.returncode}, expected {status}\n{result.stdout}\n{result.stderr}"
    return result


def run_epsim_json(command, *args, **kwargs):
    """Calls run_epsim() with --json, and stores the parsed file in the result's `json`."""
    path = Path(tempfile.mkdtemp(dir=TEMP_DIRECTORY)) / "results.json"
    result = run_epsim(command, "--json", path, *args, **kwargs)
    result.json = json.loads(path.read_text())
    return result


def assert_checks_completed(stderr, process_count):
    """Asserts that `stderr` has one completion line for each of `process_count` processes."""
    completed_count = stderr.splitlines().count(COMPLETION_LINE)
    assert (
        completed_count == process_count
    ), f"{completed_count} of {process_count} processes completed their checks\n{stderr}"


def run_self_checking(*args, **kwargs):
    """Calls run_epsim_json("run", ...). With status 0, every process must complete its checks."""
    result = run_epsim_json("run", *args, **kwargs)
    if result.returncode == 0:
        assert_checks_completed(result.stderr, result.json["ranks"]["processes"])
    return result


def list_self_checking_runs():
    """Returns (source, options) for each `// run: OPTIONS` line under tests/programs."""
    return [
        (str(source.relative_to(ROOT)), line.removeprefix("// run:").strip())
        for source in sorted(PROGRAMS.rglob("*.c"))
        for line in source.read_text().splitlines()
        if line.startswith("// run:")
    ]
